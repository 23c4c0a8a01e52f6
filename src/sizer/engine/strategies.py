"""The ways to size a role, and the one place that chooses among them.

A role is planned afresh from its profile's sizes, or today's fleet is resized. Either may have to keep today's count.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import ClassVar, NamedTuple, Self

from sizer.engine.autoscaling import cheapest_autoscaler
from sizer.engine.judge import Judge
from sizer.engine.problem import NOTHING_DOWN, SizingProblem
from sizer.engine.resize import Resizer
from sizer.engine.search import KEPT_AS_IT_IS, Search, describe_choice, search_sizes, solve
from sizer.engine.search_space import SearchSpace, search_space
from sizer.engine.uncertainty import judge_for, shortfalls
from sizer.model.failure import failure_model_of
from sizer.model.fleet import NO_PIN, Fleet, Pin, Shape
from sizer.model.policy import MayChange
from sizer.model.proposal import Proposal
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.quantity.units import Number


@dataclass(frozen=True)
class Strategy(ABC):
    """A way to find a role's fleet, for the problem that `judge` has.

    `why_count_stays` is None unless today's count never changes. `no_lower` is a reason to lower nothing, and
    `no_smaller` one to lower no node's size.
    """

    judge: Judge
    why_count_stays: str | None = None
    no_lower: str | None = None
    no_smaller: str | None = None

    RESIZES: ClassVar[bool]  # whether it starts from today's fleet, so that a size follows every change of load

    @abstractmethod
    def search(self, pin: Pin | None = None, space: SearchSpace | None = None) -> Search:
        """Find the best fleet, by default with the workload's pin and in this strategy's own space."""

    @abstractmethod
    def reason(self, fleet: Fleet, found: Search) -> str:
        """Say why this fleet was chosen from those that pass."""

    def with_node_size_of(self, fleet: Fleet) -> Fleet | None:
        """The least fleet that passes with that one's vCPU on each node, where the strategy can keep a size."""
        return self.search().best

    def on_the_way_to(self, final: Fleet) -> Fleet | None:
        """This month's fleet, in a forecast that ends with `final`."""
        return self.search().best

    def enlarged(self, fleet: Fleet) -> Fleet | None:
        """The fleet with larger nodes and the same count, where that is the way to mend it."""
        return None

    def autoscaled(self, fleet: Fleet) -> Fleet:
        """A fleet that the search found, with the autoscaler that a plan gives it, if any."""
        return fleet

    def with_cheapest_autoscaler(self, fleet: Fleet) -> Fleet:
        """The fleet with its cheapest safe autoscaler, where the policy asks for one and it can have one."""
        problem = self.problem
        can_have_one = problem.running is None or problem.running.allowed.can_autoscale
        if not (problem.autoscales and can_have_one) or self.why_count_stays:
            return fleet
        return fleet._replace(autoscaler=cheapest_autoscaler(self.judge, fleet, self.space.least_minimum))

    def planned_fleet(self) -> Fleet | None:
        best = self.search().best
        return best and self.autoscaled(best)

    @cached_property
    def space(self) -> SearchSpace:
        return self.space_if(also_may_change=())

    def space_if(self, also_may_change: Iterable[MayChange]) -> SearchSpace:
        may_change = {*self.judge.service.base.policy.may_change, *also_may_change}
        return search_space(
            self.judge,
            count_may_fall=not self.RESIZES,
            may_change=may_change,
            no_lower=self.no_lower,
            no_smaller=self.no_smaller,
        )

    @property
    def problem(self) -> SizingProblem:
        return self.judge.problem

    @property
    def is_counted(self) -> bool:
        """Whether another role is sized from this one's count of nodes."""
        return self.judge.role.name in self.judge.service.profile.counted_roles.values()

    def judged_by(self, judge: Judge) -> Self:
        return replace(self, judge=judge)

    def for_problem(self, problem: SizingProblem) -> Self | None:
        """The same strategy for another problem of the role. It is None if no demand needs the role there."""
        judge = judge_for(problem)
        return self.judged_by(judge) if judge else None

    def in_month(self, month: int) -> Self | None:
        return self.for_problem(self.problem._replace(month=month))


class PlanAfresh(Strategy):
    """Tries each of the profile's node sizes, or each allowed machine, with the fewest nodes that pass."""

    RESIZES = False

    def search(self, pin: Pin | None = None, space: SearchSpace | None = None) -> Search:
        return search_sizes(self.judge, pin or self.problem.pin, space or self.space)

    def reason(self, fleet: Fleet, found: Search) -> str:
        return describe_choice(self.judge, fleet, found)

    def with_node_size_of(self, fleet: Fleet) -> Fleet | None:
        pin = self.problem.pin
        has_fixed_memory = pin.memory or self.judge.role.shapes.fixed
        if fleet.vcpu < self.space.least("vcpu") or (has_fixed_memory and not self.space.allows(fleet)):
            return self.search().best
        solved = solve(self.judge, Shape(fleet.vcpu, fleet.memory if has_fixed_memory else None), pin.nodes, self.space)
        return None if self.judge.shortfalls(solved) else solved

    def on_the_way_to(self, final: Fleet) -> Fleet | None:
        """Return a fleet of the final node size, unless this month needs larger nodes."""
        fleet = solve(self.judge, final.shape, self.problem.pin.nodes, self.space)
        return self.search().best if self.judge.shortfalls(fleet) else fleet

    def autoscaled(self, fleet: Fleet) -> Fleet:
        return self.with_cheapest_autoscaler(fleet)


