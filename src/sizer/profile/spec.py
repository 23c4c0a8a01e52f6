"""The profile format, as its author writes it. docs/profiles.md is its manual."""

import keyword
import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from sizer import limits
from sizer.errors import quoted
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.reading.validation import (
    MEMORY,
    TEXT,
    Flag,
    FormatVersion,
    Listed,
    Memory,
    OptionalText,
    Scalar,
    Shorthand,
    Spec,
    Text,
    Unread,
    choose,
    one_of,
    whole,
)

NATURES = ("demand", "traffic", "deployment")
GRADES = ("published", "corrected", "derived", "assumed", "measured")
BASES = ("node", "vcpu", "fleet", "item")
RESERVED = frozenset(("node", "fleet", "true", "false", *keyword.kwlist))


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text):
        raise ValueError(f"{quoted(text)} can't be a name; use letters, digits and _, a letter first")
    if text in RESERVED:
        raise ValueError(f"{quoted(text)} is a reserved word; choose another name")
    return text


def read_label(text: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]*", text):
        raise ValueError(f"{quoted(text)} can't be a name; use letters, digits, - and _")
    return text


def _basis(value: Any) -> Any:
    """`node`, `vcpu`, `fleet`, `item`, or `{cluster: 4}`, which becomes the text `4`."""
    if isinstance(value, dict) and list(value) == ["cluster"]:
        return value["cluster"]
    if isinstance(value, str):
        return choose(value, [*BASES, "{cluster: N}"])
    raise ValueError("write node, vcpu, {cluster: N}, fleet or item")


def _short_for(key: str, schema: dict[str, Any]) -> Shorthand:
    return Shorthand(lambda value: value if isinstance(value, dict) else {key: value}, schema)


Name = Annotated[str, Scalar(_name, {"type": "string"})]
Label = Annotated[str, Scalar(read_label, {"type": "string"})]
Texts = Annotated[list[Text], Listed]
Vcpu = Annotated[int, whole(1, 4096)]
Share = Annotated[Number, Scalar(parse.share)]
Basis = Annotated[
    str | int | None,
    Scalar(
        lambda text: text if text in BASES else parse.positive(parse.count(text)),
        {"anyOf": [{"enum": list(BASES)}, {"type": "object", "required": ["cluster"]}]},
    ),
    BeforeValidator(_basis),
]
_FEW = Field(max_length=limits.PROFILE_PARTS)
_KIND = one_of(*parse.KINDS, "mix", "choice", "flag")


class SourceSpec(Spec):
    title: Text
    publisher: OptionalText = None
    year: Annotated[int | None, whole(1950, 9999)] = None
    tested_on: OptionalText = None
    reference: OptionalText = None


class InputSpec(Spec):
    demand: Annotated[str | None, one_of("count", "number", "rate", "bandwidth", "size")] = None
    traffic: Annotated[str | None, _KIND] = None
    deployment: Annotated[str | None, _KIND] = None
    doc: Text = ""
    of: Unread = None
    default: Unread = None
    assumed: Flag = False
    example: Unread = None
    required_with: OptionalText = None
    range: Texts = []
    positive: Flag = False
    link_speed: Flag = False
    hint: OptionalText = None

    @property
    def nature_and_kind(self) -> tuple[str, str]:
        return next((nature, kind) for nature in NATURES if (kind := getattr(self, nature)))

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if sum(getattr(self, nature) is not None for nature in NATURES) != 1:
            raise ValueError("give exactly one of demand, traffic and deployment, as in {demand: rate}")
        kind = self.nature_and_kind[1]
        if kind in ("mix", "choice") and not self.of:
            raise ValueError(f"a {kind} needs `of`: a list of names, or a figure that has them as rows")
        if self.demand and self.default is not None:
            raise ValueError("demand is zero unless the workload gives it; delete the default")
        if self.link_speed and kind != "bandwidth":
            raise ValueError("only a bandwidth can be the link_speed")
        if (kind == "flag" and self.of) or (self.range and kind not in parse.KINDS):
            raise ValueError(f"a {kind} takes no {'range' if self.range else 'of'}")
        if len(self.range) not in (0, 2):
            raise ValueError("write the range as [least, most]")
        return self


class RowSpec(Spec):
    value: OptionalText = None
    values: Unread = None
    formula: OptionalText = None
    same_as: OptionalText = None
    aliases: Texts = []
    per: Basis = None
    source: OptionalText = None
    section: Texts = []
    grade: Annotated[str | None, one_of(*GRADES)] = None
    note: OptionalText = None


