"""What changed, for people: between two plans, and since the last observed file."""

import math
from collections.abc import Iterator

from sizer.formats import phrases, pools, remarks
from sizer.formats.blocks import Block, Cell, Detail, Gap, Heading, Table, Text, Title
from sizer.model.growth import LEAST_DAYS
from sizer.quantity import display, times
from sizer.quantity.units import DURATION
from sizer.results import (
    Diff,
    FleetSize,
    Observed,
    ObservedSummary,
    PoolDiff,
    PoolSize,
    Reconnect,
    RoleDiff,
    ServiceDiff,
    ServiceObserved,
)

_SPARKS = " ▁▂▃▄▅▆▇█"
_SPARKLINE_WIDTH = 20
_MOST_IN_FULL = 2  # services; more get a row each


def diff_report(result: Diff, detail: Detail) -> Iterator[Block]:
    roles = [
        (phrases.role_title(name, key, service.roles), service, role)
        for name, service in result.services.items()
        for key, role in service.roles.items()
    ]
    yield Title(f"Capacity change: {result.old} → {result.new}")
    yield Text(_headline(result), "strong" if result.ok else "bad")
    table = Table.of([_compared(title, role) for title, _, role in roles], ("Reconnect", "Chance", "Per month"))
    yield table.headed("In each site" if result.sites_before or result.sites_after else "Service")
    if result.pools:
        yield from (Gap(), Table.of([_compared_pool(name, pool) for name, pool in result.pools.items()], ["Per month"]))
    old_noun = phrases.noun_of_all(role for _, _, role in roles if role.before)
    new_noun = phrases.noun_of_all(role for _, _, role in roles if role.after)
    before = phrases.totals(result.before, result.currency, old_noun) + phrases.every_site(result.sites_before)
    after = phrases.totals(result.after, result.currency, new_noun) + phrases.every_site(result.sites_after)
    yield from (Text(f"Total: {before} → {after}."), Gap())
    for name, pool in result.pools.items():
        if pool.before and pool.after and pools.machine(pool.before) != pools.machine(pool.after):
            yield Text(f"The pool {name} changes its machine: every host is replaced.", "warning")
    changed = [(name, changes.inputs) for name, changes in result.services.items()]
    changed += [(f"pool {name}", pool.inputs) for name, pool in result.pools.items()]
    for title, service, role in roles:
        yield from (Text(f"{title} {text}.", "warning") for text in _disruptions(service, role))
    inputs: list[dict[str, Cell | None]] = [
        {"Service": name, "Changed": key, "Before": change.before or "unset", "After": change.after or "unset"}
        for name, changes in changed
        for key, change in changes.items()
    ]
    yield from (Gap(), Table.of(inputs), Gap(), *remarks.warnings(list(result.services.items())))


def _headline(result: Diff) -> str:
    text = f"vCPU {result.increase['vcpu']:+.1%}, memory {result.increase['memory_mib']:+.1%}"
    for direction, limit in {"increase": result.max_increase, "decrease": result.max_decrease}.items():
        if limit is not None:
            is_over = any((result.increase[key] > 0) == (direction == "increase") for key in result.exceeded)
            text += f"; {'over' if is_over else 'within'} the limit of {display.percent(round(limit, 6))} {direction}"
    return text if result.ok else f"FAIL: {text}"


def _cost(*sizes: FleetSize | PoolSize | None) -> str:
    """A pooled role costs nothing of its own, as a rule."""
    before, after = (phrases.money(size.monthly_cost or None) if size else "" for size in sizes)
    return phrases.change(before, after)


def _compared_pool(name: str, pool: PoolDiff) -> dict[str, Cell | None]:
    after = pools.hosts(pool.after) if pool.changed else "no change"
    return {
        "Pool": name,
        "Before": pools.hosts(pool.before),
        "After": after,
        "Per month": _cost(pool.before, pool.after),
    }


def _compared(title: str, role: RoleDiff) -> dict[str, Cell | None]:
    def seconds(found: Reconnect | None) -> str:
        if not found:
            return ""
        return "never" if found.seconds is None else f"{display.digits(found.seconds, 15)} s"

    return {
        "Service": title,
        "Before": phrases.fleet(role.before, role.disk_gb_before),
        "After": phrases.fleet(role.after, role.disk_gb_after) if role.changed else "no change",
        "Chance": phrases.change(phrases.chance(role.chance_before), phrases.chance(role.chance_after)),
        "Reconnect": phrases.change(seconds(role.reconnect_before), seconds(role.reconnect_after)),
        "Per month": _cost(role.before, role.after),
    }


def _disruptions(service: ServiceDiff, role: RoleDiff) -> Iterator[str]:
    """The changes that do more than add or remove nodes."""
    if role.before and role.after and role.shape_changed:
        yield f"changes its size: {role.on_resize or f'every {role.node_name} is replaced'}"
    if role.before and role.after and role.scale_out_changed:
        yield f"changes scale-out mode from {role.before.scale_out} to {role.after.scale_out}: the network changes"
    if role.before and role.after and bool(role.before.autoscale) != bool(role.after.autoscale):
        yield "gets an autoscaler" if role.after.autoscale else "loses its autoscaler"
    if role.ha_changed and (ha := service.inputs.get("policy.ha")):
        yield f"changes from {ha.before} to {ha.after}: failover works differently"


