"""`check`: whether each proposed fleet passes, by how much, and what would."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.api.baseline import Baseline, Judged, compared
from sizer.api.selection import Selection, select
from sizer.codes import FAILING_WARNINGS, NO_EFFECT
from sizer.engine import usage
from sizer.engine.autoscaling import passing_settings
from sizer.engine.case import Case
from sizer.engine.fix import smallest_change
from sizer.engine.judge import Judge
from sizer.engine.problem import NOTHING_DOWN, SizingProblem
from sizer.engine.strategies import Strategy, problem_to_plan, strategy_of
from sizer.engine.uncertainty import judge_for
from sizer.errors import BadValue, bad_input
from sizer.limits import FORMAT_VERSION
from sizer.model.fleet import NO_PIN, Fleet
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import History, Service, Workload
from sizer.progress import Track, untracked
from sizer.quantity import display, times
from sizer.quantity.units import DURATION, Number
from sizer.reading.files import FilePath
from sizer.results import Check, Failure, Load, Location, Notice, PoolCheck, ServiceCheck, Verdict, WorkloadCheck
from sizer.roles import summaries
from sizer.roles.assessment import Assessment, assess, diagnostics_of
from sizer.roles.diagnostics import ServiceDiagnostics, assumptions
from sizer.roles.explanation import explanation_of


class GateOptions(NamedTuple):
    """What fails a service even though its fleets pass."""

    strict: bool
    assume_nothing: bool
    max_age: Number | None


def check(
    workloads: Workload | Sequence[Workload],
    *,
    against: FilePath | Iterable[FilePath] | None = None,
    only: Collection[str] = (),
    at: int | None = None,
    scenario: str | None = None,
    strict: bool = False,
    assume_nothing: bool = False,
    max_age: str | None = None,
    baseline: FilePath | None = None,
    explain: bool = False,
    track: Track = untracked,
) -> Check:
    """Judge the workloads' `proposed:` blocks, or the file or files `against`.

    With `strict`, any warning fails too. With `assume_nothing`, so does anything that a verdict couldn't verify.
    With `max_age`, such as `30d`, so does an observed history that ended longer ago. A role that failed in the
    `baseline`, which is an earlier check's JSON, doesn't fail this one unless it is worse.
    """
    if isinstance(workloads, Workload):
        workloads = [workloads]
    if not workloads:
        raise bad_input("check", "there is no workload to check")
    try:
        options = GateOptions(strict, assume_nothing, max_age=None if max_age is None else times.read_span(max_age))
    except BadValue as error:
        raise bad_input("--max-age", error) from None
    earlier = Baseline(baseline, len(workloads))
    selections = select(workloads, against=against, only=only, month=at, scenario=scenario, is_gate=True)
    checked = [_workload_check(selection, options, earlier, track, explain=explain) for selection in selections]
    return Check(
        format_version=FORMAT_VERSION,
        ok=all(workload.ok for workload in checked),
        strict=strict,
        scenario=scenario,
        workloads=checked,
        assume_nothing=assume_nothing,
        uncovered=selections[0].deployment.uncovered,
    )


def _workload_check(
    selection: Selection, options: GateOptions, earlier: Baseline, track: Track, *, explain: bool
) -> WorkloadCheck:
    workload, sites = selection.deployment.workload, selection.by_site
    has_history = any(service.history for service in workload.services.values())
    pools: dict[str, PoolCheck] = {}
    if workload.pools:
        from sizer.pools.results import checked_pools  # a workload with no pool loads no code for one

        in_sites = {site: checked_pools(own.deployment, own.services) for site, own in sites.items()}
        for name, pool in _of_all_sites(in_sites).items():
            pools[name] = compared(pool, earlier.pool(workload, name))

    def check_service(service: Service) -> ServiceCheck:
        verdicts, cases, said = {}, [], []
        for site, own in sites.items():
            proposed = own.deployment.proposals[service.name]
            diagnostics = diagnostics_of(own.services[service.name], proposed)
            in_site, more_cases = _verdicts(proposed, diagnostics, is_whole=selection.is_whole, explain=explain)
            if options.max_age and not has_history:
                message = "--max-age does nothing here, since no service of this workload is observed"
                diagnostics.warn(NO_EFFECT, message)
            verdicts[site] = {role: _with_failures(one, diagnostics.failing(role)) for role, one in in_site.items()}
            cases += more_cases
            said.append(diagnostics)
        for other in said[1:]:
            said[0].add(other.warnings, other.notes)
        load, before = summaries.sized_load(service, cases), earlier.service(workload, service.name)
        return _service_check(said[0], _of_all_sites(verdicts), load, options, before)

    services = selection.for_each_service(check_service, track, "checking")
    a_pool_fails = any(pool.fails_the_run or (options.strict and pool.unaccepted) for pool in pools.values())
    a_pool_fails |= options.assume_nothing and any(pool.assumed for pool in pools.values())
    passes = all(service.ok for service in services.values()) and not a_pool_fails
    return WorkloadCheck(
        path=workload.path, name=workload.name, ok=passes, services=services, pools=pools, sites=list(workload.sites)
    )


def _of_all_sites(by_site: Mapping[str | None, Mapping[str, Judged]]) -> dict[str, Judged]:
    """Return one verdict for each role or pool. It is that of the worst site, with the failures of them all."""
    if None in by_site:
        return dict(by_site[None])
    merged = {}
    for name in dict.fromkeys(name for verdicts in by_site.values() for name in verdicts):
        own = {site: verdicts[name] for site, verdicts in by_site.items() if name in verdicts}
        worst = max(own.values(), key=_how_bad)
        failures = [replace(failure, site=site) for site, verdict in own.items() for failure in verdict.failures]
        nothing_down = [
            replace(failure, site=site) for site, one in own.items() for failure in one.failures_with_nothing_down or ()
        ]
        merged[name] = replace(
            worst,
            failures=failures,
            failures_with_nothing_down=nothing_down if failures else None,
            assumed=list(dict.fromkeys(notice for verdict in own.values() for notice in verdict.assumed)),
        )
    return merged


def _how_bad(verdict: Verdict | PoolCheck) -> tuple[bool, bool, float]:
    """Return a key that is highest for the verdict that is furthest from passing, or else has the least room."""
    is_short = any(failure.constraint not in FAILING_WARNINGS for failure in verdict.failures)
    if isinstance(verdict, PoolCheck):
        return is_short, not verdict.ok, -verdict.capacity.vcpu
    return is_short, not verdict.ok, -math.inf if verdict.max_scale is None else -verdict.max_scale


def _service_check(
    diagnostics: ServiceDiagnostics,
    verdicts: Mapping[str, Verdict],
    load: Load,
    options: GateOptions,
    before: ServiceCheck | None,
) -> ServiceCheck:
    service, noticed = diagnostics.service, diagnostics.result()
    roles = {}
    for name, verdict in verdicts.items():
        roles[name] = compared(verdict, before.roles[name]) if before and name in before.roles else verdict
    too_old = _outdated(service.history, options.max_age) if service.history and options.max_age else None
    a_role_fails = any(verdict.fails_the_run for verdict in roles.values())
    is_warned = options.strict and noticed.unaccepted
    is_unverified = options.assume_nothing and any(verdict.assumed for verdict in roles.values())
    return ServiceCheck(
        **vars(noticed),
        ok=not (a_role_fails or is_warned or is_unverified or too_old),
        profile=service.profile.name,
        month=service.month,
        roles=roles,
        location=Location(*service.place, address=None),
        confidence=summaries.confidence(service),
        outdated=too_old,
        load=load,
        start=service.start,
        observed=summaries.observed_summary(service.history, service.profile) if service.history else None,
    )


def _with_failures(verdict: Verdict, warnings: Sequence[Notice]) -> Verdict:
    """Return the verdict, failed by these warnings if there are any."""
    if not (warned := summaries.as_failures(warnings)):
        return verdict
    nothing_down = verdict.failures_with_nothing_down or []
    return replace(verdict, ok=False, failures=[*verdict.failures, *warned], failures_with_nothing_down=nothing_down)


def _verdicts(
    proposed: ServiceProposal, diagnostics: ServiceDiagnostics, *, is_whole: bool, explain: bool
) -> tuple[dict[str, Verdict], list[Case]]:
    """Return each role's verdict, and the cases that decided them."""
    service = diagnostics.service
    needed = {strategy.judge.role.name: strategy for strategy in summaries.needed_roles(service, is_whole=is_whole)}
    verdicts, cases = {}, []
    for name, role in service.profile.roles.items():
        proposal = proposed.roles.get(name)
        assessment = assess(SizingProblem.of(service, role), proposal, diagnostics) if proposal else None
        if assessment:
            verdict = _verdict(assessment, explain=explain)
            cases += assessment.deciding.cases
        elif proposal:
            diagnostics.note("unneeded-role", "it is proposed, but no demand needs it", role=name)
            verdict = _unneeded(proposal)
        elif name in needed:
            verdict = _missing(needed[name])
            cases += needed[name].judge.cases
        else:
            continue
        verdicts[name] = replace(verdict, node_name=service.node_name(role), pool=service.pool)
    return verdicts, cases


