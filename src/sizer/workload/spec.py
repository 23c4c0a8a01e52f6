"""The workload format, as its author writes it. docs/reference/workloads.md is its manual.

A part marked `LATER` is validated by itself, so that one fault doesn't hide the others.
"""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import ConfigDict, Field, model_validator

from sizer import limits
from sizer.deployed.entry_spec import Addresses, EntrySpec, Zones
from sizer.errors import BadValue, quoted
from sizer.model.growth import OBSERVED
from sizer.model.policy import HighAvailability, MayChange, Optimize, Survive
from sizer.quantity import parse
from sizer.quantity.prices import Price
from sizer.quantity.ranges import Interval, read_amount_or_range
from sizer.quantity.times import Period, read_month, read_period
from sizer.quantity.units import PLAIN, Number
from sizer.reading.validation import (
    FLAG,
    LATER,
    MEMORY,
    TEXT,
    FormatVersion,
    Listed,
    Memory,
    OptionalText,
    Scalar,
    Shorthand,
    Spec,
    Text,
    Texts,
    Unread,
    choose,
    one_of,
    short_for,
    whole,
)
from sizer.workload.prices import PRICE, LicenseSpec, PricesSpec, ServiceLicenseSpec

_STRING = {"type": "string"}


NO_POOL = "none"


def _unit(text: str) -> str:
    from sizer.reading.columns import Column  # most workloads need no code for tables

    given = Column.headed(f"({text})")
    if given.unknown or given.name or not (given.unit or given.scale != 1):
        raise BadValue(f"{quoted(text)} is no known unit", "write one such as /s, /5min, MB/s or thousands/day")
    return text.strip()


def _csv_path(text: str) -> str:
    """An error shows a file's headings, so a workload mustn't be able to name just any file."""
    if not text.strip().lower().endswith((".csv", ".tsv")):
        raise BadValue(f"{quoted(text)} is no export", "name a .csv or .tsv file")
    return text.strip()


def _workload_address(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9-]+/\w+/[a-z0-9.-]+", text.strip()):
        raise BadValue(f"{quoted(text)} is no workload's address", "write it as shop/Deployment/orders")
    return text.strip()


def _percentile(text: str) -> Number:
    if not 50 <= 100 * (value := parse.share(text)) <= 100:
        raise BadValue(f"{text} is out of range", "write 50% to 100%, such as 99%")
    return value


_OneOrMore = Annotated[list[Annotated[str, Scalar(str, TEXT.schema)]], Field(min_length=1), Listed]


class ObserveSpec(Spec):
    labels: dict[Text, _OneOrMore] = {}
    queries: dict[Text, Annotated[dict[Text, Text], short_for("", _STRING)]] = {}
    kubernetes: Annotated[str | None, Scalar(_workload_address, _STRING)] = None
    container: OptionalText = None
    csv: Annotated[str | None, Scalar(_csv_path, _STRING)] = None
    columns: dict[Text, Annotated[dict[Text, _OneOrMore], short_for("", {"type": ["string", "array"]})]] = {}
    units: dict[Text, Annotated[str, Scalar(_unit, _STRING)]] = {}
    ignore: Annotated[list[Annotated[Period, Scalar(read_period, _STRING)]], Listed] = []
    vcpu: Annotated[Number | None, Scalar(parse.vcpu)] = None
    covers: Annotated[Literal["one", "all"] | None, one_of("one", "all")] = None
    percentile: Annotated[Number | None, Scalar(_percentile)] = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.csv and (self.labels or self.queries):
            raise BadValue("it has both `csv` and `labels` or `queries`", "keep one source")
        if self.csv and self.kubernetes:
            raise BadValue("it has both `csv` and `kubernetes`", "keep one source")
        if self.container and not self.kubernetes:
            raise BadValue("`container` goes with `kubernetes`", "name the workload as NAMESPACE/KIND/NAME")
        if (self.columns or self.units) and not self.csv:
            raise BadValue(f"`{('columns' if self.columns else 'units')}` goes with `csv`", "name the file")
        return self


def _utilization(text: str) -> Number:
    value = parse.share(text)
    if not 0 < value <= 1:
        raise BadValue(f"{text} is out of range", "write a share above 0% and up to 100%, such as 70%")
    return value


def _confidence(text: str) -> Number:
    value = parse.share(text)
    if not 50 <= 100 * value <= 99:
        raise BadValue(f"{text} is out of range", "write 50% to 99%")
    return value


def _growth_rate(text: str) -> Number | Interval | None:
    """Read a rate of growth. None stands for the rate that history gives."""
    if text.strip().lower() == OBSERVED:
        return None
    return read_amount_or_range(text, parse.yearly_increase, "growth")


