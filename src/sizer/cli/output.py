"""Results to stdout or a file, and messages and progress to stderr."""

import re
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from sizer.cli.options import needing
from sizer.codes import PROPOSAL_UNREAD
from sizer.errors import bad_input
from sizer.formats import FORMATS
from sizer.progress import Item, Track, untracked
from sizer.reading import files

if TYPE_CHECKING:
    from rich.status import Status

    from sizer.formats.blocks import Block
    from sizer.results import Check, Diff, Forecast, Noticed, Plan

# A CI runner obeys a line that starts with two colons. The ratio sign looks the same, and is as wide.
_COMMAND = re.compile(r"^([ \t]*):(?=:)", re.MULTILINE)
_NO_COMMAND = "\\1\u2236"
# It obeys `##[` anywhere in a line too. The sharp sign stands in, except where a format has escaped it.
_OLD_COMMAND, _NO_OLD_COMMAND = "##[", "#\u266f["
QUIET_SECONDS = 2


def say(*lines: str) -> None:
    """Write lines to stderr, in a form that no CI runner obeys."""
    from sizer.quantity.display import printable

    text = _COMMAND.sub(_NO_COMMAND, "".join(f"{printable(line)}\n" for line in lines))
    text = text.replace(_OLD_COMMAND, _NO_OLD_COMMAND)
    with suppress(OSError, AttributeError):
        sys.stderr.write(text)
        sys.stderr.flush()


def write(text: str, path: str | None, *, has_commands: bool = False) -> None:
    """Write to a file, or else to stdout. It is UTF-8 whatever the locale, so that the bytes are the same."""
    if not has_commands and "::" in text:
        text = _COMMAND.sub(_NO_COMMAND, text)
    text = text.replace(_OLD_COMMAND, _NO_OLD_COMMAND)
    if path is not None and path != "-":
        if files.was_read(path):
            raise bad_input(path, "-o would overwrite an input", "name another file")
        files.write_atomically(path, text.encode())
        return
    if not sys.stdout:
        raise BrokenPipeError
    # Unbuffered, a write may take only a part, and a pipe that closes meanwhile would go unnoticed.
    rest = memoryview(text.encode())
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def show(blocks: "Iterable[Block]") -> None:
    from sizer.formats.terminal import draw

    write(draw(blocks, sys.stdout), None)


class Destination:
    """Where a command's result goes, and in which format. It is made first, so that a bad choice wastes no work."""

    def __init__(self, command: str, format: str | None, path: str | None, *, explain: bool = False) -> None:
        by_suffix = (name for name, row in FORMATS.items() if (path or "").lower().endswith(row.suffixes))
        self.name = format or next(by_suffix, "table")
        self.path, self.format = None if path == "-" else path, FORMATS[self.name]
        if command not in self.format.commands:
            raise click.UsageError(f"{path} is named as {self.name}, which {command} doesn't write; give --format")
        if explain and not self.format.for_people and self.name != "json":
            raise click.UsageError(f"{self.name} has no place for --explain; use table, markdown, html or json")
        with needing(self.format.extra):
            self.writer = _writer(self.name)

    def send(self, result: "Plan | Check | Diff | Forecast", detail: int = 0) -> None:
        """Write the result. `detail` is 1 for `--explain`, and 2 for `--verbose`."""
        if self.name == "table" and not self.path:
            show(_report(result, detail))
            return
        text = self.writer(_report(result, detail) if self.format.for_people else result)
        write(text, self.path, has_commands=self.name == "github")

    def repeat_warnings(self, services: Iterable[tuple[str, "Noticed"]]) -> None:
        """Write the warnings to stderr too, since nobody may read the result, unless it is a table on stdout."""
        if self.name != "table" or self.path:
            services = list(services)
            warnings = ((name, warning) for name, service in services for warning in service.warnings)
            say(*(f"warning: {name}: {warning.message} [{warning.code}]" for name, warning in warnings))
            # A plan that didn't see today's fleet may be smaller than it, and the result needn't show that.
            notes = ((name, note) for name, service in services for note in service.notes)
            unread = dict.fromkeys((name, note.message) for name, note in notes if note.code == PROPOSAL_UNREAD)
            say(*(f"note: {name} is planned without today's fleet: {message}" for name, message in unread))


def _writer(format: str) -> Callable[[Any], str]:
    """Return the function that writes a format. Each is imported here, since some load a slow library."""
    match format:
        case "table":
            from sizer.formats import terminal

            return terminal.draw
        case "markdown":
            from sizer.formats import markdown

            return markdown.draw
        case "html":
            from sizer.formats import html

            return html.draw
        case "github" | "junit":
            from sizer.formats import ci

            return ci.github if format == "github" else ci.junit
        case "kubernetes" | "helm":
            from sizer.formats import kubernetes

            return kubernetes.patches if format == "kubernetes" else kubernetes.helm_values
        case "tfvars" | "hcl":
            from sizer.formats import terraform

            return terraform.tfvars if format == "tfvars" else terraform.hcl
    from sizer.formats import data

    return data.rows if format == "csv" else data.dumps


def _report(result: "Plan | Check | Diff | Forecast", detail: int) -> "Iterable[Block]":
    """Return the result as blocks for people to read."""
    from sizer.formats.blocks import Detail
    from sizer.results import Check, Diff, Plan

    if isinstance(result, Plan):
        from sizer.formats import plan

        return plan.report(result, Detail(detail))
    from sizer.formats import changes, check, forecast

    if isinstance(result, Check):
        return check.report(result, Detail(detail))
    if isinstance(result, Diff):
        return changes.diff_report(result, Detail(detail))
    return forecast.report(result, Detail(detail))


@contextmanager
def showing_progress(quiet_seconds: float | None = None) -> Iterator[Track]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield untracked
        return
    started = time.monotonic()
    status: Status | None = None

    def track(items: Collection[Item], doing: str) -> Iterator[Item]:
        nonlocal status
        for done, item in enumerate(items):
            if time.monotonic() - started >= (QUIET_SECONDS if quiet_seconds is None else quiet_seconds):
                text = f"{doing} {done:,} of {len(items):,}"
                status = status or stack.enter_context(_status(text))
                status.update(text)
            yield item

    with ExitStack() as stack:
        yield track


@contextmanager
def showing_status(doing: str) -> Iterator[None]:
    """Show a spinner on a terminal, for work that has no steps to count."""
    with ExitStack() as stack:
        if sys.stderr and sys.stderr.isatty():
            stack.enter_context(_status(doing))
        yield


def _status(text: str) -> "Status":
    from rich.console import Console

    return Console(stderr=True).status(text, spinner="line")
