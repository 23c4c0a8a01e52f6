"""A workload that is typed as a profile's name and its values."""

import shlex
from pathlib import Path

import pytest
import yaml
from click.shell_completion import ShellComplete

from sizer.cli.app import app
from sizer.profile.library import Library
from tests.helpers import ROOT, profile, run, run_json, unwrapped, write

AVI = ("avi", "tps=20k", "cipher=ec")


def test_a_line_gives_the_same_json_as_its_file():
    write(
        "access-manager.yaml",
        """
        policy: {zones: 2, survive: zone}
        services:
          access-manager:
            profile: access-manager
            inputs: {logins: 300/s, sessions: 60k, hits: 900}
            pin: {access_gateway: {nodes: 6}}
        """,
    )
    line = "access-manager logins=300/s sessions=60k hits=900 zones=2 survive=zone access_gateway.nodes=6"
    assert run_json("plan", *line.split()) == run_json("plan", "access-manager.yaml")


@pytest.mark.parametrize("name", Library().names)
def test_the_line_that_an_error_offers_plans_as_the_file_that_init_makes_of_it(name):
    offered = run("plan", name, exits=2).stderr.partition("for example: sizer plan ")[2]
    words = shlex.split(offered)
    Path("made.yaml").write_text(run("init", *words).stdout)
    assert run_json("plan", *words)["services"] == run_json("plan", "made.yaml")["services"]


def test_a_pass_says_how_much_more_load_fits():
    # 3 engines are left, and 3 x 8 vCPU x 70% is 16.8 for a load of 10.
    text = run("check", *AVI, "nodes=4", "vcpu=8", "memory=16GiB").stdout
    assert "It has capacity for 68% more load." in text


def test_set_applies_after_the_arguments():
    doubled = run_json("plan", "avi", "tps=10k", "cipher=ec", "--set", "services.avi.inputs.tps=20k")
    assert doubled["totals"] == run_json("plan", *AVI)["totals"]


def test_sites_double_the_total():
    assert run_json("plan", *AVI, "sites=2")["totals"]["vcpu"] == 2 * run_json("plan", *AVI)["totals"]["vcpu"]


def test_a_profile_may_be_a_path():
    path = profile()  # a node takes 100 requests a second
    plan = run_json("plan", path, "requests=350", "survive=none", "max_utilization=100%")
    assert plan["totals"]["nodes"] == 4


def test_a_file_of_the_same_name_wins_and_a_folder_does_not():
    write("avi", "services: {own: {profile: haproxy, inputs: {tps: 100}}}")
    assert list(run_json("plan", "avi")["services"]) == ["own"]
    Path("haproxy").mkdir()
    assert "sizer plan haproxy " in run("plan", "haproxy", exits=2).stderr


def test_a_workload_may_have_an_equals_sign_in_its_name():
    text = "services: {a: {profile: haproxy, inputs: {tps: 1}, proposed: {proxy: {nodes: 2, vcpu: 2, memory: 2 GiB}}}}"
    assert len(run_json("check", write("a.yaml", text), write("env=b.yaml", text))["workloads"]) == 2


def test_memory_is_the_input_of_a_plan_that_has_such_an_input():
    write("generic.yaml", "services: {generic: {profile: generic, inputs: {cpu: 2, memory: 900MiB}}}")
    assert run_json("plan", "generic", "cpu=2", "memory=900MiB") == run_json("plan", "generic.yaml")


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("plan avi tsp=20k", "tsp=20k: unknown key 'tsp' help: did you mean 'tps'?"),
        ("plan avi tps=abc cipher=ec", "tps=abc: tps: 'abc' is not a number"),
        ("init avi tps=abc cipher=ec", "tps=abc: tps: 'abc' is not a number"),
        ("plan avi throughput=5 Gbps", "Gbps: this isn't KEY=VALUE"),
        ("plan avi tps= cipher=ec", "tps=: this isn't KEY=VALUE"),
        ("plan avi tps=1 tps=2 cipher=ec", "tps=2: tps is given twice"),
        ("plan avi tps=1 cipher.ec=100% cipher=rsa", "cipher=rsa: cipher is given twice"),
        ("plan avi tps=1 cipher=ec disk=20GB", "disk=20GB: unknown key 'disk'"),
        ("plan access-manager logins=300 nodes=2", "write identity_server.nodes or access_gateway.nodes"),
        ("check secure-gateway sessions=9 deployment=most-secure nodes=3 vcpu=4 memory=1GiB", "or proxy.nodes"),
        ("check generic cpu=2 memory=1GiB", "inputs.memory for what the service uses, or server.memory"),
        ("check avi tps=20k cipher=ec", "avi: there is no fleet to check"),
    ],
)
def test_a_bad_argument_is_named_above_a_line_to_paste(line, says):
    words = line.split()
    text = unwrapped(run(*words, exits=2).stderr)
    assert says in text
    assert f"for example: sizer {words[0]} {words[1]} " in text


def test_values_after_a_workload_point_to_set():
    path = write("w.yaml", "services: {own: {profile: haproxy, inputs: {tps: 100}}}")
    assert "--set services.NAME.inputs" in run("plan", path, "tps=1", exits=2).stderr


@pytest.mark.parametrize(
    ("words", "typed", "offers"),
    [
        (["plan"], "av", ["avi", "avi-2022", "avi-prod.yaml"]),
        (["check", "avi"], "t", ["tps=", "throughput=", "tcp_connections="]),
        (["init", "avi", "tps=1"], "ci", ["cipher="]),
    ],
)
def test_the_shell_completes_profiles_and_then_their_inputs(words, typed, offers):
    write("avi-prod.yaml", "")
    found = ShellComplete(app, {}, "sizer", "_SIZER_COMPLETE").get_completions(words, typed)
    assert [item.value for item in found] == offers


def line_of(example):
    """Return the arguments that stand for an example, or None if it has more than a line can say."""
    document = yaml.load(example.read_bytes(), yaml.BaseLoader)
    [service, *others] = document["services"].values()
    if others or document.keys() - {"services", "policy"} or service.keys() - {"profile", "inputs", "policy", "pin"}:
        return None
    values = document.get("policy", {}) | service.get("policy", {}) | service["inputs"] | service.get("pin", {})

    def pairs(path, value):
        if isinstance(value, dict):
            return [pair for key, inner in value.items() for pair in pairs([*path, key], inner)]
        return [f"{'.'.join(path)}={value}"]

    return [service["profile"], *pairs([], values)]


EXAMPLES_WITH_A_LINE = [path for path in sorted((ROOT / "examples").glob("*.yaml")) if line_of(path)]


def test_most_products_examples_have_a_line():
    assert len(EXAMPLES_WITH_A_LINE) >= 10


@pytest.mark.parametrize("example", EXAMPLES_WITH_A_LINE, ids=lambda path: path.stem)
def test_an_example_gives_the_same_json_from_its_line(example):
    line = line_of(example)
    [name] = yaml.safe_load(example.read_bytes())["services"]
    write(f"{line[0]}.yaml", example.read_text().replace(f"\n  {name}:\n", f"\n  {line[0]}:\n"))
    assert run_json("plan", *line) == run_json("plan", f"{line[0]}.yaml")
