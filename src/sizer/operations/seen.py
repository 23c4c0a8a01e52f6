"""A service's history, as results show it."""

from sizer.model.history import History
from sizer.model.profile import Profile
from sizer.quantity import display, times
from sizer.quantity.units import DURATION, Number
from sizer.results.plan import Peak, Seen


def seen(history: History, profile: Profile) -> Seen:
    peaks = history.peaks
    return Seen(
        source=history.source,
        start=history.start,
        end=history.end,
        step_seconds=display.json_number(history.step),
        peaks={name: Peak(profile.inputs[name].show(peak.inputs[name]), peak.at) for name, peak in peaks.items()},
        yearly_trend=round(history.trend.yearly_rate, 4) if history.trend else None,
        cpu_factors={role: round(float(cost.factor), 3) for role, cost in history.costs.items()},
    )


def past_loads(history: History) -> list[tuple[float, float]]:
    """The middle of each part of the outline, in months before its end, and that part's peak."""
    months = 12 * times.seconds_between(history.start, history.end) / times.YEAR
    parts = len(history.outline)
    return [(round(months * ((part + 0.5) / parts - 1), 3), load) for part, load in enumerate(history.outline) if load]


def outdated(history: History, max_age: Number) -> str | None:
    age = round(times.now() - times.seconds_of(times.read_time(history.end)))
    if age <= max_age:
        return None
    old, allowed = display.amount(age, DURATION, 3), display.amount(max_age, DURATION, 3)
    return f"its history ended {old} ago, on {history.end[:10]}, and --max-age is {allowed}; run `sizer observe` again"
