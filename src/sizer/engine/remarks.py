"""The warnings and notes that go with a fleet."""

from collections.abc import Iterable, Iterator

from sizer.engine.cases import Cases
from sizer.engine.duty import Duty
from sizer.engine.history_notes import history_notes
from sizer.engine.reconnects import clients_left_out
from sizer.engine.requirements import Requirements
from sizer.engine.sampling import likeliest_first
from sizer.formula.parser import applies
from sizer.formula.scope import Caveat, Level, Scope
from sizer.model.figures import Figure
from sizer.model.fleet import Fleet
from sizer.model.inputs import Input
from sizer.model.machine import Machines
from sizer.model.proposal import ServiceProposal
from sizer.model.role import RemarkRule
from sizer.model.workload import BASE, Service
from sizer.quantity import display, times
from sizer.results.plan import FAILING_WARNINGS, Remark

_COMMON_ARCHITECTURES = {"amd64", "arm64"}


def fleet_warnings(duty: Duty, requirements: Requirements, fleet: Fleet, scope: Scope) -> list[Caveat]:
    """What is doubtful about one case on this fleet. `scope` knows the fleet."""
    return [*_doubts(duty, requirements, fleet, scope), *_that_apply(duty.role.warnings, scope)]


def _doubts(duty: Duty, requirements: Requirements, fleet: Fleet, scope: Scope) -> list[Caveat]:
    found = [*scope.caveats[Level.CASE], *scope.caveats[Level.NODE]]
    if not duty.is_measured(fleet.vcpu) and not any(caveat.code == "extrapolated" for caveat in found):
        least, most = min(duty.role.measured_vcpus), max(duty.role.measured_vcpus)
        sizes = least if least == most else f"{least} to {most}"
        message = f"the figures are for nodes of {sizes} vCPU, and these have {display.digits(fleet.vcpu)}"
        found.append(Caveat("extrapolated", message, about="shape"))
    case = requirements.case
    if (trend := case.today.growth.trend) and (doubt := trend.doubt(case.month)):
        found.append(Caveat("extrapolated", doubt, about="trend"))
    found += [caveat for need in requirements.needs for caveat in need.warnings()]
    if requirements.reconnects and requirements.reconnects.deadline:
        found += requirements.reconnects.doubts(fleet)
    return found


def _profiles_warnings(duty: Duty, fleet: Fleet) -> Iterator[tuple[Requirements, Caveat]]:
    """With ranges, a warning counts unless the policy's confidence rules it out."""
    if duty.batches is None:
        for requirements in duty.on(fleet):
            if requirements.failure.survivors(fleet.nodes):
                for caveat in _that_apply(duty.role.warnings, requirements.fleet_scope(fleet)):
                    yield requirements, caveat
        return
    for index, rule in enumerate(duty.role.warnings):

        def is_raised(requirements: Requirements, rule: RemarkRule = rule) -> bool:
            survivors = requirements.failure.survivors(fleet.nodes)
            return bool(survivors) and applies(rule.when, requirements.fleet_scope(fleet))

        answers = duty.batches.answers((fleet.vcpu, duty.link_of(fleet)), is_raised)
        draws = {number for batch, answer in answers if answer for number in batch}
        if len(draws) > (1 - duty.confidence) * len(duty.batches.draws):
            for number in likeliest_first(duty.service, draws):
                exact = duty.outlook.in_draw(number).duty()
                if exact and (found := [one for one in _profiles_warnings(exact, fleet) if one[1].about == str(index)]):
                    yield from found
                    break


def _that_apply(rules: Iterable[RemarkRule], scope: Scope) -> Iterator[Caveat]:
    for index, rule in enumerate(rules):
        if applies(rule.when, scope):
            yield Caveat(rule.code, rule.message(scope), about=str(index))


