"""Today's pool, from a cluster's Nodes and Pods or from Terraform."""

import csv
import json

import pytest
import yaml

import sizer
from tests.helpers import codes, run, run_json, unwrapped, write

WORKLOAD = """
pools:
  main: {platform: kubernetes, proposed: {kubernetes: {pool: main}}}
services:
  app: {profile: generic, inputs: {cpu: 0.5}, proposed: {server: {kubernetes: Deployment/login}}}
"""


def thing(kind, name, spec, status=None, **metadata):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec, "status": status}


def node(name, ready="True", labels=None, **spec):
    status = {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}}
    status["conditions"] = [{"type": "Ready", "status": ready}]
    return thing("Node", name, spec, status, labels=labels or {"pool": "main"})


def containers(cpu="1"):
    requests = {"cpu": cpu, "memory": "1Gi"}
    return [{"name": "app", "env": [{"name": "KEY", "value": "SECRET"}], "resources": {"requests": requests}}]


def pod(owner, host, cpu="1", phase="Running"):
    owners = [{"kind": "ReplicaSet", "name": f"{owner}-7c9d8b6f5d"}]
    spec, name = {"nodeName": host, "containers": containers(cpu)}, f"{owner}-7c9d8b6f5d-{host}{phase}"
    return thing("Pod", name, spec, {"phase": phase}, ownerReferences=owners, annotations={"key": "SECRET"})


LOGIN = thing("Deployment", "login", {"replicas": 2, "template": {"spec": {"containers": containers()}}})
RUNNING = [LOGIN, pod("login", "a"), pod("login", "b"), node("a"), node("b")]


def files(*objects, workload=WORKLOAD):
    listed = {"apiVersion": "v1", "kind": "List", "items": objects}
    return write("w.yaml", workload), "--against", write("m.json", listed)


def checked(*objects, exits=0):
    return run_json("check", *files(*objects), exits=exits)["workloads"][0]["pools"]["main"]


def test_a_controller_and_its_pods_count_once_and_ended_pods_not_at_all():
    requested = checked(*RUNNING, pod("batch", "a", "3", "Succeeded"), pod("other", "b", "500m"))["requested"]
    assert requested == {"vcpu": 2.5, "memory_mib": 3072, "pods": 3}


def test_cordoned_and_unready_nodes_do_not_count():
    assert checked(*RUNNING, node("c", unschedulable=True), node("d", ready="Unknown"), node("e"))["hosts"] == 3


def test_pods_on_another_pools_nodes_take_no_room():
    assert checked(*RUNNING, node("c", labels={"pool": "batch"}), pod("other", "c", "4"))["requested"]["vcpu"] == 2


def test_a_full_pool_fails_with_the_hosts_that_would_do():
    objects = files(*RUNNING, pod("other", "a", "2"), pod("other", "b", "2"))
    text = unwrapped(run("check", *objects, exits=1).stdout)
    assert "With 1 host out, 4 pods request 6 vCPU, and the hosts have room for 4 vCPU. - Fix: 2 → 3 hosts." in text
    assert "title=pool main fails::" in run("check", *objects, "-f", "github", exits=1).stdout
    assert 'failures="1"' in run("check", *objects, "-f", "junit", exits=1).stdout
    write("old.json", run("check", *objects, "-f", "json", exits=1).stdout)
    run("check", *objects, "--baseline", "old.json")
    run("check", *files(*RUNNING, pod("other", "a", "2"), pod("other", "b", "3")), "--baseline", "old.json", exits=1)


def test_two_replicas_on_one_host_are_told_to_spread():
    together = pod("login", "a") | {"metadata": pod("login", "b")["metadata"]}
    text = unwrapped(run("check", *files(LOGIN, pod("login", "a"), together, node("a"), node("b")), exits=1).stdout)
    assert ("a runs 2 of its 2 replicas" in text, "Fix: spread it by host" in text) == (True, True)


def test_no_host_is_given_up_while_other_pods_may_be_missing():
    nodes = [node(name) for name in "abcdef"]
    whole, partial = (run_json("plan", *files(*some, *nodes))["pools"]["main"] for some in (RUNNING[:3], [LOGIN]))
    assert [(one["hosts"], one["current"]["action"]) for one in (whole, partial)] == [(2, "decrease"), (6, "keep")]
    run("plan", *files(LOGIN, *nodes), "--strict", exits=1)


