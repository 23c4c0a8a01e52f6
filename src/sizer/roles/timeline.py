"""One role through the months: when its fleet must grow, and when a proposal or the product runs out."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sizer.engine import usage
from sizer.engine.bisection import first_true, first_true_near, months_of_change
from sizer.engine.judge import Judge
from sizer.engine.problem import SizingProblem
from sizer.engine.search import Search, solve
from sizer.engine.strategies import Strategy, strategy_of
from sizer.engine.uncertainty import judge_for, shortfalls
from sizer.model.failure import Placement
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal
from sizer.quantity.units import GB, scalar
from sizer.results import NO_FIT, Event, Failure, FleetSize, FleetStep, Upgrade
from sizer.roles import bill, summaries
from sizer.roles.descriptions import remedies
from sizer.roles.diagnostics import fleet_warnings


class LastFit(NamedTuple):
    """The last month in which some fleet fits the role. There is no `strategy` if that month doesn't need the role."""

    month: int
    strategy: Strategy | None
    found: Search | None

    @property
    def fleet(self) -> Fleet | None:
        return self.found.best if self.found else None


def last_fit(at_end: Strategy) -> LastFit:
    def searched(month: int) -> LastFit:
        strategy = at_end.in_month(month) if month >= 0 else None
        return LastFit(month, strategy, strategy.search() if strategy else None)

    def nothing_fits(month: int) -> bool:
        tried = searched(month)
        return tried.strategy is not None and tried.fleet is None

    last = LastFit(at_end.problem.month, at_end, at_end.search())
    return last if last.fleet else searched(first_true(nothing_fits, -1, last.month) - 1)


class Timeline(NamedTuple):
    """A role's planned fleets, the limits that they reach, and each fleet's charges by its month."""

    steps: list[FleetStep]
    events: list[Event]
    charges_from: dict[int, list[bill.Charge]]


def planned_steps(at_end: Strategy, last: LastFit) -> Timeline:
    """The planned fleets and the limits that they reach. `at_end` is for the last month that needs the role."""
    planned = _steps(last.strategy, last.fleet) if last.strategy and last.fleet else Timeline([], [], {})
    if any(event.code == NO_FIT for event in planned.events):
        return planned
    too_much = at_end.in_month(last.month + 1) if last.month < at_end.problem.month else None
    if too_much:
        planned.events.append(_no_fit(too_much))
    elif planned.steps and last.month < at_end.problem.service.month:
        planned.steps.append(none_needed(planned.steps[-1], last.month + 1))
    return planned


