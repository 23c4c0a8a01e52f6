"""The times to ask a server for."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from sizer import limits
from sizer.errors import bad_input
from sizer.quantity import times

T = TypeVar("T")

DEFAULT_LENGTH, DEFAULT_STEP = "90d", "5m"


class Window(NamedTuple):
    """In seconds since 1970, on whole steps, so that asking again gives the same values. Both ends are inside it."""

    start: int
    end: int
    step: int

    @property
    def steps(self) -> int:
        return (self.end - self.start) // self.step + 1

    @classmethod
    def given(cls, length: str | None, until: str | None, step: str | None) -> "Window":
        seconds = _option("--step", times.read_span, step or DEFAULT_STEP)
        if not isinstance(seconds, int):
            raise bad_input("--step", "write a whole number of seconds")
        steps = _option("--window", times.read_span, length or DEFAULT_LENGTH) // seconds
        if not 2 <= steps <= limits.HISTORY_STEPS:
            message = f"it has {steps:,} steps, and takes from 2 to the limit of {limits.HISTORY_STEPS:,}"
            raise bad_input("--window", f"{message}; change it or --step")
        last = times.seconds_of(_option("--until", times.read_time, until)) if until else times.now()
        end = int(last // seconds * seconds)
        return cls(max(0, end - (steps - 1) * seconds), end, seconds)


def _option(name: str, read: Callable[[str], T], text: str) -> T:
    try:
        return read(text)
    except ValueError as error:
        raise bad_input(name, str(error)) from None
