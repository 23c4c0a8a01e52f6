"""Management nodes, and the cores that a host's licence counts."""

import pytest

import sizer
from tests.helpers import load, profile, refusal, role, run, run_json, service, unwrapped, workload, write

AVI = "tps: 2k, cipher: ec, connections: 0"
POOL = "pools: {esx: {platform: vsphere, size: {vcpu: 64, memory: 512 GiB, price: 400/month}}}"


def sets(*arguments, **options):
    return [
        (own.node_name, own.nodes, own.vcpu, own.memory_mib, own.disk_gb)
        for own in service(*arguments, **options).management
    ]


@pytest.mark.parametrize(
    ("product", "inputs", "top", "expected"),
    [
        ("avi", AVI, "", [("Controller", 3, 6, 32768, 128)]),
        ("avi-2022", AVI, "sites: 2", [("Controller", 3, 6, 32768, 128)]),
        ("access-manager", "logins: 10", "", [("Administration Console", 2, 2, 4096, None)]),
        ("access-manager", "logins: 10", "sites: 2", [("Administration Console", 1, 2, 4096, None)]),
        ("valkey", "keys: 1M", "", [("Sentinel", 3, 0.25, 256, None)]),
        ("valkey", "keys: 1M", "policy: {survive: none}", []),
    ],
)
def test_each_products_management_nodes(product, inputs, top, expected):
    assert sets(product, inputs, top=top) == expected


def test_they_are_listed_and_are_no_role():
    file = workload("avi", AVI)
    assert "app: Controllers 3 6 vCPU, 32 GiB 128 GB" in unwrapped(run("plan", file).stdout)
    assert "ontroller" not in run("plan", file, "-f", "tfvars").stdout
    assert run_json("plan", file)["totals"]["nodes"] == 2


def test_on_a_pool_each_takes_a_host_and_its_disk_is_billed():
    loaded = load("avi", AVI, top=f"{POOL}\nprices: {{disk_gb: 1}}\nsites: 2\ngrowth: {{rate: 0%, years: 1}}")
    plan, forecast = sizer.plan(loaded), sizer.forecast(loaded)
    engines = plan.services["app"].roles["service_engine"]
    assert (plan.pools["esx"].hosts, plan.pools["esx"].requested.vcpu) == (3, 18 + engines.nodes * engines.vcpu)
    assert [line.monthly_cost for line in plan.bill if "Controllers" in line.item] == [2 * 3 * 128]
    cost = 2 * (3 * 400 + 3 * 128 + engines.nodes * engines.disk_gb)
    assert (plan.totals.monthly_cost, forecast.totals[0].monthly_cost, forecast.budget.years) == (
        cost,
        cost,
        [12 * cost],
    )


def test_services_of_one_product_share_a_set():
    inputs = {"tps": "2k", "cipher": "ec", "connections": 0}
    services = {"off": {"profile": "avi", "pool": "none"}, "a": {"profile": "avi"}, "b": {"profile": "avi-2022"}}
    services = {name: own | {"inputs": inputs} for name, own in services.items()}
    pool = {"platform": "vsphere", "size": {"vcpu": 64, "memory": "512 GiB"}}
    plan = sizer.plan(sizer.load_workload(write("w.yaml", {"services": services, "pools": {"esx": pool}})))
    assert [own.management[0].counted_in for own in plan.services.values()] == ["a", None, "a"]
    assert plan.pools["esx"].requested.pods == 3 + sum(
        plan.services[name].roles["service_engine"].nodes for name in "ab"
    )
    assert unwrapped(run("plan", "w.yaml").stdout).count(": Controllers 3 ") == 1


@pytest.mark.parametrize(("line", "status"), [("accept: []", 1), ("management: none", 0)])
def test_they_take_that_room_in_a_check(line, status):
    engines = "proposed: {service_engine: {nodes: 2, vcpu: 4, memory: 8 GiB}}"
    run(
        "check", workload("avi", AVI, engines, line, top=POOL.replace("}}}", "}, proposed: {hosts: 2}}}")), exits=status
    )


def test_but_not_where_the_hosts_are_nodes_whose_pods_are_counted():
    node = {
        "apiVersion": "v1",
        "kind": "Node",
        "status": {"allocatable": {"cpu": "8", "memory": "32Gi", "pods": "110"}},
    }
    nodes = write(
        "n.json", {"apiVersion": "v1", "kind": "List", "items": [node | {"metadata": {"name": n}} for n in "ab"]}
    )
    file = workload("valkey", "keys: 1M", top="pools: {main: {platform: kubernetes, proposed: {kubernetes: {}}}}")
    assert run_json("plan", file, "--against", nodes)["pools"]["main"]["requested"]["pods"] == 2


def test_a_users_own_profile():
    own = "management: [{node_name: Manager, nodes: 1, vcpu: 2, memory: 4 GB, disk: 50 GB, source: SOURCE}]"
    assert sets(profile(top=own.replace("SOURCE", "doc")), "requests: 1") == [("Manager", 1, 2, 4096, 50)]
    assert "p.yaml:15:14: Manager: unknown source" in refusal(role, profile(top=own), "requests: 1")


@pytest.mark.parametrize(
    ("platform", "size", "cores"),
    [
        ("vsphere", "vcpu: 16, sockets: 2", 32),
        ("vsphere", "vcpu: 48, sockets: 2", 48),
        ("vsphere", "vcpu: 8", 16),
        ("kubernetes", "vcpu: 16, sockets: 2", 16),
    ],
)
def test_a_licence_counts_the_fewest_cores_for_each_socket(platform, size, cores):
    pool = (
        f"pools: {{main: {{platform: {platform}, size: {{{size}, memory: 64 GiB, price: 0}}, license: {{vcpu: 1}}}}}}"
    )
    assert (
        sizer.plan(
            load("secure-gateway", "sessions: 500", "pin: {gateway: {vcpu: 4}}", top=pool + "\npolicy: {survive: none}")
        ).totals.monthly_cost
        == cores
    )
