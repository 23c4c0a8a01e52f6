"""Pools in words: what their hosts are short of, and their sum as an engineer would do it."""

from collections.abc import Iterator

from sizer.limits import MIB
from sizer.model.pool import HostFleet, Room
from sizer.pools.room import PoolRequests, PoolShortfall, fewest_hosts
from sizer.quantity import display
from sizer.quantity.units import GIB, Number, divide, divide_up

_NOUNS = {"cpu": "CPU", "memory": "memory", "pods": "their number"}


def _gib(memory: Number) -> str:
    return f"{display.digits(divide(memory, GIB), 4)} GiB"


def _size(vcpu: Number, memory: Number) -> str:
    return f"{display.digits(vcpu)} vCPU and {display.memory(divide_up(memory, MIB) * MIB)}"


def _noun(requests: PoolRequests) -> str:
    return "pod" if requests.pool.platform.runs_pods else "VM"


def describe_hosts(fleet: HostFleet) -> str:
    machine = fleet.machine
    return f"{display.counted(fleet.hosts.number, 'host')} of {machine.name or _size(machine.vcpu, machine.memory)}"


def describe_shortfall(requests: PoolRequests, fleet: HostFleet, shortfall: PoolShortfall) -> str:
    pool, blamed, noun = requests.pool, shortfall.blamed, _noun(requests)
    if blamed and shortfall.constraint == "size":
        room = max((requests.largest_node(group.usable) for group in fleet.groups), key=lambda room: room.size)
        host = f"a host of {fleet.machine.name}" if fleet.machine.name and len(fleet.groups) == 1 else "a host"
        most = "no more pods" if room.pods == 0 else _size(room.vcpu, room.memory)
        return f"a {noun} of {blamed.name} requests {_size(blamed.vcpu, blamed.memory)}, and {host} has room for {most}"
    if blamed:
        apart = f"the {display.counted(blamed.nodes, noun)} of {blamed.name} need a host each"
        return f"{apart}, and the pool has {fleet.hosts.number:,}"
    if shortfall.constraint == "load":
        outage = "" if pool.policy.survive == "none" else f" with {pool.policy.survive.outage('host')}"
        cores, limit = display.digits(requests.cores_left(fleet), 4), display.percent(pool.policy.max_utilization)
        load = display.digits(requests.load, 4)
        return f"the load is {load} vCPU, on {cores} cores{outage}; the limit is {limit} of them"
    rooms, packing = requests.without_spares(fleet), requests.packing
    out = f"with {display.counted(pool.spare_hosts, 'host')} out, " if pool.spare_hosts else ""
    if shortfall.constraint == "pods":
        places = sum(hosts * (room.pods or 0) for room, hosts in rooms)
        return f"{out}there is room for {places:,} of {display.counted(packing.nodes, noun)}"
    is_cpu = shortfall.constraint == "cpu"
    sizes, unit = (packing.cpu, 1000) if is_cpu else (packing.memory, 1)
    has = sum(hosts * (room.vcpu if is_cpu else room.memory) for room, hosts in rooms)
    wanted, free, largest = (
        f"{display.digits(amount, 4)} vCPU" if is_cpu else _gib(amount)
        for amount in (divide(sizes.total, unit), has, divide(sizes.largest, unit))
    )
    pieces = f", in pieces too small for a {noun} of {largest}" if sizes.total <= has * unit else ""
    return f"{out}{display.counted(packing.nodes, noun)} request {wanted}, and the hosts have room for {free}{pieces}"


def pool_sum(requests: PoolRequests, fleet: HostFleet) -> Iterator[list[str]]:
    """Yield the rows of a pool's sum. Each has a label, vCPU, memory, and a source or a count of hosts."""
    pool, kind, noun = requests.pool, fleet.groups[0], _noun(requests)
    machine, packing = kind.machine, requests.packing

    def row(label: str, room: Room | tuple[Number, Number], aside: str = "") -> list[str]:
        return [label, f"{display.digits(room[0], 4)} vCPU", _gib(room[1]), aside]

    left = Room(machine.vcpu, machine.memory, None)
    yield row(f"One {machine.name or 'host'}", left)
    if kind.usable != pool.usable(machine):
        yield row(
            "Allocatable", (kind.usable.vcpu + pool.reserved[0], kind.usable.memory + pool.reserved[1]), "today's Nodes"
        )
    else:
        for reservation, amounts in zip(
            pool.platform.reserved, pool.platform.kept_back(machine, pool.max_pods)[0], strict=True
        ):
            left = left.less(amounts)
            yield row(f"Less {reservation.name}", left, reservation.source.title if reservation.source else "assumed")
    if any(pool.reserved):
        yield row("Less what is reserved", kind.usable)
    if pool.overcommit > 1:
        yield row(
            f"At {display.digits(pool.overcommit)} vCPU a core",
            (kind.usable.vcpu * pool.overcommit, kind.usable.memory),
        )
    if requests.on_each_host:
        yield row(f"Less {display.counted(len(requests.on_each_host), 'DaemonSet')}", requests.room(kind.usable))
    worth = requests.worth(kind.usable)
    scarce = max(worth, key=worth.__getitem__)
    requested = divide(packing.cpu.total, 1000), packing.memory.total
    yield row(
        f"{display.counted(packing.nodes, noun)} request",
        requested,
        f"{display.rough(worth[scarce])} hosts' worth, by {_NOUNS[scarce]}",
    )

    def has_room(hosts: HostFleet) -> bool:
        return not packing.short_of([(requests.room(kind.usable), hosts.hosts.number)])

    if packed := fewest_hosts(kind, 1, has_room, 1):
        largest = divide(packing.cpu.largest, 1000), packing.memory.largest
        yield row(f"With room for the largest {noun}", largest, display.counted(packed.hosts.number, "host"))
        if pool.spare_hosts:
            yield [
                f"With {pool.spare_hosts:,} spare",
                "",
                "",
                display.counted(packed.hosts.number + pool.spare_hosts, "host"),
            ]


def why_so_many(requests: PoolRequests, fleet: HostFleet, bound_by: str) -> str:
    fewer = fleet.one_fewer
    if missed := requests.shortfalls(fewer):
        return f"on {display.counted(fewer.hosts.number, 'host')}, {describe_shortfall(requests, fewer, missed[0])}"
    reasons = {
        "pin": "the count is pinned",
        "zones": f"the count is rounded up to fill {requests.pool.policy.zones} zones",
        "failure": "on fewer hosts, one host's failure would take more than the room that is left makes up for",
    }
    return reasons.get(bound_by, "it is today's pool, which is kept")
