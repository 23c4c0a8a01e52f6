"""Why a fleet fails, and why nothing fits, in words."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from sizer.engine.cases import View, cases_of
from sizer.engine.requirements import NEVER, Load, RoleDemand, TierRow, demand_on
from sizer.engine.search import Search, search
from sizer.engine.verdict import Shortfall
from sizer.quantity import display
from sizer.quantity.units import GB, MIB, SIZE, Number, divide, divide_up
from sizer.workload.model import Fleet, Pin, Service

_SHAPES_EXPLAINED = 8
_MOST_PARTS = 2**20


def in_units(field: str, value: Number) -> tuple[Number, str]:
    """A field's value in the unit that results use for it."""
    if field == "memory":
        return divide_up(value, MIB), "memory_mib"
    return (divide(value, GB), "disk_gb") if field == "disk" else (value, field)


def in_words(field: str, value: Number) -> str:
    if field == "memory":
        return display.memory(divide_up(value, MIB) * MIB)
    if field == "disk":
        return f"{display.amount(value, SIZE)} of disk"
    return f"{display.digits(value)} vCPU" if field == "vcpu" else display.counted(value, field[:-1])


def describe_tier(tier: TierRow) -> str:
    demand = display.amount(tier.with_headroom, tier.tiers.dimension, 4)
    headroom = "" if tier.with_headroom == tier.demand else " with headroom"
    top = display.amount(tier.row.up_to, tier.tiers.dimension)
    return f"{demand}{headroom}, {'past the last tier of' if tier.beyond else 'in the tier up to'} {top}"


def describe(shortfall: Shortfall) -> str:
    needs, (_, field, limit, is_most, reason), has, memory = shortfall
    most_busy = display.percent(needs.demand.policy.max_utilization)
    if field == "architecture":
        return str(reason)
    if isinstance(reason, Load):
        if limit >= NEVER:
            return f"an idle node is already {display.percent(reason.idle)} busy, and {most_busy} is allowed"
        lead = f"the load fills {display.digits(reason.busy, 4)} nodes, so at {most_busy} busy it needs"
    else:
        lead = f"{describe_tier(reason)}, needs" if isinstance(reason, TierRow) else reason
    gap = in_words(field, shortfall.gap)
    if field in ("nodes", "survivors"):
        gap = display.digits(shortfall.gap)
    end = "" if memory or isinstance(reason, Load) else "at most " if is_most else "at least "
    had = display.memory(has) if field == "memory" else in_words(field, has)
    return f"{lead} {end}{in_words(field, limit)}; this has {had}: {gap} {'over' if is_most else 'short'}"


def describe_fleet(fleet: Fleet) -> str:
    size = f"{display.digits(fleet.vcpu)} vCPU, {display.memory(fleet.memory)}"
    return f"{fleet.nodes:,} × {f'{fleet.machine.name} ({size})' if fleet.machine else size}"


def describe_rejection(fleet: Fleet, missed: list[Shortfall]) -> str:
    case = missed[0].needs.demand.case.name
    return f"{describe_fleet(fleet)} fails {missed[0].bound.rule}{f' in {case}' if case else ''}: {describe(missed[0])}"


def describe_no_fit(service: Service, view: View, demand: RoleDemand, found: Search) -> list[str]:
    lines = [f"{service.place}: no fleet fits {service.name}.{demand.role.name}"]
    nearest = sorted(found.rejected, key=lambda each: (len(each[1]), each[0].nodes))[:_SHAPES_EXPLAINED]
    lines += [f"  {describe_rejection(*each)}" for each in sorted(nearest, key=lambda each: each[0].vcpu)]
    if more := len(found.rejected) - len(nearest):
        lines.append(f"  and {display.counted(more, 'other shape')}")
    if not found.rejected and not found.unpriced:
        runs_on = " or ".join(service.profile.architectures) or "any architecture"
        lines.append(f"  no allowed machine matches the pins and runs this product ({runs_on}); allow others")
    if found.unpriced:
        lines.append(f"  {describe_fleet(found.unpriced[0])} would fit, but has no price; add it to `prices`")
    return lines + [f"  {each}." for each in remedies(service, view, demand)]


def remedies(service: Service, view: View, demand: RoleDemand) -> Iterator[str]:
    """What would fit, where nothing does."""
    role, pin = demand.role, service.pin(demand.role.name)
    if pin != Pin() and (free := search(service, demand, Pin()).best):
        yield f"Without the pin, {describe_fleet(free)} would fit"

    def part(parts: int) -> Fleet | None:
        smaller = demand_on(service.profile, role, cases_of(service, view, Fraction(1, parts)))
        return search(service, smaller, pin).best if smaller else None

    if part(_MOST_PARTS):
        parts = first_true(lambda parts: bool(part(parts)), 1, _MOST_PARTS)
        if each := part(parts):
            yield f"Split into {parts:,} equal services, each would fit on {describe_fleet(each)}"
    for mode in role.modes:
        if mode.when and all(mode is not open_mode for _, open_mode in demand.cases[0].modes):
            most = math.floor(mode.up_to.value(demand.cases[0].scope))
            yield f"{mode.label} scale-out allows {most} nodes, but needs `{mode.when.text}` to be true"


def first_true(test: Callable[[int], bool], false_at: int, true_at: int) -> int:
    while true_at - false_at > 1:
        middle = (false_at + true_at) // 2
        false_at, true_at = (false_at, middle) if test(middle) else (middle, true_at)
    return true_at
