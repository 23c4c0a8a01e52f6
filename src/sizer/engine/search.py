"""The node sizes that a plan tries, the choice among the fleets that pass, and the smallest fix for one that fails."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import chain, groupby
from typing import NamedTuple

from sizer.engine.autoscaling import autoscaled, passing_settings
from sizer.engine.bounds import SearchBounds, bounds_of
from sizer.engine.cost import comparable_cost
from sizer.engine.judge import Judge, Shortfall
from sizer.engine.resize import Resizer
from sizer.engine.rules import KINDS
from sizer.engine.rules.need import Resource
from sizer.engine.uncertainty import judge_for
from sizer.formula.scope import Level
from sizer.model.failure import Placement
from sizer.model.fleet import NO_PIN, Fleet, Machine, Pin, Shape, usual_architectures, weight
from sizer.model.inputs import Input
from sizer.model.policy import Policy
from sizer.model.proposal import Proposal
from sizer.model.role import Role
from sizer.quantity.units import MILLICORE, Number, divide, divide_up, exact, scalar

BALANCED_PERCENT = 115
_UNBOUNDED = SearchBounds()


class Search(NamedTuple):
    """`others` pass too, the next best first. `unpriced` pass, but a choice by cost can't compare them.

    `rejected` has the shortfalls of each node size's least fleet, where that fails.
    """

    best: Fleet | None
    others: list[Fleet]
    rejected: list[list[Shortfall]]
    unpriced: list[Fleet]


def solve(judge: Judge, shape: Shape, nodes: int | None = None, bounds: SearchBounds = _UNBOUNDED) -> Fleet:
    """The least fleet of this node size that could pass, and so the only one worth judging. `nodes` pins its count."""
    if nodes is None:
        needed = judge.failure_model.across_zones(judge.nodes_needed(shape, shape.memory or judge.max_memory))
        nodes = max(needed, _at_least(judge, bounds.least_nodes))
    memory = shape.memory or judge.memory_needed(shape, nodes)
    if not shape.memory and (planned := judge.planned_memory(shape.vcpu)):
        memory = max(memory, min(planned, judge.max_memory or planned))
    if not memory and (today := judge.problem.today):  # memory that isn't sized stays as it is
        memory = today.memory
    if not shape.memory:
        memory = max(memory, _memory_floor(judge, bounds))
    return Fleet(nodes, shape.vcpu, memory, shape.machine)


def _at_least(judge: Judge, nodes: int) -> int:
    """A bound on a fall never raises the count, even to fill the zones."""
    return min(judge.failure_model.across_zones(nodes), judge.problem.today.nodes) if judge.problem.today else 0


def _memory_floor(judge: Judge, bounds: SearchBounds) -> Number:
    floor, step, today = bounds.least("memory"), judge.role.shapes.memory_step, judge.problem.today
    rounded = divide_up(floor, step) * step
    return today.memory if today and floor <= today.memory < rounded else rounded


def search(judge: Judge, pin: Pin, bounds: SearchBounds | None = None) -> Search:
    problem, bounds = judge.problem, bounds or bounds_of(judge)
    if problem.is_resized:
        fleet = Resizer(judge, pin, bounds).fleet()
        missed = judge.shortfalls(fleet)
        return Search(best=None if missed else fleet, others=[], rejected=[missed] if missed else [], unpriced=[])
    if problem.keeps_count and problem.today:
        pin = pin._replace(nodes=pin.nodes or problem.today.nodes)
    by_cost = judge.service.base.policy.optimize == "cost" and not pin.machine
    rejected, unpriced = [], []
    for shapes in _candidates(judge, pin, bounds):
        passing = []
        for shape in shapes:
            fleet = solve(judge, shape, pin.nodes, bounds)
            if missed := judge.shortfalls(fleet):
                rejected.append(missed)
            elif by_cost and comparable_cost(judge, fleet) is None:
                unpriced.append(fleet)
            else:
                passing.append(fleet)
        if passing:
            best, *others = _ranked(judge, passing)
            return Search(best=best, others=others, rejected=rejected, unpriced=unpriced)
    return Search(best=None, others=[], rejected=rejected, unpriced=unpriced)


def of_the_same_size(judge: Judge, fleet: Fleet) -> Fleet | None:
    """The least fleet of that one's node size, if it passes. Where the count is kept, the size is solved instead."""
    problem, bounds = judge.problem, bounds_of(judge)
    if problem.is_resized or problem.keeps_count or fleet.vcpu < bounds.least("vcpu"):
        return search(judge, problem.pin, bounds).best
    is_fixed = problem.pin.memory or judge.role.shapes.fixed
    solved = solve(judge, Shape(fleet.vcpu, fleet.memory if is_fixed else None), problem.pin.nodes, bounds)
    return None if judge.shortfalls(solved) else solved


