"""The example's chart and kustomization, rendered by the real tools and gated."""

import os
import shutil
import subprocess

import pytest

from tests.helpers import ROOT, run_json

EXAMPLE = ROOT / "examples" / "kubernetes"


@pytest.mark.parametrize(
    ("command", "nodes", "exits"),
    [
        ("helm template chart", 3, 0),  # 6 vCPU / 75% is two survivors of 4
        ("helm template chart --set autoscaling.min=2", 2, 1),
        ("kustomize build kustomize/production", 3, 0),
        ("kustomize build kustomize/base", 2, 1),
    ],
)
def test_what_is_rendered_is_gated(command, nodes, exits):
    if not (shutil.which(command.split()[0]) or os.environ.get("SIZER_REQUIRE_KUBERNETES")):
        pytest.skip("helm and kustomize aren't installed; .ci/run installs them")
    rendered = subprocess.run(command.split(), cwd=EXAMPLE, capture_output=True, check=True).stdout
    arguments = ["check", EXAMPLE / "workload.yaml", "--against", "-", "--strict", "--assume-nothing"]
    result = run_json(*arguments, stdin=rendered, exits=exits)
    proposed = result["workloads"][0]["services"]["login"]["roles"]["server"]["proposed"]
    assert (proposed["nodes"], proposed["vcpu"], proposed["memory_mib"]) == (nodes, 4, 2048)
