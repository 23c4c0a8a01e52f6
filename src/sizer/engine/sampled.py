"""Judging a service that has ranges, by quasi-Monte Carlo on the first points of Sobol's sequence.

The rules run unchanged on a whole batch of samples. Where a rule branches differently for some, the batch is split.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache, partial, reduce
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sizer.engine.bisection import first_true, first_true_near
from sizer.engine.case import Case, Requirements, cases_of
from sizer.engine.judge import Judge, ResourceKinds, Shortfall, ShortfallKey, compare, exact_judge, key_of
from sizer.engine.problem import Situation, SizingProblem
from sizer.engine.rules.autoscale import CpuLoad
from sizer.formula.parser import applies
from sizer.formula.scope import Scope
from sizer.model.fleet import Fleet, Shape
from sizer.model.role import DiagnosticRule, Output
from sizer.model.workload import Conditions
from sizer.quantity.ranges import SAMPLE_COUNT, rank_at, z_scores
from sizer.quantity.samples import Rows, Samples, in_batches, values_of
from sizer.quantity.units import GB, Amount, Number, divide_up, larger

T = TypeVar("T")

EVERY_SAMPLE = np.arange(SAMPLE_COUNT)
_SUBSET = EVERY_SAMPLE[:512]  # it is as even as the whole, and serves for figures that decide nothing
_EVERY_RESOURCE: ResourceKinds = ("nodes", "survivors", "vcpu", "memory", "disk")
_PLENTY = 10**24  # more nodes, bytes or steps of memory than any sample asks for
# Load factors are searched as powers of two. Past this one, a fleet passes everything or nothing.
_WIDEST = 32.0
_TOLERANCE = 1e-7
_LEAST_CUT = 1 / 8  # of the interval, so that an interpolation never stalls at one end
_SUBSET_QUARTERINGS = 7
_REQUIREMENTS_KEPT = 8  # for one problem, over all its cases and node sizes

_BITS = SAMPLE_COUNT.bit_length() - 1
# For each dimension after the first: its polynomial, and its first direction numbers. From S. Joe and F. Y. Kuo,
# "Constructing Sobol sequences with better two-dimensional projections" (2008), as SciPy has them.
_DIMENSIONS = {
    3: [1], 7: [1, 3], 11: [1, 3, 1], 13: [1, 1, 1], 19: [1, 1, 3, 3], 25: [1, 3, 5, 13], 37: [1, 1, 5, 5, 17],
    41: [1, 1, 5, 5, 5], 47: [1, 1, 7, 11, 19], 55: [1, 1, 5, 1, 1], 59: [1, 1, 1, 3, 11],
}  # fmt: skip


def _directions(position: int) -> list[int]:
    if position == 0:
        return [1] * _BITS
    polynomial, first = list(_DIMENSIONS.items())[position - 1]
    degree, directions = len(first), list(first)
    while len(directions) < _BITS:
        following = directions[-degree]
        for back in range(1, degree + 1):
            if polynomial >> (degree - back) & 1:
                following ^= directions[-back] << back
        directions.append(following)
    return directions


@cache
def _ranks(position: int) -> Rows:
    """The rank that a service's first, second or later range takes in each sample. It takes every rank once."""
    ranks = np.zeros(1, dtype=np.intp)
    for bit, direction in enumerate(_directions(position), 1):
        ranks = np.concatenate([ranks, ranks ^ direction << (_BITS - bit)])
    return ranks


@cache
def _distances_from_medians(ranges: int) -> NDArray[np.float64]:
    squares = np.square(z_scores())
    return np.sum([squares[_ranks(position)] for position in range(ranges)], axis=0).round(9)  # type: ignore[no-any-return]


def in_samples(problem: SizingProblem, rows: "int | Rows") -> SizingProblem:
    """The problem in one sample, or in a batch of them."""
    ranks = {path: _ranks(position)[rows] for position, path in enumerate(problem.service.ranges)}
    return problem._replace(sample={path: int(rank) if isinstance(rows, int) else rank for path, rank in ranks.items()})


def _likeliest_first(problem: SizingProblem, rows: Rows) -> Iterator[SizingProblem]:
    distances = _distances_from_medians(len(problem.service.ranges))[rows]
    return (in_samples(problem, int(row)) for row in rows[np.lexsort((rows, distances))])


class _Batch:
    """One case in some samples. It keeps the requirements of only so many node `sizes`, since each has many arrays."""

    def __init__(self, rows: Rows, case: Case, make_case: Callable[[Rows], Case], sizes: int) -> None:
        self.rows, self.case, self.make_case = rows, case, make_case
        self.on = lru_cache(maxsize=sizes)(case.on)


