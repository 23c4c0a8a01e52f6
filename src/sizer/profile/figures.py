"""A profile's figures: values with their evidence, and how a table is read."""

from bisect import bisect_left
from typing import Any, NamedTuple

from sizer.errors import Place, bad_input
from sizer.formula.parser import Formula
from sizer.formula.scope import Caveat, Definition, Level, Scope
from sizer.formula.tree import between
from sizer.profile.inputs import Input
from sizer.profile.spec import SourceSpec
from sizer.quantity import display
from sizer.quantity.units import Dimension, Number, divide, exact


class Evidence(NamedTuple):
    profile: str
    grade: str
    source: SourceSpec | None
    section: str
    note: str | None

    @property
    def citation(self) -> str:
        return ", ".join(part for part in (self.source and self.source.title, self.section) if part)


class Columns(NamedTuple):
    """`at` holds a choice's names, or rising numbers."""

    by: Formula
    at: tuple[Any, ...]
    between: str
    outside: str | None

    def heading(self, at: Any) -> str:
        return display.amount(at, self.by.type) if isinstance(self.by.type, Dimension) else str(at)


class Row(NamedTuple):
    """One cell, a cell for each column that has a figure, or a formula."""

    cells: tuple[Number, ...]
    columns: Columns | None
    formula: Formula | None
    per: str | int
    evidence: Evidence
    same_as: str | None = None

    @property
    def basis(self) -> str:
        if isinstance(self.per, int):
            return f"for a cluster of {self.per}"
        return {"node": "per node", "vcpu": "per vCPU", "fleet": "for the fleet", "item": ""}[self.per]


class Reading(NamedTuple):
    """A row's value on its own basis, and the columns that it came from."""

    value: Number
    columns: tuple[int, ...] = ()
    how: str = ""
    beyond: bool = False


class Figure(Definition):
    type: Dimension
    is_share = False

    def __init__(
        self, name: str, dimension: Dimension, rows: dict[str, Row], by: Input | None, doc: str, place: Place
    ) -> None:
        super().__init__(name, dimension)
        self.rows = rows
        self.by = by
        self.doc = doc
        self.place = place
        self.keys = () if by or "" in rows else tuple(rows)
        formulas = [f for row in rows.values() for f in (row.formula, row.columns and row.columns.by) if f]
        by_vcpu = any(row.per == "vcpu" for row in rows.values())
        self.level = max([Level.NODE if by_vcpu else Level.CASE, *(each.level for each in formulas)])
        self.has_assumptions = any(row.evidence.grade == "assumed" for row in rows.values())
        self.depth = 1 + max((each.depth for each in formulas), default=0)
        self.demands = frozenset(name for each in formulas for name in each.demands)

    def show(self, value: Number, significant: int = 6) -> str:
        return display.percent(value, significant) if self.is_share else display.amount(value, self.type, significant)

    def row_name(self, scope: Scope, key: str | None) -> str:
        name: str = scope.get(self.by) if self.by else key or ""
        if name not in self.rows:
            raise bad_input(self.place, f"{self.name} has no figure for {name}; add one, or a `when` to the rule")
        return name

    def compute(self, scope: Scope, key: str | None) -> Any:
        name = self.row_name(scope, key)
        row = self.rows[name]
        reading = self.read(row, scope)
        if row.same_as:
            message = f"{self.name} has no figure for {name}, so that of {row.same_as} stands in"
            scope.caveats[self.level].append(Caveat("substituted-figure", message, name))
        if reading.beyond and (columns := row.columns):
            low, high, here = map(columns.heading, (columns.at[0], columns.at[-1], columns.by.value(scope)))
            message = f"{self.name} was measured with {columns.by.text} from {low} to {high}, and here it is {here}"
            scope.caveats[self.level].append(Caveat("extrapolated", message, columns.by.text))
        if row.per == "vcpu":
            return reading.value * scope.facts["node.vcpu"]
        return exact(divide(reading.value, row.per)) if isinstance(row.per, int) else reading.value

    def read(self, row: Row, scope: Scope) -> Reading:
        if row.formula:
            return Reading(row.formula.value(scope))
        if not (columns := row.columns):
            return Reading(row.cells[0])
        here, at, cells = columns.by.value(scope), columns.at, row.cells
        if here in at:
            return Reading(cells[at.index(here)], (at.index(here),))
        if isinstance(here, str):
            raise bad_input(self.place, f"{self.name} has no figure for {here}; add one, or a `when` to the rule")
        above = bisect_left(at, here)
        if columns.between == "next" and above < len(at):
            return Reading(cells[above], (above,), "the next column")
        if columns.between == "previous" and 0 < above < len(at):
            return Reading(cells[above - 1], (above - 1,), "the previous column")
        if 0 < above < len(at):
            value = between(here, at[above - 1], cells[above - 1], at[above], cells[above])
            return Reading(value, (above - 1, above), "on the straight line between them")
        edge = min(above, len(at) - 1)
        if columns.outside == "proportional":
            return Reading(divide(cells[edge] * here, at[edge]), (edge,), "in proportion", beyond=True)
        return Reading(cells[edge], (edge,), "the nearest column", beyond=True)


class Tier(NamedTuple):
    up_to: Number
    nodes: int
    vcpu: int
    memory: Number

    def __str__(self) -> str:
        return f"{self.nodes:,} × {self.vcpu} vCPU, {display.memory(self.memory)}"


class Tiers(NamedTuple):
    name: str
    dimension: Dimension
    rows: tuple[Tier, ...]
    spare_nodes: int
    evidence: Evidence
    doc: str

    @property
    def lines(self) -> list[str]:
        return [f"up to {display.amount(row.up_to, self.dimension)}: {row}" for row in self.rows]
