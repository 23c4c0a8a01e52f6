"""`--explain`: why a fleet is what it is, from the answer down. `calculation.py` has every step."""

from collections.abc import Iterable, Iterator

from sizer.engine import usage
from sizer.engine.case import Requirements
from sizer.engine.judge import Judge
from sizer.engine.rules.load import CPU_RULE, LoadNeed
from sizer.engine.rules.need import NEVER, Need, RuleNeed
from sizer.engine.rules.reconnect import RECONNECT
from sizer.engine.rules.replication import COPIES, QUORUM
from sizer.engine.strategies import RoleOutcome
from sizer.engine.usage import NodeClaim
from sizer.formula.parser import Formula, dependencies
from sizer.model.figures import Evidence
from sizer.model.fleet import Fleet
from sizer.model.inputs import Input
from sizer.model.policy import Survive
from sizer.quantity import display, times
from sizer.quantity.units import DURATION, divide, divide_up, scalar
from sizer.results import Reason
from sizer.roles.calculation import CaseCalculation, chance_lines
from sizer.roles.descriptions import describe_fleet, describe_floors, describe_limit
from sizer.roles.load_terms import load_terms


def explanation_of(judge: Judge, fleet: Fleet, outcome: RoleOutcome | None, chance: float | None) -> list[Reason]:
    """The reasons for a fleet, in an exact judge's numbers. `outcome` is that of a plan, and None for a proposal."""
    claims, bottleneck = usage.node_claims(judge, fleet), usage.bottleneck(judge, fleet)
    # Where a minimum sets the count, the rule that comes nearest is the one worth showing.
    lead = next(
        (claim for claim in claims if any(need.name == claim.rule for need in claim.requirements.needs)), bottleneck
    )
    case = lead.requirements.case
    leading = CaseCalculation(lead.requirements, fleet)
    others = [
        CaseCalculation(in_case, fleet)
        for in_case in usage.busiest_cases(judge, fleet, case)
        if in_case.case is not case
    ]
    rows = list(_hand_calculation(judge, fleet, lead))
    choice: list[str] = []
    if outcome:
        strategy = outcome.strategy.judged_by(judge)
        choice = [*_why_more(bottleneck, lead, fleet), strategy.reason(fleet, outcome.found)]
        choice += describe_floors(strategy, fleet)
    where = (f" for {case.scenario}" if case.scenario else "") + (
        f", at the peak of {times.shown(case.peak_at)}" if case.peak_at else ""
    )
    reasons = [
        Reason("binding", f"Calculation{where}", ["; ".join(filter(None, row)) for row in rows], rows),
        Reason("binding", "Load", list(_derivations(lead.rule, leading))),
        Reason("fleet", f"Why {describe_fleet(fleet)}", [*choice, *(chance_lines(judge, chance) if chance else [])]),
        Reason("fleet", "Autoscaler", list(_autoscaler(judge, fleet, is_planned=outcome is not None))),
        Reason("rules", "Other rules", list(_other_rules(usage.by_scenario(judge, fleet)[case.scenario], fleet, lead))),
        Reason("scenarios", "Other scenarios", list(_other_scenarios(claims, lead))),
        Reason("figures", "Figures", list(_figures(_sizing_formulas(judge, fleet), [leading, *others]))),
    ]
    return [reason for reason in reasons if reason.lines]


def _hand_calculation(judge: Judge, fleet: Fleet, lead: NodeClaim) -> Iterator[list[str]]:
    """Yield the rows of a calculation to check by hand.

    Each row has a label, the arithmetic, its result, and a source or the nodes that it comes to.
    """
    case, node_name = lead.requirements.case, judge.problem.node_name
    need = next((need for need in lead.requirements.needs if need.name == lead.rule), None)
    if not isinstance(need, LoadNeed) or not need.has_load:
        label = need.rule.label if isinstance(need, RuleNeed) else lead.rule
        if need:
            yield [display.capitalized(label), need.summary(fleet), "", ""]
        return
    vcpu = (need.rule.measured_on or fleet).vcpu if need.name == CPU_RULE else None
    unit, size = ("vCPU", vcpu) if vcpu else ("nodes", 1)
    terms = load_terms(need.rule.formulas["load"], need.scope, judge.service.profile, vcpu)
    for label, arithmetic, value, sources in terms:
        yield [display.capitalized(label), arithmetic, f"{display.rough(value)} {unit}", sources]
    if len(terms) > 1:
        yield ["Load", "", f"{display.rough(scalar(need.busy) * size)} {unit}", ""]
    if need.survivors >= NEVER:
        return
    nodes = display.counted(need.survivors, node_name) + (f" of {display.digits(vcpu)} vCPU" if vcpu else "")
    idle = f"less {display.percent(need.idle, 3)} when idle" if need.idle else ""
    needed = f"{display.rough(scalar(divide(need.busy, need.room)) * size)} {unit}"
    yield [f"At {display.percent(need.max_utilization)} utilization", idle, needed, nodes]
    if (model := case.failure_model).during and (model.more_nodes_carry_more or need.survivors == 1):
        label = "N+1" if model.survive is Survive.NODE and not model.hosts else f"With {model.outage}"
        yield [label, "", "", display.counted(lead.nodes, node_name)]


