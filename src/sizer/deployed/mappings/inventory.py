"""The resources of all the files together, and the changers that point at each of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from sizer.codes import AS_DEPLOYED, CAPACITY_AT_RISK
from sizer.deployed.mappings.attributes import Attributes, ExactPath, Knowledge, Overlay, Resource, UnknownValue
from sizer.deployed.mappings.types import ChangerType, ResourceType, ResourceTypes, Risk, Variant
from sizer.errors import Diagnostics

Aspect = Literal["count", "size"]

_NAMESPACE = "metadata.namespace"
_KEYS: dict[Aspect, set[str]] = {"count": {"nodes", "ceiling"}, "size": {"machine", "vcpu"}}


class Pointer(NamedTuple):
    """A changer that points at a resource. Unless `is_sure`, it may point at another instead.

    Unless `is_traced`, nothing shows what it points at.
    """

    type: ChangerType
    attributes: Attributes
    is_sure: bool = True
    is_traced: bool = True


class _Pointers(NamedTuple):
    """The resources of one changer, by the name or the resource that they point at, and those that can't be told."""

    by_name: dict[str, list[Pointer]]
    by_target: dict[Resource, list[Pointer]]
    untraced: list[Pointer]


class Inventory:
    """The resources of all the files. Each lookup is indexed, since a plan may have thousands."""

    def __init__(self, types: ResourceTypes, of_type: Callable[[str], Sequence[Resource]]) -> None:
        self.types = types
        self._of_type = of_type
        self._stand_ins = dict(self._takeovers())
        self._by_value: dict[tuple[str, str], dict[str, list[Resource]]] = {}
        self._pointers: dict[tuple[str, str], _Pointers] = {}

    def _takeovers(self) -> Iterator[tuple[Resource, Resource]]:
        """An object that takes another's template replaces its pods, and stands for both from then on."""
        for type, kind in self.types.resources.items():
            if not (source := kind.template_from):
                continue
            for resource in self._of_type(type):
                own = Attributes(resource, {})
                if other := self._referred_to(own, own.field(source.kind).text, own.field(source.name).text):
                    both = Overlay(resource, other, partial(_starts_with, own.field(source.template).path))
                    yield from ((resource.origin, both), (other.origin, both))

    def _referred_to(self, own: Attributes, type: str | None, name: str | None) -> Resource | None:
        others = (Attributes(resource, {}) for resource in self._of_type(type or ""))
        named = (other for other in others if name and other.field("metadata.name").text == name)
        return next((attributes.resource for attributes in named if share_a_namespace(own, attributes)), None)

    def stand_in(self, resource: Resource) -> Resource:
        return self._stand_ins.get(resource.origin, resource)

    def of_type(self, type: str) -> list[Resource]:
        found = ((resource, self.stand_in(resource)) for resource in self._of_type(type))
        return [now for resource, now in found if now.origin is resource.origin]

    def kind_of(self, resource: Resource) -> ResourceType | None:
        return self.types.resources.get(resource.type) or self.types.resources.get(resource.kind)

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

    def pointers_to(self, target: Resource, kind: ResourceType) -> Iterator[Pointer]:
        ours = Attributes(target, kind.defaults)
        for name, changer in self.types.changers.items():
            main_key, *other_keys = changer.points_with
            if main_key not in kind.known_by:
                continue
            pointers = self._pointers_of(name, changer, target.type)
            names = dict.fromkeys(_compared_as(value) for path in kind.known_by[main_key] for value in ours.known(path))
            pointing = [pointer for value in names for pointer in pointers.by_name.get(value, ())]
            pointing += [*pointers.by_target.get(target.origin, ()), *pointers.untraced]
            for pointer in {pointer.attributes.resource: pointer for pointer in reversed(pointing)}.values():
                if all(
                    _agree(pointer.attributes, changer.points_with[key], ours, kind.known_by.get(key, ()))
                    for key in (changer.points_with if changer.covers_all else other_keys)
                ):
                    yield pointer

    def _pointers_of(self, name: str, changer: ChangerType, target_type: str) -> _Pointers:
        if (name, target_type) not in self._pointers:
            pointers = self._pointers[name, target_type] = _Pointers(defaultdict(list), defaultdict(list), [])
            for type in changer.resource:
                for resource in self.of_type(type):
                    if _is_on(pointer := Pointer(changer, Attributes(resource, changer.defaults))):
                        self._trace(pointer, target_type, pointers)
        return self._pointers[name, target_type]

    def _trace(self, pointer: Pointer, target_type: str, pointers: _Pointers) -> None:
        resource = pointer.attributes.resource
        if pointer.type.covers_all:
            pointers.untraced.append(pointer)
            return
        main_key, path = next(iter(pointer.type.points_with.items()))
        for value in pointer.attributes.known(path):
            for spelling in _spellings(value):
                pointers.by_name[spelling].append(pointer)
        for exact in pointer.attributes.paths(path):
            if resource.knowledge(exact) in (Knowledge.UNKNOWN, Knowledge.UNTOLD):
                whole = exact[:-1] if isinstance(exact[-1], int) else exact  # a list's references stand on the list
                targets = resource.referenced(whole, target_type).resources
                targets = [target for target in targets if target.key == resource.key] or targets
                for target in targets:
                    pointers.by_target[target].append(pointer._replace(is_sure=len(targets) == 1))
                possible = [type for type, kind in self.types.resources.items() if main_key in kind.known_by]
                if not any(resource.referenced(whole, type).resources for type in (target_type, *possible)):
                    pointers.untraced.append(pointer._replace(is_sure=False, is_traced=False))


