"""Reconnects: the lost nodes' clients come back within some time, on top of the usual load.

Headroom exists for this moment, so the load rules are judged at 100% busy. No profile writes this rule: it follows
from a role's `clients`, and is a requirement where the policy has `reconnect_within`.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import cast

from sizer.engine.bisection import first_true, first_true_near
from sizer.engine.cases import Case
from sizer.engine.rules import KINDS, rules_that_apply
from sizer.engine.rules.load import LoadNeed
from sizer.engine.rules.need import Ask, Bound, Need
from sizer.formula.scope import Caveat, Level, Scope, Value
from sizer.model.clients import Clients
from sizer.model.failure import Failure
from sizer.model.fleet import Fleet
from sizer.model.role import Role
from sizer.quantity import display
from sizer.quantity.units import DURATION, RATE, Number, divide, divide_up

RECONNECT = "reconnect"
# A real burst is slower than its CPU alone would make it. docs/measurements.md has the trials.
_BURST_FACTOR = Fraction(5, 2)
_BURST_NOTE = "the time is 2.5 × the ideal, since the worst of six bursts on a real proxy took 2.2 × (measured)"
_TENTHS = 10
_LONGEST = 10**18  # tenths of a second; clients that aren't back by then never are
_MOST_NODES = 10**30
_TRIAL_SECONDS = 10


class ReconnectNeed(Need):
    """One case's clients, on one kind of node. `scope` is that of the usual load."""

    name = RECONNECT

    def __init__(self, role: Role, case: Case, scope: Scope, failure: Failure) -> None:
        self.rules = [rule for rule in role.rules if KINDS[rule.kind] is LoadNeed]
        self.scope = scope
        self.failure = failure
        self.deadline = case.policy.reconnect_within
        self.clients: list[tuple[Clients, Number]] = [
            (clients, cast(Number, case.inputs[clients.counted_by.name]))
            for clients in role.clients
            if case.inputs.get(clients.counted_by.name) and clients.can_be_costed(case.inputs)
        ]
        self._storms: dict[int, Storm] = {}

    def storm(self, nodes: int) -> "Storm | None":
        """What comes back to a fleet of this many nodes. None where no client is lost."""
        if nodes not in self._storms and self.clients and (share := self.failure.share_lost(nodes)):
            self._storms[nodes] = Storm(self, share, self.failure.survivors(nodes))
        return self._storms.get(nodes)

    def _required(self, nodes: int) -> "tuple[Storm, Number] | None":
        """The storm and its deadline, where there are both."""
        storm = self.storm(nodes)
        return (storm, self.deadline) if storm and self.deadline else None

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        if not survivors or not (required := self._required(fleet.nodes)):
            return []
        storm, deadline = required
        return [Bound(self.name, "survivors", storm.survivors_needed(deadline), asked_by=storm)]

    def times_held(self, fleet: Fleet, survivors: int) -> float | None:
        if not (required := self._required(fleet.nodes)):
            return None
        storm, deadline = required
        guesses = (load.times_held(fleet, survivors) for load in storm.loads(deadline))
        return min((guess for guess in guesses if guess is not None), default=None)

    def least_nodes(self, at_least: int) -> int:
        """A further node may add to the largest zone, and so to the clients lost. But whole rounds of the zones
        only ever help, and so does each node that fills a round. So the round is found first, and then the node.
        """

        def is_in_time(nodes: int) -> bool:
            required = self._required(nodes)
            return required is None or required[0].is_back_within(required[1])

        if not self.failure.more_nodes_carry_more or not (required := self._required(at_least)) or is_in_time(at_least):
            return at_least
        storm, deadline = required
        zones = self.failure.placement.zones
        enough = self.failure.nodes_leaving(storm.survivors_needed(deadline))  # were as many clients still lost
        first_round = divide_up(at_least, zones)
        rounds = first_true_near(
            lambda rounds: rounds >= first_round and is_in_time(rounds * zones), divide_up(enough, zones), _MOST_NODES
        )
        if rounds is None:
            return at_least  # no count will do, which is for the verdict to say
        return first_true(is_in_time, max(at_least, (rounds - 1) * zones), rounds * zones)

    def ask(self, fleet: Fleet, most_memory: Number | None) -> Ask | None:
        if not (required := self._required(fleet.nodes)):
            return None
        storm, deadline = required
        nodes = self.least_nodes(self.failure.nodes_leaving(1))
        pressure = max((load.pressure() for load in storm.loads(deadline)), default=())
        return Ask(self.failure.survivors(nodes), pressure)

    def scopes_used(self, fleet: Fleet) -> Sequence[Scope]:
        storm = self.storm(fleet.nodes)
        return [storm.scope_within(self.deadline or _TRIAL_SECONDS)] if storm else []

    def doubts(self, fleet: Fleet) -> list[Caveat]:
        """What is doubtful about the figures that the returning clients are costed by."""
        scopes = self.scopes_used(fleet)
        return [caveat for scope in scopes for caveats in scope.caveats for caveat in caveats]

    def working(self, fleet: Fleet, scope: Scope) -> list[str]:
        if not (storm := self.storm(fleet.nodes)):
            return []
        share = display.percent(storm.share)
        lines = []
        for clients, count in self.clients:
            lost = f"{display.digits(count)} × {share} lost = {display.digits(count * storm.share)}"
            rates = " and ".join(rate.name for rate in clients.returns_as)
            lines.append(f"{clients.counted_by.name}: {lost}, each one more of {rates}")
        lines.append(_BURST_NOTE)
        if self.deadline:
            lines += storm.lines(self.deadline, "the deadline")
        if storm.least_seconds is None:
            return [*lines, "the usual load leaves the survivors no room, so they never all come back"]
        return [*lines, *storm.lines(storm.least_seconds, "the least time, in tenths of a second")]

    def summary(self, fleet: Fleet, scope: Scope) -> str:
        if not (storm := self.storm(fleet.nodes)):
            return ""
        if not self.deadline:
            return _BURST_NOTE
        survivors = display.counted(storm.survivors_needed(self.deadline), "survivor")
        return f"back within {_time(self.deadline)} takes {survivors}; {_BURST_NOTE}"


