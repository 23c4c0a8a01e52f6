"""How a fleet meets its requirements: how busy it is, and what set its size."""

from typing import NamedTuple

from sizer.engine.duty import Duty
from sizer.engine.requirements import Requirements
from sizer.engine.rules import KINDS
from sizer.engine.rules.need import Pressure
from sizer.engine.solving import most_memory
from sizer.model.fleet import Fleet, Pin
from sizer.model.role import Role
from sizer.results.plan import Constraint, Required


class Binding(NamedTuple):
    """The rule or the floor that asks for the most nodes, and the case in which it does."""

    rule: str
    requirements: Requirements
    nodes: int
    pressure: Pressure


def constraints(role: Role, requirements: Requirements, fleet: Fleet) -> dict[str, Constraint]:
    """Each rule's utilization, in the profile's order. Shares are floats from here on: they decide nothing."""
    found = {need.name: need.utilization(fleet) for need in requirements.needs}
    return {rule.name: constraint for rule in role.rules if (constraint := found.get(rule.name))}


def required(role: Role, requirements: Requirements, fleet: Fleet) -> Required:
    """Of each amount, the most that any rule reports."""
    parts = [KINDS[rule.kind].required_without_demand(rule) for rule in role.rules]
    parts += [need.required(fleet) for need in requirements.needs]
    return Required(
        vcpu=max((part.vcpu for part in parts if part.vcpu is not None), default=None),
        memory_mib=max((part.memory_mib for part in parts if part.memory_mib is not None), default=None),
        disk_gb=max((part.disk_gb for part in parts if part.disk_gb is not None), default=None),
    )


def binding(duty: Duty, fleet: Fleet, pin: Pin) -> Binding:
    memory_is_fixed = pin.memory or fleet.machine or duty.role.shapes.fixed
    memory = fleet.memory if memory_is_fixed else most_memory(duty)
    claims = []
    for requirements in duty.on(fleet):
        failure = requirements.failure
        for bound in requirements.bounds:
            if bound.resource in ("nodes", "survivors") and not bound.is_most:
                limit = int(bound.limit)
                nodes = limit if bound.resource == "nodes" else failure.nodes_leaving(limit)
                pressure = () if isinstance(bound.asked_by, str) else bound.asked_by.pressure()
                claims.append(Binding(bound.rule, requirements, nodes=nodes, pressure=pressure))
        for need in requirements.needs:
            if ask := need.ask(fleet, memory):
                nodes = failure.nodes_leaving(ask.survivors)
                claims.append(Binding(need.name, requirements, nodes=nodes, pressure=ask.pressure))
    largest = max(claims, key=lambda claim: (claim.nodes, claim.pressure))
    least_plan = duty.layout.across_zones(1)
    if pin.nodes and pin.nodes - least_plan >= largest.nodes:
        return largest._replace(rule="pin")
    return largest._replace(rule="zones") if least_plan > largest.nodes else largest
