"""Today's fleet beside the planned one, and whether to increase, decrease or keep it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sizer.codes import EXTRAPOLATED, KEPT, NOT_PATCHED, PROPOSAL_UNREAD
from sizer.engine.problem import SizingProblem
from sizer.engine.search import Search, machine_name
from sizer.engine.strategies import ResizeMemory, RoleOutcome, Strategy
from sizer.errors import Diagnostic, InputError, NoFitError, bad_input
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import Service
from sizer.quantity import display
from sizer.quantity.units import MIB, Number
from sizer.results import Action, Current, CurrentTotals, FleetSize, PoolPlan, RolePlan, totals
from sizer.roles import summaries
from sizer.roles.action import Change, choose_action, monthly_change
from sizer.roles.assessment import Assessment, assess, diagnostics_of
from sizer.roles.bill import Charge, role_charges
from sizer.roles.descriptions import describe_no_fit

_WHY_HELD = {
    "limits": "its QoS class or a LimitRange ties its requests to its limits",
    "memory": "it is stateful, so it keeps its memory",
}


def outcomes_of(service: Service, *, is_whole: bool) -> list[RoleOutcome]:
    """Find a fleet for each role that the load needs. Raise NoFitError if one has none."""
    outcomes, no_fit = [], []
    for strategy in summaries.needed_roles(service, is_whole=is_whole):
        require_prices(strategy.problem)
        found = strategy.search()
        if found.best:
            outcomes.append(RoleOutcome.of(strategy, found))
        else:
            no_fit += describe_no_fit(strategy, found)
    if no_fit:
        raise NoFitError(no_fit)
    return outcomes


def require_prices(problem: SizingProblem) -> None:
    """Raise an InputError if the role is to be chosen by cost, and has no prices."""
    service = problem.service
    has_prices = problem.machines.has_prices if problem.machines else service.prices or service.pool
    if service.base.policy.optimize == "cost" and not has_prices and not problem.pin.machine:
        message = f"optimize: cost needs prices for {service.name}.{problem.role.name}"
        advice = "give `machines` some `prices`" if problem.machines else "add `prices: {vcpu: 25, memory_gib: 3}`"
        raise bad_input(service.place, message, f"{advice} with your own amounts, or optimize for something else")


class Decision(NamedTuple):
    """A role's planned fleet, with its `size` as a result. `current` is today's fleet, where that is known."""

    outcome: RoleOutcome
    size: FleetSize
    current: Current | None = None
    warnings: Sequence[Diagnostic] = ()
    notes: Sequence[Diagnostic] = ()
    counted_in: str | None = None  # the role whose nodes it runs on, and which pays for them

    @classmethod
    def of(cls, outcome: RoleOutcome) -> "Decision":
        return cls(outcome, summaries.fleet_size(outcome.judge, outcome.fleet))

    @property
    def charges(self) -> list[Charge]:
        return [] if self.counted_in else role_charges(self.outcome.judge, self.outcome.fleet, self.size.average_nodes)


def decide(outcome: RoleOutcome, proposed: ServiceProposal) -> Decision:
    """Compare a role's planned fleet with today's, and decide whether to change it."""
    planned, role = Decision.of(outcome), outcome.judge.role
    if not (proposal := proposed.roles.get(role.name)):
        return planned
    try:
        today, under_plan = _assess_today(outcome.judge.problem, proposal, proposed)
    except InputError as error:
        message = f"today's fleet can't be judged: {error.problems[0].message}"
        return planned._replace(notes=[Diagnostic(PROPOSAL_UNREAD, message, role=role.name)])
    if today is None or under_plan is None:
        return planned
    action = _action(under_plan, planned)
    if action == "increase" and not role.is_sized_by_usage:
        planned = Decision.of(_with_no_smaller_nodes(outcome, proposal.fleet))
    notes = [Diagnostic(KEPT, text, role=role.name) for text in _what_is_kept(under_plan, planned)]
    if action == "keep":
        planned = _kept(under_plan, outcome.strategy)
    current = _current(today, action, planned.size)
    if proposal.counted_in:
        current = replace(current, monthly_cost=current.monthly_cost and 0)
        if action == "keep":
            size = replace(planned.size, monthly_cost=current.monthly_cost)
            planned = planned._replace(size=size, counted_in=proposal.counted_in)
    return planned._replace(current=current, warnings=list(_doubts(today, planned)), notes=notes)


def _with_no_smaller_nodes(outcome: RoleOutcome, today: Fleet) -> RoleOutcome:
    """Return the outcome with at least today's vCPU and memory on each node, if such a fleet passes."""
    if outcome.fleet.vcpu >= today.vcpu and outcome.fleet.memory >= today.memory:
        return outcome
    strategy = replace(outcome.strategy, no_smaller="an increase lowers nothing")
    found = strategy.search()
    if outcome.judge.service.pool:  # its hosts were chosen for its vCPU
        found = Search(strategy.with_node_size_of(outcome.fleet))
    return RoleOutcome.of(strategy, found) if found.best else outcome


