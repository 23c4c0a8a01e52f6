"""Right-sizing a fleet that runs today: its count stays where it can, and its size changes."""

from collections.abc import Callable
from functools import cached_property

from sizer.engine.autoscaling import cheapest_autoscaler
from sizer.engine.bisection import first_true_near
from sizer.engine.judge import Judge
from sizer.engine.search_space import SearchSpace
from sizer.engine.usage import failing_rollout
from sizer.model.fleet import Autoscaler, Fleet, Pin, Shape
from sizer.model.proposal import AutoscaledRange
from sizer.quantity.units import CPU_STEP, Number, divide, divide_up, exact, scalar

_MOST = 10**24  # nodes, or steps of CPU


class Resizer:
    """Resizes today's fleet. Each method returns its best try, which the caller must still have judged."""

    def __init__(self, judge: Judge, pin: Pin, space: SearchSpace) -> None:
        assert judge.problem.running is not None
        self.judge, self.pin, self.space = judge, pin, space
        self.today, self.allowed = judge.problem.running.fleet, judge.problem.running.allowed
        self.rollout = judge.problem.running.rollout
        self.step = 1 if space.whole_vcpu else CPU_STEP

    def fleet(self) -> Fleet:
        """The fleet of a role whose count may rise."""
        if self.pin.nodes:
            return self.at_count(self.pin.nodes)
        if self.allowed.autoscaled and self.today.vcpu:
            return self._autoscaled(self.allowed.autoscaled)
        fewest = self._fewest_allowed(self.today.nodes)
        most = self.pin.vcpu or max(self.space.most_vcpu or 0, self._smallest)
        nodes = fewest if self._carries(fewest, most) else self._count_at(most, fewest)
        return self.at_count(nodes or fewest)

    def at_count(self, nodes: int) -> Fleet:
        """Return so many nodes with the least CPU that passes.

        Rounding never takes it above today's, if that passes.
        """
        vcpu = self.pin.vcpu or self._least_vcpu(lambda vcpu: self._carries(nodes, vcpu), self._about_vcpu(nodes))
        return self.with_memory(nodes, vcpu)

    def _least_vcpu(self, passes: Callable[[Number], bool], guess: Number) -> Number:
        floor, today = self.space.least("vcpu"), self.today.vcpu

        def is_enough(vcpu: Number) -> bool:
            return vcpu >= floor and passes(vcpu)

        steps = first_true_near(
            lambda steps: is_enough(steps * self.step), divide_up(max(guess, floor), self.step), _MOST
        )
        least = exact(steps * self.step) if steps else max(floor, today, self.step)
        return today if 0 < today < least and is_enough(today) else least

    @cached_property
    def _smallest(self) -> Number:
        """The least CPU at any count: a floor, or what the busiest replica of an uneven load needs."""
        return self._least_vcpu(lambda vcpu: self.judge.has_enough(Fleet(1, vcpu, 0), ("vcpu",)), 0)

    def _about_vcpu(self, nodes: int) -> Number:
        """Return roughly the vCPU that each of so many nodes needs, which tells the search where to start."""
        loads = self.judge.cpu_loads(Fleet(nodes, 1, 0))
        return max(
            divide(scalar(load.busy), load.max_utilization * max(1, load.failure_model.survivors(nodes)))
            for load in loads
        )

    def _carries(self, nodes: int, vcpu: Number) -> bool:
        """Whether so many nodes of this vCPU carry the load.

        A rollout counts too, unless it leaves no pod at any size.
        """
        fleet = Fleet(nodes, vcpu, _MOST)
        if not self.judge.has_enough(fleet, ("survivors", "vcpu")):
            return False
        rollout = self.rollout and self.rollout._replace(autoscaler=None)
        return not (rollout and rollout.nodes_left(nodes)) or failing_rollout(self.judge, fleet, rollout) is None

    def with_memory(self, nodes: int, vcpu: Number) -> Fleet:
        """Return so many nodes of this vCPU, with the least memory that passes."""
        if self.pin.memory:
            return Fleet(nodes, vcpu, self.pin.memory)
        floor, step, today = self.space.least("memory"), self.judge.role.shapes.memory_step, self.today.memory
        needed = self.judge.memory_needed(Shape(vcpu), nodes)
        memory = max(needed or today, divide_up(floor, step) * step if floor else 0)
        judged = max(nodes, self.judge.failure_model.nodes_leaving(1))  # an autoscaler's minimum may leave none
        if floor <= today < memory and self.judge.has_enough(Fleet(judged, vcpu, today), ("memory",)):
            memory = today
        return Fleet(nodes, vcpu, memory)

    def _fewest_allowed(self, nodes: int) -> int:
        """Return this count, unless the policy or the product needs more at any size."""
        model, size = self.judge.failure_model, self.today.vcpu or 1

        def is_allowed(count: int) -> bool:
            survives = all(case.failure_model.survivors(count) for case in self.judge.cases)
            return count >= nodes and survives and self.judge.has_enough(Fleet(count, size, 0), ("nodes",))

        return (
            nodes if is_allowed(nodes) else model.across_zones(first_true_near(is_allowed, nodes + 1, _MOST) or nodes)
        )

    def _count_at(self, vcpu: Number, fewest: int) -> int | None:
        """The fewest nodes of this size that pass and fill the zones."""
        zones = self.judge.failure_model.multiple
        guess = divide_up(max(fewest, self.judge.nodes_needed(Shape(vcpu), None)), zones)
        rounds = first_true_near(
            lambda rounds: rounds * zones >= fewest and self._carries(rounds * zones, vcpu), guess, _MOST
        )
        return rounds and rounds * zones

    def _autoscaled(self, scaled: AutoscaledRange) -> Fleet:
        """Resize a fleet that has an autoscaler.

        Its minimum and its maximum never fall, and its CPU rises only where no count can help.
        """
        vcpu = self.pin.vcpu or max(self.today.vcpu, self._smallest)
        scaled, scaler = self._range_that_carries(scaled, vcpu)
        if scaled.least and self._carries(scaled.least, vcpu):
            fleet = self.at_count(scaled.least)  # the minimum alone is enough, so the size may fall
        else:
            fleet = self.with_memory(scaled.least, vcpu)
        if scaler or scaled.counts_ceiling:
            return fleet._replace(nodes=scaled.most, autoscaler=scaler)
        return fleet

    def _range_that_carries(self, today: AutoscaledRange, vcpu: Number) -> tuple[AutoscaledRange, Autoscaler | None]:
        """Return today's range, raised as far as nodes of this vCPU need, and the autoscaler's settings for it."""
        scaler, fewest = self.today.autoscaler, self._fewest_allowed(today.least)
        if fewest <= today.least and self._carries(today.least, vcpu):
            return today, scaler
        enough = fewest
        if not self._carries(fewest, vcpu):
            enough = self._count_at(vcpu, fewest) or fewest
        raised = today._replace(most=max(today.most, enough))
        if scaler:
            scaler = self._settings(self.with_memory(raised.most, vcpu), scaler._replace(min_nodes=enough))
            return raised._replace(least=scaler.min_nodes), scaler
        if today.counts_ceiling:
            return raised, None
        return raised._replace(least=enough), None

    def _settings(self, fleet: Fleet, otherwise: Autoscaler) -> Autoscaler:
        return cheapest_autoscaler(self.judge, fleet, self.space.least_minimum) or otherwise
