"""Workloads with their right answers, worked out apart from sizer."""

import json
import re
from functools import reduce
from pathlib import Path

import pytest
import yaml

from tests.helpers import DATA, run

CASES = yaml.safe_load((DATA / "acceptance.yaml").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(case):
    Path("workload.yaml").write_bytes(case["workload"].encode(case.get("encoding", "utf-8")))
    result = run(case.get("command", "plan"), "workload.yaml", "--format", "json", exits=case.get("exit", 0))
    for pattern in case.get("says", []):
        assert re.search(pattern, result.stderr, re.IGNORECASE)
    if "expect" not in case:
        return
    output = json.loads(result.stdout)
    services = output.get("workloads", [output])[0]["services"]
    roles = {f"{name}.{key}": role for name, service in services.items() for key, role in service["roles"].items()}
    assert roles.keys() == case["expect"].keys()
    for name, fields in case["expect"].items():
        assert {field: reduce(dict.get, field.split("."), roles[name]) for field in fields} == fields
    warned = {warning["code"] for service in services.values() for warning in service["warnings"]}
    if "warns" in case:
        assert warned >= set(case["warns"]) if case["warns"] else not warned
