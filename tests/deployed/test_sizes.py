from pathlib import Path

import pytest

import sizer
from tests.helpers import DATA, load, refusal, run, run_json, size, verdict, workload, write

LISTED = "app:\n  gateway: {nodes: 4, vcpu: 4, memory: 1 GiB}\n"


@pytest.mark.parametrize(
    "saved",
    [
        LISTED.encode(),
        f"format_version: 1\n{LISTED}".replace("\n", "\r\n").encode("utf-16"),
        '{"app": {"gateway": {"nodes": "4", "vcpu": 4.0, "memory_mib": 1024}}}'.encode("utf-8-sig"),
        b"{app: {gateway: {nodes: 4, vcpu: 4, memory: 1Gi}}}",
    ],
)
def test_a_file_replaces_the_workloads_own_proposal(saved):
    Path("p.yaml").write_bytes(saved)
    own = "proposed: {gateway: {nodes: 99, vcpu: 4, memory: 1 GiB}}"
    assert size(verdict("secure-gateway", "sessions: 3001", own, against="p.yaml").proposed) == (4, 4, 1024)


@pytest.mark.parametrize("format", ["json", "tfvars"])
@pytest.mark.parametrize("name", ["app", "sizing", "services", "caf\u00e9 \U0001f600"])
def test_sizers_own_output_holds_until_the_load_grows(format, name):
    path = workload("avi", "tps: 20k, cipher: ec, connections: 100k", name=name)
    run("plan", path, "--format", format, "-o", "out.json")
    run("check", path, "--against", "out.json")
    result = run_json("check", path, "--against", "out.json", "--set", f"services.{name}.inputs.tps=30k", exits=1)
    assert result["workloads"][0]["services"][name]["roles"]["service_engine"]["location"]["file"] == "out.json"


def test_a_setting_in_tfvars_is_judged_as_deployed():
    run("plan", workload("avi", "connections: 1M"), "--format", "tfvars", "-o", "out.json")
    write("out.json", Path("out.json").read_text().replace('percentage": "50"', 'percentage": "20"'))
    assert [each.constraint for each in verdict("avi", "connections: 1M", against="out.json").failures] == ["memory"]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"", "nothing is proposed"),
        (b"{}", "nothing is proposed"),
        (b"app: {}", "nothing is proposed"),
        (LISTED.replace("app", "ap").encode(), "x:1:1: unknown service 'ap'"),
        (LISTED.replace("gateway", "gate").encode(), "x:2:3: unknown role"),
        (LISTED.replace("nodes: 4, ", "").encode(), "'nodes' is missing"),
        (b'{"app": {"gateway": {"nodes": 1, "nodes": 9}}}', "repeated"),
        (b"PK\x03\x04\xff\xfe", "binary plan"),
        (b'{"@level":"info","@message":"SECRET"}\n{"@level":"info"}\n', "event stream"),
        (b'{"format_version":"1.0","terraform_version":"1.11.4","values":{"x":"SECRET"}}', "state, not a plan"),
        (b'{"version":4,"terraform_version":"1.11.4","resources":["SECRET"]}', "state, not a plan"),
        (b'{"planned_values":{},"errored":true}', "errored"),
        (b'{"planned_values":["SECRET"]}', "isn't a plan as Terraform writes it"),
        (b'{"terraform_version":"1.11.4","variables":{"p":{"value":"SECRET', "cut short"),
        (b'[command]terraform show\n{"terraform_version":"1","x":"SECRET"}', "a wrapper's lines"),
        (b'Planning...\n{"terraform_version":"1","x":"SECRET"}', "not JSON alone"),
        (b'password = "SECRET"\n', "this is HCL"),
        (b'{"a":' * 100_000, "nested"),
        (b"services: {app: {profile: avi}}", "a workload or a report"),
        ((DATA / "plan-aws-k8s.json").read_bytes(), "nothing proposed refers to x"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_gate_never_passes_on_the_wrong_file(saved, message):
    Path("x").write_bytes(saved)
    own = "proposed: {gateway: {nodes: 9, vcpu: 4, memory: 1 GiB}}"
    said = run("check", workload("secure-gateway", "sessions: 1", own), "--against", "x", exits=2).stderr
    assert (message in said, "SECRET" in said) == (True, False), said


def test_a_terraform_address_needs_a_plan():
    assert "pass --against" in refusal(sizer.check, load("nginx", "tps: 1", "proposed: {server: {terraform: a.b}}"))


def test_only_must_name_a_service():
    assert "did you mean 'app'" in refusal(sizer.check, load("nginx", "tps: 1"), only=["ap"])


def test_several_workloads_share_a_file_and_one_failure_fails_all():
    paths = [
        workload("secure-gateway", f"sessions: {n}", name=name, file=f"{name}.yaml")
        for name, n in (("app", 1), ("b", 9000))
    ]
    write("p.yaml", LISTED + LISTED.replace("app", "b"))
    result = run_json("check", *paths, "--against", "p.yaml", exits=1)
    assert (result["ok"], [each["ok"] for each in result["workloads"]]) == (False, [True, False])
