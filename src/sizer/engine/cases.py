"""A workload's cases: each is one service's inputs and policy, at a month, in a scenario, at a moment."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from sizer import limits
from sizer.errors import bad_input, unknown
from sizer.formula.scope import Value
from sizer.model.failure import Placement
from sizer.model.history import Moment
from sizer.model.policy import Policy, Survive
from sizer.model.proposal import Proposal
from sizer.model.terms import Draw
from sizer.model.workload import Conditions, Scenario, Service, Workload
from sizer.quantity.units import Number


class Situation(NamedTuple):
    """A scenario, at one observed moment where the service has any."""

    scenario: Scenario
    moment: Moment | None


class Case(NamedTuple):
    """`name` is the scenario's, or None in a workload that has none. `inputs` are today's, grown and scaled."""

    name: str | None
    inputs: Mapping[str, Value]
    policy: Policy
    today: Conditions
    scale: Number
    month: int
    placement: Placement | None = None
    moment: str | None = None

    def as_deployed(self, proposal: Proposal) -> "Case":
        """With what the proposal says of itself in place of what the workload says."""
        return self._replace(
            inputs={**self.inputs, **proposal.deployed},
            policy=self.policy._replace(ha=proposal.ha) if proposal.ha else self.policy,
            placement=proposal.placement,
        )

    def in_rollout(self) -> "Case":
        """Headroom exists for such a time, and no failure is planned for during it."""
        policy = self.policy._replace(max_utilization=1, survive=Survive.NONE, reconnect_within=None)
        return self._replace(policy=policy, placement=None)


class Cases:
    """Makes the cases of a whole workload, in all its scenarios or in the one named.

    `month` is the month to look at: by default, the end of each service's growth period.
    """

    def __init__(self, workload: Workload, month: int | None = None, scenario: str | None = None) -> None:
        if month is not None and not 0 <= month <= 12 * limits.YEARS:
            message = f"the month must be from 0 to the limit of {12 * limits.YEARS} ({limits.YEARS} years)"
            raise bad_input("--at", message)
        self.workload = workload
        self.month = month
        self.scenario = scenario
        self.scenarios = [one for one in workload.scenarios if scenario in (None, one.name)]
        if scenario is not None and not self.scenarios:
            raise bad_input(workload.path, unknown("scenario", scenario, [one.name for one in workload.scenarios]))

    def month_of(self, service: Service) -> int:
        return 12 * service.base.growth.years if self.month is None else self.month

    def leading(self, service: Service) -> Conditions:
        """The conditions whose policy and growth head the result."""
        return self.scenarios[0].conditions[service.name]

    def situations(self, service: Service) -> list[Situation]:
        found = []
        for scenario in self.scenarios:
            moments = scenario.conditions[service.name].moments
            found += [Situation(scenario, moment) for moment in moments] or [Situation(scenario, None)]
        return found

    def of(self, service: Service, situation: Situation, month: int, *, times: Number, draw: Draw | None) -> Case:
        """With its demand multiplied by `times`. With no `draw`, each range is at its median."""
        scenario, moment = situation
        today = scenario.conditions[service.name]
        if moment:
            today = today._replace(inputs={**today.inputs, **moment.inputs})
        if draw:
            today = today.drawn(draw)
        growth = today.growth.factor(month)
        if growth > limits.GROWTH_FACTOR:
            message = f"growth multiplies the load by more than the limit of {limits.GROWTH_FACTOR:,}"
            raise bad_input(service.place, message + (", in some draws" if draw and today.growth.range else ""))
        factor = growth * (scenario.scale * times)
        inputs = {
            name: _multiplied(value, factor) if service.profile.inputs[name].is_demand else value
            for name, value in today.inputs.items()
        }
        name = scenario.name if len(self.workload.scenarios) > 1 else None
        return Case(
            name=name,
            inputs=inputs,
            policy=today.policy,
            today=today,
            scale=scenario.scale,
            month=month,
            moment=moment.at if moment else None,
        )


def _multiplied(demand: Value, factor: Number) -> Value:
    if isinstance(demand, dict):
        return {key: amount * factor for key, amount in demand.items()}
    return cast(Number, demand) * factor
