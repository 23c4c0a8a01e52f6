"""`plan`: the fleet for every role of every service, in stages."""

from collections.abc import Collection, Iterable, Sequence

from sizer.api.selection import select
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import Service, Workload
from sizer.progress import Track, untracked
from sizer.reading.files import FilePath
from sizer.results import Plan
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
    [selection] = select([workload], against=against, only=only, month=at, scenario=scenario)
    deployment, pooled = selection.deployment, Pooled()
    if workload.pools:
        from sizer.pools.results import PoolPlanner  # a workload with no pool loads no code for one

        pooled = PoolPlanner(deployment, is_whole=selection.is_whole).planned(selection.services, explain=explain)

    def plan_service(service: Service) -> ServiceRoles:
        proposed = deployment.proposals[service.name]
        decisions = pooled.decisions.get(service.name)
        if decisions is None:
            decisions = [decide(outcome, proposed) for outcome in outcomes_of(service, is_whole=selection.is_whole)]
        return _results(pooled.services.get(service.name, service), decisions, proposed, explain=explain)

    planned = list(selection.for_each_service(plan_service, track, "planning").values())
    if not (patches or helm):
        return whole_plan(workload, scenario, planned, pooled)
    from sizer.api.patches import Patcher  # it loads the resource mappings' code

    patcher = Patcher(deployment, planned)
    documents = patcher.patches() if patches else None
    values = patcher.helm_values() if helm else None
    return whole_plan(workload, scenario, planned, pooled, patches=documents, helm_values=values)


def _results(
    service: Service, decisions: Sequence[Decision], proposed: ServiceProposal, *, explain: bool
) -> ServiceRoles:
    planned = service_roles(decisions, ServiceDiagnostics(service), explain=explain)
    planned.diagnostics.add(notes=proposed.notes)
    for decision in decisions:
        planned.diagnostics.add(decision.warnings, decision.notes)
    return planned
