"""`check`: whether each proposed fleet passes, by how much, and what would."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.api.baseline import Baseline, compared
from sizer.codes import NO_EFFECT
from sizer.deployed.deployment import read_deployments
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
from sizer.model.workload import History, Workload
from sizer.progress import Track, untracked
from sizer.quantity import display, times
from sizer.quantity.units import DURATION, Number
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.results import Check, Failure, Load, Location, PoolCheck, ServiceCheck, Verdict, WorkloadCheck
from sizer.roles import summaries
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
    if not (workloads := [workloads] if isinstance(workloads, Workload) else workloads):
        raise bad_input("check", "there is no workload to check")
    try:
        options = GateOptions(strict, assume_nothing, max_age=None if max_age is None else times.read_span(max_age))
    except BadValue as error:
        raise bad_input("--max-age", error) from None
    selected = {workload: workload.select(at, scenario) for workload in workloads}
    checked, names = [], [only] if isinstance(only, str) else only
    earlier = Baseline(baseline, len(workloads))
    deployments = read_deployments(workloads, files.paths(against), names, is_gate=True)
    for deployment in deployments:
        workload, proposals = deployment.workload, deployment.proposals
        services, has_history = {}, any(service.history for service in workload.services.values())
        running = {name: deployment.running(selected[workload][name]) for name in proposals}
        pools: dict[str, PoolCheck] = {}
        if workload.pools:
            from sizer.pools.results import checked_pools  # a workload with no pool loads no code for one

            pools = checked_pools(deployment, running)
            pools = {name: compared(pool, earlier.pool(workload, name)) for name, pool in pools.items()}
        for name in track(deployment.asked_about, "checking"):
            with summaries.blaming(service := running[name]):
                diagnostics = ServiceDiagnostics(service)
                diagnostics.add(proposals[name].warnings, proposals[name].notes)
                verdicts, cases = _verdicts(proposals[name], diagnostics, is_whole=scenario is None, explain=explain)
                if options.max_age and not has_history:
                    message = "--max-age does nothing here, since no service of this workload is observed"
                    diagnostics.warn(NO_EFFECT, message)
                load, before = summaries.sized_load(service, cases), earlier.service(workload, name)
                services[name] = _service_check(diagnostics, verdicts, load, options, before)
        passes = all(service.ok for service in services.values())
        passes &= not any(pool.fails_the_run or (strict and pool.unaccepted) for pool in pools.values())
        checked.append(WorkloadCheck(path=workload.path, name=workload.name, ok=passes, services=services, pools=pools))
    return Check(
        format_version=FORMAT_VERSION,
        ok=all(workload.ok for workload in checked),
        strict=strict,
        scenario=scenario,
        workloads=checked,
        assume_nothing=assume_nothing,
        uncovered=deployments[0].uncovered,
    )


def _service_check(
    diagnostics: ServiceDiagnostics,
    verdicts: dict[str, Verdict],
    load: Load,
    options: GateOptions,
    before: ServiceCheck | None,
) -> ServiceCheck:
    service, noticed = diagnostics.service, diagnostics.result()
    for name, verdict in verdicts.items():
        if failing := summaries.as_failures(diagnostics.failing(name)):
            nothing_down = verdict.failures_with_nothing_down or []
            failures = [*verdict.failures, *failing]
            verdicts[name] = replace(verdict, ok=False, failures=failures, failures_with_nothing_down=nothing_down)
        if before and name in before.roles:
            verdicts[name] = compared(verdicts[name], before.roles[name])
    too_old = _outdated(service.history, options.max_age) if service.history and options.max_age else None
    is_refused = options.strict and bool(noticed.unaccepted)
    is_refused |= options.assume_nothing and any(verdict.assumed for verdict in verdicts.values())
    return ServiceCheck(
        **vars(noticed),
        ok=not (any(verdict.fails_the_run for verdict in verdicts.values()) or is_refused or too_old),
        profile=service.profile.name,
        month=service.month,
        roles=verdicts,
        location=Location(*service.place, address=None),
        confidence=summaries.confidence(service),
        outdated=too_old,
        load=load,
        start=service.start,
        observed=summaries.observed_summary(service.history, service.profile) if service.history else None,
    )


def _verdicts(
    proposed: ServiceProposal, diagnostics: ServiceDiagnostics, *, is_whole: bool, explain: bool
) -> tuple[dict[str, Verdict], list[Case]]:
    """Each role's verdict, and the cases that decided them."""
    service = diagnostics.service
    needed = {strategy.judge.role.name: strategy for strategy in summaries.needed_roles(service, is_whole=is_whole)}
    verdicts, cases = {}, []
    for name, role in service.profile.roles.items():
        proposal = proposed.roles.get(name)
        if proposal and (judge := judge_for(SizingProblem.of(service, role)._replace(proposal=proposal))):
            deciding = judge.deciding(proposal.fleet)
            diagnostics.on_proposal(judge, deciding, proposal)
            verdicts[name] = _verdict(judge, deciding, proposal)
            verdicts[name].explanation = explanation_of(deciding, proposal.fleet, None, None) if explain else None
            cases += deciding.cases
        elif proposal:
            diagnostics.note("unneeded-role", "it is proposed, but no demand needs it", role=name)
            verdicts[name] = _unneeded(proposal)
        elif name in needed:
            verdicts[name] = _missing(needed[name])
            cases += needed[name].judge.cases
        if name in verdicts:
            verdicts[name] = replace(verdicts[name], node_name=role.node_name, pool=service.pool)
    return verdicts, cases


