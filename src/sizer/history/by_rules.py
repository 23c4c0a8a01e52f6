"""What a profile's rules make of a history: the trend of the busiest, and the cost of CPU."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from sizer.codes import UNEXPLAINED_CPU
from sizer.engine.judge import Judge
from sizer.engine.rules import Inputs, busy_vcpu, rule_load
from sizer.engine.rules.load import cpu_rule
from sizer.engine.strategies import strategies_of
from sizer.engine.usage import node_claims
from sizer.errors import bad_input
from sizer.history.record import Record, upper_convex_hull
from sizer.history.series import Series, downsampled_peaks
from sizer.history.trends import Unexplained, cpu_history, fit_cpu, fit_trend
from sizer.model.fleet import Fleet, Shape
from sizer.model.growth import Trend
from sizer.model.proposal import Proposal
from sizer.model.role import Role, Rule
from sizer.model.terms import with_sources
from sizer.model.workload import Service
from sizer.quantity import display
from sizer.quantity.samples import Rows, Samples, in_batches, values_of
from sizer.quantity.units import Amount, scalar
from sizer.reading.cells import Floats
from sizer.workload.histories import typed_values
from sizer.workload.observed_file import cpu_series, digest_of

_SAME_COST = 1.01
_ROUNDING = 1.001
_FASTER = 0.1  # a year, in the logarithm of the load


class _RuleOnNode(NamedTuple):
    """A rule, on the nodes of today's plan."""

    role: Role
    rule: Rule
    node: Shape


def complete(record: Record, service: Service) -> None:
    """Add the trend and the cost of CPU to a record.

    `service` is read with the record's peaks, and selected for today's load with no scenario.
    """
    rules = list(_rules_by_claim(record, service))
    _add_trend(record, service, rules)
    _add_worst_traffic(record, service, rules)
    fitted = {
        name: _add_cost(record, service, role)
        for name, role in service.profile.roles.items()
        if cpu_series(name) in record.series.values
    }
    autoscale = service.base.policy.autoscale
    for on_node in (rule for rule in rules if rule.rule is cpu_rule(rule.role)):
        load = (
            fitted[on_node.role.name] if on_node.role.name in fitted else _rule_loads(record.series, service, on_node)
        )
        if load.any():
            record.cpu_loads[on_node.role.name] = cpu_history(
                record.series, load, autoscale and float(autoscale.startup)
            )


def _rules_by_claim(record: Record, service: Service) -> Iterator[_RuleOnNode]:
    """The rules that the observed load reaches. The one that asks for the most nodes comes first."""
    found = []
    for strategy in strategies_of(service):
        judge = Judge(strategy.problem, strategy.judge.cases)  # with each range at its middle
        role = judge.role
        planned = strategy.judged_by(judge).search().best
        shape = planned.shape if planned else Shape(max(role.measured_vcpus))
        fleet = planned or Fleet(judge.failure_model.nodes_leaving(1), shape.vcpu, role.shapes.memory_step)
        asked = {claim.rule: (claim.nodes, claim.tie_break) for claim in reversed(node_claims(judge, fleet))}
        rules = [rule for rule in role.rules if not rule.demands.isdisjoint(_varying(record, service))]
        found += [(asked.get(rule.name, (0, ())), _RuleOnNode(role, rule, shape)) for rule in rules]
    return (rule for _, rule in sorted(found, key=lambda pair: pair[0], reverse=True))


def _varying(record: Record, service: Service) -> set[str]:
    """The observed inputs, and the formulas that follow them."""
    observed = {f"{service.name}.{name}" for name in record.series.loads}
    terms = service.base.terms.items()
    return {
        *record.series.loads,
        *(name for name, term in terms if any(source.name in observed for source in with_sources([term]))),
    }


def _rule_loads(series: Series, service: Service, rule: _RuleOnNode, without: Collection[str] = ()) -> Floats:
    """The rule's load at each time of the history. The times are evaluated together, as samples are."""

    def load_at(rows: Rows) -> Amount:
        observed = {name: Samples(values[rows]) for name, values in series.loads.items()}
        inputs = service.base.inputs_at(service.name, observed)
        return rule_load(*rule, {name: value for name, value in inputs.items() if name not in without})

    loads = np.zeros(len(series.times))
    for rows, load in in_batches(np.arange(len(loads)), load_at):
        loads[rows] = values_of(load)
    return loads


def _add_trend(record: Record, service: Service, rules: list[_RuleOnNode]) -> None:
    series, inputs = record.for_trend, service.profile.inputs
    # A demand that is given is a peak with no history, so it would only flatten the trend.
    steady = {name for name, input in inputs.items() if input.is_demand} - _varying(record, service)
    busiest = next(
        ((rule, values) for rule in rules if (values := _rule_loads(series, service, rule, steady)).any()), None
    )
    if busiest is None:
        message = f"no observed demand of {service.name} sizes any node"
        raise bad_input(record.request.node.key_place, message, "observe another of its inputs")
    on_node, values = busiest
    record.outline = downsampled_peaks(series, values)
    record.trend = fit_trend(on_node.rule.name, series, values)
    if record.trend and service.base.growth.is_observed:
        _note_faster_series(record, record.trend)


