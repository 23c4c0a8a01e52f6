"""A list of machine types, read from a CSV or from the table that a cloud's command prints."""

import math
import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple, TypeVar

from sizer.errors import BadValue, Place, bad_input, quoted, unknown
from sizer.model.fleet import Catalogue, Machine
from sizer.quantity import parse
from sizer.quantity.prices import (
    Price,
    currencies_in,
    for_a_month,
    read_period,
    split_currency,
    split_period,
    without_currency,
)
from sizer.quantity.units import MBPS, MIB, Number, exact
from sizer.reading.tables import GAPS, CsvTable, cell_number, column_key, read_table
from sizer.reading.validation import Problems

Field = Literal[
    "name", "vcpu", "memory", "link", "arch", "price", "burstable", "previous_generation", "accelerated", "max_pods"
]

REQUIRED: dict[Field, str] = {"name": "name", "vcpu": "vcpu", "memory": "memory_mib"}
_PRICE = "(price|cost)(in|usd|eur|gbp)?"
_PERIOD_WORDS = {"hourly": "hour", "daily": "day", "monthly": "month", "yearly": "year", "annual": "year"}


def _price_form(periods: str) -> str:
    """The headings of a price for one of these periods, which may stand before the word or after it."""
    return f"(?P<unit>{periods}){_PRICE}|{_PRICE}(per|an?)?(?P<later_unit>{periods})(in)?"


# Each is matched against a heading with only its letters and digits, and without any currency. Of several columns,
# the one with the earlier form is taken.
_FORMS: dict[Field, Sequence[str]] = {
    "name": ["name", "apiname", "(instance|machine|vm)?(type|size)(name)?", "sku"],
    "vcpu": ["vcpu", "(default|numberof)?vcpus|(guest|numberof)?cpus?|(numberof)?cores"],
    "memory": ["memory(?P<unit>mib)", "(instance)?(memory|ram)(size)?(in)?(?P<unit>[mg]i?b)?"],
    "link": ["baseline(?P<unit>mbps)", "(baseline|network)*(bandwidth)?(in)?(?P<unit>[mg](bps|bs|bits))"],
    "arch": ["arch", "(cpu|supported)?architectures?"],
    "price": [
        "price(in|usd|eur|gbp)?",
        _price_form("monthly|month|mo"),
        _price_form("hourly|hour|hr|h"),
        _price_form("yearly|annual|year|yr|daily|day"),
        _PRICE,
    ],
    "burstable": ["burstable"],
    "previous_generation": ["previousgeneration"],
    "accelerated": ["accelerated"],
    "max_pods": ["maxpods"],
}
_OWN_SPELLINGS: dict[str, Field] = {"arch": "arch", "baseline_mbps": "link", "price": "price"}
T = TypeVar("T")

_ARCHITECTURES = {"x86_64": "amd64", "x86-64": "amd64", "x64": "amd64", "aarch64": "arm64"}
# Azure lists a constrained size with all its cores, though only those after the hyphen are on: E8-2s has 2.
_CONSTRAINED = re.compile(r"Standard_[A-Z]+[0-9]+-([1-9][0-9]{0,3})", re.IGNORECASE)
_PER_HOUR = re.compile(r"\b(h|hr|hour)\b", re.IGNORECASE)
_VCPU_UNIT = re.compile(r"(v?cpus?|cores?)?( for .* burst)?", re.IGNORECASE)


class MachineColumn(NamedTuple):
    """A column of a list of machines. `unit` is the heading's, in lower case, and is empty if it has none."""

    position: int
    unit: str


def is_header(keys: list[str]) -> bool:
    found = _match(keys)
    return sum(field in found for field in REQUIRED) > 1


def _candidates(headings: Sequence[str], field: Field) -> list[MachineColumn]:
    """The columns whose headings have the earliest of the field's forms."""
    letters = [re.sub(r"[\W_]", "", without_currency(heading).lower()) for heading in headings]
    for form in _FORMS[field]:
        columns = []
        for position, heading in enumerate(letters):
            if match := re.fullmatch(form, heading):
                unit = next(filter(None, match.groupdict().values()), "")
                columns.append(MachineColumn(position, _PERIOD_WORDS.get(unit, unit)))
        if columns:
            return columns
    return []


def _match(headings: Sequence[str]) -> dict[Field, MachineColumn]:
    return {field: columns[0] for field in _FORMS if (columns := _candidates(headings, field))}


def _without_physical_cores(table: CsvTable) -> list[MachineColumn]:
    """The columns that could be the vCPU. A cloud lists `Cores` beside `vCPUs`, with one or two threads on each."""
    columns = _candidates(table.headings, "vcpu")
    by_heading = {table.headings[column.position].lower(): column for column in columns}
    if by_heading.keys() != {"vcpus", "cores"}:
        return columns
    rows = zip(*(table.columns[by_heading[key].position] for key in ("vcpus", "cores")), strict=True)
    counts = [(int(vcpus), int(cores)) for vcpus, cores in rows if vcpus.isdecimal() and cores.isdecimal()]
    return [by_heading["vcpus"]] if all(vcpus in (cores, 2 * cores) for vcpus, cores in counts) else columns