def planned_fleet(judge: Judge, pin: Pin) -> Fleet | None:
    best = search(judge, pin).best
    return best and autoscaled(judge, best)


def _candidates(judge: Judge, pin: Pin, bounds: SearchBounds) -> list[list[Shape]]:
    """Groups of node sizes, the most trusted first. A group is tried only if nothing in an earlier one fits."""
    if pin.machine:
        return [[Shape(pin.machine.vcpu, pin.machine.memory, pin.machine)]]
    groups = _machines(judge, pin) if judge.problem.machines else _profile_shapes(judge.role, pin)
    if bounds.floors or bounds.whole_vcpu:
        groups = [_above_floors(judge, group, pin, bounds) for group in groups]
    if pin.vcpu or not (most := bounds.most_vcpu):
        return groups
    within = [[shape for shape in group if shape.vcpu <= most] for group in groups]
    larger = [[shape for shape in group if shape.vcpu > most] for group in groups]
    return within + larger


def _above_floors(judge: Judge, shapes: list[Shape], pin: Pin, bounds: SearchBounds) -> list[Shape]:
    """A size that is too small is raised, and a machine that is too small is left out. A pin wins."""
    vcpu, memory = 0 if pin.vcpu else bounds.least("vcpu"), 0 if pin.memory else _memory_floor(judge, bounds)
    step = 1 if bounds.whole_vcpu else MILLICORE

    def raised(shape: Shape) -> Shape:
        size = pin.vcpu or exact(divide_up(max(shape.vcpu, vcpu), step) * step)
        return Shape(size, shape.memory and max(shape.memory, memory))

    large_enough = (one for one in shapes if not one.machine or (one.vcpu >= vcpu and one.machine.memory >= memory))
    return list(dict.fromkeys(shape if shape.machine else raised(shape) for shape in large_enough))


class _Drawbacks(NamedTuple):
    """What speaks against a machine, the weightiest first. Those with fewer drawbacks are tried first."""

    has_other_architecture: bool
    is_unusual: bool  # burstable, old or accelerated
    has_unknown_link: bool  # it would get the profile's default speed, and so beat those that state theirs
    is_too_small: bool  # it has fewer vCPU than any size that the profile lists
    is_unmeasured: bool
    memory_lacking: Number  # as a share of what a plan would give it
    is_unpriced: bool


def _machines(judge: Judge, pin: Pin) -> list[list[Shape]]:
    """The allowed machines in groups, from the fewest drawbacks to the most."""
    machines, today = judge.problem.machines, judge.problem.today
    assert machines is not None
    links_matter = any(machine.link for machine in machines.allowed) and bool(links_left_to_machine(judge))
    architectures = usual_architectures(today.machine if today else None)
    smallest_listed = min(judge.role.measured_vcpus)
    needs_price = compares_machine_prices(judge)
    planned_memory = cache(judge.planned_memory)
    groups: dict[_Drawbacks, list[Shape]] = {}
    for machine in machines.allowed:
        if not (pin.allows(machine) and machine.runs(judge.service.profile.architectures)):
            continue
        planned = planned_memory(machine.vcpu)
        drawbacks = _Drawbacks(
            has_other_architecture=not machine.runs(architectures),
            is_unusual=_is_unusual(machine),
            has_unknown_link=links_matter and not machine.link,
            is_too_small=machine.vcpu < smallest_listed,
            is_unmeasured=not is_measured(judge, machine.vcpu),
            memory_lacking=1 - divide(machine.memory, planned) if machine.memory < planned else 0,
            is_unpriced=needs_price and machine.price is None,
        )
        groups.setdefault(drawbacks, []).append(Shape(machine.vcpu, machine.memory, machine))
    return [groups[drawbacks] for drawbacks in sorted(groups)]


def compares_machine_prices(judge: Judge) -> bool:
    """Whether `balanced` weighs the fleets' costs, in place of their total vCPU."""
    machines = judge.problem.machines
    return judge.service.base.policy.optimize == "balanced" and machines is not None and machines.has_prices


def _profile_shapes(role: Role, pin: Pin) -> list[list[Shape]]:
    if fixed := [shape for shape in role.shapes.fixed if pin.vcpu in (None, shape.vcpu)]:
        return [list(dict.fromkeys(Shape(shape.vcpu, pin.memory or shape.memory) for shape in fixed))]
    if pin.vcpu:
        return [[Shape(pin.vcpu, pin.memory)]]
    return [[Shape(vcpu, pin.memory) for vcpu in sizes] for sizes in (role.shapes.vcpu, role.shapes.fallback_vcpu)]


