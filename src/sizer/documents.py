"""YAML to data that remembers its lines.

Scalars stay text, so YAML 1.1 never turns `010` into 8 or `no` into False. The tree is built from parser
events, so that depth and aliases are bounded before anything is expanded.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from sizer import limits
from sizer.errors import Place, ProblemList, bad_input, quoted

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_CORE_TAGS = {None, "!"} | {f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "map", "seq")}
# Web pages and word processors leave these behind, and no editor shows them.
_PASTED = {0xA0: " ", 0x2007: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels"

# The file, and the parser's marks of an entry's key and value. A Place is made only when asked for.
Spot = tuple[str, Any, Any]


class Map(dict[str, Any]):
    __slots__ = ("spots",)

    def __init__(self, other: "Map | None" = None) -> None:
        super().__init__(other or ())
        self.spots: dict[str | int, Spot] = dict(other.spots) if other else {}


class Seq(list[Any]):
    __slots__ = ("spots",)

    def __init__(self) -> None:
        self.spots: dict[str | int, Spot] = {}


class Node(NamedTuple):
    """A value of a document (text, None, a Map or a Seq) and where it stands."""

    value: Any
    spot: Spot

    def at(self, *path: str | int) -> "Node":
        """The value at `path`. One that is missing is None, at the place of its nearest parent."""
        value, spot = self
        for step in path:
            spot = getattr(value, "spots", {}).get(step, spot)
            if isinstance(value, dict):
                value = value.get(step)
            else:
                inside = isinstance(value, list) and isinstance(step, int) and step < len(value)
                value = value[step] if inside else None
        return Node(value, spot)

    def entries(self) -> list[tuple[str, "Node"]]:
        return [(key, self.at(key)) for key in self.value] if isinstance(self.value, dict) else []

    @property
    def place(self) -> Place:
        return _place(self.spot[0], self.spot[2]) if isinstance(self.value, str) else self.key_place

    @property
    def key_place(self) -> Place:
        return _place(self.spot[0], self.spot[1])


def _place(file: str, mark: Any) -> Place:
    return Place(file, mark.line + 1, mark.column + 1) if mark else Place(file)


def read_document(text: str, file: str, problems: ProblemList, *, lines: bool = True) -> Node:
    """Faults that leave the rest readable go to `problems`; the others are raised."""
    if not text.isascii():
        text = text.translate(_PASTED)
    if odd := _UNPRINTABLE.search(text):
        place = Place(file, text.count("\n", 0, odd.start()) + 1)
        raise bad_input(place, f"the control character {odd[0]!r} isn't allowed in YAML; delete it")
    try:
        return _Builder(yaml.parse(text, _LOADER), file, problems, lines).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark if lines else None
        raise bad_input(_place(file, mark), _syntax_message(error, text)) from None


def _syntax_message(error: yaml.MarkedYAMLError, text: str) -> str:
    number = error.problem_mark.line if error.problem_mark else 0
    line = "".join(text.splitlines()[number : number + 1])
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return "this line is indented with a tab; YAML takes spaces only"
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")) or "\n=======" in text:
        return "the file has an unresolved merge conflict; resolve it"
    if line.startswith("```"):
        return "this is a Markdown code fence; delete the line"
    if "nesting depth" in str(error.problem):  # some builds of libyaml look ahead, and stop first
        return _TOO_DEEP
    message = f"this isn't valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    return f"{message}; check the indentation, the brackets, and the space after each colon"


class _Builder:
    def __init__(self, events: Iterator[Any], file: str, problems: ProblemList, lines: bool) -> None:
        self.events = events
        self.file = file
        self.problems = problems
        self.lines = lines
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0
        self.aliased = 0

    def document(self) -> Node:
        found = Node(None, (self.file, None, None))
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and (value := self.value(event, 0)) is not None:
                if found.value is not None:
                    raise bad_input(self.place(event), "a second document starts here; give each its own file")
                found = Node(value, self.spot(event, event))
        return found

    def spot(self, key: Any, value: Any) -> Spot:
        return (self.file, key.start_mark, value.start_mark) if self.lines else (self.file, None, None)

    def place(self, event: Any) -> Place:
        return _place(*self.spot(event, event)[:2])

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event)
        if event.tag not in _CORE_TAGS:
            raise bad_input(self.place(event), f"the tag {quoted(event.tag)} isn't supported; remove it")
        before = self.values
        self.values += 1
        if kind is yaml.ScalarEvent:
            value = None if event.value in _NULLS and not event.style else event.value
        elif depth >= limits.NESTING:
            raise bad_input(self.place(event), _TOO_DEEP)
        else:
            value = self.mapping(event, depth) if kind is yaml.MappingStartEvent else self.sequence(depth)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - before)
        return value

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise bad_input(self.place(event), f"no finished anchor &{event.anchor} comes before this alias")
        value, size = self.anchors[event.anchor]
        self.values += size
        self.aliased += size
        if self.aliased > limits.ALIASED_VALUES:
            message = f"aliases expand to more than the limit of {limits.ALIASED_VALUES:,} values"
            raise bad_input(self.place(event), message)
        return value

    def make_room(self, collection: Map | Seq, event: Any) -> None:
        if len(collection) >= limits.ENTRIES:
            message = f"one mapping or list has more than the limit of {limits.ENTRIES:,} entries; split the file"
            raise bad_input(self.place(event), message)

    def sequence(self, depth: int) -> Seq:
        items = Seq()
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            self.make_room(items, event)
            items.spots[len(items)] = self.spot(event, event)
            items.append(self.value(event, depth + 1))
        return items

    def mapping(self, start: Any, depth: int) -> Map:
        entries = Map()
        while type(key_event := next(self.events)) is not yaml.MappingEndEvent:
            self.make_room(entries, key_event)
            key = self.value(key_event, depth + 1)
            key = getattr(key_event, "value", key)
            value = self.value(event := next(self.events), depth + 1)
            if not isinstance(key, str):
                fault = "a key must be plain text; a template's {{ }} may have been left unfilled"
            elif value is None and start.flow_style and key[:1].isdigit():
                fault = "a comma inside { } split a number in two; write it as 20000 or 20k, or quote it"
            elif key in entries:
                first = Node(None, entries.spots[key]).key_place.line
                fault = f"{quoted(key)} is repeated{f' (first on line {first})' if first else ''}; keep one"
            else:
                entries[key] = value
                entries.spots[key] = self.spot(key_event, event)
                continue
            self.problems.add(self.place(key_event), fault)
        if "<<" in entries:
            self.merge(entries, start)
        return entries

    def merge(self, entries: Map, start: Any) -> None:
        merged = entries.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, Map):
                raise bad_input(self.place(start), "<< merges mappings only; give it a mapping's alias")
            for key in source:
                if key not in entries:
                    entries[key] = source[key]
                    entries.spots[key] = source.spots[key]
