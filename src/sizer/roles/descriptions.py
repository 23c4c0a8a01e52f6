"""Fleets in words: what one is short of, why one was chosen, and why none fits."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache

from sizer.engine.bisection import first_true_near
from sizer.engine.judge import Shortfall
from sizer.engine.problem import SizingProblem
from sizer.engine.rules.autoscale import AUTOSCALE
from sizer.engine.rules.need import NEVER, Bound, Need, Resource, RuleNeed
from sizer.engine.rules.replication import COPIES, QUORUM, QuorumNeed
from sizer.engine.search import Search
from sizer.engine.strategies import Strategy
from sizer.formula.parser import applies
from sizer.model.fleet import NO_PIN, Compute, Fleet
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal
from sizer.model.role import Mode
from sizer.model.settings import ShownSetting
from sizer.quantity import display, times
from sizer.quantity.units import MIB, MILLICORE, SIZE, Amount, Number, divide_up, scalar

# What asks for a minimum, and what allows a maximum.
_MINIMUMS = {
    "benchmark": "the vendor measured it on",
    "shapes": "the profile's nodes have",
    "product": "the product needs",
    "policy": "the policy asks for",
    "failure": "any fleet needs",
    "standby": "active/standby needs",
}
_MAXIMUMS = {
    "product": "the product allows",
    "standby": "under active/standby, the product allows",
    "scale-out": "scale-out allows",
    "host": "a host of its pool takes a node of",
    "scenarios": "the scale-out that suits every scenario allows",
}
_SHAPES_EXPLAINED = 8
_MOST_PARTS = 2**20


def describe_fleet(fleet: Fleet) -> str:
    size = f"{display.digits(fleet.vcpu)} vCPU" + (f", {display.memory(fleet.memory)}" if fleet.memory else "")
    return f"{fleet.nodes:,} × {f'{fleet.machine.name} ({size})' if fleet.machine else size}"


def _amount(resource: Resource, value: Amount, node_name: str = "node") -> str:
    """Show an amount that is asked for. Memory is rounded up to whole MiB."""
    if resource in ("nodes", "survivors"):
        return display.counted(value, node_name)
    if resource == "memory":
        return display.memory(divide_up(scalar(value), MIB) * MIB)
    return f"{display.amount(value, SIZE)} of disk" if resource == "disk" else f"{display.digits(value)} vCPU"


def _amounts(resource: Resource, needed: Amount, has: Number, node_name: str = "node") -> tuple[str, str]:
    """Show what is asked for and what there is, in the same unit."""
    if resource == "memory":
        return display.memories(divide_up(scalar(needed), MIB) * MIB, has)
    return _amount(resource, needed, node_name), _amount(resource, has, node_name)


def describe_limit(bound: Bound, node_name: str = "node") -> str:
    return _limit_of(bound, _amount(bound.resource, bound.limit, node_name))


def _limit_of(bound: Bound, amount: str) -> str:
    if isinstance(bound.source, Mode):
        who = f"{bound.source.label} scale-out allows"
    else:
        who = (_MAXIMUMS if bound.is_max else _MINIMUMS)[str(bound.source)]
    what = {"survivors": " left after the failure", "memory": " of memory"}.get(bound.resource, "")
    return f"{who} at {'most' if bound.is_max else 'least'} {amount}{what}"


def describe_shortfall(shortfall: Shortfall, problem: SizingProblem) -> str:
    bound, resource, case = shortfall.bound, shortfall.bound.resource, shortfall.case
    if resource == "architecture" and (machine := shortfall.fleet.machine):
        supported = " or ".join(problem.service.profile.architectures)
        return f"{machine.name} is {' and '.join(machine.architectures)}, and the product runs on {supported}"
    if bound.source == "requests":
        return "its container requests no CPU, so none is promised to it"
    if resource == "target":
        target, limit = display.percent(shortfall.has, 3), display.percent(bound.limit)
        return f"the autoscaler's CPU target is {target}; the limit is {limit}"
    if shortfall.fleet.autoscaler and bound.rule != AUTOSCALE:
        rest = describe_shortfall(shortfall._replace(fleet=shortfall.fleet.fixed), problem)
        return f"at the autoscaler's minimum of {shortfall.fleet.nodes:,}, {rest}"
    node_name = problem.node_name
    needed, has = _amounts(resource, bound.limit, shortfall.has, node_name)
    is_by_failure = resource == "survivors" or (bound.rule == QUORUM and isinstance(bound.source, QuorumNeed))
    cause = case.failure_model.why_so_few(shortfall.fleet.nodes) if case and is_by_failure else None
    if not cause and shortfall.chance is not None:
        cause = (
            f"its chance of passing is {display.chance(shortfall.chance)}, under {display.percent(problem.confidence)}"
        )
    aside = f" ({cause})" if cause else ""
    model = case.failure_model if case and resource == "survivors" else None
    if bound.source == "failure" and model:
        return f"no {model.node_name} is left{model.during}{aside}"
    if not isinstance(bound.source, Need):
        return f"{_limit_of(bound, needed)}, and this fleet has {has}{aside}"
    follows_load = bound.source.rule.demands if isinstance(bound.source, RuleNeed) else bound.rule != AUTOSCALE
    when = f"at the peak of {times.shown(case.peak_at)}, " if case and case.peak_at and follows_load else ""
    has += model.during if model else ""
    what = bound.source.shortfall(shortfall.fleet, needed, has)
    settings = describe_settings(shortfall.settings, problem.service.profile)
    return when + what + aside + (f"; {settings}" if settings else "")


def describe_settings(settings: Mapping[str, ShownSetting], profile: Profile) -> str:
    """Say what one object's settings are, as in `Cluster/db sets max_connections to 100`."""
    written, defaults, address = [], [], ""
    for name, setting in settings.items():
        value, address = profile.inputs[name].show(setting.value), setting.address
        if setting.is_default:
            defaults.append(f"{setting.name} at its default of {value}")
        else:
            written.append(f"{setting.name} to {value}")
    clauses = [f"{verb} {', '.join(items)}" for verb, items in (("sets", written), ("leaves", defaults)) if items]
    return f"{address} {', and '.join(clauses)}" if clauses else ""


