"""What several operations say alike: the engine's fleets, loads and shortfalls, in the units of results."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import cast

from sizer.engine import usage
from sizer.engine.autoscaling import Settings, average_nodes
from sizer.engine.case import Case, Requirements
from sizer.engine.judge import Judge, Shortfall
from sizer.engine.problem import SizingProblem
from sizer.engine.rules.need import NEVER
from sizer.engine.strategies import Strategy, strategies_of
from sizer.errors import Diagnostic, InputError, Problem, bad_input
from sizer.formula.scope import Value
from sizer.model.fleet import Fleet
from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal
from sizer.model.terms import Clamped, Fixed, Keyed, Range, Term
from sizer.model.workload import History, Service
from sizer.profile.library import BUNDLED
from sizer.quantity import display
from sizer.quantity.units import GB, MIB, Number, divide, divide_up, scalar
from sizer.results import (
    AutoscaleReplay,
    Autoscaling,
    Cause,
    Constraint,
    Failure,
    FleetSize,
    InputUsed,
    JudgedFleet,
    Load,
    Notice,
    ObservedSummary,
    Origin,
    Peak,
    Reconnect,
)
from sizer.roles import bill
from sizer.roles.descriptions import describe_limit_below_use, describe_shortfall

_ROUGH_DIGITS = 4
_MILLION = 10**6
MISSING = Failure("missing", "the load needs this role, and the proposal doesn't have it", None, None, None)


@contextmanager
def blaming(service: Service) -> Iterator[None]:
    """Blame the service where its numbers break a bundled profile's formulas, since a user can't mend those."""
    try:
        yield
    except InputError as error:
        raise InputError(_moved(problem, service) for problem in error.problems) from None


def _moved(problem: Problem, service: Service) -> Problem:
    if Path(problem.place.file).parent != BUNDLED:
        return problem
    cause = f"the inputs of {service.name}, grown and scaled, are too extreme to size: {problem.cause}"
    return Problem(service.place, cause, "check their amounts and units")


def needed_roles(service: Service, *, is_whole: bool, or_earlier: bool = False) -> list[Strategy]:
    """A strategy for each role that the load needs. If no scenario was left out (`is_whole`), there must be one."""
    strategies = strategies_of(service, or_earlier=or_earlier)
    if is_whole and not strategies:
        raise bad_input(service.place, f"no demand of {service.name} sizes any node", "give another of its inputs")
    return strategies


def fleet_size(judge: Judge | None, fleet: Fleet) -> FleetSize:
    mode = judge.scale_out_mode(fleet.nodes) if judge else None
    scaler, autoscale = fleet.autoscaler, None
    if scaler:
        average = round(average_nodes(judge, fleet), 3) if judge else scaler.min_nodes
        autoscale = Autoscaling(scaler.min_nodes, fleet.nodes, display.json_number(scaler.target, 4), average)
    running = autoscale.average_nodes if autoscale else fleet.nodes
    price = fleet.node_price(None)
    unjudged = None if price is None else bill.money(bill.as_written(running) * price)
    return FleetSize(
        nodes=fleet.nodes,
        vcpu=display.json_number(fleet.vcpu),
        memory_mib=display.json_number(divide(fleet.memory, MIB)) or None,
        machine=fleet.machine.name if fleet.machine else None,
        scale_out=mode.name if mode else None,
        scale_out_label=mode.label if mode else None,
        monthly_cost=bill.total(bill.role_charges(judge, fleet, running, for_total=True)) if judge else unjudged,
        autoscale=autoscale,
    )


def autoscale_replay(judge: Judge, fleet: Fleet) -> AutoscaleReplay | None:
    if not ((scaler := fleet.autoscaler) and (history := judge.problem.cpu_history)):
        return None
    settings = Settings(judge, fleet)
    loads = [round(share * settings.peak * float(fleet.vcpu), 3) for share in history.recent]
    nodes = settings.nodes_for(history.recent, scaler.min_nodes, float(scaler.target))
    return AutoscaleReplay(display.json_number(history.recent_seconds), loads, nodes)


def gigabytes(disk: Number | None) -> float | None:
    return None if disk is None else display.json_number(divide(disk, GB))


def judged_fleet(judge: Judge | None, proposal: Proposal) -> JudgedFleet:
    fleet, placement = proposal.fleet, proposal.placement
    zones = placement and (dict(placement.counts) if placement.counts else placement.zones)
    busiest = max(proposal.on_hosts, key=lambda host: host.nodes, default=None)
    crowded = busiest.host if busiest and busiest.nodes > 1 else None
    return JudgedFleet(
        **vars(fleet_size(judge, fleet)),
        disk_gb=gigabytes(fleet.disk),
        zones=zones,
        ha=proposal.ha,
        busiest_host=crowded,
    )


def constraints(peaks: list[Requirements], fleet: Fleet) -> dict[str, Constraint]:
    """Each rule's utilization at its busiest peak, in the profile's order."""
    busiest, found = usage.busiest(peaks, fleet), {}
    for rule in peaks[0].case.role.rules:
        if rule.name in busiest and (used := busiest[rule.name][0].utilization(fleet)):
            amounts = used.busy_nodes, used.normal, used.after_failure
            busy, normal, after_failure = (None if amount is None else round(amount, 3) for amount in amounts)
            found[rule.name] = Constraint(busy, normal, after_failure, used.detail, rule.label)
    return found


def failure(shortfall: Shortfall, problem: SizingProblem) -> Failure:
    bound = shortfall.bound
    gap: float | None
    if bound.resource == "architecture" or bound.limit >= NEVER:
        gap, unit = None, None
    elif bound.resource == "memory":
        gap, unit = divide_up(shortfall.gap, MIB), "memory_mib"
    elif bound.resource == "target":
        gap, unit = display.json_number(shortfall.gap, 4), "target_utilization"
    elif bound.resource == "disk":
        gap, unit = display.json_number(divide(shortfall.gap, GB)), "disk_gb"
    else:
        gap, unit = display.json_number(shortfall.gap), bound.resource
    message = describe_shortfall(shortfall, problem)
    return Failure(bound.rule, message, shortfall.scenario, gap, unit, severity(shortfall.severity))


def severity(ratio: Number) -> float | None:
    """A failure's severity as a result gives it. It is rounded up, so that it never reads as 1."""
    return None if ratio >= NEVER else divide_up(ratio * _MILLION, 1) / _MILLION


