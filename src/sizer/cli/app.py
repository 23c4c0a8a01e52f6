"""The command group, and the exit code of every way that a command can end."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from sizer import __version__, limits
from sizer.cli import authoring, sizing
from sizer.cli.output import say
from sizer.errors import InputError, NoFitError, Problem
from sizer.reading.files import remembering_inputs, source_line

BAD_INPUT, NO_FIT, FAULT, INTERRUPTED, CLOSED_PIPE = 2, 3, 70, 130, 141
_QUOTED = 100  # characters of a source line


def _error_lines(problem: Problem) -> Iterator[str]:
    yield f"{problem.place}: {problem.cause}"
    if (line := source_line(problem.place)) is not None:
        start = max(0, (problem.place.column or 0) - _QUOTED // 2) if len(line) > _QUOTED else 0
        yield f"  {problem.place.line} | {'...' if start else ''}{line[start : start + _QUOTED]}"
    if problem.advice:
        yield f"help: {problem.advice}"


@contextmanager
def _exit_codes() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except InputError as error:
        say(*(line for problem in error.problems[: limits.PROBLEMS_SHOWN] for line in _error_lines(problem)))
        if len(error.problems) > limits.PROBLEMS_SHOWN:
            say(f"and more; these are the first {limits.PROBLEMS_SHOWN}")
        sys.exit(BAD_INPUT)
    except NoFitError as error:
        say(*error.lines)
        sys.exit(NO_FIT)
    except KeyboardInterrupt:
        say("sizer: interrupted")
        sys.exit(INTERRUPTED)
    except OSError as error:
        # Python would try the failed write again as it exits.
        with suppress(OSError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        say(f"{error.filename or '<stdout>'}: {error.strerror}")
        sys.exit(BAD_INPUT)
    except Exception as error:
        if os.environ.get("SIZER_DEBUG"):
            raise
        # The message is left out: it might quote a plan's secret.
        say(f"sizer: internal error ({type(error).__name__}); please report it. SIZER_DEBUG=1 shows where.")
        sys.exit(FAULT)


class _App(click.Group):
    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _exit_codes():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with remembering_inputs(), _exit_codes():
            return super().invoke(ctx)


@click.group(
    cls=_App,
    commands=[*sizing.COMMANDS, *authoring.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="sizer", message="%(prog)s %(version)s")
@click.option("--profiles", "folders", multiple=True, metavar="DIR", help="Look for profiles here first.")
@click.pass_context
def app(context: click.Context, folders: tuple[str, ...]) -> None:
    """Work out the nodes, vCPU and memory that a load needs, and check that a fleet has them.

    \b
    Example:
      sizer profiles
      sizer plan PROFILE KEY=VALUE...
      sizer init PROFILE KEY=VALUE... > workload.yaml
      sizer plan workload.yaml

    \b
    Exit status: 0 success, 1 a check failed, 2 bad input, 3 nothing fits,
    70 an internal error, 130 interrupted, 141 a closed pipe.
    """
    context.obj = folders
