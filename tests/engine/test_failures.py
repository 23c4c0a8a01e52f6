"""Placement, active/standby and reconnects. A Secure Gateway holds 1,000 sessions and takes 20 logons a second."""

import csv
import json

import pytest

import sizer
from sizer.results import Changed, Reconnect
from tests.helpers import (
    codes,
    load,
    profile,
    refusal,
    role,
    run,
    run_json,
    service,
    size,
    unwrapped,
    verdict,
    workload,
    write,
)

THREE_ZONES = "policy: {zones: 3, survive: zone}"
STANDBY = "policy: {ha: active-standby}"


def gateways(nodes, more=""):
    return f"proposed: {{gateway: {{nodes: {nodes}, vcpu: 4, memory: 1 GiB, {more}}}}}"


@pytest.mark.parametrize(
    ("survive", "zones", "max_scale"),
    [
        ("zone", "2", 3),
        ("zone", "6", 5),
        ("zone", "{a: 4, b: 1, c: 1}", 2),
        ("zone", "{a: 6, b: 0}", 0),
        ("zone+node", "{a: 1, b: 3, c: 2}", 2),
        ("node", "1", 5),
    ],
)
def test_losing_a_zone_loses_the_largest(survive, zones, max_scale):
    policy = f"policy: {{zones: 3, survive: {survive}}}"
    assert (
        verdict("secure-gateway", "sessions: 1000", gateways(6, f"zones: {zones}"), top=policy).max_scale == max_scale
    )


@pytest.mark.parametrize(
    ("sessions", "zones", "nodes", "spread"),
    [(4000, "{a: 4, b: 1, c: 1}", 6, 3), (4000, "1", 6, 3), (4000, "2", 6, 3), (5000, "2", 10, 2), (5000, "1", 8, 3)],
)
def test_what_would_pass_spreads_the_nodes_where_that_is_enough(sessions, zones, nodes, spread):
    found = verdict("secure-gateway", f"sessions: {sessions}", gateways(6, f"zones: {zones}"), top=THREE_ZONES)
    assert (found.smallest_change.nodes, found.smallest_change.zones) == (nodes, spread)
    assert "zone" in found.failures[0].message


@pytest.mark.parametrize(
    ("zones", "cause"), [("0", "zero"), ("[a, b]", "{a: 2, b: 2}"), ("{a: 1.5}", "fractional"), ("{a: }", "no value")]
)
def test_faulty_zones(zones, cause):
    message = refusal(load, "secure-gateway", "sessions: 1", gateways(2, f"zones: {zones}"))
    assert (message.startswith("w.yaml:6:"), cause in message) == (True, True)


@pytest.mark.parametrize(
    ("policy", "nodes"),
    [("survive: none", 2), ("zones: 3, survive: zone", 2), ("zones: 3, survive: zone+node", 3),
     ("zones: 2, survive: zone+node", 4), ("zones: 2, min_nodes: 3", 3)],
)  # fmt: skip
def test_a_standby_plan_has_the_fewest_nodes_that_leave_one(policy, nodes):
    planned = role("secure-gateway", "sessions: 800", top=f"policy: {{ha: active-standby, {policy}}}")
    usage = planned.constraints["sessions"]
    assert (planned.nodes, planned.survivors, planned.nodes_per_zone) == (nodes, 1, None)
    assert (usage.utilization, usage.utilization_after_failure) == (0.8, 0.8)


def test_the_active_node_holds_all_the_memory():
    assert size(role("haproxy", "connections: 80k", top=STANDBY)) == (2, 1, 11264)  # 80,000 / 8,000 GiB, and 1


def test_a_standby_that_cant_carry_the_load_is_told_what_would():
    said = unwrapped(run("plan", workload("secure-gateway", "sessions: 2500", top=STANDBY), exits=3).stderr)
    assert "`ha: active-active` in place of a standby, 4 × 4 vCPU" in said
    change = verdict("secure-gateway", "sessions: 1500", gateways(3, "ha: active-standby")).smallest_change
    assert (change.nodes, change.ha) == (3, "active-active")


def test_a_singleton_has_no_standby():
    planned = role("access-manager", "daily_logins: 1000", top=STANDBY)
    assert (planned.nodes, planned.ha) == (1, None)


def test_avis_pair_is_a_legacy_one_of_two_engines():
    pair = role("avi", "tps: 7000, cipher: ec", top=STANDBY)
    assert (pair.nodes, pair.vcpu, pair.scale_out) == (2, 4, "none")
    assert (pair.settings["ha_mode"], pair.settings["max_se"]) == ("HA_MODE_LEGACY_ACTIVE_STANDBY", "2")
    assert "ha_mode" not in role("avi", "tps: 7000, cipher: ec").settings
    three = "proposed: {service_engine: {nodes: 3, vcpu: 4, memory: 2 GiB}}"
    assert [failure.constraint for failure in verdict("avi", "tps: 1, cipher: ec", three, top=STANDBY).failures] == [
        "ha"
    ]


