"""Strategic-merge patches that make a controller run a fleet. Nothing is changed in place.

A fault is a BadValue that says why there is no patch.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sizer.deployed.kubernetes import admission, scaling
from sizer.deployed.kubernetes.admission import Pod
from sizer.deployed.kubernetes.objects import COMPUTES, Container, ResourceRequirements
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.kubernetes.read import NAMES
from sizer.deployed.kubernetes.requests import limit_for
from sizer.deployed.mappings.attributes import ExactPath, Field, Resource, as_text, dig, known
from sizer.deployed.mappings.autoscalers import EffectiveTarget, Scaling
from sizer.deployed.mappings.changers import DeployedAutoscaler, Target
from sizer.errors import BadValue
from sizer.model.fleet import Compute, Fleet
from sizer.model.proposal import AutoscaledRange, Proposal
from sizer.quantity import parse
from sizer.quantity.units import GIB, MIB, Number, divide_up

_HPA = "HorizontalPodAutoscaler"
_FIRST_VERSIONS = ("autoscaling/v1", "autoscaling/v2beta1")
_HELM_TARGET = ("autoscaling", "targetCPUUtilizationPercentage")
_WHOLE_NUMBERS = ("averageUtilization", "targetAverageUtilization")  # the rest of an autoscaler's metrics is text
_MERGE_KEYS = {"containers": "name", "initContainers": "name", "triggers": "type"}


class Edit(NamedTuple):
    """One field that a patch sets.

    `helm` is the key that `helm create` has for the field, under the part of a chart that holds it.
    """

    field: Field
    value: object
    helm: tuple[str, ...] = ()
    is_rise: bool = False


class ObjectPatch(NamedTuple):
    """One object's patch. `merge_keys` are those of its lists that only a schema would tell."""

    fields: dict[str, Any]
    merge_keys: dict[str, str]


def edits_for(pods: Pods, today: Proposal, fleet: Fleet, *, limits_follow: bool, keeps_target: bool) -> list[Edit]:
    """The edits of the fields that change. With `keeps_target`, an autoscaler that stays keeps its share of the CPU."""
    scalers = _own_autoscalers(pods) if today.allowed.autoscaled else []
    edits, pod, main = _resized(pods, today.fleet, fleet, limits_follow=limits_follow)
    if not (scaled := today.allowed.autoscaled):
        edits += _replicas(pods, today.fleet.nodes, fleet.nodes)
    elif not scalers:
        if fleet.nodes != today.fleet.nodes:
            raise BadValue("its count is set by an autoscaler that sizer can't patch")
    else:
        edits += _range(scalers[0], scaled, fleet)
        is_kept = keeps_target and fleet.autoscaler == today.fleet.autoscaler
        if fleet.autoscaler and (not is_kept or _share_would_drift(pods, pod, main, today.fleet.vcpu < fleet.vcpu)):
            edits += _targets(pods, scalers[0], pod, main, fleet.autoscaler.target)
    documents(edits)  # half a patch may be worse than none
    return edits


def _share_would_drift(pods: Pods, pod: Pod, main: Container, is_rise: bool) -> bool:
    """Whether a target must be written anew, so that it stays the same share of the main container's new request.

    A target in vCPU is its author's own figure, so no saving is a reason to change it.
    """
    before, after = pods.scaling.target, _scaling_of(pods, pod, main).target
    if not (before and after):
        return False
    return is_rise if before.written.unit == "amount" else after.share > before.share


def _scaling_of(pods: Pods, pod: Pod, main: Container) -> Scaling:
    size = known(main.resources.requests["vcpu"])
    return pods.scaling_by(lambda target: scaling.full_scale(target, "vcpu", pod, main, size))


def _own_autoscalers(pods: Pods) -> list[DeployedAutoscaler]:
    """The one to patch, if there is any. An autoscaler that has an owner is changed through that owner."""
    addresses = {autoscaler.resource.address for autoscaler in pods.autoscalers}
    for autoscaler in pods.autoscalers:
        if autoscaler.owner and autoscaler.owner not in addresses:
            raise BadValue(
                f"{autoscaler.resource.address} belongs to {autoscaler.owner}, which isn't in the files",
                "add it to them",
            )
    own = [autoscaler for autoscaler in pods.autoscalers if not autoscaler.owner]
    if len(own) > 1:
        raise BadValue(f"{' and '.join(autoscaler.resource.address for autoscaler in own)} both scale it", "delete one")
    return own


def _count(field: Field, old: int, new: int, helm: tuple[str, ...]) -> list[Edit]:
    """Something else may hold a count under what is written. A rise then mustn't lower what is written."""
    written = field.get(parse.count)
    is_there = isinstance(written, int) and (written == new or written > new > old)
    return [] if new == old or is_there else [Edit(field, new, helm, is_rise=new > old)]


def _replicas(pods: Pods, old: int, new: int) -> list[Edit]:
    if pods.kind.nodes:
        return _count(pods.instance.attributes.field(pods.kind.nodes[0]), old, new, ("replicas",))
    if new != old:
        raise BadValue(f"its count can't be set, since {pods.kind.no_count or 'its kind has none'}")
    return []