def _steps(at_end: Strategy, final: Fleet) -> Timeline:
    problem = at_end.problem

    def state(month: int) -> object:
        """What must be equal in two months for there to be no step between them."""
        strategy = at_end.in_month(month)
        fleet = strategy.on_the_way_to(final) if strategy else None
        if strategy is None or fleet is None:
            return None
        return fleet, {warning.key for warning in fleet_warnings(strategy.judge.deciding(fleet), fleet)}

    def lasts_until(judge: Judge, fleet: Fleet) -> None:
        """Give the last step this month's disk. A disk is bought once, for as long as its fleet lasts."""
        if problem.role.stores_data and (disk := judge.planned_disk(fleet)):
            charges = bill.role_charges(judge, fleet._replace(disk=disk), steps[-1].average_nodes)
            steps[-1] = replace(steps[-1], disk_gb=int(disk // GB), monthly_cost=bill.total(charges))
            charges_from[steps[-1].month] = charges

    steps: list[FleetStep] = []
    events: list[Event] = []
    charges_from: dict[int, list[bill.Charge]] = {}
    warned: set[object] = set()
    last = None
    # An autoscaler's average follows every rise, and a size falls again when a node is added.
    skips_months = problem.only_grows and not (problem.autoscales or at_end.RESIZES or problem.role.stores_data)
    for month in months_of_change(state, problem.month) if skips_months else range(problem.month + 1):
        if not (strategy := at_end.in_month(month)):
            steps += [none_needed(steps[-1], month)] if last else []
            last = None
            continue
        if not (fleet := strategy.on_the_way_to(final)):
            return Timeline(steps, [*events, _no_fit(strategy)], charges_from)
        judge = strategy.judge
        deciding = judge.deciding(fleet)
        fleet = strategy.autoscaled(fleet)
        priced_by = judge if fleet.autoscaler else deciding
        size = summaries.fleet_size(priced_by, fleet)
        if fleet != last or size.autoscale != steps[-1].autoscale:
            if last and last.nodes > 1 and size.scale_out != steps[-1].scale_out:
                message = f"{steps[-1].scale_out_label} scale-out ends; {size.nodes} nodes need {size.scale_out_label}"
                events.append(Event(month, "scale-out", message))
            steps.append(step(judge, fleet, size))
            charges_from[month] = bill.role_charges(priced_by, fleet, size.average_nodes)
        lasts_until(judge, fleet)
        warnings, last = fleet_warnings(deciding, fleet), fleet
        events += [
            Event(month, warning.code, warning.message) for warning in warnings if month and warning.key not in warned
        ]
        warned.update(warning.key for warning in warnings)
    return Timeline(steps, events, charges_from)


def step(judge: Judge, fleet: Fleet, size: FleetSize) -> FleetStep:
    return FleetStep(
        **vars(size),
        month=judge.problem.month,
        capacity=capacity(judge.problem, fleet),
        reconnect=summaries.reconnect(judge.deciding(fleet.fixed), fleet),
        chance=summaries.chance(judge, fleet),
        disk_gb=int(fleet.disk // GB) if fleet.disk and judge.role.stores_data else None,
    )


def _no_fit(strategy: Strategy) -> Event:
    return Event(strategy.problem.month, NO_FIT, ". ".join(["nothing fits", *remedies(strategy)]))


def none_needed(before: FleetStep, month: int) -> FleetStep:
    cost = None if before.monthly_cost is None else 0
    return replace(
        before, month=month, nodes=0, autoscale=None, monthly_cost=cost, capacity=0, reconnect=None, chance=None
    )


def capacity(problem: SizingProblem, fleet: Fleet) -> float | None:
    """The load that a fleet can carry, as a multiple of today's, with every range at its median."""
    at_medians = problem._replace(sample={})
    factor, _ = usage.max_load_factor(at_medians, fleet, judge_for(at_medians))
    growth = scalar(problem.service.growth.factor(problem.month))
    return None if factor is None else round(float(factor) * float(growth), 3)


def runs_out(problem: SizingProblem) -> tuple[int, Failure] | None:
    """The first month in which the problem's proposal fails, and why. With none, the first that needs the role."""
    for month in range(problem.month + 1):
        if judge := judge_for(problem._replace(month=month)):
            if not problem.proposal:
                return month, summaries.MISSING
            if missed := judge.shortfalls(problem.proposal.fleet):
                return month, summaries.failure(missed[0], problem)
    return None


def likely_runs_out(problem: SizingProblem, earliest: int) -> int | None:
    """The first month in which the proposal is more likely to fail than to pass."""
    if not (problem.proposal and problem.service.ranges):
        return earliest
    for month in range(earliest, problem.month + 1):
        judge = judge_for(problem._replace(month=month))
        if judge and judge.at_confidence(Fraction(1, 2)).shortfalls(problem.proposal.fleet):
            return month
    return None


class UpgradePath(NamedTuple):
    """The proposal and each fleet after it. `ends` is the month from which none passes."""

    steps: list[Upgrade]
    ends: int | None
    last: Proposal


def upgrade_path(problem: SizingProblem, proposal: Proposal, fails_in: int | None, final: Fleet | None) -> UpgradePath:
    """Return the fleets to have in turn, starting with the proposal.

    It runs through the problem's month. The node size of `final` is taken where more nodes won't do.
    """
    steps = [_upgrade(problem._replace(month=0), proposal, before=None)]
    while fails_in is not None:
        then = problem._replace(month=fails_in)
        passing = (option for option in _options(then, proposal, final, problem.month) if not _fails(then, option))
        if (larger := next(passing, None)) is None:
            break
        steps.append(_upgrade(then, larger, before=proposal))
        proposal, fails_in = larger, next_failure(problem, larger, after=fails_in)
    return UpgradePath(steps, ends=fails_in, last=proposal)


def _fails(problem: SizingProblem, proposal: Proposal) -> bool:
    return bool(shortfalls(problem._replace(proposal=proposal), proposal.fleet))


def next_failure(problem: SizingProblem, proposal: Proposal, after: int) -> int | None:
    def fails(months: int) -> bool:
        return _fails(problem._replace(month=after + months), proposal)

    left = problem.month - after
    if left and problem.only_grows:
        later = first_true_near(fails, 1, left)
    else:
        later = next(filter(fails, range(1, left + 1)), None)
    return later and after + later


def _options(problem: SizingProblem, proposal: Proposal, final: Fleet | None, end: int) -> Iterator[Proposal]:
    """More of the same nodes, spread evenly; and then the planned ones, laid out as the policy says."""
    old, zones = proposal.fleet, problem.service.base.policy.zones
    as_planned = judge_for(problem)
    if as_planned and strategy_of(as_planned).why_count_stays:
        yield from _larger(problem._replace(proposal=proposal), proposal, end)
        return
    placement = proposal.placement and Placement(max(zones, proposal.placement.zones))
    spread = proposal._replace(placement=placement, zones_are_stated=False)
    if old.vcpu and (judge := judge_for(problem._replace(proposal=spread))):
        more = old._replace(nodes=max(old.nodes, solve(judge, old.shape).nodes))
        # A disk is grown once, for the whole period.
        if old.disk is not None and (judge.disk_needed(more) or 0) > old.disk:
            more = more._replace(disk=(judge_for(judge.problem._replace(month=end)) or judge).disk_needed(more))
        yield spread._replace(fleet=_lasting(judge, more.fixed, end) if old.autoscaler else more)
    if as_planned:
        if final:
            larger = solve(as_planned, final.shape, problem.pin.nodes)
            yield Proposal(_lasting(as_planned, larger, end), {}, proposal.place)
        strategy = strategy_of(as_planned)
        if fleet := strategy.search().best:
            yield Proposal(strategy.with_cheapest_autoscaler(fleet), {}, proposal.place)


def _larger(problem: SizingProblem, proposal: Proposal, end: int) -> Iterator[Proposal]:
    """Every resize restarts such a fleet, so each lasts a year if it can."""
    for month in dict.fromkeys((min(problem.month + 12, end), problem.month)):
        if judge := judge_for(problem._replace(month=month)):
            strategy = strategy_of(judge)
            if fleet := strategy.enlarged(proposal.fleet) or strategy.search().best:
                yield proposal._replace(fleet=fleet)


def _lasting(judge: Judge, fleet: Fleet, end: int) -> Fleet:
    """Give a fleet the autoscaler that lasts longest.

    It is for the last month that its maximum is enough, since this month's would fail the next.
    """
    problem = judge.problem
    if not problem.autoscales:
        return fleet
    last = first_true(lambda month: bool(shortfalls(problem._replace(month=month), fleet)), problem.month, end + 1) - 1
    lasting = strategy_of(judge_for(problem._replace(month=last)) or judge).with_cheapest_autoscaler(fleet)
    return strategy_of(judge).with_cheapest_autoscaler(fleet) if judge.shortfalls(lasting) else lasting


def _upgrade(problem: SizingProblem, proposal: Proposal, before: Proposal | None) -> Upgrade:
    fleet, deployed = proposal.fleet, problem._replace(proposal=proposal)
    judge = judge_for(deployed)
    keeps_its_nodes = before is not None and (before.fleet.shape, before.ha) == (fleet.shape, proposal.ha)
    return Upgrade(
        **vars(summaries.judged_fleet(judge, proposal)),
        month=problem.month,
        capacity=capacity(deployed, fleet),
        reconnect=summaries.reconnect(judge.deciding(fleet), fleet) if judge else None,
        chance=summaries.chance(judge, fleet) if judge else None,
        added_nodes=fleet.nodes - before.fleet.nodes if before and keeps_its_nodes else None,
    )
