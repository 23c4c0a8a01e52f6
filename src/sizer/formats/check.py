"""A check for people: each failure with its cause and its fix, and then a line for each role that passes."""

import math
from collections import Counter
from collections.abc import Iterator

from sizer.codes import BY_TABLES, FAILING_WARNINGS
from sizer.errors import Place
from sizer.formats import phrases, pools, remarks
from sizer.formats.blocks import Block, Cell, Detail, Gap, Heading, Items, Table, Text, Title
from sizer.model.policy import Survive
from sizer.model.workload import BASE
from sizer.progress import Item
from sizer.quantity import display
from sizer.results import Check, Failure, JudgedFleet, PoolCheck, ServiceCheck, Verdict

_PER_NODE = ("vcpu", "memory_mib", "disk_gb")


def report(result: Check, detail: Detail) -> Iterator[Block]:
    services = named_services(result)
    verdicts = [
        (f"{name}.{role}", role_verdict) for name, service in services for role, role_verdict in service.roles.items()
    ]
    yield Title("Capacity check")
    yield Text(headline(result), "good" if result.ok else "bad")
    judged: list[tuple[str, Verdict | PoolCheck]] = [*verdicts, *named_pools(result)]
    for title, verdict in judged:
        if verdict.fails_the_run:
            at = verdict.location
            place = ", ".join(filter(None, (str(Place(at.file, at.line)), at.address)))
            yield from (Gap(), Heading(title, place), Items(why_it_fails(verdict)), Gap())
    yield Table.of([_pass(title, verdict) for title, verdict in judged if verdict.ok], ["Chance"])
    yield from (Gap(), Table.of([_known(title, verdict) for title, verdict in judged if verdict.known]), Gap())
    yield from (Text(f"{name}: {service.outdated}", "warning") for name, service in services if service.outdated)
    if detail or len(services) == 1:
        for name, service in services:
            yield from _detail(name, service, detail)
    if len(services) > 1:
        months = ((name, phrases.when(checked.start, checked.month)) for name, checked in services if checked.month)
        if lines := phrases.once(months, len(services)):
            yield Text(f"Checked for the load in {'; '.join(lines)}.")
    assumed = ((title, notice.message) for title, verdict in verdicts for notice in verdict.assumed)
    lines = phrases.once(assumed, len(verdicts))
    for title, pool in named_pools(result):
        if pool.assumed:
            lines.append(f"in {title}, {' and '.join(notice.message for notice in pool.assumed)}")
    if lines:
        yield Text(f"Not verified: {'; '.join(lines)}.", "warning" if result.assume_nothing else "")
    yield from (Text(line) for line in uncovered(result))
    yield from remarks.warnings([*services, *named_pools(result)], without=FAILING_WARNINGS)
    yield from remarks.footer([*services, *named_pools(result)], detail)


def named_services(result: Check) -> list[tuple[str, ServiceCheck]]:
    """A name that several workloads have is given with its file."""
    return _named(
        [(workload.path, name, service) for workload in result.workloads for name, service in workload.services.items()]
    )


def named_pools(result: Check) -> list[tuple[str, PoolCheck]]:
    return _named(
        [
            (workload.path, f"pool {name}", pool)
            for workload in result.workloads
            for name, pool in workload.pools.items()
        ]
    )


def _named(found: list[tuple[str, str, Item]]) -> list[tuple[str, Item]]:
    counts = Counter(name for _, name, _ in found)
    return [(f"{path}:{name}" if counts[name] > 1 else name, service) for path, name, service in found]


def proposed(verdict: Verdict | PoolCheck) -> str:
    return pools.hosts(verdict) if isinstance(verdict, PoolCheck) else phrases.judged(verdict.proposed)


def uncovered(result: Check) -> list[str]:
    return [f"Not covered by any service: {display.listed(result.uncovered, 20)}."] if result.uncovered else []


def headline(result: Check) -> str:
    services = named_services(result)
    verdicts = {f"{name}.{role}": verdict for name, service in services for role, verdict in service.roles.items()}
    known = sum(verdict.known for verdict in verdicts.values()) + sum(pool.known for _, pool in named_pools(result))
    if not known:
        return _outcome(result, verdicts)
    outcome = "PASS: nothing new fails" if result.ok else _outcome(result, verdicts)
    return f"{outcome}. {display.counted(known, 'known failure')} {'is' if known == 1 else 'are'} no worse."


