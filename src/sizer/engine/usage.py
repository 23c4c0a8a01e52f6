"""How a fleet meets its load: the bottleneck, the room that is left, and what a failure or a rollout does."""

import math
from fractions import Fraction
from typing import NamedTuple, cast

from sizer.engine.bisection import first_true_near
from sizer.engine.case import Case, Requirements
from sizer.engine.judge import Judge, ResourceKinds
from sizer.engine.problem import SizingProblem
from sizer.engine.rules.need import Need, TieBreak
from sizer.engine.rules.reconnect import ReconnectStorm
from sizer.engine.uncertainty import judge_for, shortfalls
from sizer.model.fleet import Compute, Fleet
from sizer.model.policy import Survive
from sizer.model.proposal import Rollout
from sizer.quantity.units import Number, divide, scalar

_THOUSANDTHS = 1000
_UNLIMITED = 10**24  # thousandths; no demand limits a fleet that passes at this load factor


class NodeClaim(NamedTuple):
    """The nodes that one rule or limit asks for, in one case."""

    rule: str
    requirements: Requirements
    nodes: int
    tie_break: TieBreak


def node_claims(judge: Judge, fleet: Fleet) -> list[NodeClaim]:
    """Everything that asks for nodes, the largest first."""
    memory_is_fixed = judge.problem.pin.memory or fleet.machine or judge.role.shapes.fixed
    memory = fleet.memory if memory_is_fixed else judge.max_memory
    found = []
    for requirements in judge.requirements(fleet):
        model = requirements.case.failure_model
        for bound in requirements.bounds:
            if (nodes := bound.nodes_needed(model)) is not None:
                found.append(NodeClaim(bound.rule, requirements, nodes, bound.tie_break))
        for need in requirements.needs:
            if claim := need.claim(fleet, memory):
                survivors, tie_break = claim
                found.append(NodeClaim(need.name, requirements, model.nodes_leaving(survivors), tie_break))
    return sorted(found, key=lambda claim: (claim.nodes, claim.tie_break), reverse=True)


def bottleneck(judge: Judge, fleet: Fleet) -> NodeClaim:
    largest, pin = node_claims(judge, fleet)[0], judge.problem.pin
    least_plan = judge.failure_model.multiple
    if pin.nodes and pin.nodes - least_plan >= largest.nodes:
        return largest._replace(rule="pin")
    return largest._replace(rule="zones") if least_plan > largest.nodes else largest


def by_scenario(judge: Judge, fleet: Fleet) -> dict[str | None, list[Requirements]]:
    """Each scenario's requirements, at each of the observed peaks."""
    found: dict[str | None, list[Requirements]] = {}
    for requirements in judge.requirements(fleet):
        found.setdefault(requirements.case.scenario, []).append(requirements)
    return found


def busiest(peaks: list[Requirements], fleet: Fleet) -> dict[str, tuple[Need, Requirements]]:
    """Each rule's need, at the peak at which the fleet has the least room for it."""

    needs = [(need, requirements) for requirements in peaks for need in requirements.needs]
    if len(peaks) > 1:
        needs = sorted(needs, key=lambda found: _room(found[0], found[1], fleet))[::-1]
    return {need.name: (need, requirements) for need, requirements in needs}


def _room(need: Need, requirements: Requirements, fleet: Fleet) -> float:
    factor = need.max_load_factor(fleet, max(1, requirements.case.failure_model.survivors(fleet.nodes)))
    return math.inf if factor is None else factor


def busiest_cases(judge: Judge, fleet: Fleet, bottleneck: Case) -> list[Requirements]:
    """Each scenario's peaks at which some rule is busiest."""
    found = []
    for peaks in by_scenario(judge, fleet).values():
        wanted = {bottleneck, *(requirements.case for _, requirements in busiest(peaks, fleet).values())}
        found += [requirements for requirements in peaks if requirements.case in wanted] or peaks[:1]
    return found


