"""The manual's commands run, and print what it shows."""

import os
import re
import shutil
from pathlib import Path

import pytest

from sizer import codes, limits
from sizer.cli.app import app
from sizer.deployed.entry_spec import BesideSpec, SizeSpec
from sizer.profile.library import Library
from sizer.workload import platform, prices, spec
from tests.helpers import PROFILES, ROOT, shell, write

GUIDES, REFERENCE = ROOT / "docs" / "guides", ROOT / "docs" / "reference"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NEEDED = {"terraform": "SIZER_REQUIRE_TERRAFORM"} | dict.fromkeys(("helm", "kustomize"), "SIZER_REQUIRE_KUBERNETES")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def set_up():
    """The examples are copied, since `observe` writes there."""
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns(".terraform"))
    Path("tests").symlink_to(ROOT / "tests")


def steps(page):
    """Write each of the page's files in its turn, and give each block of commands."""
    for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8")):
        if named := re.match(r"# file: (\S+)", text):
            write(named[1], text)
        elif language in ("console", "sh"):
            yield language, text


def printed(command):
    """`head` and `grep` read from a file, so that they can't close sizer's pipe."""
    first, *rest = re.split(r" (?=\| (?:head|grep) )", command)
    done = shell(f"set -eo pipefail; ({first}) > .out 2>&1 || status=$?; cat .out {''.join(rest)}; exit ${{status:-0}}")
    return done.stdout, done.returncode


WITH_COMMANDS = [page for page in PAGES if blocks(page, "(?:console|sh)")]


def test_every_guide_has_a_command_that_runs():
    assert [page.name for page in GUIDES.glob("*.md") if page not in WITH_COMMANDS] == []


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.name)
def test_commands_print_what_is_shown_and_exit_as_shown(page):
    set_up()
    for language, text in steps(page):
        if language == "console":
            pattern = r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?"
            for command, shown, status in re.findall(pattern, text, re.MULTILINE):
                assert printed(command) == (shown, int(status or 0))
        elif not text.startswith("make "):  # .ci/run runs those
            for program, variable in NEEDED.items():
                if re.search(rf"(?m)^{program} ", text) and not (shutil.which(program) or os.getenv(variable)):
                    pytest.skip(f"{program} isn't installed; .ci/run installs it")
            done = shell(f"set -eo pipefail; export CHECKPOINT_DISABLE=1\n{text}")
            assert done.returncode == 0, done.stderr


def test_the_python_example():
    set_up()
    [code] = blocks(REFERENCE / "commands.md", "python")
    names = {}
    exec(code, names)
    assert names["proxy"].nodes > 1


def test_the_references_have_every_key_and_code():
    def missing(page, names):
        text = page.read_text(encoding="utf-8")
        return [name for name in names if not re.search(rf"`{name}\b|\b{name}:", text)]

    specs = [spec.WorkloadSpec, spec.ServiceSpec, spec.PolicySpec, spec.GrowthSpec, spec.MachinesSpec]
    specs += [spec.ScenarioSpec, spec.ObserveSpec, spec.AutoscaleSpec, SizeSpec, BesideSpec]
    specs += [prices.PricesSpec, prices.LicenseSpec, spec.PoolSpec, spec.ProposedPoolSpec, spec.HostSizeSpec]
    keys = [field.alias or name for one in specs for name, field in one.model_fields.items()]
    assert missing(REFERENCE / "workloads.md", keys) == []
    assert missing(REFERENCE / "platforms.md", platform.PlatformSpec.model_fields) == []
    assert missing(REFERENCE / "commands.md", app.commands) == []


def test_the_tables_of_warnings_are_those_that_are_defined():
    _, failing, others, _ = (REFERENCE / "warnings.md").read_text(encoding="utf-8").split("\n## ")
    documented = {
        name: table is failing for table in (failing, others) for name in re.findall(r"(?m)^\| `([\w-]+)`", table)
    }
    of_profiles = {
        warning.code: False
        for name in PROFILES
        for role in Library().load(name).roles.values()
        for warning in role.warnings
    }
    assert documented == of_profiles | {code.name: code.fails_check for code in codes.WARNINGS}


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_stated_limits_are_the_real_ones():
    stated = (REFERENCE / "workloads.md").read_text(encoding="utf-8").partition("## Limits")[2]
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