class ColumnsSpec(Spec):
    by: Text
    at: Texts
    between: Annotated[str, one_of("linear", "next", "previous")] = "linear"
    outside: Annotated[str | None, one_of("proportional", "nearest")] = None


class MachineSpec(Spec):
    vcpu: Vcpu
    memory: Memory


class TierSpec(Spec):
    up_to: Text
    nodes: Annotated[int, whole(1)]
    vcpu: Vcpu
    memory: Memory


class FigureSpec(Spec):
    doc: Text = ""
    value: OptionalText = None
    values: Unread = None
    formula: OptionalText = None
    tiers: Annotated[list[TierSpec], _FEW] = []
    spare_nodes: Annotated[int | None, whole(0)] = None
    by: OptionalText = None
    columns: ColumnsSpec | None = None
    unit: OptionalText = None
    per: Basis = None
    source: OptionalText = None
    section: Texts = []
    grade: Annotated[str | None, one_of(*GRADES)] = None
    note: OptionalText = None


class ShapesSpec(Spec):
    fixed: Annotated[list[MachineSpec], _FEW] = []
    vcpu: Annotated[list[Vcpu], _FEW, Listed] = []
    fallback_vcpu: Annotated[list[Vcpu], _FEW, Listed] = []
    memory_step: Memory = 2**20
    memory_up_to: Annotated[Number | None, MEMORY] = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if bool(self.fixed) == bool(self.vcpu) or (self.fixed and self.fallback_vcpu):
            raise ValueError("write a list of {vcpu, memory}, or {vcpu: [2, 4, 8]} to have memory worked out")
        return self


class LimitsSpec(Spec):
    min_nodes: OptionalText = None
    max_nodes: OptionalText = None
    min_vcpu: OptionalText = None
    max_vcpu: OptionalText = None
    min_memory: OptionalText = None
    max_memory: OptionalText = None


class ModeSpec(Spec):
    up_to: Text
    label: OptionalText = None
    when: OptionalText = None
    avoid: Flag = False


RULE_KINDS = {
    "load": ("load", "idle"),
    "memory": ("each_node", "shared", "usable"),
    "tier": ("tier", "demand"),
    "disk": ("disk", "min_disk"),
}


class RuleSpec(Spec):
    when: OptionalText = None
    measured_on: MachineSpec | None = None
    load: OptionalText = None
    idle: OptionalText = None
    each_node: OptionalText = None
    shared: OptionalText = None
    usable: OptionalText = None
    tier: OptionalText = None
    demand: OptionalText = None
    disk: OptionalText = None
    min_disk: OptionalText = None

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, keys in RULE_KINDS.items() if any(getattr(self, key) for key in keys)]

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if len(self.kinds) != 1:
            raise ValueError("a rule has one of: load; each_node and shared; tier and demand; disk and min_disk")
        for key, needs in (("idle", "load"), ("usable", "shared"), ("tier", "demand"), ("demand", "tier")):
            if getattr(self, key) and not getattr(self, needs):
                raise ValueError(f"{key} goes with {needs}; add it")
        return self


class RemarkSpec(Spec):
    code: Label
    message: Text
    when: OptionalText = None


class OutputSpec(Spec):
    value: OptionalText = None
    input: OptionalText = None
    unit: Text = ""
    when: OptionalText = None


Output = Annotated[OutputSpec, _short_for("value", TEXT.schema)]


class RoleSpec(Spec):
    doc: Text = ""
    when: OptionalText = None
    singleton: Flag = False
    shapes: Annotated[ShapesSpec, _short_for("fixed", {"type": "array"})]
    limits: LimitsSpec | None = None
    scale_out: Annotated[dict[Label, ModeSpec], _FEW] = {}
    rules: Annotated[dict[Label, RuleSpec], Field(min_length=1), _FEW]
    warnings: list[RemarkSpec] = []
    notes: list[RemarkSpec] = []
    settings: dict[Text, Output] = {}
    estimates: dict[Text, Output] = {}


class AccuracySpec(Spec):
    median_error: Share
    worst_error: Share
    method: Text


class ProfileSpec(Spec):
    format_version: FormatVersion = 1
    name: Label
    title: OptionalText = None
    doc: Text = ""
    extends: OptionalText = None
    architectures: Texts = []
    accuracy: AccuracySpec | None = None
    sources: dict[Label, SourceSpec] = {}
    inputs: dict[Name, InputSpec] = {}
    figures: dict[Name, FigureSpec] = {}
    let: dict[Name, Text] = {}
    roles: Annotated[dict[Label, RoleSpec], _FEW] = {}
    examples: Unread = None
