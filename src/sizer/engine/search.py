"""The shapes that a plan tries, and the choice among the fleets that hold."""

from typing import NamedTuple

from sizer.engine.duty import Duty
from sizer.engine.solving import solve
from sizer.engine.verdict import Shortfall, shortfalls
from sizer.errors import bad_input
from sizer.model.fleet import Fleet, Pin, Shape
from sizer.model.machine import Machines
from sizer.model.role import Role
from sizer.quantity.units import Number

BALANCED_PERCENT = 115


class Rejection(NamedTuple):
    """The least fleet of a shape, which doesn't hold."""

    fleet: Fleet
    missed: list[Shortfall]


class Search(NamedTuple):
    """`others` hold too, the next best first. `unpriced` hold, but a choice by cost can't weigh them."""

    best: Fleet | None
    others: list[Fleet]
    rejected: list[Rejection]
    unpriced: list[Fleet]


def search(duty: Duty, pin: Pin) -> Search:
    by_cost = duty.optimize == "cost" and not pin.machine
    rejected, unpriced = [], []
    for shapes in candidates(duty, pin):
        holding = []
        for shape in shapes:
            fleet = solve(duty, shape, pin.nodes)
            if missed := shortfalls(duty, fleet):
                rejected.append(Rejection(fleet, missed))
            elif by_cost and fleet.cost is None:
                unpriced.append(fleet)
            else:
                holding.append(fleet)
        if holding:
            best, *others = _ranked(duty, holding)
            return Search(best=best, others=others, rejected=rejected, unpriced=unpriced)
    return Search(best=None, others=[], rejected=rejected, unpriced=unpriced)


def candidates(duty: Duty, pin: Pin) -> list[list[Shape]]:
    """Groups of shapes in order of trust: a later one is tried only when none of an earlier one fits."""
    if pin.machine:
        return [[Shape(pin.machine.vcpu, pin.machine.memory, pin.machine)]]
    if machines := duty.service.machines.get(duty.role.name):
        return _machine_shapes(duty, machines, pin)
    return profile_shapes(duty.role, pin)


def profile_shapes(role: Role, pin: Pin) -> list[list[Shape]]:
    if fixed := [shape for shape in role.shapes.fixed if pin.vcpu in (None, shape.vcpu)]:
        return [list(dict.fromkeys(Shape(shape.vcpu, pin.memory or shape.memory) for shape in fixed))]
    if pin.vcpu:
        return [[Shape(pin.vcpu, pin.memory)]]
    return [[Shape(vcpu, pin.memory) for vcpu in sizes] for sizes in (role.shapes.vcpu, role.shapes.fallback_vcpu)]


def _machine_shapes(duty: Duty, machines: Machines, pin: Pin) -> list[list[Shape]]:
    # A machine of unknown bandwidth would get the profile's default, and beat honest ones with it.
    links_matter = any(machine.link for machine in machines.allowed) and bool(duty.links_left_to_machine())
    by_doubt: dict[tuple[bool, ...], list[Shape]] = {}
    for machine in machines.allowed:
        if pin.allows(machine) and machine.runs(duty.service.profile.architectures):
            doubts = (
                machine.is_burstable or machine.is_niche,
                links_matter and not machine.link,
                not duty.is_measured(machine.vcpu),
            )
            by_doubt.setdefault(doubts, []).append(Shape(machine.vcpu, machine.memory, machine))
    return [by_doubt[doubts] for doubts in sorted(by_doubt)]


def require_prices(duty: Duty) -> None:
    """A choice by cost needs something to choose by. `check` chooses nothing, so it doesn't ask."""
    service, role = duty.service, duty.role.name
    machines = service.machines.get(role)
    if duty.optimize == "cost" and not (machines and machines.has_prices) and not service.pin(role).machine:
        message = f"optimize: cost needs priced machines for {service.name}.{role}"
        raise bad_input(service.place, f"{message}; add `machines` with `prices`, or optimize for something else")


def is_avoided(duty: Duty, fleet: Fleet) -> bool:
    """Whether the fleet scales out in a way that the profile would rather not."""
    mode = duty.mode(fleet.nodes)
    return mode is not None and mode.avoid


def _ranked(duty: Duty, fleets: list[Fleet]) -> list[Fleet]:
    preferred = [fleet for fleet in fleets if not is_avoided(duty, fleet)] or fleets
    least_vcpu = min(fleet.total_vcpu for fleet in preferred)

    def merit(fleet: Fleet) -> tuple[Number, ...]:
        match duty.optimize:
            case "balanced":
                is_wasteful = 100 * fleet.total_vcpu > BALANCED_PERCENT * least_vcpu
                return is_avoided(duty, fleet), fleet.total_vcpu if is_wasteful else 0
            case "vcpu":
                return (fleet.total_vcpu,)
            case "cost":
                return (fleet.cost or 0,)
            case "nodes":
                return (fleet.nodes,)

    def order(fleet: Fleet) -> tuple[tuple[Number, ...], int, Number, Number, str]:
        return merit(fleet), fleet.nodes, fleet.total_vcpu, fleet.memory, fleet.machine.name if fleet.machine else ""

    return sorted(fleets, key=order)