class Storm(Need):
    """The clients that one fleet loses, `share` of them all, coming back to its survivors."""

    name = RECONNECT

    def __init__(self, need: ReconnectNeed, share: Number, survivors: int) -> None:
        self.need = need
        self.share = share
        self.survivors = survivors
        self.lost = share * sum(count for _, count in need.clients)
        self._within: dict[Number | None, tuple[Scope, list[LoadNeed]]] = {}

    def _inputs(self, seconds: Number) -> dict[str, Value]:
        inputs = dict(self.need.scope.inputs)
        for clients, count in self.need.clients:
            coming_back = divide(count * self.share * _BURST_FACTOR, seconds)
            usual = cast(Number, inputs.get(clients.returns_as[0].name, 0))
            for share in clients.without:
                usual_share = cast(Number, inputs.get(share.name, self.need.scope.get(share)))
                inputs[share.name] = divide(usual_share * usual, usual + coming_back)
            for rate in clients.returns_as:
                inputs[rate.name] = cast(Number, inputs.get(rate.name, 0)) + coming_back
        return inputs

    def _worked_out(self, seconds: Number | None) -> tuple[Scope, list[LoadNeed]]:
        """With no `seconds`, nobody comes back."""
        if seconds not in self._within:
            usual = self.need.scope
            scope = usual if seconds is None else Scope(self._inputs(seconds), usual.facts, Level.NODE)
            loads = [LoadNeed(rule, scope, 1, self.need.failure) for rule in rules_that_apply(self.need.rules, scope)]
            self._within[seconds] = scope, [load for load in loads if load.busy]
        return self._within[seconds]

    def scope_within(self, seconds: Number) -> Scope:
        return self._worked_out(seconds)[0]

    def loads(self, seconds: Number | None) -> list[LoadNeed]:
        """The load rules at 100% busy, while the clients come back within this time."""
        return self._worked_out(seconds)[1]

    def survivors_needed(self, seconds: Number | None) -> int:
        return max((load.survivors for load in self.loads(seconds)), default=1)

    def is_back_within(self, seconds: Number | None) -> bool:
        return self.survivors_needed(seconds) <= self.survivors

    @cached_property
    def least_seconds(self) -> Fraction | None:
        """Rounded up to 0.1 s. None if no time is enough."""
        if not self.is_back_within(None):
            return None
        guess = math.ceil(self._about_seconds() * _TENTHS)
        tenths = first_true_near(lambda tenths: self.is_back_within(Fraction(tenths, _TENTHS)), guess, _LONGEST)
        return None if tenths is None else Fraction(tenths, _TENTHS)

    def _about_seconds(self) -> Number:
        """The least time, if each client cost what it does in one trial. It tells the search where to start."""
        usual = {load.name: load.busy for load in self.loads(None)}
        trial = self.need.deadline or _TRIAL_SECONDS
        times: list[Number] = [0]
        for load in self.loads(trial):
            before = usual.get(load.name, 0)
            if load.busy > before:
                free = load.room * self.survivors - before
                times.append(divide((load.busy - before) * trial, free) if free > 0 else _LONGEST)
        return max(times)

    def shortfall(self, bound: Bound, comparison: str) -> str:
        clients, deadline = display.counted(math.ceil(self.lost), "client"), _time(self.need.deadline or 0)
        if self.least_seconds is None:
            return f"{clients} must come back within {deadline}, and the usual load leaves no room for them"
        return f"{clients} take {_time(self.least_seconds)} to come back, and {deadline} is allowed"

    def lines(self, seconds: Number, which: str) -> list[str]:
        """The working for one time."""
        rate, factor = display.amount(divide(self.lost * _BURST_FACTOR, seconds), RATE), display.digits(_BURST_FACTOR)
        lines = [f"{which}: {display.digits(self.lost)} × {factor} ÷ {_time(seconds)} = {rate} more"]
        if busiest := max(self.loads(seconds), key=lambda load: divide(load.busy, load.room), default=None):
            sum_shown = " = ".join(busiest.rule.formulas["load"].working(busiest.scope)[1:])
            room = f"{display.counted(self.survivors, 'survivor')} at {display.percent(busiest.room)}"
            lines.append(f"{busiest.name} is then {sum_shown} busy nodes, of {room}")
        return lines


def _time(seconds: Number) -> str:
    return f"{display.digits(seconds, 12)} s" if seconds < 600 else display.amount(seconds, DURATION, 4)
