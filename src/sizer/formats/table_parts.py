"""What several of the terminal's tables draw alike."""

from collections import Counter
from collections.abc import Iterable, Mapping

from rich.bar import Bar
from rich.table import Column, Table

from sizer.formats import phrases
from sizer.formats.load_phrases import load_lines
from sizer.formats.screen import Screen
from sizer.results.plan import Constraint, Plan, Remarked, ServicePlan

HEADING = ("bold", "")
_NEARLY_FULL = 0.85


def draw_labelled(screen: Screen, lines: Iterable[tuple[str, str]], indent: int = 2) -> None:
    screen.columns(((screen.text(f"{label}:"), screen.text(text)) for label, text in lines), indent=indent)


def draw_warnings(screen: Screen, service: Remarked) -> None:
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
