"""Why no fleet fits, and what would."""

import math
from collections.abc import Iterator
from fractions import Fraction

from sizer.engine.bisection import first_true
from sizer.engine.duty import Duty
from sizer.engine.search import Search, search
from sizer.engine.wording import describe_fleet, describe_rejection
from sizer.model.fleet import Fleet, Pin
from sizer.model.proposal import Proposal
from sizer.quantity import display

_SHAPES_EXPLAINED = 8
_MOST_PARTS = 2**20
_NO_FLEET = Fleet(nodes=0, vcpu=0, memory=0)


def describe_no_fit(duty: Duty, found: Search) -> list[str]:
    service = duty.service
    by_nearness = sorted(found.rejected, key=lambda rejection: (len(rejection.missed), rejection.fleet.nodes))
    nearest = sorted(by_nearness[:_SHAPES_EXPLAINED], key=lambda rejection: rejection.fleet.vcpu)
    reasons = [describe_rejection(rejection) for rejection in nearest]
    if more := len(found.rejected) - len(nearest):
        reasons.append(f"and {display.counted(more, 'other shape')}")
    if found.unpriced:
        reasons.append(f"{describe_fleet(found.unpriced[0])} would fit, but has no price; add it to `prices`")
    elif not found.rejected:
        reasons.append(_why_no_machine(duty))
    reasons += [f"{remedy}." for remedy in remedies(duty)]
    return [f"{service.place}: no fleet fits {service.name}.{duty.role.name}", *(f"  {line}" for line in reasons)]


def _why_no_machine(duty: Duty) -> str:
    pin, supported = duty.service.pin(duty.role.name), duty.service.profile.architectures
    if skipped := [machine for machine in duty.service.machines[duty.role.name].allowed if pin.allows(machine)]:
        names = display.listed([machine.name for machine in skipped], 3)
        architectures = " or ".join(sorted({name for machine in skipped for name in machine.architectures}))
        cause = f"the architecture of {names} is {architectures}, and the product runs on {' or '.join(supported)}"
        return f"{cause}; allow other machines"
    return "no allowed machine has the pinned size; allow others, or change the pin"


def remedies(duty: Duty) -> Iterator[str]:
    pin = duty.service.pin(duty.role.name)
    if pin != Pin() and (unpinned := search(duty, Pin()).best):
        yield f"Without the pin, {describe_fleet(unpinned)} would fit"
    if duty.layout.ha == "active-standby":
        all_active = duty.outlook.as_deployed(Proposal(_NO_FLEET, {}, duty.service.place, ha="active-active")).duty()
        if all_active and (fleet := search(all_active, pin._replace(nodes=None)).best):
            yield f"With `ha: active-active` in place of a standby, {describe_fleet(fleet)} would fit"

    def fleet_for_one_of(parts: int) -> Fleet | None:
        part = duty.outlook.duty(Fraction(1, parts))
        return search(part, pin).best if part else None

    if fleet_for_one_of(_MOST_PARTS):
        parts = first_true(lambda parts: bool(fleet_for_one_of(parts)), 1, _MOST_PARTS)
        if fleet := fleet_for_one_of(parts):
            yield f"Split into {parts:,} equal services, each would fit on {describe_fleet(fleet)}"
    open_modes = [open_mode.mode for open_mode in duty.first.modes]
    for mode in duty.role.modes:
        if mode.when and mode not in open_modes and duty.layout.more_nodes_carry_more:
            most = math.floor(mode.up_to.number(duty.first.on_any_node.scope))
            yield f"{mode.label} scale-out allows {most} nodes, but needs `{mode.when.text}` to be true"
