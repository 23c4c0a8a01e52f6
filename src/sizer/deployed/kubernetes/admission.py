"""The pod that the API server would create: its defaults, what refuses it, its QoS class and what it requests."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sizer.deployed.kubernetes.objects import (
    COMPUTES,
    Container,
    LimitRange,
    LimitRangeItem,
    ResourceQuota,
    ResourceRequirements,
)
from sizer.deployed.mappings.attributes import UnknownValue
from sizer.errors import BadValue
from sizer.model.fleet import Compute
from sizer.quantity import display
from sizer.quantity.units import Number, exact

Side = Literal["requests", "limits"]
QosClass = Literal["Guaranteed", "Burstable", "BestEffort"]

_NOUNS: dict[Compute, str] = {"vcpu": "CPU", "memory": "memory"}


class Pod(NamedTuple):
    """A pod as the API server admits it.

    `resources` are the whole pod's own. `defaulted` has each LimitRange that filled in a request, and for what.
    """

    containers: Sequence[Container]
    resources: ResourceRequirements
    defaulted: Sequence[tuple[str, Compute]] = ()

    @property
    def running(self) -> list[Container]:
        return [container for container in self.containers if container.kind != "init"]

    def total(self, side: Side, compute: Compute) -> Number | UnknownValue | None:
        """What the scheduler and a quota count: the pod's own amount, or else its containers' at their highest."""
        own: Number | UnknownValue | None = getattr(self.resources, side).get(compute)
        return _of_containers(self.containers, side, compute) if own is None else own

    @property
    def qos_class(self) -> QosClass:
        parts = [self.resources] if any(self.resources) else [container.resources for container in self.containers]
        pairs = [(part.requests.get(compute), part.limits.get(compute)) for part in parts for compute in COMPUTES]
        if not any(request or limit for request, limit in pairs):
            return "BestEffort"
        return "Guaranteed" if all(limit and request == limit for request, limit in pairs) else "Burstable"


def _of_containers(containers: Sequence[Container], side: Side, compute: Compute) -> Number | UnknownValue | None:
    amounts = [(container.kind, getattr(container.resources, side).get(compute)) for container in containers]
    if doubt := next((amount for _, amount in amounts if isinstance(amount, UnknownValue)), None):
        return doubt
    if all(amount is None for _, amount in amounts):
        return None
    return highest_total([(kind, amount or 0) for kind, amount in amounts])


def highest_total(amounts: Sequence[tuple[str, Number]]) -> Number:
    """Return the most that containers of these kinds and amounts have at one time.

    An init container runs alone, but for the sidecars that started before it.
    """
    sidecars: Number = 0
    starting: Number = 0
    for kind, amount in amounts:
        if kind == "init":
            starting = max(starting, sidecars + amount)
        elif kind == "sidecar":
            sidecars += amount
    return exact(max(starting, sum(amount for kind, amount in amounts if kind != "init")))


def admitted(containers: Sequence[Container], own: ResourceRequirements, ranges: Sequence[LimitRange]) -> Pod:
    """Return the pod with its defaults filled in.

    A missing request comes first from the limit beside it, and only then from the namespace's defaults.
    """
    containers = [
        _with_defaults(container, ResourceRequirements(requests=container.resources.limits)) for container in containers
    ]
    own, defaulted = _with_requests(own, containers), []
    for limit_range in ranges:
        lacking = {
            compute for container in containers for compute in COMPUTES if compute not in container.resources.requests
        }
        defaulted += [
            (limit_range.address, compute)
            for compute in COMPUTES
            if compute in lacking & {*limit_range.defaults.requests}
        ]
        containers = [_with_defaults(container, limit_range.defaults) for container in containers]
    return Pod(containers, _with_requests(own, containers), defaulted)


def _with_requests(own: ResourceRequirements, containers: Sequence[Container]) -> ResourceRequirements:
    """A pod that has limits of its own requests its containers' total, or else its limit."""
    if not own.limits:
        return own
    totals = {compute: _of_containers(containers, "requests", compute) for compute in COMPUTES}
    requested = {compute: total for compute, total in totals.items() if total is not None}
    return own._replace(requests={**own.limits, **requested, **own.requests})


