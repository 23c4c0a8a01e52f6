"""What was observed of a service."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sizer.model.trend import Trend
from sizer.quantity.units import Number
from sizer.results.plan import Remark


class Moment(NamedTuple):
    """The observed inputs at one time, which is in ISO 8601."""

    at: str
    inputs: Mapping[str, Number]


class Cost(NamedTuple):
    """What a role's nodes spend under these inputs, and that as a multiple of what the profile says."""

    inputs: Mapping[str, Number]
    busy_vcpu: Number
    factor: Number


class PeakCpu(NamedTuple):
    """The most that a role's nodes were seen to use. Where that follows the load, `inputs` are the heaviest load."""

    vcpu: Number
    inputs: Mapping[str, Number]


class History(NamedTuple):
    """`outline` is the busiest rule's peak in equal parts of the window, as a share of the highest; 0 is a gap."""

    source: str
    start: str
    end: str
    step: Number
    moments: Sequence[Moment]
    outline: Sequence[float]
    trend: Trend | None
    costs: Mapping[str, Cost]  # by role
    peak_cpu: Mapping[str, PeakCpu]  # by role, where it is more than the costs give
    warnings: Sequence[Remark]
    notes: Sequence[Remark]

    @property
    def peaks(self) -> dict[str, Moment]:
        """The moment at which each input is highest."""
        return {name: max(self.moments, key=lambda moment: moment.inputs[name]) for name in self.moments[0].inputs}
