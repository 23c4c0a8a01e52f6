"""The load, the explanation, a check's utilization, and a forecast's decision."""

import re
from dataclasses import astuple

import pytest

import sizer
from sizer.formats.html import LEFT, plot
from tests.helpers import ROOT, codes, load, run, run_json, service, unwrapped, verdict, workload, write

GROWTH = "growth: {rate: 100%, years: 2}"
REVIEW = ROOT / "examples" / "review" / "workload.yaml"


def test_each_input_as_sized_and_where_it_came_from():
    inputs = "tps: 100, requests: =app.tps * 10, connections: 1k to 4k, session_reuse: 50%"
    used = service("haproxy", inputs, top=GROWTH).load.inputs
    assert astuple(used["tps"])[:5] == ("400/s", 400, "100/s", "typed", None)
    assert astuple(used["requests"])[:5] == ("4,000/s", 4000, "1,000/s", "formula", "=app.tps * 10")
    assert (used["connections"].origin, used["connections"].written) == ("range", "1,000 to 4,000")
    assert (used["session_reuse"].value, used["session_reuse"].amount) == ("50%", 0.5)


@pytest.mark.parametrize(
    "command", ["plan -f table", "plan -f markdown", "plan -f html", "check -f table", "check -f markdown", "forecast"]
)
def test_the_load_that_sets_the_size_is_shown_with_what_is_left_out(command):
    proposed = "proposed: {service_engine: {nodes: 9, vcpu: 8, memory: 2 GiB}}"
    file = workload("avi", "tps: 1k, cipher: ec", proposed, top=f"{GROWTH}\nscenarios: {{sale: {{scale: 3}}}}")
    text = unwrapped(run(*command.split(), file).stdout)
    assert "12,000 TLS handshakes/s, cipher ec (in the scenario sale, in month 24)" in text  # 1,000 × 2² × 3
    # A plan assumes some memory for the connections, so they aren't counted as zero.
    assert f"Not given, so counted as zero: throughput{', connections' if 'check' in command else ''}." in text


def test_a_zero_that_is_typed_or_set_in_a_scenario_isnt_left_out():
    scenario = "scenarios: {a: {set: {services.app.inputs.connections: 5}}}"
    assert service("avi", "tps: 1, cipher: ec, throughput: 0", top=scenario).load.left_out == []


def test_the_explanation_reads_from_the_answer_down():
    scenarios = "scenarios: {sale: {scale: 2}, quiet: {scale: 0.5}}"
    loaded = load("keycloak", "logins: 150", "pin: {server: {vcpu: 4}}", top=scenarios)
    reasons = sizer.plan(loaded, explain=True).services["app"].roles["server"].explanation
    assert [(reason.heading, reason.lines[-1]) for reason in reasons[:5]] == [
        ("Calculation for sale", "N+1; 6 pods"),
        ("Load", "logins = 150/s × 2 (scale) = 300/s"),
        ("Why 6 × 4 vCPU, 1,250 MiB", "no other node size was a choice, with vcpu pinned"),
        ("Other rules", "Memory: 1,192 MiB of each pod's 1,250 MiB"),
        ("Other scenarios", "quiet: cpu takes 3 nodes"),
    ]
    assert tuple(reasons[0].rows[0][1:3]) == ("300/s ÷ 15/s per vCPU", "20 vCPU")
    figures = " ".join(line for reason in reasons[5:] for line in reason.lines)
    assert (figures.count("login_rate 15/s per vCPU"), "heap_share" in figures) == (1, False)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("policy: {min_nodes: 5}", "the policy asks for at least 5 pods"),
        ("policy: {zones: 3}", "2 pods would do, rounded up to fill 3 zones"),
        ("pin: {server: {nodes: 7}}", "7 pods are pinned, where 2 would do"),
    ],
)
def test_a_floor_is_named_and_the_busiest_rule_still_shown(line, said):
    text = unwrapped(run("plan", workload("keycloak", "logins: 15", line), "--explain").stdout)
    assert (said in text, "CPU 1 vCPU of load" in text) == (True, True)


