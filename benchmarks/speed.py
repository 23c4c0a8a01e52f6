"""`make bench`: whole processes timed side by side. Each goal is a ratio of two timings from the same run."""

import argparse
import compileall
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate, chain, product
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import yaml

import sizer
from benchmarks.prometheus import backfill, prometheus
from sizer.profile.library import Library

SIZER = str(Path(sys.executable).with_name("sizer"))
FLOOR = "import click, yaml, pydantic\nclass Model(pydantic.BaseModel):\n    field: int"
ESTATE = [
    "profile: avi\n    inputs: {{tps: {0}, cipher: {{ec: 80%, rsa: 20%}}, throughput: {0} Mbps, connections: {0}00}}",
    "profile: access-manager\n    inputs: {{logins: {0}/min, sessions: {0}0, hits: {0}}}",
    "profile: secure-gateway\n    inputs: {{sessions: {0}, logons: {0}/min}}",
    "profile: sidewinder\n    inputs: {{throughput: {{packet-filter: {0} Mbps}}, http_connections: {0}}}",
    "profile: keycloak\n    inputs: {{logins: {0}/min, refreshes: {0}/min}}",
    "profile: access-manager-appliance\n    inputs: {{logins: {0}/min, hits: {0}}}",
    "profile: haproxy\n    inputs: {{tps: {0}, requests: {0}0, connections: {0}0}}",
    "profile: nginx\n    inputs: {{tps: {0}, requests: {0}0, reply_size: 20 kB}}",
]
LOGGING_QUERIES = """
from urllib.parse import urlencode
import sizer.cli
from sizer.history.client import Server
send, log = Server._send, open("queries.txt", "w")
Server._send = lambda self, form: print(urlencode(form), file=log, flush=True) or send(self, form)
sizer.cli.main()
"""
ZONE = "topology.kubernetes.io/zone"
Command = list[str]