def _kept(today: Assessment, strategy: Strategy) -> Decision:
    """Return today's fleet as the plan, at the size that its own file gives it."""
    fleet, needed = today.proposal.fleet, today.judge.planned_disk(today.proposal.fleet)
    disk = today.proposal.largest_disk if fleet.disk and needed is not None else needed
    found = Search(fleet, is_todays=True)
    kept = Decision.of(RoleOutcome(strategy.judged_by(today.judge), found, fleet._replace(disk=disk)))
    if written := today.proposal.written_size:
        size = summaries.fleet_size(today.judge, fleet._replace(vcpu=written.vcpu, memory=written.memory))
        kept = kept._replace(size=replace(kept.size, vcpu=size.vcpu, memory_mib=size.memory_mib))
    return kept


def _assess_today(
    planning: SizingProblem, proposal: Proposal, proposed: ServiceProposal
) -> tuple[Assessment | None, Assessment | None]:
    """Assess today's fleet as `check` does, and then on the plan's hosts and with the plan's exemptions."""
    service, running = planning.service, planning.running
    as_it_runs = service.on_todays_hosts
    today = assess(SizingProblem.of(as_it_runs, planning.role), proposal, diagnostics_of(as_it_runs, proposed))
    if not (running and (planning.is_exempt or planning.planned_nodes or service.pool or running.on_hosts)):
        return today, today
    placed_anew = running._replace(on_hosts=())
    return today, assess(planning.as_deployed, placed_anew, diagnostics_of(service, proposed))


def _action(today: Assessment, planned: Decision) -> Action:
    judge, fleet, falls_short = planned.outcome.judge, today.proposal.fleet, bool(today.short)
    if today.proposal.is_parked or judge.role.name in judge.service.kept:
        return "keep"
    if isinstance(planned.outcome.strategy, ResizeMemory):
        falls_short = planned.outcome.fleet.memory > fleet.memory
    return choose_action(
        falls_short=falls_short,
        forced=_forced_change(fleet, planned.outcome),
        is_in_doubt=bool(today.warned or today.proposal.also_serves) or judge.service.has_doubtful_history,
        cost=_change_in_cost(judge.service, today.size, planned.size),
    )


def _forced_change(today: Fleet, planned: RoleOutcome) -> Change | None:
    """Return the change in count and size, if a pin or what the files allow rules today's fleet out."""
    pin, new = planned.judge.problem.pin, planned.fleet
    change = Change((today.nodes, today.vcpu, today.memory), (new.nodes, new.vcpu, new.memory))
    pinned = zip((pin.nodes, pin.vcpu, pin.memory), change.today, strict=True)
    misses_pin = any(wanted not in (None, has) for wanted, has in pinned)
    is_ruled_out = misses_pin or not planned.strategy.space.allows(today)
    is_other_machine = pin.machine and machine_name(today) != pin.machine.name
    return change if is_other_machine or (is_ruled_out and change.today != change.planned) else None


def _change_in_cost(service: Service, today: FleetSize, planned: FleetSize) -> Change:
    """Return the change in price, or else in total vCPU and memory. A role on a pool has no price of its own.

    The amounts are as they are printed, so that a saving of exactly 10% is enough.
    """

    def totals_of(size: FleetSize) -> list[Number]:
        return [Fraction(str(size.average_nodes)) * Fraction(str(each or 0)) for each in (size.vcpu, size.memory_mib)]

    if service.pool or today.monthly_cost is None or planned.monthly_cost is None:
        return Change(totals_of(today), totals_of(planned))
    return Change([Fraction(str(today.monthly_cost))], [Fraction(str(planned.monthly_cost))])


