"""What a patch sets, and when a role gets none. Each size is the load over the survivors and 70%."""

import json
from pathlib import Path

import pytest
import yaml

import sizer
from tests.helpers import run, run_json, write


def thing(kind, spec, name="app"):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def deployment(replicas=2, cpu="1", memory="1Gi", limits=None, **pod):
    container = {"name": "app", "resources": {"requests": {"cpu": cpu, "memory": memory}, "limits": limits or {}}}
    return thing("Deployment", {"replicas": replicas, "template": {"spec": {"containers": [container], **pod}}})


def files(objects, inputs, names=("app",), **beside):
    proposed = {"server": {"kubernetes": "Deployment/app", **beside}}
    services = {name: {"profile": "generic", "inputs": inputs, "proposed": proposed} for name in names}
    return write("w.yaml", {"services": services}), write("m.yaml", yaml.safe_dump_all(objects))


def planned(*arguments, **options):
    workload, manifests = files(*arguments, **options)
    return sizer.plan(sizer.load_workload(workload), against=manifests, patches=True, helm=True)


def warnings(plan):
    return " ".join(warning.message for warning in plan.services["app"].warnings)


def test_an_object_that_two_roles_count_gets_no_patch():
    plan = planned([deployment(cpu="100m")], {"cpu": 0.35}, names=("app", "other"))
    assert (plan.patches, "several roles count it" in warnings(plan)) == ([], True)


def test_an_autoscalers_maximum_rises_with_its_minimum():
    """Nodes of 1 vCPU need five for a load of 3.5, and one to spare."""
    scaler = {"scaleTargetRef": {"kind": "Deployment", "name": "app"}, "minReplicas": 2, "maxReplicas": 3}
    [patch] = planned([deployment(), thing("HorizontalPodAutoscaler", scaler)], {"cpu": 3.5}).patches
    assert patch.document["spec"] == {"minReplicas": 6, "maxReplicas": 6}


def test_a_guaranteed_pods_limit_rises_with_its_request():
    [patch] = planned([deployment(cpu="300m", limits={"cpu": "300m", "memory": "1Gi"})], {"cpu": 0.35}).patches
    [container] = patch.document["spec"]["template"]["spec"]["containers"]
    assert container["resources"] == {"requests": {"cpu": "500m"}, "limits": {"cpu": "500m"}}


def test_helm_gets_no_fall_without_the_rest_of_its_change():
    """The memory falls and the count rises, but the chart has no path for the count."""
    inputs, helm = {"cpu": 3.5, "memory": "100 MiB"}, {"resources": "resources"}
    plan = planned([deployment(memory="4Gi")], inputs, helm=helm)
    assert (plan.helm_values, "has no values" in warnings(plan)) == ({}, True)


def test_a_fleet_that_a_warning_fails_is_not_decreased():
    """Without the warning, a load of 0.07 would take it from 1 vCPU to 100m."""
    on_one_host = deployment(nodeName="a")
    plans = [
        planned([objects], {"cpu": 0.07}).services["app"].roles["server"] for objects in (deployment(), on_one_host)
    ]
    assert [role.current.action for role in plans] == ["decrease", "keep"]


def test_memory_that_holds_an_autoscaler_at_its_maximum_is_increased_though_it_passes():
    """700 MiB is 68% of the request, and the autoscaler aims at 50%."""
    pod = deployment(cpu="500m", memory="1Gi")
    scaler = {"scaleTargetRef": {"kind": "Deployment", "name": "app"}, "minReplicas": 2, "maxReplicas": 4}
    target = {"type": "Utilization", "averageUtilization": 50}
    scaler["metrics"] = [{"type": "Resource", "resource": {"name": "memory", "target": target}}]
    plan = planned([pod, thing("HorizontalPodAutoscaler", scaler)], {"cpu": 0.35, "memory": "700 MiB"})
    role = plan.services["app"].roles["server"]
    assert (role.current.ok, role.current.action, role.memory_mib >= 1400) == (True, "increase", True)


def test_helm_gets_the_whole_block_of_resources():
    limits = {"memory": "2Gi", "ephemeral-storage": "1Gi"}
    plan = planned([deployment(limits=limits)], {"cpu": 0.35}, helm=".")
    assert plan.helm_values == {"resources": {"requests": {"cpu": "500m", "memory": "1Gi"}, "limits": limits}}
    written = run("plan", "w.yaml", "--against", "m.yaml", "-f", "helm").stdout
    assert yaml.safe_load(written) == plan.helm_values


def by_a_queue(least):
    trigger = {"type": "rabbitmq", "metadata": {"value": "30"}}
    spec = {"scaleTargetRef": {"name": "app"}, "minReplicaCount": least, "maxReplicaCount": 60, "triggers": [trigger]}
    return thing("ScaledObject", spec)


@pytest.mark.parametrize("least", [0, 1])
@pytest.mark.parametrize("count", ["running", "ceiling"])
@pytest.mark.parametrize("cpu", [0.01, 30, 300])
def test_an_autoscaler_with_no_cpu_target_is_left_alone(least, count, cpu):
    plan = planned([deployment(), by_a_queue(least)], {"cpu": cpu}, count=count)
    server = plan.services["app"].roles["server"]
    assert (plan.patches, server.current.action) == ([], "keep")
    assert (server.nodes, server.vcpu) == (60 if count == "ceiling" else least, 1)


