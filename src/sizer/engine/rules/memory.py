"""A memory rule: each node needs its own memory, plus its share of what the remaining nodes keep together."""

from collections.abc import Sequence

from sizer.engine.rules.need import Bound, Key, Need, Resource, RuleNeed, TieBreak, Utilization, ratio
from sizer.errors import bad_input
from sizer.formula.scope import Scope
from sizer.model.fleet import Fleet
from sizer.model.settings import ConfiguredMemory
from sizer.quantity import display
from sizer.quantity.units import GIB, MIB, SIZE, Amount, Number, divide, divide_up, scalar


class MemoryNeed(RuleNeed):
    """The memory that each node needs.

    `spread` is what the remaining nodes must have free in all: `shared`, with its headroom and unusable part.
    """

    KEYS = (
        Key("each_node", SIZE, sets_memory=True),
        Key("shared", SIZE),
        Key("usable", goes_with="shared", is_minor=True),
    )
    LOAD_KEY = "shared"
    APPLIES_WITHOUT_DEMAND = True

    def evaluate(self) -> None:
        self.shared = self.amount("shared")
        self.usable = self.amount("usable", default=1) if self.shared else 1
        if not 0 < self.usable <= 1:
            raise bad_input(self.rule.formulas["usable"].place, "usable must be above 0% and at most 100%")
        self.spread = divide(self.shared, self.usable * self.max_utilization) if self.shared else 0
        self.each_node = self.amount("each_node")

    def waive_margin_past(self, limit: Number, used: Amount) -> None:
        """Ask for no more than a limit that holds what a node uses. Its heap would only fill a higher one."""
        if used <= limit and self.each_node > limit:
            self.each_node = limit

    def _memory_needed(self, survivors: int) -> Amount:
        return self.each_node + divide(self.spread, survivors) if self.spread else self.each_node

    def _survivors_needed(self, memory: Number) -> int | None:
        """Return the nodes that must be left, or None if a node has no memory free, so that more wouldn't help."""
        free = memory - scalar(self.each_node)
        return divide_up(scalar(self.spread), free) if free > 0 else None

    def bounds_on(self, fleet: Fleet, survivors: int) -> Sequence[Bound]:
        return [Bound(self.name, "memory", self._memory_needed(survivors), self)] if survivors else ()

    def nodes_needed(self, at_least: int, memory: Number | None) -> int:
        if memory is None or not self.spread or not (survivors := self._survivors_needed(memory)):
            return at_least
        return max(at_least, self.failure_model.useful_nodes(self.failure_model.nodes_leaving(survivors)))

    def claim(self, fleet: Fleet, max_memory: Number | None) -> tuple[int, TieBreak] | None:
        if not self.spread:
            return None
        if not max_memory:
            return 1, (0,)
        survivors = self._survivors_needed(max_memory)
        return (survivors, (scalar(divide(self.spread, max_memory - self.each_node)),)) if survivors else None

    def max_load_factor(self, fleet: Fleet, survivors: int) -> float | None:
        return float((fleet.memory - scalar(self.each_node)) * survivors / scalar(self.spread)) if self.spread else None

    def utilization(self, fleet: Fleet) -> Utilization | None:
        if not self.shared:
            return None
        if (free := fleet.memory - scalar(self.each_node)) <= 0:
            return Utilization(detail="a node has no memory free for the load")
        return self.shared_out(float(scalar(self.shared)) / float(scalar(self.usable)) / float(free), fleet)

    def required(self, fleet: Fleet) -> dict[Resource, Number]:
        return {"memory": scalar(self.shared)} if "shared" in self.rule.formulas else {}

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        model = self.failure_model
        return f"each {model.node_name} needs {needed} of memory{model.during if self.spread else ''}, and has {has}"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        return [*self.formula_lines(scope), self.summary(fleet)]

    def summary(self, fleet: Fleet) -> str:
        survivors = max(1, self.failure_model.survivors(fleet.nodes))
        node_name, has = self.failure_model.node_name, display.memory(fleet.memory)
        needed = f"{_like(self._memory_needed(survivors), fleet.memory)} of each {node_name}'s {has}"
        if not self.shared:
            return needed
        shares = [display.percent(share, 3) for share in (self.max_utilization, self.usable) if share != 1]
        if survivors > 1:
            shares.append(display.counted(survivors, node_name))
        divisors = "".join(f" ÷ {share}" for share in shares)
        own = f"{_like(self.each_node, fleet.memory)} + " if self.each_node else ""
        return f"{own}{_like(self.shared, fleet.memory)}{divisors} = {needed}"


class ConfiguredMemoryNeed(Need):
    """The need of a container whose memory limit is below what its process is told to use.

    It asks for a larger request, since a limit rises with a request that reaches it.
    """

    name = "configured_memory"

    def __init__(self, configured: ConfiguredMemory, limit: Number) -> None:
        self.configured, self.limit = configured, limit

    def bounds(self) -> Sequence[Bound]:
        return [Bound(self.name, "memory", self.configured.with_margin or 0, self)]

    def severity(self, bound: Bound, has: Number, fleet: Fleet) -> Amount:
        return ratio(self.configured.amount or 0, self.limit)

    def shortfall(self, fleet: Fleet, needed: str, has: str) -> str:
        return self.summary(fleet)

    def summary(self, fleet: Fleet) -> str:
        limit, allowed = display.memories(self.limit, self.configured.amount or 0)
        return f"its memory limit of {limit} is below the {allowed} that {self.configured.name} lets it use"

    def calculation(self, fleet: Fleet, scope: Scope) -> list[str]:
        return [self.summary(fleet)]


def _like(size: Amount, memory: Number) -> str:
    """Show a size in the same unit as the node's memory, so that the two can be compared."""
    return f"{display.digits(size / GIB, 3)} GiB" if memory % GIB == 0 else f"{display.digits(size / MIB, 3)} MiB"
