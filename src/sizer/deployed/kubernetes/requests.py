"""How far a container's requests may change, and the limits that go with new ones."""

from collections.abc import Iterator, Sequence

from sizer.deployed.kubernetes.admission import Pod
from sizer.deployed.kubernetes.objects import COMPUTES, Container, LimitRange, LimitRangeItem
from sizer.model.fleet import Compute
from sizer.model.proposal import LeastRequest
from sizer.quantity.units import CPU_STEP, MIB, MILLICORE, Number, divide, divide_up, exact

_STEPS: dict[Compute, Number] = {"vcpu": MILLICORE, "memory": MIB}


def _number(amount: object) -> Number:
    return amount if isinstance(amount, Number) else 0


def _own(main: Container, compute: Compute) -> tuple[Number, Number]:
    return _number(main.resources.requests.get(compute)), _number(main.resources.limits.get(compute))


def _applying(
    pod: Pod, main: Container, ranges: Sequence[LimitRange], compute: Compute
) -> Iterator[tuple[str, LimitRangeItem, Number, Number]]:
    """Each item of a LimitRange, with what the other containers add to the request and the limit that it bounds."""
    others = [_own(container, compute) for container in pod.running if container is not main]
    request, limit = (sum(pair[side] for pair in others) for side in (0, 1))
    for limit_range in ranges:
        yield from ((limit_range.address, bounds, 0, 0) for bounds in limit_range.containers)
        yield from ((limit_range.address, bounds, request, limit) for bounds in limit_range.pods)


def floors(pod: Pod, main: Container, ranges: Sequence[LimitRange]) -> Iterator[LeastRequest]:
    is_guaranteed = pod.qos_class == "Guaranteed"
    for compute in COMPUTES:
        request, limit = _own(main, compute)
        if is_guaranteed and request:
            yield LeastRequest(compute, request, "today's, since the pod is Guaranteed", unless="limits")
        for address, bounds, other_requests, other_limits in _applying(pod, main, ranges, compute):
            if (least := _number(bounds.least.get(compute)) - other_requests) > 0:
                yield LeastRequest(compute, least, f"the minimum in {address}")
            ratio = _number(bounds.ratio.get(compute))
            if ratio and (least := divide(limit + other_limits, ratio) - other_requests) > 0:
                yield LeastRequest(compute, least, f"its limit over the ratio in {address}", unless="limits")


def _most(pod: Pod, main: Container, ranges: Sequence[LimitRange], compute: Compute) -> Number | None:
    items = _applying(pod, main, ranges, compute)
    return min(
        (most - others for _, item, _, others in items if (most := _number(item.most.get(compute)))), default=None
    )


def most_vcpu(pod: Pod, main: Container, ranges: Sequence[LimitRange]) -> Number | None:
    """A Burstable pod stays just under the maximum, where reaching it could make it Guaranteed."""
    if (most := _most(pod, main, ranges, "vcpu")) is None:
        return None
    (request, limit), (memory, memory_limit) = _own(main, "vcpu"), _own(main, "memory")
    return max(request, most - CPU_STEP) if request < limit and 0 < memory == memory_limit else most


def limit_for(
    amount: Number, compute: Compute, pod: Pod, main: Container, ranges: Sequence[LimitRange], *, follows: bool
) -> Number | None:
    """The limit for this request, or None if it stays. It keeps its ratio if it `follows`, or once it is reached."""
    request, limit = _own(main, compute)
    if not limit or (amount < limit and not (follows and request)):
        return None
    step = _STEPS[compute]
    scaled = amount
    if limit != request:
        in_proportion = divide(amount * limit, request) if request else amount + limit
        scaled = divide_up(in_proportion, step) * step
    ratios = [
        ratio
        for limit_range in ranges
        for item in limit_range.containers
        if (ratio := _number(item.ratio.get(compute)))
    ]
    caps = [_most(pod, main, ranges, compute), *(amount * ratio // step * step for ratio in ratios)]
    return exact(max(amount, min([scaled, *filter(None, caps)])))
