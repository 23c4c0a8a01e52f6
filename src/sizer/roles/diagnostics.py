"""The warnings and notes that go with a service's fleets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sizer.codes import (
    AS_DEPLOYED,
    ASSUMED_INPUT,
    BURSTABLE,
    CAPACITY_AT_RISK,
    EXTRAPOLATED,
    FAILING_WARNINGS,
    NO_EFFECT,
    NOT_PATCHED,
    PERCENTILE,
    PERIOD_ENDED,
    POOR_FIT,
    SINGLE_POINT_OF_FAILURE,
    UNKNOWN_BANDWIDTH,
    UNPRICED_MACHINES,
)
from sizer.engine.case import Case, Requirements
from sizer.engine.judge import Judge
from sizer.engine.problem import SizingProblem
from sizer.engine.rules.reconnect import ReconnectNeed
from sizer.engine.search import Search, is_measured, links_left_to_machine
from sizer.engine.strategies import Strategy
from sizer.engine.uncertainty import shortfalls
from sizer.engine.usage import failing_rollout
from sizer.errors import Diagnostic, Diagnostics
from sizer.formula.parser import applies
from sizer.formula.scope import Level, Scope
from sizer.model.figures import Figure
from sizer.model.fleet import Fleet, Machines
from sizer.model.inputs import Input
from sizer.model.proposal import Proposal
from sizer.model.role import DiagnosticRule
from sizer.model.workload import BASE, History, Service
from sizer.quantity import display, times
from sizer.quantity.units import GB
from sizer.results import Notice, Noticed
from sizer.roles.descriptions import describe_settings

_COMMON_ARCHITECTURES = {"amd64", "arm64"}
_MACHINES_NAMED = 3


class ServiceDiagnostics(Diagnostics):
    """A service's warnings and notes. It starts with what is known before any fleet is, and each role adds to it."""

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service
        self.assumed_inputs: set[str] = set()  # those that are left out, for which a plan assumes an amount
        self._unsourced: set[Input | Figure] = set()  # the defaults and assumed figures that formulas have used
        self.add(service.diagnostics.warnings, service.diagnostics.notes)
        for scenario in service.scenarios:
            self.add(scenario.warnings)
        if ended := _period_ended(service):
            self.warn(PERIOD_ENDED, ended)
        if service.has_ranges:
            taken = "each range is taken as an independent 90% interval, and the profile's figures as exact"
            self.note("ranges", f"{taken}; a chance is for one role alone, to within a percentage point")
        if accuracy := service.profile.accuracy:
            median, worst = display.percent(accuracy.median_error, 2), display.percent(accuracy.worst_error, 2)
            message = f"this profile's error is {median} at the median and {worst} at worst ({accuracy.method})"
            self.note("profile-error", message)
            if fault := accuracy.fault:
                self.warn(POOR_FIT, f"this profile fits its measurements poorly: {fault}; measure again")
        if history := service.history:
            self.add(history.warnings, [*_history_notes(service, history), *history.notes])

    def notice(self, diagnostic: Diagnostic) -> Notice:
        is_named = diagnostic.role and len(self.service.profile.roles) > 1
        message = f"{diagnostic.role}: {diagnostic.message}" if is_named else diagnostic.message
        return Notice(diagnostic.code, message, diagnostic.role)

    def result(self) -> Noticed:
        notes = [*self.notes, *_unsourced_notes(self._unsourced)]
        return Noticed([*map(self.notice, self.warnings)], [*map(self.notice, notes)], list(self.service.accept))

    def failing(self, role: str) -> list[Notice]:
        """The warnings that fail this role's check."""
        return [
            self.notice(warning)
            for warning in self.warnings
            if warning.role in (None, role)
            and warning.code in FAILING_WARNINGS
            and warning.code not in self.service.accept
        ]

    def on_fleet(self, judge: Judge, deciding: Judge, fleet: Fleet, scopes: Iterable[Scope] | None = None) -> None:
        """Add the warnings and notes about one role's fleet.

        `scopes` are the fleet's scope in each of the deciding judge's cases, if outputs were evaluated in them.
        """
        role, cases = judge.role, deciding.requirements(fleet)
        for requirements, scope in zip(cases, scopes or (in_case.fleet_scope(fleet) for in_case in cases), strict=True):
            if requirements.case.failure_model.survivors(fleet.nodes):
                self._on_case(deciding, requirements, fleet, scope)
        # Every sample is asked, since a warning may depend on a range that doesn't set the fleet's size.
        for rule, case, scope in judge.raised(role.warnings, fleet):
            self._warn_in(case, [_raised(rule, role.warnings, scope)])

    def _warn_in(self, case: Case, warnings: Iterable[Diagnostic]) -> None:
        self.add(warnings=(_in_case(case, warning) for warning in warnings))

    def _on_case(self, judge: Judge, requirements: Requirements, fleet: Fleet, scope: Scope) -> None:
        role, case = judge.role, requirements.case
        self._warn_in(case, _doubts(judge, requirements, fleet, scope))
        self._on_machine(judge, fleet)
        if note := case.failure_model.note:
            self.note(note.code, note.message, role=role.name)
        self.add(notes=(_in_case(case, note) for need in requirements.needs for note in need.diagnose()[1]))
        self.add(notes=(note._replace(role=role.name) for note in _that_apply(role.notes, scope)))
        if beyond := scope.warnings[Level.FLEET]:
            message = f"the estimates are from the nearest measured load: {beyond[0].message}"
            self.note("estimate-extrapolated", message, cause="estimates", role=role.name)
        self._on_values_used(scope)
        if reconnects := requirements.reconnects:
            self._on_reconnects(case, reconnects, fleet)

    def _on_reconnects(self, case: Case, reconnects: ReconnectNeed, fleet: Fleet) -> None:
        role = case.role.name
        if case.failure_model.share_lost(fleet.nodes):
            for message in _clients_left_out(case):
                if reconnects.deadline:
                    self.warn(NO_EFFECT, f"reconnect_within can't judge all the clients: {message}", role=role)
                else:
                    self.note("clients-left-out", message, role=role)
        for scope in reconnects.scopes_used(fleet):
            self._on_values_used(scope)
        # With no deadline the time sizes nothing, so a doubt about it is only a note.
        for doubt in reconnects.warnings(fleet):
            if doubt._replace(role=role).key not in self._warnings:
                self.note(doubt.code, f"in the time to reconnect, {doubt.message}", doubt.cause, role)

    def _on_machine(self, judge: Judge, fleet: Fleet) -> None:
        role, listed = judge.role.name, judge.problem.machines
        if listed:
            self.add(notes=[*listed.notes, *_skipped_architectures(listed, self.service.profile.architectures)])
        if fleet.machine:
            for machine in judge.problem.machines_of(fleet):
                if machine.is_burstable:
                    self.warn(BURSTABLE, f"{machine.name} is burstable, so it can't sustain its vCPU", role=role)
                others_have_links = not listed or any(other.link for other in listed.catalogue.values())
                if not machine.link and others_have_links and links_left_to_machine(judge):
                    message = f"{machine.name} has no baseline bandwidth, so the profile's default NIC speed is used"
                    self.warn(UNKNOWN_BANDWIDTH, message, role=role)

    def _on_values_used(self, scope: Scope) -> None:
        for definition, _, _ in scope.worked_out():
            if isinstance(definition, Input):
                is_given = definition.name in scope.inputs or definition.comes_from_machine(scope)
                if definition.default is not None and not is_given:
                    self._unsourced.add(definition)
            elif isinstance(definition, Figure) and definition.has_assumptions:
                self._unsourced.add(definition)

    def on_planned_memory(self, judge: Judge, deciding: Judge, fleet: Fleet) -> None:
        """Say what a plan assumes in place of an input that the workload leaves out."""
        planned, pin = judge.role.planned_memory, judge.problem.pin
        if planned is None or pin.memory or pin.machine:
            return
        for requirements in deciding.requirements(fleet):
            requirements.planned_memory()
            self._on_values_used(requirements.scope)
        if not (left_out := judge.inputs_left_out):
            return
        self.assumed_inputs.update(left_out)
        message = f"its memory is assumed to need {planned.doc}, since the load doesn't give {' or '.join(left_out)}"
        if fleet.memory < (wanted := judge.planned_memory(fleet.vcpu)):
            message += f"; that is {display.memory(wanted)}, which is more than its nodes have"
        self.note(ASSUMED_INPUT, message, role=judge.role.name)

    def on_search(self, strategy: Strategy, found: Search) -> None:
        """Add what is doubtful about the way that a role's fleet was chosen."""
        problem = strategy.problem
        if problem.is_exempt and problem.today:
            outage = self.service.base.policy.survive.outage(problem.node_name)
            cause = f"it keeps its count, since {strategy.why_count_stays}, and so nothing is left with {outage}"
            advice = "write `stateless: true` if it can have more, or `policy: {survive: none}`"
            self.warn(SINGLE_POINT_OF_FAILURE, f"{cause}; {advice}", role=problem.role.name)
        most, is_pinned = problem.max_planned_vcpu, problem.pin.vcpu or problem.pin.machine
        if most and found.best and found.best.vcpu > most and not is_pinned:
            message = f"no size of {display.digits(most)} vCPU or less fits, but nothing shows that it can use more"
            self.warn(EXTRAPOLATED, message, role=problem.role.name)
        if names := [fleet.machine.name for fleet in found.unpriced if fleet.machine]:
            listed = display.listed(names, _MACHINES_NAMED)
            message = f"the choice by cost leaves out {display.counted(len(names), 'machine')} with no price ({listed})"
            self.warn(UNPRICED_MACHINES, message, role=problem.role.name)
        chosen = found.best.machine if found.best else None
        unpriced = (
            [machine.name for machine in problem.machines.allowed if machine.price is None] if problem.machines else []
        )
        if unpriced and chosen and chosen.price is not None and self.service.base.policy.optimize == "balanced":
            message = f"machines with no price were passed over: {display.listed(unpriced, _MACHINES_NAMED)}"
            self.note("unpriced", message, role=problem.role.name)
        has_prices = problem.service.prices or (problem.machines and problem.machines.has_prices)
        if chosen and chosen.price is None and has_prices:
            self.note("unpriced", f"{chosen.name} has no price, so there is no total cost", role=problem.role.name)

    def on_replanned_settings(self, problem: SizingProblem, planned: Mapping[str, str]) -> None:
        """Warn of the settings that a plan changes, since no patch does. `planned` has the text of each of its own."""
        if not (problem.replanned and problem.running):
            return
        failing = {name: shown for name, shown in problem.running.settings.items() if name in problem.replanned}
        outputs = (output for output in problem.role.settings if output.input and output.input.name in failing)
        needed = [f"{output.name} to {planned[output.name]}" for output in outputs if output.name in planned]
        advice = f"set {' and '.join(needed)}" if needed else "change that"
        cause = f"{describe_settings(failing, self.service.profile)}, which fails, and sizer patches no setting"
        self.warn(NOT_PATCHED, f"{cause}; {advice}, and plan again", role=problem.role.name)

    def on_proposal(self, judge: Judge, deciding: Judge, proposal: Proposal) -> None:
        base, role, fleet = self.service.base, judge.role.name, proposal.fleet
        for name, deployed in proposal.deployed.items():
            input = self.service.profile.inputs[name]
            if deployed != (planned := base.inputs.get(name, 0 if input.is_optional else input.default)):
                instead = f", not {input.show(planned)}" if planned or not input.is_optional else ""
                self.note(AS_DEPLOYED, f"{name} is judged as deployed, at {input.show(deployed)}{instead}", role=role)
        if settings := describe_settings(proposal.settings, self.service.profile):
            self.note(AS_DEPLOYED, settings, role=role)
        self._on_unseen_settings(judge, proposal)
        if proposal.ha and judge.failure_model.ha not in (None, judge.role.ha or base.policy.ha):
            self.note(AS_DEPLOYED, f"ha is judged as deployed, at {proposal.ha}, not {base.policy.ha}", role=role)
        self.on_fleet(judge, deciding, fleet)
        if (rollout := proposal.rollout) and (nodes := failing_rollout(judge, fleet, rollout)) is not None:
            left = f"{rollout.nodes_left(nodes):,} of its {display.counted(nodes, 'pod')}"
            message = f"with {rollout.setting}, a rollout leaves {left}: too few for the load"
            self.warn(CAPACITY_AT_RISK, message, role=role)

    def _on_unseen_settings(self, judge: Judge, proposal: Proposal) -> None:
        """Warn of each setting that nothing shows or states, if the fleet would fall short with its default."""
        for name, unseen in proposal.unseen.items():
            input = self.service.profile.inputs[name]
            if not unseen.may_be_unset or input.unset is None or name in self.service.base.inputs:
                continue
            with_default = proposal._replace(deployed={**proposal.deployed, name: input.unset})
            missed = {one.key for one in shortfalls(judge.problem._replace(proposal=with_default), proposal.fleet)}
            if missed and missed - {one.key for one in judge.shortfalls(proposal.fleet)}:
                cause = f"{unseen.name} {unseen.reason}, and its default of {input.show(input.unset)} is too small"
                self.warn(CAPACITY_AT_RISK, f"{cause}; if a file sets it, give inputs.{name}", role=judge.role.name)


