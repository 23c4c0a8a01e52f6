"""Choosing an autoscaler's minimum and target, and the nodes that it runs on average."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from sizer.engine.bisection import first_true, first_true_near
from sizer.engine.judge import Judge, ResourceKinds
from sizer.model.fleet import TOLERANCE, Autoscaler, Fleet
from sizer.quantity.units import Number, scalar

_MINIMUMS: ResourceKinds = ("nodes", "survivors", "memory")
_TROUGH = 1 / 3  # of the peak, where there is no history
_FLOAT_ERROR = 1e-9


class Settings:
    """The minimums and targets for one fleet's size and maximum. Targets are in whole percent."""

    def __init__(self, judge: Judge, fleet: Fleet) -> None:
        self.judge, self.fleet, self.loads = judge, fleet, judge.cpu_loads(fleet)
        scaler = fleet.autoscaler or (judge.problem.today and judge.problem.today.autoscaler)
        self.tolerance, self.scale_up = (scaler.tolerance, scaler.scale_up) if scaler else (TOLERANCE, None)
        busiest = max(self.loads, key=lambda load: scalar(load.busy))
        self.peak, self.idle = float(scalar(busiest.busy)), float(scalar(busiest.idle))
        self.lowest = math.floor(100 * max(scalar(load.idle) for load in self.loads)) + 1
        self._highest: dict[int, int] = {}

    def highest(self, min_nodes: int) -> int:
        if min_nodes not in self._highest:
            target = min(load.highest_target(min_nodes, self.fleet.nodes, self.tolerance) for load in self.loads)
            self._highest[min_nodes] = math.floor(100 * target)
        return self._highest[min_nodes]

    def scaled(self, min_nodes: int, target: Number) -> Fleet:
        return self.fleet._replace(autoscaler=Autoscaler(min_nodes, target, self.tolerance, self.scale_up))

    def least_minimum(self, target: Number, *, if_quick: bool = False) -> int | None:
        """The other rules count too, since they must pass at the minimum. `if_quick` leaves out its scale-up rules."""
        most, scale_up = self.fleet.nodes, None if if_quick else self.scale_up

        def is_enough(nodes: int) -> bool:
            scaled = self.fleet._replace(autoscaler=Autoscaler(nodes, target, self.tolerance, scale_up))
            return self.judge.has_enough(scaled, _MINIMUMS)

        guess = first_true(lambda nodes: self.highest(nodes) >= math.floor(100 * target), 0, most)
        return first_true_near(is_enough, guess, most)

    def cheapest_first(self, least: int = 0) -> Iterator[Fleet]:
        """Yield the fleet with each safe setting of its autoscaler, the cheapest first.

        Only the least minimum that allows each target can be the cheapest.
        """
        found = []
        nodes = self.least_minimum(Fraction(self.lowest, 100), if_quick=True)
        nodes = nodes and min(max(nodes, least), self.fleet.nodes)
        while nodes is not None:
            if (percent := self.highest(nodes)) >= self.lowest:
                found.append((round(self.average(nodes, percent / 100), 9), nodes, percent))
            nodes = self._next_minimum(nodes)
        return (self.scaled(nodes, Fraction(percent, 100)) for _, nodes, percent in sorted(found))

    def _next_minimum(self, nodes: int) -> int | None:
        """The least that allows a higher target than this one does."""
        left = self.fleet.nodes - nodes
        more = left and first_true_near(lambda more: self.highest(nodes + more) > self.highest(nodes), 1, left)
        return nodes + more if more else None

    def nodes_for(self, shares: Sequence[float], min_nodes: int, target: float) -> list[int]:
        """The nodes that the autoscaler runs at these shares of the peak."""
        at_peak, most = self._at_peak(target), self.fleet.nodes
        wanted = (math.ceil(share * at_peak - _FLOAT_ERROR) for share in shares)
        # Calling `min` and `max` here would make the benchmark's autoscaled plan a fifth slower.
        return [min_nodes if nodes < min_nodes else most if nodes > most else nodes for nodes in wanted]

    def _at_peak(self, target: float) -> float:
        return self.peak / max(target - self.idle, _FLOAT_ERROR)

    def average(self, min_nodes: int, target: float) -> float:
        if history := self.judge.problem.cpu_history:
            return sum(self.nodes_for(history.quantiles, min_nodes, target)) / len(history.quantiles)
        if not (at_peak := self._at_peak(target)):
            return min_nodes

        def integral(wanted: float) -> float:
            """Return the integral of the nodes that run, as the wanted count goes from zero to this."""
            within = min(max(wanted, min_nodes), self.fleet.nodes)
            whole = math.floor(within)
            stairs = (whole - min_nodes) * (whole + min_nodes + 1) / 2 + (whole + 1) * (within - whole)
            return min_nodes * min(wanted, min_nodes) + stairs + self.fleet.nodes * max(0, wanted - self.fleet.nodes)

        return (integral(at_peak) - integral(_TROUGH * at_peak)) / ((1 - _TROUGH) * at_peak)


def cheapest_autoscaler(judge: Judge, fleet: Fleet, least_minimum: int) -> Autoscaler | None:
    safe = (
        setting for setting in Settings(judge, fleet).cheapest_first(least_minimum) if not judge.shortfalls(setting)
    )
    return next((option.autoscaler for option in safe), None)


def average_nodes(judge: Judge, fleet: Fleet) -> float:
    if not (scaler := fleet.autoscaler):
        return fleet.nodes
    return Settings(judge, fleet).average(scaler.min_nodes, float(scaler.target))


def passing_settings(judge: Judge, fleet: Fleet) -> list[Fleet]:
    """The fleet itself if it passes. Otherwise, whichever pass of a lower target and a higher minimum."""
    if scaler := fleet.autoscaler:
        fleet = fleet._replace(autoscaler=(scaler := scaler._replace(min_nodes=min(scaler.min_nodes, fleet.nodes))))
    if not judge.shortfalls(fleet):
        return [fleet]
    if not scaler or judge.shortfalls(fleet.fixed):
        return []
    settings, options = Settings(judge, fleet), []
    if (percent := settings.highest(scaler.min_nodes)) >= settings.lowest:
        options.append(settings.scaled(scaler.min_nodes, Fraction(percent, 100)))
    target = min(scaler.target, *(load.max_utilization for load in settings.loads))
    if (least := settings.least_minimum(target) or 0) > scaler.min_nodes or not options:
        options.append(settings.scaled(max(least, scaler.min_nodes), target))
    return [option for option in options if not judge.shortfalls(option)]
