"""Manifests to typed objects. This is the file that knows Kubernetes' field names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from sizer import limits
from sizer.deployed.kubernetes.objects import (
    ARCHITECTURE_LABELS,
    INSTANCE_TYPE_LABELS,
    NAME_FIELD,
    ZONE_LABELS,
    Container,
    Controller,
    DisruptionBudget,
    Host,
    LimitRange,
    LimitRangeItem,
    Owner,
    PodTemplate,
    PodTerm,
    Requirement,
    ResourceQuota,
    ResourceRequirements,
    Scheduling,
    Selector,
    Taint,
)
from sizer.deployed.mappings.attributes import Field, Resource, UnknownValue, as_text, known
from sizer.deployed.mappings.changers import DeployedAutoscaler, Target, Unit
from sizer.deployed.mappings.group import read_vcpu
from sizer.errors import BadValue
from sizer.model.fleet import TOLERANCE, Compute, Resources, ScaleUp, ScalingPolicy
from sizer.quantity import display, parse
from sizer.quantity.units import MIB, Number, divide_up

NAMES: dict[Compute, str] = {"vcpu": "cpu", "memory": "memory"}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_KEDA = "autoscaling.keda.sh/"
_SCALES = "is an autoscaler that sets its count"
_KUBEADM_ROLES = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
_DEFAULT_MAX_PODS = 110
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
_EFFECTS = ("NoSchedule", "NoExecute", "PreferNoSchedule")
_DEFAULT_TARGET = Target(80, "percent", None, None)
_DEFAULT_POLICIES = (ScalingPolicy(100, is_percent=True, seconds=15), ScalingPolicy(4, is_percent=False, seconds=15))


def controller(resource: Resource, template: Field | None) -> Controller:
    is_parallel = resource.field(("spec", "podManagementPolicy")).text == "Parallel"
    in_order = resource.kind == "StatefulSet" and not is_parallel
    return Controller(pod_template(template) if template else PodTemplate(), in_order)


def pod_template(template: Field) -> PodTemplate:
    spec, annotations = template.at("spec"), template.at("metadata", "annotations").entries()
    return PodTemplate(
        containers=_containers(spec),
        resources=resources(spec.at("resources").optional),
        default_container=annotations[_DEFAULT_CONTAINER].text if _DEFAULT_CONTAINER in annotations else None,
        labels=labels(template.at("metadata", "labels")),
        annotations=annotations,
        scheduling=scheduling([spec]),
        specs=[spec],
        has_volume_claim=any(
            volume.at("persistentVolumeClaim").value for volume in spec.at("volumes").optional.items()
        ),
    )


def labels(block: Field) -> dict[str, str] | None:
    """Read a block of labels. Return None unless they are all shown."""
    entries = block.entries()
    if not entries or any(isinstance(field.value, UnknownValue) for field in entries.values()):
        return None
    return {key: field.text or "" for key, field in entries.items()}


def metadata(resource: Resource) -> dict[str, Field]:
    """Return an object's labels and annotations together."""
    block = resource.field(("metadata",))
    return block.at("annotations").entries() | block.at("labels").entries()


def _containers(spec: Field) -> list[Container] | UnknownValue:
    regular, init = spec.at("containers").items(), spec.at("initContainers").optional.items()
    if doubt := next((block.value for block in (*regular, *init) if isinstance(block.value, UnknownValue)), None):
        return doubt
    is_sidecar = (block.at("restartPolicy").text == "Always" for block in init)
    others = (container(block, "sidecar" if stays else "init") for block, stays in zip(init, is_sidecar, strict=True))
    return [*(container(block, "regular") for block in regular), *others]


def container(block: Field, kind: Literal["regular", "sidecar", "init"]) -> Container:
    own = block.at("resources")
    return Container(
        name=block.at("name").text or "",
        kind=kind,
        resources=resources(own),
        request_at={compute: own.at("requests", name) for compute, name in NAMES.items()},
        limit_at={compute: own.at("limits", name) for compute, name in NAMES.items()},
        env=environment(block.at("env").items()),
        arguments=[word.text or "" for key in ("command", "args") for word in block.at(key).items()],
        path=block.path,
    )


def environment(variables: Sequence[Field]) -> dict[str, str | UnknownValue] | UnknownValue:
    """Read a container's environment variables. The last of a name counts."""
    found: dict[str, str | UnknownValue] = {}
    for variable in variables:
        if isinstance(variable.value, UnknownValue):
            return variable.value
        name = variable.at("name").text or ""
        if variable.at("valueFrom").text:
            found[name] = UnknownValue(f"{name} comes from another object")
        elif (value := variable.at("value").get(str)) is not None:
            found[name] = value
    return found


