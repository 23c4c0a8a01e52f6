"""Services that are sized by what they use, their prices, and today's fleet beside the plan."""

import csv
from pathlib import Path

import pytest

import sizer
from tests.helpers import codes, load, profile, refusal, role, run, run_json, service, size, verdict, workload, write

PRICES = "prices: {vcpu: 25, memory_gib: 3}"
ONE_VCPU = "pin: {server: {vcpu: 1}}"
ANY_COUNT = "policy: {may_change: count}"
BY_ADDRESS = "proposed: {server: {kubernetes: Deployment/app}}"


def today(nodes, vcpu=1, memory="1 GiB"):
    return f"proposed: {{server: {{nodes: {nodes}, vcpu: {vcpu}, memory: {memory}}}}}"


def deployment(requests="cpu: 1, memory: 1Gi", spec="replicas: 30"):
    pod = f"template: {{spec: {{containers: [{{name: app, resources: {{requests: {{{requests}}}}}}}]}}}}"
    return write("m.yaml", f"apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: app}}\nspec: {{{spec}, {pod}}}\n")


@pytest.mark.parametrize("vcpu", [0.05, 0.3, 48])
def test_any_size_may_be_pinned_or_proposed(vcpu):
    assert service("generic", "cpu: 1", f"pin: {{server: {{vcpu: {vcpu}}}}}").warnings == []
    run("check", workload("generic", "cpu: 1", today(30, vcpu)), "--strict")


def test_another_profile_may_list_fractional_sizes():
    file = profile(rules="cpu: {load: requests / rate / node.vcpu}")
    write(file, Path(file).read_text().replace("vcpu: 2,", "vcpu: 500m,"))
    assert size(role(file, "requests: 120")) == (4, 0.5, 4096)  # 1.2 vCPU on three, and a spare


def test_memory_that_is_left_out_is_never_given_a_size():
    file = workload("generic", "cpu: 2", ONE_VCPU)
    assert "isn't sized or judged" in run("plan", file).stdout
    run("plan", file, "-o", "p.tfvars.json")
    assert run_json("plan", file)["services"]["app"]["roles"]["server"]["memory_mib"] is None
    run("check", file, "--against", "p.tfvars.json")
    run(
        "diff",
        file,
        workload("generic", "cpu: 2, memory: 1 GiB", ONE_VCPU, file="new.yaml"),
        "--max-increase",
        "50%",
        exits=1,
    )
    run("check", "new.yaml", "--against", "p.tfvars.json", exits=1)
    assert size(role("generic", "cpu: 2", ONE_VCPU, today(3, memory="5 GiB"))) == (3, 1, 5120)


def test_a_pod_needs_a_memory_request_only_where_memory_is_judged():
    assert verdict("generic", "cpu: 2", BY_ADDRESS, against=deployment("cpu: 1")).ok
    [failure] = verdict("generic", "cpu: 2, memory: 1 GiB", BY_ADDRESS, against="m.yaml").failures
    assert (failure.constraint, failure.shortfall) == ("memory", 1178)  # 1,024 MiB × 1.15


@pytest.mark.parametrize(("vcpu", "planned"), [(0.25, 1), (1, 1), (3, 2), (4, 4)])
def test_a_plan_and_a_fix_stay_within_todays_size(vcpu, planned):
    options = {"top": "policy: {optimize: nodes, may_change: count}"}
    assert role("generic", "cpu: 64", today(2, vcpu), **options).vcpu == planned
    assert verdict("generic", "cpu: 64", today(6, vcpu), **options).smallest_change.vcpu <= max(vcpu, 1)


