"""The node sizes that a plan tries, and the choice among the fleets that pass."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from sizer.engine.cost import comparable_cost
from sizer.engine.judge import Judge, Shortfall
from sizer.engine.rules import KINDS
from sizer.engine.search_space import SearchSpace
from sizer.formula.scope import Level
from sizer.model.fleet import Fleet, Machine, Pin, Shape, usual_architectures, weight
from sizer.model.inputs import Input
from sizer.model.policy import Optimize
from sizer.model.role import Role
from sizer.quantity import display
from sizer.quantity.units import MILLICORE, Number, divide, divide_up, exact

BALANCED_PERCENT = 115
_CHOICES: dict[Optimize, str] = {
    "balanced": f"the fewest nodes within {BALANCED_PERCENT - 100}% of the least total vCPU",
    "vcpu": "the least total vCPU",
    "nodes": "the fewest nodes",
    "cost": "the least monthly cost",
}
_BALANCED_BY_COST = f"the fewest nodes within {BALANCED_PERCENT - 100}% of the lowest cost"
KEPT_AS_IT_IS = "it is today's fleet, since no change is both safe and worth 10%"
_ANY_FLEET = SearchSpace()


class Search(NamedTuple):
    """The outcome of a search. `others` pass too, the next best first.

    `unpriced` pass, but a choice by cost can't compare them.
    `rejected` has the shortfalls of each node size's least fleet, where that fails. The best `is_for_hosts` where its
    pool's bill chose it, and `is_todays` where no change is worth making.
    """

    best: Fleet | None
    others: Sequence[Fleet] = ()
    rejected: Sequence[list[Shortfall]] = ()
    unpriced: Sequence[Fleet] = ()
    is_for_hosts: bool = False
    is_todays: bool = False


def solve(judge: Judge, shape: Shape, nodes: int | None = None, space: SearchSpace = _ANY_FLEET) -> Fleet:
    """The least fleet of this node size that could pass, and so the only one worth judging. `nodes` pins its count."""
    if nodes is None:
        needed = judge.failure_model.across_zones(judge.nodes_needed(shape, shape.memory or judge.max_memory))
        nodes = max(needed, _at_least(judge, space.least_nodes))
    memory = shape.memory or judge.memory_needed(shape, nodes)
    if not shape.memory and (planned := judge.planned_memory(shape.vcpu)):
        memory = max(memory, min(planned, judge.max_memory or planned))
    if not memory and (today := judge.problem.today):  # memory that isn't sized stays as it is
        memory = today.memory
    if not shape.memory:
        memory = max(memory, _memory_floor(judge, space))
    return Fleet(nodes, shape.vcpu, memory, shape.machine)


def _at_least(judge: Judge, nodes: int) -> int:
    """A bound on a fall never raises the count, even to fill the zones."""
    return min(judge.failure_model.across_zones(nodes), judge.problem.today.nodes) if judge.problem.today else 0


def _memory_floor(judge: Judge, space: SearchSpace) -> Number:
    floor, step, today = space.least("memory"), judge.role.shapes.memory_step, judge.problem.today
    rounded = divide_up(floor, step) * step
    return today.memory if today and floor <= today.memory < rounded else rounded


def search_sizes(judge: Judge, pin: Pin, space: SearchSpace) -> Search:
    """Solve for the least fleet of each node size, and rank those that pass."""
    by_cost = judge.service.base.policy.optimize == "cost" and not pin.machine
    rejected, unpriced = [], []
    for shapes in _candidates(judge, pin, space):
        passing = []
        for shape in shapes:
            fleet = solve(judge, shape, pin.nodes, space)
            if missed := judge.shortfalls(fleet):
                rejected.append(missed)
            elif by_cost and comparable_cost(judge, fleet) is None:
                unpriced.append(fleet)
            else:
                passing.append(fleet)
        if passing:
            best, *others = _ranked(judge, passing)
            return Search(best=best, others=others, rejected=rejected, unpriced=unpriced)
    return Search(best=None, others=[], rejected=rejected, unpriced=unpriced)


def _candidates(judge: Judge, pin: Pin, space: SearchSpace) -> list[list[Shape]]:
    """Groups of node sizes, the most trusted first. A group is tried only if nothing in an earlier one fits."""
    if pin.machine:
        return [[Shape(pin.machine.vcpu, pin.machine.memory, pin.machine)]]
    groups = machine_groups(judge, pin) if judge.problem.machines else profile_shapes(judge.role, pin)
    if space.floors or space.whole_vcpu:
        groups = [_above_floors(judge, group, pin, space) for group in groups]
    if pin.vcpu or not (most := space.most_vcpu):
        return groups
    within = [[shape for shape in group if shape.vcpu <= most] for group in groups]
    larger = [[shape for shape in group if shape.vcpu > most] for group in groups]
    return within + larger


def _above_floors(judge: Judge, shapes: list[Shape], pin: Pin, space: SearchSpace) -> list[Shape]:
    """A size that is too small is raised, and a machine that is too small is left out. A pin wins."""
    vcpu, memory = 0 if pin.vcpu else space.least("vcpu"), 0 if pin.memory else _memory_floor(judge, space)
    step = 1 if space.whole_vcpu else MILLICORE

    def raised(shape: Shape) -> Shape:
        size = pin.vcpu or exact(divide_up(max(shape.vcpu, vcpu), step) * step)
        return Shape(size, shape.memory and max(shape.memory, memory))

    large_enough = (
        shape for shape in shapes if not shape.machine or (shape.vcpu >= vcpu and shape.machine.memory >= memory)
    )
    return list(dict.fromkeys(shape if shape.machine else raised(shape) for shape in large_enough))


class _Drawbacks(NamedTuple):
    """What speaks against a machine, the weightiest first. Those with fewer drawbacks are tried first."""

    has_other_architecture: bool
    is_unusual: bool  # burstable, old or accelerated
    has_unknown_link: bool  # it would get the profile's default speed, and so beat those that state theirs
    is_too_small: bool  # it has fewer vCPU than any size that the profile lists
    is_unmeasured: bool
    memory_lacking: Number  # as a share of what a plan would give it
    is_unpriced: bool


def machine_groups(judge: Judge, pin: Pin) -> list[list[Shape]]:
    """The allowed machines in groups, from the fewest drawbacks to the most."""
    machines, today = judge.problem.machines, judge.problem.today
    assert machines is not None
    links_matter = any(machine.link for machine in machines.allowed) and bool(links_left_to_machine(judge))
    architectures = usual_architectures(today.machine if today else None)
    smallest_listed = min(judge.role.measured_vcpus)
    needs_price = _compares_machine_prices(judge)
    planned_memory = cache(judge.planned_memory)
    groups: dict[_Drawbacks, list[Shape]] = {}
    for machine in machines.allowed:
        if not (pin.allows(machine) and machine.runs(judge.service.profile.architectures)):
            continue
        planned = planned_memory(machine.vcpu)
        drawbacks = _Drawbacks(
            has_other_architecture=not machine.runs(architectures),
            is_unusual=is_unusual(machine),
            has_unknown_link=links_matter and not machine.link,
            is_too_small=machine.vcpu < smallest_listed,
            is_unmeasured=not is_measured(judge, machine.vcpu),
            memory_lacking=1 - divide(machine.memory, planned) if machine.memory < planned else 0,
            is_unpriced=needs_price and machine.price is None,
        )
        groups.setdefault(drawbacks, []).append(Shape(machine.vcpu, machine.memory, machine))
    return [groups[drawbacks] for drawbacks in sorted(groups)]


def _compares_machine_prices(judge: Judge) -> bool:
    """Whether `balanced` weighs the fleets' costs, in place of their total vCPU."""
    machines = judge.problem.machines
    return judge.service.base.policy.optimize == "balanced" and machines is not None and machines.has_prices