def test_an_explanation_of_100_scenarios_is_short_and_verbose_has_the_rest():
    scenarios = "".join(f"\n  s{n}: {{scale: {1 + n / 100:.2f}}}" for n in range(1, 100))
    inputs = "tps: 9k, cipher: {ec: 70%, rsa: 30%}, throughput: 1 Gbps, connections: 1k, requests: 9k"
    file = workload("avi", inputs, top=f"scenarios:{scenarios}")
    short = run("plan", file, "--explain").stdout
    assert len(short.partition("Calculation")[2].splitlines()) <= 75
    assert all(part in unwrapped(short) for part in ("CPU s99", "and 91 more: see --verbose", "bulk_rate 1 Gb/s"))
    assert "Every step for app, in s50" in run("plan", file, "--verbose").stdout


def test_memory_is_compared_in_one_unit():
    text = unwrapped(
        run("plan", workload("avi", "connections: 570k", "pin: {service_engine: {nodes: 2}}"), "--explain").stdout
    )
    assert "46.3 GiB of each Service Engine's 47 GiB" in text  # 570,000 × 40 kB / 50% + 700 MB


def test_a_choice_that_avoids_a_mode_says_so():
    # 5 × 8 vCPU has fewer vCPU than 3 × 16, by more than 15%, and needs ECMP.
    text = unwrapped(run("plan", workload("avi", "tps: 60k, cipher: ec"), "--explain").stdout)
    assert ("only this node size passes without ECMP" in text, "within 15%" in text) == (True, False)


@pytest.mark.parametrize(
    ("nodes", "shares"), [(5, (0.5, 0.625)), (2, (1.25, 2.5)), (1, (2.5, None)), (0, (None, None))]
)
def test_a_checks_utilization(nodes, shares):
    proposed = f"proposed: {{server: {{nodes: {nodes}, vcpu: 4, memory: 2 GiB}}}}"
    cpu = verdict("keycloak", "logins: 75", proposed, top="scenarios: {sale: {scale: 2}}").constraints["cpu"]
    if nodes > 1:
        assert (cpu.utilization, cpu.utilization_after_failure) == shares
    else:  # it holds no load, so the base is the first to fail
        assert (cpu.utilization, cpu.utilization_after_failure) == (shares[0] and shares[0] / 2, None)
    for format in ("table", "markdown", "junit"):
        shown = run("check", "w.yaml", *["--explain"] * (format != "junit"), "-f", format, exits=int(nodes < 5)).stdout
        after = {5: "62%", 2: "250%"}.get(nodes, "No pod is left")
        assert re.search(f"125%.*{after}" if nodes == 2 and format != "junit" else after, shown)


def test_a_node_with_no_memory_to_spare():
    proposed = "proposed: {proxy: {nodes: 2, vcpu: 1, memory: 1 GiB}}"
    assert "no memory free" in verdict("haproxy", "connections: 1", proposed).constraints["memory"].detail


def upgrades(*arguments, **options):
    [role] = sizer.forecast(load(*arguments, **options)).services["app"].roles.values()
    return [(step.month, step.nodes, step.vcpu, step.added_nodes) for step in role.upgrades], role.upgrades_end_month


def test_the_steps_start_from_the_proposal():
    # 10 vCPU, doubling each year, passes 14 in month 6, 21 in month 13, 28 in month 18 and 35 in month 22
    proposed = "proposed: {server: {nodes: 3, vcpu: 7, memory: 2 GiB}}"
    assert upgrades("keycloak", "logins: 150", proposed, top=GROWTH) == (
        [(0, 3, 7, None), (6, 4, 7, 1), (13, 5, 7, 1), (18, 6, 7, 1), (22, 7, 7, 1)], None
    )  # fmt: skip


def test_the_shape_changes_only_when_more_nodes_wont_do():
    # 5 vCPU passes the 6 of four engines in month 4; 20 vCPU then take 3 × 8.
    proposed = "proposed: {service_engine: {nodes: 4, vcpu: 2, memory: 2 GiB}}"
    pin = "pin: {service_engine: {vcpu: 8}}"
    steps, _ = upgrades("avi", "tps: 10k, cipher: ec, ecmp: false", proposed, pin, top=GROWTH)
    assert steps == [(0, 4, 2, None), (4, 2, 8, None), (9, 3, 8, 1), (21, 4, 8, 1)]