def resources(block: Field) -> ResourceRequirements:
    return ResourceRequirements(_amounts(block.at("requests")), _amounts(block.at("limits")))


def _amounts(block: Field, prefix: str = "") -> dict[Compute, Number | UnknownValue]:
    found = ((compute, quantity(block.at(prefix + name), compute)) for compute, name in NAMES.items())
    return {compute: amount for compute, amount in found if amount is not None}


def quantity(field: Field, compute: Compute) -> Number | UnknownValue | None:
    amount = field.get(read_vcpu if compute == "vcpu" else parse.kubernetes)
    if compute == "memory" and isinstance(amount, Number) and 0 < amount < MIB // 8:
        meant = display.digits(amount * 1000 if amount < 256 else amount, 12).replace(",", "")
        cause = f"its memory is {display.digits(amount)} bytes, since m means thousandths and a bare number bytes"
        raise BadValue(cause, f"write it with Mi, as in {meant}Mi").about(field.subject)
    return amount


def scheduling(specs: Sequence[Field]) -> Scheduling:
    """Read where a pod may run, from its spec or from the blocks in which an operator's object has the same fields."""
    doubts: list[UnknownValue] = []

    def shown(*path: str) -> Iterator[Field]:
        for field in (spec.at(*path).optional for spec in specs):
            if isinstance(field.value, UnknownValue):
                doubts.append(field.value)
            else:
                yield field

    def pod_terms(kind: str) -> list[PodTerm]:
        terms = (term for listed in shown("affinity", kind, _REQUIRED) for term in listed.items())
        return [_pod_term(term) for term in terms]

    node_terms = shown("affinity", "nodeAffinity", _REQUIRED, "nodeSelectorTerms")
    return Scheduling(
        has_node_name=any(name.text for name in shown("nodeName")),
        node_selector=Selector(tuple(equal for block in shown("nodeSelector") for equal in _equalities(block))),
        node_terms=[node_term(term) for listed in node_terms for term in listed.items()],
        affinity=pod_terms("podAffinity"),
        anti_affinity=pod_terms("podAntiAffinity"),
        doubts=doubts,
    )


def _pod_term(term: Field) -> PodTerm:
    names_namespaces = any(term.at(key).optional.value not in (None, []) for key in ("namespaces", "namespaceSelector"))
    is_per_revision = any(key.text == "pod-template-hash" for key in term.at("matchLabelKeys").optional.items())
    topology = term.at("topologyKey").text or ""
    return PodTerm(topology, selector(term.at("labelSelector")), names_namespaces, is_per_revision)


def selector(block: Field) -> Selector | None:
    """Read a selector of pods. An empty one selects every pod, and one that isn't there selects none."""
    if block.value is None:
        return None
    return Selector((*_equalities(block.at("matchLabels")), *_expressions(block.at("matchExpressions"))))


def node_term(term: Field) -> Selector:
    """Read one term of a node affinity. The only field that it can match is the Node's name."""
    by_name = (requirement._replace(key=NAME_FIELD) for requirement in _expressions(term.at("matchFields")))
    return Selector((*_expressions(term.at("matchExpressions")), *by_name))


def _equalities(block: Field) -> list[Requirement]:
    for value in block.entries().values():
        if isinstance(value.value, dict | list):
            raise value.fault("isn't a label's value", "write `key: value` entries")
    return [Requirement(key, "In", _texts([value])) for key, value in block.entries().items()]


def _expressions(listed: Field) -> list[Requirement]:
    found = []
    for expression in listed.optional.items():
        operator, values = expression.at("operator"), _texts(expression.at("values").items())
        if isinstance(operator.value, UnknownValue):
            found.append(Requirement(expression.at("key").text or "", "In", None))
            continue
        if one_of(operator, _OPERATORS) in ("Gt", "Lt") and values is not None and len(values) != 1:
            raise expression.at("values").fault("isn't one number", "write one for Gt or Lt")
        found.append(Requirement(expression.at("key").text or "", operator.text or "", values))
    return found


def _texts(fields: Sequence[Field]) -> frozenset[str] | None:
    is_known = not any(isinstance(field.value, UnknownValue) for field in fields)
    return frozenset(field.text or "" for field in fields) if is_known else None


def whole_name(resource: Resource) -> tuple[str | None, str]:
    block = resource.field(("metadata",))
    return block.at("namespace").text, block.at("name").text or ""


def own_labels(resource: Resource) -> dict[str, str]:
    block = resource.field(("metadata",)).at("labels")
    return {key: as_text(value) or "" for key, value in block.value.items()} if isinstance(block.value, dict) else {}


