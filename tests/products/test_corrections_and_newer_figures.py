"""Expected values are from the vendors' pages, or worked out beside them."""

from fractions import Fraction

import pytest

import sizer
from tests.helpers import NO_SPARE, codes, load, refusal, role, run, service, unwrapped, verdict, workload, write


def notes(*arguments):
    return " ".join(note.message for note in service(*arguments).notes)


@pytest.mark.parametrize("profile", ["avi", "avi-2022"])
@pytest.mark.parametrize(
    ("inputs", "most", "node"),
    [
        ("connection_memory: 90%, tcp_connections", 306_000, "vcpu: 1, memory: 4 GB"),
        ("connections", 8_750, "vcpu: 8, memory: 2 GB"),
    ],
)
def test_avis_table_of_connections(profile, inputs, most, node):
    proposed = f"proposed: {{service_engine: {{nodes: 1, {node}}}}}"
    assert [verdict(profile, f"{inputs}: {n}", proposed, NO_SPARE).ok for n in (most, most + 1)] == [True, False]


@pytest.mark.parametrize("profile", ["avi", "avi-2022"])
def test_avis_settings_are_whole_numbers_and_still_hold(profile):
    file = workload(
        profile, "connections: 50k, connection_memory: 33.3%", "pin: {service_engine: {memory: 6.0001 GiB}}"
    )
    settings = sizer.plan(sizer.load_workload(file)).services["app"].roles["service_engine"].settings
    assert (settings["connection_memory_percentage"], settings["memory_per_se"]) == ("34", "6145")
    assert all(text.isdigit() for text in settings.values())
    run("check", file, "--against", "-", stdin=run("plan", file, "-f", "tfvars").stdout)


def test_on_a_cloud_avis_size_is_its_flavor():
    engine = role("avi", "requests: 1k", "machines: {from: aws, allow: c6i.xlarge}")
    assert engine.settings["instance_flavor"] == "c6i.xlarge"


def test_avi_2022_takes_all_of_avis_names_and_avi_points_to_it():
    old, new = (load(name, "requests: 1").services["app"].profile for name in ("avi", "avi-2022"))
    assert all(set(input.spellings) <= set(new.inputs[name].spellings) for name, input in old.inputs.items())
    assert {rule.name for rule in old.roles["service_engine"].rules} <= {
        rule.name for rule in new.roles["service_engine"].rules
    }
    assert ["avi-2022" in notes(name, "requests: 1") for name in ("avi", "avi-2022")] == [True, False]


@pytest.mark.parametrize(
    ("vcpu", "inputs", "most"),
    [
        (1, "cipher: rsa, tps: {}", 750), (1, "cipher: ECDHE-ECDSA-AES256-SHA, tps: {}", 2000),
        (1, "requests: {}", 50_000),
        (1, "throughput: {} Mbps", 1000), (1, "http_throughput: {} Mbps", 5000), (64, "cipher: rsa, tps: {}", 40_000),
        (64, "requests: {}", 175_000), (64, "throughput: {} Mbps", 7000), (64, "http_throughput: {} Mbps", 7000),
        (64, "packet_size: 750 B, throughput: {} Mbps", 3500),
    ],
)  # fmt: skip
def test_each_figure_of_2022_exactly_fills_one_engine(vcpu, inputs, most):
    pin = f"pin: {{service_engine: {{vcpu: {vcpu}}}}}"
    assert [role("avi-2022", inputs.format(n), pin, NO_SPARE).nodes for n in (most, most + 1)] == [1, 2]


def test_64_engines():
    assert role("avi-2022", "throughput: 441 Gbps").nodes == 64
    run("plan", workload("avi-2022", "throughput: 442 Gbps"), exits=3)


@pytest.mark.parametrize(
    ("plugins", "cells"),
    {
        "none": (135_319, 133_140), "rate-limit": (113_803, 111_321),
        "key-auth": (100_305, 96_259), "basic-auth": (96_306, 92_041),
    }.items(),
)  # fmt: skip
def test_each_kong_cell_fills_one_node(plugins, cells):
    for routes, cell in zip((1, 100), cells, strict=True):
        inputs = f"plugins: {plugins}, routes: {routes}, requests: "
        assert [
            role("kong", f"{inputs}{n}", NO_SPARE, "pin: {gateway: {vcpu: 16}}").nodes for n in (cell, cell + 1)
        ] == [1, 2]


@pytest.mark.parametrize(("inputs", "pin"), [("routes: 101", "vcpu: 16"), ("routes: 1", "vcpu: 32")])
def test_kong_warns_past_what_was_measured(inputs, pin):
    assert codes(service("kong", f"requests: 1k, {inputs}", f"pin: {{gateway: {{{pin}}}}}").warnings) == [
        "extrapolated"
    ]


def test_keycloaks_own_manifest_passes_and_a_plan_keeps_1250_mib():
    def holds(profile, mib):
        return verdict(profile, "logins: 1", f"proposed: {{server: {{nodes: 2, vcpu: 2, memory: {mib} MiB}}}}").ok

    assert (holds("keycloak", 1193), holds("keycloak", 1192), role("keycloak", "logins: 1").memory_mib) == (
        True,
        False,
        1250,
    )
    write(
        "ours.yaml",
        "name: ours\nextends: keycloak\nsources: {a: {title: A}}\nfigures: {pod_memory: {value: 900 MiB, per: node}}",
    )
    assert (holds("ours.yaml", 899), role("ours.yaml", "logins: 1").memory_mib) == (False, 900)


def test_what_haproxy_says_of_itself():
    assert "sized as RSA-2048" in notes("haproxy", "tps: 1")
    assert "for the whole service" in unwrapped(run("profiles", "show", "haproxy").stdout)


def test_the_appliance_without_persistence():
    assert [
        role("access-manager-appliance", f"logins: 140, sticky: {flag}").required.vcpu for flag in (True, False)
    ] == [8, 16]


def test_access_managers_console_and_open_files():
    assert "Administration Consoles is from Access Manager Performance and Sizing Guidelines, A.1.2" in notes(
        "access-manager", "logins: 1"
    )
    assert role("access-manager", "logins: 1").settings["open_files"] == "16384"


@pytest.mark.parametrize("rate", ["3.3333333333333335%", "0.123456789012345678901234567%", "1% to 3.3333333333333335%"])
def test_a_long_rate_over_50_years(rate):
    planned = service("haproxy", "tps: 100, requests: 1000", top=f"growth: {{rate: {rate}, years: 50}}")
    if " to " not in rate:
        assert planned.growth_factor == pytest.approx(float((1 + Fraction(rate[:-1]) / 100) ** 50), rel=1e-11)
    assert planned.roles["proxy"].nodes == 2


@pytest.mark.parametrize("operation", [sizer.plan, sizer.check, sizer.forecast])
def test_a_workloads_number_is_blamed_on_the_workload(operation):
    proposed = "proposed: {server: {nodes: 2, vcpu: 1, memory: 1 GiB}}"
    loaded = load("nginx", "requests: 1e18, reply_size: 1e18 B", proposed, top="scenarios: {a: {scale: 1e18}}")
    assert refusal(operation, loaded).startswith("w.yaml:3:3: the inputs of app")