class Remarks:
    """One service's warnings and notes. Those with the same role, code and `about` are said once."""

    def __init__(self, cases: Cases, service: Service) -> None:
        self.service = service
        self._warnings: dict[tuple[str | None, str, str], Remark] = {}
        self._notes: dict[object, Remark] = {}
        self._taken_on_trust: set[Input | Figure] = set()
        for name, warnings in service.remarks.warnings.items():
            if name is None or cases.scenario in (None, name):
                self.add(warnings, [])
        self.add([], service.remarks.notes)
        if ended := _period_ended(cases, service):
            self.warn(None, "period-ended", ended)
        if service.needs_draws:
            taken = "ranges are taken as 90% sure and independent, and the profile's figures as exact"
            draw = f"the rest is from the draw at {display.percent(service.base.policy.confidence)}"
            self.note(None, "ranges", f"{taken}; a chance is for one role alone, to within a point, and {draw}")
        if accuracy := service.profile.accuracy:
            median, worst = display.percent(accuracy.median_error, 2), display.percent(accuracy.worst_error, 2)
            message = f"this profile's error is {median} at the median and {worst} at worst ({accuracy.method})"
            self.note(None, "profile-error", message)
            if fault := accuracy.fault:
                self.warn(None, "poor-fit", f"this profile fits its measurements poorly: {fault}; measure again")
        if history := service.history:
            self.add(history.warnings, [*history_notes(service, history), *history.notes])

    def warn(self, role: str | None, code: str, message: str, about: str | None = None) -> None:
        self._warnings.setdefault((role, code, about or message), self._remark(role, code, message))

    def note(self, role: str | None, code: str, message: str, about: str | None = None) -> None:
        self._notes.setdefault((role, code, about or message), self._remark(role, code, message))

    def add(self, warnings: Iterable[Remark], notes: Iterable[Remark]) -> None:
        """Remarks on the whole service."""
        for warning in warnings:
            self.warn(None, warning.code, warning.message)
        for note in notes:
            self.note(None, note.code, note.message)

    def on_proposal(self, proposed: ServiceProposal) -> None:
        for role, warning in proposed.warnings:
            self.warn(role, warning.code, warning.message)
        for role, note in proposed.notes:
            self.note(role, note.code, note.message)

    def failing(self, role: str) -> list[Remark]:
        """The warnings that fail this role's check."""
        return [
            warning
            for (whose, code, _), warning in self._warnings.items()
            if whose in (None, role) and code in FAILING_WARNINGS and code not in self.service.accept
        ]

    def _remark(self, role: str | None, code: str, message: str) -> Remark:
        return Remark(code, f"{role}: {message}" if role and len(self.service.profile.roles) > 1 else message)

    def on_profiles_warnings(self, duty: Duty, fleet: Fleet) -> None:
        """`duty` has every draw, since a warning may depend on a range that doesn't set the fleet's size."""
        for requirements, caveat in _profiles_warnings(duty, fleet):
            self.warn(duty.role.name, caveat.code, caveat.message + _where(requirements), about=caveat.about)

    def on_fleet(self, duty: Duty, requirements: Requirements, fleet: Fleet, scope: Scope) -> None:
        """Say all that one case has to say of this fleet. `scope` knows the fleet."""
        role, where = duty.role.name, _where(requirements)
        for caveat in _doubts(duty, requirements, fleet, scope):
            self.warn(role, caveat.code, caveat.message + where, about=caveat.about)
        self._on_machine(duty, fleet)
        if note := requirements.failure.note:
            self.note(role, note.code, note.message)
        for need in requirements.needs:
            for caveat in need.notes():
                self.note(role, caveat.code, caveat.message + where, about=caveat.about)
        for caveat in _that_apply(duty.role.notes, scope):
            self.note(role, caveat.code, caveat.message, about=caveat.about)
        if beyond := scope.caveats[Level.FLEET]:
            message = f"the estimates are from the nearest measured load: {beyond[0].message}"
            self.note(role, "estimate-extrapolated", message, about="estimates")
        self._on_values_used(scope)
        self._on_reconnects(duty, requirements, fleet)

    def _on_reconnects(self, duty: Duty, requirements: Requirements, fleet: Fleet) -> None:
        role = duty.role.name
        if not (reconnects := requirements.reconnects):
            return
        for message in clients_left_out(duty.role, requirements, fleet):
            if reconnects.deadline:
                self.warn(role, "no-effect", f"reconnect_within can't judge all the clients: {message}")
            else:
                self.note(role, "clients-left-out", message)
        for scope in reconnects.scopes_used(fleet):
            self._on_values_used(scope)
        # With no deadline the time sizes nothing, so a doubt about it is no warning.
        for caveat in reconnects.doubts(fleet):
            if (role, caveat.code, caveat.about) not in self._warnings:
                self.note(role, caveat.code, f"in the time to reconnect, {caveat.message}", about=caveat.about)

    def _on_machine(self, duty: Duty, fleet: Fleet) -> None:
        role, listed = duty.role.name, self.service.machines.get(duty.role.name)
        if listed:
            self.add([], [*listed.notes, *_skipped_architectures(listed, self.service.profile.architectures)])
        for machine in duty.machines_of(fleet) if fleet.machine else ():
            if machine.is_burstable:
                self.warn(role, "burstable", f"{machine.name} is burstable, so it can't sustain its vCPU")
            others_have_links = not listed or any(other.link for other in listed.catalogue.values())
            if not machine.link and others_have_links and duty.links_left_to_machine():
                message = f"{machine.name} has no baseline bandwidth, so the profile's default link speed is used"
                self.warn(role, "unknown-bandwidth", message)

    def _on_values_used(self, scope: Scope) -> None:
        """Remember each default and each assumed figure that a formula has used."""
        for definition, _, _ in scope.worked_out():
            if isinstance(definition, Input):
                is_given = definition.name in scope.inputs or definition.comes_from_machine(scope)
                if definition.default is not None and not is_given:
                    self._taken_on_trust.add(definition)
            elif isinstance(definition, Figure) and definition.has_assumptions:
                self._taken_on_trust.add(definition)

    @property
    def warnings(self) -> list[Remark]:
        return list(self._warnings.values())

    @property
    def notes(self) -> list[Remark]:
        return [*self._notes.values(), *_assumptions(self._taken_on_trust)]


