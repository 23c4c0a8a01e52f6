"""Results to stdout or a file, and messages and progress to stderr."""

import locale
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, TextIO

from sizer.errors import bad_input

if TYPE_CHECKING:
    from sizer.formats.page import Look
    from sizer.results.plan import Remarked

_QUIET_SECONDS = 2


def _is_unicode(stream: TextIO) -> bool:
    # Python writes UTF-8 under the C locale, where the terminal may not read it.
    encodings = [stream.encoding, *([locale.getencoding()] if stream.isatty() and os.name == "posix" else [])]
    return all("utf" in (each or "").lower() for each in encodings)


def look(path: str | None) -> "Look":
    from sizer.formats.page import Look

    if path not in (None, "-") or not sys.stdout:
        return Look()
    colour = False
    if sys.stdout.isatty() or os.environ.get("FORCE_COLOR"):
        from rich.console import Console

        console = Console()
        colour = console.color_system is not None and not (console.no_color or console.legacy_windows)
    return Look(colour, not _is_unicode(sys.stdout))


def say(*lines: str) -> None:
    from sizer.formats.page import to_ascii
    from sizer.quantity.display import printable

    text = "".join(f"{printable(line)}\n" for line in lines)
    with suppress(OSError, AttributeError):
        sys.stderr.write(text if _is_unicode(sys.stderr) else to_ascii(text))
        sys.stderr.flush()


def write(text: str, path: str | None) -> None:
    """Files and pipes get UTF-8 whatever the locale, so that the same input gives the same bytes."""
    if path not in (None, "-"):
        from sizer.reading.files import write_atomically

        write_atomically(str(path), text.encode())
        return
    if not sys.stdout:
        raise BrokenPipeError
    if sys.stdout.isatty() and not _is_unicode(sys.stdout):
        from sizer.formats.page import to_ascii

        text = to_ascii(text)
    # Unbuffered, a write may take only a part, and a pipe that closes meanwhile would go unnoticed.
    rest = memoryview(text.encode())
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def protect(inputs: Iterable[str | None], path: str | None) -> None:
    for each in inputs:
        with suppress(OSError, ValueError):
            if path and each and os.path.isfile(path) and os.path.samefile(each, path):  # noqa: PTH113, PTH121
                raise bad_input(path, "-o would overwrite an input; name another file")


def extra(module: str, name: str) -> ModuleType:
    """Import a module that needs an optional dependency."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        advice = f"in sizer's clone, run: pip install '.[{name}]'"
        raise bad_input("sizer", f"this needs {error.name}, from the extra `{name}`; {advice}") from None


def rendered(result: object, kind: str, format: str, path: str | None) -> str:
    name = f"sizer.formats.{format}"
    render = getattr(extra(name, "report") if format == "html" else import_module(name), kind)
    return str(render(result, look(path)) if format == "table" else render(result))


def repeat_warnings(services: Iterable[tuple[str, "Remarked"]], format: str, path: str | None) -> None:
    """Nobody may be reading the result itself."""
    if format != "table" or path:
        lines = [f"warning: {name}: {w.message} [{w.code}]" for name, each in services for w in each.warnings]
        if lines:
            say(*lines)


@contextmanager
def showing_progress() -> Iterator[None]:
    yield