def _survive(text: str) -> Survive:
    return Survive.NODE if text.strip().lower() == "n+1" else choose(text, list(Survive))


def _deadline(text: str) -> Number | None:
    return None if text.strip().lower() == "none" else parse.positive(parse.duration(text))


def _scale(text: str) -> Number:
    text = text.strip().rstrip("x×")
    value, dimension = parse.quantity(text, dot_is_decimal=True)  # `max_scale` has three decimals
    if dimension != PLAIN:
        raise BadValue(f"{text} is {dimension}", "write a multiple, such as 3 or 150%")
    return parse.positive(value)


def _ramp(text: str) -> Number | None:
    """Read a ramp. None stands for the ramp that history gives."""
    if text.strip().lower() == OBSERVED:
        return None
    if (ramp := parse.increase(text)) > 1:
        raise BadValue(f"{text} is more than the whole peak", "write 0% to 100%, or observed")
    return ramp


class AutoscaleSpec(Spec):
    ramp: Annotated[Number | None, Scalar(_ramp)]
    startup: Annotated[Number, Scalar(lambda text: parse.positive(parse.duration(text)), _STRING)] = 300

    @model_validator(mode="before")
    @classmethod
    def _has_a_ramp(cls, value: object) -> object:
        if not isinstance(value, dict) or not (value.keys() - {"startup"}):
            advice = "write autoscale: {ramp: 10%}, or {ramp: observed}, or none"
            raise BadValue("it needs a `ramp`, which is how far the load can rise while a node starts", advice)
        return value


def _unless_none(value: object) -> object:
    """Return None for the word `none`. A key with no value is an empty block, which then lacks its ramp."""
    if isinstance(value, str) and value.lower() == "none":
        return None
    return value or {}


class PolicySpec(Spec):
    max_utilization: Annotated[Number | None, Scalar(_utilization)] = None
    zones: Annotated[int | None, whole(1, 1000)] = None
    survive: Annotated[Survive | None, Scalar(_survive, {"enum": [*map(str, Survive), "n+1"]})] = None
    min_nodes: Annotated[int | None, whole(1)] = None
    optimize: Annotated[Optimize | None, one_of(*get_args(Optimize))] = None
    ha: Annotated[HighAvailability | None, one_of(*get_args(HighAvailability))] = None
    reconnect_within: Annotated[Number | None, Scalar(_deadline, {"type": "string"})] = None
    confidence: Annotated[Number | None, Scalar(_confidence)] = None
    autoscale: Annotated[AutoscaleSpec | None, Shorthand(_unless_none, {"const": "none"})] = None
    may_change: Annotated[list[Annotated[MayChange, one_of(*get_args(MayChange))]], Listed] = []


class GrowthSpec(Spec):
    rate: Annotated[Number | Interval | None, Scalar(_growth_rate)]
    years: Annotated[int, whole(0, limits.YEARS)]


