"""`--verbose`: every step that led to a fleet, read back from the scopes that evaluated it."""

from collections.abc import Container, Iterator

from sizer.engine.case import Case, Requirements
from sizer.engine.judge import Judge, nodes_needed
from sizer.engine.rules.need import Need
from sizer.engine.rules.replication import COPIES, QUORUM
from sizer.engine.rules.tier import TierNeed
from sizer.engine.search import is_avoided
from sizer.engine.strategies import RoleOutcome
from sizer.formula.parser import Let, applies
from sizer.formula.scope import Definition, Level, Scope, Value
from sizer.model.figures import Evidence, Figure, Tiers
from sizer.model.fleet import Fleet, Pin
from sizer.model.inputs import Input
from sizer.model.terms import scope_of, with_sources
from sizer.quantity import display
from sizer.quantity.ranges import SAMPLE_COUNT
from sizer.quantity.units import Amount
from sizer.results import Step, StepKind
from sizer.roles.descriptions import describe_fleet, describe_limit, describe_rejection

_SHAPES_LISTED = 8


def calculation_of(judge: Judge, outcome: RoleOutcome, cases: list[Requirements], chance: float | None) -> list[Step]:
    """Every step of these cases, in an exact judge's numbers, and then the choice of the node size."""
    fleet = outcome.fleet
    steps = [] if chance is None else [Step(None, "fleet", "chance", chance_lines(judge, chance))]
    steps += [step for case in cases for step in CaseCalculation(case, fleet).steps(judge.problem.pin)]
    return [*steps, Step(None, "fleet", "shape", _choice(judge, outcome))]


def chance_lines(judge: Judge, chance: float) -> list[str]:
    if not judge.service.has_ranges:
        return [f"by the history, its chance of passing is {display.chance(chance)}"]
    shown = f"the numbers shown are those of the sample at {display.percent(judge.problem.confidence)}"
    return [f"it passes in {display.chance(chance)} of {SAMPLE_COUNT:,} samples, and {shown}"]


