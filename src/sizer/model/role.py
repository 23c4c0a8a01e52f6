"""A role: one kind of node of a product, with the rules that size it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from sizer.formula.parser import Formula, applies, dependencies
from sizer.formula.scope import Level, Scope, Value
from sizer.formula.tree import show_value
from sizer.model.figures import Tiers
from sizer.model.inputs import Input
from sizer.model.policy import HighAvailability
from sizer.quantity.units import Amount, Number, divide


class Clients(NamedTuple):
    """A kind of client that reconnects after a failure.

    `counted_by` is the demand that counts them. Each comes back as one more of every rate in `returns_as`. `without`
    are shares of that rate which a returning client has no part in, and `needs` are the inputs that a workload must
    give to cost it.
    """

    counted_by: Input
    returns_as: tuple[Input, ...]
    without: tuple[Input, ...]
    needs: tuple[Input, ...]

    def lacking(self, inputs: Mapping[str, Value]) -> list[str]:
        return [input.name for input in self.needs if input.name not in inputs]

    def can_be_costed(self, inputs: Mapping[str, Value]) -> bool:
        return bool(self.returns_as) and not self.lacking(inputs)


class NodeSize(NamedTuple):
    """A node that a profile names."""

    vcpu: Number
    memory: Number


class Shapes(NamedTuple):
    """The nodes that a plan chooses from: `fixed` ones, or sizes in vCPU whose memory is worked out."""

    fixed: tuple[NodeSize, ...]
    vcpu: tuple[Number, ...]
    fallback_vcpu: tuple[Number, ...]
    memory_step: Number
    memory_up_to: Number | None
    any_vcpu: bool  # whether the rules are right for sizes that aren't listed too
    safe_vcpu: Number | None  # a plan goes above this size only as far as today's nodes do


class Rule(NamedTuple):
    """One rule of a role.

    `kind` names a row of the table in `engine/rules`, and `formulas` has those of its keys that are given. `demands`
    are the demand inputs that the formulas depend on, and `level` is how much of the node they see.
    """

    name: str
    label: str
    kind: str
    when: Formula | None
    formulas: Mapping[str, Formula]
    tiers: Tiers | None
    measured_on: NodeSize | None
    demands: frozenset[str]
    level: Level


Limited = Literal["nodes", "vcpu", "memory", "disk"]


class Limit(NamedTuple):
    """The least or the most that the product takes of something."""

    name: str
    resource: Limited
    is_max: bool
    formula: Formula


class Mode(NamedTuple):
    """A way to scale out, good for `up_to` nodes."""

    name: str
    label: str
    up_to: Formula
    when: Formula | None
    avoid: bool


class DiagnosticRule(NamedTuple):
    """A warning or a note of the profile's own. Its message is text with formulas in between."""

    code: str
    when: Formula | None
    parts: tuple[str | Formula, ...]

    def message(self, scope: Scope) -> str:
        return "".join(
            part if isinstance(part, str) else show_value(part.value(scope), part.type, 3) for part in self.parts
        )


class Output(NamedTuple):
    """A setting or an estimate. One bound to an `input` is read back from a proposal."""

    name: str
    formula: Formula
    unit: str
    unit_size: Number
    when: Formula | None
    input: Input | None
    suffix: str = ""  # what follows the number, as the product spells its unit

    def amount(self, scope: Scope) -> Amount:
        """Return the amount, in its own unit."""
        return divide(self.formula.amount(scope), self.unit_size)

    def read_back(self, text: str) -> Value:
        """The input's value that a deployed setting stands for."""
        assert self.input is not None
        text = text.removesuffix(self.suffix)
        return self.input.read(text if text.endswith(self.unit) else f"{text} {self.unit}")


class StandbySetup(NamedTuple):
    """What active/standby means to a product: the most nodes that it takes, and the settings that turn it on.

    `needed` is how many standbys must still run after the failure, as where each commit waits for them.
    """

    max_nodes: Formula | None
    needed: Formula | None
    settings: Mapping[str, str]

    def read_back(self, name: str, text: str) -> HighAvailability:
        """The `ha` that a deployed setting stands for."""
        return "active-standby" if text.strip().lower() == self.settings[name].lower() else "active-active"


