"""`diff`: what a change of workload does to the fleet."""

from dataclasses import fields
from fractions import Fraction

from sizer.engine.cases import View
from sizer.engine.planning import plan
from sizer.limits import FORMAT_VERSION
from sizer.quantity import display
from sizer.quantity.units import Number
from sizer.results.diff import Changed, Diff, RoleDiff, ServiceDiff
from sizer.results.plan import FleetSize, RolePlan
from sizer.workload.model import Pin, Scenario, Service, Workload


def diff(old: Workload, new: Workload, max_increase: Number | None) -> Diff:
    before, after = plan(old, View()), plan(new, View())
    services = {}
    for name in dict.fromkeys([*new.services, *old.services]):
        was, now = (each.services[name].roles if name in each.services else {} for each in (before, after))
        in_both = name in old.services and name in new.services
        said, says = (_stated(each.services[name]) if in_both else {} for each in (old, new))
        planned = after.services.get(name)
        services[name] = ServiceDiff(
            planned.warnings if planned else [],
            planned.notes if planned else [],
            planned.accept if planned else [],
            {key: Changed(said.get(key), says.get(key)) for key in says | said if said.get(key) != says.get(key)},
            {role: _role_diff(was.get(role), now.get(role)) for role in now | was},
        )
    increase = {
        key: Fraction(str(getattr(after.totals, key))) / Fraction(str(getattr(before.totals, key))) - 1
        for key in ("vcpu", "memory_mib")
    }
    exceeded = [key for key, share in increase.items() if max_increase is not None and share > max_increase]
    return Diff(
        FORMAT_VERSION,
        not exceeded,
        old.path,
        new.path,
        services,
        before.totals,
        after.totals,
        {key: round(float(share), 4) for key, share in increase.items()},
        None if max_increase is None else float(max_increase),
        exceeded,
    )


def _role_diff(was: RolePlan | None, now: RolePlan | None) -> RoleDiff:
    before, after = (each and FleetSize(*(getattr(each, f.name) for f in fields(FleetSize))) for each in (was, now))
    if not before or not after:
        return RoleDiff(before, after, True, False, False)
    shape_changed = (before.vcpu, before.memory_mib, before.machine) != (after.vcpu, after.memory_mib, after.machine)
    return RoleDiff(before, after, before != after, shape_changed, before.scale_out != after.scale_out)


def _stated(service: Service) -> dict[str, str]:
    """Everything that the plan depends on, by value, so that respelling a unit changes nothing."""
    profile = service.profile
    base = _load(service, service.base)
    stated = {"profile": f"{profile.name} ({profile.sha256[:8]})", **base}
    for scenario in service.scenarios[1:]:
        load = _load(service, scenario) | {"scale": display.digits(scenario.scale, 15)}
        stated |= {f"scenarios.{scenario.name}.{key}": text for key, text in load.items() if text != base.get(key)}
    for role, pin in service.pins.items():
        stated |= {f"pin.{role}.{key}": text for key, text in _pin(pin).items() if text}
    for role, machines in service.machines.items():
        stated[f"machines.{role}"] = machines.written
        priced = (each for each in machines.catalogue.values() if each.price is not None)
        stated |= {f"prices.{each.name}": display.digits(each.price or 0, 15) for each in priced}
    return stated


def _load(service: Service, scenario: Scenario) -> dict[str, str]:
    values = {name: scenario.inputs.get(name, each.default) for name, each in service.profile.inputs.items()}
    values = {name: value for name, value in values.items() if value or not service.profile.inputs[name].is_demand}
    policy, growth = scenario.policy, scenario.growth
    stated = {name: service.profile.inputs[name].show(value, 15) for name, value in values.items() if value is not None}
    stated["policy.max_utilization"] = display.percent(policy.max_utilization, 12)
    stated |= {f"policy.{key}": str(getattr(policy, key)) for key in ("zones", "survive", "min_nodes", "optimize")}
    if growth.rate:
        stated["growth"] = f"{display.percent(growth.rate, 12)} for {display.counted(growth.years, 'year')}"
    return stated


def _pin(pin: Pin) -> dict[str, str | None]:
    return {
        "nodes": str(pin.nodes) if pin.nodes else None,
        "vcpu": str(pin.vcpu) if pin.vcpu else None,
        "memory": display.memory(pin.memory) if pin.memory else None,
        "machine": pin.machine.name if pin.machine else None,
    }
