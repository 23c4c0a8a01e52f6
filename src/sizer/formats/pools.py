"""Pools for people: their rows in a plan, their sums, and why one fails a check."""

from collections.abc import Iterator, Mapping, Sequence

from sizer.codes import FAILING_WARNINGS
from sizer.formats import phrases, remarks
from sizer.formats.blocks import Block, Cell, FillChart, Gap, Heading, Section, Table, Text
from sizer.quantity import display
from sizer.results import UNSCHEDULABLE, CurrentPool, PoolCheck, PoolPlan, PoolSize, PoolUse

_LIMITS = {"cpu": "CPU", "failure": "a host's failure", "apart": "anti-affinity"}
_LIMITS |= {"blocked": "today's hosts", "empty": "nothing"}
AMOUNTS = {"vcpu": "CPU", "memory_mib": "memory", "pods": "pods"}


def machine(size: PoolSize) -> str:
    return size.machine or phrases.resources(size)


def hosts(size: PoolSize | None) -> str:
    if isinstance(size, CurrentPool | PoolCheck) and size.running_hosts:
        return f"{size.running_hosts:,} × {machine(size)}, minimum {size.hosts:,}"
    return f"{size.hosts:,} × {machine(size)}" if size else "none"


def row(name: str, pool: PoolPlan) -> dict[str, Cell | None]:
    """Return a pool's row in the table of a plan's fleets."""
    return {
        "Service": f"{name}: hosts",
        "Count": f"{pool.hosts:,}",
        "Each": machine(pool),
        "Limited by": _LIMITS.get(pool.bound_by, pool.bound_by),
        "Per month": phrases.money(pool.monthly_cost),
    }


def comparison(pools: Mapping[str, PoolPlan]) -> Table:
    return Table.of([{"Pool": name, **_compared(pool)} for name, pool in pools.items()], ["Monthly"])


def _compared(pool: PoolPlan) -> dict[str, Cell | None]:
    today = pool.current
    return {
        "Today": hosts(today) if today else "unknown",
        "Planned": hosts(pool),
        "Action": today.action if today else None,
        "Monthly": f"{today.monthly_change:+,.2f}" if today and today.monthly_change else None,
    }


def shares(use: PoolUse) -> dict[str, float]:
    """What is requested of each thing that the hosts have a limit on."""
    pairs = ((key, getattr(use.requested, key), getattr(use.capacity, key)) for key in AMOUNTS)
    return {key: requested / room for key, requested, room in pairs if room}


def fullest(use: PoolUse) -> str:
    if not (filled := shares(use)):
        return ""
    key = max(filled, key=filled.__getitem__)
    return f"{phrases.share(filled[key])} of its {AMOUNTS[key]} is requested"


def charts(pools: Mapping[str, PoolPlan]) -> Iterator[Block]:
    for name, pool in pools.items():
        today = {f"Today, {display.counted(pool.current.hosts, 'host')}": pool.current} if pool.current else {}
        yield FillChart(name, {**today, f"Planned, {display.counted(pool.hosts, 'host')}": pool})


def shortages(pools: Mapping[str, PoolPlan]) -> Iterator[Block]:
    """Why today's hosts are too few, where they are too few for what runs today."""
    for name, pool in pools.items():
        short = (
            [failure for failure in pool.current.failures if failure.constraint not in FAILING_WARNINGS]
            if pool.current
            else []
        )
        yield from (Text(f"Today, in the pool {name}, {failure.message}.") for failure in short[:1])


def explained(pools: Mapping[str, PoolPlan]) -> Iterator[Block]:
    return (Section("engineers", _sum(name, pool)) for name, pool in pools.items())


def _sum(name: str, pool: PoolPlan) -> Iterator[Block]:
    yield from (Gap(), Heading(f"Pool {name}", f"{hosts(pool)}, on {pool.platform}"))
    for reason in pool.explanation or ():
        if reason.rows:
            yield from (Table(("Step", "CPU", "Memory", "Source or hosts"), reason.rows), Gap())
        else:
            yield from (Text(f"{reason.heading}: {line}.") for line in reason.lines)
    others = [
        hosts(alternative)
        + ("" if alternative.monthly_cost is None else f" ({phrases.money(alternative.monthly_cost)})")
        for alternative in pool.alternatives
    ]
    if others:
        yield Text(f"Also fits: {'; '.join(others)}.")


def room_for(pools: Sequence[tuple[str, PoolCheck]]) -> str:
    """Return the end of a PASS, which says for which failure the hosts have room."""
    outages = phrases.grouped((title, _outage(pool)) for title, pool in pools)
    if not outages:
        return ""
    if len(outages) == 1:
        return f", and the hosts have room with {next(iter(outages))}"
    each = (f"with {outage} in {display.listed(titles, 3)}" for outage, titles in outages.items())
    return f", and the hosts have room {', and '.join(each)}"


def _outage(pool: PoolCheck) -> str:
    if not pool.spare_hosts:
        return "none down"
    spares = "one host" if pool.spare_hosts == 1 else f"{pool.spare_hosts:,} hosts"
    return f"a zone or {spares} down" if pool.zone_may_be_down else f"{spares} down"


def why_it_fails(pool: PoolCheck) -> list[str]:
    warned = [failure for failure in pool.failures if failure.constraint in FAILING_WARNINGS]
    too_large = [failure for failure in pool.failures if failure.constraint == "size"]  # that explains any lack of room
    lines = [phrases.failure(failure) for failure in too_large or pool.failures if failure not in warned]
    if fix := pool.smallest_change:
        lines.append(f"Fix: {pool.hosts:,} → {fix.hosts:,} hosts.")
    elif too_large:
        lines.append("Fix: larger hosts, or a smaller size for what doesn't fit.")
    elif any(failure.constraint != UNSCHEDULABLE for failure in pool.failures if failure not in warned):
        lines.append("Fix: more of the hosts that these pods may use, since more of the usual ones wouldn't help.")
    if pool.worse:
        lines.append(f"It is worse than in the baseline: {pool.worse}.")
    return [*lines, *remarks.failing_warnings(warned, "pool")]
