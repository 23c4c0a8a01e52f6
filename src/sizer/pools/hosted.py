"""A role on a pool: its fleet for any number of hosts, and the room that this takes."""

from dataclasses import replace
from fractions import Fraction

from sizer.engine.bisection import first_true
from sizer.engine.judge import Judge
from sizer.engine.strategies import RoleOutcome, Strategy
from sizer.engine.uncertainty import judge_for
from sizer.model.failure import Hosts, Placement
from sizer.model.fleet import Fleet, weight
from sizer.model.pool import NodeGroup, Overhead, Pool
from sizer.model.proposal import ServiceProposal
from sizer.quantity.units import Number
from sizer.roles.decision import Decision, decide


def node_group_of(judge: Judge, fleet: Fleet, overhead: Overhead, pool: Pool) -> NodeGroup:
    """An autoscaled fleet counts at the nodes that it needs at its peak."""
    service, nodes = judge.service, fleet.nodes
    if scaler := fleet.autoscaler:

        def is_enough(count: int) -> bool:
            return judge.has_enough(fleet.fixed._replace(nodes=count), ("nodes", "survivors"))

        nodes = first_true(is_enough, scaler.min_nodes - 1, nodes)
    guests = overhead.node_group(service.role_title(judge.role), fleet._replace(nodes=nodes))
    return guests._replace(
        service=service.name,
        apart=overhead.apart or judge.failure_model.needs_hosts_apart,
        load=_load(judge.deciding(fleet.fixed), fleet) if pool.overcommit > 1 else 0,
    )


def _load(judge: Judge, fleet: Fleet) -> Number:
    """A role with no figure for its CPU is taken to be as busy as the policy allows."""
    cases = judge.requirements(fleet)
    loads = [load for case in cases for need in case.needs if (load := need.required(fleet).get("vcpu"))]
    allowed = (case.case.failure_model.survivors(fleet.nodes) * case.case.policy.max_utilization for case in cases)
    return max(loads) if loads else fleet.vcpu * max(allowed)


class HostedRole:
    """`first` is its outcome on more hosts than it has nodes, which sets its node size."""

    def __init__(self, first: RoleOutcome, proposed: ServiceProposal, overhead: Overhead, pool: Pool) -> None:
        self.first, self.proposed, self.overhead, self.pool = first, proposed, overhead, pool
        self.service, today = first.judge.service, first.judge.problem.today
        can_lose_a_host = any(case.failure_model.loses_node for case in first.judge.cases) and not overhead.on_each_host
        # From so many hosts on, each has one node at most, and the answer no longer changes.
        self.enough_hosts = max(first.fleet.nodes, today.nodes if today else 0) if can_lose_a_host else 0
        self._decisions: dict[str, Decision | None] = {}
        self.on_enough_hosts = self._taking(self._decided(first))

    def decision(self, hosts: Hosts) -> Decision | None:
        """None if no fleet of its node size passes on them."""
        if (key := repr(hosts)) not in self._decisions:
            service = self.service._replace(hosting=self.service.hosting._replace(hosts=hosts))
            judge = (
                self.first.judge
                if self.overhead.on_each_host
                else judge_for(self.first.judge.problem._replace(service=service))
            )
            assert judge is not None, "hosts change no demand"
            outcome = self._outcome(self.first.strategy.judged_by(judge))
            self._decisions[key] = outcome and self._decided(outcome)
        return self._decisions[key]

    def _outcome(self, strategy: Strategy) -> RoleOutcome | None:
        judge, best = strategy.judge, strategy.with_node_size_of(self.first.fleet)
        # Where more nodes would share hosts and fail, a search over ranges can miss the count that passes.
        if best is None and self.first.found.best and not judge.shortfalls(self.first.found.best):
            best = self.first.found.best
        return best and RoleOutcome.of(strategy, self.first.found._replace(best=best))

    def _decided(self, outcome: RoleOutcome) -> Decision:
        """A patch adds no hosts, so nothing is lowered unless the result passes on today's too."""
        problem = outcome.judge.problem
        decision, (hosts, today, *_) = decide(outcome, self.proposed), problem.service.hosting
        if not (problem.today and hosts and today and today.number < min(hosts.number, self.enough_hosts)):
            return decision
        as_today = judge_for(problem._replace(service=problem.service.on_todays_hosts))
        if not (as_today and as_today.shortfalls(decision.outcome.fleet)):
            return decision
        held = replace(outcome.strategy, no_lower="less would fail on today's hosts")
        return decide(again, self.proposed) if (again := self._outcome(held)) else decision

    def taking(self, hosts: Hosts) -> tuple[NodeGroup, Number] | None:
        """The room that it takes on these hosts, and what it costs beside them."""
        if hosts.number >= self.enough_hosts and hosts.zones == Placement(self.pool.policy.zones):
            return self.on_enough_hosts
        decision = self.decision(hosts)
        return decision and self._taking(decision)

    def _taking(self, decision: Decision) -> tuple[NodeGroup, Number]:
        """A vendor's fleet that is kept gets no patch, so today's may be what goes on running."""
        judge, fleets = decision.outcome.judge, [decision.outcome.fleet]
        if decision.current and decision.current.action == "keep" and judge.problem.today:
            fleets.append(judge.problem.today)
        every = (node_group_of(judge, fleet, self.overhead, self.pool) for fleet in dict.fromkeys(fleets))
        largest = max(every, key=lambda group: group.nodes * weight(group.vcpu, group.memory))
        return largest, Fraction(str(decision.size.monthly_cost or 0))

    def with_alternatives(self, hosts: Hosts) -> Decision:
        """For the result, whose other node sizes must pass on the same hosts."""
        decision = self.decision(hosts)
        assert decision is not None
        strategy, found, _ = decision.outcome
        others = [fleet for other in found.others if (fleet := strategy.with_node_size_of(other))]
        return decision._replace(outcome=decision.outcome._replace(found=found._replace(others=others)))
