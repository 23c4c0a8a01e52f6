"""With no flags and no policy, a pass is true and nothing is lost."""

import json
import re
from pathlib import Path

import pytest

import sizer
from tests.deployed.terraform.test_plans import plan_of, read
from tests.helpers import codes, load, profile, refusal, role, run, service, shell, size, verdict, workload, write

PROPOSED = "proposed: {server: {nodes: 9, vcpu: 4, memory: 4 GiB}}"


def test_a_warning_fails_only_its_own_role():
    inputs = "logins: 10, hits: 100, sessions: 1000"
    machines = plan_of(
        {
            f"aws_instance.{name}[{n}]": {
                "instance_type": "r6i.2xlarge",
                "instance_market_options": [{"market_type": market}],
            }
            for name, market in (("a", "spot"), ("b", None))
            for n in range(3)
        }
    )
    proposed = "proposed: {identity_server: {terraform: aws_instance.a}, access_gateway: {terraform: aws_instance.b}}"
    roles = sizer.check(load("access-manager", inputs, proposed), against=machines).workloads[0].services["app"].roles
    assert {name: [one.constraint for one in found.failures] for name, found in roles.items()} == {
        "identity_server": ["capacity-at-risk"],
        "access_gateway": [],
    }
    assert "accept: [capacity-at-risk]" in run("check", "w.yaml", "--against", machines, exits=1).stdout


@pytest.mark.parametrize(
    ("top", "at", "has_ended"),
    [
        ("start: 2025-11\ngrowth: {rate: 5%, years: 1}", None, True),
        ("start: 2025-12\ngrowth: {rate: 5%, years: 1}", None, False),
        ("start: 2025-12\ngrowth: {rate: 5%, years: 1}", 0, False),
        ("start: 2024-01\ngrowth: {rate: 5%, years: 1}", 36, False),
        ("start: 2020-01", None, False),
    ],
)
def test_a_growth_period_ends(top, at, has_ended):
    assert sizer.check(load("keycloak", "logins: 45", PROPOSED, top=top), at=at).ok != has_ended


@pytest.mark.parametrize("output", ["w.yaml", "p.yaml", "m.csv", "link.yaml"])
def test_output_never_replaces_a_file_that_was_read(output):
    write("m.csv", "name,vcpu,memory_mib\nsmall,2,4096\n")
    workload(profile(), "requests: 1", "machines: {from: m.csv}")
    Path("link.yaml").symlink_to("p.yaml")
    before = Path(output).read_bytes()
    assert "would overwrite an input" in run("plan", "w.yaml", "-o", output, exits=2).stderr
    assert Path(output).read_bytes() == before


def test_nor_one_on_stdin():
    before = Path(workload("keycloak", "logins: 1")).read_bytes()
    assert (shell("sizer plan - -o w.yaml < w.yaml").returncode, Path("w.yaml").read_bytes()) == (2, before)


@pytest.mark.parametrize("formula", ["a / a * 5/s", "a * (1/s / a)", "10/s * a / a"])
def test_nothing_is_divided_by_zero(formula):
    assert "divides by zero" in refusal(load, "keycloak", f"logins: =1/s + {formula}", top="let: {a: 0}")


def test_a_fall_is_limited_apart_from_a_rise():
    """Eleven gateways become six, which is 45% fewer."""
    old, new = (load("secure-gateway", f"sessions: {n}k", file=f"{n}.yaml") for n in (10, 5))
    assert [sizer.diff(old, new, max_decrease=limit).exceeded for limit in ("45%", "46%")] == [
        ["vcpu", "memory_mib"],
        [],
    ]
    assert sizer.diff(new, old, max_decrease="0%").ok


@pytest.mark.parametrize(
    ("values", "entry", "outcome"),
    [
        ({}, "attributes: {vcpu: cpu_count, memory_mib: ram}", 1),
        (
            {"pool": [{"node_count": 3}]},
            "attributes: {vcpu: cpu_count, memory_mib: ram}",
            "pool[0].node_count may count",
        ),
        ({"replicas": 3}, "attributes: {vcpu: cpu_count, memory_mib: ram, nodes: replicas}", 3),
        ({}, "machine: c6i.large", "doesn't know how many nodes"),
        ({}, "machine: c6i.large, nodes: 4", 4),
        ({}, "attributes: {vcpu: cpu_count, memory_mib: ram, zone: rack}", "rack is not set"),
    ],
)
def test_a_resource_of_an_unknown_type(values, entry, outcome):
    arguments = f"our_thing.x, {entry}", plan_of({"our_thing.x": {"cpu_count": 2, "ram": 2048, **values}})
    assert outcome in refusal(read, *arguments) if isinstance(outcome, str) else read(*arguments).nodes == outcome


