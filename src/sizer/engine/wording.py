"""Fleets and their shortfalls, in words."""

from sizer.engine.duty import Duty
from sizer.engine.rules.need import Bound, Resource
from sizer.engine.search import BALANCED_PERCENT, Rejection, Search, is_avoided
from sizer.engine.verdict import Shortfall
from sizer.model.fleet import Fleet
from sizer.model.policy import Optimize
from sizer.quantity import display, times
from sizer.quantity.units import MIB, SIZE, Number, divide_up

_COUNTED: dict[Resource, str] = {"nodes": "node", "survivors": "survivor"}


_CHOICES: dict[Optimize, str] = {
    "balanced": f"the fewest nodes within {BALANCED_PERCENT - 100}% of the least total vCPU",
    "vcpu": "the least total vCPU",
    "nodes": "the fewest nodes",
    "cost": "the least monthly cost",
}


def in_words(resource: Resource, value: Number) -> str:
    """An amount that is asked for. Memory is rounded up to whole MiB."""
    if resource in _COUNTED:
        return display.counted(value, _COUNTED[resource])
    if resource == "memory":
        return display.memory(divide_up(value, MIB) * MIB)
    return f"{display.amount(value, SIZE)} of disk" if resource == "disk" else f"{display.digits(value)} vCPU"


def describe_limit(bound: Bound) -> str:
    return f"{bound.asked_by} at {'most' if bound.is_most else 'least'} {in_words(bound.resource, bound.limit)}"


def describe_shortfall(shortfall: Shortfall) -> str:
    bound, resource = shortfall.bound, shortfall.bound.resource
    if resource == "architecture":
        return str(bound.asked_by)
    has = display.memory(shortfall.has) if resource == "memory" else in_words(resource, shortfall.has)
    gap = display.digits(shortfall.gap) if resource in _COUNTED else in_words(resource, shortfall.gap)
    actual = f"this has {has}: {gap} {'over' if bound.is_most else 'short'}"
    cause = f" ({shortfall.cause})" if shortfall.cause else ""
    if isinstance(bound.asked_by, str):
        return f"{describe_limit(bound)}; {actual}{cause}"
    when = f"at the peak of {times.shown(shortfall.moment)}, " if shortfall.moment else ""
    return when + bound.asked_by.shortfall(bound, f"{in_words(resource, bound.limit)}; {actual}") + cause


def describe_fleet(fleet: Fleet) -> str:
    size = f"{display.digits(fleet.vcpu)} vCPU, {display.memory(fleet.memory)}"
    return f"{fleet.nodes:,} × {f'{fleet.machine.name} ({size})' if fleet.machine else size}"


def describe_rejection(rejection: Rejection) -> str:
    first = rejection.missed[0]
    where = f" in {first.scenario}" if first.scenario else ""
    return f"{describe_fleet(rejection.fleet)} fails {first.bound.rule}{where}: {describe_shortfall(first)}"


def describe_choice(duty: Duty, fleet: Fleet, found: Search) -> str:
    """Why this shape, of those that hold."""
    pinned = [field for field, value in duty.service.pin(duty.role.name)._asdict().items() if value]
    with_pins = f", with {', '.join(pinned)} pinned" if pinned else ""
    if not found.others:
        return f"no other shape was a choice{with_pins}"
    avoided = [mode.label for other in found.others if (mode := duty.mode(other.nodes)) and mode.avoid]
    if duty.optimize != "balanced" or not avoided or is_avoided(duty, fleet):
        return f"optimize: {duty.optimize} takes {_CHOICES[duty.optimize]}{with_pins}"
    modes = " or ".join(dict.fromkeys(avoided))
    if len(avoided) == len(found.others):
        return f"it is the only shape that holds without {modes} scale-out, which optimize: balanced avoids{with_pins}"
    return (
        f"optimize: balanced avoids {modes} scale-out; of the other shapes, it takes {_CHOICES['balanced']}{with_pins}"
    )
