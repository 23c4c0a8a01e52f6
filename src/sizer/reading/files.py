"""Bytes from and to files, with faults turned into messages."""

import json
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from sizer.errors import Place, bad_input

STDIN = "-"
FilePath = str | os.PathLike[str]

_OURS = re.compile(r"^(?:roles|extends):|[ {]profile:", re.MULTILINE)
_MANIFEST = re.compile(r"^(?:apiVersion|kind):", re.MULTILINE)

_inputs: ContextVar[list[os.stat_result]] = ContextVar("inputs")
_quotable: ContextVar[dict[str, str]] = ContextVar("quotable")


@contextmanager
def remembering_inputs() -> Iterator[None]:
    """Wrap a command in this, so that its output can't replace a file that it read, and its errors can quote one."""
    inputs, quotable = _inputs.set([]), _quotable.set({})
    try:
        yield
    finally:
        _inputs.reset(inputs)
        _quotable.reset(quotable)


def allow_quoting(name: str, text: str) -> None:
    _quotable.get({})[name] = text


def source_line(place: Place) -> str | None:
    """A line of a workload or a profile. Any other file may hold secrets, even if it was passed as one by mistake."""
    text = _quotable.get({}).get(place.file, "")
    if not place.line or not _OURS.search(text) or _MANIFEST.search(text):
        return None
    return next(iter(text.splitlines()[place.line - 1 :]), None)


def was_read(path: str) -> bool:
    return os.path.isfile(path) and any(os.path.samestat(status, Path(path).stat()) for status in _inputs.get([]))  # noqa: PTH113


def paths(given: FilePath | Iterable[FilePath] | None) -> list[str]:
    return [os.fspath(given)] if isinstance(given, str | os.PathLike) else [os.fspath(path) for path in given or ()]


def display_name(path: str) -> str:
    return "<stdin>" if path == STDIN else os.fsencode(path).decode(errors="replace")


def exists(path: str) -> bool:
    """Whether there is something to read at a path: a file or a pipe, but not a folder."""
    return os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112 (Path's raise on an overlong name)


def is_path(reference: str, suffixes: tuple[str, ...]) -> bool:
    """Whether a reference is a file's path, and not a bare name."""
    return reference.lower().endswith(suffixes) or "/" in reference or "\\" in reference


def beside(folder: Path, reference: str) -> Path:
    """A path written in a file, on whichever system, relative to that file."""
    return folder / reference.replace("\\", "/")


def read_bytes(path: str, limit: int) -> bytes:
    name = display_name(path)
    too_big = bad_input(name, f"the file is over the limit of {limit / 2**20:g} MiB")
    try:
        if path == STDIN:
            data = sys.stdin.buffer.read(limit + 1) if sys.stdin else b""
            with suppress(OSError, AttributeError):  # it may be redirected from a file
                _inputs.get([]).append(os.fstat(sys.stdin.fileno()))
        else:
            with Path(path).open("rb") as file:
                _inputs.get([]).append(status := os.fstat(file.fileno()))
                if (size := status.st_size) > limit:
                    raise too_big
                data = file.read() if size else file.read(limit + 1)  # a pipe doesn't know its size
    except IsADirectoryError:
        raise bad_input(name, "this is a folder", "name a file in it") from None
    except (OSError, ValueError) as error:
        raise bad_input(name, f"can't read it: {getattr(error, 'strerror', error)}") from None
    if len(data) > limit:
        raise too_big
    return data


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        place = Place(name, data.count(b"\n", 0, error.start) + 1)
        raise bad_input(place, "this isn't UTF-8 or UTF-16 text", "save the file as UTF-8") from None


def read_text(path: str, limit: int) -> str:
    return decode(read_bytes(path, limit), display_name(path))


def write_atomically(path: str, data: bytes) -> None:
    """Replace the file atomically. A device or a pipe is written in place."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise bad_input(path, f"can't write it: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".sizer-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
