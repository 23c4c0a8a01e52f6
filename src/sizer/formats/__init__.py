"""Results as text. For people, a result becomes a list of blocks, which the terminal, Markdown and HTML all draw."""

from typing import NamedTuple


class Format(NamedTuple):
    """An output format, and the `commands` that can write it. `-o` infers it from its `suffixes`.

    One that is `for_people` draws a report's blocks, and any other takes the result itself.
    """

    commands: tuple[str, ...]
    suffixes: tuple[str, ...] = ()
    for_people: bool = False
    extra: str | None = None  # the optional dependency that it needs


_ALL = ("plan", "check", "diff", "forecast")
FORMATS = {
    "table": Format(_ALL, for_people=True),
    "tfvars": Format(("plan",), (".tfvars.json",)),
    "json": Format(_ALL, (".json",)),
    "hcl": Format(("plan",), (".tfvars", ".hcl")),
    "kubernetes": Format(("plan",)),
    "helm": Format(("plan",)),
    "markdown": Format(_ALL, (".md",), for_people=True),
    "csv": Format(("plan", "forecast"), (".csv",)),
    "html": Format(_ALL, (".html", ".htm"), for_people=True, extra="report"),
    "github": Format(("check",)),
    "junit": Format(("check",), (".xml",)),
}
