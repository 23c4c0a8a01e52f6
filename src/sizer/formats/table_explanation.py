"""`--explain` and `--verbose`, for a terminal."""

from itertools import groupby

from sizer.formats import phrases
from sizer.formats.screen import Screen
from sizer.quantity import times
from sizer.results.plan import Reason, Step

MOST_LINES = 40  # so that a role, with its load and its notes, stays within 60
_WILLINGNESS = {"fleet": 0.5, "binding": 1, "rules": 0.7, "scenarios": 3, "figures": 0.5}  # to be cut


def draw_explanation(screen: Screen, reasons: list[Reason], indent: int) -> None:
    """What is too long is cut where it matters least: first among the scenarios, and last in the figures."""
    heights = [[screen.height(line.removeprefix("= "), indent + 2) for line in reason.lines] for reason in reasons]
    kept = [len(reason.lines) for reason in reasons]

    def height(index: int) -> int:
        return sum(heights[index][: kept[index]]) + (kept[index] < len(heights[index]))

    def gives_way(index: int) -> float:
        return height(index) * _WILLINGNESS[reasons[index].kind]

    headings = sum(screen.height(reason.heading, indent) for reason in reasons)
    while headings + sum(map(height, range(len(reasons)))) > MOST_LINES and any(kept):
        kept[max((index for index, count in enumerate(kept) if count), key=gives_way)] -= 1
    for reason, count in zip(reasons, kept, strict=True):
        screen.say(reason.heading, "bold", indent=indent)
        more = [f"and {len(reason.lines) - count:,} more; --verbose has them"] if count < len(reason.lines) else []
        _draw_lines(screen, [*reason.lines[:count], *more], indent)


def _draw_lines(screen: Screen, lines: list[str], indent: int) -> None:
    """Each has a sign in the margin, so that it is plain where a long one ends."""
    signs = ("=" if line.startswith("= ") else "-" for line in lines)
    texts = (screen.text(line.removeprefix("= ")) for line in lines)
    screen.columns(zip(map(screen.text, signs), texts, strict=True), indent=indent)


def draw_working(screen: Screen, title: str, steps: list[Step]) -> None:
    for (scenario, moment), in_case in groupby(steps, key=lambda step: (step.scenario, step.moment)):
        screen.gap()
        where = (f", in {scenario}" if scenario else "") + (f", at {times.shown(moment)}" if moment else "")
        screen.say(f"Working for {title}{where}", "bold")
        for step in in_case:
            label = screen.text(f"{step.kind} {step.name}: ", "cyan")
            one_line = label + screen.text(step.lines[0])
            if len(step.lines) == 1 and one_line.cell_len + 2 <= screen.width:
                screen.draw(one_line, indent=2)
            else:
                screen.draw(label, indent=2)
                _draw_lines(screen, step.lines, indent=4)
            if step.grade:
                screen.say(phrases.evidence(step), "dim", indent=6)
