"""How many nodes a resource is sure to run."""

from typing import NamedTuple

from sizer.errors import Place
from sizer.proposals.resources.attributes import Attributes, Unshown, matches
from sizer.proposals.resources.instance import AT_RISK, Instance
from sizer.proposals.resources.inventory import Change
from sizer.quantity import display, parse


class Count(NamedTuple):
    """`nodes` is the count, or why it isn't shown. `most` caps one that the workload states in its place."""

    nodes: int | Unshown
    most: int | None = None
    place: Place | None = None


class _Changed(NamedTuple):
    """The fewest nodes that a changer leaves."""

    nodes: int
    change: Change


def count_nodes(instance: Instance, zones: int | None, *, at_ceiling: bool) -> Count:
    """`zones` is how many it is in, where that is known or stated."""
    place = _place(instance.attributes, instance.kind.nodes)
    try:
        count = Count(_own_count(instance, zones, at_ceiling=at_ceiling), place=place)
    except Unshown as doubt:
        count = Count(doubt, place=place)
    try:
        changed = [found for change in instance.changes if (found := _changed(change, at_ceiling=at_ceiling))]
    except Unshown as doubt:
        return Count(doubt, most=count.nodes if isinstance(count.nodes, int) else None, place=place)
    if sure := [found for found in changed if found.change.is_sure]:
        count = _after_changes(instance, count, sure)
    for nodes, change in changed:
        if not change.is_sure and (isinstance(count.nodes, Unshown) or nodes < count.nodes):
            changer, left = change.attributes.resource.address, display.counted(nodes, "node")
            instance.findings.warn(AT_RISK, f"{changer} may point at it, and would leave {left}")
    return count


def _after_changes(instance: Instance, own: Count, changed: list[_Changed]) -> Count:
    """An autoscaler replaces the resource's own count. Any other changer can only lower it."""
    least, change = min(changed, key=lambda found: found.nodes)
    is_replaced = any(found.change.changer.replaces_count for found in changed)
    if not is_replaced and isinstance(own.nodes, int) and own.nodes <= least:
        return own
    if least != own.nodes:
        cause = f"{change.attributes.resource.address} {change.changer.because or 'sets its count'}"
        instance.findings.note(f"{cause}, so {instance.resource.address} counts as {display.counted(least, 'node')}")
    place = _place(change.attributes, change.changer.nodes) or own.place
    if not is_replaced and isinstance(own.nodes, Unshown) and least:
        return Count(own.nodes, most=least, place=place)
    return Count(least, place=place)


def _own_count(instance: Instance, zones: int | None, *, at_ceiling: bool) -> int:
    kind, attributes = instance.kind, instance.attributes
    instance.require("count")
    require_only(attributes, kind.only_if)
    if at_ceiling and kind.ceiling:
        nodes = min(attributes.needed([path], parse.count)[0] for path in kind.ceiling)
    elif kind.nodes:
        ceilings = [
            most for path in kind.ceiling for most in attributes.read(path, _set(attributes, path), parse.count)
        ]
        nodes = min([sum(attributes.needed(kind.nodes, parse.count)), *ceilings])
    else:
        return 1
    if kind.per_zone and nodes and zones is None:
        raise Unshown("its count is for each zone, and no `zones` are shown or stated")
    return nodes * (zones or 1) if kind.per_zone else nodes


def _set(attributes: Attributes, path: str) -> list[str]:
    """A ceiling lowers the count only where it is set and known."""
    return attributes._replace(defaults={}).known(path)


def require_only(attributes: Attributes, only_if: dict[str, list[str]]) -> None:
    for path, allowed in only_if.items():
        if not all(matches(value, allowed) for value in attributes.values(path, optional=True)):
            raise Unshown(
                f"{attributes.label(path)} is set, so the file doesn't tell how many nodes of what size will run"
            )


def _changed(change: Change, *, at_ceiling: bool) -> _Changed | None:
    """None if it doesn't change the count."""
    paths = change.changer.ceiling if at_ceiling and change.changer.ceiling else change.changer.nodes
    try:
        counts = change.attributes.least(paths, parse.count)
    except Unshown as doubt:
        raise Unshown(f"{change.attributes.resource.address} changes its count, and there {doubt}") from None
    return _Changed(min(counts), change) if counts else None


def _place(attributes: Attributes, paths: list[str]) -> Place | None:
    exact = [exact for path in paths[:1] for exact in attributes.paths(path)]
    return attributes.resource.place(exact[0] if exact else ())
