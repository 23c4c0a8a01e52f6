"""A plan for people: the answer as a table, and then only what the reader may have to act on."""

from collections.abc import Iterator
from itertools import groupby

from sizer.codes import FAILING_WARNINGS
from sizer.engine.rules.load import CPU_RULE
from sizer.formats import document, phrases, pools, remarks
from sizer.formats.blocks import AutoscaleChart, Block, Cell, Detail, Gap, Heading, Items, Section, Table, Text, Title
from sizer.model.workload import BASE
from sizer.quantity import display, times
from sizer.results import (
    Constraint,
    CurrentTotals,
    Estimate,
    FleetSize,
    ManagementPlan,
    Notice,
    Plan,
    RolePlan,
    ServicePlan,
    Step,
)

_COLUMNS = (
    "Service",
    "Count",
    "Machine",
    "Each",
    "Disk",
    "CPU target",
    "Scale-out",
    "Limited by",
    "Scenario",
    "Per month",
)
_SECONDARY = ("Scale-out", "Scenario", "Disk", "Limited by", "CPU target", "Machine", "Per month")
_ACTIONS = ("increase", "decrease", "keep")
_LIMITS = {"reconnect": "reconnects", "limits.min_nodes": "product minimum", "survive": "redundancy", "ha": "standby"}


def report(result: Plan, detail: Detail) -> Iterator[Block]:
    services = list(result.services.items())
    roles, today = phrases.titled_roles(result), result.current_totals
    yield Title(f"Capacity plan: {result.name}")
    if today:
        yield from (*_comparison(result, roles), Text(_today(today, roles, result)))
    else:
        yield _fleets(result)
    noun = phrases.noun_of_all(role for _, role in roles)
    is_autoscaled = any(role.autoscale for _, role in roles)
    total = phrases.totals(result.totals, result.currency, noun, is_autoscaled=is_autoscaled)
    yield from phrases.policies(
        result, f"{'Planned' if today else 'Total'}{phrases.every_site(result.sites)}: {total}."
    )
    yield from phrases.management(result) if today else _left_out_of_total(result)
    yield from phrases.about_prices(result)
    if result.pools:
        yield from (*pools.shortages(result.pools), *pools.charts(result.pools))
    yield Section("document", document.sections(result))
    yield from (AutoscaleChart(title, role) for title, role in roles if role.autoscale_replay)
    if detail or len(services) == 1:
        for name, service in services:
            yield Section("engineers", service_detail(name, service, detail, is_alone=len(services) == 1))
    if result.pools and detail:
        yield from pools.explained(result.pools)
    yield from (Gap(), *remarks.warnings(result.noticed), _warnings_of_today(result))
    yield from remarks.footer(result.noticed, detail, remarks.age_of_figures(result.services.values()))
    if detail is Detail.VERBOSE:
        for title, role in roles:
            yield Section("engineers", _every_step(title, role.working or []))


def _fleets(result: Plan) -> Table:
    """Return the answer: a row for each role, for each set of management nodes and for each pool."""
    is_priced = phrases.is_priced(result)
    management = list(phrases.management_sets(result))
    rows = []
    for name, service in result.services.items():
        for key, role in service.roles.items():
            rows.append(_role_row(phrases.full_title(name, key, service.roles), role, is_priced=is_priced))
        rows += [_management_row(name, own) for owner, own in management if owner == name]
    rows += [pools.row(name, pool) for name, pool in result.pools.items()]
    table = Table.of([dict.fromkeys(_COLUMNS) | row for row in rows], _SECONDARY)
    return table.headed(phrases.first_heading(result.sites))


def _role_row(title: str, role: RolePlan, *, is_priced: bool) -> dict[str, Cell | None]:
    rule = role.constraints.get(role.bound_by)
    cost = phrases.money(role.monthly_cost) or ("no price" if is_priced else None)
    return {
        "Service": title,
        "Count": phrases.count(role),
        "Machine": role.machine,
        "Each": phrases.resources(role),
        "Disk": phrases.gigabytes(role.disk_gb),
        "CPU target": phrases.target(role),
        "Scale-out": role.scale_out_label if role.nodes > 1 else None,
        "Limited by": rule.label if rule else _LIMITS.get(role.bound_by, role.bound_by),
        "Scenario": None if role.bound_by_scenario == BASE else role.bound_by_scenario,
        "Per month": None if role.pool and not role.monthly_cost else cost,
    }


def _management_row(service: str, nodes: ManagementPlan) -> dict[str, Cell | None]:
    return {
        "Service": f"{service}: {display.plural(nodes.node_name)}",
        "Count": f"{nodes.nodes:,}",
        "Each": phrases.resources(nodes),
        "Disk": phrases.gigabytes(nodes.disk_gb),
    }


