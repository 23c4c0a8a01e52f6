"""A service's inputs, policy and growth: in the base case, and in each scenario."""

from typing import Any, NamedTuple

from sizer import limits
from sizer.errors import unknown
from sizer.profile.model import Profile
from sizer.quantity.units import Number
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.workload.model import BASE, Growth, Policy, Scenario
from sizer.workload.overrides import read_path, with_value
from sizer.workload.spec import GrowthSpec, PolicySpec, ScenarioSpec

_RELAXABLE = ("max_utilization", "survive", "min_nodes")
_ONE_FLEET = (
    "one fleet must hold every scenario, so a scenario can't change {}; it may set "
    "services.NAME.inputs.INPUT, growth.rate, and the policy's " + ", ".join(_RELAXABLE)
)


class Setting(NamedTuple):
    """A workload's document, with the policy and growth that its services inherit."""

    root: Node
    policy: Policy | None
    growth: Growth | None

    @classmethod
    def read(cls, root: Node, problems: Problems) -> "Setting":
        policy = _policy(root.at("policy"), Policy(), problems)
        return cls(root, policy, _growth(root.at("growth"), Growth(), problems))

    def load(self, service: str, profile: Profile | None, problems: Problems) -> Scenario | None:
        node = self.root.at("services", service)
        policy = _policy(node.at("policy"), self.policy, problems)
        growth = _growth(node.at("growth"), self.growth, problems)
        if policy:
            own = node.at("policy", "survive")
            _check_zones(policy, own if own.value else self.root.at("policy", "survive"), problems)
        inputs = profile and _inputs(node.at("inputs"), profile, problems)
        return Scenario(BASE, inputs, policy, growth) if isinstance(inputs, dict) and policy and growth else None


class WhatIf(NamedTuple):
    """A scenario, before it meets a service. `touched` is None when it sets something for all of them."""

    name: str
    node: Node
    scale: Number
    setting: Setting
    touched: set[str] | None
    inputs: list[tuple[str, str, Node]]

    def apply(self, service: str, profile: Profile, base: Scenario, problems: Problems) -> Scenario | None:
        for owner, name, node in self.inputs:
            if owner == service and name in profile.inputs and profile.inputs[name].nature == "deployment":
                problems.add(node.key_place, _ONE_FLEET.format(f"the deployment input {name}"))
        changed = self.touched is None or service in self.touched
        load = self.setting.load(service, profile, problems) if changed else base
        policy = load and _policy(self.node.at("policy"), load.policy, problems)
        if not load or not policy:
            return None
        if self.node.at("policy", "survive").value:
            _check_zones(policy, self.node.at("policy", "survive"), problems)
        return load._replace(name=self.name, policy=policy, scale=self.scale)


def read_scenarios(root: Node, problems: Problems) -> list[WhatIf]:
    entries = problems.mapping(root.at("scenarios"), "scenarios")
    if len(entries) > limits.SCENARIOS:
        problems.add(root.at("scenarios").place, f"there are more than the limit of {limits.SCENARIOS} scenarios")
        return []
    return [_what_if(name, node, root, problems) for name, node in entries]


def _what_if(name: str, node: Node, root: Node, problems: Problems) -> WhatIf:
    spec = problems.validate(ScenarioSpec, node, name)
    if name == BASE:
        problems.add(node.key_place, f"{BASE!r} names the load with no scenario; choose another name")
    if not node.value:
        problems.add(node.key_place, f"the scenario {name} changes nothing; give it scale, set or policy")
    for key, entry in problems.mapping(node.at("policy"), "policy"):
        if key in PolicySpec.model_fields and key not in _RELAXABLE:
            problems.add(entry.key_place, _ONE_FLEET.format(key))
    _policy(node.at("policy"), None, problems)
    paths, inputs = [], []
    for text, entry in problems.mapping(node.at("set"), "set"):
        try:
            path = read_path(text)
            own = path[2:] if path[0] == "services" else path
            if path[0] == "services" and own[:1] == ("inputs",) and own[1:]:
                inputs.append((path[1], own[1], entry))
            elif own not in (("growth", "rate"), *(("policy", key) for key in _RELAXABLE)):
                raise ValueError(_ONE_FLEET.format(text))
            root = with_value(root, path, entry)
            paths.append(path)
        except ValueError as error:
            problems.add(entry.key_place, str(error))
    touched = {path[1] for path in paths} if all(path[0] == "services" for path in paths) else None
    return WhatIf(name, node, spec.scale if spec else 1, Setting.read(root, problems), touched, inputs)


def _policy(node: Node, inherited: Policy | None, problems: Problems) -> Policy | None:
    if node.value is None:
        return inherited
    spec = problems.validate(PolicySpec, node, "policy")
    if spec is None or inherited is None:
        return None
    given = {key: getattr(spec, key) for key in spec.model_fields_set}
    return inherited._replace(**given, sets_headroom=inherited.sets_headroom or "max_utilization" in given)


def _check_zones(policy: Policy, node: Node, problems: Problems) -> None:
    if policy.survive.startswith("zone") and policy.zones < 2:
        problems.add(node.place, f"survive: {policy.survive} leaves nothing of one zone; set zones to 2 or more")


def _growth(node: Node, inherited: Growth | None, problems: Problems) -> Growth | None:
    if node.value is None:
        return inherited
    spec = problems.validate(GrowthSpec, node, "growth")
    return Growth(spec.rate, spec.years) if spec else None


def _inputs(node: Node, profile: Profile, problems: Problems) -> dict[str, Any] | None:
    before = len(problems)
    values = {}
    for name, entry in problems.mapping(node, "inputs"):
        if name in profile.inputs:
            values[name] = profile.inputs[name].read(entry, problems)
        else:
            problems.add(entry.key_place, unknown(f"input of {profile.name}", name, profile.inputs))
    for name, each in profile.inputs.items():
        if not each.is_demand and each.default is None and name not in values:
            wanted_by = each.spec.required_with
            if wanted_by is None or values.get(wanted_by):
                choices = f", one of: {', '.join(each.choices)}" if each.choices else ""
                why = f" with {wanted_by}" if wanted_by else ""
                problems.add(node.at(wanted_by or name).key_place, f"{name} is required{why}; add it{choices}")
    return values if len(problems) == before else None