def _where(requirements: Requirements) -> str:
    return f" (in {requirements.case.name})" if requirements.case.name not in (None, BASE) else ""


def _period_ended(cases: Cases, service: Service) -> str | None:
    """The load has gone on growing since the last month that was sized."""
    growth, start = service.base.growth, cases.workload.start_of(service)
    if not start or (growth.is_flat and not growth.years):
        return None
    end = times.month_after(start, max(12 * growth.years, cases.month_of(service)))
    if end >= times.iso(times.now())[:7]:
        return None
    advice = "run `sizer observe` again" if service.history else "give today's load, and move `start` to this month"
    return f"the growth period ended in {times.month_name(end)}; {advice}"


def _skipped_architectures(machines: Machines, supported: tuple[str, ...]) -> Iterator[Remark]:
    """Machines of another common architecture are left out as a matter of course. An odd one may be a misspelling."""
    skipped = [machine for machine in machines.allowed if not machine.runs(supported)]
    for architecture in sorted({name for machine in skipped for name in machine.architectures} - _COMMON_ARCHITECTURES):
        names = [machine.name for machine in skipped if architecture in machine.architectures]
        listed = display.listed(names, 3)
        yield Remark(
            "unknown-architecture", f"the architecture {architecture!r} is unknown, so {listed} can't be chosen"
        )


def _assumptions(used: Iterable[Input | Figure]) -> Iterator[Remark]:
    defaults: list[str] = []
    assumed: list[str] = []
    for definition in sorted(used, key=lambda definition: definition.name):
        if isinstance(definition, Figure):
            assumed += _assumed_rows(definition)
        else:
            listed = assumed if definition.default_is_assumed else defaults
            listed.append(f"{definition.name} {definition.show(definition.default)}")
    if assumed:
        yield Remark("assumed", f"assumed, with no source: {', '.join(assumed)}")
    if defaults:
        yield Remark("defaults", f"defaults used: {', '.join(defaults)}")


def _assumed_rows(figure: Figure) -> Iterator[str]:
    for name, row in figure.rows.items():
        if row.evidence.grade == "assumed":
            value = f" {figure.show(row.cells[0])}" if len(row.cells) == 1 else ""
            why = f" ({row.evidence.note})" if row.evidence.note else ""
            yield f"{figure.label(name)}{value}{why}"
