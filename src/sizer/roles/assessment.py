"""Judging a proposed fleet. `check` gives this as its verdict, and `plan` as the state of today's fleet."""

from dataclasses import dataclass
from functools import cached_property

from sizer.engine.judge import Judge
from sizer.engine.problem import SizingProblem
from sizer.engine.uncertainty import judge_for
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import Service
from sizer.results import Failure, FleetSize
from sizer.roles import summaries
from sizer.roles.diagnostics import ServiceDiagnostics


@dataclass(frozen=True)
class Assessment:
    """A judged proposal. `deciding` judges it in the cases that decide, and `short` has the bounds that it misses."""

    proposal: Proposal
    judge: Judge
    deciding: Judge
    short: list[Failure]
    diagnostics: ServiceDiagnostics

    @cached_property
    def size(self) -> FleetSize:
        return summaries.fleet_size(self.judge, self.proposal.fleet)

    @property
    def warned(self) -> list[Failure]:
        """The warnings that fail it, whether or not it is short of anything."""
        return summaries.as_failures(self.diagnostics.failing(self.judge.role.name))

    @property
    def failures(self) -> list[Failure]:
        return [*self.short, *self.warned]


def assess(problem: SizingProblem, proposal: Proposal, diagnostics: ServiceDiagnostics) -> Assessment | None:
    """Judge a proposal, and add its warnings to the service's. Return None if no demand needs the role."""
    if not (judge := judge_for(problem._replace(proposal=proposal))):
        return None
    deciding = judge.deciding(proposal.fleet)
    diagnostics.on_proposal(judge, deciding, proposal)
    return Assessment(proposal, judge, deciding, summaries.failures(judge, deciding, proposal.fleet), diagnostics)


def diagnostics_of(service: Service, proposed: ServiceProposal) -> ServiceDiagnostics:
    """Return the service's warnings and notes, with those from the reading of its proposal."""
    diagnostics = ServiceDiagnostics(service)
    diagnostics.add(proposed.warnings, proposed.notes)
    return diagnostics