def as_failures(warnings: Iterable[Diagnostic | Notice]) -> list[Failure]:
    return [Failure(warning.code, warning.message, None, None, None) for warning in warnings]


def failures(judge: Judge, deciding: Judge, fleet: Fleet) -> list[Failure]:
    """A limit that no scenario changes is reported once, with the first scenario, in the place of the last."""
    missed = judge.shortfalls_to_report(deciding, fleet)
    found = [failure(shortfall, judge.problem) for shortfall in missed]
    kept: dict[tuple[str, str, float | None], Failure] = {}
    for later in found + (_limits_below_use(deciding, fleet) if missed else []):
        key = (later.constraint, later.message, later.severity)
        first = kept.pop(key, later)
        is_elsewhere = later.scenario is not None and later.scenario != first.scenario
        kept[key] = replace(first, also_in=[*first.also_in, str(later.scenario)]) if is_elsewhere else first
    return list(kept.values())


def _limits_below_use(deciding: Judge, fleet: Fleet) -> list[Failure]:
    """A failure for each limit of the container that is below what one replica uses, with nothing down.

    A request is never above its limit, so these only add to a fleet that fails already.
    """
    proposal, role = deciding.problem.proposal, deciding.role
    if not (proposal and role.is_sized_by_usage and fleet.nodes):
        return []
    found = []
    for scenario, peaks in usage.by_scenario(deciding, fleet).items():
        for compute, limit in proposal.container_limits.items():
            used = max(usage.used_by_one_node(requirements, fleet, compute) for requirements in peaks)
            if used > limit:
                message = describe_limit_below_use(compute, limit, used, deciding.problem.node_name)
                constraint = "cpu_limit" if compute == "vcpu" else "memory_limit"
                found.append(Failure(constraint, message, scenario, None, None, severity(divide(used, limit))))
    return found


def reconnect(deciding: Judge, fleet: Fleet) -> Reconnect | None:
    if not (worst := usage.worst_storm(deciding, fleet)):
        return None
    storm, scenario = worst
    seconds = None if storm.least_seconds is None else float(storm.least_seconds)
    return Reconnect(display.json_number(storm.lost), seconds, scenario)


def confidence(service: Service) -> float | None:
    return float(service.base.policy.confidence) if service.ranges else None


