"""The moments that a fleet must hold: those that no other exceeds in every series."""

from typing import NamedTuple

import numpy as np

from sizer import limits
from sizer.history.series import Findings, Series
from sizer.model.profile import Profile
from sizer.quantity import times
from sizer.reading.cells import Floats

_MERGED_ONE_BY_ONE = 400  # more than these are first merged by a grid
_FINEST_GRID = 256
_LONE = 2
_LEAST_DAYS = 3


class Group(NamedTuple):
    """Moments that are merged by their maxima. `row` is the heaviest of them."""

    row: int
    highest: Floats


def peak_moments(demands: Floats, findings: Findings) -> list[Group]:
    """`demands` has a row for each time. The result is in the order of time."""
    scale = np.where(demands.any(axis=0), demands.max(axis=0), 1)
    points, rows = demands / scale, np.arange(len(demands))
    grid = _FINEST_GRID
    while (kept := _unexceeded(points, _MERGED_ONE_BY_ONE)) is None:
        points, rows = _merged_by_grid(points, rows, grid)
        grid //= 2
    points, rows = points[kept], rows[kept]
    if len(rows) > limits.MOMENTS or grid < _FINEST_GRID:
        points, rows = _merged_nearest(points, rows)
        message = f"the peaks are merged into {len(rows)} moments, each a little heavier than any that happened"
        findings.note("merged-peaks", message)
    return [Group(int(rows[index]), points[index] * scale) for index in np.argsort(rows)]


def _unexceeded(points: Floats, most: int) -> list[int] | None:
    """None if there are more than `most`. Of equal points, the latest is kept."""
    left = np.argsort(points.sum(axis=1), kind="stable")[::-1]
    kept: list[int] = []
    while len(left) and len(kept) < most:
        kept.append(int(left[0]))
        left = left[(points[left] > points[left[0]]).any(axis=1)]
    return None if len(left) else kept


def _merged_by_grid(points: Floats, rows: np.ndarray, grid: int) -> tuple[Floats, np.ndarray]:
    order = np.argsort(-points.sum(axis=1), kind="stable")
    points, rows = points[order], rows[order]
    _, heaviest, cell = np.unique(np.ceil(points * grid), axis=0, return_index=True, return_inverse=True)
    merged = points[heaviest]
    np.maximum.at(merged, cell.ravel(), points)
    return merged, rows[heaviest]


def _merged_nearest(points: Floats, rows: np.ndarray) -> tuple[Floats, np.ndarray]:
    """Merges the two whose maxima would add the least to the heavier, until few enough are left."""
    points, real = points.copy(), points.sum(axis=1)
    is_left = np.ones(len(points), dtype=bool)

    def added_by_merging(one: int) -> Floats:
        added = np.maximum(points, points[one]).sum(axis=1) - np.maximum(real, real[one])
        return np.where(is_left & (np.arange(len(points)) != one), added, np.inf)

    added = np.array([added_by_merging(one) for one in range(len(points))])
    while is_left.sum() > limits.MOMENTS:
        lighter, heavier = sorted(divmod(int(added.argmin()), len(points)), key=lambda one: real[one])
        points[heavier] = np.maximum(points[heavier], points[lighter])
        is_left[lighter] = False
        added[lighter] = added[:, lighter] = np.inf
        added[heavier] = added[:, heavier] = added_by_merging(heavier)
    return points[is_left], rows[is_left]


def upper_convex_hull(first: Floats, second: Floats) -> set[int]:
    """The rows at which some weighted sum of two series is highest, by Quickhull."""
    points = np.column_stack([first / (first.max() or 1), second / (second.max() or 1)])
    rows = [int((points @ weights).argmax()) for weights in ([1, 1e-9], [1e-9, 1])]
    edges = [(rows[0], rows[1])]
    while edges and len(rows) < limits.MOMENTS:
        start, end = edges.pop(0)
        along = points[end] - points[start]
        beyond = (points - points[start]) @ [along[1], -along[0]]
        if beyond.max() > 1e-9:
            rows.append(furthest := int(beyond.argmax()))
            edges += [(start, furthest), (furthest, end)]
    return set(rows)


def warn_of_lone_peaks(series: Series, profile: Profile, findings: Findings) -> None:
    days, day_of_row = np.unique(series.times // times.DAY, return_inverse=True)
    for name, values in series.loads.items():
        if len(days) < _LEAST_DAYS or not profile.inputs[name].is_demand:
            continue
        daily = np.zeros(len(days))
        np.maximum.at(daily, day_of_row, values)
        second, highest = np.sort(daily)[-2:]
        if highest > _LONE * second:
            day = series.time(int(values.argmax()))[:10]
            how_high = f"{highest / second:,.1f} × any other day's peak" if second else "its only load"
            advice = f"if that was an attack or a test, add `ignore: [{day}/{day}]` to `observe`"
            findings.warn("lone-peak", f"{name} had {how_high} on {day}, and the plan is sized for it; {advice}")
