"""Whether a fleet passes, what it is short of, and the least that would pass.

`plan` searches with `Judge.shortfalls`, and `check` calls it, so the two can't disagree.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sizer.engine.bisection import first_true
from sizer.engine.case import Case, Requirements, cases_of
from sizer.engine.problem import SizingProblem
from sizer.engine.rules.autoscale import AUTOSCALE, CpuLoad
from sizer.engine.rules.load import CPU_RULE
from sizer.engine.rules.need import NEVER, Bound, Need, Resource, TieBreak
from sizer.formula.parser import applies, dependencies
from sizer.formula.scope import Scope
from sizer.model.fleet import Autoscaler, Fleet, Shape
from sizer.model.role import DiagnosticRule, Mode, Output
from sizer.model.settings import ShownSetting
from sizer.quantity.samples import Samples
from sizer.quantity.units import MILLICORE, Amount, Number, divide_up, scalar

ResourceKinds = tuple[Resource, ...]
ShortfallKey = tuple[str | None, str, Resource, bool]


def key_of(scenario: str | None, bound: Bound) -> ShortfallKey:
    """What a bound has in common with itself at another peak, another count or in another sample."""
    return scenario, bound.rule, bound.resource, bound.is_max


class Shortfall(NamedTuple):
    """A bound that a fleet misses, and what the fleet `has` of that resource. `case` is None if no case is to blame."""

    bound: Bound
    has: Number
    fleet: Fleet
    case: Case | None = None
    chance: float | None = None  # the fleet's chance of passing, if this is from one sample of many
    sampled_severity: Number | None = None  # where that over all the samples isn't this one's

    @property
    def key(self) -> ShortfallKey:
        return key_of(self.scenario, self.bound)

    @property
    def severity(self) -> Number:
        """The need divided by what the fleet has. It is NEVER where the fleet has nothing."""
        return self.sampled_severity or scalar(self.bound.severity(self.has, self.fleet))

    @property
    def scenario(self) -> str | None:
        return self.case.scenario if self.case else None

    @property
    def settings(self) -> dict[str, ShownSetting]:
        """The product's settings, by input, that the missed bound rests on."""
        if not (self.case and self.case.settings and isinstance(self.bound.source, Need)):
            return {}
        used = {definition.name for definition in dependencies(self.bound.source.formulas)}
        return {name: setting for name, setting in self.case.settings.items() if name in used}

    @property
    def gap(self) -> Number:
        limit = scalar(self.bound.limit)
        return self.has - limit if self.bound.is_max else limit - self.has


Comparison = tuple[Bound, Number, Fleet, bool | Samples]


def compare(requirements: Requirements, fleet: Fleet) -> Iterator[Comparison]:
    """Give each bound that the fleet may miss, what it has, at which count, and whether it misses in each sample."""
    if not fleet.vcpu:
        yield Bound("requests", "vcpu", MILLICORE, "requests"), 0, fleet.fixed, True
        yield from (
            comparison for comparison in _compare(requirements, fleet.fixed) if not _follows_from_cpu(comparison[0])
        )
        return
    yield from _compare(requirements, fleet.fixed)
    if not (scaler := fleet.autoscaler):
        return
    at_minimum = list(_compare(requirements, fleet.at_minimum))
    # Where the minimum carries the peak, nothing rests on the autoscaler.
    if short := next(
        (
            comparison
            for comparison in at_minimum
            if comparison[0].rule == CPU_RULE and comparison[0].resource == "survivors" and comparison[3]
        ),
        None,
    ):
        yield from _compare_autoscaler(requirements, fleet, scaler, short)
    if scaler.min_nodes < fleet.nodes:  # it watches only CPU, so nothing else makes it add a node
        yield from (comparison for comparison in at_minimum if comparison[0].rule != CPU_RULE)


def _follows_from_cpu(bound: Bound) -> bool:
    return bound.resource == "vcpu" or (bound.resource == "survivors" and bound.source != "failure")


def _compare_autoscaler(
    requirements: Requirements, fleet: Fleet, scaler: Autoscaler, short: Comparison
) -> Iterator[Comparison]:
    """Compare an autoscaler with what the load needs. `short` is how the minimum alone misses the CPU rule."""
    if scaler.scale_up and (slow := requirements.slow_scale_up(scaler)):
        yield short[0]._replace(rule=AUTOSCALE, source=slow), *short[1:]
        return
    if scaler.target > (most := requirements.case.policy.max_utilization):
        yield Bound(AUTOSCALE, "target", most, "policy", is_max=True), scaler.target, fleet, True
    for need in requirements.autoscale_needs(fleet):
        yield from _compare(requirements, fleet._replace(nodes=need.nodes), need.bounds())