def used_by_one_node(requirements: Requirements, fleet: Fleet, compute: Compute) -> Number:
    """The vCPU or memory that one node uses with nothing down, and with no margin."""
    case = requirements.case
    if compute == "vcpu":
        return divide(scalar(requirements.cpu_load().busy) * fleet.vcpu, case.failure_model.active(fleet.nodes))
    memory_input = case.role.memory_input
    return cast(Number, case.inputs.get(memory_input.name, 0)) if memory_input else 0


def max_load_factor(problem: SizingProblem, fleet: Fleet, exact: Judge | None) -> tuple[Fraction | None, str | None]:
    """The most that the load can be multiplied by, rounded down to 0.001, and the scenario that fails just above it.

    Both are None if no demand limits the fleet. `exact` judges the load as it is, and tells the search where to start.
    """
    first_missed: dict[int, str | None] = {}

    def fails(thousandths: int) -> bool:
        if missed := shortfalls(problem._replace(load_factor=Fraction(thousandths, _THOUSANDTHS)), fleet):
            first_missed[thousandths] = missed[0].scenario
        return bool(missed)

    guesses = (
        need.max_load_factor(fleet, requirements.case.failure_model.survivors(fleet.nodes))
        for requirements in (exact.requirements(fleet) if exact else ())
        for need in requirements.needs
    )
    about = min((guess for guess in guesses if guess is not None), default=1)
    fails_at = first_true_near(fails, guess=math.floor(about * _THOUSANDTHS) + 1, most=_UNLIMITED)
    return (None, None) if fails_at is None else (Fraction(fails_at - 1, _THOUSANDTHS), first_missed[fails_at])


def worst_storm(judge: Judge, fleet: Fleet) -> tuple[ReconnectStorm, str | None] | None:
    """The slowest reconnect, and its scenario. There is none without clients, a failure, and a figure for them."""
    storms = [
        (storm, requirements.case.scenario)
        for requirements in judge.requirements(fleet)
        if requirements.reconnects and (storm := requirements.reconnects.storm(fleet.nodes))
    ]
    return max(storms, key=lambda found: (found[0].least_seconds or math.inf, scalar(found[0].lost)), default=None)


def _during_a_rollout(problem: SizingProblem) -> SizingProblem:
    """Headroom exists for such a time, and no failure is planned for during it.

    A scenario that has no failure to survive may be down for a rollout too, and is left out.
    """
    every = problem.service.scenarios
    scenarios = [scenario for scenario in every if scenario.conditions.policy.survive is not Survive.NONE]
    service = problem.service._replace(scenarios=[] if problem.is_exempt else scenarios)
    proposal = problem.proposal and problem.proposal._replace(placement=None, on_hosts=())
    rolling_out = problem._replace(service=service, proposal=proposal)
    return rolling_out.overriding({"survive": Survive.NONE, "max_utilization": 1, "reconnect_within": None})


def failing_rollout(judge: Judge, fleet: Fleet, rollout: Rollout) -> int | None:
    """The nodes that run at the peak, if those that a rollout leaves of them can't carry it even at 100%."""
    scaler, nodes = fleet.autoscaler or rollout.autoscaler, fleet.nodes
    if judge.role.quorum and 2 * rollout.nodes_left(nodes) <= nodes:
        return nodes if any(case.failure_model.during for case in judge.cases) else None
    if not scaler and all(rollout.nodes_left(nodes) >= case.failure_model.survivors(nodes) for case in judge.cases):
        return None  # the failure leaves no more, and is judged already
    if not (in_rollout := judge_for(_during_a_rollout(judge.problem))):
        return None
    if scaler:
        wanted = max(int(scalar(load.nodes_for(1, scaler.target))) for load in in_rollout.cpu_loads(fleet))
        nodes = min(max(wanted, scaler.min_nodes), nodes)
    if not fleet.vcpu:  # no pod is promised any CPU, so fewer can't be shown to be enough
        return nodes
    left = fleet.fixed._replace(nodes=rollout.nodes_left(nodes))
    lacks_memory = not in_rollout.has_enough(fleet.fixed, ("memory",))  # which is then no fault of the rollout
    tested: ResourceKinds = ("survivors",) if lacks_memory else ("survivors", "memory")
    return None if in_rollout.has_enough(left, tested) else nodes
