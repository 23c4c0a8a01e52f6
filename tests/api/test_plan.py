import pytest

import sizer
from tests.helpers import GCM, NO_SPARE, load, profile, refusal, role, run, run_json, service, size, workload, write

GATEWAY = "secure-gateway"


@pytest.mark.parametrize(
    ("policy", "nodes", "survivors"),
    [
        ("survive: none", 5, 5), ("survive: node", 6, 5), ("zones: 2, survive: zone", 10, 5),
        ("zones: 3, survive: zone", 9, 6), ("zones: 3, survive: zone+node", 9, 5),
        ("zones: 2, survive: zone+node", 12, 5), ("zones: 4, survive: node", 8, 7), ("min_nodes: 7, zones: 2", 8, 7),
    ],
)  # fmt: skip
def test_five_survivors(policy, nodes, survivors):
    planned = role(GATEWAY, "sessions: 5000", f"policy: {{{policy}}}")
    assert (planned.nodes, planned.survivors) == (nodes, survivors)


def test_a_huge_fleet_is_solved_for():
    assert role(GATEWAY, "sessions: 1e15").nodes == 10**12 + 1


def test_growth_compounds_on_demand_and_not_on_settings():
    planned = role("access-manager", "daily_logins: 25k, retention: 10 days", top="growth: {rate: 100%, years: 2}")
    assert planned.required.disk_gb == 13


def test_a_services_policy_overrides_key_by_key():
    # 5,000 / 1,000 / 50% = 10 survivors
    assert role(GATEWAY, "sessions: 5000", NO_SPARE, top="policy: {max_utilization: 50%, zones: 4}").nodes == 12


@pytest.mark.parametrize(
    ("product", "inputs", "line", "bound_by"),
    [
        (GATEWAY, "sessions: 500, logons: 50", "", "logons"),
        (GATEWAY, "sessions: 900, logons: 5", "", "sessions"),
        (GATEWAY, "sessions: 10", "policy: {min_nodes: 3}", "min_nodes"),
        (GATEWAY, "sessions: 10", "policy: {zones: 3}", "zones"),
        (GATEWAY, "sessions: 10", "pin: {gateway: {nodes: 9}}", "pin"),
        ("access-manager-appliance", "hits: 10", NO_SPARE, "limits.min_nodes"),
        ("access-manager", "logins: 50, sessions: 250k", "", "sessions"),
        ("avi", "throughput: 8 Gbps, packet_size: 500 B", "", "packets"),
    ],
)
def test_what_set_the_size(product, inputs, line, bound_by):
    assert role(product, inputs, line).bound_by == bound_by


def test_balanced_takes_fewer_nodes_within_15_percent():
    # 9 vCPU of work: 3 × 3 is the least, and 2 × 5 is 11% more. With 13 vCPU, 2 × 7 = 14 is the least.
    assert size(role("keycloak", "logins: 135", NO_SPARE))[:2] == (2, 5)
    assert size(role("keycloak", "logins: 135", "policy: {survive: none, optimize: vcpu}"))[:2] == (3, 3)


def test_assumptions_are_notes_and_only_those_that_were_used():
    planned = service("avi", "throughput: 1 Gbps, nic: 25 Gbps")
    notes = {each.code: each.message for each in planned.notes}
    assert planned.warnings == []
    assert list(notes) == ["newer-profile", "management", "assumed", "defaults"]
    assert ("packet_size 1.5 kB" in notes["assumed"], "nic" in notes["assumed"]) == (True, False)


@pytest.mark.parametrize(
    ("inputs", "line", "said"),
    [
        # 4,000 vCPU of work; 31 survivors of 36 vCPU do 1,116
        ("tps: 2M, cipher: rsa", "", ["36 vCPU", "at most 32 Service Engines", "Split into 4 equal services"]),
        ("tps: 100k, cipher: rsa, ecmp: false", "", ["at most 4 Service Engines", "needs `ecmp` to be true"]),
        ("tps: 1k, cipher: ec", "pin: {service_engine: {vcpu: 48}}", ["at most 36 vCPU", "Without the pin, 2 × 2"]),
        ("tps: 1k, cipher: ec", "pin: {service_engine: {nodes: 1}}", ["no Service Engine is left"]),
    ],
)
def test_when_nothing_fits(inputs, line, said):
    with pytest.raises(sizer.NoFitError) as caught:
        service("avi", inputs, line)
    assert [each for each in said if each not in str(caught.value)] == []


