"""Wording that the formats for people share. It returns plain text: each format does its own escaping."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from sizer.formats import phrases
from sizer.quantity import display, times
from sizer.quantity.units import DURATION, GIB, MIB
from sizer.results import (
    FAILING_WARNINGS,
    Cause,
    Check,
    Constraint,
    Diff,
    Failure,
    FleetSize,
    InputUsed,
    JudgedFleet,
    Load,
    Notice,
    Noticed,
    ObservedSummary,
    Plan,
    Reconnect,
    RoleDiff,
    RolePlan,
    ServiceCheck,
    ServicePlan,
    Step,
    Totals,
    Verdict,
    WorkloadCheck,
)

LOST = {"none": "nothing lost", "node": "one node lost", "zone": "one zone lost", "zone+node": "a zone and a node lost"}
_NEARLY_IDLE = 0.05
_WORTH_NAMING = 0.05
_HA = {"active-active": "active/active", "active-standby": "active/standby"}
_SURVIVES = {
    "none": "survives no failure",
    "node": "survives losing a node",
    "zone": "survives losing a zone",
    "zone+node": "survives losing a zone and a node",
}


def share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def money(cost: float | None) -> str:
    return "no price" if cost is None else f"{cost:,.2f}"


def monthly(cost: float | None) -> str:
    return money(cost) + ("" if cost is None else " a month")


def memory(mib: float) -> str:
    return display.memory(mib * MIB)


def shape(size: FleetSize) -> str:
    text = f"{display.digits(size.vcpu)} vCPU, {memory(size.memory_mib)}"
    return f"{size.machine} ({text})" if size.machine else text


def fleet(size: FleetSize | None, *, with_mode: bool = True) -> str:
    if size is None:
        return "none"
    mode = f", {size.scale_out_label} scale-out" if with_mode and size.scale_out else ""
    return f"{size.nodes:,} × {shape(size)}{mode}"


def judged(size: JudgedFleet | None) -> str:
    disk = f", {display.digits(size.disk_gb)} GB disk" if size and size.disk_gb is not None else ""
    ha = f", {_HA[size.ha]}" if size and size.ha else ""
    return fleet(size, with_mode=False) + disk + ha + _placement(size.zones if size else None)


def _placement(zones: int | dict[str, int] | None) -> str:
    if isinstance(zones, dict):
        return f", in zones {', '.join(f'{zone}: {nodes:,}' for zone, nodes in zones.items())}"
    if zones is None:
        return ""
    return ", in one zone" if zones == 1 else f", spread evenly over {zones:,} zones"


def reconnect(found: Reconnect | None) -> str:
    """Empty where there is nothing to say."""
    if found is None:
        return ""
    clients = display.counted(math.ceil(found.clients), "client")
    where = f" (in {found.scenario})" if found.scenario else ""
    if found.seconds is None:
        return f"{clients} lost, and no room for them to come back{where}"
    return f"{clients} back in {display.digits(found.seconds, 15)} s{where}"


def chance(value: float | None) -> str:
    return "" if value is None else display.chance(value)


def chance_change(role: RoleDiff) -> str:
    before, after = chance(role.chance_before), chance(role.chance_after)
    return after if before == after else f"{before or 'no range'} → {after or 'no range'}"


def measure_first(spread: list[Cause] | None) -> str:
    """The ranges that cause most of the spread. Empty where none causes any."""
    if not spread:
        return ""
    first, *others = spread
    then = [f"{cause.path} {share(cause.share)}" for cause in others[:2] if cause.share >= _WORTH_NAMING]
    return f"{first.path} ({first.range}) causes {share(first.share)} of the spread" + (
        f"; then {', '.join(then)}" if then else ""
    )


def odds(role: RolePlan) -> dict[str, str]:
    """What goes under a fleet that was planned from ranges, by its label."""
    if role.chance is None:
        return {}

    def brief(size: FleetSize | None) -> str:
        if size is None:
            return "nothing fits"
        return display.counted(size.nodes, "node") if shape(size) == shape(role) else fleet(size, with_mode=False)

    fleets = [f"{percent}: {brief(size)}" for percent, size in (role.by_confidence or {}).items()]
    lines = {
        "chance": f"{chance(role.chance)} that it holds",
        "to be sure": "; ".join(fleets),
        "measure first": measure_first(role.spread),
    }
    return {label: text for label, text in lines.items() if text}


def alternatives(role: RolePlan) -> list[str]:
    """Leaves out a fleet that is only a bigger copy of the chosen one."""

    def brief(size: FleetSize) -> str:
        cost = None if size.monthly_cost is None else money(size.monthly_cost)
        aside = ", ".join(filter(None, (size.scale_out_label if size.nodes > 1 else None, cost)))
        text = f"{size.nodes:,} × {size.machine or f'{display.digits(size.vcpu)} vCPU'}"
        return f"{text} ({aside})" if aside else text

    def is_smaller_somehow(size: FleetSize) -> bool:
        return size.nodes < role.nodes or size.vcpu < role.vcpu or size.memory_mib < role.memory_mib

    return [brief(other) for other in role.alternatives if other.machine or is_smaller_somehow(other)]


def fleet_facts(role: RolePlan, *, is_priced: bool) -> list[str]:
    """What goes under a planned fleet's name."""
    facts = [
        f"the load needs {role.required.vcpu:,.1f} vCPU" if role.required.vcpu else "",
        f"{role.nodes_per_zone:,} in each zone" if role.nodes_per_zone not in (None, role.nodes) else "",
        f"1 active and {role.nodes - 1:,} standing by" if role.ha == "active-standby" else "",
        f"{role.disk_gb:,} GB of disk each" if role.disk_gb else "",
        monthly(role.monthly_cost) if is_priced else "",
        f"sized by {bound_by(role)}" if role.scenarios or role.bound_by not in role.constraints else "",
    ]
    return [fact for fact in facts if fact]