def one_of(field: Field, choices: Sequence[str], default: str | None = None) -> str:
    """Read a field that has one of a few words. It has the `default` where it is unset, or unknown until apply."""
    text = field.text or default
    if text is None or text not in (*choices, default):
        raise field.fault("isn't one that Kubernetes knows", f"write one of {', '.join(choices)}")
    return text


def effect(field: Field, default: str | None = None) -> str:
    return one_of(field, _EFFECTS, default)


def other_resources(block: Field) -> dict[str, Number]:
    """Read the amounts in a block of requests, limits or allocatable resources, but for CPU, memory and pods."""
    fields = {name: field for name, field in block.entries().items() if name not in (*NAMES.values(), "pods")}
    return {name: known(field.optional.get(parse.kubernetes)) or 0 for name, field in fields.items()}


def host(resource: Resource) -> Host:
    """Read a Node."""
    whole, own = resource.field(()), own_labels(resource)
    status = whole.at("status")
    allocatable = _amounts(status.at("allocatable")) or _amounts(status.at("capacity"))
    if len(allocatable) < len(NAMES):
        raise status.at("allocatable").fault("lacks the CPU or the memory", "pass Nodes as `kubectl get` prints them")
    capacity = allocatable | _amounts(status.at("capacity"))
    conditions = {
        condition.at("type").text: condition.at("status").text for condition in status.at("conditions").items()
    }
    taints = _taints(whole.at("spec", "taints"))
    is_closed = any(taint.key in _KUBEADM_ROLES and taint.effect == "NoSchedule" for taint in taints)
    is_cordoned = is_true(whole.at("spec", "unschedulable"))
    zone = next((own[label] for label in ZONE_LABELS if own.get(label)), None)
    return Host(
        name=whole_name(resource)[1],
        labels=own,
        machine=next((own[label] for label in INSTANCE_TYPE_LABELS if label in own), None),
        architecture=own.get(ARCHITECTURE_LABELS[0]),
        zone="none" if zone and zone.isdigit() else zone,  # a bare number is a fault domain, inside one zone
        capacity=Resources(known(capacity["vcpu"]), known(capacity["memory"])),
        allocatable=Resources(known(allocatable["vcpu"]), known(allocatable["memory"])),
        max_pods=known(_count(status.at("allocatable", "pods"), _DEFAULT_MAX_PODS)) or 0,
        other=other_resources(status.at("allocatable")) or other_resources(status.at("capacity")),
        taints=taints,
        takes_pods=(conditions.get("Ready") or "true").lower() == "true" and not (is_cordoned or is_closed),
        is_closed=is_closed,
    )


def _taints(listed: Field) -> tuple[Taint, ...]:
    taints = (
        Taint(taint.at("key").text or "", taint.at("value").text or "", effect(taint.at("effect")))
        for taint in listed.items()
    )
    return tuple(sorted(taint for taint in taints if taint.effect != "PreferNoSchedule"))


def is_true(field: Field) -> bool:
    return (field.text or "").lower() == "true"


def is_unschedulable(pod: Resource) -> bool:
    """Whether the scheduler has found no Node for a Pod."""
    conditions = pod.field(()).at("status", "conditions").items()
    return any(condition.at("reason").text == "Unschedulable" for condition in conditions)


def goes_on(pod: Resource) -> bool:
    whole = pod.field(())
    return (
        whole.at("status", "phase").text not in ("Succeeded", "Failed")
        and not whole.at("metadata", "deletionTimestamp").text
    )


def overhead(pod: Resource) -> Resources:
    """What a Pod's runtime takes, beside its containers."""
    amounts = _amounts(pod.field(("spec",)).at("overhead"))
    return Resources(known(amounts.get("vcpu", 0)), known(amounts.get("memory", 0)))


def owner(resource: Resource, host: str | None) -> Owner:
    """Return an object's owner. One that has none is its own, of no kind."""
    namespace, name = whole_name(resource)
    if not (owners := resource.field(("metadata",)).at("ownerReferences").optional.items()):
        return Owner(namespace, "", name)
    kind, owners_name = owners[0].at("kind").text or "", owners[0].at("name").text or ""
    if kind == "Node":
        return Owner(namespace, "DaemonSet", name.removesuffix(f"-{host}"))
    return Owner(namespace, kind, owners_name.rpartition("-")[0] if kind == "ReplicaSet" else owners_name)


