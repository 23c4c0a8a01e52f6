"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from sizer import limits
from sizer.cli.formats import FORMATS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(readable=False, allow_dash=True)


def _folders(context: click.Context, parameter: click.Parameter, own: tuple[str, ...]) -> tuple[str, ...]:
    return (*own, *(context.obj or ()))


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        path, equals, value = text.rpartition("=")
        if not equals:
            raise click.BadParameter(f"{text!a} has no value; write services.edge.inputs.tps=30k")
        pairs.pop(path, None)  # the last of a path wins, in its own turn
        pairs[path] = value
    return pairs


def formats(command: str) -> Decorator:
    """`--format`, with the formats that write this command's result."""
    names = [name for name, row in FORMATS.items() if command in row.commands]
    choice = click.Choice(names, case_sensitive=False)
    return click.option(
        "--format", "-f", type=choice, default="table", metavar="FORMAT", help=f"{', '.join(names)}; table by default."
    )


output = click.option("--output", "-o", type=FILE, metavar="FILE", help="Write here, whole or not at all.")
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
    help="What is proposed: sizes, `terraform show -json` or Kubernetes manifests; may be repeated.",
)
