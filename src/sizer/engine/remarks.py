"""The warnings and notes that go with a fleet."""

from functools import lru_cache

from sizer.engine.reasons import describe_tier
from sizer.engine.requirements import Requirements, RoleDemand, holds
from sizer.engine.search import is_measured, wants_link
from sizer.formula.scope import Caveat, Level, Scope
from sizer.profile.figures import Figure
from sizer.profile.inputs import Input
from sizer.quantity import display
from sizer.results.plan import Remark
from sizer.workload.model import BASE, Fleet, Service


def fleet_warnings(demand: RoleDemand, needs: Requirements, fleet: Fleet, scope: Scope) -> list[Caveat]:
    found = [*scope.caveats[Level.CASE], *scope.caveats[Level.NODE]]
    if not is_measured(demand, fleet.vcpu) and not any(each.code == "extrapolated" for each in found):
        sizes = " to ".join(map(str, sorted({min(demand.role.measured_vcpus), max(demand.role.measured_vcpus)})))
        message = f"the figures are for nodes of {sizes} vCPU, and these have {display.digits(fleet.vcpu)}"
        found.append(Caveat("extrapolated", message, "shape"))
    for tier in needs.tiers:
        if tier.beyond:
            message = f"{tier.rule.name} is {describe_tier(tier)}, so that tier's nodes are scaled in proportion"
            found.append(Caveat("extrapolated", message, tier.rule.name))
    for index, warning in enumerate(demand.role.warnings):
        if holds(warning.when, scope):
            found.append(Caveat(warning.code, warning.message(scope), str(index)))
    return found


class Remarks:
    """One service's warnings and notes, each said once."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._warnings: dict[object, Remark] = {}
        self._notes: dict[object, Remark] = {}
        self._used: set[Input | Figure] = set()
        if not service.base.policy.sets_headroom:
            self.note(None, "no-headroom", "max_utilization isn't set, so nodes may run at 100% of their figures")
        if accuracy := service.profile.accuracy:
            median, worst = (display.percent(each, 2) for each in (accuracy.median_error, accuracy.worst_error))
            message = f"this profile's error is {median} at the median and {worst} at worst ({accuracy.method})"
            self.note(None, "profile-error", message)

    def _remark(self, role: str | None, code: str, message: str) -> Remark:
        return Remark(code, f"{role}: {message}" if role and len(self.service.profile.roles) > 1 else message)

    def warn(self, role: str | None, code: str, message: str, about: str | None = None) -> None:
        self._warnings.setdefault((role, code, about or message), self._remark(role, code, message))

    def note(self, role: str | None, code: str, message: str, about: str | None = None) -> None:
        self._notes.setdefault((role, code, about or message), self._remark(role, code, message))

    def on_fleet(self, demand: RoleDemand, needs: Requirements, fleet: Fleet, scope: Scope) -> None:
        role, case = demand.role, needs.demand.case
        where = f" (in {case.name})" if case.name not in (None, BASE) else ""
        for code, message, about in fleet_warnings(demand, needs, fleet, scope):
            self.warn(role.name, code, message + where, about)
        machine, machines = fleet.machine, self.service.machines.get(role.name)
        lacks_link = machine and not machine.link and wants_link(demand)
        if machine and lacks_link and (not machines or any(each.link for each in machines.catalogue.values())):
            message = f"{machine.name} has no baseline bandwidth, so the profile's default link speed is used"
            self.warn(role.name, "unknown-bandwidth", message)
        if role.singleton:
            self.note(role.name, "singleton", "it is one node, exempt from survive, zones and min_nodes")
        for tier in needs.tiers:
            if tier.on_boundary:
                message = f"{tier.rule.name} is on the boundary of two tiers, and takes the upper one{where}"
                self.note(role.name, "tier-boundary", message, tier.rule.name)
        for index, note in enumerate(role.notes):
            if holds(note.when, scope):
                self.note(role.name, note.code, note.message(scope), str(index))
        if beyond := scope.caveats[Level.FLEET]:
            message = f"the estimates are from the nearest measured load: {beyond[0].message}"
            self.note(role.name, "estimate-extrapolated", message, "estimates")
        for known in scope.known:
            for definition, _ in known:
                if type(definition) is Input:
                    given = definition.name in case.inputs or definition.link(scope)
                    if definition.default is not None and not given:
                        self._used.add(definition)
                elif type(definition) is Figure and definition.has_assumptions:
                    self._used.add(definition)

    @property
    def warnings(self) -> list[Remark]:
        return list(self._warnings.values())

    @property
    def notes(self) -> list[Remark]:
        return [*self._notes.values(), *_assumptions(frozenset(self._used))]


@lru_cache(maxsize=256)
def _assumptions(used: frozenset[Input | Figure]) -> tuple[Remark, ...]:
    defaults: list[str] = []
    assumed: list[str] = []
    for each in sorted(used, key=lambda each: each.name):
        if isinstance(each, Input):
            (assumed if each.spec.assumed else defaults).append(f"{each.name} {each.show(each.default)}")
            continue
        for name, row in each.rows.items():
            if row.evidence.grade == "assumed":
                value = f" {each.show(row.cells[0])}" if len(row.cells) == 1 else ""
                why = f" ({row.evidence.note})" if row.evidence.note else ""
                assumed.append(f"{each.name}{f'[{name}]' if name else ''}{value}{why}")
    lists = (("assumed", "assumed, with no source", assumed), ("defaults", "defaults used", defaults))
    return tuple(Remark(code, f"{lead}: {', '.join(items)}") for code, lead, items in lists if items)
