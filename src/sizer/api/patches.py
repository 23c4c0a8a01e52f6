"""A plan's changes as patches or as Helm's values, and a check of the manifests as they leave them."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

from sizer.codes import FAILING_WARNINGS, NOT_PATCHED, PROPOSAL_UNREAD
from sizer.deployed.deployment import Deployment, read_services
from sizer.deployed.kubernetes.patches import Edit, by_object, documents, edits_for, helm_values_of
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.mappings.attributes import UnknownValue, show_path
from sizer.deployed.opening import after_edits
from sizer.engine.strategies import problem_to_plan
from sizer.errors import BadValue, bad_input
from sizer.model.proposal import ResourceReference, ServiceProposal
from sizer.model.workload import Service
from sizer.quantity import display
from sizer.results import Patch
from sizer.roles.assessment import assess, diagnostics_of
from sizer.roles.plan_results import ServiceRoles


class _Change(NamedTuple):
    """What one role's patch sets. It `is_plain` if nothing but the engine's own rules bears on the result."""

    plan: ServiceRoles
    role: str
    reference: ResourceReference
    edits: Sequence[Edit] = ()
    is_plain: bool = False

    def warn(self, text: str) -> None:
        self.plan.diagnostics.warn(NOT_PATCHED, f"{self.reference.address} {text}", role=self.role)


class Patcher:
    """Makes the edits for each role that is to increase or decrease.

    A role that its edits don't mend gets a warning in its service's plan.
    """

    def __init__(self, deployment: Deployment, planned: Sequence[ServiceRoles]) -> None:
        self.deployment = deployment
        self.manifests = [source for source in deployment.sources if source.key == "kubernetes"]
        if not self.manifests:
            cause = "patches are made for the manifests that they change"
            raise bad_input("--format", cause, "pass those with --against")
        named = [
            _Change(plan, role, reference)
            for plan in planned
            for role, reference in _references(plan.service).items()
            if role in plan.outcomes
        ]
        if not named:
            advice = "write `proposed: {ROLE: {kubernetes: KIND/NAME}}`"
            raise bad_input(deployment.workload.path, "no role names a Kubernetes object", advice)
        if not any(self._objects_of(change) for change in named):
            reference = named[0].reference
            raise bad_input(reference.place, self.manifests[0].why_absent(reference.address))
        self.changes = []
        for change in named:
            try:
                self.changes.append(self._with_edits(change))
            except (BadValue, UnknownValue) as error:
                change.warn(f"has no patch: {error}")

    def _objects_of(self, change: _Change) -> list[Hashable]:
        return [found for source in self.manifests for found in source.counted(change.plan.service, change.role)]

    def _with_edits(self, change: _Change) -> _Change:
        """Return the change with its edits. Raise a BadValue that says why, if it can have none."""
        outcome = change.plan.outcomes[change.role]
        fleet, resizes = outcome.fleet, outcome.strategy.RESIZES
        service, current = change.plan.service, change.plan.roles[change.role].current
        objects = self._objects_of(change)
        if len(objects) != 1:
            raise BadValue(f"the manifests have {len(objects) or 'none'} of that name")
        if current is None:
            unread = (note.message for note in change.plan.diagnostics.notes if note.code == PROPOSAL_UNREAD)
            raise BadValue(next(unread, "unread"))
        if current.action == "keep" or outcome.judge.problem.replanned:  # the plan already warns of those settings
            return change._replace(is_plain=True)
        [pods] = self.deployment.objects[service.name, change.role]
        if not isinstance(pods, Pods):
            raise BadValue("it runs no pods")
        if service.profile.roles[change.role].has_members and fleet.nodes != current.nodes:
            change_of_count = f"its count goes from {current.nodes:,} to {fleet.nodes:,}"
            raise BadValue(f"{change_of_count}, and members must be added or removed in order")
        if (limit := outcome.judge.problem.fixed_memory_limit) and fleet.memory > limit:
            cause = f"its heap is a share of its memory limit of {display.memory(limit)}, and would grow with that"
            raise BadValue(cause, "give the heap a fixed size, or raise the limit yourself")
        follow = "limits" in service.base.policy.may_change
        edits = edits_for(pods, service.today[change.role], fleet, limits_follow=follow, keeps_target=resizes)
        if len(self.deployment.claims[objects[0]]) > 1:
            raise BadValue("several roles count it, and each is planned as if it had all of it")
        is_warned = any(failure.constraint in FAILING_WARNINGS for failure in current.failures)
        has_other_rules = is_warned or pods.changers or pods.around.quotas or pods.running or not resizes
        return change._replace(edits=edits, is_plain=fleet.nodes == current.nodes and not has_other_rules)

    def patches(self) -> list[Patch]:
        self._warn_if_unmended(self.changes)
        return [Patch(*patch) for patch in documents(edit for change in self.changes for edit in change.edits)]

    def helm_values(self) -> dict[str, Any]:
        """Part of a change is written only where all of it is a rise, since a fall may rest on the rest."""
        references = [
            reference
            for service in self.deployment.workload.services.values()
            for reference in _references(service).values()
        ]
        shared, written = _shared_paths([path for reference in references for path in reference.helm.values()]), []
        values: dict[str, Any] = {}
        for change in self.changes:
            paths = {part: path for part, path in change.reference.helm.items() if path not in shared}
            edits = [edit for edit in change.edits if edit.helm and edit.helm[0] in paths]
            if lacking := next((edit for edit in change.edits if edit not in edits), None):
                edits = edits if all(edit.is_rise for edit in edits) else []
                change.warn(f"has {'only some of its' if edits else 'no'} values: {_why_no_path(lacking, change)}")
            else:
                written.append(change)
            for (part, *inside), value in helm_values_of(edits):
                *parents, key = (*paths[part], *inside)
                reduce(lambda here, step: here.setdefault(step, {}), parents, values)[key] = value
        self._warn_if_unmended(written)
        return values

    def _warn_if_unmended(self, changes: Sequence[_Change]) -> None:
        """Read the manifests again as all these changes leave them, and warn of each role that still fails."""
        if not (doubtful := [change for change in changes if not change.is_plain]):
            return
        workload, claims = self.deployment.workload, self.deployment.claims
        sources = after_edits(self.deployment.sources, by_object(edit for change in changes for edit in change.edits))
        names = {change.plan.service.name for change in doubtful}
        services = [service for name, service in workload.services.items() if name in names]
        after = read_services(workload, sources, claims, services, only=names)
        for change in doubtful:
            for cause in _still_failing(change, after[change.plan.service.name].proposal):
                change.warn(f"will still fail `check`: {cause}")


def _references(service: Service) -> dict[str, ResourceReference]:
    entries = service.proposed.items()
    return {
        role: entry for role, entry in entries if isinstance(entry, ResourceReference) and entry.key == "kubernetes"
    }


def _shared_paths(paths: Sequence[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Return the paths that are named twice, or of which one is inside another. A value there would change both."""
    counts = Counter(paths)
    nested = {(path, path[:length]) for path in counts for length in range(len(path)) if path[:length] in counts}
    return {path for path in counts if counts[path] > 1}.union(*nested)


def _why_no_path(edit: Edit, change: _Change) -> str:
    if not edit.helm:
        return f"`helm create` has no key for {show_path(edit.field.path)} of {edit.field.resource.address}"
    if path := change.reference.helm.get(edit.helm[0]):
        return f"another `helm` path also reaches {'.'.join(path)}; give each role its own"
    return f"`helm` beside the address gives no path for its {edit.helm[0]}; write `helm: PATH`"


def _still_failing(change: _Change, after: ServiceProposal) -> Iterator[str]:
    """Say why the role fails as its patch leaves it, unless the plan already warns of that."""
    service = change.plan.service
    problem = problem_to_plan(service, service.profile.roles[change.role]).as_deployed
    proposal = after.roles.get(change.role)
    assessment = assess(problem, proposal, diagnostics_of(service, after)) if proposal else None
    if assessment is None:
        yield from (note.message for note in after.notes if note.code == PROPOSAL_UNREAD)
        return
    warned = {warning.message for warning in change.plan.diagnostics.result().warnings}
    if new := [failure.message for failure in assessment.failures if failure.message not in warned]:
        yield new[0]