class Copies(NamedTuple):
    """How many copies each item of data has, and how many of them must be left."""

    number: Formula
    needed: Formula


class PlannedMemory(NamedTuple):
    """The least memory that a plan gives a node. A proposal with less may still pass.

    With inputs under `without`, it is an assumption that stands in for them where the workload gives none of them.
    `doc` then says what is assumed, such as `2 GiB for each vCPU`.
    """

    formula: Formula
    when: Formula | None = None
    without: tuple[str, ...] = ()
    doc: str = ""

    def applies_in(self, scope: Scope) -> bool:
        return not any(name in scope.inputs for name in self.without) and applies(self.when, scope)


class Role(NamedTuple):
    """One kind of node. It is part of a plan when `when` holds and some demand reaches its rules."""

    name: str
    node_name: str | None  # what the product calls one, if it has its own word
    doc: str
    when: Formula | None
    singleton: bool
    quorum: bool
    copies: Copies | None
    ha: HighAvailability | None  # whatever the policy says
    shapes: Shapes
    limits: tuple[Limit, ...]
    modes: tuple[Mode, ...]
    rules: tuple[Rule, ...]
    warnings: tuple[DiagnosticRule, ...]
    notes: tuple[DiagnosticRule, ...]
    settings: tuple[Output, ...]
    estimates: tuple[Output, ...]
    clients: tuple[Clients, ...]
    standby: StandbySetup
    on_resize: str | None
    planned_memory: PlannedMemory | None
    memory_input: Input | None  # the memory that one node uses, where the rules take it from the workload

    @property
    def only_grows(self) -> bool:
        """Whether more demand is sure never to need less: each load is in proportion to it, and nothing else moves."""
        loads = [formula for rule in self.rules for key, formula in rule.formulas.items() if key != "usable"]
        fixed = [self.when, self.standby.max_nodes, self.standby.needed, *(limit.formula for limit in self.limits)]
        if self.planned_memory:
            loads.append(self.planned_memory.formula)
            fixed.append(self.planned_memory.when)
        fixed += self.copies or ()
        fixed += [formula for mode in self.modes for formula in (mode.when, mode.up_to)]
        fixed += [formula for rule in self.rules for formula in (rule.when, rule.formulas.get("usable"))]
        return (
            all(formula.degree in (0, 1) for formula in loads)
            and all(formula.degree == 0 for formula in fixed if formula)
            and not any(rule.tiers.ever_shrink for rule in self.rules if rule.tiers)
        )

    @property
    def inputs_with_settings(self) -> list[Input]:
        """The inputs that a product's settings give, and that bear on whether a fleet of this role passes."""
        formulas = [self.when, self.standby.needed, *(self.copies or ()), *(limit.formula for limit in self.limits)]
        formulas += [formula for rule in self.rules for formula in (rule.when, *rule.formulas.values())]
        formulas += [formula for mode in self.modes for formula in (mode.when, mode.up_to)]
        formulas += [warning.when for warning in self.warnings]
        return [named for named in dependencies(formulas) if isinstance(named, Input) and named.set_by]

    @property
    def stores_data(self) -> bool:
        return any(rule.formulas.keys() & {"disk", "spread"} for rule in self.rules)

    @property
    def has_members(self) -> bool:
        """Whether nodes must be added and removed in order, so that no autoscaler or patch may change their count."""
        return self.quorum or self.copies is not None

    @property
    def is_a_store(self) -> bool:
        return self.has_members or self.stores_data or self.ha == "active-standby"

    @property
    def is_sized_by_usage(self) -> bool:
        """Whether it has no benchmark, so that today's fleet is all that is known to work."""
        return self.shapes.any_vcpu and self.shapes.safe_vcpu is not None

    @property
    def measured_vcpus(self) -> tuple[Number, ...]:
        return self.shapes.vcpu or tuple(shape.vcpu for shape in self.shapes.fixed)
