"""The workload format, as its author writes it. docs/workloads.md is its manual.

A part marked `LATER` is validated by itself, so that one fault doesn't hide the others.
"""

import operator
from functools import reduce
from types import GenericAlias
from typing import Annotated, Literal, get_args

from pydantic import ConfigDict, Field

from sizer import limits
from sizer.model.growth import OBSERVED
from sizer.model.policy import HighAvailability, Optimize, Survive
from sizer.proposals.readers import READERS
from sizer.quantity import parse
from sizer.quantity.ranges import Ends, read_amount_or_range
from sizer.quantity.times import read_month
from sizer.quantity.units import PLAIN, Number
from sizer.reading.validation import (
    LATER,
    MEMORY,
    TEXT,
    FormatVersion,
    Later,
    OptionalText,
    Scalar,
    Spec,
    Text,
    Texts,
    Unread,
    one_of,
    whole,
)
from sizer.workload.observe_spec import ObserveSpec


def _utilization(text: str) -> Number:
    value = parse.share(text)
    if not 0 < value <= 1:
        raise ValueError(f"{text} is out of range; write a share above 0% and up to 100%, such as 70%")
    return value


def _confidence(text: str) -> Number:
    value = parse.share(text)
    if not 50 <= 100 * value <= 99:
        raise ValueError(f"{text} is out of range; write 50% to 99%")
    return value


def _growth_rate(text: str) -> Number | Ends | None:
    """None stands for the rate that history gives."""
    if text.strip().lower() == OBSERVED:
        return None
    return read_amount_or_range(text, parse.increase, "growth")


def _deadline(text: str) -> Number | None:
    return None if text.strip().lower() == "none" else parse.positive(parse.duration(text))


def _scale(text: str) -> Number:
    text = text.strip().rstrip("x×")
    value, dimension = parse.quantity(text, dot_is_decimal=True)  # `max_scale` has three decimals
    if dimension != PLAIN:
        raise ValueError(f"{text} is {dimension}; write a multiple, such as 3 or 150%")
    return parse.positive(value)


def _whole_vcpu(text: str) -> int:
    if not isinstance(value := parse.vcpu(text), int):
        raise ValueError(f"{text} is fractional; pin a whole number of vCPU")
    return value


class PolicySpec(Spec):
    max_utilization: Annotated[Number | None, Scalar(_utilization)] = None
    zones: Annotated[int | None, whole(1, 1000)] = None
    survive: Annotated[Survive | None, one_of(*Survive)] = None
    min_nodes: Annotated[int | None, whole(1)] = None
    optimize: Annotated[Optimize | None, one_of(*get_args(Optimize))] = None
    ha: Annotated[HighAvailability | None, one_of(*get_args(HighAvailability))] = None
    reconnect_within: Annotated[Number | None, Scalar(_deadline, {"type": "string"})] = None
    confidence: Annotated[Number | None, Scalar(_confidence)] = None


class GrowthSpec(Spec):
    rate: Annotated[Number | Ends | None, Scalar(_growth_rate)]
    years: Annotated[int, whole(0, limits.YEARS)]


class PinSpec(Spec):
    nodes: Annotated[int | None, whole(1)] = None
    vcpu: Annotated[int | None, Scalar(_whole_vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    machine: OptionalText = None


class MachinesSpec(Spec):
    source: Annotated[str | None, TEXT, Field(alias="from")] = None
    allow: Texts = []
    prices: dict[Text, Annotated[Number, Scalar(parse.number)]] = {}


MachinesBlock = MachinesSpec | Literal["none"]


class ServiceMachinesSpec(MachinesSpec):
    """A service's block, whose further keys are roles."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, MachinesBlock]


class ScenarioSpec(Spec):
    scale: Annotated[Number, Scalar(_scale)] = 1
    set: Annotated[dict[str, object] | None, LATER] = None
    policy: Annotated[PolicySpec | None, LATER] = None


def _proposed_type() -> object:
    any_reader = reduce(operator.or_, (row.reader.SPEC for row in READERS))
    return GenericAlias(dict, (str, any_reader)) | None


class ServiceSpec(Spec):
    profile: Text
    inputs: Unread = None
    policy: Annotated[PolicySpec | None, LATER] = None
    growth: Annotated[GrowthSpec | None, LATER] = None
    machines: Annotated[ServiceMachinesSpec | Literal["none"] | None, LATER] = None
    pin: Annotated[dict[str, PinSpec] | None, LATER] = None
    proposed: Annotated[object, Later(_proposed_type)] = None
    observe: Annotated[ObserveSpec | None, LATER] = None
    accept: Texts = []


class WorkloadSpec(Spec):
    model_config = ConfigDict(title="sizer workload")

    format_version: FormatVersion = 1
    name: OptionalText = None
    start: Annotated[str | None, Scalar(read_month, {"type": "string"})] = None
    let: Annotated[dict[str, str | float] | None, LATER] = None
    policy: Annotated[PolicySpec | None, LATER] = None
    growth: Annotated[GrowthSpec | None, LATER] = None
    machines: Annotated[MachinesBlock | None, LATER] = None
    scenarios: Annotated[dict[str, ScenarioSpec] | None, LATER] = None
    services: Annotated[
        dict[str, ServiceSpec], LATER, Field(json_schema_extra={"propertyNames": {"pattern": "^[^.]+$"}})
    ]