def _range(scaler: DeployedAutoscaler, today: AutoscaledRange, fleet: Fleet) -> list[Edit]:
    if fleet.autoscaler:
        least, most = fleet.autoscaler.min_nodes, fleet.nodes
    elif today.counts_ceiling:
        least, most = min(today.least, fleet.nodes), fleet.nodes
    else:  # only the minimum counts
        least, most = fleet.nodes, max(today.most, fleet.nodes)
    if not (scaler.least_at and scaler.most_at):
        raise BadValue(f"{scaler.resource.address} has no minimum and maximum to change")
    return [
        *_count(scaler.least_at, today.least, least, ("autoscaling", "minReplicas")),
        *_count(scaler.most_at, today.most, most, ("autoscaling", "maxReplicas")),
    ]


def _resized(pods: Pods, today: Fleet, fleet: Fleet, *, limits_follow: bool) -> tuple[list[Edit], Pod, Container]:
    """The edits of the requests and their limits, with the pod that they make. Memory that isn't sized stays."""
    sizes = zip(COMPUTES, (today.vcpu, today.memory), (fleet.vcpu, fleet.memory), strict=True)
    before, main, ranges = pods.pod, pods.main, pods.around.limit_ranges
    if not (changes := [(compute, old, new) for compute, old, new in sizes if new and new != old]):
        return [], before, main
    if before.resources.requests:
        raise BadValue("its pod has resources of its own, which would have to change too")
    at, follows = before.containers.index(main), limits_follow or before.qos_class == "Guaranteed"
    requests, limits = (dict(side) for side in pods.declared[at].resources)
    edits = []
    for compute, old, new in changes:
        requests[compute], name = new, NAMES[compute]
        edits.append(Edit(main.request_at[compute], quantity(new, compute), ("resources", "requests", name), new > old))
        limit = limit_for(new, compute, before, main, ranges, follows=follows)
        if compute == "memory" and pods.has_heap_by_limit and new <= pods.container_limits().get(compute, 0):
            limit = None  # any other limit would change its heap
        if limit and limit != main.resources.limits[compute]:
            limits[compute] = limit
            written = quantity(limit, compute)
            edits.append(Edit(main.limit_at[compute], written, ("resources", "limits", name), new > old))
    declared = [*pods.declared]
    declared[at] = main._replace(resources=ResourceRequirements(requests, limits))
    pod = admission.admitted(declared, pods.template.resources, ranges)
    if fault := pods.refusal(pod):
        raise BadValue(f"with the planned size, {fault.cause}")
    if before.qos_class not in ("BestEffort", pod.qos_class):
        raise BadValue(f"the planned size would make a {before.qos_class} pod {pod.qos_class}")
    return edits, pod, pod.containers[at]


def quantity(amount: Number, compute: Compute) -> str:
    if compute == "vcpu":
        return str(amount) if isinstance(amount, int) else f"{divide_up(1000 * amount, 1)}m"
    return f"{amount // GIB}Gi" if amount % GIB == 0 else f"{divide_up(amount, MIB)}Mi"


def _targets(pods: Pods, scaler: DeployedAutoscaler, pod: Pod, main: Container, share: Number) -> list[Edit]:
    """Return the edits to the autoscaler's CPU targets. `pod` and `main` have their new sizes."""
    if stalled := (found := _scaling_of(pods, pod, main)).stalled:
        raise BadValue(stalled)
    own = [
        (target.written.field, target) for target in found.targets if target.changer is scaler and target.written.field
    ]
    is_for_the_pod = all(target.written.unit == "percent" and not target.written.container for _, target in own)
    is_injected = any(container.kind == "injected" for container in pod.containers)
    if is_for_the_pod and is_injected and (edits := _for_container(scaler, [field for field, _ in own], main, share)):
        return edits
    if not own:
        size = known(main.resources.requests["vcpu"])
        return [
            _new_target(scaler, scaling.full_scale(Target(1, "percent", None, None), "vcpu", pod, main, size), share)
        ]
    helm = _HELM_TARGET if is_for_the_pod and scaler.resource.kind == _HPA else ()
    edits = [Edit(field, _written(target, share), helm) for field, target in own]
    return [edit for edit in edits if str(edit.value) != edit.field.text]


def _for_container(scaler: DeployedAutoscaler, fields: Sequence[Field], main: Container, share: Number) -> list[Edit]:
    """Return the edits that make a target apply to the main container alone.

    An injected sidecar's request may change with no change to the files. There are none if the kind can't say so.
    """
    resource, percent = scaler.resource, max(1, math.floor(100 * share))
    if resource.kind == "ScaledObject":
        named = [Edit(resource.field((*field.path[:-1], "containerName")), main.name) for field in fields]
        return [*named, *(Edit(field, str(percent)) for field in fields)]
    if resource.kind != _HPA or resource.field(("apiVersion",)).text in _FIRST_VERSIONS:
        return []
    metrics = resource.field(("spec",)).at("metrics")
    others = [_typed(field.value) for field in metrics.items() if field.at("resource", "name").text != "cpu"]
    cpu = {"name": "cpu", "container": main.name, "target": {"type": "Utilization", "averageUtilization": percent}}
    return [Edit(metrics, [*others, {"type": "ContainerResource", "containerResource": cpu}])]


