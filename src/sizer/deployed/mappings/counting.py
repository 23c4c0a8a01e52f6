"""How many nodes a resource is sure to run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.codes import AS_DEPLOYED, CAPACITY_AT_RISK
from sizer.deployed.mappings.attributes import Attributes, UnknownValue, matches
from sizer.deployed.mappings.changers import Changer
from sizer.deployed.mappings.inventory import Instance
from sizer.errors import Diagnostics, Place
from sizer.quantity import display, parse

REPLACED = "an autoscaler sets its count"  # the cause of a note


class Count(NamedTuple):
    """How many nodes a resource has.

    `nodes` is the count, or why it isn't shown. `most` caps one that the workload states in its place.
    """

    nodes: int | UnknownValue
    most: int | None = None
    place: Place | None = None


class Cap(NamedTuple):
    """The most nodes that something allows, and what that is."""

    nodes: int
    cause: str


def own_count(instance: Instance, zones: int | None, *, at_ceiling: bool) -> Count:
    """Return the count that a resource gives itself. `zones` is how many it is in, where that is known or stated."""
    paths = instance.kind.nodes
    place = instance.attributes.field(paths[0]).place if paths else instance.resource.place(())
    try:
        return Count(_own_nodes(instance, zones, at_ceiling=at_ceiling), place=place)
    except UnknownValue as doubt:
        return Count(doubt, place=place)


def _own_nodes(instance: Instance, zones: int | None, *, at_ceiling: bool) -> int:
    kind, attributes = instance.kind, instance.attributes
    instance.require("count")
    if kind.no_count:
        raise UnknownValue(kind.no_count)
    require_only(attributes, kind.only_if)
    if at_ceiling and kind.ceiling:
        nodes = min(attributes.needed([path], parse.count)[0] for path in kind.ceiling)
    elif kind.nodes:
        # A ceiling lowers the count only where it is set and known.
        ceilings = (field.get(parse.count) for field in attributes._replace(defaults={}).fields(*kind.ceiling))
        nodes = min([sum(attributes.needed(kind.nodes, parse.count)), *(n for n in ceilings if isinstance(n, int))])
    else:
        return 1
    if kind.per_zone and nodes and zones is None:
        raise UnknownValue("its count is for each zone, and no `zones` are shown or stated")
    return nodes * (zones or 1) if kind.per_zone else nodes


def desired_count(instance: Instance, zones: int | None) -> int:
    """Return the nodes that a resource is set to run now, whatever its minimum. It is 0 where that isn't shown."""
    kind = instance.kind
    counts = (field.get(parse.count) for field in instance.attributes.fields(*kind.desired))
    desired = next((count for count in counts if isinstance(count, int)), 0)
    own = own_count(instance, zones, at_ceiling=False).nodes
    return max(desired * (zones or 1) if kind.per_zone else desired, own if isinstance(own, int) else 0)


def require_only(attributes: Attributes, only_if: dict[str, list[str]]) -> None:
    for path, allowed in only_if.items():
        if not all(matches(value, allowed) for value in attributes.values(path, read=str, optional=True)):
            raise UnknownValue(
                f"{attributes.label(path)} is set, so the file doesn't tell how many nodes of what size will run"
            )


def changed_count(
    own: Count, changers: Sequence[Changer], address: str, diagnostics: Diagnostics, *, at_ceiling: bool
) -> Count:
    leaves: dict[Changer, int] = {}
    for changer in _in_force(own, changers, address, diagnostics):
        nodes = changer.most if at_ceiling else changer.least
        if isinstance(nodes, UnknownValue):
            reason = f"{changer.resource.address} changes its count, and there {nodes.reason}"
            most = own.nodes if isinstance(own.nodes, int) else None
            return Count(UnknownValue(reason, can_be_set=nodes.can_be_set), most=most, place=own.place)
        if nodes is not None:
            leaves[changer] = nodes
    sure = {changer: nodes for changer, nodes in leaves.items() if changer.is_sure}
    count = _after(own, sure, address, diagnostics) if sure else own
    for changer, nodes in leaves.items():
        if not changer.is_sure and (isinstance(count.nodes, UnknownValue) or nodes < count.nodes):
            left = display.counted(nodes, "node")
            diagnostics.warn(CAPACITY_AT_RISK, f"{changer.resource.address} may point at it, and would leave {left}")
    return count


def _in_force(own: Count, changers: Sequence[Changer], address: str, diagnostics: Diagnostics) -> Sequence[Changer]:
    """An autoscaler leaves a count of zero alone. Two of them disable each other, at whatever count they reached."""
    if own.nodes == 0 and (idle := [changer for changer in changers if changer.off_at_zero]):
        diagnostics.note(AS_DEPLOYED, f"{idle[0].resource.address} does nothing while {address} has 0 replicas")
        changers = [changer for changer in changers if changer not in idle]
    rivals = [changer for changer in changers if changer.must_be_alone and changer.is_sure]
    if len(rivals) < 2:
        return changers
    names = " and ".join(changer.resource.address for changer in rivals)
    diagnostics.note(AS_DEPLOYED, f"{names} both scale {address}, and so disable each other")
    return [
        replace(changer, replaces_count=False, most=changer.least) if changer in rivals else changer
        for changer in changers
    ]


def _after(own: Count, leaves: dict[Changer, int], address: str, diagnostics: Diagnostics) -> Count:
    """An autoscaler replaces the resource's own count. Any other changer can only lower it."""
    changer = min(leaves, key=leaves.__getitem__)
    least, is_replaced = leaves[changer], any(left.replaces_count for left in leaves)
    if not is_replaced and isinstance(own.nodes, int) and own.nodes <= least:
        return own
    if least != own.nodes:
        message = (
            f"{changer.resource.address} {changer.because}, so {address} counts as {display.counted(least, 'node')}"
        )
        diagnostics.note(AS_DEPLOYED, message, cause=REPLACED if changer.replaces_count else "")
    place = (changer.least_at and changer.least_at.place) or own.place
    if not is_replaced and isinstance(own.nodes, UnknownValue) and least:
        return Count(own.nodes, most=least, place=place)
    return Count(least, place=place)


def capped(count: Count, cap: Cap, address: str, diagnostics: Diagnostics) -> Count:
    if isinstance(count.nodes, UnknownValue):
        return count._replace(most=cap.nodes if count.most is None else min(cap.nodes, count.most))
    if cap.nodes < count.nodes:
        diagnostics.note(AS_DEPLOYED, f"{cap.cause}, so {address} counts as {display.counted(cap.nodes, 'node')}")
    return count._replace(nodes=min(cap.nodes, count.nodes))
