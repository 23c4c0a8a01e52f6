"""`check`: whether each proposed fleet holds, by how much, and what would."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from sizer.engine.cases import View, cases_of
from sizer.engine.mending import least_disk, smallest_change
from sizer.engine.reasons import describe, first_true, in_units
from sizer.engine.remarks import Remarks
from sizer.engine.requirements import NEVER, RoleDemand, demand_on, role_demands
from sizer.engine.search import search
from sizer.engine.usage import fleet_size
from sizer.engine.verdict import Shortfall, shortfalls
from sizer.errors import Place
from sizer.limits import FORMAT_VERSION
from sizer.profile.model import Role
from sizer.progress import tracked
from sizer.quantity import display
from sizer.quantity.units import GB, Number, divide
from sizer.results.check import Check, Failure, JudgedFleet, Location, ServiceCheck, Verdict, WorkloadCheck
from sizer.results.plan import Remark
from sizer.workload.model import Fleet, Pin, Proposal, Service, Workload

MISSING = Failure("missing", "the load needs this role, and the proposal doesn't have it", None, None, None)
_THOUSANDTHS = 1000
_UNLIMITED = 10**24


class Offered(NamedTuple):
    """What is proposed for one service, and what its reader has to say about it."""

    roles: Mapping[str, Proposal]
    warnings: Sequence[Remark] = ()
    notes: Sequence[Remark] = ()


def check(offers: Sequence[tuple[Workload, Mapping[str, Offered]]], view: View, strict: bool) -> Check:
    workloads = []
    for workload, offered in offers:
        services = {
            name: _service_check(workload.services[name], offered[name], view, strict)
            for name in tracked(offered, "checking")
        }
        workloads.append(WorkloadCheck(workload.path, workload.name, all(s.ok for s in services.values()), services))
    return Check(FORMAT_VERSION, all(each.ok for each in workloads), strict, view.scenario, workloads)


def demand_as_deployed(
    service: Service, role: Role, proposal: Proposal, view: View, scale: Number = 1
) -> RoleDemand | None:
    return demand_on(service.profile, role, cases_of(service, view, scale, proposal.deployed))


def missed_by(service: Service, role: Role, proposal: Proposal, view: View, scale: Number = 1) -> list[Shortfall]:
    demand = demand_as_deployed(service, role, proposal, view, scale)
    return shortfalls(demand, proposal.fleet) if demand else []


def max_scale(service: Service, role: Role, proposal: Proposal, view: View) -> tuple[Fraction | None, str | None]:
    """The largest multiple of the load that holds, and the scenario that fails just above it."""

    def missed(thousandths: int) -> list[Shortfall]:
        return missed_by(service, role, proposal, view, Fraction(thousandths, _THOUSANDTHS))

    low, high = 0, _THOUSANDTHS
    while not missed(high):
        if high > _UNLIMITED:
            return None, None
        low, high = high, high * 8
    fails_at = first_true(lambda thousandths: bool(missed(thousandths)), low, high)
    return Fraction(fails_at - 1, _THOUSANDTHS), missed(fails_at)[0].needs.demand.case.name


def failure(shortfall: Shortfall) -> Failure:
    bound = shortfall.bound
    scenario = shortfall.needs.demand.case.name
    if bound.field == "architecture" or bound.limit >= NEVER:
        return Failure(bound.rule, describe(shortfall), scenario, None, None)
    gap, unit = in_units(bound.field, shortfall.gap)
    return Failure(bound.rule, describe(shortfall), scenario, display.json_number(gap), unit)


def _service_check(service: Service, offered: Offered, view: View, strict: bool) -> ServiceCheck:
    remarks = Remarks(service)
    needed = {demand.role.name: demand for demand in role_demands(service, view)}
    verdicts = {}
    for name, role in service.profile.roles.items():
        if proposal := offered.roles.get(name):
            verdicts[name] = _verdict(service, role, proposal, view, remarks)
        elif demand := needed.get(name):
            found = search(service, demand, Pin())
            planned = found.best or next(iter(found.unpriced), None)
            change = _judged(demand, planned) if planned else None
            verdicts[name] = Verdict(False, None, [MISSING], 0, None, change, _location(service.place))
    warnings = [*offered.warnings, *remarks.warnings]
    refused = strict and any(warning.code not in service.accept for warning in warnings)
    return ServiceCheck(
        warnings,
        [*offered.notes, *remarks.notes],
        list(service.accept),
        all(verdict.ok for verdict in verdicts.values()) and not refused,
        service.profile.name,
        view.month_of(service),
        verdicts,
        _location(service.place),
    )


def _verdict(service: Service, role: Role, proposal: Proposal, view: View, remarks: Remarks) -> Verdict:
    fleet, location = proposal.fleet, _location(proposal.place, proposal.address)
    if not (demand := demand_as_deployed(service, role, proposal, view)):
        remarks.note(role.name, "unneeded-role", "it is proposed, but no demand needs it")
        return Verdict(True, _judged(None, fleet), [], None, None, None, location)
    for name, value in proposal.deployed.items():
        each = service.profile.inputs[name]
        if value != (planned := service.base.inputs.get(name, each.default)):
            message = f"{name} is judged as deployed, at {each.show(value)}, not {each.show(planned)}"
            remarks.note(role.name, "as-deployed", message)
    for needs in demand.on(fleet.vcpu, fleet.link):
        if needs.demand.survivors(fleet.nodes):
            remarks.on_fleet(demand, needs, fleet, needs.fleet_scope(fleet))
    if fleet.disk is None and (disk := least_disk(demand, fleet)):
        message = f"the proposal gives no disk, so it isn't judged; each node needs {disk // GB:,} GB"
        remarks.note(role.name, "disk-unchecked", message)
    missed = shortfalls(demand, fleet)
    # A limit that no scenario changes is reported once.
    failures = list({(each.constraint, each.message): each for each in map(failure, reversed(missed))}.values())[::-1]
    scale, scenario = max_scale(service, role, proposal, view)
    change = smallest_change(service, demand, fleet) if missed else None
    return Verdict(
        not missed,
        _judged(demand, fleet),
        failures,
        None if scale is None else float(scale),
        scenario,
        _judged(demand, change) if change else None,
        location,
    )


def _judged(demand: RoleDemand | None, fleet: Fleet) -> JudgedFleet:
    disk = None if fleet.disk is None else display.json_number(divide(fleet.disk, GB))
    return JudgedFleet(**vars(fleet_size(demand, fleet)), disk_gb=disk)


def _location(place: Place, address: str | None = None) -> Location:
    return Location(*place, address)