def _verdict(assessment: Assessment, *, explain: bool) -> Verdict:
    proposal, judge, deciding = assessment.proposal, assessment.judge, assessment.deciding
    fleet = proposal.fleet
    max_scale, scenario = usage.max_load_factor(judge.problem, fleet, deciding)
    by_scenario = usage.by_scenario(deciding, fleet)
    peaks = by_scenario.get(scenario) or next(iter(by_scenario.values()))
    verdict = Verdict(
        ok=not assessment.short,
        proposed=summaries.judged_fleet(judge, proposal),
        failures=assessment.short,
        max_scale=None if max_scale is None else float(max_scale),
        bound_by_scenario=scenario,
        smallest_change=None,
        ignores_autoscaler=proposal.ignores_autoscaler,
        location=Location(*proposal.place, address=proposal.address),
        reconnect=summaries.reconnect(deciding, fleet),
        assumed=list(assumptions(judge, proposal)),
        chance=summaries.chance(judge, fleet),
        spread=summaries.spread(judge, fleet),
        constraints=summaries.constraints(peaks, fleet) if fleet.vcpu else {},
        survive=peaks[0].case.failure_model.survive.value,
        what_fails=judge.failure_model.what_fails,
        explanation=explanation_of(deciding, fleet, None, None) if explain else None,
    )
    return _with_remedies(verdict, judge, proposal) if assessment.short else verdict


