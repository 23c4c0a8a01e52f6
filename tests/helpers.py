"""Short ways to write a workload and run sizer on it, in the test's own folder."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner

import sizer
from sizer.cli.app import app

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
SIZER = str(Path(sys.executable).with_name("sizer"))
PROFILES = sorted(path.stem for path in (ROOT / "profiles").glob("*.yaml"))
GCM = "ECDHE-ECDSA-AES128-GCM-SHA256"
NOW = 1_798_502_400  # 2026-12-29, the day that every test runs on
NO_SPARE = "policy: {survive: none}"


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text) if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return name


def workload(profile, inputs, *lines, top="", name="app", file="w.yaml"):
    """One service. Its inputs are on line 5, and `lines` follow them.

    It has no headroom unless `top` sets some, so that the vendors' arithmetic can be checked by hand.
    """
    top = dedent(top)
    if not re.search("(?m)^policy:", top):
        top += "\npolicy: {max_utilization: 100%}"
    else:
        top = re.sub(r"(?m)^policy: \{(?!.*max_utilization)", "policy: {max_utilization: 100%, ", top)
    body = "".join(f"    {line}\n" for line in (f"profile: {profile}", f"inputs: {{{inputs}}}", *lines))
    return write(file, f"# a test\nservices:\n  {name}:\n{body}{top}\n")


def load(*arguments, **options):
    return sizer.load_workload(workload(*arguments, **options))


def service(*arguments, **options):
    return sizer.plan(load(*arguments, **options)).services["app"]


def role(*arguments, **options):
    return next(iter(service(*arguments, **options).roles.values()))


def verdict(*arguments, against=None, **options):
    result = sizer.check(load(*arguments, **options), against=against)
    return next(iter(result.workloads[0].services["app"].roles.values()))


def size(fleet):
    return fleet.nodes, fleet.vcpu, fleet.memory_mib


def codes(remarks):
    return [each.code for each in remarks]


def refusal(function, *arguments, **options):
    with pytest.raises(sizer.InputError) as caught:
        function(*arguments, **options)
    return str(caught.value)


def run(*arguments, stdin=None, exits=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, prog_name="sizer")
    assert result.exit_code == exits, result.stderr or result.stdout
    assert exits < 2 or not result.stdout
    return result


def shell(line):
    """With `sizer` on the path, and its clock at NOW."""
    Path(".bin").mkdir(exist_ok=True)
    code = f"import sizer.cli, sizer.quantity.times\nsizer.quantity.times.now = lambda: {NOW}\nsizer.cli.main()"
    Path(write(".bin/sizer", f"#!{sys.executable}\n{code}\n")).chmod(0o755)
    environment = os.environ | {"PATH": f"{Path('.bin').resolve()}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["bash", "-c", line], env=environment, capture_output=True, encoding="utf-8")


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def unwrapped(text):
    return " ".join(text.split())


def profile(figures="", rules="cpu: {load: requests / rate}", inputs="", role="", top="", file="p.yaml"):
    """A small profile. Its extra figure is on line 8, its extra role keys on 12, and its rules on 14."""
    return write(
        file,
        f"name: small\nsources: {{doc: {{title: A table}}}}\ninputs:\n  requests: {{demand: rate}}\n  {inputs}\n"
        f"figures:\n  rate: {{value: 100/s, per: node}}\n  {figures}\n"
        f"roles:\n  server:\n    shapes: [{{vcpu: 2, memory: 4 GiB}}]\n    {role}\n    rules:\n      {rules}\n{top}\n",
    )
