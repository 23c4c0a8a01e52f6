"""The table of output formats, and the options that several commands share."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from sizer.errors import bad_input
from sizer.progress import Track

if TYPE_CHECKING:
    from sizer.formats.format import Format
from collections.abc import Callable
from typing import Any

import click

from sizer import limits

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(readable=False, allow_dash=True)


class _Row(NamedTuple):
    """`extra` is the optional dependency that the format needs. One that `has_commands` speaks to a CI runner."""

    where: str
    commands: tuple[str, ...]
    explains: bool = False
    extra: str | None = None
    has_commands: bool = False


_ALL = ("plan", "check", "diff", "forecast")
FORMATS = {
    "table": _Row("sizer.formats.table:TableFormat", _ALL, explains=True),
    "json": _Row("sizer.formats.json:JsonFormat", _ALL, explains=True),
    "tfvars": _Row("sizer.formats.terraform:TfvarsFormat", ("plan",)),
    "hcl": _Row("sizer.formats.terraform:HclFormat", ("plan",)),
    "markdown": _Row("sizer.formats.markdown:MarkdownFormat", _ALL, explains=True),
    "csv": _Row("sizer.formats.csv:CsvFormat", ("plan", "forecast")),
    "html": _Row("sizer.formats.html:HtmlFormat", ("plan", "forecast"), explains=True, extra="report"),
    "github": _Row("sizer.formats.ci:GithubFormat", ("check",), has_commands=True),
    "junit": _Row("sizer.formats.ci:JunitFormat", ("check",)),
}


def load_format(name: str, output: str | None, track: Track, *, is_verbose: bool = False) -> "Format":
    row = FORMATS[name]
    with needing(row.extra):
        format: type[Format] = pkgutil.resolve_name(row.where)
    return format(sys.stdout if output in (None, "-") else None, track, is_verbose=is_verbose)


@contextmanager
def needing(extra: str | None) -> Iterator[None]:
    """Around the imports of what needs an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        advice = f"in sizer's clone, run: pip install '.[{extra}]'"
        raise bad_input("sizer", f"this needs {error.name}, from the extra `{extra}`; {advice}") from None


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
