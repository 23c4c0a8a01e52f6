"""What a failure leaves of a fleet, and the inverse: how many nodes leave enough."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sizer.codes import SINGLETON
from sizer.errors import BadValue, Diagnostic
from sizer.model.policy import HighAvailability, Policy, Survive
from sizer.model.role import Role
from sizer.quantity import display
from sizer.quantity.units import Number, divide, divide_up


class Placement(NamedTuple):
    """Where a fleet's nodes are: even over so many `zones`, unless `counts` has the nodes in each."""

    zones: int
    counts: Mapping[str, int] | None = None

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Placement":
        return cls(max(1, sum(nodes > 0 for nodes in counts.values())), counts)

    def __hash__(self) -> int:
        return hash((self.zones, frozenset((self.counts or {}).items())))

    def largest_zone(self, nodes: int) -> int:
        """Nodes that are added to the `counts` are spread evenly."""
        if not self.counts:
            return divide_up(nodes, self.zones)
        return max(self.counts.values()) + divide_up(max(0, nodes - sum(self.counts.values())), self.zones)

    def most_copies(self, copies: int) -> int:
        """Return the most copies in any one zone, when they are spread as evenly as the zones' nodes allow."""
        left, sizes = copies, sorted(filter(None, (self.counts or {}).values()))
        for filled, nodes in enumerate(sizes):
            if (share := divide_up(left, len(sizes) - filled)) <= nodes:
                return share
            left -= nodes
        return divide_up(copies, self.zones)


class Hosts(NamedTuple):
    """The hosts of a fleet's pool, which its nodes are spread over evenly."""

    number: int
    zones: Placement


class OnHost(NamedTuple):
    """The nodes of a fleet that one host really runs."""

    host: str
    zone: str | None
    nodes: int