class PlanAtTodaysCount(Strategy):
    """Tries each of the profile's node sizes, or each allowed machine, with as many nodes as run today."""

    RESIZES = False

    def search(self, pin: Pin | None = None, space: SearchSpace | None = None) -> Search:
        pin = pin or self.problem.pin
        nodes = pin.nodes or _today(self.problem).fleet.nodes
        return search_sizes(self.judge, pin._replace(nodes=nodes), space or self.space)

    def reason(self, fleet: Fleet, found: Search) -> str:
        return describe_choice(self.judge, fleet, found)


class Resize(Strategy):
    """Changes the size of today's nodes, and adds nodes only where no useful size is enough."""

    RESIZES = True

    def search(self, pin: Pin | None = None, space: SearchSpace | None = None) -> Search:
        fleet = self._best_try(Resizer(self.judge, pin or self.problem.pin, space or self.space))
        missed = self.judge.shortfalls(fleet)
        return Search(best=None, rejected=[missed]) if missed else Search(best=fleet)

    def _best_try(self, resizer: Resizer) -> Fleet:
        return resizer.fleet()

    def reason(self, fleet: Fleet, found: Search) -> str:
        today = _today(self.problem).fleet
        if fleet._replace(disk=today.disk) == today:
            return KEPT_AS_IT_IS
        if self.why_count_stays:
            return f"its count never changes, since {self.why_count_stays}; its CPU is the least that passes"
        if fleet.nodes == today.nodes or fleet.autoscaler:
            advice = "`may_change: [count]` would reshape it"
            return f"its count doesn't fall, and its CPU is the least that passes; {advice}"
        cause = "today's count is too few at the largest size that is known to be of use"
        return f"{cause}; its CPU is the least that passes"


class ResizeAtTodaysCount(Resize):
    """Changes only the size of today's nodes."""

    def _best_try(self, resizer: Resizer) -> Fleet:
        return resizer.at_count(resizer.pin.nodes or resizer.today.nodes)

    def enlarged(self, fleet: Fleet) -> Fleet:
        least = Resizer(self.judge, NO_PIN, SearchSpace(whole_vcpu=self.space.whole_vcpu)).at_count(fleet.nodes)
        return fleet._replace(vcpu=max(fleet.vcpu, least.vcpu), memory=max(fleet.memory, least.memory), machine=None)


class ResizeMemory(Strategy):
    """Leaves the count and the CPU to an autoscaler that has no CPU target. Only a memory that is measured changes."""

    RESIZES = True

    def search(self, pin: Pin | None = None, space: SearchSpace | None = None) -> Search:
        today = _today(self.problem).fleet
        if not self.judge.role.is_sized_by_usage:
            return Search(today)
        resizer = Resizer(self.judge, pin or self.problem.pin, space or self.space)
        return Search(today._replace(memory=resizer.with_memory(today.nodes, today.vcpu).memory))

    def reason(self, fleet: Fleet, found: Search) -> str:
        return "its autoscaler has no CPU target, so its count and its CPU are left as they are"


class RoleOutcome(NamedTuple):
    """The fleet that a role's search ends with, its disk and its autoscaler included."""

    strategy: Strategy
    found: Search
    fleet: Fleet

    @classmethod
    def of(cls, strategy: Strategy, found: Search) -> "RoleOutcome":
        assert found.best is not None
        with_disk = found.best._replace(disk=strategy.judge.planned_disk(found.best))
        return cls(strategy, found, strategy.autoscaled(with_disk))

    @property
    def judge(self) -> Judge:
        return self.strategy.judge


class _Choice(NamedTuple):
    kind: type[Strategy]
    why_count_stays: str | None


def _choose(problem: SizingProblem) -> _Choice:
    """Choose how the role is sized. Only a role that has no benchmark, and no machines to choose from, is resized."""
    today, pin = problem.running, problem.pin
    if today and today.allowed.lacks_cpu_target and not (pin.nodes or pin.vcpu or pin.machine):
        return _Choice(ResizeMemory, None)
    why_count_stays = _why_count_stays(problem)
    can_be_resized = (
        problem.role.is_sized_by_usage and problem.running and not (problem.machines or problem.pin.machine)
    )
    if why_count_stays:
        return _Choice(ResizeAtTodaysCount if can_be_resized else PlanAtTodaysCount, why_count_stays)
    may_be_reshaped = "count" in problem.service.base.policy.may_change
    return _Choice(Resize if can_be_resized and not may_be_reshaped else PlanAfresh, None)


