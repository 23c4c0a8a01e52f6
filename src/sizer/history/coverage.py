"""What a history really covers: what is ignored, what is missing, and how coarse it is."""

import numpy as np

from sizer.errors import bad_input
from sizer.history.series import PARTIAL, Findings, Series
from sizer.quantity import display, times
from sizer.quantity.units import DURATION
from sizer.workload.requests import Request

_COARSE_SECONDS = 15 * 60
_MANY_GAPS = 0.1  # of the window


def span(seconds: float) -> str:
    return display.amount(round(seconds), DURATION, 3)


def usable(series: Series, request: Request, findings: Findings) -> Series:
    """With no ignored row, and no gap in any load."""
    for name, values in series.values.items():
        if np.isnan(values).all():
            raise bad_input(
                request.named.get(name, request.node).key_place, f"{name} has no numbers in {series.source}"
            )
    series = series.only(~np.isnan(np.array(list(series.loads.values()))).all(axis=0))
    _remark_on_gaps(series, findings)
    if series.step > _COARSE_SECONDS:
        message = f"a step of {span(series.step)} is too coarse to show a short peak"
        findings.note("coarse-step", f"{message}, unless each value is the highest of its step")
    series = _without_ignored(series, request, findings)
    filled = {}
    for name, values in series.loads.items():
        known = ~np.isnan(values)
        if not known.any():
            raise bad_input(request.node.at("ignore").key_place, f"ignore: it leaves nothing of {name}")
        filled[name] = np.where(known, values, np.interp(series.times, series.times[known], values[known]))
    return series._replace(values=series.values | filled)


def _remark_on_gaps(series: Series, findings: Findings) -> None:
    def say(share: float, message: str) -> None:
        if share > _MANY_GAPS:
            findings.warn(PARTIAL, message)
        else:
            findings.note("gaps", message)

    whole = series.times[-1] - series.times[0] + series.step
    missing = np.diff(series.times) - series.step
    missing[missing < series.step / 2] = 0
    if missing.any():
        longest, gaps = int(missing.argmax()), display.counted(int(np.count_nonzero(missing)), "gap")
        where = f"the longest is {span(missing[longest])}, after {times.shown(series.time(longest))}"
        say(
            missing.sum() / whole,
            f"a peak may be missing: there is no data for {span(missing.sum())}, in {gaps}; {where}",
        )
    for name, values in series.loads.items():
        if lacking := int(np.isnan(values).sum()):
            message = f"{name} has gaps of {span(lacking * series.step)} in all, which are filled in from either side"
            say(lacking / len(values), message)


def _without_ignored(series: Series, request: Request, findings: Findings) -> Series:
    kept = np.ones(len(series.times), dtype=bool)
    for first, last in request.spec.ignore:
        kept &= (series.times < first) | (series.times > last)
    if not kept.any():
        raise bad_input(request.node.at("ignore").key_place, "ignore: it leaves nothing of the history")
    if request.spec.ignore:
        left_out = span(np.count_nonzero(~kept) * series.step) if not kept.all() else "none"
        findings.note("ignored", f"`ignore` leaves out {left_out} of the history")
    return series.only(kept)