def _why_more(bottleneck: NodeClaim, lead: NodeClaim, fleet: Fleet) -> Iterator[str]:
    """Say what raises the count above what the load needs."""
    model, bounds = bottleneck.requirements.case.failure_model, bottleneck.requirements.bounds
    limits = (bound for bound in bounds if bound.rule == bottleneck.rule and not isinstance(bound.source, Need))
    if bottleneck.rule == "pin":
        yield f"{display.counted(fleet.nodes, model.node_name)} are pinned, where {bottleneck.nodes:,} would do"
        return
    if bottleneck.nodes > lead.nodes or bottleneck is lead:
        yield from (describe_limit(bound, model.node_name) for bound in limits if bound.nodes_needed(model))
    if bottleneck.nodes < fleet.nodes == model.across_zones(bottleneck.nodes):
        rounded = f"to fill {model.zones} zones" if model.multiple > 1 else "to an odd count that keeps a quorum"
        yield f"{display.counted(bottleneck.nodes, model.node_name)} would do, rounded up {rounded}"


def _autoscaler(judge: Judge, fleet: Fleet, *, is_planned: bool) -> Iterator[str]:
    if not (fleet.autoscaler and (autoscale := judge.service.base.policy.autoscale)):
        return
    step = judge.service.history.step if judge.service.history else 1
    startup = display.amount(divide_up(autoscale.startup, step) * step, DURATION)
    ramp = display.percent(judge.problem.ramp, 3)
    source = f"the 99th percentile of its observed rises over {startup}" if autoscale.ramp is None else "as given"
    yield f"the load can rise by {ramp} of its peak while one more {judge.problem.node_name} starts ({source})"
    busiest = max(judge.requirements(fleet), key=lambda in_case: scalar(in_case.cpu_load().busy))
    for need in busiest.autoscale_needs(fleet):
        yield from need.calculation(fleet, busiest.scope)
    load = (
        "the observed load"
        if judge.problem.cpu_history
        else "a load that is assumed to vary from a third of its peak up"
    )
    yield f"its average is over {load}" + (", and no safe minimum and target have a lower one" if is_planned else "")


def _derivations(name: str, calculation: CaseCalculation) -> Iterator[str]:
    """Show how the rule's inputs follow from the workload's formulas, ranges, growth and scale."""
    case = calculation.case
    named = dependencies(formula for rule in case.rules if rule.name == name for formula in rule.formulas.values())
    inputs = [input for input in named if isinstance(input, Input) and case.inputs.get(input.name)]
    for input in filter(calculation.is_multiplied, inputs):
        yield f"{input.name} = {calculation.input_line(input, case.inputs[input.name])}"
    for step in reversed(calculation.derivations({input.name for input in inputs})):
        yield f"{step.name} = {' '.join(step.lines)}"


def _other_rules(peaks: list[Requirements], fleet: Fleet, lead: NodeClaim) -> Iterator[str]:
    needs = {name: need for name, (need, _) in usage.busiest(peaks, fleet).items()}
    if reconnects := lead.requirements.reconnects:
        needs.setdefault(RECONNECT, reconnects)
    labels = {rule.name: rule.label for rule in lead.requirements.case.role.rules}
    labels |= {RECONNECT: "reconnects", QUORUM: QUORUM, COPIES: COPIES}
    for name, label in labels.items():
        if name in needs and name != lead.rule and (summary := needs[name].summary(fleet)):
            yield f"{display.capitalized(label)}: {summary}"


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
    yield from (mode and mode.up_to, role.planned_memory and role.planned_memory.formula, *(role.copies or ()))


def _figures(formulas: Iterable[Formula | None], cases: list[CaseCalculation]) -> Iterator[str]:
    """List each figure once, by its document and then its section. Those that are only assumed are listed in a note."""
    sizing = dependencies(formulas)
    cited: dict[str, tuple[str, Evidence]] = {}
    for case in cases:
        for label, value, evidence in case.figures_used(sizing):
            if evidence.grade != "assumed":
                cited.setdefault(label, (value, evidence))
    documents: dict[str, dict[str, list[str]]] = {}
    for label, (value, evidence) in cited.items():
        document = f"{evidence.source.title} ({evidence.grade})" if evidence.source else evidence.grade
        where = evidence.section if evidence.source else evidence.note
        documents.setdefault(document, {}).setdefault(where or "", []).append(f"{label} {value}")
    for document, sections in documents.items():
        parts = (", ".join(found) + (f" ({where})" if where else "") for where, found in sections.items())
        yield f"{document}: {'; '.join(parts)}"