def profile_shapes(role: Role, pin: Pin) -> list[list[Shape]]:
    if fixed := [shape for shape in role.shapes.fixed if pin.vcpu in (None, shape.vcpu)]:
        return [list(dict.fromkeys(Shape(shape.vcpu, pin.memory or shape.memory) for shape in fixed))]
    if pin.vcpu:
        return [[Shape(pin.vcpu, pin.memory)]]
    return [[Shape(vcpu, pin.memory) for vcpu in sizes] for sizes in (role.shapes.vcpu, role.shapes.fallback_vcpu)]


def is_unusual(machine: Machine | None) -> bool:
    return machine is not None and (machine.is_burstable or machine.is_niche)


def is_measured(judge: Judge, vcpu: Number) -> bool:
    """Whether the figures cover a node of this size. They cover any size where capacity doesn't depend on it."""
    measured = judge.role.measured_vcpus
    if judge.role.shapes.any_vcpu or min(measured) <= vcpu <= max(measured):
        return True
    rules = [rule for case in judge.cases for rule in case.rules]
    for requirements in judge.requirements(Shape(min(measured))):
        if (reconnects := requirements.reconnects) and reconnects.deadline and reconnects.clients:
            rules += reconnects.rules
    return not any(rule.level == Level.NODE and KINDS[rule.kind].RATES_THE_NODE for rule in rules)