def _with_defaults(container: Container, defaults: ResourceRequirements) -> Container:
    requests, limits = container.resources
    return container._replace(
        resources=ResourceRequirements({**defaults.requests, **requests}, {**defaults.limits, **limits})
    )


def refusal(pod: Pod, ranges: Sequence[LimitRange], quotas: Sequence[ResourceQuota]) -> BadValue | None:
    """Why the API server would refuse the pod, if it would. An amount that isn't known refuses nothing."""
    for compute in COMPUTES:
        for cause, advice in _faults(pod, ranges, quotas, compute):
            return BadValue(f"{cause}, so no pod would start", advice)
    return None


def _faults(
    pod: Pod, ranges: Sequence[LimitRange], quotas: Sequence[ResourceQuota], compute: Compute
) -> Iterator[tuple[str, str]]:
    def shown(amount: object) -> str:
        return show_amount(amount, compute)

    whole_request, whole_limit = (side.get(compute) for side in pod.resources)
    binding = [quota for quota in quotas if quota.covers_every_pod and not any(pod.resources)]
    for container in pod.containers:
        who = f"the container {container.name}" if container.name else "it"
        request, limit = (side.get(compute) for side in container.resources)
        if _is_over(request, limit):
            written = container.limit_at.get(compute)
            given_by = (source.address for source in ranges if compute in source.defaults.limits)
            source = "" if written and written.value else f" from {next(given_by, 'its defaults')}"
            yield f"{who} requests {shown(request)}, and its limit{source} is {shown(limit)}", "raise the limit"
        if container.kind == "regular" and _is_over(limit, whole_limit):
            yield f"{who} may use {shown(limit)}, and the pod's limit is {shown(whole_limit)}", "raise the pod's limit"
        for limit_range in ranges:
            for bounds in limit_range.containers:
                yield from _outside(bounds, limit_range.address, who, compute, request, limit)
        for quota in binding:
            for noun, caps, amount in zip(("request", "limit"), quota.hard, (request, limit), strict=True):
                if compute in caps and amount is None:
                    yield f"{who} has no {_NOUNS[compute]} {noun}, which {quota.resource.address} requires", "set one"
    if _is_over(total := _of_containers(pod.containers, "requests", compute), whole_request):
        yield (
            f"its containers request {shown(total)}, and the pod only {shown(whole_request)}",
            "raise the pod's request",
        )
    if _is_over(whole_request, whole_limit):
        yield f"the pod requests {shown(whole_request)}, and its limit is {shown(whole_limit)}", "raise the limit"
    for limit_range in ranges:
        for bounds in limit_range.pods:
            totals = pod.total("requests", compute), pod.total("limits", compute)
            yield from _outside(bounds, limit_range.address, "the pod", compute, *totals)


def _outside(
    bounds: LimitRangeItem, address: str, who: str, compute: Compute, request: object, limit: object
) -> Iterator[tuple[str, str]]:
    least, most, ratio = (amounts.get(compute) for amounts in bounds)
    noun = _NOUNS[compute]
    for amount in (request, limit):
        if _is_over(least, amount):
            asked = f"{who} has {show_amount(amount, compute)}"
            yield f"{asked}, and the minimum in {address} is {show_amount(least, compute)}", "raise it to that"
        if _is_over(amount, most):
            asked = f"{who} may use {show_amount(amount, compute)}"
            yield f"{asked}, and the limit in {address} is {show_amount(most, compute)}", "raise the limit"
    if (least is not None and request is None) or (ratio and not request):
        yield f"{who} has no {noun} request, which {address} requires", "set one"
    if (most is not None and limit is None) or (ratio and not limit):
        yield f"{who} has no {noun} limit, which {address} requires", "set one"
    if isinstance(ratio, Number) and isinstance(request, Number) and _is_over(limit, ratio * request):
        cause = f"the {noun} limit of {who} is over {display.digits(ratio)} times its request, which {address} forbids"
        yield cause, "raise the request, or lower the limit"


def _is_over(amount: object, most: object) -> bool:
    return isinstance(amount, Number) and isinstance(most, Number) and amount > most


def show_amount(amount: object, compute: Compute) -> str:
    assert isinstance(amount, Number)
    return f"{display.digits(amount)} vCPU" if compute == "vcpu" else display.memory(amount)
