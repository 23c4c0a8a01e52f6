"""Today's fleet beside the planned one, and whether to increase, decrease or keep it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sizer.codes import EXTRAPOLATED, KEPT, PROPOSAL_UNREAD
from sizer.engine.judge import Judge
from sizer.engine.problem import SizingProblem
from sizer.engine.search import Search
from sizer.engine.strategies import RoleOutcome
from sizer.engine.uncertainty import judge_for
from sizer.errors import Diagnostic, InputError, NoFitError, bad_input
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import Service
from sizer.quantity import display
from sizer.quantity.units import MIB
from sizer.results import Action, Current, CurrentTotals, Failure, FleetSize, PoolPlan, RolePlan, totals
from sizer.roles import summaries
from sizer.roles.bill import Charge, role_charges
from sizer.roles.descriptions import describe_no_fit
from sizer.roles.diagnostics import ServiceDiagnostics

_WORTH_CHANGING = Fraction(9, 10)  # of today's cost, vCPU or memory


def outcomes_of(service: Service, *, is_whole: bool) -> list[RoleOutcome]:
    """Each needed role's. It raises NoFitError if any has no fleet."""
    outcomes, no_fit = [], []
    for strategy in summaries.needed_roles(service, is_whole=is_whole):
        require_prices(strategy.problem)
        if (found := strategy.search()).best:
            outcomes.append(RoleOutcome.of(strategy, found))
        else:
            no_fit += describe_no_fit(strategy, found)
    if no_fit:
        raise NoFitError(no_fit)
    return outcomes


def require_prices(problem: SizingProblem) -> None:
    """A choice by cost needs prices. `check` chooses nothing, so it doesn't ask for them."""
    service = problem.service
    has_prices = problem.machines.has_prices if problem.machines else service.prices or service.pool
    if service.base.policy.optimize == "cost" and not has_prices and not problem.pin.machine:
        message = f"optimize: cost needs prices for {service.name}.{problem.role.name}"
        advice = "give `machines` some `prices`" if problem.machines else "add `prices: {vcpu: 25, memory_gib: 3}`"
        raise bad_input(service.place, message, f"{advice} with your own amounts, or optimize for something else")


class Decision(NamedTuple):
    """`size` is that of the outcome's fleet. There is no `current` where today's fleet isn't known."""

    outcome: RoleOutcome
    size: FleetSize
    current: Current | None = None
    warnings: Sequence[Diagnostic] = ()
    notes: Sequence[Diagnostic] = ()

    @classmethod
    def of(cls, outcome: RoleOutcome) -> "Decision":
        return cls(outcome, summaries.fleet_size(outcome.judge, outcome.fleet))

    @property
    def charges(self) -> list[Charge]:
        return role_charges(self.outcome.judge, self.outcome.fleet, self.size.average_nodes)


class Assessment(NamedTuple):
    """A proposal as `check` sees it. It is `short` of some bounds, and `warned` of what fails it all the same."""

    judge: Judge
    proposal: Proposal
    size: FleetSize
    short: list[Failure]
    warned: list[Failure]

    @property
    def failures(self) -> list[Failure]:
        return [*self.short, *self.warned]


def assess(problem: SizingProblem, proposed: ServiceProposal) -> Assessment | None:
    proposal = proposed.roles.get(problem.role.name)
    if not (proposal and (judge := judge_for(problem._replace(proposal=proposal)))):
        return None
    deciding, diagnostics = judge.deciding(proposal.fleet), ServiceDiagnostics(problem.service)
    diagnostics.add(proposed.warnings)
    diagnostics.on_proposal(judge, deciding, proposal)
    return Assessment(
        size=summaries.fleet_size(judge, proposal.fleet),
        short=summaries.failures(judge, deciding, proposal.fleet),
        warned=summaries.as_failures(diagnostics.failing(problem.role.name)),
        judge=judge,
        proposal=proposal,
    )


def decide(outcome: RoleOutcome, proposed: ServiceProposal) -> Decision:
    """Where a role that is sized by its usage is kept, today's fleet takes the place of the outcome's."""
    planning, name, decision = outcome.judge.problem, outcome.judge.role.name, Decision.of(outcome)
    service, running = planning.service, planning.running
    problem = planning.as_deployed
    try:
        today = as_planned = assess(SizingProblem.of(service.on_todays_hosts, planning.role), proposed)
        if running and (planning.is_exempt or service.pool or running.on_hosts):
            as_planned = assess(problem, proposed._replace(roles={name: running._replace(on_hosts=())}))
    except InputError as error:
        message = f"today's fleet can't be judged: {error.problems[0].message}"
        return decision._replace(notes=[Diagnostic(PROPOSAL_UNREAD, message, role=name)])
    if today is None or as_planned is None:
        return decision
    action = _action(as_planned, decision)
    notes = [Diagnostic(KEPT, text, role=name) for text in _what_is_kept(as_planned, decision)]
    is_held = planning.role.is_sized_by_usage or planning.service.has_doubtful_history or today.proposal.is_parked
    if action == "keep" and is_held:
        judge, fleet = as_planned.judge, today.proposal.fleet
        decision = Decision.of(
            RoleOutcome(outcome.strategy.judged_by(judge), Search(fleet), fleet._replace(disk=outcome.fleet.disk))
        )
    return decision._replace(
        current=_current(today, action, decision.size), warnings=list(_doubts(today, decision)), notes=notes
    )


