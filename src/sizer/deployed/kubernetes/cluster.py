"""Which autoscalers, budgets, limit ranges and quotas apply to a controller."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sizer.deployed.kubernetes import mapped, read
from sizer.deployed.kubernetes.addons import Addons, read_addons
from sizer.deployed.kubernetes.objects import DisruptionBudget, LimitRange, ResourceQuota
from sizer.deployed.kubernetes.running import Running
from sizer.deployed.kubernetes.volumes import Volumes
from sizer.deployed.mappings.attributes import Field, Resource
from sizer.deployed.mappings.changers import Changer, mapped_changer
from sizer.deployed.mappings.inventory import Instance, Inventory, Pointer
from sizer.deployed.mappings.types import ChangerType
from sizer.model.workload import DataFolders
from sizer.quantity.units import Number

_TARGET = {"name": "spec.scaleTargetRef.name", "kind": "spec.scaleTargetRef.kind", "namespace": "metadata.namespace"}
_IN_NAMESPACE = {"namespace": "metadata.namespace"}
_MADE_BY_KEDA = {"metadata.ownerReferences[*].kind": ["ScaledObject"]}


def _built_in(kind: str, points_with: dict[str, str], **more: Any) -> ChangerType:
    covers_all = "name" not in points_with
    return ChangerType.model_construct(resource=[kind], points_with=points_with, covers_all=covers_all, **more)


# These only say how each kind points at a controller. A mapping's changer of the same name replaces one.
BUILT_IN = {
    "pod autoscaler": _built_in("HorizontalPodAutoscaler", _TARGET, unless=_MADE_BY_KEDA),
    "pod autoscaler of a scaled object": _built_in("HorizontalPodAutoscaler", _TARGET, when=_MADE_BY_KEDA),
    "scaled object": _built_in("ScaledObject", _TARGET, defaults={"spec.scaleTargetRef.kind": "Deployment"}),
    "limit range": _built_in("LimitRange", _IN_NAMESPACE),
    "resource quota": _built_in("ResourceQuota", _IN_NAMESPACE),
    "disruption budget": _built_in("PodDisruptionBudget", _IN_NAMESPACE),
    "namespace": _built_in("Namespace", {"namespace": "metadata.name"}),
}


class Surroundings(NamedTuple):
    """What applies to one controller. `markers` are its namespace's labels and annotations."""

    changers: Sequence[Changer]
    limit_ranges: Sequence[LimitRange]
    quotas: Sequence[ResourceQuota]
    budgets: Sequence[DisruptionBudget]
    markers: Mapping[str, Field]


class QuotaUse:
    """What the controllers use of one quota, by the name of each amount that it may cap."""

    def __init__(self) -> None:
        self._each: dict[Resource, Mapping[str, Number]] = {}
        self._total: dict[str, Number] = {}

    def add(self, controller: Resource, use: Mapping[str, Number]) -> None:
        self._each[controller] = use
        for name, amount in use.items():
            self._total[name] = self._total.get(name, 0) + amount

    def by_others(self, controller: Resource, name: str) -> Number:
        return self._total.get(name, 0) - self._each.get(controller, {}).get(name, 0)


class Cluster:
    """The objects of all the files. `quota_use` has what each controller takes of each quota, once that is asked."""

    def __init__(self, inventory: Inventory, folders: DataFolders) -> None:
        self.inventory, self.folders = inventory, folders
        self.quota_use: dict[Resource, QuotaUse] = {}
        self._objects: dict[tuple[int, Resource, bool], list[object]] = {}

    @cached_property
    def addons(self) -> Addons:
        return read_addons(self.folders)

    @cached_property
    def running(self) -> Running:
        return Running(self.inventory)

    @cached_property
    def volumes(self) -> Volumes:
        return Volumes(self.inventory)

    def around(self, instance: Instance) -> Surroundings:
        """Return the objects that apply to a controller.

        Where a mapping describes an object that is also built in, it counts once, as the mapping says.
        """
        found: dict[object, object] = {}
        for pointer in sorted(instance.pointers, key=_is_built_in):
            for item in self._read(pointer):
                is_plain = type(item) is Changer  # one resource may be several of those
                found.setdefault(item if is_plain else (type(item), pointer.attributes.resource.origin), item)
        objects = found.values()
        return Surroundings(
            changers=[item for item in objects if isinstance(item, Changer)],
            limit_ranges=[item for item in objects if isinstance(item, LimitRange)],
            quotas=[item for item in objects if isinstance(item, ResourceQuota)],
            budgets=[item for item in objects if isinstance(item, DisruptionBudget)],
            markers={key: field for item in objects if isinstance(item, dict) for key, field in item.items()},
        )

    def _read(self, pointer: Pointer) -> list[object]:
        key = (id(pointer.type), pointer.attributes.resource, pointer.is_sure)
        if key not in self._objects:
            self._objects[key] = [_typed(pointer)] if _is_built_in(pointer) else _mapped(pointer)
        return self._objects[key]


def _is_built_in(pointer: Pointer) -> bool:
    return any(pointer.type is type for type in BUILT_IN.values())


def _typed(pointer: Pointer) -> object:
    resource = pointer.attributes.resource
    match resource.kind:
        case "HorizontalPodAutoscaler":
            return read.horizontal_pod_autoscaler(resource, is_sure=pointer.is_sure)
        case "ScaledObject":
            return read.scaled_object(resource, is_sure=pointer.is_sure)
        case "LimitRange":
            return read.limit_range(resource)
        case "ResourceQuota":
            return read.quota(resource)
        case "PodDisruptionBudget":
            return read.disruption_budget(resource)
    return read.metadata(resource)


def _mapped(pointer: Pointer) -> list[object]:
    found: list[object] = [mapped_changer(pointer)]
    if pointer.type.container_defaults or pointer.type.container_maximums:
        found.append(mapped.limit_range(pointer))
    return [*found, mapped.quota(pointer)] if pointer.type.quota else found
