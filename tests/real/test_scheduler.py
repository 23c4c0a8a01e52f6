"""Kubernetes' real scheduler places every pod on the planned hosts, and nearly always once the busiest is lost."""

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


def left_over(cluster, seed):
    """Return how many pods of an estate have no host: at first, and once the busiest host is lost."""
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
    at_first = total - placed.total()

    [(busiest, _)] = placed.most_common(1)
    cluster.delete(f"/api/v1/nodes/{busiest}").raise_for_status()
    time.sleep(0.5)  # for the scheduler to hear of it
    cluster.delete(PODS, params={"fieldSelector": f"spec.nodeName={busiest}", "gracePeriodSeconds": 0})
    placed = hosts_of_pods(cluster, total)
    assert placed[busiest] == 0
    return at_first, total - placed.total()


@pytest.mark.slow
def test_no_pod_is_left_over_and_after_a_loss_at_most_one_estate_in_six_has_one(cluster):
    at_first, after_the_loss = zip(*(left_over(cluster, seed) for seed in range(6)), strict=True)
    assert at_first == (0,) * 6
    # The scheduler breaks ties at random, and the allowance for stranded room covers likely orders, not all of them.
    # With no allowance, two estates in three have a pod left over.
    assert after_the_loss.count(0) >= 5
