"""A disk rule: each node needs what it stores, with headroom, and at least any minimum. Data stays where it is when a
node fails."""

from collections.abc import Sequence

from sizer.engine.rules.need import NEVER, Bound, Key, Resource, RuleNeed, TieBreak, Utilization, ratio
from sizer.formula.scope import Level, Scope
from sizer.model.fleet import Fleet
from sizer.quantity import display
from sizer.quantity.units import GB, SIZE, Amount, Number, divide, divide_up, floor, larger, scalar

MAX_DISK = "max_disk"


class DiskNeed(RuleNeed):
    """The disk that each node needs.

    Its formulas may see the node's memory, so they are evaluated only once that is known. A role's `limits.max_disk` is
    among its formulas too. `pieces` is the number of equal parts of the `spread`, each of which lives on one node.
    """

    KEYS = (
        Key("disk", SIZE, sees=Level.MEMORY),
        Key("spread", SIZE, sees=Level.CASE),
        Key("pieces", sees=Level.CASE, goes_with="spread", is_minor=True),
        Key("min_disk", SIZE, sees=Level.MEMORY),
    )
    LOAD_KEY = "disk"
    LEAST_LEVEL = Level.MEMORY
    APPLIES_WITHOUT_DEMAND = True

    def evaluate(self) -> None:
        self.spread = self.amount("spread")
        self.pieces = divide_up(self.amount("pieces"), 1)
        self.most = floor(divide(self.amount(MAX_DISK), GB)) * GB if MAX_DISK in self.rule.formulas else None

    def _amount_on(self, memory: Number, key: str) -> Amount:
        return self.amount(key, self.scope.knowing({"node.memory": memory}, Level.MEMORY))

    def _on_each(self, fleet: Fleet) -> Amount:
        return self._amount_on(fleet.memory, "disk") + self._largest_share(max(1, fleet.nodes))

    def _largest_share(self, nodes: int) -> Amount:
        """Return the part of the spread that is on the fullest node."""
        if not self.pieces:
            return divide(self.spread, nodes)
        return divide(self.spread * divide_up(self.pieces, nodes), self.pieces)

    def _stored(self, fleet: Fleet) -> Number:
        return scalar(self._on_each(fleet))

    def _bytes_needed(self, fleet: Fleet) -> Amount:
        with_headroom = divide(self._on_each(fleet), self.max_utilization)
        return larger(with_headroom, self._amount_on(fleet.memory, "min_disk"))

    def _gigabytes_needed(self, fleet: Fleet) -> Amount:
        return divide_up(self._bytes_needed(fleet), GB)

    def _nodes_needed(self) -> Amount:
        """Return the nodes on whose largest disks the data fits, whatever their memory."""
        if self.most is None or not self.spread:
            return 0
        free = self.most * self.max_utilization - self._amount_on(0, "disk")
        if not self.pieces:
            return divide_up(self.spread, free) if free > 0 else NEVER
        pieces_on_each = floor(divide(free * self.pieces, self.spread))
        return divide_up(self.pieces, pieces_on_each) if pieces_on_each > 0 else NEVER

    def bounds(self) -> Sequence[Bound]:
        nodes = self._nodes_needed()
        return [Bound(self.name, "nodes", nodes, self)] if nodes else ()

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        if fleet.disk is not None:
            return [Bound(self.name, "disk", self._gigabytes_needed(fleet) * GB, self)]
        # A disk that isn't given is taken to be as large as it must be, up to the limit.
        if self.most is None or fleet.nodes < self._nodes_needed() or self._gigabytes_needed(fleet) * GB <= self.most:
            return ()
        return [Bound(self.name, "disk", self._gigabytes_needed(fleet) * GB, self)]

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        is_limited_by_largest = bound.resource == "nodes" or fleet.disk is None
        return ratio(self._bytes_needed(fleet), self.most if is_limited_by_largest and self.most else has)

    def tie_break(self) -> TieBreak:
        return (scalar(divide(self.spread, self.most * self.max_utilization)),) if self.most else ()

    def claim(self, fleet: Fleet, max_memory: Number | None) -> tuple[int, TieBreak] | None:
        """A disk adds no nodes, so it is the bottleneck only of a role that has no spares to add."""
        if self.failure_model.has_spares:
            return None
        stored = self._stored(fleet)
        return (1, (0, stored)) if stored else None

    def max_load_factor(self, fleet: Fleet, survivors: int) -> float | None:
        if fleet.disk is None or not (stored := self._stored(fleet)):
            return None
        return float(fleet.disk * self.max_utilization / stored)

    def utilization(self, fleet: Fleet) -> Utilization | None:
        if not fleet.disk or not (stored := self._stored(fleet)):
            return None
        used = float(divide(stored, fleet.disk))
        return Utilization(normal=used, after_failure=used, detail=f"{display.amount(stored, SIZE, 3)} stored")

    def required(self, fleet: Fleet) -> dict[Resource, Number]:
        stores = self.rule.formulas.keys() & {"disk", "spread"}
        return {"disk": scalar(self._amount_on(fleet.memory, "disk") + self.spread)} if stores else {}

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        node_name, each = self.failure_model.node_name, self._gigabytes_needed(fleet)
        if self.most is not None and each * GB > self.most:
            most = display.digits(divide(self.most, GB))
            return f"each {node_name} needs {display.digits(each)} GB of disk, and may have {most} GB at most"
        given = display.digits(divide(fleet.disk or 0, GB))
        return f"each {node_name} needs {display.digits(each)} GB of disk, and has {given} GB"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        share = f"spread ÷ {fleet.nodes:,}"
        if self.pieces:
            share = f"spread × {display.digits(divide_up(self.pieces, fleet.nodes))} ÷ pieces"
        stored = f"(disk + {share})" if self.spread else "disk"
        headroom = f"{stored} ÷ {display.percent(self.max_utilization)}, " if self._stored(fleet) else ""
        needed = display.digits(self._gigabytes_needed(fleet))
        own = self.scope.knowing({"node.memory": fleet.memory}, Level.MEMORY)  # which has no surge in it
        return [*self.formula_lines(own), f"{headroom}no less than min_disk, in whole GB: {needed} GB"]

    def summary(self, fleet: Fleet) -> str:
        amount = self._stored(fleet)
        stored = f", to store {display.amount(amount, SIZE, 3)}" if amount else ""
        stored += f" of {display.amount(self.spread, SIZE, 3)} in all" if self.spread else ""
        if self.spread and scalar(self.pieces) % max(1, fleet.nodes):
            on_the_fullest = display.digits(divide_up(self.pieces, max(1, fleet.nodes)))
            stored += f", since one has {on_the_fullest} of its {display.digits(self.pieces)} pieces"
        return f"each {self.failure_model.node_name} needs {display.digits(self._gigabytes_needed(fleet))} GB{stored}"
