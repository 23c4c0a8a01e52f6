"""How many nodes a resource is sure to run."""

import math
from contextlib import suppress
from typing import NamedTuple

from sizer.errors import Diagnostics, Place
from sizer.model.proposal import Rollout
from sizer.proposals.resources.attributes import Attributes, Resource, UnknownValue, matches
from sizer.proposals.resources.inventory import AS_DEPLOYED, AT_RISK, Change, Instance
from sizer.proposals.resources.pods import Pod
from sizer.quantity import display, parse
from sizer.quantity.units import Number

REPLACED = "an autoscaler sets its count"  # the cause of a note


class Count(NamedTuple):
    """`nodes` is the count, or why it isn't shown. `most` caps one that the workload states in its place."""

    nodes: int | UnknownValue
    most: int | None = None
    place: Place | None = None


class _Changed(NamedTuple):
    """The fewest nodes that a modifier leaves."""

    nodes: int
    change: Change


def count_nodes(instance: Instance, zones: int | None, *, at_ceiling: bool) -> Count:
    """`zones` is how many it is in, where that is known or stated."""
    place = _place(instance.attributes, instance.kind.nodes)
    try:
        count = Count(_own_count(instance, zones, at_ceiling=at_ceiling), place=place)
    except UnknownValue as doubt:
        count = Count(doubt, place=place)
    try:
        changed = [found for change in _in_force(instance, count) if (found := _changed(change, at_ceiling=at_ceiling))]
    except UnknownValue as doubt:
        return Count(doubt, most=count.nodes if isinstance(count.nodes, int) else None, place=place)
    if sure := [found for found in changed if found.change.is_sure]:
        count = _after_changes(instance, count, sure)
    for nodes, change in changed:
        if not change.is_sure and (isinstance(count.nodes, UnknownValue) or nodes < count.nodes):
            modifier, left = change.attributes.resource.address, display.counted(nodes, "node")
            instance.diagnostics.warn(AT_RISK, f"{modifier} may point at it, and would leave {left}")
    return count


def _in_force(instance: Instance, own: Count) -> list[Change]:
    """An autoscaler leaves a count of zero alone. Two of them disable each other, at whatever count they reached."""
    changes, address = instance.changes, instance.resource.address
    if own.nodes == 0 and (idle := [change for change in changes if change.modifier.off_at_zero]):
        instance.diagnostics.note(
            AS_DEPLOYED, f"{idle[0].attributes.resource.address} does nothing while {address} has 0 replicas"
        )
        changes = [change for change in changes if change not in idle]
    rivals = [change for change in changes if change.modifier.must_be_alone and change.is_sure]
    if len(rivals) < 2:
        return changes
    names = " and ".join(change.attributes.resource.address for change in rivals)
    instance.diagnostics.note(AS_DEPLOYED, f"{names} both scale {address}, and so disable each other")
    disabled = {"replaces_count": False, "ceiling": []}
    return [
        change._replace(modifier=change.modifier.model_copy(update=disabled)) if change in rivals else change
        for change in changes
    ]


def capped(instance: Instance, count: Count, most: int, cause: str) -> Count:
    if isinstance(count.nodes, UnknownValue):
        return count._replace(most=most if count.most is None else min(most, count.most))
    if most < count.nodes:
        instance.diagnostics.note(
            AS_DEPLOYED, f"{cause}, so {instance.resource.address} counts as {display.counted(most, 'node')}"
        )
    return count._replace(nodes=min(most, count.nodes))


