"""Inputs that nobody knows exactly, against closed forms and plain random draws."""

import csv
import io
import json
import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sizer
from sizer import limits
from sizer.engine.judge import Judge
from sizer.engine.sampled import EVERY_SAMPLE, Batches, in_samples
from sizer.engine.strategies import strategies_of
from sizer.engine.uncertainty import shortfalls
from sizer.model.fleet import Pin
from sizer.profile.library import Library
from tests.helpers import (
    NO_SPARE,
    PROFILES,
    ROOT,
    load,
    refusal,
    role,
    run,
    service,
    size,
    unwrapped,
    verdict,
    workload,
    write,
)

NORMAL = NormalDist()
Z95 = NORMAL.inv_cdf(0.95)
PODS = "pin: {server: {vcpu: 2}}"  # each takes 30 logins a second
every_profile = pytest.mark.parametrize("name", PROFILES)


def pods(nodes):
    return f"proposed: {{server: {{nodes: {nodes}, vcpu: 2, memory: 2 GiB}}}}"


def deviation(low, high):
    return math.log(high / low) / 2 / Z95


@pytest.mark.parametrize("count", [*range(1, 9), limits.RANGES])
@pytest.mark.parametrize("widths", [[2] * 12, [4, 1.5, 3, 2, 1.2, 5, 2.5, 1.8, 2, 3, 1.1, 2]], ids=["alike", "unlike"])
def test_a_product_of_ranges_is_lognormal(count, widths):
    widths = widths[:count]
    lets = ", ".join(f"r{index:02}: 1 to {width}" for index, width in enumerate(widths))
    formula = "=3000/s" + "".join(f" {'**/'[index % 3]} r{index:02}" for index in range(count))
    median = 3000 * math.prod(width ** (-0.5 if index % 3 == 2 else 0.5) for index, width in enumerate(widths))
    logins = NormalDist(math.log(median), math.hypot(*(deviation(1, width) for width in widths)))
    for share in (0.6, 0.9):
        nodes = round(math.exp(logins.inv_cdf(share)) / 30)
        found = verdict("keycloak", f"logins: {formula}", NO_SPARE, pods(nodes), top=f"let: {{{lets}}}")
        assert found.chance == pytest.approx(logins.cdf(math.log(30 * nodes)), abs=0.01)


def test_a_sum_a_mix_and_a_tier_against_a_million_random_draws():
    normal = np.random.default_rng(1).standard_normal((4, 1_000_000))
    staff, guests, sessions = (
        math.sqrt(low * high) * np.exp(deviation(low, high) * scores)
        for (low, high), scores in zip([(100, 300), (50, 250), (150_000, 450_000)], normal, strict=False)
    )
    odds = math.sqrt(1 / 9 * 6 / 4) * np.exp(deviation(1 / 9, 6 / 4) * normal[3])
    # A form-fill login costs 700 / 350 plain ones. Four nodes are the tiers up to 500 logins and 400,000 sessions.
    holds = ((staff + guests) * (1 + odds / (1 + odds)) < 500) & (sessions <= 400_000)
    found = verdict(
        "access-manager",
        "logins: =staff + guests, sessions: 150k to 450k, login_type: {form-fill: 10% to 60%, basic: rest}",
        "proposed: {identity_server: {nodes: 4, vcpu: 4, memory: 32 GiB}}",
        top="let: {staff: 100/s to 300/s, guests: 50/s to 250/s}",
    )
    assert 0.5 < holds.mean() < 0.8
    assert found.chance == pytest.approx(holds.mean(), abs=0.01)


