"""sizer's output through real Terraform and OpenTofu, and back into `sizer check`. Nothing uses the network."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import ROOT, SIZER, run, run_json, workload, write

WORKLOAD = "terraform/workload.yaml"
NODES, ZONE = 6, 2  # 15 vCPU / 70% on engines of 8 takes 3 survivors; losing one zone of three, 6 nodes


@pytest.fixture(params=["terraform", "tofu"])
def terraform(request):
    program = shutil.which(request.param)
    plugins = Path(program or ".").resolve().parents[1] / "plugins"
    if not program or not plugins.is_dir():
        reason = f"{request.param} and the external provider aren't installed from conda-forge; .ci/run installs them"
        (pytest.fail if os.environ.get("SIZER_REQUIRE_TERRAFORM") else pytest.skip)(reason)
    shutil.copytree(ROOT / "examples" / "terraform", "terraform")
    environment = os.environ | {
        "CHECKPOINT_DISABLE": "1",
        "TF_CLI_CONFIG_FILE": str(Path(write("empty.tfrc", "")).resolve()),
        "PATH": f"{Path(SIZER).parent}{os.pathsep}{os.environ['PATH']}",
    }

    def call(folder, *arguments, stdin=""):
        for each in (("init", f"-plugin-dir={plugins}"), arguments)[Path(folder, "ready").exists() :]:
            done = subprocess.run(
                [program, *each], cwd=folder, env=environment, input=stdin, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
        Path(folder, "ready").touch()
        return done.stdout

    return call


def judged(terraform, folder, *options, stdin="", exits):
    terraform(folder, "plan", "-input=false", "-out=tfplan", *options, stdin=stdin)
    result = run_json(
        "check", WORKLOAD, "--against", "-", stdin=terraform(folder, "show", "-json", "tfplan"), exits=exits
    )
    return result["workloads"][0]["services"]["edge"]["roles"]["service_engine"]["proposed"]["nodes"]


def test_by_file(terraform):
    path = Path("terraform/variables/sizing.auto.tfvars.json")
    run("plan", WORKLOAD, "--format", "tfvars", "-o", path)
    assert judged(terraform, path.parent, exits=0) == NODES
    terraform(path.parent, "apply", "tfplan")
    path.write_text(path.read_text().replace(f'"nodes": {NODES}', f'"nodes": {NODES - ZONE}'))
    assert judged(terraform, path.parent, exits=1) == NODES - ZONE


def test_by_pipe(terraform):
    hcl = run("plan", WORKLOAD, "--format", "hcl").stdout
    fewer = hcl.replace(f"nodes = {NODES}", f"nodes = {NODES - ZONE}")
    assert judged(terraform, "terraform/variables", "-var-file=/dev/stdin", stdin=hcl, exits=0) == NODES
    assert judged(terraform, "terraform/variables", "-var-file=/dev/stdin", stdin=fewer, exits=1) == NODES - ZONE


def test_by_external(terraform):
    assert judged(terraform, "terraform/external", exits=0) == NODES
    # A lighter load in the query leaves Terraform with fewer nodes than the workload needs.
    lighter = {
        "services.edge.inputs.tps": "2k",
        "services.edge.pin.service_engine.nodes": str(NODES - ZONE),
        "policy.zones": "2",
    }
    assert judged(terraform, "terraform/external", f"-var=overrides={json.dumps(lighter)}", exits=1) == NODES - ZONE


@pytest.mark.parametrize(("format", "file"), [("hcl", "a.auto.tfvars"), ("tfvars", "a.auto.tfvars.json")])
def test_names_reach_terraform_as_typed(terraform, format, file):
    names = ["${x} %{y}", "$${x} %%{y} $%{z}", 'a"b\\c', "for", "\b\n\u2028\U0001f600 \u00e9", "$", "=1|<b>"]
    services = {name: {"profile": "access-manager", "inputs": {"logins": 1, "daily_logins": 1}} for name in names}
    write("w.yaml", json.dumps({"services": services}, ensure_ascii=False).replace("\u2028", "\\u2028"))
    write(
        "names/main.tf",
        Path("terraform/variables/variables.tf").read_text() + 'output "x" { value = keys(var.sizing) }',
    )
    run("plan", "w.yaml", "--format", format, "-o", f"names/{file}")
    terraform("names", "apply", "-auto-approve")
    assert sorted(json.loads(terraform("names", "output", "-json", "x"))) == sorted(names)


def test_modules_for_each_and_values_unknown_until_apply(terraform):
    write(
        "root/child/main.tf",
        'resource "terraform_data" "vm" {\n count = 2\n input = { vcpu = 4, mib = 1024, key = "SECRET" }\n}',
    )
    write(
        "root/main.tf",
        """
        module "site" {
          for_each = toset(["a.b", "c\\"d"])
          source   = "./child"
        }
        resource "terraform_data" "late" { input = { vcpu = length(timestamp()), mib = 1024 } }
        """,
    )
    terraform("root", "plan", "-out=tfplan")
    write("plan.json", terraform("root", "show", "-json", "tfplan"))

    def check(address, exits):
        attributes = "attributes: {vcpu: input.vcpu, memory_mib: input.mib}"
        proposed = f"proposed: {{gateway: {{terraform: '{address}', {attributes}}}}}"
        result = run(
            "check", workload("secure-gateway", "sessions: 3000", proposed), "--against", "plan.json", exits=exits
        )
        assert "SECRET" not in result.output
        return result.output

    assert "4 × 4 vCPU" in check("module.site.terraform_data.vm", 0)
    assert "Fix: 2 → " in check('module.site["c\\"d"].terraform_data.vm', 1)
    assert "unknown until apply" in check("terraform_data.late", 2)


def test_a_node_group_from_pools(terraform):
    folder = "terraform/node-group"
    run("plan", f"{folder}/workload.yaml", "-o", f"{folder}/sizing.auto.tfvars.json")

    def checked(*options, exits):
        terraform(folder, "plan", "-input=false", "-out=tfplan", *options)
        shown = terraform(folder, "show", "-json", "tfplan")
        result = run_json("check", f"{folder}/workload.yaml", "--against", "-", stdin=shown, exits=exits)
        return result["workloads"][0]["pools"]["general"]["hosts"]

    # 15 replicas of 1 vCPU, three to a host, take five. One is spare.
    assert checked(exits=0) == 6
    assert checked('-var=pools={general={hosts=3,machine="m6i.xlarge",vcpu=4,memory_mib=16384}}', exits=1) == 3


def test_each_site_has_a_gate(terraform):
    example, folder = ROOT / "examples" / "vsphere.yaml", "terraform/sites"
    run("plan", example, "-o", f"{folder}/sizing.auto.tfvars.json")

    def failing_sites(exits):
        terraform(folder, "plan", "-input=false", "-out=tfplan")
        result = run_json(
            "check", example, "--against", "-", stdin=terraform(folder, "show", "-json", "tfplan"), exits=exits
        )
        roles = [role for service in result["workloads"][0]["services"].values() for role in service["roles"].values()]
        return {failure["site"] for role in roles for failure in role["failures"]}

    assert failing_sites(exits=0) == set()
    fewer = json.loads(Path(folder, "sizing.auto.tfvars.json").read_text())["sizing"]
    fewer["edge"]["service_engine"]["nodes"] -= 1
    write(f"{folder}/fewer_override.tf.json", {"module": {"dublin": {"sizing": fewer}}})
    assert failing_sites(exits=1) == {"dublin"}
