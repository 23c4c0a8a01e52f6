"""What `observe` found, for a person at a terminal."""

import math
from collections.abc import Iterator
from typing import TextIO

from rich.table import Column, Table

from sizer.formats import phrases
from sizer.formats.screen import Screen, draw_labelled, draw_notes, draw_warnings
from sizer.model.growth import LEAST_DAYS
from sizer.quantity import display, times
from sizer.results import Observed, ObservedSummary, ServiceObserved

_BLOCKS = " ▁▂▃▄▅▆▇█"


def observed_table(result: Observed, stream: TextIO | None) -> str:
    screen = Screen(stream)
    for name, service in result.services.items():
        screen.gap()
        screen.label(name, phrases.span_seen(service.seen), styles=("bold", ""), gap=3)
        _peaks(screen, service)
        lines = [*_findings(service.seen), ("changed", _changes(service.before, service.seen))]
        draw_labelled(screen, lines)
        draw_warnings(screen, service)
        draw_notes(screen, [note.message for note in service.notes])
    screen.gap()
    screen.say(f"wrote {result.path}; commit it with the workload")
    return str(screen)


def _peaks(screen: Screen, service: ServiceObserved) -> None:
    grid = Table.grid(*(Column(overflow="fold") for _ in range(4)), padding=(0, 2))
    for name, peak in service.seen.peaks.items():
        line = screen.text(_sparkline(service.outlines[name], screen.width // 4), "cyan")
        grid.add_row(screen.text(name), line, screen.text(peak.value, "bold"), screen.text(times.shown(peak.at)))
    screen.draw(grid, indent=2)


def _sparkline(shares: list[float], width: int) -> str:
    """Each block is the highest of the parts that it stands for, so that no peak is lost."""
    size = math.ceil(len(shares) / width)
    highest = (max(shares[start : start + size]) for start in range(0, len(shares), size))
    return "".join(_BLOCKS[math.ceil(share * (len(_BLOCKS) - 1))] for share in highest)


def _findings(seen: ObservedSummary) -> Iterator[tuple[str, str]]:
    trend = (
        f"unknown, with under {LEAST_DAYS} days of load"
        if seen.yearly_trend is None
        else f"{_trend(seen)}, by weekly peaks"
    )
    yield "trend", trend
    for role, factor in seen.cpu_factors.items():
        yield "cpu", f"{role} spends {display.digits(factor, 3)} × what the profile says; plans are corrected"


def _trend(seen: ObservedSummary) -> str:
    return "none" if seen.yearly_trend is None else f"{seen.yearly_trend:+,.0%} a year"


def _changes(before: ObservedSummary | None, after: ObservedSummary) -> str:
    if before is None:
        return "there is no earlier file to compare with"

    def figures(seen: ObservedSummary) -> dict[str, str]:
        factors = {f"cpu of {role}": f"{display.digits(factor, 3)} ×" for role, factor in seen.cpu_factors.items()}
        return {name: peak.value for name, peak in seen.peaks.items()} | {"trend": _trend(seen)} | factors

    old, new = figures(before), figures(after)
    changes = [
        f"{key} {old.get(key, 'none')} → {new.get(key, 'none')}" for key in new | old if old.get(key) != new.get(key)
    ]
    return f"{'; '.join(changes) or 'nothing'}, since the history to {before.end[:10]}"
