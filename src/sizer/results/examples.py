"""The result of running a profile's examples."""

from typing import NamedTuple

from sizer.errors import Place


class Outcome(NamedTuple):
    """One example. It passes when it has no faults."""

    name: str
    place: Place
    faults: list[str]
