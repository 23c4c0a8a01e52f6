"""Whether a fleet holds. `plan` searches with this function and `check` calls it, so they can't disagree."""

from functools import partial
from itertools import compress
from typing import NamedTuple, cast

from sizer.engine.batches import Batches
from sizer.engine.bisection import first_true
from sizer.engine.duty import Duty
from sizer.engine.requirements import Requirements
from sizer.engine.rules.need import NEVER, Bound, Need, Pressure, Resource
from sizer.engine.sampling import likeliest_first
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal
from sizer.quantity import display
from sizer.quantity.draws import Draws
from sizer.quantity.units import Number

Resources = tuple[Resource, ...]


class Shortfall(NamedTuple):
    """A bound that a fleet misses, and what the fleet has of that resource."""

    scenario: str | None
    bound: Bound
    has: Number
    cause: str | None = None  # why it has so little, where that isn't plain
    moment: str | None = None

    @property
    def gap(self) -> Number:
        return self.has - self.bound.limit if self.bound.is_most else self.bound.limit - self.has


def _missed_bounds(requirements: Requirements, fleet: Fleet) -> list[tuple[Bound, Number, bool | Draws]]:
    """Each bound that the fleet may miss, what it has, and whether it does: in a batch, that is draw by draw."""
    survivors = requirements.failure.survivors(fleet.nodes)
    has: dict[Resource, Number] = {
        "nodes": fleet.nodes,
        "survivors": survivors,
        "vcpu": fleet.vcpu,
        "memory": fleet.memory,
        "disk": fleet.disk or 0,
    }
    bounds = requirements.bounds.copy()
    for need in requirements.needs:
        bounds += need.bounds_on(fleet, survivors)
    missed: list[tuple[Bound, Number, bool | Draws]] = []
    for bound in bounds:
        value = has[bound.resource]
        is_missed = value > bound.limit if bound.is_most else value < bound.limit
        if is_missed is not False:
            missed.append((bound, value, is_missed))
    return missed


def failing_draws(duty: Duty, fleet: Fleet, batches: Batches, floors: Resources | None = None) -> set[int]:
    """The draws in which the fleet misses a requirement of any scenario; with `floors`, only the least of those."""
    if not floors and _wrong_architecture(duty, fleet):
        return set(batches.draws)
    failing: set[int] = set()
    for batch, missed in batches.answers((fleet.vcpu, duty.link_of(fleet)), partial(_missed_bounds, fleet=fleet)):
        for bound, _, is_missed in missed:
            if not floors or (bound.resource in floors and not bound.is_most):
                failing.update(compress(batch, is_missed.values) if isinstance(is_missed, Draws) else batch)
    return failing


def chance(duty: Duty, fleet: Fleet, floors: Resources | None = None) -> float:
    """The share of draws in which the fleet holds. It is remembered, since a catalogue has many machines alike."""
    batches = duty.batches
    assert batches is not None, "only ranges give a chance"
    size, what_is_judged = fleet._replace(machine=None), floors or _wrong_architecture(duty, fleet)
    key = (size, duty.link_of(fleet), what_is_judged)
    if key not in batches.chances:
        batches.chances[key] = 1 - len(failing_draws(duty, fleet, batches, floors)) / len(batches.draws)
    return batches.chances[key]


def is_sure_enough(duty: Duty, fleet: Fleet, floors: Resources | None = None) -> bool:
    return chance(duty, fleet, floors) >= duty.confidence


def shortfalls(duty: Duty, fleet: Fleet) -> list[Shortfall]:
    """Every requirement that the fleet misses, in any case. It holds when there are none."""
    if duty.batches:
        return _shortfalls_in_draws(duty, fleet, duty.batches)
    missed = []
    for requirements in duty.on(fleet):
        for bound, value, _ in _missed_bounds(requirements, fleet):
            cause = requirements.failure.why_so_few(fleet.nodes) if bound.resource == "survivors" else None
            missed.append(Shortfall(requirements.case.name, bound, value, cause=cause, moment=requirements.case.moment))
    if duty.service.history:
        missed = _at_worst_moments(missed)
    if bound_missed := _wrong_architecture(duty, fleet):
        missed.append(Shortfall(None, bound_missed, has=0))
    if duty.role.modes and len(duty.role_cases) > 1 and not missed and not duty.mode(fleet.nodes):
        fewer = first_true(lambda nodes: not duty.mode(nodes), 0, fleet.nodes) - 1
        bound = Bound("scale_out", "nodes", fewer, "the scale-out that suits every scenario allows", is_most=True)
        missed.append(Shortfall(None, bound, has=fleet.nodes))
    return missed


def falls_short_in_rollout(duty: Duty, proposal: Proposal) -> bool:
    """Whether the nodes that a rollout leaves can't carry the load, even at 100% utilization."""
    assert proposal.rollout is not None
    left = proposal.fleet._replace(nodes=proposal.rollout.nodes_left)
    if all(left.nodes >= case.failure.survivors(proposal.fleet.nodes) for case in duty.on(left)):
        return False  # the failure is no better, and is judged already
    if (in_rollout := duty.outlook._replace(is_rollout=True).duty()) is None:
        return False
    carrying: Resources = ("survivors", "memory")
    if in_rollout.batches:
        return not is_sure_enough(in_rollout, left, carrying)
    missed = shortfalls(in_rollout, left)
    return any(bound.resource in carrying and not bound.is_most for bound in (one.bound for one in missed))


def _at_worst_moments(missed: list[Shortfall]) -> list[Shortfall]:
    """Of the moments at which a scenario misses a bound, the one at which it misses by most."""

    def badness(shortfall: Shortfall) -> tuple[Number, Pressure]:
        asked_by = shortfall.bound.asked_by
        is_plain = isinstance(asked_by, str) or shortfall.bound.limit >= NEVER
        return shortfall.gap, () if is_plain else cast(Need, asked_by).pressure()

    alike: dict[object, list[Shortfall]] = {}
    for shortfall in missed:
        bound = shortfall.bound
        alike.setdefault((shortfall.scenario, bound.rule, bound.resource, bound.is_most), []).append(shortfall)
    return [max(at_moments, key=badness) for at_moments in alike.values()]


def _shortfalls_in_draws(duty: Duty, fleet: Fleet, batches: Batches) -> list[Shortfall]:
    """None if the fleet holds in enough draws. Otherwise, those of the likeliest draw in which it doesn't."""
    if is_sure_enough(duty, fleet):
        return []
    cause = f"its chance is {display.chance(chance(duty, fleet))}, under {display.percent(duty.confidence)}"
    for number in likeliest_first(duty.service, failing_draws(duty, fleet, batches)):
        exact = duty.outlook.in_draw(number).duty(duty.times)
        if exact and (missed := shortfalls(exact, fleet)):
            return [one._replace(cause=one.cause or cause) for one in missed]
    return []  # every miss was an error of the floats


def _wrong_architecture(duty: Duty, fleet: Fleet) -> Bound | None:
    supported = duty.service.profile.architectures
    if (machine := fleet.machine) and not machine.runs(supported):
        why = (
            f"{machine.name} is {' and '.join(machine.architectures)}, and the product runs on {' or '.join(supported)}"
        )
        return Bound("architecture", "architecture", 1, why)
    return None