def _compare(requirements: Requirements, fleet: Fleet, bounds: list[Bound] | None = None) -> Iterator[Comparison]:
    survivors = requirements.case.failure_model.survivors(fleet.nodes)
    has: dict[Resource, Number] = {
        "nodes": fleet.nodes,
        "survivors": survivors,
        "vcpu": fleet.vcpu,
        "memory": fleet.memory,
        "disk": fleet.disk or 0,
    }
    for bound in requirements.bounds_on(fleet, survivors) if bounds is None else bounds:
        value = has[bound.resource]
        is_missed = bound.limit < value if bound.is_max else bound.limit > value
        if is_missed is not False:
            yield bound, value, fleet, is_missed


class Judge:
    """Judges fleets in exact arithmetic. Its subclasses do the same under uncertainty."""

    def __init__(self, problem: SizingProblem, cases: list[Case]) -> None:
        self.problem, self.service, self.role = problem, problem.service, problem.role
        self.cases = cases
        self.failure_model = cases[0].failure_model  # no scenario changes the zones or `ha`
        self._requirements: dict[tuple[Number, Number | None], list[Requirements]] = {}

    def requirements(self, node: Shape | Fleet) -> list[Requirements]:
        """Each case's requirements, on nodes of this vCPU and NIC speed."""
        key = (node.vcpu, self.problem.link_of(node))
        if key not in self._requirements:
            self._requirements[key] = [case.on(*key) for case in self.cases]
        return self._requirements[key]

    # Does this fleet pass?

    def shortfalls(self, fleet: Fleet) -> list[Shortfall]:
        """Every bound that the fleet misses, in any case. It passes when there are none."""
        missed = [
            Shortfall(bound, has, at_count, requirements.case)
            for requirements in self.requirements(fleet)
            for bound, has, at_count, _ in compare(requirements, fleet)
        ]
        if self.service.history or self.cases[0].peak_at or fleet.autoscaler or self.cases[0].settings:
            missed = _at_worst_peaks(missed)
        if not self.runs_on(fleet):
            missed.append(Shortfall(Bound("architecture", "architecture", 1, "product"), 0, fleet))
        if self.role.modes and len(self.cases) > 1 and not missed and not self.scale_out_mode(fleet.nodes):
            fewer = first_true(lambda nodes: not self.scale_out_mode(nodes), 0, fleet.nodes) - 1
            missed.append(Shortfall(Bound("scale_out", "nodes", fewer, "scenarios", is_max=True), fleet.nodes, fleet))
        return missed

    def shortfalls_to_report(self, deciding: "Judge", fleet: Fleet) -> list[Shortfall]:
        """The same, each with its numbers at the confidence. `deciding` is this judge's `deciding(fleet)`."""
        return self.shortfalls(fleet)

    def has_enough(self, fleet: Fleet, resources: ResourceKinds) -> bool:
        """Whether the fleet meets the minimums of these resources, whatever else it misses."""
        return not any(shortfall.bound.is_minimum_of(resources) for shortfall in self.shortfalls(fleet))

    def runs_on(self, fleet: Fleet) -> bool:
        return not fleet.machine or fleet.machine.runs(self.service.profile.architectures)

    def scale_out_mode(self, nodes: int) -> Mode | None:
        """The narrowest way for this many nodes to scale out that every case allows."""
        if not self.role.modes:
            return None
        active = self.failure_model.active(nodes)
        allowed = [{mode: scalar(most) for mode, most in case.modes if active <= most} for case in self.cases]
        common = [mode for mode in allowed[0] if all(mode in modes for modes in allowed)]
        return min(common, key=allowed[0].__getitem__, default=None)

    def raised(self, rules: Sequence[DiagnosticRule], fleet: Fleet) -> Iterator[tuple[DiagnosticRule, Case, Scope]]:
        """The profile's own warnings that apply to this fleet, each with the case in which it does."""
        if rules:
            for requirements in self.requirements(fleet):
                if requirements.case.failure_model.survivors(fleet.nodes):
                    scope = requirements.fleet_scope(fleet)
                    yield from ((rule, requirements.case, scope) for rule in rules if applies(rule.when, scope))

    # What is the least that would pass?

    def nodes_needed(self, shape: Shape, memory: Number | None) -> int:
        """The count before it is rounded up to fill the zones. With no `memory`, a node may have any amount."""
        return nodes_needed(self.requirements(shape), memory)

    def memory_needed(self, shape: Shape, nodes: int) -> Number:
        """Return the memory that each of so many nodes needs.

        It is zero where memory isn't sized, since the workload leaves out what a node uses.
        """
        step = self.role.shapes.memory_step
        asked = [0 if self.role.memory_input else step]
        asked += [scalar(requirements.least_memory(nodes, shape.vcpu)) for requirements in self.requirements(shape)]
        in_steps, limit = divide_up(max(asked), step) * step, self.problem.fixed_memory_limit
        return limit if limit and max(asked) <= limit < in_steps else in_steps

    def planned_memory(self, vcpu: Number) -> Number:
        """The least memory that a plan gives a node of this size, though one with less may pass."""
        if self.role.planned_memory is None:
            return 0
        step = self.role.shapes.memory_step
        return divide_up(self._highest(Fleet(0, vcpu, 0), Requirements.planned_memory), step) * step

    def _highest(self, fleet: Fleet, amount: Callable[[Requirements], Amount]) -> Number:
        """The most that an amount comes to in any case, at the confidence."""
        return max(scalar(amount(requirements)) for requirements in self.requirements(fleet))

    @property
    def inputs_left_out(self) -> tuple[str, ...]:
        """The inputs that would size the memory, if the workload leaves them out so that a plan assumes an amount."""
        planned = self.role.planned_memory
        return planned.without if planned and any(planned.applies_in(case.scope) for case in self.cases) else ()

    def disk_needed(self, fleet: Fleet) -> Number | None:
        """Return the disk that each node needs, or None for a role that has no disk rule."""
        diskless = fleet._replace(disk=0)
        bounds = (bound for in_case in self.requirements(fleet) for bound in in_case.bounds_on(diskless, survivors=0))
        return max((scalar(bound.limit) for bound in bounds if bound.is_minimum_of(["disk"])), default=None)

    def planned_disk(self, fleet: Fleet) -> Number | None:
        """Return each node's disk in a plan.

        One that has data on it never shrinks, since it would have to be replaced.
        """
        needed, today = self.disk_needed(fleet), self.problem.running
        if needed is None or not (self.role.stores_data and today and today.largest_disk):
            return needed
        kept = max(needed, today.largest_disk)
        return needed if self.shortfalls(fleet._replace(disk=kept)) else kept

    def cpu_loads(self, fleet: Fleet) -> list[CpuLoad]:
        """The CPU's peak in each scenario, at the confidence."""
        found: dict[object, CpuLoad] = {}
        for requirements in self.requirements(fleet):
            load = requirements.cpu_load()
            key = (requirements.case.scenario, load.idle)
            found[key] = max(found.get(key, load), load, key=lambda cpu_load: scalar(cpu_load.busy))
        return list(found.values())

    @cached_property
    def max_memory(self) -> Number | None:
        """Past this much memory on a node, a plan adds nodes instead."""
        shapes = self.role.shapes
        bounds = (bound for case in self.cases for bound in case.on_any_node[1])
        caps = [scalar(bound.limit) for bound in bounds if bound.is_max and bound.resource == "memory"]
        caps += [shapes.memory_up_to] if shapes.memory_up_to else []
        return min(caps) // shapes.memory_step * shapes.memory_step if caps else None

    # How sure is it? An exact judge has nothing to add.

    def chance(self, fleet: Fleet) -> float | None:
        """The probability that the fleet passes."""
        return None

    def deciding(self, fleet: Fleet) -> "Judge":
        """The exact judge of the sample at the confidence, whose numbers a result shows."""
        return self

    def at_confidence(self, confidence: Number) -> "Judge":
        return self

    def spread(self, fleet: Fleet) -> dict[str, float] | None:
        """Each range's share of the variance in the load, the largest first."""
        return None

    def band(self, fleet: Fleet, months: int) -> list[tuple[float, float]] | None:
        """Each month's load in a light sample and in the one at the confidence, as multiples of today's median."""
        return None

    def sampled_maximum(self, output: Output, fleet: Fleet) -> float | None:
        """A setting's largest value over the samples in which the fleet passes."""
        return None