def describe_limit_below_use(compute: Compute, limit: Number, used: Number, node_name: str) -> str:
    if compute == "vcpu":
        return f"its CPU limit of {_amount(compute, limit)} throttles a {node_name} that uses {display.rough(used)}"
    in_use, allowed = _amounts(compute, used, limit)
    return f"its memory limit of {allowed} is below the {in_use} that a {node_name} uses"


def describe_rejection(missed: list[Shortfall], problem: SizingProblem) -> str:
    first = missed[0]
    where = f" in {first.scenario}" if first.scenario else ""
    return f"{describe_fleet(first.fleet)} fails {first.bound.rule}{where}: {describe_shortfall(first, problem)}"


def describe_floors(strategy: Strategy, fleet: Fleet) -> Iterator[str]:
    """Describe each floor that is above what the load alone needs."""
    judge, space = strategy.judge, strategy.space
    if fleet.disk and fleet.disk > (judge.disk_needed(fleet) or 0):
        yield "the disk is today's, since one that has data on it never shrinks"
    if judge.role.ha == "active-standby" and space.least_nodes > judge.failure_model.nodes_leaving(1):
        yield "today's standbys stay; `may_change: [count]` would remove those that the failure doesn't need"
    for compute, floor in space.floors.items():
        size = getattr(fleet, compute)
        less = floor.amount - (MILLICORE if compute == "vcpu" else MIB)
        lower = fleet.at_minimum.fixed._replace(**{compute: less})  # type: ignore[arg-type]
        if size >= floor.amount and less > 0 and judge.has_enough(lower, ("survivors", compute)):
            label = "CPU" if compute == "vcpu" else "memory"
            yield f"{label} is at least {_amount(compute, floor.amount)}: {floor.reason}"


