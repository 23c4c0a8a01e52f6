"""What a case asks of a role's fleet, for a given node. Each requirement names the rule that asked."""

import math
from typing import Any, NamedTuple

from sizer.engine.cases import Case, View, cases_of
from sizer.engine.survivors import across_zones, nodes_leaving, survivors
from sizer.errors import bad_input
from sizer.formula.parser import Formula
from sizer.formula.scope import Scope
from sizer.formula.tree import NODES_FOR
from sizer.profile.figures import Tier, Tiers
from sizer.profile.model import Limit, Mode, Profile, Role, Rule
from sizer.quantity.units import GB, Number, divide, divide_up
from sizer.workload.model import Fleet, Service

NEVER = 10**60  # survivors that no fleet has


class Load(NamedTuple):
    """`idle` is the share of each node that is busy with no load at all."""

    rule: Rule
    busy: Number
    idle: Number

    def room(self, most_busy: Number) -> Number:
        """The share of each node that is left for the load."""
        return most_busy - self.idle if self.idle else most_busy


class TierRow(NamedTuple):
    rule: Rule
    tiers: Tiers
    demand: Number
    with_headroom: Number
    row: Tier
    nodes: int

    @property
    def beyond(self) -> bool:
        return self.with_headroom > self.row.up_to

    @property
    def on_boundary(self) -> bool:
        return any(self.with_headroom == row.up_to for row in self.tiers.rows[:-1])


class MemoryNeed(NamedTuple):
    """`spread` is what the survivors hold between them: `shared`, with its headroom and unusable part."""

    rule: Rule
    each_node: Number
    shared: Number
    usable: Number
    spread: Number

    def on_each(self, left: int) -> Number:
        return self.each_node + divide(self.spread, left) if self.spread else self.each_node

    def least_survivors(self, memory: Number) -> int:
        if memory > self.each_node:
            return divide_up(self.spread, memory - self.each_node)
        return 0 if memory == self.each_node and not self.spread else NEVER


class DiskNeed(NamedTuple):
    rule: Rule
    stored: Number
    least: int


class Bound(NamedTuple):
    """The least or the most of `field`: nodes, survivors, vcpu or memory."""

    rule: str
    field: str
    limit: Number
    is_most: bool
    reason: Load | TierRow | str


class Requirements:
    __slots__ = ("bounds", "demand", "loads", "memories", "scope", "tiers")

    def __init__(self, demand: "RoleCase", scope: Scope, given: "Requirements | None" = None) -> None:
        self.demand = demand
        self.scope = scope
        self.bounds: list[Bound] = given.bounds.copy() if given else []
        self.loads: list[Load] = given.loads.copy() if given else []
        self.memories: list[MemoryNeed] = given.memories.copy() if given else []
        self.tiers: list[TierRow] = given.tiers if given else []

    def add(self, rule: Rule) -> None:
        most_busy = self.demand.policy.max_utilization
        if rule.kind == "load" and (busy := amount(rule, "load", self.scope)):
            load = Load(rule, busy, amount(rule, "idle", self.scope))
            room = load.room(most_busy)
            least = divide_up(busy, room) if room.numerator > 0 else NEVER
            self.loads.append(load)
            self.bounds.append(Bound(rule.name, "survivors", least, False, load))
        elif rule.kind == "memory":
            shared = amount(rule, "shared", self.scope)
            usable = amount(rule, "usable", self.scope, 1) if shared else 1
            if not 0 < usable <= 1:
                raise bad_input(rule.formulas["usable"].place, "usable must be above 0% and at most 100%")
            spread = divide(divide(shared, usable), most_busy) if shared else 0
            self.memories.append(MemoryNeed(rule, amount(rule, "each_node", self.scope), shared, usable, spread))
        elif rule.tiers and (demand := amount(rule, "demand", self.scope)):
            tier = _tier_row(rule, rule.tiers, demand, divide(demand, most_busy))
            self.tiers.append(tier)
            least_of = {"nodes": tier.nodes, "vcpu": tier.row.vcpu, "memory": tier.row.memory}
            if not self.demand.role.singleton:
                least_of["survivors"] = tier.nodes - rule.tiers.spare_nodes
            self.bounds += [Bound(rule.name, field, least, False, tier) for field, least in least_of.items()]
        if machine := rule.measured_on:
            self.bounds.append(Bound(rule.name, "vcpu", machine.vcpu, False, "the vendor measured it on"))
            self.bounds.append(Bound(rule.name, "memory", machine.memory, False, "the vendor measured it on"))

    def disks(self, memory: Number) -> list[DiskNeed]:
        """Each disk rule's need on one node, in whole GB."""
        needs = []
        for rule in self.demand.rules:
            if rule.kind == "disk":
                scope = self.scope.in_fleet({"node.memory": memory})
                stored, floor = amount(rule, "disk", scope), amount(rule, "min_disk", scope)
                with_headroom = divide(stored, self.demand.policy.max_utilization) if stored else 0
                needs.append(DiskNeed(rule, stored, divide_up(max(with_headroom, floor), GB) * GB))
        return needs

    def fleet_scope(self, fleet: Fleet) -> Scope:
        policy = self.demand.policy
        facts = {
            "node.vcpu": fleet.vcpu,
            "node.memory": fleet.memory,
            "node.disk": fleet.disk or 0,
            "fleet.nodes": fleet.nodes,
            "fleet.survivors": self.demand.survivors(fleet.nodes),
            NODES_FOR: lambda left: across_zones(nodes_leaving(math.ceil(left), policy), policy),
        }
        return self.scope.in_fleet(facts)


