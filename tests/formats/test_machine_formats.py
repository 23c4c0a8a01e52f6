import csv
import io
import json
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from tests.helpers import PROFILES, ROOT, run, run_json, workload

EXAMPLES = sorted((ROOT / "examples").glob("*.yaml"))
GATEWAYS = {"nodes": 4, "nodes_per_zone": 4, "vcpu": 4, "memory_mib": 1024, "disk_gb": None, "scale_out": None,
            "machine": None, "settings": {}}  # fmt: skip


def validator(kind):
    schema = json.loads(run("schema", kind).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_plans_match_their_schema():
    plans = validator("plan")
    for path in EXAMPLES:
        plans.validate(result := run_json("plan", path, "--explain"))
    assert not plans.is_valid(result | {"totals": {}})


@pytest.mark.parametrize(("command", "files", "exits"), [("check", 1, 1), ("forecast", 1, 0), ("diff", 2, 0)])
def test_other_results_match_their_schemas(command, files, exits):
    result = run_json(command, *[ROOT / "examples/planning-meeting.yaml"] * files, exits=exits)
    validator(command).validate(result)
    assert not validator(command).is_valid(result | {"format_version": "one"})


def test_the_workload_schema_takes_formulas_and_ranges():
    inputs = {"tps": "=a / 1 s", "cipher": {"rsa": "1% to 5%", "ec": "rest"}, "reencrypt": "=a > 1", "platform": "=b"}
    validator("workload").validate(
        {
            "let": {"a": 5, "c": "1 to 2"},
            "policy": {"confidence": "95%"},
            "growth": {"rate": "1% to 5%", "years": 1},
            "services": {"a": {"profile": "avi", "inputs": inputs}},
        }
    )


@pytest.mark.parametrize(
    "wrong",
    [{"policy": {"zone": 3}}, {"pin": {"server": {"cores": 2}}}, {"proposed": {"proxy": {"nodes": 1}}},
     {"machines": {"server": {"allowed": []}}}, {"growth": {"rate": "5%"}}],
)  # fmt: skip
def test_the_workload_schema_reaches_into_a_service(wrong):
    service = {"profile": "nginx", "machines": {"from": "aws", "server": "none"}}
    assert [validator("workload").is_valid({"services": {"a": service | more}}) for more in ({}, wrong)] == [
        True,
        False,
    ]


def test_workloads_match_their_schema_and_it_knows_each_profiles_inputs():
    workloads = validator("workload")
    for path in [*EXAMPLES, ROOT / "examples/terraform/workload.yaml"]:
        workloads.validate(yaml.safe_load(path.read_bytes()))
    for inputs, valid in (({"tps": 1}, True), ({"sessions": 1}, False), ({"platform": "kvm"}, False)):
        assert workloads.is_valid({"services": {"a": {"profile": "avi", "inputs": inputs}}}) is valid


def test_profiles_match_their_schema():
    profiles = validator("profile")
    for name in PROFILES:
        profiles.validate(yaml.safe_load((ROOT / "profiles" / f"{name}.yaml").read_bytes()))
    assert not profiles.is_valid({"name": "x", "figurs": {}})


def test_tfvars():
    text = run("plan", workload("secure-gateway", "sessions: 2500"), "--format", "tfvars").stdout
    assert json.loads(text) == {"sizing": {"app": {"gateway": GATEWAYS}}}


def test_hcl():
    assert run(
        "plan", workload("sidewinder", "http_connections: 1", name='"a ${b} %{c}"'), "--format", "hcl"
    ).stdout == (
        'sizing = {\n  "a $${b} %%{c}" = {\n    firewall = {\n'
        "      nodes = 2\n      nodes_per_zone = 2\n      vcpu = 2\n"
        "      memory_mib = 512\n      disk_gb = null\n      scale_out = null\n      machine = null\n"
        "      settings = {}\n    }\n  }\n}\n"
    )


def test_external():
    query = {"workload": workload("secure-gateway", "sessions: 1"), "services.app.inputs.sessions": "2500"}
    result = json.loads(run("external", stdin=json.dumps(query)).stdout)
    assert {type(each) for each in result.values()} == {str}
    assert (result["app.gateway.nodes"], result["app.gateway.machine"], result["warnings"]) == ("4", "", "")
    assert json.loads(result["json"]) == {"app": {"gateway": GATEWAYS}}
    warned = run("external", stdin=json.dumps({"workload": workload("keycloak", "logins: 301")})).stdout
    assert json.loads(warned)["warnings"].startswith("app: extrapolated: ")


@pytest.mark.parametrize("query", ["", "[]", "{}", '{"workload": 1}', '{"workload": "-"}'])
def test_a_bad_query(query):
    assert "one JSON object of strings" in run("external", stdin=query, exits=2).stderr


def test_a_forecast_as_csv():
    proposed = "proposed: {gateway: {nodes: 2, vcpu: 4, memory: 1 GB}}"
    path = workload("secure-gateway", "sessions: 1000", proposed, top="growth: {rate: 10%, years: 1}")
    rows = csv.DictReader(io.StringIO(run("forecast", path, "--format", "csv").stdout))
    assert [(r["month"], r["event"], r["nodes"]) for r in rows] == [
        ("0", "fleet", "2"),
        ("1", "fleet", "3"),
        ("1", "runs-out", ""),
    ]


@pytest.mark.parametrize(("options", "counts"), [([], ("1", "0")), (["--strict"], ("2", "1"))])
def test_junit_agrees_with_the_exit_code(options, counts):
    path = workload("keycloak", "logins: 301", "proposed: {server: {nodes: 9, vcpu: 8, memory: 2 GB}}")
    root = ElementTree.fromstring(run("check", path, "--format", "junit", *options, exits=len(options)).stdout)
    assert (root.get("tests"), root.get("failures")) == counts
