"""Pools that Terraform describes, and what carries over from today's hosts to a plan."""

import pytest

from tests.helpers import run, run_json, write
from tests.pools.test_constraints import MACHINES, NODES, files, node, planned

GROUP = {"instance_types": ["m6i.2xlarge"], "scaling_config": [{"min_size": 2, "desired_size": 6, "max_size": 9}]}
APP = {"profile": "generic", "inputs": {"cpu": 0.5}}


def with_plan(resources, platform="eks", service=APP, **pool):
    """The first resource is the pool."""
    entries = [{"address": f"{type}.x", "type": type, "name": "x", "values": own} for type, own in resources.items()]
    plan = {"format_version": "1.2", "planned_values": {"root_module": {"resources": entries}}}
    main = {"platform": platform, "proposed": {"terraform": entries[0]["address"]}, **pool}
    return write("w.yaml", {"pools": {"main": main}, "services": {"app": service}}), "--against", write("p.json", plan)


def test_a_group_keeps_the_hosts_that_run_and_costs_what_they_do():
    """An m6i.2xlarge is 280.32 a month."""
    pool = run_json("plan", *with_plan({"aws_eks_node_group": GROUP}, machines=MACHINES))["pools"]["main"]
    today = pool["current"]
    assert (today["hosts"], today["running_hosts"], today["monthly_cost"], today["ok"]) == (2, 6, 1681.92, True)
    assert (pool["hosts"], pool["machine"], today["action"], today["monthly_change"]) == (6, "m6i.2xlarge", "keep", 0)
    assert [warning["code"] for warning in pool["warnings"]] == ["partial-cluster"]


def test_whoever_accepts_that_the_pods_are_unseen_gets_the_saving():
    arguments = with_plan(
        {"aws_eks_node_group": GROUP}, machines=MACHINES | {"allow": ["m6i.2xlarge"]}, accept=["partial-cluster"]
    )
    pool = run_json("plan", *arguments)["pools"]["main"]
    assert (pool["hosts"], pool["current"]["action"], pool["current"]["monthly_change"]) == (2, "decrease", -1121.28)


def test_a_check_of_such_a_group_has_no_warning():
    service = APP | {"proposed": {"server": {"nodes": 2, "vcpu": 1, "memory": "1 GiB"}}}
    run("check", *with_plan({"aws_eks_node_group": GROUP}, service=service), "--strict")


GKE = {
    "node_count": 3,
    "location": "us-central1-a",
    "cluster": "main",
    "node_config": [{"machine_type": "n2-standard-8"}],
}


@pytest.mark.parametrize(
    ("resources", "pods"),
    [
        ({"google_container_node_pool": GKE}, 110),
        ({"google_container_node_pool": GKE | {"max_pods_per_node": 32}}, 32),
        (
            {
                "google_container_node_pool": GKE,
                "google_container_cluster": {"name": "main", "default_max_pods_per_node": 64},
            },
            64,
        ),
    ],
)
def test_terraforms_limit_on_pods_carries_over_to_another_machine(resources, pods):
    arguments = with_plan(resources, "gke", machines={"from": "gcp"}, pin={"machine": "n2-standard-16"})
    pool = run_json("plan", *arguments)["pools"]["main"]
    assert (pool["current"]["usable"]["pods"], pool["usable"]["pods"], pool["vcpu"]) == (pods, pods, 16)


@pytest.mark.parametrize(("platform", "pods"), [("kubernetes", 40), ("eks", 29)])
def test_the_nodes_limit_carries_over_unless_the_platform_derives_it(platform, pods):
    nodes = [node(number, room={"pods": "40"}) for number in range(9)]
    pool = planned(nodes=nodes, platform=platform, machines=MACHINES)
    assert (pool["machine"], pool["usable"]["pods"]) == ("m6i.large", pods)


def test_windows_nodes_have_no_list_price():
    pool = planned(nodes=[node(number, {"kubernetes.io/os": "windows"}) for number in range(9)], machines=MACHINES)
    assert (pool["monthly_cost"], pool["current"]["monthly_cost"]) == (None, None)


def test_keep_means_todays_hosts_even_where_they_are_of_two_machines():
    smaller = {"node.kubernetes.io/instance-type": "m6i.xlarge"}
    pool = planned(nodes=[*NODES[:2], node(2, smaller, room={"cpu": "4"})])
    assert (pool["current"]["action"], pool["machine"], pool["hosts"]) == ("keep", "m6i.2xlarge + m6i.xlarge", 3)


def test_a_patch_gives_the_safe_order_where_hosts_are_both_added_and_removed():
    assert "The safe order is to add" in run("plan", *files(machines=MACHINES), "-f", "kubernetes").stdout
    assert "yourself, after you apply this\n" in run("plan", *files(), "-f", "kubernetes").stdout