@pytest.mark.parametrize("format", ["tfvars", "json"])
def test_a_saved_pair_is_judged_as_a_pair(format):
    run("plan", workload("avi", "tps: 7000, cipher: ec", top=STANDBY), "--format", format, "-o", "pair.json")
    # With no failure to survive, two active engines would hold 16,000.
    found = verdict("avi", "tps: 8000, cipher: ec", against="pair.json", top="policy: {survive: none}")
    assert (found.max_scale, found.proposed.ha) == (1, "active-standby")


def test_a_scenario_cant_change_ha():
    scenario = "scenarios: {pair: {policy: {ha: active-standby}}}"
    assert "can't change ha" in refusal(load, "secure-gateway", "sessions: 1", top=scenario)


def test_a_change_of_ha_is_a_disruption():
    old, new = (
        workload("secure-gateway", "sessions: 900", file="old.yaml"),
        workload("secure-gateway", "sessions: 900", top=STANDBY),
    )
    changed = sizer.diff(sizer.load_workload(old), sizer.load_workload(new)).services["app"]
    gateway = changed.roles["gateway"]
    assert changed.inputs == {"policy.ha": Changed("active-active", "active-standby")}
    assert (gateway.changed, gateway.ha_changed, gateway.shape_changed) == (True, True, False)
    assert (gateway.reconnect_before.seconds, gateway.reconnect_after.seconds) == (
        56.3,
        112.5,
    )  # 2.5 × 450 / 20, and 2.5 × 900 / 20
    for format in ("table", "markdown"):
        assert "from active-active to active-standby" in unwrapped(run("diff", old, new, "-f", format).stdout)


def test_both_kinds_of_haproxys_clients_come_back_together():
    proposed = "proposed: {proxy: {nodes: 2, vcpu: 1, memory: 64 GiB}}"
    found = verdict("haproxy", "connections: 26k, http_connections: 328k", proposed)
    assert found.reconnect == Reconnect(177_000, 30.0, None)  # 2.5 × (13,000 / 1,300 + 164,000 / 82,000)


def test_the_worst_scenario_gives_the_time():
    scenarios = (
        "scenarios: {rush: {set: {services.app.inputs.logons: 30}}, calm: {scale: 1.1, policy: {survive: none}}}"
    )
    # 2.5 × 625 clients, at 60 − 30 a second
    assert role("secure-gateway", "sessions: 2500", top=scenarios).reconnect == Reconnect(625, 52.1, "rush")


def test_a_scenario_may_change_the_deadline():
    planned = role("secure-gateway", "sessions: 2500", top="scenarios: {strict: {policy: {reconnect_within: 12.5 s}}}")
    assert (planned.nodes, planned.bound_by, planned.bound_by_scenario) == (6, "reconnect", "strict")  # 417 / 100


def test_a_deadline_limits_max_scale_and_ends_a_proposal():
    top = "policy: {reconnect_within: 25 s}\ngrowth: {rate: 100%, years: 1}"
    loaded = load("secure-gateway", "sessions: 2000", gateways(4), top=top)
    # Three survivors take 600 clients in 2.5 × 10 s, a quarter of 2,400. 2^(4/12) is 1.26.
    assert sizer.check(loaded, at=0).workloads[0].services["app"].roles["gateway"].max_scale == 1.2
    future = sizer.forecast(loaded).services["app"].roles["gateway"]
    assert (future.runs_out_month, future.runs_out_on, future.steps[0].reconnect.seconds) == (4, "reconnect", 20.9)


def test_a_further_node_can_make_the_storm_worse():
    top = "policy: {zones: 3, survive: zone, reconnect_within: 25 s}"
    found = [verdict("secure-gateway", "sessions: 1200", gateways(nodes), top=top) for nodes in (3, 4, 5)]
    assert [one.reconnect.seconds for one in found] == [25, 37.5, 20]  # 2.5 × 400 / 40, 600 / 40, 480 / 60
    assert [one.ok for one in found] == [True, False, True]
    at_least_four = top.replace("zones: 3", "zones: 3, min_nodes: 4")
    assert verdict("secure-gateway", "sessions: 1200", gateways(4), top=at_least_four).smallest_change.nodes == 5


def test_a_huge_fleet_is_solved_for():
    top = "policy: {zones: 2, survive: zone, reconnect_within: 2.5 s}"
    assert role("secure-gateway", "sessions: 4e12", top=top).nodes == 2 * 10**11  # half of them, at 20 a node


def test_clients_that_cant_be_costed_are_named():
    planned = service("avi", "connections: 10k, http_connections: 1, tcp_connections: 1")
    assert [note.message for note in planned.notes if note.code == "clients-left-out"] == [
        "reconnects leave out http_connections and tcp_connections, since no figure gives their load",
        "reconnects leave out connections; give cipher to count them",
    ]


