"""What users stored with earlier releases opens, whole. The fixtures are never edited."""

import re
import shutil

import pytest

from tests.helpers import DATA, role, run, run_json


@pytest.fixture(autouse=True)
def fixtures(in_an_empty_folder):
    shutil.copytree(DATA / "format-1", ".", dirs_exist_ok=True)


def test_the_stored_proposals_are_judged():
    [checked] = run_json("check", "workload.yaml", exits=1)["workloads"]
    roles = checked["services"]["widgets"]["roles"]
    assert [(each["proposed"]["nodes"], each["ok"]) for each in roles.values()] == [(4, True), (16, True), (1, False)]
    [checked] = run_json("check", "workload.yaml", "--against", "proposal.yaml", exits=1)["workloads"]
    assert checked["services"]["widgets"]["roles"]["store"]["proposed"]["disk_gb"] == 15
    assert checked["services"]["priced"]["roles"]["front"]["proposed"]["machine"] == "big"


def test_a_code_that_is_no_longer_raised_may_still_be_accepted():
    assert role("keycloak", "logins: 15", "accept: [containers-summed]").required.vcpu == 1


def test_the_stored_workload_plans():
    fleets = {
        f"{name}.{role}": (each["nodes"], each["vcpu"], each["memory_mib"], each["disk_gb"])
        for name, service in run_json("plan", "workload.yaml")["services"].items()
        for role, each in service["roles"].items()
    }
    assert fleets == {
        "widgets.front": (4, 4, 5120, None),  # heavy: 1,200 / 800 / 75% = 2 survivors; 3,000 MiB / 80% + 1 GiB
        "widgets.back": (16, 2, 4096, None),  # 3,000 / 500 / 80% = 7.5 survivors
        "widgets.store": (1, 1, 1024, 15),  # peak: 4,500 × 0.25 MiB × 10 / 80% = 14.7 GB
        "priced.front": (6, 2, 4096, None),  # 2 / 75% = 2.7 survivors: 6 × 10 is less than 2 × 40
    }


@pytest.mark.parametrize("saved", ["plan.json", "tfvars.json"])
def test_saved_output_is_still_a_proposal(saved):
    assert run_json("check", "workload.yaml", "--against", saved)["ok"]


def test_the_profiles_example():
    assert run("profiles", "test", "profile.yaml").stdout.startswith("ok")


@pytest.mark.parametrize(("vcpu", "tps"), [(16, 1600), (24, 2300), (32, 3000), (36, 3200)])
def test_an_override_keeps_the_columns_that_it_was_written_for(vcpu, tps):
    profile, pin = DATA / "release-1.1" / "seven-columns.yaml", f"pin: {{server: {{vcpu: {vcpu}}}}}"
    assert role(profile, f"tps: {tps}", pin).required.vcpu == vcpu


def test_the_keys_and_the_observed_file_of_release_1_1():
    shutil.copytree(DATA / "release-1.1", ".", dirs_exist_ok=True)
    against = ["--against", "manifests.yaml", "--against", "sizes.yaml"]
    # The changelog's upgrade step: a reconnect is now planned to take 2.5 times as long.
    upgrade = ["--set", "services.front.policy.reconnect_within=5 min"]
    assert run_json("check", "everything.yaml", *against, *upgrade)["ok"]
    services = run_json("plan", "everything.yaml", *upgrade)["services"]
    assert services["exported"]["observed"]["peaks"]["requests"]["value"] == "20/s"
    assert (services["front"]["policy"]["reconnect_within"], services["front"]["policy"]["confidence"]) == (300, 0.95)
    login = services["login"]
    # Twice the profile's CPU for 60 logins a second, grown
    assert login["roles"]["server"]["required"]["vcpu"] == pytest.approx(2 * 60 / 15 * login["growth_factor"], abs=0.01)


AGAINST_2_0 = ["--profiles", "own", "--against", "plan.json", "--against", "manifests.yaml"]


def test_the_keys_and_the_observed_file_of_release_2_0():
    shutil.copytree(DATA / "release-2.0", ".", dirs_exist_ok=True)
    services = run_json("check", "everything.yaml", *AGAINST_2_0, exits=1)["workloads"][0]["services"]
    assert [name for name, service in services.items() if not service["ok"]] == ["worker"]  # its NIC is capped
    api = run_json("plan", "everything.yaml")["services"]["api"]
    assert [peak["value"] for peak in api["observed"]["peaks"].values()] == ["2.1 vCPU", "890 MiB"]
    assert api["roles"]["server"]["required"]["vcpu"] == 4.2  # twice the peak, in the sale


