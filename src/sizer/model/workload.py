"""A workload and its services' history, checked and ready for the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Protocol

from sizer import limits
from sizer.codes import UNDERSTATING_WARNINGS
from sizer.errors import Diagnostic, Diagnostics, Place, bad_input, unknown
from sizer.formula.scope import Scope, Value
from sizer.model.failure import Hosts
from sizer.model.fleet import License, Machines, Pin, PriceList, Prices, Resources, RunsAs
from sizer.model.growth import Growth, Trend
from sizer.model.management import ManagementNodes
from sizer.model.policy import Policy
from sizer.model.pool import Pool
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal, ResourceReference, ServiceProposal
from sizer.model.role import Role
from sizer.model.terms import Range, Sample, Term, scope_of, with_sources
from sizer.quantity.prices import Price
from sizer.quantity.ranges import rank_at
from sizer.quantity.units import Amount, Number

BASE = "base"
_DAYS_IN_A_MONTH = Fraction(36525, 1200)


class ObservedPeak(NamedTuple):
    """The observed inputs at one time, in ISO 8601. `followed` are those that formulas name, as SERVICE.INPUT."""

    at: str
    inputs: Mapping[str, Number]
    followed: Mapping[str, Number] = {}


class Cost(NamedTuple):
    """The vCPU that these inputs take, and that as a multiple of what the profile says. A fixed part comes on top."""

    inputs: Mapping[str, Number]
    busy_vcpu: Number
    factor: Number
    fixed_vcpu: Number


class PerNodeTrend(NamedTuple):
    """When the memory that one node uses was highest, and the bytes by which its daily peak rises."""

    at: str
    per_day: Number

    def rise(self, month: int) -> Number:
        return self.per_day * month * _DAYS_IN_A_MONTH


class PeakCpu(NamedTuple):
    """The most that a role's nodes were seen to use. Where that follows the load, `inputs` are the heaviest load."""

    vcpu: Number
    inputs: Mapping[str, Number]


class CpuHistory(NamedTuple):
    """What a history of CPU tells about autoscaling.

    Each amount is a share of the highest load. `ramps` has the 99th percentile of its rises, by the number of steps
    that they took. `quantiles` are evenly spaced. `recent` has its peak in each of the last periods of
    `recent_seconds`, the oldest first.
    """

    ramps: Mapping[int, Number]
    quantiles: Sequence[float]
    recent: Sequence[float]
    recent_seconds: Number


class Kill(NamedTuple):
    """A pod's OOM kill, at this `limit` if that is known."""

    limit: Number | None


class History(NamedTuple):
    """What was observed of a service.

    `outline` is the busiest rule's peak in equal parts of the window, as a share of the highest; 0 is a gap.
    """

    source: str
    start: str
    end: str
    step: Number
    peaks: Sequence[ObservedPeak]
    outline: Sequence[float]
    trend: Trend | None
    per_node: Mapping[str, PerNodeTrend]  # by input
    cpu_loads: Mapping[str, CpuHistory]  # by role
    costs: Mapping[str, Cost]  # by role
    peak_cpu: Mapping[str, PeakCpu]  # by role, where it is more than the costs give
    warnings: Sequence[Diagnostic]
    notes: Sequence[Diagnostic]
    busiest_share: Number | None = None  # of an uneven load: the busiest replica's CPU over that of all
    kill: Kill | None = None
    percentile: Number | None = None  # of the CPU, where it stands in for the peak

    @property
    def highest(self) -> dict[str, ObservedPeak]:
        """The peak at which each input is highest."""
        return {name: max(self.peaks, key=lambda peak: peak.inputs[name]) for name in self.peaks[0].inputs}


