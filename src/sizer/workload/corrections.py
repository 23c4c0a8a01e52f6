"""Correcting a service's profile by the CPU that was observed."""

from collections.abc import Mapping
from fractions import Fraction

from sizer.engine.weighing import busy_vcpu
from sizer.formula.scope import Value
from sizer.model.workload import Service
from sizer.profile.correcting import corrected
from sizer.quantity import display
from sizer.quantity.units import divide
from sizer.workload.histories import Histories
from sizer.workload.requests import Request, digest_of


def typed_values(request: Request, inputs: Mapping[str, Value]) -> dict[str, Value]:
    return {name: inputs[name] for name in request.typed if name in inputs}


def with_observed_costs(service: Service, histories: Histories, as_written: Mapping[str, Value]) -> Service:
    """`as_written` are its inputs before any `--set`. Each factor is worked out anew, since figures may be edited."""
    history, request = histories.of[service.name], histories.requests[service.name]
    typed = typed_values(request, as_written)
    profile, costs = service.profile, {}
    for name, cost in history.costs.items():
        role = profile.roles.get(name)
        expected = busy_vcpu(role, request.spec.vcpu, {**typed, **cost.inputs}) if role else 0
        with histories.advising():
            if digest_of(typed) != histories.made_from(service.name).values:
                raise histories.stale(request, "a typed input has changed, and the CPU was costed with it")
            if expected <= 0:
                raise histories.stale(request, f"its profile no longer gives {name} any CPU")
        factor = Fraction(display.typed(float(divide(cost.busy_vcpu, expected)), 4))
        costs[name] = cost._replace(factor=factor)
        profile = corrected(profile, name, factor, seen_in=f"CPU in {history.source}, to {history.end[:10]}")
    return service._replace(profile=profile, history=history._replace(costs=costs))
