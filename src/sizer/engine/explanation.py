"""`--explain`: why a fleet is what it is, from the answer down. `working.py` has every step."""

from collections.abc import Iterable, Iterator

from sizer.engine import usage
from sizer.engine.duty import Duty
from sizer.engine.requirements import Requirements
from sizer.engine.rules.reconnect import RECONNECT
from sizer.engine.search import Search
from sizer.engine.wording import describe_choice, describe_fleet, describe_limit
from sizer.engine.working import CaseWorking, draw_lines
from sizer.formula.parser import Formula, Let
from sizer.formula.scope import Definition
from sizer.model.figures import Evidence, Figure
from sizer.model.fleet import Fleet
from sizer.model.inputs import Input
from sizer.model.role import Role
from sizer.quantity import display, times
from sizer.results.plan import Reason


def explanation_of(
    duty: Duty, fleet: Fleet, cases: list[Requirements], *, found: Search, chance: float | None
) -> list[Reason]:
    """`cases` are those at which some rule is busiest."""
    pin = duty.service.pin(duty.role.name)
    claims, binding = usage.claims(duty, fleet, pin), usage.binding(duty, fleet, pin)
    # Where a floor sets the count, the rule that comes nearest is the one worth showing.
    lead = next(
        (claim for claim in claims if any(need.name == claim.rule for need in claim.requirements.needs)), binding
    )
    leading = CaseWorking(lead.requirements, fleet)
    moments = usage.by_scenario(duty, fleet)[lead.requirements.case.name]
    in_order = [leading, *(CaseWorking(case, fleet) for case in cases if case is not lead.requirements)]
    why = [_count(binding, fleet), describe_choice(duty, fleet, found), *(draw_lines(duty, chance) if chance else [])]
    reasons = [
        Reason("fleet", f"Why {describe_fleet(fleet)}", why),
        Reason("binding", _heading(lead, binding), list(_arithmetic(lead.rule, leading, duty.role))),
        Reason("rules", "Other rules", list(_other_rules(duty.role, moments, fleet, lead))),
        Reason("scenarios", "Other scenarios", list(_other_scenarios(claims, lead))),
        *_figures(_sizing_formulas(duty, fleet), in_order),
    ]
    return [reason for reason in reasons if reason.lines]


def _count(binding: usage.Binding, fleet: Fleet) -> str:
    failure, bounds = binding.requirements.failure, binding.requirements.bounds
    floors = (bound for bound in bounds if bound.rule == binding.rule and isinstance(bound.asked_by, str))
    if binding.rule == "pin":
        cause = f"{fleet.nodes:,} nodes are pinned, where {binding.nodes:,} would do"
    elif floor := next((bound for bound in floors if bound.resource in ("nodes", "survivors")), None):
        cause = describe_limit(floor)
    else:
        asker = "the load" if binding.rule == "zones" else binding.rule
        spares = " with the spares" if failure.survivors(fleet.nodes) < fleet.nodes else ""
        cause = f"{asker} takes {display.counted(binding.nodes, 'node')}{spares}"
    if binding.rule != "pin" and binding.nodes < fleet.nodes == failure.across_zones(binding.nodes):
        cause += f", rounded up to fill {failure.zones} zones"
    return f"{cause}; survivors: {failure.arithmetic(fleet.nodes)}"


def _heading(lead: usage.Binding, binding: usage.Binding) -> str:
    case = lead.requirements.case
    what = f"{lead.rule} binds" if lead.rule == binding.rule else f"{lead.rule} is the busiest rule"
    scenario = f" in {case.name}" if case.name else ""
    return what + scenario + (f", at the peak of {times.shown(case.moment)}" if case.moment else "")


def _arithmetic(name: str, case: CaseWorking, role: Role) -> Iterator[str]:
    """The rule's own lines, and then whatever it names that was itself worked out."""
    for need in case.requirements.needs:
        if need.name == name:
            yield from need.working(case.fleet, case.scope)
    named = list(_under(formula for rule in role.rules if rule.name == name for formula in rule.formulas.values()))
    values = {definition: value for definition, key, value in case.scope.worked_out() if key is None and value}
    for definition in filter(values.__contains__, named):
        if isinstance(definition, Let):
            yield f"{definition.name} = {' = '.join(definition.formula.working(case.scope))}"
        elif isinstance(definition, Input) and (line := case.input_line(definition, values[definition])).count("="):
            yield f"{definition.name} = {line}"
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


def _other_rules(role: Role, moments: list[Requirements], fleet: Fleet, lead: usage.Binding) -> Iterator[str]:
    busiest = usage.busiest(moments, fleet)
    if (reconnects := lead.requirements.reconnects) and RECONNECT not in busiest:
        busiest[RECONNECT] = reconnects, lead.requirements
    for name in (*(rule.name for rule in role.rules), RECONNECT):
        if name in busiest and name != lead.rule:
            need, requirements = busiest[name]
            if summary := need.summary(fleet, requirements.fleet_scope(fleet)):
                yield f"{name}: {summary}"


def _other_scenarios(claims: list[usage.Binding], lead: usage.Binding) -> Iterator[str]:
    seen = {lead.requirements.case.name}
    for claim in claims:
        if (scenario := claim.requirements.case.name) not in seen:
            seen.add(scenario)
            yield f"{scenario}: {claim.rule} takes {display.counted(claim.nodes, 'node')}"


def _sizing_formulas(duty: Duty, fleet: Fleet) -> Iterator[Formula | None]:
    """The rules', and those of the limits that the fleet is at. Settings, estimates and warnings size nothing."""
    role, mode, scope = duty.role, duty.mode(fleet.nodes), duty.first.on_any_node.scope
    yield from (formula for rule in role.rules for formula in rule.formulas.values())
    yield from (limit.formula for limit in role.limits if limit.formula.number(scope) == getattr(fleet, limit.resource))
    yield from (mode and mode.up_to, role.planned_memory)


def _figures(formulas: Iterable[Formula | None], cases: list[CaseWorking]) -> list[Reason]:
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
