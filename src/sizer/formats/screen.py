"""Text for a terminal, laid out by rich. Users' text goes in as `Text`, and so is never read as markup."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from io import StringIO
from typing import TextIO

from rich.bar import Bar
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from sizer.formats import phrases
from sizer.formats.phrases import load_lines
from sizer.quantity.display import printable
from sizer.results import Constraint, Noticed, Plan, ServicePlan

NARROWEST, PIPED, WIDEST = 60, 80, 120
# The spaces inside an amount, such as `4 × 8 vCPU` or `month 24`.
_INSIDE_AN_AMOUNT = re.compile(r"(?<=[0-9]) (?=[×x] |vCPU|[kMGT]i?[Bb])|(?<=[0-9] [×x]) |(?<=month) (?=[0-9])")
_GLUE = "\ue000"  # stands for such a space until lines are broken; rich would break at a no-break space
HEADING = ("bold", "")
_NEARLY_FULL = 0.85


class Screen:
    """Gathers what is drawn, as wide and as coloured as `stream` allows. For a file, `stream` is None."""

    def __init__(self, stream: TextIO | None) -> None:
        real = Console(file=stream or StringIO())
        width = real.width if real.file.isatty() or os.environ.get("COLUMNS") else PIPED
        has_colour = bool(stream and real.color_system and not real.no_color and not real.legacy_windows)
        self.width = max(NARROWEST, min(width, WIDEST))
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
        return "".join(f"{line.rstrip(' ')}\n" for line in drawn.splitlines())

    def text(self, text: str, style: str = "") -> Text:
        return Text.assemble((_INSIDE_AN_AMOUNT.sub(_GLUE, printable(text)), style), overflow="fold")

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


def draw_labelled(screen: Screen, lines: Iterable[tuple[str, str]], indent: int = 2) -> None:
    screen.columns(((screen.text(f"{label}:"), screen.text(text)) for label, text in lines), indent=indent)


def draw_warnings(screen: Screen, service: Noticed) -> None:
    for warning in service.warnings:
        label = "warning (accepted):" if warning.code in service.accept else "warning:"
        screen.label(label, phrases.remark(warning), styles=("bold yellow", ""), indent=2)


def draw_notes(screen: Screen, messages: Iterable[str], indent: int = 2) -> None:
    screen.columns(((screen.text("note:", "dim"), screen.text(message, "dim")) for message in messages), indent=indent)


def draw_utilization(
    screen: Screen, constraints: Mapping[str, Constraint], *, survive: str, binds: str | None, indent: int
) -> None:
    """A bar for each rule that has a share, and then a line for each other rule. Nearly idle ones share a line."""
    bars = Table(
        Column("", overflow="fold"),
        Column("normal", justify="right"),
        Column(phrases.LOST[survive], width=screen.width // 4),
        Column("", justify="right"),
        box=None,
        header_style="dim",
        pad_edge=False,
    )
    shown, idle = phrases.without_idle(constraints, binds)
    details = []
    for name, constraint in shown.items():
        label = screen.text(f"{name} ◀" if name == binds else name)
        normal, after = screen.text(phrases.share(constraint.utilization)), constraint.utilization_after_failure
        if constraint.detail:
            details.append((label, screen.text(constraint.detail)))
        elif after is None:
            bars.add_row(label, normal, screen.text("no node is left", "red"))
        else:
            colour = "red" if after > 1 else "yellow" if after > _NEARLY_FULL else "green"
            bars.add_row(label, normal, Bar(1, 0, after, color=colour), screen.text(phrases.share(after)))
    if bars.row_count:
        screen.draw(bars, indent)
    screen.columns(details, indent=indent, gap=2)
    if idle:
        screen.say(idle, "dim", indent=indent)


def draw_heading(screen: Screen, result: Plan) -> str:
    """Gives the policy that most services have, which is said here and not again."""
    [(usual_policy, _)] = Counter(map(phrases.policy, result.services.values())).most_common(1)
    scenario = f"; {result.scenario} alone" if result.scenario else ""
    screen.label(result.name, usual_policy + scenario, styles=HEADING, gap=3)
    return usual_policy


def draw_service_heading(screen: Screen, name: str, service: ServicePlan, usual_policy: str) -> None:
    screen.gap()
    screen.label(name, phrases.product(service), styles=HEADING, gap=3)
    if (policy := phrases.policy(service)) != usual_policy:
        screen.say(policy, indent=2)
    draw_labelled(screen, load_lines(service))
