"""YAML to nodes that remember their lines.

Scalars stay text, so YAML 1.1 never turns `010` into 8 or `no` into False. The tree is built from parser
events, so that depth and aliases are bounded before anything is expanded.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import yaml

from sizer import limits
from sizer.errors import BadValue, InputError, Place, ProblemList, bad_input, quoted
from sizer.reading.nodes import Map, Node, Seq, Spot, SpotFields, place_of

Event = Any  # PyYAML's events share no type that has their fields

NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_CORE_TAGS = {None, "!"} | {f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "map", "seq")}
# Web pages and word processors leave these behind, and no editor shows them.
_PASTED = {0xA0: " ", 0x2007: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels"
_NULL = ("tag:yaml.org,2002:null", re.compile("^(?:~|null|Null|NULL|)$"))


def read_document(text: str, file: str, problems: ProblemList, *, lines: bool = True) -> Node:
    """Faults that leave the rest readable go to `problems`; the others are raised."""
    with parsing(text, file, lines=lines) as events:
        return _Builder(events, file, problems, has_lines=lines).document()


def build_value(events: Iterable[Event], file: str, problems: ProblemList) -> Node:
    """One value of another program's YAML, from its events. As in Kubernetes, the last of a repeated key counts."""
    return _Builder(iter(events), file, problems, has_lines=True, is_foreign=True).document()


@contextmanager
def parsing(text: str, file: str, *, lines: bool = True) -> Iterator[Iterator[Event]]:
    """The parser's events. A fault of syntax that they meet becomes an InputError."""
    text = text.translate(_PASTED)
    if odd := _UNPRINTABLE.search(text):
        place = Place(file, text.count("\n", 0, odd.start()) + 1)
        raise bad_input(place, f"the control character {odd[0]!r} isn't allowed in YAML", "delete it")
    try:
        yield iter(yaml.CBaseLoader(text).get_event, None)  # `yaml.parse` gives the same, a third more slowly
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark if lines else None
        raise bad_input(place_of(file, mark), _syntax_fault(error, text)) from None


def _syntax_fault(error: yaml.MarkedYAMLError, text: str) -> BadValue:
    number = error.problem_mark.line if error.problem_mark else 0
    line = "".join(text.splitlines()[number : number + 1])
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return BadValue("this line is indented with a tab", "YAML takes spaces only")
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")) or "\n=======" in text:
        return BadValue("the file has an unresolved merge conflict", "resolve it")
    if "{{" in line:
        return BadValue("a template's {{ }} is left unfilled here", "render it first")
    if line.startswith("```"):
        return BadValue("this is a Markdown code fence", "delete the line")
    # Some builds of libyaml look ahead along a line, and refuse its depth before sizer sees it.
    if line.count("[") + line.count("{") - line.count("]") - line.count("}") > limits.NESTING:
        return BadValue(_TOO_DEEP)
    message = f"this isn't valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    return BadValue(message, "check the indentation, the brackets, and the space after each colon")


def _is_left_out(value: Event) -> bool:
    """Whether a key has nothing after it, not even `null`."""
    return isinstance(value, yaml.ScalarEvent) and not value.value and not value.style


class _Anchored(NamedTuple):
    value: object
    size: int


