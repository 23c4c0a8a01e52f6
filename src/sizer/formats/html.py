"""Blocks as one page, with no scripts and no outside requests."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sizer.formats import pools
from sizer.formats.blocks import Block, FillChart, as_document
from sizer.formats.forecast import steps_shown
from sizer.formats.phrases import when
from sizer.quantity import display
from sizer.quantity.display import printable
from sizer.results import Requested, RoleForecast, RolePlan, ServiceForecast

WIDTH, HEIGHT = 480, 200
LEFT, RIGHT, TOP, BOTTOM = 64, 450, 12, 172
_FRAME = {"WIDTH": WIDTH, "HEIGHT": HEIGHT, "LEFT": LEFT, "RIGHT": RIGHT, "TOP": TOP, "BOTTOM": BOTTOM}
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")  # Okabe and Ito's
_GREYS = {"other services": "#7b6fb0", "in no service": "#8b96a3", "on every host": "#3d4754"}
_MOST_HISTORY = 2  # times the forecast's own length
_ROOM_SHOWN = 2.5  # capacity far above demand is cut off, or it would flatten the demand


class Plot(NamedTuple):
    """A role's chart of load and capacity.

    In SVG's coordinates. `months` and `loads` are the axes' marks; `cut_off`, whether a line leaves the top.
    """

    demand: str
    capacity: str
    proposed: float | None
    runs_out: tuple[float, float] | None
    months: list[tuple[float, str]]
    loads: list[tuple[float, str]]
    cut_off: bool
    band: str
    history: str
    now: float


def plot(service: ServiceForecast, role: RoleForecast, start: str | None = None) -> Plot:
    """Lay out a role's chart of load and capacity.

    The axis is in the unit of the role's main input. Where it has none, it is in multiples of today's load.
    """
    months = max(1, service.months)
    demand = service.demand if service.months else service.demand * 2
    steps, end = steps_shown(role)
    history = [(month, load) for month, load in service.history or () if month >= -_MOST_HISTORY * max(months, 12)]
    first = min((month for month, _ in history), default=0)
    capacities = [step.capacity for step in steps if step.capacity is not None]
    band = (role.band or []) * (1 if service.months else 2)
    heaviest = max([*demand, *(high for _, high in band)])
    highest = max([heaviest, *capacities, role.proposed_capacity or 0])
    highest_shown = min(highest, _ROOM_SHOWN * heaviest)
    today, sign = (role.main_load.today, "") if role.main_load else (1, "×")
    between_marks = _round_up(highest_shown * today / 4) / today
    marks = math.floor(highest_shown / between_marks) + 1
    top = between_marks * marks

    def x(month: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (month - first) / (months - first), 1)

    def y(load: float | None) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * min(top if load is None else load, top) / top, 1)

    step_ends = [*(step.month for step in steps[1:]), months if end is None else end]
    stairs = [
        f"{x(month)},{y(step.capacity)}"
        for step, until in zip(steps, step_ends, strict=False)
        for month in (step.month, until)
    ]
    months_apart = next(
        apart for apart in (1, 2, 3, 6, 12, 24, 60, 120, 240, 600) if (months - first) / apart <= (5 if start else 8)
    )
    marked = range(math.ceil(first / months_apart) * months_apart, service.months + 1, months_apart)
    runs_out = role.runs_out_month
    upper = [high for _, high in band] or demand
    outline = [*enumerate(upper), *reversed(list(enumerate(low for low, _ in band)))] if band else []
    return Plot(
        demand=" ".join(f"{x(month)},{y(load)}" for month, load in enumerate(demand)),
        capacity=" ".join(stairs),
        proposed=y(role.proposed_capacity) if role.proposed else None,
        runs_out=None if runs_out is None else (x(runs_out), y(upper[runs_out])),
        months=[(x(month), when(start, month).removeprefix("month ")) for month in marked],
        loads=[
            (y(between_marks * mark), display.rough(between_marks * mark * today) + sign) for mark in range(marks + 1)
        ],
        cut_off=highest > top or len(capacities) < len(steps),
        band=" ".join(f"{x(month)},{y(load)}" for month, load in outline),
        history=" ".join(f"{x(month)},{y(load)}" for month, load in history),
        now=x(0),
    )


class AutoscalePlot(NamedTuple):
    """An autoscaled role's chart.

    In SVG's coordinates, with vCPU up the side. `times` and `loads` are the axes' marks.
    """

    load: str
    capacity: str
    times: list[tuple[float, str]]
    loads: list[tuple[float, str]]


def plot_autoscaler(role: RolePlan) -> AutoscalePlot:
    replay = role.autoscale_replay
    assert replay is not None
    parts, between_marks = len(replay.nodes), _round_up(role.nodes * role.vcpu / 5)
    marks = math.ceil(role.nodes * role.vcpu / between_marks)

    def x(part: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * part / parts, 1)

    def y(vcpu: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * vcpu / (between_marks * marks), 1)

    stairs = ((x(part + end), y(nodes * role.vcpu)) for part, nodes in enumerate(replay.nodes) for end in (0, 1))
    seconds = parts * replay.step_seconds
    unit, name = (86_400, "d") if seconds > 2 * 86_400 else (3600, "h")
    ago = range(0, int(seconds / unit) + 1, max(1, int(_round_up(seconds / unit / 8))))
    return AutoscalePlot(
        load=" ".join(f"{x(part + 0.5)},{y(vcpu)}" for part, vcpu in enumerate(replay.load_vcpu)),
        capacity=" ".join(f"{across},{up}" for across, up in stairs),
        times=[
            (x(parts - months * unit / replay.step_seconds), f"−{months} {name}" if months else "end") for months in ago
        ],
        loads=[(y(between_marks * mark), display.rough(between_marks * mark)) for mark in range(marks + 1)],
    )


class FillBar(NamedTuple):
    """A bar that shows how full a pool is. Each of its `parts` has a name, and its width as a percentage."""

    amount: str
    state: str
    share: str
    parts: list[tuple[str, float]]


def plot_fill(chart: FillChart) -> tuple[list[FillBar], dict[str, str]]:
    """The bars, and the colour of each name in them. The smaller services share one."""
    largest: dict[str, float] = {}
    for use in chart.states.values():
        for requested in use.requested_by:
            if requested.service:
                shares = (
                    requested.vcpu / (use.capacity.vcpu or 1),
                    requested.memory_mib / (use.capacity.memory_mib or 1),
                )
                largest[requested.service] = max(*shares, largest.get(requested.service, 0))
    colours = dict(zip(sorted(largest, key=lambda name: -largest[name]), _COLOURS, strict=False))

    def name_of(requested: Requested) -> str:
        if requested.service:
            return requested.service if requested.service in colours else "other services"
        return "on every host" if requested.on_each_host else "in no service"

    bars = []
    for key, amount in pools.AMOUNTS.items():
        for state, use in chart.states.items():
            if (share := pools.shares(use).get(key)) is not None:
                widths = dict.fromkeys([*colours, *_GREYS], 0.0)
                for requested in use.requested_by:
                    widths[name_of(requested)] += (
                        100 * getattr(requested, key) / getattr(use.capacity, key) / max(1, share)
                    )
                parts = [(name, round(width, 2)) for name, width in widths.items() if width]
                bars.append(FillBar(display.capitalized(amount), state, f"{share:.0%}", parts))
    drawn = {name for bar in bars for name, _ in bar.parts}
    return bars, {name: colour for name, colour in (colours | _GREYS).items() if name in drawn}


def _round_up(least: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)


def draw(blocks: Iterable[Block]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["numeric"] = lambda column, table: "number" if table.is_numeric(column) else ""
    kinds = [(type(block).__name__, block) for block in as_document(blocks)]
    return environment.get_template("report.html").render(
        blocks=kinds, plot=plot, plot_autoscaler=plot_autoscaler, plot_fill=plot_fill, frame=_FRAME
    )