def planned_roles(plan: Plan) -> list[tuple[str, str, RolePlan]]:
    """Each role, after its service's name and its own."""
    return [(name, key, role) for name, service in plan.services.items() for key, role in service.roles.items()]


def policy(service: ServicePlan) -> str:
    used = service.policy
    zones = f", {used.zones} zones" if used.zones > 1 else ""
    growth = f", {display.digits(service.growth_factor, 3)} × today's load {_at_month(service)}"
    busy = f"up to {display.percent(round(used.max_utilization, 6))} busy"
    standby = f", {_HA[used.ha]}" if used.ha == "active-standby" else ""
    deadline = f", clients back within {display.digits(used.reconnect_within)} s" if used.reconnect_within else ""
    sure = f", {display.percent(round(used.confidence, 6))} sure" if used.confidence else ""
    grown = (
        (growth + (" at the median" if sure and not service.growth_is_observed else ""))
        if service.growth_factor != 1
        else ""
    )
    return f"{busy}{zones}{standby}, {_SURVIVES[used.survive]}{deadline}{sure}{grown}"


def _at_month(service: ServicePlan) -> str:
    if service.start:
        return f"by {times.month_name(times.month_after(service.start, service.month))}"
    return f"at month {service.month}"


def product(service: ServicePlan) -> str:
    dated = "undated figures" if service.profile_years == "undated" else f"figures from {service.profile_years}"
    return f"{service.profile_title}, {dated}"


def span_seen(seen: ObservedSummary) -> str:
    seconds = times.seconds_between(seen.start, seen.end) + seen.step_seconds
    length, step = (display.amount(round(span), DURATION, 3) for span in (seconds, seen.step_seconds))
    return f"{length} of {seen.source}, {seen.start[:10]} to {seen.end[:10]}, in steps of {step}"


def peak(constraints: dict[str, Constraint]) -> float | None:
    """The busiest rule's utilization after the failure."""
    return max(filter(None, (rule.utilization_after_failure for rule in constraints.values())), default=None)


def without_idle(constraints: Mapping[str, Constraint], binds: str | None) -> tuple[dict[str, Constraint], str]:
    """The rules to show, and one line for those that are nearly idle. The busiest is always shown."""
    shares = {name: rule.utilization_after_failure for name, rule in constraints.items() if not rule.detail}
    busiest = max(shares, key=lambda name: shares[name] or 0, default=None)
    idle = [
        name
        for name, after in shares.items()
        if after is not None and after < _NEARLY_IDLE and name not in (binds, busiest)
    ]
    line = f"under {share(_NEARLY_IDLE)} busy: {', '.join(idle)}" if idle else ""
    return {name: rule for name, rule in constraints.items() if name not in idle}, line


