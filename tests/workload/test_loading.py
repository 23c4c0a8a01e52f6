import pytest

import sizer
from sizer.workload.document import read_path
from tests.helpers import load, refusal, run, run_json, workload, write


def test_all_faults_at_once_each_at_its_place():
    write(
        "w.yaml",
        """\
        polcy: {}
        growth: {rate: 40, years: 1.5}
        services:
          a.b:
            profile: avi
            inputs: {thruput: 5 Gbps, connections: -1, connection_memory: 95%}
            pin: {engine: {vcpu: 2}, service_engine: {cpu: 2}}
            accept: [extrapolatd]
          c:
            profil: avi
        """,
    )
    with pytest.raises(sizer.InputError) as caught:
        sizer.load_workload("w.yaml")
    wanted = [
        (1, 1, "did you mean 'policy'"), (2, 16, "write 40%"), (2, 27, "fractional"), (4, 3, "a dot"),
        (6, 14, "did you mean 'throughput'"), (6, 44, "negative"), (6, 67, "write 10% to 90%"),
        (7, 11, "did you mean 'service_engine'"), (7, 47, "did you mean 'vcpu'"),
        (8, 14, "did you mean 'extrapolated'"),
        (9, 3, "'profile' is missing"), (10, 5, "did you mean 'profile'"),
    ]  # fmt: skip
    assert [each.place[1:] for each in caught.value.problems] == [each[:2] for each in wanted]
    assert all(each[2] in found.message for each, found in zip(wanted, caught.value.problems, strict=True))


@pytest.mark.parametrize(
    ("inputs", "line", "top", "message"),
    [
        ("tps: 0", "", "", "no demand above zero"),
        ("requests: 1", "", "format_version: 2\nnew_key: 1", "upgrade sizer"),
        ("requests: 1", "policy: {max_utilization: 0%}", "", "out of range"),
        ("requests: 1", "policy: {max_utilization: 101%}", "", "out of range"),
        ("requests: 1", "policy: {max_utilization: }", "", "no value"),
        ("requests: 1", "growth: {rate: -5%, years: 1}", "", "shrinking"),
        ("requests: 1", "growth: {rate: 1, years: 1}", "", "1% or 100%"),
        (
            "requests: 1",
            "pin: {service_engine: {nodes: 4}}",
            "policy: {zones: 3}",
            "no multiple of the 3 zones; write 6",
        ),
        ("requests: 1", "pin: {service_engine: {memory: 16}}", "", "no unit"),
        ("requests: 1", "proposed: {service_engine: {nodes: 2, vcpu: 2}}", "", "lacks memory"),
        ("requests: 1", "proposed: {service_engine: {terraform: edge}}", "", "no resource's address"),
        ("throughput: 1 Gbps, packet_size: 0 B", "", "", "zero"),
        ("tps: 1, cipher: {ec: 50%, EC: 50%}", "", "", "given twice"),
        ("tps: [1, 2], cipher: ec", "", "", "one value"),
        ("tps: 1, cipher: ec, session_reuse: 120%", "", "", "over 100%"),
    ],
)
def test_faults(inputs, line, top, message):
    said = refusal(load, "avi", inputs, line, top=top)
    assert (message in said, said.count("\n")) == (True, 0), said


def test_set():
    path = workload("secure-gateway", "sessions: 10")
    result = run_json("plan", path, "--set", "services.app.inputs.sessions=20,000", "--set", "policy={survive: none}")
    assert result["totals"]["nodes"] == 29  # the whole policy is replaced, so 20 / 70%


def test_set_leaves_an_alias_alone():
    write("w.yaml", "services:\n  a: &a {profile: secure-gateway, inputs: {sessions: 1000}}\n  b: *a\n")
    result = sizer.plan(sizer.load_workload("w.yaml", overrides={"services.a.inputs.sessions": "3k"}))
    assert [each.roles["gateway"].nodes for each in result.services.values()] == [
        6,
        3,
    ]  # 3 / 70% and 1 / 70%, and a spare each


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("services.ap.inputs.sessions=1", "did you mean 'app'"),
        ("services.app.inputs.session=1", "--set services.app.inputs.session: unknown input"),
        ("services.app.profile.x=1", "has no keys"),
        ("services..x=1", "no path"),
        ("policy.zones", "no value"),
        ("policy={zones", "valid YAML"),
        ("name=\udcff", "--set"),
    ],
)
def test_set_faults(setting, message):
    assert message in run("plan", workload("secure-gateway", "sessions: 10"), "--set", setting, exits=2).stderr


@pytest.mark.parametrize("text", ["machines.prices.c6i.large", 'machines.prices."c6i.large"'])
def test_a_path_to_a_price(text):
    assert read_path(text) == ("machines", "prices", "c6i.large")


def test_the_name_is_the_files_stem_unless_given():
    assert [load("nginx", "tps: 1", file="shop.yaml", top=top).name for top in ("", "name: 2026")] == ["shop", "2026"]


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("proposed: {nodes: 2, vcpu: 8, memory: 16 GiB}", "proposed: {proxy: {nodes: 2, vcpu: 8, memory: 16 GiB}}"),
        ("proposed: {kubernetes: Deployment/a, zones: 3}", "proposed: {proxy: {kubernetes: Deployment/a, zones: 3}}"),
        ("pin: {vcpu: 4, nodes: 2}", "pin: {proxy: {vcpu: 4, nodes: 2}}"),
    ],
)
def test_a_missing_role_is_one_error_with_a_fix_to_paste(line, fix):
    said = run("plan", workload("haproxy", "tps: 100", line), exits=2).stderr
    assert [one for one in said.splitlines() if one.startswith("help:")] == [f"help: write {fix}"]
    run("plan", workload("haproxy", "tps: 100", fix))
