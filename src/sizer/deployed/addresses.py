"""The addresses by which a workload names a Terraform resource or a Kubernetes object."""

import re
from typing import NamedTuple

from sizer.deployed.mappings.attributes import LONGEST, QUOTED
from sizer.errors import BadValue, quoted

_SEGMENT = re.compile(rf"([\w-]+)(?:\[(?:([0-9]{{1,9}})|{QUOTED})\])?(?:\.(?=.)|\Z)", re.DOTALL)
_OBJECT_ADDRESS = re.compile(r"(?:([^/\s]+)/)?([^/\s]+)/([^/\s]+)")


class Segment(NamedTuple):
    """A name between the dots of a Terraform address, and its index if it has one."""

    name: str
    key: str | int | None = None


TerraformAddress = tuple[Segment, ...]


def read_segments(text: str) -> tuple[Segment, ...]:
    """The segments of a dotted reference; none if it isn't well formed."""
    segments, position = [], 0
    while position < len(text):
        if not (found := _SEGMENT.match(text, position)):
            return ()
        segments.append(Segment(found[1], int(found[2]) if found[2] else found[3]))
        position = found.end()
    return tuple(segments)


def read_terraform_address(text: str) -> TerraformAddress:
    segments = read_segments(text.strip()) if len(text) <= LONGEST else ()
    *modules, kind = segments[::2] or [Segment("module")]
    in_modules = all(segment == Segment("module") for segment in modules)
    if len(segments) % 2 or not in_modules or kind.name in ("module", "data") or kind.key is not None:
        raise BadValue(
            f"{quoted(text)} is no resource's address", 'write it as module.lb.TYPE.NAME or TYPE.NAME["key"]'
        )
    return segments


class ObjectAddress(NamedTuple):
    """The address of a Kubernetes object. With no `namespace`, it matches an object in any."""

    namespace: str | None
    kind: str
    name: str


def read_object_address(text: str) -> ObjectAddress:
    if not (found := _OBJECT_ADDRESS.fullmatch(text.strip())):
        raise BadValue(f"{quoted(text)} is no object's address", "write it as KIND/NAME or NAMESPACE/KIND/NAME")
    return ObjectAddress(namespace=found[1], kind=found[2], name=found[3])
