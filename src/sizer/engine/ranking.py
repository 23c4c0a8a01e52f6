"""Draws in the order of how much load a fleet holds in each: the one at the confidence, and what spreads them."""

import math
from fractions import Fraction
from statistics import StatisticsError, correlation

from sizer.engine.bisection import first_true_near
from sizer.engine.duty import Duty
from sizer.engine.sampling import SAMPLE, likeliest_first, steps_of_range
from sizer.engine.verdict import Shortfall, failing_draws, shortfalls
from sizer.model.fleet import Fleet
from sizer.model.growth import step_at
from sizer.quantity.ranges import STEPS, scores

# Multiples of the load are searched as powers of two. Past this one, a fleet holds everything or nothing.
_WIDEST = 32.0
_ALIKE = 1e-7
_SAMPLE_HALVINGS = 14


def deciding_duty(duty: Duty, fleet: Fleet) -> Duty:
    """The exact duty of the draw that stands at the confidence, by the fleet's `max_scale`. With no ranges, itself."""
    if duty.batches is None:
        return duty
    draws = list(duty.batches.draws)
    place = math.ceil(duty.confidence * len(draws))  # it is so far down from the best of them
    low, high, power, batches = -_WIDEST, _WIDEST, 0.0, duty.batches
    while len(draws) > 1 and high - low > _ALIKE:
        failing = failing_draws(duty, fleet, batches)
        holding = [number for number in draws if number not in failing]
        if len(holding) >= place:
            draws, low = holding, power
        else:
            draws, high, place = sorted(failing), power, place - len(holding)
        power = _next_power(low, high)
        batches = duty.outlook.batches(draws, Fraction(2**power))
    return duty.outlook.in_draw(likeliest_first(duty.service, draws)[0]).duty() or duty.likeliest


def _next_power(low: float, high: float) -> float:
    """Most fleets are near their load, so the search widens from there until it has both ends."""
    middle = (low + high) / 2
    if high == _WIDEST:
        return min(middle, 2 * low + 0.5)
    return max(middle, 2 * high - 0.5) if low == -_WIDEST else middle


def deciding_shortfalls(duty: Duty, deciding: Duty, fleet: Fleet) -> list[Shortfall]:
    """The verdict, in the words of the draw at the confidence."""
    missed = shortfalls(duty, fleet)
    if not missed or deciding is duty:
        return missed
    return shortfalls(deciding, fleet) or missed


def chance_by_trend(duty: Duty, fleet: Fleet) -> float:
    """The share of a trend's futures in which the fleet holds. They are in order, so it is found by bisection."""

    def fails(futures: int) -> bool:
        in_future = duty.outlook.at_step(futures - 1).duty()
        return bool(in_future and shortfalls(in_future, fleet))

    fails_at = first_true_near(fails, guess=step_at(duty.confidence) + 1, most=STEPS)
    return 1 if fails_at is None else (fails_at - 1) / STEPS


def sampled_loads(duty: Duty, fleet: Fleet) -> list[float]:
    """How heavy each draw of the sample is for this fleet: the log, to base 2, of one over its `max_scale`."""
    powers, step = dict.fromkeys(SAMPLE, 0.0), _WIDEST
    for _ in range(_SAMPLE_HALVINGS):
        times = {number: 2**power for number, power in powers.items()}
        failing = failing_draws(duty, fleet, duty.outlook.batches(SAMPLE, times))
        step /= 2
        powers = {number: power + (-step if number in failing else step) for number, power in powers.items()}
    # A draw in which the fleet holds everything, or nothing, counts as the furthest of the others.
    finite = [power for power in powers.values() if abs(power) < _WIDEST - 1] or [0.0]
    least, most = min(finite) - step, max(finite) + step
    return [-min(max(power, least), most) for power in powers.values()]


def causes_of_spread(duty: Duty, fleet: Fleet) -> dict[str, float]:
    """Each range's share of the variance that they explain, largest first. Empty where they move nothing."""
    loads = sampled_loads(duty, fleet)
    explained = {}
    for position, path in enumerate(duty.service.ranges):
        try:
            explained[path] = correlation([scores()[steps_of_range(position)[number]] for number in SAMPLE], loads) ** 2
        except StatisticsError:
            return {}
    total = math.fsum(explained.values()) or 1
    return {path: explained[path] / total for path in sorted(explained, key=lambda path: -explained[path])}