class RoleCase:
    """One role in one case. What no node changes is worked out once."""

    def __init__(self, role: Role, case: Case, scope: Scope, rules: list[Rule]) -> None:
        self.role = role
        self.case = case
        self.scope = scope
        self.rules = rules
        self.policy = case.policy._replace(zones=1, survive="none", min_nodes=1) if role.singleton else case.policy
        self.modes = [(math.floor(mode.up_to.value(scope)), mode) for mode in role.modes if holds(mode.when, scope)]
        self.modes.sort(key=lambda each: each[0])
        self.common = Requirements(self, scope)
        for rule in rules:
            if not rule.sees_node:
                self.common.add(rule)
        self.common.bounds += self._limits()

    def _limits(self) -> list[Bound]:
        bounds = [_bound(limit, self.scope) for limit in self.role.limits]
        if not any(limit.name == "limits.min_vcpu" for limit in self.role.limits):
            bounds.append(Bound("shape", "vcpu", min(self.role.measured_vcpus), False, "the profile's nodes have"))
        if self.role.modes:
            most, label = (self.modes[-1][0], f"{self.modes[-1][1].label} ") if self.modes else (0, "")
            bounds.append(Bound("scale_out", "nodes", most, True, f"{label}scale-out allows"))
        if self.policy.min_nodes > 1:
            bounds.append(Bound("min_nodes", "nodes", self.policy.min_nodes, False, "the policy asks for"))
        return [*bounds, Bound("survive", "survivors", 1, False, "any fleet needs")]

    def survivors(self, nodes: int) -> int:
        return min(nodes, 1) if self.role.singleton else survivors(nodes, self.policy)

    def on(self, vcpu: Number, link: Number | None) -> Requirements:
        needs = Requirements(self, self.scope.on_node(vcpu, link), self.common)
        for rule in self.rules:
            if rule.sees_node:
                needs.add(rule)
        if fixed := self.role.shapes.fixed:
            within = [shape for shape in fixed if shape.vcpu <= vcpu] or fixed
            least = max(within, key=lambda shape: (shape.vcpu, -shape.memory)).memory
            needs.bounds.append(Bound("shape", "memory", least, False, "the profile's nodes have"))
        return needs


class RoleDemand:
    """One role over every case that needs it. One fleet must hold them all."""

    def __init__(self, profile: Profile, role: Role, cases: list[RoleCase]) -> None:
        self.profile = profile
        self.role = role
        self.cases = cases
        self.policy = cases[0].policy
        self._needs: dict[tuple[Number, Number | None], list[Requirements]] = {}

    def on(self, vcpu: Number, link: Number | None) -> list[Requirements]:
        if (needs := self._needs.get((vcpu, link))) is None:
            needs = self._needs[vcpu, link] = [case.on(vcpu, link) for case in self.cases]
        return needs

    def mode(self, nodes: int) -> Mode | None:
        for most, mode in self.cases[0].modes:
            if nodes <= most:
                return mode
        return None


def demand_on(profile: Profile, role: Role, cases: list[Case]) -> RoleDemand | None:
    """None when no case has demand for the role."""
    found = []
    for case in cases:
        scope = Scope(case.inputs)
        if holds(role.when, scope):
            given = {name for name, value in case.inputs.items() if value}
            rules = [rule for rule in role.rules if _applies(rule, given, scope)]
            if any(rule.demands & given for rule in rules):
                found.append(RoleCase(role, case, scope, rules))
    return RoleDemand(profile, role, found) if found else None


def role_demands(service: Service, view: View) -> list[RoleDemand]:
    cases = cases_of(service, view)
    demands = [each for role in service.profile.roles.values() if (each := demand_on(service.profile, role, cases))]
    if not demands and view.scenario is None:
        raise bad_input(service.place, f"no demand of {service.name} sizes any node; give another of its inputs")
    return demands


def holds(condition: Formula | None, scope: Scope) -> Any:
    return condition is None or condition.value(scope)


def amount(rule: Rule, key: str, scope: Scope, default: Number = 0) -> Number:
    if (formula := rule.formulas.get(key)) is None:
        return default
    value: Number = formula.value(scope)
    if value.numerator < 0:
        raise bad_input(formula.place, f"{key} is negative with these inputs; wrap it in max(0, ...)")
    return value


def _applies(rule: Rule, given: set[str], scope: Scope) -> bool:
    if rule.when:
        return bool(rule.when.value(scope))
    return rule.kind in ("memory", "disk") or not rule.demands or not rule.demands.isdisjoint(given)


def _bound(limit: Limit, scope: Scope) -> Bound:
    value: Number = limit.formula.value(scope)
    if limit.field == "nodes":
        value = math.floor(value) if limit.is_most else math.ceil(value)
    reason = "the product allows" if limit.is_most else "the product needs"
    return Bound(limit.name, limit.field, value, limit.is_most, reason)


def _tier_row(rule: Rule, tiers: Tiers, demand: Number, with_headroom: Number) -> TierRow:
    row = next((row for row in tiers.rows if with_headroom < row.up_to), tiers.rows[-1])
    nodes = divide_up(row.nodes * with_headroom, row.up_to) if with_headroom > row.up_to else row.nodes
    return TierRow(rule, tiers, demand, with_headroom, row, nodes)