def describe_no_fit(strategy: Strategy, found: Search) -> list[str]:
    """The lines that say why no fleet fits the role, and what would."""
    judge = strategy.judge
    by_nearness = sorted(found.rejected, key=lambda missed: (len(missed), missed[0].fleet.nodes))
    nearest = sorted(by_nearness[:_SHAPES_EXPLAINED], key=lambda missed: missed[0].fleet.vcpu)
    reasons = [describe_rejection(missed, judge.problem) for missed in nearest]
    if more := len(found.rejected) - len(nearest):
        reasons.append(f"and {display.counted(more, 'other node size')}")
    # No node size helps where the zones or the copies are too few.
    hopeless = [
        shortfall for missed in found.rejected for shortfall in missed if shortfall.bound.rule in (QUORUM, COPIES)
    ]
    if hopeless and hopeless[0].bound.limit >= NEVER:
        reasons = [describe_shortfall(hopeless[0], judge.problem)]
    if found.unpriced:
        reasons.append(f"{describe_fleet(found.unpriced[0])} would fit, but has no price; add it to `prices`")
    elif not found.rejected:
        reasons.append(_why_no_machine(judge.problem))
    reasons += [f"{remedy}." for remedy in remedies(strategy)]
    service = judge.service
    on_pool = f" on the hosts of the pool {service.pool}" if service.pool else ""
    return [
        f"{service.place}: no fleet fits {service.name}.{judge.role.name}{on_pool}",
        *(f"  {line}" for line in reasons),
    ]


def _why_no_machine(problem: SizingProblem) -> str:
    allowed = problem.machines.allowed if problem.machines else ()
    if skipped := [machine for machine in allowed if problem.pin.allows(machine)]:
        names = display.listed([machine.name for machine in skipped], 3)
        architectures = " or ".join(sorted({name for machine in skipped for name in machine.architectures}))
        supported = " or ".join(problem.service.profile.architectures)
        cause = f"the architecture of {names} is {architectures}, and the product runs on {supported}"
        return f"{cause}; allow other machines"
    return "no allowed machine has the pinned size; allow others, or change the pin"


def remedies(strategy: Strategy) -> Iterator[str]:
    """Say what would fit, where nothing does."""
    judge, problem, pin = strategy.judge, strategy.problem, strategy.problem.pin
    if pin != NO_PIN and (unpinned := strategy.search(NO_PIN).best):
        yield f"Without the pin, {describe_fleet(unpinned)} would fit"
    if judge.failure_model.ha == "active-standby" and not judge.role.ha:
        layout = Proposal(Fleet(nodes=0, vcpu=0, memory=0), {}, judge.service.place, ha="active-active")
        all_active = strategy.for_problem(problem._replace(proposal=layout))
        if all_active and (fleet := all_active.search(pin._replace(nodes=None)).best):
            yield f"With `ha: active-active` in place of a standby, {describe_fleet(fleet)} would fit"

    @cache
    def fleet_for_one_of(parts: int) -> Fleet | None:
        part = strategy.for_problem(problem._replace(load_factor=Fraction(1, parts)))
        return part.search().best if part else None

    if fleet_for_one_of(_MOST_PARTS):
        parts = first_true_near(lambda parts: parts > 1 and bool(fleet_for_one_of(parts)), 2, _MOST_PARTS)
        if parts and (fleet := fleet_for_one_of(parts)):
            noun = "shards" if judge.role.ha == "active-standby" else "services"
            yield f"Split into {parts:,} equal {noun}, each would fit on {describe_fleet(fleet)}"
    case = judge.cases[0]
    for mode in judge.role.modes:
        if mode.when and not applies(mode.when, case.scope) and judge.failure_model.more_nodes_carry_more:
            most = math.floor(mode.up_to.number(case.scope))
            yield f"{mode.label} scale-out allows {most} nodes, but needs `{mode.when.text}` to be true"
