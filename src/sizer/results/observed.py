"""The result of `observe`."""

from dataclasses import dataclass

from sizer.results.plan import Remarked, Seen


@dataclass(frozen=True)
class ServiceObserved(Remarked):
    """`before` is from the file that this replaced. Each input's outline is its peak in equal parts of the window."""

    seen: Seen
    before: Seen | None
    outlines: dict[str, list[float]]


@dataclass(frozen=True)
class Observed:
    """What `observe` gives. `path` is the file that it wrote."""

    format_version: int
    path: str
    services: dict[str, ServiceObserved]
