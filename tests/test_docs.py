"""The manual's commands run, and print what it shows."""

import re
import shutil
from pathlib import Path

import pytest

from sizer import limits
from tests.helpers import ROOT, shell, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def set_up(page):
    shutil.copytree(
        ROOT / "examples", "examples", ignore=shutil.ignore_patterns(".terraform")
    )  # `observe` writes there
    Path("tests").symlink_to(ROOT / "tests")
    for text in blocks(page, "yaml"):
        if named := re.match(r"# file: (\S+)", text):
            write(named[1], text)


def printed(command):
    return shell(f"({command}) 2>&1").stdout


@pytest.mark.parametrize("page", [each for each in PAGES if blocks(each, "console")], ids=lambda page: page.name)
def test_commands_print_what_is_shown(page):
    set_up(page)
    for session in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
            assert printed(command) == shown


def test_the_readmes_other_commands_succeed():
    set_up(PAGES[0])
    commands = [line for text in blocks(PAGES[0], "sh") for line in text.splitlines() if line.startswith("sizer ")]
    assert commands
    for command in commands:
        # What follows a pipe is Terraform's, and is tested with Terraform.
        assert printed(f"({re.split('[|#]', command)[0]}) >out; echo exit $?").endswith("exit 0\n")


def test_the_python_example():
    page = ROOT / "docs" / "architecture.md"
    set_up(page)
    [code] = blocks(page, "python")
    names = {}
    exec(code, names)
    assert names["proxy"].nodes > 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [each for each in targets if not (page.parent / each).exists()] == []


def test_the_stated_limits_are_the_real_ones():
    stated = (ROOT / "docs" / "workloads.md").read_text(encoding="utf-8").partition("## Limits")[2]
    wanted = [
        f"| {limits.YAML_BYTES >> 20} MiB", f"| {limits.PROFILE_BYTES >> 10} KiB", f"| {limits.CSV_BYTES >> 20} MiB",
        f"| {limits.TERRAFORM_PLAN_BYTES >> 20} MiB", f"{limits.NESTING} levels", f"| {limits.ALIASED_VALUES:,} |",
        f"| {limits.ENTRIES:,} |", f"| {limits.SCENARIOS} |", f"{limits.NUMBER_DIGITS} digits", f"{limits.YEARS} years",
        f"{limits.FORMULA_LENGTH:,} characters", f"{limits.FORMULA_DEPTH} steps", f"{limits.PROFILE_TERMS:,} terms",
        f"{limits.DEMAND_COLUMNS} columns", f"{limits.RESULT_BITS:,} bits", f"| {limits.PROFILE_PARTS} |",
        f"| {limits.EXTENDS_DEPTH} |", f"{limits.VALUES:,} keys", f"{limits.CSV_CELLS:,} cells",
        f"| {limits.MANIFEST_BYTES >> 20} MiB", f"{limits.MANIFEST_NESTING} levels", f"| {limits.RANGES} |",
        f"{limits.HISTORY_STEPS:,} steps", f"{limits.REPLY_BYTES >> 20} MiB, and {limits.REPLY_SECONDS} s",
    ]  # fmt: skip
    assert [each for each in wanted if each not in stated] == []
