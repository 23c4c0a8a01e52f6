"""What every screen promises: the formats agree, the file's name picks one, and errors show their line."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.helpers import ROOT, run, unwrapped, workload, write

EDGE = ("avi", "tps: 20k, cipher: ec, throughput: 5 Gbps")


@pytest.mark.parametrize("command", ["plan", "check", "forecast"])
def test_markdown_and_html_give_the_same_numbers_and_all_of_the_terminals(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    file = ROOT / "examples" / "review" / "workload.yaml"

    def numbers(format):
        text = run(command, file, "-f", format, exits=int(command == "check")).stdout
        text = re.sub(
            r"(?s)<head>.*</head>|<figure.*?</figure>|<svg.*?</svg>|<h1.*?</h1>|<[^>]*>|&#\d+;|^## .*?\n", " ", text
        )
        return sorted(re.findall(r"[0-9]+(?:[,.][0-9]+)*", text))

    assert len(numbers("table")) > 5
    assert numbers("markdown") == numbers("html")
    assert not Counter(numbers("table")) - Counter(numbers("markdown"))


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.json", "json"), ("a.auto.tfvars.json", "tfvars"), ("a.tfvars", "hcl"), ("a.md", "markdown"), ("a.csv", "csv"),
     ("a.html", "html"), ("a.txt", "table")],
)  # fmt: skip
def test_the_name_of_the_output_file_gives_its_format(name, format):
    run("plan", workload(*EDGE), "-o", name)
    assert Path(name).read_bytes() == run("plan", "w.yaml", "--format", format).stdout_bytes


def test_a_stated_format_wins_over_the_name():
    run("plan", workload(*EDGE), "-o", "a.md", "--format", "json")
    assert list(json.loads(Path("a.md").read_text())["services"]) == ["app"]


@pytest.mark.parametrize("format", ["tfvars", "hcl"])
def test_terraform_never_gets_only_some_services(format):
    assert "--only" in run("plan", workload(*EDGE), "--only", "app", "--format", format, exits=2).stderr


def test_an_error_quotes_the_line_of_a_workload_and_never_of_a_manifest():
    assert "  5 |     inputs: {tps: many}" in run("plan", workload("haproxy", "tps: many"), exits=2).stderr
    file = workload("haproxy", "tps: 1", "proposed: {proxy: {kubernetes: Deployment/app}}")
    write("m.yaml", "kind: Secret\ndata: {key: SECRET, other: [}\n")
    message = run("check", file, "--against", "m.yaml", exits=2).stderr
    assert (message.startswith("m.yaml:2:"), "SECRET" in message) == (True, False)


def test_the_calculation_can_be_redone_by_hand():
    text = unwrapped(run("plan", workload(*EDGE, top="policy: {max_utilization: 70%}"), "--explain").stdout)
    # 20,000 / 2,000 + 5 / 1 = 15 vCPU; 15 / 70% = 21.4, which is three nodes of 8, and a spare makes four.
    steps = ["20,000/s ÷ 2,000/s", "10 vCPU", "5 Gb/s ÷ 1 Gb/s", "21.4 vCPU", "3 Service Engines", "N+1 4 Service"]
    assert re.search(".*".join(map(re.escape, ["Calculation", *steps])), text)


def test_a_remark_on_a_source_waits_behind_explain_but_is_in_a_document():
    file, remark = ROOT / "examples" / "kafka.yaml", "rests on one company's model"
    shown = [remark in unwrapped(run("plan", file, *more).stdout) for more in ([], ["--explain"], ["-f", "markdown"])]
    assert shown == [False, True, True]


def test_a_file_that_was_not_given_is_asked_for_once():
    assert unwrapped(run("plan", ROOT / "examples" / "vsphere.yaml").stdout).count("pass --against") == 1


@pytest.mark.parametrize(
    ("policy", "more", "outage"),
    [
        ("survive: node", "", "one host down"),
        ("survive: node", ", spare_hosts: 2", "2 hosts down"),
        ("survive: none", "", "none down"),
        ("survive: zone, zones: 3", "", "a zone or one host down"),
    ],
)
def test_a_pass_says_for_which_failure_the_hosts_have_room(policy, more, outage):
    pool = f"pools: {{main: {{platform: kubernetes, size: {{vcpu: 8, memory: 32 GiB}}, proposed: {{hosts: 6}}{more}}}}}"
    proposed = "proposed: {server: {nodes: 6, vcpu: 1, memory: 1 GiB}}"
    file = workload("generic", "cpu: 1", proposed, top=f"policy: {{{policy}}}\n{pool}")
    assert f"and the hosts have room with {outage}" in unwrapped(run("check", file).stdout)


@pytest.mark.parametrize(
    ("used", "has", "said", "fix"),
    [
        ("1500 MiB", "1 GiB", "needs 1,500 MiB of memory, and has 1,024 MiB", "1,024 MiB → 1,536 MiB"),
        ("12.5 GiB", "8 GiB", "needs 12.5 GiB of memory, and has 8 GiB", "8 GiB → 12.5 GiB"),
        ("8193 MiB", "8 GiB", "needs 8,193 MiB of memory, and has 8,192 MiB", "8,192 MiB → 8,256 MiB"),
    ],
)
def test_amounts_that_are_compared_have_one_unit(used, has, said, fix):
    proposed = f"proposed: {{server: {{nodes: 2, vcpu: 1, memory: {has}}}}}"
    file = workload("generic", f"cpu: 0.5, memory: {used}, memory_margin: 0%", proposed)
    text = unwrapped(run("check", file, exits=1).stdout)
    assert (said in text, fix in text) == (True, True), text


def test_a_checks_document_keeps_keys_flags_and_codes_for_its_closing_section():
    proposed = "proposed: {service_engine: {nodes: 2, machine: t3.large}}"
    file = workload("avi", "tps: 100, cipher: ec, throughput: 1 Mbps", proposed, "machines: {from: aws}")
    body, _, closing = run("check", file, "-f", "markdown", exits=1).stdout.partition("### For engineers")
    for_engineers = [r"\[burstable\]", r"\`accept", r"\`disk\`", "--explain"]
    assert [text for text in for_engineers if text in body or text not in closing] == []
    assert "- Fix: remove the cause.\n" in body
    assert re.search(r"Not verified: .*disk \(assumed \d+ GB each\)", body)


def test_variables_that_were_planned_without_todays_fleet_say_so_on_stderr():
    write("m.yaml", "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: other}\n")
    file = workload("postgresql", "cpu: 1, data: 10 GB", "proposed: {server: {kubernetes: StatefulSet/db}}")
    said = unwrapped(run("plan", file, "--against", "m.yaml", "-o", "a.tfvars").stderr)
    assert "note: app is planned without today's fleet: unknown object 'StatefulSet/db'" in said
