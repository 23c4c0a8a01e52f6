"""Kubernetes' real scheduler places every pod on the planned hosts, before and after the busiest is lost."""

import random
import time
from collections import Counter

import pytest

import sizer
from tests.helpers import write
from tests.real.control_plane import control_plane

PODS, REPLICA_SETS = "/api/v1/namespaces/default/pods", "/apis/apps/v1/namespaces/default/replicasets"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster"), schedules=True) as client:
        yield client


def planned(choose):
    services = {}
    for number in range(choose.randint(12, 24)):
        vcpu, mib = choose.choice([0.1, 0.25, 0.5, 1, 2]), choose.choice([100, 400, 900, 1700, 3500])
        inputs = {"cpu": round(0.69 * vcpu * choose.randint(1, 6), 2), "memory": f"{mib} MiB"}
        services[f"s{number}"] = {"profile": "generic", "inputs": inputs, "pin": {"server": {"vcpu": vcpu}}}
    machines = {"from": "aws", "allow": [choose.choice(["m5.xlarge", "c5.2xlarge", "m5.2xlarge"])]}
    write("w.yaml", {"pools": {"main": {"platform": "eks", "machines": machines}}, "services": services})
    return sizer.plan(sizer.load_workload("w.yaml"))


def hosts_of_pods(cluster, total):
    for _ in range(60):
        time.sleep(0.4)
        hosts = [pod["spec"].get("nodeName") for pod in cluster.get(PODS).json()["items"]]
        if len(hosts) == total and all(hosts):
            break
    return Counter(filter(None, hosts))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_no_pod_is_left_over(cluster, seed):
    plan = planned(choose := random.Random(seed))
    for path in (REPLICA_SETS, "/api/v1/nodes"):
        cluster.delete(path).raise_for_status()
    while cluster.get(PODS).json()["items"]:
        cluster.delete(PODS, params={"gracePeriodSeconds": 0})
    pool, total = plan.pools["main"], plan.totals.nodes
    room = {"cpu": str(pool.usable.vcpu), "memory": f"{pool.usable.memory_mib}Mi", "pods": str(pool.usable.pods)}
    for name in (f"host-{seed}-{number}" for number in range(pool.hosts)):
        metadata = {"name": name, "labels": {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": "a"}}
        cluster.post("/api/v1/nodes", json={"metadata": metadata, "status": {"capacity": room}}).raise_for_status()
    for name in choose.sample(list(plan.services), len(plan.services)):
        fleet, labels = plan.services[name].roles["server"], {"app": name}
        requests = {"cpu": str(fleet.vcpu), "memory": f"{fleet.memory_mib}Mi"}
        pod = {"containers": [{"name": "app", "image": "app", "resources": {"requests": requests}}]}
        spec = {"replicas": fleet.nodes, "selector": {"matchLabels": labels}}
        spec["template"] = {"metadata": {"labels": labels}, "spec": pod}
        cluster.post(REPLICA_SETS, json={"metadata": {"name": name}, "spec": spec}).raise_for_status()
    placed = hosts_of_pods(cluster, total)
    assert placed.total() == total

    [(busiest, _)] = placed.most_common(1)
    cluster.delete(f"/api/v1/nodes/{busiest}").raise_for_status()
    time.sleep(0.5)  # for the scheduler to hear of it
    cluster.delete(PODS, params={"fieldSelector": f"spec.nodeName={busiest}", "gracePeriodSeconds": 0})
    placed = hosts_of_pods(cluster, total)
    assert (placed.total(), placed[busiest]) == (total, 0)