class _Builder:
    """Makes values of a parser's events, and counts them against the limits."""

    def __init__(
        self, events: Iterator[Event], file: str, problems: ProblemList, *, has_lines: bool, is_foreign: bool = False
    ) -> None:
        self.events = events
        self.file = file
        self.problems = problems
        self.has_lines = has_lines
        self.is_foreign = is_foreign
        self.anchors: dict[str, _Anchored] = {}
        self.written = 0
        self.aliased = 0

    def document(self) -> Node:
        found = Node(None, Spot(self.file))
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and (value := self.value(event, 0)) is not None:
                if found.value is not None:
                    raise bad_input(self.place(event), "a second document starts here", "give each its own file")
                found = Node(value, Spot(*self.spot(event, event)))
        return found

    def spot(self, key: Event, value: Event) -> SpotFields:
        if not self.has_lines:
            return Spot(self.file)
        at_key, at_value = key.start_mark, value.start_mark
        return self.file, at_key.line, at_key.column, at_value.line, at_value.column

    def place(self, event: Event) -> Place:
        return place_of(self.file, event.start_mark if self.has_lines else None)

    def value(self, event: Event, depth: int) -> object:
        self.written += 1
        if self.written > limits.VALUES:
            message = f"the file has more than the limit of {limits.VALUES:,} keys and values"
            raise bad_input(self.place(event), message, "split it")
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event)
        if event.tag not in _CORE_TAGS and not self.is_foreign:
            raise bad_input(
                self.place(event), "this tag isn't supported", "remove it, or quote a value that starts with !"
            )
        value: object
        if kind is yaml.ScalarEvent:
            value = None if event.value in NULLS and not event.style else event.value
            size = 1
        elif depth >= limits.NESTING:
            raise bad_input(self.place(event), _TOO_DEEP)
        else:
            size_before = self.written + self.aliased
            value = self.mapping(event, depth) if kind is yaml.MappingStartEvent else self.sequence(depth)
            size = 1 + self.written + self.aliased - size_before
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(value, size)
        return value

    def alias(self, event: Event) -> object:
        if event.anchor not in self.anchors:
            advice = "define its anchor first, or quote a value that starts with *"
            raise bad_input(self.place(event), "no finished anchor comes before this alias", advice)
        anchored = self.anchors[event.anchor]
        self.aliased += anchored.size - 1  # the alias itself is counted as written
        if self.aliased > limits.ALIASED_VALUES:
            message = f"aliases expand to more than the limit of {limits.ALIASED_VALUES:,} values"
            raise bad_input(self.place(event), message)
        return anchored.value

    def too_many_entries(self, event: Event) -> InputError:
        message = f"one mapping or list has more than the limit of {limits.ENTRIES:,} entries"
        return bad_input(self.place(event), message, "split the file")

    def sequence(self, depth: int) -> Seq:
        items = Seq()
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            if len(items) >= limits.ENTRIES:
                raise self.too_many_entries(event)
            items.spots.append(self.spot(event, event))
            items.append(self.value(event, depth + 1))
        return items

    def mapping(self, start: Event, depth: int) -> Map:
        entries = Map()
        while not isinstance(key_event := next(self.events), yaml.MappingEndEvent):
            if len(entries) >= limits.ENTRIES:
                raise self.too_many_entries(key_event)
            key = self.value(key_event, depth + 1)
            if isinstance(key_event, yaml.ScalarEvent):
                key = key_event.value  # as a key, `null` is a word
            value_event = next(self.events)
            value = self.value(value_event, depth + 1)
            if not isinstance(key, str):
                fault = BadValue("a key must be plain text", "a template's {{ }} may have been left unfilled")
            elif start.flow_style and key[:1].isdigit() and _is_left_out(value_event):
                fault = BadValue("a comma inside { } split a number in two", "write it as 20000 or 20k, or quote it")
            elif key in entries and not self.is_foreign:
                first = Node(None, Spot(*entries.spots[key])).key_place.line
                fault = BadValue(f"{quoted(key)} is repeated{f' (first on line {first})' if first else ''}", "keep one")
            else:
                entries[key] = value
                entries.spots[key] = self.spot(key_event, value_event)
                continue
            self.problems.add(self.place(key_event), fault)
        if "<<" in entries:
            self.merge(entries, start)
        return entries

    def merge(self, entries: Map, start: Event) -> None:
        merged = entries.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, Map):
                raise bad_input(self.place(start), "<< merges mappings only", "give it a mapping's alias")
            for key in source:
                if key not in entries:
                    entries[key] = source[key]
                    entries.spots[key] = source.spots[key]


class TextDumper(yaml.SafeDumper):
    """sizer reads every scalar but null as text, so `2500` and `false` need no quotes."""

    yaml_implicit_resolvers = {first: [_NULL] for first in ("~", "n", "N", "")}

    def ignore_aliases(self, data: object) -> bool:
        return True
