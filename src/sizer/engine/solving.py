"""The least fleet of one shape, solved for from the bounds. With ranges, that is where a bisection starts."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, get_args

from sizer.engine.bisection import first_true, first_true_near
from sizer.engine.duty import Duty
from sizer.engine.requirements import Requirements
from sizer.engine.rules.need import NEVER, Resource
from sizer.engine.verdict import Resources, is_sure_enough
from sizer.model.fleet import Fleet, Shape
from sizer.quantity.units import GB, Number, divide_up

_PLENTY = 10**24  # of nodes, bytes or steps of memory: more than any draw asks for


class _Least(NamedTuple):
    """An amount, and the resources whose floors it was found by."""

    amount: int
    floors: Resources


def solve(duty: Duty, shape: Shape, nodes: int | None = None) -> Fleet:
    """The only fleet of this shape worth judging: the least that could hold. `nodes` pins its count."""
    if nodes is None:
        nodes = duty.layout.across_zones(least_nodes(duty, shape, shape.memory or most_memory(duty)))
    memory = shape.memory or max(least_memory(duty, shape, nodes), planned_memory(duty))
    return Fleet(nodes, shape.vcpu, memory, shape.machine)


def planned_memory(duty: Duty) -> Number:
    formula, step = duty.role.planned_memory, duty.role.shapes.memory_step
    if formula is None:
        return 0
    return divide_up(max(formula.number(case.on_any_node.scope) for case in duty.role_cases), step) * step


def least_nodes(duty: Duty, shape: Shape, memory: Number | None) -> int:
    """Before rounding up to the zones. With no `memory`, a node may have any amount."""
    likely = nodes_in_cases(duty.on(shape), memory)
    if not duty.batches:
        return likely
    zones = duty.layout.placement.zones

    def fleet(nodes: int) -> Fleet:
        return Fleet(nodes, shape.vcpu, memory or _PLENTY, shape.machine)

    # Whole rounds of the zones only ever help, and so does each node that fills a round.
    found = _least_by_draws(
        duty, lambda rounds: fleet(rounds * zones), divide_up(likely, zones), ("nodes", "survivors")
    )
    if found is None:
        return likely
    most = found.amount * zones
    nodes = first_true(lambda nodes: is_sure_enough(duty, fleet(nodes), found.floors), most - zones, most)
    return duty.layout.useful_nodes(nodes)


def _least_by_draws(duty: Duty, fleet: Callable[[int], Fleet], guess: int, own: Resources) -> _Least | None:
    """The least amount whose fleet reaches the confidence. Ceilings are left to the verdict.

    Where no amount is enough, since something else is short, only the floors of its `own` resources are counted.
    """

    def is_enough(floors: Resources, amount: int) -> bool:
        return is_sure_enough(duty, fleet(amount), floors)

    for floors in (get_args(Resource), own):
        if is_enough(floors, guess) or is_enough(floors, _PLENTY):
            return _Least(first_true_near(partial(is_enough, floors), guess, _PLENTY) or _PLENTY, floors)
    return None


def nodes_in_cases(cases: list[Requirements], memory: Number | None) -> int:
    nodes = max(_nodes_for_bounds(requirements, memory) for requirements in cases)
    needs = [need for requirements in cases for need in requirements.needs]
    # The count that one need is raised to may not suit another, unless it is a whole round of the zones.
    while (more := max((need.least_nodes(nodes) for need in needs), default=nodes)) > nodes:
        nodes = more
    return nodes


def _nodes_for_bounds(requirements: Requirements, memory: Number | None) -> int:
    nodes = 1
    asked = [need.least_survivors(memory) for need in requirements.needs] if memory is not None else []
    for bound in requirements.bounds:
        if bound.resource == "survivors":
            asked.append(int(bound.limit))
        elif bound.resource == "nodes" and not bound.is_most:
            nodes = max(nodes, int(bound.limit))
    # What no fleet can meet is left for the verdict to name.
    survivors = max(count for count in asked if count < NEVER)
    return requirements.failure.useful_nodes(max(nodes, requirements.failure.nodes_leaving(survivors)))


def least_memory(duty: Duty, shape: Shape, nodes: int) -> Number:
    step = duty.role.shapes.memory_step
    asked = [step]
    for requirements in duty.on(shape):
        survivors = max(1, requirements.failure.survivors(nodes))
        asked += [bound.limit for bound in requirements.bounds if bound.resource == "memory" and not bound.is_most]
        asked += [need.least_memory(survivors) for need in requirements.needs]
    steps = divide_up(max(asked), step)
    if duty.batches:
        found = _least_by_draws(
            duty, lambda steps: Fleet(nodes, shape.vcpu, steps * step, shape.machine), steps, ("memory",)
        )
        steps = found.amount if found else steps
    return steps * step


def most_memory(duty: Duty) -> Number | None:
    """Past this, a plan adds nodes instead of memory."""
    shapes = duty.role.shapes
    bounds = (bound for role_case in duty.role_cases for bound in role_case.on_any_node.bounds)
    caps = [bound.limit for bound in bounds if bound.is_most and bound.resource == "memory"]
    if shapes.memory_up_to:
        caps.append(shapes.memory_up_to)
    return min(caps) // shapes.memory_step * shapes.memory_step if caps else None


def least_disk(duty: Duty, fleet: Fleet) -> int | None:
    """None for a role that has no rule of disk."""
    asked = (need.least_disk(fleet.memory) for requirements in duty.on(fleet) for need in requirements.needs)
    likely = max((disk for disk in asked if disk is not None), default=None)
    if likely is None or not duty.batches:
        return likely
    # Counted from 1, since the least may be no disk at all.
    found = _least_by_draws(duty, lambda size: fleet._replace(disk=(size - 1) * GB), likely // GB + 1, ("disk",))
    return (found.amount - 1) * GB if found else likely