class Conditions(NamedTuple):
    """What one service is sized under, in one scenario. `inputs` has today's values of those that were given.

    `terms` has the inputs that are formulas or ranges. Their values are those of `sample`: at first, the medians.
    An observed input has its peak in `inputs`, and is sized at each of the `peaks`.
    """

    inputs: Mapping[str, Value]
    policy: Policy
    growth: Growth
    terms: Mapping[str, Term] = {}
    sample: Sample = {}
    peaks: Sequence[ObservedPeak] = ()

    @property
    def ranges(self) -> dict[str, Range | Trend]:
        terms = [*self.terms.values(), *filter(None, [self.growth.range])]
        trend = {self.growth.trend.path: self.growth.trend} if self.growth.trend else {}
        return {**{path: uncertain for term in terms for path, uncertain in term.ranges.items()}, **trend}

    def inputs_at(self, service: str, observed: Mapping[str, Amount]) -> dict[str, Value]:
        """Return the inputs with these values in place of the observed peaks, and the formulas that follow them."""
        scope = self._scope({}, {f"{service}.{name}": value for name, value in observed.items()})
        return {**self.inputs, **observed, **{name: scope.get(term) for name, term in self.terms.items()}}

    def at(self, peak: ObservedPeak | None, sample: Sample | None) -> "Conditions":
        """Return the conditions at one of their peaks, and in one sample or a batch of them."""
        inputs, followed = ({**self.inputs, **peak.inputs}, peak.followed) if peak else (self.inputs, {})
        if sample or followed:
            scope = self._scope(sample or {}, followed)
            inputs = {
                **inputs,
                **{name: scope.get(term) for name, term in self.terms.items() if term.ranges or followed},
            }
        if sample:
            return self._replace(inputs=inputs, growth=self.growth.sampled(sample), sample=sample)
        return self._replace(inputs=inputs) if peak else self

    def _scope(self, sample: Sample, values: Mapping[str, Amount]) -> Scope:
        scope = scope_of(sample)
        for term in with_sources(self.terms.values() if values else ()):
            if term.name in values:
                scope.assume(term, values[term.name])
        return scope


class Scenario(NamedTuple):
    """One service's conditions, with its demand multiplied by `scale`. In a workload with none, `name` is None.

    Its `surge` multiplies the demand too, but too briefly to add to what is stored.
    """

    name: str | None
    scale: Number
    conditions: Conditions
    warnings: Sequence[Diagnostic] = ()
    surge: Number = 1


class Hosting(NamedTuple):
    """What a service's pool means to its roles: the `hosts` to judge them on, and those that it has `today`.

    `largest` has the most vCPU and memory that a host takes of one node, by role. `rate` is the price of one
    vCPU's weight of host.
    """

    hosts: Hosts | None = None
    today: Hosts | None = None
    largest: Mapping[str, Resources] = {}
    rate: Number = 1