def test_steps_end_where_nothing_fits():
    proposed = "proposed: {service_engine: {nodes: 4, vcpu: 36, memory: 8 GiB}}"
    # 100 vCPU passes the 108 of three survivors in month 2.
    assert upgrades("avi", "tps: 50k, cipher: rsa, ecmp: false", proposed, top=GROWTH) == ([(0, 4, 36, None)], 2)
    text = unwrapped(run("forecast", "w.yaml").stdout)
    assert "Month 2 Nothing fits." in text
    assert "53,000 TLS handshakes/s, cipher rsa, ECMP false (in month 1)" in text  # 50,000 × 2 ** (1 / 12)


def test_a_fleet_in_one_zone_is_spread_at_once():
    lines = "policy: {zones: 3, survive: zone}", "proposed: {server: {nodes: 3, vcpu: 4, memory: 2 GiB, zones: 1}}"
    text = unwrapped(run("forecast", workload("keycloak", "logins: 15", *lines)).stdout)
    assert text.startswith("Already undersized: app.")
    assert "Now Change to 3 × 4 vCPU, 2 GiB, spread evenly over 3 zones" in text


def test_an_advised_fleet_has_its_own_warnings():
    proposed = "proposed: {server: {nodes: 2, vcpu: 1, memory: 2 GiB}}"
    assert codes(sizer.forecast(load("keycloak", "logins: 30", proposed)).final.services["app"].warnings) == [
        "extrapolated"
    ]


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_a_forecast_leads_with_the_decision(format):
    top = f"{GROWTH}\nstart: 2027-09\nmachines: {{from: aws, allow: c6i.2xlarge, prices: {{c6i.2xlarge: 250}}}}"
    file = workload("keycloak", "logins: 150", "proposed: {server: {nodes: 3, machine: c6i.2xlarge}}", top=top)
    text = unwrapped(run("forecast", file, "-f", format).stdout).replace("&#39;", "'")
    # 10 vCPU passes 16 in month 9
    headline, load = text.index("First to run out: app, in Jun 2028"), text.index("600 logins/s")
    assert headline < text.index("+1 (+250/mo)") < load
    assert headline < text.index("Add 1 pod, to make 4") < load


def test_totals_from_the_proposals_grow_on_with_a_shorter_period():
    write(
        "w.yaml",
        """
        policy: {survive: none, max_utilization: 100%}
        services:
          a: {profile: keycloak, inputs: {logins: 30}, growth: {rate: 100%, years: 1},
              proposed: {server: {nodes: 1, vcpu: 2, memory: 2 GiB}}}
          b: {profile: keycloak, inputs: {logins: 30}, growth: {rate: 0%, years: 2}}
        """,
    )
    totals = run_json("forecast", "w.yaml")["upgrade_totals"]
    assert [(total["month"], total["vcpu"]) for total in totals] == [(0, 4), (1, 6), (13, 8), (20, 10)]


def test_history_is_drawn_before_the_forecast():
    future = sizer.forecast(sizer.load_workload(REVIEW)).services["login"]
    drawn = plot(future, future.roles["server"], "2026-12")
    past = [float(point.split(",")[0]) for point in drawn.history.split()]
    assert (past[0], past[-1] < drawn.now, drawn.demand.startswith(f"{drawn.now},")) == (LEFT, True, True)
    assert drawn.months[-1][1] == "Dec 2027"


@pytest.mark.parametrize("command", ["plan", "plan -f markdown", "plan -f html", "check", "forecast"])
def test_a_note_is_said_once(command):
    one = {"profile": "nginx", "inputs": {"tps": 1}, "proposed": {"server": {"nodes": 2, "vcpu": 1, "memory": "1 GiB"}}}
    text = unwrapped(
        run(*command.split(), write("w.yaml", {"services": dict.fromkeys("abc", one)}), "--explain").stdout
    )
    assert text.count("the vendor measured a web server") == 1


def test_nearly_idle_rules_are_left_out():
    text = run("plan", workload("avi", "tps: 4k, cipher: ec, throughput: 10 Mbps")).stdout
    assert ("One Service Engine down" in text, "Packets" in text) == (True, False)