class CaseCalculation:
    """The steps of one case."""

    def __init__(self, requirements: Requirements, fleet: Fleet, scope: Scope | None = None) -> None:
        self.requirements = requirements
        self.fleet = fleet
        self.scope = scope or requirements.fleet_scope(fleet)
        self.case: Case = requirements.case

    def step(self, kind: StepKind, name: str, lines: list[str], grade: str | None = None) -> Step:
        return Step(
            scenario=self.case.scenario, kind=kind, name=name, lines=lines, grade=grade, moment=self.case.peak_at
        )

    def steps(self, pin: Pin) -> list[Step]:
        role, fleet, needs = self.case.role, self.fleet, self.requirements.needs
        lines = {need.name: need.calculation(fleet, self.scope) for need in needs}
        names = [*(rule.name for rule in role.rules), QUORUM, COPIES]
        rules = [self.step("rule", name, lines[name]) for name in dict.fromkeys(names) if lines.get(name)]
        if (reconnects := self.requirements.reconnects) and (storm := reconnects.calculation(fleet, self.scope)):
            rules.append(self.step("rule", reconnects.name, storm))
        outputs = [
            self.step("output", output.name, output.formula.equations(self.scope))
            for output in (*role.settings, *role.estimates)
            if applies(output.when, self.scope)
        ]
        limits = [bound for bound in self.requirements.bounds if not isinstance(bound.source, Need)]
        # The scope has now evaluated all that the rules and the outputs name.
        named = self.named_values()
        return [
            *self.derivations(self._inputs_read()),
            *named,
            *self.figures_for_reconnects(fleet, named),
            *(self.cited(table.name, table.lines, table.evidence) for table in self.tables()),
            *rules,
            self.step("fleet", "limits", [f"{bound.rule}: {describe_limit(bound)}" for bound in limits]),
            self.nodes(fleet, pin),
            *outputs,
        ]

    def tables(self) -> list[Tiers]:
        """A tier rule reads its table itself, so no scope remembers it."""
        return [need.tiers for need in self.requirements.needs if isinstance(need, TierNeed) and need.demand]

    def _inputs_read(self) -> set[str]:
        return {definition.name for definition, _, _ in self.scope.worked_out() if isinstance(definition, Input)}

    def derivations(self, used: set[str]) -> list[Step]:
        """How these inputs follow from the workload's own formulas, ranges and growth."""
        today = self.case.today
        terms = [term for name, term in sorted(today.terms.items()) if name in used]
        scope = scope_of(today.sample)
        for term in terms:
            scope.get(term)
        read = {definition for definition, _, _ in scope.worked_out()}  # a branch that isn't taken may have no value
        terms = [*(term for term in with_sources(terms) if term in read), *filter(None, [today.growth.range])]
        steps = [self.step("formula", term.name, term.working(scope)) for term in terms]
        if trend := today.growth.trend:
            steps.append(self.step("formula", "growth", trend.working(self.case.month, today.growth.quantile)))
        return steps

    def named_values(self) -> list[Step]:
        inputs, figures, formulas = [], [], []
        for definition, key, value in self.scope.worked_out():
            if isinstance(definition, Input) and key is None and (value or not definition.is_demand):
                inputs.append(self.input(definition, value))
            elif isinstance(definition, Figure):
                figures.append(self.figure(definition, key, value))
            elif isinstance(definition, Let):
                formulas.append(self.step("formula", definition.name, definition.formula.equations(self.scope)))
        return [*inputs, *figures, *formulas]

    def figures_for_reconnects(self, fleet: Fleet, shown: list[Step]) -> list[Step]:
        """Return the figures that only the returning clients are costed by."""
        names = {step.name for step in shown}
        scopes = self.requirements.reconnects.scopes_used(fleet) if self.requirements.reconnects else []
        steps = (step for scope in scopes for step in CaseCalculation(self.requirements, fleet, scope).named_values())
        return [step for step in steps if step.kind == "figure" and step.name not in names]

    def input(self, input: Input, value: Value) -> Step:
        is_default = input.name not in self.case.inputs and not input.comes_from_machine(self.scope)
        grade = "assumed" if is_default and input.default_is_assumed else None
        return self.step("input", input.name, [self.input_line(input, value)], grade)

    def input_line(self, input: Input, value: Value) -> str:
        text = input.show(value)
        if input.comes_from_machine(self.scope):
            text += ", the machine's baseline"
        elif input.name not in self.case.inputs:
            text += ", by default"
        elif input.is_per_node and value != (today := self.case.today.inputs.get(input.name, value)):
            text = f"{input.show(today)}, and {display.counted(self.case.month, 'month')} of its own trend = {text}"
        elif self.is_multiplied(input):
            text = f"{' × '.join([input.show(self.case.today.inputs[input.name]), *self.multipliers(input)])} = {text}"
        return text

    def is_multiplied(self, input: Input) -> bool:
        return input.is_demand and bool(self.case.inputs.get(input.name) != self.case.today.inputs.get(input.name))

    def multipliers(self, input: Input) -> list[str]:
        case, growth = self.case, self.case.today.growth
        found = []
        if (factor := growth.factor(case.month)) != 1:
            period = display.counted(case.month, "month")
            rate = "observed growth" if growth.trend else f"{display.percent(growth.rate)} a year"
            found.append(f"{display.digits(factor, 13)} ({rate}, {period})")
        if case.scale != 1:
            found.append(f"{display.digits(case.scale)} (scale)")
        if case.surge != 1 and not input.is_stored:
            found.append(f"{display.digits(case.surge)} (surge)")
        if (share := case.problem.site_share) != 1:
            found.append(f"{display.digits(share)} (for each site, with one lost)")
        return found

    def figure(self, figure: Figure, key: str | None, per_node: Amount) -> Step:
        name = figure.row_name(self.scope, key)
        row = figure.rows[name]
        reading = figure.read(row, self.scope)
        lines = [f"the row of {row.same_as}"] if row.same_as else []
        text = f"{figure.show(reading.value)} {row.basis}".strip()
        if row.formula:
            lines += row.formula.equations(self.scope)[:-1]
            text = f"= {text}"
        if columns := row.columns:
            if reading.how:
                cells = (f"{figure.show(row.cells[i])} at {columns.heading(columns.at[i])}" for i in reading.columns)
                lines.append(f"{' and '.join(cells)}; {reading.how}:")
            text += f", where {columns.by.text} is {columns.heading(columns.by.value(self.scope))}"
        if per_node != reading.value:
            text += f", so {figure.show(per_node)} per node"
        return self.cited(figure.label(name), [*lines, text], row.evidence)

    def figures_used(self, among: Container[Definition]) -> Iterator[tuple[str, str, Evidence]]:
        """Yield each figure that was used: its label, its value in a few words, and its evidence."""
        for rule in self.case.rules:
            if rule.level == Level.MEMORY:
                for formula in rule.formulas.values():
                    formula.value(self.scope)  # until now, it was evaluated in scopes of its own
        for table in self.tables():
            yield table.name, f"with {display.counted(len(table.rows), 'row')}", table.evidence
        reconnects = self.requirements.reconnects
        for scope in (self.scope, *(reconnects.scopes_used(self.fleet) if reconnects and reconnects.deadline else ())):
            for figure, key, _ in scope.worked_out():
                if isinstance(figure, Figure) and figure in among:
                    name = figure.row_name(scope, key)
                    row = figure.rows[name]
                    value = f"{figure.show(figure.read(row, scope).value)} {row.basis}".strip()
                    yield figure.label(name), value + (f", as for {row.same_as}" if row.same_as else ""), row.evidence

    def cited(self, name: str, lines: list[str], evidence: Evidence) -> Step:
        return Step(
            scenario=self.case.scenario,
            kind="figure",
            name=name,
            lines=[*lines, evidence.note] if evidence.note else lines,
            grade=evidence.grade,
            source=evidence.citation or None,
            profile=evidence.profile,
            moment=self.case.peak_at,
        )

    def nodes(self, fleet: Fleet, pin: Pin) -> Step:
        model = self.requirements.case.failure_model
        least = nodes_needed([self.requirements], fleet.memory)
        line = f"the rules and the failure to survive take {display.counted(least, 'node')}"
        if pin.nodes:
            line += f"; {pin.nodes:,} are pinned"
        elif (multiple := model.multiple) > 1:
            line += f"; the fleet is a multiple of {multiple} zones"
        return self.step("fleet", "nodes", [line, f"nodes left after the failure: {model.arithmetic(fleet.nodes)}"])


def _choice(judge: Judge, outcome: RoleOutcome) -> list[str]:
    strategy, found, fleet = outcome

    def with_total(option: Fleet) -> str:
        text = f"{describe_fleet(option)}: {display.digits(option.total_vcpu)} vCPU"
        if (
            judge.service.base.policy.optimize == "balanced"
            and is_avoided(judge, option)
            and (mode := judge.scale_out_mode(option.nodes))
        ):
            text += f", {mode.label} (avoided)"
        if (price := option.node_price(judge.service.prices)) is not None:
            text += f", {option.nodes:,} × {float(price):,.2f} a month"
        return text

    return [
        strategy.judged_by(judge).reason(fleet, found),
        f"chosen: {with_total(fleet)}",
        *(f"also: {with_total(other)}" for other in found.others[:_SHAPES_LISTED]),
        *(describe_rejection(missed, judge.problem) for missed in found.rejected[:_SHAPES_LISTED]),
    ]
