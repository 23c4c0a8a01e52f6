"""The names that one file's formulas share, and the values of a profile's inputs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sizer import limits
from sizer.errors import BadValue, ProblemList, unknown
from sizer.formula.parser import TOO_DEEP, Formula, is_zero
from sizer.formula.scope import Definition, Fact, Level, Type, Value
from sizer.model.inputs import Input
from sizer.quantity.units import Dimension, Number
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems

_TOO_LATE = {
    Level.NODE: "the node (node.vcpu, a figure per vCPU or the NIC speed), which isn't known here",
    Level.MEMORY: "node.memory, which only disk rules, warnings, notes, settings and estimates see",
    Level.FLEET: "the fleet, which only warnings, notes, settings and estimates see",
}


class Reported(Exception):
    """A fault that is already among the problems. What depends on it is skipped in silence."""


class NameTable:
    """The names that a profile defines, each built when it is first used.

    `built` holds None for a name that is faulty; `building` is the chain of names that is being built.
    """

    STOPS_AT_ZERO = True  # see `Product`

    def __init__(self, facts: Iterable[Fact], problems: ProblemList) -> None:
        self.problems = problems
        self.built: dict[str, Definition | None] = {fact.name: fact for fact in facts}
        self.declared: dict[str, tuple[Node, Callable[[], Definition]]] = {}
        self.building: list[str] = []
        self.terms = 0

    @contextmanager
    def blaming(self, node: Node, label: str) -> Iterator[None]:
        """Report a BadValue at `node`."""
        try:
            yield
        except BadValue as error:
            self.problems.add(node.place, error.about(label))
            raise Reported from None

    def declare(self, name: str, node: Node, build: Callable[[], Definition]) -> None:
        if name in self.declared:
            self.problems.add(node.key_place, f"{name} is defined twice", "inputs, figures and lets share their names")
        self.declared.setdefault(name, (node, build))

    def resolve(self, name: str) -> Definition:
        if name in self.building:
            raise BadValue(f"it depends on itself: {' -> '.join([*self.building, name])}")
        if len(self.building) * 2 > limits.FORMULA_DEPTH:
            raise BadValue(TOO_DEEP)
        if name not in self.built:
            if name not in self.declared:
                raise unknown("name", name, [*self.declared, *self.built], listed=0)
            node, build = self.declared[name]
            self.built[name] = None
            self.building.append(name)
            try:
                with self.blaming(node, name):
                    self.built[name] = build()
            finally:
                self.building.pop()
        if (definition := self.built[name]) is None:
            raise Reported
        return definition

    def formula(
        self, text: str, node: Node, label: str, *, wanted: Type | None = None, sees: Level = Level.CASE
    ) -> Formula:
        with self.blaming(node, label):
            if self.terms > limits.PROFILE_TERMS:
                raise Reported
            formula = Formula(text, node.place, self.resolve, stops_at_zero=self.STOPS_AT_ZERO)
            self.terms += formula.terms
            if self.terms > limits.PROFILE_TERMS:
                raise BadValue(f"the formulas have more than the limit of {limits.PROFILE_TERMS:,} terms")
            suits_any = isinstance(wanted, Dimension) and is_zero(formula.expression)
            if wanted is not None and formula.type != wanted and not suits_any:
                raise BadValue(f"the dimensions don't match: this gives {formula.type}, and {wanted} is needed")
            if formula.level > sees:
                raise BadValue(f"it depends on {_TOO_LATE[formula.level]}")
        return formula


def read_value(input: Input, node: Node, problems: Problems) -> Value | None:
    """The value at `node`, or None once its faults are in `problems`."""
    if not input.keys:
        return problems.read(input.read, node, input.name)
    if isinstance(node.value, dict):
        return _read_keyed(input, node, problems)
    if input.kind == "mix":
        name = problems.read(input.read_name, node, input.name)
        return None if name is None else {name: 1}
    problems.add(node.place, f"{input.name}: write {{NAME: {input.kind}}}, with names from: {', '.join(input.keys)}")
    return None


def _read_keyed(input: Input, node: Node, problems: Problems) -> dict[str, Number] | None:
    faults_before = len(problems)
    amounts: dict[str, Number] = {}
    for spelling, entry in node.entries():
        name = problems.read(input.read_name, entry.key_as_value(spelling), input.name)
        amount = problems.read(input.read_amount, entry, spelling)
        if name in amounts:
            problems.add(entry.key_place, f"{input.name}: {name} is given twice", "keep one")
        elif name is not None and amount is not None:
            amounts[name] = amount
    if len(problems) > faults_before:
        return None
    if input.kind == "mix" and (total := sum(amounts.values())) != 1:
        problems.add(node.place, f"{input.name}: the shares sum to {input.show(total)}", "make them 100%")
        return None
    return {key: amounts[key] for key in input.keys if amounts.get(key)}
