"""Rows that say nothing true of the costs: those past saturation, and wild ones."""

import math

import numpy as np

from sizer.calibration.least_squares import shows_idle_cost, solve, with_constant
from sizer.calibration.measurements import Measurements
from sizer.reading.cells import Floats, Mask

_PLATEAU = 0.95  # of the busiest row's share of its node
_FULL = 0.9  # of a node
_PLATEAU_ROWS = 3  # that show a ceiling below a full node, such as one thread's or a container's
_PAST_SATURATION = math.log(1.05)
_WILD = math.log(1.5)
_SLACK = 0.05  # of the usual CPU, so that a nearly idle row's noise isn't wild
_SAME_MIX = 0.995  # the cosine between two rows
_MIXES_COMPARED = 500
_ROUNDS = 30
_MOST_ROWS = 2_000  # a sample of so many settles which rows are wild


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
