"""The resources of all the files together, and what modifies each of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from sizer.errors import Diagnostics
from sizer.proposals.resources.attributes import Attributes, Knowledge, Resource, UnknownValue
from sizer.proposals.resources.types import Modifier, ResourceType, ResourceTypes, Risk, Variant
from sizer.quantity.units import Number

Aspect = Literal["count", "size"]

AT_RISK, AS_DEPLOYED = "capacity-at-risk", "as-deployed"
_KEYS: dict[Aspect, set[str]] = {"count": {"nodes", "ceiling"}, "size": {"machine", "vcpu"}}


class Change(NamedTuple):
    """A modifier that points at a resource. Unless `is_sure`, it may point at another instead."""

    modifier: Modifier
    attributes: Attributes
    is_sure: bool = True


class _Pointers(NamedTuple):
    """The resources of one modifier, by the name or the resource that they point at, and those that can't be told."""

    by_name: dict[str, list[Change]]
    by_target: dict[Resource, list[Change]]
    untraced: list[Change]


class Inventory:
    """`of_type` gives the resources of a type. Each lookup is indexed, since a plan may have thousands."""

    def __init__(self, types: ResourceTypes, of_type: Callable[[str], Sequence[Resource]]) -> None:
        self.types = types
        self.of_type = of_type
        self._by_value: dict[tuple[str, str], dict[str, list[Resource]]] = {}
        self.quota_use: dict[Resource, dict[Resource, dict[str, Number]]] = {}  # by quota, and then by its user
        self._pointers: dict[tuple[str, str], _Pointers] = {}

    def named(self, type: str, paths: Sequence[str], name: str) -> list[Resource]:
        """The resources that have this name at one of the paths. A URL also names its last part."""
        for spelling in _spellings(name):
            for path in paths:
                if found := self._index(type, path).get(spelling):
                    return found
        return []

    def _index(self, type: str, path: str) -> dict[str, list[Resource]]:
        if (type, path) not in self._by_value:
            index = self._by_value[type, path] = defaultdict(list)
            for resource in self.of_type(type):
                for value in Attributes(resource, {}).known(path):
                    index[_compared_as(value)].append(resource)
        return self._by_value[type, path]

    def changes_to(self, target: Resource, kind: ResourceType) -> Iterator[Change]:
        ours = Attributes(target, kind.defaults)
        for name, modifier in self.types.changers.items():
            main_key, *other_keys = modifier.points_with
            if main_key not in kind.known_by:
                continue
            pointers = self._pointers_of(name, modifier, target.type)
            names = dict.fromkeys(_compared_as(value) for path in kind.known_by[main_key] for value in ours.known(path))
            pointing = [change for value in names for change in pointers.by_name.get(value, ())]
            pointing += [*pointers.by_target.get(target, ()), *pointers.untraced]
            for change in {change.attributes.resource: change for change in reversed(pointing)}.values():
                if all(
                    _agree(change.attributes, modifier.points_with[key], ours, kind.known_by.get(key, ()))
                    for key in (modifier.points_with if modifier.covers_all else other_keys)
                ):
                    yield change

    def _pointers_of(self, name: str, modifier: Modifier, target_type: str) -> _Pointers:
        if (name, target_type) not in self._pointers:
            pointers = self._pointers[name, target_type] = _Pointers(defaultdict(list), defaultdict(list), [])
            for type in modifier.resource:
                for resource in self.of_type(type):
                    if _is_on(change := Change(modifier, Attributes(resource, modifier.defaults))):
                        self._trace(change, target_type, pointers)
        return self._pointers[name, target_type]

    def _trace(self, change: Change, target_type: str, pointers: _Pointers) -> None:
        resource = change.attributes.resource
        if change.modifier.covers_all:
            pointers.untraced.append(change)
            return
        main_key, path = next(iter(change.modifier.points_with.items()))
        for value in change.attributes.known(path):
            for spelling in _spellings(value):
                pointers.by_name[spelling].append(change)
        for exact in change.attributes.paths(path):
            if resource.knowledge(exact) in (Knowledge.UNKNOWN, Knowledge.UNTOLD):
                targets = resource.referenced(exact, target_type).resources
                targets = [target for target in targets if target.key == resource.key] or targets
                for target in targets:
                    pointers.by_target[target].append(change._replace(is_sure=len(targets) == 1))
                possible = [type for type, kind in self.types.resources.items() if main_key in kind.known_by]
                if not any(resource.referenced(exact, type).resources for type in (target_type, *possible)):
                    pointers.untraced.append(change._replace(is_sure=False))