class Bench:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.folder = folder
        self.rounds = rounds
        self.peak_mb = 0.0
        self.exits = {0}

    def file(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def run(self, command: Command) -> float:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in self.exits:
            sys.exit(f"{command} exited {process.returncode}")
        self.peak_mb = usage.ru_maxrss * 1024 / 1e6
        return time.perf_counter() - started

    def medians(self, *commands: Command, slow: bool = False) -> list[float]:
        rounds = max(1, self.rounds // 4) if slow else self.rounds
        timings = [[self.run(command) for command in commands] for _ in range(rounds)]
        return [statistics.median(each) for each in zip(*timings, strict=True)]

    def plan(self, name: str, text: str) -> Command:
        return [SIZER, "plan", self.file(f"{name}.yaml", text), "--format", "json"]

    def estate(self, count: int, extra: str = "") -> Command:
        """Eight of the bundled products in turn, and no two services alike."""
        services = "".join(f"  s{i}:\n    {ESTATE[i % len(ESTATE)].format(2000 + i)}\n" for i in range(count))
        head = "policy: {max_utilization: 70%, zones: 3, survive: zone}\ngrowth: {rate: 20%, years: 2}\n"
        return self.plan(f"estate{count}{len(extra)}", f"{head}{extra}services:\n{services}")


def show(what: str, seconds: float, base: float, goal: float) -> None:
    verdict = "met" if round(seconds / base, 2) <= goal else "MISSED"
    print(f"{what:48} {seconds:6.3f} s / {base:6.3f} s = {seconds / base:5.2f}  goal {goal:<4} {verdict}", flush=True)


def show_memory(what: str, bench: Bench, goal: int = 500) -> None:
    print(f"{what:48} {bench.peak_mb:6.0f} MB  goal {goal} {'met' if bench.peak_mb < goal else 'MISSED'}", flush=True)


def as_format(command: Command, format: str) -> Command:
    return [*command[:-1], format]


def startup(bench: Bench) -> None:
    one = bench.estate(1)
    line = [SIZER, "plan", "avi", "tps=20k", "cipher=ec", "throughput=5Gbps", "connections=1M", "--format", "json"]
    floor, plan, table, from_line, table_from_line, usage = bench.medians(
        [sys.executable, "-c", FLOOR], one, as_format(one, "table"), line, as_format(line, "table"), [SIZER, "--help"]
    )
    show("plan from a line / the floor", from_line, floor, 1.4)
    show("table from a line / the floor", table_from_line, floor, 1.6)
    show("table of one service / the floor", table, floor, 1.6)
    show("plan of one service / the floor", plan, floor, 1.4)
    show("--help / the floor", usage, floor, 0.6)


def scale(bench: Bench) -> None:
    one, thousand = bench.medians(bench.estate(1), bench.estate(1000))
    show("1,000 services / one", thousand, one, 5)
    thousand, ten_thousand = bench.medians(bench.estate(1000), bench.estate(10_000), slow=True)
    show("10,000 services / 1,000", ten_thousand, thousand, 11)
    show_memory("10,000 services, peak memory", bench)
    gateways = "services:\n  s: {{profile: secure-gateway, inputs: {{sessions: {}}}}}\n"
    three, million = bench.medians(
        bench.plan("few", gateways.format(2000)), bench.plan("many", gateways.format(999_999_000))
    )
    show("a million nodes / three (5% for noise)", million, three, 1.05)


def formats(bench: Bench) -> None:
    estate = bench.estate(1000)
    as_json, table, page = bench.medians(estate, as_format(estate, "table"), as_format(estate, "html"), slow=True)
    show("table of 1,000 services / JSON", table, as_json, 3)
    show("page of 1,000 services / JSON", page, as_json, 6)


def forecast(bench: Bench) -> None:
    """Half of the scenarios scale the load, and half set an input. The load grows elevenfold."""
    scaled = [f"  scale{i}: {{scale: {1 + i / 50:.2f}}}\n" for i in range(50)]
    changed = [f"  set{i}: {{set: {{services.s.inputs.tps: {2000 + 50 * i}}}}}\n" for i in range(50)]
    plan = bench.plan(
        "decades",
        "policy: {max_utilization: 70%, zones: 3, survive: zone}\ngrowth: {rate: 5%, years: 50}\n"
        f"scenarios:\n{''.join(scaled + changed)}services:\n  s:\n    {ESTATE[6].format(2000)}\n",
    )
    planned, forecast = bench.medians(plan, [SIZER, "forecast", *plan[2:]], slow=True)
    show("forecast of 100 scenarios, 50 years / its plan", forecast, planned, 10)


def ranges(bench: Bench) -> None:
    def services(count: int) -> Command:
        inputs = (
            "tps: {0} to 9000, cipher: {{rsa: 10% to 60%, ec: rest}}, throughput: {0} Mbps to 4 Gbps,"
            " connections: {0}0 to 300k"
        )
        head = "policy: {max_utilization: 70%, zones: 3, survive: zone}\ngrowth: {rate: 10% to 40%, years: 2}\n"
        listed = "".join(f"  s{i}: {{profile: avi, inputs: {{{inputs.format(2000 + i)}}}}}\n" for i in range(count))
        return bench.plan(f"ranges{count}", f"{head}services:\n{listed}")

    def without_ranges(command: Command) -> Command:
        """Each range is at its lower end."""
        text = (bench.folder / command[2]).read_text()
        return bench.plan("no-ranges", re.sub(r" to [^,}]+", "", text).replace("rest", "90%"))

    certain, hundred = bench.medians(without_ranges(services(100)), services(100), slow=True)
    show("100 services with five ranges / with none", hundred, certain, 7)
    plain, one = bench.medians(bench.estate(1), services(1), slow=True)
    show("one service with five ranges / a plain plan", one, plain, 3)
    show("100 such services / ten", hundred, bench.run(services(10)), 10)
    uncertain = bench.plan(
        "uncertain",
        "policy: {zones: 3, survive: zone, reconnect_within: 30 s}\ngrowth: {rate: 10% to 40%, years: 2}\n"
        "machines: {from: gcp, allow: [n2-standard-*]}\n"
        "services:\n  s: {profile: avi, inputs: {tps: 2000 to 9000, cipher: ec, connections: 20k to 300k}}\n",
    )
    two, ten = bench.medians(*([SIZER, "forecast", *uncertain[2:], "--years", n] for n in ("2", "10")), slow=True)
    show("forecast with three ranges, 10 years / 2", ten, two, 6)
    show_memory("that forecast of 10 years, peak memory", bench)


def modules(bench: Bench) -> None:
    def check(count: int) -> Command:
        instance = {
            "mode": "managed",
            "type": "aws_instance",
            "name": "this",
            "values": {"instance_type": "m6i.xlarge"},
        }
        children = [
            {"resources": [instance | {"address": f"module.m{i}.aws_instance.this[{n}]"} for n in range(3)]}
            for i in range(count)
        ]
        plan = json.dumps({"planned_values": {"root_module": {"child_modules": children}}})
        services = "".join(
            f"  s{i}:\n    {ESTATE[6].format(2000 + i)}\n"
            f"    proposed: {{proxy: {{terraform: module.m{i}.aws_instance.this}}}}\n"
            for i in range(count)
        )
        workload = bench.file(f"modules{count}.yaml", f"services:\n{services}")
        return [SIZER, "check", workload, "--against", bench.file(f"modules{count}.json", plan), "--format", "json"]

    hundred, thousand = bench.medians(check(100), check(1000), slow=True)
    show("check of 1,000 modules / 100", thousand, hundred, 6)


def full_files(bench: Bench) -> None:
    """Files just inside the limits of size."""
    lists = "".join(f"k{i}: [{'[],' * 999}x]\n" for i in range(2_650))
    words = "".join(f"k{i}: [{'x,' * 999}x]\n" for i in range(3_950))
    rows = bench.file("rows.csv", "requests (/s),busy_vcpu\n" + "1,1\n2,2\n" * (63 * 2**17))
    bench.exits = {0, 2}
    commands = {
        "8 MB of YAML, of empty lists": bench.plan("lists", lists),
        "8 MB of YAML, of lists of words": bench.plan("words", words),
        "63 MiB of CSV, in short rows": [SIZER, "calibrate", rows],
    }
    for what, command in commands.items():
        seconds = bench.run(command)
        verdict = "met" if seconds <= 10 and bench.peak_mb <= 500 else "MISSED"
        print(f"{what:48} {seconds:6.3f} s, {bench.peak_mb:.0f} MB  goal 10 s, 500 MB {verdict}")


def machines(bench: Bench) -> None:
    plain, searched = bench.medians(bench.estate(1), bench.estate(1, "machines: {from: aws}\n"))
    show("the whole AWS catalogue / a plain plan", searched, plain, 2)


def terraform(bench: Bench) -> None:
    def plan_of(name: str, count: int) -> str:
        tags = {f"tag{i}": f"value-{i}" for i in range(20)}
        values = {"instance_type": "m6i.xlarge", "tags": tags, "user_data": "x" * 200, "ports": list(range(10))}
        heads = [{"address": f"aws_instance.n{i // 4}[{i % 4}]", "mode": "managed", "type": "aws_instance",
                  "name": f"n{i // 4}", "index": i % 4} for i in range(count)]  # fmt: skip
        with (bench.folder / name).open("w") as file:
            plan = {
                "terraform_version": "1.11.4",
                "planned_values": {"root_module": {"resources": [head | {"values": values} for head in heads]}},
                "resource_changes": [h | {"change": {"after": values, "after_unknown": {"id": True}}} for h in heads],
            }
            json.dump(plan, file, separators=(",", ":"))
        return name

    service = "{profile: secure-gateway, inputs: {sessions: 10}, proposed: {gateway: {terraform: aws_instance.n0}}}"
    check = [SIZER, "check", bench.file("gate.yaml", f"services:\n  s: {service}\n"), "--against"]
    big = plan_of("big.json", 33_000)
    load = [sys.executable, "-c", f"import json; json.load(open({big!r}))"]
    nothing = [sys.executable, "-c", "import json"]
    checked, start, loaded, python = bench.medians(
        [*check, big], [*check, plan_of("small.json", 4)], load, nothing, slow=True
    )
    size = (bench.folder / big).stat().st_size / 1e6
    show(f"check of a {size:.0f} MB plan / json.load, less start-up", checked - start, loaded - python, 2)


def manifests(bench: Bench) -> None:
    """Every object is a Deployment, so that all of them must be built."""

    def deployments(name: str, count: int) -> str:
        variables = "".join(f"        - name: SETTING_{i}\n          value: some-value-{i}\n" for i in range(20))
        container = f"      - name: app\n        env:\n{variables}        resources:\n          requests:\n"
        pod = f"  template:\n    spec:\n      containers:\n{container}            cpu: 4\n            memory: 2Gi\n"
        head = "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: d{}\nspec:\n  replicas: 3\n"
        return bench.file(name, "".join(head.format(i) + pod for i in range(count)))

    service = "{profile: keycloak, inputs: {logins: 10}, proposed: {server: {kubernetes: Deployment/d0}}}"
    check = [SIZER, "check", bench.file("pods.yaml", f"services:\n  s: {service}\n"), "--against"]
    many = deployments("many.yaml", 5_000)
    events = [sys.executable, "-c", f"import yaml\nfor _ in yaml.parse(open({many!r}), yaml.CSafeLoader): pass"]
    checked, parsed = bench.medians([*check, many], events, slow=True)
    show("check against 5,000 Deployments / PyYAML's events", checked, parsed, 3)


def patches(bench: Bench) -> None:
    """Every Deployment gets a patch. Most have too much CPU, and one in ten needs more replicas."""

    def plan(count: int) -> Command:
        container = {"name": "app", "resources": {"requests": {"cpu": "2", "memory": "2Gi"}}}
        spec = {"replicas": 4, "template": {"spec": {"containers": [container]}}}
        head = {"apiVersion": "apps/v1", "kind": "Deployment"}
        objects = yaml.safe_dump_all(head | {"metadata": {"name": f"d{i}"}, "spec": spec} for i in range(count))
        services = "".join(
            f"  s{i}:\n    profile: generic\n"
            f"    inputs: {{cpu: {i + (500 if i % 10 else 5000)}m, memory: {300 + i} MiB}}\n"
            f"    proposed: {{server: {{kubernetes: Deployment/d{i}}}}}\n"
            for i in range(count)
        )
        command = bench.plan(f"patched{count}", f"services:\n{services}")
        return [*command[:3], "--against", bench.file(f"running{count}.yaml", objects), *command[3:]]

    hundred, thousand, patched = bench.medians(plan(100), plan(1000), as_format(plan(1000), "kubernetes"), slow=True)
    show("patches for 1,000 Deployments / their plan", patched, thousand, 1.3)
    show("that plan --against / that of 100", thousand, hundred, 11)


def pools(bench: Bench) -> None:
    def plan(count: int, pool: str) -> Command:
        services = "".join(
            f"  s{i}: {{profile: generic, inputs: {{cpu: {300 + i * 37 % 6000}m, memory: {200 + i * 53 % 3000}Mi}}}}\n"
            for i in range(count)
        )
        return bench.plan(f"pooled{count}-{len(pool)}", f"{pool}services:\n{services}")

    any_machine = "pools: {main: {platform: eks, machines: {from: aws, prices: list}}}\n"
    for count in (100, 1000):
        alone, pooled = bench.medians(plan(count, ""), plan(count, any_machine), slow=True)
        show(f"{count:,} services on any AWS machine / no pool", pooled, alone, 3)
    like = (
        "pools: {{main: {{platform: kubernetes, size: {{vcpu: 16, memory: 64 GiB}}}}}}\n"
        "services: {{s: {{profile: generic, inputs: {{cpu: {}, memory: 1 GiB}}, pin: {{server: {{vcpu: 1}}}}}}}}\n"
    )
    hundred, million = bench.medians(bench.plan("hundred", like.format(60)), bench.plan("million", like.format(7e5)))
    show("a million like pods / a hundred (5% for noise)", million, hundred, 1.05)


def _constraint(number: int, labels: dict[str, str]) -> dict[str, Any]:
    """One of five constraints in turn, as fields of a pod's spec."""
    own = {"labelSelector": {"matchLabels": labels}}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [own | {"topologyKey": "kubernetes.io/hostname"}]}
    spread = own | {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return [
        {"affinity": {"podAntiAffinity": apart}},
        {"topologySpreadConstraints": [spread]},
        {"nodeSelector": {"team": f"t{number // 5 % 2}"}},
        {"tolerations": [{"key": f"taint-{number}", "operator": "Exists"}]},
        {"nodeSelector": {ZONE: f"z{number % 4}"}},
    ][number % 5]


def _cluster_listing(*, has_constraints: bool) -> str:
    """200 Deployments of 25 Pods on 200 Nodes. Each Pod has as much environment and status as a real one."""
    room, items = {"cpu": "16", "memory": "64Gi", "pods": "110"}, []
    for number in range(200):
        variables = [{"name": f"SETTING_{i}", "value": f"some-value-{i}"} for i in range(20)]
        requests, labels = {"cpu": f"{200 + number}m", "memory": "1Gi"}, {"app": f"d{number}"}
        pod = {"containers": [{"name": "app", "env": variables, "resources": {"requests": requests}}]}
        if has_constraints:
            pod |= _constraint(number, labels)
        status = {"phase": "Running", "conditions": [{"type": f"Step{i}", "status": "True"} for i in range(5)]}
        owner, template = (
            {"kind": "ReplicaSet", "name": f"d{number}-7d9f8b6c5"},
            {"metadata": {"labels": labels}, "spec": pod},
        )
        node = {"name": f"h{number}", "labels": {ZONE: f"z{number % 4}", "team": f"t{number // 4 % 2}"}}
        items += [
            ("Node", node, {}, {"allocatable": room}),
            ("Deployment", {"name": f"d{number}"}, {"replicas": 25, "template": template}, {}),
        ]
        for replica in range(25):
            metadata = {"name": f"{owner['name']}-{replica}", "labels": labels, "ownerReferences": [owner]}
            items.append(("Pod", metadata, pod | {"nodeName": f"h{(number + replica) % 200}"}, status))
    keys = ("kind", "metadata", "spec", "status")
    objects = [{"apiVersion": "v1", **dict(zip(keys, item, strict=True))} for item in items]
    listed = json.loads(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))  # with no aliases
    return yaml.dump(listed, Dumper=yaml.CSafeDumper)


def cluster(bench: Bench) -> None:
    services = "".join(
        f"  s{i}: {{profile: generic, inputs: {{cpu: 2}}, proposed: {{server: {{kubernetes: Deployment/d{i}}}}}}}\n"
        for i in range(200)
    )
    pool = "pools: {main: {platform: kubernetes, proposed: {kubernetes: {}}}}\n"
    check = [SIZER, "check", bench.file("shop.yaml", f"{pool}services:\n{services}"), "--format", "json", "--against"]
    plain = bench.file("cluster.yaml", _cluster_listing(has_constraints=False))
    constrained = bench.file("constrained.yaml", _cluster_listing(has_constraints=True))
    load = [sys.executable, "-c", f"import yaml; yaml.load(open({plain!r}), yaml.CSafeLoader)"]
    loaded, checked, confined = bench.medians(load, [*check, plain], [*check, constrained], slow=True)
    show("check of 5,000 Pods on 200 Nodes / PyYAML", checked, loaded, 3)
    show("the same with constraints / without", confined, checked, 1.3)
    show_memory("that check, peak memory", bench, goal=1000)


def calibrate(bench: Bench) -> None:
    def rows(count: int) -> Command:
        draw = random.Random(1).uniform
        loads = [(draw(0, 100), draw(0, 50), draw(0, 9000), draw(0, 2)) for _ in range(count)]
        lines = [
            f"{a:.2f},{b:.2f},{c:.1f},{d:.4f},{(a / 200 + b / 90 + c / 30000 + d / 4) * draw(0.97, 1.03):.4f}"
            for a, b, c, d in loads
        ]
        text = "\n".join(["ec (/s),rsa (/s),requests (/s),throughput (Gb/s),busy_vcpu", *lines])
        return [SIZER, "calibrate", bench.file(f"rows{count}.csv", text)]

    few, many = bench.medians(rows(100), rows(100_000), slow=True)
    show("calibrate 100,000 rows / 100", many, few, 3)


def observe(bench: Bench) -> None:
    """Two nodes of a real Prometheus, scraped every minute for 90 days. curl is given the queries that sizer made."""
    end = int(time.time()) // 300 * 300
    minutes = range(end - 90 * 86_400 - 300, end + 1, 60)
    noise = random.Random(1).uniform

    def levels() -> list[float]:
        return [(1.2 + math.sin(second / 86_400 * math.tau)) * noise(0.7, 1.3) for second in minutes]

    totals = {"connections": 6e4, "http_requests": 6e5, "bytes_in": 6e7, "bytes_out": 6e9}
    counters = {f"haproxy_frontend_{name}_total": size for name, size in totals.items()}
    samples = {}
    for node in "ab":
        labels = f'{{job="edge",instance="{node}"}}'
        load = levels()
        for name, size in (counters | {"cpu_seconds_total": 120}).items():
            samples[name + labels] = list(
                zip(minutes, accumulate(size * at * noise(0.9, 1.1) for at in load), strict=True)
            )
        samples["haproxy_frontend_current_sessions" + labels] = list(
            zip(minutes, (round(2e4 * at) for at in levels()), strict=True)
        )
    backfill(bench.folder, samples)
    cpu = "sum(rate(cpu_seconds_total{$labels}[$step]))"
    service = {"profile": "haproxy", "observe": {"labels": {"job": "edge"}, "queries": {"cpu": cpu}}}
    plan = bench.plan("seen", json.dumps({"growth": {"rate": "observed", "years": 1}, "services": {"s": service}}))
    metrics = Library().load("haproxy").metrics
    queries = [*(query.text for query in metrics.queries.values()), cpu, metrics.nodes]
    with prometheus(bench.folder) as url:
        curl = ["curl"]
        for query, first in product(queries, range(end - 90 * 86_400 + 300, end, 11_000 * 300)):
            text = query.replace("$labels", 'job="edge"').replace("$step", "300s")
            form = urlencode({"query": text, "start": first, "end": min(end, first + 10_999 * 300), "step": 300})
            curl += ["--fail", "--compressed", "--data", form, f"{url}/api/v1/query_range", "--next"]
        observed, fetched = bench.medians(
            [SIZER, "observe", plan[2], "--prometheus", url, "--until", str(end)], curl[:-1], slow=True
        )
    show("observe 90 days of five series / (1.5 x curl + 1 s)", observed, 1.5 * fetched + 1, 1)
    plain, from_file = bench.medians(bench.plan("typed", f"services:\n  s:\n    {ESTATE[6].format(2000)}\n"), plan)
    show("plan from that observed file / a plain plan", from_file, plain, 2)


def namespace(bench: Bench) -> None:
    """200 workloads of three pods, scraped every two minutes for 14 days. curl is given the queries that sizer made."""
    end = int(time.time()) // 300 * 300
    scrapes, noise = range(end - 14 * 86_400 - 360, end + 1, 120), random.Random(1).uniform
    day = [1.2 + math.sin(second / 86_400 * math.tau) for second in scrapes]
    samples = {}
    for number, pod in product(range(200), ("x2x4z", "b7k9q", "m4n8p")):
        labels = f'{{namespace="shop",pod="s{number}-7d9f8b6c5-{pod}",container="app"}}'
        used = accumulate(round(60 * load * noise(0.9, 1.1), 3) for load in day)
        samples[f"container_cpu_usage_seconds_total{labels}"] = zip(scrapes, used, strict=True)
        held = (round(noise(4e8, 5e8)) for _ in day)
        samples[f"container_memory_working_set_bytes{labels}"] = zip(scrapes, held, strict=True)
    (folder := bench.folder / "namespace").mkdir()
    backfill(folder, samples)
    services = {f"s{n}": {"profile": "generic", "observe": {"kubernetes": f"shop/Deployment/s{n}"}} for n in range(200)}
    workload = bench.file("namespace.yaml", json.dumps({"services": services}))
    with prometheus(folder) as url:
        command = ["observe", workload, "--prometheus", url, "--until", str(end), "--window", "14d"]
        bench.run([sys.executable, "-c", LOGGING_QUERIES, *command])
        forms = (bench.folder / "queries.txt").read_text().split()
        each = (["--fail", "--compressed", "--data", form, f"{url}/api/v1/query_range", "--next"] for form in forms)
        fetched, observed = bench.medians(["curl", *chain.from_iterable(each)][:-1], [SIZER, *command], slow=True)
    show("observe 200 workloads for 14 days / curl", observed, fetched, 2)
    show_memory("that observe, peak memory", bench, goal=1000)


def autoscaling(bench: Bench) -> None:
    """Services of 2 to 200 vCPU, each with a history of its own in steps of five minutes."""
    services, noise = {}, random.Random(1).uniform
    for number in range(1, 101):
        seconds = range(1_790_000_000, 1_790_000_000 + 14 * 86_400, 300)
        loads = (number * (1.3 + 0.7 * math.sin(at / 86_400 * math.tau)) * noise(0.95, 1.05) for at in seconds)
        rows = "".join(f"{at},{load:.2f},800\n" for at, load in zip(seconds, loads, strict=True))
        csv = bench.file(f"usage{number}.csv", f"time,cpu,memory (MiB)\n{rows}")
        services[f"s{number}"] = {"profile": "generic", "observe": {"csv": csv}, "pin": {"server": {"vcpu": 1}}}
    fixed = bench.plan("usage", json.dumps({"policy": {"zones": 3, "survive": "zone"}, "services": services}))
    bench.run([SIZER, "observe", fixed[2]])
    plain, scaled = bench.medians(fixed, [*fixed, "--set", "policy.autoscale.ramp=observed"], slow=True)
    show("100 autoscaled services / the same, fixed", scaled, plain, 3)


def refusals(bench: Bench) -> None:
    [plain] = bench.medians(bench.estate(1), slow=True)
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
    texts = {"size": "#" * 9_000_000, "nesting": "- " * 1_000_000, "aliases": aliases}
    bench.exits = {2}
    slowest = max(bench.medians(bench.estate(15_001), *(bench.plan(*each) for each in texts.items()), slow=True))
    show("the slowest refusal / a plain plan (goal: 1 s)", slowest, plain, round(1 / plain, 1))


GROUPS: dict[str, Callable[[Bench], None]] = {
    group.__name__: group
    for group in (
        startup,
        scale,
        formats,
        forecast,
        ranges,
        machines,
        modules,
        terraform,
        manifests,
        patches,
        pools,
        calibrate,
        autoscaling,
        refusals,
        full_files,
        cluster,
        namespace,
        observe,  # last: its samples swell this process, and a child's peak memory starts from its parent's
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(GROUPS), action="append")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    # An installed package is compiled; a checkout may not be.
    compileall.compile_dir(Path(sizer.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only or GROUPS:
            GROUPS[name](Bench(Path(folder), arguments.rounds))


if __name__ == "__main__":
    main()
