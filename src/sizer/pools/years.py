"""Pools through a forecast. Hosts are bought a year ahead, so each year is planned for its last month."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sizer.errors import NoFitError
from sizer.model.workload import Service
from sizer.pools.results import PoolPlanner
from sizer.results import NO_FIT, Event, FleetStep, PoolForecast
from sizer.roles import bill, timeline
from sizer.roles.decision import Decision
from sizer.roles.plan_results import Pooled


class PoolYears:
    """The pools' plan for each year, by the month that it starts in. From the month of `no_fit`, there is none."""

    def __init__(self, planner: PoolPlanner, every: Mapping[str, Service], months: int, *, explain: bool) -> None:
        def planned(start: int, like: Pooled | None) -> Pooled:
            month = min(months, max(start, 1) + 11)
            then = {name: service._replace(month=month) for name, service in every.items()}
            return planner.planned(then, explain=explain and not like, like=like)

        starts = [0, *range(13, months + 1, 12)]
        self.no_fit: Event | None = None
        while True:
            try:
                self.last = planned(starts[-1], None)
                break
            except NoFitError as error:
                if len(starts) == 1:
                    raise
                what, *why = (line.strip().removesuffix(".") for line in error.lines)
                self.no_fit = Event(starts.pop(), NO_FIT, f"{what.rpartition(': ')[2]}: {'. '.join(why)}")
        self.plans = {start: planned(start, self.last) for start in starts[:-1]} | {starts[-1]: self.last}
        self.months = months

    def hosted(self, service: Service) -> Service:
        """Return the service on today's hosts, or else the last year's.

        Those that share hosts are forecast for as long.
        """
        hosted = self.last.services[service.name]
        if not hosted.pool:
            return hosted._replace(month=service.month)
        hosting = hosted.hosting._replace(hosts=hosted.hosting.today or hosted.hosting.hosts)
        return hosted._replace(hosting=hosting, month=self.months)

    def decision(self, service: str, role: str, plan: Pooled | None = None) -> Decision | None:
        """Return a role's decision in one plan, by default the last year's."""
        decisions = (plan or self.last).decisions.get(service, ())
        return next((decision for decision in decisions if decision.outcome.judge.role.name == role), None)

    def steps(self, service: str, role: str) -> timeline.Timeline:
        steps: list[FleetStep] = []
        charges_from: dict[int, list[bill.Charge]] = {}
        for start, plan in self.plans.items():
            if decision := self.decision(service, role, plan):
                step = timeline.step(decision.outcome.judge, decision.outcome.fleet, decision.size)
                is_same = (
                    steps
                    and step.disk_gb == steps[-1].disk_gb
                    and vars(decision.size).items() <= vars(steps[-1]).items()
                )
                if not is_same:
                    steps.append(replace(step, month=start))
                    charges_from[start] = decision.charges
            elif steps and steps[-1].nodes:
                steps.append(timeline.none_needed(steps[-1], start))
        return timeline.Timeline(steps, [self.no_fit] if self.no_fit else [], charges_from)

    def charges_in(self, month: int) -> Sequence[bill.Charge]:
        """Return the charges of all the pools in that month."""
        return self.plans[max(start for start in self.plans if start <= month)].charges

    def result(self) -> dict[str, PoolForecast]:
        return {
            name: PoolForecast(pool.machine, [plan.pools[name].hosts for plan in self.plans.values()])
            for name, pool in self.last.pools.items()
        }