def fleet_warnings(deciding: Judge, fleet: Fleet) -> list[Diagnostic]:
    """What is doubtful about this fleet, in any case."""
    found = Diagnostics()
    for requirements in deciding.requirements(fleet):
        scope = requirements.fleet_scope(fleet)
        found.add([*_doubts(deciding, requirements, fleet, scope), *_that_apply(deciding.role.warnings, scope)])
    return found.warnings


def assumptions(judge: Judge, proposal: Proposal) -> Iterator[Notice]:
    """What a verdict can't verify, since the proposal says nothing of it either way."""
    fleet, placement = proposal.fleet, judge.failure_model.placement
    loses_zone = any(case.failure_model.loses_zone for case in judge.cases)
    if loses_zone and fleet.nodes and (proposal.placement is None or proposal.zones_are_stated):
        spread = "as shown, and otherwise even" if placement.counts else "even"
        yield Notice("zones", f"zones (assumed {spread} over {placement.zones}; state `zones`)")
    if proposal.may_share_hosts and fleet.nodes > 1 and any(case.failure_model.loses_node for case in judge.cases):
        hosts = judge.failure_model.hosts
        spread = f"even over {hosts.number:,}" if hosts else f"one for each {judge.problem.node_name}"
        yield Notice("hosts", f"hosts (assumed {spread}; require an anti-affinity by host)")
    if fleet.disk is None and (disk := judge.disk_needed(fleet)):
        yield Notice("disk", f"disk (assumed {disk // GB:,} GB each; state `disk`)")
    if left_out := judge.inputs_left_out:
        yield Notice("memory", f"memory for {' or '.join(left_out)} (not given; set inputs.{left_out[0]})")
    by_reason: dict[str, list[str]] = {}
    for unseen in proposal.unseen.values():
        by_reason.setdefault(unseen.reason, []).append(unseen.name)
    for reason, names in by_reason.items():
        yield Notice("settings", f"{', '.join(names)} ({'each' if names[1:] else 'it'} {reason})")
    machines = judge.problem.machines_of(fleet)
    if not (machines and all(machine.link for machine in machines)):
        for link in links_left_to_machine(judge):
            speed = link.show(judge.problem.link_of(fleet) or link.default)
            yield Notice("link", f"NIC speed (assumed {speed}; set inputs.{link.name})")


