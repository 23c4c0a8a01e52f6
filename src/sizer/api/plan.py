"""`plan`: the fleet for every role of every service, in stages."""

from collections.abc import Collection, Iterable, Sequence

from sizer.api.selection import Selection, select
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
    planned, pooled = _planned(selection, track, explain=explain)
    if not (patches or helm or selection.deployment.manifests):
        return whole_plan(workload, scenario, planned, pooled)
    from sizer.api.patches import Patcher  # it loads the resource mappings' code

    # The last step, for every format: a role whose patch would do harm is kept, and the rest is planned around it.
    while harms := (patcher := Patcher(selection, planned)).harms():
        selection = selection.keeping(harms)
        unchanged = [] if workload.pools else [own for own in planned if not selection.services[own.service.name].kept]
        planned, pooled = _planned(selection, track, explain=explain, unchanged=unchanged)
    if patches or helm:
        patcher.require_objects()
    documents = patcher.patches() if patches else None
    values = patcher.helm_values() if helm else None
    return whole_plan(workload, scenario, planned, pooled, patches=documents, helm_values=values)


def _planned(
    selection: Selection, track: Track, *, explain: bool, unchanged: Sequence[ServiceRoles] = ()
) -> tuple[list[ServiceRoles], Pooled]:
    """Plan the pools, and each service but for those whose plans are `unchanged`."""
    deployment, pooled = selection.deployment, Pooled()
    done = {own.service.name: own for own in unchanged}
    if deployment.workload.pools:
        from sizer.pools.results import PoolPlanner  # a workload with no pool loads no code for one

        pooled = PoolPlanner(deployment, is_whole=selection.is_whole).planned(selection.services, explain=explain)

    def plan_service(service: Service) -> ServiceRoles:
        if service.name in done:
            return done[service.name]
        proposed = deployment.proposals[service.name]
        decisions = pooled.decisions.get(service.name)
        if decisions is None:
            decisions = [decide(outcome, proposed) for outcome in outcomes_of(service, is_whole=selection.is_whole)]
        planned = _results(pooled.services.get(service.name, service), decisions, proposed, explain=explain)
        # Only patches need the outcomes, whose judges would double the memory of a large plan.
        return planned if deployment.manifests else planned._replace(outcomes={})

    return list(selection.for_each_service(plan_service, track, "planning").values()), pooled


def _results(
    service: Service, decisions: Sequence[Decision], proposed: ServiceProposal, *, explain: bool
) -> ServiceRoles:
    planned = service_roles(decisions, ServiceDiagnostics(service), explain=explain)
    planned.diagnostics.add(notes=proposed.notes)
    for decision in decisions:
        planned.diagnostics.add(decision.warnings, decision.notes)
    return planned
