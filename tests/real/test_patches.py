"""Seeded namespaces, patched by the real kustomize and admitted by the real API server."""

import os
import random
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
import yaml

from sizer.quantity import parse
from tests.helpers import run, run_json, workload, write
from tests.real.control_plane import control_plane, create_namespace, tried_pod

CPU, MEMORY = ["50m", "100m", "250m", "500m", "1", "2"], ["128Mi", "256Mi", "512Mi", "1Gi", "2Gi", "4Gi"]
needs_kustomize = pytest.mark.skipif(
    not (shutil.which("kustomize") or os.environ.get("SIZER_REQUIRE_KUBERNETES")), reason="it needs kustomize"
)


def container(choose, name, style):
    low = choose.randrange(5), choose.randrange(5)
    requests = {"cpu": CPU[low[0]], "memory": MEMORY[low[1]]}
    limits = {"cpu": choose.choice(CPU[low[0] :]), "memory": choose.choice(MEMORY[low[1] :])}
    resources = {
        "guaranteed": {"requests": requests, "limits": requests},
        "only limits": {"limits": limits},
        "both": {"requests": requests, "limits": limits},
        "memory limit": {"requests": requests, "limits": {"memory": limits["memory"]}},
        "requests": {"requests": requests},
        "none": {},
    }
    return {"name": name, "image": "none", "resources": resources[style]}


