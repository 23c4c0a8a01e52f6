"""A file as people save it gives the clean file's result, or a message that names the cause."""

from pathlib import Path

import pytest

import sizer
from sizer import limits
from tests.helpers import refusal, size, write

CLEAN = """\
services:
  app:
    profile: secure-gateway
    inputs:
      sessions: 2500
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(" ", "\u00a0").encode(),
        CLEAN.replace("2500", "2500\u200b  # today").encode(),
        f"---\n{CLEAN}---\n".encode(),
        f"%YAML 1.1\n---\n{CLEAN}...\n".encode(),
        "".join(f"    {line}\n" for line in CLEAN.splitlines()).encode(),
        CLEAN.replace("2500", '" 2,500 "').replace("secure-gateway", "Secure-Gateway").encode(),
        f"{CLEAN}    pin:\n    #  gateway: {{nodes: 9}}\n".encode(),
        b'{\n\t"services": {"app": {"profile": "secure-gateway", "inputs": {"sessions": 2.5e3}}}}',
        b"services:\n  a: &a {profile: secure-gateway, inputs: {sessions: 1}}\n"
        b"  app: {inputs: {sessions: 2500}, <<: *a}",
    ],
)
def test_ordinary_forms(saved):
    Path("w.yaml").write_bytes(saved)
    assert size(sizer.plan(sizer.load_workload("w.yaml")).services["app"].roles["gateway"]) == (
        5,
        4,
        1024,
    )  # 2.5 / 70%, and a spare


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN.replace("    inputs", "\tinputs").encode(), "w.yaml:4:1: this line is indented with a tab"),
        (f"{CLEAN}# caf\u00e9\n".encode("cp1252"), "w.yaml:6: this isn't UTF-8"),
        (f"{CLEAN}---\n{CLEAN}".encode(), "w.yaml:7:1: a second document"),
        (f"{CLEAN}      sessions: 1\n".encode(), "w.yaml:6:7: 'sessions' is repeated (first on line 5)"),
        (CLEAN.replace(" 2500", "").encode(), "w.yaml:5:7: sessions: it has no value"),
        (CLEAN.replace(" 2500", "2500").encode(), "a space after each colon"),
        (CLEAN.replace("2500", "2026-02-30").encode(), "w.yaml:5:17: sessions:"),
        (CLEAN.replace("2500", "{{ sessions }}").encode(), "template"),
        (CLEAN.replace("2500", "!!python/object:os.system x").encode(), "tag"),
        (CLEAN.replace("2500", "&a [*a]").encode(), "no finished anchor"),
        (CLEAN.replace("2500", "25\x0000").encode(), "w.yaml:5: the control character"),
        (f"```yaml\n{CLEAN}```\n".encode(), "code fence"),
        (f"<<<<<<< HEAD\n{CLEAN}=======\n>>>>>>> other\n".encode(), "merge conflict"),
        (b"- a list\n", "no workload"),
    ],
)
def test_faults_name_their_cause(saved, message):
    Path("w.yaml").write_bytes(saved)
    assert message in refusal(sizer.load_workload, "w.yaml")


def test_words_that_yaml_1_1_would_change_stay_text():
    assert list(sizer.load_workload(write("w.yaml", CLEAN.replace("app", "no"))).services) == ["no"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: " + "[" * 100_000, "limit of 32 levels"),
        ("#" * (limits.YAML_BYTES + 1), "limit of 8 MiB"),
        ("services:\n" + "".join(f" s{i}: x\n" for i in range(15_001)), "limit of 15,000"),
        ("services:\n" + " s: {profile: avi}\n" * 15_001, "limit of 15,000 services"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30)), "aliases expand"),
        (CLEAN + "growth: {rate: 1%, years: 51}", "limit of 50"),
        ("a: [" + ("[" + "x," * 9 + "],") * 200 + "]", "limit of 2,000 keys and values"),
    ],
    ids=["nesting", "size", "entries", "services", "aliases", "years", "values"],
)
def test_limits(text, message, monkeypatch):
    if "keys and values" in message:
        monkeypatch.setattr(limits, "VALUES", 2_000)  # the real limit takes seconds to reach
    assert message in refusal(sizer.load_workload, write("w.yaml", text))


def test_a_csv_of_too_many_cells_is_refused():
    write("m.csv", "name,vcpu,memory_mib\n" + "a,1,1\n" * (limits.CSV_CELLS // 3))
    assert "limit of 4,000,000 cells" in refusal(
        sizer.load_workload, write("w.yaml", CLEAN + "machines: {from: m.csv}")
    )