def _is_unusual(machine: Machine | None) -> bool:
    return machine is not None and (machine.is_burstable or machine.is_niche)


def is_measured(judge: Judge, vcpu: Number) -> bool:
    """Whether the figures cover a node of this size. They cover any size where capacity doesn't depend on it."""
    measured = judge.role.measured_vcpus
    if judge.role.shapes.any_vcpu or min(measured) <= vcpu <= max(measured):
        return True
    rules = [rule for case in judge.cases for rule in case.rules]
    for requirements in judge.requirements(Shape(min(measured))):
        if (reconnects := requirements.reconnects) and reconnects.deadline and reconnects.clients:
            rules += reconnects.rules
    return not any(rule.level == Level.NODE and KINDS[rule.kind].RATES_THE_NODE for rule in rules)


def links_left_to_machine(judge: Judge) -> list[Input]:
    """The NIC speeds that some rule uses, and that the workload doesn't give."""
    return [
        link
        for link in judge.service.profile.inputs.values()
        if link.is_link_speed
        and any(
            (link, None) in one.scope.known[link.level] and link.name not in one.scope.inputs
            for one in judge.requirements(Shape(min(judge.role.measured_vcpus)))
        )
    ]


def is_avoided(judge: Judge, fleet: Fleet) -> bool:
    """Whether the fleet scales out in a way that the profile advises against."""
    mode = judge.scale_out_mode(fleet.nodes)
    return mode is not None and mode.avoid


def _ranked(judge: Judge, fleets: list[Fleet]) -> list[Fleet]:
    avoided = {fleet.nodes for fleet in fleets if is_avoided(judge, fleet)}
    is_by_usage = judge.role.is_sized_by_usage and judge.service.base.policy.optimize == "balanced"
    beaten = _beaten_by_fewer({fleet: comparable_cost(judge, fleet) for fleet in fleets}) if is_by_usage else set()
    preferred = [fleet for fleet in fleets if fleet.nodes not in avoided and fleet not in beaten] or fleets
    sizes = {fleet: fleet.total_vcpu for fleet in fleets}
    if compares_machine_prices(judge):  # the fleets of one group all have a price, or none has
        sizes = {fleet: comparable_cost(judge, fleet) or fleet.total_vcpu for fleet in fleets}
    least = min(sizes[fleet] for fleet in preferred)

    def objective(fleet: Fleet) -> tuple[Number, ...]:
        match judge.service.base.policy.optimize:
            case "balanced":
                is_wasteful = 100 * sizes[fleet] > BALANCED_PERCENT * least
                return fleet.nodes in avoided, fleet in beaten, sizes[fleet] if is_wasteful else 0
            case "vcpu":
                return (fleet.total_vcpu,)
            case "cost":
                return (comparable_cost(judge, fleet) or 0,)
            case "nodes":
                return (fleet.nodes,)

    def rank(fleet: Fleet) -> tuple[tuple[Number, ...], int, Number, Number, Number, str]:
        return objective(fleet), fleet.nodes, sizes[fleet], fleet.total_vcpu, fleet.memory, _machine_name(fleet)

    return sorted(fleets, key=rank)


def _beaten_by_fewer(priced: dict[Fleet, Number | None]) -> set[Fleet]:
    """Those that cost no less than a fleet of fewer nodes. Many small replicas each need their own memory."""
    is_priced = None not in priced.values()
    beaten: set[Fleet] = set()
    cheapest: Number | float = math.inf
    for nodes, alike in groupby(sorted(priced, key=lambda one: one.nodes), lambda one: one.nodes):
        costs = {one: priced[one] or 0 if is_priced else nodes * weight(one.vcpu, one.memory) for one in alike}
        beaten |= {fleet for fleet, cost in costs.items() if cost >= cheapest}
        cheapest = min(cheapest, *costs.values())
    return beaten


def _machine_name(fleet: Fleet) -> str:
    return fleet.machine.name if fleet.machine else ""


