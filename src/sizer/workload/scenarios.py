"""A workload's scenarios: what each one changes, and the conditions that this gives each service."""

from collections.abc import Collection, Iterable, Iterator

from sizer import limits
from sizer.codes import NO_EFFECT
from sizer.errors import BadValue, Diagnostic
from sizer.model.profile import Profile
from sizer.model.workload import BASE, Conditions, Scenario
from sizer.reading.nodes import Node
from sizer.workload.conditions import ConditionsReader, check_zones, read_policy
from sizer.workload.document import KeyPath, read_path, with_value, with_whole_growth
from sizer.workload.spec import PolicySpec, ScenarioSpec

_POLICY_KEYS = ("max_utilization", "survive", "min_nodes", "reconnect_within")


def _not_by_scenario(what: str) -> BadValue:
    settable = f"let.NAME, services.NAME.inputs.INPUT, growth.rate, and the policy's {', '.join(_POLICY_KEYS)}"
    return BadValue(f"one fleet serves every scenario, so a scenario can't change {what}", f"it may set {settable}")


class ScenarioReader:
    """Reads one scenario, and then applies it to each service."""

    def __init__(self, name: str, node: Node, base: ConditionsReader) -> None:
        self.node = node
        self.problems = problems = base.problems
        spec = problems.validate(ScenarioSpec, node, name)
        self._check_name_and_policy(name)
        self.changes: dict[KeyPath, Node] = {}
        before = root = base.root
        for text, entry in problems.mapping(node.at("set"), "set"):
            try:
                path = _read_settable_path(text)
                _require_growth_period(path, before)
                root = with_value(root, path, entry)
                self.changes[path] = entry
            except BadValue as error:
                problems.add(entry.key_place, error)
        self.reader = ConditionsReader(
            with_whole_growth(root, before, self.changes), problems, base.profile_of, base.histories
        )
        self.name, self.scale = name, spec.scale if spec else 1
        self.surge = spec.surge if spec else 1

    def _check_name_and_policy(self, name: str) -> None:
        node, problems = self.node, self.problems
        if name == BASE:
            problems.add(node.key_place, f"{BASE!r} names the load with no scenario", "choose another name")
        if not node.value:
            problems.add(node.key_place, f"the scenario {name} changes nothing", "give it surge, scale, set or policy")
        for key, entry in problems.mapping(node.at("policy"), "policy"):
            if key in PolicySpec.model_fields and key not in _POLICY_KEYS:
                problems.add(entry.key_place, _not_by_scenario(key))
        read_policy(node.at("policy"), None, problems)

    def of(self, service: str, profile: Profile, base: Conditions) -> Scenario | None:
        is_changed = False
        for path, entry in self.changes.items():
            is_changed |= bool(base.terms) or path[0] not in ("services", "let") or path[:2] == ("services", service)
            if path[:3] == ("services", service, "inputs"):
                input = profile.inputs.get(path[3])
                if input and input.nature == "deployment":
                    self.problems.add(entry.key_place, _not_by_scenario(f"the deployment input {input.name}"))
        conditions = self.reader.of(service, profile) if is_changed else base
        if not conditions or not (policy := read_policy(self.node.at("policy"), conditions.policy, self.problems)):
            return None
        for name in base.terms:
            is_changed_here = conditions.inputs.get(name) != base.inputs[name]
            if is_changed_here and profile.inputs[name].nature == "deployment":
                what = f"the deployment input {service}.{name}, which follows from what this one sets"
                self.problems.add(self.node.at("set").key_place, _not_by_scenario(what))
        if (survive := self.node.at("policy", "survive")).value:
            check_zones(policy, survive, self.problems)
        conditions = conditions._replace(policy=policy)
        # Its own `policy` block reaches every service, so no service's keys can hide that.
        paths = [path for path in self.changes if not (path[0] == "policy" and self.node.at("policy").has(path[1]))]
        hidden = hidden_changes(f"the scenario {self.name}", paths, self.reader, service=service, conditions=conditions)
        return Scenario(self.name, self.scale, conditions, list(hidden), self.surge)


def read_scenarios(base: ConditionsReader) -> list[ScenarioReader]:
    root, problems = base.root, base.problems
    entries = problems.mapping(root.at("scenarios"), "scenarios")
    if len(entries) > limits.SCENARIOS:
        problems.add(root.at("scenarios").place, f"there are more than the limit of {limits.SCENARIOS} scenarios")
        return []
    return [ScenarioReader(name, node, base) for name, node in entries]


def _require_growth_period(path: KeyPath, root: Node) -> None:
    """Report a scenario's rate of growth where there are no years, which a scenario can't set."""
    if path[-2:] == ("growth", "rate") and not (root.at("growth").value or root.at(*path[:-1]).value):
        own = ", or set services.NAME.growth.rate for a service that has its own" if len(path) == 2 else ""
        raise BadValue(
            "there is no growth period for this rate", f"give the workload `growth: {{rate: 0%, years: N}}`{own}"
        )


def _read_settable_path(text: str) -> KeyPath:
    match path := read_path(text):
        case ("services", _, "inputs", _, *_) | ("let", _) | ("growth", "rate") | ("services", _, "growth", "rate"):
            return path
        case ("policy", key) | ("services", _, "policy", key) if key in _POLICY_KEYS:
            return path
    raise _not_by_scenario(text)


def hidden_changes(
    who: str, paths: Collection[KeyPath], reader: ConditionsReader, *, service: str, conditions: Conditions
) -> Iterator[Diagnostic]:
    """Yield a warning for each change that has no effect.

    `paths` are all that `who` sets, and `reader` has the document that this gives.
    """
    for section, key in dict.fromkeys(_top_level_keys(paths, reader.root)):
        own_path = ("services", service, section, key)
        is_set_for_it_too = any(path == own_path[: len(path)] for path in paths)
        wanted = reader.growth if section == "growth" else reader.policy
        has = conditions.growth if section == "growth" else conditions.policy
        field = "as_written" if key == "rate" else key
        if wanted and not is_set_for_it_too and getattr(wanted, field, None) != getattr(has, field, None):
            cause = f"{who} sets {section}.{key}, which does nothing to {service}, since it has its own"
            yield Diagnostic(NO_EFFECT, f"{cause}; set {'.'.join(own_path)} too")


def _top_level_keys(paths: Iterable[KeyPath], root: Node) -> Iterator[tuple[str, str]]:
    for section, *rest in paths:
        if section in ("growth", "policy"):
            yield from ((section, key) for key in rest[:1] or [key for key, _ in root.at(section).entries()])
