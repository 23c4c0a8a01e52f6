"""The example's chart and kustomization, rendered by the real tools and gated."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.helpers import ROOT, run, run_json

EXAMPLE = ROOT / "examples" / "kubernetes"


@pytest.mark.parametrize(
    ("command", "nodes", "exits"),
    [
        ("helm template chart", 3, 0),  # 6 vCPU / 75% is two survivors of 4
        ("helm template chart --set autoscaling.minReplicas=2", 2, 1),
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


@pytest.mark.skipif(not (shutil.which("helm") or os.environ.get("SIZER_REQUIRE_KUBERNETES")), reason="it needs Helm")
def test_the_chart_passes_with_the_planned_values():
    def rendered(*options):
        return subprocess.run(["helm", "template", EXAMPLE / "chart", *options], capture_output=True, check=True).stdout

    arguments = [EXAMPLE / "workload.yaml", "--against", "-", "--set", "services.login.inputs.logins=300/s"]
    run("check", *arguments, stdin=rendered(), exits=1)
    run("plan", *arguments, "--format", "helm", "-o", "sized.yaml", "--strict", stdin=rendered())
    run("check", *arguments, "--strict", stdin=rendered("-f", "sized.yaml"))
    # The increase lowered nothing, so the memory falls only once the fleet passes.
    run("plan", *arguments, "--format", "helm", "-o", "less.yaml", stdin=rendered("-f", "sized.yaml"))
    both = ["-f", "sized.yaml", "-f", "less.yaml"]
    run("plan", *arguments, "--format", "helm", "-o", "again.yaml", stdin=rendered(*both))
    assert yaml.safe_load(Path("again.yaml").read_text()) == {}
    assert rendered(*both, "-f", "again.yaml") == rendered(*both)
