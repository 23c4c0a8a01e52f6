"""`forecast`: the fleet month by month, and when a proposal or the product runs out."""

from collections.abc import Mapping

from sizer.engine.cases import View, cases_of, growth_factor
from sizer.engine.checking import MISSING, Offered, failure, max_scale, missed_by
from sizer.engine.planning import role_plan, service_plan, totals, whole_plan
from sizer.engine.reasons import first_true, remedies
from sizer.engine.remarks import Remarks, fleet_warnings
from sizer.engine.requirements import RoleDemand, demand_on, role_demands
from sizer.engine.search import Search, Shape, require_prices, search, solve
from sizer.engine.usage import fleet_size
from sizer.engine.verdict import shortfalls
from sizer.limits import FORMAT_VERSION
from sizer.profile.model import Role
from sizer.progress import tracked
from sizer.results.check import Failure
from sizer.results.forecast import Event, FleetStep, Forecast, MonthTotals, RoleForecast, ServiceForecast
from sizer.workload.model import Fleet, Proposal, Service, Workload

NO_FIT = "no-fit"


def forecast(workload: Workload, view: View, offers: Mapping[str, Offered], explain: bool = False) -> Forecast:
    """`view.month` is the last month."""
    services, finals = {}, {}
    for service in tracked(workload.services.values(), "forecasting"):
        offered = offers.get(service.name, Offered({}))
        remarks = Remarks(service)
        roles, plans = {}, {}
        for demand in role_demands(service, view):
            require_prices(service, demand.role)
            timeline = _Timeline(service, demand.role, view)
            last_month, found = timeline.last_fit()
            if found:
                plans[demand.role.name] = role_plan(service, timeline.demand(last_month), found, remarks, explain)
            roles[demand.role.name] = timeline.walk(last_month, found, offered)
        for warning in offered.warnings:
            remarks.warn(None, warning.code, warning.message)
        for note in offered.notes:
            remarks.note(None, note.code, note.message)
        months = view.month_of(service)
        demand_curve = [round(_growth(service, view, month), 6) for month in range(months + 1)]
        services[service.name] = ServiceForecast(months, demand_curve, roles)
        finals[service.name] = service_plan(service, view, plans, remarks)
    return Forecast(FORMAT_VERSION, workload.name, services, _totals(services), whole_plan(workload, view, finals))


def _growth(service: Service, view: View, month: int) -> float:
    return float(growth_factor(view.shown(service).growth.rate, month))


def _totals(services: dict[str, ServiceForecast]) -> list[MonthTotals]:
    roles = [role for service in services.values() for role in service.roles.values()]
    ends = [event.month for role in roles for event in role.limits if event.code == NO_FIT]
    months = sorted({step.month for role in roles for step in role.steps if not ends or step.month < min(ends)})

    def running(month: int) -> list[FleetStep]:
        """A role that isn't needed yet has no step."""
        return [step for role in roles for step in [s for s in role.steps if s.month <= month][-1:]]

    return [MonthTotals(**vars(totals(running(month))), month=month) for month in months]


class _Timeline:
    def __init__(self, service: Service, role: Role, view: View) -> None:
        self.service = service
        self.role = role
        self.view = view
        self.end = view.month_of(service)
        self.pin = service.pin(role.name)

    def at(self, month: int) -> View:
        return self.view._replace(month=month)

    def needed(self, month: int) -> RoleDemand | None:
        return demand_on(self.service.profile, self.role, cases_of(self.service, self.at(month)))

    def demand(self, month: int) -> RoleDemand:
        demand = self.needed(month)
        assert demand is not None, "asked only for months in which the role is needed"
        return demand

    def searched(self, month: int) -> Search | None:
        demand = self.needed(month)
        return search(self.service, demand, self.pin) if demand else None

    def last_fit(self) -> tuple[int, Search | None]:
        def fails(found: Search | None) -> bool:
            return found is not None and found.best is None

        if not fails(at_end := self.searched(self.end)):
            return self.end, at_end
        month = first_true(lambda each: fails(self.searched(each)), -1, self.end) - 1
        return month, self.searched(month) if month >= 0 else None

    def walk(self, last_month: int, found: Search | None, offered: Offered) -> RoleForecast:
        steps, limits = self.steps(last_month, found.best) if found and found.best else ([], [])
        if last_month < self.end:
            advice = remedies(self.service, self.at(last_month + 1), self.demand(last_month + 1))
            limits.append(Event(last_month + 1, NO_FIT, ". ".join(["nothing fits", *advice])))
        proposal = offered.roles.get(self.role.name)
        month, cause = self.runs_out(proposal) if offered.roles else (None, None)
        return RoleForecast(
            steps,
            limits,
            fleet_size(self.needed(self.end), proposal.fleet) if proposal else None,
            self.capacity(proposal, 0) if proposal else None,
            month,
            cause.constraint if cause else None,
            cause.message + (f" (in {cause.scenario})" if cause.scenario else "") if cause else None,
        )

    def steps(self, last_month: int, final: Fleet) -> tuple[list[FleetStep], list[Event]]:
        shape = Shape(final.vcpu, final.memory, final.machine)
        steps: list[FleetStep] = []
        limits = []
        warned = set()
        for month in range(last_month + 1):
            if not (demand := self.needed(month)):
                continue
            fleet = solve(demand, shape, self.pin.nodes)
            if shortfalls(demand, fleet):  # only a profile whose needs fall as demand rises gets here
                fleet = final
            if not steps or fleet.nodes != steps[-1].nodes:
                size = fleet_size(demand, fleet)
                if steps and size.scale_out != steps[-1].scale_out and steps[-1].nodes > 1:
                    message = (
                        f"{steps[-1].scale_out_label} scale-out ends; {fleet.nodes} nodes need {size.scale_out_label}"
                    )
                    limits.append(Event(month, "scale-out", message))
                capacity = self.capacity(Proposal(fleet, {}, self.service.place), month)
                steps.append(FleetStep(**vars(size), month=month, capacity=capacity))
            for needs in demand.on(fleet.vcpu, fleet.link):
                for code, message, about in fleet_warnings(demand, needs, fleet, needs.fleet_scope(fleet)):
                    if month and (code, about) not in warned:
                        limits.append(Event(month, code, message))
                    warned.add((code, about))
        return steps, limits

    def capacity(self, proposal: Proposal, month: int) -> float | None:
        scale, _ = max_scale(self.service, self.role, proposal, self.at(month))
        return None if scale is None else round(float(scale) * _growth(self.service, self.view, month), 3)

    def runs_out(self, proposal: Proposal | None) -> tuple[int | None, Failure | None]:
        for month in range(self.end + 1):
            if proposal is None:
                if self.needed(month):
                    return month, MISSING
            elif missed := missed_by(self.service, self.role, proposal, self.at(month)):
                return month, failure(missed[0])
        return None, None
