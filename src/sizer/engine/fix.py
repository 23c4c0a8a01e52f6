"""The smallest change that makes a failing fleet pass."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import chain

from sizer.engine.autoscaling import passing_settings
from sizer.engine.judge import Judge
from sizer.engine.rules.need import Resource
from sizer.engine.search import is_unusual, machine_groups, machine_name, profile_shapes
from sizer.engine.strategies import strategy_of
from sizer.engine.uncertainty import judge_for
from sizer.model.failure import Placement
from sizer.model.fleet import NO_PIN, Fleet, Shape, usual_architectures
from sizer.model.policy import Policy
from sizer.model.proposal import Proposal
from sizer.quantity.units import Number, scalar


def smallest_change(judge: Judge, proposal: Proposal, *, may_move: bool = True) -> Proposal | None:
    """Return the passing proposal that changes the fewest things, and then changes them least."""
    if all(case.failure_model.survivors(proposal.fleet.nodes) for case in judge.cases):
        enlarged = strategy_of(judge).enlarged(proposal.fleet)
        if enlarged and not judge.shortfalls(enlarged):
            return proposal._replace(fleet=enlarged)
    passing = []
    for layout in _layouts(judge.service.base.policy, proposal) if may_move else [proposal]:
        laid_out = judge if layout is proposal else judge_for(judge.problem._replace(proposal=layout))
        assert laid_out is not None, "a layout changes no demand"
        # Counts that are written for each zone suit one number of nodes only.
        has_fixed_count = layout.placement is not None and layout.placement.counts is not None and not proposal.on_hosts
        for shape in _shapes_to_change_to(laid_out, proposal.fleet):
            for fleet in _changed_fleets(laid_out, proposal.fleet, shape):
                if fleet.nodes == proposal.fleet.nodes or not has_fixed_count:
                    options = passing_settings(laid_out, fleet._replace(autoscaler=proposal.fleet.autoscaler))
                    passing += [layout._replace(fleet=option) for option in options]
    return min(passing, key=partial(_distance, proposal), default=None)


def _layouts(policy: Policy, proposal: Proposal) -> list[Proposal]:
    """The proposal as it is laid out, and with the policy's zones or `ha` or an even spread in place of its own."""
    layouts = [proposal]
    if (placement := proposal.placement) and (even := Placement(max(policy.zones, placement.zones))) != placement:
        layouts.append(proposal._replace(placement=even, zones_are_stated=False))
    if any(host.nodes > 1 for host in proposal.on_hosts):
        layouts += [layout._replace(on_hosts=()) for layout in layouts]
    if proposal.ha not in (None, policy.ha):
        layouts += [layout._replace(ha=policy.ha) for layout in layouts]
    return layouts


def _distance(before: Proposal, after: Proposal) -> tuple[int, Number, Number, int, str]:
    old, new = before.fleet, after.fleet
    changed = [old.nodes != new.nodes, old.vcpu != new.vcpu, old.memory != new.memory, old.machine != new.machine]
    changed += [before.placement != after.placement, before.ha != after.ha, before.on_hosts != after.on_hosts]
    if old.autoscaler and new.autoscaler:
        changed += [
            old.autoscaler.min_nodes != new.autoscaler.min_nodes,
            old.autoscaler.target != new.autoscaler.target,
        ]
    vcpu, memory = new.total_vcpu - old.total_vcpu, new.nodes * new.memory - old.nodes * old.memory
    return sum(changed), abs(Fraction(vcpu)), abs(Fraction(memory)), new.nodes, machine_name(new)


def _shapes_to_change_to(judge: Judge, fleet: Fleet) -> list[Shape]:
    if judge.problem.machines_of(fleet) and judge.problem.machines:
        usual = [shape for shape in chain.from_iterable(machine_groups(judge, NO_PIN)) if not is_unusual(shape.machine)]
        architectures = usual_architectures(fleet.machine)
        others = [shape for shape in usual if shape.machine and shape.machine.runs(architectures)] or usual
    else:
        listed = {shape.vcpu for group in profile_shapes(judge.role, NO_PIN) for shape in group}
        others = [*map(Shape, sorted({fleet.vcpu, *listed}))]
    most = judge.problem.max_planned_vcpu
    return [
        shape for shape in (fleet.shape, *(other for other in others if not most or other.vcpu <= most)) if shape.vcpu
    ]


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