def test_a_plan_of_another_major_version():
    assert "format_version is 2" in refusal(read, "a.b", plan_of({"a.b": {}}, format_version="2.0"))


@pytest.mark.parametrize(("policy", "nodes"), [({"target_value": 70}, 9), ({"target_value": 71}, 1)])
def test_a_groups_scaling_policy_has_a_target_too(policy, nodes):
    policy["predefined_metric_specification"] = [{"predefined_metric_type": "ASGAverageCPUUtilization"}]
    plan = plan_of(
        {
            "aws_autoscaling_group.x": {"name": "x", "min_size": 1, "max_size": 9},
            "aws_autoscaling_policy.p": {"autoscaling_group_name": "x", "target_tracking_configuration": [policy]},
        }
    )
    entry = "aws_autoscaling_group.x, machine: c6i.large, count: ceiling"
    assert read(entry, plan, "policy: {max_utilization: 70%}").nodes == nodes


def test_an_engines_cache_takes_memory_from_connections():
    """(4,000 − 700) MB × 50% / 40 kB is 41,250 connections, and with a tenth of 4,000 kept back, 36,250."""
    fleet = "proposed: {{service_engine: {{nodes: 2, vcpu: 2, memory: 4 GiB, settings: {{app_cache_percent: {}}}}}}}"
    assert [verdict("avi", "connections: 10k", fleet.format(share)).max_scale for share in (0, 10)] == [4.125, 3.625]


def test_maxconn_has_the_headroom_and_pbkdf2_its_own_rate():
    pinned = ("pin: {proxy: {nodes: 3}}", "policy: {max_utilization: 50%}")
    assert role("haproxy", "connections: 40k, http_connections: 10k", *pinned).settings["maxconn"] == "50000"
    assert role("keycloak", "logins: 80, password_hashing: pbkdf2").required.vcpu == 10


def test_a_machine_of_another_architecture_is_named_and_no_scenario_is_blamed():
    top = "scenarios: {rush: {scale: 2}}"
    file = workload("avi", "requests: 1", "machines: {from: aws, allow: [c7g.large]}", top=top)
    assert "the architecture of c7g.large is arm64" in run("plan", file, exits=3).stderr
    found = verdict("avi", "requests: 1", "proposed: {service_engine: {nodes: 2, machine: c7g.large}}", top=top)
    assert ([(one.constraint, one.scenario) for one in found.failures], found.bound_by_scenario) == (
        [("architecture", None)],
        None,
    )


def test_a_machine_list_may_lack_a_price_but_not_hide_its_period():
    write("m.csv", "name,vcpu,memory_mib,price\nsmall,2,4096,n/a\nlarge,4,8192,20\n")
    planned = service("keycloak", "logins: 15", "machines: {from: m.csv}", "policy: {optimize: cost}")
    assert (size(planned.roles["server"]), codes(planned.warnings)) == ((2, 4, 8192), ["unpriced-machines"])
    write("m.csv", "name,vcpu,memory_mib,price (cents)\nlarge,4,8192,20\n")
    assert "doesn't understand '(cents)'" in refusal(load, "keycloak", "logins: 15", "machines: {from: m.csv}")


@pytest.mark.parametrize(
    ("command", "formats"),
    [("plan", "table json tfvars hcl markdown csv html"), ("check", "table json markdown github junit"),
     ("forecast", "table json markdown csv html"), ("diff w.yaml", "table json markdown")],
)  # fmt: skip
def test_no_control_character_or_runners_command_reaches_any_output(command, formats):
    odd = json.dumps("a\x1b[31m\r\x07\x9b\u202e\t##[error]")
    write("m.csv", "name,vcpu,memory_mib\nb\x1b[31m\x07,4,4096\n")
    top = f"name: {odd}\nscenarios: {{{odd}: {{scale: 2}}}}\nmachines: {{from: m.csv}}"
    workload("keycloak", "logins: 400", PROPOSED, name=odd, top=top)
    for format in formats.split():
        result = run(*command.split(), "w.yaml", "-f", format, exits=int(command == "check"))
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|##\\[", result.output), format
        assert format != "json" or odd[1:-1] in json.dumps(json.loads(result.stdout))


def test_failures_are_annotated_before_anything_else():
    workload("keycloak", "logins: 400", PROPOSED.replace("9", "40"), name="a")  # passes, with a warning
    workload("keycloak", "logins: 400", PROPOSED.replace("9", "5"), name="b", file="x.yaml")
    lines = run("check", "w.yaml", "x.yaml", "-f", "github", exits=1).stdout.splitlines()
    assert lines[0].startswith("::error file=x.yaml") and lines[1].startswith("::warning file=w.yaml")
