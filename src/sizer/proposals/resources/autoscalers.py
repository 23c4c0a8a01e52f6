"""What a resource's autoscalers do: whether they can scale up, and their CPU target."""

from collections.abc import Iterator
from typing import NamedTuple

from sizer.model.fleet import TOLERANCE
from sizer.proposals.resources.attributes import Attributes, UnknownValue
from sizer.proposals.resources.inventory import Change
from sizer.proposals.resources.pods import Pod, name_of
from sizer.proposals.resources.types import CpuTarget, Stall
from sizer.quantity import display, parse
from sizer.quantity.units import Number, divide


class Target(NamedTuple):
    """A CPU target, as a `share` of the main container's request. It is None if the autoscaler can't compute it.

    The file has it at `path` in `block`, where a share of 100% is written as `full`.
    """

    share: Number | None
    change: Change
    block: Attributes
    path: str
    full: Number
    is_vcpu: bool = False


class Scaling(NamedTuple):
    """`stalled` says why it can't scale up. Otherwise `target` is the one of `targets` that asks for the most nodes."""

    stalled: str | None = None
    target: Target | None = None
    targets: tuple[Target, ...] = ()

    def why_no_ceiling(self, max_utilization: Number) -> str | None:
        """Why `count: ceiling` doesn't apply, if it doesn't."""
        if not self.target or (share := self.target.share or 0) <= max_utilization:
            return self.stalled
        address, allowed = self.target.block.resource.address, display.percent(max_utilization)
        return f"{address} scales up only past {display.percent(share, 3)} CPU utilization, and {allowed} is allowed"

    @property
    def dilution(self) -> str | None:
        """Say so where the target that counts isn't the one that is written."""
        if not (target := self.target) or target.is_vcpu or target.full in (1, 100):
            return None
        real, factor = display.percent(target.share or 0, 3), display.digits(divide(target.full, 100), 3)
        cause = f"{target.block.resource.address} counts the sidecars' requests too, so its real target is {real}"
        return f"{cause}; to write a target there, multiply it by {factor}"

    @property
    def tolerance(self) -> Number | None:
        """None unless the mappings say that this autoscaler works as Kubernetes' does."""
        if not (self.target and (paths := self.target.change.modifier.tolerance)):
            return None
        # A cluster may ignore a lower one.
        return max([TOLERANCE, *self.target.change.attributes.least(paths, parse.kubernetes)])


def scaling_of(pod: Pod) -> Scaling:
    instance = pod.instance
    stalls = [
        (instance.kind.stalls, instance.attributes),
        *((c.modifier.stalls, c.attributes) for c in instance.changes),
    ]
    try:
        for possible, attributes in stalls:
            if stall := next((stall for stall in possible if _blocks_that_meet(stall, attributes)), None):
                return Scaling(f"{attributes.resource.address} {stall.because}")
        forms = [
            list(_targets(form, change, pod)) for change in instance.changes for form in change.modifier.cpu_targets
        ]
    except UnknownValue as doubt:
        return Scaling(f"its autoscaler may not scale up, since {doubt}")
    # Any one of a form's targets may be in force, as in an autoscaler that has a profile for each time of day.
    highest = [max(found, key=lambda one: (one.share is None, one.share)) for found in forms if found]
    if not (usable := [one for one in highest if one.share is not None]):
        cause = "can't scale, since a container has no CPU request"
        return Scaling(f"{highest[0].block.resource.address} {cause}" if highest else None)
    return Scaling(None, min(usable, key=lambda one: one.share or 0), tuple(one for found in forms for one in found))


def _blocks_that_meet(form: Stall | CpuTarget, attributes: Attributes) -> list[Attributes]:
    return [block for block in (attributes.parts(form.each) if form.each else [attributes]) if block.meets(form.when)]


def _targets(form: CpuTarget, change: Change, pod: Pod) -> Iterator[Target]:
    for block in _blocks_that_meet(form, change.attributes):
        watched = block.values(form.container, optional=True) if form.container else []
        if watched and pod.kind.containers and watched != [name_of(pod.main)]:
            continue  # another container's CPU says nothing of this one's
        for vcpu in filter(None, block.least([form.vcpu] if form.vcpu else [], parse.kubernetes)):
            yield Target(divide(vcpu, pod.size("vcpu")), change, block, form.vcpu or "", pod.size("vcpu"), is_vcpu=True)
        for path, read, scale in ((form.share, parse.share, 1), (form.percent, parse.number, 100)):
            for written in filter(None, block.least([path] if path else [], read)):
                full = scale * _share_of_requests(pod, is_of_whole_pod=not watched)
                yield Target(divide(written, full) if full else None, change, block, path or "", full)


def _share_of_requests(pod: Pod, *, is_of_whole_pod: bool) -> Number:
    """The main container's share of the CPU requests that a target is over, or zero if one of them is missing.

    An idle sidecar's request counts toward the pod's, so the main container gets busier than the target says.
    """
    if not pod.kind.vcpu:
        return 1
    if not is_of_whole_pod:
        return int(bool(pod.requested(pod.main, "vcpu").request))
    return divide(pod.size("vcpu"), pod.total("vcpu").request or 1) if pod.has_every_request("vcpu") else 0
