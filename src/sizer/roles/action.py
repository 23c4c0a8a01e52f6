"""Whether to increase, decrease or keep what runs today. Roles and pools follow the same rule."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from sizer.quantity.units import Number
from sizer.results import Action

WORTH_CHANGING = Fraction(1, 10)  # the least saving that makes up for the risk of a change


class Change(NamedTuple):
    """Some amounts of today's fleet or pool, such as its cost, and the same amounts of the planned one."""

    today: Sequence[Number]
    planned: Sequence[Number]

    @property
    def raises_any(self) -> bool:
        return any(new > old for old, new in zip(self.today, self.planned, strict=True))

    def saves(self, share: Number = WORTH_CHANGING) -> bool:
        """Whether some amount falls, by at least this share, and none rises."""
        pairs = zip(self.today, self.planned, strict=True)
        return not self.raises_any and any(new < old and old - new >= share * old for old, new in pairs)


def choose_action(
    *, falls_short: bool, forced: Change | None, is_in_doubt: bool, cost: Change, least_saving: Number = WORTH_CHANGING
) -> Action:
    """Choose what to do with today's fleet or pool.

    `forced` is the change in its size where a pin or a policy rules it out. Nothing that `is_in_doubt` is lowered.
    """
    if falls_short:
        return "increase"
    if forced:
        return "increase" if forced.raises_any else "decrease"
    if cost.saves(least_saving) and not is_in_doubt:
        return "decrease"
    return "keep"


def monthly_change(action: Action, today: float | None, planned: float | None) -> float | None:
    """Return what the action adds to the monthly cost, or None if either cost isn't known."""
    if today is None or planned is None:
        return None
    return 0 if action == "keep" else round(planned - today, 2)
