"""A profile's roles, from their text."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar, cast

from sizer.engine.rules import KINDS
from sizer.engine.rules.disk import MAX_DISK
from sizer.engine.rules.load import CPU_RULE, LoadNeed
from sizer.engine.rules.reconnect import RECONNECT
from sizer.errors import BadValue, unknown
from sizer.formula.parser import Formula, dependencies
from sizer.formula.scope import CONDITION, Level
from sizer.model.figures import Tiers
from sizer.model.inputs import Input
from sizer.model.role import (
    Clients,
    Copies,
    DiagnosticRule,
    Limit,
    Limited,
    Mode,
    Output,
    PlannedMemory,
    Role,
    Rule,
    StandbySetup,
)
from sizer.profile.name_table import NameTable, Reported
from sizer.profile.role_spec import (
    ClientsSpec,
    CopiesSpec,
    ModeSpec,
    NoticeSpec,
    OutputSpec,
    PlannedMemorySpec,
    RoleSpec,
    RuleSpec,
    StandbySpec,
)
from sizer.quantity import parse
from sizer.quantity.units import PLAIN, SIZE, Dimension, read_unit
from sizer.reading.nodes import Node

Part = TypeVar("Part")
PartSpec = TypeVar("PartSpec")

_NEVER_TOGETHER = (("quorum", "ha"), ("quorum", "standby"), *(("singleton", key) for key in ("quorum", "copies", "ha")))
_PLAIN_MEMORY = re.compile(r"[0-9][0-9,. ]*[A-Za-z]+")


class RoleBuilder:
    """Checks a role's formulas against the profile's names. A faulty part is reported, and left out."""

    def __init__(self, names: NameTable, tiers: dict[str, Tiers | None]) -> None:
        self.names = names
        self.tiers = tiers

    def role(self, name: str, spec: RoleSpec, node: Node) -> Role:
        limits = {key: text for key, text in spec.limits or () if text}
        rules_set_memory = any(rule.sets_memory for rule in spec.rules.values())
        if not (rules_set_memory or spec.shapes.fixed or "min_memory" in limits):
            advice = "add `limits: {min_memory: ...}` or a rule with `each_node`"
            self.names.problems.add(node.place, f"{name}: nothing sets its memory", advice)
        self._check_layout(name, spec, node)
        built_limits = self.named(self.limit, limits, node.at("limits"))
        most = next(({MAX_DISK: limit.formula} for limit in built_limits if limit.resource == "disk"), {})
        rules = tuple(
            rule._replace(formulas={**rule.formulas, **most}) if rule.kind == "disk" else rule
            for rule in self.named(self.rule, spec.rules, node.at("rules"))
        )
        if len(rules) < len(spec.rules):
            spec = spec.model_copy(update={"clients": {}})  # they would be blamed for a rule's fault

        def clients(name: str, spec: ClientsSpec, node: Node) -> Clients:
            return build_clients(name, spec, self.names, rules)

        named = dependencies(formula for rule in rules for formula in rule.formulas.values())
        per_node = (input for input in named if isinstance(input, Input) and input.is_per_node)
        return Role(
            name=name,
            node_name=spec.node_name,
            doc=spec.doc,
            singleton=spec.singleton,
            on_resize=spec.on_resize,
            shapes=spec.shapes.built(),
            quorum=spec.quorum,
            copies=self.copies(spec.copies, node.at("copies")) if spec.copies else None,
            ha=spec.ha or ("active-active" if spec.copies else None),
            limits=built_limits,
            modes=self.named(self.mode, spec.scale_out, node.at("scale_out")),
            rules=rules,
            warnings=self.diagnostics(spec.warnings, node.at("warnings")),
            notes=self.diagnostics(spec.notes, node.at("notes")),
            settings=self.named(self.setting, spec.settings, node.at("settings")),
            estimates=self.named(self.estimate, spec.estimates, node.at("estimates")),
            clients=self.named(clients, spec.clients, node.at("clients")),
            planned_memory=self.planned_memory(spec.planned_memory, node.at("planned_memory")),
            memory_input=min(per_node, key=lambda input: input.name, default=None),
            standby=self.standby(spec.standby, node.at("standby")),
            when=self.when(spec.when, node, Level.CASE),
        )

    def _check_layout(self, name: str, spec: RoleSpec, node: Node) -> None:
        for first, second in _NEVER_TOGETHER:
            if getattr(spec, first) and getattr(spec, second):
                cause = f"{name} can't have both `{first}` and `{second}`"
                self.names.problems.add(node.at(second).key_place, cause, "keep one")

    def copies(self, spec: CopiesSpec, node: Node) -> Copies:
        return Copies(*(self.names.formula(text, node.at(key), key, wanted=PLAIN) for key, text in spec))

    def planned_memory(self, spec: PlannedMemorySpec | None, node: Node) -> PlannedMemory | None:
        if spec is None:
            return None
        formula = self.names.formula(spec.value, node.at("value"), "planned_memory", wanted=SIZE, sees=Level.NODE)
        with self.names.blaming(node.at("without"), "without"):
            without = tuple(_input(self.names, name).name for name in spec.without)
        return PlannedMemory(formula, self.when(spec.when, node, Level.CASE), without, spec.doc or formula.text)

    def standby(self, spec: StandbySpec | None, node: Node) -> StandbySetup:
        spec = spec or StandbySpec()
        max_nodes, needed = (
            self.names.formula(text, node.at(key), key, wanted=PLAIN) if text else None
            for key, text in (("max_nodes", spec.max_nodes), ("needed", spec.needed))
        )
        return StandbySetup(max_nodes, needed, spec.settings)

    def named(
        self, build: Callable[[str, PartSpec, Node], Part], specs: dict[str, PartSpec], node: Node
    ) -> tuple[Part, ...]:
        """Build each entry of a mapping."""
        built = []
        for name, spec in specs.items():
            with suppress(Reported), self.names.blaming(node.at(name), name):
                built.append(build(name, spec, node.at(name)))
        return tuple(built)

    def diagnostics(self, specs: Iterable[NoticeSpec], node: Node) -> tuple[DiagnosticRule, ...]:
        built = []
        for index, spec in enumerate(specs):
            with suppress(Reported):
                built.append(self.diagnostic(spec, node.at(index)))
        return tuple(built)

    def when(self, text: str | None, node: Node, sees: Level) -> Formula | None:
        return None if text is None else self.names.formula(text, node.at("when"), "when", wanted=CONDITION, sees=sees)

    def limit(self, name: str, text: str, node: Node) -> Limit:
        end, resource = name.split("_")
        text = memory_formula(text) if resource == "memory" else text
        formula = self.names.formula(text, node, name, wanted=SIZE if resource in ("memory", "disk") else PLAIN)
        return Limit(name=f"limits.{name}", resource=cast(Limited, resource), is_max=end == "max", formula=formula)

    def mode(self, name: str, spec: ModeSpec, node: Node) -> Mode:
        return Mode(
            name=name,
            label=spec.label or name,
            up_to=self.names.formula(spec.up_to, node.at("up_to"), "up_to", wanted=PLAIN),
            when=self.when(spec.when, node, Level.CASE),
            avoid=spec.avoid,
        )

    def rule(self, name: str, spec: RuleSpec, node: Node) -> Rule:
        [kind] = spec.kinds
        if name == "disk" and kind == "memory":
            advice = "write `spread` for data that all nodes share, or `disk` for what each one stores"
            raise BadValue("these keys size memory, and not a disk", advice)
        tiers, formulas = None, {}
        for key in KINDS[kind].KEYS:
            if not (text := getattr(spec, key.name)):
                continue
            if key.names_tiers:
                tiers = self.table_of_tiers(text)
            else:
                wanted = tiers.dimension if tiers else key.dimension
                formulas[key.name] = self.names.formula(text, node.at(key.name), key.name, wanted=wanted, sees=key.sees)
        level = max(KINDS[kind].LEAST_LEVEL, *(formula.level for formula in formulas.values()))
        if level == Level.NODE and spec.measured_on:
            raise BadValue("a rule measured on one machine can't depend on the node", "delete one or the other")
        return Rule(
            name=name,
            label=spec.label or ("CPU" if name == CPU_RULE else name.replace("_", " ")),
            kind=kind,
            when=self.when(spec.when, node, Level.CASE),
            formulas=formulas,
            tiers=tiers,
            measured_on=spec.measured_on.built() if spec.measured_on else None,
            demands=frozenset(demand for formula in formulas.values() for demand in formula.demands),
            level=level,
        )

    def table_of_tiers(self, name: str) -> Tiers:
        if name not in self.tiers:
            raise unknown("table of tiers", name, self.tiers)
        if (tiers := self.tiers[name]) is None:
            raise Reported
        return tiers

    def diagnostic(self, spec: NoticeSpec, node: Node) -> DiagnosticRule:
        # Splitting leaves the text at even places, and what stood in braces at odd ones.
        pieces = re.split(r"\{([^{}]*)\}", " ".join(spec.message.split()))
        parts = tuple(
            self.names.formula(piece, node.at("message"), "message", sees=Level.FLEET) if index % 2 else piece
            for index, piece in enumerate(pieces)
        )
        return DiagnosticRule(spec.code, self.when(spec.when, node, Level.FLEET), parts)

    def setting(self, name: str, spec: OutputSpec, node: Node) -> Output:
        if spec.value is None and spec.input is None:
            raise BadValue("give a formula as `value`, or an `input`")
        input = self.names.resolve(spec.input) if spec.input else None
        if input is not None and not (isinstance(input, Input) and input.nature == "deployment" and not input.keys):
            raise BadValue("`input` names a deployment input that has one value")
        unit = read_unit(spec.unit)
        text = spec.value or spec.input or ""
        wanted = unit.dimension if spec.unit else None
        formula = self.names.formula(text, node.at("value"), name, wanted=wanted, sees=Level.FLEET)
        if isinstance(formula.type, Dimension) and formula.type != PLAIN and not spec.unit:
            raise BadValue(f"this gives {formula.type}", "write {value: FORMULA, unit: UNIT}")
        when = self.when(spec.when, node, Level.FLEET)
        return Output(name, formula, spec.unit, unit.value, when, input, spec.suffix)

    def estimate(self, name: str, spec: OutputSpec, node: Node) -> Output:
        output = self.setting(name, spec, node)
        if not isinstance(output.formula.type, Dimension):
            raise BadValue("an estimate must be a number")
        return output


def memory_formula(text: str) -> str:
    """Return a formula for a node's memory. A plain amount in GB is binary, though a formula's is decimal."""
    return f"{int(parse.memory(text))} B" if _PLAIN_MEMORY.fullmatch(text) else text


def build_clients(name: str, spec: ClientsSpec, names: NameTable, rules: Sequence[Rule]) -> Clients:
    """Build one kind of a role's clients. A fault is a BadValue."""
    counted_by = _input(names, name)
    if not counted_by.is_demand or counted_by.kind not in ("count", "number"):
        raise BadValue("clients are counted by a demand that is a count")
    if any(rule.name == RECONNECT for rule in rules):
        raise BadValue(f"a role with clients can't have a rule named {RECONNECT}", "rename the rule")
    returns_as = tuple(_input(names, rate) for rate in dict.fromkeys(spec.returns_as))
    costed = {demand for rule in rules if KINDS[rule.kind] is LoadNeed for demand in rule.demands}
    for rate in returns_as:
        if rate.kind != "rate" or rate.name not in costed:
            raise BadValue(f"returns_as names rates that this role's load rules use, and {rate.name} is none")
    without = tuple(_input(names, share) for share in dict.fromkeys(spec.without))
    if any(share.kind != "share" or share.default is None for share in without) or (without and len(returns_as) != 1):
        raise BadValue("`without` names shares that have a default, and goes with one rate in returns_as")
    inputs = [input for input in names.built.values() if isinstance(input, Input)]
    needs = tuple(input for input in inputs if input.is_required and input.required_with in spec.returns_as)
    return Clients(counted_by=counted_by, returns_as=returns_as, without=without, needs=needs)


def _input(names: NameTable, name: str) -> Input:
    input = names.resolve(name)
    if not isinstance(input, Input) or input.keys:
        raise BadValue(f"{name} is no input with one value")
    return input