def _only_column(table: CsvTable, columns: Sequence[MachineColumn], meaning: str, spelling: str) -> MachineColumn:
    """The first of the columns. It is an error if another has other values."""
    first, *others = columns
    if any(table.columns[other.position] != table.columns[first.position] for other in others):
        headings = " or ".join(quoted(table.headings[column.position]) for column in columns)
        advice = f"head the right one as `{spelling}`, or delete the others"
        raise bad_input(table.place(None, others[0].position), f"{meaning} could be {headings}", advice)
    return first


def _unknown_brackets(heading: str, found: dict[Field, MachineColumn]) -> str | None:
    """The brackets that keep a heading, such as `price (cents)`, from being a field that no other column gives."""
    brackets = re.search(r"[(\[].*[)\]]", heading)
    return brackets[0] if brackets and _match([heading.replace(brackets[0], "")]).keys() - found.keys() else None


def read_headings(table: CsvTable) -> tuple[dict[Field, MachineColumn], list[str]]:
    """The column of each field, and the headings of those that aren't used."""
    problems = Problems()
    columns = _match(table.headings)
    if "vcpu" in columns:
        columns["vcpu"] = _only_column(table, _without_physical_cores(table), "the vCPU", "vcpu")
    if "price" in columns:
        columns["price"] = _only_column(table, _candidates(table.headings, "price"), "the price", "price")
    used = {column.position for column in columns.values()}
    keys = [column_key(heading) for heading in table.headings]
    lacking = [spelling for spelling, field in _OWN_SPELLINGS.items() if field not in columns]
    for position, key in enumerate(keys):
        if position not in used and key in {keys[index] for index in used}:
            problems.add(table.place(None, position), f"the column {key} is repeated", "keep one")
        elif position not in used and (bracketed := _unknown_brackets(table.headings[position], columns)):
            message = f"sizer doesn't understand {quoted(bracketed)} in this heading"
            problems.add(table.place(None, position), message, "convert the column, or delete it")
        elif position not in used and (meant := get_close_matches(key, lacking, n=1, cutoff=0.75)):
            # A misspelt column would lose its prices or its bandwidth, with only a note to show for it.
            problems.add(table.place(None, position), unknown("column", key, meant, listed=0))
    for field, spelling in REQUIRED.items():
        if field not in columns:
            message = f"the column {spelling} is missing"
            problems.add(table.place(None, 0), message, f"add it. The headings are: {', '.join(table.headings)}")
    problems.raise_any()
    return columns, [heading for position, heading in enumerate(table.headings) if heading and position not in used]


class MachineList(NamedTuple):
    """A list of machines from a CSV.

    `unused` has the headings of the columns that were passed over, and `currencies` where each is first seen.
    """

    machines: Catalogue
    unused: list[str]
    currencies: dict[str, Place]


def _is_header(headings: list[str]) -> bool:
    return is_header([column_key(heading) for heading in headings])


def read_machine_list(path: str) -> MachineList:
    table = read_table(path, _is_header, f"it needs {', '.join(REQUIRED.values())}", may_be_aligned=True)
    columns, unused = read_headings(table)
    problems = Problems()
    cells = _Cells(table, columns, problems)
    names, vcpus, memories = cells.each("name", str), cells.each("vcpu", cells.vcpu), cells.each("memory", cells.memory)
    links, prices = cells.each("link", cells.link), cells.each("price", cells.price)
    architectures, bursts = cells.each("arch", _architecture), cells.each("vcpu", lambda cell: "burst" in cell)
    burstable, old, accelerated = (
        cells.each(field, parse.flag) for field in ("burstable", "previous_generation", "accelerated")
    )
    max_pods = cells.each("max_pods", parse.count)
    machines: Catalogue = {}
    for row, name in enumerate(names):
        price = prices[row]
        machine = Machine(
            name=name or "",
            vcpu=_usable_vcpu(name or "", vcpus[row] or 0),
            memory=memories[row] or 0,
            link=links[row],
            architectures=architectures[row] or (),
            price=price.monthly if price else None,
            price_period=price.period if price and price.purchase_months else None,
            is_burstable=bool(burstable[row] or bursts[row]),
            is_niche=bool(old[row] or accelerated[row]),
            max_pods=max_pods[row],
        )
        place = table.place(row, columns["name"].position)
        if not name:
            problems.add(place, "the name is empty", "fill it in")
        elif machines.setdefault(name.lower(), machine) != machine:  # a cloud lists a type again for each zone
            problems.add(place, f"{quoted(name)} is repeated, with other values", "keep one row")
    problems.raise_any()
    return MachineList(machines, unused, cells.currencies())


