"""A cost for each kind of demand, and how well those costs predict rows that they weren't fitted to."""

from typing import NamedTuple

import numpy as np

from sizer.calibration.least_squares import entangled, rows_needed, shows_idle_cost, solve, with_constant
from sizer.calibration.measurements import Demand, Measurements
from sizer.calibration.screening import saturated_rows, wild_rows
from sizer.errors import InputError, Problem
from sizer.reading.cells import Floats

_LEAVE_ONE_OUT_UP_TO = 200
_FOLDS = 10
_UNLIKE = 1.5  # a demand's heavy rows over its light ones
_NOISE = 0.03  # of the mean CPU
_BETTER_THAN_THE_MEAN = 0.9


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
    wild_share: float
    follows_load: bool


def fit(measurements: Measurements) -> Fit:
    measurements, wild_share = _screened(measurements)
    amounts, busy = measurements.amounts, measurements.busy
    _require_evidence(measurements, amounts)
    with_idle, has_idle = with_constant(amounts), shows_idle_cost(amounts, busy)
    matrix = with_idle if has_idle else amounts
    costs = solve(matrix, busy)
    if not costs[: amounts.shape[1]].any():
        raise _refusal(measurements, "CPU doesn't rise with any demand; test at both lighter and heavier loads")
    errors, method = _cross_validate(matrix, busy)
    return Fit(
        measurements=measurements,
        cpu=Costs(fixed=float(costs[-1]) if has_idle else 0.0, per_unit=costs[: amounts.shape[1]]),
        has_idle_term=has_idle,
        memory=None if measurements.memory is None else _fit_memory(with_idle, measurements.memory),
        median_error=float(np.median(errors)),
        worst_error=float(errors.max()),
        method=method,
        wild_share=wild_share,
        follows_load=_follows_load(amounts, busy, matrix @ costs),
    )


def _screened(rows: Measurements) -> tuple[Measurements, float]:
    """The rows to fit, and the share of those below saturation that were wild."""
    if np.count_nonzero(rows.busy) < rows_needed(len(rows.demands)):
        return rows, 0
    rows = rows.without(saturated_rows(rows), "past saturation: CPU is pinned while the load rises")
    wild = wild_rows(rows)
    return rows.without(wild, "wild: far from the fit of the other rows"), float(wild.mean())


def _follows_load(amounts: Floats, busy: Floats, predicted: Floats) -> bool:
    """Whether the fit tells more than the mean would. Unlike mixes may all be as busy, and still tell their costs."""
    low, high = np.percentile(amounts, [5, 95], axis=0)
    has_unlike_mixes = amounts.shape[1] > 1 and (high > _UNLIKE * low).any()
    error = float(np.sqrt(np.mean((predicted - busy) ** 2)))
    return bool(has_unlike_mixes or error <= max(_NOISE * busy.mean(), _BETTER_THAN_THE_MEAN * busy.std()))


def _refusal(rows: Measurements, message: str) -> InputError:
    left_out = [remark for remark in rows.remarks if remark.startswith("left out: row")]
    return InputError(Problem(rows.place, text) for text in (message, *left_out))


def _require_evidence(measurements: Measurements, amounts: Floats) -> None:
    demands = measurements.demands
    rows, needed = int(np.count_nonzero(measurements.busy)), rows_needed(len(demands))
    if rows < needed:
        message = f"{rows} busy rows are too few to fit and check {len(demands)} kinds of demand"
        raise _refusal(measurements, f"{message}; run at least {needed - rows} more, each with another mix of load")
    for demand in demands:
        if not demand.values.any():
            message = f"{demand.name} is zero in every row, so its cost can't be measured"
            raise _refusal(measurements, f"{message}; run a test that has some, or pass --ignore {demand.name}")
    if group := entangled(amounts):
        raise _refusal(measurements, _inseparable([demands[index] for index in group]))


def _inseparable(demands: list[Demand]) -> str:
    *others, last = (demand.name for demand in demands)
    return (
        f"{', '.join(others)} and {last} move together, so their costs can't be told apart; run a further test "
        f"that raises {last} while {' and '.join(others)} {'stay' if len(others) > 1 else 'stays'} the same, "
        f"or pass --ignore {last}"
    )


def _cross_validate(matrix: Floats, busy: Floats) -> tuple[Floats, str]:
    folds = len(busy) if len(busy) <= _LEAVE_ONE_OUT_UP_TO else _FOLDS
    predicted = np.zeros(len(busy))
    for fold in range(folds):
        held_out = np.arange(len(busy)) % folds == fold
        predicted[held_out] = matrix[held_out] @ solve(matrix[~held_out], busy[~held_out])
    method = f"{'leave-one-out' if folds == len(busy) else f'{folds}-fold'} cross-validation on {len(busy):,} rows"
    return np.abs(predicted - busy)[busy > 0] / busy[busy > 0], method


def _fit_memory(with_fixed: Floats, memory: Floats) -> Costs:
    """Running out of memory is a crash, so the line is raised until no row is above it."""
    if entangled(with_fixed) or not memory.any():
        return Costs(float(memory.max()), np.zeros(with_fixed.shape[1] - 1))
    costs = solve(with_fixed, memory)
    return Costs(float(costs[-1] + max(0, (memory - with_fixed @ costs).max())), costs[:-1])
