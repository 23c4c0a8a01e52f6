"""What Kubernetes makes of a manifest. The load fills 6 vCPU, so at 75% it takes two survivors of 4."""

import copy
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import sizer
from tests.deployed.kubernetes.test_manifests import ZONE, manifest
from tests.helpers import codes, refusal, run, workload, write

HOST = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def container(name="app", cpu="4", **more):
    return {"name": name, "resources": {"requests": {"cpu": cpu, "memory": "2Gi"}} if cpu else {}, **more}


def deployment(replicas=3, *containers, strategy=None, metadata=None, **pod):
    template = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": list(containers or [container()]), **pod}}
    return manifest("Deployment", {"replicas": replicas, "template": template, "strategy": strategy}, **metadata or {})


def hpa(*metrics, least=1, metadata=None, **spec):
    target = {"kind": "Deployment", "name": "login"}
    spec |= {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": 6, "metrics": list(metrics)}
    return manifest("HorizontalPodAutoscaler", spec, **metadata or {})


def cpu(percent=None, container=None, vcpu=None):
    metric = {"name": "cpu", "container": container, "target": {"averageUtilization": percent, "averageValue": vcpu}}
    return {"containerResource" if container else "resource": metric}


def keda(percent="60", least=1, **annotations):
    trigger = {"type": "cpu", "metricType": "Utilization", "metadata": {"value": percent}}
    spec = {"scaleTargetRef": {"name": "login"}, "minReplicaCount": least, "maxReplicaCount": 6, "triggers": [trigger]}
    return manifest(
        "ScaledObject",
        spec,
        annotations={f"autoscaling.keda.sh/{k.replace('_', '-')}": v for k, v in annotations.items()},
    )


def on_nodes(*expressions):
    listed = [{"key": key, "operator": operator, "values": list(values)} for key, operator, values in expressions]
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": listed}]}}}


def apart(**selector):
    return {"podAntiAffinity": {REQUIRED: [{"topologyKey": ZONE, "labelSelector": selector}]}}


def quota(namespace=None, **hard):
    return manifest(
        "ResourceQuota", {"hard": {key.replace("_", "."): value for key, value in hard.items()}}, namespace=namespace
    )


def limit_range(**limits):
    return manifest("LimitRange", {"limits": [{"type": "Container", **limits}]})


def checked(objects, beside="container: app", product="keycloak", inputs="logins: 90", survive="zone"):
    role = "gateway" if product == "kong" else "server"
    proposed = f"proposed: {{{role}: {{kubernetes: Deployment/login, zones: 3, {beside}}}}}"
    file = workload(product, inputs, proposed, top=f"policy: {{max_utilization: 75%, zones: 3, survive: {survive}}}")
    result = sizer.check(sizer.load_workload(file), against=write("k.yaml", yaml.safe_dump_all(objects)))
    return result.workloads[0].services["app"]


def counted(objects, beside="container: app"):
    return checked(objects, beside).roles["server"].proposed


WITH_SIDECAR = deployment(1, container(), container("mesh", "2"))
OF_KEDA = {"name": "keda-hpa", "ownerReferences": [{"kind": "ScaledObject"}]}


@pytest.mark.parametrize(
    ("objects", "nodes"),
    [
        ([deployment(1), hpa(cpu(75))], 6),
        ([deployment(1), hpa(cpu(76))], 1),
        ([deployment(1), hpa()], 1),  # its target is then 80%
        ([deployment(1), hpa({"type": "External"})], 6),
        ([deployment(1), hpa(cpu(vcpu="3"))], 6),
        ([deployment(1), hpa(cpu(vcpu="3100m"))], 1),
        ([WITH_SIDECAR, hpa(cpu(50))], 6),  # 50% of 4 + 2 is 75% of 4
        ([WITH_SIDECAR, hpa(cpu(51))], 1),
        ([WITH_SIDECAR, hpa(cpu(75, "app"))], 6),
        ([WITH_SIDECAR, hpa(cpu(90), cpu(75, "app"))], 6),
        ([WITH_SIDECAR, hpa(cpu(90), cpu(10, "mesh"))], 1),
        ([deployment(1, container(), container("mesh", None)), hpa(cpu(10))], 1),
        (
            [
                deployment(1, container(), container("mesh", None)),
                hpa(cpu(10)),
                limit_range(defaultRequest={"cpu": "1"}),
            ],
            6,
        ),
        ([deployment(2), hpa(cpu(60), least=3), hpa(cpu(60), least=3, metadata={"name": "other"})], 2),
        ([deployment(2), keda(), hpa(cpu(60), metadata=OF_KEDA)], 6),
        ([deployment(2), keda("90")], 1),
        ([deployment(2), keda(paused="true")], 2),
        ([deployment(2), keda(paused="true", paused_replicas="4")], 4),
        ([deployment(2), keda(paused_scale_out="true")], 1),
        ([deployment(0), keda()], 6),
        ([deployment(1), hpa(cpu(60)), quota(requests_cpu="19")], 4),
    ],
)
def test_when_a_ceiling_counts(objects, nodes):
    assert counted(objects, "container: app, count: ceiling").nodes == nodes


@pytest.mark.parametrize(
    ("objects", "nodes"),
    [
        ([deployment(6), quota(pods="4")], 4),
        ([deployment(6, container(), container("mesh")), quota(requests_memory="17Gi")], 4),
        ([deployment(6, metadata={"namespace": "a"}), quota("b", pods="4")], 6),
        ([deployment(6, affinity=apart(matchLabels={"app": "a"}))], 3),
        ([deployment(6, affinity=apart(matchLabels={"app": "b"}))], 6),
        ([deployment(6, affinity=apart(matchExpressions=[{"key": "app", "operator": "Exists"}]))], 3),
        ([deployment(6, affinity=apart(matchExpressions=[{"key": "app", "operator": "NotIn", "values": ["a"]}]))], 6),
        ([deployment(6), manifest("Namespace", {}, annotations={"downscaler/downtime": "Sat-Sun 00:00-24:00 UTC"})], 0),
        ([deployment(6, metadata={"annotations": {"downscaler/uptime": "always"}})], 6),
    ],
)
def test_what_caps_the_count(objects, nodes):
    assert counted(objects).nodes == nodes


def test_a_quota_that_the_namespace_outgrows():
    other = deployment(2, metadata={"name": "other"})
    assert codes(checked([deployment(), other, quota(cpu="19")]).warnings) == ["capacity-at-risk"]
    assert checked([deployment(), other, quota(cpu="20")]).ok


@pytest.mark.parametrize("written", ["4.", ".004k", "4000000u", "4000000000n", "4e0"])
def test_quantities(written):
    assert counted([deployment(3, container(cpu=written))]).vcpu == 4


def test_the_whole_pods_request_less_the_sidecars():
    whole = {"requests": {"cpu": "5", "memory": "4Gi"}}
    assert counted([deployment(3, container(cpu=None), container("mesh", "1"), resources=whole)]).vcpu == 4


@pytest.mark.parametrize(
    "objects",
    [
        [deployment(3, container(), {"name": "mesh", "resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}})],
        [deployment(resources={"limits": {"cpu": "3"}})],
        [deployment(), limit_range(default={"cpu": "1"})],
        [deployment(), limit_range(max={"memory": "1Gi"})],
        [deployment(affinity=on_nodes((ZONE, "In", "ab"), (ZONE, "In", "c")))],
    ],
)
def test_a_pod_that_would_never_start(objects):
    assert "no pod would start" in refusal(checked, objects)


def test_zones_that_are_only_ruled_out_matter_only_to_a_zone_outage():
    objects = [deployment(affinity=on_nodes((ZONE, "NotIn", "bc")))]
    assert (checked(objects).ok, checked(objects, survive="node").ok) == (False, True)


@pytest.mark.parametrize(
    ("strategy", "passes"),
    [
        ({"maxUnavailable": 4}, True),
        ({"maxUnavailable": 5}, False),
        ({"maxUnavailable": "83%"}, True),
        ({"maxUnavailable": "84%"}, False),
    ],
)
def test_a_rollout_must_leave_the_load_at_full_utilization(strategy, passes):
    """Of six pods, two carry 6 vCPU and one doesn't."""
    objects = [deployment(6, strategy={"rollingUpdate": strategy})]
    assert (checked(objects).ok, checked(objects, survive="none").ok) == (passes, True)


def test_a_rollout_that_takes_a_deployment_over_has_its_own_autoscaler():
    rollout = manifest("Rollout", {"replicas": 6, "workloadRef": {"kind": "Deployment", "name": "login"}})
    scaler = hpa(least=4)
    scaler["spec"]["scaleTargetRef"]["kind"] = "Rollout"
    assert [counted([deployment(0), rollout, *more]).nodes for more in ([], [scaler])] == [6, 4]


@pytest.mark.parametrize(
    ("product", "inputs", "variable", "passes"),
    [
        ("kong", "requests: 50k", {"name": "KONG_NGINX_WORKER_PROCESSES", "value": "auto"}, True),
        ("kong", "requests: 50k", {"name": "KONG_NGINX_WORKER_PROCESSES", "value": "3"}, False),
        ("kong", "requests: 50k", {"name": "KONG_NGINX_WORKER_PROCESSES", "valueFrom": {"a": "b"}}, False),
        ("keycloak", "logins: 90", {"name": "JAVA_OPTS_APPEND", "value": "-Xms64m -Xmx1g"}, True),
        ("keycloak", "logins: 90", {"name": "JAVA_OPTS_APPEND", "value": "-Xms64m -Xmx512m"}, False),
    ],
)
def test_a_products_own_setting_in_the_environment(product, inputs, variable, passes):
    assert checked([deployment(3, container(env=[variable]))], product=product, inputs=inputs).ok == passes


@pytest.mark.parametrize("line", ["apiVersion: ", "replicas: ", "  replicas"])
def test_a_no_break_space_is_named(line):
    checked([deployment()])
    text = yaml.safe_dump(deployment()).replace(line, line.replace(" ", "\xa0"))
    assert "no-break space" in run("check", "w.yaml", "--against", write("k.yaml", text), exits=2).stderr


# Each takes a list of objects, the Deployment first, and lowers what it is sure to run.


def pod(objects):
    return objects[0]["spec"]["template"]["spec"]


def lower(block, key):
    block[key] = max(1, block[key] - 1)


def each_autoscaler(change):
    return lambda objects: [change(one["spec"]) for one in objects if one["kind"] == "HorizontalPodAutoscaler"]


def adding(other):
    return lambda objects: objects.append(copy.deepcopy(other))


def with_affinity(affinity):
    return lambda objects: pod(objects).update(affinity=affinity | pod(objects).get("affinity", {}))


LOWERINGS = [
    lambda objects: lower(objects[0]["spec"], "replicas"),
    lambda objects: objects[0]["spec"].update(replicas=0),
    lambda objects: pod(objects)["containers"][0]["resources"]["requests"].update(memory="1Gi"),
    lambda objects: pod(objects)["containers"][0]["resources"].update(limits={"cpu": "1"}),
    lambda objects: pod(objects)["containers"].append(container("mesh", "1")),
    lambda objects: pod(objects)["containers"].append(container("logs", None)),
    lambda objects: pod(objects).update(nodeSelector={ZONE: "a"}),
    lambda objects: pod(objects).update(nodeName="one"),
    lambda objects: objects[0]["spec"].update(strategy={"type": "Recreate"}),
    lambda objects: objects[0]["metadata"].update(annotations={"downscaler/uptime": "Mon-Fri 07:00-19:00 UTC"}),
    with_affinity(on_nodes((ZONE, "In", "ab"))),
    with_affinity(on_nodes((ZONE, "In", "abc"), (ZONE, "NotIn", "a"))),
    with_affinity(on_nodes((HOST, "In", ["one"]))),
    with_affinity(apart(matchLabels={"app": "a"})),
    each_autoscaler(lambda spec: lower(spec, "minReplicas")),
    each_autoscaler(lambda spec: spec.update(maxReplicas=max(spec["minReplicas"], spec["maxReplicas"] - 2))),
    each_autoscaler(lambda spec: spec.update(behavior={"scaleUp": {"selectPolicy": "Disabled"}})),
    each_autoscaler(lambda spec: spec.update(metrics=[cpu(95)])),
    lambda objects: objects.extend([one for one in copy.deepcopy(objects) if one["kind"] == "HorizontalPodAutoscaler"]),
    adding(quota(pods="4")),
    adding(quota(requests_cpu="11")),
    adding(manifest("VerticalPodAutoscaler", {"targetRef": {"kind": "Deployment", "name": "login"}})),
]


@settings(max_examples=120)
@given(
    replicas=st.integers(1, 7),
    vcpu=st.sampled_from(["2", "3", "4"]),
    scaler=st.none() | st.tuples(st.integers(1, 5), st.integers(40, 90)),
    count=st.sampled_from(["running", "ceiling"]),
    changes=st.lists(st.sampled_from(LOWERINGS), min_size=1, max_size=4, unique=True),
)
def test_no_change_that_lowers_capacity_turns_a_fail_into_a_pass(replicas, vcpu, scaler, count, changes):
    objects = [deployment(replicas, container(cpu=vcpu)), *([hpa(cpu(scaler[1]), least=scaler[0])] if scaler else [])]

    def passes():
        with suppress(sizer.InputError):
            return checked(objects, f"container: app, count: {count}").ok
        return False

    verdicts = [passes()]
    for change in changes:
        change(objects)
        verdicts.append(passes())
    assert verdicts == sorted(verdicts, reverse=True)


CAPACITY_TYPE = "karpenter.sh/capacity-type"


@pytest.mark.parametrize(
    ("pod", "ok"),
    [
        ({"nodeSelector": {"cloud.google.com/gke-spot": "true"}}, False),
        ({"nodeSelector": {"eks.amazonaws.com/capacityType": "SPOT"}}, False),
        ({"nodeSelector": {"eks.amazonaws.com/capacityType": "ON_DEMAND"}}, True),
        ({"affinity": on_nodes((CAPACITY_TYPE, "In", ["spot"]))}, False),
        ({"affinity": on_nodes((CAPACITY_TYPE, "In", ["spot", "on-demand"]))}, True),
        ({"affinity": on_nodes((CAPACITY_TYPE, "NotIn", ["spot"]))}, True),
        ({"affinity": on_nodes(("kubernetes.azure.com/scalesetpriority", "DoesNotExist", []))}, True),
    ],
)
def test_pods_that_may_run_only_on_spot_hosts(pod, ok):
    assert checked([deployment(**pod)]).ok == ok


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([deployment(), limit_range(maxLimitRequestRatio={"cpu": "2"}, default={"cpu": "9"})], "over 2 times"),
        ([deployment(initContainers=[container("setup", "10m")]), limit_range(min={"cpu": "1"})], "container setup"),
        ([deployment(), quota(limits_memory="1Ti")], "no memory limit"),
    ],
)
def test_the_api_servers_refusals_name_their_cause_and_line(objects, cause):
    said = refusal(checked, objects)
    assert (cause in said, "no pod would start" in said, "(k.yaml:" in said) == (True, True, True)


def test_a_quota_counts_an_init_container_that_is_larger_than_the_rest():
    assert counted([deployment(6, initContainers=[container("setup", "5")]), quota(cpu="24")]).nodes == 4


@pytest.mark.parametrize(
    ("pod", "survive", "is_assumed"),
    [
        ({}, "node", True),
        ({}, "zone+node", True),
        ({}, "zone", False),
        ({"affinity": apart(matchLabels={"app": "a"})}, "node", False),
        ({"affinity": {"podAntiAffinity": {REQUIRED: [{"topologyKey": HOST, "labelSelector": {}}]}}}, "node", False),
        ({"affinity": apart(matchLabels={"app": "b"})}, "node", True),
    ],
)
def test_a_host_for_each_pod_is_verified_only_by_an_anti_affinity(pod, survive, is_assumed):
    assert ("hosts" in codes(checked([deployment(**pod)], survive=survive).roles["server"].assumed)) == is_assumed


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([deployment(-3)], "spec.replicas is out of range; write zero or more"),
        ([deployment(3, container(env={"KEY": "CANARY"}))], "env isn't a list"),
        ([deployment(3, container() | {"resources": "CANARY"})], "resources isn't a mapping"),
        ([deployment(affinity={"podAntiAffinity": {REQUIRED: ["CANARY"]}})], "[0] isn't a mapping"),
        ([deployment(), hpa("CANARY")], "metrics[0] isn't a mapping"),
    ],
)
def test_a_malformed_object_is_named_and_never_quoted(objects, cause):
    said = refusal(checked, objects, "container: app, count: ceiling")
    assert (cause in said, "(k.yaml:" in said, "CANARY" in said) == (True, True, False)


def places(value, path=()):
    yield path
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from places(inner, (*path, key))


@settings(max_examples=200)
@given(st.data())
def test_no_shape_of_any_field_is_a_bug_or_is_quoted(data):
    affinity = on_nodes((ZONE, "In", "abc")) | apart(matchExpressions=[{"key": "app", "operator": "Exists"}])
    main = container(env=[{"name": "JAVA_OPTS_APPEND", "value": "-Xmx1g"}])
    objects = [deployment(3, main, affinity=affinity, initContainers=[container("setup")]), hpa(cpu(60)), keda()]
    objects += [limit_range(min={"cpu": "1"}), quota(pods="9")]
    *parents, key = data.draw(st.sampled_from([path for path in places(objects) if "spec" in path]))
    block = reduce(getitem, parents, objects)
    block[key] = data.draw(st.sampled_from(["CANARY", ["CANARY"], {"a": "CANARY"}, [["CANARY"]], None, [], -1]))
    try:
        checked(objects, "count: ceiling")
    except sizer.InputError as error:
        assert "CANARY" not in str(error)
