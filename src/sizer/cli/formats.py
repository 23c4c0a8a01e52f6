"""The table of output formats. A format's module is imported only when it is asked for."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from sizer.errors import bad_input
from sizer.progress import Track

if TYPE_CHECKING:
    from sizer.formats.format import Format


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
    "tfvars": _Row("sizer.formats.tfvars:TfvarsFormat", ("plan",)),
    "hcl": _Row("sizer.formats.hcl:HclFormat", ("plan",)),
    "markdown": _Row("sizer.formats.markdown:MarkdownFormat", _ALL, explains=True),
    "csv": _Row("sizer.formats.csv:CsvFormat", ("plan", "forecast")),
    "html": _Row("sizer.formats.html:HtmlFormat", ("plan", "forecast"), explains=True, extra="report"),
    "github": _Row("sizer.formats.github:GithubFormat", ("check",), has_commands=True),
    "junit": _Row("sizer.formats.junit:JunitFormat", ("check",)),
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
