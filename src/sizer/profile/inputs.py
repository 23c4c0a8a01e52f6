"""A profile's inputs, and a workload's values for them."""

from collections.abc import Mapping
from typing import Any

from sizer.errors import Place, bad_input, unknown
from sizer.formula.scope import CONDITION, Definition, Level, Scope, Type, Words
from sizer.formula.tree import show_value
from sizer.profile.spec import InputSpec
from sizer.quantity import display, parse
from sizer.quantity.units import PLAIN, Number
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems


class Input(Definition):
    """`names` maps every accepted spelling of a choice or key to the profile's own."""

    def __init__(self, name: str, spec: InputSpec, names: Mapping[str, str], place: Place) -> None:
        self.nature, self.kind = spec.nature_and_kind
        self.choices = tuple(dict.fromkeys(names.values()))
        types: dict[str, Type] = {"flag": CONDITION, "choice": Words(self.choices), "mix": PLAIN}
        super().__init__(name, types.get(self.kind) or parse.KINDS[self.kind].dimension)
        self.spec = spec
        self.place = place
        self.names = tuple(names)
        self.spellings = {spelling.lower(): own for spelling, own in names.items()}
        self.is_demand = self.nature == "demand"
        self.keys = () if self.kind == "choice" else self.choices
        self.demands = frozenset([name] if self.is_demand else [])
        self.level = Level.NODE if spec.link_speed else Level.CASE
        self.range: list[Number] = []
        self.default: Any = None

    def compute(self, scope: Scope, key: str | None) -> Any:
        if key is not None:
            return scope.get(self).get(key, 0)
        if (value := scope.inputs.get(self.name)) is not None:
            return value
        if link := self.link(scope):
            return link
        if self.default is not None:
            return self.default
        if self.keys or self.is_demand:
            return {} if self.keys else 0
        raise bad_input(self.place, f"the input {self.name} is needed here; give it in the workload")

    def link(self, scope: Scope) -> Number | None:
        """The machine's bandwidth, where it stands in for this input."""
        return scope.facts["link"] if self.spec.link_speed and self.name not in scope.inputs else None

    def show(self, value: Any, significant: int = 6) -> str:
        if isinstance(value, dict):
            if self.kind == "mix" and len(value) == 1:
                return str(next(iter(value)))
            return "{" + ", ".join(f"{key}: {self.show(each, significant)}" for key, each in value.items()) + "}"
        if self.kind in ("share", "mix"):
            return display.percent(value, significant)
        return show_value(value, self.type, significant)

    def read(self, node: Node, problems: Problems) -> Any:
        """The value at `node`, or None once its faults are in `problems`."""
        if not self.keys:
            return problems.read(self.read_one, node, self.name)
        if isinstance(node.value, dict):
            return self._read_keyed(node, problems)
        if self.kind == "mix":
            name = problems.read(self._own_name, node, self.name)
            return None if name is None else {name: 1}
        listed = ", ".join(self.keys)
        problems.add(node.place, f"{self.name}: write {{NAME: {self.kind}}}, with names from: {listed}")
        return None

    def read_one(self, text: str) -> Any:
        if self.kind == "flag":
            return parse.flag(text)
        if self.kind == "choice":
            return self._own_name(text)
        value = parse.KINDS["share" if self.kind == "mix" else self.kind].read(text)
        if self.range and not self.range[0] <= value <= self.range[1]:
            low, high = map(self.show, self.range)
            raise ValueError(f"{self.show(value)} is out of range; write {low} to {high}")
        if self.kind == "share" and not self.range and value > 1:
            raise ValueError(f"{self.show(value)} is over 100%; write 0% to 100%")
        return parse.positive(value) if self.spec.positive else value

    def _own_name(self, text: str) -> str:
        if own := self.spellings.get(text.strip().lower()):
            return own
        hint = f". {self.spec.hint}" if self.spec.hint else ""
        raise ValueError(unknown("name", text, self.choices, listed=40) + hint)

    def _read_keyed(self, node: Node, problems: Problems) -> dict[str, Number] | None:
        before = len(problems)
        values: dict[str, Number] = {}
        for spelling, entry in node.entries():
            name = problems.read(self._own_name, entry.key_as_value(spelling), self.name)
            value = problems.read(self.read_one, entry, spelling)
            if name in values:
                problems.add(entry.key_place, f"{self.name}: {name} is given twice; keep one")
            elif name is not None and value is not None:
                values[name] = value
        if len(problems) == before and self.kind == "mix" and (total := sum(values.values())) != 1:
            problems.add(node.place, f"{self.name}: the shares sum to {self.show(total)}; make them 100%")
        if len(problems) > before:
            return None
        return {key: values[key] for key in self.keys if values.get(key)}
