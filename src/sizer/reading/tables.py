"""CSV as spreadsheets and dashboards export it: any delimiter, a title above the header, decimal commas."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from sizer import limits
from sizer.errors import BadValue, Place, bad_input, quoted
from sizer.quantity import display, parse
from sizer.quantity.units import Number
from sizer.reading import files

GAPS = frozenset(("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "no data", "undefined"))
_DELIMITERS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=.', re.IGNORECASE)  # it is there for Excel
_HEADER_WITHIN = 50  # lines
_HEADER_LENGTH = 10_000
_HEADINGS_SHOWN = 30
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
_THREE_DIGITS_AFTER = r"(?<![0-9.,])[1-9][0-9]{0,2}MARK[0-9]{3}(?![0-9.,eE])"
_WHOLE_NUMBER = re.compile(r"^[^0-9\n.,]*[1-9][0-9]{0,2}(?![0-9.,])", re.MULTILINE)
_SWAP_MARKS = str.maketrans(",.", ".,")


def column_key(heading: str) -> str:
    """Return the key for a heading. `Busy vCPU` and `busy-vcpu` are both `busy_vcpu`."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


class CsvTable(NamedTuple):
    """A CSV's cells, by column. `lines` has each row's line in the file, and `totals` those that are left out."""

    file: str
    delimiter: str
    header_line: int
    headings: list[str]
    lines: list[int]
    columns: list[tuple[str, ...]]
    totals: list[int]

    def place(self, row: int | None, column: int) -> Place:
        return Place(self.file, self.header_line if row is None else self.lines[row], column + 1)

    def without_last_row(self) -> "CsvTable":
        """Return the table without its last row, which is a total."""
        columns = [cells[:-1] for cells in self.columns]
        return self._replace(lines=self.lines[:-1], columns=columns, totals=[*self.totals, self.lines[-1]])

    def decimal_mark(self, columns: Iterable[int]) -> str | None:
        """The mark that the numbers prove, or else a dot if commas separate the cells. Otherwise it is None."""
        return self.proven_mark(columns) or ("." if self.delimiter == "," else None)

    def proven_mark(self, columns: Iterable[int]) -> str | None:
        """The decimal mark that some number of these columns can only have, if there is such a number."""
        text = "\n".join("\n".join(self.columns[index]) for index in columns)
        comma = "," in text and _COMMA_IS_DECIMAL.search(text)
        dot = "." in text and _DOT_IS_DECIMAL.search(text)
        if comma and dot:
            odd = comma if self.delimiter == "," else dot
            row = text.count("\n", 0, odd.start()) % len(self.lines)
            message = f"the file has both decimal commas ({comma[0]}) and points ({dot[0]})"
            raise bad_input(Place(self.file, self.lines[row]), message, "use one kind")
        if comma:
            return ","
        return "." if dot else None

    def ambiguous_cell(self, column: int, mark: str) -> tuple[int, BadValue] | None:
        """The first row whose number has this mark before its last three digits, and a fault with both readings."""
        text = "\n".join(cell.replace("\n", " ") for cell in self.columns[column])
        found = re.search(_THREE_DIGITS_AFTER.replace("MARK", re.escape(mark)), text)
        if found is None:
            return None
        row = text.count("\n", 0, found.start())
        return row, parse.thousands_or_decimal(self.columns[column][row].strip(), found[0])

    def has_whole_numbers(self, column: int) -> bool:
        """Whether some cell has a number with no mark. Beside 950, the dot of 1.200 may well mark thousands."""
        return bool(_WHOLE_NUMBER.search("\n".join(self.columns[column])))


def with_decimal_point(text: str, mark: str | None) -> str:
    return text.translate(_SWAP_MARKS) if mark == "," else text


def cell_number(text: str, mark: str | None) -> tuple[Number, str]:
    """A cell's number, and the unit that follows it."""
    if not text.strip():
        raise BadValue("the cell is empty", "fill it in or delete the row")
    if mark is None and (digits := re.search(_THREE_DIGITS_AFTER.replace("MARK", "[.,]"), text)):
        raise parse.thousands_or_decimal(text.strip(), digits[0])
    return parse.split_number(with_decimal_point(text, mark), dot_is_decimal=True, as_typed=text)


class _Header(NamedTuple):
    line: int
    delimiter: str
    headings: list[str]