def smallest_change(judge: Judge, proposal: Proposal, *, may_move: bool = True) -> Proposal | None:
    """Of the proposals that pass, the one that changes the fewest things, and then changes them least."""
    passing = []
    kept_count = judge.problem.keeps_count and all(
        case.failure_model.survivors(proposal.fleet.nodes) for case in judge.cases
    )
    if kept_count and judge.problem.is_resized and not judge.shortfalls(grown := grown_in_size(judge, proposal.fleet)):
        return proposal._replace(fleet=grown)
    for layout in _layouts(judge.service.base.policy, proposal) if may_move else [proposal]:
        laid_out = judge if layout is proposal else judge_for(judge.problem._replace(proposal=layout))
        assert laid_out is not None, "a layout changes no demand"
        # Counts that are written for each zone suit one number of nodes only.
        keeps_count = layout.placement is not None and layout.placement.counts is not None and not proposal.on_hosts
        for shape in _shapes_to_change_to(laid_out, proposal.fleet):
            for fleet in _changed_fleets(laid_out, proposal.fleet, shape):
                if fleet.nodes == proposal.fleet.nodes or not keeps_count:
                    options = passing_settings(laid_out, fleet._replace(autoscaler=proposal.fleet.autoscaler))
                    passing += [layout._replace(fleet=option) for option in options]
    return min(passing, key=partial(_distance, proposal), default=None)


def grown_in_size(judge: Judge, fleet: Fleet) -> Fleet:
    """The same count, on nodes that are large enough and no smaller than these."""
    least = Resizer(judge, NO_PIN, SearchBounds(whole_vcpu=bounds_of(judge).whole_vcpu)).at_count(fleet.nodes)
    return fleet._replace(vcpu=max(fleet.vcpu, least.vcpu), memory=max(fleet.memory, least.memory), machine=None)


def _layouts(policy: Policy, proposal: Proposal) -> list[Proposal]:
    """The proposal as it is laid out, and with the policy's zones or `ha` or an even spread in place of its own."""
    layouts = [proposal]
    if (placement := proposal.placement) and (even := Placement(max(policy.zones, placement.zones))) != placement:
        layouts.append(proposal._replace(placement=even, zones_are_trusted=False))
    if any(one.nodes > 1 for one in proposal.on_hosts):
        layouts += [layout._replace(on_hosts=()) for layout in layouts]
    if proposal.ha not in (None, policy.ha):
        layouts += [layout._replace(ha=policy.ha) for layout in layouts]
    return layouts


def _distance(before: Proposal, after: Proposal) -> tuple[int, Number, Number, int, str]:
    old, new = before.fleet, after.fleet
    changed = [old.nodes != new.nodes, old.vcpu != new.vcpu, old.memory != new.memory, old.machine != new.machine]
    changed += [before.placement != after.placement, before.ha != after.ha, before.on_hosts != after.on_hosts]
    changed += [a != b for a, b in zip((old.autoscaler or ())[:2], (new.autoscaler or ())[:2], strict=True)]
    vcpu, memory = new.total_vcpu - old.total_vcpu, new.nodes * new.memory - old.nodes * old.memory
    return sum(changed), abs(Fraction(vcpu)), abs(Fraction(memory)), new.nodes, _machine_name(new)


def _shapes_to_change_to(judge: Judge, fleet: Fleet) -> list[Shape]:
    if judge.problem.machines_of(fleet) and judge.problem.machines:
        usual = [shape for shape in chain.from_iterable(_machines(judge, NO_PIN)) if not _is_unusual(shape.machine)]
        architectures = usual_architectures(fleet.machine)
        others = [shape for shape in usual if shape.machine and shape.machine.runs(architectures)] or usual
    else:
        listed = {shape.vcpu for group in _profile_shapes(judge.role, NO_PIN) for shape in group}
        others = [*map(Shape, sorted({fleet.vcpu, *listed}))]
    most = judge.problem.max_planned_vcpu
    return [shape for shape in (fleet.shape, *(one for one in others if not most or one.vcpu <= most)) if shape.vcpu]


def _changed_fleets(judge: Judge, fleet: Fleet, shape: Shape) -> Iterator[Fleet]:
    """Fleets of this node size that keep the count, keep the memory, or have the fewest nodes."""
    maximums = [bound for requirements in judge.requirements(shape) for bound in requirements.bounds if bound.is_max]

    def within_limits(resource: Resource, value: Number) -> Number:
        return min([value, *(scalar(bound.limit) for bound in maximums if bound.resource == resource)])

    kept_nodes = max(1, int(within_limits("nodes", fleet.nodes)))
    kept_memory = within_limits("memory", fleet.memory)
    counts = {judge.nodes_needed(shape, shape.memory or memory) for memory in (kept_memory, judge.max_memory)}
    if judge.role.quorum:
        counts = {*map(judge.failure_model.across_zones, counts)}
    for nodes in sorted({kept_nodes, *counts}):
        memory = shape.memory or max(kept_memory, judge.memory_needed(shape, nodes))
        option = Fleet(nodes, shape.vcpu, memory, shape.machine)
        if fleet.disk is not None:
            option = option._replace(disk=max(within_limits("disk", fleet.disk), judge.disk_needed(option) or 0))
        yield option
