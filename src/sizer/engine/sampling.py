"""The fixed draws of a service's ranges: the first points of Sobol's sequence."""

from collections.abc import Iterable, Sequence
from functools import cache

from sizer.model.terms import Draw
from sizer.model.workload import Service
from sizer.quantity.ranges import STEPS, scores

Batch = Sequence[int]  # the numbers of some draws

EVERY_DRAW = range(STEPS)
SAMPLE = EVERY_DRAW[:512]  # as even as the whole, for figures that decide nothing

_BITS = STEPS.bit_length() - 1
# For each dimension after the first: its polynomial, and its first direction numbers. From S. Joe and F. Y. Kuo,
# "Constructing Sobol sequences with better two-dimensional projections" (2008), as SciPy has them.
_DIMENSIONS = {
    3: [1], 7: [1, 3], 11: [1, 3, 1], 13: [1, 1, 1], 19: [1, 1, 3, 3], 25: [1, 3, 5, 13], 37: [1, 1, 5, 5, 17],
    41: [1, 1, 5, 5, 5], 47: [1, 1, 7, 11, 19], 55: [1, 1, 5, 1, 1], 59: [1, 1, 1, 3, 11],
}  # fmt: skip


def _directions(position: int) -> list[int]:
    if position == 0:
        return [1] * _BITS
    polynomial, first = list(_DIMENSIONS.items())[position - 1]
    degree, directions = len(first), list(first)
    while len(directions) < _BITS:
        following = directions[-degree]
        for back in range(1, degree + 1):
            if polynomial >> (degree - back) & 1:
                following ^= directions[-back] << back
        directions.append(following)
    return directions


@cache
def steps_of_range(position: int) -> list[int]:
    """The step that a service's first, second or later range takes in each draw. It takes every step once."""
    steps = [0]
    for bit, direction in enumerate(_directions(position), 1):
        steps += [step ^ direction << (_BITS - bit) for step in steps]
    return steps


def draw_of(service: Service, numbers: int | Batch) -> Draw:
    """One draw, or a batch of them."""
    steps = {path: steps_of_range(position) for position, path in enumerate(service.ranges)}
    if isinstance(numbers, int):
        return {path: each[numbers] for path, each in steps.items()}
    return {path: [each[number] for number in numbers] for path, each in steps.items()}


def likeliest_first(service: Service, numbers: Iterable[int]) -> list[int]:
    return sorted(sorted(numbers), key=_distances(len(service.ranges)).__getitem__)


@cache
def _distances(ranges: int) -> list[float]:
    """How far each draw is from the medians."""
    squares = [[scores()[step] ** 2 for step in steps_of_range(position)] for position in range(ranges)]
    return [round(sum(each), 9) for each in zip(*squares, strict=True)]
