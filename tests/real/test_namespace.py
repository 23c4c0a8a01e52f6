"""The four commands that right-size a namespace, against a real Prometheus that has cAdvisor's series."""

import json
from itertools import accumulate
from pathlib import Path

import yaml

from benchmarks.prometheus import backfill, prometheus
from tests.helpers import run, run_json, unwrapped, write
from tests.history.helpers import END, UNTIL
from tests.real.test_prometheus import pytestmark  # noqa: F401

HOUR, MIB = 3600, 2**20
START = END - 48 * HOUR - 600
PEAK, ROLLOUT, RESTART = (END - hours * HOUR for hours in (30, 20, 10))
RATE = 'sum(rate(container_cpu_usage_seconds_total{pod="cache-0"}[$step]))'
LONG = "a-service-with-a-name-so-long-that-its-hash-is-cut-off"


class Cluster(dict):
    def container(self, pod, vcpu, mib, *, name="app", since=START, until=END, namespace="shop", more=""):
        """It uses twice `vcpu` for the hour that ends at PEAK."""
        labels = f'{{namespace="{namespace}",pod="{pod}",container="{name}"{more}}}'
        times = range(since, until + 1, 60)
        used = accumulate(60 * vcpu * (2 if PEAK - HOUR < time <= PEAK else 1) for time in times)
        self[f"container_cpu_usage_seconds_total{labels}"] = list(zip(times, used, strict=True))
        self[f"container_memory_working_set_bytes{labels}"] = [(time, mib * MIB) for time in times]

    def throttled(self, pod, share, since, until):
        labels, times = f'{{namespace="shop",pod="{pod}",container="app"}}', range(START, END + 1, 60)
        self[f"container_cpu_cfs_periods_total{labels}"] = [(time, 10 * time) for time in times]
        throttled = accumulate(600 * share * (since < time <= until) for time in times)
        self[f"container_cpu_cfs_throttled_periods_total{labels}"] = list(zip(times, throttled, strict=True))


def cluster():
    series = Cluster()
    for pod in ("x2x4z", "b7k9q", "m4n8p"):
        series.container(f"orders-7d9f8b6c5-{pod}", 0.5, 400, until=ROLLOUT)
        series.container(f"orders-5c6b8f9d7d-{pod}", 0.5, 450, since=ROLLOUT - 120)
        series.container(f"orders-7d9f8b6c5-{pod}", 0.2, 900, name="mesh", until=ROLLOUT)
        for whole_pod in ("", "POD"):
            series.container(f"orders-7d9f8b6c5-{pod}", 0.7, 1300, name=whole_pod, until=ROLLOUT)
    for pod in ("x2x4z", "b7k9q"):
        for job in ("kubelet", "cadvisor"):
            series.container(f"orders-api-6b8f9d7c4-{pod}", 1, 700, more=f',job="{job}"')
    series.container("orders-7d9f8b6c5-zzzzz", 9, 9000, namespace="other")
    series.container("orders-x2x4z", 9, 9000)  # a job's
    series.container("cache-0", 0.25, 2000)
    series.container("cache-1", 0.25, 2048, until=RESTART, more=',id="1"')
    series.container("cache-1", 0.25, 100, since=RESTART + 60, more=',id="2"')
    killed = '{namespace="shop",pod="cache-1",container="app",reason="OOMKilled"}'
    series[f"kube_pod_container_status_last_terminated_reason{killed}"] = [
        (time, 1) for time in range(RESTART, END, 60)
    ]
    series.container(f"{LONG}-7d9f8b6c5-"[:58] + "x2x4z", 0.1, 64)
    series.throttled(f"{LONG}-7d9f8b6c5-"[:58] + "x2x4z", 0.4, PEAK - HOUR, PEAK)
    series.throttled("orders-api-6b8f9d7c4-x2x4z", 0.9, START, PEAK - 2 * HOUR)
    return series


def manifest(kind, name, replicas, *containers):
    each = [{"name": one, "resources": {"requests": {"cpu": "1", "memory": "4Gi"}}} for one in containers]
    spec = {"replicas": replicas, "template": {"spec": {"containers": each}}}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": "shop"}, "spec": spec}


