"""The workload format, as its author writes it. docs/workloads.md is its manual.

Each part is validated by itself, so that one fault doesn't hide the others.
"""

from typing import Annotated, Self

from pydantic import Field, model_validator

from sizer import limits
from sizer.quantity import parse
from sizer.quantity.units import PLAIN, Number
from sizer.reading.validation import (
    MEMORY,
    TEXT,
    FormatVersion,
    Listed,
    OptionalText,
    Scalar,
    Spec,
    Text,
    Unread,
    one_of,
    whole,
)


def _utilization(text: str) -> Number:
    value = parse.share(text)
    if not 0 < value <= 1:
        raise ValueError(f"{text} is out of range; write a share above 0% and up to 100%, such as 70%")
    return value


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


class WorkloadSpec(Spec):
    format_version: FormatVersion = 1
    name: OptionalText = None
    policy: Unread = None
    growth: Unread = None
    machines: Unread = None
    scenarios: Unread = None
    services: Unread


class ServiceSpec(Spec):
    profile: Text
    inputs: Unread = None
    policy: Unread = None
    growth: Unread = None
    machines: Unread = None
    pin: Unread = None
    proposed: Unread = None
    accept: Annotated[list[Text], Listed] = []


class PolicySpec(Spec):
    max_utilization: Annotated[Number | None, Scalar(_utilization)] = None
    zones: Annotated[int | None, whole(1, 1000)] = None
    survive: Annotated[str | None, one_of("none", "node", "zone", "zone+node")] = None
    min_nodes: Annotated[int | None, whole(1)] = None
    optimize: Annotated[str | None, one_of("balanced", "vcpu", "nodes", "cost")] = None


class GrowthSpec(Spec):
    rate: Annotated[Number, Scalar(parse.increase)]
    years: Annotated[int, whole(0, limits.YEARS)]


class PinSpec(Spec):
    nodes: Annotated[int | None, whole(1)] = None
    vcpu: Annotated[int | None, Scalar(_whole_vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    machine: OptionalText = None


class MachinesSpec(Spec):
    source: Annotated[str | None, TEXT, Field(alias="from")] = None
    allow: Annotated[list[Text], Listed] = []
    prices: dict[Text, Annotated[Number, Scalar(parse.number)]] = {}


class ScenarioSpec(Spec):
    scale: Annotated[Number, Scalar(_scale)] = 1
    set: Unread = None
    policy: Unread = None


class SizeSpec(Spec):
    """A proposed fleet. The forms in MiB and GB are those of sizer's own output."""

    nodes: Annotated[int, whole(0)]
    vcpu: Annotated[Number | None, Scalar(parse.vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    memory_mib: Annotated[Number | None, Scalar(parse.mebibytes)] = None
    disk: Annotated[Number | None, Scalar(parse.size, {"type": "string"})] = None
    disk_gb: Annotated[Number | None, Scalar(parse.number)] = None
    machine: OptionalText = None
    settings: dict[Text, Text] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for first, second in (("memory", "memory_mib"), ("disk", "disk_gb")):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise ValueError(f"give {first} or {second}, not both")
        lacking = [key for key, value in (("vcpu", self.vcpu), ("memory", self.memory or self.memory_mib)) if not value]
        if lacking and not self.machine:
            raise ValueError(f"the proposal lacks {' and '.join(lacking)}; give nodes, vcpu and memory, or a machine")
        return self


class AttributesSpec(Spec):
    nodes: OptionalText = None
    vcpu: OptionalText = None
    memory_mib: OptionalText = None
    disk_gb: OptionalText = None
    machine: OptionalText = None
    settings: dict[Text, Text] = {}


class ResourceSpec(Spec):
    terraform: Text
    count: Annotated[str, one_of("running", "ceiling")] = "running"
    attributes: AttributesSpec | None = None
