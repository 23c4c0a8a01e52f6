"""The parts of Kubernetes objects that sizer uses. An autoscaler is in `mappings/changers.py`, since VMs have them."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from sizer.deployed.mappings.attributes import ExactPath, Field, Resource, UnknownValue
from sizer.model.fleet import Compute, Resources
from sizer.quantity.units import Number

ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
HOST_LABEL = "kubernetes.io/hostname"
NAME_FIELD = "metadata.name"  # a Node's name, which a selector sees as it does a label
INSTANCE_TYPE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
ARCHITECTURE_LABELS = ("kubernetes.io/arch", "beta.kubernetes.io/arch")
OS_LABEL = "kubernetes.io/os"
COMPUTES: tuple[Compute, ...] = ("vcpu", "memory")

# In vCPU and bytes. What isn't set has no key.
Amounts = Mapping[Compute, Number | UnknownValue]


class ResourceRequirements(NamedTuple):
    """The requests and limits of a container, or of a whole pod."""

    requests: Amounts = {}
    limits: Amounts = {}


class Container(NamedTuple):
    """One container of a pod.

    A `sidecar` is an init container that goes on running, or one that is `injected` as the pod is created. `request_at`
    and `limit_at` are where those are written, or would be. The environment may hold secrets.
    """

    name: str
    kind: Literal["regular", "sidecar", "injected", "init"]
    resources: ResourceRequirements
    request_at: Mapping[Compute, Field] = {}
    limit_at: Mapping[Compute, Field] = {}
    env: Mapping[str, str | UnknownValue] | UnknownValue = {}
    arguments: Sequence[str] = ()  # its command too
    path: ExactPath = ()  # where it is in its object, if it is a block of its own


class Requirement(NamedTuple):
    """One expression of a selector. Its `values` are None if they aren't known until apply."""

    key: str
    operator: str
    values: frozenset[str] | None

    def allows(self, value: str | None) -> bool:
        """Whether a label with this value meets the expression. None stands for no such label."""
        if self.operator in ("Gt", "Lt"):
            [bound] = self.values or ("",)
            if not (_is_integer(value or "") and _is_integer(bound)):
                return False
            return int(value or 0) > int(bound) if self.operator == "Gt" else int(value or 0) < int(bound)
        has_it = value in (self.values or ()) if self.operator.endswith("In") else value is not None
        return has_it != (self.operator in ("NotIn", "DoesNotExist"))


def _is_integer(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,18}", text))


class Selector(NamedTuple):
    """A selector of labels, all of whose requirements must hold."""

    requirements: tuple[Requirement, ...]

    def on(self, key: str) -> list[Requirement]:
        return [requirement for requirement in self.requirements if requirement.key == key]

    def selects(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.allows(labels.get(requirement.key)) for requirement in self.requirements)


class PodTerm(NamedTuple):
    """A required affinity or anti-affinity to the pods that a selector picks, within a topology such as a zone.

    It looks in its own pod's namespace, unless it `names_namespaces`. With `matchLabelKeys`, it `is_per_revision`.
    """

    topology: str
    selector: Selector | None
    names_namespaces: bool = False
    is_per_revision: bool = False


class Scheduling(NamedTuple):
    """Where a pod may run. Any one of `node_terms` will do. `doubts` are the parts that aren't known until apply."""

    has_node_name: bool = False
    node_selector: Selector = Selector(())
    node_terms: Sequence[Selector] = ()
    affinity: Sequence[PodTerm] = ()
    anti_affinity: Sequence[PodTerm] = ()
    doubts: Sequence[UnknownValue] = ()


class PodTemplate(NamedTuple):
    """The pod that a controller makes.

    `labels` are None where they aren't shown, and `resources` are the whole pod's own.
    """

    containers: Sequence[Container] | UnknownValue = ()
    resources: ResourceRequirements = ResourceRequirements()
    default_container: str | None = None
    labels: Mapping[str, str] | None = None
    annotations: Mapping[str, Field] = {}
    scheduling: Scheduling = Scheduling()
    has_volume_claim: bool = False
    specs: Sequence[Field] = ()  # the pod's spec, or the blocks in which an operator's object has some of its fields


class Controller(NamedTuple):
    """An object that runs pods. Where they start `in_order`, none is added while an earlier one isn't ready."""

    template: PodTemplate
    in_order: bool = False


class LimitRangeItem(NamedTuple):
    """One item of a LimitRange. `ratio` is the most that a limit may be, as a multiple of its request."""

    least: Amounts = {}
    most: Amounts = {}
    ratio: Amounts = {}


class LimitRange(NamedTuple):
    address: str
    defaults: ResourceRequirements
    containers: Sequence[LimitRangeItem]
    pods: Sequence[LimitRangeItem] = ()


class DisruptionBudget(NamedTuple):
    """A PodDisruptionBudget. `fewest` is the least count at which it still lets one pod go."""

    selector: Selector
    fewest: int


class ResourceQuota(NamedTuple):
    """The most that a namespace's pods may have together. If it `covers_every_pod`, each must set what it caps."""

    resource: Resource
    pods: Number | None
    hard: ResourceRequirements
    covers_every_pod: bool = False

    @property
    def caps(self) -> dict[str, Number | UnknownValue | None]:
        """Each amount that it caps, by a name such as `pods` or `requests.vcpu`."""
        requests = {f"requests.{compute}": amount for compute, amount in self.hard.requests.items()}
        limits = {f"limits.{compute}": amount for compute, amount in self.hard.limits.items()}
        return {"pods": self.pods, **requests, **limits}


class Taint(NamedTuple):
    """A taint that keeps pods off a Node. One that only prefers to isn't read."""

    key: str
    value: str
    effect: str


class Toleration(NamedTuple):
    """A toleration of taints. A `key` or an `effect` that is empty matches any, and so does a `value` of None."""

    key: str
    value: str | None
    effect: str

    def tolerates(self, taint: Taint) -> bool:
        return self.key in ("", taint.key) and self.value in (None, taint.value) and self.effect in ("", taint.effect)


class Host(NamedTuple):
    """A Node. `other` has what is allocatable beside CPU, memory and pods.

    One that is cordoned or not ready takes no pods. Nor does a control plane that `is_closed` by kubeadm's taint.
    """

    name: str
    labels: Mapping[str, str]
    machine: str | None
    architecture: str | None
    zone: str | None
    capacity: Resources
    allocatable: Resources
    max_pods: int
    other: Mapping[str, Number]
    taints: tuple[Taint, ...]
    takes_pods: bool
    is_closed: bool


class Owner(NamedTuple):
    """What runs a Pod. A ReplicaSet is named without its hash, and a static pod counts as a DaemonSet's."""

    namespace: str | None
    kind: str
    name: str
