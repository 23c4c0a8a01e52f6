"""A what-if is tried, or the output says that it wasn't."""

import pytest

import sizer
from tests.helpers import codes, load, refusal, run, service, workload, write

GROWTH = "growth: {rate: 0%, years: 1}"


def planned(*lines, top=GROWTH, **overrides):
    file = workload("secure-gateway", "sessions: 1000", *lines, top=top)
    return sizer.plan(sizer.load_workload(file, **overrides)).services["app"]


@pytest.mark.parametrize(
    ("own", "path", "value", "nodes"),
    [(GROWTH, "growth.rate", "200%", 4), ("policy: {max_utilization: 100%}", "policy.max_utilization", "25%", 5)],
)
def test_a_hidden_change_warns_and_the_path_that_it_names_works(own, path, value, nodes):
    in_scenario = planned(own, top=f"{GROWTH}\nscenarios: {{boom: {{set: {{{path}: {value}}}}}}}")
    on_command_line = planned(own, overrides={path: value})
    for who, result in (("the scenario boom", in_scenario), ("--set", on_command_line)):
        [warning] = result.warnings
        assert warning.code == "no-effect"
        assert warning.message.startswith(f"{who} sets {path}, which does nothing to app")
        assert warning.message.endswith(f"set services.app.{path} too")
    both = f"{GROWTH}\nscenarios: {{boom: {{set: {{{path}: 1%, services.app.{path}: {value}}}}}}}"
    for result in (planned(own, top=both), planned(own, overrides={path: "1%", f"services.app.{path}": value})):
        assert (result.warnings, result.roles["gateway"].nodes) == ([], nodes)


def test_a_whole_block_is_hidden_key_by_key():
    result = planned("policy: {survive: none}", overrides={"policy": "{survive: node, min_nodes: 3}"})
    assert ([warning.message.split()[2] for warning in result.warnings], result.roles["gateway"].nodes) == (
        ["policy.survive,"],
        3,
    )


def test_no_warning_where_nothing_is_hidden():
    assert planned("policy: {survive: none}", overrides={"policy.min_nodes": "3"}).warnings == []
    assert planned(GROWTH, overrides={"growth.years": "1"}).warnings == []
    loaded = load(
        "secure-gateway", "sessions: 1", GROWTH, top=f"{GROWTH}\nscenarios: {{boom: {{set: {{growth.rate: 5%}}}}}}"
    )
    assert sizer.plan(loaded, scenario="base").services["app"].warnings == []


def test_a_service_that_inherits_its_growth_can_be_given_a_rate():
    in_scenario = planned(top=f"{GROWTH}\nscenarios: {{boom: {{set: {{services.app.growth.rate: 200%}}}}}}")
    on_command_line = planned(overrides={"services.app.growth.rate": "100%", "growth.years": "2"})
    assert [result.roles["gateway"].nodes for result in (in_scenario, on_command_line)] == [4, 5]


def test_a_rate_with_no_period_is_refused_with_advice():
    top = "scenarios: {boom: {set: {growth.rate: 5%}}}"
    assert "give the workload `growth: {rate: 0%, years: N}`" in refusal(load, "nginx", "tps: 1", top=top)


@pytest.mark.parametrize(("lines", "top", "line"), [([], "growth:", 6), (["policy:"], "", 6), ([], "\npolicy:", 7)])
def test_an_empty_block_is_read_as_the_default_with_a_note(lines, top, line):
    result = service("secure-gateway", "sessions: 700", *lines, top=top)
    [note] = [note.message for note in result.notes if note.code == "empty-block"]
    assert (f"w.yaml:{line}:" in note, result.warnings, result.roles["gateway"].nodes) == (True, [], 2)


def two_periods(short):
    return sizer.load_workload(write("w.yaml", f"""
        policy: {{max_utilization: 100%}}
        services:
          long: {{profile: secure-gateway, inputs: {{sessions: 1000}}, growth: {{rate: 20%, years: 3}}}}
          short: {{{short}, growth: {{rate: 100%, years: 1}}}}
    """))  # fmt: skip


def test_totals_agree_with_the_plan_past_a_shorter_growth_period():
    loaded = two_periods("profile: secure-gateway, inputs: {sessions: 1000}")
    result = sizer.forecast(loaded)
    assert result.totals[-1].nodes == 3 + 9  # 1,728 and 8,000 sessions, and a spare each
    for month in range(37):
        total = [total for total in result.totals if total.month <= month][-1]
        assert total.nodes == sizer.plan(loaded, at=month).totals.nodes
    assert (result.services["short"].months, "grows-on" in codes(result.final.services["short"].notes)) == (12, True)


def test_totals_end_where_a_shorter_service_outgrows_its_product():
    loaded = two_periods("profile: secure-gateway, inputs: {sessions: 400}, policy: {ha: active-standby}")
    [note] = [note for note in sizer.forecast(loaded).final.services["short"].notes if note.code == "grows-on"]
    assert note.message.endswith("in month 16")  # 400 × 2^(16/12) is 1,008
    run("plan", "w.yaml", "--at", 16, exits=3)
