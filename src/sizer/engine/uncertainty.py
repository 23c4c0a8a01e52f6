"""Choosing the judge that suits a problem: exact, under observed growth, or over ranges."""

from sizer.engine.bisection import first_true_near
from sizer.engine.case import cases_of
from sizer.engine.judge import Judge, Shortfall
from sizer.engine.problem import SizingProblem
from sizer.model.fleet import Fleet
from sizer.quantity.ranges import SAMPLE_COUNT, rank_at
from sizer.quantity.units import Number, scalar


def judge_for(problem: SizingProblem) -> Judge | None:
    """Choose the judge that suits the problem's uncertainty. There is none if no case has demand for the role."""
    is_uncertain = problem.sample is None and bool(problem.service.ranges)
    if is_uncertain and problem.service.has_ranges:
        from sizer.engine.sampled import SampledJudge  # it loads NumPy

        return SampledJudge.if_needed(problem)
    if not (cases := cases_of(problem)):
        return None
    # A trend says nothing new of month 0.
    return TrendJudge(problem, cases) if is_uncertain and problem.month else Judge(problem, cases)


def shortfalls(problem: SizingProblem, fleet: Fleet) -> list[Shortfall]:
    judge = judge_for(problem)
    return judge.shortfalls(fleet) if judge else []


class TrendJudge(Judge):
    """Judges under observed growth. Its futures are in order, so the one at the confidence decides."""

    def _in_future(self, rank: int) -> SizingProblem:
        return self.problem._replace(sample=dict.fromkeys(self.service.ranges, rank))

    def chance(self, fleet: Fleet) -> float:
        def fails(futures: int) -> bool:
            return bool(shortfalls(self._in_future(futures - 1), fleet))

        fails_at = first_true_near(fails, guess=rank_at(self.problem.confidence) + 1, most=SAMPLE_COUNT)
        return 1 if fails_at is None else (fails_at - 1) / SAMPLE_COUNT

    def at_confidence(self, confidence: Number) -> Judge:
        return judge_for(self._in_future(rank_at(confidence))) or self

    def band(self, fleet: Fleet, months: int) -> list[tuple[float, float]] | None:
        heavy = self.service.growth
        light = heavy._replace(rank=rank_at(1 - self.problem.confidence))
        return [(float(scalar(light.factor(month))), float(scalar(heavy.factor(month)))) for month in range(months + 1)]