class FailureModel:
    """The failure of a fleet whose nodes all carry load. With no `placement`, they are even over the policy's zones.

    The failure of a node is that of its host, where the `hosts` are known or some nodes are seen `on_hosts`.
    """

    ha: HighAvailability | None = "active-active"
    has_spares = True
    more_nodes_carry_more = True
    needs_hosts_apart = False
    fewest_nodes = 1
    note: Diagnostic | None = None

    def __init__(
        self, policy: Policy, placement: Placement | None = None, node_name: str = "node", hosts: Hosts | None = None,
        on_hosts: Sequence[OnHost] = (),
    ) -> None:  # fmt: skip
        self.node_name, self.hosts, self.on_hosts = node_name, hosts, on_hosts
        if hosts and not placement and hosts.zones.zones < policy.zones:
            placement = Placement(hosts.zones.zones)
        self.survive = policy.survive
        self.zones = policy.zones
        self.min_nodes = policy.min_nodes
        self.is_placed = placement not in (None, Placement(policy.zones))
        self.placement = placement or Placement(policy.zones)
        self.loses_zone = policy.survive.loses_zone
        self.loses_node = policy.survive.loses_node
        self.hosts_left = hosts and hosts.number - self.loses_zone * hosts.zones.largest_zone(hosts.number)

    @property
    def what_fails(self) -> str:
        return "host" if self.hosts or self.on_hosts else self.node_name

    def on_one_host(self, nodes: int) -> int:
        """Return how many of so many nodes, outside any zone that is lost, the failure of one more takes."""
        if not self.loses_node:
            return 0
        return 1 if self.hosts_left is None else divide_up(nodes, max(1, self.hosts_left))

    def _outside_lost_zone(self, nodes: int) -> int:
        return nodes - self.placement.largest_zone(nodes) if self.loses_zone else nodes

    def still_running(self, nodes: int) -> int:
        outside = self._outside_lost_zone(nodes)
        left = outside - self.on_one_host(outside)
        return max(0, min(left, nodes - self._really_lost) if self.on_hosts else left)

    @cached_property
    def _really_lost(self) -> int:
        """The most that the failure takes of the nodes that were seen."""
        if not self.loses_node:
            return 0
        if not (self.loses_zone and all(host.zone for host in self.on_hosts)):
            in_a_zone = self.placement.largest_zone(sum(host.nodes for host in self.on_hosts)) * self.loses_zone
            return in_a_zone + max(host.nodes for host in self.on_hosts)
        return max(
            sum(host.nodes for host in self.on_hosts if host.zone == zone)
            + max((host.nodes for host in self.on_hosts if host.zone != zone), default=0)
            for zone in {host.zone for host in self.on_hosts}
        )

    def counts_that_lose_more(self, least: int) -> set[int]:
        """Return the first counts from `least` up at which a lost zone, or a lost host, takes one more node."""
        zones, counts = self.placement.zones if self.loses_zone else 1, {least}
        if self.loses_node and self.hosts_left:
            outside = least - divide_up(least, zones) * self.loses_zone
            counts.add(max(least, self._with_lost_zone(outside + (1 - outside) % self.hosts_left)))
        return counts | {nodes + (1 - nodes) % zones for nodes in counts}

    def most_on_a_host(self, nodes: int) -> int:
        """Return the most nodes that the failure of a host takes from a fleet of so many."""
        outside = self._outside_lost_zone(nodes)
        return self.loses_node * max([1, self.on_one_host(outside), *(host.nodes for host in self.on_hosts)])

    def copies_lost(self, copies: int, nodes: int) -> int:
        """Nodes that share a host may hold copies of the same item."""
        return self.loses_zone * self.placement.most_copies(copies) + self.most_on_a_host(nodes)

    def active(self, nodes: int) -> int:
        """Return how many of so many running nodes carry load."""
        return nodes

    def survivors(self, nodes: int) -> int:
        """The nodes that carry the load after the failure."""
        return self.active(self.still_running(nodes))

    def share_lost(self, nodes: int) -> Number:
        """The share of clients whose node is lost."""
        return divide(nodes - self.survivors(nodes), nodes) if nodes else 0

    def nodes_leaving(self, survivors: int) -> int:
        """The fewest nodes that leave so many running. In a single zone none do, and the verdict says so."""
        outside = survivors + self.loses_node
        if self.loses_node and (hosts := self.hosts_left or 0) > 1:
            outside = divide_up(survivors * hosts, hosts - 1)
        return max(self._with_lost_zone(outside), survivors + self._really_lost if self.on_hosts else 0)

    def _with_lost_zone(self, outside: int) -> int:
        zones = self.placement.zones
        return divide_up(outside * zones, zones - 1) if self.loses_zone and zones > 1 else outside

    def useful_nodes(self, nodes: int) -> int:
        """Return how many of the nodes that rules ask for the role can use."""
        return nodes

    @property
    def multiple(self) -> int:
        """What a plan's count is a multiple of."""
        return self.zones if self.more_nodes_carry_more else 1

    def across_zones(self, nodes: int) -> int:
        """The least that a plan may have, of this many nodes or more."""
        return divide_up(nodes, self.multiple) * self.multiple

    def per_zone(self, nodes: int) -> int | None:
        """Return the nodes in each zone, or None unless every zone has as many."""
        return None if nodes % self.zones or self.is_placed else nodes // self.zones

    def pin_fault(self, role: str, nodes: int) -> BadValue | None:
        """Why a plan can't have exactly this many nodes, if it can't."""
        if (above := self.across_zones(nodes)) != nodes:
            return BadValue(f"{nodes} is no multiple of the {self.zones} zones", f"write {above}")
        return None

    @property
    def outage(self) -> str:
        return self.survive.outage(self.what_fails)

    @property
    def during(self) -> str:
        """The failure, in words that follow an amount, as in `75% with one node down`."""
        return "" if self.survive is Survive.NONE else f" with {self.outage}"

    def why_so_few(self, nodes: int) -> str | None:
        """Why so few nodes are left, where the count of nodes and the policy's zones don't tell."""
        if self.loses_node and self.on_hosts and (busiest := max(self.on_hosts, key=lambda host: host.nodes)).nodes > 1:
            return f"{busiest.host} runs {busiest.nodes:,} of its {display.counted(nodes, self.node_name)}"
        if self.hosts and not self.loses_zone and (lost := self.on_one_host(nodes)) > 1:
            return f"one host of {self.hosts.number:,} runs {lost:,} of its {display.counted(nodes, self.node_name)}"
        if not (self.is_placed and self.loses_zone and nodes):
            return None
        lost = self.placement.largest_zone(nodes)
        if lost == nodes:
            return f"every {self.node_name} is in one zone"
        return f"its largest zone has {lost:,} of its {display.counted(nodes, self.node_name)}"

    def arithmetic(self, nodes: int) -> str:
        """How the nodes that are left are counted, with the numbers put in."""
        if self.survive is Survive.NONE:
            return f"{nodes:,}, with no failure to survive"
        zone = f" − ceil({nodes:,} ÷ {self.zones})" if self.loses_zone else ""
        outside = self._outside_lost_zone(nodes)
        lost = self.on_one_host(outside)
        node = f" − ceil({outside:,} ÷ {self.hosts_left:,} hosts)" if lost > 1 else " − 1" * self.loses_node
        return f"{nodes:,}{zone}{node} = {self.still_running(nodes):,}"


