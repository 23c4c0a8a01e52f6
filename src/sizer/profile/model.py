"""A profile, checked and ready for the engine."""

from typing import NamedTuple

from sizer.formula.parser import Formula
from sizer.formula.scope import Scope
from sizer.formula.tree import show_value
from sizer.profile.figures import Figure, Tiers
from sizer.profile.inputs import Input
from sizer.profile.spec import AccuracySpec, MachineSpec, ShapesSpec, SourceSpec
from sizer.quantity.units import Number
from sizer.reading.nodes import Node


class Rule(NamedTuple):
    """`formulas` has the keys of the rule's kind that the profile gives."""

    name: str
    kind: str
    when: Formula | None
    formulas: dict[str, Formula]
    tiers: Tiers | None
    measured_on: MachineSpec | None
    demands: frozenset[str]
    sees_node: bool


class Limit(NamedTuple):
    name: str
    field: str
    is_most: bool
    formula: Formula


class Mode(NamedTuple):
    name: str
    label: str
    up_to: Formula
    when: Formula | None
    avoid: bool


class RemarkRule(NamedTuple):
    code: str
    when: Formula | None
    parts: tuple[str | Formula, ...]

    def message(self, scope: Scope) -> str:
        return "".join(p if isinstance(p, str) else show_value(p.value(scope), p.type, 3) for p in self.parts)


class Output(NamedTuple):
    """A setting or an estimate. One bound to an `input` is read back from a proposal."""

    name: str
    formula: Formula
    unit: str
    unit_size: Number
    when: Formula | None
    input: Input | None


class Role(NamedTuple):
    name: str
    doc: str
    when: Formula | None
    singleton: bool
    shapes: ShapesSpec
    limits: tuple[Limit, ...]
    modes: tuple[Mode, ...]
    rules: tuple[Rule, ...]
    warnings: tuple[RemarkRule, ...]
    notes: tuple[RemarkRule, ...]
    settings: tuple[Output, ...]
    estimates: tuple[Output, ...]

    @property
    def measured_vcpus(self) -> list[int]:
        return self.shapes.vcpu or [shape.vcpu for shape in self.shapes.fixed]


class Profile(NamedTuple):
    name: str
    title: str
    doc: str
    origin: str
    sha256: str
    extends: tuple[str, ...]
    architectures: tuple[str, ...]
    accuracy: AccuracySpec | None
    sources: tuple[SourceSpec, ...]
    inputs: dict[str, Input]
    figures: dict[str, Figure | Tiers]
    lets: dict[str, Formula]
    roles: dict[str, Role]
    examples: Node

    @property
    def years(self) -> str:
        """When the figures were measured."""
        years = sorted({source.year for source in self.sources if source.year})
        return f"{years[0]} to {years[-1]}" if years[1:] else str(years[0]) if years else "undated"
