"""The resources in the output of `terraform show -json`: their addresses, attributes and references."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from sizer.deployed.addresses import Segment, TerraformAddress, read_segments
from sizer.deployed.mappings.attributes import ExactPath, Knowledge, Referenced, Resource, dig
from sizer.errors import BadValue

Json = dict[str, Any]
T = TypeVar("T")


_LINK_DEPTH = 20


class PlannedResource(Resource):
    """One instance, as it will be after the plan is applied."""

    def __init__(self, plan: "TerraformPlan", entry: Json) -> None:
        super().__init__(entry["type"], entry["address"], entry.get("values"))
        self.plan = plan
        self.entry = entry
        self.segments = read_segments(self.address)
        self.module = self.segments[:-2]
        self.key = self.segments[-1].key if self.segments else None

    @cached_property
    def _change(self) -> Json:
        return self.plan.changes.get(self.address, {})

    @cached_property
    def _expressions(self) -> Json | None:
        return self.plan.expressions(self.module).get(".".join(segment.name for segment in self.segments[-2:]))

    def knowledge(self, path: ExactPath) -> Knowledge:
        marked = _marked_part(self._change.get("after_unknown"), path)
        if marked is None:
            return Knowledge.KNOWN
        if any(_references(dig(self._expressions, marked[:length])) for length in range(1, len(marked) + 1)):
            return Knowledge.UNKNOWN
        # It is unset if the configuration shows the enclosing block without it. A dynamic block isn't shown at all.
        block = dig(self._expressions, marked[:-1])
        if not isinstance(block, dict):
            return Knowledge.UNTOLD
        is_in_a_block = len(marked) == 1 or isinstance(marked[-2], int)
        return Knowledge.COMPUTED if is_in_a_block and marked[-1] not in block else Knowledge.UNKNOWN

    def unknown_marks(self, path: ExactPath) -> object:
        """Return what the plan marks as unknown at a path.

        It is `true` for a value that isn't known until apply, and a block or a list of marks for the rest.
        """
        return dig(self._change.get("after_unknown"), path)

    def length(self, path: ExactPath) -> int:
        marks = self.unknown_marks(path)
        unknown = [index for index, mark in enumerate(marks) if mark] if isinstance(marks, list) else []
        return max([super().length(path), *(index + 1 for index in unknown)])

    def before(self) -> Resource | None:
        if self._change.get("actions") in (["update"], ["no-op"]) and (values := self._change.get("before")):
            return Resource(self.type, self.address, values)
        return None

    def neighbours(self, type: str) -> Sequence[Resource]:
        """Return the resources of a type in the same module. The root module has none, since anything may be in it."""
        return self.plan.by_module(type).get(self.module, []) if self.module else []

    def is_sensitive(self, path: ExactPath) -> bool:
        return _marked_part(self.entry.get("sensitive_values"), path) is not None

    def referenced(self, path: ExactPath, type: str) -> Referenced:
        references = _references(dig(self._expressions, path))
        found = list(dict.fromkeys(self.plan.follow(self.module, references, type, _LINK_DEPTH)))
        others = {reference for reference in references if not reference.startswith(f"{type}.")}
        if others == {"each.key"} and (paired := [resource for resource in found if resource.key == self.key]):
            return Referenced(paired, is_exact=True)
        return Referenced(found, is_exact=not others)


def _marked_part(marks: object, path: ExactPath) -> ExactPath | None:
    """Terraform marks a whole subtree with `true`. This is the start of `path` that leads to one, if any does."""
    for length, step in enumerate(path, 1):
        marks = dig(marks, [step])
        if marks is True:
            return path[:length]
    return None


def _references(expression: object) -> list[str]:
    references = dig(expression, ["references"])
    return [reference for reference in references if isinstance(reference, str)] if isinstance(references, list) else []


def _checked(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise BadValue("this isn't a plan as Terraform writes it")
    return value


def _objects(parent: object, key: str, *names: str) -> list[Json]:
    """The list under a key, each of whose objects has text under these names."""
    listed: list[Json] = _checked(dig(parent, [key]) or [], list)
    for item in listed:
        _checked(item, dict)
        for name in names:
            _checked(item.get(name), str)
    return listed


class TerraformPlan:
    """A parsed plan. It may have tens of thousands of resources, so each is made and indexed only when asked for."""

    def __init__(self, data: Json) -> None:
        self.data = data
        self._entries: dict[str, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
        self._named: dict[tuple[str, str], list[PlannedResource]] = {}
        self._by_address: dict[object, dict[TerraformAddress, list[PlannedResource]]] = {}
        self._by_module: dict[str, dict[TerraformAddress, list[PlannedResource]]] = {}
        self._expressions: dict[tuple[str, ...], Json] = {}
        modules = [_checked(_checked(data["planned_values"], dict).get("root_module", {}), dict)]
        while modules:
            module = modules.pop()
            modules += _objects(module, "child_modules")
            for entry in _objects(module, "resources", "address", "type", "name"):
                if entry.get("mode") != "data":
                    self._entries[entry["type"]][entry["name"]].append(entry)
        changes = (change for change in _objects(data, "resource_changes", "address") if "deposed" not in change)
        self.changes: dict[str, Json] = {change["address"]: _checked(change.get("change"), dict) for change in changes}

    def named(self, type: str, name: str) -> list[PlannedResource]:
        if (type, name) not in self._named:
            self._named[type, name] = [PlannedResource(self, entry) for entry in self._entries[type].get(name, ())]
        return self._named[type, name]

    @property
    def types(self) -> list[str]:
        return list(self._entries)

    def of_type(self, type: str) -> list[PlannedResource]:
        return [resource for name in self._entries[type] for resource in self.named(type, name)]

    def by_module(self, type: str) -> dict[TerraformAddress, list[PlannedResource]]:
        if type not in self._by_module:
            self._by_module[type] = defaultdict(list)
            for resource in self.of_type(type):
                self._by_module[type][resource.module].append(resource)
        return self._by_module[type]

    def matching(self, pattern: TerraformAddress) -> list[PlannedResource]:
        """The instances that an address covers. A segment with no index covers all of its own."""
        type, name = pattern[-2].name, pattern[-1].name
        indexed = tuple(segment.key is not None for segment in pattern)
        if (type, name, indexed) not in self._by_address:
            by_address = self._by_address[type, name, indexed] = defaultdict(list)
            for resource in self.named(type, name):
                if len(resource.segments) == len(indexed):
                    kept = zip(resource.segments, indexed, strict=True)
                    by_address[tuple(segment if keep else Segment(segment.name) for segment, keep in kept)].append(
                        resource
                    )
        return self._by_address[type, name, indexed].get(pattern, [])

    def addresses(self, type: str | None = None) -> Iterator[str]:
        for by_name in [self._entries[type]] if type else self._entries.values():
            yield from (entry["address"] for entries in by_name.values() for entry in entries)

    def _configuration(self, module: TerraformAddress) -> object:
        calls = [step for call in module[1::2] for step in ("module_calls", call.name, "module")]
        return dig(self.data, ["configuration", "root_module", *calls])

    def expressions(self, module: TerraformAddress) -> Json:
        """Return the expressions of each resource in a module, by its address there."""
        names = tuple(segment.name for segment in module)
        if names not in self._expressions:
            resources = _objects(self._configuration(module), "resources", "address")
            self._expressions[names] = {resource["address"]: resource.get("expressions", {}) for resource in resources}
        return self._expressions[names]

    def follow(
        self, module: TerraformAddress, references: list[str], type: str, depth: int
    ) -> Iterator[PlannedResource]:
        """The resources of `type` that references lead to, through variables and outputs."""
        followed = set()
        # Terraform lists each reference and then its parents, so the first of a name is the most exact.
        for reference in map(read_segments, references if depth else []):
            length = 3 if reference[:1] == (Segment("module"),) else 2
            names = tuple(segment.name for segment in reference[:length])
            if len(names) < 2 or (reference[1].key is None and names in followed):
                continue
            followed.add(names)
            if names[0] == type:
                yield from self.matching((*module, *reference[:2]))
            elif names[0] == "var" and module:
                argument = dig(
                    self._configuration(module[:-2]), ["module_calls", module[-1].name, "expressions", names[1]]
                )
                yield from self.follow(module[:-2], _references(argument), type, depth - 1)
            elif names[0] == "module" and len(names) == 3:
                inner = (*module, *reference[:2])
                output = dig(self._configuration(inner), ["outputs", names[2], "expression"])
                yield from self.follow(inner, _references(output), type, depth - 1)
