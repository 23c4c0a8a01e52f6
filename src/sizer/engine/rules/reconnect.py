"""The lost nodes' clients reconnect within some time, on top of the usual load.

Headroom exists for this, so the load rules are judged at 100% utilization. No profile writes this rule: it follows
from a role's `clients`, and is a requirement where the policy has `reconnect_within`.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import cast

from sizer.engine.bisection import first_true, first_true_near
from sizer.engine.rules import KINDS, rules_that_apply
from sizer.engine.rules.load import LoadNeed
from sizer.engine.rules.need import Bound, Need, TieBreak
from sizer.errors import Diagnostic
from sizer.formula.scope import Level, Scope, Value
from sizer.model.failure import FailureModel
from sizer.model.fleet import Fleet
from sizer.model.role import Role
from sizer.quantity import display
from sizer.quantity.units import DURATION, RATE, Amount, Number, divide, divide_up, larger, scalar

RECONNECT = "reconnect"
# A real burst is slower than its CPU alone would make it. docs/reference/measurements.md has the trials.
_BURST_FACTOR = Fraction(5, 2)
_BURST_NOTE = "the time is 2.5 × the ideal, since the worst of six bursts on a real proxy took 2.2 × (measured)"
_TENTHS = 10
_LONGEST = 10**18  # tenths of a second; clients that aren't back by then never are
_MOST_NODES = 10**30
_TRIAL_SECONDS = 10


class ReconnectNeed(Need):
    """The nodes that take one case's clients back in time, at one node size. `scope` is that of the usual load."""

    name = RECONNECT

    def __init__(self, role: Role, scope: Scope, deadline: Number | None, failure_model: FailureModel) -> None:
        self.rules = [rule for rule in role.rules if KINDS[rule.kind] is LoadNeed]
        self.scope = scope
        self.deadline = deadline
        self.failure_model = failure_model
        self.clients = [
            (clients, cast(Amount, scope.inputs[clients.counted_by.name]))
            for clients in role.clients
            if scope.inputs.get(clients.counted_by.name) and clients.can_be_costed(scope.inputs)
        ]
        self._storms: dict[int, ReconnectStorm] = {}

    def storm(self, nodes: int) -> "ReconnectStorm | None":
        """The clients that reconnect to a fleet of this many nodes. It is None if none is lost."""
        if nodes not in self._storms and self.clients and self.failure_model.share_lost(nodes):
            self._storms[nodes] = ReconnectStorm(self, nodes)
        return self._storms.get(nodes)

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        if not survivors or not (storm := self.storm(fleet.nodes)):
            return ()
        return [Bound(self.name, "survivors", storm.survivors_needed(self.deadline), storm)]

    def nodes_needed(self, at_least: int, memory: Number | None) -> int:
        """Return the fewest nodes that meet the deadline.

        One more node may add to the largest zone, and so to the clients that are lost. But one more in every zone can
        only help, and so can each node that fills up the last round. So this finds the round first, and then the node.
        """

        def is_in_time(nodes: int) -> bool:
            return not (storm := self.storm(nodes)) or storm.is_back_within(self.deadline)

        model = self.failure_model
        if not model.more_nodes_carry_more or not (storm := self.storm(at_least)) or is_in_time(at_least):
            return at_least
        zones = model.placement.zones
        enough = model.nodes_leaving(int(scalar(storm.survivors_needed(self.deadline))))  # if as many were still lost
        first_round = divide_up(at_least, zones)
        rounds = first_true_near(
            lambda rounds: rounds >= first_round and is_in_time(rounds * zones), divide_up(enough, zones), _MOST_NODES
        )
        if rounds is None:
            return at_least  # no count will do, which the verdict then says
        return first_true(is_in_time, max(at_least, (rounds - 1) * zones), rounds * zones)

    def claim(self, fleet: Fleet, max_memory: Number | None) -> tuple[int, TieBreak] | None:
        if not (storm := self.storm(fleet.nodes)):
            return None
        nodes = self.nodes_needed(self.failure_model.nodes_leaving(1), None)
        tie_break = max((load.tie_break() for load in storm.loads(self.deadline)), default=())
        return self.failure_model.survivors(nodes), tie_break

    def max_load_factor(self, fleet: Fleet, survivors: int) -> float | None:
        storm = self.storm(fleet.nodes)
        loads = storm.loads(self.deadline) if storm else []
        return min((load.max_load_factor(fleet, survivors) or 0 for load in loads), default=None)

    def scopes_used(self, fleet: Fleet) -> Sequence[Scope]:
        """Return the scopes that have the figures which the reconnecting clients are sized by."""
        storm = self.storm(fleet.nodes)
        return [storm.within(self.deadline or _TRIAL_SECONDS)[0]] if storm else []

    def warnings(self, fleet: Fleet) -> list[Diagnostic]:
        return [warning for scope in self.scopes_used(fleet) for at_level in scope.warnings for warning in at_level]

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        if not (storm := self.storm(fleet.nodes)):
            return []
        lines = []
        for clients, count in self.clients:
            lost = f"{display.percent(storm.share)} lost = {display.digits(count * storm.share)}"
            rates = " and ".join(rate.name for rate in clients.returns_as)
            lines.append(f"{clients.counted_by.name}: {display.digits(count)} × {lost}, each one more of {rates}")
        lines.append(_BURST_NOTE)
        if self.deadline:
            lines += storm.lines(self.deadline, "the deadline")
        if storm.least_seconds is None:
            return [*lines, "the usual load leaves no capacity for them to reconnect"]
        return [*lines, *storm.lines(storm.least_seconds, "the least time, in tenths of a second")]

    def summary(self, fleet: Fleet) -> str:
        if not (storm := self.storm(fleet.nodes)):
            return ""
        if not self.deadline:
            return _BURST_NOTE
        model = self.failure_model
        nodes = display.counted(storm.survivors_needed(self.deadline), model.node_name) + model.during
        return f"reconnecting within {_time(self.deadline)} takes {nodes}; {_BURST_NOTE}"