def test_the_resource_mappings_of_release_2_0():
    """These are the answers of that release."""
    shutil.copytree(DATA / "release-2.0", ".", dirs_exist_ok=True)
    services = run_json("check", "mapped.yaml", *AGAINST_2_0, exits=1)["workloads"][0]["services"]
    roles = {name: service["roles"]["server"] for name, service in services.items()}
    fields = ("nodes", "vcpu", "memory_mib", "disk_gb", "zones")
    assert {name: (len(role["failures"]), *map(role["proposed"].get, fields)) for name, role in roles.items()} == {
        "scratch": (1, 3, 2, 2048, None, None),
        "cloned": (0, 5, 3, 2048, None, None),
        "moved": (0, 4, 2, 2048, None, None),
        "scaled": (0, 12, 2, 2048, None, None),
        "apart": (0, 2, 3, 3072, None, 2),
        "heap": (2, 3, 2, 2048, None, None),
        "canary": (0, 7, 5, 2048, None, None),
        "agent": (0, 5, 2, 2048, None, None),
        "nightly": (0, 3, 2, 2048, None, None),
        "web": (0, 3, 6, 4096, 40, {"a": 1, "b": 1, "c": 1}),
        "linked": (0, 8, 4, 16384, 30, 2),
        "mixed": (0, 2, 6, 4096, None, 2),
        "plain": (0, 2, 2, 4096, None, 2),
        "box": (0, 2, 4, 8192, None, None),
        "deployed": (1, 3, 2, 2048, None, None),
    }
    scaler = roles["scaled"]["proposed"]["autoscale"]
    assert (scaler["min_nodes"], scaler["target_utilization"]) == (6, 0.4)  # 20% of 4 vCPU, on the container's 2
    assert "a/Widget/scaled, container: app" in run("init", "--from", "manifests.yaml", "--profiles", "own").stdout


def test_the_mappings_of_release_2_0_use_every_key_that_it_documented():
    stored = "".join(path.read_text() for path in (DATA / "release-2.0" / "own").rglob("*.yaml"))
    assert [key for key in KEYS_OF_2_0.split() if not re.search(rf"\b{key}:", stored)] == []


KEYS_OF_2_0 = """
    nodes vcpu memory_mib memory_bytes disk_gb machine ceiling most_vcpu most_memory_mib most_link_mbps per_zone cores
    threads_per_core disks_gb containers sidecars default_container whole_pod vcpu_limit memory_limit env labels
    one_in_each_zone rollout recreate max_unavailable max_surge pod_names template_from reserved_vcpu no_count stalls
    default_machine sized_names defaults links block keys versions named_versions options each zones ha variants risks
    only_if known_by resizes_only_new_nodes refuse names through one_each in_each at_most excluded resource points_with
    covers_all when when_any unless replaces_count cpu_targets percent share container tolerance off_at_zero
    must_be_alone container_defaults container_maximums quota pods because warn adds_disk ignore init_profile extends
"""


STORED_3_0 = ["everything.yaml", "--profiles", "own", "--against", "manifests.yaml"]
NO_SEGMENTS = ["--set", "services.events.inputs.segment_size=1 B"]  # that release kept no room for them


def test_the_pools_stores_and_licences_of_release_3_0():
    shutil.copytree(DATA / "release-3.0", ".", dirs_exist_ok=True)
    plan = run_json("plan", *STORED_3_0)
    racks = plan["pools"]["racks"]
    # Of 32 cores, the platform keeps 2 and the pool 1. Of 256 GiB they keep 4 GiB, 2%, 200 MiB and 2 GiB.
    assert racks["usable"] == {"vcpu": 29, "memory_mib": 250_557, "pods": 200}
    # Three brokers need three hosts, each at 400, with 32 × 10 and 10 for its licence, and the pool's 100.
    assert (racks["hosts"], racks["monthly_cost"]) == (3, 3 * 730 + 100)
    assert plan["pools"]["cluster"]["monthly_cost"] == 3 * 280
    licences = [(line["item"], line["monthly_cost"]) for line in plan["bill"] if line["kind"] == "license"]
    assert licences[3:] == [("events.broker", 300), ("database", 2 * 4 * 50), ("database", 50)]


def test_the_add_ons_of_release_3_0():
    shutil.copytree(DATA / "release-3.0", ".", dirs_exist_ok=True)
    plan = run_json("plan", *STORED_3_0)
    assert plan["services"]["web"]["roles"]["server"]["memory_mib"] == 960  # a heap of 800 MiB and 15%, in steps of 64
    assert plan["pools"]["cluster"]["current"]["requested"]["vcpu"] == 3.6  # each pod has a sidecar of 200m


def test_the_baseline_of_release_3_0():
    shutil.copytree(DATA / "release-3.0", ".", dirs_exist_ok=True)
    check = ["check", *STORED_3_0, "--baseline", "baseline.json", *NO_SEGMENTS]
    assert "5 known failures are no worse" in run(*check).stdout
    run(*check, "--set", "services.web.inputs.cpu=3", exits=1)
    run(*check, "--set", "pools.racks.proposed.hosts=1", exits=1)


def test_the_terraform_variables_of_release_3_0():
    shutil.copytree(DATA / "release-3.0", ".", dirs_exist_ok=True)
    check = ["check", "everything.yaml", "--profiles", "own", "--against", "sizing.tfvars.json"]
    assert run_json(*check, *NO_SEGMENTS)["ok"]
    # After two years, (2.42 MB/s × 3 days + 121 segments of 1 GiB) / 70%
    assert "Each broker needs 1,082 GB of disk, and has 897 GB" in run(*check, exits=1).stdout
