"""How far long work has got. It only counts: whoever wants to show it reads `current`."""

from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")

current = ("reading", 0, 0)


def tracked(items: Collection[T], doing: str) -> Iterator[T]:
    global current
    for done, item in enumerate(items):
        current = (doing, done, len(items))
        yield item
    current = ("finishing", 0, 0)