def read_table(
    path: str, is_header: Callable[[list[str]], bool], expected: str, *, may_be_aligned: bool = False
) -> CsvTable:
    """Read a CSV.

    The header is the first row that `is_header` knows by its cells, under any delimiter. A table that `may_be_aligned`
    can have spaces between its columns instead, as commands print them.
    """
    name = files.display_name(path)
    data = files.read_bytes(path, limits.CSV_BYTES)
    if data.startswith(b"PK\x03\x04"):
        raise bad_input(name, "this is a workbook", "save it as CSV")
    data = files.decode(data, name).translate(parse.FULL_WIDTH).encode()
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    header = _find_header(lines, is_header)
    if header is None and may_be_aligned:
        lines = io.TextIOWrapper(io.BytesIO(_tabs_for_spaces(data, is_header)), encoding="utf-8")
        header = _find_header(lines, is_header)
    if header is None:
        found = _likeliest_headings(data)
        shown = headings_found(found.headings) if found.headings else "The file has no headings"
        raise bad_input(Place(name, found.line), "a column is missing", f"{expected}. {shown}")
    most_rows = max(data.count(b"\n"), data.count(b"\r"))
    if most_rows * len(header.headings) > limits.CSV_CELLS:
        raise bad_input(name, f"the file has more than the limit of {limits.CSV_CELLS:,} cells", "export fewer rows")
    return _read_rows(lines, header, name)


def headings_found(headings: Sequence[str]) -> str:
    return f"The headings found are {display.listed([quoted(heading) for heading in headings], _HEADINGS_SHOWN)}"


def _likeliest_headings(data: bytes) -> _Header:
    """The first of the top lines that have the most cells."""
    lines = data[:_HEADER_LENGTH].decode(errors="ignore").splitlines()[:_HEADER_WITHIN]
    candidates = (
        _Header(number, delimiter, [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))])
        for number, line in enumerate(lines, 1)
        for delimiter in _DELIMITERS
        if any(map(str.isalpha, line))
    )
    return max(candidates, key=lambda header: len(header.headings), default=_Header(1, ",", []))


def _find_header(lines: Iterable[str], is_header: Callable[[list[str]], bool]) -> _Header | None:
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        if _SEPARATOR_LINE.match(line):
            continue
        known = []
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:_HEADER_LENGTH]], delimiter=delimiter, skipinitialspace=True))
            if len(cells) > 1 and is_header([cell.strip() for cell in cells]):
                known.append(_Header(number, delimiter, [cell.strip() for cell in cells]))
        if known:
            return max(known, key=lambda header: len(header.headings))
    return None


def _tabs_for_spaces(data: bytes, is_header: Callable[[list[str]], bool]) -> bytes:
    """Turn a table that is aligned with spaces into one with tabs.

    Each cell starts under its heading, so an empty one shifts no other. With no such header, nothing is left.
    """
    text = data[: limits.YAML_BYTES + 1].decode(errors="ignore")
    lines = text.splitlines() if len(data) <= limits.YAML_BYTES else []
    for header in lines[:_HEADER_WITHIN]:
        headings = list(re.finditer(r"\S+(?: \S+)*", header[:_HEADER_LENGTH]))
        if is_header([heading[0] for heading in headings]):
            starts = [0, *(heading.start() for heading in headings[1:]), None]
            return "\n".join(
                "\t".join(line[start:end].strip() for start, end in pairwise(starts)) for line in lines
            ).encode()
    return b""


def _read_rows(lines: Iterable[str], header: _Header, file: str) -> CsvTable:
    rows, numbers = [], []
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if not _is_filler(row, header.headings):
                rows.append(_as_wide_as(row, len(header.headings)))
                numbers.append(header.line + reader.line_num)
    except BadValue as error:
        raise bad_input(Place(file, header.line + reader.line_num), error) from None
    except csv.Error as error:
        raise bad_input(Place(file, header.line + reader.line_num), str(error)) from None
    totals = []
    for end in (0, -1):
        while rows and _TOTALS.intersection(map(column_key, rows[end])):
            del rows[end]
            totals.append(numbers.pop(end))
    if not rows:
        raise bad_input(Place(file, header.line), "there are no rows under the header")
    if not any(map(str.isdigit, "".join(rows[0]))):
        message = "this row has no numbers"
        raise bad_input(Place(file, numbers[0]), message, "the header is one row, with any units in its headings")
    return CsvTable(
        file=file,
        delimiter=header.delimiter,
        header_line=header.line,
        headings=header.headings,
        lines=numbers,
        columns=list(zip(*rows, strict=True)),
        totals=sorted(totals),
    )


def _is_filler(row: list[str], headings: list[str]) -> bool:
    """Whether the row is blank, a comment, a code fence, a rule of dashes or the header again."""
    first = row[0].strip() if row else ""
    if (not first or first.startswith(("#", "```"))) and not "".join(row[1:]).strip():
        return True
    if first.startswith("--") and not "".join(row).strip("- "):
        return True
    return first == headings[0] and [cell.strip() for cell in row] == headings


def _as_wide_as(row: list[str], width: int) -> tuple[str, ...]:
    if "".join(row[width:]).strip():
        raise BadValue(f"this row has {len(row)} cells, and the header {width}", "quote a number with a comma")
    return tuple((row + [""] * width)[:width])
