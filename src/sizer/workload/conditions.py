"""A service's inputs, policy and growth, from a workload's document."""

from sizer.errors import unknown
from sizer.formula.scope import Value
from sizer.model.policy import Growth, Policy
from sizer.model.profile import Profile
from sizer.model.workload import Conditions
from sizer.profile.values import read_value
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.workload.spec import GrowthSpec, PolicySpec


class ConditionsReader:
    """Reads one document: the workload as it is written, or as a scenario's `set` leaves it.

    `policy` and `growth` are what its services inherit. Whatever is faulty is None, and so is all that inherits it.
    """

    def __init__(self, root: Node, problems: Problems) -> None:
        self.root = root
        self.problems = problems
        self.policy = read_policy(root.at("policy"), Policy(), problems)
        self.growth = _read_growth(root.at("growth"), Growth(), problems)

    def of(self, service: str, profile: Profile | None) -> Conditions | None:
        node = self.root.at("services", service)
        policy = read_policy(node.at("policy"), self.policy, self.problems)
        growth = _read_growth(node.at("growth"), self.growth, self.problems)
        if policy:
            own = node.at("policy", "survive")
            check_zones(policy, own if own.value else self.root.at("policy", "survive"), self.problems)
        inputs = _read_inputs(node.at("inputs"), profile, self.problems) if profile else None
        return Conditions(inputs, policy, growth) if inputs is not None and policy and growth else None


def read_policy(node: Node, inherited: Policy | None, problems: Problems) -> Policy | None:
    """The keys that are written replace the inherited ones."""
    if node.value is None:
        return inherited
    spec = problems.validate(PolicySpec, node, "policy")
    if spec is None or inherited is None:
        return None
    given = {key: getattr(spec, key) for key in spec.model_fields_set}
    return inherited._replace(**given, sets_headroom=inherited.sets_headroom or "max_utilization" in given)


def check_zones(policy: Policy, survive: Node, problems: Problems) -> None:
    if policy.survive.loses_zone and policy.zones < 2:
        problems.add(survive.place, f"survive: {policy.survive} leaves nothing of one zone; set zones to 2 or more")


def _read_growth(node: Node, inherited: Growth | None, problems: Problems) -> Growth | None:
    if node.value is None:
        return inherited
    spec = problems.validate(GrowthSpec, node, "growth")
    return Growth(spec.rate, spec.years) if spec else None


def _read_inputs(node: Node, profile: Profile, problems: Problems) -> dict[str, Value] | None:
    faults_before = len(problems)
    values = {}
    for name, entry in problems.mapping(node, "inputs"):
        if name not in profile.inputs:
            problems.add(entry.key_place, unknown(f"input of {profile.name}", name, profile.inputs))
        elif (value := read_value(profile.inputs[name], entry, problems)) is not None:
            values[name] = value
    for name, input in profile.inputs.items():
        demand = input.required_with
        if input.is_required and not node.has(name) and (demand is None or values.get(demand)):
            why = f" with {demand}" if demand else ""
            choices = f", one of: {', '.join(input.choices)}" if input.choices else ""
            problems.add(node.at(demand or name).key_place, f"{name} is required{why}; add it{choices}")
    return values if len(problems) == faults_before else None
