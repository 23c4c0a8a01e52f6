"""All that a service's plan depends on, as text, for `diff` to compare. Respelling a unit changes none of it."""

from sizer.model.fleet import Pin
from sizer.model.profile import Profile
from sizer.model.terms import Keyed, with_sources
from sizer.model.workload import Conditions, Workload
from sizer.quantity import display, times

_EVERY_DIGIT = 15
_PLAIN_POLICY = ("zones", "survive", "min_nodes", "optimize", "ha")


def statements(workload: Workload, name: str) -> dict[str, str]:
    service = workload.services[name]
    profile = service.profile
    base = _conditions(profile, service.base)
    stated = {"profile": f"{profile.name} ({profile.sha256[:8]})", **base}
    for scenario in workload.scenarios[1:]:
        own = _conditions(profile, scenario.conditions[name]) | {"scale": display.digits(scenario.scale, _EVERY_DIGIT)}
        stated |= {f"scenarios.{scenario.name}.{key}": text for key, text in own.items() if text != base.get(key)}
    if history := service.history:
        stated["observed until"] = times.shown(history.end)
        stated |= {f"cpu factor of {role}": display.digits(cost.factor) for role, cost in history.costs.items()}
    for role, pin in service.pins.items():
        stated |= {f"pin.{role}.{key}": text for key, text in _pin(pin).items() if text}
    for role, machines in service.machines.items():
        stated[f"machines.{role}"] = machines.written
        for machine in machines.catalogue.values():
            if machine.price is not None:
                stated[f"prices.{machine.name}"] = display.digits(machine.price, _EVERY_DIGIT)
    return stated


def _conditions(profile: Profile, conditions: Conditions) -> dict[str, str]:
    stated = _sources(conditions)
    for name, input in profile.inputs.items():
        value = conditions.inputs.get(name, input.default)
        if (term := conditions.terms.get(name)) and term.ranges:
            stated[name] = term.written
        elif value or (value is not None and not input.is_demand):
            stated[name] = input.show(value, _EVERY_DIGIT)
    policy, growth = conditions.policy, conditions.growth
    stated["policy.max_utilization"] = display.percent(policy.max_utilization, 12)
    stated |= {f"policy.{key}": str(getattr(policy, key)) for key in _PLAIN_POLICY}
    deadline = policy.reconnect_within
    stated["policy.reconnect_within"] = f"{display.digits(deadline, _EVERY_DIGIT)} s" if deadline else "none"
    if trend := growth.trend:
        factor = display.digits(growth.factor(12 * growth.years), 4)
        stated["growth"] = (
            f"observed ({trend.yearly_rate:+,.0%} a year), {factor} × in {display.counted(growth.years, 'year')}"
        )
    elif growth.rate:
        rate = growth.range.written if growth.range else display.percent(growth.rate, 12)
        stated["growth"] = f"{rate} for {display.counted(growth.years, 'year')}"
    if conditions.ranges:
        stated["policy.confidence"] = display.percent(policy.confidence, 12)
    return stated


def _sources(conditions: Conditions) -> dict[str, str]:
    """The lets, and the other services' inputs, that these inputs follow from."""
    own = conditions.terms.values()
    parts = [part for term in own if isinstance(term, Keyed) for part in term.named]
    sources = (term for term in with_sources(own) if term not in own and term not in parts)
    return {term.name if "." in term.name else f"let.{term.name}": term.written for term in sources}


def _pin(pin: Pin) -> dict[str, str | None]:
    return {
        "nodes": str(pin.nodes) if pin.nodes else None,
        "vcpu": str(pin.vcpu) if pin.vcpu else None,
        "memory": display.memory(pin.memory) if pin.memory else None,
        "machine": pin.machine.name if pin.machine else None,
    }
