"""Workloads that run in several sites, and surges of traffic."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sizer
from tests.helpers import load, refusal, role, run, run_json, service, size, unwrapped, workload, write

STATELESS = [
    ("avi", {"tps": 3000, "connections": 200_000}, ", cipher: ec"),
    ("haproxy", {"tps": 900, "requests": 20_000}, ""),
    ("keycloak", {"logins": 20}, ""),
    ("generic", {"cpu": 2}, ", memory: 300 MiB"),
    ("access-manager", {"logins": 30, "sessions": 9000, "hits": 400}, ""),
]


@given(st.sampled_from(STATELESS), st.integers(2, 6), st.integers(1, 4), st.sampled_from(["none", "node", "zone"]))
@settings(max_examples=40)
def test_a_plan_for_sites_is_the_plan_for_one_with_its_share_of_the_load(product, sites, multiple, survive):
    name, demands, others = product
    policy = f"policy: {{max_utilization: 70%, zones: 2, survive: {survive}}}"

    def planned(times, top):
        inputs = ", ".join(f"{key}: {amount * multiple * times}" for key, amount in demands.items())
        return sizer.plan(load(name, inputs + others, top=f"{policy}\n{top}"))

    every, one = planned(sites - 1, f"sites: {sites}"), planned(1, "")
    assert every.services["app"].roles == one.services["app"].roles
    assert (every.totals.nodes, every.totals.vcpu) == (sites * one.totals.nodes, pytest.approx(sites * one.totals.vcpu))


@pytest.mark.parametrize(
    ("product", "inputs", "policy"),
    [
        ("postgresql", "cpu: 6, data: 100 GB", ""),
        ("etcd", "requests: 1500", ""),
        ("kafka", "ingress: 50 MB/s", ""),
        ("haproxy", "tps: 5000", "policy: {ha: active-standby}"),
    ],
)
def test_work_that_cannot_be_divided_is_whole_in_every_site(product, inputs, policy):
    assert service(product, inputs, top=f"sites: 5\n{policy}").roles == service(product, inputs, top=policy).roles


@pytest.mark.parametrize(("sites", "ramp", "as_one"), [(2, "10%", "50%"), (2, "60%", "60%")])
def test_an_autoscaler_allows_for_the_sudden_loss_of_a_site(sites, ramp, as_one):
    def autoscaler(top):
        return role("generic", "cpu: 20", "pin: {server: {vcpu: 1}}", top=top).autoscale

    with_sites = autoscaler(f"sites: {sites}\npolicy: {{autoscale: {{ramp: {ramp}}}}}")
    assert with_sites == autoscaler(f"policy: {{autoscale: {{ramp: {as_one}}}}}")
    assert with_sites != autoscaler("policy: {autoscale: {ramp: 10%}}")


def test_an_observed_load_says_whose_it_is():
    hours = [f"2026-12-{day}T{hour:02}:00:00Z,1.5" for day in range(15, 29) for hour in range(24)]
    write("h.csv", "\n".join(["time,cpu", *hours]))

    def observing(covers):
        block = f"observe: {{csv: h.csv, columns: {{cpu: 'cpu*'}}{covers}}}"
        return write("w.yaml", f"sites: 3\nservices:\n  app:\n    profile: generic\n    {block}\n")

    assert "w.yaml:5:5: the workload has sites" in run("observe", observing(""), exits=2).stderr
    run("observe", observing(", covers: one"))
    for covers, vcpu in [("one", 2.25), ("all", 0.75)]:  # with no need to observe it again
        [server] = run_json("plan", observing(f", covers: {covers}"))["services"]["app"]["roles"].values()
        assert server["required"]["vcpu"] == vcpu


PRICED = "sites: [a, b, c]\nprices: {vcpu: 10, memory_gib: 0}\ngrowth: {rate: 0%, years: 2}"
LICENCE = "license: {node: 5, fixed: 100}"


def test_the_totals_the_bill_and_the_budget_are_for_all_sites():
    loaded = load("secure-gateway", "sessions: 1000", LICENCE, top=PRICED)  # each site has 2 gateways of 4 vCPU
    plan, forecast = sizer.plan(loaded), sizer.forecast(loaded)
    assert [(line.quantity, line.monthly_cost) for line in plan.bill] == [(6, 240), (6, 30), (1, 100)]
    assert (plan.totals.nodes, plan.totals.monthly_cost) == (6, 370)
    assert (forecast.totals[0].nodes, forecast.budget.years) == (6, [4440, 4440])


def test_a_diff_shows_another_site():
    old, new = (workload("secure-gateway", "sessions: 500", top=f"sites: {n}", file=f"{n}.yaml") for n in (2, 3))
    assert run_json("diff", old, new)["increase"]["vcpu"] == 0.5
    assert "for both sites → 6 gateways" in unwrapped(run("diff", old, new).stdout)


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("1", "from 2 to 100"),
        ("[a]", "from 2 to 100"),
        ("[]", "from 2 to 100"),
        ("1e9", "from 2 to 100"),
        ("[a, A]", "given twice"),
        ("[a, {b: c}]", "no name"),
        ("frankfurt, dublin", "neither a list"),
        ("", "neither a list"),
    ],
)
def test_faulty_sites_are_refused_at_their_line(written, fault):
    message = refusal(load, "haproxy", "tps: 1", top=f"sites: {written}")
    assert message.startswith("w.yaml:6:")
    assert fault in message


@pytest.mark.parametrize(
    ("format", "shown"), [("html", "&lt;b&gt;*x*"), ("markdown", r"&lt;b&gt;\*x\*"), ("table", r"\x1b")]
)
def test_a_sites_name_stays_text(format, shown):
    file = workload("haproxy", "tps: 1", top='sites: ["<b>*x*", "\\e[2J"]')
    for command in ("plan", "forecast"):
        assert shown in run(command, file, "-f", format).stdout


def test_terraform_and_a_spreadsheet_are_told_of_the_sites():
    file = workload("haproxy", "tps: 1", top="sites: [a, b]")
    external = json.loads(run("external", stdin=json.dumps({"workload": file})).stdout)
    assert (external["app.proxy.nodes"], json.loads(external["sites"])) == ("2", ["a", "b"])
    assert [line.split(",")[-1] for line in run("plan", file, "-f", "csv").stdout.splitlines()] == ["sites", "2"]


def test_a_surge_leaves_stored_data_and_every_disk_alone():
    def planned(product, inputs, scenario):
        return role(product, inputs, top=f"scenarios: {{busy: {scenario}}}")

    database = planned("postgresql", "cpu: 1, working_set: 4 GiB, data: 100 GB", "{surge: 4, scale: 2}")
    assert (size(database), database.disk_gb) == ((2, 8, 9216), 200)
    broker = planned("kafka", "ingress: 1 MB/s, retention: 1 day", "{surge: 10}")
    assert (broker.disk_gb, broker.scenarios["busy"]["writes"].busy_nodes) == (87, 0.114)  # 30 MB/s on 250 MiB/s


def machines(cpus=4, **counts):
    """A Terraform plan with so many VMs of each name."""
    resources = [
        {"address": f"vsphere_virtual_machine.{name}[{index}]", "mode": "managed", "type": "vsphere_virtual_machine"}
        | {"name": name, "index": index, "values": {"num_cpus": cpus, "memory": 1024, "disk": [{"size": 100 * count}]}}
        for name, count in counts.items()
        for index in range(count)
    ]
    return write("plan.json", {"planned_values": {"root_module": {"resources": resources}}})


def gateways(addresses, top="sites: [north, south]"):
    """A workload that needs two gateways in each site. `vm.` stands for the type of its resources."""
    proposed = f"proposed: {{gateway: {{terraform: {addresses.replace('vm.', 'vsphere_virtual_machine.')}}}}}"
    return workload("secure-gateway", "sessions: 500", proposed, top=top)


EACH = "{north: vm.a, south: vm.b}"


@pytest.mark.parametrize(("a", "b", "failing"), [(2, 2, set()), (3, 1, {"south"}), (1, 1, {"north", "south"})])
def test_each_site_is_judged_and_a_failure_names_its_site(a, b, failing):
    check = ["check", gateways(EACH), "--against", machines(a=a, b=b)]
    [checked] = run_json(*check, exits=int(bool(failing)))["workloads"]
    assert {failure["site"] for failure in checked["services"]["app"]["roles"]["gateway"]["failures"]} == failing
    for format in ("table", "github", "junit", "markdown"):
        said = run(*check, "-f", format, exits=int(bool(failing))).stdout
        assert {site for site in ("north", "south") if f"In {site}, " in said} == failing


def test_a_failure_in_one_site_is_no_baseline_for_another():
    file = gateways(EACH)
    write("known.json", run_json("check", file, "--against", machines(a=2, b=1), exits=1))
    run("check", file, "--against", machines(a=2, b=1), "--baseline", "known.json")
    run("check", file, "--against", machines(a=1, b=1), "--baseline", "known.json", exits=1)


def test_two_sites_cannot_count_the_same_nodes():
    assert (
        "shared-resource"
        in run("check", gateways("{north: vm.a, south: vm.a}"), "--against", machines(a=2), exits=1).stdout
    )


def test_another_sites_machines_take_no_room_on_a_pool():
    pool = "pools: {esx: {platform: vsphere, size: {vcpu: 16, memory: 64 GiB}, proposed: {hosts: 2}}}"
    file = gateways(EACH, top=f"sites: [north, south]\n{pool}")
    assert (
        run_json("check", file, "--against", machines(a=2, b=2))["workloads"][0]["pools"]["esx"]["requested"]["vcpu"]
        == 8
    )


def test_a_plan_starts_from_the_least_site_and_shrinks_no_sites_disk():
    gateway = run_json("plan", gateways(EACH), "--against", machines(a=3, b=1))["services"]["app"]["roles"]["gateway"]
    assert (gateway["current"]["nodes"], gateway["current"]["action"], gateway["nodes"]) == (1, "increase", 2)
    proposed = "proposed: {server: {terraform: {north: vsphere_virtual_machine.a, south: vsphere_virtual_machine.b}}}"
    file = workload("postgresql", "cpu: 4, data: 10 GB, working_set: 0", proposed, top="sites: [north, south]")
    [server] = run_json("plan", file, "--against", machines(a=3, b=2))["services"]["app"]["roles"].values()
    assert server["disk_gb"] == 300


@pytest.mark.parametrize(("addresses", "status"), [("[vm.a, vm.b]", 0), ("[vm.a, 'vm.a[0]']", 1), ("[vm.a, vm.c]", 2)])
def test_the_nodes_of_a_list_of_addresses_add_up(addresses, status):
    run("check", gateways(addresses, top=""), "--against", machines(a=1, b=1), exits=status)


@pytest.mark.parametrize(
    ("addresses", "top", "fault"),
    [
        ("{north: vm.a, suoth: vm.b}", "sites: [north, south]", "unknown site 'suoth'; did you mean 'south'?"),
        ("{north: vm.a}", "sites: [north, south]", "it has no address for south"),
        (EACH, "", "it names sites, and the workload has none"),
        ("[]", "", "the list is empty"),
        ("[vm.a, nonsense]", "", "no resource's address"),
    ],
)
def test_faulty_addresses_are_refused_at_their_line(addresses, top, fault):
    message = refusal(sizer.load_workload, gateways(addresses, top))
    assert message.startswith("w.yaml:6:")
    assert fault in message