class _Sampled:
    """A situation in some samples. It keeps their inputs, which are the same under any load factor."""

    def __init__(self, situation: Situation, rows: Rows, samples: int) -> None:
        self.situation, self.rows, self.samples = situation, rows, samples
        self.conditions: Conditions | None = None

    def case(self, problem: SizingProblem, rows: Rows) -> Case:
        """Return the case for all of its rows, or for some of them."""
        if isinstance(problem.load_factor, Samples):
            problem = problem._replace(load_factor=Samples(problem.load_factor.values[rows]))
        problem = in_samples(problem, rows % self.samples)
        if rows is not self.rows:
            return Case(problem, self.situation)
        case = Case(problem, self.situation, self.conditions)
        self.conditions = case.today
        return case


class Batches:
    """A problem's cases in these samples. The `rows` are in order, and each may have its own load factor.

    Rows past the count of `samples` start again from the first sample. The batches may be `like` earlier ones of the
    same rows under another load factor, whose sampled inputs they then share.
    """

    def __init__(
        self, problem: SizingProblem, rows: Rows, like: "Batches | None" = None, samples: int = SAMPLE_COUNT
    ) -> None:
        self.problem, self.rows = problem, rows
        self.situations: list[_Sampled] = (
            like.situations if like else [_Sampled(own, rows, samples) for own in problem.situations()]
        )
        self.sizes_kept = max(1, _REQUIREMENTS_KEPT // len(self.situations))
        self.batches = [
            _Batch(batch, case, make_case, self.sizes_kept)
            for make_case in (partial(situation.case, problem) for situation in self.situations)
            for batch, case in in_batches(rows, make_case)
            if case.has_demand
        ]

    def answers(self, fleet: Fleet, ask: Callable[[Requirements], T]) -> list[tuple[Rows, T]]:
        """Ask each batch's requirements. A batch that has to be split stays split."""
        node, answers, batches = (fleet.vcpu, self.problem.link_of(fleet)), [], []

        def answer(whole: _Batch, rows: Rows) -> tuple[_Batch, T]:
            batch = whole
            if rows is not whole.rows:
                batch = _Batch(rows, whole.make_case(rows), whole.make_case, self.sizes_kept)
            return batch, ask(batch.on(*node))

        for whole in self.batches:
            for rows, (batch, found) in in_batches(whole.rows, partial(answer, whole)):
                batches.append(batch)
                answers.append((rows, found))
        self.batches = batches
        return answers

    def failing(self, fleet: Fleet, minimums: ResourceKinds | None = None) -> NDArray[np.bool_]:
        """For each row, whether the fleet misses a bound in any case. Given `minimums`, only those bounds count."""
        fails = np.zeros(len(self.rows), dtype=bool)
        for rows, missed in self.answers(fleet, lambda requirements: list(compare(requirements, fleet))):
            in_batch = np.zeros(len(rows), dtype=bool)
            for bound, _, _, is_missed in missed:
                if not minimums or bound.is_minimum_of(minimums):
                    in_batch |= is_missed.values if isinstance(is_missed, Samples) else is_missed
            if rows is self.rows:
                fails |= in_batch
            else:
                fails[np.searchsorted(self.rows, rows[in_batch])] = True
        return fails


class SampledJudge(Judge):
    """A fleet passes if it does in enough samples. `cases` are those of the likeliest sample that needs the role."""

    def __init__(self, problem: SizingProblem, cases: list[Case], batches: Batches | None = None) -> None:
        super().__init__(problem, cases)
        self._batches = batches
        self._chances: dict[object, float] = {}

    @classmethod
    def if_needed(cls, problem: SizingProblem) -> "SampledJudge | None":
        if cases := cases_of(problem):
            return cls(problem, cases)
        batches = Batches(problem, EVERY_SAMPLE)
        if batches.batches:
            with_demand = np.concatenate([batch.rows for batch in batches.batches])
            cases = cases_of(next(_likeliest_first(problem, with_demand)))
        return cls(problem, cases, batches) if cases else None

    @property
    def batches(self) -> Batches:
        self._batches = self._batches or Batches(self.problem, EVERY_SAMPLE)
        return self._batches

    def _failing(self, fleet: Fleet, batches: Batches) -> NDArray[np.bool_]:
        return batches.failing(fleet) if self.runs_on(fleet) else np.ones(len(batches.rows), dtype=bool)

    def _chance(self, fleet: Fleet, minimums: ResourceKinds | None) -> float:
        """Return the share of samples in which the fleet passes.

        It is remembered by the fleet's size, since a catalogue has many machines that are alike.
        """
        key = (fleet._replace(machine=None), self.problem.link_of(fleet), minimums)
        if key not in self._chances:
            self._chances[key] = 1 - int(np.count_nonzero(self.batches.failing(fleet, minimums))) / SAMPLE_COUNT
        return self._chances[key]

    def chance(self, fleet: Fleet) -> float:
        return self._chance(fleet, None) if self.runs_on(fleet) else 0

    def has_enough(self, fleet: Fleet, resources: ResourceKinds) -> bool:
        return self._chance(fleet, resources) >= self.problem.confidence

    def shortfalls(self, fleet: Fleet) -> list[Shortfall]:
        """If the fleet passes in too few samples, give those of the likeliest sample in which it fails."""
        if (chance := self.chance(fleet)) >= self.problem.confidence:
            return []
        for sample in _likeliest_first(self.problem, EVERY_SAMPLE[self._failing(fleet, self.batches)]):
            if (judge := exact_judge(sample)) and (missed := judge.shortfalls(fleet)):
                return [shortfall._replace(chance=chance) for shortfall in missed]
        return []  # every miss was a rounding error of the floats

    def shortfalls_to_report(self, deciding: Judge, fleet: Fleet) -> list[Shortfall]:
        """Each bound that is missed too often by itself, in the sample where its severity is at the confidence.

        If the bounds fail the fleet only together, it gives those of the deciding sample, with their joint severity.
        """
        if not (missed := self.shortfalls(fleet)):
            return []
        in_deciding = {shortfall.key: shortfall for shortfall in deciding.shortfalls(fleet) or missed}
        severities, rank = self._severities(fleet), rank_at(self.problem.confidence)
        reported = []
        for key in dict.fromkeys([*in_deciding, *severities]):
            if key not in severities:  # it holds for every sample, as a wrong architecture does
                reported.append(in_deciding[key])
                continue
            row = int(np.argsort(severities[key], kind="stable")[rank])
            if key in in_deciding and math.isclose(in_deciding[key].severity, severities[key][row]):
                reported.append(in_deciding[key])
            elif severities[key][row] and (in_sample := exact_judge(in_samples(self.problem, row))):
                reported += [shortfall for shortfall in in_sample.shortfalls(fleet) if shortfall.key == key]
        if reported:
            return reported
        joint = Fraction(np.sort(np.max([*severities.values()], axis=0))[rank])
        return [shortfall._replace(sampled_severity=joint) for shortfall in in_deciding.values()]

    def _severities(self, fleet: Fleet) -> dict[ShortfallKey, NDArray[np.float64]]:
        """The severity of each bound in each sample, which is zero where the fleet meets it."""

        def of_batch(requirements: Requirements) -> list[tuple[ShortfallKey, Amount]]:
            return [
                (key_of(requirements.case.scenario, bound), bound.severity(has, at_count) * is_missed)
                for bound, has, at_count, is_missed in compare(requirements, fleet)
            ]

        severities: dict[ShortfallKey, NDArray[np.float64]] = defaultdict(lambda: np.zeros(SAMPLE_COUNT))
        for rows, found in self.batches.answers(fleet, of_batch):
            for key, severity in found:
                severities[key][rows] = np.maximum(severities[key][rows], values_of(severity))
        return dict(severities)

    def raised(self, rules: Sequence[DiagnosticRule], fleet: Fleet) -> Iterator[tuple[DiagnosticRule, Case, Scope]]:
        """Yield the profile's warnings that apply. One counts unless the confidence rules it out."""

        def is_raised(rule: DiagnosticRule, requirements: Requirements) -> bool:
            survivors = requirements.case.failure_model.survivors(fleet.nodes)
            return bool(survivors) and applies(rule.when, requirements.fleet_scope(fleet))

        for rule in rules:
            is_in = np.zeros(SAMPLE_COUNT, dtype=bool)
            for rows, answer in self.batches.answers(fleet, partial(is_raised, rule)):
                is_in[rows] |= answer
            if float(is_in.mean()) > 1 - self.problem.confidence:
                judges = filter(None, map(exact_judge, _likeliest_first(self.problem, EVERY_SAMPLE[is_in])))
                yield from next(filter(None, (list(judge.raised([rule], fleet)) for judge in judges)), [])

    # Most searches start from the exact answer for the likeliest sample.

    def nodes_needed(self, shape: Shape, memory: Number | None) -> int:
        likely, zones = super().nodes_needed(shape, memory), self.failure_model.placement.zones

        def fleet(nodes: int) -> Fleet:
            return Fleet(nodes, shape.vcpu, memory or _PLENTY, shape.machine)

        # One more node in every zone can only help, and so can each node that fills up the last round.
        rounds, minimums = self._least(lambda n: fleet(n * zones), divide_up(likely, zones), ("nodes", "survivors"))
        if not minimums:
            return likely
        nodes = first_true(lambda nodes: self.has_enough(fleet(nodes), minimums), (rounds - 1) * zones, rounds * zones)
        return self.failure_model.useful_nodes(nodes)

    def memory_needed(self, shape: Shape, nodes: int) -> Number:
        step = self.role.shapes.memory_step
        if not (likely := divide_up(super().memory_needed(shape, nodes), step)):
            return 0

        def fleet(steps: int) -> Fleet:
            return Fleet(nodes, shape.vcpu, steps * step, shape.machine)

        # Memory comes in many steps, so its search starts from what its own rules need at the confidence.
        alone = self._highest(fleet(likely), lambda requirements: requirements.least_memory(nodes, shape.vcpu))
        steps, minimums = self._least(fleet, max(1, divide_up(alone, step)), ("memory",))
        return (steps if minimums else likely) * step

    def disk_needed(self, fleet: Fleet) -> Number | None:
        if (likely := super().disk_needed(fleet)) is None:
            return None
        # The search counts from 1, and the least may be no disk at all.
        size, _ = self._least(lambda size: fleet._replace(disk=(size - 1) * GB), likely // GB + 1, ("disk",))
        return (size - 1) * GB

    def _highest(self, fleet: Fleet, amount: Callable[[Requirements], Amount]) -> Number:
        rank = rank_at(self.problem.confidence)
        return Fraction(f"{np.partition(self._in_each_sample(fleet, amount), rank)[rank]:.12g}")

    def _in_each_sample(self, fleet: Fleet, amount: Callable[[Requirements], Amount]) -> NDArray[np.float64]:
        """For each sample, the most that an amount comes to in any case."""
        largest = np.zeros(SAMPLE_COUNT)
        for rows, found in self.batches.answers(fleet, amount):
            within = slice(None) if rows is EVERY_SAMPLE else rows  # a slice is ten times as quick
            largest[within] = np.maximum(largest[within], values_of(found))
        return largest

    def cpu_loads(self, fleet: Fleet) -> list[CpuLoad]:
        by_scenario: dict[str | None, list[tuple[Rows, CpuLoad]]] = {}
        for rows, (scenario, load) in self.batches.answers(
            fleet, lambda sampled: (sampled.case.scenario, sampled.cpu_load())
        ):
            by_scenario.setdefault(scenario, []).append((rows, load))
        found = []
        for loads in by_scenario.values():
            amounts = np.zeros((2, SAMPLE_COUNT))
            for rows, load in loads:
                for of_each, amount in zip(amounts, (load.busy, load.idle), strict=True):
                    of_each[rows] = np.maximum(of_each[rows], values_of(amount))
            busy, idle = (Fraction(f"{vcpu:.12g}") for vcpu in np.sort(amounts)[:, rank_at(self.problem.confidence)])
            found.append(loads[0][1]._replace(busy=busy, idle=idle))
        return found or super().cpu_loads(fleet)

    def _least(self, fleet: Callable[[int], Fleet], guess: int, own: ResourceKinds) -> tuple[int, ResourceKinds]:
        """Find the least amount whose fleet reaches the confidence, and give the minimums that were counted.

        If no amount is enough, since something else is short, only the minimums of its `own` resources count. If
        none meets even those, it gives the guess. Maximums are left to the verdict.
        """

        def is_enough(minimums: ResourceKinds, amount: int) -> bool:
            return self.has_enough(fleet(amount), minimums)

        for minimums in (_EVERY_RESOURCE, own):
            if any(is_enough(minimums, amount) for amount in (guess, guess + 1, _PLENTY)):
                return first_true_near(partial(is_enough, minimums), guess, _PLENTY) or _PLENTY, minimums
        return guess, ()

    def at_confidence(self, confidence: Number) -> Judge:
        other = SampledJudge(self.problem._replace(confidence=confidence), self.cases, self.batches)
        other._chances = self._chances
        return other

    def deciding(self, fleet: Fleet) -> Judge:
        """Return an exact judge of the sample that stands at the confidence.

        Samples are ranked by the load factor at which the fleet fails, so this is a quickselect on that factor.
        """
        rows, batches = EVERY_SAMPLE, self.batches
        place = rank_at(self.problem.confidence) + 1  # how far it is from the lightest of `rows`
        low, high, power = -_WIDEST, _WIDEST, 0.0
        while True:
            fails = self._failing(fleet, batches)
            if (passing := int((~fails).sum())) >= place:
                rows, low = rows[~fails], power
            else:
                rows, high, place = rows[fails], power, place - passing
            if len(rows) <= 1 or high - low <= _TOLERANCE:
                return exact_judge(next(_likeliest_first(self.problem, rows))) or Judge(self.problem, self.cases)
            # Samples that no factor has told apart may be tied, and then halving is the quickest.
            were_told_apart = len(rows) < len(fails)
            lighter = (place - 0.5) / len(rows) if were_told_apart else 0.5
            power = _next_power(low, high, lighter)
            batches = Batches(self.problem._replace(load_factor=Fraction(2**power)), rows)

    def _log_loads(self, fleet: Fleet) -> NDArray[np.float64]:
        """For each sample of the subset, the logarithm to base 2 of its load over the fleet's capacity."""
        powers, step, batches = np.zeros(len(_SUBSET)), _WIDEST, None
        # A pass costs about the same for any few samples, so each tries three factors and quarters the interval.
        rows = EVERY_SAMPLE[: 3 * len(_SUBSET)]
        for _ in range(_SUBSET_QUARTERINGS):
            tried = np.concatenate([powers - step / 2, powers, powers + step / 2])
            problem = self.problem._replace(load_factor=Samples(2**tried))
            batches = Batches(problem, rows, like=batches, samples=len(_SUBSET))
            failures = self._failing(fleet, batches).reshape(3, -1).sum(axis=0)
            powers += step * (3 - 2 * failures) / 4  # to the middle of the quarter in which it starts to fail
            step /= 4
        # A sample in which the fleet passes everything, or nothing, counts as the furthest of the others.
        finite = powers[abs(powers) < _WIDEST - 1].tolist() or [0.0]
        return -powers.clip(min(finite) - step, max(finite) + step)

    def spread(self, fleet: Fleet) -> dict[str, float]:
        """Return each range's share of the variance in the load.

        Each share is a squared correlation, and they are scaled to add up to 1. It is empty if nothing varies.
        """
        loads, scores = self._log_loads(fleet), np.array(z_scores())
        if loads.min() == loads.max():
            return {}
        explained = {
            path: float(np.corrcoef(scores[_ranks(position)[_SUBSET]], loads)[0, 1]) ** 2
            for position, path in enumerate(self.service.ranges)
        }
        total = math.fsum(explained.values()) or 1
        return {path: explained[path] / total for path in sorted(explained, key=lambda path: -explained[path])}

    def band(self, fleet: Fleet, months: int) -> list[tuple[float, float]] | None:
        if (today := self.if_needed(self.problem._replace(month=0))) is None:
            return None
        loads = today._log_loads(fleet)
        relative = 2 ** (loads - np.sort(loads)[len(loads) // 2])
        growth = self.service.growth.sampled(in_samples(self.problem, _SUBSET).sample or {})
        heavy = math.ceil(self.problem.confidence * len(_SUBSET)) - 1
        grown = (np.sort(relative * values_of(growth.factor(month))) for month in range(months + 1))
        return [(float(each[-heavy - 1]), float(each[heavy])) for each in grown]

    def sampled_maximum(self, output: Output, fleet: Fleet) -> float | None:
        def amount(requirements: Requirements) -> Amount:
            scopes = map(requirements.fleet_scope, {fleet, fleet.at_minimum})
            return reduce(larger, [output.amount(scope) if applies(output.when, scope) else 0 for scope in scopes])

        largest = self._in_each_sample(fleet, amount)
        return float(largest[~self._failing(fleet, self.batches)].max(initial=0)) or None


def _next_power(low: float, high: float, lighter: float) -> float:
    """Return the next load factor to try, as a power of two. `lighter` is the share of samples before the one sought.

    Most fleets are near their load, so the search widens from there until it has both ends. It then interpolates.
    """
    middle = (low + high) / 2
    if high == _WIDEST:
        return min(middle, 2 * low + 0.5)
    if low == -_WIDEST:
        return max(middle, 2 * high - 0.5)
    return high - (high - low) * min(max(lighter, _LEAST_CUT), 1 - _LEAST_CUT)
