"""Errors, warnings and notes, and the places that they refer to."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

from sizer import limits


class Place(NamedTuple):
    """Where something stands. `file` may be an option's name, such as `--set`."""

    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


class Problem(NamedTuple):
    """One fault in the input. `advice` says what to do about it, and may be empty."""

    place: Place
    cause: str
    advice: str = ""

    @property
    def message(self) -> str:
        return _joined(self.cause, self.advice)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


def _joined(cause: str, advice: str) -> str:
    return f"{cause}; {advice}" if advice else cause


class BadValue(ValueError):
    """A fault in the input, from code that doesn't know its place. Any other ValueError is a bug in sizer."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice

    def __str__(self) -> str:
        return _joined(self.cause, self.advice)

    def about(self, subject: str) -> "BadValue":
        return BadValue(f"{subject}: {self.cause}", self.advice) if subject else self


class OutOfRange(BadValue):
    """A well-formed value that is too low or too high. Its advice never quotes the value, which may be a secret."""


class SizerError(Exception):
    """Base of the errors that sizer raises on purpose."""


class InputError(SizerError):
    """Bad input. `problems` has each fault's `place` (`file`, `line`, `column`) and `message`."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class NoFitError(SizerError):
    """No fleet fits the product's limits or the pins."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = tuple(lines)
        super().__init__(self.lines)

    def __str__(self) -> str:
        return "\n".join(self.lines)


class ProblemList(list[Problem]):
    """Faults, gathered so that all are reported at once. Past a limit it gives up, since each costs a search."""

    def add(self, place: Place, cause: str | BadValue, advice: str = "") -> None:
        self.append(_problem(place, cause, advice))
        if len(self) % limits.PROBLEMS_SHOWN == 1 and len(set(self)) > limits.PROBLEMS_SHOWN:
            self.raise_any()

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            for problem in error.problems:
                self.add(*problem)

    def raise_any(self) -> None:
        if self:
            files = list(dict.fromkeys(problem.place.file for problem in self))

            def position(problem: Problem) -> tuple[int, int, int]:
                return files.index(problem.place.file), problem.place.line or 0, problem.place.column or 0

            raise InputError(sorted(self, key=position))


class ErrorCollector:
    """Gathers bad input and what doesn't fit, over several services or pools, so that all is reported at once."""

    def __init__(self) -> None:
        self._problems = ProblemList()
        self._no_fit: list[str] = []

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            with self._problems.gathering():
                yield
        except NoFitError as error:
            self._no_fit += error.lines

    def raise_any(self) -> None:
        """Bad input comes first, since it may be why nothing fits."""
        self._problems.raise_any()
        if self._no_fit:
            raise NoFitError(self._no_fit)


def _problem(place: Place, cause: str | BadValue, advice: str) -> Problem:
    if isinstance(cause, str):
        return Problem(place, cause, advice)
    return Problem(place, cause.cause, advice or cause.advice)


def bad_input(place: Place | str, cause: str | BadValue, advice: str = "") -> InputError:
    return InputError([_problem(Place(place) if isinstance(place, str) else place, cause, advice)])


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def unknown(
    what: str, name: str, known: Iterable[str], *, listed: int = 20, aliases: Mapping[str, str] | None = None
) -> BadValue:
    """The fault of a name that isn't among `known`. `aliases` lead to one of those from other names for it."""
    choices = {choice.lower(): choice for choice in known}
    meanings = {**(aliases or {}), **choices}
    nearest = get_close_matches(name.lower()[:100], meanings, n=1, cutoff=0.55)
    advice = [f"did you mean {meanings[nearest[0]]!r}?"] if nearest else []
    if 0 < len(choices) <= listed:
        advice.append(f"{'Choose' if nearest else 'choose'} from: {', '.join(choices.values())}")
    return BadValue(f"unknown {what} {quoted(name)}", " ".join(advice))


class Diagnostic(NamedTuple):
    """A warning or a note, about one `role` or else the whole service.

    Two with the same code and `cause` are the same finding, though the numbers in their messages may differ.
    """

    code: str
    message: str
    cause: str = ""
    role: str | None = None

    @property
    def key(self) -> tuple[str | None, str, str]:
        return self.role, self.code, self.cause or self.message


class Diagnostics:
    """Collects warnings and notes, and keeps the first of any that repeat."""

    def __init__(self) -> None:
        self._warnings: dict[object, Diagnostic] = {}
        self._notes: dict[object, Diagnostic] = {}

    def warn(self, code: str, message: str, cause: str = "", role: str | None = None) -> None:
        self.add(warnings=[Diagnostic(code, message, cause, role)])

    def note(self, code: str, message: str, cause: str = "", role: str | None = None) -> None:
        self.add(notes=[Diagnostic(code, message, cause, role)])

    def add(self, warnings: Iterable[Diagnostic] = (), notes: Iterable[Diagnostic] = ()) -> None:
        for warning in warnings:
            self._warnings.setdefault(warning.key, warning)
        for note in notes:
            self._notes.setdefault(note.key, note)

    @property
    def warnings(self) -> list[Diagnostic]:
        return list(self._warnings.values())

    @property
    def notes(self) -> list[Diagnostic]:
        return list(self._notes.values())