def test_the_least_cost_weighs_memory():
    """Two of 1 vCPU cost 2 × (25 + 24). The least vCPU is eleven of 0.1, which cost 11 × (2.5 + 24)."""
    planned = role("generic", "cpu: 1, memory: 8 GiB, memory_margin: 0%", top=f"{PRICES}\npolicy: {{optimize: cost}}")
    assert (planned.nodes, planned.vcpu, planned.monthly_cost) == (2, 1, 98)
    assert "add `prices:" in refusal(role, "generic", "cpu: 1", top="policy: {optimize: cost}")
    assert "w.yaml:6" in refusal(role, "generic", "cpu: 1", top="prices: {vcpu: 25}")


def test_a_machine_is_never_priced_by_its_vcpu():
    assert role("generic", "cpu: 1", top=f"{PRICES}\nmachines: {{from: aws, allow: [c6i.large]}}").monthly_cost is None


@pytest.mark.parametrize(
    ("proposed", "prices", "action", "change"),
    [
        (today(10), PRICES, "decrease", -28),  # exactly 10% less
        (today(9, memory="2 GiB"), PRICES, "keep", 0),  # 252 against 279 is 9.7% less
        (today(9, memory="2 GiB"), "", "decrease", None),
        (today(9, 1, "1 GiB"), "", "keep", None),
        (today(5, 2, "1 GiB"), "", "increase", None),  # it passes, but misses the pin
        (today(8), PRICES, "increase", 28),
    ],
)
def test_the_action(proposed, prices, action, change):
    current = role("generic", "cpu: 8, memory: 890 MiB", ONE_VCPU, proposed, ANY_COUNT, top=prices).current
    assert (current.action, current.monthly_change, current.ok) == (action, change, proposed != today(8))


def test_a_fleet_that_only_a_warning_fails_is_kept_and_fails_no_plan():
    file = workload("generic", "cpu: 20", ONE_VCPU, BY_ADDRESS, top=PRICES)
    arguments = ("plan", file, "--against", deployment(spec="replicas: 30, strategy: {type: Recreate}"), "--strict")
    current = run_json(*arguments)["services"]["app"]["roles"]["server"]["current"]
    assert (current["ok"], current["action"], current["monthly_change"]) == (False, "keep", 0)
    assert "Warning (today): with the strategy Recreate" in run(*arguments).stdout


@pytest.mark.parametrize(
    ("proposed", "requests", "cause"),
    [
        (BY_ADDRESS.replace("}}", ", container: other}}"), "cpu: 1", "unknown container"),
        (BY_ADDRESS.replace("/app", "/other"), "cpu: 1", "matches nothing"),
        ("proposed: {server: {terraform: a.b}}", "cpu: 1", "pass --against"),
        ("", "cpu: 1", "nothing proposed refers"),
    ],
)
def test_a_proposal_that_cant_be_read_gets_a_note(proposed, requests, cause):
    result = sizer.plan(load("generic", "cpu: 2", proposed), against=deployment(requests))
    planned = result.services["app"]
    assert (planned.roles["server"].current, result.current_totals) == (None, None)
    assert [cause in note.message for note in planned.notes if note.code == "proposal-unread"] == [True]


@pytest.mark.parametrize("text", ["apiVersion: v1\nkind: [", "app: {server: {nodes: -1}}", "other: {}", ""])
def test_a_bad_file_is_still_an_error(text):
    run("plan", workload("generic", "cpu: 2"), "--against", write("p.yaml", text), exits=2)


def test_the_order_and_the_totals_in_every_format():
    services = {"kept": 3, "little": 4, "unknown": None, "large": 6, "short": 2}
    common = f"profile: generic, inputs: {{cpu: 1.4, memory: 890 MiB}}, {ONE_VCPU}"
    lines = [f"  {name}: {{{common}, {today(nodes) if nodes else ''}}}" for name, nodes in services.items()]
    write("w.yaml", "\n".join([PRICES, ANY_COUNT, "services:", *lines]))
    for format in ("table", "markdown", "html"):
        text = run("plan", "w.yaml", "-f", format).stdout
        assert sorted(services, key=text.index) == ["short", "large", "little", "kept", "unknown"]
        assert "-84.00" in text
    totals = {"nodes": 15, "vcpu": 15, "memory_mib": 15360, "monthly_cost": 420, "monthly_change": 28 - 84 - 28}
    assert run_json("plan", "w.yaml")["current_totals"] == totals | {"hosts": 0}
    rows = csv.DictReader(run("plan", "w.yaml", "-f", "csv").stdout.splitlines())
    assert [(row["current_nodes"], row["current_action"]) for row in rows][2:] == [
        ("", ""),
        ("6", "decrease"),
        ("2", "increase"),
    ]


