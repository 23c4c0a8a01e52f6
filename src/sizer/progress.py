"""How long work tells of its progress. Whoever wants to show it passes a `Track` of their own."""

from collections.abc import Collection, Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Track(Protocol):
    """Gives the items back, and so sees how many are done."""

    def __call__(self, items: Collection[Item], doing: str) -> Iterable[Item]: ...


def untracked(items: Collection[Item], doing: str) -> Iterable[Item]:
    return items