class ReconnectStorm(Need):
    """The clients that one fleet loses, which are a `share` of them all, reconnecting to the nodes that are left."""

    name = RECONNECT

    def __init__(self, need: ReconnectNeed, nodes: int) -> None:
        # A reference back to the need would make a cycle, and keep its samples in memory long after their use.
        self.rules, self.usual, self.clients, self.deadline = need.rules, need.scope, need.clients, need.deadline
        self.failure_model = need.failure_model
        self.share = need.failure_model.share_lost(nodes)
        self.survivors = need.failure_model.survivors(nodes)
        self._within: dict[Number | None, tuple[Scope, list[LoadNeed]]] = {}

    @property
    def lost(self) -> Number:
        return self.share * sum(scalar(count) for _, count in self.clients)

    def _inputs(self, seconds: Number) -> dict[str, Value]:
        inputs = dict(self.usual.inputs)
        for clients, count in self.clients:
            reconnecting = count * divide(self.share * _BURST_FACTOR, seconds)
            usual = cast(Amount, inputs.get(clients.returns_as[0].name, 0))
            for share in clients.without:
                if usual_share := cast(Amount, inputs.get(share.name, self.usual.get(share))):
                    usual_share = divide(usual_share * usual, usual + reconnecting)
                inputs[share.name] = usual_share
            for rate in clients.returns_as:
                inputs[rate.name] = cast(Amount, inputs.get(rate.name, 0)) + reconnecting
        return inputs

    def within(self, seconds: Number | None) -> tuple[Scope, list[LoadNeed]]:
        """The load rules at 100% utilization, while the clients reconnect within this time. With None, none does."""
        if seconds not in self._within:
            scope = self.usual if seconds is None else Scope(self._inputs(seconds), self.usual.facts, Level.NODE)
            loads = [LoadNeed(rule, scope, 1, self.failure_model) for rule in rules_that_apply(self.rules, scope)]
            self._within[seconds] = scope, [load for load in loads if load.has_load]
        return self._within[seconds]

    def loads(self, seconds: Number | None) -> list[LoadNeed]:
        return self.within(seconds)[1]

    def survivors_needed(self, seconds: Number | None) -> Amount:
        return reduce(larger, [load.survivors for load in self.loads(seconds)] or [1])

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        return reduce(larger, [load.severity(bound, has, fleet) for load in self.loads(self.deadline)] or [1])

    def is_back_within(self, seconds: Number | None) -> bool:
        return scalar(self.survivors_needed(seconds)) <= self.survivors

    @cached_property
    def least_seconds(self) -> Fraction | None:
        """Return the least time for the clients to come back, rounded up to 0.1 s, or None if no time is enough."""
        if not self.is_back_within(None):
            return None
        guess = math.ceil(self._about_seconds() * _TENTHS)
        tenths = first_true_near(lambda tenths: self.is_back_within(Fraction(tenths, _TENTHS)), guess, _LONGEST)
        return None if tenths is None else Fraction(tenths, _TENTHS)

    def _about_seconds(self) -> float:
        """The least time if the load were linear in the clients, which tells the search where to start."""
        usual = {load.name: float(scalar(load.busy)) for load in self.loads(None)}
        trial = self.deadline or _TRIAL_SECONDS
        longest = 0.0
        for load in self.loads(trial):
            before = usual.get(load.name, 0)
            if (added := float(scalar(load.busy)) - before) > 0:
                free = float(scalar(load.room)) * self.survivors - before
                longest = max(longest, min(added * trial / free, _LONGEST) if free > 0 else _LONGEST)
        return longest

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        clients, deadline = display.counted(math.ceil(self.lost), "client"), _time(self.deadline or 0)
        if self.least_seconds is None:
            return f"{clients} must reconnect within {deadline}, and the usual load leaves no capacity for them"
        return f"{clients} take {_time(self.least_seconds)} to reconnect; the limit is {deadline}"

    def lines(self, seconds: Number, which: str) -> list[str]:
        """The calculation for one time."""
        rate, factor = display.amount(divide(self.lost * _BURST_FACTOR, seconds), RATE), display.digits(_BURST_FACTOR)
        lines = [f"{which}: {display.digits(self.lost)} × {factor} ÷ {_time(seconds)} = {rate} more"]
        if busiest := max(self.loads(seconds), key=LoadNeed.tie_break, default=None):
            sum_shown = " = ".join(busiest.rule.formulas["load"].working(busiest.scope)[1:])
            node_name = self.failure_model.node_name
            room = f"{display.counted(self.survivors, node_name)} at {display.percent(busiest.room)}"
            lines.append(f"{busiest.name} is then {sum_shown} {display.worth(node_name)} of load, on {room}")
        return lines


def _time(seconds: Number) -> str:
    return f"{display.digits(seconds, 12)} s" if seconds < 600 else display.amount(seconds, DURATION, 4)
