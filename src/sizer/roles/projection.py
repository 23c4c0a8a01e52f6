"""One role's forecast: its planned fleets, when its proposal runs out, and the upgrades that follow."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.engine.judge import Judge
from sizer.engine.problem import SizingProblem
from sizer.engine.rules import rule_load
from sizer.engine.strategies import RoleOutcome, Strategy, strategies_of
from sizer.engine.uncertainty import judge_for
from sizer.engine.usage import node_claims
from sizer.errors import Diagnostics, InputError
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import Service
from sizer.quantity.units import Number, read_unit
from sizer.results import (
    NO_FIT,
    FleetStep,
    MainLoad,
    RoleForecast,
    Upgrade,
    totals,
)
from sizer.roles import summaries, timeline
from sizer.roles.bill import Charge
from sizer.roles.decision import decide, require_prices
from sizer.roles.diagnostics import assumptions, fleet_warnings


class FleetSteps(NamedTuple):
    """One role's fleets in turn, and the month from which it has none."""

    steps: Sequence[FleetStep | Upgrade]
    ends: int | None
    charges_from: Mapping[int, Sequence[Charge]] = {}  # of each planned fleet, by its month

    @classmethod
    def planned(cls, planned: timeline.Timeline) -> "FleetSteps":
        ends = next((event.month for event in planned.events if event.code == NO_FIT), None)
        return cls(planned.steps, ends, planned.charges_from)

    def charges_in(self, month: int) -> Sequence[Charge]:
        step = self.in_month(month)
        return self.charges_from[step.month] if step and step.nodes else ()

    def in_month(self, month: int) -> FleetStep | Upgrade | None:
        taken = bisect_right(self.steps, month, key=lambda step: step.month)
        return self.steps[taken - 1] if taken else None


NO_FLEETS = FleetSteps([], None)


class RoleProjection(NamedTuple):
    """One role through the months. It has an `outcome` if it has a fleet in the last month."""

    result: RoleForecast
    outcome: RoleOutcome | None
    planned: FleetSteps
    upgraded: FleetSteps | None
    diagnostics: Diagnostics


def planned_fleets(service: Service) -> dict[str, FleetSteps]:
    return {
        strategy.judge.role.name: FleetSteps.planned(timeline.planned_steps(strategy, timeline.last_fit(strategy)))
        for strategy in strategies_of(service, or_earlier=True)
    }


def project_role(strategy: Strategy, proposed: ServiceProposal, longest: int) -> RoleProjection:
    """Follow one role through its service's growth period. Its upgrades go on to the month `longest`."""
    judge, problem, diagnostics = strategy.judge, strategy.problem.as_deployed, Diagnostics()
    require_prices(problem)
    last = timeline.last_fit(strategy)
    if last.strategy and last.found and judge.role.name in proposed.roles and not judge.service.pool:
        # Where a plan's increase keeps today's node size, the forecast must end in the same fleet.
        decided = decide(RoleOutcome.of(last.strategy, last.found), proposed).outcome
        if reason := decided.strategy.no_smaller:
            strategy = replace(strategy, no_smaller=reason)
            last = timeline.last_fit(strategy)
    planned = timeline.planned_steps(strategy, last)
    result = RoleForecast(
        steps=planned.steps,
        limits=planned.events,
        proposed=None,
        proposed_capacity=None,
        runs_out_month=None,
        runs_out_on=None,
        runs_out_message=None,
        node_name=judge.problem.node_name,
    )
    if last.fleet:
        band = judge.band(last.fleet, problem.month)
        result.band = band and [(round(light, 3), round(heavy, 3)) for light, heavy in band]
        result.main_load = _main_load(judge, last.fleet)
    proposal = proposed.roles.get(judge.role.name)
    deployed = problem._replace(proposal=proposal)
    if proposed.roles:  # then a role that isn't proposed runs out as soon as it is needed
        result = _with_end(result, deployed)
    upgraded = None
    if proposal:
        result.proposed = summaries.fleet_size(judge_for(deployed), proposal.fleet)
        result.proposed_capacity = timeline.capacity(deployed._replace(month=0), proposal.fleet)
        if path := _upgrade_path(judge, proposal, result.runs_out_month, last.fleet, diagnostics):
            result.upgrades, result.upgrades_end_month = path.steps, path.ends
            upgraded = _upgraded(problem, path, last.fleet, longest)
    is_needed_at_the_end = judge.problem.month == problem.month
    outcome = None
    if last.strategy and last.found and is_needed_at_the_end:
        outcome = RoleOutcome.of(last.strategy, last.found)
    return RoleProjection(result, outcome, FleetSteps.planned(planned), upgraded, diagnostics)


