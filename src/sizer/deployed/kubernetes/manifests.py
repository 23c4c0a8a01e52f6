"""Kubernetes manifests given to `--against`. Only the kinds that matter are built, so a Secret is never read."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import yaml

from sizer import limits
from sizer.deployed.addresses import read_object_address
from sizer.deployed.kubernetes.kept_fields import KEPT_FIELDS, prune
from sizer.deployed.kubernetes.patches import Edit, edited
from sizer.deployed.mappings.attributes import ExactPath, Resource, as_text
from sizer.deployed.mappings.inventory import Inventory
from sizer.deployed.mappings.types import ResourceTypes
from sizer.deployed.resources import ResourceFile
from sizer.deployed.source import ProposalFile
from sizer.errors import BadValue, InputError, Place, ProblemList, bad_input, quoted, unknown
from sizer.reading import files
from sizer.reading.nodes import Node, Spot, place_of
from sizer.reading.yaml_text import NULLS, Event, build_value, parsing

_NO_BREAK_SPACES = re.compile("[\xa0\u2007\u202f]")
_NO_BREAK_SPACE = re.compile(rf"[ -]*([\w./-]+: *)?{_NO_BREAK_SPACES.pattern}")  # in the indent, or after a key
# How each event changes the depth
_NESTING = {yaml.MappingStartEvent: 1, yaml.SequenceStartEvent: 1, yaml.MappingEndEvent: -1, yaml.SequenceEndEvent: -1}
_API_VERSION = re.compile(r"""(^|\r)(- |\{ *)?["']?apiVersion["']? *:\s*\S""", re.MULTILINE)


class Manifest(Resource):
    """One Kubernetes object from a file. Helm often leaves its `namespace` out."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.name = as_text(node.at("metadata", "name").value) or ""
        self.namespace = as_text(node.at("metadata", "namespace").value)
        kind = node.value["kind"]
        super().__init__(kind, f"{kind}/{self.name}", node.value)

    @property
    def whole_address(self) -> str:
        return f"{self.namespace}/{self.address}" if self.namespace else self.address

    def place(self, path: ExactPath) -> Place | None:
        if self.node.spot.file == files.display_name(files.STDIN):
            return None  # nothing can be annotated there
        return self.node.at(*path or ["kind"]).key_place

    @property
    def fault_place(self) -> Place:
        return self.node.at("kind").key_place


class Manifests:
    """Parses a file of manifests.

    `objects` are those of the `wanted` kinds, and `kinds` has every kind that was seen.
    """

    def __init__(self, source: ProposalFile, wanted: Collection[str]) -> None:
        text, file = source.text, source.name
        if len(text) > limits.MANIFEST_BYTES:
            message = f"the manifests are over the limit of {limits.MANIFEST_BYTES // limits.MIB} MiB"
            raise bad_input(file, message, "render only the chart or the namespace that has the service")
        self.file = file
        self.wanted, self.pruned = {*wanted, *KEPT_FIELDS}, KEPT_FIELDS.keys() - wanted
        self.objects: list[Manifest] = []
        self.kinds: set[str] = set()
        self.problems = ProblemList()
        if len(text) > limits.YAML_BYTES and isinstance(source.json, dict) and as_text(source.json.get("kind")):
            self._add_parsed(source.json, depth=0)  # reading it again for its lines would take twenty times as long
            return
        # Line numbers, counted from zero. Kubernetes takes such a space as a letter, where sizer's parser doesn't.
        self.odd_lines = (
            [number for number, line in enumerate(text.split("\n")) if _NO_BREAK_SPACE.match(line)]
            if _NO_BREAK_SPACES.search(text)
            else []
        )
        with parsing(text, file) as events:
            self.events: Iterator[Event] = events
            for event in events:
                if isinstance(event, yaml.MappingStartEvent):
                    self._read_document(event)
                elif isinstance(event, yaml.SequenceStartEvent):
                    self._add_items(self._read_items(None, depth=0), None, None)
        self.problems.raise_any()

    def _add(self, node: Node) -> None:
        kind = node.value["kind"]
        if kind in self.pruned:
            prune(kind, node.value)
        self.objects.append(Manifest(node))

    def _add_parsed(self, value: dict[str, Any], depth: int) -> None:
        """Add an object that the JSON parser has read, or the items of a list."""
        kind, items = value["kind"], value.get("items")
        self.kinds.add(kind)
        if kind in self.wanted:
            self._add(Node(value, Spot(self.file)))
        if kind in self.wanted or not isinstance(items, list) or depth >= limits.NESTING:
            return
        item_kind = _kind_of_items(kind)
        for item in items:
            if not (item and isinstance(item, dict)):
                continue
            if as_text(item.get("kind")):
                self._add_parsed(item, depth + 1)
            elif item_kind:
                self._add_parsed({"apiVersion": value.get("apiVersion"), **item, "kind": item_kind}, depth + 1)
            elif _is_list(kind):
                raise _no_kind(Place(self.file))

    def _read_document(self, start: Event) -> None:
        unnamed = self._read_object(start, None, depth=0)
        if unnamed and unnamed.keys & {"apiVersion", "metadata", "spec"}:
            raise _no_kind(place_of(self.file, start.start_mark))

    def _read_object(self, start: Event, listed_as: str | None, depth: int) -> "_Unnamed | None":
        """Add an object, or a list's items. One that has no `kind` is returned, since only its list can give it one.

        Its kind may come after its other keys, so their events are kept until it is known.
        """
        kept, keys = [start], set()
        header: dict[str, str] = {}
        items: list[_Unnamed] = []
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            name = key.value if isinstance(key, yaml.ScalarEvent) else ""
            key_events, value = self._rest_of(key, keep=True), next(self.events)
            if name == "items" and isinstance(value, yaml.SequenceStartEvent) and depth < limits.NESTING:
                items = self._read_items(_kind_of_items(header.get("kind")), depth + 1)
                continue
            keys.add(name)
            if name in ("kind", "apiVersion") and isinstance(value, yaml.ScalarEvent) and value.value not in NULLS:
                header[name] = value.value
            kind = header.get("kind", listed_as)
            kept += key_events + self._rest_of(value, keep=kind is None or kind in self.wanted)
        self._add_items(items, header.get("kind"), header.get("apiVersion"))
        if "kind" not in header:
            return _Unnamed([*kept, key], keys)
        self._add_events([*kept, key], header["kind"], None)
        return None

    def _read_items(self, listed_as: str | None, depth: int) -> list["_Unnamed"]:
        """Add the items that have a `kind`, and return the others."""
        unnamed = []
        while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
            if not isinstance(item, yaml.MappingStartEvent):
                self._rest_of(item, keep=False)
            elif (found := self._read_object(item, listed_as, depth)) and found.keys:
                unnamed.append(found)
        return unnamed

    def _add_items(self, items: Sequence["_Unnamed"], list_kind: str | None, api_version: str | None) -> None:
        """The items of a typed list, such as a PodList, have its kind and its version."""
        item_kind = _kind_of_items(list_kind)
        for item in items:
            if item_kind:
                self._add_events(item.events, item_kind, api_version)
            elif list_kind is None or _is_list(list_kind):
                raise _no_kind(place_of(self.file, item.events[0].start_mark))

    def _add_events(self, events: Sequence[Event], kind: str, api_version: str | None) -> None:
        self.kinds.add(kind)
        if kind not in self.wanted:
            return
        first, last = events[0].start_mark.line, events[-2].start_mark.line
        if odd := [line for line in self.odd_lines if first <= line <= last]:
            message = "this line has a no-break space, which Kubernetes doesn't take for a space"
            raise bad_input(Place(self.file, odd[0] + 1), message, "type a plain one")
        node = build_value(events, self.file, self.problems)
        for key, value in (("kind", kind), ("apiVersion", api_version)):
            if value and not node.value.get(key):
                node.value[key], node.value.spots[key] = value, node.spot
        self._add(node)

    def _rest_of(self, first: Event, *, keep: bool) -> list[Event]:
        """Move past the value that starts with this event."""
        kept, depth = [first], _NESTING.get(type(first), 0)
        for event in self.events if depth else ():
            if keep:
                kept.append(event)
            if type(event) in _NESTING:
                depth += _NESTING[type(event)]
                if not depth:
                    break
                if depth > limits.MANIFEST_NESTING:
                    message = f"nested deeper than the limit of {limits.MANIFEST_NESTING} levels"
                    raise bad_input(place_of(self.file, event.start_mark), message)
        return kept


class _Unnamed(NamedTuple):
    """The events and the keys of an object that has no `kind`."""

    events: list[Event]
    keys: set[str]


def _is_list(kind: str) -> bool:
    return kind.endswith("List")


def _kind_of_items(list_kind: str | None) -> str | None:
    """Return the kind of a list's items, as `Pod` for a `PodList`. A plain `List` may hold any, so it gives None."""
    if list_kind is None or not _is_list(list_kind):
        return None
    return list_kind.removesuffix("List") or None


def _no_kind(place: Place) -> InputError:
    advice = "add a line such as `kind: Pod` to it, or give its list a kind such as `kind: PodList`"
    return bad_input(place, "an object here has no `kind`, so sizer can't tell what it runs", advice)


def has_manifests(file: ProposalFile) -> bool:
    if isinstance(file.json, dict):
        return {"apiVersion", "kind"} <= file.json.keys()
    return bool(_API_VERSION.search(file.text))


class ManifestFile(ResourceFile):
    """The objects of one file that sizer has a use for. `kinds` has every kind that the file has."""

    key = "kubernetes"

    def __init__(self, name: str, manifests: Iterable[Manifest], kinds: Collection[str], types: ResourceTypes) -> None:
        self.name, self.kinds, self.types = name, kinds, types
        self.by_kind: dict[str, list[Manifest]] = defaultdict(list)
        self.by_name: dict[tuple[str, str], list[Manifest]] = defaultdict(list)
        for manifest in manifests:
            self.by_kind[manifest.type].append(manifest)
            self.by_name[manifest.type.lower(), manifest.name].append(manifest)

    @classmethod
    def read(cls, file: ProposalFile, types: ResourceTypes) -> Self:
        """Read the kinds that the mappings name, and those that tell what a cluster runs."""
        changers = (type for changer in types.changers.values() for type in changer.resource)
        with_settings = (block.resource for kind in types.resources.values() for block in kind.settings)
        found = Manifests(file, {*types.resources, *changers, *filter(None, with_settings)})
        manifests = (manifest for manifest in found.objects if not types.ignores(manifest))
        return cls(file.name, manifests, found.kinds, types)

    def edited(self, edits: Mapping[Resource, Sequence[Edit]]) -> "ManifestFile":
        """Return a copy of the file, as these edits leave it."""

        def after(manifest: Manifest) -> Manifest:
            if manifest not in edits:
                return manifest
            return Manifest(manifest.node._replace(value=edited(manifest, edits[manifest])))

        manifests = (after(manifest) for of_a_kind in self.by_kind.values() for manifest in of_a_kind)
        return ManifestFile(self.name, manifests, self.kinds, self.types)

    def at_address(self, address: str) -> Sequence[Manifest]:
        namespace, kind, name = read_object_address(address)
        found = self.by_name.get((kind.lower(), name), [])
        if namespace is None:
            return found
        in_that_namespace = [manifest for manifest in found if manifest.namespace == namespace]
        return in_that_namespace or [manifest for manifest in found if manifest.namespace is None]

    def of_type(self, type: str) -> Sequence[Manifest]:
        return self.by_kind.get(type, [])

    def why_ambiguous(self, address: str) -> BadValue | None:
        found = self.at_address(address)
        if len(found) == 1:
            return None
        lines = ", ".join(str(manifest.node.at("kind").key_place.line) for manifest in found)
        namespaces = {manifest.namespace for manifest in found}
        namespaces_differ = len(namespaces) == len(found) and None not in namespaces
        advice = f"write NAMESPACE/{found[0].address}" if namespaces_differ else "render it once"
        return BadValue(f"{self.name} has {address} on lines {lines}", advice)

    def why_absent(self, address: str) -> BadValue:
        kind = read_object_address(address).kind
        known = {known.lower() for known in self.types.resources}
        if kind.lower() in {seen.lower() for seen in self.kinds} - known:
            advice = "add it to kubernetes/resources.yaml in a folder of profiles"
            return BadValue(f"sizer doesn't know the kind {quoted(kind)}", advice)
        objects = [manifest for type, listed in self.by_kind.items() if type.lower() in known for manifest in listed]
        has_namespace = address.count("/") == 2
        addresses = [manifest.whole_address if has_namespace else manifest.address for manifest in objects]
        fault = unknown("object", address, addresses[:500], listed=10)
        return BadValue(f"{fault.cause}: it matches nothing in {self.name}", fault.advice)

    def uncovered(self, counted: Collection[Resource], inventory: Inventory) -> list[str]:
        covered = {resource.origin for resource in counted}
        return [manifest.whole_address for manifest in self.workloads(inventory) if manifest not in covered]

    def workloads(self, inventory: Inventory) -> list[Manifest]:
        """Return the objects that run pods, but for any whose pods another has taken over."""
        kinds = [name for name, kind in self.types.resources.items() if kind.pod_names]
        manifests = (manifest for kind in kinds for manifest in self.of_type(kind))
        return [manifest for manifest in manifests if inventory.stand_in(manifest).origin is manifest]
