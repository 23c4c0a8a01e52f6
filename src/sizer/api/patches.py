"""A plan's changes as patches or as Helm's values, and the harm that they would do."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple

from sizer.api.baseline import first_worse
from sizer.api.selection import Selection
from sizer.codes import NOT_PATCHED, PROPOSAL_UNREAD
from sizer.deployed.deployment import Deployment, RoleName
from sizer.deployed.kubernetes.objects import COMPUTES
from sizer.deployed.kubernetes.patches import Edit, by_object, documents, edits_for, helm_values_of, quantity
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.mappings.attributes import UnknownValue, show_path
from sizer.deployed.opening import after_edits
from sizer.engine.problem import SizingProblem
from sizer.engine.strategies import problem_to_plan
from sizer.errors import BadValue, bad_input
from sizer.model.fleet import Fleet
from sizer.model.proposal import ResourceReference, ServiceProposal
from sizer.model.workload import Service
from sizer.quantity import display
from sizer.results import Current, Failure, Patch
from sizer.roles.assessment import assess, diagnostics_of
from sizer.roles.descriptions import describe_fleet
from sizer.roles.plan_results import ServiceRoles


class _Change(NamedTuple):
    """What one role's patch sets, or else the `fault` for which it has none."""

    plan: ServiceRoles
    role: str
    reference: ResourceReference
    edits: Sequence[Edit] = ()
    fault: str | None = None

    @property
    def name(self) -> RoleName:
        return self.plan.service.name, self.role

    @property
    def planned(self) -> Fleet:
        return self.plan.outcomes[self.role].fleet

    @property
    def current(self) -> Current:
        current = self.plan.roles[self.role].current
        assert current is not None, "a role that wasn't read has no edits"
        return current

    @property
    def grows(self) -> bool:
        """Whether it has more nodes than today, or larger ones."""
        today, planned = self.plan.service.today[self.role].fleet, self.planned
        return planned.nodes > today.nodes or planned.vcpu > today.vcpu or planned.memory > today.memory

    def covers(self, other: "_Change") -> bool:
        """Whether its fleet is enough for another role that runs on the same nodes."""
        own, others = self.planned, other.planned
        return own.nodes >= others.nodes and own.vcpu >= others.vcpu and own.memory >= others.memory

    def warn(self, text: str) -> None:
        self.plan.diagnostics.warn(NOT_PATCHED, f"{self.reference.address} {text}", role=self.role)


class Patcher:
    """Makes the edits for each role that is to increase or decrease, and judges the manifests as they leave them."""

    def __init__(self, selection: Selection, planned: Sequence[ServiceRoles]) -> None:
        self.selection, self.deployment = selection, selection.deployment
        self.manifests = self.deployment.manifests
        self._outcomes: dict[frozenset[RoleName], _Patched] = {}
        self.changes = []
        for plan in planned:
            for role, reference in _references(plan.service).items():
                change = _Change(plan, role, reference)
                try:
                    self.changes += [self._with_edits(change)] if role in plan.outcomes else []
                except (BadValue, UnknownValue) as error:
                    self.changes.append(change._replace(fault=str(error)))

    def require_objects(self) -> None:
        """Raise an InputError unless the manifests have an object that some role names."""
        if not self.manifests:
            cause = "patches are made for the manifests that they change"
            raise bad_input("--format", cause, "pass those with --against")
        if not self.changes:
            advice = "write `proposed: {ROLE: {kubernetes: KIND/NAME}}`"
            raise bad_input(self.deployment.workload.path, "no role names a Kubernetes object", advice)
        if not any(self._objects_of(change) for change in self.changes):
            reference = self.changes[0].reference
            raise bad_input(reference.place, self.manifests[0].why_absent(reference.address))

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
            return change
        partners = [change._replace(role=role) for role in service.today[change.role].also_serves]
        partners = [other for other in partners if other.role in change.plan.outcomes]
        is_first = not service.today[change.role].counted_in
        if any(other.covers(change) and not (is_first and change.covers(other)) for other in partners):
            return change  # the other role's patch is enough for both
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
        if len(self.deployment.claims[objects[0]]) > 1 + len(partners) or not all(map(change.covers, partners)):
            raise BadValue("several roles count it, and each is planned as if it had all of it")
        return change._replace(edits=edits)

    def _patched(self, changes: Iterable[_Change]) -> "_Patched":
        with_edits = [change for change in changes if change.edits]
        key = frozenset(change.name for change in with_edits)
        if key not in self._outcomes:
            self._outcomes[key] = _Patched(self.selection, with_edits)
        return self._outcomes[key]

    def harms(self) -> dict[RoleName, str]:
        """Return why each role must be kept, where its patch would make things worse or differ from its plan."""
        changed = [change for change in self.changes if change.edits]
        patched = self._patched(changed)
        harms = [(change, harm) for change in changed if (harm := patched.harm_to(change))]
        reasons = {}
        for change, harm in harms or self._harms_to_pools(changed):
            planned = describe_fleet(change.planned)
            reasons[change.name] = f"{change.reference.address} is kept, since with a patch to {planned}, {harm}"
        return reasons

    def _harms_to_pools(self, changed: Sequence[_Change]) -> Iterator[tuple[_Change, str]]:
        """Yield the changes that nothing forces, and that today's hosts have no room for."""
        optional = [change for change in changed if change.current.ok and change.plan.service.pool]
        for pool in dict.fromkeys(str(change.plan.service.pool) for change in optional):
            if failure := self._patched(optional).harm_to_pool(pool):
                on_it = [change for change in optional if change.plan.service.pool == pool]
                for change in [change for change in on_it if change.grows] or on_it:
                    yield change, f"its pool would fail: {failure.message}"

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
        """Warn of each role that has no patch, or that still fails for a cause that its plan doesn't give."""
        for change in changes:
            service = change.plan.service
            if change.fault:
                change.warn(f"has no patch: {change.fault}")
            elif change.current.action != "keep" and not change.plan.outcomes[change.role].judge.problem.replanned:
                problem = problem_to_plan(service, service.profile.roles[change.role]).as_deployed
                warned = {warning.message for warning in change.plan.diagnostics.result().warnings}
                failures = self._patched(changes).failures(change, problem)
                if unmended := next((failure for failure in failures if failure.message not in warned), None):
                    change.warn(f"will still fail `check`: {unmended.message}")


