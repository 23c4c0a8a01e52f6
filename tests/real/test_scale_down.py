"""The real scheduler runs a cluster with several constraints on the hosts that sizer keeps, and with one of them out.

SIZER_SEEDS, as in `0:40`, gives a longer trial.
"""

import os
import random
import time
from collections import Counter

import pytest

import sizer
from tests.helpers import write
from tests.real.control_plane import control_plane

ZONE, HOST, TODAY = "topology.kubernetes.io/zone", "kubernetes.io/hostname", 15
CORE, APPS = "/api/v1/namespaces/default/", "/apis/apps/v1/namespaces/default/"
LISTS = ("/api/v1/nodes", "/api/v1/persistentvolumes", f"{CORE}persistentvolumeclaims", f"{CORE}pods")
CONTROLLERS = (f"{APPS}deployments", f"{APPS}statefulsets")
ROOM = {"cpu": "7800m", "memory": "30Gi", "pods": "110", "ephemeral-storage": "100Gi", "example.com/gpu": "2"}
KINDS = ("port", "apart", "one zone", "volumes in a zone", "volumes in each zone", "spread", "scratch", "gpu")
MAY_WAIT = ("port", "apart", "volumes in each zone", "spread")
SEEDS = range(*map(int, os.environ.get("SIZER_SEEDS", "0:3").split(":")))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster"), schedules=True) as client:
        yield client


def workloads_of(seed):
    """Each has a kind, a count, millicores and MiB. Those with constraints come last, when the room is in pieces."""
    choose = random.Random(seed)
    kinds = ["plain"] * choose.randint(4, 10) + choose.sample(KINDS, choose.randint(2, 3))
    return {
        f"w{number}": (
            kind,
            choose.randint(3, 5),
            choose.choice([100, 250, 500, 1000, 1500]),
            choose.choice([256, 1024, 4096]),
        )
        for number, kind in enumerate(kinds)
    }


def create(cluster, name, kind, count, millicores, mib):
    labels = {"app": name}
    own = {"labelSelector": {"matchLabels": labels}}
    other = {"scratch": {"ephemeral-storage": "30Gi"}, "gpu": {"example.com/gpu": "1"}}.get(kind, {})
    resources = {"requests": {"cpu": f"{millicores}m", "memory": f"{mib}Mi"}, "limits": other}
    ports = [{"containerPort": 443, "hostPort": 443}] if kind == "port" else []
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [own | {"topologyKey": HOST}]}}
    spread = own | {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    pod = {
        "apart": {"affinity": apart},
        "one zone": {"nodeSelector": {ZONE: "z1"}},
        "spread": {"topologySpreadConstraints": [spread]},
    }.get(kind, {}) | {"containers": [{"name": "app", "image": "app", "resources": resources, "ports": ports}]}
    spec = {
        "replicas": count,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    has_volumes = kind.startswith("volumes")
    if has_volumes:
        claim = {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": "",
            "resources": {"requests": {"storage": "1Gi"}},
        }
        spec |= {
            "podManagementPolicy": "Parallel",
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        }
        for number in range(count):
            bind(cluster, f"data-{name}-{number}", claim, f"z{number % 3}" if "each" in kind else "z1")
    cluster.post(CONTROLLERS[has_volumes], json={"metadata": {"name": name}, "spec": spec}).raise_for_status()


def bind(cluster, name, claim, zone):
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]
    volume = {
        "csi": {"driver": "disk.example.com", "volumeHandle": name},
        "capacity": {"storage": "1Gi"},
        "accessModes": claim["accessModes"],
        "claimRef": {"namespace": "default", "name": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
    }
    cluster.post(LISTS[1], json={"metadata": {"name": name}, "spec": volume}).raise_for_status()
    metadata = {"name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    cluster.post(LISTS[2], json={"metadata": metadata, "spec": claim | {"volumeName": name}}).raise_for_status()


def placed(cluster, total):
    """The pods that have a host, by workload and host, once all have one or four seconds have passed."""
    for _ in range(14):
        time.sleep(0.3)
        pods = cluster.get(LISTS[3]).json()["items"]
        found = Counter(
            (pod["metadata"]["labels"]["app"], host) for pod in pods if (host := pod["spec"].get("nodeName"))
        )
        if found.total() == total:
            break
    return found


def started(cluster, workloads, hosts):
    for path in (*CONTROLLERS, *LISTS[:3]):
        cluster.delete(path).raise_for_status()
    while any(cluster.get(path).json()["items"] for path in (f"{APPS}replicasets", LISTS[3])):
        cluster.delete(f"{APPS}replicasets")
        cluster.delete(LISTS[3], params={"gracePeriodSeconds": 0})
    for number in range(hosts):
        metadata = {"name": f"h{number}", "labels": {HOST: f"h{number}", ZONE: f"z{number % 3}"}}
        cluster.post(LISTS[0], json={"metadata": metadata, "status": {"capacity": ROOM}}).raise_for_status()
    time.sleep(0.3)
    total = 0
    for is_plain in (True, False):
        for name, workload in workloads.items():
            if (workload[0] == "plain") == is_plain:
                create(cluster, name, *workload)
                total += workload[1]
        found = placed(cluster, total)
    assert found.total() == total
    return found


def advised(cluster, workloads):
    """From the API server's own lists, whose items have no kind."""
    lists = [write(f"{number}.json", cluster.get(path).text) for number, path in enumerate((*LISTS, *CONTROLLERS))]
    _, _, millicores, mib = workloads["w0"]
    service = {"profile": "generic", "inputs": {"cpu": "10m"}, "proposed": {"server": {"kubernetes": "Deployment/w0"}}}
    service["pin"] = {"server": {"vcpu": f"{millicores}m", "memory": f"{mib} MiB"}}
    pools = {"main": {"platform": "kubernetes", "proposed": {"kubernetes": {}}}}
    document = {"policy": {"zones": 3}, "pools": pools, "services": {"w0": service}}
    pool = sizer.plan(sizer.load_workload(write("w.yaml", document)), against=lists).pools["main"]
    assert pool.warnings == []
    return pool.hosts


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_only_pods_that_may_wait_are_left_over(cluster, seed):
    workloads = workloads_of(seed)
    started(cluster, workloads, TODAY)
    hosts = advised(cluster, workloads)
    before = started(cluster, workloads, hosts)
    print(f"seed {seed}: {hosts} of {TODAY} hosts")

    constrained = Counter(host for name, host in before.elements() if workloads[name][0] != "plain")
    [(lost, _)] = constrained.most_common(1)
    cluster.delete(f"{LISTS[0]}/{lost}").raise_for_status()
    time.sleep(0.5)  # for the scheduler to hear of it
    cluster.delete(LISTS[3], params={"fieldSelector": f"spec.nodeName={lost}", "gracePeriodSeconds": 0})
    running = Counter(name for name, _ in placed(cluster, before.total()).elements())
    for name, (kind, count, *_) in workloads.items():
        assert running[name] >= count - (before[name, lost] if kind in MAY_WAIT else 0), (kind, hosts)
