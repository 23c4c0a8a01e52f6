"""`check --baseline`."""

import json
import math
from fractions import Fraction

import pytest
from click.testing import CliRunner
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sizer.cli.app import app
from tests.helpers import NO_SPARE, run, run_json, workload, write


def proposing(cpu=4, nodes=3, vcpu=1, memory="1 GiB", used="500 MiB"):
    fleet = f"proposed: {{server: {{nodes: {nodes}, vcpu: {vcpu}, memory: {memory}}}}}"
    return workload("generic", f"cpu: {cpu}, memory: {used}", fleet)


def only_verdict(result):
    return next(iter(result["workloads"][0]["services"]["app"]["roles"].values()))


def why_worse(before, after):
    """Each is a function that writes the files, and gives the arguments of a check. None means no worse."""
    run("check", *before(), "-o", "baseline.json", exits=1)
    arguments = ["check", *after(), "--baseline", "baseline.json", "-f", "json"]
    result = CliRunner().invoke(app, arguments)
    [checked] = json.loads(result.stdout)["workloads"]
    judged = [*checked["services"]["app"]["roles"].values(), *checked["pools"].values()]
    causes = [each["worse"] or "it passed before" for each in judged if not (each["ok"] or each["known"])]
    assert result.exit_code == bool(causes)
    return next(iter(causes), None)


def test_a_severity_is_the_need_over_what_the_fleet_has():
    failures = only_verdict(run_json("check", proposing(cpu=4.5, used="1 GiB"), exits=1))["failures"]
    assert {each["constraint"]: each["severity"] for each in failures} == {"cpu": 4.5 / 2, "memory": 1.15}


@pytest.mark.parametrize(
    ("change", "worse"),
    [
        ({}, None),
        ({"nodes": 4}, None),
        ({"cpu": 3}, None),
        ({"nodes": 2, "vcpu": 3}, None),  # 4 / 3 is less than 4 / 2
        ({"memory": "768 MiB"}, None),
        ({"cpu": 4.01}, "it falls further short on cpu"),
        ({"nodes": 4, "vcpu": 0.6}, "it falls further short on cpu"),
        ({"used": "1 GiB"}, "it now fails on memory"),
        ({"nodes": 1, "vcpu": 8}, "it now fails on survive"),
    ],
)
def test_a_failure_is_known_unless_it_is_worse(change, worse):
    assert why_worse(lambda: [proposing()], lambda: [proposing(**change)]) == worse


@pytest.mark.parametrize(
    ("change", "worse"),
    [
        ({"cpu": 1}, None),
        ({"nodes": 2, "cpu": 1.5}, None),  # two replicas carry it with nothing down
        ({"cpu": 1.1}, "with nothing down, CPU reaches 110% of each replica's 1 vCPU; the limit is 100%"),
        ({"used": "1 GiB"}, "with nothing down, each replica needs 1,178 MiB of memory, and has 1,024 MiB"),
    ],
)
def test_a_single_replica_is_compared_as_if_nothing_failed(change, worse):
    single = {"cpu": 0.3, "nodes": 1}
    assert why_worse(lambda: [proposing(**single)], lambda: [proposing(**single | change)]) == worse


def test_a_longer_retention_is_worse_whatever_else_fails():
    def kafka(retention):
        brokers = "proposed: {broker: {nodes: 3, vcpu: 1, memory: 1 GiB, disk: 100 GB}}"
        return lambda: [workload("kafka", f"ingress: 50 MB/s, retention: {retention}", brokers)]

    assert why_worse(kafka("24 h"), kafka("1441 min")) == "it falls further short on disk"


def deployment(replicas=12, **resources):
    def files():
        pod = {"spec": {"containers": [{"name": "app", "resources": resources}]}}
        spec = {"replicas": replicas, "template": pod}
        write("m.json", {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec})
        file = workload("generic", "cpu: 6, memory: 500 MiB", "proposed: {server: {kubernetes: Deployment/a}}")
        return [file, "--against", "m.json"]

    return files


SMALL = {"cpu": "100m", "memory": "100Mi"}


@pytest.mark.parametrize(
    ("after", "worse"),
    [
        (deployment(requests=SMALL), None),
        (deployment(requests=SMALL, limits={"cpu": "500m", "memory": "500Mi"}), None),
        (deployment(requests=SMALL, limits={"cpu": "490m"}), "it now fails on cpu_limit"),
        (deployment(requests=SMALL, limits={"memory": "499Mi"}), "it now fails on memory_limit"),
        (deployment(replicas=1), "it now fails on survive"),
    ],
)
def test_a_container_is_no_worse_for_getting_requests(after, worse):
    assert why_worse(deployment(), after) == worse


