"""The least fleet of one shape, solved for from the bounds."""

from sizer.engine.duty import Duty
from sizer.engine.requirements import Requirements
from sizer.engine.rules.need import NEVER
from sizer.model.fleet import Fleet, Shape
from sizer.quantity.units import Number, divide_up


def solve(duty: Duty, shape: Shape, nodes: int | None = None) -> Fleet:
    """The only fleet of this shape worth judging: the least that could hold. `nodes` pins its count."""
    if nodes is None:
        nodes = duty.layout.across_zones(least_nodes(duty, shape, shape.memory or most_memory(duty)))
    return Fleet(nodes, shape.vcpu, shape.memory or least_memory(duty, shape, nodes), shape.machine)


def least_nodes(duty: Duty, shape: Shape, memory: Number | None) -> int:
    """Before rounding up to the zones. With no `memory`, a node may have any amount."""
    return nodes_in_cases(duty.on(shape), memory)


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
    return divide_up(max(asked), step) * step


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
    return max((disk for disk in asked if disk is not None), default=None)
