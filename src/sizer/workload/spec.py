"""The workload format, as its author writes it. docs/workloads.md is its manual.

Each part is validated by itself, so that one fault doesn't hide the others.
"""

from typing import Annotated, Self

from pydantic import Field, model_validator

from sizer import limits, quantities
from sizer.units import PLAIN, Number
from sizer.validation import MEMORY, TEXT, FormatVersion, Listed, Maybe, Raw, Scalar, Spec, Text, one_of, whole


def _utilization(text: str) -> Number:
    value = quantities.share(text)
    if not 0 < value <= 1:
        raise ValueError(f"{text} is out of range; write a share above 0% and up to 100%, such as 70%")
    return value


def _scale(text: str) -> Number:
    text = text.strip().rstrip("x×")
    value, dimension = quantities.quantity(text, dot_is_decimal=True)  # `max_scale` has three decimals
    if dimension != PLAIN:
        raise ValueError(f"{text} is {dimension}; write a multiple, such as 3 or 150%")
    return quantities.positive(value)


def _whole_vcpu(text: str) -> int:
    if not isinstance(value := quantities.vcpu(text), int):
        raise ValueError(f"{text} is fractional; pin a whole number of vCPU")
    return value


class WorkloadSpec(Spec):
    format_version: FormatVersion = 1
    name: Maybe = None
    policy: Raw = None
    growth: Raw = None
    machines: Raw = None
    scenarios: Raw = None
    services: Raw


class ServiceSpec(Spec):
    profile: Text
    inputs: Raw = None
    policy: Raw = None
    growth: Raw = None
    machines: Raw = None
    pin: Raw = None
    proposed: Raw = None
    accept: Annotated[list[Text], Listed] = []


class PolicySpec(Spec):
    max_utilization: Annotated[Number | None, Scalar(_utilization)] = None
    zones: Annotated[int | None, whole(1, 1000)] = None
    survive: Annotated[str | None, one_of("none", "node", "zone", "zone+node")] = None
    min_nodes: Annotated[int | None, whole(1)] = None
    optimize: Annotated[str | None, one_of("balanced", "vcpu", "nodes", "cost")] = None


class GrowthSpec(Spec):
    rate: Annotated[Number, Scalar(quantities.increase)]
    years: Annotated[int, whole(0, limits.YEARS)]


class PinSpec(Spec):
    nodes: Annotated[int | None, whole(1)] = None
    vcpu: Annotated[int | None, Scalar(_whole_vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    machine: Maybe = None


class MachinesSpec(Spec):
    source: Annotated[str | None, TEXT, Field(alias="from")] = None
    allow: Annotated[list[Text], Listed] = []
    prices: dict[Text, Annotated[Number, Scalar(quantities.number)]] = {}


class ScenarioSpec(Spec):
    scale: Annotated[Number, Scalar(_scale)] = 1
    set: Raw = None
    policy: Raw = None


class SizeSpec(Spec):
    """A proposed fleet. The forms in MiB and GB are those of sizer's own output."""

    nodes: Annotated[int, whole(0)]
    vcpu: Annotated[Number | None, Scalar(quantities.vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    memory_mib: Annotated[Number | None, Scalar(quantities.mebibytes)] = None
    disk: Annotated[Number | None, Scalar(quantities.size, {"type": "string"})] = None
    disk_gb: Annotated[Number | None, Scalar(quantities.number)] = None
    machine: Maybe = None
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
    nodes: Maybe = None
    vcpu: Maybe = None
    memory_mib: Maybe = None
    disk_gb: Maybe = None
    machine: Maybe = None
    settings: dict[Text, Text] = {}


class ResourceSpec(Spec):
    terraform: Text
    count: Annotated[str, one_of("running", "ceiling")] = "running"
    attributes: AttributesSpec | None = None