class _Patched:
    """What would be deployed once some changes are made."""

    def __init__(self, selection: Selection, changes: Sequence[_Change]) -> None:
        self.selection, self.changes = selection, changes
        self.names = {change.plan.service.name for change in changes}

    @cached_property
    def deployment(self) -> Deployment:
        today = self.selection.deployment
        sources = after_edits(today.sources, by_object(edit for change in self.changes for edit in change.edits))
        return today.read_from(sources, self.names)

    def _proposed(self, change: _Change) -> ServiceProposal:
        deployment = self.deployment if change.plan.service.name in self.names else self.selection.deployment
        return deployment.proposals[change.plan.service.name]

    def failures(self, change: _Change, problem: SizingProblem) -> list[Failure]:
        proposed = self._proposed(change)
        proposal = proposed.roles.get(change.role)
        assessment = proposal and assess(problem, proposal, diagnostics_of(problem.service, proposed))
        return assessment.failures if assessment else []

    def harm_to(self, change: _Change) -> str | None:
        """Say how a role would differ from its plan, or be worse off than today, on today's hosts."""
        proposed, service = self._proposed(change), change.plan.service.on_todays_hosts
        if (proposal := proposed.roles.get(change.role)) is None:
            return next(note.message for note in proposed.notes if note.code == PROPOSAL_UNREAD)
        if difference := _difference(proposal.fleet, change.planned):
            return difference
        failures = self.failures(change, SizingProblem.of(service, service.profile.roles[change.role]))
        worse = first_worse(failures, change.current.failures)
        return f"`check` would fail: {worse.message}" if worse else None

    def harm_to_pool(self, name: str) -> Failure | None:
        """Return a failure of today's hosts that the changes would bring about, or make more severe."""
        from sizer.pools.results import pool_check  # a workload with no pool loads no code for one

        def failures(deployment: Deployment) -> list[Failure]:
            services = {key: deployment.running(service) for key, service in self.selection.services.items()}
            return pool_check(deployment.pools[name].pool, deployment, services).failures

        today = self.selection.deployment
        if not (today.pools[name].hosts and (after := failures(self.deployment))):
            return None
        return first_worse(after, failures(today))


def _difference(patched: Fleet, planned: Fleet) -> str | None:
    """Say how the fleet that a patch gives isn't the planned one. A patch rounds sizes up, and a target down."""
    sizes = zip(COMPUTES, (patched.vcpu, patched.memory), (planned.vcpu, planned.memory), strict=True)
    size_differs = any(wanted and quantity(has, compute) != quantity(wanted, compute) for compute, has, wanted in sizes)
    if patched.nodes < planned.nodes:
        return f"a quota, an anti-affinity or an add-on would hold it to {display.counted(patched.nodes, 'pod')}"
    if size_differs or (patched.nodes, patched.at_minimum.nodes) != (planned.nodes, planned.at_minimum.nodes):
        return f"it would run {describe_fleet(patched.at_minimum)}"
    if patched.autoscaler and planned.autoscaler and patched.autoscaler.target > planned.autoscaler.target:
        has, wanted = (display.percent(scaler.target, 3) for scaler in (patched.autoscaler, planned.autoscaler))
        return f"its autoscaler's CPU target would be {has}, and not {wanted}"
    return None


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
