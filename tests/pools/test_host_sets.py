"""Room in each set of hosts. A host has 8 vCPU, and each answer is worked out by hand."""

import pytest

import sizer
from sizer.model.failure import Placement
from sizer.model.pool import Constraints, HostClass, HostFleet, HostGroup, HostKey, MinDomains, NodeGroup, Room
from sizer.model.proposal import Rollout
from sizer.pools.explanation import describe_shortfall
from sizer.pools.room import PoolRequests
from sizer.quantity.units import GIB
from tests.helpers import write

ROOM = Room(8, 32 * GIB, 110, (("example.com/gpu", 1),))


def in_zones(zones):
    return frozenset(HostKey(zone) for zone in zones)


def pods(nodes, vcpu, name="app", survives_zone=False, **constraints):
    return NodeGroup(name, nodes, vcpu, GIB // 8, constraints=Constraints(**constraints), survives_zone=survives_zone)


def failures(groups, each, survive="node", **pool):
    """The pool has so many hosts in each of the zones a, b and c."""
    pools = {"main": {"platform": "kubernetes", "size": {"vcpu": 8, "memory": "32 GiB"}, **pool}}
    services = {"app": {"profile": "generic", "inputs": {"cpu": 1}}}
    document = {"policy": {"zones": 3, "survive": survive}, "pools": pools, "services": services}
    requests = PoolRequests(sizer.load_workload(write("w.yaml", document)).pools["main"], groups)
    layout = [HostClass(HostKey(zone), ROOM, each) for zone in "abc"]
    fleet = HostFleet([HostGroup(requests.pool.size, ROOM, 3 * each)], Placement(3), layout)
    return [describe_shortfall(requests, fleet, shortfall) for shortfall in requests.worst_shortfalls(fleet)]


def test_a_set_needs_room_for_its_own_pods_and_its_share_of_the_others():
    free = pods(12, 1, "free")
    assert failures([free, pods(4, 1, may_use=in_zones("a"))], each=2) == []
    assert failures([free, pods(6, 1, may_use=in_zones("a"))], each=2) == [
        "in zone a, which has app, with 1 host out, 6 pods request 6 vCPU, the others may take 4 vCPU, "
        "and the hosts have room for 8 vCPU"
    ]


@pytest.mark.parametrize(("may_wait", "passes"), [(True, True), (False, False)])
def test_a_set_whose_pods_may_all_wait_needs_no_spare(may_wait, passes):
    """Each member takes 6 vCPU of its zone's one host. The free pods take 1 there, or 1.5 with a host out."""
    members = [pods(1, 6, "db", may_use=in_zones(zone), may_wait=may_wait) for zone in "abc"]
    assert (failures([*members, pods(6, 0.5, "free")], each=1) == []) == passes


@pytest.mark.parametrize(("may_wait", "passes"), [(True, True), (False, False)])
def test_a_pod_that_has_a_host_to_itself_may_wait_for_it(may_wait, passes):
    """Two hosts take two members of 6 vCPU, but not the third."""
    assert (
        failures([pods(3, 6, "db", apart=("db",), may_wait=may_wait), pods(2, 0.1, "free")], each=1) == []
    ) == passes


def test_workloads_on_one_port_share_no_host():
    on_port = [pods(nodes, 0.1, name, apart=("hostPort 443",), may_wait=True) for name, nodes in (("x", 2), ("y", 2))]
    assert failures(on_port, each=2) == []
    assert failures(on_port, each=1) == ["the 4 pods of x, y need a host each for hostPort 443, and the pool has 3"]


@pytest.mark.parametrize(("unavailable", "passes"), [(0, False), (1, True)])
def test_a_rollout_that_takes_no_pod_down_needs_one_more_host(unavailable, passes):
    group = pods(3, 1, apart=("app",), may_wait=True, rollout=Rollout("maxUnavailable", pods=unavailable))
    assert (failures([group], each=1) == []) == passes


@pytest.mark.parametrize(("nodes", "skew", "passes"), [(5, 1, False), (5, 2, True), (3, 1, True)])
def test_under_its_minimum_of_domains_each_host_takes_only_the_skew(nodes, skew, passes):
    assert (failures([pods(nodes, 0.1, min_domains=MinDomains(5, skew), may_wait=True)], each=1) == []) == passes


def test_a_hard_spread_needs_its_share_in_each_zone():
    """Zone a has 5 vCPU of its own, and can't take two of the six spread pods of 2 vCPU as well."""
    bound = pods(1, 5, "db", may_use=in_zones("a"), may_wait=True)
    assert failures([bound, pods(3, 2, is_spread_over_zones=True)], each=1, spare_hosts=0) == []
    assert "in zone a" in failures([bound, pods(6, 2, is_spread_over_zones=True)], each=1, spare_hosts=0)[0]


def test_another_resource_needs_room_and_a_spare():
    assert failures([pods(5, 0.1, other=(("example.com/gpu", 1),))], each=2) == []
    assert failures([pods(6, 0.1, other=(("example.com/gpu", 1),))], each=2) == [
        "with 1 host out, 6 pods request 6 of example.com/gpu, and the hosts have room for 5"
    ]


@pytest.mark.parametrize(
    ("group", "pool", "passes"),
    [
        (pods(36, 1), {}, False),
        (pods(32, 1), {}, True),
        (pods(36, 1, survives_zone=True), {}, True),
        (pods(36, 1), {"spare_hosts": 0}, True),
        (pods(8, 1, may_use=in_zones("a")), {}, True),
    ],
)
def test_pods_that_do_not_survive_a_zone_outage_must_restart_on_the_four_hosts_left(group, pool, passes):
    assert (failures([group], each=2, survive="zone", **pool) == []) == passes


def test_a_daemon_set_takes_room_only_where_it_runs():
    daemon = pods(0, 4, "agent", may_use=in_zones("b"))._replace(on_each_host=True)
    assert failures([daemon, pods(1, 6, may_use=in_zones("a"), may_wait=True)], each=1) == []
    assert failures([daemon, pods(1, 6, may_use=in_zones("b"), may_wait=True)], each=1)


@pytest.mark.parametrize(("free", "passes"), [(9, True), (11, False)])
def test_spread_pods_may_take_the_room_of_others_while_their_zone_has_no_host(free, passes):
    """All six may start on the two hosts that are left."""
    spread = pods(6, 1, is_spread_over_zones=True)
    assert (failures([spread, pods(free, 1, "free")], each=1) == []) == passes


def test_the_share_of_a_service_that_survives_a_zone_is_only_what_is_left_of_it():
    """Four hosts have 32 vCPU, for 24 of the service's 36 and the three small pods."""
    on_port = pods(3, 0.25, "ingress", apart=("hostPort 443",), may_wait=True)
    assert failures([pods(36, 1, survives_zone=True), on_port], each=2, survive="zone") == []
