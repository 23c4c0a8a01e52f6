"""How a proposal says where its nodes are, and which of them carry load."""

from typing import Annotated, Any, get_args

from pydantic import PlainValidator, WithJsonSchema

from sizer.model.failure import Placement
from sizer.model.policy import HighAvailability
from sizer.quantity import parse
from sizer.reading.validation import one_of, text_of


def _placement(value: Any) -> Placement:
    if isinstance(value, list) or value == {}:
        raise ValueError("write how many zones there are, or the nodes in each, as in {a: 2, b: 2}")
    if isinstance(value, dict):
        return Placement.of({zone: parse.count(text_of(nodes)) for zone, nodes in value.items()})
    return Placement(int(parse.positive(parse.count(text_of(value)))))


def placement_fault(placement: Placement | None, nodes: int) -> str | None:
    if placement and placement.counts and (placed := sum(placement.counts.values())) != nodes:
        return f"zones: they hold {placed:,} nodes, and the fleet has {nodes:,}; make them agree"
    return None


_COUNT = {"type": ["integer", "string"]}
Zones = Annotated[
    Placement | None,
    PlainValidator(_placement),
    WithJsonSchema({"anyOf": [_COUNT, {"type": "object", "additionalProperties": _COUNT}]}),
]
Ha = Annotated[HighAvailability | None, one_of(*get_args(HighAvailability))]