def _what_is_kept(today: Assessment, planned: Decision) -> Iterator[str]:
    """Say why a fleet isn't changed as its load alone would have it."""
    strategy, _, fleet = planned.outcome
    problem = strategy.problem
    if today.proposal.is_parked:
        yield f"it has no {display.plural(problem.node_name)}, and is left alone"
        return
    if problem.role.name in problem.service.kept:  # a warning says why
        return
    if first := today.proposal.counted_in:
        yield f"it runs on the nodes of {first}, which are counted once"
    if isinstance(strategy, ResizeMemory):
        yield strategy.reason(fleet, planned.outcome.found)
    if strategy.why_count_stays and fleet.nodes < problem.service.base.policy.min_nodes:
        advice = "write `stateless: true` if it can have more"
        yield f"it stays under min_nodes, since {strategy.why_count_stays}; {advice}"
    if problem.autoscales and not (fleet.autoscaler or today.proposal.allowed.autoscaled):
        yield "it has no autoscaler today, and is planned without one"
    if freed := _freed_without_floors(planned):
        held_by = strategy.space.held_by
        causes = " and ".join(_WHY_HELD[key] for key in held_by)
        yield f"{causes}; `may_change: [{', '.join(held_by)}]` would free {freed}"


def _freed_without_floors(planned: Decision) -> str | None:
    """Return what a plan would save if `may_change` lifted its floors, where that is worth a change."""
    strategy, held = planned.outcome.strategy, planned.size
    if not strategy.space.held_by:
        return None
    if not (best := strategy.search(space=strategy.space_if(strategy.space.held_by)).best):
        return None
    free = summaries.fleet_size(strategy.judge, strategy.autoscaled(best))
    if not _change_in_cost(strategy.judge.service, held, free).saves():
        return None
    vcpu = held.average_nodes * held.vcpu - free.average_nodes * free.vcpu
    mib = held.average_nodes * (held.memory_mib or 0) - free.average_nodes * (free.memory_mib or 0)
    freed = []
    if vcpu > 0:
        freed.append(f"{display.rough(vcpu)} vCPU")
    if mib >= 1:
        freed.append(display.memory(round(mib) * MIB))
    return " and ".join(freed)


def _doubts(today: Assessment, planned: Decision) -> Iterator[Diagnostic]:
    service, role = today.judge.service, today.judge.role
    if reason := service.kept.get(role.name):
        yield Diagnostic(NOT_PATCHED, reason, role=role.name)
    uses_memory = role.memory_input and service.base.inputs.get(role.memory_input.name)
    if uses_memory and 2 * planned.size.average_nodes < today.size.average_nodes:
        nodes = display.plural(service.node_name(role))
        message = f"the plan has under half of today's {nodes}, so each may need more memory than was seen"
        yield Diagnostic(EXTRAPOLATED, message, role=role.name)


def _current(today: Assessment, action: Action, planned: FleetSize) -> Current:
    failures = today.failures
    return Current(
        **vars(planned if action == "keep" and today.proposal.written_size else today.size),
        ok=not failures,
        action=action,
        monthly_change=monthly_change(action, today.size.monthly_cost, planned.monthly_cost),
        failures=failures,
        disk_gb=summaries.gigabytes(today.proposal.fleet.disk),
    )


def current_totals(roles: Sequence[RolePlan], pools: Collection[PoolPlan], sites: int) -> CurrentTotals | None:
    """Add up today's fleets and pools. There is no cost unless each of today's pools is known."""
    fleets = [role.current for role in roles if role.current and not role.counted_in]
    hosts = [pool.current for pool in pools if pool.current]
    if not (fleets or hosts):
        return None
    if len(hosts) < len(pools):
        return CurrentTotals(**vars(replace(totals(fleets, sites=sites), monthly_cost=None)), monthly_change=None)
    changes = [fleet.monthly_change for fleet in fleets] + [pool.monthly_change for pool in hosts]
    change = None if None in changes else round(sites * sum(filter(None, changes)), 2)
    return CurrentTotals(**vars(totals(fleets, hosts, sites)), monthly_change=change)