@pytest.mark.parametrize("count", ["running", "ceiling"])
def test_but_its_pods_get_the_memory_that_they_use(count):
    [patch] = planned([deployment(), by_a_queue(1)], {"cpu": 30, "memory": "1780 MiB"}, count=count).patches
    assert patch.document["spec"] == {"template": {"spec": {"containers": [WITH_2_GIB]}}}


WITH_2_GIB = {"name": "app", "resources": {"requests": {"memory": "2Gi"}}}


def test_init_counts_its_ceiling():
    written = run("init", "--from", files([deployment(), by_a_queue(0)], {})[1]).stdout
    assert ("count: ceiling" in written, "autoscale" in written) == (True, False)


@pytest.mark.parametrize(("cpu", "running", "pods"), [(0.5, 9, 9), (7, 2, 11)])  # 7 / 70%, and a spare
def test_its_pool_has_room_for_the_pods_that_run_and_for_the_peak(cpu, running, pods):
    listed = [pod_on(None, number) for number in range(running)]
    workload, manifests = files([deployment(), by_a_queue(1), *listed], {"cpu": cpu})
    pool = "pools.main={platform: kubernetes, size: {vcpu: 2, memory: 8 GiB}}"
    assert (
        run_json("plan", workload, "--against", manifests, "--set", pool)["pools"]["main"]["requested"]["pods"] == pods
    )


def planned_with(objects, inputs, **top):
    workload, manifests = files(objects, inputs)
    write(workload, json.loads(Path(workload).read_text()) | top)
    table, patches = (
        sizer.plan(sizer.load_workload(workload), against=manifests, patches=too) for too in (False, True)
    )
    assert table.services["app"].roles == patches.services["app"].roles
    return patches, table.services["app"].roles["server"]


def scaling_at(**target):
    metric = {"type": "Resource", "resource": {"name": "cpu", "target": target}}
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "app"}, "minReplicas": 3, "maxReplicas": 9}
    return thing("HorizontalPodAutoscaler", spec | {"metrics": [metric]}) | {"apiVersion": "autoscaling/v2"}


AUTOSCALED = {"autoscale": {"ramp": "10%"}}


def test_a_decrease_that_would_raise_a_target_in_vcpu_is_kept():
    objects = [deployment(cpu="2"), scaling_at(type="AverageValue", averageValue="1400m")]
    plan, server = planned_with(objects, {"cpu": 0.75}, policy=AUTOSCALED)  # 0.75 / 2 / 70% is 0.54
    assert (server.current.action, server.vcpu, plan.patches) == ("keep", 2, [])
    assert "its autoscaler's CPU target would be 259%, and not 70%" in warnings(plan)


def test_a_target_for_the_whole_pod_keeps_its_share_of_the_main_container():
    pods = deployment(cpu="2")
    pods["spec"]["template"]["spec"]["containers"].append({"name": "logs", "resources": {"requests": {"cpu": "500m"}}})
    pods["spec"]["template"]["metadata"] = {"annotations": {"kubectl.kubernetes.io/default-container": "app"}}
    objects = [pods, scaling_at(type="Utilization", averageUtilization=48)]  # 48% of 2.5 vCPU is 60% of 2
    plan, server = planned_with(objects, {"cpu": 0.7}, policy=AUTOSCALED)
    assert (server.current.action, server.vcpu, server.autoscale.target_utilization) == ("decrease", 0.5, 0.6)
    assert plan.patches[1].document["spec"]["metrics"][0]["resource"]["target"]["averageUtilization"] == 30


def pod_on(host, number):
    pod = thing("Pod", deployment()["spec"]["template"]["spec"] | {"nodeName": host}, name=f"app-5d9f-{number}")
    pod["metadata"]["ownerReferences"] = [{"kind": "ReplicaSet", "name": "app-5d9f", "controller": True}]
    pod["metadata"]["labels"] = {"pod-template-hash": "5d9f"}
    return pod


def test_a_decrease_that_would_fail_where_its_pods_really_are_is_kept():
    """With the busiest host down, two pods are left. They carry the load at 1 vCPU, and not at 0.4."""
    listed = [pod_on(host, number) for number, host in enumerate("aaaabc")]
    plan, server = planned_with([deployment(6), *listed], {"cpu": 1.4})
    assert (server.current.ok, server.current.action, server.vcpu, plan.patches) == (True, "keep", 1, [])
    assert "6 × 0.4 vCPU, 1 GiB, `check` would fail: CPU reaches 175%" in warnings(plan)


def test_a_change_that_nothing_forces_is_kept_if_todays_hosts_have_no_room_for_it():
    workload, manifests = files([deployment(cpu="1")], {"cpu": 0.35})
    pool = "pools.main={platform: kubernetes, size: {vcpu: 4, memory: 8 GiB}, proposed: {hosts: 2}}"
    options = ["--against", manifests, "--set", pool]
    run("check", workload, *options)
    plan = run_json("plan", workload, *options, "--set", "services.app.pin.server.vcpu=3")
    assert plan["services"]["app"]["roles"]["server"]["vcpu"] == 1
    assert "its pool would fail" in plan["services"]["app"]["warnings"][0]["message"]


def test_a_fleet_at_its_ceiling_gets_its_memory_though_its_minimum_has_no_spare():
    scaler = {
        "scaleTargetRef": {"kind": "Deployment", "name": "app"},
        "maxReplicas": 9,
        "targetCPUUtilizationPercentage": 50,
    }
    objects = [deployment(), thing("HorizontalPodAutoscaler", scaler)]
    plan = planned(objects, {"cpu": 3, "memory": "1780 MiB"}, count="ceiling")
    assert plan.services["app"].roles["server"].memory_mib == 2048
