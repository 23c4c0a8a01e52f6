"""Every example plans. The arithmetic is beside each answer."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import sizer
from tests.helpers import PROFILES, ROOT, SIZER, run, shell, size, write

FLEETS = {
    "avi": [(6, 16, 14336)],  # 41.7 vCPU / 16 / 70% = 4 survivors
    "avi-2022": [(3, 8, 8192)],  # (3.5 + 4 + 3) / 70% = 15 vCPU; 4,000 MB / 70% / 50% / 2 + 1,300 MB = 7.01 × 1,000
    "generic": [(15, 1, 1088), (6, 2, 2368)],  # 6.5 / 70% = 9.3; 4.8 / 70% / 2 = 3.4
    "kong": [(10, 4, 2048)],  # (120,000 / 96,259.7 + 30,000 / 111,321.3) × 16 / 70% = 34.7 vCPU
    # (180 × 30 ms + 180 × 40 ms) / 1.049 / 70% = 17.2 vCPU; 7 GiB + 5.4 GB / 70% / 6
    "kafka": [(9, 4, 9216), (3, 2, 5120)],
    "opensearch": [(9, 2, 8192), (3, 2, 8192)],  # 700 × 2 × 1.447 / 256 / 70% = 11.3 vCPU, with 4 GiB each
    "etcd": [(3, 4, 16384)],  # 600 / 70% is under 1,000
    "valkey": [(2, 1, 3840)],  # 2,000,000 × (32 + 550 + 67.1 + 40) B / 50% / 70% = 3,755 MiB
    "postgresql": [(2, 8, 31744)],  # 5 / 70% = 7.1 vCPU; 0.25 + (20 + 1.17) / 70% = 30.5 GiB
    # 150 × 700/425 × 160/130 = 304 logins; (304 / 175 + 3,000 / 7,000) / 70% = 3.1 gateways
    "access-manager": [(4, 4, 16384), (5, 4, 16384), (1, 8, 24576)],
    "access-manager-appliance": [(3, 8, 32768)],  # (80/140 + 6,000/11,750) / 70% = 1.5
    "secure-gateway": [(22, 4, 1024)] * 2,  # 12,000 / 850 / 70% = 20.2
    "sidewinder": [(7, 2, 512)],  # (1.42 + 0.83 + 0.89 + 0.75) / 70% = 5.5
    "keycloak": [(3, 7, 1250)],  # 9 / 70% = 12.9 vCPU on 2 survivors
    "haproxy": [(4, 4, 16384)],  # (5 + 0.5 + 0.5) / 70% = 8.6 vCPU, on three survivors of today's size
    # 2.5 × 60,000 / 40 s / 1,300 + 0.7 = 3.6 vCPU; 7.5 GiB / 70% + 1. 2,500 / 1,000 / 70% = 3.6 survivors
    "failover": [(2, 4, 12288), (6, 4, 1024)],
    "nginx": [(6, 4, 1024)],  # (2 + 1) / 70% = 4.3
    "storefront": [(3, 16, 19456), (6, 4, 32768), (6, 4, 32768), (6, 4, 1024), (10, 2, 512)],
    # × 2.744: RSA clients take 26.3 vCPU / 70% = 37.6, on 10 survivors of 4; Black Friday 19.2 / 70% = 27.4 on 9
    "planning-meeting": [(15, 4, 8192), (9, 4, 8192)],
}


def test_every_example_and_every_product_is_here():
    assert (
        {path.stem for path in (ROOT / "examples").glob("*.yaml")}
        == {*FLEETS, "head-count", "launch", "vsphere"}
        >= set(PROFILES)
    )


@pytest.mark.parametrize(("name", "fleets"), FLEETS.items())
def test_example(name, fleets):
    services = sizer.plan(sizer.load_workload(ROOT / "examples" / f"{name}.yaml")).services.values()
    assert [size(role) for service in services for role in service.roles.values()] == fleets


def test_the_review_example_observes_offline_and_its_file_is_current():
    folder = shutil.copytree(ROOT / "examples" / "review", Path("review"))
    committed = (folder / "workload.observed.yaml").read_text()
    seen = sizer.observe(folder / "workload.yaml").services["login"].seen
    assert (folder / "workload.observed.yaml").read_text() == committed
    # It was made up to grow by 60% a year, at 1.42 times the profile's CPU.
    assert (seen.yearly_trend, seen.cpu_factors["server"]) == (
        pytest.approx(0.6, abs=0.1),
        pytest.approx(1.42, abs=0.04),
    )


def run_the_nightly_job():
    job = yaml.safe_load((ROOT / "examples" / "ci" / "github-actions-nightly.yml").read_bytes())["jobs"]["observe"]
    stand_ins = f'RUNNER_TEMP=.; git() {{ :; }}; gh() {{ echo "$*" >>gh.log; }}; sizer() {{ "{SIZER}" "$@"; }}\n'
    subprocess.run(["bash", "-ec", stand_ins + job["steps"][-1]["run"]], check=True)


def test_the_nightly_job_never_shrinks_a_disk():
    write("workload.yaml", "services: {db: {profile: postgresql, inputs: {cpu: 4, working_set: 1 GiB, data: 70 GB}}}")
    today = {"nodes": 2, "vcpu": 2, "memory_mib": 4096, "disk_gb": 500}
    write("sizing.auto.tfvars.json", {"sizing": {"db": {"server": today}}})
    run_the_nightly_job()
    planned = yaml.safe_load(Path("sizing.auto.tfvars.json").read_bytes())["sizing"]["db"]["server"]
    assert (planned["vcpu"], planned["disk_gb"]) == (6, 500)


def test_the_gitlab_job_runs_again_in_a_reused_checkout():
    failing = "{profile: generic, inputs: {cpu: 9}, proposed: {server: {nodes: 2, vcpu: 1}}}"
    write("origin/workload.yaml", f"services: {{a: {failing}}}")
    script = yaml.safe_load((ROOT / "examples" / "ci" / "gitlab-ci.yml").read_bytes())["capacity"]["script"]
    job = "".join(f"({line}) || exit\n" for line in script[1:])
    done = shell(
        "set -e; git -C origin init -qb main; git -C origin add .\n"
        "git -C origin -c user.name=a -c user.email=a@b commit -qm a\n"
        "git clone -q origin work; cd work; export CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main\n"
        f"{job}git clean -ffdxq\n{job}{job}"
    )
    assert (done.returncode, "Known failure" in Path("work/capacity.xml").read_text()) == (0, True), done.stderr


@pytest.mark.parametrize(("nodes", "opens_one"), [(6, False), (3, True)])
def test_the_nightly_job_opens_a_pull_request_only_when_the_fleet_runs_out(nodes, opens_one):
    shutil.copytree(ROOT / "examples" / "review", ".", dirs_exist_ok=True)
    write("sizing.auto.tfvars.json", {"sizing": {"login": {"server": {"nodes": nodes, "machine": "c6i.xlarge"}}}})
    run_the_nightly_job()
    assert (Path("gh.log").exists() and "pr create" in Path("gh.log").read_text()) == opens_one
    run("check", "workload.yaml", "--against", "sizing.auto.tfvars.json", "--at", "3")


@pytest.mark.parametrize(("minimum", "exits"), [(2, 0), (1, 1)])
def test_the_kubernetes_workflow_fails_only_what_is_worse_than_the_target_branch(minimum, exits):
    """The target branch already fails, with two replicas."""
    manifests = (ROOT / "examples" / "kubernetes" / "kustomize" / "base" / "login.yaml").read_text()
    write("origin/chart", manifests)
    shutil.copy(ROOT / "examples" / "kubernetes" / "workload.yaml", "origin")
    job = yaml.safe_load((ROOT / "examples" / "ci" / "github-actions-kubernetes.yml").read_bytes())["jobs"]["check"]
    done = shell(
        "set -e; git -C origin init -qb main; git -C origin add .\n"
        "git -C origin -c user.name=a -c user.email=a@b commit -qm a\n"
        f"git clone -q origin work; sed -i 's/replicas: 2/replicas: {minimum}/' work/chart\n"
        "export RUNNER_TEMP=$PWD GITHUB_WORKSPACE=$PWD/work GITHUB_BASE_REF=main; cd work; helm() { cat $2; }\n"
        + "".join(f"({step['run']}\n)\n" for step in job["steps"][2:])
    )
    assert (done.returncode, "known failure" in done.stdout) == (exits, not exits), done.stderr


def test_the_namespace_example_observes_offline_and_its_file_is_current():
    folder = shutil.copytree(ROOT / "examples" / "namespace", Path("namespace"))
    committed = (folder / "workload.observed.yaml").read_text()
    sizer.observe(folder / "workload.yaml")
    assert (folder / "workload.observed.yaml").read_text() == committed


def test_the_cluster_example_gives_up_three_hosts():
    folder = ROOT / "examples" / "cluster"
    pool = sizer.plan(sizer.load_workload(folder / "workload.yaml"), against=folder / "cluster.yaml").pools["general"]
    # 25.35 vCPU on hosts with room for 7.61 take four, and one is spare. Three zones make six, at 0.384 an hour.
    assert (pool.hosts, pool.current.hosts, pool.current.monthly_change) == (6, 9, round(-3 * 0.384 * 730, 2))


def test_the_launch_passes_its_own_check_and_has_a_total():
    file = ROOT / "examples" / "launch.yaml"
    run("plan", file, "-o", "plan.json")
    run("check", file, "--against", "plan.json", "--strict")
    plan = sizer.plan(sizer.load_workload(file))
    assert {role.pool for service in plan.services.values() for role in service.roles.values()} == {"general"}
    # 400,000 × 500 kB / 70% is 286 GB, on two instances, at 0.08
    assert ("database", "disk", 572, 45.76) in [
        (one.item, one.kind, one.quantity, one.monthly_cost) for one in plan.bill
    ]