def _written(target: EffectiveTarget, share: Number) -> int | str:
    """Return a target as its field takes it. It is rounded down, since a lower target is safer."""
    if target.written.unit == "amount":
        return f"{max(1, math.floor(1000 * share * target.full))}m"
    if target.written.unit == "share":
        return f"{max(1, math.floor(100 * share * target.full)) / 100:g}"
    percent = max(1, math.floor(share * target.full))
    return percent if target.changer.resource.kind == _HPA else str(percent)


def _new_target(scaler: DeployedAutoscaler, full: Number | None, share: Number) -> Edit:
    resource = scaler.resource
    spec, version = resource.field(("spec",)), resource.field(("apiVersion",)).text
    if resource.kind != _HPA or version == "autoscaling/v2beta1" or not full:
        raise BadValue(f"{resource.address} has no CPU target to change")
    percent = max(1, math.floor(share * full))
    if version == "autoscaling/v1":
        return Edit(spec.at("targetCPUUtilizationPercentage"), percent, _HELM_TARGET)
    cpu = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": percent}}
    others = [_typed(metric.value) for metric in spec.at("metrics").items()]
    return Edit(spec.at("metrics"), [*others, {"type": "Resource", "resource": cpu}], _HELM_TARGET)


def helm_values_of(edits: Sequence[Edit]) -> Iterator[tuple[tuple[str, ...], object]]:
    """Yield the value that each of a chart's keys gets from these edits.

    A container's resources are given whole, since some charts drop their preset once any part of it is set.
    """
    for field, value, key, _ in edits:
        if key[0] == "resources":
            block = dig(edited(field.resource, edits), field.path[:-2]) if field.path[-2:] == key[1:] else None
            if isinstance(block, dict):
                yield from (((key[0], side), _typed(amounts)) for side, amounts in block.items() if amounts)
            else:  # its mapping has the amounts somewhere else
                yield key, value
        elif isinstance(value, list):  # of a metric that is added, a chart takes only the percentage
            yield key, value[-1]["resource"]["target"]["averageUtilization"]
        else:
            yield key, value


def edited(resource: Resource, edits: Iterable[Edit]) -> object:
    """A copy of the object's values. As when it is read, its numbers are text."""
    values = resource.values
    for field, value, *_ in edits:
        if field.resource is resource:
            values = _with(values, field.path, json.loads(json.dumps(value), parse_int=str))
    return values


def _with(values: Any, path: ExactPath, value: object) -> object:
    if not path:
        return value
    copy: Any = list(values) if isinstance(values, list) else dict(values or {})
    copy[path[0]] = _with(dig(values, path[:1]), path[1:], value)
    return copy


def by_object(edits: Iterable[Edit]) -> dict[Resource, list[Edit]]:
    grouped: dict[Resource, list[Edit]] = {}
    for edit in edits:
        grouped.setdefault(edit.field.resource, []).append(edit)
    return grouped


def documents(edits: Iterable[Edit]) -> list[ObjectPatch]:
    return [_document(resource, own) for resource, own in by_object(edits).items()]


def _document(resource: Resource, edits: Sequence[Edit]) -> ObjectPatch:
    named = {key: resource.field(("metadata", key)).text for key in ("name", "namespace")}
    version = resource.field(("apiVersion",)).text
    metadata = {key: text for key, text in named.items() if text}
    document = ObjectPatch({"apiVersion": version, "kind": resource.kind, "metadata": metadata}, {})
    for field, value, *_ in edits:
        here: Any = document.fields
        path = field.path
        for at, step in enumerate(path[:-1]):
            if isinstance(step, int):
                key = _merge_key(resource, path[:at])
                name = dig(resource.values, (*path[: at + 1], key))
                if not any(item[key] == name for item in here):
                    here.append({key: name})
                here = next(item for item in here if item[key] == name)
                if not str(version).startswith("apps/"):
                    document.merge_keys[str(path[at - 1])] = key
            elif isinstance(path[at + 1], int) and resource.kind == _HPA:
                # Its metrics can only be replaced whole. No other list is copied, since it may hold secrets.
                here[step] = _typed(dig(edited(resource, edits), path[: at + 1]))
                break
            else:
                here = here.setdefault(step, [] if isinstance(path[at + 1], int) else {})
        else:
            here[path[-1]] = value
    return document


def _merge_key(resource: Resource, path: ExactPath) -> str:
    key = _MERGE_KEYS.get(str(path[-1]), "name")
    names = [item.at(key).text for item in resource.field(path).items()]
    if not all(names) or len(set(names)) < len(names):
        raise BadValue(f"no patch can change one of the {path[-1]} of {resource.address}")
    return key


def _typed(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _typed(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [*map(_typed, value)]
    return parse.count(as_text(value) or "") if key in _WHOLE_NUMBERS else value
