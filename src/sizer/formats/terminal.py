"""Blocks for a terminal, laid out by rich. Text goes in as `rich.text.Text`, and so is never read as markup."""

import os
import re
from collections.abc import Iterable
from io import StringIO
from typing import TextIO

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
    for block in as_summary(blocks):
        match block:
            case Heading(text, aside):
                console.print(_text(text, "bold") + _text(f"  {aside}", "dim"))
            case Text(text, style):
                console.print(_text(text, _STYLES[style]))
            case Items(lines) if lines:
                console.print(Padding.indent(_table(Table((), [("-", line) for line in lines]), width - 2, 1), 2))
            case Table(_, rows) if rows:
                console.print(_table(block, width, _GUTTER))
            case Gap():
                console.line()
    lines = "\n".join(line.rstrip(" ") for line in drawn.getvalue().replace(_GLUE, " ").splitlines())
    return re.sub("\n{3,}", "\n\n", lines).strip("\n") + "\n"


def _text(text: str, style: str = "") -> rich.text.Text:
    return rich.text.Text.assemble((_INSIDE_AN_AMOUNT.sub(_GLUE, printable(text)), style), overflow="fold")


def _table(table: Table, width: int, gutter: int) -> rich.table.Table:
    headings = [[_text(heading, "bold") for heading in table.headings]] if table.headings else []
    rows = [[_text(str(cell)) for cell in row] for row in table.rows]
    columns, room = range(len(rows[0])), width - gutter * (len(rows[0]) - 1)
    bars = {index for row in table.rows for index, cell in enumerate(row) if isinstance(cell, Bar)}
    cells = [_BAR + 6 if index in bars else max(row[index].cell_len for row in rows) for index in columns]
    words = [max(cell_len(word) for row in headings + rows for word in row[at].plain.split(" ")) for at in columns]
    if len(columns) > 3 and sum(words) > room:
        return _table(_as_records(table), width, gutter)
    # rich would break a word in any column. So headings wrap first, then cells between words, and words last.
    widths = [min(room, max([cells[index], *(row[index].cell_len for row in headings)])) for index in columns]
    words = [min(word, room // 2) for word in words]  # one long name mustn't squeeze out every other column
    while sum(widths) > room:
        widths[max(columns, key=lambda at: (widths[at] > words[at], widths[at] > cells[at], widths[at]))] -= 1
    grid = rich.table.Table.grid(padding=(0, gutter, 0, 0))
    for index in columns:
        grid.add_column(justify="right" if table.is_numeric(index) else "left", max_width=widths[index])
    for texts in headings:
        grid.add_row(*texts)
    for texts, row in zip(rows, table.rows, strict=True):
        grid.add_row(*(_bar(cell) if isinstance(cell, Bar) else text for text, cell in zip(texts, row, strict=True)))
    return grid


def _as_records(table: Table) -> Table:
    """Return a table in which each row lists its cells, for columns that don't fit side by side."""
    rows = []
    for first, *rest in table.rows:
        cells = [f"{heading}: {cell}" for heading, cell in zip(table.headings[1:], rest, strict=True) if cell]
        rows.append((first, "; ".join(cells)))
    return Table((), rows)


def _bar(cell: Bar) -> RenderableType:
    colour = "yellow" if cell.share > _NEARLY_FULL else "green"
    if cell.share > 1:
        colour = "red"
    grid = rich.table.Table.grid(rich.table.Column(width=5, justify="right"), "", "")
    grid.add_row(f"{cell}", " ", rich.bar.Bar(1, 0, cell.share, width=_BAR, color=colour))
    return grid
