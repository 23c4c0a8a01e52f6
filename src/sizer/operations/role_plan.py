"""All that a plan says of one role, once its fleet is chosen."""

from collections.abc import Iterable

from sizer.engine import usage
from sizer.engine.duty import Duty
from sizer.engine.explanation import explanation_of
from sizer.engine.ranking import deciding_duty
from sizer.engine.reconnects import reconnect_time
from sizer.engine.remarks import Remarks
from sizer.engine.requirements import Requirements
from sizer.engine.search import Search
from sizer.engine.solving import least_disk
from sizer.engine.verdict import failing_draws
from sizer.engine.working import working_of
from sizer.formula.parser import applies
from sizer.formula.scope import CONDITION, Scope, Words
from sizer.model.fleet import Fleet
from sizer.model.role import Output
from sizer.operations import uncertainty
from sizer.operations.sized_load import SizedLoad
from sizer.operations.sizes import fleet_size
from sizer.quantity import display
from sizer.quantity.draws import each_of
from sizer.quantity.units import GB, PLAIN, Number
from sizer.results.plan import Estimate, RolePlan

_MACHINE_ALTERNATIVES = 5
_MACHINES_NAMED = 3


def role_plan(in_every_draw: Duty, found: Search, remarks: Remarks, load: SizedLoad, *, explain: bool) -> RolePlan:
    assert found.best is not None
    fleet = found.best._replace(disk=least_disk(in_every_draw, found.best))
    duty = deciding_duty(in_every_draw, fleet)
    role, chance = duty.role, uncertainty.chance(in_every_draw, fleet)
    binding = usage.binding(duty, fleet, duty.service.pin(role.name))
    binds = binding.requirements
    load.add(duty)

    cases, by_scenario = duty.on(fleet), usage.by_scenario(duty, fleet)
    scopes = [requirements.fleet_scope(fleet) for requirements in cases]
    constraints = {name: usage.constraints(role, moments, fleet) for name, moments in by_scenario.items()}
    settings = {output.name: text for output in role.settings if (text := _setting(output, scopes)) is not None}
    settings |= _settings_for_every_draw(in_every_draw, fleet)
    if duty.layout.ha == "active-standby":
        settings |= role.standby.settings
    estimates = _estimates(
        role.estimates, next(scope for case, scope in zip(cases, scopes, strict=True) if case is binds)
    )
    # After the outputs, so that the notes name what those assumed too.
    for requirements, scope in zip(cases, scopes, strict=True):
        remarks.on_fleet(duty, requirements, fleet, scope)
    remarks.on_profiles_warnings(in_every_draw, fleet)
    _remark_on_prices(duty, found, remarks)

    explained = _explained(by_scenario.values(), binds, fleet) if explain else []
    return RolePlan(
        **vars(fleet_size(duty, fleet)),
        nodes_per_zone=duty.layout.per_zone(fleet.nodes),
        disk_gb=None if fleet.disk is None else int(fleet.disk // GB),
        survivors=binds.failure.survivors(fleet.nodes),
        survive=binds.failure.survive.value,
        bound_by=binding.rule,
        bound_by_scenario=binds.case.name,
        required=usage.required(role, by_scenario[binds.case.name], fleet),
        constraints=constraints[binds.case.name],
        scenarios={name: in_scenario for name, in_scenario in constraints.items() if name} or None,
        settings=settings,
        estimates=estimates,
        alternatives=[fleet_size(duty, other) for other in _alternatives(fleet, found.others)],
        working=working_of(duty, fleet, explained, found, chance) if explain else None,
        ha=duty.layout.ha,
        reconnect=reconnect_time(duty, fleet),
        chance=chance,
        by_confidence=uncertainty.fleets_by_confidence(in_every_draw, fleet),
        spread=uncertainty.spread(in_every_draw, fleet),
        bound_by_moment=binds.case.moment,
        explanation=explanation_of(duty, fleet, explained, found=found, chance=chance) if explain else None,
    )


def _explained(scenarios: Iterable[list[Requirements]], binds: Requirements, fleet: Fleet) -> list[Requirements]:
    """Of a scenario's moments, those at which some rule is busiest."""
    cases = []
    for moments in scenarios:
        wanted = {id(binds), *(id(requirements) for _, requirements in usage.busiest(moments, fleet).values())}
        cases += [requirements for requirements in moments if id(requirements) in wanted] or moments[:1]
    return cases


def _alternatives(fleet: Fleet, others: list[Fleet]) -> list[Fleet]:
    if fleet.machine:
        return others[:_MACHINE_ALTERNATIVES]
    return sorted(others, key=lambda other: (other.nodes, other.vcpu, other.memory))


def _setting(output: Output, scopes: Iterable[Scope]) -> str | None:
    """One fleet serves every scenario, so a setting takes the largest value that any asks for."""
    asking = [scope for scope in scopes if applies(output.when, scope)]
    if not asking:
        return None
    if output.formula.type == CONDITION:
        return "true" if any(output.formula.value(scope) for scope in asking) else "false"
    if isinstance(output.formula.type, Words):
        return max(str(output.formula.value(scope)) for scope in asking)
    return _digits(max(map(output.amount, asking)))


def _digits(amount: Number | float) -> str:
    return display.digits(amount, 12).replace(",", "")


def _settings_for_every_draw(duty: Duty, fleet: Fleet) -> dict[str, str]:
    """A setting that caps the load must allow that of every draw in which the fleet holds, or it would fail there."""
    caps = [one for one in duty.role.settings if one.input and one.formula.demands and one.formula.type == PLAIN]
    if duty.batches is None or not caps:
        return {}
    failing, settings = failing_draws(duty, fleet, duty.batches), {}
    for output in caps:

        def amount(requirements: Requirements, output: Output = output) -> Number:
            scope = requirements.fleet_scope(fleet)
            return output.amount(scope) if applies(output.when, scope) else 0

        amounts = [
            value
            for batch, found in duty.batches.answers((fleet.vcpu, duty.link_of(fleet)), amount)
            for number, value in zip(batch, each_of(found), strict=False)
            if number not in failing
        ]
        if any(amounts):
            settings[output.name] = _digits(max(amounts))
    return settings


def _estimates(outputs: Iterable[Output], scope: Scope) -> dict[str, Estimate]:
    return {
        output.name: Estimate(display.json_number(output.amount(scope)), output.unit)
        for output in outputs
        if applies(output.when, scope)
    }


def _remark_on_prices(duty: Duty, found: Search, remarks: Remarks) -> None:
    role = duty.role.name
    if names := [fleet.machine.name for fleet in found.unpriced if fleet.machine]:
        listed = display.listed(names, _MACHINES_NAMED)
        message = f"the choice by cost leaves out {display.counted(len(names), 'machine')} with no price ({listed})"
        remarks.warn(role, "unpriced-machines", message)
    chosen = found.best.machine if found.best else None
    machines = duty.service.machines.get(role)
    if chosen and chosen.price is None and machines and machines.has_prices:
        remarks.note(role, "unpriced", f"{chosen.name} has no price, so there is no total cost")
