"""Terraform's resource addresses, and paths to a resource's attributes."""

import re
from typing import NamedTuple

from sizer.errors import quoted

EVERY = "[*]"
AttributePath = tuple[str | int, ...]

_LONGEST = 2000
_KEY = r'"((?:[^"\\]|\\.)*)"'
_SEGMENT = re.compile(rf"([\w-]+)(?:\[(?:([0-9]{{1,9}})|{_KEY})\])?(?:\.(?=.)|\Z)", re.DOTALL)
_STEP = re.compile(rf"(?:^|(?<=.)\.)(?:([0-9]{{1,9}})\b(?!-)|([\w-]+))|\[(?:([0-9]{{1,9}})|{_KEY}|\*)\]")


class Segment(NamedTuple):
    name: str
    key: str | int | None = None


def read_segments(text: str) -> tuple[Segment, ...]:
    """The segments of a dotted reference, as far as it is well formed; nothing if it isn't."""
    segments, position = [], 0
    while position < len(text):
        if not (found := _SEGMENT.match(text, position)):
            return ()
        segments.append(Segment(found[1], int(found[2]) if found[2] else found[3]))
        position = found.end()
    return tuple(segments)


def read_address(text: str) -> tuple[Segment, ...]:
    segments = read_segments(text.strip()) if len(text) <= _LONGEST else ()
    *modules, kind = segments[::2] or [Segment("module")]
    in_modules = all(each == Segment("module") for each in modules)
    if len(segments) % 2 or not in_modules or kind.name in ("module", "data") or kind.key is not None:
        raise ValueError(
            f'{quoted(text)} is no resource\'s address; write it as module.lb.TYPE.NAME or TYPE.NAME["key"]'
        )
    return segments


def read_attribute_path(text: str) -> AttributePath:
    text = text.strip()
    steps: list[str | int] = []
    position = 0
    while len(text) <= _LONGEST and (found := _STEP.match(text, position)):
        index, name = found[1] or found[3], found[2] or found[4]
        steps.append(int(index) if index else EVERY if name is None else name)
        position = found.end()
    if not steps or position < len(text):
        raise ValueError(f"{quoted(text)} is no attribute path; write it as input.vcpu or spec[0].replicas")
    return tuple(steps)