class Service(NamedTuple):
    """One deployment of a product. `base` has its conditions with no scenario. Pins and the like are by role."""

    name: str
    profile: Profile
    base: Conditions
    scenarios: Sequence[Scenario]  # those to size for, the base first
    month: int  # the month to size for, which is at first the end of the growth period
    start: str | None  # the calendar month that is month 0, as 2027-01
    pins: Mapping[str, Pin]
    proposed: Mapping[str, Proposal | ResourceReference]
    machines: Mapping[str, Machines]
    accept: tuple[str, ...]
    place: Place
    diagnostics: Diagnostics  # from reading it
    ranges: Mapping[str, Range | Trend]  # what is uncertain in any scenario, in the order of the paths
    history: History | None
    prices: Prices | None
    stateless: bool | None = None  # whether its count may change, where the workload says
    today: Mapping[str, Proposal] = {}  # the proposed fleets, once they are read
    disk_price: Price | None = None  # of a GB
    licenses: Mapping[str, License] = {}
    pool: str | None = None
    names_its_pool: bool = False  # or else it is the first, until its Pods show another
    hosting: Hosting = Hosting()
    pool_runs: RunsAs | None = None
    sites: Sequence[str] = ()  # each has a whole copy of the service; a workload of one site names none
    management: Mapping[ManagementNodes, str] = {}  # each set that it needs, and the service that it is counted for
    kept: Mapping[str, str] = {}  # why a role stays as it is, where its patch would do harm

    @property
    def site_count(self) -> int:
        """How many times over its fleets run, which is once in each site."""
        return len(self.sites) or 1

    @property
    def on_todays_hosts(self) -> "Service":
        return self._replace(hosting=Hosting(self.hosting.today, self.hosting.today)) if self.pool else self

    @property
    def growth(self) -> Growth:
        """The growth of the first scenario, which heads a result."""
        return self.scenarios[0].conditions.growth

    def role_title(self, role: Role) -> str:
        return f"{self.name}.{role.name}" if len(self.profile.roles) > 1 else self.name

    def runs_as(self, role: Role) -> RunsAs | None:
        """Return whether a role's nodes are pods or VMs, where its pool or its proposal shows that."""
        entry = self.proposed.get(role.name)
        if isinstance(entry, ResourceReference) and entry.key == "kubernetes":
            return "pod"
        return self.pool_runs

    def node_name(self, role: Role) -> str:
        """Return what to call one of a role's nodes: the product's own word, or else what it runs as."""
        return role.node_name or self.runs_as(role) or "node"

    def at_site(self, site: str | None) -> "Service":
        """Return the service with that site's addresses, where each site has its own."""
        entries = self.proposed.items()
        return self._replace(
            proposed={role: own.at_site(site) if isinstance(own, ResourceReference) else own for role, own in entries}
        )

    def running(self, proposed: ServiceProposal) -> "Service":
        return self._replace(today=proposed.roles)

    @property
    def has_doubtful_history(self) -> bool:
        """Whether it may use more than was seen, in which case no plan lowers anything."""
        codes = {warning.code for warning in self.history.warnings} if self.history else set()
        return bool(codes.intersection(UNDERSTATING_WARNINGS).difference(self.accept))

    def at_confidence(self, confidence: Number) -> "Service":
        def changed(old: Conditions) -> Conditions:
            policy, growth = old.policy._replace(confidence=confidence), old.growth._replace(rank=rank_at(confidence))
            return old._replace(policy=policy, growth=growth)

        scenarios = [scenario._replace(conditions=changed(scenario.conditions)) for scenario in self.scenarios]
        return self._replace(base=changed(self.base), scenarios=scenarios)

    @property
    def has_ranges(self) -> bool:
        return any(isinstance(uncertain, Range) for uncertain in self.ranges.values())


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
    scenarios: tuple[str, ...]  # their names, the base first
    pools: Mapping[str, Pool]
    currency: str | None
    price_lists: Sequence[PriceList]
    sites: Sequence[str] = ()

    def select(self, month: int | None, scenario: str | None) -> dict[str, Service]:
        """Return its services, to be sized for that month and that scenario alone, if given."""
        if month is not None and not 0 <= month <= 12 * limits.YEARS:
            message = f"the month must be from 0 to the limit of {12 * limits.YEARS} ({limits.YEARS} years)"
            raise bad_input("--at", message)
        if scenario is not None and scenario not in self.scenarios:
            raise bad_input(self.path, unknown("scenario", scenario, self.scenarios))
        return {
            name: service._replace(
                month=service.month if month is None else month,
                scenarios=[candidate for candidate in service.scenarios if scenario in (None, candidate.name or BASE)],
            )
            for name, service in self.services.items()
        }

    @property
    def sites_to_read(self) -> Sequence[str | None]:
        """Its sites, if some role or pool has an address of its own in each. Otherwise None stands for them all."""
        entries = [entry for service in self.services.values() for entry in service.proposed.values()]
        entries += [pool.proposed.resource for pool in self.pools.values() if pool.proposed and pool.proposed.resource]
        return (
            self.sites if any(isinstance(entry, ResourceReference) and entry.by_site for entry in entries) else [None]
        )

    def __repr__(self) -> str:
        return f"Workload(name={self.name!r}, path={self.path!r})"
