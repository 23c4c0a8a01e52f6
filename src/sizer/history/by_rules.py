"""What a profile's rules make of a history: the trend of the busiest, and the cost of CPU."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sizer.engine.cases import Cases
from sizer.engine.duty import duties
from sizer.engine.rules.load import cpu_rule
from sizer.engine.search import search
from sizer.engine.usage import claims
from sizer.engine.weighing import Inputs, busy_vcpu, weights
from sizer.errors import bad_input
from sizer.history.costs import Unexplained, spent
from sizer.history.record import Record
from sizer.history.series import outline
from sizer.history.trends import fit_trend
from sizer.model.fleet import Fleet, Shape
from sizer.model.role import Role, Rule
from sizer.model.trend import Trend
from sizer.model.workload import BASE, Service, Workload
from sizer.quantity import display
from sizer.reading.cells import Floats
from sizer.workload.corrections import typed_values
from sizer.workload.requests import cpu_series, digest_of

_SAME_COST = 1.01
_FASTER = 0.1  # a year, in the logarithm of the load


class _Pressed(NamedTuple):
    """A rule, on the nodes of today's plan."""

    role: Role
    rule: Rule
    node: Shape


def complete(record: Record, workload: Workload, service: Service) -> None:
    """`workload` is read with the record's peaks."""
    typed = typed_values(record.request, service.base.inputs)
    _add_trend(record, service, list(_rules_by_pressure(record, workload, service)), typed)
    for name, role in service.profile.roles.items():
        if cpu_series(name) in record.series.values:
            _add_cost(record, service, role, typed)


def _rules_by_pressure(record: Record, workload: Workload, service: Service) -> Iterator[_Pressed]:
    """Those that the observed load reaches, the one that asks for the most nodes first."""
    found = []
    for in_every_draw in duties(Cases(workload, 0, BASE), service):
        duty, pin = in_every_draw.likeliest, service.pin(in_every_draw.role.name)
        planned = search(duty, pin).best
        shape = planned.shape if planned else Shape(max(duty.role.measured_vcpus))
        fleet = planned or Fleet(duty.layout.nodes_leaving(1), shape.vcpu, duty.role.shapes.memory_step)
        asked = {claim.rule: (claim.nodes, claim.pressure) for claim in reversed(claims(duty, fleet, pin))}
        rules = [rule for rule in duty.role.rules if not rule.demands.isdisjoint(record.series.loads)]
        found += [(asked.get(rule.name, (0, ())), _Pressed(duty.role, rule, shape)) for rule in rules]
    return (pressed for _, pressed in sorted(found, key=lambda pair: pair[0], reverse=True))


def _weights(record: Record, pressed: _Pressed, fixed: Inputs) -> Floats:
    loads = {name: values.tolist() for name, values in record.series.loads.items()}
    return np.array(weights(*pressed, fixed=fixed, series=loads))


def _add_trend(record: Record, service: Service, rules: list[_Pressed], typed: Inputs) -> None:
    series, inputs = record.series, service.profile.inputs
    # A typed demand is a peak with no history, so it would only flatten the trend.
    fixed = {name: value for name, value in typed.items() if not inputs[name].is_demand}
    busiest = next(((rule, values) for rule in rules if (values := _weights(record, rule, fixed)).any()), None)
    if busiest is None:
        message = f"no observed demand of {service.name} sizes any node; observe another of its inputs"
        raise bad_input(record.request.node.key_place, message)
    pressed, values = busiest
    record.outline = outline(series, values)
    record.trend = fit_trend(pressed.rule.name, series, values)
    if record.trend and service.base.growth.is_observed:
        _note_faster_series(record, record.trend)
    # The moments are chosen by demand alone. Where the kind of traffic varies too, a rule may be busiest at another.
    if not all(inputs[name].is_demand for name in series.loads):
        for rule in rules:
            row = int(_weights(record, rule, typed).argmax())
            record.moments.setdefault(row, record.inputs_at(row))


def _note_faster_series(record: Record, busiest: Trend) -> None:
    for name, values in record.series.loads.items():
        own = fit_trend(name, record.series, values) if record.request.profile.inputs[name].is_demand else None
        if own and own.slope > max(0, busiest.slope) + _FASTER:
            message = f"{name} grew by {own.yearly_rate:,.0%} a year, but is planned to grow as {busiest.rule} does"
            record.findings.note("faster-series", message)


def _add_cost(record: Record, service: Service, role: Role, typed: Inputs) -> None:
    rule, vcpu, series = cpu_rule(role), record.request.spec.vcpu, record.series
    assert rule is not None
    if vcpu is None:
        _require_one_cost(record, role, service.base.inputs)
    node = Shape(vcpu or min(role.measured_vcpus))
    expected = _weights(record, _Pressed(role, rule, node), typed) * float((rule.measured_on or node).vcpu)
    whose = f"the CPU of {role.name}" if len(service.profile.roles) > 1 else "CPU"
    try:
        factor, row = spent(series.times, expected, series.values[cpu_series(role.name)])
    except Unexplained as cause:
        record.findings.warn("unexplained-cpu", f"{whose} corrects nothing, since {cause}")
        return
    inputs = record.inputs_at(row)
    rounded = {name: service.profile.inputs[name].read_amount(text) for name, text in inputs.items()}
    by_profile = float(busy_vcpu(role, vcpu, {**typed, **rounded}))
    record.typed_digest = digest_of(typed)
    record.costs[role.name] = {
        "inputs": inputs,
        "busy_vcpu": display.typed(factor * by_profile, 6),
        "profile_vcpu": display.typed(by_profile, 6),
    }
    if steady := sorted(name for name in rule.demands if typed.get(name)):
        message = f"{' and '.join(steady)}, as typed, is taken to have been running in the busy hours"
        record.findings.note("typed-demand", f"{message}; if it wasn't, the CPU is costed too low")


def _require_one_cost(record: Record, role: Role, inputs: Inputs) -> None:
    costs = [float(busy_vcpu(role, vcpu, inputs)) for vcpu in role.measured_vcpus]
    if max(costs) > _SAME_COST * min(costs):
        message = f"the figures of {role.name} depend on the node's size; give today's as `vcpu` under `observe`"
        raise bad_input(record.request.node.key_place, message)
