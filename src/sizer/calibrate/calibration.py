"""The CPU that each kind of demand takes, fitted by non-negative least squares without the outliers."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from sizer.calibrate.load_test import Measurements, TestedLoad
from sizer.errors import InputError, Problem
from sizer.reading.cells import Floats, Mask

_LIGHT_LOAD = 1 / 3  # of the busiest row
_LEAST_OWN_VARIATION = 0.02  # of a column, once the others have explained all that they can
_NEGLIGIBLE = 1e-6  # of the busiest row
_PLATEAU = 0.95  # of the busiest row's share of its node
_FULL = 0.9  # of a node
_PLATEAU_ROWS = 3  # that show a ceiling below a full node, such as one thread's or a container's
_PAST_SATURATION = math.log(1.05)
_WILD = math.log(1.5)
_SLACK = 0.05  # of the usual CPU, so that a nearly idle row's noise is no outlier
_SAME_MIX = 0.995  # the cosine between two rows
_MIXES_COMPARED = 500
_ROUNDS = 30
_MOST_ROWS = 2_000  # a sample of so many settles which rows are outliers
_LEAVE_ONE_OUT_UP_TO = 200
_FOLDS = 10
_UNLIKE = 1.5  # a demand's heavy rows over its light ones
_NOISE = 0.03  # of the mean CPU
_BETTER_THAN_THE_MEAN = 0.9


def solve(matrix: Floats, used: Floats) -> Floats:
    # Scaled, since requests and gigabits differ by many orders of magnitude.
    scale = np.where(matrix.any(axis=0), matrix.max(axis=0), 1)
    costs = nnls(matrix / scale, used, maxiter=100 * matrix.shape[1])[0]
    return np.asarray(np.where(costs > _NEGLIGIBLE * used.max(), costs / scale, 0), dtype=np.float64)


def rows_needed(terms: int) -> int:
    return max(terms + 2, 2 * terms)


def with_constant(amounts: Floats) -> Floats:
    return np.column_stack([amounts, np.ones(len(amounts))])


def shows_idle_cost(amounts: Floats, busy: Floats) -> bool:
    """Near saturation, an idle term would swallow the cost of whatever demand is steadiest."""
    has_light_rows = busy.min() <= _LIGHT_LOAD * busy.max()
    return bool(
        has_light_rows
        and len(busy) >= rows_needed(amounts.shape[1] + 1)
        and not collinear_columns(with_constant(amounts))
    )


def collinear_columns(matrix: Floats) -> list[int]:
    """A column that the others all but determine, with those others."""
    lengths = np.linalg.norm(matrix, axis=0)
    columns = np.asarray(np.linalg.qr(matrix / np.where(lengths, lengths, 1), mode="r"))
    for index in reversed(range(matrix.shape[1] if matrix.shape[1] > 1 else 0)):
        others = np.delete(np.arange(matrix.shape[1]), index)
        weights = np.linalg.lstsq(columns[:, others], columns[:, index], rcond=None)[0]
        if np.linalg.norm(columns[:, others] @ weights - columns[:, index]) < _LEAST_OWN_VARIATION:
            weighty = others[np.abs(weights) > 0.1 * np.abs(weights).max()]
            return sorted([index, *map(int, weighty)])
    return []


def saturated_rows(rows: Measurements) -> Mask:
    """CPU is pinned, and the load is more than the lighter rows say that this CPU can carry."""
    knows_sizes = bool(rows.sizes.all())
    share = rows.busy / rows.sizes if knows_sizes else rows.busy
    pinned = share >= _PLATEAU * share.max()
    is_ceiling = (knows_sizes and share.max() >= _FULL) or pinned.sum() >= _PLATEAU_ROWS
    if not is_ceiling or (~pinned).sum() <= len(rows.demands):
        return np.zeros(len(share), dtype=bool)
    errors = _robust_errors(rows, fitted_to=~pinned)
    saturated = np.asarray(pinned & (errors > max(_PAST_SATURATION, 3 * _deviation(errors[~pinned]))))
    saturated[saturated] = _has_mix_of(rows.amounts[saturated], rows.amounts[~pinned])
    return saturated


def _has_mix_of(amounts: Floats, lighter: Floats) -> Mask:
    """Whether each row's mix was seen at a lighter load too. One that wasn't may just be cheaper than the fit says."""
    scale = np.where(lighter.any(axis=0), lighter.max(axis=0), 1)

    def directions(rows: Floats) -> Floats:
        return np.asarray(rows / scale / np.linalg.norm(rows / scale, axis=1, keepdims=True).clip(1e-12))

    known = directions(lighter[:: math.ceil(len(lighter) / _MIXES_COMPARED)])
    return np.array([(known @ mix).max() >= _SAME_MIX for mix in directions(amounts)], dtype=bool)


def wild_rows(rows: Measurements) -> Mask:
    """Far further from the fit than the others are."""
    errors = _robust_errors(rows, fitted_to=np.ones(len(rows.busy), dtype=bool))
    return np.abs(errors) > max(_WILD, 5 * _deviation(errors))


def _deviation(errors: Floats) -> float:
    """The standard deviation, as the median error tells it."""
    return 1.4826 * float(np.median(np.abs(errors)))


def _robust_errors(rows: Measurements, fitted_to: Mask) -> Floats:
    """The logarithm of each row's predicted CPU over its measured one, by a fit that a few rows can't sway.

    Each row counts by its relative error, so a huge one has no more pull than any other; and the weights are
    refined until the fit has about the least absolute error.
    """
    sample = np.flatnonzero(fitted_to)
    sample = np.random.default_rng(0).permutation(sample)[:_MOST_ROWS] if len(sample) > _MOST_ROWS else sample
    amounts, busy = rows.amounts, rows.busy
    matrix = with_constant(amounts) if shows_idle_cost(amounts[sample], busy[sample]) else amounts
    slack = _SLACK * float(np.median(busy[busy > 0]))
    # At first, each demand is taken to cost what it usually would if it were alone.
    alone = [np.median(busy[column > 0] / column[column > 0]) if column.any() else 0 for column in matrix.T]
    costs = np.array(alone) / len(alone)
    for _ in range(_ROUNDS):
        predicted, measured = matrix[sample] @ costs + slack, busy[sample] + slack
        weights = 1 / np.maximum(predicted, measured) / np.sqrt(np.abs(np.log(predicted / measured)) + 0.01)
        costs = solve(matrix[sample] * weights[:, None], busy[sample] * weights)
    return np.asarray(np.log((matrix @ costs + slack) / (busy + slack)))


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
        raise _refusal(measurements, "CPU doesn't rise with any demand", "test at both lighter and heavier loads")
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
    """The rows to fit, and the share of those below saturation that were outliers."""
    if np.count_nonzero(rows.busy) < rows_needed(len(rows.demands)):
        return rows, 0
    rows = rows.without(saturated_rows(rows), "past saturation: CPU is pinned while the load rises")
    wild = wild_rows(rows)
    return rows.without(wild, "outlier: far from the fit of the other rows"), float(wild.mean())


def _follows_load(amounts: Floats, busy: Floats, predicted: Floats) -> bool:
    """Whether the fit tells more than the mean would. Unlike mixes may all be as busy, and still tell their costs."""
    low, high = np.percentile(amounts, [5, 95], axis=0)
    has_unlike_mixes = amounts.shape[1] > 1 and (high > _UNLIKE * low).any()
    error = float(np.sqrt(np.mean((predicted - busy) ** 2)))
    return bool(has_unlike_mixes or error <= max(_NOISE * busy.mean(), _BETTER_THAN_THE_MEAN * busy.std()))


def _refusal(rows: Measurements, cause: str, advice: str) -> InputError:
    left_out = [note for note in rows.notes if note.startswith("left out: row")]
    return InputError([Problem(rows.place, cause, advice), *(Problem(rows.place, note) for note in left_out)])


def _require_evidence(measurements: Measurements, amounts: Floats) -> None:
    demands = measurements.demands
    rows, needed = int(np.count_nonzero(measurements.busy)), rows_needed(len(demands))
    if rows < needed:
        message = f"{rows} busy rows are too few to fit and check {len(demands)} kinds of demand"
        raise _refusal(measurements, message, f"run at least {needed - rows} more, each with another mix of load")
    for demand in demands:
        if not demand.values.any():
            message = f"{demand.name} is zero in every row, so its cost can't be measured"
            raise _refusal(measurements, message, f"run a test that has some, or pass --ignore {demand.name}")
    if group := collinear_columns(amounts):
        raise _refusal(measurements, *_inseparable([demands[index] for index in group]))


def _inseparable(demands: list[TestedLoad]) -> tuple[str, str]:
    *others, last = (demand.name for demand in demands)
    return (
        f"{', '.join(others)} and {last} move together, so their costs can't be told apart",
        "run a further test "
        f"that raises {last} while {' and '.join(others)} {'stay' if len(others) > 1 else 'stays'} the same, "
        f"or pass --ignore {last}",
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
    if collinear_columns(with_fixed) or not memory.any():
        return Costs(float(memory.max()), np.zeros(with_fixed.shape[1] - 1))
    costs = solve(with_fixed, memory)
    return Costs(float(costs[-1] + max(0, (memory - with_fixed @ costs).max())), costs[:-1])
