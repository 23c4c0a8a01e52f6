"""A profile's roles, from their text."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from sizer.errors import unknown
from sizer.formula.namespace import Namespace, Reported
from sizer.formula.parser import Formula
from sizer.formula.scope import CONDITION, Level, Type
from sizer.profile.figures import Tiers
from sizer.profile.inputs import Input
from sizer.profile.model import Limit, Mode, Output, RemarkRule, Role, Rule
from sizer.profile.spec import RULE_KINDS, ModeSpec, OutputSpec, RemarkSpec, RoleSpec, RuleSpec
from sizer.quantity import parse
from sizer.quantity.units import PLAIN, SIZE, Dimension, read_unit
from sizer.reading.nodes import Node

T = TypeVar("T")

_RULE_FORMULAS = {
    "load": (PLAIN, Level.NODE),
    "idle": (PLAIN, Level.NODE),
    "each_node": (SIZE, Level.NODE),
    "shared": (SIZE, Level.NODE),
    "usable": (PLAIN, Level.NODE),
    "demand": (PLAIN, Level.CASE),
    "disk": (SIZE, Level.MEMORY),
    "min_disk": (SIZE, Level.MEMORY),
}


class RoleBuilder:
    def __init__(self, names: Namespace, tiers: dict[str, Tiers | None]) -> None:
        self.names = names
        self.tiers = tiers

    def role(self, name: str, spec: RoleSpec, node: Node) -> Role:
        limits = [(key, text) for key, text in spec.limits or () if text]
        role = Role(
            name,
            spec.doc,
            None,
            spec.singleton,
            spec.shapes,
            self.each(self.limit, limits, node.at("limits")),
            self.each(self.mode, spec.scale_out.items(), node.at("scale_out")),
            self.each(self.rule, spec.rules.items(), node.at("rules")),
            self.each(self.remark, enumerate(spec.warnings), node.at("warnings")),
            self.each(self.remark, enumerate(spec.notes), node.at("notes")),
            self.each(self.setting, spec.settings.items(), node.at("settings")),
            self.each(self.estimate, spec.estimates.items(), node.at("estimates")),
        )
        sized = any(rule.each_node or rule.tier or rule.measured_on for rule in spec.rules.values())
        if not (sized or spec.shapes.fixed or "min_memory" in dict(limits)):
            message = "nothing sets its memory; add `limits: {min_memory: ...}` or a rule with `each_node`"
            self.names.problems.add(node.place, f"{name}: {message}")
        return role._replace(when=self.when(spec.when, node, Level.CASE))

    def each(self, build: Callable[..., T], specs: Iterable[tuple[Any, Any]], node: Node) -> tuple[T, ...]:
        built = []
        for key, spec in specs:
            label = key if isinstance(key, str) else spec.code
            with suppress(Reported), self.names.blaming(node.at(key), label):
                built.append(build(label, spec, node.at(key)))
        return tuple(built)

    def when(self, text: str | None, node: Node, sees: Level) -> Formula | None:
        return None if text is None else self.names.formula(text, node.at("when"), "when", CONDITION, sees)

    def limit(self, name: str, text: str, node: Node) -> Limit:
        end, field = name.split("_")
        if field == "memory" and re.fullmatch(r"[0-9][0-9,. ]*[A-Za-z]+", text):
            text = f"{int(parse.memory(text))} B"
        formula = self.names.formula(text, node, name, SIZE if field == "memory" else PLAIN, Level.CASE)
        return Limit(f"limits.{name}", field, end == "max", formula)

    def mode(self, name: str, spec: ModeSpec, node: Node) -> Mode:
        up_to = self.names.formula(spec.up_to, node.at("up_to"), "up_to", PLAIN, Level.CASE)
        return Mode(name, spec.label or name, up_to, self.when(spec.when, node, Level.CASE), spec.avoid)

    def rule(self, name: str, spec: RuleSpec, node: Node) -> Rule:
        if spec.tier and spec.tier not in self.tiers:
            raise ValueError(unknown("table of tiers", spec.tier, self.tiers))
        tiers = self.tiers[spec.tier] if spec.tier else None
        if spec.tier and not tiers:
            raise Reported
        formulas = {}
        for key in RULE_KINDS[kind := spec.kinds[0]]:
            if key in _RULE_FORMULAS and (text := getattr(spec, key)):
                wanted, sees = _RULE_FORMULAS[key]
                formulas[key] = self.names.formula(text, node.at(key), key, tiers.dimension if tiers else wanted, sees)
        sees_node = kind != "disk" and any(each.level > Level.CASE for each in formulas.values())
        if sees_node and spec.measured_on:
            raise ValueError("a rule measured on one machine can't depend on the node; delete one or the other")
        demands = frozenset(demand for each in formulas.values() for demand in each.demands)
        when = self.when(spec.when, node, Level.CASE)
        return Rule(name, kind, when, formulas, tiers, spec.measured_on, demands, sees_node)

    def remark(self, code: str, spec: RemarkSpec, node: Node) -> RemarkRule:
        pieces = re.split(r"\{([^{}]*)\}", " ".join(spec.message.split()))
        parts = tuple(
            self.names.formula(piece, node.at("message"), "message", None, Level.FLEET) if index % 2 else piece
            for index, piece in enumerate(pieces)
        )
        return RemarkRule(code, self.when(spec.when, node, Level.FLEET), parts)

    def setting(self, name: str, spec: OutputSpec, node: Node) -> Output:
        if (spec.value is None) == (spec.input is None):
            raise ValueError("give a formula as `value`, or an `input`")
        bound = self.names.resolve(spec.input) if spec.input else None
        if bound is not None and not (isinstance(bound, Input) and bound.nature == "deployment" and not bound.keys):
            raise ValueError("`input` names a deployment input that has one value")
        size, dimension = read_unit(spec.unit)
        wanted: Type | None = dimension if spec.unit else None
        text = spec.value or spec.input or ""
        formula = self.names.formula(text, node.at("value"), name, wanted, Level.FLEET)
        if isinstance(formula.type, Dimension) and formula.type != PLAIN and not spec.unit:
            raise ValueError(f"this gives {formula.type}; write {{value: FORMULA, unit: UNIT}}")
        return Output(name, formula, spec.unit, size, self.when(spec.when, node, Level.FLEET), bound)

    def estimate(self, name: str, spec: OutputSpec, node: Node) -> Output:
        output = self.setting(name, spec, node)
        if not isinstance(output.formula.type, Dimension):
            raise ValueError("an estimate must be a number")
        return output
