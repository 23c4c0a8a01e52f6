"""How many times its load a fleet holds."""

import math
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from sizer.engine.bisection import first_true_near
from sizer.engine.duty import Duty, Outlook
from sizer.engine.verdict import Shortfall, shortfalls
from sizer.model.fleet import Fleet

_THOUSANDTHS = 1000
_UNLIMITED = 10**24  # thousandths; a fleet that holds this is limited by no demand


class Margin(NamedTuple):
    """`max_scale` is rounded down to 0.001, and None if no demand limits it. `scenario` fails just above it."""

    max_scale: Fraction | None
    scenario: str | None


def margin(outlook: Outlook, fleet: Fleet, duty: Duty | None) -> Margin:
    """`duty` is the outlook's own, at the load as it is. It tells the search where to start."""

    @cache
    def missed(thousandths: int) -> list[Shortfall]:
        scaled = outlook.duty(Fraction(thousandths, _THOUSANDTHS))
        return shortfalls(scaled, fleet) if scaled else []

    def fails(thousandths: int) -> bool:
        return bool(missed(thousandths))

    about = _about(duty, fleet) if duty else 1
    fails_at = first_true_near(fails, guess=math.floor(about * _THOUSANDTHS) + 1, most=_UNLIMITED)
    if fails_at is None:
        return Margin(None, None)
    return Margin(Fraction(fails_at - 1, _THOUSANDTHS), missed(fails_at)[0].scenario)


def _about(duty: Duty, fleet: Fleet) -> float:
    """The margin, if every need grew in proportion to the load."""
    guesses = (
        need.times_held(fleet, requirements.failure.survivors(fleet.nodes))
        for requirements in duty.on(fleet)
        for need in requirements.needs
    )
    return min((guess for guess in guesses if guess is not None), default=1)


def capacity(outlook: Outlook, fleet: Fleet, duty: Duty | None) -> float | None:
    """The load that a fleet holds, as a multiple of today's."""
    max_scale = margin(outlook, fleet, duty).max_scale
    growth = outlook.cases.leading(outlook.service).growth.factor(outlook.month)
    return None if max_scale is None else round(float(max_scale) * float(growth), 3)