def _in_case(case: Case, diagnostic: Diagnostic) -> Diagnostic:
    where = f" (in {case.scenario})" if case.scenario not in (None, BASE) else ""
    return diagnostic._replace(message=diagnostic.message + where, role=case.role.name)


def _doubts(judge: Judge, requirements: Requirements, fleet: Fleet, scope: Scope) -> list[Diagnostic]:
    """Return a warning wherever one case goes past what was measured. `scope` knows the fleet."""
    found, case = [*scope.warnings[Level.CASE], *scope.warnings[Level.NODE]], requirements.case
    if not is_measured(judge, fleet.vcpu) and not any(doubt.code == EXTRAPOLATED for doubt in found):
        least, most = min(judge.role.measured_vcpus), max(judge.role.measured_vcpus)
        sizes = " to ".join(dict.fromkeys(map(display.digits, (least, most))))
        nodes = display.plural(judge.problem.node_name)
        message = f"the figures are for {nodes} of {sizes} vCPU, and these have {display.digits(fleet.vcpu)}"
        found.append(Diagnostic(EXTRAPOLATED, message, cause="shape"))
    if (trend := case.today.growth.trend) and (doubt := trend.doubt(case.month)):
        found.append(Diagnostic(EXTRAPOLATED, doubt, cause="trend"))
    found += [warning for need in requirements.needs for warning in need.diagnose()[0]]
    if requirements.reconnects and requirements.reconnects.deadline:
        found += requirements.reconnects.warnings(fleet)
    return found


