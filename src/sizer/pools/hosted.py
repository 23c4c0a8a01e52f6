"""A role on a pool: its fleet for any number of hosts, and the room that this takes."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sizer.engine.bisection import first_true
from sizer.engine.judge import Judge
from sizer.engine.strategies import RoleOutcome, Strategy
from sizer.engine.uncertainty import judge_for
from sizer.model.failure import Hosts, Placement
from sizer.model.fleet import Fleet
from sizer.model.pool import NodeGroup, Overhead, Pool
from sizer.model.proposal import ServiceProposal
from sizer.quantity.units import Number, divide
from sizer.roles.decision import Decision, decide


class Footprint(NamedTuple):
    """The room that a role takes on a pool, and what it costs beside the hosts, as for licences and disks."""

    groups: Sequence[NodeGroup]
    cost: Number


def node_groups_of(judge: Judge, fleet: Fleet, overhead: Overhead, pool: Pool) -> list[NodeGroup]:
    """Return the room that a fleet takes. An autoscaled one counts at the nodes that it needs at its peak."""

    nodes = _nodes_at_peak(judge, fleet, running=len(overhead.of_pods))
    name = judge.service.role_title(judge.role)
    load = _peak_load(judge.deciding(fleet.fixed), fleet) if pool.overcommit > 1 else 0
    survives_zone = any(case.failure_model.loses_zone for case in judge.cases)
    groups = []
    for group in overhead.node_groups(name, fleet._replace(nodes=nodes)):
        constraints = group.constraints
        if judge.failure_model.needs_hosts_apart:
            constraints = constraints._replace(apart=(*constraints.apart, name))
        own_load = load * divide(group.nodes, nodes) if nodes else load
        groups.append(
            group._replace(
                service=judge.service.name, constraints=constraints, load=own_load, survives_zone=survives_zone
            )
        )
    return groups


def _nodes_at_peak(judge: Judge, fleet: Fleet, running: int) -> int:
    """Return the nodes to keep room for. An autoscaler with no CPU target may keep all that are `running` now."""

    def is_enough(count: int) -> bool:
        return judge.has_enough(fleet.fixed._replace(nodes=count), ("nodes", "survivors"))

    if fleet.autoscaler:
        return first_true(is_enough, fleet.autoscaler.min_nodes - 1, fleet.nodes)
    today = judge.problem.configured_as
    if today and today.allowed.lacks_cpu_target and (scaled := today.allowed.autoscaled):
        return max(running, first_true(is_enough, fleet.nodes - 1, max(fleet.nodes, scaled.most)))
    return fleet.nodes


def _peak_load(judge: Judge, fleet: Fleet) -> Number:
    """Return the vCPU that a fleet uses at most. One with no figure for CPU is as busy as the policy allows."""
    loads = (need.required(fleet).get("vcpu") for in_case in judge.requirements(fleet) for need in in_case.needs)
    if peak := max(filter(None, loads), default=0):
        return peak
    cases = (in_case.case for in_case in judge.requirements(fleet))
    return fleet.vcpu * max(case.failure_model.survivors(fleet.nodes) * case.policy.max_utilization for case in cases)


class HostedRole:
    """A role on a pool. It can be solved again for any number of hosts.

    `unconstrained` is its outcome on more hosts than it has nodes, which sets its node size.
    """

    def __init__(self, unconstrained: RoleOutcome, proposed: ServiceProposal, overhead: Overhead, pool: Pool) -> None:
        self.unconstrained, self.proposed, self.overhead, self.pool = unconstrained, proposed, overhead, pool
        self.service = unconstrained.judge.service
        self.enough_hosts = self._enough_hosts()
        self.on_enough_hosts = self._footprint(self._decided(unconstrained))
        self._decisions: dict[Hosts, Decision | None] = {}

    def with_size_of(self, fleet: Fleet) -> "HostedRole":
        """Return the role with another of its fleets, which is chosen for the sake of the hosts."""
        strategy, found, _ = self.unconstrained
        if fleet == found.best:
            return self
        others = [other for other in (found.best, *found.others) if other and other.vcpu != fleet.vcpu]
        outcome = RoleOutcome.of(strategy, found._replace(best=fleet, others=others, is_for_hosts=True))
        return HostedRole(outcome, self.proposed, self.overhead, self.pool)

    def _enough_hosts(self) -> int:
        """Return the count from which more hosts change nothing, since each then has one node at most."""
        judge = self.unconstrained.judge
        if self.overhead.on_each_host or not any(case.failure_model.loses_node for case in judge.cases):
            return 0
        today = judge.problem.today
        return max(self.unconstrained.fleet.nodes, today.nodes if today else 0)

    def decision(self, hosts: Hosts) -> Decision | None:
        """Return the role's decision on these hosts, or None if no fleet of its node size passes on them."""
        if hosts not in self._decisions:
            outcome = self._outcome(self._strategy_on(hosts))
            self._decisions[hosts] = (
                self._decided(outcome) if outcome and not self._is_stranded(outcome, hosts) else None
            )
        return self._decisions[hosts]

    def _is_stranded(self, outcome: RoleOutcome, hosts: Hosts) -> bool:
        """Whether the role must stay as it is, and would then fall short on fewer hosts than today's."""
        judge, todays_hosts = outcome.judge, self.service.hosting.today
        if not (judge.role.name in self.service.kept and judge.problem.today and todays_hosts):
            return False
        return hosts.number < min(todays_hosts.number, self.enough_hosts) and bool(
            judge.shortfalls(judge.problem.today)
        )

    def _strategy_on(self, hosts: Hosts) -> Strategy:
        strategy = self.unconstrained.strategy
        if self.overhead.on_each_host:
            return strategy
        service = self.service._replace(hosting=self.service.hosting._replace(hosts=hosts))
        on_hosts = strategy.for_problem(strategy.problem._replace(service=service))
        assert on_hosts is not None, "hosts change no demand"
        return on_hosts

    def _outcome(self, strategy: Strategy) -> RoleOutcome | None:
        found = self.unconstrained.found
        best = strategy.with_node_size_of(self.unconstrained.fleet)
        # Where more nodes would share hosts and fail, the search can pass over the count that was found before.
        is_passed_over = found.best and (best is None or (best.nodes > found.best.nodes and not strategy.no_lower))
        if found.best and is_passed_over and not strategy.judge.shortfalls(found.best):
            best = found.best
        return best and RoleOutcome.of(strategy, found._replace(best=best))

    def _decided(self, outcome: RoleOutcome) -> Decision:
        """Decide on an outcome. A patch adds no hosts, so nothing is lowered unless it passes on today's too."""
        decision = decide(outcome, self.proposed)
        if not self._fails_on_todays_hosts(outcome.judge, decision.outcome.fleet):
            return decision
        held = self._outcome(replace(outcome.strategy, no_lower="less would fail on today's hosts"))
        return decide(held, self.proposed) if held else decision

    def _fails_on_todays_hosts(self, judge: Judge, fleet: Fleet) -> bool:
        problem, hosting = judge.problem, judge.service.hosting
        if not (problem.today and hosting.hosts and hosting.today):
            return False
        if hosting.today.number >= min(hosting.hosts.number, self.enough_hosts):
            return False
        on_todays = judge_for(problem._replace(service=judge.service.on_todays_hosts))
        return bool(on_todays and on_todays.shortfalls(fleet))

    def footprint_on(self, hosts: Hosts) -> Footprint | None:
        """Return the role's footprint on these hosts, or None if it can't pass on them."""
        if hosts.number >= self.enough_hosts and hosts.zones == Placement(self.pool.policy.zones):
            return self.on_enough_hosts
        decision = self.decision(hosts)
        return decision and self._footprint(decision)

    def _footprint(self, decision: Decision) -> Footprint:
        if decision.counted_in:
            return Footprint((), 0)
        groups = node_groups_of(decision.outcome.judge, decision.outcome.fleet, self.overhead, self.pool)
        return Footprint(groups, Fraction(str(decision.size.monthly_cost or 0)))

    def with_alternatives(self, hosts: Hosts) -> Decision:
        """Return the decision on these hosts, with its other node sizes solved for the same hosts."""
        decision = self.decision(hosts)
        assert decision is not None
        strategy, found, _ = decision.outcome
        others = list(filter(None, map(strategy.with_node_size_of, found.others)))
        return decision._replace(outcome=decision.outcome._replace(found=found._replace(others=others)))
