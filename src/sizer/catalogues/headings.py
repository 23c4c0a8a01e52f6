"""Which column of a machine list holds what, under the headings that the clouds and spreadsheets give them."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from sizer.errors import quoted, unknown
from sizer.reading.tables import Table, column_key
from sizer.reading.validation import Problems

Field = Literal["name", "vcpu", "memory", "link", "arch", "price", "burstable", "previous_generation", "accelerated"]

REQUIRED: dict[Field, str] = {"name": "name", "vcpu": "vcpu", "memory": "memory_mib"}
# Each is matched against a heading with only its letters and digits. Of several columns, the earlier form is taken.
_FORMS: dict[Field, Sequence[str]] = {
    "name": ["name", "apiname", "(instance|machine|vm)?(type|size)(name)?", "sku"],
    "vcpu": ["vcpu", "(default|numberof)?vcpus", "(guest|numberof)?cpus?", "(numberof)?cores"],
    "memory": ["memory(?P<unit>mib)", "(instance)?(memory|ram)(size)?(in)?(?P<unit>[mg]i?b)?"],
    "link": ["baseline(?P<unit>mbps)", "(baseline|network)*(bandwidth)?(in)?(?P<unit>[mg](bps|bs|bits))"],
    "arch": ["arch", "(cpu|supported)?architectures?"],
    "price": ["price", "monthlyprice|price(usd|eur|gbp)?((per|a)?month(ly)?)?"],
    "burstable": ["burstable"],
    "previous_generation": ["previousgeneration"],
    "accelerated": ["accelerated"],
}
_OWN_SPELLINGS: dict[str, Field] = {"arch": "arch", "baseline_mbps": "link", "price": "price"}


class Column(NamedTuple):
    """`unit` is the heading's, in lower case; empty if it has none."""

    position: int
    unit: str


def is_header(keys: list[str]) -> bool:
    found = _match(keys)
    return sum(field in found for field in REQUIRED) > 1


def _match(headings: Sequence[str]) -> dict[Field, Column]:
    letters = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    found: dict[Field, Column] = {}
    for field, forms in _FORMS.items():
        for form in forms:
            for position, heading in enumerate(letters):
                if field not in found and (match := re.fullmatch(form, heading)):
                    found[field] = Column(position, match.groupdict().get("unit") or "")
    return found


def _unknown_brackets(heading: str, found: dict[Field, Column]) -> str | None:
    """The brackets that keep a heading, such as `price (hourly)`, from being a field that no other column gives."""
    brackets = re.search(r"[(\[].*[)\]]", heading)
    return brackets[0] if brackets and _match([heading.replace(brackets[0], "")]).keys() - found.keys() else None


def read_headings(table: Table) -> tuple[dict[Field, Column], list[str]]:
    """The column of each field, and the headings of those that aren't used."""
    problems = Problems()
    columns = _match(table.headings)
    used = {column.position for column in columns.values()}
    keys = [column_key(heading) for heading in table.headings]
    lacking = [spelling for spelling, field in _OWN_SPELLINGS.items() if field not in columns]
    for position, key in enumerate(keys):
        if position not in used and key in {keys[index] for index in used}:
            problems.add(table.place(None, position), f"the column {key} is repeated; keep one")
        elif position not in used and (bracketed := _unknown_brackets(table.headings[position], columns)):
            message = f"sizer doesn't understand {quoted(bracketed)} in this heading; convert the column, or delete it"
            problems.add(table.place(None, position), message)
        elif position not in used and (meant := get_close_matches(key, lacking, n=1, cutoff=0.75)):
            # A misspelt column would lose its prices or its bandwidth, with only a note to show for it.
            problems.add(table.place(None, position), unknown("column", key, meant, listed=0))
    for field, spelling in REQUIRED.items():
        if field not in columns:
            message = f"the column {spelling} is missing; add it. The headings are: {', '.join(table.headings)}"
            problems.add(table.place(None, 0), message)
    problems.raise_any()
    return columns, [heading for position, heading in enumerate(table.headings) if heading and position not in used]
