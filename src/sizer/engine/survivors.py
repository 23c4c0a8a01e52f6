"""How many nodes are left after the failure that a policy must survive."""

from sizer.workload.model import Policy


def survivors(nodes: int, policy: Policy) -> int:
    if policy.survive.startswith("zone"):
        nodes -= -(-nodes // policy.zones)
    return max(0, nodes - policy.survive.endswith("node"))


def nodes_leaving(left: int, policy: Policy) -> int:
    """The fewest nodes that leave `left` survivors."""
    left += policy.survive.endswith("node")
    return -(-left * policy.zones // (policy.zones - 1)) if policy.survive.startswith("zone") else left


def across_zones(nodes: int, policy: Policy) -> int:
    return -(-nodes // policy.zones) * policy.zones
