"""Files of format 1 keep their meaning. The fixtures are never edited: output may gain fields and reword messages."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import DATA, role, run, run_json

WORDING = {"message", "detail", "runs_out_message", "notes", "sha256"}


@pytest.fixture(autouse=True)
def fixtures(in_an_empty_folder):
    shutil.copytree(DATA / "format-1", ".", dirs_exist_ok=True)


def as_far_as(old, new):
    """`new`, with only the fields that `old` has, and `old`'s wording."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: old[key] if key in WORDING else as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize(
    ("saved", "command", "exits"),
    [
        ("plan.json", "plan workload.yaml --format json", 0),
        ("tfvars.json", "plan workload.yaml --format tfvars", 0),
        ("check.json", "check workload.yaml --against proposal.yaml --format json", 1),
        ("forecast.json", "forecast workload.yaml --format json", 0),
    ],
)
def test_the_same_output(saved, command, exits):
    old = json.loads(Path(saved).read_bytes())
    assert as_far_as(old, json.loads(run(*command.split(), exits=exits).stdout)) == old


def test_the_saved_plan_is_right():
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
    old = json.loads(Path("planned.json").read_bytes())
    assert as_far_as(old, run_json("plan", "everything.yaml")) == old
    assert run_json("check", "everything.yaml", "--against", "manifests.yaml", "--against", "sizes.yaml")["ok"]
    login = old["services"]["login"]
    # Twice the profile's CPU for 60 logins a second, grown
    assert login["roles"]["server"]["required"]["vcpu"] == pytest.approx(2 * 60 / 15 * login["growth_factor"], abs=0.01)