def links_left_to_machine(judge: Judge) -> list[Input]:
    """The NIC speeds that some rule uses, and that the workload doesn't give."""
    return [
        link
        for link in judge.service.profile.inputs.values()
        if link.is_link_speed
        and any(
            (link, None) in in_case.scope.known[link.level] and link.name not in in_case.scope.inputs
            for in_case in judge.requirements(Shape(min(judge.role.measured_vcpus)))
        )
    ]


def is_avoided(judge: Judge, fleet: Fleet) -> bool:
    """Whether the fleet scales out in a way that the profile advises against."""
    mode = judge.scale_out_mode(fleet.nodes)
    return mode is not None and mode.avoid


def _ranked(judge: Judge, fleets: list[Fleet]) -> list[Fleet]:
    avoided = {fleet.nodes for fleet in fleets if is_avoided(judge, fleet)}
    is_by_usage = judge.role.is_sized_by_usage and judge.service.base.policy.optimize == "balanced"
    beaten = _beaten_by_fewer({fleet: comparable_cost(judge, fleet) for fleet in fleets}) if is_by_usage else set()
    preferred = [fleet for fleet in fleets if fleet.nodes not in avoided and fleet not in beaten] or fleets
    sizes = {fleet: fleet.total_vcpu for fleet in fleets}
    if _compares_machine_prices(judge):  # the fleets of one group all have a price, or none has
        sizes = {fleet: comparable_cost(judge, fleet) or fleet.total_vcpu for fleet in fleets}
    least = min(sizes[fleet] for fleet in preferred)

    def objective(fleet: Fleet) -> tuple[Number, ...]:
        match judge.service.base.policy.optimize:
            case "balanced":
                is_wasteful = 100 * sizes[fleet] > BALANCED_PERCENT * least
                return fleet.nodes in avoided, fleet in beaten, sizes[fleet] if is_wasteful else 0
            case "vcpu":
                return (fleet.total_vcpu,)
            case "cost":
                return (comparable_cost(judge, fleet) or 0,)
            case "nodes":
                return (fleet.nodes,)

    def rank(fleet: Fleet) -> tuple[tuple[Number, ...], int, Number, Number, Number, str]:
        return objective(fleet), fleet.nodes, sizes[fleet], fleet.total_vcpu, fleet.memory, machine_name(fleet)

    return sorted(fleets, key=rank)


def _beaten_by_fewer(priced: dict[Fleet, Number | None]) -> set[Fleet]:
    """Return the fleets that cost no less than one of fewer nodes. Many small replicas each need their own memory."""
    is_priced = None not in priced.values()
    beaten: set[Fleet] = set()
    cheapest: Number | float = math.inf
    for nodes, alike in groupby(sorted(priced, key=lambda fleet: fleet.nodes), lambda fleet: fleet.nodes):
        costs = {
            fleet: priced[fleet] or 0 if is_priced else nodes * weight(fleet.vcpu, fleet.memory) for fleet in alike
        }
        beaten |= {fleet for fleet, cost in costs.items() if cost >= cheapest}
        cheapest = min(cheapest, *costs.values())
    return beaten


def machine_name(fleet: Fleet) -> str:
    return fleet.machine.name if fleet.machine else ""


def describe_choice(judge: Judge, fleet: Fleet, found: Search) -> str:
    """Say why this node size was chosen from those that pass."""
    if found.is_todays:
        return KEPT_AS_IT_IS
    pin, optimize = judge.problem.pin, judge.service.base.policy.optimize
    pinned = [field for field, value in pin._asdict().items() if value]
    asides = f", with {', '.join(pinned)} pinned" if pinned else ""
    most = judge.problem.max_planned_vcpu
    if most and fleet.vcpu <= most and not pin.vcpu:
        asides += f", up to {display.digits(most)} vCPU, since nothing shows that it can use larger nodes"
    if not found.others:
        return f"no other node size was a choice{asides}"
    if found.is_for_hosts:
        return f"of its node sizes, this one gives its pool the lowest bill{asides}"
    choice = _BALANCED_BY_COST if _compares_machine_prices(judge) and fleet.node_price(None) else _CHOICES[optimize]
    other_modes = [judge.scale_out_mode(other.nodes) for other in found.others]
    avoided = [mode.label for mode in other_modes if mode and mode.avoid]
    if optimize != "balanced" or not avoided or is_avoided(judge, fleet):
        return f"optimize: {optimize} takes {choice}{asides}"
    modes = " or ".join(dict.fromkeys(avoided))
    if len(avoided) == len(found.others):
        return f"only this node size passes without {modes} scale-out, which optimize: balanced avoids{asides}"
    return f"optimize: balanced avoids {modes} scale-out; of the rest, it takes {choice}{asides}"
