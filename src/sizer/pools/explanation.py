"""Pools in words: what their hosts are short of, and their sum as an engineer would do it."""

from collections.abc import Iterator

from sizer.limits import MIB
from sizer.model.fleet import Resources
from sizer.model.pool import ATTACHED_VOLUMES, HostFleet, HostSet, NodeGroup, Room
from sizer.pools.host_sets import Outage, RoomTest
from sizer.pools.packing import amounts_of
from sizer.pools.room import HostsApart, PoolRequests, PoolShortfall, fewest_hosts
from sizer.quantity import display
from sizer.quantity.units import GIB, Number, divide, divide_up

_NOUNS = {"cpu": "CPU", "pods": "their number", ATTACHED_VOLUMES: "their volumes"}


def _gib(memory: Number) -> str:
    return f"{display.digits(divide(memory, GIB), 4)} GiB"


def _size(vcpu: Number, memory: Number) -> str:
    return f"{display.digits(vcpu)} vCPU and {display.memory(divide_up(memory, MIB) * MIB)}"


def _amount(amount: int, resource: str) -> str:
    """Write an amount in the unit that its resource is packed in."""
    if resource == "cpu":
        return f"{display.digits(divide(amount, 1000), 4)} vCPU"
    is_in_bytes = resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")
    return _gib(amount) if is_in_bytes else f"{amount:,}"


def _noun(requests: PoolRequests) -> str:
    return requests.pool.platform.runs_as


def describe_hosts(fleet: HostFleet) -> str:
    machine = fleet.machine
    return f"{display.counted(fleet.hosts.number, 'host')} of {machine.name or _size(machine.vcpu, machine.memory)}"


def describe_shortfall(requests: PoolRequests, fleet: HostFleet, shortfall: PoolShortfall) -> str:
    match shortfall.finding:
        case NodeGroup() as group:
            return _too_large(requests, fleet, group)
        case HostsApart() as apart:
            return _too_few_apart(requests, fleet, apart)
        case RoomTest() as test:
            return _no_room(requests, fleet, test, shortfall.constraint)
    policy = requests.pool.policy
    outage = "" if policy.survive == "none" else f" with {policy.survive.outage('host')}"
    load, cores = display.digits(requests.load, 4), display.digits(requests.cores_left(fleet), 4)
    limit = display.percent(policy.max_utilization)
    return f"the load is {load} vCPU, on {cores} cores{outage}; the limit is {limit} of them"


def _too_large(requests: PoolRequests, fleet: HostFleet, group: NodeGroup) -> str:
    room = max(requests.rooms_for(group, fleet), key=lambda room: room.size)
    host = f"a host of {fleet.machine.name}" if fleet.machine.name and len(fleet.groups) == 1 else "a host"
    most = "no more pods" if room.pods == 0 else _size(*room.size)
    return f"a {_noun(requests)} of {group.name} requests {_size(*group.size)}, and {host} has room for {most}"


def _count_in(hosts: HostSet | None, fleet: HostFleet) -> int:
    return sum(own.hosts for own in fleet.classes if hosts is None or not fleet.layout or own.key in hosts)


def _whole_zones(hosts: HostSet, fleet: HostFleet) -> str | None:
    """Name the zones that a set of hosts is, or return None if it has only a part of one."""
    zones = sorted({key.zone or "" for key in hosts})
    if not zones or "" in zones or any(own.key.zone in zones and own.key not in hosts for own in fleet.classes):
        return None
    return f"zone {zones[0]}" if len(zones) == 1 else f"zones {display.listed(zones, 5)}"


def _too_few_apart(requests: PoolRequests, fleet: HostFleet, apart: HostsApart) -> str:
    nodes = f"the {display.counted(apart.nodes, _noun(requests))} of {display.listed(apart.workloads, 3)}"
    need = f"need {apart.hosts:,} hosts for their minDomains" if apart.cause == "minDomains" else "need a host each"
    if apart.cause not in (*apart.workloads, "minDomains"):
        need += f" for {apart.cause}"
    if apart.for_rollout:
        need += ", and a rollout needs one more unless its maxUnavailable is 1"
    has = _count_in(apart.within, fleet)
    if apart.within is None or not fleet.layout:
        return f"{nodes} {need}, and the pool has {has:,}"
    zones = _whole_zones(apart.within, fleet)
    return f"{nodes} {need}, and they may use {has:,}" + (f", in {zones}" if zones else "")


def _where(test: RoomTest, fleet: HostFleet) -> list[str]:
    """Say which hosts a test is of, and which of them are out."""
    parts = []
    if (hosts := test.tenants.hosts) is not None:
        names = display.listed(list(dict.fromkeys(group.name for group in test.tenants.groups)), 2)
        zones = _whole_zones(hosts, fleet)
        count = display.counted(_count_in(hosts, fleet), "host")
        parts.append(f"in {zones}, which has {names}" if zones else f"on the {count} that {names} may use")
    if outage := _outage(test.outage):
        parts.append(f"with {outage} out")
    return parts


