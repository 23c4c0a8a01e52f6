"""Whether groups of nodes fit on some hosts. Each answer is worked out by hand."""

import pytest

from sizer.model.pool import NodeGroup, Room
from sizer.pools.packing import Packing
from sizer.quantity.units import GIB


def short_of(groups, *rooms):
    """Each group is nodes, vCPU and GiB. Each room is hosts, vCPU, GiB and pods."""
    packing = Packing(NodeGroup("app", nodes, vcpu, gib * GIB) for nodes, vcpu, gib in groups)
    return packing.short_of([(Room(vcpu, gib * GIB, pods), hosts) for hosts, vcpu, gib, pods in rooms])


@pytest.mark.parametrize(("nodes", "missed"), [(6, []), (7, ["cpu"])])
def test_like_nodes_fit_as_many_times_as_they_go_into_each_host(nodes, missed):
    """A host of 8 takes two nodes of 3, though three hosts have 24 vCPU."""
    assert short_of([(nodes, 3, 1)], (3, 8, 64, None)) == missed


def test_each_resource_is_named():
    assert short_of([(5, 1, 4)], (1, 4, 16, 4)) == ["cpu", "memory", "pods"]
    assert short_of([(4, 1, 4)], (1, 4, 16, 4)) == []


def test_small_nodes_that_come_first_may_leave_no_host_for_a_large_one():
    """Spread evenly, six nodes of 1 leave 5 on each of two hosts, which is too little for a node of 6."""
    assert short_of([(6, 1, 0), (1, 6, 0)], (2, 8, 64, None)) == ["cpu"]
    assert short_of([(4, 1, 0), (1, 6, 0)], (2, 8, 64, None)) == []


def test_unlike_hosts_may_each_run_out_of_something_else():
    """Together they have 10 vCPU and 10 GiB, but each takes only two nodes of 1 vCPU and 1 GiB."""
    hosts = (1, 8, 2, None), (1, 2, 8, None)
    assert (short_of([(4, 1, 1)], *hosts), short_of([(5, 1, 1)], *hosts)) == ([], ["cpu"])


def test_a_million_nodes_are_one_size():
    assert short_of([(10**6, 1, 1)], (250_000, 4, 16, 110)) == []
    assert short_of([(10**6, 1, 1)], (249_999, 4, 16, 110)) == ["cpu"]