def _spellings(name: str) -> list[str]:
    return list(dict.fromkeys([_compared_as(name), name.rpartition("/")[2]]))


def _compared_as(name: str) -> str:
    """Azure's IDs are paths, and name the same thing in any letter case."""
    return name.lower() if name.startswith("/") else name


def _is_on(change: Change) -> bool:
    """One that isn't known until apply may be."""
    modifier, attributes = change.modifier, change.attributes
    try:
        is_called_for = attributes.meets(modifier.when) and any(map(attributes.meets, modifier.when_any or [{}]))
        return is_called_for and not (modifier.unless and attributes.meets(modifier.unless))
    except UnknownValue:
        return True


def _agree(theirs: Attributes, their_path: str, ours: Attributes, our_paths: Sequence[str]) -> bool:
    """A value that either side leaves out matches any."""
    wanted = theirs.known(their_path)
    has = [value for path in our_paths for value in ours.known(path)]
    return not wanted or not has or not set(wanted).isdisjoint(has)


class Instance:
    """`doubts` has why its count or its size isn't shown, where that hangs on a variant that isn't known."""

    def __init__(self, resource: Resource, kind: ResourceType, inventory: Inventory, diagnostics: Diagnostics) -> None:
        self.resource = resource
        self.inventory = inventory
        self.diagnostics = diagnostics
        self.kind = kind
        self.doubts: dict[Aspect, UnknownValue] = {}
        self.attributes = Attributes(resource, kind.defaults)
        for variant in kind.variants:
            self._apply(variant)
        self.changes = list(inventory.changes_to(resource, self.kind))
        self.warn_of(self.kind.risks, self.attributes)
        for change in self.changes:
            if change.modifier.warn:
                diagnostics.warn(AT_RISK, f"{change.attributes.resource.address} {change.modifier.warn}")

    @property
    def pod_autoscalers(self) -> list[Change]:
        """Those that work as Kubernetes' own does, which the mappings mark with a `tolerance`."""
        return [change for change in self.changes if change.modifier.tolerance]

    def _apply(self, variant: Variant) -> None:
        try:
            if not self.attributes.meets(variant.when):
                return
        except UnknownValue as doubt:
            aspects = [aspect for aspect, keys in _KEYS.items() if keys & variant.model_fields_set]
            self.doubts |= dict.fromkeys(aspects, doubt)
            if variant.because and (not aspects or variant.ha):
                self.diagnostics.warn(AT_RISK, f"{doubt}, and it may be that {variant.because}")
            return
        self.kind = self.kind.with_keys_of(variant)
        self.attributes = Attributes(self.resource, self.kind.defaults)
        if variant.because:
            self.diagnostics.note(AS_DEPLOYED, variant.because)

    def require(self, aspect: Aspect) -> None:
        if aspect in self.doubts:
            raise self.doubts[aspect]

    def warn_of(self, risks: Iterable[Risk], attributes: Attributes) -> None:
        for risk in risks:
            try:
                if attributes.meets(risk.when):
                    self.diagnostics.warn(AT_RISK, risk.warn)
            except UnknownValue as doubt:
                self.diagnostics.warn(AT_RISK, f"{doubt}, and it may be that {risk.warn}")
