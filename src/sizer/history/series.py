"""Series of numbers on the same times, and what there is to say of them."""

import math
from collections.abc import Collection
from typing import NamedTuple, TypeVar

import numpy as np

from sizer.errors import bad_input
from sizer.quantity import times
from sizer.reading.cells import Floats, Mask
from sizer.results.plan import Remark
from sizer.workload.requests import CPU, Request

T = TypeVar("T")

PARTIAL = "partial-history"
_OUTLINE_PARTS = 60
_WHOLE_DAYS_FROM = 14


class Series(NamedTuple):
    """`times` are rising seconds since 1970, about `step` apart. `values` are in bytes and seconds, and a gap is NaN.

    A series is named by its input, or as `cpu.ROLE`.
    """

    source: str
    times: Floats
    step: float
    is_utc: bool
    values: dict[str, Floats]
    absent: Collection[str] = ()  # those that had no data at all, and count as zero

    @property
    def loads(self) -> dict[str, Floats]:
        return {name: values for name, values in self.values.items() if not name.startswith(f"{CPU}.")}

    def only(self, rows: Mask) -> "Series":
        values = {name: values[rows] for name, values in self.values.items()}
        return self._replace(times=self.times[rows], values=values)

    def time(self, row: int) -> str:
        return times.iso(self.times[row], is_utc=self.is_utc)


class Findings:
    """What is said of one service's history. It is kept in the observed file, so that every plan says it too."""

    def __init__(self) -> None:
        self.warnings: list[Remark] = []
        self.notes: list[Remark] = []

    def warn(self, code: str, message: str) -> None:
        if Remark(code, message) not in self.warnings:
            self.warnings.append(Remark(code, message))

    def note(self, code: str, message: str) -> None:
        if Remark(code, message) not in self.notes:
            self.notes.append(Remark(code, message))


def peaks_back_from_end(series: Series, values: Floats, width: float) -> Floats:
    """The peak in each period of this width, the newest first. It is 0 in one that has no rows."""
    periods = ((series.times[-1] - series.times) // width).astype(int)
    peaks = np.zeros(periods[0] + 1)
    np.maximum.at(peaks, periods, values)
    return peaks


def outline(series: Series, values: Floats) -> list[float]:
    """The peak in each of a few equal parts of the window, oldest first, as a share of the highest."""
    span = float(series.times[-1] - series.times[0]) + series.step
    unit = max(series.step, times.DAY if span >= _WHOLE_DAYS_FROM * times.DAY else 0)
    peaks = peaks_back_from_end(series, values, unit * math.ceil(span / _OUTLINE_PARTS / unit))
    return [round(float(share), 2) for share in peaks[::-1] / (peaks.max() or 1)]


def without_typed(named: dict[str, T], request: Request, findings: Findings) -> dict[str, T]:
    """An input that is typed isn't observed."""
    if typed := [name for name in named if name in request.typed]:
        findings.note("typed", f"typed under `inputs`, and so not observed: {', '.join(typed)}")
    kept = {name: value for name, value in named.items() if name not in typed}
    if not any(name in kept and input.is_demand for name, input in request.profile.inputs.items()):
        message = f"no demand of {request.service} is left to observe: each is typed, or has no query or column"
        raise bad_input(request.node.key_place, message)
    return kept
