"""`--explain`: the steps that led to a fleet, read back from the scopes that worked them out."""

from collections.abc import Iterator

from sizer.engine.cases import Case, growth_factor
from sizer.engine.reasons import describe_fleet, describe_rejection, describe_tier, in_words
from sizer.engine.requirements import Bound, Load, Requirements, RoleDemand, TierRow, holds
from sizer.engine.search import BALANCED_PERCENT, Search, least_nodes
from sizer.formula.parser import Formula, Let
from sizer.formula.scope import Scope
from sizer.profile.figures import Evidence, Figure
from sizer.profile.inputs import Input
from sizer.profile.model import Rule
from sizer.quantity import display
from sizer.quantity.units import GB, SIZE, Number
from sizer.results.plan import Step
from sizer.workload.model import Fleet, Pin

_SHAPES_LISTED = 8
_CHOICES = {
    "balanced": f"the fewest nodes within {BALANCED_PERCENT - 100}% of the least total vCPU",
    "vcpu": "the least total vCPU",
    "nodes": "the fewest nodes",
    "cost": "the least monthly cost",
}
_LOSSES = {
    "none": "{nodes:,}, with no failure to survive",
    "node": "{nodes:,} − 1 = {left:,}",
    "zone": "{nodes:,} − ceil({nodes:,} ÷ {zones}) = {left:,}",
    "zone+node": "{nodes:,} − ceil({nodes:,} ÷ {zones}) − 1 = {left:,}",
}


def working_of(
    demand: RoleDemand, fleet: Fleet, scopes: dict[Requirements, Scope], found: Search, pin: Pin
) -> list[Step]:
    steps = []
    for needs, scope in scopes.items():
        case = needs.demand.case
        # Rules first: showing them reads the last few figures into the scope.
        rules = [Step(case.name, "rule", name, lines) for name, lines in _rules(needs, fleet, scope).items()]
        limits = [_limit(bound) for bound in needs.bounds if isinstance(bound.reason, str)]
        rules.append(Step(case.name, "fleet", "limits", limits))
        outputs = [
            Step(case.name, "output", each.name, _equations(each.formula, scope))
            for each in (*demand.role.settings, *demand.role.estimates)
            if holds(each.when, scope)
        ]
        named = sorted(_named(scope, case), key=lambda step: ("input", "figure", "formula").index(step.kind))
        tiers = [_cited(case, each.tiers.name, each.tiers.lines, each.tiers.evidence) for each in needs.tiers]
        steps += [*named, *tiers, *rules, Step(case.name, "fleet", "nodes", _nodes(needs, fleet, pin)), *outputs]
    return [*steps, Step(None, "fleet", "shape", _choice(demand, fleet, found, pin))]


def _equations(formula: Formula, scope: Scope, after: str = "") -> list[str]:
    first, *rest = formula.working(scope)
    lines = [first, *(f"= {line}" for line in rest)]
    return [*lines[:-1], lines[-1] + after]


def _cited(case: Case, name: str, lines: list[str], evidence: Evidence) -> Step:
    lines = [*lines, evidence.note] if evidence.note else lines
    return Step(case.name, "figure", name, lines, evidence.grade, evidence.citation or None, evidence.profile)


def _named(scope: Scope, case: Case) -> Iterator[Step]:
    for known in scope.known:
        for (definition, key), value in list(known.items()):
            if isinstance(definition, Input) and key is None and (value or not definition.is_demand):
                yield _input(definition, value, scope, case)
            elif isinstance(definition, Figure):
                yield _figure(definition, key, value, scope, case)
            elif isinstance(definition, Let):
                yield Step(case.name, "formula", definition.name, _equations(definition.formula, scope))


def _input(each: Input, value: object, scope: Scope, case: Case) -> Step:
    text = each.show(value)
    if each.name not in case.inputs:
        if each.link(scope):
            return Step(case.name, "input", each.name, [f"{text}, the machine's baseline"])
        grade = "assumed" if each.spec.assumed else None
        return Step(case.name, "input", each.name, [f"{text}, by default"], grade)
    scenario = case.scenario
    if each.is_demand and value != (today := scenario.inputs[each.name]):
        parts = [each.show(today)]
        if (growth := growth_factor(scenario.growth.rate, case.month)) != 1:
            period = display.counted(case.month, "month")
            parts.append(f"{display.digits(growth, 13)} ({display.percent(scenario.growth.rate)} a year, {period})")
        if scenario.scale != 1:
            parts.append(f"{display.digits(scenario.scale)} (scale)")
        text = f"{' × '.join(parts)} = {text}"
    return Step(case.name, "input", each.name, [text])


