"""A cost for each kind of demand, and how well those costs predict rows that they weren't fitted to."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from sizer.calibration.measurements import Demand, Floats, Measurements
from sizer.errors import bad_input

LIGHT_LOAD = 1 / 3  # of the busiest row
_LEAST_OWN_VARIATION = 0.02  # of a column, once the others have explained all that they can
_NEGLIGIBLE = 1e-6  # of the busiest row
_LEAVE_ONE_OUT_UP_TO = 200
_FOLDS = 10


class Costs(NamedTuple):
    """What a node uses with no load, and for one unit of each demand."""

    fixed: float
    per_unit: Floats


class Fit(NamedTuple):
    """The costs, and their errors as shares, on rows that they weren't fitted to."""

    measurements: Measurements
    cpu: Costs
    has_idle_term: bool
    memory: Costs | None
    median_error: float
    worst_error: float
    method: str


def fit(measurements: Measurements) -> Fit:
    busy = measurements.busy
    amounts = np.column_stack([demand.values for demand in measurements.demands])
    _require_evidence(measurements, amounts)
    with_idle = np.column_stack([amounts, np.ones(len(busy))])
    # Near saturation, an idle term would swallow the cost of whatever demand is steadiest.
    has_idle = (
        busy.min() <= LIGHT_LOAD * busy.max()
        and len(busy) >= _rows_needed(with_idle.shape[1])
        and not _entangled(with_idle)
    )
    matrix = with_idle if has_idle else amounts
    costs = _solve(matrix, busy)
    if not costs[: amounts.shape[1]].any():
        raise bad_input(measurements.place, "CPU doesn't rise with any demand; test at both lighter and heavier loads")
    errors, method = _cross_validate(matrix, busy)
    return Fit(
        measurements=measurements,
        cpu=Costs(fixed=float(costs[-1]) if has_idle else 0.0, per_unit=costs[: amounts.shape[1]]),
        has_idle_term=bool(has_idle),
        memory=None if measurements.memory is None else _fit_memory(with_idle, measurements.memory),
        median_error=float(np.median(errors)),
        worst_error=float(errors.max()),
        method=method,
    )


def _rows_needed(terms: int) -> int:
    return max(terms + 2, 2 * terms)


def _require_evidence(measurements: Measurements, amounts: Floats) -> None:
    place, demands = measurements.place, measurements.demands
    rows, needed = int(np.count_nonzero(measurements.busy)), _rows_needed(len(demands))
    if rows < needed:
        message = f"{rows} busy rows are too few to fit and check {len(demands)} kinds of demand"
        raise bad_input(place, f"{message}; run at least {needed - rows} more, each with another mix of load")
    for demand in demands:
        if not demand.values.any():
            message = f"{demand.name} is zero in every row, so its cost can't be measured"
            raise bad_input(place, f"{message}; run a test that has some, or pass --ignore {demand.name}")
    if group := _entangled(amounts):
        raise bad_input(place, _inseparable([demands[index] for index in group]))


def _inseparable(demands: list[Demand]) -> str:
    *others, last = (demand.name for demand in demands)
    return (
        f"{', '.join(others)} and {last} move together, so their costs can't be told apart; run a further test "
        f"that raises {last} while {' and '.join(others)} {'stay' if len(others) > 1 else 'stays'} the same, "
        f"or pass --ignore {last}"
    )


def _entangled(matrix: Floats) -> list[int]:
    """A column that the others all but determine, with those others."""
    columns = np.asarray(np.linalg.qr(matrix / np.linalg.norm(matrix, axis=0), mode="r"))
    for index in reversed(range(matrix.shape[1] if matrix.shape[1] > 1 else 0)):
        others = np.delete(np.arange(matrix.shape[1]), index)
        weights = np.linalg.lstsq(columns[:, others], columns[:, index], rcond=None)[0]
        if np.linalg.norm(columns[:, others] @ weights - columns[:, index]) < _LEAST_OWN_VARIATION:
            weighty = others[np.abs(weights) > 0.1 * np.abs(weights).max()]
            return sorted([index, *map(int, weighty)])
    return []


def _solve(matrix: Floats, used: Floats) -> Floats:
    # Scaled, since requests and gigabits differ by many orders of magnitude.
    scale = np.where(matrix.any(axis=0), matrix.max(axis=0), 1)
    costs = nnls(matrix / scale, used, maxiter=100 * matrix.shape[1])[0]
    return np.asarray(np.where(costs > _NEGLIGIBLE * used.max(), costs / scale, 0), dtype=np.float64)


def _cross_validate(matrix: Floats, busy: Floats) -> tuple[Floats, str]:
    folds = len(busy) if len(busy) <= _LEAVE_ONE_OUT_UP_TO else _FOLDS
    predicted = np.zeros(len(busy))
    for fold in range(folds):
        held_out = np.arange(len(busy)) % folds == fold
        predicted[held_out] = matrix[held_out] @ _solve(matrix[~held_out], busy[~held_out])
    method = f"{'leave-one-out' if folds == len(busy) else f'{folds}-fold'} cross-validation on {len(busy):,} rows"
    return np.abs(predicted - busy)[busy > 0] / busy[busy > 0], method


def _fit_memory(with_fixed: Floats, memory: Floats) -> Costs:
    """Running out of memory is a crash, so the line is raised until no row is above it."""
    if _entangled(with_fixed) or not memory.any():
        return Costs(float(memory.max()), np.zeros(with_fixed.shape[1] - 1))
    costs = _solve(with_fixed, memory)
    return Costs(float(costs[-1] + max(0, (memory - with_fixed @ costs).max())), costs[:-1])