def chance(judge: Judge, fleet: Fleet) -> float | None:
    """Return the chance that the fleet passes.

    It is rounded down, so that one that fails never shows the confidence.
    """
    share = judge.chance(fleet)
    return None if share is None else math.floor(share * 10_000) / 10_000


def spread(judge: Judge, fleet: Fleet) -> list[Cause] | None:
    if (shares := judge.spread(fleet)) is None:
        return None
    return [Cause(path, judge.service.ranges[path].written, round(share, 2)) for path, share in shares.items()]


def observed_summary(history: History, profile: Profile) -> ObservedSummary:
    peaks = history.highest
    return ObservedSummary(
        source=history.source,
        start=history.start,
        end=history.end,
        step_seconds=display.json_number(history.step),
        peaks={
            name: Peak(profile.inputs[name].show(peak.inputs[name]), history.per_node.get(name, peak).at)
            for name, peak in peaks.items()
        },
        yearly_trend=round(history.trend.yearly_rate, 4) if history.trend else None,
        cpu_factors={role: round(float(cost.factor), 3) for role, cost in history.costs.items()},
        cpu_fixed_vcpu={role: round(float(cost.fixed_vcpu), 3) for role, cost in history.costs.items()},
        memory_mib_per_day={name: round(float(trend.per_day / MIB), 3) for name, trend in history.per_node.items()},
        percentile=float(history.percentile) if history.percentile else None,
        busiest_share=round(float(history.busiest_share), 3) if history.busiest_share else None,
    )


def sized_load(service: Service, cases: Iterable[Case]) -> Load:
    """Return the load that a service was sized for.

    `cases` are those that decided the roles. Of their peaks and samples, the largest demand is shown.
    """
    by_scenario: dict[str | None, list[Case]] = {}
    for case in cases:
        by_scenario.setdefault(case.scenario, []).append(case)
    used = {scenario: _inputs_used(service.profile, cases) for scenario, cases in by_scenario.items()}
    leading = used.pop(service.scenarios[0].name, {})
    changed = {
        str(scenario): {name: input for name, input in inputs.items() if input != leading.get(name)}
        for scenario, inputs in used.items()
    }
    given = {name for scenario in service.scenarios for name in scenario.conditions.inputs}
    return Load(
        inputs=leading,
        scenarios={name: inputs for name, inputs in changed.items() if inputs},
        left_out=[input.name for input in service.profile.main_demands if input.name not in given],
        is_for_each_site=bool(service.sites),
    )


def _inputs_used(profile: Profile, cases: list[Case]) -> dict[str, InputUsed]:
    used = {}
    for name, input in profile.inputs.items():
        if name in cases[0].today.inputs:
            heaviest = max(cases, key=lambda case: _total(case.inputs[name])) if input.is_demand else cases[0]
            used[name] = _used(input, heaviest)
    return used


def _total(demand: Value) -> Number:
    return sum(map(scalar, demand.values())) if isinstance(demand, dict) else cast(Number, demand)


def _used(input: Input, case: Case) -> InputUsed:
    today, term = case.today, case.today.terms.get(input.name)
    # A proposal's own setting may stand in the case; a note says so.
    grows = input.is_demand or (input.is_per_node and input.nature == "traffic")
    value = case.inputs[input.name] if grows else today.inputs[input.name]
    is_observed = bool(today.peaks) and input.name in today.peaks[0].inputs
    shown_today = input.show(today.inputs[input.name], _ROUGH_DIGITS if term and term.ranges else 6)
    return InputUsed(
        value=shown_today if value == today.inputs[input.name] else input.show(value, _ROUGH_DIGITS),
        amount=display.json_number(value, 6) if isinstance(value, Number) and not isinstance(value, bool) else None,
        today=shown_today,
        origin="observed" if is_observed else _origin(term),
        written=term.written if term else None,
        label=input.label,
        is_demand=input.is_demand,
    )


def _origin(term: Term | None) -> Origin:
    if term is None or isinstance(term, Fixed):
        return "typed"
    if isinstance(term, Keyed):
        origins = {_origin(part) for part in term.parts.values()}
        if "formula" in origins:
            return "formula"
        return "range" if "range" in origins else "typed"
    return "range" if isinstance(term, Clamped) and isinstance(term.source, Range) else "formula"