def _that_apply(rules: Sequence[DiagnosticRule], scope: Scope) -> Iterator[Diagnostic]:
    return (_raised(rule, rules, scope) for rule in rules if applies(rule.when, scope))


def _raised(rule: DiagnosticRule, among: Sequence[DiagnosticRule], scope: Scope) -> Diagnostic:
    return Diagnostic(rule.code, rule.message(scope), cause=str(among.index(rule)))


def _clients_left_out(case: Case) -> Iterator[str]:
    given = [clients for clients in case.role.clients if case.inputs.get(clients.counted_by.name)]
    if no_figure := [clients.counted_by.name for clients in given if not clients.returns_as]:
        yield f"reconnects leave out {' and '.join(no_figure)}, since no figure gives their load"
    for clients in given:
        if lacking := clients.lacking(case.inputs):
            yield f"reconnects leave out {clients.counted_by.name}; give {' and '.join(lacking)} to count them"


def _history_notes(service: Service, history: History) -> Iterator[Diagnostic]:
    if (trend := history.trend) and trend.path in service.ranges:
        seen = f"the weekly peaks of {trend.rule} changed by {trend.yearly_rate:+,.0%} a year"
        rest = "the plan adds a margin for chance, but can't foresee a launch or a season that the history lacks"
        yield Diagnostic("observed-growth", f"{seen}; {rest}")
    if history.percentile:
        share, left = display.percent(history.percentile), display.percent(1 - history.percentile)
        yield Diagnostic(PERCENTILE, f"CPU is sized for its {share} percentile, and was higher {left} of the time")
    for role, peak in history.peak_cpu.items():
        message = f"the plan allows for the {display.digits(peak.vcpu, 3)} vCPU that were seen in use"
        yield Diagnostic("measured-cpu", message, role=role)
    for role, cost in history.costs.items():
        fixed = f", and a fixed {display.digits(cost.fixed_vcpu, 3)} vCPU" if cost.fixed_vcpu else ""
        spent = f"these machines spend {display.digits(cost.factor, 3)} × the CPU that the profile says{fixed}"
        yield Diagnostic("measured-cpu", f"{spent}; the plan is corrected, for today's mix of load", role=role)
    for name, per_node_trend in history.per_node.items():
        if per_node_trend.per_day and service.month:
            message = f"{name} follows its own trend, of {display.memory(per_node_trend.per_day, 3)} more a day"
            yield Diagnostic("observed-growth", message)


