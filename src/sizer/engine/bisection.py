"""Finding where something changes, without trying every value."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

from sizer.quantity.units import divide_up

_STRIDE = 8  # how much longer each step away from a guess is than the last
_LONGEST_RANGE = 2**30  # a range's length must fit a machine word


def first_true(test: Callable[[int], bool], false_at: int, true_at: int) -> int:
    """The least number that passes a test which stays true once it is."""
    while true_at - false_at > 1:
        step = divide_up(true_at - false_at, _LONGEST_RANGE)
        between = range(false_at + step, true_at, step)
        false_at += step * bisect_left(between, True, key=test)
        true_at = min(true_at, false_at + step)
    return true_at


def first_true_near(test: Callable[[int], bool], guess: int, most: int) -> int | None:
    """The same, from 1 to `most`; None if none passes. A right guess takes two tests, and a wrong one a few more."""
    guess, step = max(1, min(guess, most)), 1
    if test(guess):
        while guess > step and test(guess - step):
            guess, step = guess - step, step * _STRIDE
        return first_true(test, max(0, guess - step), guess)
    while guess < most:
        further = min(guess + step, most)
        if test(further):
            return first_true(test, guess, further)
        guess, step = further, step * _STRIDE
    return None


def months_of_change(state: Callable[[int], object], last: int) -> Iterator[int]:
    """Month 0, and each later one whose state differs from the month's before.

    Between two months of one year that are alike, nothing is taken to change. So this is for a need that only grows.
    """
    state = cache(state)

    def changes(start: int, end: int) -> Iterator[int]:
        if state(start) == state(end):
            return
        if end - start == 1:
            yield end
        else:
            middle = (start + end) // 2
            yield from changes(start, middle)
            yield from changes(middle, end)

    yield 0
    for start in range(0, last, 12):
        yield from changes(start, min(start + 12, last))
