"""How far a plan may move from today's fleet. Each bound has its reason, for `--explain`."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple, cast

from sizer.engine.judge import Judge
from sizer.engine.rules import rule_load
from sizer.model.fleet import Compute, Fleet, Shape
from sizer.model.proposal import Floor, Proposal
from sizer.quantity import display
from sizer.quantity.units import CPU_STEP, Amount, Number, divide, scalar

_AFTER_A_KILL = Fraction(6, 5)  # as the Vertical Pod Autoscaler raises it
_FEWER_HOSTS = "today's, since less would fail on today's hosts"
_DOUBTFUL = "today's, since the history may understate the load"


class SearchBounds(NamedTuple):
    """`floors` has the highest of each resource, and `most_vcpu` is where growth should stop if it can.

    `least_minimum` is for an autoscaler. With `whole_vcpu`, no size may be fractional.
    """

    floors: Mapping[Compute, Floor] = {}
    most_vcpu: Number | None = None
    whole_vcpu: bool = False
    least_nodes: int = 0
    least_minimum: int = 0

    def least(self, compute: Compute) -> Number:
        return self.floors[compute].amount if compute in self.floors else 0

    def allow(self, fleet: Fleet) -> bool:
        return fleet.vcpu >= self.least("vcpu") and fleet.memory >= self.least("memory")


def bounds_of(judge: Judge, *, may_change_limits: bool = False) -> SearchBounds:
    problem = judge.problem
    if not (today := problem.running):
        return SearchBounds()
    limits = today.limits
    may_change_limits |= "limits" in judge.service.base.policy.may_change
    floors = [floor for floor in limits.floors if not (floor.is_from_a_limit and may_change_limits)]
    least_nodes = least_minimum = 0
    if judge.role.is_sized_by_usage:
        floors += _memory_floors(judge, today)
        least_nodes, least_minimum = _least_counts(judge, today)
    elif judge.role.ha == "active-standby" and "count" not in judge.service.base.policy.may_change:
        least_nodes = today.fleet.nodes  # a further standby may serve reads, or vote in a failover
    if left_out := judge.inputs_left_out:
        floors.append(Floor("memory", today.fleet.memory, f"today's, since nothing gives {' or '.join(left_out)}"))
    if judge.service.has_doubtful_history or problem.never_lowers:
        reason = _FEWER_HOSTS if problem.never_lowers else _DOUBTFUL
        floors += [Floor("vcpu", today.fleet.vcpu, reason), Floor("memory", today.fleet.memory, reason)]
        least_nodes, least_minimum = today.fleet.nodes, today.fleet.at_minimum.nodes
    on_a_host = problem.largest_on_a_host[0] // CPU_STEP * CPU_STEP if problem.largest_on_a_host else None
    return SearchBounds(
        floors={floor.compute: floor for floor in sorted(floors, key=lambda floor: floor.amount)},
        most_vcpu=min(filter(None, (problem.max_planned_vcpu, limits.most_vcpu, on_a_host)), default=None),
        whole_vcpu=limits.whole_vcpu,
        least_nodes=least_nodes,
        least_minimum=least_minimum,
    )


def _least_counts(judge: Judge, today: Proposal) -> tuple[int, int]:
    """A count changes before a size does, so it falls only as far as passes at today's size."""
    fleet, budget = today.fleet, today.limits.fewest_in_budget
    if judge.problem.is_resized:
        return fleet.nodes, fleet.at_minimum.nodes
    at_todays_size = judge.nodes_needed(fleet.shape, None) if fleet.vcpu else 0
    return min(fleet.nodes, max(budget, at_todays_size)), min(fleet.at_minimum.nodes, budget)


def _memory_floors(judge: Judge, today: Proposal) -> Iterator[Floor]:
    if not (input := judge.role.memory_input):
        return
    limits, history = today.limits, judge.service.history
    if not (used := max(scalar(cast(Amount, case.inputs.get(input.name, 0))) for case in judge.cases)):
        return
    if share := limits.memory_target:
        reason = f"the memory in use over its autoscaler's target of {display.percent(share)}"
        yield Floor("memory", divide(used, share), reason)
    if heap := limits.heap:
        with_margin = _memory_for(judge, today.fleet, {input.name: heap})
        reason = f"its heap may grow to {display.memory(heap)}"
        yield Floor("memory", min(with_margin, today.fleet.memory or with_margin), reason)
    if history and (kill := history.kill):
        peak = max(one.inputs.get(input.name, 0) for one in history.peaks) or used
        reason = f"1.2 times the {'limit at which' if kill.limit else 'peak, since'} a pod was killed for memory"
        yield Floor("memory", _AFTER_A_KILL * (kill.limit or peak), reason)


def _memory_for(judge: Judge, fleet: Fleet, instead: Mapping[str, Number]) -> Number:
    """What the profile gives a node that uses so much."""
    inputs, shape = {**judge.cases[0].inputs, **instead}, Shape(fleet.vcpu or 1)
    return max(scalar(rule_load(judge.role, rule, shape, inputs, key="each_node")) for rule in judge.role.rules)