def _with_remedies(verdict: Verdict, judge: Judge, proposal: Proposal) -> Verdict:
    """Add to a failing verdict the changes that would pass, and what would fail even with nothing down."""
    verdict = replace(verdict, failures_with_nothing_down=_with_nothing_down(judge.problem, proposal.fleet))
    if not (change := smallest_change(judge, proposal)):
        return verdict
    changed = judge_for(judge.problem._replace(proposal=change))
    verdict.smallest_change = summaries.judged_fleet(changed, change)
    if other := _other_change(judge, proposal, change, changed):
        verdict.other_change = summaries.judged_fleet(changed, other)
    if planning := judge_for(problem_to_plan(judge.service, judge.role)):
        verdict.single_point_of_failure = planning.problem.is_exempt
        planned = strategy_of(planning).planned_fleet()
        passes = planned and not (planning.problem.is_exempt or planning.shortfalls(planned))
        if planned and passes and change.fleet.nodes > 2 * planned.nodes:
            verdict.planned = summaries.fleet_size(planning, planned)
    return verdict


def _other_change(judge: Judge, proposal: Proposal, change: Proposal, changed: Judge | None) -> Proposal | None:
    """Return a second way to pass: one that moves no pods, or one with other settings of the autoscaler."""
    if change.on_hosts != proposal.on_hosts:
        return smallest_change(judge, proposal, may_move=False)
    if not (changed and proposal.fleet.autoscaler):
        return None
    options = passing_settings(changed, change.fleet._replace(autoscaler=proposal.fleet.autoscaler))
    return next((change._replace(fleet=option) for option in options if option != change.fleet), None)


def _with_nothing_down(problem: SizingProblem, fleet: Fleet) -> list[Failure]:
    """What the fleet would fail if it had no outage to survive."""
    judge = judge_for(problem.overriding(NOTHING_DOWN))
    return summaries.failures(judge, judge.deciding(fleet), fleet) if judge else []


def _unneeded(proposal: Proposal) -> Verdict:
    return Verdict(
        ok=True,
        proposed=summaries.judged_fleet(None, proposal),
        failures=[],
        max_scale=None,
        bound_by_scenario=None,
        smallest_change=None,
        location=Location(*proposal.place, address=proposal.address),
    )


def _missing(strategy: Strategy) -> Verdict:
    judge = strategy.judge
    found, place = strategy.search(NO_PIN), judge.service.place
    planned = found.best or next(iter(found.unpriced), None)
    return Verdict(
        ok=False,
        proposed=None,
        failures=[summaries.MISSING],
        max_scale=0,
        bound_by_scenario=None,
        smallest_change=planned and summaries.judged_fleet(judge, Proposal(planned, {}, place)),
        location=Location(*place, address=None),
        chance=0 if judge.service.has_ranges else None,
        failures_with_nothing_down=[summaries.MISSING],
    )


def _outdated(history: History, max_age: Number) -> str | None:
    age = round(times.now() - times.seconds_of(times.read_time(history.end)))
    if age <= max_age:
        return None
    old, allowed = display.amount(age, DURATION, 3), display.amount(max_age, DURATION, 3)
    return f"its history ended {old} ago, on {history.end[:10]}, and --max-age is {allowed}; run `sizer observe` again"
