"""A role's `clients`, checked against the profile's inputs and the role's rules."""

from collections.abc import Sequence

from sizer.engine.rules import KINDS
from sizer.engine.rules.load import LoadNeed
from sizer.engine.rules.reconnect import RECONNECT
from sizer.formula.namespace import Namespace
from sizer.model.clients import Clients
from sizer.model.inputs import Input
from sizer.model.role import Rule
from sizer.profile.role_spec import ClientsSpec


def build_clients(name: str, spec: ClientsSpec, names: Namespace, rules: Sequence[Rule]) -> Clients:
    """A fault is a ValueError."""
    counted_by = _input(names, name)
    if not counted_by.is_demand or counted_by.kind not in ("count", "number"):
        raise ValueError("clients are counted by a demand that is a count")
    if any(rule.name == RECONNECT for rule in rules):
        raise ValueError(f"a role with clients can't have a rule named {RECONNECT}; rename the rule")
    returns_as = tuple(_input(names, rate) for rate in dict.fromkeys(spec.returns_as))
    costed = {demand for rule in rules if KINDS[rule.kind] is LoadNeed for demand in rule.demands}
    for rate in returns_as:
        if rate.kind != "rate" or rate.name not in costed:
            raise ValueError(f"returns_as names rates that this role's load rules use, and {rate.name} is none")
    without = tuple(_input(names, share) for share in dict.fromkeys(spec.without))
    if any(share.kind != "share" or share.default is None for share in without) or (without and len(returns_as) != 1):
        raise ValueError("`without` names shares that have a default, and goes with one rate in returns_as")
    inputs = [input for input in names.built.values() if isinstance(input, Input)]
    needs = tuple(input for input in inputs if input.is_required and input.required_with in spec.returns_as)
    return Clients(counted_by=counted_by, returns_as=returns_as, without=without, needs=needs)


def _input(names: Namespace, name: str) -> Input:
    input = names.resolve(name)
    if not isinstance(input, Input) or input.keys:
        raise ValueError(f"{name} is no input with one value")
    return input