def test_an_idle_cost_is_paid_on_every_node():
    path = profile(rules="cpu: {load: requests / rate, idle: 20%}")
    planned = role(path, "requests: 500", "policy: {max_utilization: 70%, survive: none}")
    assert (planned.nodes, planned.constraints["cpu"].utilization) == (10, 0.7)  # 5 / (70% − 20%)
    with pytest.raises(sizer.NoFitError, match="at 20% with no load"):
        role(path, "requests: 1", "policy: {max_utilization: 20%}")


def test_demand_that_sizes_nothing_is_refused():
    assert "sizes any node" in refusal(service, "keycloak", "logouts: 5")


def test_the_working_has_the_numbers_and_the_sources():
    loaded = load(
        "avi", f"tps: 10k, cipher: {GCM}", "pin: {service_engine: {vcpu: 6}}", top="growth: {rate: 100%, years: 1}"
    )
    steps = {
        step.name: step for step in sizer.plan(loaded, explain=True).services["app"].roles["service_engine"].working
    }
    figure = steps[f"handshakes[{GCM}]"]
    assert steps["tps"].lines == ["10,000/s × 2 (100% a year, 12 months) = 20,000/s"]
    assert figure.lines[0].startswith("9,237/s at 4 and 15,979/s at 8")
    assert (figure.grade, figure.source) == ("published", "SSL Performance, Transactions Per Second")
    assert steps["cpu"].lines[1:3] == ["= 20,000/s × (1 - 0) × 1 ÷ 12,608/s + 0 + 0", "= 1.58629 nodes' worth of load"]


def test_keep_is_todays_fleet_for_a_vendors_profile():
    today = "proposed: {proxy: {nodes: 2, vcpu: 4, memory: 2 GiB}}"
    file = workload("haproxy", "tps: 3500", today, "pin: {proxy: {vcpu: 4}}", top="prices: {vcpu: 25, memory_gib: 3}")
    kept = run_json("plan", file)["services"]["app"]["roles"]["proxy"]
    assert (kept["current"]["action"], kept["nodes"], kept["vcpu"], kept["memory_mib"]) == ("keep", 2, 4, 2048)
    assert '"memory_mib": 2048' in run("plan", file, "-f", "tfvars").stdout


def test_a_pin_changes_a_fleet_that_would_be_kept():
    lines = ["proposed: {proxy: {nodes: 2, vcpu: 4, memory: 1 GiB}}", "pin: {proxy: {nodes: 3, vcpu: 4}}"]
    pinned = role("haproxy", "tps: 5000", *lines)
    assert (pinned.current.action, pinned.nodes) == ("increase", 3)


def test_a_kept_fleet_has_the_cores_that_carry_no_load():
    values = {"name": "g", "vcpus_per_se": 3, "memory_per_se": 4096, "min_scaleout_per_vs": 2, "max_se": 10}
    values |= {"max_scaleout_per_vs": 4, "dedicated_dispatcher_core": True}
    group = {"address": "avi_serviceenginegroup.g", "mode": "managed", "type": "avi_serviceenginegroup", "name": "g"}
    against = write("plan.json", {"planned_values": {"root_module": {"resources": [group | {"values": values}]}}})
    loaded = load("avi", "tps: 4000, cipher: ec", "proposed: {service_engine: {terraform: avi_serviceenginegroup.g}}")
    [kept] = sizer.plan(loaded, against=against).services["app"].roles.values()
    assert (kept.current.action, kept.vcpu, kept.current.vcpu) == ("keep", 3, 3)


def test_an_increase_for_a_vendors_profile_lowers_no_node():
    grown = role("keycloak", "logins: 150", "proposed: {server: {nodes: 1, vcpu: 6, memory: 8 GiB}}")
    assert (grown.current.action, grown.vcpu >= 6, grown.memory_mib) == ("increase", True, 8192)


def test_the_table_says_both_where_cpu_rises_and_memory_falls():
    file = workload("generic", "cpu: 4, memory: 100 MiB", "proposed: {server: {nodes: 3, vcpu: 1, memory: 4 GiB}}")
    assert "app: increase CPU, decrease memory." in run("plan", file).stdout