def _starts_with(start: ExactPath, path: ExactPath) -> bool:
    return path[: len(start)] == start


def _spellings(name: str) -> list[str]:
    return list(dict.fromkeys([_compared_as(name), name.rpartition("/")[2]]))


def _compared_as(name: str) -> str:
    """Return a name as it is compared. Azure's IDs are paths, and name the same thing in any letter case."""
    return name.lower() if name.startswith("/") else name


def _is_on(pointer: Pointer) -> bool:
    """Whether a changer is switched on. One that isn't known until apply may be."""
    changer, attributes = pointer.type, pointer.attributes
    try:
        is_called_for = attributes.meets(changer.when) and any(map(attributes.meets, changer.when_any or [{}]))
        return is_called_for and not (changer.unless and attributes.meets(changer.unless))
    except UnknownValue:
        return True


def _agree(theirs: Attributes, their_path: str, ours: Attributes, our_paths: Sequence[str]) -> bool:
    """A value that either side leaves out matches any."""
    wanted = theirs.known(their_path)
    has = [value for path in our_paths for value in ours.known(path)]
    return not wanted or not has or not set(wanted).isdisjoint(has)


def share_a_namespace(one: Attributes, other: Attributes) -> bool:
    return _agree(one, _NAMESPACE, other, [_NAMESPACE])


class Instance:
    """One resource, with its mapping and the changers that point at it.

    `doubts` has why its count or its size isn't shown, where that hangs on a variant that isn't known.
    """

    def __init__(self, resource: Resource, kind: ResourceType, inventory: Inventory, diagnostics: Diagnostics) -> None:
        self.resource = resource
        self.inventory = inventory
        self.diagnostics = diagnostics
        self.kind = kind
        self.doubts: dict[Aspect, UnknownValue] = {}
        self.attributes = Attributes(resource, kind.defaults)
        for variant in kind.variants:
            self._apply(variant)
        self.pointers = list(inventory.pointers_to(resource, self.kind))
        self.warn_of(self.kind.risks, self.attributes)
        for pointer in self.pointers:
            if pointer.type.warn:
                diagnostics.warn(CAPACITY_AT_RISK, f"{pointer.attributes.resource.address} {pointer.type.warn}")

    def _apply(self, variant: Variant) -> None:
        try:
            if not self.attributes.meets(variant.when):
                return
        except UnknownValue as doubt:
            aspects = [aspect for aspect, keys in _KEYS.items() if keys & variant.model_fields_set]
            self.doubts |= dict.fromkeys(aspects, doubt)
            if variant.because and (not aspects or variant.ha):
                self.diagnostics.warn(CAPACITY_AT_RISK, f"{doubt}, and it may be that {variant.because}")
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
                    self.diagnostics.warn(CAPACITY_AT_RISK, risk.warn)
            except UnknownValue as doubt:
                self.diagnostics.warn(CAPACITY_AT_RISK, f"{doubt}, and it may be that {risk.warn}")
