"""`--explain`: why a fleet is what it is, from the answer down. `calculation.py` has every step."""

from collections.abc import Iterable, Iterator

from sizer.engine import usage
from sizer.engine.case import Requirements
from sizer.engine.judge import Judge
from sizer.engine.rules.need import Need
from sizer.engine.rules.reconnect import RECONNECT
from sizer.engine.search import Search
from sizer.engine.usage import NodeClaim
from sizer.explain.calculation import CaseCalculation, chance_lines
from sizer.explain.fleets import describe_choice, describe_fleet, describe_limit
from sizer.model.figures import Evidence, Figure
from sizer.model.fleet import Fleet
from sizer.model.formula.parser import Formula, Let
from sizer.model.formula.scope import Definition
from sizer.model.inputs import Input
from sizer.model.role import Role
from sizer.quantity import display, times
from sizer.results import Reason


def explanation_of(
    judge: Judge, fleet: Fleet, cases: list[Requirements], found: Search, chance: float | None
) -> list[Reason]:
    """`cases` are those at which some rule is busiest."""
    claims, bottleneck = usage.node_claims(judge, fleet), usage.bottleneck(judge, fleet)
    # Where a floor sets the count, the rule that comes nearest is the one worth showing.
    lead = next(
        (claim for claim in claims if any(need.name == claim.rule for need in claim.requirements.needs)), bottleneck
    )
    leading = CaseCalculation(lead.requirements, fleet)
    peaks = usage.by_scenario(judge, fleet)[lead.requirements.case.scenario]
    in_order = [leading, *(CaseCalculation(case, fleet) for case in cases if case is not lead.requirements)]
    why = [
        _count(bottleneck, fleet),
        describe_choice(judge, fleet, found),
        *(chance_lines(judge, chance) if chance else []),
    ]
    reasons = [
        Reason("fleet", f"Why {describe_fleet(fleet)}", why),
        Reason("binding", _heading(lead, bottleneck), list(_arithmetic(lead.rule, leading, judge.role))),
        Reason("rules", "Other rules", list(_other_rules(judge.role, peaks, fleet, lead))),
        Reason("scenarios", "Other scenarios", list(_other_scenarios(claims, lead))),
        *_figures(_sizing_formulas(judge, fleet), in_order),
    ]
    return [reason for reason in reasons if reason.lines]


def _count(bottleneck: NodeClaim, fleet: Fleet) -> str:
    model, bounds = bottleneck.requirements.case.failure_model, bottleneck.requirements.bounds
    floors = (bound for bound in bounds if bound.rule == bottleneck.rule and not isinstance(bound.source, Need))
    if bottleneck.rule == "pin":
        cause = f"{fleet.nodes:,} nodes are pinned, where {bottleneck.nodes:,} would do"
    elif floor := next((bound for bound in floors if bound.resource in ("nodes", "survivors")), None):
        cause = describe_limit(floor)
    else:
        asker = "the load" if bottleneck.rule == "zones" else bottleneck.rule
        spares = " with the spares" if model.survivors(fleet.nodes) < fleet.nodes else ""
        cause = f"{asker} takes {display.counted(bottleneck.nodes, 'node')}{spares}"
    if bottleneck.rule != "pin" and bottleneck.nodes < fleet.nodes == model.across_zones(bottleneck.nodes):
        cause += f", rounded up to fill {model.zones} zones"
    return f"{cause}; survivors: {model.arithmetic(fleet.nodes)}"


def _heading(lead: NodeClaim, bottleneck: NodeClaim) -> str:
    case = lead.requirements.case
    what = f"{lead.rule} binds" if lead.rule == bottleneck.rule else f"{lead.rule} is the busiest rule"
    scenario = f" in {case.scenario}" if case.scenario else ""
    return what + scenario + (f", at the peak of {times.shown(case.peak_at)}" if case.peak_at else "")


def _arithmetic(name: str, case: CaseCalculation, role: Role) -> Iterator[str]:
    """The rule's own lines, and then whatever it names that was itself worked out."""
    for need in case.requirements.needs:
        if need.name == name:
            yield from need.calculation(case.fleet, case.scope)
    named = list(_under(formula for rule in role.rules if rule.name == name for formula in rule.formulas.values()))
    values = {definition: value for definition, key, value in case.scope.worked_out() if key is None and value}
    for definition in filter(values.__contains__, named):
        if isinstance(definition, Let):
            yield f"{definition.name} = {' = '.join(definition.formula.working(case.scope))}"
        elif isinstance(definition, Input) and case.is_multiplied(definition):
            yield f"{definition.name} = {case.input_line(definition, values[definition])}"
    for step in reversed(case.derivations({definition.name for definition in named if isinstance(definition, Input)})):
        yield f"{step.name} = {' '.join(step.lines)}"


def _under(formulas: Iterable[Formula | None]) -> dict[Definition, None]:
    """All that these formulas name, and what those name in turn."""
    found: dict[Definition, None] = {}
    pending = [definition for formula in formulas if formula for definition in formula.named]
    for definition in pending:
        if definition not in found:
            found[definition] = None
            if isinstance(definition, Let):
                pending += definition.formula.named
            elif isinstance(definition, Figure):
                pending += [name for row in definition.rows.values() if row.formula for name in row.formula.named]
    return found


def _other_rules(role: Role, peaks: list[Requirements], fleet: Fleet, lead: NodeClaim) -> Iterator[str]:
    busiest = usage.busiest(peaks, fleet)
    if (reconnects := lead.requirements.reconnects) and RECONNECT not in busiest:
        busiest[RECONNECT] = reconnects, lead.requirements
    for name in (*(rule.name for rule in role.rules), RECONNECT):
        if name in busiest and name != lead.rule and (summary := busiest[name][0].summary(fleet)):
            yield f"{name}: {summary}"


def _other_scenarios(claims: list[NodeClaim], lead: NodeClaim) -> Iterator[str]:
    seen = {lead.requirements.case.scenario}
    for claim in claims:
        if (scenario := claim.requirements.case.scenario) not in seen:
            seen.add(scenario)
            yield f"{scenario}: {claim.rule} takes {display.counted(claim.nodes, 'node')}"


def _sizing_formulas(judge: Judge, fleet: Fleet) -> Iterator[Formula | None]:
    """The rules', and those of the limits that the fleet is at. Settings, estimates and warnings size nothing."""
    role, mode, scope = judge.role, judge.scale_out_mode(fleet.nodes), judge.cases[0].scope
    yield from (formula for rule in role.rules for formula in rule.formulas.values())
    yield from (limit.formula for limit in role.limits if limit.formula.number(scope) == getattr(fleet, limit.resource))
    yield from (mode and mode.up_to, role.planned_memory)


def _figures(formulas: Iterable[Formula | None], cases: list[CaseCalculation]) -> list[Reason]:
    """Each once, by its document and then its section."""
    sizing = _under(formulas)
    cited: dict[str, tuple[str, Evidence]] = {}
    for case in cases:
        for label, value, evidence in case.figures_used(sizing):
            cited.setdefault(label, (value, evidence))
    documents: dict[str, dict[str, list[str]]] = {}
    for label, (value, evidence) in cited.items():
        heading = f"Figures, {evidence.grade}" + (f": {evidence.source.title}" if evidence.source else "")
        where = evidence.section if evidence.source else evidence.note
        documents.setdefault(heading, {}).setdefault(where or "", []).append(f"{label} {value}")
    return [
        Reason(
            "figures",
            heading,
            ["; ".join(found) + (f" ({where})" if where else "") for where, found in sections.items()],
        )
        for heading, sections in documents.items()
    ]
