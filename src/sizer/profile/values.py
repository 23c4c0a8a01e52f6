"""Reading what a file says in a profile's terms: the values of its inputs, and entries by its roles."""

from collections.abc import Iterator

from sizer.errors import unknown
from sizer.formula.scope import Value
from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.model.role import Role
from sizer.quantity.units import Number
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems


def role_entries(node: Node, label: str, profile: Profile, problems: Problems) -> Iterator[tuple[Role, Node]]:
    """The entries of a mapping whose keys are roles."""
    for name, entry in problems.mapping(node, label):
        if name in profile.roles:
            yield profile.roles[name], entry
        else:
            problems.add(entry.key_place, unknown(f"role of {profile.name}", name, profile.roles))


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
            problems.add(entry.key_place, f"{input.name}: {name} is given twice; keep one")
        elif name is not None and amount is not None:
            amounts[name] = amount
    if len(problems) > faults_before:
        return None
    if input.kind == "mix" and (total := sum(amounts.values())) != 1:
        problems.add(node.place, f"{input.name}: the shares sum to {input.show(total)}; make them 100%")
        return None
    return {key: amounts[key] for key in input.keys if amounts.get(key)}
