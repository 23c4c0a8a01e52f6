"""How a fleet meets its requirements: how busy it is, and what set its size."""

import math
from typing import NamedTuple

from sizer.engine.duty import Duty
from sizer.engine.requirements import Requirements
from sizer.engine.rules import KINDS
from sizer.engine.rules.need import Need, Pressure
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


def by_scenario(duty: Duty, fleet: Fleet) -> dict[str | None, list[Requirements]]:
    """Each scenario's cases: one for each observed moment."""
    cases: dict[str | None, list[Requirements]] = {}
    for requirements in duty.on(fleet):
        cases.setdefault(requirements.case.name, []).append(requirements)
    return cases


def busiest(moments: list[Requirements], fleet: Fleet) -> dict[str, tuple[Need, Requirements]]:
    """Each rule's need, at the moment at which the fleet has the least room for it."""

    def room(found: tuple[Need, Requirements]) -> float:
        need, requirements = found
        times_held = need.times_held(fleet, max(1, requirements.failure.survivors(fleet.nodes)))
        return math.inf if times_held is None else times_held

    needs = [(need, requirements) for requirements in moments for need in requirements.needs]
    if len(moments) > 1:
        needs = sorted(needs, key=room)[::-1]
    return {need.name: (need, requirements) for need, requirements in needs}


def constraints(role: Role, moments: list[Requirements], fleet: Fleet) -> dict[str, Constraint]:
    """Each rule's utilization, in the profile's order. Shares are floats from here on: they decide nothing."""
    found = {name: need.utilization(fleet) for name, (need, _) in busiest(moments, fleet).items()}
    return {rule.name: constraint for rule in role.rules if (constraint := found.get(rule.name))}


def required(role: Role, moments: list[Requirements], fleet: Fleet) -> Required:
    """Of each amount, the most that any rule reports."""
    parts = [KINDS[rule.kind].required_without_demand(rule) for rule in role.rules]
    parts += [need.required(fleet) for requirements in moments for need in requirements.needs]
    return Required(
        vcpu=max((part.vcpu for part in parts if part.vcpu is not None), default=None),
        memory_mib=max((part.memory_mib for part in parts if part.memory_mib is not None), default=None),
        disk_gb=max((part.disk_gb for part in parts if part.disk_gb is not None), default=None),
    )


def claims(duty: Duty, fleet: Fleet, pin: Pin) -> list[Binding]:
    """All that asks for nodes, the largest first."""
    memory_is_fixed = pin.memory or fleet.machine or duty.role.shapes.fixed
    memory = fleet.memory if memory_is_fixed else most_memory(duty)
    found = []
    for requirements in duty.on(fleet):
        failure = requirements.failure
        for bound in requirements.bounds:
            if bound.resource in ("nodes", "survivors") and not bound.is_most:
                limit = int(bound.limit)
                nodes = limit if bound.resource == "nodes" else failure.nodes_leaving(limit)
                pressure = () if isinstance(bound.asked_by, str) else bound.asked_by.pressure()
                found.append(Binding(bound.rule, requirements, nodes=nodes, pressure=pressure))
        for need in requirements.needs:
            if ask := need.ask(fleet, memory):
                nodes = failure.nodes_leaving(ask.survivors)
                found.append(Binding(need.name, requirements, nodes=nodes, pressure=ask.pressure))
    return sorted(found, key=lambda claim: (claim.nodes, claim.pressure), reverse=True)


def binding(duty: Duty, fleet: Fleet, pin: Pin) -> Binding:
    largest = claims(duty, fleet, pin)[0]
    least_plan = duty.layout.across_zones(1)
    if pin.nodes and pin.nodes - least_plan >= largest.nodes:
        return largest._replace(rule="pin")
    return largest._replace(rule="zones") if least_plan > largest.nodes else largest