def _why_count_stays(problem: SizingProblem) -> str | None:
    today, stateless = problem.running, problem.service.stateless
    if today is None or today.allowed.autoscaled or not today.fleet.nodes or stateless:
        return None
    if stateless is False:
        return "the service isn't stateless"
    if not problem.role.is_sized_by_usage:
        return None
    if today.fleet.nodes == 1:
        return f"it has one {problem.node_name}"
    if today.allowed.why_count_stays:
        return today.allowed.why_count_stays
    return "its load is uneven" if problem.busiest_share else None


def _today(problem: SizingProblem) -> Proposal:
    assert problem.running is not None, "only a role that runs today has this strategy"
    return problem.running


def strategy_of(judge: Judge) -> Strategy:
    """The strategy for the role that this judge judges."""
    kind, why_count_stays = _choose(judge.problem)
    return kind(judge, why_count_stays)


def problem_to_plan(service: Service, role: Role) -> SizingProblem:
    """The problem that a plan solves. A fleet that isn't planned afresh stays in its zones, if it can survive there."""
    problem = SizingProblem.of(service, role)
    kind, why_count_stays = _choose(problem)
    if kind is PlanAfresh:
        return problem
    today = _today(problem)._replace(on_hosts=())  # new pods are placed anew
    models = [failure_model_of(role, scenario.conditions.policy, today.placement) for scenario in service.scenarios]
    if why_count_stays:
        problem = problem.overriding({"min_nodes": 1})
        if not problem.pin.nodes:
            can_survive = all(model.survivors(today.fleet.nodes) for model in models)
            return (problem if can_survive else problem.overriding(NOTHING_DOWN))._replace(proposal=today)
    is_hopeless = any(model.loses_zone and model.placement.zones < 2 for model in models)
    return problem._replace(proposal=today._replace(placement=None) if is_hopeless else today)


def _with_settings_that_work(strategy: Strategy) -> Strategy:
    """Return the strategy with today's settings, but for those that are what fails, which it plans anew."""
    if not strategy.problem.settings:
        return strategy

    def replanning(names: Iterable[str]) -> Strategy:
        problem = strategy.problem
        return strategy.for_problem(problem._replace(replanned=problem.replanned.union(names))) or strategy

    strategy = replanning(_limits_that_are_too_low(strategy.problem))
    if (found := strategy.search()).best:
        return strategy
    blamed = sorted({name for missed in found.rejected for shortfall in missed for name in shortfall.settings})
    options = map(replanning, [*([name] for name in blamed), blamed])
    return next((option for option in options if option.search().best), strategy)


def _limits_that_are_too_low(problem: SizingProblem) -> list[str]:
    """Return the optional inputs whose settings keep today's fleet from carrying as much load as its nodes could."""
    today = _today(problem)

    def overload(replanned: Iterable[str]) -> Number:
        missed = shortfalls(problem._replace(proposal=today, replanned=frozenset(replanned)), today.fleet)
        return sum(shortfall.severity for shortfall in missed if shortfall.bound.resource == "survivors")

    as_it_is = overload(())
    limits = (name for name in today.settings if problem.service.profile.inputs[name].is_optional)
    return [name for name in limits if as_it_is and overload([name]) < as_it_is]


def _planned_nodes(strategies: Iterable[Strategy]) -> dict[str, Callable[[int], int]]:
    """Return the count that each of these has in any month, where an input counts its role's nodes."""

    def count(strategy: Strategy, final: Fleet, month: int) -> int:
        """A forecast's other months have nodes of the final size."""
        if month == strategy.problem.month:
            return final.nodes
        then = strategy.in_month(month)
        fleet = then.on_the_way_to(final) if then else None
        return fleet.nodes if fleet else final.nodes

    finals = ((strategy, strategy.search().best) for strategy in strategies if strategy.is_counted)
    return {strategy.judge.role.name: cache(partial(count, strategy, final)) for strategy, final in finals if final}


def strategies_of(service: Service, *, or_earlier: bool = False) -> list[Strategy]:
    """A strategy for each role that the demand reaches. `or_earlier` looks back for a month in which it did."""
    strategies: list[Strategy] = []
    for role in service.profile.roles.values():
        problem = problem_to_plan(service, role)._replace(planned_nodes=_planned_nodes(strategies))
        earliest = 0 if or_earlier and not problem.only_grows else problem.month
        for month in range(problem.month, earliest - 1, -1):
            if judge := judge_for(problem._replace(month=month)):
                strategies.append(_with_settings_that_work(strategy_of(judge)))
                break
    return strategies