def _left_out_of_total(result: Plan) -> Iterator[Block]:
    """Say that the table's management nodes are not in its total."""
    sets = [own for _, own in phrases.management_sets(result)]
    for is_on_a_pool, ending in ((False, ""), (True, ", but the hosts have room for them")):
        if names := dict.fromkeys(display.plural(own.node_name) for own in sets if bool(own.pool) == is_on_a_pool):
            yield Text(f"The total leaves out the {' and '.join(names)}{ending}.")


def _comparison(result: Plan, roles: list[tuple[str, RolePlan]]) -> Iterator[Block]:
    """Yield the answer beside today's fleets and pools, with the most urgent role first."""
    rows = [_compared(title, role) for title, role in sorted(roles, key=lambda row: _urgency(row[1]))]
    yield Table.of(rows, ("CPU target", "Disk", "Monthly")).headed(phrases.first_heading(result.sites))
    opposite = ((title, f"{text}.") for title, role in roles if (text := phrases.opposite_changes(role)))
    yield from map(Text, phrases.once(opposite, everyone=0))
    if result.pools:
        yield from (Gap(), pools.comparison(result.pools))


def _urgency(role: RolePlan) -> tuple[int, float]:
    """Return a key that sorts the roles that need more first, and then the largest savings."""
    if not (today := role.current):
        return len(_ACTIONS), 0
    change = today.monthly_change
    if change is None or role.pool:
        change = role.average_nodes * role.vcpu - today.average_nodes * today.vcpu if today.action != "keep" else 0
    return _ACTIONS.index(today.action), -abs(change)


def _compared(title: str, role: RolePlan) -> dict[str, Cell | None]:
    today = role.current
    disk, target = phrases.gigabytes(role.disk_gb if role.required.disk_gb else None), phrases.target(role)
    if today and today.disk_gb and disk:
        disk = phrases.change(phrases.gigabytes(today.disk_gb), disk)
    if today:
        target = phrases.change(phrases.target(today), target)

    def fleet(size: FleetSize) -> str:
        are_both_machines = today and today.machine and role.machine
        return f"{phrases.count(size)} × {size.machine if are_both_machines else phrases.node_size(size)}"

    return {
        "Service": title,
        "Today": fleet(today) if today else "unknown",
        "Planned": fleet(role),
        "Disk": disk,
        "CPU target": target,
        "Action": today.action if today else None,
        "Monthly": f"{today.monthly_change:+,.2f}" if today and today.monthly_change else None,
    }


def _today(today: CurrentTotals, roles: list[tuple[str, RolePlan]], result: Plan) -> str:
    currency, known = result.currency, sum(role.current is not None for _, role in roles)
    lead = f"Today, in {known:,} of {len(roles):,} roles" if known < len(roles) else "Today"
    lead += phrases.every_site(result.sites)
    if today.monthly_cost is None or not today.monthly_change:
        is_autoscaled = any(role.current and role.current.autoscale for _, role in roles)
        noun = phrases.noun_of_all(role for _, role in roles if role.current)
        return f"{lead}: {phrases.totals(today, currency, noun, is_autoscaled=is_autoscaled)}."
    before, after = (phrases.money(today.monthly_cost + change, currency) for change in (0, today.monthly_change))
    return f"{lead}: {before} a month, and {after} after the actions ({today.monthly_change:+,.2f})."


def _warnings_of_today(result: Plan) -> Block:
    """Return the warnings that fail today's fleets, and aren't among the plan's own."""
    found = (
        (name, Notice(failure.constraint, failure.message))
        for name, service in result.services.items()
        for role in service.roles.values()
        for failure in (role.current.failures if role.current else ())
        if failure.constraint in FAILING_WARNINGS and all(failure.message != own.message for own in service.warnings)
    )
    return remarks.labelled("Warning (today)", found, len(result.services))


def service_detail(name: str, service: ServicePlan, detail: Detail, *, is_alone: bool) -> Iterator[Block]:
    yield Gap()
    if detail or not is_alone:
        yield Heading(name, f"{service.profile_title}, {service.profile_years}")
    load = list(phrases.load_rows(service))
    if len(service.roles) != 1:
        yield Table((), load)
    for key, role in service.roles.items():
        title = phrases.role_title(name, key, service.roles)
        if len(service.roles) > 1:
            yield from (Gap(), Heading(title))
        yield Table((), [*(load if len(service.roles) == 1 else []), *_facts(role, detail)])
        yield from (Gap(), phrases.utilization(role.constraints, role.survive, role.what_fails))
        if role.reconnect:
            yield Text(phrases.reconnect(role.reconnect), "" if role.reconnect.seconds else "warning")
        yield from phrases.explanation(role.explanation, title)