def test_the_fleets_for_each_confidence_and_the_draw_that_decides():
    """The median is 200 and the deviation ln 2 / 1.645, so 50%, 90% and 99% are 200, 343.2 and 533 a second."""
    planned = role("keycloak", "logins: 100 to 400", PODS)
    assert {percent: fleet.nodes for percent, fleet in planned.by_confidence.items()} == {
        "50%": 8,
        "90%": 13,
        "99%": 19,
    }
    assert planned.required.vcpu == pytest.approx(343.2 / 15, abs=0.02)
    short = verdict("keycloak", "logins: 100 to 400", pods(11))
    assert (short.max_scale, short.smallest_change.nodes * short.smallest_change.vcpu) == (0.874, 26)  # 300 / 343.2
    assert "CPU reaches 114% of each " in short.failures[0].message  # 343.2 / 300


def test_ranges_are_ranked_by_their_share_of_the_variance():
    """The logs' deviations are as 1, 3 and 2, so their variances are 1, 9 and 4 of 14."""
    planned = role("keycloak", "logins: =a * b * c / 1 s", top="let: {a: 1 to 2, b: 10 to 80, c: 1 to 4}")
    assert [(cause.path, cause.range) for cause in planned.spread] == [
        ("let.b", "10 to 80"), ("let.c", "1 to 4"), ("let.a", "1 to 2"),
    ]  # fmt: skip
    assert [cause.share for cause in planned.spread] == pytest.approx([9 / 14, 4 / 14, 1 / 14], abs=0.02)


def test_inputs_that_name_one_let_move_together():
    together = role("keycloak", "logins: =busy, refreshes: =busy * 8", PODS, top="let: {busy: 50/s to 200/s}")
    apart = role("keycloak", "logins: 50 to 200, refreshes: 400 to 1600", PODS)
    assert apart.nodes < together.nodes == 13  # eight refreshes cost one login, so this is 100 to 400 logins


def test_a_fleet_must_hold_every_scenario_at_once():
    top = "let: {other: 100/s to 400/s}\nscenarios: {odd: {set: {services.app.inputs.logins: =other}}}"
    assert verdict("keycloak", "logins: 100 to 400", pods(13), top=top).chance == pytest.approx(0.9185**2, abs=0.005)


def test_uncertain_growth_runs_out_where_the_chance_is_lost():
    """At 90%, a year's growth is 1.241 × e^(1.2816 × 0.0733) = 1.363. 100 a second pass 150 after 15.7 months."""
    loaded = load("keycloak", "logins: 100", PODS, pods(6), top="growth: {rate: 10% to 40%, years: 2}")
    server = sizer.forecast(loaded).services["app"].roles["server"]
    assert server.runs_out_month == 16
    assert [(step.month, step.nodes) for step in server.steps] == [(0, 5), (8, 6), (16, 7), (23, 8)]
    assert server.band[12] == pytest.approx((1.130, 1.363), abs=0.01)
    assert server.proposed_capacity == 1.5


def test_memory_and_disk_are_the_least_that_keep_the_chance():
    """At 90%, a range from 1 to 4 is 3.432. So 343,200 logins a day of 13 kB for 180 days are 803 GB."""
    assert role("access-manager", "daily_logins: 100k to 400k").disk_gb in (803, 804)
    inputs = "connections: 100k to 400k"
    assert size(role("haproxy", inputs)) == size(role("haproxy", "connections: 343200"))


def test_a_deadline_is_met_at_the_confidence():
    policy = "policy: {reconnect_within: 5 s}"
    pin = "pin: {proxy: {vcpu: 1}}"
    planned = role("haproxy", "tps: 1000, connections: 100k to 400k", policy, pin)
    exact = role("haproxy", "tps: 1000, connections: 343200", policy, pin)
    assert (planned.nodes, planned.bound_by, planned.reconnect.seconds) == (
        exact.nodes, "reconnect", exact.reconnect.seconds,
    )  # fmt: skip


def test_machines_are_chosen_at_the_confidence():
    machines = "machines: {from: aws, allow: [c6i.xlarge, c6i.2xlarge, c6i.4xlarge]}"
    planned, exact = role("keycloak", "logins: 100 to 400", machines), role("keycloak", "logins: 343.2", machines)
    assert (planned.nodes, planned.machine) == (exact.nodes, exact.machine)