def busiest(constraints: Mapping[str, Constraint]) -> str:
    """The busiest rule, before the failure and after it."""
    shares = {name: rule for name, rule in constraints.items() if rule.utilization is not None}
    if not shares:
        return ""
    name, rule = max(shares.items(), key=lambda entry: entry[1].utilization or 0)
    after = "no node left" if rule.utilization_after_failure is None else share(rule.utilization_after_failure)
    return f"{name} {share(rule.utilization)}, and {after} after the failure"


def with_cost(text: str, size: FleetSize | None) -> str:
    return text if size is None or size.monthly_cost is None else f"{text}, {monthly(size.monthly_cost)}"


def bound_by(role: RolePlan) -> str:
    return role.bound_by + (f" in {role.bound_by_scenario}" if role.bound_by_scenario else "")


def totals(total: Totals) -> str:
    size = f"{display.digits(round(total.memory_mib * MIB / GIB, 1))} GiB"
    cost = "" if total.monthly_cost is None else f", {monthly(total.monthly_cost)}"
    return f"{display.counted(total.nodes, 'node')}, {display.digits(total.vcpu)} vCPU, {size}{cost}"


def is_priced(plan: Plan) -> bool:
    return any(role.monthly_cost is not None for service in plan.services.values() for role in service.roles.values())


def estimates(role: RolePlan) -> str:
    parts = []
    for name, estimate in role.estimates.items():
        space = "" if estimate.unit in ("", "%") else " "
        parts.append(f"{name.replace('_', ' ')} {display.digits(estimate.value)}{space}{estimate.unit}")
    return ", ".join(parts)


def remark(said: Notice) -> str:
    return f"{said.message} [{said.code}]"


def evidence(step: Step) -> str:
    source = f": {step.source}" if step.source else ""
    return f"{step.grade}{source}{f' (profile {step.profile})' if step.profile else ''}" if step.grade else ""


def holds(verdict: Verdict) -> str:
    if verdict.max_scale is None:
        return "no demand limits it"
    if not verdict.max_scale:
        return "holds no load as it stands"
    scenario = f" (bound by {verdict.bound_by_scenario})" if verdict.bound_by_scenario else ""
    return f"holds {display.digits(verdict.max_scale, 15)} × this load{scenario}"


def room(verdict: Verdict) -> list[str]:
    """What a proposed fleet holds, how surely, and how soon its clients come back."""
    further = {
        "chance": chance(verdict.chance) and f"{chance(verdict.chance)} that it holds",
        "measure first": measure_first(verdict.spread),
        "reconnect": reconnect(verdict.reconnect),
    }
    return [holds(verdict), *(f"{label}: {text}" for label, text in further.items() if text)]


def assumed(verdict: Verdict) -> list[str]:
    return [f"assumed: {remark(assumption)}" for assumption in verdict.assumed]


class Notes:
    """A note that several services have is said once, for the whole workload."""

    def __init__(self, services: Iterable[tuple[str, Noticed]]) -> None:
        listed = list(services)
        self._whose: dict[str, list[str]] = {}
        for name, service in listed:
            for message in dict.fromkeys(note.message for note in service.notes):
                self._whose.setdefault(message, []).append(name)
        self.shared = [
            message if len(names) == len(listed) else f"for {display.listed(names)}: {message}"
            for message, names in self._whose.items()
            if len(names) > 1
        ]

    def own(self, service: Noticed) -> list[str]:
        return [
            message
            for message in dict.fromkeys(note.message for note in service.notes)
            if len(self._whose[message]) == 1
        ]


def reconnect_change(role: RoleDiff) -> str:
    before, after = reconnect(role.reconnect_before), reconnect(role.reconnect_after)
    return after if before == after else f"{before or 'none'} → {after or 'none'}"


def failure(found: Failure) -> str:
    return f"{found.constraint}{f' in {found.scenario}' if found.scenario else ''}: {found.message}"


def change(verdict: Verdict) -> str:
    if verdict.smallest_change is None:
        return "no change of count or size would pass"
    return f"would pass: {judged(verdict.smallest_change)}"


def why_it_fails(verdict: Verdict) -> list[str]:
    lines = [*map(failure, verdict.failures)]
    codes = list(dict.fromkeys(found.constraint for found in verdict.failures))
    if any(code not in FAILING_WARNINGS for code in codes):
        lines.append(change(verdict))
    if warned := [code for code in codes if code in FAILING_WARNINGS]:
        lines.append(f"remove the cause, or give the service `accept: [{', '.join(warned)}]`")
    return lines


