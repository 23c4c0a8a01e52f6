"""What users stored with earlier releases opens, whole. The fixtures are never edited."""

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
