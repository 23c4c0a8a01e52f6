"""Results to stdout or a file, and messages to stderr."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from sizer.errors import bad_input
from sizer.formats.ascii import shows_unicode, to_ascii
from sizer.reading import files

if TYPE_CHECKING:
    from sizer.results.plan import Remarked


# A CI runner obeys a line that starts with two colons. The ratio sign looks the same, and is as wide.
_COMMAND = re.compile(r"^([ \t]*):(?=:)", re.MULTILINE)
_NO_COMMAND = "\\1\u2236"
# It obeys `##[` anywhere in a line too. The sharp sign stands in, except where a format has escaped it.
_OLD_COMMAND, _NO_OLD_COMMAND = "##[", "#\u266f["


def say(*lines: str) -> None:
    from sizer.quantity.display import printable

    text = _COMMAND.sub(_NO_COMMAND, "".join(f"{printable(line)}\n" for line in lines))
    text = text.replace(_OLD_COMMAND, _NO_OLD_COMMAND)
    with suppress(OSError, AttributeError):
        sys.stderr.write(text if shows_unicode(sys.stderr) else to_ascii(text))
        sys.stderr.flush()


def write(text: str, path: str | None, *, has_commands: bool = False) -> None:
    """Files and pipes get UTF-8 whatever the locale, so that the same input gives the same bytes."""
    if not has_commands and "::" in text:
        text = _COMMAND.sub(_NO_COMMAND, text)
    text = text.replace(_OLD_COMMAND, _NO_OLD_COMMAND)
    if path is not None and path != "-":
        if files.was_read(path):
            raise bad_input(path, "-o would overwrite an input; name another file")
        files.write_atomically(path, text.encode())
        return
    if not sys.stdout:
        raise BrokenPipeError
    if sys.stdout.isatty() and not shows_unicode(sys.stdout):
        text = to_ascii(text)
    # Unbuffered, a write may take only a part, and a pipe that closes meanwhile would go unnoticed.
    rest = memoryview(text.encode())
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def repeat_warnings(services: Iterable[tuple[str, "Remarked"]], format: str, path: str | None) -> None:
    """On stderr, unless the result is a table on stdout: nobody may be reading the result itself."""
    if format != "table" or path:
        warnings = ((name, warning) for name, service in services for warning in service.warnings)
        say(*(f"warning: {name}: {warning.message} [{warning.code}]" for name, warning in warnings))