@pytest.mark.parametrize(
    ("product", "inputs", "has_clients"),
    [("keycloak", "logins: 1", False), ("avi", "tcp_connections: 1k", True), ("haproxy", "tps: 1", False)],
)
def test_a_deadline_with_nothing_to_cost_warns_unless_it_is_the_whole_workloads(product, inputs, has_clients):
    deadline = "policy: {reconnect_within: 30 s}"
    assert codes(service(product, inputs, deadline).warnings) == ["no-effect"]
    inherited = service(product, inputs, top=deadline)
    assert ("no-effect" in codes(inherited.warnings), "no-effect" in codes(inherited.notes)) == (
        has_clients,
        not has_clients,
    )
    assert service(product, inputs, "policy: {reconnect_within: none}", top=deadline).warnings == []


def test_explain_gives_the_factor_for_a_burst_and_its_source():
    said = unwrapped(run("plan", workload("secure-gateway", "sessions: 2500"), "--explain").stdout)
    assert "2.5 × the ideal, since the worst of six bursts" in said


def test_a_doubtful_figure_warns_only_where_the_time_sizes_something():
    inputs = "connections: 10k, cipher: ECDHE-RSA-AES128-GCM-SHA256"
    without = service("avi", inputs)
    assert (without.warnings, "substituted-figure" in codes(without.notes)) == ([], True)
    assert codes(service("avi", inputs, top="policy: {reconnect_within: 1 min}").warnings) == ["substituted-figure"]


def test_every_format_has_the_time():
    file = workload("secure-gateway", "sessions: 2500", gateways(4))
    shown = {"plan": "table markdown html", "check": "table markdown junit github", "forecast": "table markdown html"}
    for command, formats in shown.items():
        for format in formats.split():
            said = unwrapped(
                run(
                    command,
                    file,
                    "-f",
                    format,
                    *["--explain"] * (command != "plan" and format not in ("junit", "github")),
                ).stdout
            )
            assert "26.1 s for 625 clients to reconnect" in said, (command, format)
    for command in ("plan", "forecast"):
        [row] = csv.DictReader(run(command, file, "-f", "csv").stdout.splitlines())
        assert (row["reconnect_clients"], row["reconnect_seconds"]) == ("625", "26.1")
    assert "reconnect" not in run("plan", file, "-f", "tfvars").stdout


def test_the_working_has_the_storm_and_its_figures():
    steps = run_json("plan", workload("secure-gateway", "sessions: 2500"), "--explain")["services"]["app"]["roles"]
    lines = {step["name"]: step["lines"] for step in steps["gateway"]["working"]}
    assert lines["max_logons[basic]"] == ["20/s per node"]
    assert lines["reconnect"] == [
        "sessions: 2,500 × 25% lost = 625, each one more of logons",
        "the time is 2.5 × the ideal, since the worst of six bursts on a real proxy took 2.2 × (measured)",
        "the least time, in tenths of a second: 625 × 2.5 ÷ 26.1 s = 59.8659/s more",
        "logons is then 59.8659/s ÷ 20/s = 2.9933 gateways' worth of load, on 3 gateways at 100%",
    ]


def test_init_sets_a_deadline_where_there_are_clients():
    planned = json.loads(run("plan", "-", "-f", "json", stdin=run("init", "haproxy", "nginx").stdout).stdout)
    assert [one["policy"]["reconnect_within"] for one in planned["services"].values()] == [30, None]


def test_your_own_profile_can_have_clients_and_an_idle_cost():
    rules = "cpu: {load: requests / rate, idle: 20%}\n      open: {load: users / 1M}"
    own = profile(rules=rules, inputs="users: {demand: count}", role="clients: {users: {returns_as: requests}}")
    assert role(own, "requests: 30, users: 1000").reconnect == Reconnect(500, 25, None)  # 2.5 × 500 / (80 − 30)


@pytest.mark.parametrize(
    ("clients", "cause"),
    [("requests: {returns_as: requests}", "a count"), ("users: {returns_as: users}", "users is none"),
     ("users: {returns_as: rate}", "no input"), ("user: {returns_as: requests}", "did you mean 'users'"),
     ("users: {returns_as: requests, without: users}", "shares")],
)  # fmt: skip
def test_faulty_clients(clients, cause):
    own = profile(inputs="users: {demand: count}", role=f"clients: {{{clients}}}")
    message = refusal(load, own, "requests: 1")
    assert (message.startswith("p.yaml:12:"), cause in message) == (True, True)


def test_a_proposal_in_a_file_of_its_own_has_zones_too():
    write("p.yaml", "app: {gateway: {nodes: 6, vcpu: 4, memory: 1 GiB, zones: {a: 4, b: 2}}}")
    found = verdict("secure-gateway", "sessions: 1000", against="p.yaml", top=THREE_ZONES)
    assert (found.max_scale, found.proposed.zones) == (2, {"a": 4, "b": 2})
