"""What a cluster really runs, from its Nodes and Pods."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from sizer.deployed.kubernetes import admission, read
from sizer.deployed.kubernetes.objects import COMPUTES, Host, ResourceRequirements
from sizer.deployed.kubernetes.pod_spec import PodNeeds, needs_of
from sizer.deployed.mappings.attributes import Resource, known
from sizer.deployed.mappings.inventory import Instance, Inventory
from sizer.errors import BadValue, bad_input
from sizer.model.failure import OnHost
from sizer.model.fleet import Resources


class PodShape:
    """What the Pods that have one spec share. `beside` has, for each container, what the rest of the Pod requests."""

    def __init__(self, resource: Resource) -> None:
        self._resource = resource
        self._template = template = read.pod_template(resource.field(()))
        pod = admission.admitted(known(template.containers), template.resources, [])
        overhead = read.overhead(resource)

        def size(part: admission.Pod) -> Resources:
            vcpu, memory = size_of(part)
            return Resources(vcpu + overhead.vcpu, memory + overhead.memory)

        self.size = size(pod)
        self.beside = {}
        for container in pod.running:
            rest = [other for other in pod.running if other is not container]
            self.beside[container.name] = size(admission.Pod(rest, ResourceRequirements()))

    @cached_property
    def needs(self) -> PodNeeds:
        with faults_of(self._resource):
            return needs_of(self._template, is_running=True)


class RunningPod:
    """A Pod from a cluster's listing, with its requests. `host` is None while it is pending."""

    def __init__(self, resource: Resource, host: str | None, shape: PodShape) -> None:
        self.name, self.host, self.shape, self.size = read.whole_name(resource)[1], host, shape, shape.size
        self.owner, self.labels = read.owner(resource, host), read.own_labels(resource)
        self.is_unschedulable = not host and read.is_unschedulable(resource)


@contextmanager
def faults_of(resource: Resource) -> Iterator[None]:
    """Turn a fault in an object into an error at the object's line."""
    try:
        yield
    except BadValue as fault:
        raise bad_input(resource.fault_place, fault) from None


def size_of(pod: admission.Pod) -> Resources:
    """Return what the scheduler sets aside for a pod."""
    return Resources(*(known(pod.total("requests", compute)) or 0 for compute in COMPUTES))


class Running:
    """A cluster's Nodes and Pods. Pods that have ended, or are being deleted, are left out."""

    def __init__(self, inventory: Inventory) -> None:
        self.hosts: dict[str, Host] = {}
        self.pods: list[RunningPod] = []
        self._shapes: dict[str, PodShape] = {}
        seen = set()
        for resource in inventory.of_type("Node"):
            with faults_of(resource):
                host = read.host(resource)
            self.hosts[host.name] = host
        for resource in inventory.of_type("Pod"):
            with faults_of(resource):
                name = read.whole_name(resource)
                if name not in seen and read.goes_on(resource):
                    seen.add(name)  # two files may list it
                    self.pods.append(self._pod(resource))

    def _pod(self, resource: Resource) -> RunningPod:
        """Read a Pod. A controller's Pods are alike, so each spec is read once."""
        spec = resource.field(("spec",))
        host = spec.at("nodeName").text
        as_text = json.dumps({**spec.value, "nodeName": None} if isinstance(spec.value, dict) else None)
        if as_text not in self._shapes:
            self._shapes[as_text] = PodShape(resource)
        return RunningPod(resource, host, self._shapes[as_text])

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
            labelled, wanted = [pod for pod in self.pods if pod.labels.get(label) == name], instance.kind.pod_labels
            pods = [pod for pod in labelled if wanted.items() <= pod.labels.items()]
            pods = pods or [pod for pod in labelled if wanted.keys().isdisjoint(pod.labels)]  # from an older operator
        if namespace is None:
            return pods if len({pod.owner.namespace for pod in pods}) == 1 else []
        return [pod for pod in pods if pod.owner.namespace in (None, namespace)]

    def on_hosts(self, pods: Sequence[RunningPod]) -> list[OnHost]:
        counts = Counter(pod.host for pod in pods if pod.host)
        return [
            OnHost(name, self.hosts[name].zone if name in self.hosts else None, n) for name, n in sorted(counts.items())
        ]