def test_a_role_that_only_some_draws_need_is_planned():
    loaded = load("access-manager", "logins: 10, daily_logins: '=max(0, a - 300)'", top="let: {a: 100 to 400}")
    assert "analytics_server" in sizer.plan(loaded).services["app"].roles


def test_nothing_fits_at_the_confidence():
    with pytest.raises(sizer.NoFitError, match=r"its chance of passing is 83\.\d%, under 90%"):
        role("keycloak", "logins: 100 to 400", "pin: {server: {nodes: 11, vcpu: 2}}")


def test_too_many_ranges():
    names = [f"r{index}" for index in range(limits.RANGES + 1)]
    top = f"let: {{{', '.join(f'{name}: 1 to 2' for name in names)}}}"
    assert f"limit of {limits.RANGES}" in refusal(load, "keycloak", f"logins: =1/s * {' * '.join(names)}", top=top)


def test_a_to_a_is_a():
    ranged = role(
        "avi", "tps: 9k to 9000, cipher: {rsa: 30% to 30%, ec: rest}", top="growth: {rate: 5% to 5%, years: 2}"
    )
    assert ranged == role("avi", "tps: 9k, cipher: {rsa: 30%, ec: 70%}", top="growth: {rate: 5%, years: 2}")
    assert ranged.chance is None


def test_every_format_gives_the_chance():
    file = workload("keycloak", "logins: 100 to 400", PODS, pods(13))
    formats = {"plan": "table markdown html", "check": "table markdown github junit", "forecast": "table markdown html"}
    for command, listed in formats.items():
        for format in listed.split():
            assert "91.8%" in run(command, file, "-f", format, *["--explain"] * (command == "forecast")).stdout, (
                command,
                format,
            )
    for command in ("plan", "forecast"):
        assert next(csv.DictReader(io.StringIO(run(command, file, "-f", "csv").stdout)))["chance"].startswith("0.918")
    assert "<polygon" in run("forecast", file, "-f", "html").stdout
    said = unwrapped(run("diff", workload("keycloak", "logins: 200", PODS, file="old.yaml"), file).stdout)
    assert "logins 200/s 100/s to 400/s" in said
    assert "none → 91.8%" in said


def test_the_example():
    """At 90%: 354,000 sessions with headroom, in the tier of four nodes; 6,380 / 1,000 / 70% = 9.1 gateways."""
    loaded = sizer.load_workload(ROOT / "examples" / "head-count.yaml")
    services = sizer.plan(loaded).services
    assert [size(one) for one in services["sso"].roles.values()] == [(4, 4, 32768)] * 2
    assert services["gateway"].roles["gateway"].nodes == 11
    assert sizer.check(loaded).ok


# Properties, over every bundled profile

RANGES = {
    "size": "{} MB to {} MB",
    "vcpu": "{}0m to {}0m",
    "rate": "{0} to {1}",
    "count": "{0}0 to {1}0",
    "bandwidth": "{0} Mbps to {1} Mbps",
}
TRAFFIC = {"memory": "1 GiB to 2 GiB", "share": "20% to 70%", "size": "500 B to 20 kB"}


@st.composite
def services(draw, name):
    inputs = Library().load(name).inputs
    demands = sorted(key for key, input in inputs.items() if input.is_demand and key != "logouts")
    given = {}
    for key in draw(st.lists(st.sampled_from(demands), min_size=1, max_size=3, unique=True)):
        low = draw(st.integers(1, 3000))
        text = RANGES[inputs[key].kind].format(low, low * draw(st.integers(2, 5)))
        given[key] = {inputs[key].keys[0]: text} if inputs[key].keys else text
    for key, input in inputs.items():
        if input.kind == "mix":
            given[key] = {input.keys[0]: "10% to 60%", input.keys[-1]: "rest"}
        elif input.nature == "traffic" and input.kind in TRAFFIC:
            given[key] = TRAFFIC[input.kind]
    policy = {
        "zones": 3,
        "survive": draw(st.sampled_from(["zone", "node"])),
        "max_utilization": "70%",
        "confidence": f"{draw(st.integers(50, 95))}%",
        "reconnect_within": draw(st.sampled_from(["5 s", "none"])),
    }
    return {"profile": name, "inputs": given, "policy": policy, "growth": {"rate": "0% to 30%", "years": 1}}


