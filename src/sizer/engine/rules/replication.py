"""What a store needs left of its members, its copies or its standbys. These are keys of a role, and not its rules."""

from collections.abc import Sequence

from sizer.engine.bisection import first_true_near
from sizer.engine.rules.need import NEVER, Bound, Need, ratio
from sizer.formula.parser import Formula
from sizer.formula.scope import Scope
from sizer.model.failure import FailureModel, Quorum, Standby
from sizer.model.fleet import Fleet
from sizer.model.role import Copies
from sizer.quantity import display
from sizer.quantity.units import Amount, Number, larger

QUORUM, COPIES, STANDBYS = "quorum", "copies", "standbys"


class QuorumNeed(Need):
    """The need for over half of the nodes to be left. A larger count may fail where a smaller one passes."""

    name = QUORUM

    def __init__(self, model: Quorum) -> None:
        self.model = model

    def bounds(self) -> Sequence[Bound]:
        return [Bound(self.name, "nodes", self.model.least_with_majority(1) or NEVER, self)]

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        model, nodes = self.model, fleet.nodes
        if model.keeps_majority(nodes) or nodes < (model.least_with_majority(1) or NEVER):
            return ()
        return [Bound(self.name, "nodes", model.least_with_majority(nodes) or NEVER, self)]

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        return ratio(fleet.nodes // 2 + 1, self.model.still_running(fleet.nodes))

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        model = self.model
        if model.loses_zone and model.placement.zones < 3:
            return (
                f"{self.summary(fleet)}; that takes {'a third zone' if model.placement.zones == 2 else 'three zones'}"
            )
        return self.summary(fleet)

    def summary(self, fleet: Fleet) -> str:
        model, members = self.model, display.counted(fleet.nodes, self.model.node_name)
        left = f"it has {model.still_running(fleet.nodes):,} of its {members}{model.during}"
        return f"{left}, and must keep {fleet.nodes // 2 + 1:,} for a quorum"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        return [self.summary(fleet)]


class CopiesNeed(Need):
    """The need for enough copies of each item to be left.

    Each item has `count` copies on as many nodes, spread over the zones, and `needed` of them must be left.
    """

    name = COPIES

    def __init__(self, copies: Copies, scope: Scope, model: FailureModel) -> None:
        self.model, self.formulas = model, copies
        self.count, self.needed = (_rounded_up(formula.amount(scope)) for formula in copies)

    def bounds(self) -> Sequence[Bound]:
        return [Bound(self.name, "nodes", self.count, self)]

    def _left(self, nodes: int) -> int:
        return max(0, self.count - self.model.copies_lost(self.count, nodes))

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        is_lost = fleet.nodes >= self.count and self._left(fleet.nodes) < self.needed
        return [Bound(self.name, "nodes", NEVER, self)] if is_lost else ()

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        """Return the need divided by what the fleet has.

        With fewer nodes than copies, only one copy on each node can be left.
        """
        copies = min(self.count, fleet.nodes)
        left = copies - self.model.copies_lost(copies, fleet.nodes)
        return larger(ratio(self.count, fleet.nodes), ratio(self.needed, left))

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        if fleet.nodes < self.count:
            return f"{display.counted(self.count, 'copy')} of the data need {needed}, and this fleet has {has}"
        advice = f"{self.summary(fleet)}; it needs more copies"
        if self.model.most_on_a_host(fleet.nodes) > 1:
            return f"{advice}, or more hosts"
        return f"{advice}, or more zones" if self.model.loses_zone else advice

    def summary(self, fleet: Fleet) -> str:
        left = f"it has {self._left(fleet.nodes):,} of {display.counted(self.count, 'copy')} of the data"
        return f"{left}{self.model.during}, and must keep {self.needed:,}"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        return [self.summary(fleet)]


class StandbysNeed(Need):
    """The need for so many standbys to be left beside the primary."""

    name = STANDBYS

    def __init__(self, needed: Formula, scope: Scope, model: Standby) -> None:
        self.model, self.formulas = model, [needed]
        self.needed = _rounded_up(needed.amount(scope))
        self.least = model.nodes_keeping(1 + self.needed)

    def bounds(self) -> Sequence[Bound]:
        return [Bound(self.name, "nodes", self.least, self)]

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        is_placed_badly = fleet.nodes >= self.least and self.model.still_running(fleet.nodes) <= self.needed
        return [Bound(self.name, "nodes", fleet.nodes + 1, self)] if is_placed_badly else ()

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        return ratio(1 + self.needed, self.model.still_running(fleet.nodes))

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        return self.summary(fleet)

    def summary(self, fleet: Fleet) -> str:
        left = display.counted(max(0, self.model.still_running(fleet.nodes) - 1), "standby")
        return f"it has {left}{self.model.during}, and each commit waits for {self.needed:,}"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        return [self.summary(fleet)]


def _rounded_up(amount: Amount) -> int:
    """Round an amount up, to at least 1. Samples that differ in it are split by the comparisons."""
    return first_true_near(lambda count: bool(amount <= count), 1, NEVER) or NEVER
