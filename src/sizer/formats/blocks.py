"""The parts of a report. Their text is plain, and whatever draws them escapes it."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from sizer.results import RoleForecast, RolePlan, ServiceForecast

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
    text: str
    style: Style = ""


class Items(NamedTuple):
    lines: Sequence[str]


class Bar(NamedTuple):
    """A table's cell that shows a share of some capacity."""

    share: float

    def __str__(self) -> str:
        return f"{self.share:.0%}"


Cell = str | Bar


class Table(NamedTuple):
    """With no `headings`, each row is a label and its text."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @classmethod
    def of(cls, records: Sequence[Mapping[str, Cell | None]]) -> "Table":
        """Each record has a row's cells by their headings. A column that is empty in every row is left out."""
        headings = [heading for heading in records[0] if any(row[heading] for row in records)] if records else []
        return cls(headings, [[row[heading] or "" for heading in headings] for row in records])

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


class Gap(NamedTuple):
    """A blank line in a terminal."""


Block = Title | Heading | Text | Items | Table | Chart | AutoscaleChart | Gap
_AMOUNT = re.compile(r"|[-+]?[0-9][0-9,.]*(%| [GM]iB| vCPU| nodes)?")