def _period_ended(service: Service) -> str | None:
    """Say so if the last month that was sized has passed, since the load has gone on growing."""
    growth = service.base.growth
    if not service.start or (growth.is_flat and not growth.years):
        return None
    end = times.month_after(service.start, max(12 * growth.years, service.month))
    if end >= times.iso(times.now())[:7]:
        return None
    advice = "run `sizer observe` again" if service.history else "give today's load, and move `start` to this month"
    return f"the growth period ended in {times.month_name(end)}; {advice}"


def _skipped_architectures(machines: Machines, supported: tuple[str, ...]) -> Iterator[Diagnostic]:
    """Leaving out another common architecture is routine, but a rare one may be a misspelling."""
    skipped = [machine for machine in machines.allowed if not machine.runs(supported)]
    for architecture in sorted({name for machine in skipped for name in machine.architectures} - _COMMON_ARCHITECTURES):
        names = display.listed([machine.name for machine in skipped if architecture in machine.architectures], 3)
        message = f"the architecture {architecture!r} is unknown, so {names} can't be chosen"
        yield Diagnostic("unknown-architecture", message)


def _unsourced_notes(used: Iterable[Input | Figure]) -> Iterator[Diagnostic]:
    defaults: list[str] = []
    assumed: list[str] = []
    for definition in sorted(used, key=lambda definition: definition.name):
        if isinstance(definition, Figure):
            assumed += _assumed_rows(definition)
        else:
            listed = assumed if definition.default_is_assumed else defaults
            listed.append(f"{definition.name} {definition.show(definition.default)}")
    if assumed:
        yield Diagnostic("assumed", f"assumed, with no source: {', '.join(assumed)}")
    if defaults:
        yield Diagnostic("defaults", f"defaults used: {', '.join(defaults)}")


def _assumed_rows(figure: Figure) -> Iterator[str]:
    for name, row in figure.rows.items():
        if row.evidence.grade == "assumed":
            value = f" {figure.show(row.cells[0])}" if len(row.cells) == 1 else ""
            why = f" ({row.evidence.note})" if row.evidence.note else ""
            yield f"{figure.label(name)}{value}{why}"
