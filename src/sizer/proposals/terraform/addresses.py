"""Terraform's resource addresses."""

import re
from typing import NamedTuple

from sizer.errors import quoted
from sizer.proposals.resources.paths import LONGEST, QUOTED

_SEGMENT = re.compile(rf"([\w-]+)(?:\[(?:([0-9]{{1,9}})|{QUOTED})\])?(?:\.(?=.)|\Z)", re.DOTALL)


class Segment(NamedTuple):
    """A name between dots, and its index if it has one."""

    name: str
    key: str | int | None = None


def read_segments(text: str) -> tuple[Segment, ...]:
    """The segments of a dotted reference; none if it isn't well formed."""
    segments, position = [], 0
    while position < len(text):
        if not (found := _SEGMENT.match(text, position)):
            return ()
        segments.append(Segment(found[1], int(found[2]) if found[2] else found[3]))
        position = found.end()
    return tuple(segments)


def read_address(text: str) -> tuple[Segment, ...]:
    segments = read_segments(text.strip()) if len(text) <= LONGEST else ()
    *modules, kind = segments[::2] or [Segment("module")]
    in_modules = all(segment == Segment("module") for segment in modules)
    if len(segments) % 2 or not in_modules or kind.name in ("module", "data") or kind.key is not None:
        raise ValueError(
            f'{quoted(text)} is no resource\'s address; write it as module.lb.TYPE.NAME or TYPE.NAME["key"]'
        )
    return segments
