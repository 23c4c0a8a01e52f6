"""Which zones a resource's nodes are in, and the placement that this gives a whole fleet."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sizer.deployed.mappings.attributes import Attributes, ExactPath, Knowledge, UnknownValue
from sizer.deployed.mappings.inventory import Instance
from sizer.deployed.mappings.types import ZoneSource
from sizer.errors import BadValue
from sizer.model.failure import Placement
from sizer.quantity.units import divide_up

_ZONE_NAME = re.compile(r"[\w' -]{1,40}")


class Zone(NamedTuple):
    """A zone by its name, or by something that is in one zone, such as a subnet. Two of those may share a zone."""

    name: str
    is_named: bool = True


class Zones(NamedTuple):
    """The zones that a resource's nodes are in. Unless `is_even`, they may be spread over these in any way."""

    zones: frozenset[Zone]
    is_even: bool = True

    @property
    def is_certain(self) -> bool:
        return (self.is_even or len(self.zones) == 1) and all(zone.is_named for zone in self.zones)


def zones_of(instance: Instance) -> Zones | None:
    """Return a resource's zones, from the first source that tells."""
    for source in instance.kind.zones:
        try:
            found = _through(instance, source) if source.through else _own(instance.attributes, source)
        except UnknownValue:
            continue
        if found.zones:
            return found._replace(is_even=found.is_even and not source.at_most)
    return None


def _own(attributes: Attributes, source: ZoneSource) -> Zones:
    if not attributes.meets(source.when):
        return Zones(frozenset())
    if source.names is None:
        return Zones(frozenset([Zone(attributes.resource.address, is_named=False)]))
    # Any one of several alternatives may be taken, so each must name its zones.
    terms = [_allowed_by(term, source) for term in _terms(attributes, source)]
    if not terms or None in terms:
        return Zones(frozenset())
    if not (names := {name for term in terms for name in term or ()}):
        raise BadValue(f"{attributes.resource.address}: no zone meets its node affinity, so no pod would start")
    return Zones(frozenset(Zone(name.rpartition("/")[2]) for name in names))


def _terms(attributes: Attributes, source: ZoneSource) -> list[Attributes]:
    return attributes.parts(source.in_each) if source.in_each else [attributes]


def _allowed_by(term: Attributes, source: ZoneSource) -> set[str] | None:
    """Return the zones that a term allows, or None if it names none. With several lists, a zone must be in all."""
    assert source.names is not None
    lists = term.parts(source.names.removesuffix("[*]")) if source.in_each and source.names.endswith("[*]") else []
    named = [set(zones.values("[*]", read=str)) for zones in lists] or [set(term.values(source.names, read=str))]
    if not any(named):
        return None
    return set.intersection(*named).difference(term.values(source.excluded, read=str) if source.excluded else ())


def excludes_zones(instance: Instance) -> bool:
    sources = (source for source in instance.kind.zones if source.in_each and source.excluded)
    return any(instance.attributes.known(f"{source.in_each}.{source.excluded}") for source in sources)


def _through(instance: Instance, source: ZoneSource) -> Zones:
    assert source.through is not None
    resource, type = instance.resource, source.resource or ""
    zones: set[Zone] = set()
    unknown: list[ExactPath] = []
    for path in instance.attributes.paths(source.through):
        if resource.knowledge(path) in (Knowledge.UNKNOWN, Knowledge.UNTOLD):
            unknown.append(path)
        elif name := resource.field(path).text:
            named = instance.inventory.named(type, source.keys, name)
            zones |= _of_other(Attributes(named[0], {}), source) if named else _unnamed(name, source)
    if not unknown:
        return Zones(frozenset(zones))
    # A list's references stand on the list, and not on its items.
    whole = unknown[0][:-1] if isinstance(unknown[0][-1], int) else unknown[0]
    others, is_exact = resource.referenced(whole, type)
    if not others:
        return Zones(frozenset())
    referenced = {zone for other in others for zone in _of_other(Attributes(other, {}), source)}
    is_list_known = whole != unknown[0] and resource.knowledge(whole) is Knowledge.KNOWN
    if is_list_known and source.one_each and len(unknown) < len(referenced):  # it takes only some of them
        referenced = {Zone(f"{resource.address} {index}", is_named=False) for index in range(len(unknown))}
    takes_one_of_several = whole == unknown[0] and len(others) > 1
    return Zones(frozenset(zones | referenced), is_even=is_exact and not takes_one_of_several)


def _of_other(other: Attributes, source: ZoneSource) -> set[Zone]:
    try:
        return set(_own(other, source).zones) or _unnamed(other.resource.address, source)
    except UnknownValue:
        return _unnamed(other.resource.address, source)


def _unnamed(what: str, source: ZoneSource) -> set[Zone]:
    return {Zone(what, is_named=False)} if source.one_each else set()


class Placed(NamedTuple):
    """How a fleet is spread over zones, and whether that is certain.

    `placement` is None where the file shows nothing that differs from the policy's even spread.
    """

    placement: Placement | None
    is_certain: bool


def place_fleet(groups: Sequence[tuple[int, Zones | None]], trusted_zones: int) -> Placed:
    """Spread a fleet over its zones.

    `groups` has each instance's nodes and zones. What isn't shown is taken as even over `trusted_zones`.
    """
    groups = [(nodes, zones) for nodes, zones in groups if nodes]
    shown = [(nodes, zones) for nodes, zones in groups if zones]
    every_zone = {zone for _, zones in shown for zone in zones.zones}
    if not shown:
        return Placed(None, is_certain=False)
    if len(shown) == len(groups) and len(every_zone) == 1:
        return Placed(Placement(1), is_certain=True)
    if len(shown) == len(groups) and all(zones.is_certain for _, zones in shown):
        return Placed(Placement(len(every_zone)) if len(shown) == 1 else _counted(shown), is_certain=True)

    nodes = sum(count for count, _ in groups)
    most_zones = min(trusted_zones, len(every_zone)) if len(shown) == len(groups) else trusted_zones
    together: Counter[Zone] = Counter()
    for count, zones in shown:
        if len(zones.zones) == 1:
            together[next(iter(zones.zones))] += count
    largest = max(together.values(), default=0)
    if largest <= divide_up(nodes, most_zones):
        return Placed(Placement(most_zones), is_certain=False)
    counts = [largest, *_evenly(nodes - largest, most_zones - 1)]
    return Placed(
        Placement.of({f"#{number}": count for number, count in enumerate(counts, 1) if count}), is_certain=False
    )


def _counted(shown: Sequence[tuple[int, Zones]]) -> Placement:
    """Count the nodes in each zone. Each group's odd nodes go to its first zones, as they may."""
    counts: Counter[str] = Counter()
    for nodes, zones in shown:
        names = sorted(zone.name for zone in zones.zones)
        counts.update(dict(zip(names, _evenly(nodes, len(names)), strict=True)))
    listed = enumerate(sorted(counts.items()), 1)
    return Placement.of(
        {name if _ZONE_NAME.fullmatch(name) else f"#{number}": nodes for number, (name, nodes) in listed}
    )


def _evenly(nodes: int, zones: int) -> list[int]:
    return [divide_up(nodes - zone, zones) for zone in range(zones)]
