"""A case: inputs and a policy, at a month, in a scenario."""

from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from sizer import limits
from sizer.errors import bad_input
from sizer.quantity.units import Number, exact
from sizer.workload.model import Policy, Scenario, Service

_DIGITS = 10**12


class View(NamedTuple):
    """Which month and scenario to look at. By default, the end of the growth period, in all scenarios."""

    month: int | None = None
    scenario: str | None = None

    def month_of(self, service: Service) -> int:
        return 12 * service.base.growth.years if self.month is None else self.month

    def shown(self, service: Service) -> Scenario:
        """The scenario whose policy and growth head the result."""
        return next((each for each in service.scenarios if each.name == self.scenario), service.base)


class Case(NamedTuple):
    """`name` is the scenario's, or None in a workload that has none."""

    name: str | None
    inputs: dict[str, Any]
    policy: Policy
    scenario: Scenario
    month: int


@lru_cache(maxsize=2048)
def growth_factor(rate: Number, month: int) -> Number:
    """Exact for whole years. In between it is irrational, and is rounded up at 12 decimals."""
    yearly = Fraction(1 + rate)
    if month % 12 == 0:
        return exact(yearly ** (month // 12))
    target = yearly**month * _DIGITS**12
    power = -(-target.numerator // target.denominator)
    root = 1 << -(-power.bit_length() // 12)
    while (lower := (11 * root + power // root**11) // 12) < root:
        root = lower
    return exact(Fraction(root if root**12 == power else root + 1, _DIGITS))


def cases_of(service: Service, view: View, scale: Number = 1, deployed: dict[str, Any] | None = None) -> list[Case]:
    month = view.month_of(service)
    cases = []
    for scenario in service.scenarios:
        if view.scenario in (None, scenario.name):
            growth = growth_factor(scenario.growth.rate, month)
            if growth > limits.GROWTH_FACTOR:
                message = f"growth multiplies the load by more than the limit of {limits.GROWTH_FACTOR:,}"
                raise bad_input(service.place, message)
            factor = growth if scenario.scale == scale == 1 else growth * scenario.scale * scale
            inputs = {
                name: _times(value, factor) if service.profile.inputs[name].is_demand else value
                for name, value in scenario.inputs.items()
            }
            name = scenario.name if service.scenarios[1:] else None
            cases.append(Case(name, inputs | (deployed or {}), scenario.policy, scenario, month))
    return cases


def _times(value: Any, factor: Number) -> Any:
    if isinstance(value, dict):
        return {key: exact(each * factor) for key, each in value.items()}
    return exact(value * factor)