def _figure(figure: Figure, key: str | None, value: Number, scope: Scope, case: Case) -> Step:
    name = figure.row_name(scope, key)
    row = figure.rows[name]
    reading = figure.read(row, scope)
    lines = [f"the row of {row.same_as}"] if row.same_as else []
    text = f"{figure.show(reading.value)} {row.basis}".strip()
    if row.formula:
        lines += _equations(row.formula, scope)[:-1]
        text = f"= {text}"
    if columns := row.columns:
        if reading.how:
            cells = (f"{figure.show(row.cells[i])} at {columns.heading(columns.at[i])}" for i in reading.columns)
            lines.append(f"{' and '.join(cells)}; {reading.how}:")
        text += f", where {columns.by.text} is {columns.heading(columns.by.value(scope))}"
    if value != reading.value:
        text += f", so {figure.show(value)} per node"
    return _cited(case, f"{figure.name}[{name}]" if name else figure.name, [*lines, text], row.evidence)


def _rules(needs: Requirements, fleet: Fleet, scope: Scope) -> dict[str, list[str]]:
    most_busy = display.percent(needs.demand.policy.max_utilization)
    loads = ((bound.reason, bound.limit) for bound in needs.bounds if isinstance(bound.reason, Load))
    found = {load.rule.name: _load(load, least, most_busy, scope) for load, least in loads}
    found |= {tier.rule.name: _tier(tier, most_busy, scope) for tier in needs.tiers}
    for memory in needs.memories:
        left = needs.demand.survivors(fleet.nodes)
        line = f"{display.amount(memory.on_each(left), SIZE)} on each survivor, of {display.memory(fleet.memory)}"
        if memory.shared:
            own, shared = display.amount(memory.each_node, SIZE), display.amount(memory.shared, SIZE)
            line = f"{own} + {shared} ÷ ({left:,} × {most_busy} × {display.percent(memory.usable)}) = {line}"
        found[memory.rule.name] = [*_parts(memory.rule, scope), line]
    for disk in needs.disks(fleet.memory):
        stored = f"disk ÷ {most_busy}, " if disk.stored else ""
        line = f"{stored}no less than min_disk, in whole GB: {disk.least // GB:,} GB"
        found[disk.rule.name] = [*_parts(disk.rule, scope), line]
    return {rule.name: found[rule.name] for rule in needs.demand.rules if rule.name in found}


def _parts(rule: Rule, scope: Scope) -> list[str]:
    return [f"{key}: {' = '.join(each.working(scope))}" for key, each in rule.formulas.items()]


def _load(load: Load, least: Number, most_busy: str, scope: Scope) -> list[str]:
    lines = _equations(load.rule.formulas["load"], scope, " busy nodes")
    room = most_busy
    if load.idle:
        lines.append(f"idle: {' = '.join(load.rule.formulas['idle'].working(scope))} of each node")
        room = f"({most_busy} − {display.percent(load.idle)})"
    return [*lines, f"{display.digits(load.busy)} ÷ {room}, rounded up, is {display.counted(least, 'survivor')}"]


def _tier(tier: TierRow, most_busy: str, scope: Scope) -> list[str]:
    lines = [*_equations(tier.rule.formulas["demand"], scope), f"÷ {most_busy} = {describe_tier(tier)}: {tier.row}"]
    if tier.beyond:
        ratio = " ÷ ".join(display.amount(each, tier.tiers.dimension) for each in (tier.with_headroom, tier.row.up_to))
        lines.append(f"ceil({tier.row.nodes} × {ratio}) = {tier.nodes:,} nodes")
    return [*lines, f"of which {tier.tiers.spare_nodes} may be lost"]


def _limit(bound: Bound) -> str:
    return (
        f"{bound.rule}: {bound.reason} at {'most' if bound.is_most else 'least'} {in_words(bound.field, bound.limit)}"
    )


def _nodes(needs: Requirements, fleet: Fleet, pin: Pin) -> list[str]:
    policy = needs.demand.policy
    line = f"the rules and the failure to survive take {display.counted(least_nodes([needs], fleet.memory), 'node')}"
    if pin.nodes:
        line += f"; {pin.nodes:,} are pinned"
    elif policy.zones > 1:
        line += f"; the fleet is a multiple of {policy.zones} zones"
    left = needs.demand.survivors(fleet.nodes)
    return [line, "survivors: " + _LOSSES[policy.survive].format(nodes=fleet.nodes, zones=policy.zones, left=left)]


def _choice(demand: RoleDemand, fleet: Fleet, found: Search, pin: Pin) -> list[str]:
    def with_total(each: Fleet) -> str:
        mode = demand.mode(each.nodes)
        avoided = f", {mode.label} (avoided)" if mode and mode.avoid and optimize == "balanced" else ""
        price = each.machine.price if each.machine else None
        cost = "" if price is None else f", {each.nodes:,} × {float(price):,.2f} a month"
        return f"{describe_fleet(each)}: {display.digits(each.nodes * each.vcpu)} vCPU{avoided}{cost}"

    optimize = demand.policy.optimize
    pinned = [field for field, value in pin._asdict().items() if value]
    lines = [f"{optimize} takes {_CHOICES[optimize]}" + (f", with {', '.join(pinned)} pinned" if pinned else "")]
    lines += [f"chosen: {with_total(fleet)}", *(f"also: {with_total(each)}" for each in found.others[:_SHAPES_LISTED])]
    return lines + [describe_rejection(*each) for each in found.rejected[:_SHAPES_LISTED]]
