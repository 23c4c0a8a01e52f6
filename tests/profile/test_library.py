import pytest

import sizer
from sizer.profile.library import Library
from tests.helpers import GCM, NO_SPARE, PROFILES, load, profile, refusal, role, run, run_json, service, workload, write

TABLE = "{values: [%s], unit: /s, per: node, columns: {by: node.vcpu, %s}}"
OURS = """\
name: ours
extends: avi
sources: {lab: {title: Our lab, year: 2026}}
figures:
  bulk_rate: {value: 2.5 Gb/s, per: vcpu}
  handshakes: {per: node, values: {DHE-RSA-AES128-GCM-SHA256: [1000, 2000, 4000, 8000]}}
"""


def test_extends_replaces_some_figures_and_says_whose_each_is():
    inputs = f"tps: 8000, cipher: {{{GCM}: 50%, ECDHE-RSA-AES128-GCM-SHA256: 50%}}, throughput: 5 Gbps"
    loaded = load(write("ours.yaml", OURS), inputs, "pin: {service_engine: {vcpu: 8}}")
    engine = sizer.plan(loaded, explain=True).services["app"].roles["service_engine"]
    assert engine.constraints["cpu"].busy_nodes == 1.5  # 4,000 / 15,979 + 4,000 / 4,000 + 5 / 20
    whose = {step.name: (step.grade, step.profile) for step in engine.working}
    assert whose["bulk_rate"] == whose["handshakes[ECDHE-RSA-AES128-GCM-SHA256]"] == ("measured", "ours")
    assert whose[f"handshakes[{GCM}]"] == ("published", "avi")


def test_a_derived_figure_follows_the_one_that_is_replaced():
    write(
        "ours.yaml",
        "name: ours\nextends: sidewinder\nsources: {lab: {title: Lab}}\n"
        "figures: {proxy_rate: {value: 1152 Mb/s, per: node}}",
    )
    assert role("ours.yaml", "throughput: {application-proxy: 554 Mb/s}").constraints["traffic"].busy_nodes == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bulk_rate", "bulk_rat", "ours.yaml:5:3: unknown figure 'bulk_rat'; did you mean 'bulk_rate'"),
        ("DHE-RSA-AES128", "DHE-RSA-AES12", "unknown row"),
        ("2.5 Gb/s", "2500/s", "this is a rate, and the figure is a bandwidth"),
        (", per: vcpu", "", "say what it is for"),
        ("sources: {lab: {title: Our lab, year: 2026}}", "", "name its `source`"),
        ("extends: avi", "extends: ours.yaml", "ours.yaml:2:10: extends makes a cycle: ours -> ours"),
        ("extends: avi", "extends: /etc/passwd", "is no profile"),
        ("extends: avi", "extends: w.yaml", "this is no profile"),
        ("figures:", "let: {a: 1}\nfigures:", "replaces figures only"),
    ],
)
def test_extends_faults(old, new, message):
    assert message in refusal(load, write("ours.yaml", OURS.replace(old, new)), "requests: 1")


def test_a_longer_cycle():
    write("a.yaml", "name: a\nextends: b.yaml")
    write("b.yaml", "name: b\nextends: a.yaml")
    assert "a -> b -> a" in refusal(load, "a.yaml", "requests: 1")


def test_where_profiles_are_looked_for(monkeypatch):
    for folder, rate in (("flag", 4), ("environment", 2)):
        write(f"{folder}/avi.yaml", OURS.replace("2.5", str(rate)))
    path = workload("avi", "throughput: 4 Gbps")

    def needed(*options):
        planned = run_json("plan", path, *options)["services"]["app"]
        return planned["roles"]["service_engine"]["required"]["vcpu"], planned["profile_origin"]["from"]

    assert needed() == (4, "bundled")
    monkeypatch.setenv("SIZER_PROFILES", "environment")
    assert needed() == (2, "environment/avi.yaml")
    assert needed("--profiles", "flag") == (1, "flag/avi.yaml")
    assert "no such folder" in run("plan", path, "--profiles", "absent", exits=2).stderr


def test_a_folder_of_profiles_may_hold_workloads_too():
    workload(profile(), "requests: 1")
    listed = [line.split()[0] for line in run("profiles", "--profiles", ".").stdout.splitlines()]
    assert listed == sorted([*PROFILES, "p"])


def test_a_path_is_relative_to_the_workload():
    profile(file="infra/own/p.yaml")
    assert role("own\\p.yaml", "requests: 250", file="infra/w.yaml").nodes == 4


@pytest.mark.parametrize(
    ("figure", "busy"),
    [
        ("{value: 50/s, per: vcpu}", 2),
        ("{value: 200, unit: /s, per: {cluster: 4}}", 4),
        ("{formula: rate / 4, per: node}", 8),
        (TABLE % ("10, 30", "at: [1, 3], outside: nearest"), 10),
        (TABLE % ("10, 40", "at: [1, 3], between: next, outside: nearest"), 5),
        (TABLE % ("10, 40", "at: [1, 3], between: previous, outside: nearest"), 20),
        (TABLE % ("100, NA", "at: [4, 8], outside: proportional"), 4),
    ],
)
def test_each_form_of_figure(figure, busy):
    path = profile(f"own: {figure}", "cpu: {load: requests / own}")
    assert role(path, "requests: 200", NO_SPARE).constraints["cpu"].busy_nodes == busy


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ("own: {value: 1, per: core}", "unknown value 'core'"),
        ("own: {value: 1, per: node, source: dok}", "did you mean 'doc'"),
        ("own: {value: 1, per: node, grade: corrected}", "needs a `note`"),
        ("own: {value: 1.300, per: node}", "ambiguous"),
        ("own: {value: 1, values: [1], per: node}", "exactly one"),
        ("own: {valu: 1}", "did you mean 'value'"),
        (
            "own: {values: [1,300, 2], per: node, columns: {by: node.vcpu, at: [1, 2], outside: nearest}}",
            "3 values for 2",
        ),
        ("own: {values: [1, 2], per: node, columns: {by: node.vcpu, at: [2, 1], outside: nearest}}", "must rise"),
        ("requests: {value: 1, per: node}", "defined twice"),
    ],
)
def test_figure_faults(figure, message):
    said = refusal(service, profile(figure), "requests: 1")
    assert (said[:9], message in said) == ("p.yaml:8:", True), said


@pytest.mark.parametrize("name", PROFILES)
def test_every_bundled_profile_has_its_evidence_and_passes_its_examples(name):
    loaded = Library().load(name)
    assert loaded.name == name
    is_a_store = any(role.has_members or role.ha for role in loaded.roles.values())  # whose guides test nothing
    assert any(source.year and (source.tested_on or is_a_store) for source in loaded.sources) or not loaded.figures
    for figure in loaded.figures.values():
        for row in figure.rows.values() if isinstance(figure.rows, dict) else [figure]:
            assert (
                row.evidence.note if row.evidence.grade == "assumed" else row.evidence.source and row.evidence.section
            )
    assert run("profiles", "test", name).stdout.startswith("ok")


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ("examples: [{inputs: {requests: 250}, expect: {server: {nodes: 3}}}]", "server.nodes is 4, not 3"),
        ("examples: [{inputs: {requests: 250}, expect: {server: {node: 4}}}]", "has no field node"),
        ("examples: [{inputs: {requests: 250}, expect: {server: {nodes: 4}}, warns: x}]", "no warning x"),
        ("", "nothing was tested"),
    ],
)
def test_a_profiles_test_can_fail(examples, message):
    assert message in run("profiles", "test", profile(top=examples), exits=1).stdout
