"""Correcting a service's profile by the CPU that was observed."""

from collections.abc import Mapping
from fractions import Fraction

from sizer.engine.weighing import busy_vcpu
from sizer.formula.scope import Value
from sizer.model.workload import Conditions, Service
from sizer.profile.correcting import corrected
from sizer.quantity import display
from sizer.quantity.units import Number, divide
from sizer.workload.histories import Histories
from sizer.workload.requests import Request, cpu_roles, digest_of


def typed_values(request: Request, inputs: Mapping[str, Value]) -> dict[str, Value]:
    return {name: inputs[name] for name in request.typed if name in inputs}


def with_observed_costs(service: Service, histories: Histories, as_written: Conditions) -> Service:
    """`as_written` is the service before any `--set`. Each factor is worked out anew, since figures may be edited."""
    history, request = histories.of[service.name], histories.requests[service.name]
    if (
        history.costs
        and digest_of(typed_values(request, as_written.inputs)) != histories.made_from(service.name).values
    ):
        with histories.advising():
            raise histories.stale(request, "a typed input has changed, and the CPU was costed with it")

    def factor(name: str, used: Number, observed: Mapping[str, Number]) -> Number:
        """The vCPU that were used, over what the profile says of that load."""
        role = service.profile.roles.get(name)
        expected = busy_vcpu(role, request.spec.vcpu, as_written.inputs_at(service.name, observed)) if role else 0
        if expected <= 0:
            with histories.advising():
                raise histories.stale(request, f"its profile no longer gives {name} any CPU")
        return divide(used, expected)

    costs = {
        name: cost._replace(factor=Fraction(display.typed(float(factor(name, cost.busy_vcpu, cost.inputs)), 4)))
        for name, cost in history.costs.items()
    }
    profile = service.profile
    for name in [name for name in cpu_roles(profile) if name in costs or name in history.peak_cpu]:
        measured = {"observed_cpu_factor": costs[name].factor} if name in costs else {}
        if peak := history.peak_cpu.get(name):
            measured["observed_peak_vcpu"] = peak.vcpu
            if peak.inputs:
                measured["observed_peak_factor"] = factor(name, peak.vcpu, peak.inputs)
        vcpu = request.spec.vcpu or min(profile.roles[name].measured_vcpus)
        profile = corrected(profile, name, measured, vcpu, seen_in=f"CPU in {history.source}, to {history.end[:10]}")
    return service._replace(profile=profile, history=history._replace(costs=costs))
