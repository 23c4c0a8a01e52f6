"""Looking things up in the output of `terraform show -json`. It holds secrets: no message here quotes a value."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sizer.proposals.terraform.addresses import EVERY, AttributePath, Segment, read_segments

_LINK_DEPTH = 20


class Instance(NamedTuple):
    address: str
    segments: tuple[Segment, ...]
    entry: dict[str, Any]

    @property
    def module(self) -> tuple[Segment, ...]:
        return self.segments[:-2]


def _instance(entry: dict[str, Any]) -> Instance:
    return Instance(entry["address"], read_segments(entry["address"]), entry)


def _with_indexes(segments: Sequence[Segment], kept: Sequence[bool]) -> tuple[Segment, ...]:
    return tuple(segment if keep else Segment(segment.name) for segment, keep in zip(segments, kept, strict=True))


class Found(NamedTuple):
    """`unknown`: it is set, but not known until apply. `computed`: it is unset, and left to the provider."""

    values: list[Any]
    unknown: bool = False
    computed: bool = False


def dig(value: Any, path: Sequence[str | int]) -> Any:
    """The value at `path`, or None. Terraform's marks are `true` for a whole subtree, so that ends the walk."""
    for step in path:
        if value is True:
            break
        if isinstance(value, list):
            value = value[step] if isinstance(step, int) and step < len(value) else None
        else:
            value = value.get(str(step)) if isinstance(value, dict) else None
    return value


class TerraformPlan:
    def __init__(self, data: dict[str, Any], file: str) -> None:
        self.data = data
        self.file = file
        self.by_type: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.by_name: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
        self._instances: dict[str, list[Instance]] = {}
        self._by_address: dict[object, dict[tuple[Segment, ...], list[Instance]]] = {}
        modules = [data["planned_values"].get("root_module", {})]
        while modules:
            module = modules.pop()
            modules += module.get("child_modules", ())
            for entry in module.get("resources", ()):
                if entry.get("mode") != "data":
                    self.by_type[entry["type"]].append(entry)
                    self.by_name[entry["type"], entry["name"]].append(entry)

    @cached_property
    def _unknowns(self) -> dict[str, Any]:
        changes = self.data.get("resource_changes", ())
        return {each["address"]: each["change"].get("after_unknown") for each in changes if "deposed" not in each}

    def of_type(self, type: str) -> list[Instance]:
        if type not in self._instances:
            self._instances[type] = [_instance(entry) for entry in self.by_type.get(type, ())]
        return self._instances[type]

    def matching(self, pattern: Sequence[Segment]) -> list[Instance]:
        """The instances that an address covers. A segment with no index covers all of its own."""
        type, name = pattern[-2].name, pattern[-1].name
        indexed = tuple(segment.key is not None for segment in pattern)
        # Many modules hold a resource of one name, so each such lot is sorted by address once.
        if (type, name, indexed) not in self._by_address:
            by_address = self._by_address[type, name, indexed] = defaultdict(list)
            for instance in map(_instance, self.by_name.get((type, name), ())):
                if len(instance.segments) == len(indexed):
                    by_address[_with_indexes(instance.segments, indexed)].append(instance)
        return self._by_address[type, name, indexed].get(tuple(pattern), [])

    def addresses(self) -> Iterator[str]:
        return (entry["address"] for entries in self.by_type.values() for entry in entries)

    def find(self, instance: Instance, path: AttributePath) -> Found:
        values, marks = instance.entry.get("values"), self._unknowns.get(instance.address)
        for length in range(1, len(path) + 1):
            if path[length - 1] == EVERY:
                items = dig(values, path[: length - 1])
                count = len(items) if isinstance(items, list) else 0
                each = [self.find(instance, (*path[: length - 1], i, *path[length:])) for i in range(count)]
                found = [value for one in each for value in one.values]
                return Found(found, any(one.unknown for one in each), any(one.computed for one in each))
            if dig(marks, path[:length]) is True:
                unset = self._is_unset(instance, path[:length])
                return Found([], not unset, unset)
        value = dig(values, path)
        return Found([] if value in (None, "") else [value])

    def is_sensitive(self, instance: Instance, path: AttributePath) -> bool:
        return dig(instance.entry.get("sensitive_values"), path) is True

    def _configuration(self, module: Sequence[Segment]) -> Any:
        calls = [step for each in module[1::2] for step in ("module_calls", each.name, "module")]
        return dig(self.data, ["configuration", "root_module", *calls]) or {}

    def _expressions(self, instance: Instance) -> Any:
        own = ".".join(segment.name for segment in instance.segments[-2:])
        resources = self._configuration(instance.module).get("resources", ())
        return next((each.get("expressions", {}) for each in resources if each["address"] == own), None)

    def _is_unset(self, instance: Instance, path: AttributePath) -> bool:
        """Whether the configuration shows the enclosing block, and this isn't in it."""
        block = dig(self._expressions(instance), path[:-1])
        return isinstance(block, dict) and path[-1] not in block and (len(path) == 1 or isinstance(path[-2], int))

    def referenced(self, instance: Instance, path: AttributePath, type: str) -> list[Instance]:
        """The resources of `type` that an attribute's expression refers to, through variables and outputs."""
        references = dig(self._expressions(instance), [*path, "references"]) or []
        found = self._follow(instance.module, references, type, _LINK_DEPTH)
        if {each for each in references if not each.startswith(f"{type}.")} == {"each.key"}:
            return [each for each in found if each.segments[-1].key == instance.segments[-1].key] or found
        return found

    def _follow(self, module: tuple[Segment, ...], references: list[str], type: str, depth: int) -> list[Instance]:
        found = []
        followed = set()
        # Terraform lists each reference and then its parents, so the first of a name is the most exact.
        for reference in map(read_segments, references if depth else []):
            names = tuple(segment.name for segment in reference[: 3 if reference[:1] == (Segment("module"),) else 2])
            if len(names) < 2 or (reference[1].key is None and names in followed):
                continue
            followed.add(names)
            if names[0] == type:
                found += self.matching((*module, *reference[:2]))
            elif names[0] == "var" and module:
                call = ["module_calls", module[-1].name, "expressions", names[1], "references"]
                found += self._follow(module[:-2], dig(self._configuration(module[:-2]), call) or [], type, depth - 1)
            elif names[0] == "module" and names[2:]:
                inner = (*module, *reference[:2])
                output = dig(self._configuration(inner), ["outputs", names[2], "expression", "references"])
                found += self._follow(inner, output or [], type, depth - 1)
        return found
