"""A profile's figures: values with their evidence, and how a table is read."""

from bisect import bisect_left
from itertools import pairwise
from typing import Any, Literal, NamedTuple, cast

from sizer.codes import EXTRAPOLATED, SUBSTITUTED_FIGURE
from sizer.errors import Diagnostic, Place, bad_input
from sizer.formula.parser import Formula
from sizer.formula.scope import Definition, Level, Scope
from sizer.formula.tree import on_line
from sizer.model.inputs import Input
from sizer.quantity import display
from sizer.quantity.samples import Samples
from sizer.quantity.units import Amount, Dimension, Number, divide, scalar

Grade = Literal["published", "corrected", "derived", "assumed", "measured"]
Basis = Literal["node", "vcpu", "fleet", "item"]
Between = Literal["linear", "next", "previous"]
Outside = Literal["proportional", "nearest"]

_BASES: dict[Basis, str] = {"node": "per node", "vcpu": "per vCPU", "fleet": "for the fleet", "item": ""}


class Source(NamedTuple):
    """A document or a test that figures come from."""

    title: str
    publisher: str | None
    year: int | None
    tested_on: str | None
    reference: str | None


class Evidence(NamedTuple):
    """Where a figure comes from, and how far to trust it."""

    profile: str
    grade: Grade
    source: Source | None
    section: str
    note: str | None

    @property
    def citation(self) -> str:
        return ", ".join(part for part in (self.source and self.source.title, self.section) if part)


class Columns(NamedTuple):
    """The columns of a figure's table. `at` holds a choice's names, or rising numbers."""

    by: Formula
    at: tuple[Any, ...]
    between: Between
    outside: Outside | None

    def heading(self, at: Any) -> str:
        return display.amount(at, self.by.type) if isinstance(self.by.type, Dimension) else str(at)


class Row(NamedTuple):
    """One row of a figure's table.

    One cell, a cell for each column that has a figure, or a formula. A number in `per` is a cluster's nodes.
    """

    per: Basis | int
    evidence: Evidence
    cells: tuple[Number, ...] = ()
    columns: Columns | None = None
    formula: Formula | None = None
    same_as: str | None = None

    @property
    def basis(self) -> str:
        if isinstance(self.per, int):
            return f"for a cluster of {self.per}"
        return _BASES[self.per]


class Reading(NamedTuple):
    """A row's value on its own basis, and the columns that it came from."""

    value: Amount
    columns: tuple[int, ...] = ()
    how: str = ""
    beyond: bool = False


class Figure(Definition):
    """A value, or one for each named row. `by` is the choice input that picks the row, if one does."""

    type: Dimension

    def __init__(
        self,
        name: str,
        dimension: Dimension,
        rows: dict[str, Row],
        *,
        by: Input | None,
        is_share: bool,
        doc: str,
        place: Place,
    ) -> None:
        super().__init__(name, dimension)
        self.rows = rows
        self.by = by
        self.is_share = is_share
        self.doc = doc
        self.place = place
        self.keys = () if by or "" in rows else tuple(rows)
        formulas = [row.formula for row in rows.values() if row.formula]
        formulas += [row.columns.by for row in rows.values() if row.columns]
        by_vcpu = any(row.per == "vcpu" for row in rows.values())
        self.level = max([Level.NODE if by_vcpu else Level.CASE, *(formula.level for formula in formulas)])
        self.has_assumptions = any(row.evidence.grade == "assumed" for row in rows.values())
        self.depth = 1 + max((formula.depth for formula in formulas), default=0)
        self.demands = frozenset(name for formula in formulas for name in formula.demands)
        self.named = tuple(name for row in rows.values() if row.formula for name in row.formula.named)
        self.degree = None if self.demands else 0
        only = rows.get("")
        is_constant = only and only.cells and not only.columns and only.per in ("node", "fleet", "item")
        self._constant = only.cells[0] if only and is_constant else None  # most are, and this spares reading the row

    def show(self, amount: Amount, significant: int = 6) -> str:
        value = scalar(amount)
        return display.percent(value, significant) if self.is_share else display.amount(value, self.type, significant)

    def label(self, row: str) -> str:
        return f"{self.name}[{row}]" if row else self.name

    def row_name(self, scope: Scope, key: str | None) -> str:
        name: str = scope.get(self.by) if self.by else key or ""
        if name not in self.rows:
            raise bad_input(self.place, f"{self.name} has no figure for {name}", "add one, or a `when` to the rule")
        return name

    def compute(self, scope: Scope, key: str | None) -> Amount:
        if self._constant is not None:
            return self._constant
        name = self.row_name(scope, key)
        row = self.rows[name]
        reading = self.read(row, scope)
        if row.same_as:
            message = f"{self.name} has no figure for {name}, so that of {row.same_as} stands in"
            scope.warnings[self.level].append(Diagnostic(SUBSTITUTED_FIGURE, message, name))
        if reading.beyond and (columns := row.columns) and not isinstance(by := columns.by.value(scope), Samples):
            low, high, here = map(columns.heading, (columns.at[0], columns.at[-1], by))
            message = f"{self.name} was measured with {columns.by.text} from {low} to {high}, and here it is {here}"
            scope.warnings[self.level].append(Diagnostic(EXTRAPOLATED, message, columns.by.text))
        if row.per == "vcpu":
            return reading.value * cast(Number, scope.facts["node.vcpu"])
        return divide(reading.value, row.per) if isinstance(row.per, int) else reading.value

    def read(self, row: Row, scope: Scope) -> Reading:
        if row.formula:
            return Reading(row.formula.amount(scope))
        if not (columns := row.columns):
            return Reading(row.cells[0])
        here: Any = columns.by.value(scope)
        at, cells = columns.at, row.cells
        if here in at:
            return Reading(cells[at.index(here)], (at.index(here),))
        if isinstance(here, str):
            raise bad_input(self.place, f"{self.name} has no figure for {here}", "add one, or a `when` to the rule")
        above = bisect_left(at, here)
        if columns.between == "next" and above < len(at):
            return Reading(cells[above], (above,), "the next column")
        if columns.between == "previous" and 0 < above < len(at):
            return Reading(cells[above - 1], (above - 1,), "the previous column")
        if 0 < above < len(at):
            value = on_line(here, (at[above - 1], cells[above - 1]), (at[above], cells[above]))
            return Reading(value, (above - 1, above), "on the straight line between them")
        edge = min(above, len(at) - 1)
        if columns.outside == "proportional":
            return Reading(divide(cells[edge] * here, at[edge]), (edge,), "in proportion", beyond=True)
        return Reading(cells[edge], (edge,), "the nearest column", beyond=True)


class Tier(NamedTuple):
    """A row of a vendor's sizing table: the fleet for a demand below `up_to`."""

    up_to: Number
    nodes: int
    vcpu: Number
    memory: Number

    def __str__(self) -> str:
        return f"{self.nodes:,} × {display.digits(self.vcpu)} vCPU, {display.memory(self.memory)}"


class Tiers(NamedTuple):
    """A vendor's sizing table. Of each row's nodes, `spare_nodes` may be lost."""

    name: str
    dimension: Dimension
    rows: tuple[Tier, ...]
    spare_nodes: int
    evidence: Evidence
    doc: str

    @property
    def ever_shrink(self) -> bool:
        """Whether some row has fewer nodes than the one before, or smaller ones."""
        return any(
            high.nodes < low.nodes or high.vcpu < low.vcpu or high.memory < low.memory
            for low, high in pairwise(self.rows)
        )

    @property
    def lines(self) -> list[str]:
        return [f"up to {display.amount(row.up_to, self.dimension)}: {row}" for row in self.rows]
