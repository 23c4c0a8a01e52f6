"""An object gets the same verdict as a manifest, as a resource of Terraform's provider, and in `kubernetes_manifest`.

The load fills 6 vCPU, so at 75% it takes two survivors of 4.
"""

import re

import pytest
import yaml

import sizer
from tests.deployed.kubernetes.test_manifests import ZONE, manifest
from tests.deployed.kubernetes.test_pods import (
    HOST,
    apart,
    container,
    cpu,
    deployment,
    hpa,
    keda,
    limit_range,
    on_nodes,
    quota,
)
from tests.deployed.terraform.test_plans import plan_of
from tests.helpers import workload, write

TYPES = {
    "Deployment": "kubernetes_deployment_v1",
    "StatefulSet": "kubernetes_stateful_set_v1",
    "HorizontalPodAutoscaler": "kubernetes_horizontal_pod_autoscaler_v2",
    "LimitRange": "kubernetes_limit_range_v1",
    "ResourceQuota": "kubernetes_resource_quota_v1",
    "Namespace": "kubernetes_namespace_v1",
}
MAPS = {"labels", "annotations", "requests", "limits", "nodeSelector", "matchLabels", "hard"}
MAPS |= {"min", "max", "default", "defaultRequest", "maxLimitRequestRatio"}
BLOCKS = {"containers", "initContainers", "metrics", "limits", "nodeSelectorTerms", "volumes"}


def in_the_providers_schema(value):
    """A block is a list of one, and a list of blocks has a singular name."""
    converted = {}
    for key, inner in value.items():
        name = re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", key)
        if isinstance(inner, list):
            name = "policy" if key == "policies" else name.removesuffix("s") if key in BLOCKS else name
            converted[name] = [in_the_providers_schema(one) if isinstance(one, dict) else one for one in inner]
        else:
            converted[name] = [in_the_providers_schema(inner)] if isinstance(inner, dict) and key not in MAPS else inner
    return converted


def as_manifests(objects):
    return f"kubernetes: {objects[0]['kind']}/login", write("k.yaml", yaml.safe_dump_all(objects))


def as_resources(objects, types=TYPES):
    resources = {
        f"{types.get(one['kind'], 'kubernetes_manifest')}.o{number}": (
            in_the_providers_schema({key: one[key] for key in ("metadata", "spec")})
            if one["kind"] in types
            else {"manifest": one}
        )
        for number, one in enumerate(objects)
    }
    return f"terraform: {next(iter(resources))}", plan_of(resources)


def as_kubernetes_manifests(objects):
    return as_resources(objects, types={})


def verdict(address, against):
    proposed = f"proposed: {{server: {{{address}, container: app, zones: 3}}}}"
    policy = "policy: {max_utilization: 75%, zones: 3, survive: zone, autoscale: {ramp: 10%}}"
    try:
        result = sizer.check(sizer.load_workload(workload("generic", "cpu: 6", proposed, top=policy)), against=against)
    except sizer.InputError as error:
        return "refused" if "no pod would start" in str(error) else str(error)
    found = result.workloads[0].services["app"].roles["server"]
    return found.ok, found.proposed.nodes, found.proposed.vcpu


NIGHTS = {"downscaler/uptime": "Mon-Fri 07:00-19:00 UTC"}
VERTICAL = {"targetRef": {"kind": "Deployment", "name": "login"}}
MESH = container("mesh", "2", restartPolicy="Always")
CASES = {
    "a deployment": ([deployment()], (True, 3, 4)),
    "a stateful set": ([deployment() | {"kind": "StatefulSet"}], (True, 3, 4)),
    "an autoscaler": ([deployment(1), hpa(cpu(30), least=3)], (True, 6, 4)),
    "a high target": ([deployment(1), hpa(cpu(75), least=2)], (False, 6, 4)),
    "a sidecar's share of a target": ([deployment(1, initContainers=[MESH]), hpa(cpu(30), least=2)], (False, 6, 4)),
    "scale-up disabled": (
        [deployment(), hpa(cpu(30), behavior={"scaleUp": {"selectPolicy": "Disabled"}})],
        (False, 1, 4),
    ),
    "a scaled object": ([deployment(), keda("30", least=3)], (True, 6, 4)),
    "a paused one": ([deployment(), keda("30", least=3, paused_replicas="1")], (False, 1, 4)),
    "a downscaler": ([deployment(metadata={"annotations": NIGHTS})], (False, 0, 4)),
    "a namespace's downscaler": ([deployment(), manifest("Namespace", {}, annotations=NIGHTS)], (False, 0, 4)),
    "a vertical autoscaler": ([deployment(), manifest("VerticalPodAutoscaler", VERTICAL)], (False, 3, 4)),
    "a quota": ([deployment(), quota(requests_cpu="11")], (False, 2, 4)),
    "a default request": ([deployment(3, container(cpu=None)), limit_range(default={"cpu": "5"})], (True, 3, 5)),
    "a minimum as the default": ([deployment(3, container(cpu=None)), limit_range(min={"cpu": "5"})], (True, 3, 5)),
    "a maximum": ([deployment(), limit_range(max={"cpu": "3"})], "refused"),
    "a pod's maximum": ([deployment(), limit_range(type="Pod", max={"cpu": "3"})], "refused"),
    "a rollout": ([deployment(strategy={"rollingUpdate": {"maxUnavailable": "2"}})], (False, 3, 4)),
    "one zone": ([deployment(nodeSelector={ZONE: "a"})], (False, 3, 4)),
    "a zone's old label": ([deployment(nodeSelector={"failure-domain.beta.kubernetes.io/zone": "a"})], (False, 3, 4)),
    "named hosts": ([deployment(affinity=on_nodes((HOST, "In", "ab")))], (False, 3, 4)),
    "one in each zone": ([deployment(6, affinity=apart(matchLabels={"app": "a"}))], (True, 3, 4)),
}


@pytest.mark.parametrize("source", [as_manifests, as_resources, as_kubernetes_manifests])
@pytest.mark.parametrize("name", CASES)
def test_the_same_verdict(name, source):
    objects, expected = CASES[name]
    assert verdict(*source(objects)) == expected
