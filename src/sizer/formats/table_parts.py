"""What several of the terminal's tables draw alike."""

from collections.abc import Iterable

from sizer.formats import phrases
from sizer.formats.screen import Screen
from sizer.results.plan import Remarked


def draw_warnings(screen: Screen, service: Remarked) -> None:
    for warning in service.warnings:
        label = "warning (accepted):" if warning.code in service.accept else "warning:"
        screen.label(label, phrases.remark(warning), styles=("bold yellow", ""), indent=2)


def draw_notes(screen: Screen, messages: Iterable[str], indent: int = 2) -> None:
    screen.columns(((screen.text("note:", "dim"), screen.text(message, "dim")) for message in messages), indent=indent)
