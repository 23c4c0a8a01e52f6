"""What a controller runs, by Kubernetes' rules."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from sizer.codes import AS_DEPLOYED, CAPACITY_AT_RISK
from sizer.deployed.kubernetes import admission, mapped, placement, requests, scaling
from sizer.deployed.kubernetes.admission import Pod
from sizer.deployed.kubernetes.cluster import Cluster, QuotaUse
from sizer.deployed.kubernetes.objects import (
    COMPUTES,
    HOST_LABEL,
    ZONE_LABELS,
    Container,
    ResourceQuota,
    ResourceRequirements,
)
from sizer.deployed.kubernetes.running import RunningPod, faults_of
from sizer.deployed.mappings.attributes import Field, NoRequest, UnknownValue, known, show_path
from sizer.deployed.mappings.changers import Changer, Target
from sizer.deployed.mappings.configuration import Configuration
from sizer.deployed.mappings.counting import Cap, Count, capped
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.inventory import Instance
from sizer.deployed.mappings.zones import Zones, zones_of
from sizer.errors import BadValue, Diagnostics, unknown
from sizer.model.failure import OnHost
from sizer.model.fleet import Compute
from sizer.model.proposal import AllowedChanges, Rollout
from sizer.model.settings import ConfiguredMemory
from sizer.quantity.units import Number, divide


class Pods(Group):
    """The pods of one controller.

    `container` is the one that the workload names. A pod that the cluster would refuse is a BadValue.
    """

    def __init__(self, instance: Instance, cluster: Cluster, container: str | None) -> None:
        super().__init__(instance)
        self.cluster, self.named = cluster, container
        self.controller = mapped.controller(instance)
        self.template = self.controller.template
        self.around = cluster.around(instance)
        risks = list(placement.risks(self.template.scheduling, cluster.addons))
        for risk in risks + [
            f"{autoscaler.resource.address} {autoscaler.risk}" for autoscaler in self.autoscalers if autoscaler.risk
        ]:
            instance.diagnostics.warn(CAPACITY_AT_RISK, risk)

    def _fault(self, fault: BadValue) -> BadValue:
        at = self.kind.pod_template or self.kind.containers
        return fault.about(self.instance.attributes.field(at).subject if at else self.address)

    @cached_property
    def changers(self) -> Sequence[Changer]:
        return self.around.changers

    @cached_property
    def zones(self) -> Zones | None:
        if shown := zones_of(self.instance):
            return shown
        try:
            return placement.zones(self.template.scheduling)
        except BadValue as fault:
            raise self._fault(fault) from None

    @property
    def excludes_zones(self) -> bool:
        return super().excludes_zones or placement.excludes_zones(self.template.scheduling)

    @property
    def may_share_hosts(self) -> bool:
        """Whether two of its pods may be on one host. A kind with no count of its own has a pod on each host."""
        return not (self.needs_hosts_apart or self.kind.no_count)

    @property
    def has_own_size(self) -> bool:
        return bool(self.template.containers or self.kind.vcpu) or not self.kind.machine

    @property
    def shows_containers(self) -> bool:
        return bool(self.template.containers) and not isinstance(self.template.containers, UnknownValue)

    @cached_property
    def declared(self) -> list[Container]:
        """Its containers, with any sidecar that is injected."""
        own = known(self.template.containers)
        labels = {key: Field(self.instance.resource, (), text) for key, text in (self.template.labels or {}).items()}
        return [
            *own,
            *self.cluster.addons.injected({**self.around.markers, **self.template.annotations, **labels}, own),
        ]

    @cached_property
    def pod(self) -> Pod:
        return admission.admitted(self.declared, self.template.resources, self.around.limit_ranges)

    @property
    def shown_pod(self) -> Pod:
        """What isn't known of it counts as nothing."""
        pod = Pod([], ResourceRequirements()) if isinstance(self.template.containers, UnknownValue) else self.pod
        return Pod(
            [container._replace(resources=_shown(container.resources)) for container in pod.containers],
            _shown(pod.resources),
        )

    @cached_property
    def running(self) -> list[RunningPod]:
        return self.cluster.running.pods_of(self.instance)

    @property
    def needs_hosts_apart(self) -> bool:
        return bool(self.template.labels) and placement.may_avoid_itself(self.template, HOST_LABEL, *ZONE_LABELS)

    def on_hosts(self) -> Sequence[OnHost]:
        return self.cluster.running.on_hosts(self.running)

    def refusal(self, pod: Pod) -> BadValue | None:
        return admission.refusal(pod, self.around.limit_ranges, self.around.quotas)

    @cached_property
    def main(self) -> Container:
        """The container that does the role's work."""
        running = [container for container in self.pod.running if container.kind != "injected"]
        names, regular = (
            [container.name for container in running],
            [container for container in running if container.kind == "regular"],
        )
        if not regular:
            where = self.kind.containers or f"{self.kind.pod_template}.spec.containers"
            raise UnknownValue(f"{where} is not set", can_be_set=True)
        wanted = self.named or next((name for name in names if name == self.template.default_container), None)
        if wanted and regular[0].path:  # an object that has its size in itself names no containers
            if wanted not in names:
                raise unknown("container", wanted, names).about(self.address)
            return running[names.index(wanted)]
        if len(regular) > 1:
            advice = "write `container: NAME` beside the address, for the one that does this work"
            raise BadValue(f"its pods have several containers ({', '.join(names)})", advice).about(self.address)
        return regular[0]

    def size(self, compute: Compute) -> Number:
        """What the main container is sure to get: its own request, or what the others leave of the pod's."""
        self.instance.require("size")
        pod, main = self.pod, self.main
        for address, filled_in in pod.defaulted:
            message = f"{address} sets the {filled_in} of a container that requests none"
            self.instance.diagnostics.note(AS_DEPLOYED, message)
        if fault := self.refusal(pod):
            raise self._fault(fault)
        own = known(main.resources.requests.get(compute))
        if own is None and (whole := known(pod.resources.requests.get(compute))):
            own = whole - sum(known(container.resources.requests.get(compute)) or 0 for container in pod.running)
        if not own:
            where = show_path(main.request_at[compute].path) if compute in main.request_at else f"its {compute}"
            if compute in main.resources.requests:
                raise NoRequest(f"{where} is zero, so nothing is promised")
            raise NoRequest(f"{where} is not set", can_be_set=True)
        return own

    def count(self, zones: int | None, policy_zones: int, diagnostics: Diagnostics, *, at_ceiling: bool) -> Count:
        count = super().count(zones, policy_zones, diagnostics, at_ceiling=at_ceiling)
        if placement.may_avoid_itself(self.template, *ZONE_LABELS):
            cap = Cap(zones or policy_zones, "a required pod anti-affinity allows one pod in each zone")
            count = capped(count, cap, self.address, diagnostics)
        for quota in self.around.quotas:
            count = self._within(quota, count, diagnostics)
        return count

    @property
    def uncapped_count(self) -> int | UnknownValue:
        """The least that its replicas and its autoscaler ask for, whatever a quota or an anti-affinity allows."""
        return super().count(None, 1, Diagnostics(), at_ceiling=False).nodes

    def _within(self, quota: ResourceQuota, count: Count, diagnostics: Diagnostics) -> Count:
        """Cap the count at what a quota allows. Warn if the namespace's other pods take the total past that."""
        address, use = quota.resource.address, self._use_by_controller(quota)
        for name, by_one_pod in self._quota_use.items():
            hard = quota.caps.get(name)
            if not (isinstance(hard, Number) and by_one_pod):
                continue
            cap = Cap(int(hard // by_one_pod), f"{address} has no room for more")
            count = capped(count, cap, self.address, diagnostics)
            by_others = use.by_others(self.instance.resource.origin, name)
            if isinstance(count.nodes, int) and count.nodes * by_one_pod + by_others > hard:
                message = f"{address} has no room for its pods beside the namespace's others"
                diagnostics.warn(CAPACITY_AT_RISK, message)
        return count

    @cached_property
    def _quota_use(self) -> dict[str, Number]:
        """What one pod uses of a quota, under the names that `ResourceQuota.caps` has."""
        pod = self.shown_pod
        use: dict[str, Number] = {"pods": 1}
        for compute in COMPUTES:
            use[f"requests.{compute}"] = known(pod.total("requests", compute)) or 0
            use[f"limits.{compute}"] = known(pod.total("limits", compute)) or 0
        return use

    def _use_by_controller(self, quota: ResourceQuota) -> QuotaUse:
        """Return what each controller is sure to use of a quota. It is worked out once for the cluster."""
        if quota.resource not in self.cluster.quota_use:
            use = self.cluster.quota_use[quota.resource] = QuotaUse()
            for other in controllers(self.cluster):
                nodes = other.uncapped_count
                if isinstance(nodes, int) and quota in other.around.quotas:
                    use.add(
                        other.instance.resource.origin, {key: nodes * each for key, each in other._quota_use.items()}
                    )
        return self.cluster.quota_use[quota.resource]

    def _why_stalled(self) -> str | None:
        if self.controller.in_order and self.autoscalers:
            return "starts its pods in order, so it adds none while one is down; set podManagementPolicy: Parallel"
        return super()._why_stalled()

    def _full_scale(self, target: Target) -> Number | None:
        if not self.template.containers:
            return super()._full_scale(target)
        has_request = self.main.resources.requests.get("vcpu") or self.pod.resources.requests.get("vcpu")
        size = self.size("vcpu") if has_request else 0
        return scaling.full_scale(target, "vcpu", self.pod, self.main, size)

    @property
    def scaling_risk(self) -> str | None:
        target = self.scaling.target
        sidecar = next(filter(scaling.has_no_known_size, self.pod.containers), None) if target else None
        if not (target and sidecar) or target.written.container or target.written.unit == "amount":
            return None
        cause = f"its autoscaler's target counts the request of the injected {sidecar.name}, which isn't known"
        return f"{cause}; write the target as a ContainerResource metric"

    def allowed_changes(self) -> AllowedChanges:
        if not self.shows_containers:
            return AllowedChanges()
        pod, main, ranges = self.pod, self.main, self.around.limit_ranges
        vcpu = main.resources.requests.get("vcpu")
        own_targets = (
            target
            for scaler in self.autoscalers
            for target in scaler.memory_targets
            if target.container in (None, main.name)
        )
        budgets = (budget for budget in self.around.budgets if budget.selector.selects(self.template.labels or {}))
        floors = list(requests.floors(pod, main, ranges))
        if self.has_heap_by_limit:  # its limit never falls, so nothing lifts these
            floors = [floor._replace(unless=None) if floor.compute == "memory" else floor for floor in floors]
        return AllowedChanges(
            floors=floors,
            most_vcpu=requests.most_vcpu(pod, main, ranges),
            whole_vcpu=pod.qos_class == "Guaranteed" and isinstance(vcpu, int),
            why_count_stays=self._why_count_stays(),
            fewest_in_budget=max((budget.fewest for budget in budgets), default=0),
            is_stateful=self._is_stateful,
            memory_target=min(
                (divide(target.value, 100) for target in own_targets if target.unit == "percent"), default=None
            ),
            can_autoscale=self.is_autoscaled and bool(self.scaling.target) and not self.scaling.stalled,
            lacks_cpu_target=self.lacks_cpu_target,
        )

    @property
    def lacks_cpu_target(self) -> bool:
        """Whether it has an autoscaler that follows something other than its main container's CPU."""
        if not (self.autoscalers and self.is_autoscaled):
            return False
        targets = (target for autoscaler in self.autoscalers for group in autoscaler.cpu_targets for target in group)
        return not any(target.container in (None, self.main.name) for target in targets)

    @property
    def _is_stateful(self) -> bool:
        has_disks = self.kind.disk_bytes or self.kind.disks_bytes
        return bool(self.kind.pod_names == "ordinal" and has_disks) or self.template.has_volume_claim

    @cached_property
    def configured_memory(self) -> ConfiguredMemory | None:
        if not self.shows_containers:
            return None
        return self.configuration.memory(self.cluster.addons.heap_settings, self.cluster.addons.option_variables)

    @property
    def has_heap_by_limit(self) -> bool:
        return bool(self.configured_memory and self.configured_memory.is_share)

    def container_limits(self) -> dict[Compute, Number]:
        """The main container's own, or else the whole pod's."""
        if not self.shows_containers:
            return {}
        limits = {**self.pod.resources.limits, **self.main.resources.limits}
        return {compute: limit for compute, limit in limits.items() if isinstance(limit, Number) and limit}

    def _why_count_stays(self) -> str | None:
        if self.kind.pod_names == "ordinal":
            return f"it is a {self.instance.resource.kind}"
        if self.kind.no_count:
            return self.kind.no_count
        if self.template.has_volume_claim:
            return "its pods mount a volume claim"
        recreate = self.kind.rollout and self.kind.rollout.recreate
        with suppress(UnknownValue):
            if recreate and self.instance.attributes.meets(recreate):
                return "its strategy is Recreate"
        return None

    def rollout(self) -> Rollout | None:
        try:
            return scaling.rollout(self.kind.rollout, self.instance.attributes) if self.kind.rollout else None
        except UnknownValue as doubt:
            self.instance.diagnostics.warn(CAPACITY_AT_RISK, f"{doubt}, so a rollout may leave too few pods")
            return None

    @cached_property
    def configuration(self) -> Configuration:
        blocks = list(self._blocks_of_settings())
        if not self.template.containers:
            return Configuration(blocks)
        return Configuration(blocks, self.main.env, self.main.arguments, self.container_limits().get("memory"))


def _shown(resources: ResourceRequirements) -> ResourceRequirements:
    return ResourceRequirements(
        *({key: amount for key, amount in side.items() if isinstance(amount, Number)} for side in resources)
    )


def controllers(cluster: Cluster, *, must_be_read: bool = False) -> list[Pods]:
    """Return every object that runs pods. One that can't be read is left out, or is an error if it `must_be_read`."""
    inventory, found = cluster.inventory, {}
    kinds = {type: kind for type, kind in inventory.types.resources.items() if "namespace" in kind.known_by}
    for type, kind in kinds.items():
        for resource in inventory.of_type(type):
            with faults_of(resource) if must_be_read else suppress(BadValue):
                if resource.origin not in found:
                    own_kind = inventory.kind_of(resource) or kind
                    found[resource.origin] = Pods(Instance(resource, own_kind, inventory, Diagnostics()), cluster, None)
    return list(found.values())
