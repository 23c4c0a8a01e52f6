"""A workload, checked and ready for the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from sizer.errors import Place
from sizer.formula.scope import Value
from sizer.model.fleet import Pin
from sizer.model.growth import Growth
from sizer.model.history import History, Moment
from sizer.model.machine import Machines
from sizer.model.policy import Policy
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal, Reference
from sizer.model.terms import Draw, Range, Term, scope_of, with_sources
from sizer.model.trend import Trend
from sizer.quantity.units import Number
from sizer.results.plan import Remark

BASE = "base"


class Conditions(NamedTuple):
    """What one service is sized under, in one scenario. `inputs` has today's values of those that were given.

    `terms` has the inputs that are formulas or ranges. Their values are those of `draw`: at first, the medians.
    An observed input has its peak in `inputs`, and is sized at each of the `moments`.
    """

    inputs: Mapping[str, Value]
    policy: Policy
    growth: Growth
    terms: Mapping[str, Term] = {}
    draw: Draw = {}
    moments: Sequence[Moment] = ()

    @property
    def ranges(self) -> dict[str, Range | Trend]:
        terms = [*self.terms.values(), *filter(None, [self.growth.range])]
        trend = {self.growth.trend.path: self.growth.trend} if self.growth.trend else {}
        return {**{path: one for term in terms for path, one in term.ranges.items()}, **trend}

    def inputs_at(self, service: str, observed: Mapping[str, Number]) -> dict[str, Value]:
        """With these values of the observed inputs in place of their peaks, and the formulas that follow them."""
        scope, values = scope_of({}), {f"{service}.{name}": value for name, value in observed.items()}
        for term in with_sources(self.terms.values()):
            if term.name in values:
                scope.assume(term, values[term.name])
        return {**self.inputs, **observed, **{name: scope.get(term) for name, term in self.terms.items()}}

    def drawn(self, draw: Draw) -> "Conditions":
        scope = scope_of(draw)
        uncertain = {name: scope.get(term) for name, term in self.terms.items() if term.ranges}
        return self._replace(inputs={**self.inputs, **uncertain}, growth=self.growth.drawn(draw), draw=draw)


class Scenario(NamedTuple):
    """The conditions of every service, by its name. `scale` multiplies all their demand."""

    name: str
    scale: Number
    conditions: Mapping[str, Conditions]


class ReadingRemarks(NamedTuple):
    """What was noticed while a service was read. A warning is listed by its scenario, or by None for all of them."""

    warnings: Mapping[str | None, Sequence[Remark]]
    notes: Sequence[Remark]


class Service(NamedTuple):
    """One deployment of a product. `base` is its conditions with no scenario; pins and the rest are by role."""

    name: str
    profile: Profile
    base: Conditions
    pins: Mapping[str, Pin]
    proposed: Mapping[str, Proposal | Reference]
    machines: Mapping[str, Machines]
    accept: tuple[str, ...]
    place: Place
    remarks: ReadingRemarks
    ranges: Mapping[str, Range | Trend] = {}  # what is uncertain in any scenario, in the order of the paths
    history: History | None = None
    policies: Sequence[Policy] = ()  # one for each scenario

    @property
    def needs_draws(self) -> bool:
        """A trend alone needs none: its futures are in order, so the one at the confidence decides."""
        return any(isinstance(one, Range) for one in self.ranges.values())

    def pin(self, role: str) -> Pin:
        return self.pins.get(role, Pin())


class DataFolders(Protocol):
    """The folders of profiles, which also hold machine lists and resource types."""

    def data_files(self, pattern: str) -> list[Path]: ...


@dataclass(frozen=True, repr=False, eq=False)
class Workload:
    """What `load_workload` gives. `name` and `path` are public; the rest is sizer's own."""

    name: str
    path: str
    services: dict[str, Service]
    library: DataFolders
    scenarios: tuple[Scenario, ...] = ()  # the base comes first
    start: str | None = None  # the calendar month that is month 0, as 2027-01

    def start_of(self, service: Service) -> str | None:
        return service.history.end[:7] if service.history else self.start

    def __repr__(self) -> str:
        return f"Workload(name={self.name!r}, path={self.path!r})"