def _add_worst_traffic(record: Record, service: Service, rules: list[_RuleOnNode]) -> None:
    """Add the times at which the kind of traffic was worst.

    The peaks are chosen by demand alone. Where the kind of traffic varies too, other times may be worse. Reconnects add
    so much load for each client, so the worst time for them is a corner of load against clients.
    """
    loads = record.series.loads
    if all(input.is_demand or input.is_per_node for input in map(service.profile.inputs.__getitem__, loads)):
        return
    rows = set()
    for on_node in rules:
        load = _rule_loads(record.series, service, on_node)
        rows.add(int(load.argmax()))
        counts = [loads[name] for clients in on_node.role.clients if (name := clients.counted_by.name) in loads]
        for clients in [*counts, *([np.sum(counts, axis=0)] if len(counts) > 1 else [])]:
            rows.update(upper_convex_hull(load, clients))
    for row in sorted(rows):
        record.moments.setdefault(row, record.inputs_at(row))


def _note_faster_series(record: Record, busiest: Trend) -> None:
    for name, values in record.series.loads.items():
        own = fit_trend(name, record.series, values) if record.request.profile.inputs[name].is_demand else None
        if own and own.slope > max(0, busiest.slope) + _FASTER:
            message = f"{name} grew by {own.yearly_rate:,.0%} a year, but is planned to grow as {busiest.rule} does"
            record.diagnostics.note("faster-series", message)


def _add_cost(record: Record, service: Service, role: Role) -> Floats:
    """Give the vCPU at each time, as plans will count them."""
    rule, vcpu, series = cpu_rule(role), record.request.spec.vcpu, record.series
    assert rule is not None
    if vcpu is None:
        _require_one_cost(record, role, service.base.inputs)
    node = Shape(vcpu or min(role.measured_vcpus))
    expected = _rule_loads(record.series, service, _RuleOnNode(role, rule, node)) * float(
        (rule.measured_on or node).vcpu
    )
    used = np.maximum(series.values[cpu_series(role.name)] - _idle_vcpu(service, role, rule), 0)
    peak = float(np.nanmax(used, initial=0))
    try:
        fixed, factor, row = fit_cpu(series.times, expected, used)
    except Unexplained as cause:
        whose = f"the CPU of {role.name}" if len(service.profile.roles) > 1 else "CPU"
        record.diagnostics.warn(UNEXPLAINED_CPU, f"{whose} corrects no figure, since {cause}")
        if peak > 0:
            record.peak_cpu[role.name] = {"vcpu": display.typed(peak, 6)}
        return np.fmax(expected, used)
    inputs = record.inputs_at(row)
    rounded = {name: service.profile.inputs[name].read_amount(text) for name, text in inputs.items()}
    by_profile = float(busy_vcpu(role, vcpu, service.base.inputs_at(service.name, rounded)))
    typed = typed_values(record.request, service.base.inputs)
    record.typed_digest = digest_of(typed)
    record.costs[role.name] = {
        "inputs": inputs,
        "busy_vcpu": display.typed(factor * by_profile, 6),
        "profile_vcpu": display.typed(by_profile, 6),
        **({"fixed_vcpu": display.typed(fixed, 6)} if fixed else {}),
    }
    if peak > _ROUNDING * (fixed + factor * expected.max()):
        record.peak_cpu[role.name] = {
            "vcpu": display.typed(peak, 6),
            "inputs": record.inputs_at(int(expected.argmax())),
        }
    if steady := sorted(name for name in rule.demands - _varying(record, service) if typed.get(name)):
        message = f"{' and '.join(steady)}, as given, is taken to have been running in the busy hours"
        record.diagnostics.note("typed-demand", f"{message}; if it wasn't, the CPU per request is too low")
    return fixed + factor * expected


def _idle_vcpu(service: Service, role: Role, rule: Rule) -> float:
    """What today's nodes use with no load. The rule adds that itself, so it mustn't be put down to the load too."""
    if not isinstance(proposal := service.proposed.get(role.name), Proposal):
        return 0
    fleet = proposal.fleet.at_minimum
    return float(scalar(rule_load(role, rule, fleet.shape, service.base.inputs, key="idle")) * fleet.total_vcpu)


def _require_one_cost(record: Record, role: Role, inputs: Inputs) -> None:
    costs = [float(busy_vcpu(role, vcpu, inputs)) for vcpu in role.measured_vcpus]
    if max(costs) > _SAME_COST * min(costs):
        message = f"the figures of {role.name} depend on the node's size"
        raise bad_input(record.request.node.key_place, message, "give today's as `vcpu` under `observe`")