def _verdict(judge: Judge, deciding: Judge, proposal: Proposal) -> Verdict:
    fleet, problem = proposal.fleet, judge.problem
    missed = summaries.failures(judge, deciding, fleet)
    max_scale, scenario = usage.max_load_factor(problem, fleet, deciding)
    change = smallest_change(judge, proposal) if missed else None
    as_planned = judge_for(problem_to_plan(judge.service, judge.role)) if change else None
    planned = strategy_of(as_planned).planned_fleet() if as_planned else None
    is_exempt = bool(as_planned and as_planned.problem.is_exempt)
    is_far_smaller = change and planned and not is_exempt and change.fleet.nodes > 2 * planned.nodes
    changed = judge_for(problem._replace(proposal=change)) if change else None
    others = []
    if change and change.on_hosts != proposal.on_hosts:  # the other way out is to leave them where they are
        others = list(filter(None, [smallest_change(judge, proposal, may_move=False)]))
    elif change and changed and fleet.autoscaler:
        options = passing_settings(changed, change.fleet._replace(autoscaler=fleet.autoscaler))
        others = [change._replace(fleet=option) for option in options if option != change.fleet]
    by_scenario = usage.by_scenario(deciding, fleet)
    peaks = by_scenario.get(scenario) or next(iter(by_scenario.values()))
    return Verdict(
        ok=not missed,
        proposed=summaries.judged_fleet(judge, proposal),
        failures=missed,
        max_scale=None if max_scale is None else float(max_scale),
        bound_by_scenario=scenario,
        smallest_change=change and summaries.judged_fleet(changed, change),
        other_change=summaries.judged_fleet(changed, others[0]) if others else None,
        ignores_autoscaler=proposal.ignores_autoscaler,
        location=Location(*proposal.place, address=proposal.address),
        reconnect=summaries.reconnect(deciding, fleet),
        assumed=list(assumptions(judge, proposal)),
        chance=summaries.chance(judge, fleet),
        spread=summaries.spread(judge, fleet),
        constraints=summaries.constraints(peaks, fleet) if fleet.vcpu else {},
        single_point_of_failure=is_exempt,
        survive=peaks[0].case.failure_model.survive.value,
        what_fails=judge.failure_model.what_fails,
        failures_with_nothing_down=_with_nothing_down(problem, fleet) if missed else None,
        planned=summaries.fleet_size(as_planned, planned) if planned and is_far_smaller else None,
    )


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
