"""The profile format, as its author writes it. docs/reference/profiles.md is its manual."""

from pathlib import Path
from typing import Annotated, NamedTuple, Self, get_args

from pydantic import BeforeValidator, model_validator

from sizer import limits
from sizer.errors import BadValue, bad_input
from sizer.model.figures import Basis, Between, Grade, Outside, Source
from sizer.model.inputs import InputKind, Nature
from sizer.model.profile import Metrics, MetricsGrade, Query
from sizer.profile.role_spec import FEW, RoleSpec, Vcpu
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import (
    TEXT,
    Flag,
    FormatVersion,
    Label,
    Memory,
    Name,
    OptionalText,
    Problems,
    Scalar,
    Spec,
    Text,
    Texts,
    Unread,
    choose,
    one_of,
    short_for,
    whole,
)
from sizer.reading.yaml_text import read_document

NATURES: tuple[Nature, ...] = get_args(Nature)
BASES = get_args(Basis)


def _basis(value: object) -> object:
    """Read what a figure is for: `node`, `vcpu`, `fleet`, `item`, or `{cluster: 4}`, which becomes the text `4`."""
    if isinstance(value, dict) and list(value) == ["cluster"]:
        return value["cluster"]
    if isinstance(value, str):
        return choose(value, [*BASES, "{cluster: N}"])
    raise BadValue("write node, vcpu, {cluster: N}, fleet or item")


Share = Annotated[Number, Scalar(parse.share)]
Per = Annotated[
    Basis | int | None,
    Scalar(
        lambda text: text if text in BASES else parse.positive(parse.count(text)),
        {"anyOf": [{"enum": list(BASES)}, {"type": "object", "required": ["cluster"]}]},
    ),
    BeforeValidator(_basis),
]
_KIND = one_of(*parse.KINDS, "mix", "choice", "flag")


class SourceSpec(Spec):
    title: Text
    publisher: OptionalText = None
    year: Annotated[int | None, whole(1950, 9999)] = None
    tested_on: OptionalText = None
    reference: OptionalText = None

    def built(self) -> Source:
        return Source(**dict(self))


class SettingSpec(Spec):
    name: Text
    env: Texts = []
    unit: OptionalText = None
    decimal: Flag = False
    means: dict[Text, Text] = {}


class InputSpec(Spec):
    demand: Annotated[InputKind | None, one_of("count", "number", "rate", "bandwidth", "size", "vcpu")] = None
    traffic: Annotated[InputKind | None, _KIND] = None
    deployment: Annotated[InputKind | None, _KIND] = None
    label: OptionalText = None
    aliases: Texts = []
    doc: Text = ""
    of: Unread = None
    default: Unread = None
    assumed: Flag = False
    example: Unread = None
    placeholder: Unread = None
    required_with: OptionalText = None
    range: Texts = []
    positive: Flag = False
    stored: Flag = False
    link_speed: Flag = False
    hint: OptionalText = None
    optional: Flag = False
    env: Texts = []
    env_prefix: Text = ""
    set_by: list[Annotated[SettingSpec, short_for("name", TEXT.schema)]] = []
    unset: Unread = None
    nodes_of: OptionalText = None

    @property
    def nature_and_kind(self) -> tuple[Nature, InputKind]:
        return next((nature, kind) for nature in NATURES if (kind := getattr(self, nature)))

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if sum(getattr(self, nature) is not None for nature in NATURES) != 1:
            raise BadValue("give exactly one of demand, traffic and deployment, as in {demand: rate}")
        kind = self.nature_and_kind[1]
        if kind in ("mix", "choice") and not self.of:
            raise BadValue(f"a {kind} needs `of`: a list of names, or a figure that has them as rows")
        if self.demand and self.default is not None:
            raise BadValue("demand is zero unless the workload gives it", "delete the default")
        if self.stored and not self.demand:
            raise BadValue("only a demand can be `stored`")
        if self.link_speed and kind != "bandwidth":
            raise BadValue("only a bandwidth can be the link_speed")
        if (kind == "flag" and self.of) or (self.range and kind not in parse.KINDS):
            raise BadValue(f"a {kind} takes no {'range' if self.range else 'of'}")
        if self.optional and (kind not in parse.KINDS or self.default is not None):
            raise BadValue("only an amount with no default can be optional", "it is zero where it is left out")
        if self.env and (self.deployment not in parse.KINDS or self.of):
            raise BadValue("only an amount that describes the deployment can come from `env`")
        if self.set_by and (not self.deployment or self.env or (self.of and kind != "choice")):
            raise BadValue("`set_by` is for one value that describes the deployment, and doesn't go with `env`")
        if self.unset is not None and not self.set_by:
            raise BadValue("`unset` goes with `set_by`", "name the settings that give this input")
        if self.nodes_of and not (self.deployment == "count" and self.optional):
            raise BadValue("`nodes_of` is for an optional count that describes the deployment")
        if len(self.range) not in (0, 2):
            raise BadValue("write the range as [least, most]")
        return self


