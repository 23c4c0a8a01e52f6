"""A case is one scenario at one peak. Its requirements are what its rules and limits ask of one node size."""

import math
from collections.abc import Iterator
from functools import cached_property, reduce
from typing import NamedTuple, cast

from sizer import limits
from sizer.engine.problem import Situation, SizingProblem
from sizer.engine.rules import KINDS, rules_that_apply
from sizer.engine.rules.autoscale import AutoscaleNeed, CpuLoad, ScaleUpNeed
from sizer.engine.rules.load import CPU_RULE, BusiestNodeNeed, LoadNeed
from sizer.engine.rules.memory import ConfiguredMemoryNeed, MemoryNeed
from sizer.engine.rules.need import Bound, Need
from sizer.engine.rules.reconnect import ReconnectNeed
from sizer.engine.rules.replication import CopiesNeed, QuorumNeed, StandbysNeed
from sizer.errors import bad_input
from sizer.formula.parser import applies
from sizer.formula.scope import Facts, Level, Scope, Value
from sizer.formula.tree import NODES_FOR
from sizer.model.failure import Quorum, Standby, failure_model_of
from sizer.model.fleet import Autoscaler, Fleet
from sizer.model.inputs import LINK
from sizer.model.role import Mode, Rule
from sizer.model.workload import Conditions
from sizer.quantity.samples import Samples
from sizer.quantity.units import MILLICORE, Amount, Number, divide_up, floor, larger


class Requirements(NamedTuple):
    """What one case asks of a fleet with nodes of one size.

    `bounds` has the needs' own, and the limits. `reconnects` is among the needs only if it has a deadline.
    """

    case: "Case"
    scope: Scope
    needs: list[Need]
    bounds: list[Bound]
    reconnects: ReconnectNeed | None

    def bounds_on(self, fleet: Fleet, survivors: int) -> list[Bound]:
        """Return all the bounds, with those that depend on the fleet's own count or memory."""
        bounds = self.bounds.copy()
        for need in self.needs:
            bounds += need.bounds_on(fleet, survivors)
        return bounds

    def least_memory(self, nodes: int, vcpu: Number) -> Amount:
        """The memory that each of so many nodes needs."""
        survivors = max(1, self.case.failure_model.survivors(nodes))
        bounds = self.bounds_on(Fleet(nodes, vcpu, 0), survivors)
        return reduce(larger, [bound.limit for bound in bounds if bound.is_minimum_of(["memory"])] or [0])

    def planned_memory(self) -> Amount:
        """The least memory that a plan gives such a node, whatever the rules need."""
        planned = self.case.role.planned_memory
        return planned.formula.amount(self.scope) if planned and planned.applies_in(self.case.scope) else 0

    def cpu_load(self) -> CpuLoad:
        case = self.case
        cpu = _cpu_need(self.needs)
        busy, idle = (cpu.busy, cpu.idle) if cpu else (0, 0)
        return CpuLoad(busy, idle, case.problem.ramp, case.policy.max_utilization, case.failure_model)

    def slow_scale_up(self, scaler: Autoscaler) -> ScaleUpNeed | None:
        policy = self.case.problem.service.base.policy.autoscale
        need = ScaleUpNeed(self.cpu_load(), scaler, policy.startup if policy else 0, self.case.problem.node_name)
        return need if need.needed > need.added else None

    def autoscale_needs(self, fleet: Fleet) -> list[AutoscaleNeed]:
        if not (scaler := fleet.autoscaler):
            return []
        load, node_name = self.cpu_load(), self.case.problem.node_name
        counts = load.riskiest_counts(scaler.min_nodes, fleet.nodes)
        return [AutoscaleNeed(load, scaler, nodes, node_name) for nodes in counts]

    def fleet_scope(self, fleet: Fleet) -> Scope:
        """The scope in which warnings, settings and estimates are worked out."""
        model = self.case.failure_model

        def nodes_leaving(survivors: Number | float) -> int:
            return model.across_zones(model.nodes_leaving(math.ceil(survivors)))

        def nodes_for(survivors: Amount) -> Amount:
            if isinstance(survivors, Samples):
                return Samples.of([*map(nodes_leaving, math.ceil(survivors).values)])
            return nodes_leaving(survivors)

        facts: Facts = {
            "node.machine": fleet.machine.name if fleet.machine else "",
            "node.memory": fleet.memory,
            "node.disk": fleet.disk or 0,
            "fleet.nodes": fleet.nodes,
            "fleet.survivors": model.survivors(fleet.nodes),
            "fleet.max_utilization": self.case.policy.max_utilization,
            "fleet.standby": model.ha == "active-standby",
            NODES_FOR: nodes_for,
        }
        return self.scope.knowing(facts, Level.FLEET)