def observed_report(result: Observed) -> Iterator[Block]:
    yield from (_in_full if len(result.services) <= _MOST_IN_FULL else _in_brief)(result)
    yield from (Gap(), Text(f"Wrote {result.path}. Commit it with the workload."))


def _window(seen: ObservedSummary) -> tuple[str, str]:
    """Describe a history's window: its length, and its end and step."""
    seconds = times.seconds_between(seen.start, seen.end) + seen.step_seconds
    length, step = (display.amount(round(span), DURATION, 3) for span in (seconds, seen.step_seconds))
    return length, f"up to {phrases.day(seen.end)}, in steps of {step}"


def _in_brief(result: Observed) -> Iterator[Block]:
    services = list(result.services.items())
    rows: list[dict[str, Cell | None]] = [
        {
            "Service": name,
            "Peaks": ", ".join(f"{input} {phrases.rounded(peak.value)}" for input, peak in service.seen.peaks.items()),
            "Trend": None if service.seen.yearly_trend is None else f"{service.seen.yearly_trend:+,.0%} a year",
            "History": _sparkline(next(iter(service.outlines.values()))),
        }
        for name, service in services
    ]
    yield from (Table.of(rows), Gap())
    windows = ((name, ", ".join(_window(service.seen))) for name, service in services)
    yield from (Text(f"Observed: {text}.") for text in phrases.once(windows, len(services)))
    fits = ((name, text) for name, service in services for text in _fits(service.seen))
    yield from (Text(f"{text}.") for text in phrases.once(fits, len(services) + 1))
    yield from remarks.warnings(services)
    notes = ((name, note.message) for name, service in services for note in service.notes)
    yield from (Text(f"Note: {text}", "quiet") for text in phrases.once(notes, len(services)))


def _in_full(result: Observed) -> Iterator[Block]:
    for name, service in result.services.items():
        seen = service.seen
        length, rest = _window(seen)
        yield Heading(name, f"{length} of {seen.source}, {rest}")
        peaks = [
            (input, phrases.rounded(peak.value), times.shown(peak.at), _sparkline(service.outlines[input]))
            for input, peak in seen.peaks.items()
        ]
        yield from (Table(("Input", "Peak", "At", "History"), peaks), Gap(), Table((), list(_findings(service))))
        yield from remarks.warnings([(name, service)])
        yield from (Text(f"Note: {note.message}", "quiet") for note in service.notes)
        yield Gap()


def _sparkline(shares: list[float]) -> str:
    """Draw a sparkline. Each mark is the highest of the parts that it stands for, so that no peak is lost."""
    size = math.ceil(len(shares) / _SPARKLINE_WIDTH)
    highest = (max(shares[start : start + size]) for start in range(0, len(shares), size))
    return "".join(_SPARKS[math.ceil(share * (len(_SPARKS) - 1))] for share in highest)


def _fits(seen: ObservedSummary) -> Iterator[str]:
    for role, factor in seen.cpu_factors.items():
        vcpu = seen.cpu_fixed_vcpu[role]
        fixed = f", plus a fixed {display.rough(vcpu)} vCPU" if vcpu else ""
        yield f"{role} uses {display.rough(factor)} × the CPU that the profile says{fixed}"
    if seen.percentile:
        yield f"CPU is taken at its {display.percent(round(seen.percentile, 6))} percentile, in place of its peak"
    if seen.busiest_share:
        yield f"the load is uneven: one replica uses {seen.busiest_share:.0%} of all the CPU"
    for name, mib in seen.memory_mib_per_day.items():
        if mib:
            yield f"{name} rises by {display.rough(mib)} MiB a day"


def _findings(service: ServiceObserved) -> Iterator[tuple[str, str]]:
    def figures(seen: ObservedSummary) -> dict[str, str]:
        trend = "none" if seen.yearly_trend is None else f"{seen.yearly_trend:+,.0%} a year"
        factors = {f"CPU of {role}": f"{display.rough(factor)} ×" for role, factor in seen.cpu_factors.items()}
        return {name: phrases.rounded(peak.value) for name, peak in seen.peaks.items()} | {"trend": trend} | factors

    new = figures(service.seen)
    too_short = f"unknown, with under {LEAST_DAYS} days of load"
    yield "Trend", too_short if service.seen.yearly_trend is None else f"{new['trend']}, by weekly peaks"
    yield from (("Fitted", text) for text in _fits(service.seen))
    if service.before:
        old = figures(service.before)
        keys = [key for key in new | old if old.get(key) != new.get(key)]
        changes = "; ".join(f"{key} {old.get(key, 'none')} → {new.get(key, 'none')}" for key in keys)
        yield "Changed", f"{changes or 'nothing'}, since the history up to {phrases.day(service.before.end)}"