def _outage(outage: Outage) -> str:
    parts = []
    if outage.zone is not None:
        parts.append(f"zone {outage.zone}" if outage.zone else "a zone")
    if outage.spares:
        parts.append(display.counted(outage.spares, "host"))
    return " and ".join(parts)


def _no_room(requests: PoolRequests, fleet: HostFleet, test: RoomTest, resource: str) -> str:
    noun, sizes, shared = _noun(requests), test.packing.sizes[resource], test.shared.get(resource, 0)
    has = sum(hosts * amounts_of(room).get(resource, 0) for room, hosts in test.rooms)
    if resource == "pods":
        lack = f"there is room for {has:,} of {display.counted(sizes.nodes + shared, noun)}"
        return ", ".join([*_where(test, fleet), lack])
    nodes = sizes.nodes if resource not in ("cpu", "memory") else test.packing.nodes
    wanted = _amount(sizes.total, resource)
    if resource == ATTACHED_VOLUMES:
        wanted = display.counted(sizes.total, "volume")
    elif resource not in ("cpu", "memory"):
        wanted += f" of {resource}"
    parts = [*_where(test, fleet), f"{display.counted(nodes, noun)} {'requests' if nodes == 1 else 'request'} {wanted}"]
    if shared:
        parts.append(f"the others may take {_amount(shared, resource)}")
    parts.append(f"and the hosts have room for {_amount(has, resource)}")
    if sizes.total + shared <= has:
        parts.append(f"in pieces too small for a {noun} of {_amount(sizes.largest, resource)}")
    return ", ".join(parts)


def _row(label: str, size: Resources, aside: str = "") -> list[str]:
    return [label, f"{display.digits(size.vcpu, 4)} vCPU", _gib(size.memory), aside]


def pool_sum(requests: PoolRequests, fleet: HostFleet) -> Iterator[list[str]]:
    """Yield the rows of a pool's sum. Each has a label, vCPU, memory, and a source or a count of hosts."""
    yield from _one_hosts_room(requests, fleet)
    usable, packing, noun = fleet.groups[0].usable, requests.packing, _noun(requests)
    cpu, memory = packing.sizes["cpu"], packing.sizes["memory"]
    worth = requests.worth(usable)
    scarce = max(worth, key=worth.__getitem__)
    by_what = f"{display.rough(worth[scarce])} hosts' worth, by {_NOUNS.get(scarce, scarce)}"
    yield _row(
        f"{display.counted(packing.nodes, noun)} request", Resources(divide(cpu.total, 1000), memory.total), by_what
    )
    if not (packed := fewest_hosts(1, lambda hosts: not packing.short_of([(requests.room(usable), hosts)]), 1)):
        return
    largest = Resources(divide(cpu.largest, 1000), memory.largest)
    yield _row(f"With room for the largest {noun}", largest, display.counted(packed, "host"))
    if spares := requests.pool.spare_hosts:
        yield [f"With {spares:,} spare", "", "", display.counted(packed + spares, "host")]


def _one_hosts_room(requests: PoolRequests, fleet: HostFleet) -> Iterator[list[str]]:
    pool, (machine, usable, _) = requests.pool, fleet.groups[0]
    left = Room(machine.vcpu, machine.memory, None)
    yield _row(f"One {machine.name or 'host'}", left.size)
    if usable._replace(other=()) != pool.usable(machine):
        allocatable = Resources(usable.vcpu + pool.reserved.vcpu, usable.memory + pool.reserved.memory)
        yield _row("Allocatable", allocatable, "today's Nodes")
    else:
        kept, _ = pool.platform.kept_back(machine, pool.max_pods)
        for reservation, amounts in zip(pool.platform.reserved, kept, strict=True):
            if not any(amounts):
                continue
            left = left.less(amounts)
            source = reservation.source.title if reservation.source else "assumed"
            yield _row(f"Less {reservation.name}", left.size, source)
    if any(pool.reserved):
        yield _row("Less what is reserved", usable.size)
    if pool.overcommit > 1:
        overcommitted = Resources(usable.vcpu * pool.overcommit, usable.memory)
        yield _row(f"At {display.digits(pool.overcommit)} vCPU a core", overcommitted)
    if daemons := requests.daemons_on():
        yield _row(f"Less {display.counted(len(daemons), 'DaemonSet')}", requests.room(usable).size)


def why_so_many(requests: PoolRequests, fewer: HostFleet | None, bound_by: str) -> str:
    """Say why a pool has no fewer hosts. `fewer` is the next smaller pool, if there is one."""
    if fewer and (missed := requests.worst_shortfalls(fewer)):
        return f"on {display.counted(fewer.hosts.number, 'host')}, {describe_shortfall(requests, fewer, missed[0])}"
    reasons = {
        "blocked": "it gives up none of today's",
        "empty": "nothing runs on it",
        "pin": "the count is pinned",
        "zones": f"the count is rounded up to fill {requests.pool.policy.zones} zones",
        "failure": "on fewer hosts, one host's failure would take more than the room that is left makes up for",
    }
    return reasons.get(bound_by, "it is today's pool, which is kept")
