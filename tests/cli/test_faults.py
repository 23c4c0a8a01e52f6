"""Real processes, ended in every way that the outside can end them."""

import os
import pty
import resource
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

import sizer
from sizer.quantity import parse
from tests.helpers import ROOT, SIZER, run, workload, write

PLAN = [SIZER, "plan", str(ROOT / "examples/storefront.yaml")]


def on_a_terminal(command, columns=80, **environment):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"} | environment
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0, shown
    return shown


@pytest.mark.parametrize("command", [PLAN, [SIZER, "--help"]])
def test_a_closed_pipe(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c():
    os.mkfifo("w.yaml")
    command = [SIZER, "plan", "w.yaml", "-o", write("out", "old")]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    # Opening the pipe waits until sizer has it open too.
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        with Path("w.yaml").open("w"):
            process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"sizer: interrupted\n")
    assert Path("out").read_text() == "old"


def test_a_full_disk_under_o():
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [*PLAN, "-o", write("out", "old")], capture_output=True, preexec_fn=little_room, env=environment
    )
    assert (done.returncode, done.stderr[:20]) == (2, b"out: can't write it:")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_disk_under_stdout():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(PLAN, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"<stdout>: No space left on device\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "."], ".: this is a folder"),
        (["plan", "absent.yaml"], "absent.yaml: can't read it: No such file"),
        (["plan", "loop"], "loop: can't read it"),
        (["check", "w.yaml", "--against", "."], "this is a folder"),
        (["calibrate", ".", "--name", "x"], "this is a folder"),
        (["plan", "w.yaml", "-o", "."], "can't write it"),
        (["plan", "w.yaml", "-o", "absent/out"], "can't write it"),
    ],
)
def test_files_that_cant_be_used(arguments, message):
    workload("nginx", "tps: 1")
    Path("loop").symlink_to("loop")
    assert message in run(*arguments, exits=2).stderr


def test_a_file_without_permission(monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    # Root may read anything, so the system's answer is supplied.
    monkeypatch.setattr(Path, "open", refuse)
    assert run("plan", "w.yaml", exits=2).stderr == "w.yaml: can't read it: Permission denied\n"


def test_a_fault_in_sizer_has_its_own_code_and_no_traceback(monkeypatch):
    monkeypatch.setattr("sizer.api.plan.plan", lambda *_, **__: {}["SECRET"])
    said = run("plan", workload("nginx", "tps: 1"), exits=70).stderr
    assert ("KeyError" in said, "SECRET" in said, "Traceback" in said) == (True, False, False)


@pytest.mark.parametrize("environment", [{"PYTHONIOENCODING": "ascii"}, {"LC_ALL": "C"}])
def test_output_is_utf_8_in_any_locale(environment):
    shown = on_a_terminal(
        [*PLAN, "--explain", "--set", "scenarios.caf\u00e9.scale=1.01"], NO_COLOR="1", **environment
    ).decode()
    assert ("3 × 16 vCPU" in shown, "caf\u00e9" in shown) == (True, True)
    assert max(map(len, shown.splitlines())) <= 80


def test_colour_only_on_a_terminal_that_wants_it():
    outputs = on_a_terminal(PLAN), on_a_terminal(PLAN, NO_COLOR="1"), subprocess.run(PLAN, capture_output=True).stdout
    assert [b"\x1b[" in each for each in outputs] == [True, False, False]


def test_long_work_shows_its_progress_on_a_terminal():
    code = (
        "import time; from sizer.cli import output; output.QUIET_SECONDS = 0\n"
        "with output.showing_progress() as track:\n"
        "    for _ in track('ab', 'planning'): time.sleep(0.3)"
    )
    assert b"planning 1 of 2" in on_a_terminal([sys.executable, "-c", code])


def test_the_table_is_as_wide_as_the_terminal():
    lines = on_a_terminal(PLAN, columns=110, NO_COLOR="1").decode().splitlines()
    assert 100 < max(map(len, lines)) <= 110


def test_the_same_input_gives_the_same_bytes():
    command = [SIZER, "plan", str(ROOT / "examples/planning-meeting.yaml"), "--format", "html"]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second


def test_advice_is_a_field_so_a_semicolon_in_the_users_text_splits_nothing():
    file = workload("nginx", "tps: 'a; b'")
    with pytest.raises(sizer.InputError) as caught:
        sizer.load_workload(file)
    [problem] = caught.value.problems
    assert (problem.cause, problem.advice) == ("tps: 'a; b' is not a number", "write a rate, such as 500/s or 42k/min")
    assert run("plan", file, exits=2).stderr.splitlines()[-1] == f"help: {problem.advice}"


@pytest.mark.parametrize("bug", [ValueError, KeyError, TypeError, AttributeError])
@pytest.mark.parametrize("line", ["#", "policy: {zones: 3}"], ids=["in an input", "in a validator"])
def test_a_bug_in_reading_a_value_isnt_blamed_on_the_file(monkeypatch, bug, line):
    def broken(text, **options):
        if text in ("77", "3"):
            raise bug
        return split_number(text, **options)

    split_number = parse.split_number
    monkeypatch.setattr(parse, "split_number", broken)
    assert (
        "internal error"
        in run("plan", workload("nginx", "tps: 77" if line == "#" else "tps: 5", line), exits=70).stderr
    )
