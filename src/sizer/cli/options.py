"""The options that several commands share."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sizer import limits
from sizer.errors import bad_input
from sizer.formats import FORMATS

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(readable=False, allow_dash=True)


@contextmanager
def needing(extra: str | None) -> Iterator[None]:
    """Around the imports of what needs an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        advice = f"in sizer's clone, run: pip install '.[{extra}]'"
        raise bad_input("sizer", f"this needs {error.name}, from the extra `{extra}`", advice) from None


def _folders(context: click.Context, parameter: click.Parameter, own: tuple[str, ...]) -> tuple[str, ...]:
    return (*own, *(context.obj or ()))


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        # The value may be a formula, which starts with an equals sign of its own.
        if not (found := re.fullmatch(r'((?:"[^"]*"|[^="])*)=(.*)', text, re.DOTALL)):
            raise click.BadParameter(f"{text!a} has no value; write services.edge.inputs.tps=30k")
        path, value = found.groups()
        pairs.pop(path, None)  # the last of a path wins, in its own turn
        pairs[path] = value
    return pairs


def complete_words(context: click.Context, parameter: click.Parameter, typed: str) -> list["CompletionItem"]:
    """Return what the shell offers: profiles and workloads at first, and after a profile its inputs."""
    from click.shell_completion import CompletionItem

    from sizer.profile.library import Library

    library = Library(context.params.get("folders") or ())
    earlier = context.params.get(parameter.name or "") or ()
    if earlier and earlier[0] in library.names:
        offers = [f"{name}=" for name in library.load(earlier[0]).inputs]
    else:
        offers = [*library.names, *sorted(map(str, Path().glob("*.y*ml")))]
    matches = [CompletionItem(offer) for offer in offers if offer.startswith(typed)]
    return matches or [CompletionItem(typed, type="file")]


def words(metavar: str) -> Decorator:
    """Return the arguments of a command that takes workloads, or else a profile and its values."""
    return click.argument("words", metavar=metavar, nargs=-1, required=True, shell_complete=complete_words)


def formats(command: str) -> Decorator:
    """Return the option `--format`, with the formats that write this command's result."""
    names = [name for name, row in FORMATS.items() if command in row.commands]
    help = f"One of {', '.join(names)}. By default it follows the name given to -o, and is otherwise table."
    return click.option("--format", "-f", type=click.Choice(names, case_sensitive=False), metavar="FORMAT", help=help)


output = click.option("--output", "-o", type=FILE, metavar="FILE", help="Write to this file, atomically.")
only = click.option("--only", multiple=True, metavar="SERVICE", help="Look at this service alone; may be repeated.")
explain = click.option("--explain", is_flag=True, help="Show the calculation, its sources and its assumptions.")
profiles = click.option(
    "--profiles",
    "folders",
    multiple=True,
    type=click.Path(readable=False, file_okay=False),
    metavar="DIR",
    callback=_folders,
    help="Look for profiles here first, then in SIZER_PROFILES.",
)
overrides = click.option(
    "--set", "overrides", multiple=True, metavar="PATH=VALUE", callback=_pairs, help="Change one value of the workload."
)
strict = click.option("--strict", is_flag=True, help="Exit 1 on any warning that the workload doesn't accept.")
at = click.option(
    "--at", type=click.IntRange(0, 12 * limits.YEARS), metavar="MONTH", help="Use this month's load; now is 0."
)
scenario = click.option("--scenario", metavar="NAME", help="Look at one scenario alone, or at `base`.")
against = click.option(
    "--against",
    type=FILE,
    multiple=True,
    metavar="FILE",
    help="The proposed fleet: sizes, `terraform show -json` or Kubernetes manifests; may be repeated.",
)
