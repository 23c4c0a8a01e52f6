"""Paths to a resource's attributes, such as `spec[0].ports[*].name` or `rules[key="zone"].values[*]`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sizer.errors import quoted

LONGEST = 2000
QUOTED = r'"((?:[^"\\]|\\.)*)"'
_STEP = re.compile(
    r"(?:^|(?<=.)\.)(?:(?P<number>[0-9]{1,9})\b(?!-)|(?P<name>[\w-]+))"
    rf"|\[(?:(?P<index>[0-9]{{1,9}})|(?P<quoted>{QUOTED})|(?P<key>[\w-]+)=(?P<value>{QUOTED})|\*)\]"
)


class Each(NamedTuple):
    """Every item of a list; with a `key`, those in which it has that `value`."""

    key: str | None = None
    value: str | None = None


EVERY = Each()
ExactPath = tuple[str | int, ...]
AttributePath = tuple[str | int | Each, ...]


@lru_cache(maxsize=1024)
def read_attribute_path(text: str) -> AttributePath:
    text = text.strip()
    steps: list[str | int | Each] = []
    position = 0
    while len(text) <= LONGEST and (found := _STEP.match(text, position)):
        if index := found["number"] or found["index"]:
            steps.append(int(index))
        elif found["name"] or found["quoted"]:
            steps.append(found["name"] or found["quoted"][1:-1])
        else:
            steps.append(Each(found["key"], found["value"][1:-1]) if found["key"] else EVERY)
        position = found.end()
    if not steps or position < len(text):
        raise ValueError(f"{quoted(text)} is no attribute path; write it as input.vcpu or spec[0].replicas")
    return tuple(steps)


def show_path(path: Sequence[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def dig(value: object, path: Sequence[str | int]) -> object:
    """The value at `path`, or None."""
    for step in path:
        if isinstance(value, list):
            value = value[step] if isinstance(step, int) and step < len(value) else None
        else:
            value = value.get(str(step)) if isinstance(value, dict) else None
    return value