class Case:
    """One scenario at one peak. `today` has the conditions as written, and `inputs` has them grown and scaled."""

    def __init__(self, problem: SizingProblem, situation: Situation, today: Conditions | None = None) -> None:
        scenario, peak, self.settings = situation
        self.problem = problem
        self.role = problem.role
        self.month = problem.month
        self.scenario = scenario.name
        self.scale, self.surge = scenario.scale, scenario.surge
        self.peak_at = peak.at if peak else None
        self.today = today or scenario.conditions.at(peak, problem.sample)
        self.inputs = self._inputs(self.surge)
        self.policy = self.today.policy._replace(**problem.overrides) if problem.overrides else self.today.policy

        proposal, hosts = problem.proposal, problem.service.hosting.hosts
        if proposal:
            self.policy = self.policy._replace(ha=proposal.ha or self.policy.ha)
        placement, on_hosts = (proposal.placement, proposal.on_hosts) if proposal else (None, ())
        self.failure_model = failure_model_of(self.role, self.policy, placement, hosts, on_hosts, problem.node_name)

        self.scope = Scope(self.inputs)
        self.rules = rules_that_apply(self.role.rules, self.scope) if applies(self.role.when, self.scope) else []
        self.has_demand = any(self.inputs.get(demand) for rule in self.rules for demand in rule.demands)

    def _inputs(self, surge: Number) -> dict[str, Value]:
        problem = self.problem
        inputs = {**problem.counts_of_nodes, **_grown(problem, self.today, self.scale, surge)}
        inputs |= {name: setting.value for name, setting in self.settings.items()}
        return inputs | dict(problem.proposal.deployed) if problem.proposal else inputs

    @cached_property
    def modes(self) -> list[tuple[Mode, Amount]]:
        """The ways to scale out that this case allows, each with its most nodes."""
        allowed = (mode for mode in self.role.modes if applies(mode.when, self.scope))
        return [(mode, floor(mode.up_to.amount(self.scope))) for mode in allowed]

    @cached_property
    def on_any_node(self) -> tuple[list[Need], list[Bound]]:
        """The needs and bounds that no node size changes, which are worked out only once."""
        widest_mode = self._scale_out_limit()
        needs: list[Need] = []
        bounds: list[Bound] = []
        for rule in self.rules:
            if rule.level == Level.CASE:
                needs.append(self._need(rule, self.scope))
                bounds += needs[-1].bounds()
            if node := rule.measured_on:
                bounds.append(Bound(rule.name, "vcpu", node.vcpu, "benchmark"))
                bounds.append(Bound(rule.name, "memory", node.memory, "benchmark"))
        without_rules = [*self._members_needed(), *self._configured_memory()]
        first = [bound for need in without_rules for bound in need.bounds()]
        return [*without_rules, *needs], [*first, *bounds, *self._limits(widest_mode)]

    def _members_needed(self) -> Iterator[Need]:
        role, model = self.role, self.failure_model
        if isinstance(model, Quorum):
            yield QuorumNeed(model)
        if role.copies:
            yield CopiesNeed(role.copies, self.scope, model)
        if isinstance(model, Standby) and role.standby.needed and role.standby.needed.amount(self.scope) > 0:
            yield StandbysNeed(role.standby.needed, self.scope, model)

    def _configured_memory(self) -> Iterator[Need]:
        proposal = self.problem.configured_as
        if proposal and (configured := proposal.configured_memory) and configured.amount:
            limit = proposal.container_limits.get("memory")
            if limit and limit < configured.amount:
                yield ConfiguredMemoryNeed(configured, limit)

    def on(self, vcpu: Number, link: Number | None) -> Requirements:
        needs, bounds = self.on_any_node
        needs, bounds, vcpu = needs.copy(), bounds.copy(), vcpu or MILLICORE  # `compare` fails one that has none
        scope = self.scope.knowing({"node.vcpu": vcpu, LINK: link}, Level.NODE)
        for level in (Level.NODE, Level.MEMORY):
            for rule in self.rules:
                if rule.level == level:
                    needs.append(self._need(rule, scope))
                    bounds += needs[-1].bounds()
        if (share := self.problem.busiest_share) and (cpu := _cpu_need(needs)):
            bounds += BusiestNodeNeed(cpu, share * cpu.busy * vcpu).bounds()
        reconnects = None
        if self.role.clients:
            reconnects = ReconnectNeed(self.role, scope, self.policy.reconnect_within, self.failure_model)
            needs += [reconnects] if reconnects.deadline else []
        if fixed := self.role.shapes.fixed:
            within = [shape for shape in fixed if shape.vcpu <= vcpu] or fixed
            nearest = max(within, key=lambda shape: (shape.vcpu, -shape.memory))
            bounds.append(Bound("shape", "memory", nearest.memory, "shapes"))
        return Requirements(self, scope, needs, bounds, reconnects)

    def _need(self, rule: Rule, scope: Scope) -> Need:
        if rule.kind == "disk" and self.surge != 1:
            scope = Scope(self._inputs(surge=1), scope.facts, Level.NODE)
        need = KINDS[rule.kind](rule, scope, self.policy.max_utilization, self.failure_model)
        used = self.role.memory_input
        if used and isinstance(need, MemoryNeed) and (limit := self.problem.fixed_memory_limit):
            need.waive_margin_past(limit, cast(Amount, self.inputs.get(used.name, 0)))
        return need

    def _scale_out_limit(self) -> Bound:
        widest = Bound("scale_out", "nodes", 0, "scale-out", is_max=True)
        for mode, max_nodes in self.modes:
            if max_nodes >= widest.limit:
                widest = widest._replace(limit=max_nodes, source=mode)
        return widest

    def _limits(self, widest_mode: Bound) -> Iterator[Bound]:
        role, model = self.role, self.failure_model
        for limit in role.limits:
            value = limit.formula.amount(self.scope)
            if limit.resource == "nodes":
                value = floor(value) if limit.is_max else divide_up(value, 1)
            yield Bound(limit.name, limit.resource, value, "product", is_max=limit.is_max)
        if not (role.shapes.any_vcpu or any(limit.resource == "vcpu" and not limit.is_max for limit in role.limits)):
            yield Bound("shape", "vcpu", min(role.measured_vcpus), "shapes")
        if model.ha == "active-standby":  # one node carries the load, so it doesn't scale out
            yield Bound("ha", "nodes", model.fewest_nodes, "standby")
            if formula := role.standby.max_nodes:
                yield Bound("ha", "nodes", floor(formula.amount(self.scope)), "standby", is_max=True)
        elif role.modes:
            yield widest_mode
        if largest := self.problem.largest_on_a_host:
            yield Bound("host", "vcpu", largest[0], "host", is_max=True)
            yield Bound("host", "memory", largest[1], "host", is_max=True)
        if model.min_nodes > 1:
            yield Bound("min_nodes", "nodes", model.min_nodes, "policy")
        yield Bound("survive", "survivors", 1, "failure")


