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
from sizer.errors import InputError, NoFitError
from sizer.reading.files import remembering_inputs

BAD_INPUT, NO_FIT, FAULT, INTERRUPTED, CLOSED_PIPE = 2, 3, 70, 130, 141


@contextmanager
def _exit_codes() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except InputError as error:
        say(*map(str, error.problems[: limits.PROBLEMS_SHOWN]))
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
        say(f"sizer: a fault in sizer ({type(error).__name__}); please report it. SIZER_DEBUG=1 shows where.")
        sys.exit(FAULT)


class _App(click.Group):
    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _exit_codes():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes(), remembering_inputs():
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
    """Size load balancers, identity servers, gateways and firewalls, and show the working.

    \b
    Example:
      sizer profiles
      sizer init PROFILE > workload.yaml
      sizer plan workload.yaml

    \b
    Exit codes: 0 done, 1 the verdict is no, 2 bad input, 3 nothing fits,
    70 a fault in sizer, 130 interrupted, 141 a closed pipe.
    """
    context.obj = folders