class PinSpec(Spec):
    nodes: Annotated[int | None, whole(1)] = None
    vcpu: Annotated[Number | None, Scalar(parse.vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    machine: OptionalText = None


def _unless_list(value: object) -> object:
    """Return a block of prices, or None for the word `list`."""
    if not isinstance(value, dict) and str(value).strip().lower() != "list":
        raise BadValue("write `list`, or each machine's price as in {m5.large: 70}")
    return value if isinstance(value, dict) else None


class MachinesSpec(Spec):
    source: Annotated[str | None, TEXT, Field(alias="from")] = None
    allow: Texts = []
    prices: Annotated[dict[Text, Annotated[Price, PRICE]] | None, Shorthand(_unless_list, {"const": "list"})] = {}


MachinesBlock = MachinesSpec | Literal["none"]


class ServiceMachinesSpec(MachinesSpec):
    """A service's block, whose further keys are roles."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, MachinesBlock]


class ScenarioSpec(Spec):
    scale: Annotated[Number, Scalar(_scale)] = 1
    surge: Annotated[Number, Scalar(_scale)] = 1
    set: Annotated[dict[str, object] | None, LATER] = None
    policy: Annotated[PolicySpec | None, LATER] = None


def _overcommit(text: str) -> Number:
    if (ratio := parse.number(text.strip().removesuffix(":1"))) < 1:
        raise BadValue(f"{text} is under 1", "write the vCPU for each core, such as 2")
    return ratio


def _workload_pattern(text: str) -> str:
    """Read `[NAMESPACE/]KIND/NAME` as a pattern of all three parts."""
    if not re.fullmatch(r"([\w.:*-]+/)?[\w*]+/[\w.:*-]+", pattern := text.strip().lower()):
        raise BadValue(f"{quoted(text)} is no workload's address", "write it as shop/StatefulSet/db or Deployment/*")
    return pattern if pattern.count("/") == 2 else f"*/{pattern}"


class HostSizeSpec(Spec):
    vcpu: Annotated[Number, Scalar(parse.vcpu)]
    sockets: Annotated[int, whole(1, 64)] = 1
    memory: Memory
    price: Annotated[Price | None, PRICE] = None


class ReservedSpec(Spec):
    vcpu: Annotated[Number, Scalar(parse.KINDS["vcpu"].read)] = 0
    memory: Annotated[Number, Scalar(parse.KINDS["memory"].read)] = 0


class PoolPinSpec(Spec):
    hosts: Annotated[int | None, whole(1)] = None
    machine: OptionalText = None


class ProposedPoolSpec(Spec):
    hosts: Annotated[int | None, whole(0)] = None
    machine: OptionalText = None
    zones: Zones = None
    kubernetes: dict[Text, Text] | None = None
    terraform: Addresses = None
    attributes: Unread = None
    count: Annotated[Literal["running", "ceiling"] | None, one_of("running", "ceiling")] = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = self.model_fields_set
        if "kubernetes" in given and (len(given) > 1 or self.kubernetes is None):
            raise BadValue(
                "the Nodes show all there is to know", "write only `kubernetes: {LABEL: VALUE}`, or {} for all"
            )
        if given & {"count", "attributes"} and not self.terraform:
            raise BadValue("`count` and `attributes` go with `terraform`", "name the resource")
        if not given & {"hosts", "kubernetes", "terraform"}:
            raise BadValue(
                "it has no `hosts`", "give those, a `terraform` address, or the Nodes' labels under `kubernetes`"
            )
        return self


class OwnedSpec(Spec):
    hosts: Annotated[int, whole(0)]
    until: Annotated[str | None, Scalar(read_month, _STRING)] = None


class PoolSpec(Spec):
    platform: Text
    machines: Annotated[MachinesSpec | None, LATER] = None
    size: HostSizeSpec | None = None
    reserved: ReservedSpec = Field(default_factory=ReservedSpec)
    spare_hosts: Annotated[int | None, whole(0)] = None
    overcommit: Annotated[Number, Scalar(_overcommit)] = 1
    max_pods: Annotated[int | None, whole(1)] = None
    pin: PoolPinSpec = Field(default_factory=PoolPinSpec)
    license: LicenseSpec = Field(default_factory=LicenseSpec)
    accept: Texts = []
    movable: Annotated[list[Annotated[str, Scalar(_workload_pattern, _STRING)]], Listed] = []
    proposed: ProposedPoolSpec | None = None
    owned: OwnedSpec | None = None

    @model_validator(mode="after")
    def _has_one_kind_of_host(self) -> Self:
        if self.size and (self.machines or self.pin.machine):
            raise BadValue("it has both a `size` and machines", "keep one")
        if not (self.size or self.machines or self.pin.machine or self.proposed):
            raise BadValue("nothing says what its hosts are", "give `machines`, or `size: {vcpu: 8, memory: 32 GiB}`")
        return self


class ServiceSpec(Spec):
    profile: Text
    inputs: Unread = None
    policy: Annotated[PolicySpec | None, LATER] = None
    growth: Annotated[GrowthSpec | None, LATER] = None
    machines: Annotated[ServiceMachinesSpec | Literal["none"] | None, LATER] = None
    pin: Annotated[dict[str, PinSpec] | None, LATER] = None
    proposed: Annotated[dict[str, EntrySpec] | None, LATER] = None
    observe: Annotated[ObserveSpec | None, LATER] = None
    stateless: Annotated[bool | None, FLAG] = None
    management: Annotated[Literal["none"] | None, one_of("none")] = None
    pool: OptionalText = None
    license: Annotated[ServiceLicenseSpec | None, LATER] = None
    accept: Texts = []


class WorkloadSpec(Spec):
    model_config = ConfigDict(title="sizer workload")

    format_version: FormatVersion = 1
    name: OptionalText = None
    start: Annotated[str | None, Scalar(read_month, {"type": "string"})] = None
    sites: Annotated[list[str] | int | None, LATER] = None
    let: Annotated[dict[str, str | float] | None, LATER] = None
    policy: Annotated[PolicySpec | None, LATER] = None
    growth: Annotated[GrowthSpec | None, LATER] = None
    machines: Annotated[MachinesBlock | None, LATER] = None
    prices: Annotated[PricesSpec | None, LATER] = None
    pools: Annotated[dict[str, PoolSpec] | None, LATER] = None
    scenarios: Annotated[dict[str, ScenarioSpec] | None, LATER] = None
    services: Annotated[
        dict[str, ServiceSpec], LATER, Field(json_schema_extra={"propertyNames": {"pattern": "^[^.]+$"}})
    ]