def _cpu_need(needs: list[Need]) -> LoadNeed | None:
    return next(
        (need for need in needs if need.name == CPU_RULE and isinstance(need, LoadNeed) and need.has_load), None
    )


def cases_of(problem: SizingProblem) -> list[Case]:
    """Return the cases that have demand for the role. A range that the problem doesn't sample is at its median."""
    cases = (Case(problem, situation) for situation in problem.situations())
    return [case for case in cases if case.has_demand]


def _grown(problem: SizingProblem, today: Conditions, scale: Number, surge: Number) -> dict[str, Value]:
    growth = today.growth.factor(problem.month)
    if growth > limits.GROWTH_FACTOR:
        message = f"growth multiplies the load by more than the limit of {limits.GROWTH_FACTOR:,}"
        is_sampled = problem.sample and today.growth.range
        raise bad_input(problem.service.place, message + (", in some samples" if is_sampled else ""))
    lasting, inputs = growth * (scale * problem.site_share * problem.load_factor), dict(today.inputs)
    for name, value in inputs.items():
        if not (input := problem.service.profile.inputs[name]).is_demand:
            continue
        factor = lasting if input.is_stored or surge == 1 else lasting * surge
        if isinstance(value, dict):
            inputs[name] = {key: amount * factor for key, amount in value.items()}
        else:
            inputs[name] = cast(Amount, value) * factor
    if problem.service.history and today.peaks:
        for name, trend in problem.service.history.per_node.items():
            if name in today.peaks[0].inputs:  # and so not replaced by `--set` or a scenario
                inputs[name] = cast(Amount, inputs[name]) + trend.rise(problem.month)
    return inputs
