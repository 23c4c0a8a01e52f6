"""How far a plan may move from today's fleet. Each least request has its reason, for `--explain`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, cast

from sizer.engine.judge import Judge
from sizer.engine.rules import rule_load
from sizer.model.fleet import Compute, Fleet, Shape
from sizer.model.policy import MayChange
from sizer.model.proposal import LeastRequest, Proposal
from sizer.quantity import display
from sizer.quantity.units import CPU_STEP, Amount, Number, divide, scalar

_AFTER_A_KILL = Fraction(6, 5)  # as the Vertical Pod Autoscaler raises it


class SearchSpace(NamedTuple):
    """The fleets that a plan may choose from.

    `floors` has the highest least request of each resource, and `most_vcpu` is where growth should stop if it can.
    `least_minimum` is for an autoscaler. With `whole_vcpu`, no size may be fractional.
    """

    floors: Mapping[Compute, LeastRequest] = {}
    most_vcpu: Number | None = None
    whole_vcpu: bool = False
    least_nodes: int = 0
    least_minimum: int = 0
    held_by: Sequence[MayChange] = ()  # the values of `may_change` that would lift some floor

    def least(self, compute: Compute) -> Number:
        return self.floors[compute].amount if compute in self.floors else 0

    def allows(self, fleet: Fleet) -> bool:
        return fleet.vcpu >= self.least("vcpu") and fleet.memory >= self.least("memory")


def search_space(
    judge: Judge,
    *,
    count_may_fall: bool,
    may_change: Collection[MayChange],
    no_lower: str | None,
    no_smaller: str | None,
) -> SearchSpace:
    """The fleets that today's objects allow.

    `no_lower` is a reason why nothing may fall below today's, and `no_smaller` one why no node's size may.
    """
    problem = judge.problem
    today = problem.running
    if today is None:
        return SearchSpace()
    fleet, allowed = today.fleet, today.allowed

    floors = [*allowed.floors, *_floors_of_any_role(judge, today)]
    floors = [floor for floor in floors if floor.unless not in may_change]
    least_nodes = least_minimum = 0
    if judge.role.is_sized_by_usage:
        floors += _floors_from_usage(judge, today)
        least_nodes, least_minimum = fleet.nodes, fleet.at_minimum.nodes
        if count_may_fall:
            least_nodes, least_minimum = _least_counts(judge, today)
    elif judge.role.ha == "active-standby" and "count" not in may_change:
        least_nodes = fleet.nodes  # a further standby may serve reads, or vote in a failover
    if left_out := judge.inputs_left_out:
        floors.append(LeastRequest("memory", fleet.memory, f"today's, since nothing gives {' or '.join(left_out)}"))
    if no_lower is None and judge.service.has_doubtful_history:
        no_lower = "the history may understate the load"
    if no_lower is None and today.also_serves:
        no_lower = f"its nodes serve as {' and '.join(today.also_serves)} too"
    if cause := no_lower or no_smaller:
        reason = f"today's, since {cause}"
        floors += [LeastRequest("vcpu", fleet.vcpu, reason), LeastRequest("memory", fleet.memory, reason)]
    if no_lower:
        least_nodes, least_minimum = fleet.nodes, fleet.at_minimum.nodes

    largest = problem.largest_on_a_host
    on_a_host = largest[0] // CPU_STEP * CPU_STEP if largest else None
    return SearchSpace(
        floors={floor.compute: floor for floor in sorted(floors, key=lambda floor: floor.amount)},
        most_vcpu=min(filter(None, (problem.max_planned_vcpu, allowed.most_vcpu, on_a_host)), default=None),
        whole_vcpu=allowed.whole_vcpu,
        least_nodes=least_nodes,
        least_minimum=least_minimum,
        held_by=sorted({floor.unless for floor in floors if floor.unless}),
    )


def _least_counts(judge: Judge, today: Proposal) -> tuple[int, int]:
    """The least count, and an autoscaler's least minimum.

    A count changes before a size does, so it falls only as far as passes at today's size.
    """
    fleet, budget = today.fleet, today.allowed.fewest_in_budget
    at_todays_size = judge.nodes_needed(fleet.shape, None) if fleet.vcpu else 0
    return min(fleet.nodes, max(budget, at_todays_size)), min(fleet.at_minimum.nodes, budget)


def _floors_of_any_role(judge: Judge, today: Proposal) -> Iterator[LeastRequest]:
    """The memory that a fleet may come to use, though its load doesn't show that."""
    memory, stateless, input = today.fleet.memory, judge.service.stateless, judge.role.memory_input
    is_stateful = today.allowed.is_stateful or judge.role.is_a_store if stateless is None else not stateless
    if is_stateful and memory:
        yield LeastRequest("memory", memory, "today's, since it is stateful", unless="memory")
    if not (configured := today.configured_memory):
        return
    if not (configured.amount and (with_margin := configured.with_margin)):
        yield LeastRequest("memory", memory, f"today's, since {configured.name} may let it use any amount")
        return
    if input:  # its profile has a margin of its own
        with_margin = _memory_for(judge, today.fleet, {input.name: configured.amount})
    reason = f"{configured.name} lets it use {display.memory(configured.amount)}"
    yield LeastRequest("memory", min(with_margin, memory or with_margin), reason)


def _floors_from_usage(judge: Judge, today: Proposal) -> Iterator[LeastRequest]:
    """The memory that an autoscaler's target and an OOM kill each call for."""
    input = judge.role.memory_input
    if input is None:
        return
    used = max(scalar(cast(Amount, case.inputs.get(input.name, 0))) for case in judge.cases)
    if not used:
        return
    allowed, history = today.allowed, judge.service.history
    if share := allowed.memory_target:
        reason = f"the memory in use over its autoscaler's target of {display.percent(share)}"
        yield LeastRequest("memory", divide(used, share), reason)
    if history and (kill := history.kill):
        highest = max(peak.inputs.get(input.name, 0) for peak in history.peaks) or used
        reason = f"1.2 times the {'limit at which' if kill.limit else 'peak, since'} a pod was OOM-killed"
        yield LeastRequest("memory", _AFTER_A_KILL * (kill.limit or highest), reason)


def _memory_for(judge: Judge, fleet: Fleet, instead: Mapping[str, Number]) -> Number:
    """The memory that the profile gives a node, with these inputs in place of the workload's."""
    inputs, shape = {**judge.cases[0].inputs, **instead}, Shape(fleet.vcpu or 1)
    return max(scalar(rule_load(judge.role, rule, shape, inputs, key="each_node")) for rule in judge.role.rules)