class Standby(FailureModel):
    """The failure of a fleet in which one node carries the whole load, and the others wait."""

    ha = "active-standby"
    more_nodes_carry_more = False
    needs_hosts_apart = True
    fewest_nodes = 2

    def active(self, nodes: int) -> int:
        return min(nodes, 1)

    def share_lost(self, nodes: int) -> Number:
        """Return the share of the load that the failure takes. At worst, the active node is among those lost."""
        return 0 if self.survive is Survive.NONE or not nodes else 1

    def nodes_leaving(self, survivors: int) -> int:
        return self.nodes_keeping(1)

    def nodes_keeping(self, running: int) -> int:
        """The fewest nodes of which so many still run after the failure, whether or not they carry load."""
        return max(self.fewest_nodes, super().nodes_leaving(running))

    def per_zone(self, nodes: int) -> int | None:
        return None

    def pin_fault(self, role: str, nodes: int) -> BadValue | None:
        return None if nodes >= self.fewest_nodes else BadValue("active/standby takes two nodes", "write 2 or more")

    def why_so_few(self, nodes: int) -> str | None:
        if self.still_running(nodes):
            return f"under active/standby, one {self.node_name} carries the whole load"
        return super().why_so_few(nodes)

    def arithmetic(self, nodes: int) -> str:
        return f"{super().arithmetic(nodes)}; under active/standby, 1 carries the load"


class Quorum(FailureModel):
    """The failure of a fleet in which each node carries the whole load, and over half must be left."""

    ha = None
    more_nodes_carry_more = False
    needs_hosts_apart = True
    _COUNTS_TRIED = 64  # the share that a failure takes repeats well within this

    def active(self, nodes: int) -> int:
        return min(nodes, 1)

    def keeps_majority(self, nodes: int) -> bool:
        return 2 * self.still_running(nodes) > nodes

    def least_with_majority(self, least: int) -> int | None:
        """The least odd count from `least` up that keeps one. An even count survives no more than the one below it."""
        return next(filter(self.keeps_majority, range(least | 1, least + 2 * self._COUNTS_TRIED, 2)), None)

    def nodes_leaving(self, survivors: int) -> int:
        return self.across_zones(1)

    def across_zones(self, nodes: int) -> int:
        return nodes and (self.least_with_majority(nodes) or max(3, nodes | 1))

    def pin_fault(self, role: str, nodes: int) -> BadValue | None:
        return None

    def why_so_few(self, nodes: int) -> str | None:
        if self.keeps_majority(nodes):
            return f"each {self.node_name} carries the whole load"
        return super().why_so_few(nodes)


class Singleton(FailureModel):
    """A role that is always one node. No failure is planned for, and further nodes add nothing."""

    ha = None
    has_spares = False
    more_nodes_carry_more = False
    note = Diagnostic(SINGLETON, "it is one node, exempt from survive, zones and min_nodes")

    def __init__(self, node_name: str) -> None:
        super().__init__(Policy(survive=Survive.NONE), node_name=node_name)

    def survivors(self, nodes: int) -> int:
        return min(nodes, 1)

    def share_lost(self, nodes: int) -> Number:
        return 0

    def useful_nodes(self, nodes: int) -> int:
        return 1

    def per_zone(self, nodes: int) -> int | None:
        return None

    def pin_fault(self, role: str, nodes: int) -> BadValue | None:
        return None if nodes == 1 else BadValue(f"{role} is always one node", "delete the pin")


def failure_model_of(
    role: Role, policy: Policy, placement: Placement | None = None, hosts: Hosts | None = None,
    on_hosts: Sequence[OnHost] = (), node_name: str = "node",
) -> FailureModel:  # fmt: skip
    if role.singleton:
        return Singleton(node_name)
    kind = FailureModel
    if role.quorum:
        kind = Quorum
    elif (role.ha or policy.ha) == "active-standby":
        kind = Standby
    model = kind(policy, placement, node_name, hosts, on_hosts)
    model.needs_hosts_apart |= role.has_members
    if role.ha and policy.survive is Survive.NONE:  # nobody asked for a standby, and there is no failure to survive
        model.fewest_nodes = 1
    return model
