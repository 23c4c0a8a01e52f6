"""The objects in a stream of manifests. Only the kinds that matter are built, so a Secret is never read."""

import re
from collections.abc import Collection, Iterator

import yaml

from sizer import limits
from sizer.errors import Place, ProblemList, bad_input
from sizer.proposals.resources.attributes import as_text
from sizer.proposals.resources.paths import ExactPath
from sizer.proposals.resources.resource import Resource
from sizer.reading import files
from sizer.reading.nodes import Node, place_of
from sizer.reading.yaml_text import Event, build_value, parsing

_NO_BREAK_SPACES = re.compile("[\xa0\u2007\u202f]")
_NO_BREAK_SPACE = re.compile(rf"[ -]*([\w./-]+: *)?{_NO_BREAK_SPACES.pattern}")  # in the indent, or after a key
_OPENS = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
_CLOSES = (yaml.MappingEndEvent, yaml.SequenceEndEvent)


class Manifest(Resource):
    """One object. Helm often leaves its `namespace` out."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.name = as_text(node.at("metadata", "name").value) or ""
        self.namespace = as_text(node.at("metadata", "namespace").value)
        kind = node.value["kind"]
        super().__init__(kind, f"{kind}/{self.name}", node.value)

    def place(self, path: ExactPath) -> Place | None:
        if self.node.spot.file == files.display_name(files.STDIN):
            return None  # nothing can be annotated there
        return self.node.at(*path or ["kind"]).key_place


class Manifests:
    """`objects` are those of the `wanted` kinds, and `kinds` has every kind that was seen."""

    def __init__(self, text: str, file: str, wanted: Collection[str]) -> None:
        if len(text) > limits.MANIFEST_BYTES:
            message = f"the manifests are over the limit of {limits.MANIFEST_BYTES // limits.MIB} MiB"
            raise bad_input(file, f"{message}; render only the chart or the namespace that has the service")
        self.file = file
        self.wanted = wanted
        self.objects: list[Manifest] = []
        self.kinds: set[str] = set()
        self.problems = ProblemList()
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
                    self._read_object(event, depth=0)
                elif isinstance(event, yaml.SequenceStartEvent):
                    self._read_items(depth=0)
        self.problems.raise_any()

    def _read_object(self, start: Event, depth: int) -> None:
        """Its kind may come after its other keys, so their events are kept until it is known."""
        kept, kind = [start], None
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            name = key.value if isinstance(key, yaml.ScalarEvent) else None
            key_events, value = self._rest_of(key, keep=True), next(self.events)
            if name == "items" and isinstance(value, yaml.SequenceStartEvent) and depth < limits.NESTING:
                self._read_items(depth + 1)
                continue
            if name == "kind" and isinstance(value, yaml.ScalarEvent):
                kind = value.value
                self.kinds.add(kind)
            kept += key_events + self._rest_of(value, keep=kind is None or kind in self.wanted)
        if kind in self.wanted:
            if odd := [line for line in self.odd_lines if start.start_mark.line <= line <= kept[-1].start_mark.line]:
                message = "this line has a no-break space, which Kubernetes doesn't take for a space; type a plain one"
                raise bad_input(Place(self.file, odd[0] + 1), message)
            self.objects.append(Manifest(build_value([*kept, key], self.file, self.problems)))

    def _read_items(self, depth: int) -> None:
        while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
            if isinstance(item, yaml.MappingStartEvent):
                self._read_object(item, depth)
            else:
                self._rest_of(item, keep=False)

    def _rest_of(self, first: Event, *, keep: bool) -> list[Event]:
        """Move past the value that starts with this event."""
        kept, depth = [first], int(isinstance(first, _OPENS))
        while depth:
            event = next(self.events)
            depth += isinstance(event, _OPENS) - isinstance(event, _CLOSES)
            if depth > limits.MANIFEST_NESTING:
                message = f"nested deeper than the limit of {limits.MANIFEST_NESTING} levels"
                raise bad_input(place_of(self.file, event.start_mark), message)
            if keep:
                kept.append(event)
        return kept