def within_quotas(pod: Pod, count: Count) -> Count:
    """A quota caps its namespace's total. Where the other pods there take it past that, any of them may not start."""
    instance = pod.instance
    for change in instance.changes:
        if not (quota := change.modifier.quota):
            continue
        address, each = change.attributes.resource.address, _quota_use(pod)
        others = [use for resource, use in _quota_users(pod, change).items() if resource is not instance.resource]
        for key, amount in each.items():
            allowed = [one for path in getattr(quota, key) for one in change.attributes.known(path)]
            if not (allowed and amount):
                continue
            hard = min(change.attributes.read("its quota", allowed, parse.kubernetes))
            count = capped(instance, count, int(hard // amount), f"{address} has no room for more")
            if isinstance(count.nodes, int) and count.nodes * amount + sum(use[key] for use in others) > hard:
                instance.diagnostics.warn(AT_RISK, f"{address} has no room for its pods beside the namespace's others")
    return count


def _quota_use(pod: Pod, nodes: int = 1) -> dict[str, Number]:
    """By the keys of a quota."""
    try:
        amounts = (1, *pod.total("vcpu"), *pod.total("memory"))
    except UnknownValue:
        amounts = (1, 0, 0, 0, 0)
    keys = ("pods", "vcpu", "vcpu_limit", "memory_bytes", "memory_limit")
    return {key: nodes * (amount or 0) for key, amount in zip(keys, amounts, strict=True)}


def _quota_users(pod: Pod, quota: Change) -> dict[Resource, dict[str, Number]]:
    """What each resource under this quota is sure to use of it. One that can't be read is left out."""
    inventory, key = pod.instance.inventory, quota.attributes.resource
    if key not in inventory.quota_use:
        users = inventory.quota_use[key] = {}
        for type, kind in inventory.types.resources.items():
            for resource in inventory.of_type(type) if "namespace" in kind.known_by else ():
                with suppress(ValueError, AttributeError, KeyError, TypeError):
                    other = Instance(resource, kind, inventory, Diagnostics())
                    nodes = count_nodes(other, None, at_ceiling=False).nodes
                    if isinstance(nodes, int) and any(change.attributes.resource is key for change in other.changes):
                        users[resource] = _quota_use(Pod(other, None), nodes)
    return inventory.quota_use[key]


def left_by_rollout(instance: Instance, nodes: int) -> Rollout | None:
    """As the Deployment controller rounds: `maxUnavailable` down, and `maxSurge` up."""
    spec, attributes = instance.kind.rollout, instance.attributes
    if spec is None:
        return None

    def pods(text: str) -> Number:
        return parse.share(text) * nodes if text.endswith("%") else parse.count(text)

    try:
        if spec.recreate and attributes.meets(spec.recreate):
            return Rollout(0, "the strategy Recreate")
        unavailable, surge = (attributes.least([path], pods) for path in (spec.max_unavailable, spec.max_surge))
    except UnknownValue as doubt:
        instance.diagnostics.warn(AT_RISK, f"{doubt}, so a rollout may leave too few pods")
        return None
    if not unavailable:
        return None
    down = math.floor(unavailable[0]) or int(not any(surge))
    return Rollout(max(0, nodes - down), f"maxUnavailable {attributes.values(spec.max_unavailable, optional=True)[0]}")


def _after_changes(instance: Instance, own: Count, changed: list[_Changed]) -> Count:
    """An autoscaler replaces the resource's own count. Any other modifier can only lower it."""
    least, change = min(changed, key=lambda found: found.nodes)
    is_replaced = any(found.change.modifier.replaces_count for found in changed)
    if not is_replaced and isinstance(own.nodes, int) and own.nodes <= least:
        return own
    if least != own.nodes:
        cause = f"{change.attributes.resource.address} {change.modifier.because or 'sets its count'}"
        message = f"{cause}, so {instance.resource.address} counts as {display.counted(least, 'node')}"
        instance.diagnostics.note(AS_DEPLOYED, message, cause=REPLACED if change.modifier.replaces_count else "")
    place = _place(change.attributes, change.modifier.nodes) or own.place
    if not is_replaced and isinstance(own.nodes, UnknownValue) and least:
        return Count(own.nodes, most=least, place=place)
    return Count(least, place=place)


def _own_count(instance: Instance, zones: int | None, *, at_ceiling: bool) -> int:
    kind, attributes = instance.kind, instance.attributes
    instance.require("count")
    if kind.no_count:
        raise UnknownValue(kind.no_count)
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
        raise UnknownValue("its count is for each zone, and no `zones` are shown or stated")
    return nodes * (zones or 1) if kind.per_zone else nodes


def _set(attributes: Attributes, path: str) -> list[str]:
    """A ceiling lowers the count only where it is set and known."""
    return attributes._replace(defaults={}).known(path)


def require_only(attributes: Attributes, only_if: dict[str, list[str]]) -> None:
    for path, allowed in only_if.items():
        if not all(matches(value, allowed) for value in attributes.values(path, optional=True)):
            raise UnknownValue(
                f"{attributes.label(path)} is set, so the file doesn't tell how many nodes of what size will run"
            )


def _changed(change: Change, *, at_ceiling: bool) -> _Changed | None:
    """None if it doesn't change the count."""
    paths = change.modifier.ceiling if at_ceiling and change.modifier.ceiling else change.modifier.nodes
    try:
        counts = change.attributes.least(paths, parse.count)
    except UnknownValue as doubt:
        raise UnknownValue(f"{change.attributes.resource.address} changes its count, and there {doubt}") from None
    return _Changed(min(counts), change) if counts else None


def _place(attributes: Attributes, paths: list[str]) -> Place | None:
    exact = [exact for path in paths[:1] for exact in attributes.paths(path)]
    return attributes.resource.place(exact[0] if exact else ())
