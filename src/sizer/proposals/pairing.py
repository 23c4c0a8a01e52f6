"""Pairing each service with what is proposed for it. Whatever would let a gate pass by accident is refused."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sizer.catalogues.finder import Catalogues
from sizer.errors import Place, unknown
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import Service, Workload
from sizer.proposals.reader import Context
from sizer.proposals.readers import open_file
from sizer.reading.validation import Problems
from sizer.results.plan import Remark


class Paired(NamedTuple):
    """A workload, and the proposal for each of its services that is to be judged."""

    workload: Workload
    proposals: dict[str, ServiceProposal]


def pair(
    workloads: Sequence[Workload], against: str | None, only: Collection[str] = (), *, required: bool = True
) -> list[Paired]:
    """Unless proposals are `required`, a workload may have none, or some that can't be read without a file."""
    problems = Problems()
    known = dict.fromkeys(name for workload in workloads for name in workload.services)
    for name in only:
        if name not in known:
            problems.add(Place("--only"), unknown("service", name, known))
    reader = None if against is None else open_file(against, known, problems)
    paired = []
    for workload in workloads:
        services = [service for service in workload.services.values() if not only or service.name in only]
        if not services:
            continue
        faults_before = len(problems)
        if reader:
            proposals = reader.propose(workload, services, Context(Catalogues(workload.library), problems))
        else:
            proposals = {service.name: _as_written(service, problems, required=required) for service in services}
        if required and len(problems) == faults_before and not any(proposed.roles for proposed in proposals.values()):
            advice = f"{against} has no role of it" if against else "add `proposed:` to a service, or pass --against"
            problems.add(Place(workload.path), f"nothing is proposed, so there is nothing to check; {advice}")
        paired.append(Paired(workload, proposals))
    problems.raise_any()
    return paired


def _as_written(service: Service, problems: Problems, *, required: bool) -> ServiceProposal:
    roles = {}
    for role, entry in service.proposed.items():
        if isinstance(entry, Proposal):
            roles[role] = entry
        elif required:
            problems.add(entry.place, f"{role} {entry.how_to_supply}")
        else:
            return ServiceProposal({}, notes=[Remark("proposal-unread", f"{role} {entry.how_to_supply}")])
    return ServiceProposal(roles)
