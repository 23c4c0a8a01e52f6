"""The same typed objects, from the paths at which a resource mapping says that a kind keeps its fields."""

from collections.abc import Sequence
from typing import Literal

from sizer.deployed.kubernetes import read
from sizer.deployed.kubernetes.from_terraform import as_manifest
from sizer.deployed.kubernetes.objects import (
    COMPUTES,
    ZONE_LABELS,
    Amounts,
    Container,
    Controller,
    LimitRange,
    LimitRangeItem,
    PodTemplate,
    PodTerm,
    ResourceQuota,
    ResourceRequirements,
)
from sizer.deployed.mappings import types
from sizer.deployed.mappings.attributes import Attributes, UnknownValue
from sizer.deployed.mappings.group import read_mebibytes, size_paths
from sizer.deployed.mappings.inventory import Instance, Pointer
from sizer.deployed.mappings.types import ResourceType
from sizer.model.fleet import Compute
from sizer.quantity import parse
from sizer.quantity.units import Number

_FOR_PODS = (
    "pod_template", "scheduling", "pod_names", "containers", "whole_pod", "vcpu_limit", "memory_limit", "env",
    "rollout", "one_in_each_zone",
)  # fmt: skip


def runs_pods(kind: ResourceType) -> bool:
    return "namespace" in kind.known_by or any(getattr(kind, key) for key in _FOR_PODS)


def controller(instance: Instance) -> Controller:
    """Read an object that runs pods, through its mapping.

    Each path that the mapping gives replaces the usual one in its `pod_template`.
    """
    kind, own = instance.kind, instance.attributes
    found = read.controller(instance.resource, own.field(kind.pod_template) if kind.pod_template else None)
    template = found.template
    if kind.scheduling:
        specs = [own.field(path) for path in kind.scheduling]
        template = template._replace(scheduling=read.scheduling(specs), specs=specs)
    if not kind.pod_template or kind.model_fields_set & {"containers", "sidecars", "env", *types.Amounts.model_fields}:
        template = template._replace(containers=_containers(instance, template))
    if "whole_pod" in kind.model_fields_set:
        whole = own._replace(within=own.field(kind.whole_pod).path) if kind.whole_pod else None
        template = template._replace(
            resources=_container(whole, kind, "regular").resources if whole else ResourceRequirements()
        )
    if kind.default_container:
        template = template._replace(default_container=own.field(kind.default_container).text)
    if kind.labels:
        template = template._replace(labels=read.labels(own.field(kind.labels)))
    if kind.one_in_each_zone:
        selectors = (read.selector(as_manifest(field)) for field in own.fields(kind.one_in_each_zone))
        terms = [*template.scheduling.anti_affinity, *(PodTerm(ZONE_LABELS[0], selector) for selector in selectors)]
        template = template._replace(scheduling=template.scheduling._replace(anti_affinity=terms))
    return found._replace(template=template)


def _containers(instance: Instance, template: PodTemplate) -> Sequence[Container] | UnknownValue:
    kind, own = instance.kind, instance.attributes
    usual = template.containers if isinstance(template.containers, list) else []

    def parts(key: str, path: str | None, role: str) -> list[Attributes]:
        if kind.pod_template and key not in kind.model_fields_set:
            return [own._replace(within=block.path) for block in usual if block.kind == role]
        return own.parts(path) if path else []

    try:
        regular = parts("containers", kind.containers and f"{kind.containers}[*]", "regular")
        sidecars = parts("sidecars", kind.sidecars, "sidecar")
    except UnknownValue as doubt:
        return doubt
    if kind.vcpu and not (regular or kind.containers):  # its size is in the object itself
        regular = [own]
    return [
        *(_container(attributes, kind, "regular") for attributes in regular),
        *(_container(sidecar, kind, "sidecar") for sidecar in sidecars),
    ]


def _container(block: Attributes, kind: ResourceType, role: Literal["regular", "sidecar"]) -> Container:
    given = kind.model_fields_set
    usual = Container("", role, ResourceRequirements())
    if kind.pod_template and block.within:
        usual = read.container(block.resource.field(block.within), role)
    requests, limits = dict(usual.resources.requests), dict(usual.resources.limits)
    request_at, limit_at = dict(usual.request_at), dict(usual.limit_at)
    for compute, limit_paths in zip(COMPUTES, (kind.vcpu_limit, kind.memory_limit), strict=True):
        if paths := size_paths(kind, compute)[0]:
            requests.pop(compute, None)
            requests |= _first(block, paths, compute, in_mib=compute == "memory" and bool(kind.memory_mib))
            request_at[compute] = block.field(paths[0])
        if limit_paths:
            limits.pop(compute, None)
            limits |= _lowest(block, limit_paths, compute)
            limit_at[compute] = block.field(limit_paths[0])
    env = usual.env
    if "env" in given:
        env = read.environment([as_manifest(field) for field in block.fields(*(f"{path}[*]" for path in kind.env))])
    name = block.field("name").text if block.within else None
    return Container(
        name or "",
        role,
        ResourceRequirements(requests, limits),
        request_at,
        limit_at,
        env,
        usual.arguments,
        block.within,
    )


def _first(block: Attributes, paths: Sequence[str], compute: Compute, *, in_mib: bool = False) -> Amounts:
    return next(filter(None, (_lowest(block, [path], compute, in_mib=in_mib) for path in paths)), {})


def _lowest(block: Attributes, paths: Sequence[str], compute: Compute, *, in_mib: bool = False) -> Amounts:
    fields = block.fields(*paths)
    found = [field.get(read_mebibytes) if in_mib else read.quantity(field, compute) for field in fields]
    doubt = next((value for value in found if isinstance(value, UnknownValue)), None)
    return {compute: doubt or min(amount for amount in found if isinstance(amount, Number))} if found else {}


def _resources(block: Attributes, paths: types.Amounts | None) -> ResourceRequirements:
    if paths is None:
        return ResourceRequirements()
    requests = {**_first(block, paths.vcpu, "vcpu"), **_first(block, paths.memory_bytes, "memory")}
    return ResourceRequirements(
        requests, {**_lowest(block, paths.vcpu_limit, "vcpu"), **_lowest(block, paths.memory_limit, "memory")}
    )


def limit_range(pointer: Pointer) -> LimitRange:
    own, type = pointer.attributes, pointer.type
    most = _resources(own, type.container_maximums).limits
    defaults = _resources(own, type.container_defaults)
    return LimitRange(
        own.resource.address, defaults._replace(limits={**most, **defaults.limits}), [LimitRangeItem(most=most)]
    )


def quota(pointer: Pointer) -> ResourceQuota:
    own, paths = pointer.attributes, pointer.type.quota
    assert paths is not None
    pods = [amount for field in own.fields(*paths.pods) if isinstance(amount := field.get(parse.kubernetes), Number)]
    requests = {**_lowest(own, paths.vcpu, "vcpu"), **_lowest(own, paths.memory_bytes, "memory")}
    return ResourceQuota(own.resource, min(pods, default=None), _resources(own, paths)._replace(requests=requests))
