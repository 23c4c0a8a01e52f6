"""The least fleet of each shape, and the choice among them."""

from typing import NamedTuple

from sizer.engine.requirements import NEVER, Requirements, RoleDemand
from sizer.engine.survivors import across_zones, nodes_leaving
from sizer.engine.verdict import Shortfall, shortfalls
from sizer.errors import bad_input
from sizer.profile.model import Role
from sizer.quantity.units import Number, divide_up
from sizer.workload.model import Fleet, Machine, Pin, Service

BALANCED_PERCENT = 115


class Shape(NamedTuple):
    """With no `memory`, a node gets what its share of the load needs."""

    vcpu: Number
    memory: Number | None = None
    machine: Machine | None = None

    @property
    def link(self) -> Number | None:
        return self.machine.link if self.machine else None


class Search(NamedTuple):
    best: Fleet | None
    others: list[Fleet]
    rejected: list[tuple[Fleet, list[Shortfall]]]
    unpriced: list[Fleet]


def least_nodes(cases: list[Requirements], memory: Number | None) -> int:
    nodes = 1
    for needs in cases:
        left = 1
        for _, field, limit, is_most, _ in needs.bounds:
            if field == "survivors" and left < limit < NEVER:
                left = int(limit)
            elif field == "nodes" and not is_most and nodes < limit:
                nodes = int(limit)
        if memory is not None:
            for each in needs.memories:
                if left < (least := each.least_survivors(memory)) < NEVER:
                    left = least
        nodes = max(nodes, nodes_leaving(left, needs.demand.policy))
    return 1 if cases[0].demand.role.singleton else nodes


def least_memory(cases: list[Requirements], nodes: int) -> Number:
    step = cases[0].demand.role.shapes.memory_step
    steps = 1
    for needs in cases:
        left = max(1, needs.demand.survivors(nodes))
        for _, field, limit, is_most, _ in needs.bounds:
            if field == "memory" and not is_most:
                steps = max(steps, divide_up(limit, step))
        for each in needs.memories:
            steps = max(steps, divide_up(each.on_each(left), step))
    return steps * step


def most_memory(demand: RoleDemand) -> Number | None:
    """Past this, a plan adds nodes instead of memory."""
    shapes = demand.role.shapes
    caps = [b.limit for case in demand.cases for b in case.common.bounds if b.is_most and b.field == "memory"]
    caps += [shapes.memory_up_to] if shapes.memory_up_to else []
    return min(caps) // shapes.memory_step * shapes.memory_step if caps else None


def solve(demand: RoleDemand, shape: Shape, nodes: int | None = None) -> Fleet:
    """The only fleet of this shape worth judging: the least that could hold."""
    cases = demand.on(shape.vcpu, shape.link)
    nodes = nodes or across_zones(least_nodes(cases, shape.memory or most_memory(demand)), demand.policy)
    return Fleet(nodes, shape.vcpu, shape.memory or least_memory(cases, nodes), shape.machine)


def is_measured(demand: RoleDemand, vcpu: Number) -> bool:
    """Whether the figures cover a node of this size. They cover any size where capacity doesn't depend on it."""
    measured = demand.role.measured_vcpus
    if min(measured) <= vcpu <= max(measured):
        return True
    return not any(rule.sees_node and rule.kind == "load" for case in demand.cases for rule in case.rules)


def profile_shapes(role: Role, pin: Pin) -> list[list[Shape]]:
    fixed = role.shapes.fixed
    if pin.vcpu:
        fixed = [shape for shape in fixed if shape.vcpu == pin.vcpu]
    if fixed:
        return [list(dict.fromkeys(Shape(shape.vcpu, pin.memory or shape.memory) for shape in fixed))]
    if pin.vcpu:
        return [[Shape(pin.vcpu, pin.memory)]]
    return [[Shape(vcpu, pin.memory) for vcpu in each] for each in (role.shapes.vcpu, role.shapes.fallback_vcpu)]


def candidates(service: Service, demand: RoleDemand, pin: Pin) -> list[list[Shape]]:
    """Shapes in order of trust: a later group is tried only when none of an earlier one fits."""
    if pin.machine:
        return [[Shape(pin.machine.vcpu, pin.machine.memory, pin.machine)]]
    if not (machines := service.machines.get(demand.role.name)):
        return profile_shapes(demand.role, pin)
    # A machine of unknown bandwidth would get the profile's default, and beat honest ones with it.
    links_matter = any(machine.link for machine in machines.allowed) and wants_link(demand)
    groups: list[list[Shape]] = [[], [], [], []]
    for machine in machines.allowed:
        if machine.runs(demand.profile) and pin.vcpu in (None, machine.vcpu) and pin.memory in (None, machine.memory):
            doubt = (not is_measured(demand, machine.vcpu)) + 2 * (links_matter and not machine.link)
            groups[doubt].append(Shape(machine.vcpu, machine.memory, machine))
    return groups


def wants_link(demand: RoleDemand) -> bool:
    """Whether some rule takes a link speed that the workload leaves to the machine."""
    links = [each for each in demand.profile.inputs.values() if each.spec.link_speed]
    return any(
        (link, None) in needs.scope.known[link.level] and link.name not in needs.scope.inputs
        for link in links
        for needs in demand.on(min(demand.role.measured_vcpus), None)
    )


def search(service: Service, demand: RoleDemand, pin: Pin) -> Search:
    groups = candidates(service, demand, pin)
    by_cost = demand.policy.optimize == "cost" and not pin.machine
    rejected, unpriced = [], []
    for group in groups:
        fits = []
        for shape in group:
            fleet = solve(demand, shape, pin.nodes)
            if missed := shortfalls(demand, fleet):
                rejected.append((fleet, missed))
            elif by_cost and fleet.cost is None:
                unpriced.append(fleet)
            else:
                fits.append(fleet)
        if fits:
            best, *others = _ranked(demand, fits) if fits[1:] else fits
            return Search(best, others, rejected, unpriced)
    return Search(None, [], rejected, unpriced)


def require_prices(service: Service, role: Role) -> None:
    """A choice by cost needs something to choose by. `check` chooses nothing, so it doesn't ask."""
    machines = service.machines.get(role.name)
    priced = machines and any(machine.price is not None for machine in machines.allowed)
    if service.base.policy.optimize == "cost" and not priced and not service.pin(role.name).machine:
        message = f"optimize: cost needs priced machines for {service.name}.{role.name}"
        raise bad_input(service.place, f"{message}; add `machines` with `prices`, or optimize for something else")


def _ranked(demand: RoleDemand, fits: list[Fleet]) -> list[Fleet]:
    optimize = demand.policy.optimize
    avoided = {fleet.nodes: bool((mode := demand.mode(fleet.nodes)) and mode.avoid) for fleet in fits}
    preferred = [fleet for fleet in fits if not avoided[fleet.nodes]] or fits
    allowance = BALANCED_PERCENT * min(fleet.nodes * fleet.vcpu for fleet in preferred)

    def order(fleet: Fleet) -> tuple[tuple[Number, ...], str]:
        total = fleet.nodes * fleet.vcpu
        over = 100 * total > allowance
        first: tuple[Number, ...]
        if optimize == "balanced":
            first = (avoided[fleet.nodes], total if over else 0)
        else:
            first = (total if optimize == "vcpu" else (fleet.cost or 0) if optimize == "cost" else 0,)
        return (*first, fleet.nodes, total, fleet.memory), fleet.machine.name if fleet.machine else ""

    return sorted(fits, key=order)