def test_the_four_commands():
    items = [
        manifest("Deployment", "orders", 3, "app", "mesh"),
        manifest("Deployment", "orders-api", 10, "app"),
        manifest("StatefulSet", "cache", 2, "app"),
        manifest("Deployment", LONG, 2, "app"),
    ]
    write("running.yaml", yaml.dump({"apiVersion": "v1", "kind": "List", "items": items}))
    write("workload.yaml", run("init", "--from", "running.yaml").stdout)
    backfill(Path(), cluster())
    with prometheus(Path().resolve()) as url:
        options = ("--prometheus", url, "--until", UNTIL, "--window", "2d")
        run("observe", "workload.yaml", *options)
        narrow = write("narrow.yaml", Path("workload.yaml").read_text())
        run("observe", narrow, *options, "--step", "90s")
        faulty = {
            "good": {"kubernetes": "shop/Deployment/orders-api"},
            "gone": {"kubernetes": "shop/Deployment/order"},
            "typo": {"kubernetes": "shop/Deployment/orders", "container": "ap"},
            "vague": {"kubernetes": "shop/Deployment/orders"},
        }
        services = {name: {"profile": "generic", "observe": block} for name, block in faulty.items()}
        vendor = {"kubernetes": "shop/Deployment/orders-api", "queries": {"logins": f"{RATE} * 15"}}
        services["login"] = {"profile": "keycloak", "observe": vendor}
        errors = unwrapped(
            run("observe", write("faulty.yaml", json.dumps({"services": services})), *options, exits=2).stderr
        )

    planned = run_json("plan", "workload.yaml", "--against", "running.yaml")["services"]
    assert peaks(planned) == peaks(run_json("plan", narrow)["services"]) == {
        "orders": ["3 vCPU", "450 MiB"],  # 3 × 0.5 × 2
        "orders-api": ["4 vCPU", "700 MiB"],  # 2 × 1 × 2
        "cache": ["1 vCPU", "2 GiB"],  # 2 × 0.25 × 2
        LONG: ["0.2 vCPU", "64 MiB"],
    }  # fmt: skip
    warned = {name: " ".join(one["message"] for one in service["warnings"]) for name, service in planned.items()}
    assert (warned["orders"], warned["orders-api"]) == ("", "")
    assert "OOM-killed by 2026-03-31" in warned["cache"]
    assert "throttled in 40% of their CPU periods at the peak" in warned[LONG]
    actions = {name: service["roles"]["server"]["current"]["action"] for name, service in planned.items()}
    assert actions == {"orders": "increase", "orders-api": "decrease", "cache": "increase", LONG: "keep"}

    patches = run("plan", "workload.yaml", "--against", "running.yaml", "-f", "kubernetes").stdout
    assert [patch["metadata"]["name"] for patch in yaml.safe_load_all(patches)] == ["cache", "orders", "orders-api"]

    for cause in (
        "shop/Deployment/order has no pods",
        "did you mean 'app'",
        "several containers (app, mesh)",
        "2 of 5",
    ):
        assert cause in errors
    kept = yaml.safe_load(Path("faulty.observed.yaml").read_text())["services"]
    fit = kept["login"]["cpu"]["server"]
    assert (list(kept), fit["busy_vcpu"], fit["profile_vcpu"]) == (["good", "login"], 4, 0.5)


def test_a_leader_pods_that_spike_as_they_start_and_a_kill_under_a_job():
    series, job = Cluster(), ',job="kubelet"'
    for number, vcpu in enumerate((0.65, 0.05, 0.05)):
        series.container(f"db-{number}", vcpu, 500, more=job)
    for pod in ("x2x4z", "b7k9q", "m4n8p"):
        series.container(f"api-7d9f8b6c5-{pod}", 0.2, 400, until=END if pod == "x2x4z" else ROLLOUT, more=job)
    for pod in ("zzzzz", "bbbbb"):  # each uses 3 vCPU for its first two minutes
        times = range(ROLLOUT + 300, END + 1, 60)
        used = accumulate(0 if time == times[0] else 60 * (3 if time <= times[2] else 0.2) for time in times)
        labels = f'{{namespace="shop",pod="api-5c6b8f9d7d-{pod}",container="app"{job}}}'
        series[f"container_cpu_usage_seconds_total{labels}"] = list(zip(times, used, strict=True))
    series.container("api-29556245-x2x4z", 9, 9000, more=job)  # a CronJob's
    for pod in ("cache-0", "cache-1"):
        series.container(pod, 0.1, 300, more=job)
        limit = f'container_spec_memory_limit_bytes{{namespace="shop",pod="{pod}",container="app"{job}}}'
        series[limit] = [(time, 4096 * MIB) for time in range(START, END, 60)]
    killed = '{namespace="shop",pod="cache-1",container="app",reason="OOMKilled",job="kube-state-metrics"}'
    series[f"kube_pod_container_status_last_terminated_reason{killed}"] = [(at, 1) for at in range(RESTART, END, 60)]
    items = [manifest("Deployment", "db", 3, "app"), manifest("Deployment", "api", 3, "app")]
    items = [items[0] | {"kind": "StatefulSet"}, items[1], manifest("StatefulSet", "cache", 2, "app")]
    write("running.yaml", yaml.dump({"apiVersion": "v1", "kind": "List", "items": items}))
    started = run("init", "--from", "running.yaml").stdout
    write("workload.yaml", started.replace("observe: {", "observe: {labels: {job: kubelet}, "))
    backfill(Path(), series)
    with prometheus(Path().resolve()) as url:
        run("observe", "workload.yaml", "--prometheus", url, "--until", UNTIL, "--window", "2d")

    planned = run_json("plan", "workload.yaml", "--against", "running.yaml")["services"]
    db, api, cache = (planned[name]["roles"]["server"] for name in ("db", "api", "cache"))
    assert (db["nodes"], db["vcpu"]) == (3, 1.86)  # the leader's 1.3 / 70%
    assert (api["required"]["vcpu"], planned["api"]["observed"]["busiest_share"]) == (1.2, None)  # 3 × 0.2 × 2
    assert (cache["memory_mib"], cache["vcpu"]) == (4928, 1)  # 1.2 × 4,096 is 4,915


def peaks(services):
    return {name: [peak["value"] for peak in one["observed"]["peaks"].values()] for name, one in services.items()}
