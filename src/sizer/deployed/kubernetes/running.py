"""What a cluster really runs, from its Nodes and Pods."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from sizer.deployed.kubernetes import admission, read
from sizer.deployed.kubernetes.objects import COMPUTES, Host, Owner, ResourceRequirements
from sizer.deployed.mappings.attributes import Resource, known
from sizer.deployed.mappings.inventory import Instance, Inventory
from sizer.errors import BadValue, Place, bad_input
from sizer.model.failure import OnHost
from sizer.model.fleet import Resources


class RunningPod:
    """A Pod from a cluster's listing, with its requests. `host` is None while it is pending.

    `beside` has, for each container, what the rest of the Pod requests.
    """

    def __init__(
        self, owner: Owner, labels: dict[str, str], host: str | None, size: Resources, beside: dict[str, Resources]
    ) -> None:
        self.owner, self.labels, self.host, self.size, self.beside = owner, labels, host, size, beside


def size_of(pod: admission.Pod) -> Resources:
    """Return what the scheduler sets aside for a pod."""
    return Resources(*(known(pod.total("requests", compute)) or 0 for compute in COMPUTES))


class Running:
    """A cluster's Nodes and Pods. Pods that have ended, or are being deleted, are left out."""

    def __init__(self, inventory: Inventory) -> None:
        self.hosts: dict[str, Host] = {}
        self.pods: list[RunningPod] = []
        self._sizes: dict[str, tuple[Resources, dict[str, Resources]]] = {}
        seen = set()
        for resource in (*inventory.of_type("Node"), *inventory.of_type("Pod")):
            try:
                if resource.kind == "Node":
                    host = read.host(resource)
                    self.hosts[host.name] = host
                elif (name := read.whole_name(resource)) not in seen and read.goes_on(resource):
                    seen.add(name)  # two files may list it
                    self.pods.append(self._pod(resource))
            except BadValue as fault:
                raise bad_input(resource.place(()) or Place("<stdin>"), fault) from None

    def _pod(self, resource: Resource) -> RunningPod:
        """Read a Pod. A controller's pods are alike, so each size is worked out once."""
        host, sizing = read.placed_on(resource)
        if sizing not in self._sizes:
            template = read.pod_template(resource.field(()))
            pod = admission.admitted(known(template.containers), template.resources, [])
            more_vcpu, more_memory = read.overhead(resource)

            def size(part: admission.Pod) -> Resources:
                vcpu, memory = size_of(part)
                return Resources(vcpu + more_vcpu, memory + more_memory)

            rest = {
                container.name: [other for other in pod.running if other is not container] for container in pod.running
            }
            self._sizes[sizing] = (
                size(pod),
                {name: size(admission.Pod(some, ResourceRequirements())) for name, some in rest.items()},
            )
        return RunningPod(read.owner(resource, host), read.own_labels(resource), host, *self._sizes[sizing])

    @cached_property
    def _by_owner(self) -> dict[str, list[RunningPod]]:
        found = defaultdict(list)
        for pod in self.pods:
            found[pod.owner.name].append(pod)
        return found

    def pods_of(self, instance: Instance) -> list[RunningPod]:
        """A manifest that leaves its namespace out matches any one namespace."""
        if not self.pods:
            return []
        namespace, name = read.whole_name(instance.resource)
        kinds = (
            instance.resource.kind,
            {"hashed": "ReplicaSet", "ordinal": "StatefulSet"}.get(instance.kind.pod_names or ""),
        )
        pods = [pod for pod in self._by_owner.get(name, ()) if pod.owner.kind in kinds]
        if label := instance.kind.pod_label:  # an operator's pods may have another owner
            pods = [pod for pod in self.pods if pod.labels.get(label) == name]
        if namespace is None:
            return pods if len({pod.owner.namespace for pod in pods}) == 1 else []
        return [pod for pod in pods if pod.owner.namespace in (None, namespace)]

    def on_hosts(self, pods: Sequence[RunningPod]) -> list[OnHost]:
        counts = Counter(pod.host for pod in pods if pod.host)
        return [
            OnHost(name, self.hosts[name].zone if name in self.hosts else None, n) for name, n in sorted(counts.items())
        ]
