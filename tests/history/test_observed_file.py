import subprocess
import sys
from pathlib import Path

import pytest

import sizer
from sizer.quantity import times
from tests.helpers import codes, refusal, run, run_json, unwrapped, workload, write
from tests.history.helpers import export, observed, observing, only_role, planned

FILE = Path("w.observed.yaml")


@pytest.fixture(autouse=True)
def history(in_an_empty_folder):
    export("logins", lambda hour: 15 + 15 * (hour % 10), 100)
    observed("keycloak", "refreshes: 120")


@pytest.mark.parametrize(
    ("profile", "inputs", "block", "cause"),
    [
        ("keycloak", "refreshes: 120", "csv: h.csv, ignore: 2026-01-05", "its `observe` block has changed"),
        ("keycloak", "", "csv: h.csv", "the list of its `inputs` has changed (refreshes)"),
        ("keycloak", "refreshes: 120, logins: 1", "csv: h.csv", "the list of its `inputs` has changed (logins)"),
        ("access-manager", "", "csv: h.csv", "it was made for the profile keycloak"),
    ],
)
@pytest.mark.parametrize("command", ["plan", "check", "forecast"])
def test_a_stale_file_is_refused(profile, inputs, block, cause, command):
    message = run(command, observing(profile, inputs, block=block), exits=2).stderr
    assert message.startswith("w.yaml:6:")
    assert cause in message.splitlines()[0]
    assert message.endswith("help: run `sizer observe w.yaml`\n")


def test_what_doesnt_make_it_stale():
    Path("h.csv").unlink()
    observing("keycloak", "refreshes: 240", "policy: {zones: 3}", block='csv: "h.csv" , ignore: []')
    assert only_role(planned()).required.vcpu == 12
    assert (
        only_role(
            planned({"services.app.inputs.logins": "30", "services.app.inputs.client_grants": "120"})
        ).required.vcpu
        == 5
    )


def test_with_cpu_a_typed_value_makes_it_stale():
    export("logins,cpu", lambda hour: (15 * (hour % 10), 2 * (hour % 10) + 2), 100)
    observed("keycloak", "refreshes: =n", top="let: {n: 120/s}")
    assert only_role(planned({"let.n": "240/s"})).required.vcpu == 22  # 2 × (9 + 2)
    observing("keycloak", "refreshes: 7200/min")
    assert only_role(planned()).required.vcpu == 20
    observing("keycloak", "refreshes: =n", top="let: {n: 240/s}")
    assert "an input that its CPU was fitted with has changed" in refusal(planned)


def test_a_damaged_file_is_refused_and_observe_mends_it():
    whole = FILE.read_text()
    lines = whole.splitlines(keepends=True)
    for damaged in [*("".join(lines[:cut]) for cut in range(len(lines))), whole.replace("150/s", "much"), "[", "\0"]:
        FILE.write_text(damaged)
        assert "run `sizer observe w.yaml`" in refusal(planned)
    assert sizer.observe("w.yaml").services["app"].before is None
    assert FILE.read_text() == whole


def test_a_failure_leaves_the_old_file_whole():
    whole = FILE.read_bytes()
    run("observe", observing("keycloak", "", "pin: {nothing: {}}"), exits=2)
    run("observe", observing(top="growth: {rate: observed, years: 1}"), exits=2)
    assert (FILE.read_bytes(), sorted(map(str, Path().iterdir()))) == (whole, ["h.csv", "w.observed.yaml", "w.yaml"])


@pytest.mark.parametrize("command", ["observe", "plan"])
def test_a_workload_on_stdin(command):
    assert "pass the workload's path" in run(command, "-", stdin=Path("w.yaml").read_text(), exits=2).stderr


@pytest.mark.parametrize(
    ("profile", "block", "message"),
    [
        ("keycloak", "prometheus: 'http://127.0.0.1:1'", "unknown key 'prometheus'"),
        ("keycloak", "csv: token", "name a .csv or .tsv file"),
        ("keycloak", "csv: h.csv, labels: {a: b}", "keep one source"),
        ("keycloak", "csv: h.csv, units: {logins: often}", "no known unit"),
        ("keycloak", "csv: h.csv, units: {login: /s}", "did you mean 'logins'"),
        ("keycloak", "labels: {a: b}, units: {logins: /s}", "`units` goes with `csv`"),
        ("keycloak", "labels: {a: []}", "it is empty"),
        ("keycloak", "queries: {login: x}", "did you mean 'logins'?"),
        ("keycloak", "csv: h.csv, ignore: 2026-03-05/2026-03-04", "ends before it starts"),
        ("keycloak", "csv: h.csv, ignore: 2026-01-01/2026-03-04", "it leaves nothing"),
        ("avi", "queries: {cipher: x}", "type it under `inputs`"),
        ("secure-gateway", "queries: {cpu: x}", "no `cpu` rule"),
    ],
)
def test_a_faulty_block(profile, block, message):
    found = refusal(observed, profile, block=block)
    assert (found[:9], message in found) == ("w.yaml:6:", True)


def test_a_workload_that_observes_nothing():
    assert "no service asks to be observed" in refusal(sizer.observe, workload("nginx", "tps: 1"))


@pytest.mark.parametrize("format", ["table", "markdown", "github", "junit", "json"])
def test_max_age_is_from_the_windows_end(format, monkeypatch):
    observing("keycloak", "refreshes: 120", "proposed: {server: {nodes: 9, vcpu: 8, memory: 2 GiB}}")
    monkeypatch.setattr(times, "now", lambda: 1_767_927_600 + 30 * 86_400)  # from 2026-01-09 03:00
    run("check", "w.yaml", "--max-age", "30d", "-f", format)
    assert "history ended 30 days ago" in unwrapped(
        run("check", "w.yaml", "--max-age", "29d", "-f", format, exits=1).stdout
    )


def test_max_age_with_nothing_observed_warns():
    loaded = sizer.load_workload(workload("nginx", "tps: 1", "proposed: {server: {nodes: 2, vcpu: 1, memory: 1 GiB}}"))
    assert codes(sizer.check(loaded, max_age="30d").workloads[0].services["app"].warnings) == ["no-effect"]


def test_month_zero():
    assert run_json("plan", "w.yaml", "--set", "start=2027-01")["services"]["app"]["start"] == "2026-01"
    assert run_json("plan", workload("nginx", "tps: 1", top="start: 2027-01"))["services"]["app"]["start"] == "2027-01"


def test_reading_it_needs_no_extra():
    write("probe.py", "import sys, sizer\nsizer.plan(sizer.load_workload('w.yaml'))\nprint(*sys.modules)")
    loaded = subprocess.run([sys.executable, "probe.py"], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "scipy", "httpx"}.isdisjoint(loaded)