def test_labels_that_match_no_node():
    message = run("check", *files(*RUNNING, workload=WORKLOAD.replace("pool: main", "pool: mian")), exits=2).stderr
    assert (message.startswith("w.yaml:3:"), "pool is one of: main" in message) == (True, True)


def test_other_services_take_room_whatever_only_says():
    other = "  batch: {profile: generic, inputs: {cpu: 1}, proposed: {server: {nodes: 3, vcpu: 1}}}"
    result = run_json("check", *files(*RUNNING, workload=WORKLOAD + other), "--only", "app", exits=1)
    assert result["workloads"][0]["pools"]["main"]["requested"]["vcpu"] == 5


@pytest.mark.parametrize(
    ("command", "format"),
    [*(("plan", one) for one in ("table", "json", "html", "kubernetes")), ("check", "json"), ("forecast", "markdown")],
)
def test_a_pods_environment_and_annotations_reach_no_output(command, format):
    explain = ["--explain"] if format != "kubernetes" else []
    result = run(command, *files(*RUNNING, pod("other", "a")), "-f", format, *explain)
    assert ("app" in result.output, "SECRET" in result.output) == (True, False)


def test_init_writes_a_pool_for_each_group_of_nodes():
    groups = [
        node(name, labels={"cloud.google.com/gke-nodepool": pool}) for name, pool in zip("abc", "xyy", strict=True)
    ]
    pools = yaml.safe_load(run("init", "--from", files(LOGIN, *groups)[2]).stdout)["pools"]
    assert list(pools.items()) == [
        (name, {"platform": "gke", "proposed": {"kubernetes": {"cloud.google.com/gke-nodepool": name}}})
        for name in "yx"
    ]


def test_a_node_group_in_a_terraform_plan():
    values = {"instance_types": ["m5.large"], "scaling_config": [{"min_size": 4, "desired_size": 4, "max_size": 9}]}
    group = {"address": "aws_eks_node_group.main", "mode": "managed", "type": "aws_eks_node_group", "name": "main"}
    write("plan.json", {"planned_values": {"root_module": {"resources": [group | {"values": values}]}}})
    write(
        "w.yaml",
        """
        pools: {main: {platform: eks, proposed: {terraform: aws_eks_node_group.main}}}
        services: {app: {profile: generic, inputs: {cpu: 1}, proposed: {server: {nodes: 4, vcpu: 1}}}}
        """,
    )
    pool = sizer.check(sizer.load_workload("w.yaml"), against="plan.json").workloads[0].pools["main"]
    # Each host has room for one replica, and one is out.
    assert (pool.hosts, pool.machine, pool.ok, pool.smallest_change.hosts) == (4, "m5.large", False, 5)


SIZED = """
pools: {main: {platform: kubernetes, size: {vcpu: 4, memory: 64 GiB, price: 100}, proposed: {hosts: HOSTS}}}
services:
  app:
    profile: generic
    inputs: {cpu: LOAD, memory: 890 MiB}
    pin: {server: {vcpu: 1}}
    proposed: {server: {nodes: 13, vcpu: 1, memory: 1 GiB}}
"""


def sized(load=7, hosts=10, file="w.yaml"):
    return write(file, SIZED.replace("LOAD", str(load)).replace("HOSTS", str(hosts)))


def test_a_role_that_fails_today_passes_on_the_planned_hosts():
    plan = sizer.plan(sizer.load_workload(sized(hosts=3)))
    today = plan.services["app"].roles["server"].current
    assert (today.ok, today.action, plan.pools["main"].current.action, plan.pools["main"].hosts) == (
        False, "keep", "increase", 5,
    )  # fmt: skip
    assert codes(plan.pools["main"].warnings) == []


def test_the_pool_in_every_format():
    [_, row] = csv.DictReader(run("plan", sized(), "-f", "csv").stdout.splitlines())
    assert [row[key] for key in ("pool", "hosts", "current_hosts", "monthly_cost")] == ["main", "5", "10", "500.0"]
    assert "pools = {\n  main = {\n    hosts = 5" in run("plan", "w.yaml", "-f", "hcl").stdout
    assert json.loads(run("external", stdin='{"workload": "w.yaml"}').stdout)["pools.main.hosts"] == "5"
    page = run("plan", "w.yaml", "-f", "html").stdout
    # 13 vCPU of 40 today, and of 20 as planned
    assert 'title="app" style="width: 32.5%' in page
    assert 'title="app" style="width: 65.0%' in page
    assert "3.25 hosts' worth, by CPU" in unwrapped(run("plan", "w.yaml", "--explain").stdout)