def limit_range(resource: Resource) -> LimitRange:
    """Read a LimitRange as the API server stores it: each default that is left out comes from the next."""
    requests: dict[Compute, Number | UnknownValue] = {}
    ceilings: dict[Compute, Number | UnknownValue] = {}
    bounds: dict[str | None, list[LimitRangeItem]] = {"Container": [], "Pod": []}
    for item in resource.field(("spec",)).at("limits").items():
        if (type := item.at("type").text) not in bounds:
            continue
        least, most, default, request = (
            _amounts(item.at(key).optional) for key in ("min", "max", "default", "defaultRequest")
        )
        ratios = ((compute, item.at("maxLimitRequestRatio", name)) for compute, name in NAMES.items())
        ratio = {compute: value for compute, field in ratios if (value := field.get(parse.kubernetes))}
        bounds[type].append(LimitRangeItem(least, most, ratio))
        if type == "Container":
            ceilings |= most | default
            requests |= least | most | default | request
    return LimitRange(resource.address, ResourceRequirements(requests, ceilings), bounds["Container"], bounds["Pod"])


def quota(resource: Resource) -> ResourceQuota | None:
    """Read a ResourceQuota. Return None if no pod that has a size and goes on running is in its scopes."""
    spec = resource.field(("spec",))
    if {scope.text for scope in spec.at("scopes").items()} & {"BestEffort", "Terminating"}:
        return None
    hard = spec.at("hard")
    counts = (hard.at(key).get(parse.kubernetes) for key in ("pods", "count/pods"))
    pods = [count for count in counts if isinstance(count, Number)]
    plain, requests = _amounts(hard), _amounts(hard, "requests.")
    for compute, amount in plain.items():
        if not isinstance(other := requests.get(compute), Number) or (isinstance(amount, Number) and amount < other):
            requests[compute] = amount
    caps = ResourceRequirements(requests, _amounts(hard, "limits."))
    return ResourceQuota(resource, min(pods, default=None), caps, covers_every_pod=not spec.at("scopeSelector").value)


def disruption_budget(resource: Resource) -> DisruptionBudget | None:
    """Read a PodDisruptionBudget, or return None unless it has a `minAvailable`. A share of the pods is rounded up."""
    spec = resource.field(("spec",))
    least, pods = spec.at("minAvailable"), selector(spec.at("selector"))
    if pods is None or not least.text:
        return None
    if not least.text.endswith("%"):
        return DisruptionBudget(pods, (known(least.get(parse.count)) or 0) + 1)
    share = known(least.get(parse.share)) or 0
    return DisruptionBudget(pods, divide_up(1, 1 - share) if share < 1 else limits.NUMBER_SIZE)


def horizontal_pod_autoscaler(resource: Resource, *, is_sure: bool) -> DeployedAutoscaler:
    """Read a HorizontalPodAutoscaler. `kubectl get` lists one that KEDA made beside its owner, which is no rival."""
    spec = resource.field(("spec",))
    owners = resource.field(("metadata",)).at("ownerReferences").items()
    owner = next((f"{reference.at('kind').text}/{reference.at('name').text}" for reference in owners), None)
    is_own = not any(reference.at("kind").text == "ScaledObject" for reference in owners)
    least, most, behavior = spec.at("minReplicas"), spec.at("maxReplicas"), spec.at("behavior", "scaleUp")
    stalled: str | UnknownValue | None
    try:
        stalled, targets, scale_up, tolerance = _disabled(behavior), _cpu_metrics(spec), *_scale_up(behavior)
    except UnknownValue as doubt:
        stalled, targets, scale_up, tolerance = doubt, [], None, TOLERANCE
    return DeployedAutoscaler(
        resource=resource,
        because=_SCALES,
        least=_fewest(_count(least, 1)),
        most=_fewest(_count(most)),
        least_at=least,
        most_at=most,
        is_sure=is_sure,
        replaces_count=True,
        off_at_zero=is_own,
        must_be_alone=is_own,
        owner=owner,
        memory_targets=_shown(metric_targets(spec.at("metrics").optional.items(), "memory")),
        stalled=stalled,
        cpu_targets=[[target] for target in targets],
        tolerance=tolerance,
        scale_up=scale_up,
    )


def _cpu_metrics(spec: Field) -> list[Target]:
    metrics, first_version = spec.at("metrics").optional.items(), spec.at("targetCPUUtilizationPercentage")
    targets = list(_targets({"percent": [first_version]}, None))
    return [*targets, *metric_targets(metrics, "vcpu")] if metrics or targets else [_DEFAULT_TARGET]


def metric_targets(metrics: Sequence[Field], compute: Compute) -> Iterator[Target]:
    for source in (metric.at(key) for metric in metrics for key in ("resource", "containerResource")):
        if known(source.at("name").optional.get(str)) == NAMES[compute]:
            fields: dict[Unit, list[Field]] = {
                "amount": [source.at("target", "averageValue"), source.at("targetAverageValue")],
                "percent": [source.at("target", "averageUtilization"), source.at("targetAverageUtilization")],
            }
            yield from _targets(fields, known(source.at("container").optional.get(str)))