def _outcome(result: Check, verdicts: dict[str, Verdict]) -> str:
    services, hosts = named_services(result), named_pools(result)
    if result.ok:
        who = f"{next(iter(verdicts))} has" if len(verdicts) == 1 else f"all {len(verdicts):,} roles have"
        who = "both roles have" if len(verdicts) == 2 else who
        where = " in each site" if any(workload.sites for workload in result.workloads) else ""
        return f"PASS: {who} enough capacity{where}{_by_tables(services)}{pools.room_for(hosts)}"
    causes = []
    if failing := [title for title, verdict in verdicts.items() if verdict.fails_the_run]:
        is_small = all(0 < (verdicts[title].max_scale or 0) < 1 for title in failing)
        verbs = ("is undersized", "are undersized") if is_small else ("fails", "fail")
        sites = list(dict.fromkeys(one.site for title in failing for one in verdicts[title].failures if one.site))
        where = f" in {' and '.join(sites)}" if sites else ""
        causes.append(f"{display.listed(failing, 3)} {verbs[len(failing) > 1]}{where}")
    if full := [title for title, pool in hosts if pool.fails_the_run]:
        causes.append(f"{display.listed(full, 3)} {'fail' if full[1:] else 'fails'}")
    if refused := sum(len(holder.unaccepted) for _, holder in (*services, *hosts) if result.strict):
        causes.append(f"--strict refuses {display.counted(refused, 'warning')}")
    if outdated := sum(bool(service.outdated) for _, service in services):
        causes.append(f"--max-age refuses the history of {display.counted(outdated, 'service')}")
    assumed = sum(len(verdict.assumed) for verdict in verdicts.values()) + sum(len(pool.assumed) for _, pool in hosts)
    if assumed and result.assume_nothing:
        causes.append(f"--assume-nothing refuses {display.counted(assumed, 'assumption')}")
    return f"FAIL: {', and '.join(causes)}"


def _by_tables(services: list[tuple[str, ServiceCheck]]) -> str:
    """The words that say where a pass rests on a vendor's sizing tables alone, which its benchmark may contradict."""
    names = [name for name, service in services if BY_TABLES in phrases.codes(service.notes)]
    if not names:
        return ""
    if len(names) == len(services):
        return ", by the vendor's tables"
    return f" ({display.listed(names, 3)} by the vendor's tables)"


def why_it_fails(verdict: Verdict | PoolCheck) -> list[str]:
    """Say what runs out, once for each resource and where it is worst, and then the fix."""
    if isinstance(verdict, PoolCheck):
        return pools.why_it_fails(verdict)
    warned = [failure for failure in verdict.failures if failure.constraint in FAILING_WARNINGS]
    short = [failure for failure in verdict.failures if failure not in warned]
    lines: list[str] = []
    for site in dict.fromkeys(failure.site for failure in short):
        lines += map(phrases.failure, _worst_of_each_resource([failure for failure in short if failure.site == site]))
    if verdict.worse:
        lines.append(f"It is worse than in the baseline: {verdict.worse}.")
    if short:
        lines.append(_fix(verdict))
    if verdict.single_point_of_failure:
        lines.append("If it may be down for a while, give the service `policy: {survive: none}` instead.")
    if short and verdict.ignores_autoscaler:
        lines.append("To judge its autoscaler as one, set `policy: {autoscale: {ramp: observed}}` or give a ramp.")
    return [*lines, *remarks.failing_warnings(warned, "service")]


def _fix(verdict: Verdict) -> str:
    old, new = verdict.proposed, verdict.smallest_change
    if new is None:
        return "No change of count or size would pass."
    if old is None:
        return f"Fix: add {phrases.judged(new)}."

    scaling = ", or ".join(filter(None, (_scaling(old, fleet) for fleet in (new, verdict.other_change) if fleet)))
    if old.busiest_host and not new.busiest_host:
        change = _change(old, new, verdict.node_name, scaling)
        spread = f"spread it by host, with {change}" if change else "spread it by host"
        other = verdict.other_change and _change(old, verdict.other_change, verdict.node_name, "")
        return f"Fix: {spread}{f', or {other}' if other else ''}."
    planned = f" Or use the planned {phrases.fleet(verdict.planned)}." if verdict.planned else ""
    return f"Fix: {_change(old, new, verdict.node_name, scaling) or phrases.judged(new)}.{planned}"


def _change(old: JudgedFleet, new: JudgedFleet, node_name: str, scaling: str) -> str:
    has_same_nodes = old.nodes == new.nodes and phrases.node_size(old) == phrases.node_size(new)
    if has_same_nodes and phrases.layout(old) == phrases.layout(new):
        return scaling

    def parts(size: JudgedFleet, memory: str) -> list[str]:
        return [f"{size.nodes:,}", size.machine or "", display.digits(size.vcpu), memory]

    old_memory, new_memory = phrases.memory(old.memory_mib), phrases.memory(new.memory_mib)
    if old_memory and new_memory and old_memory[-3:] != new_memory[-3:]:  # a comparison needs one unit
        old_memory, new_memory = (f"{display.digits(size.memory_mib or 0)} MiB" for size in (old, new))
    nodes, machine, vcpu, memory = (
        f"{before} → {after}" if before and after and before != after else after
        for before, after in zip(parts(old, old_memory), parts(new, new_memory), strict=True)
    )
    size = ", ".join(filter(None, (f"{vcpu} vCPU", memory)))
    size = f"{machine} ({size})" if machine else size
    laid_out = [now for before, now in zip(phrases.layout(old), phrases.layout(new), strict=True) if now != before]
    noun = node_name if new.nodes == 1 else display.plural(node_name)
    fleet = f"{'a maximum of ' if new.autoscale else ''}{nodes} {noun} of {size}"
    return ", ".join(filter(None, [fleet, *laid_out, scaling and f"with {scaling}"]))


