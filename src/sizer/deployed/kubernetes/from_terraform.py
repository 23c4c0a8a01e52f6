"""The resources of Terraform's Kubernetes provider, in a manifest's shape."""

import re
from functools import cached_property

from sizer.deployed.mappings.attributes import (
    ExactPath,
    Field,
    Knowledge,
    Overlay,
    Referenced,
    Resource,
    UnknownValue,
    dig,
)
from sizer.deployed.terraform.plan import PlannedResource

MANIFEST = "kubernetes_manifest"
_KINDS = {
    "deployment": "Deployment",
    "stateful_set": "StatefulSet",
    "daemonset": "DaemonSet",
    "daemon_set": "DaemonSet",
    "job": "Job",
    "cron_job": "CronJob",
    "horizontal_pod_autoscaler": "HorizontalPodAutoscaler",
    "limit_range": "LimitRange",
    "resource_quota": "ResourceQuota",
    "pod_disruption_budget": "PodDisruptionBudget",
    "namespace": "Namespace",
}
_TYPE = re.compile(r"kubernetes_(\w+?)(?:_(v[0-9]\w*))?")
_TOP = ("apiVersion", "kind", "metadata", "spec")
_REQUIRED = "required_during_scheduling_ignored_during_execution"
_PERCENTAGE = "targetCPUUtilizationPercentage"
# The provider writes every block as a list. These are lists in a manifest too, under another name or their own.
_LISTS = {
    "container": "containers",
    "init_container": "initContainers",
    "limit": "limits",
    "metric": "metrics",
    "node_selector_term": "nodeSelectorTerms",
    "policy": "policies",
    "port": "ports",
    "readiness_gate": "readinessGates",
    "toleration": "tolerations",
    "topology_spread_constraint": "topologySpreadConstraints",
    "volume": "volumes",
    "volume_mount": "volumeMounts",
    "volume_claim_template": "volumeClaimTemplates",
    **dict.fromkeys(
        ("env", "match_expressions", "match_fields", "values", "scopes", "command", "args", "namespaces"), ""
    ),
}


def kind_of(resource: Resource) -> str | None:
    """The kind of Kubernetes object that one of the provider's resources makes."""
    if resource.type == MANIFEST:
        return resource.field(("manifest", "kind")).text
    found = _TYPE.fullmatch(resource.type)
    return _KINDS.get(found[1]) if found else None


def as_object(resource: PlannedResource, kind: str) -> Resource:
    """Return a Terraform resource as the Kubernetes object that it makes.

    It takes a manifest's paths. Those in the provider's own spelling still lead into the resource itself.
    """

    def is_a_manifests(path: ExactPath) -> bool:
        return bool(path) and path[0] in _TOP and not (path[1:] and isinstance(path[1], int))

    converted = Overlay(resource, _Converted(resource, kind), is_a_manifests)
    converted.kind = kind
    return converted


def as_manifest(field: Field) -> Field:
    """Return a block as a manifest would have it, where a mapping's path leads to it in the provider's spelling."""
    block = _with_unknowns(field.resource, field.path) if isinstance(field.resource, PlannedResource) else None
    return field._replace(value=_block(block, "")) if isinstance(block, dict) else field


class _Converted(Resource):
    """What isn't known until apply stands among its values as an UnknownValue."""

    def __init__(self, resource: PlannedResource, kind: str) -> None:
        super().__init__(kind, resource.address, None)
        self.planned = resource

    @cached_property
    def _manifest(self) -> object:
        if self.planned.type == MANIFEST:
            return _with_unknowns(self.planned, ("manifest",))
        own = {key: _with_unknowns(self.planned, (key,)) for key in ("metadata", "spec")}
        manifest = {"kind": self.kind, **_block(own, "")}
        if isinstance(spec := manifest["spec"], dict) and not self._sends_percentage(spec):
            spec.pop(_PERCENTAGE, None)
        return manifest

    def _sends_percentage(self, spec: dict[str, object]) -> bool:
        """The later autoscalers accept it and drop it. The one with no version is later if it needs to be."""
        found = _TYPE.fullmatch(self.planned.type)
        version = found[2] if found else None
        return version == "v1" or not (version or any(_is_set(spec.get(key)) for key in ("metrics", "behavior")))

    def field(self, path: ExactPath) -> Field:
        value = self._manifest
        for step in path:
            value = value if isinstance(value, UnknownValue) else dig(value, [step])
        return Field(self, path, value)

    def knowledge(self, path: ExactPath) -> Knowledge:
        if not isinstance(value := self.field(path).value, UnknownValue):
            return Knowledge.KNOWN
        return Knowledge.UNTOLD if value.may_be_unset else Knowledge.UNKNOWN

    def length(self, path: ExactPath) -> int:
        items = self.field(path).value
        return len(items) if isinstance(items, list) else 0

    def referenced(self, path: ExactPath, type: str) -> Referenced:
        doubt = self.field(path).value
        return self.planned.referenced(doubt.path, type) if isinstance(doubt, UnknownValue) else Referenced()


def _is_set(value: object) -> bool:
    return bool(value) and not (isinstance(value, UnknownValue) and value.may_be_unset)


def _with_unknowns(resource: PlannedResource, path: ExactPath) -> object:
    value, marks = dig(resource.values, path), resource.unknown_marks(path)
    if marks is True:
        return resource.field(path).value
    if isinstance(marks, dict) and isinstance(value, dict | None):
        return {
            **(value or {}),
            **{key: _with_unknowns(resource, (*path, key)) for key in marks if marks[key]},
        } or value
    if isinstance(marks, list) and isinstance(value, list | None):
        return [_with_unknowns(resource, (*path, index)) for index in range(resource.length(path))]
    return value


def _block(block: dict[str, object], parent: str) -> dict[str, object]:
    """A mapping that isn't in a list is a map, such as labels, and keeps its own keys."""
    converted: dict[str, object] = {}
    for key, value in block.items():
        name = re.sub("_(.)", lambda letter: letter[1].upper(), key).replace("targetCpuU", "targetCPUU")
        is_a_list = key in _LISTS or (key == _REQUIRED and parent != "node_affinity")
        if isinstance(value, list):
            items = [_block(item, key) if isinstance(item, dict) else item for item in value]
            value = items if is_a_list else next(iter(items), None)
        # A metric's own `metric` is one block, and `container` in one is a name.
        is_renamed = isinstance(value, list | UnknownValue | None) and parent != "container_resource"
        converted[(is_renamed and _LISTS.get(key)) or name] = value
    return converted
