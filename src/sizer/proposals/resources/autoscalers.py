"""Whether an autoscaler can be trusted to reach its maximum before the nodes are too busy."""

from collections.abc import Iterator

from sizer.proposals.resources.attributes import Attributes, Unshown
from sizer.proposals.resources.pods import Pod, name_of
from sizer.proposals.resources.types import CpuTarget, Stall
from sizer.quantity import display, parse
from sizer.quantity.units import Number, divide


def why_no_ceiling(pod: Pod, max_utilization: Number) -> str | None:
    """Why `count: ceiling` doesn't apply to this resource, if it doesn't."""
    instance = pod.instance
    scalers = [(change.changer, change.attributes) for change in instance.changes]
    try:
        for stalls, attributes in [(instance.kind.stalls, instance.attributes), *((c.stalls, a) for c, a in scalers)]:
            if stall := next((stall for stall in stalls if _blocks_that_meet(stall, attributes)), None):
                return f"{attributes.resource.address} {stall.because}"
        targets = [
            (max(found, key=lambda target: (target is None, target)), attributes.resource.address)
            for changer, attributes in scalers
            for form in changer.cpu_targets
            if (found := list(_targets(form, attributes, pod)))
        ]
    except Unshown as doubt:
        return f"its autoscaler may not scale up, since {doubt}"
    if not targets:
        return None
    if not (usable := [(target, address) for target, address in targets if target is not None]):
        return f"{targets[0][1]} can't scale, since a container has no CPU request"
    target, address = min(usable)  # of several metrics, the one that asks for the most nodes wins
    if target <= max_utilization:
        return None
    allowed = display.percent(max_utilization)
    return f"{address} scales up only past {display.percent(target, 3)} CPU utilization, and {allowed} is allowed"


def _blocks_that_meet(form: Stall | CpuTarget, attributes: Attributes) -> list[Attributes]:
    return [block for block in (attributes.parts(form.each) if form.each else [attributes]) if block.meets(form.when)]


def _targets(form: CpuTarget, attributes: Attributes, pod: Pod) -> Iterator[Number | None]:
    """Each as a share of the main container's CPU request. None stands for one that can't be computed."""
    for block in _blocks_that_meet(form, attributes):
        watched = block.values(form.container, optional=True) if form.container else []
        if watched and pod.kind.containers and watched != [name_of(pod.main)]:
            continue  # another container's CPU says nothing of this one's
        for vcpu in filter(None, block.least([form.vcpu] if form.vcpu else [], parse.kubernetes)):
            yield divide(vcpu, pod.size("vcpu"))
        shares = block.least([form.share] if form.share else [], parse.share)
        shares += [divide(one, 100) for one in block.least([form.percent] if form.percent else [], parse.number)]
        for share in filter(None, shares):
            yield share if not pod.kind.vcpu else _of_main_container(share, pod, is_of_whole_pod=not watched)


def _of_main_container(share: Number, pod: Pod, *, is_of_whole_pod: bool) -> Number | None:
    """An idle sidecar's request counts toward the pod's, so the main container gets busier than the target says."""
    if not is_of_whole_pod:
        return share if pod.requested(pod.main, "vcpu").request else None
    if not pod.has_every_request("vcpu"):
        return None
    return share * divide(pod.total("vcpu").request or 0, pod.size("vcpu"))
