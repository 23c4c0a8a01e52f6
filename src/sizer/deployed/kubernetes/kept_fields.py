"""All that is kept of the kinds that no mapping names. A Pod's environment and annotations may hold secrets."""

from collections.abc import Mapping
from typing import Any

from sizer.deployed.kubernetes import pod_spec

_OF_A_CONTAINER = dict.fromkeys(("name", "resources", "restartPolicy", "ports", "volumeMounts"))
_METADATA = dict.fromkeys(("name", "namespace", "labels", "ownerReferences", "deletionTimestamp"))
_CONDITIONS = dict.fromkeys(("type", "status", "reason"))
# None keeps all of a field.
KEPT_FIELDS: dict[str, Mapping[str, Any] | None] = {
    "Pod": {"kind": None, "metadata": _METADATA, "spec": None, "status": {"phase": None, "conditions": None}},
    "Node": {
        "kind": None,
        "metadata": _METADATA,
        "spec": dict.fromkeys(("unschedulable", "taints")),
        "status": {"capacity": None, "allocatable": None, "conditions": _CONDITIONS},
    },
    "PersistentVolume": {"kind": None, "metadata": _METADATA, "spec": None},
    "PersistentVolumeClaim": {"kind": None, "metadata": _METADATA, "spec": None},
    "CSINode": {"kind": None, "metadata": _METADATA, "spec": None},
    "Job": None,
    "CronJob": None,
}


def prune(kind: str, values: dict[str, Any]) -> None:
    """Delete all that sizer has no use for from an object. What is left keeps its lines."""
    _keep_only(values, KEPT_FIELDS[kind])
    spec, status = values.get("spec"), values.get("status")
    if kind == "Pod" and isinstance(spec, dict):
        _prune_pod_spec(spec)
        if spec.get("nodeName") and isinstance(status, dict):  # only a pending Pod's conditions say anything
            status.pop("conditions", None)


def _keep_only(value: object, fields: Mapping[str, Any] | None) -> None:
    if fields is None:
        return
    if isinstance(value, list):
        for item in value:
            _keep_only(item, fields)
    elif isinstance(value, dict):
        for key in value.keys() - fields.keys():
            del value[key]
        for key, inner in value.items():
            _keep_only(inner, fields[key])


def _prune_pod_spec(spec: dict[str, Any]) -> None:
    """Leave only what bears on the Pod's host. Its replicas then read the same, though each has its own token."""
    for key in [key for key in spec if pod_spec.is_harmless(key)]:
        del spec[key]
    kept = _OF_A_CONTAINER
    volumes = spec.get("volumes") or []
    if isinstance(volumes, list):
        for volume in volumes:
            if isinstance(volume, dict) and pod_spec.is_for_any_host(volume):
                volume.clear()
        if not any(isinstance(volume, dict) and "hostPath" in volume for volume in volumes):
            kept = {key: None for key in kept if key != "volumeMounts"}
    for key in ("containers", "initContainers"):
        _keep_only(spec.get(key), kept)