@pytest.mark.parametrize(
    ("before", "after", "worse"),
    [
        ((3, 5), (3, 5), None),
        ((3, 5), (4, 7), None),  # 7 / 6 is less than 5 / 4
        ((3, 5), (3, 6), "it falls further short on cpu"),
        ((4, 7), (3, 7), "it falls further short on cpu"),
        ((1, 1), (1, 2), None),
        ((1, 1), (1, 3), "with nothing down, 3 pods request 3 vCPU, and the hosts have room for 2 vCPU"),
    ],
)
def test_a_pool(before, after, worse):
    def pool(hosts, pods):
        top = f"pools: {{p: {{platform: kubernetes, size: {{vcpu: 2, memory: 8 GiB}}, proposed: {{hosts: {hosts}}}}}}}"
        fleet = f"proposed: {{server: {{nodes: {pods}, vcpu: 1}}}}"
        return lambda: [workload("generic", "cpu: 0.1", fleet, NO_SPARE, top=top)]

    assert why_worse(pool(*before), pool(*after)) == worse


@pytest.mark.parametrize(
    ("change", "worse"),
    [({"nodes": 4}, None), ({"nodes": 40}, None), ({"memory": "900 MiB"}, "it falls further short on memory")],
)
def test_each_range_counts_at_the_confidence(change, worse):
    ranges = {"cpu": "3 to 6", "used": "500 MiB to 2 GiB"}
    assert why_worse(lambda: [proposing(**ranges)], lambda: [proposing(**ranges | change)]) == worse


def test_a_failure_that_two_scenarios_shared_is_known_in_each():
    def scenarios(base):
        top = "scenarios: {big: {set: {services.app.inputs.memory: 2 GiB}}}"
        fleet = "proposed: {server: {nodes: 3, vcpu: 1, memory: 1 GiB}}"
        return lambda: [workload("generic", f"cpu: 1, memory: {base}", fleet, top=top)]

    assert why_worse(scenarios("2 GiB"), scenarios("100 MiB")) is None


STATE = {
    "cpu": st.integers(1, 12), "used": st.integers(1, 12), "nodes": st.integers(2, 9), "vcpu": st.integers(1, 4),
    "memory": st.integers(1, 12), "limit": st.sampled_from([50, 70, 100]), "hosts": st.integers(2, 6),
}  # fmt: skip


def by_hand(state):
    """The severity of each failure of a fleet on hosts that are large enough."""
    left = state["nodes"] - math.ceil(state["nodes"] / state["hosts"])
    severities = {
        "cpu": Fraction(100 * state["cpu"], left * state["vcpu"] * state["limit"]),
        "memory": Fraction(115 * state["used"], 100 * state["memory"]),
    }
    return {name: severity for name, severity in severities.items() if severity > 1}


@settings(max_examples=150)
@given(st.fixed_dictionaries(STATE), st.data())
def test_after_one_change_the_run_fails_exactly_when_a_failure_is_new_or_has_grown(before, data):
    def files(state):
        fleet = "proposed: {{server: {{nodes: {nodes}, vcpu: {vcpu}, memory: {memory} GiB}}}}".format(**state)
        pool = f"platform: kubernetes, size: {{vcpu: 99, memory: 999 GiB}}, proposed: {{hosts: {state['hosts']}}}"
        top = f"policy: {{max_utilization: {state['limit']}%}}\npools: {{p: {{{pool}}}}}"
        return lambda: [workload("generic", f"cpu: {state['cpu']}, memory: {state['used']} GiB", fleet, top=top)]

    assume(by_hand(before))
    key = data.draw(st.sampled_from(sorted(STATE)))
    after = before | {key: data.draw(STATE[key])}
    is_worse = any(severity > by_hand(before).get(name, 1) for name, severity in by_hand(after).items())
    assert bool(why_worse(files(before), files(after))) == is_worse


def test_a_role_that_passed_in_the_baseline_fails_the_run():
    run("check", proposing(cpu=1), "-o", "baseline.json")
    run("check", proposing(), "--baseline", "baseline.json", exits=1)


@pytest.mark.parametrize("text", ["", "{}", "[]", "services: {}", None])
def test_a_baseline_must_be_a_checks_json(text):
    write("baseline.json", run("plan", proposing(), "-f", "json").stdout if text is None else text)
    assert "baseline.json" in run("check", proposing(), "--baseline", "baseline.json", exits=2).stderr


@pytest.mark.parametrize("format", ["table", "markdown", "html", "github", "junit"])
def test_every_report_shows_a_known_failure(format):
    run("check", proposing(), "-o", "baseline.json", exits=1)
    assert "known failure" in run("check", "w.yaml", "--baseline", "baseline.json", "-f", format).stdout.lower()