def _usable_vcpu(name: str, listed: Number) -> Number:
    constrained = _CONSTRAINED.match(name)
    return min(listed, int(constrained[1])) if constrained else listed


def _architecture(cell: str) -> tuple[str, ...]:
    """Read a machine's architecture. Of several, as in `i386, x86_64`, the last is the widest."""
    name = cell.lower().split(",")[-1].strip()
    return (_ARCHITECTURES.get(name, name),)


class _Cells:
    """Reads a list's columns. Most of a column's cells repeat, so each text is read once."""

    def __init__(self, table: CsvTable, columns: dict[Field, MachineColumn], problems: Problems) -> None:
        self.table = table
        self.columns = columns
        self.problems = problems
        numeric: tuple[Field, ...] = ("vcpu", "memory", "link", "price")
        self.mark = table.decimal_mark(columns[field].position for field in numeric if field in columns)
        for field in numeric:
            if field in columns:
                self._refuse_ambiguous(field)

    def _refuse_ambiguous(self, field: Field) -> None:
        """Report a cell such as 1.120 if the file's mark makes it unlikely, and its column doesn't prove that mark."""
        table, position = self.table, self.columns[field].position
        if self.mark is None or table.proven_mark([position]):
            return
        thousands_mark = "," if self.mark == "." else "."
        if field == "vcpu" or (field == "price" and self._is_hourly()):
            found = table.ambiguous_cell(position, thousands_mark)
        elif field == "price" or table.has_whole_numbers(position):
            found = table.ambiguous_cell(position, self.mark)
        else:
            return
        if found:
            row, fault = found
            self.problems.add(table.place(row, position), fault.about(table.headings[position]))

    def _is_hourly(self) -> bool:
        column = self.columns["price"]
        return column.unit.startswith("h") or any(map(_PER_HOUR.search, self.table.columns[column.position]))

    def each(self, field: Field, read: Callable[[str], T]) -> list[T | None]:
        """Read each cell of a column. An optional one may be absent, and its cells empty."""
        if field not in self.columns:
            return [None] * len(self.table.lines)
        position = self.columns[field].position
        cells = [cell.strip() for cell in self.table.columns[position]]
        values: dict[str, T | None] = {}
        for row, cell in enumerate(cells):
            if cell not in values and (field in REQUIRED or cell.lower() not in GAPS):
                try:
                    values[cell] = read(cell)
                except BadValue as error:
                    self.problems.add(self.table.place(row, position), error.about(self.table.headings[position]))
        return [values.get(cell) for cell in cells]

    def vcpu(self, cell: str) -> Number:
        value, unit = cell_number(cell, self.mark)
        if not _VCPU_UNIT.fullmatch(unit):
            raise BadValue(f"{quoted(cell)} is no number of vCPU")
        return parse.positive(value)

    def memory(self, cell: str) -> Number:
        """Read a cell of memory. As for any machine's memory, GB and MB are binary."""
        value, own_unit = cell_number(cell, self.mark)
        if not (unit := own_unit or self.columns["memory"].unit):
            raise BadValue(f"{quoted(cell)} has no unit", "head the column as memory_mib or memory_gib")
        unit_size = parse.memory(f"1 {unit}")
        if unit_size == MIB and not isinstance(value, int):
            raise BadValue(f"{quoted(cell)} is fractional", "write whole MiB, with no thousands mark")
        return parse.positive(math.floor(value * unit_size / MIB) * MIB)

    def link(self, cell: str) -> Number:
        value, unit = cell_number(cell, self.mark)
        if unit:
            return parse.positive(exact(value * parse.bandwidth(f"1 {unit}")))
        return parse.positive(exact(value * MBPS * (1000 if self.columns["link"].unit.startswith("g") else 1)))

    def price(self, cell: str) -> Price:
        """Read a price. The cell's own period counts, or else the heading's."""
        amount, period = split_period(split_currency(cell)[1])
        if period is None and (heading_unit := self.columns["price"].unit):
            period = read_period(heading_unit)
        value, unit = cell_number(amount, self.mark)
        if unit not in ("", "k", "K"):
            advice = "a price is for a month, or has a period such as /hour"
            raise BadValue(f"{quoted(cell)} is no plain number", advice)
        return Price(for_a_month(value * (1000 if unit else 1), period), period=period)

    def currencies(self) -> dict[str, Place]:
        """Where the heading or the cells of the prices first name each currency."""
        if "price" not in self.columns:
            return {}
        position = self.columns["price"].position
        found: dict[str, Place] = {}
        for row, text in [(None, self.table.headings[position]), *enumerate(self.table.columns[position])]:
            for currency in currencies_in(text):
                found.setdefault(currency, self.table.place(row, position))
        return found