def test_diff_shows_a_pools_change():
    # 20 replicas must be left, so there are 24 on 7 hosts.
    text = unwrapped(run("diff", sized(file="old.yaml"), sized(load=14)).stdout)
    assert "main 5 × 4 vCPU, 64 GiB 7 × 4 vCPU, 64 GiB 500.00 → 700.00" in text


@pytest.mark.parametrize(("hosts", "month"), [(10, 4), (5, 1)])
def test_a_role_runs_out_under_todays_hosts(hosts, month):
    """On ten hosts 11 replicas are left, for 7.7 vCPU. On five there are 10, for 7."""
    write("w.yaml", SIZED.replace("LOAD", "7").replace("HOSTS", str(hosts)) + "growth: {rate: 40%, years: 1}")
    assert sizer.forecast(sizer.load_workload("w.yaml")).services["app"].roles["server"].runs_out_month == month


def test_a_forecast_ends_with_the_last_year_that_its_hosts_hold():
    pinned = SIZED.replace("LOAD", "3.5").replace("proposed: {hosts: HOSTS}", "pin: {hosts: 5}")
    result = run_json("forecast", write("w.yaml", pinned + "growth: {rate: 100%, years: 2}"))
    [limit] = result["services"]["app"]["roles"]["server"]["limits"]
    assert (result["pools"]["main"]["hosts_by_year"], result["budget"], limit["month"]) == ([5], None, 13)
    assert limit["message"].startswith("no hosts fit the pool main: with 1 host out, 25 pods request")


def test_a_plan_that_keeps_a_machine_which_no_list_has_passes_its_own_check():
    labels = {"pool": "main", "node.kubernetes.io/instance-type": "our-own"}
    run("plan", *files(*RUNNING[:3], node("a", labels=labels), node("b", labels=labels)), "-o", "plan.json")
    pool = run_json("check", "w.yaml", "--against", "plan.json")["workloads"][0]["pools"]["main"]
    assert (pool["hosts"], pool["vcpu"]) == (2, 4)


@pytest.mark.parametrize(("requested", "exits"), [(8, 0), (9, 1)])
def test_the_host_that_is_out_is_the_largest(requested, exits):
    """Two hosts of 4 vCPU are left. With a small one out instead, 20 would be."""
    large = node("c")
    large["status"]["allocatable"]["cpu"] = "16"
    other = thing(
        "Deployment", "other", {"replicas": requested - 2, "template": {"spec": {"containers": containers()}}}
    )
    assert run("check", *files(*RUNNING, large, other), exits=exits)


@pytest.mark.parametrize(("hosts", "action"), [(2, "keep"), (4, "decrease")])
def test_nothing_is_lowered_that_would_fail_on_todays_hosts(hosts, action):
    """On four hosts, three replicas are left, and 1.2 vCPU each would do. On two, two are left and need 1.8."""
    text = f"""
    pools:
      main: {{platform: kubernetes, size: {{vcpu: 8, memory: 32 GiB}}, pin: {{hosts: 4}}, proposed: {{hosts: {hosts}}}}}
    services:
      app: {{profile: generic, inputs: {{cpu: 2.5}}, proposed: {{server: {{nodes: 4, vcpu: 2, memory: 1 GiB}}}}}}
    """
    role = sizer.plan(sizer.load_workload(write("w.yaml", text))).services["app"].roles["server"]
    assert (role.current.action, role.vcpu) == (action, 2 if action == "keep" else 1.2)


def test_no_cheaper_machine_is_taken_while_other_pods_may_be_missing():
    write("m.csv", "name,vcpu,memory_gib,price\nold,4,16,100\nnew,8,32,50\n")
    text = WORKLOAD.replace("platform: kubernetes,", "platform: kubernetes, machines: {from: m.csv},")
    nodes = [node(name, labels={"pool": "main", "node.kubernetes.io/instance-type": "old"}) for name in "abcd"]
    pool = run_json("plan", *files(LOGIN, *nodes, workload=text))["pools"]["main"]
    assert (pool["machine"], pool["hosts"], pool["current"]["action"]) == ("old", 4, "keep")
