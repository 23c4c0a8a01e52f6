"""What a failure leaves of a fleet, and the inverse: how many nodes leave enough."""

from sizer.model.policy import Policy, Survive
from sizer.model.role import Role
from sizer.quantity.units import divide_up
from sizer.results.plan import Remark


class Failure:
    """The failure of a fleet whose nodes all carry load, spread evenly over the policy's zones."""

    has_spares = True
    note: Remark | None = None

    def __init__(self, policy: Policy) -> None:
        self.survive = policy.survive
        self.zones = policy.zones
        self.min_nodes = policy.min_nodes
        self.loses_zone = policy.survive.loses_zone
        self.single_nodes_lost = int(policy.survive.loses_node)

    def survivors(self, nodes: int) -> int:
        in_lost_zone = divide_up(nodes, self.zones) if self.loses_zone else 0
        return max(0, nodes - in_lost_zone - self.single_nodes_lost)

    def nodes_leaving(self, survivors: int) -> int:
        """The fewest nodes that leave so many survivors."""
        outside_lost_zone = survivors + self.single_nodes_lost
        return divide_up(outside_lost_zone * self.zones, self.zones - 1) if self.loses_zone else outside_lost_zone

    def useful_nodes(self, nodes: int) -> int:
        """Of the nodes that rules ask for, those that the role can use."""
        return nodes

    def across_zones(self, nodes: int) -> int:
        """The least that a plan may have, of this many nodes or more."""
        return divide_up(nodes, self.zones) * self.zones

    def per_zone(self, nodes: int) -> int | None:
        return nodes // self.zones

    def pin_fault(self, role: str, nodes: int) -> str | None:
        """Why a plan can't have exactly this many nodes, if it can't."""
        if (above := self.across_zones(nodes)) != nodes:
            return f"{nodes} is no multiple of the {self.zones} zones; write {above}"
        return None

    def arithmetic(self, nodes: int) -> str:
        """How the survivors are counted, with the numbers put in."""
        if self.survive is Survive.NONE:
            return f"{nodes:,}, with no failure to survive"
        zone = f" − ceil({nodes:,} ÷ {self.zones})" if self.loses_zone else ""
        node = " − 1" if self.single_nodes_lost else ""
        return f"{nodes:,}{zone}{node} = {self.survivors(nodes):,}"


class Singleton(Failure):
    """A role that is always one node. No failure is planned for, and further nodes add nothing."""

    has_spares = False
    note = Remark("singleton", "it is one node, exempt from survive, zones and min_nodes")

    def __init__(self) -> None:
        super().__init__(Policy(survive=Survive.NONE))

    def survivors(self, nodes: int) -> int:
        return min(nodes, 1)

    def useful_nodes(self, nodes: int) -> int:
        return 1

    def per_zone(self, nodes: int) -> int | None:
        return None

    def pin_fault(self, role: str, nodes: int) -> str | None:
        return None if nodes == 1 else f"{role} is always one node; delete the pin"


def failure_of(role: Role, policy: Policy) -> Failure:
    return Singleton() if role.singleton else Failure(policy)