def _targets(fields: dict[Unit, list[Field]], container: str | None) -> Iterator[Target]:
    for unit, possible in fields.items():
        for field in possible:
            if value := known(field.optional.get(parse.kubernetes if unit == "amount" else parse.number)):
                yield Target(value, unit, container, field)


def scaled_object(resource: Resource, *, is_sure: bool) -> DeployedAutoscaler | None:
    """Read a ScaledObject. Return None while it is paused, since it then leaves the count as it is."""
    spec, annotations = resource.field(("spec",)), resource.field(("metadata",)).at("annotations")
    paused_at = _count(annotations.at(f"{_KEDA}paused-replicas"))
    if paused_at is None and (annotations.at(f"{_KEDA}paused").text or "").lower() == "true":
        return None
    least, most = spec.at("minReplicaCount"), spec.at("maxReplicaCount")
    behavior = spec.at("advanced", "horizontalPodAutoscalerConfig", "behavior", "scaleUp")
    triggers = spec.at("triggers").items()
    stalled: str | UnknownValue | None
    try:
        is_paused = (known(annotations.at(f"{_KEDA}paused-scale-out").optional.get(str)) or "").lower() == "true"
        stalled = "has scale-out paused" if is_paused else _disabled(behavior)
        targets, (scale_up, tolerance) = list(trigger_targets(triggers, "vcpu")), _scale_up(behavior)
    except UnknownValue as doubt:
        stalled, targets, scale_up, tolerance = doubt, [], None, TOLERANCE
    has_old_type = any(
        trigger.at("type").text in NAMES.values() and trigger.at("metadata", "type").text for trigger in triggers
    )
    return DeployedAutoscaler(
        resource=resource,
        because=_SCALES,
        least=_fewest(_count(least, 0), _count(spec.at("idleReplicaCount")), paused_at),
        most=_fewest(_count(most, 100), paused_at),
        least_at=least,
        most_at=most,
        is_sure=is_sure,
        replaces_count=True,
        off_at_zero=False,
        must_be_alone=True,
        memory_targets=_shown(trigger_targets(triggers, "memory")),
        stalled=stalled,
        cpu_targets=[[target] for target in targets],
        tolerance=tolerance,
        scale_up=scale_up,
        risk="has a trigger with `metadata.type`, which KEDA refuses from 2.18; write `metricType`"
        if has_old_type
        else None,
    )


def trigger_targets(triggers: Sequence[Field], compute: Compute) -> Iterator[Target]:
    units: dict[str | None, Unit] = {"Utilization": "percent", "AverageValue": "amount"}
    for trigger in triggers:
        if known(trigger.at("type").get(str)) == NAMES[compute]:
            own = trigger.at("metadata")
            if unit := units.get(trigger.at("metricType").text or own.at("type").text):
                yield from _targets({unit: [own.at("value")]}, own.at("containerName").text)


def _shown(targets: Iterator[Target]) -> list[Target]:
    with suppress(UnknownValue):
        return list(targets)
    return []


def _count(field: Field, default: int | None = None) -> int | UnknownValue | None:
    count = field.optional.get(parse.count)
    return default if count is None else count


def _fewest(*counts: int | UnknownValue | None) -> int | UnknownValue | None:
    doubt = next((count for count in counts if isinstance(count, UnknownValue)), None)
    return doubt or min((count for count in counts if isinstance(count, int)), default=None)


def _disabled(scale_up: Field) -> str | None:
    return "has scale-up disabled" if known(scale_up.at("selectPolicy").optional.get(str)) == "Disabled" else None


def _scale_up(block: Field) -> tuple[ScaleUp, Number]:
    """Read an autoscaler's rules for adding pods, and its tolerance. A cluster may ignore one under the default."""

    def whole(field: Field) -> int:
        return known(_count(field)) or 0

    policies = tuple(
        ScalingPolicy(
            whole(policy.at("value")), policy.at("type").text == "Percent", max(1, whole(policy.at("periodSeconds")))
        )
        for policy in block.at("policies").optional.items()
    )
    window, takes_least = whole(block.at("stabilizationWindowSeconds")), block.at("selectPolicy").text == "Min"
    tolerance = known(block.at("tolerance").optional.get(parse.kubernetes)) or 0
    return ScaleUp(window, policies or _DEFAULT_POLICIES, takes_least), max(TOLERANCE, tolerance)