def exact_judge(problem: SizingProblem) -> Judge | None:
    """A range that the problem doesn't sample is at its median. There is none if no case has demand for the role."""
    cases = cases_of(problem)
    return Judge(problem, cases) if cases else None


def nodes_needed(cases: Sequence[Requirements], memory: Number | None) -> int:
    nodes = 1
    for requirements in cases:
        model = requirements.case.failure_model
        for bound in requirements.bounds:
            # What no fleet can meet is left for the verdict to name.
            if (asked := bound.nodes_needed(model)) and scalar(bound.limit) < NEVER:
                nodes = max(nodes, model.useful_nodes(asked))
    needs = [need for requirements in cases for need in requirements.needs]
    # The count that one need rises to may not suit another, unless it is a multiple of the zones.
    while (more := max((need.nodes_needed(nodes, memory) for need in needs), default=nodes)) > nodes:
        nodes = more
    return nodes


def _at_worst_peaks(missed: list[Shortfall]) -> list[Shortfall]:
    """Where a scenario misses one bound at several peaks or counts, keep the one at which it misses by most."""

    def how_far(shortfall: Shortfall) -> tuple[Number, Number, TieBreak]:
        return shortfall.severity, shortfall.gap, shortfall.bound.tie_break if shortfall.bound.limit < NEVER else ()

    alike: dict[ShortfallKey, list[Shortfall]] = {}
    for shortfall in missed:
        alike.setdefault(shortfall.key, []).append(shortfall)
    return [max(at_peaks, key=how_far) if at_peaks[1:] else at_peaks[0] for at_peaks in alike.values()]