def _action(today: Assessment, planned: Decision) -> Action:
    judge, old, new = planned.outcome.judge, today.proposal.fleet, planned.outcome.fleet
    if today.proposal.is_parked:
        return "keep"
    if today.short:
        return "increase"
    pin = judge.problem.pin
    pinned = zip((pin.nodes, pin.vcpu, pin.memory), old[:3], strict=True)
    misses_pin = any(wanted not in (None, has) for wanted, has in pinned) and judge.role.is_sized_by_usage
    if (misses_pin or not planned.outcome.strategy.space.allows(old)) and old[:3] != new[:3]:
        return "increase" if any(after > before for before, after in zip(old[:3], new[:3], strict=True)) else "decrease"
    is_doubtful = today.warned or judge.service.has_doubtful_history
    return "decrease" if not is_doubtful and _is_worth_changing(judge, today.size, planned.size) else "keep"


def _what_is_kept(today: Assessment, planned: Decision) -> Iterator[str]:
    """Say why a fleet isn't changed as its load alone would have it."""
    judge, limits, name = planned.outcome.judge, today.proposal.allowed, planned.outcome.judge.role.node_name
    policy, fleet = judge.service.base.policy, planned.outcome.fleet
    if today.proposal.is_parked:
        yield f"it has no {display.plural(name)}, and is left alone"
        return
    if planned.outcome.strategy.why_count_stays and fleet.nodes < policy.min_nodes:
        advice = "write `stateless: true` if it can have more"
        yield f"it stays under min_nodes, since {planned.outcome.strategy.why_count_stays}; {advice}"
    if judge.problem.autoscales and not (fleet.autoscaler or limits.autoscaled):
        yield "it has no autoscaler today, and is planned without one"
    if any(floor.is_from_a_limit for floor in planned.outcome.strategy.space.floors.values()) and (
        freed := _freed_by_limits(planned)
    ):
        yield f"its limits hold its requests up; `may_change: [limits]` would free {freed}"


def _freed_by_limits(planned: Decision) -> str:
    judge = planned.outcome.judge
    strategy = planned.outcome.strategy
    if not (best := strategy.search(space=strategy.space_if(limits_may_change=True)).best):
        return ""
    free = summaries.fleet_size(judge, strategy.autoscaled(best))
    if not _is_worth_changing(judge, planned.size, free):
        return ""
    vcpu, mib = (
        planned.size.average_nodes * (before or 0) - free.average_nodes * (after or 0)
        for before, after in ((planned.size.vcpu, free.vcpu), (planned.size.memory_mib, free.memory_mib))
    )
    return " and ".join([f"{display.rough(vcpu)} vCPU"] * (vcpu > 0) + [display.memory(round(mib) * MIB)] * (mib >= 1))


def _doubts(today: Assessment, planned: Decision) -> Iterator[Diagnostic]:
    service, role = today.judge.service, today.judge.role
    uses_memory = role.memory_input and service.base.inputs.get(role.memory_input.name)
    if uses_memory and 2 * planned.size.average_nodes < today.size.average_nodes:
        message = "the plan has under half of today's nodes, so each may need more memory than was seen"
        yield Diagnostic(EXTRAPOLATED, message, role=role.name)


def _current(today: Assessment, action: Action, planned: FleetSize) -> Current:
    change = None
    if today.size.monthly_cost is not None and planned.monthly_cost is not None:
        change = 0 if action == "keep" else round(planned.monthly_cost - today.size.monthly_cost, 2)
    return Current(
        **vars(today.size),
        ok=not today.failures,
        action=action,
        monthly_change=change,
        failures=today.failures,
        disk_gb=summaries.gigabytes(today.proposal.fleet.disk),
    )


def _is_worth_changing(judge: Judge, today: FleetSize, planned: FleetSize) -> bool:
    """A pooled role's saving is in its pool's hosts, which no price of its own shows."""
    is_priced = today.monthly_cost is not None and planned.monthly_cost is not None and not judge.service.pool

    def amounts(size: FleetSize) -> list[Fraction]:
        """As they are printed, so that exactly 10% is enough."""
        if is_priced:
            return [Fraction(str(size.monthly_cost))]
        return [Fraction(str(size.average_nodes)) * Fraction(str(each or 0)) for each in (size.vcpu, size.memory_mib)]

    pairs = list(zip(amounts(today), amounts(planned), strict=True))
    return all(new <= old for old, new in pairs) and any(old and new <= _WORTH_CHANGING * old for old, new in pairs)


def current_totals(roles: Sequence[RolePlan], pools: Collection[PoolPlan]) -> CurrentTotals | None:
    """There is no cost unless today's pool is known for each role that is on one."""
    fleets, hosts = [role.current for role in roles if role.current], [pool.current for pool in pools if pool.current]
    if not (fleets or hosts):
        return None
    changes = [*(fleet.monthly_change for fleet in fleets), *(pool.monthly_change for pool in hosts)]
    if len(hosts) < len(pools):
        return CurrentTotals(**vars(replace(totals(fleets), monthly_cost=None)), monthly_change=None)
    change = None if None in changes else round(sum(filter(None, changes)), 2)
    return CurrentTotals(**vars(totals(fleets, hosts)), monthly_change=change)
