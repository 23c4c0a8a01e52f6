"""What another resource does to a count of nodes, whether a mapping describes it or Kubernetes' own rules do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sizer.deployed.mappings.attributes import Attributes, Field, Resource, UnknownValue
from sizer.deployed.mappings.inventory import Pointer
from sizer.deployed.mappings.types import CpuTarget, Stall
from sizer.model.fleet import TOLERANCE, ScaleUp
from sizer.quantity import parse
from sizer.quantity.units import Number

Unit = Literal["percent", "share", "amount"]


class Target(NamedTuple):
    """An autoscaler's target: an amount for each node, or a part of its request.

    With no `container`, it is over the whole pod. `field` is None for one that is only a default.
    """

    value: Number
    unit: Unit
    container: str | None
    field: Field | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Changer:
    """Something that changes a resource's count, such as an autoscaler or a schedule.

    It leaves `least` nodes at the fewest and `most` at the most, where it says. Unless it `replaces_count`, it can only
    lower a count. Unless it `is_sure`, it may point at another resource. Any one of a group of `cpu_targets` may be in
    force, as in an autoscaler that has a profile for each time of day.
    """

    resource: Resource
    because: str
    least: int | UnknownValue | None
    most: int | UnknownValue | None
    least_at: Field | None
    most_at: Field | None
    is_sure: bool
    replaces_count: bool
    off_at_zero: bool
    must_be_alone: bool
    stalled: str | UnknownValue | None  # why it can't scale up
    cpu_targets: Sequence[Sequence[Target]]


@dataclass(frozen=True, eq=False, kw_only=True)
class DeployedAutoscaler(Changer):
    """An autoscaler that works as Kubernetes' own does. `risk` is what may keep it from working at all."""

    tolerance: Number = TOLERANCE
    scale_up: ScaleUp | None = None
    risk: str | None = None
    memory_targets: Sequence[Target] = ()
    owner: str | None = None  # as KIND/NAME; it rewrites any change


def mapped_changer(pointer: Pointer) -> Changer:
    type, own = pointer.type, pointer.attributes
    stalled: str | UnknownValue | None
    try:
        stalled = first_stall(type.stalls, own)
        targets = [list(_targets(form, own)) for form in type.cpu_targets]
        tolerance = max([TOLERANCE, *own.limits(type.tolerance, parse.kubernetes)])  # a cluster may ignore a lower one
    except UnknownValue as doubt:
        stalled, targets, tolerance = doubt, [], TOLERANCE
    changer = Changer(
        resource=own.resource,
        because=type.because or "sets its count",
        least=_lowest(own, type.nodes),
        most=_lowest(own, type.ceiling or type.nodes),
        least_at=own.field(type.nodes[0]) if type.nodes else None,
        most_at=own.field(type.ceiling[0]) if type.ceiling else None,
        is_sure=pointer.is_sure,
        replaces_count=type.replaces_count,
        off_at_zero=type.off_at_zero,
        must_be_alone=type.must_be_alone,
        stalled=stalled,
        cpu_targets=targets,
    )
    return DeployedAutoscaler(**vars(changer), tolerance=tolerance) if type.tolerance else changer


def first_stall(stalls: Sequence[Stall], own: Attributes) -> str | None:
    return next((stall.because for stall in stalls if _blocks_that_meet(stall, own)), None)


def _lowest(own: Attributes, paths: Sequence[str]) -> int | UnknownValue | None:
    try:
        return min(own.limits(paths, parse.count), default=None)
    except UnknownValue as doubt:
        return doubt


def _blocks_that_meet(form: Stall | CpuTarget, own: Attributes) -> list[Attributes]:
    return [block for block in (own.parts(form.each) if form.each else [own]) if block.meets(form.when)]


def _targets(form: CpuTarget, own: Attributes) -> Iterator[Target]:
    paths: dict[Unit, str | None] = {"amount": form.vcpu, "share": form.share, "percent": form.percent}
    readers = {"amount": parse.kubernetes, "share": parse.share, "percent": parse.number}
    for block in _blocks_that_meet(form, own):
        container = next(iter(block.limits([form.container], str)), None)
        for unit, path in paths.items():
            for value in filter(None, block.limits([path], readers[unit])):
                yield Target(value, unit, container, block.field(path) if path and not path.isdigit() else None)
