"""`plan`: the fleet for every role of every service, in stages."""

from collections.abc import Collection, Iterable

from sizer.deployed.deployment import read_deployments
from sizer.errors import NoFitError, ProblemList
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import Service, Workload
from sizer.progress import Track, untracked
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.results import Plan
from sizer.roles import summaries
from sizer.roles.decision import Decision, decide, outcomes_of
from sizer.roles.diagnostics import ServiceDiagnostics
from sizer.roles.plan_results import Pooled, ServiceRoles, service_roles, whole_plan


def plan(
    workload: Workload,
    *,
    against: FilePath | Iterable[FilePath] | None = None,
    at: int | None = None,
    scenario: str | None = None,
    only: Collection[str] = (),
    explain: bool = False,
    patches: bool = False,
    helm: bool = False,
    track: Track = untracked,
) -> Plan:
    """Size each service for month `at`, by default the end of its growth period. Raises NoFitError if nothing fits.

    Today's fleets are those of the `proposed:` blocks, or of the file or files `against`. With `patches`, the result
    has those that make the manifests among them run the plan. With `helm`, it has the same changes as a chart's values.
    """
    selected = workload.select(at, scenario, only)
    [deployment] = read_deployments([workload], files.paths(against), list(selected) if only else ())
    proposals, pooled = deployment.proposals, Pooled()
    if workload.pools:
        from sizer.pools.results import PoolPlanner  # a workload with no pool loads no code for one

        planner = PoolPlanner(deployment, is_whole=scenario is None)
        pooled = planner.planned(workload.select(at, scenario), selected, explain=explain)
    planned, fleets, problems = {}, {}, ProblemList()
    no_fit: list[str] = []
    for name, service in track(selected.items(), "planning"):
        service = pooled.services.get(name) or deployment.running(service)
        try:
            with problems.gathering(), summaries.blaming(service):
                if (decisions := pooled.decisions.get(name)) is None:
                    decisions = [
                        decide(outcome, proposals[name]) for outcome in outcomes_of(service, is_whole=scenario is None)
                    ]
                planned[name] = _results(service, decisions, proposals[name], explain=explain)
                fleets[name] = {decision.outcome.judge.role.name: decision.outcome for decision in decisions}
        except NoFitError as error:
            no_fit += error.lines
    problems.raise_any()
    if no_fit:
        raise NoFitError(no_fit)
    documents = values = None
    if patches or helm:
        from sizer.api.patches import Patcher  # it loads the resource mappings' code

        patcher = Patcher(deployment, [(planned[name], fleets[name]) for name in planned])
        documents, values = patcher.patches() if patches else None, patcher.helm_values() if helm else None
    return whole_plan(workload, scenario, list(planned.values()), pooled, patches=documents, helm_values=values)


def _results(service: Service, decisions: list[Decision], proposed: ServiceProposal, *, explain: bool) -> ServiceRoles:
    planned = service_roles(decisions, ServiceDiagnostics(service), explain=explain)
    planned.diagnostics.add(notes=proposed.notes)
    for decision in decisions:
        planned.diagnostics.add(decision.warnings, decision.notes)
    return planned