def namespace(choose, name):
    style = choose.choice(["guaranteed", "only limits", "both", "both", "memory limit", "requests", "none"])
    containers = [container(choose, each, style) for each in ("app", "logs")[: choose.randint(1, 2)]]
    kind, metadata = choose.choice(["Deployment", "Deployment", "StatefulSet"]), {"name": "app", "namespace": name}
    spec = {"replicas": choose.choice([1, 2, 3, 5, 12]), "template": {"spec": {"containers": containers}}}
    objects = [{"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec}]
    if choose.random() < 0.35:
        target = {"type": "Utilization", "averageUtilization": choose.choice([40, 70, 90])}
        scaler = {"scaleTargetRef": {"kind": kind, "name": "app"}, "minReplicas": choose.choice([1, 3, 6])}
        scaler |= {"maxReplicas": 20, "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]}
        objects.append({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "spec": scaler})
    if choose.random() < 0.3:
        item = {"type": "Container", "min": {"cpu": "50m", "memory": "128Mi"}}
        item |= {"maxLimitRequestRatio": {"cpu": "40"}} if style == "both" else {}
        item |= {"max": {"cpu": "2", "memory": "4Gi"}} if choose.random() < 0.5 else {}
        objects.append({"apiVersion": "v1", "kind": "LimitRange", "spec": {"limits": [item]}})
    inputs = {"cpu": choose.choice(["20m", "300m", "1", "4"]), "memory": f"{choose.choice([40, 300, 1500])} MiB"}
    proposed = {"server": {"kubernetes": f"{name}/{kind}/app", "container": "app"}}
    policy = {"autoscale": {"ramp": "10%"}} if choose.random() < 0.6 else {}
    service = {"profile": "generic", "inputs": inputs, "policy": policy, "proposed": proposed}
    return [one | {"metadata": metadata} for one in objects], service


def by_namespace(file):
    found = {}
    for one in yaml.safe_load_all(Path(file).read_text()):
        found.setdefault(one["metadata"]["namespace"], {})[one["kind"].replace("StatefulSet", "Deployment")] = one
    return found


def patched(seed):
    """The objects before and after, and the services that got a warning for having no patch."""
    choose = random.Random(seed)
    made = {f"n{number}": namespace(choose, f"n{number}") for number in range(120)}
    write("before.yaml", yaml.safe_dump_all(one for objects, _ in made.values() for one in objects))
    write("w.yaml", {"services": {name: service for name, (_, service) in made.items()}})
    said = run("plan", "w.yaml", "--against", "before.yaml", "-f", "kubernetes", "-o", "patches.yaml").stderr
    write("kustomization.yaml", {"resources": ["before.yaml"], "patches": [{"path": "patches.yaml"}]})
    Path("after.yaml").write_bytes(subprocess.run(["kustomize", "build"], capture_output=True, check=True).stdout)
    unpatched = {line.split(": ")[1] for line in said.splitlines() if "has no patch" in line}
    assert len(unpatched) < 10
    return by_namespace("before.yaml"), by_namespace("after.yaml"), unpatched


def counts_and_limits(objects):
    controller, scaler = objects["Deployment"]["spec"], objects.get("HorizontalPodAutoscaler", {}).get("spec", {})
    limits = controller["template"]["spec"]["containers"][0]["resources"].get("limits", {})
    counts = {"replicas": controller["replicas"], **{key: scaler.get(key, 0) for key in ("minReplicas", "maxReplicas")}}
    return counts | {name: parse.kubernetes(str(amount)) for name, amount in limits.items()}


@needs_kustomize
def test_a_patch_lowers_no_count_or_limit_and_leaves_nothing_to_change():
    before, after, unpatched = patched(25)
    for name in before:
        old, new = counts_and_limits(before[name]), counts_and_limits(after[name])
        assert [key for key in old if new[key] < old[key]] == [], name
    assert sum(before[name] != after[name] for name in before) > 80
    again = run_json("plan", "w.yaml", "--against", "after.yaml")["services"]
    assert {name for name, one in again.items() if one["roles"]["server"]["current"]["action"] != "keep"} == unpatched


@needs_kustomize
def test_the_server_admits_each_patched_pod_in_its_old_class(tmp_path):
    before, after, _ = patched(26)
    classes = Counter()
    with control_plane(tmp_path) as server:
        for name, objects in before.items():
            assert create_namespace(server, name, [one for one in objects.values() if one["kind"] == "LimitRange"])
        time.sleep(1)  # admission reads them from a cache
        for name in before:
            old, new = (
                tried_pod(server, name, one[name]["Deployment"]["spec"]["template"]["spec"]) for one in (before, after)
            )
            assert new or not old, name
            if old:
                classes[old["status"]["qosClass"], new["status"]["qosClass"]] += 1
    assert classes.keys() == {("Guaranteed", "Guaranteed"), ("Burstable", "Burstable"), ("BestEffort", "Burstable")}


@pytest.mark.parametrize("name", ["y", "1e3", "no", "0x1f"])
@pytest.mark.parametrize("format", ["kubernetes", "helm"])
def test_a_name_stays_text(name, format):
    spec = {"replicas": 2, "template": {"spec": {"containers": [{"name": name}]}}}
    write("m.json", {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
    file = workload("generic", "cpu: 1", f"proposed: {{server: {{kubernetes: Deployment/{name}, helm: '{name}'}}}}")
    written = run("plan", file, "--against", "m.json", "-f", format).stdout
    assert written.count(f"'{name}'") == (2 if format == "kubernetes" else 1)


@needs_kustomize
def test_kustomize_takes_a_file_that_changes_nothing():
    spec = {"replicas": 2, "template": {"spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": 1}}}]}}}
    write("m.json", {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec})
    file = workload("generic", "cpu: 1", "proposed: {server: {kubernetes: Deployment/a}}")
    run("plan", file, "--against", "m.json", "-f", "kubernetes", "-o", "patches.yaml")
    write("kustomization.yaml", {"resources": ["m.json"], "patches": [{"path": "patches.yaml"}]})
    assert (
        yaml.safe_load(subprocess.run(["kustomize", "build"], capture_output=True, check=True).stdout)["spec"] == spec
    )


STORES = {
    "valkey": (
        "server",
        lambda choose: {"data": choose.choice(["100 MiB", "3 GiB"])},
        ["--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"],
    ),
    "postgresql": (
        "server",
        lambda choose: {"cpu": choose.choice([0.2, 3]), "connections": 50},
        ["-c", "shared_buffers=512MB"],
    ),
    "etcd": ("member", lambda choose: {"clients": choose.choice([20, 200])}, ["--quota-backend-bytes=4294967296"]),
}
HEAPS = [[], [], ["-Xmx1g"], ["-XX:MaxRAMPercentage=75"], ["--maxmemory", "300mb"]]
METRICS = [
    {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "AverageValue", "averageValue": "80m"}}},
    {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}},
    {
        "type": "ContainerResource",
        "containerResource": {
            "name": "cpu",
            "container": "app",
            "target": {"type": "Utilization", "averageUtilization": 60},
        },
    },
    {"type": "Resource", "resource": {"name": "memory", "target": {"type": "Utilization", "averageUtilization": 80}}},
    {
        "type": "External",
        "external": {"metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "30"}},
    },
]
TRIGGERS = [
    {"type": "cpu", "metricType": "Utilization", "metadata": {"value": "60"}},
    {"type": "cpu", "metricType": "AverageValue", "metadata": {"value": "200m"}},
    {"type": "rabbitmq", "metadata": {"value": "30"}},
]


