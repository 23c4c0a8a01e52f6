"""`check`: whether each proposed fleet holds, by how much, and what would."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sizer.engine import usage
from sizer.engine.assumptions import assumptions
from sizer.engine.cases import Cases
from sizer.engine.duty import Duty, Outlook, duties
from sizer.engine.margin import margin
from sizer.engine.ranking import deciding_duty, deciding_shortfalls
from sizer.engine.reconnects import reconnect_time
from sizer.engine.remarks import Remarks
from sizer.engine.rules.need import NEVER
from sizer.engine.search import search
from sizer.engine.smallest_change import smallest_change
from sizer.engine.verdict import Shortfall, falls_short_in_rollout
from sizer.engine.wording import describe_shortfall
from sizer.errors import Place, bad_input
from sizer.limits import FORMAT_VERSION
from sizer.model.fleet import Pin
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.workload import Service, Workload
from sizer.operations import uncertainty
from sizer.operations.blame import blaming
from sizer.operations.seen import outdated, seen
from sizer.operations.sized_load import SizedLoad
from sizer.operations.sizes import judged_fleet
from sizer.progress import Track, untracked
from sizer.proposals.pairing import pair
from sizer.quantity import display
from sizer.quantity.times import read_span
from sizer.quantity.units import GB, MIB, Number, divide, divide_up
from sizer.results.check import Check, Failure, Location, ServiceCheck, Verdict, WorkloadCheck

MISSING = Failure(
    constraint="missing",
    message="the load needs this role, and the proposal doesn't have it",
    scenario=None,
    shortfall=None,
    unit=None,
)


class _Rigour(NamedTuple):
    """What fails a service whose fleets hold."""

    strict: bool
    assume_nothing: bool
    max_age: Number | None


def check(
    workloads: Sequence[Workload],
    *,
    against: Sequence[str] = (),
    only: Collection[str] = (),
    at: int | None = None,
    scenario: str | None = None,
    strict: bool = False,
    assume_nothing: bool = False,
    max_age: str | None = None,
    track: Track = untracked,
) -> Check:
    if not workloads:
        raise bad_input("check", "there is no workload to check")
    try:
        rigour = _Rigour(strict, assume_nothing, max_age=None if max_age is None else read_span(max_age))
    except ValueError as error:
        raise bad_input("--max-age", str(error)) from None
    cases = {workload: Cases(workload, at, scenario) for workload in workloads}
    checked = []
    for workload, proposals in pair(workloads, against, only):
        services = {}
        for name in track(proposals, "checking"):
            with blaming(service := workload.services[name]):
                services[name] = _service_check(cases[workload], service, proposals[name], rigour)
        holds = all(service.ok for service in services.values())
        checked.append(WorkloadCheck(path=workload.path, name=workload.name, ok=holds, services=services))
    return Check(
        format_version=FORMAT_VERSION,
        ok=all(workload.ok for workload in checked),
        strict=strict,
        scenario=scenario,
        workloads=checked,
        assume_nothing=assume_nothing,
    )


def _service_check(cases: Cases, service: Service, proposed: ServiceProposal, rigour: _Rigour) -> ServiceCheck:
    remarks = Remarks(cases, service)
    remarks.on_proposal(proposed)
    month = cases.month_of(service)
    needed = {duty.role.name: duty for duty in duties(cases, service)}
    verdicts, load = {}, SizedLoad(cases, service)
    for name, role in service.profile.roles.items():
        if proposal := proposed.roles.get(name):
            verdicts[name] = _verdict(Outlook(cases, service, role, month), proposal, remarks, load)
        elif duty := needed.get(name):
            verdicts[name] = _missing(duty)
            load.add(duty)
    too_old = outdated(service.history, rigour.max_age) if service.history and rigour.max_age else None
    if rigour.max_age and not any(other.history for other in cases.workload.services.values()):
        remarks.warn(None, "no-effect", "--max-age does nothing here, since no service of this workload is observed")
    for name, verdict in verdicts.items():
        if failing := [Failure(one.code, one.message, None, None, None) for one in remarks.failing(name)]:
            verdicts[name] = replace(verdict, ok=False, failures=[*verdict.failures, *failing])
    is_refused = rigour.strict and any(warning.code not in service.accept for warning in remarks.warnings)
    is_refused |= rigour.assume_nothing and any(verdict.assumed for verdict in verdicts.values())
    return ServiceCheck(
        warnings=remarks.warnings,
        notes=remarks.notes,
        accept=list(service.accept),
        ok=all(verdict.ok for verdict in verdicts.values()) and not is_refused and not too_old,
        profile=service.profile.name,
        month=month,
        roles=verdicts,
        location=_location(service.place),
        confidence=uncertainty.confidence(service),
        outdated=too_old,
        load=load.result(),
        observed=seen(service.history, service.profile) if service.history else None,
    )


def _missing(duty: Duty) -> Verdict:
    found = search(duty, Pin())
    planned = found.best or next(iter(found.unpriced), None)
    return Verdict(
        ok=False,
        proposed=None,
        failures=[MISSING],
        max_scale=0,
        bound_by_scenario=None,
        smallest_change=judged_fleet(duty, Proposal(planned, {}, duty.service.place)) if planned else None,
        location=_location(duty.service.place),
        chance=0 if duty.batches else None,
    )


def _verdict(outlook: Outlook, proposal: Proposal, remarks: Remarks, load: SizedLoad) -> Verdict:
    fleet, location = proposal.fleet, _location(proposal.place, proposal.address)
    duty = outlook.as_deployed(proposal).duty()
    if duty is None:
        remarks.note(outlook.role.name, "unneeded-role", "it is proposed, but no demand needs it")
        return Verdict(
            ok=True,
            proposed=judged_fleet(None, proposal),
            failures=[],
            max_scale=None,
            bound_by_scenario=None,
            smallest_change=None,
            location=location,
        )
    deciding = deciding_duty(duty, fleet)
    _remark_on_proposal(duty, deciding, proposal, remarks)
    load.add(deciding)
    missed = deciding_shortfalls(duty, deciding, fleet)
    max_scale, scenario = margin(duty.outlook, fleet, deciding)
    change = smallest_change(duty, proposal) if missed else None
    by_scenario = usage.by_scenario(deciding, fleet)
    moments = by_scenario.get(scenario) or next(iter(by_scenario.values()))
    return Verdict(
        ok=not missed,
        proposed=judged_fleet(duty, proposal),
        failures=_without_repeats(map(failure, missed)),
        max_scale=None if max_scale is None else float(max_scale),
        bound_by_scenario=scenario,
        smallest_change=judged_fleet(outlook.as_deployed(change).duty(), change) if change else None,
        location=location,
        reconnect=reconnect_time(deciding, fleet),
        assumed=list(assumptions(duty, proposal)),
        chance=uncertainty.chance(duty, fleet),
        spread=uncertainty.spread(duty, fleet),
        constraints=usage.constraints(duty.role, moments, fleet),
        survive=moments[0].failure.survive.value,
    )


def _remark_on_proposal(duty: Duty, deciding: Duty, proposal: Proposal, remarks: Remarks) -> None:
    service, role, fleet = duty.service, duty.role.name, proposal.fleet
    for name, deployed in proposal.deployed.items():
        input = service.profile.inputs[name]
        if deployed != (planned := service.base.inputs.get(name, 0 if input.is_optional else input.default)):
            instead = f", not {input.show(planned)}" if planned or not input.is_optional else ""
            remarks.note(role, "as-deployed", f"{name} is judged as deployed, at {input.show(deployed)}{instead}")
    if proposal.ha and duty.layout.ha not in (None, service.base.policy.ha):
        remarks.note(role, "as-deployed", f"ha is judged as deployed, at {proposal.ha}, not {service.base.policy.ha}")
    for requirements in deciding.on(fleet):
        if requirements.failure.survivors(fleet.nodes):
            remarks.on_fleet(deciding, requirements, fleet, requirements.fleet_scope(fleet))
    remarks.on_profiles_warnings(duty, fleet)
    if (rollout := proposal.rollout) and falls_short_in_rollout(duty, proposal):
        left = f"{rollout.nodes_left:,} of its {display.counted(fleet.nodes, 'pod')}"
        remarks.warn(role, "capacity-at-risk", f"with {rollout.setting}, a rollout leaves {left}: too few for the load")


def failure(shortfall: Shortfall) -> Failure:
    """A shortfall as a result, in the unit that results use for its resource."""
    bound = shortfall.bound
    gap: float | None
    if bound.resource == "architecture" or bound.limit >= NEVER:
        gap, unit = None, None
    elif bound.resource == "memory":
        gap, unit = divide_up(shortfall.gap, MIB), "memory_mib"
    elif bound.resource == "disk":
        gap, unit = display.json_number(divide(shortfall.gap, GB)), "disk_gb"
    else:
        gap, unit = display.json_number(shortfall.gap), bound.resource
    message = describe_shortfall(shortfall)
    return Failure(constraint=bound.rule, message=message, scenario=shortfall.scenario, shortfall=gap, unit=unit)


def _without_repeats(failures: Iterable[Failure]) -> list[Failure]:
    """A limit that no scenario changes is reported once, with the first scenario, at the place of the last."""
    kept: dict[tuple[str, str], Failure] = {}
    for found in failures:
        key = (found.constraint, found.message)
        kept[key] = kept.pop(key, found)
    return list(kept.values())


def _location(place: Place, address: str | None = None) -> Location:
    return Location(file=place.file, line=place.line, column=place.column, address=address)