class RowSpec(Spec):
    value: OptionalText = None
    values: Unread = None
    formula: OptionalText = None
    same_as: OptionalText = None
    aliases: Texts = []
    per: Per = None
    source: OptionalText = None
    section: Texts = []
    grade: Annotated[Grade | None, one_of(*get_args(Grade))] = None
    note: OptionalText = None


class ColumnsSpec(Spec):
    by: Text
    at: Texts
    formerly_at: Texts = []
    between: Annotated[Between, one_of(*get_args(Between))] = "linear"
    outside: Annotated[Outside | None, one_of(*get_args(Outside))] = None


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
    tiers: Annotated[list[TierSpec], FEW] = []
    spare_nodes: Annotated[int | None, whole(0)] = None
    by: OptionalText = None
    columns: ColumnsSpec | None = None
    unit: OptionalText = None
    per: Per = None
    source: OptionalText = None
    section: Texts = []
    grade: Annotated[Grade | None, one_of(*get_args(Grade))] = None
    note: OptionalText = None


class AccuracySpec(Spec):
    median_error: Share
    worst_error: Share
    method: Text
    wild_rows: Share = 0


class QuerySpec(Spec):
    query: Text
    absent_is_zero: Flag = False
    needs: OptionalText = None


class MetricsSpec(Spec):
    grade: Annotated[MetricsGrade, one_of(*get_args(MetricsGrade))]
    source: Text
    queries: dict[Text, Annotated[QuerySpec, short_for("query", {"type": "string"})]]
    nodes: OptionalText = None
    note: OptionalText = None

    def built(self) -> Metrics:
        queries = {name: Query(spec.query, spec.absent_is_zero, spec.needs) for name, spec in self.queries.items()}
        return Metrics(grade=self.grade, source=self.source, queries=queries, nodes=self.nodes, note=self.note)


class ManagementSpec(Spec):
    node_name: Text
    nodes: Text
    nodes_in_each_site: OptionalText = None
    vcpu: Text
    memory: Text
    disk: OptionalText = None
    for_standby: Flag = False
    source: OptionalText = None
    section: OptionalText = None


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
    roles: Annotated[dict[Label, RoleSpec], FEW] = {}
    management: Annotated[list[ManagementSpec], FEW] = []
    metrics: MetricsSpec | None = None
    examples: Unread = None


class ProfileFile(NamedTuple):
    """A link in a chain of `extends`."""

    spec: ProfileSpec
    node: Node
    data: bytes


def read_profile_file(path: Path) -> ProfileFile:
    problems = Problems()
    node, data = _read(path, problems)
    if not _has_profile_keys(node):
        raise bad_input(str(path), "this is no profile: it has neither `roles` nor `extends`")
    spec = problems.validate(ProfileSpec, node)
    problems.raise_any()
    assert spec is not None
    return ProfileFile(spec, node, data)


def is_profile(path: Path) -> bool:
    node, _ = _read(path, Problems())
    return _has_profile_keys(node)


def _read(path: Path, problems: Problems) -> tuple[Node, bytes]:
    data = files.read_bytes(str(path), limits.PROFILE_BYTES)
    files.allow_quoting(str(path), text := files.decode(data, str(path)))
    return read_document(text, str(path), problems), data


def _has_profile_keys(node: Node) -> bool:
    return any(map(node.has, ("roles", "extends", "figures", "inputs")))
