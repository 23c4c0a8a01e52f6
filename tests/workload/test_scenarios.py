import pytest

import sizer
from tests.helpers import load, refusal, role, size, verdict

PEAK = "scenarios: {peak: {scale: 3}}"


def test_one_fleet_holds_them_all_and_the_binding_one_is_named():
    planned = role("secure-gateway", "sessions: 2000", top=PEAK)
    assert (planned.nodes, planned.bound_by_scenario, list(planned.scenarios)) == (7, "peak", ["base", "peak"])


def test_a_scenario_may_relax_the_policy():
    # The base needs 4 survivors of 2 zones, so 8 nodes; the peak 6, with nothing lost
    top = "scenarios: {peak: {scale: 1.5, policy: {survive: none}}}"
    loaded = load("secure-gateway", "sessions: 4000", "policy: {zones: 2, survive: zone}", top=top)
    fleets = [sizer.plan(loaded, scenario=name).services["app"].roles["gateway"] for name in (None, "peak", "base")]
    assert [(each.nodes, each.bound_by_scenario) for each in fleets] == [(8, "base"), (6, "peak"), (8, "base")]


def test_scenarios_may_bind_different_resources():
    top = """
        scenarios:
          rsa: {set: {services.app.inputs.cipher: rsa}}
          idle: {set: {services.app.inputs.connections: 300k}}"""
    # 6,000 / 500 = 12 vCPU on 3 survivors; 24 GB / 3 + 0.9 GB = 8.3 GiB
    assert size(role("avi", "tps: 6k, cipher: ec", top=top)) == (4, 4, 9216)


def test_a_role_that_only_a_scenario_needs_is_planned():
    loaded = load("access-manager", "hits: 1k", top="scenarios: {s: {set: {services.app.inputs.logins: 300}}}")
    assert sizer.plan(loaded).services["app"].roles["identity_server"].nodes == 4


def test_growth_and_scale_multiply():
    assert role("secure-gateway", "sessions: 1000", top=f"{PEAK}\ngrowth: {{rate: 100%, years: 1}}").nodes == 7


@pytest.mark.parametrize(("scale", "nodes"), [("1.304", 4), ("1.305", 5), ("130%", 4), ("2x", 6)])
def test_ways_to_write_a_scale(scale, nodes):
    assert role("secure-gateway", "sessions: 2300", top=f"scenarios: {{s: {{scale: {scale}}}}}").nodes == nodes


def test_check_names_the_scenario_that_fails():
    found = verdict(
        "secure-gateway", "sessions: 2000", "proposed: {gateway: {nodes: 4, vcpu: 4, memory: 1 GB}}", top=PEAK
    )
    assert ([each.scenario for each in found.failures], found.max_scale, found.bound_by_scenario) == (
        ["peak"],
        0.5,
        "peak",
    )


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("policy: {zones: 2}", "can't change zones"),
        ("set: {policy.zones: 2}", "can't change policy.zones"),
        ("set: {services.app.profile: nginx}", "can't change services.app.profile"),
        ("set: {services.app.pin.service_engine.vcpu: 8}", "can't change services.app.pin"),
        ("set: {services.app.inputs.reencrypt: true}", "the deployment input reencrypt"),
        ("set: {services.app.inputs: {reencrypt: true}}", "can't change services.app.inputs"),
        ("set: {services.ap.inputs.tps: 1}", "did you mean 'app'"),
        ("set: {services.app.inputs.tps: lots}", "tps: 'lots' is not a number"),
        ("policy: {survive: zone}", "set zones to 2 or more"),
        ("scale: 0", "zero"),
    ],
)
def test_what_a_scenario_may_not_do(scenario, message):
    said = refusal(load, "avi", "tps: 1k, cipher: ec", top=f"scenarios: {{s: {{{scenario}}}}}")
    assert said.startswith("w.yaml:6:")
    assert message in said


def test_an_unknown_scenario():
    assert "did you mean 'peak'" in refusal(
        sizer.plan, load("secure-gateway", "sessions: 1", top=PEAK), scenario="peek"
    )
