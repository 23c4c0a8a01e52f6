"""Costs that are never negative, from a row of amounts for each measurement."""

import numpy as np
from scipy.optimize import nnls

from sizer.reading.cells import Floats

_LIGHT_LOAD = 1 / 3  # of the busiest row
_LEAST_OWN_VARIATION = 0.02  # of a column, once the others have explained all that they can
_NEGLIGIBLE = 1e-6  # of the busiest row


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
        has_light_rows and len(busy) >= rows_needed(amounts.shape[1] + 1) and not entangled(with_constant(amounts))
    )


def entangled(matrix: Floats) -> list[int]:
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