def _with_end(result: RoleForecast, deployed: SizingProblem) -> RoleForecast:
    """Add the month in which the proposal runs out, and why, if it ever does."""
    if not (end := timeline.runs_out(deployed)):
        return result
    month, cause = end
    return replace(
        result,
        runs_out_month=month,
        runs_out_on=cause.constraint,
        runs_out_message=f"{cause.message} (in {cause.scenario})" if cause.scenario else cause.message,
        likely_runs_out_month=timeline.likely_runs_out(deployed, earliest=month),
    )


def _upgrade_path(
    judge: Judge, proposal: Proposal, fails_in: int | None, final: Fleet | None, diagnostics: Diagnostics
) -> timeline.UpgradePath | None:
    name, problem = judge.role.name, judge.problem.as_deployed
    if not (deployed := judge_for(judge.problem._replace(proposal=proposal))):
        return None
    for assumed in assumptions(deployed, proposal):
        diagnostics.note("assumed", f"not verified in the proposal: {assumed.message}", role=name)
    path = timeline.upgrade_path(problem, proposal, fails_in, final)
    # The last fleet that is advised may have doubts that the planned one doesn't.
    at_last = judge_for(problem._replace(month=path.steps[-1].month, proposal=path.last))
    if len(path.steps) > 1 and at_last:
        for doubt in fleet_warnings(at_last.deciding(path.last.fleet), path.last.fleet):
            diagnostics.warn(doubt.code, f"with the nodes added, {doubt.message}", doubt.cause, name)
    return path


def _upgraded(problem: SizingProblem, path: timeline.UpgradePath, final: Fleet | None, longest: int) -> FleetSteps:
    if path.ends is not None or problem.month >= longest:
        return FleetSteps(path.steps, path.ends)
    further = problem._replace(month=longest)
    try:
        later = timeline.upgrade_path(
            further, path.last, timeline.next_failure(further, path.last, after=problem.month), final
        )
    except InputError:  # the load is past sizer's limits by then, which `_grown_on` says
        return FleetSteps(path.steps, ends=problem.month + 1)
    return FleetSteps([*path.steps, *later.steps[1:]], later.ends)


def _main_load(judge: Judge, fleet: Fleet) -> MainLoad | None:
    """The input that alone makes up two thirds of the bottleneck's load, if one does."""
    role, service, claims = judge.role, judge.service, node_claims(judge, fleet)
    rules = (rule for claim in claims for rule in role.rules if rule.name == claim.rule)
    if not (rule := next(rules, None)):
        return None
    today = service.scenarios[0].conditions.inputs
    whole = rule_load(role, rule, fleet.shape, today)
    for name in sorted(rule.demands):
        input, amount = service.profile.inputs[name], today.get(name)
        alone = {key: value for key, value in today.items() if key == name or key not in rule.demands}
        if isinstance(amount, Number) and amount and 3 * rule_load(role, rule, fleet.shape, alone) >= 2 * whole:
            unit = {"rate": "/s", "bandwidth": "Mb/s", "size": "GB"}.get(input.kind, "")
            today_in_unit = float(amount / read_unit(unit).value)
            return MainLoad(input.label, today_in_unit, "vCPU" if input.kind == "vcpu" else unit)
    return None


def joined_at(own: FleetSteps, later: FleetSteps, month: int) -> FleetSteps:
    """Take `own` before that month, and `later` from then on."""
    if own.ends is not None:
        return own
    steps = list(own.steps)
    charges = {**later.charges_from, month: later.charges_in(month)}
    charges |= {start: before for start, before in own.charges_from.items() if start < month}
    if (first := later.in_month(month)) and not (steps and totals([first]) == totals(steps[-1:])):
        steps.append(replace(first, month=month))
    return FleetSteps([*steps, *(step for step in later.steps if step.month > month)], later.ends, charges)
