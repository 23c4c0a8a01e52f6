"""How carefully a service is sized."""

from collections.abc import Sequence
from enum import StrEnum
from fractions import Fraction
from typing import Literal, NamedTuple

from sizer.quantity.units import Number

Optimize = Literal["balanced", "vcpu", "nodes", "cost"]
HighAvailability = Literal["active-active", "active-standby"]
MayChange = Literal["limits", "count", "memory"]


class Survive(StrEnum):
    """The failure that a fleet must survive."""

    NONE = "none"
    NODE = "node"
    ZONE = "zone"
    ZONE_AND_NODE = "zone+node"

    def outage(self, node_name: str) -> str:
        """Describe the failure. `node_name` is what it takes one of, such as a replica."""
        outages = {"none": "no failure", "zone": "one zone down", "zone+node": f"a zone and one {node_name} down"}
        return outages.get(self, f"one {node_name} down")

    @property
    def loses_zone(self) -> bool:
        return self in (Survive.ZONE, Survive.ZONE_AND_NODE)

    @property
    def loses_node(self) -> bool:
        """Whether one node is lost, on top of any zone."""
        return self in (Survive.NODE, Survive.ZONE_AND_NODE)


class Autoscale(NamedTuple):
    """The policy for autoscalers.

    `ramp` is how far the load can rise in the `startup` of a node, as a share of its peak. None is observed.
    """

    ramp: Number | None
    startup: Number


class Policy(NamedTuple):
    """The defaults leave a fleet room for a burst, and a spare node."""

    max_utilization: Number = Fraction(7, 10)
    zones: int = 1
    survive: Survive = Survive.NODE
    min_nodes: int = 1
    optimize: Optimize = "balanced"
    ha: HighAvailability = "active-active"
    reconnect_within: Number | None = None
    confidence: Number = Fraction(9, 10)
    autoscale: Autoscale | None = None
    may_change: Sequence[MayChange] = ()