class Checked(NamedTuple):
    """A service of a check, with its workload."""

    workload: WorkloadCheck
    name: str
    service: ServiceCheck


def checked_services(result: Check) -> list[Checked]:
    return [
        Checked(workload, name, service) for workload in result.workloads for name, service in workload.services.items()
    ]


def check_summary(result: Check) -> str:
    services = [checked.service for checked in checked_services(result)]
    verdicts = [verdict.ok for service in services for verdict in service.roles.values()]
    text = f"{sum(verdicts):,} of {display.counted(len(verdicts), 'role')} passed"
    if refused := sum(len(service.unaccepted) for service in services if result.strict):
        text += f", and --strict refuses {display.counted(refused, 'warning')}"
    if outdated := sum(bool(service.outdated) for service in services):
        text += f", and --max-age refuses the history of {display.counted(outdated, 'service')}"
    if assumed := sum(len(verdict.assumed) for service in services for verdict in service.roles.values()):
        count = display.counted(assumed, "assumption")
        if result.assume_nothing:
            text += f", and --assume-nothing refuses {count}"
        elif result.ok:
            text += f", on {count}"
    return f"{'PASS' if result.ok else 'FAIL'}: {text}"


def disruptions(result: Diff) -> Iterator[str]:
    """The changes that do more than add or remove nodes."""
    for name, service in result.services.items():
        for role_name, role in service.roles.items():
            yield from _disruptions(f"{name}.{role_name}", role)
            if role.ha_changed:
                ha = service.inputs["policy.ha"]
                yield f"{name}.{role_name} changes from {ha.before} to {ha.after}: failover works differently"


def _disruptions(name: str, role: RoleDiff) -> Iterator[str]:
    if role.before and role.after and role.shape_changed:
        effect = role.on_resize or "every node is replaced"
        yield f"{name} changes shape from {shape(role.before)} to {shape(role.after)}: {effect}"
    if role.before and role.after and role.scale_out_changed:
        modes = f"from {role.before.scale_out} to {role.after.scale_out}"
        yield f"{name} changes scale-out mode {modes}: the network changes"


def increase(result: Diff) -> str:
    text = f"vCPU {result.increase['vcpu']:+.1%}, memory {result.increase['memory_mib']:+.1%}"
    limits = {"increase": result.max_increase, "decrease": result.max_decrease}
    said = []
    for direction, limit in limits.items():
        if limit is not None:
            is_over = any((result.increase[key] > 0) == (direction == "increase") for key in result.exceeded)
            said.append(
                f"{'FAIL, over' if is_over else 'within'} the limit of {display.percent(round(limit, 6))} {direction}"
            )
    return f"{text}: {'; '.join(said)}" if said else text


def load_lines(service: ServicePlan | ServiceCheck) -> list[tuple[str, str]]:
    """Each is a label and its text. Of the scenarios, only those that bind some role are shown."""
    if service.load is None:
        return []
    binding = {role.bound_by_scenario for role in service.roles.values()}
    return list(_lines(service.load, service.observed, binding))


def _lines(load: Load, seen: ObservedSummary | None, binding: Collection[str | None]) -> Iterator[tuple[str, str]]:
    if typed := [_sized(name, used) for name, used in load.inputs.items() if used.origin == "typed"]:
        yield "typed", "; ".join(typed)
    for name, used in load.inputs.items():
        if used.origin == "observed" and seen:
            grown = "its peak" if used.value == used.today else f"grown from its peak of {used.today}"
            yield "observed", f"{name} {used.value}, {grown} on {times.shown(seen.peaks[name].at)}"
        elif used.origin != "typed":
            yield used.origin, f"{_sized(name, used)}, from {(used.written or '').removeprefix('=')}"
    if seen:
        yield "history", phrases.span_seen(seen)
    for scenario, inputs in load.scenarios.items():
        if scenario in binding:
            yield "scenario", f"in {scenario}, {'; '.join(f'{name} {used.value}' for name, used in inputs.items())}"
    if load.left_out:
        yield "left out", f"{', '.join(load.left_out)}, which count{'s' if len(load.left_out) == 1 else ''} as zero"


def _sized(name: str, used: InputUsed) -> str:
    return f"{name} {used.value}" + ("" if used.value == used.today else f" ({used.today} today)")
