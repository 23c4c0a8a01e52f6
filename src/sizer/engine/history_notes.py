"""What a result says of the history that it rests on."""

from collections.abc import Iterator

from sizer.model.history import History
from sizer.model.workload import Service
from sizer.quantity import display
from sizer.results.plan import Remark

_CORRECTION_HOLDS = "which suits today's mix of load, and may overstate a much heavier load"


def history_notes(service: Service, history: History) -> Iterator[Remark]:
    if (trend := history.trend) and trend.path in service.ranges:
        seen = f"the weekly peaks of {trend.rule} changed by {trend.yearly_rate:+,.0%} a year"
        rest = "the plan adds a margin for chance, but can't foresee a launch or a season that the history lacks"
        yield Remark("observed-growth", f"{seen}; {rest}")
    for role, peak in history.peak_cpu.items():
        whose = f"{role}: " if len(service.profile.roles) > 1 else ""
        yield Remark(
            "measured-cpu", f"{whose}the plan allows for the {display.digits(peak.vcpu, 3)} vCPU that were seen in use"
        )
    for role, cost in history.costs.items():
        whose = f"{role}: " if len(service.profile.roles) > 1 else ""
        spent = f"these machines spend {display.digits(cost.factor, 3)} × the CPU that the profile says"
        yield Remark("measured-cpu", f"{whose}{spent}; the plan is corrected, {_CORRECTION_HOLDS}")