def loaded(service, **options):
    whole = {
        "policy": service["policy"],
        "services": {"app": {key: service[key] for key in service.keys() - {"policy"}}},
    }
    whole["services"]["app"]["accept"] = ["no-effect"] * service["profile"].startswith("avi")  # for its plain clients
    return sizer.load_workload(write("w.yaml", json.dumps(whole, **options)))


def planned(service, **options):
    try:
        return sizer.plan(loaded(service, **options)).services["app"].roles
    except sizer.NoFitError:
        return assume(False)


@every_profile
@settings(max_examples=2)
@given(data=st.data())
def test_a_plan_passes_its_own_check_and_is_the_least(name, data):
    service = data.draw(services(name))
    roles = planned(service)
    for fewer in (0, 3):
        proposed = {
            key: {"nodes": max(0, one.nodes - fewer), "vcpu": one.vcpu, "memory_mib": one.memory_mib}
            | ({"disk": f"{one.disk_gb} GB"} if one.disk_gb else {})
            for key, one in roles.items()
        }
        for key, found in (
            sizer.check(loaded(service | {"proposed": proposed})).workloads[0].services["app"].roles.items()
        ):
            assert found.ok == (found.max_scale is None or found.max_scale >= 1) == (not fewer)
            assert fewer or found.chance == roles[key].chance


@settings(max_examples=5)
@given(data=st.data(), name=st.sampled_from(PROFILES))
def test_the_order_of_keys_changes_nothing_and_more_confidence_takes_no_fewer_nodes(name, data):
    service = data.draw(services(name))
    service["pin"] = {key: {"vcpu": 4} for key, one in Library().load(name).roles.items() if not one.singleton}
    roles = planned(service, sort_keys=True)
    assert planned(service | {"inputs": dict(sorted(service["inputs"].items(), reverse=True))}) == roles
    for one in roles.values():
        counts = [fleet.nodes if fleet else math.inf for fleet in one.by_confidence.values()]
        assert counts == sorted(counts)
        assert counts[0] <= one.nodes <= counts[-1]


@every_profile
@settings(max_examples=4)
@given(data=st.data())
def test_floats_in_batches_agree_with_exact_arithmetic(name, data):
    whole = loaded(data.draw(services(name)))
    for strategy in strategies_of(whole.services["app"]):
        judge = strategy.judge
        assume(fleet := strategy.judged_by(Judge(judge.problem, judge.cases)).search(Pin()).best)
        exact = [bool(shortfalls(in_samples(judge.problem, row), fleet)) for row in range(48)]
        assert Batches(judge.problem, EVERY_SAMPLE[:48]).failing(fleet).tolist() == exact


@pytest.mark.parametrize(("refreshes", "warns"), [("100 to 450", False), ("100 to 600", True)])
def test_a_warning_counts_where_it_applies_at_the_confidence(refreshes, warns):
    """They were tested up to 435/s. The 90th percentiles are 381 and 492, though logins set the size."""
    found = service("keycloak", f"logins: 20 to 250, refreshes: {refreshes}")
    assert any("refreshes were tested" in warning.message for warning in found.warnings) == warns


def test_a_setting_that_caps_a_range_lets_the_plan_pass_its_own_check():
    file = workload("haproxy", "tps: 5k to 20k, connections: 1k to 50k")
    run("plan", file, "-f", "tfvars", "-o", "sizing.json")
    assert run("check", file, "--against", "sizing.json").stdout.startswith("PASS")