def _scaling(old: JudgedFleet, new: JudgedFleet) -> str:
    if not (old.autoscale and new.autoscale):
        return ""
    changes = {
        "minimum": [f"{autoscaling.min_nodes:,}" for autoscaling in (old.autoscale, new.autoscale)],
        "target": [phrases.target(old), phrases.target(new)],
    }
    return " and ".join(f"{name} {before} → {after}" for name, (before, after) in changes.items() if before != after)


def busiest(verdict: Verdict) -> str:
    """The highest utilization after the failure."""
    rules = [rule for rule in verdict.constraints.values() if rule.utilization_after_failure is not None]
    if not (rule := max(rules, key=lambda rule: rule.utilization_after_failure or 0, default=None)):
        return "within the vendor's tier" if verdict.constraints and verdict.ok else ""
    survive = Survive(verdict.survive or "none")
    outage = "" if survive is Survive.NONE else f" with {survive.outage(verdict.what_fails)}"
    scenario = f", in {verdict.bound_by_scenario}" if verdict.bound_by_scenario not in (None, BASE) else ""
    return f"{rule.label} {phrases.share(rule.utilization_after_failure)}{outage}{scenario}"


def _pass(title: str, verdict: Verdict | PoolCheck) -> dict[str, Cell | None]:
    if isinstance(verdict, PoolCheck):
        fleet, used, chance = pools.hosts(verdict), pools.fullest(verdict), None
    else:
        fleet = phrases.fleet(verdict.proposed)
        used, chance = busiest(verdict) if verdict.survive else "no load", phrases.chance(verdict.chance)
    return {"Passes": title, "Fleet": fleet, "Highest utilization": used, "Chance": chance}


def _known(title: str, verdict: Verdict | PoolCheck) -> dict[str, Cell | None]:
    return {"Known failure": title, "Fleet": proposed(verdict), "Cause": why_it_fails(verdict)[0]}


def _detail(name: str, service: ServiceCheck, detail: Detail) -> Iterator[Block]:
    yield Gap()
    load = Table((), list(phrases.load_rows(service)))
    if not detail:
        passing = {role: verdict for role, verdict in service.roles.items() if verdict.ok}
        for role, verdict in passing.items():
            if spare := _spare_capacity(verdict):
                yield Text(spare if len(service.roles) == 1 else f"{name}.{role}: {spare}")
        yield load
        return
    yield from (Heading(name), load)
    for role, verdict in service.roles.items():
        yield from (Gap(), Heading(f"{name}.{role}", phrases.judged(verdict.proposed)))
        yield from (Text(line) for line in room(verdict))
        if verdict.survive:
            yield from (Gap(), phrases.utilization(verdict.constraints, verdict.survive, verdict.what_fails))
        yield from phrases.explanation(verdict.explanation, f"{name}.{role}")
    yield Gap()


def _spare_capacity(verdict: Verdict) -> str:
    if (scale := verdict.max_scale) is None or scale < 1:
        return ""
    return f"It has capacity for {display.digits(math.floor(round(100 * (scale - 1), 6)))}% more load."


def room(verdict: Verdict) -> Iterator[str]:
    """How much more load the fleet can take, how surely, and how soon its clients reconnect."""
    if spare := _spare_capacity(verdict):
        yield spare
    elif scale := verdict.max_scale:
        yield f"Its capacity is {display.digits(math.ceil(round(100 * (1 - scale), 6)))}% short of this load."
    if verdict.chance is not None:
        yield f"Its chance of being enough is {phrases.chance(verdict.chance)}."
    if first := phrases.measure_first(verdict.spread):
        yield f"Measure first: {first}."
    if verdict.reconnect:
        yield phrases.reconnect(verdict.reconnect)


def _worst_of_each_resource(failures: list[Failure]) -> list[Failure]:
    """The largest shortfall of each resource. Rules that lack as many nodes count as one."""
    if any(failure.constraint == "survive" for failure in failures):  # with no node left, every load is short too
        failures = [failure for failure in failures if failure.unit != "survivors" or failure.constraint == "survive"]
    worst: dict[object, Failure] = {}
    for failure in failures:
        resource: object = (failure.constraint, failure.unit == "target_utilization")
        if failure.unit in _PER_NODE:
            resource = (failure.unit, failure.constraint.startswith("limits.max"))
        if resource not in worst or (failure.shortfall or 0) > (worst[resource].shortfall or 0):
            worst[resource] = failure
    by_fix: dict[object, Failure] = {}
    for resource, failure in worst.items():
        lacks_nodes = failure.unit in ("nodes", "survivors") and failure.shortfall
        by_fix.setdefault((failure.unit, failure.shortfall) if lacks_nodes else resource, failure)
    return list(by_fix.values())
