"""Blocks for a terminal, laid out by rich. Text goes in as `rich.text.Text`, and so is never read as markup."""

import os
import re
from collections.abc import Iterable
from io import StringIO
from typing import NamedTuple, TextIO

import rich.bar
import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding

from sizer.formats.blocks import Bar, Block, Gap, Heading, Items, Table, Text, as_summary
from sizer.quantity.display import printable

NARROWEST, PIPED, WIDEST = 60, 80, 120
_STYLES = {"": "", "strong": "bold", "good": "bold green", "bad": "bold red", "warning": "yellow", "quiet": "dim"}
_BAR, _GUTTER, _NEARLY_FULL = 20, 2, 0.85
# The spaces inside an amount, such as `4 × 8 vCPU` or `month 24`, at which a line mustn't break.
_INSIDE_AN_AMOUNT = re.compile(r"(?<=[0-9]) (?=× |vCPU|[kMGT]i?[Bb])|(?<=[0-9] ×) |(?<=month) (?=[0-9])")
_GLUE = "\ue000"  # it stands for such a space until lines are broken, since rich would break at a no-break space


def draw(blocks: Iterable[Block], stream: TextIO | None = None) -> str:
    """Draw the blocks as text, as wide and as colourful as `stream` allows. For a file, there is no stream."""
    real = Console(file=stream or StringIO())
    width = max(NARROWEST, min(real.width if real.file.isatty() or os.environ.get("COLUMNS") else PIPED, WIDEST))
    has_colour = bool(stream and real.color_system and not real.no_color and not real.legacy_windows)
    drawn = StringIO()
    console = Console(
        file=drawn,
        width=width,
        height=1,
        color_system="standard" if has_colour else None,
        force_terminal=has_colour,
        force_jupyter=False,
        legacy_windows=False,
    )
    waiting: list[Table] = []  # the columns that didn't fit, which follow at the next gap
    for block in (*as_summary(blocks), Gap()):
        match block:
            case Heading(text, aside):
                console.print(_text(text, "bold") + _text(f"  {aside}", "dim"))
            case Text(text, style):
                console.print(_text(text, _STYLES[style]))
            case Items(lines) if lines:
                console.print(Padding.indent(_grid(Table((), [("-", line) for line in lines]), width - 2, 1), 2))
            case Table(_, rows) if rows:
                main, *others = _split(block, width)
                console.print(_grid(main, width, _GUTTER))
                waiting += others
            case Gap():
                console.line()
                while waiting:
                    console.print(_grid(waiting.pop(0), width, _GUTTER), "")
    lines = "\n".join(line.rstrip(" ") for line in drawn.getvalue().replace(_GLUE, " ").splitlines())
    return re.sub("\n{3,}", "\n\n", lines).strip("\n") + "\n"


def _text(text: str, style: str = "") -> rich.text.Text:
    return rich.text.Text.assemble((_glued(text), style), overflow="fold")


def _glued(text: str) -> str:
    return _INSIDE_AN_AMOUNT.sub(_GLUE, printable(text))


class _Column(NamedTuple):
    """The widths of a column's heading, of its widest cell and of its longest word."""

    heading: int
    cell: int
    word: int

    @property
    def unwrapped(self) -> int:
        return max(self.heading, self.cell)


def _columns(table: Table) -> list[_Column]:
    columns = []
    for index, cells in enumerate(zip(*table.rows, strict=True)):
        heading = _glued(table.headings[index]) if table.headings else ""
        texts = {_glued(str(cell)) for cell in cells}
        widest = _BAR + 6 if any(isinstance(cell, Bar) for cell in cells) else max(map(cell_len, texts))
        longest_word = max(cell_len(word) for text in (heading, *texts) for word in text.split(" "))
        columns.append(_Column(cell_len(heading), widest, longest_word))
    return columns


def _split(table: Table, width: int) -> list[Table]:
    """Return the table without the columns that don't fit, and then further tables that have those.

    The secondary columns leave before any cell wraps. The last columns leave before any word breaks.
    """
    columns = _columns(table)
    kept = list(range(len(columns)))

    def fits(widths: Iterable[int]) -> bool:
        return sum(widths) + _GUTTER * (len(kept) - 1) <= width

    for heading in table.secondary:
        if heading in table.headings and len(kept) > 2 and not fits(columns[index].unwrapped for index in kept):
            kept.remove(table.headings.index(heading))
    while table.headings and len(kept) > 3 and not fits(min(columns[index].word, width // 2) for index in kept):
        kept.pop()
    if len(kept) == len(columns):
        return [table]
    rest = table.only([0, *(index for index in range(len(columns)) if index not in kept)])
    rest = rest._replace(rows=[row for row in rest.rows if any(row[1:])])
    return [table.only(kept), *_split(rest, width)]


def _widths(columns: list[_Column], room: int) -> list[int]:
    """Return each column's width. Headings wrap first, then cells between words, and words break last."""
    widths = [min(room, column.unwrapped) for column in columns]
    words = [min(column.word, room // 2) for column in columns]  # one long name mustn't squeeze out all the others

    def slack(index: int) -> tuple[bool, bool, int]:
        return widths[index] > words[index], widths[index] > columns[index].cell, widths[index]

    while sum(widths) > room:
        widths[max(range(len(widths)), key=slack)] -= 1
    return widths


def _grid(table: Table, width: int, gutter: int) -> rich.table.Table:
    columns = _columns(table)
    grid = rich.table.Table.grid(padding=(0, gutter, 0, 0))
    for index, most in enumerate(_widths(columns, width - gutter * (len(columns) - 1))):
        grid.add_column(justify="right" if table.is_numeric(index) else "left", max_width=most)
    if table.headings:
        grid.add_row(*(_text(heading, "bold") for heading in table.headings))
    for row in table.rows:
        grid.add_row(*(_bar(cell) if isinstance(cell, Bar) else _text(cell) for cell in row))
    return grid


def _bar(cell: Bar) -> RenderableType:
    colour = "yellow" if cell.share > _NEARLY_FULL else "green"
    if cell.share > 1:
        colour = "red"
    grid = rich.table.Table.grid(rich.table.Column(width=5, justify="right"), "", "")
    grid.add_row(f"{cell}", " ", rich.bar.Bar(1, 0, cell.share, width=_BAR, color=colour))
    return grid