def varied_namespace(choose, name):
    """One that may be a store, mount a claim, set a heap, or have a quota or any kind of autoscaler."""
    objects, service = namespace(choose, name)
    controller, others = objects[0], [one for one in objects[1:] if one["kind"] == "LimitRange"]
    pod, target = controller["spec"]["template"]["spec"], {"kind": controller["kind"], "name": "app"}
    main, address = pod["containers"][0], service["proposed"]["server"]
    main["args"] = choose.choice(HEAPS)
    if choose.random() < 0.15:
        pod["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    if choose.random() < 0.25:
        product = choose.choice(sorted(STORES))
        role, inputs, main["args"] = STORES[product]
        main["resources"], others = (
            {"requests": {"cpu": choose.choice(["1", "8"]), "memory": choose.choice(["1Gi", "32Gi"])}},
            [],
        )
        controller["spec"]["replicas"] = 3
        service = {"profile": product, "inputs": inputs(choose), "proposed": {role: address}}
    elif choose.random() < 0.4:
        spec = {"scaleTargetRef": target, "minReplicas": choose.choice([1, 3, 6]), "maxReplicas": 20}
        spec["metrics"] = choose.sample(METRICS, choose.randint(1, 2))
        others.append({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "spec": spec})
    elif choose.random() < 0.4:
        spec = {"scaleTargetRef": target, "minReplicaCount": choose.choice([0, 3]), "maxReplicaCount": 20}
        spec["triggers"] = [choose.choice(TRIGGERS)]
        others.append({"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "spec": spec})
    if choose.random() < 0.2:
        address["count"] = "ceiling"
    if choose.random() < 0.1:
        others.append({"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"pods": "6"}}})
    return [one | {"metadata": controller["metadata"]} for one in (controller, *others)], service


def fleet_in(result):
    scaler = result["autoscale"] or {}
    return result["nodes"], result["vcpu"], result["memory_mib"], scaler.get("min_nodes")


def target_in(result):
    return (result["autoscale"] or {}).get("target_utilization", 0)


@needs_kustomize
@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("SIZER_SEEDS", "7:8").split(":"))))
def test_a_patch_does_no_harm_and_gives_the_fleet_of_the_table(seed):
    choose = random.Random(seed)
    made = {f"n{number}": varied_namespace(choose, f"n{number}") for number in range(120)}
    write("before.yaml", yaml.safe_dump_all(one for objects, _ in made.values() for one in objects))
    write("w.yaml", {"services": {name: service for name, (_, service) in made.items()}})
    said = run("plan", "w.yaml", "--against", "before.yaml", "-f", "kubernetes", "-o", "patches.yaml").stderr
    unpatched = {line.split(": ")[1] for line in said.splitlines() if "has no patch" in line or "no setting" in line}
    write("kustomization.yaml", {"resources": ["before.yaml"], "patches": [{"path": "patches.yaml"}]})
    Path("after.yaml").write_bytes(subprocess.run(["kustomize", "build"], capture_output=True, check=True).stdout)
    plans = [run_json("plan", "w.yaml", "--against", file)["services"] for file in ("before.yaml", "after.yaml")]
    actions = Counter()
    for name, ([controller, *_], service) in made.items():
        [table], [applied] = (plan[name]["roles"].values() for plan in plans)
        before, after = table["current"], applied["current"]
        actions[before["action"]] += 1
        assert after["ok"] or not before["ok"], name
        has_claim = "volumes" in controller["spec"]["template"]["spec"]
        if has_claim or controller["kind"] == "StatefulSet" or service["profile"] != "generic":
            assert (after["memory_mib"] or 0) >= (before["memory_mib"] or 0), name
        shown = before if name in unpatched else table
        assert fleet_in(after) == fleet_in(shown), name
        assert target_in(after) <= target_in(shown), name
    assert len(unpatched) < 15
    assert min(actions[action] for action in ("increase", "decrease", "keep")) >= 10