def _facts(role: RolePlan, detail: Detail) -> Iterator[tuple[str, str]]:
    if role.current and role.current.action == "increase" and role.current.failures:
        yield "Today", phrases.failure(role.current.failures[0])
    for name, rule in role.constraints.items():
        if name == role.bound_by or (name == CPU_RULE and role.bound_by not in role.constraints):
            yield display.capitalized(rule.label), rule.detail or _sum(role, name, rule)
    if scaler := role.autoscale:
        limits = f"from {scaler.min_nodes:,} to {scaler.max_nodes:,}, with a CPU target of {phrases.target(role)}"
        yield "Autoscale", f"{limits}; {display.rough(scaler.average_nodes)} on average"
    elif role.nodes_per_zone not in (None, role.nodes):
        yield "Zones", f"{role.nodes_per_zone:,} in each of {role.nodes // (role.nodes_per_zone or 1):,}"
    if role.disk_gb and role.current and not role.required.disk_gb:  # any other disk is in the table
        yield "Disk", f"{role.disk_gb:,} GB each"
    if role.chance is not None:
        others = (f"{key} takes {_brief(size, role)}" for key, size in (role.by_confidence or {}).items())
        yield "Chance", f"{phrases.chance(role.chance)} that it is enough; {', '.join(others)}"
    if first := phrases.measure_first(role.spread):
        yield "Measure", first
    if detail and role.estimates:
        shown = (_estimate(name, estimate) for name, estimate in role.estimates.items())
        yield "Estimates", ", ".join(shown)
    if detail and (alternatives := [other for other in role.alternatives if _differs(other, role)]):
        yield "Also fits, fixed" if role.autoscale else "Also fits", ", ".join(map(_alternative, alternatives))


def _sum(role: RolePlan, name: str, rule: Constraint) -> str:
    """Go from the bare load to the fleet in one line."""
    busy, limit = rule.busy_nodes or 0, role.max_utilization or 1
    load, unit = busy, display.worth(role.node_name)
    if name == CPU_RULE and role.required.vcpu:
        load, unit = role.required.vcpu, "vCPU"
    text = f"{display.rough(load)} {unit} of load"
    if not role.survivors:
        return text
    has_idle_load = (rule.utilization_after_failure or 0) - busy / role.survivors > 0.001
    if limit < 1 and not has_idle_load:
        text += f" is {display.rough(load / limit)} at {display.percent(round(limit, 6))}"
    if name != role.bound_by:
        return text
    spare = {"active-standby": "standing by", None: "for a quorum"}.get(role.ha, "spare")
    spares = f", plus {role.nodes - role.survivors:,} {spare}" if role.nodes > role.survivors else ""
    return f"{text}: {display.counted(role.survivors, role.node_name)}{spares}"


def _brief(size: FleetSize | None, role: RolePlan) -> str:
    if size is None:
        return "more than fits"
    is_alike = phrases.node_size(size) == phrases.node_size(role)
    return display.counted(size.nodes, role.node_name) if is_alike else phrases.fleet(size)


def _differs(other: FleetSize, role: RolePlan) -> bool:
    """Whether it is more than a bigger copy of the chosen fleet."""
    is_smaller = other.nodes < role.nodes or other.vcpu < role.vcpu
    return is_smaller or (other.memory_mib or 0) < (role.memory_mib or 0) or bool(other.machine)


def _alternative(size: FleetSize) -> str:
    mode = size.scale_out_label if size.nodes > 1 else None
    aside = ", ".join(filter(None, (mode, phrases.money(size.monthly_cost))))
    return f"{phrases.short_fleet(size)} ({aside})" if aside else phrases.short_fleet(size)


def _every_step(title: str, steps: list[Step]) -> Iterator[Block]:
    for (scenario, peak), in_case in groupby(steps, key=lambda step: (step.scenario, step.moment)):
        where = (f", in {scenario}" if scenario else "") + (f", at {times.shown(peak)}" if peak else "")
        yield from (Gap(), Heading(f"Every step for {title}{where}"), Items([*map(_step, in_case)]))


def _step(step: Step) -> str:
    source, profile = f": {step.source}" if step.source else "", f" (profile {step.profile})" if step.profile else ""
    lines = [*step.lines, f"{step.grade}{source}{profile}"] if step.grade else step.lines
    return f"{step.kind} {step.name}: " + "; ".join(lines).replace("; = ", " = ").replace(":; ", ": ")


def _estimate(name: str, estimate: Estimate) -> str:
    gap = "" if estimate.unit == "%" else " "
    return f"{name.replace('_', ' ')} {display.rough(estimate.value)}{gap}{estimate.unit}".strip()
