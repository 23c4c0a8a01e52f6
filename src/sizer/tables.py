"""CSV as spreadsheets and dashboards export it: any delimiter, a title above the header, decimal commas."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from sizer import files, limits, quantities
from sizer.errors import Place, bad_input, quoted
from sizer.units import Number

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_TOTALS = frozenset(("total", "totals", "grand_total", "sum"))
# Numbers that can only be read one way. 1,234 and 1.234 prove nothing.
_DECIMAL = r"""(?<![0-9.,]) (?:
    [0-9]* MARK (?:[0-9]{1,2} | [0-9]{4,})      # not three decimals
  | (?:0 | [0-9]{4,}) MARK [0-9]+               # no leading group
  | (?:[0-9]{1,3} OTHER)+ [0-9]{3} MARK [0-9]+  # both marks
  | [0-9]{1,3} (?:OTHER [0-9]{3}){2,}           # the other mark twice
) (?![0-9.,])"""
_COMMA_IS_DECIMAL = re.compile(_DECIMAL.replace("MARK", ",").replace("OTHER", r"\."), re.VERBOSE)
_DOT_IS_DECIMAL = re.compile(_DECIMAL.replace("MARK", r"\.").replace("OTHER", ","), re.VERBOSE)
_SWAP_MARKS = str.maketrans(",.", ".,")


def column_key(heading: str) -> str:
    """`Busy vCPU` and `busy-vcpu` are both `busy_vcpu`."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


class Table(NamedTuple):
    file: str
    delimiter: str
    header_line: int
    headings: list[str]
    lines: list[int]
    columns: list[tuple[str, ...]]

    def place(self, row: int | None, column: int) -> Place:
        return Place(self.file, self.header_line if row is None else self.lines[row], column + 1)

    def decimal_mark(self, columns: Iterable[int]) -> str | None:
        """The file's decimal mark, or None where its numbers don't tell."""
        text = "\n".join("\n".join(self.columns[index]) for index in columns)
        comma = "," in text and _COMMA_IS_DECIMAL.search(text)
        dot = "." in text and _DOT_IS_DECIMAL.search(text)
        if comma and dot:
            odd = comma if self.delimiter == "," else dot
            row = text.count("\n", 0, odd.start()) % len(self.lines)
            message = f"the file has both decimal commas ({comma[0]}) and points ({dot[0]}); use one kind"
            raise bad_input(Place(self.file, self.lines[row]), message)
        return "," if comma else "." if dot or self.delimiter == "," else None


def with_decimal_point(text: str, mark: str | None) -> str:
    return text.translate(_SWAP_MARKS) if mark == "," else text


def cell_number(text: str, mark: str | None) -> tuple[Number, str]:
    """A cell's number, and the unit that follows it."""
    if not text.strip():
        raise ValueError("the cell is empty; fill it in or delete the row")
    if mark is None and re.search(r"[0-9][.,][0-9]", text):
        raise ValueError(f"{quoted(text)} could hold a decimal or a thousands mark; save the file without grouping")
    try:
        return quantities.split_number(with_decimal_point(text, mark), dot_is_decimal=True)
    except ValueError as error:
        raise ValueError(str(error).replace(quoted(with_decimal_point(text, mark)), quoted(text))) from None


def read_table(path: str, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    """The header is the first row that `is_header` knows, by its column keys, under any delimiter."""
    name = files.display_name(path)
    data = files.read_bytes(path, limits.CSV_BYTES)
    if data.startswith(b"PK\x03\x04"):
        raise bad_input(name, "this is a workbook; save it as CSV")
    text = io.StringIO(files.decode(data, name).translate(quantities.FULL_WIDTH), newline=None)
    for number, line in enumerate(islice(text, _HEADER_WITHIN), 1):
        splits = [
            (each, next(csv.reader([line[:10_000]], delimiter=each, skipinitialspace=True))) for each in _DELIMITERS
        ]
        delimiter, headings = max(splits, key=lambda split: (is_header([*map(column_key, split[1])]), len(split[1])))
        if len(headings) > 1 and is_header([column_key(each) for each in headings]):
            return _read_rows(text, Table(name, delimiter, number, [each.strip() for each in headings], [], []))
    raise bad_input(Place(name, 1), f"no header row was found; {expected}")


def _read_rows(text: io.StringIO, table: Table) -> Table:
    width = len(table.headings)
    rows = []
    reader = csv.reader(text, delimiter=table.delimiter, skipinitialspace=True, strict=False)
    try:
        for row in reader:
            first = row[0].strip() if row else ""
            if not first and not "".join(row).strip():
                continue
            if first.startswith(("#", "```")) and not "".join(row[1:]).strip():
                continue
            if first == table.headings[0] and [each.strip() for each in row] == table.headings:
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    message = f"this row has {len(row)} cells, and the header {width}; quote a number with a comma"
                    raise csv.Error(message)
                row = (row + [""] * width)[:width]
            rows.append(row)
            table.lines.append(table.header_line + reader.line_num)
    except csv.Error as error:
        raise bad_input(Place(table.file, table.header_line + reader.line_num), str(error)) from None
    while rows and _TOTALS.intersection(map(column_key, rows[-1])):
        del rows[-1], table.lines[-1]
    if rows and not any(map(str.isdigit, "".join(rows[0]))):
        message = "this row has no numbers; the header is one row, with any units in its headings"
        raise bad_input(Place(table.file, table.lines[0]), message)
    if not rows:
        raise bad_input(Place(table.file, table.header_line), "there are no rows under the header")
    return table._replace(columns=list(zip(*rows, strict=True)))