def test_half_of_todays_nodes_is_no_extrapolation():
    warned = [
        codes(service("generic", "cpu: 2, memory: 500 MiB", ONE_VCPU, today(n), ANY_COUNT).warnings) for n in (6, 7)
    ]
    assert warned == [[], ["extrapolated"]]


def test_a_budget_follows_growth():
    """The load passes 1 vCPU at once, 2 after 12 months and 3 after 19, and there is one spare."""
    loaded = load("generic", "cpu: 1, memory: 890 MiB", ONE_VCPU, top=f"{PRICES}\ngrowth: {{rate: 100%, years: 2}}")
    budget = sizer.forecast(loaded).budget
    assert budget.likely == budget.at_confidence == 28 * (12 * 3 + 7 * 4 + 5 * 5)
    assert all("2,492" in run("forecast", "w.yaml", "-f", format).stdout for format in ("table", "markdown", "html"))
    assert ",24,budget-likely," in run("forecast", "w.yaml", "-f", "csv").stdout


def test_a_budget_with_a_range_and_without_prices():
    """The median of 2.4 to 9.6 is 4.8, and its 90th percentile is 4.8 × 2^(1.28 / 1.645) = 8.24."""
    growth = "growth: {rate: 0%, years: 1}"
    budget = sizer.forecast(load("generic", "cpu: 2.4 to 9.6", ONE_VCPU, top=f"{PRICES}\n{growth}")).budget
    assert (budget.likely, budget.at_confidence) == (12 * 25 * 6, 12 * 25 * 10)
    assert sizer.forecast(load("generic", "cpu: 2", top=growth)).budget is None


def started(*objects):
    pod = "spec: {template: {metadata: {annotations: {%s}}, spec: {containers: [{name: mesh}, {name: app}]}}}"
    manifests = [
        f"apiVersion: apps/v1\nkind: {kind}\nmetadata: {{{names}}}\n{pod % more}\n" for kind, names, more in objects
    ]
    return run("init", "--from", "-", stdin="---\n".join(manifests)).stdout


def test_init_names_each_service_once():
    text = started(
        ("Deployment", "name: a, namespace: x", ""),
        ("StatefulSet", "name: a, namespace: x", ""),
        ("Rollout", "name: a, namespace: y", ""),
        ("Deployment", "name: b", "kubectl.kubernetes.io/default-container: app"),
        ("DaemonSet", "name: c", ""),
    )
    assert [line.strip() for line in text.splitlines() if line.endswith(":")][3:] == [
        "b:",
        "deployment-x-a:",
        "statefulset-x-a:",
        "y-a:",
    ]
    assert "default/Deployment/b, container: app}   # the manifest has no namespace" in text
    assert "x/Deployment/a, container: mesh}   # other containers: app" in text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: b", "no manifests"),
        ("apiVersion: v1\nkind: Secret", "nothing to size"),
        ("apiVersion: v1\nkind: Deployment", "lacks a name"),
    ],
)
def test_init_refuses(text, cause):
    assert cause in run("init", "--from", write("m.yaml", text), exits=2).stderr


def test_todays_size_never_makes_a_plan_fail():
    planned = service("generic", "cpu: 3", today(2), "policy: {ha: active-standby}")
    assert (planned.roles["server"].vcpu, codes(planned.warnings)) == (3, ["extrapolated"])
