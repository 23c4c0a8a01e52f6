"""The parts of a report. Their text is plain, and whatever draws them escapes it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import takewhile
from typing import Literal, NamedTuple

from sizer.results import PoolUse, RoleForecast, RolePlan, ServiceForecast

Style = Literal["", "strong", "good", "bad", "warning", "quiet"]


class Detail(IntEnum):
    BRIEF = 0
    EXPLAIN = 1
    VERBOSE = 2


class Title(NamedTuple):
    """A document's name, which a terminal leaves out."""

    text: str


class Heading(NamedTuple):
    text: str
    aside: str = ""


class Text(NamedTuple):
    """A paragraph. `code` is that of a warning."""

    text: str
    style: Style = ""
    code: str = ""


class Items(NamedTuple):
    lines: Sequence[str]


class Bar(NamedTuple):
    """A table's cell that shows a share of some capacity."""

    share: float

    def __str__(self) -> str:
        return f"{self.share:.0%}"


Cell = str | Bar


class Table(NamedTuple):
    """A table. With no `headings`, each row is a label and its text.

    `secondary` has the headings of the columns that a narrow terminal may show further down, the least useful first.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    secondary: Sequence[str] = ()

    @classmethod
    def of(cls, records: Sequence[Mapping[str, Cell | None]], secondary: Sequence[str] = ()) -> "Table":
        """Make a table of records.

        Each record has a row's cells by their headings. A column that is empty in every row is left out.
        """
        headings = [heading for heading in records[0] if any(row[heading] for row in records)] if records else []
        return cls(headings, [[row[heading] or "" for heading in headings] for row in records], secondary)

    def only(self, columns: Sequence[int]) -> "Table":
        """Return the table with only those columns."""
        rows = [[row[column] for column in columns] for row in self.rows]
        return self._replace(headings=[self.headings[column] for column in columns], rows=rows)

    def headed(self, first: str) -> "Table":
        """Return the table with another heading over its first column."""
        return self._replace(headings=[first, *self.headings[1:]]) if self.headings else self

    def is_numeric(self, column: int) -> bool:
        cells = (row[column] for row in self.rows)
        return bool(self.headings) and all(isinstance(cell, str) and _AMOUNT.fullmatch(cell) for cell in cells)


class Chart(NamedTuple):
    """A role's load against its capacity, which only HTML draws."""

    title: str
    service: ServiceForecast
    role: RoleForecast
    start: str | None


class AutoscaleChart(NamedTuple):
    """A role's observed load with the nodes that its autoscaler would have run, which only HTML draws."""

    title: str
    role: RolePlan


class FillChart(NamedTuple):
    """How full a pool is in each of its named `states`, by service, which only HTML draws."""

    title: str
    states: Mapping[str, PoolUse]


class Section(NamedTuple):
    """Blocks that a document puts in one of its own places. A terminal draws them in turn, but for a `document`'s.

    Only a terminal draws those of a `summary`.
    """

    place: Literal["document", "summary", "limits", "engineers"]
    blocks: Iterable["Block"]


class PageBreak(NamedTuple):
    """The end of a printed sheet."""


class Gap(NamedTuple):
    """A blank line in a terminal."""


Block = Title | Heading | Text | Items | Table | Chart | AutoscaleChart | FillChart | Section | PageBreak | Gap
_AMOUNT = re.compile(r"|no price|[-+]?[0-9][0-9,.–]*(%| [GM]iB| GB| vCPU| nodes)?")
_FLAG = re.compile(r"(?<![\w-])--[a-z]")
_KEY = re.compile(rf"`|\b[a-z]+_[a-z_]+\b(?!:)|{_FLAG.pattern}")  # a name before a colon is the user's own
# A warning's code, or a clause that says what to type
_FOR_ENGINEERS = re.compile(rf" \[[a-z-]+\]$|(?:^|; )[^;()]*(?:`|set inputs\.|{_FLAG.pattern})[^;()]*?(?=[;)]|\.?$)")


def without_keys(text: str) -> str:
    """Return the clauses of a message that come before the first with a key or a flag in it."""
    return "; ".join(takewhile(lambda clause: not _KEY.search(clause), text.removesuffix(".").split("; ")))


def as_summary(blocks: Iterable[Block]) -> Iterator[Block]:
    """Shorten a report for a terminal."""
    for block in blocks:
        if isinstance(block, Section):
            yield from as_summary(() if block.place == "document" else block.blocks)
        else:
            yield _with_code(block) if isinstance(block, Text) else block


def _with_code(text: Text) -> Text:
    return Text(f"{text.text} [{text.code}]", text.style) if text.code else text


def as_document(blocks: Iterable[Block]) -> list[Block]:
    """Arrange a report as a document.

    What the result doesn't cover comes last but one. Flags, keys and warnings' codes are only in the section after it.
    """
    places: dict[str, list[Block]] = {"document": [], "limits": [], "engineers": []}
    codes: dict[str, None] = {}

    def plain(text: str) -> str:
        """Return a line without what only an engineer needs, and give the closing section the whole line."""
        if not _FOR_ENGINEERS.search(text):
            return text
        places["engineers"].append(Text(text))
        return _FOR_ENGINEERS.sub("", text).lstrip(".; ")

    def put(some: Iterable[Block], place: str) -> None:
        for block in some:
            match block:
                case Gap():
                    pass
                case Section(inner, held):
                    put(() if inner == "summary" else held, inner)
                case Text(text, style) if place == "limits" and _KEY.search(text):
                    places["engineers"].append(_with_code(block))
                    if clauses := without_keys(text):
                        places[place].append(Text(f"{clauses}.", style))
                case Text(text, style, code) if place != "engineers" and style != "bad":
                    if shown := plain(text):
                        places[place].append(Text(shown, style))
                    if code:
                        codes[code] = None
                case Items(lines) if place != "engineers":
                    places[place].append(Items([*filter(None, map(plain, lines))]))
                case _:
                    places[place].append(block)

    put(blocks, "document")
    if codes:
        places["engineers"].insert(0, Text(f"The codes of the warnings above: {', '.join(codes)}."))
    for place, heading in (("limits", "Warnings, and what isn't covered"), ("engineers", "For engineers")):
        places["document"] += [Heading(heading), *places[place]] if places[place] else []
    return places["document"]
