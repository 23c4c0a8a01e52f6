"""Text for a terminal, laid out by rich. Users' text goes in as `Text`, and so is never read as markup."""

import os
import re
from collections.abc import Iterable
from io import StringIO
from typing import TextIO

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from sizer.formats.ascii import shows_unicode, to_ascii
from sizer.quantity.display import printable

NARROWEST, PIPED, WIDEST = 60, 80, 120
# The spaces inside an amount, such as `4 × 8 vCPU` or `month 24`.
_INSIDE_AN_AMOUNT = re.compile(r"(?<=[0-9]) (?=[×x] |vCPU|[kMGT]i?[Bb])|(?<=[0-9] [×x]) |(?<=month) (?=[0-9])")
_GLUE = "\ue000"  # stands for such a space until lines are broken; rich would break at a no-break space


class Screen:
    """Gathers what is drawn, as wide and as coloured as `stream` allows. For a file, `stream` is None."""

    def __init__(self, stream: TextIO | None) -> None:
        real = Console(file=stream or StringIO())
        width = real.width if real.file.isatty() or os.environ.get("COLUMNS") else PIPED
        has_colour = bool(stream and real.color_system and not real.no_color and not real.legacy_windows)
        self.width = max(NARROWEST, min(width, WIDEST))
        self._is_ascii = stream is not None and not shows_unicode(stream)
        self._drawn = StringIO()
        self._console = Console(
            file=self._drawn,
            width=self.width,
            height=1,
            color_system="standard" if has_colour else None,
            force_terminal=has_colour,
            force_jupyter=False,
            legacy_windows=False,
        )

    def __str__(self) -> str:
        drawn = self._drawn.getvalue().replace(_GLUE, " ")
        text = "".join(f"{line.rstrip(' ')}\n" for line in drawn.splitlines())
        return to_ascii(text) if self._is_ascii else text

    def text(self, text: str, style: str = "") -> Text:
        shown = to_ascii(printable(text)) if self._is_ascii else printable(text)
        return Text.assemble((_INSIDE_AN_AMOUNT.sub(_GLUE, shown), style), overflow="fold")

    def height(self, text: str, indent: int) -> int:
        """The lines that a paragraph would take."""
        return len(self.text(text).wrap(self._console, self.width - indent))

    def draw(self, drawing: RenderableType, indent: int = 0) -> None:
        self._console.print(Padding.indent(drawing, indent) if indent else drawing)

    def gap(self) -> None:
        if self._drawn.tell():
            self._console.line()

    def say(self, text: str, style: str = "", *, indent: int = 0) -> None:
        """A paragraph."""
        self.draw(self.text(text, style), indent)

    def label(
        self, label: str, text: str, *, styles: tuple[str, str] = ("", ""), indent: int = 0, gap: int = 1
    ) -> None:
        """A paragraph that hangs after a label."""
        self.columns([(self.text(label, styles[0]), self.text(text, styles[1]))], indent=indent, gap=gap)

    def columns(self, rows: Iterable[tuple[Text, Text]], *, indent: int = 0, gap: int = 1) -> None:
        """Labels, and a paragraph beside each."""
        grid = Table.grid(Column(max_width=self.width // 2, overflow="fold"), Column(overflow="fold"), padding=(0, gap))
        for label, text in rows:
            grid.add_row(label, text)
        if grid.row_count:
            self.draw(grid, indent)
