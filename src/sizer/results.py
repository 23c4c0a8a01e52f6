"""The results of the commands. Each type is exactly its JSON, so its fields are public."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple, dataclass_transform

from sizer.errors import Place
from sizer.model.fleet import RunsAs

StepKind = Literal["input", "figure", "formula", "rule", "fleet", "output"]
Origin = Literal["typed", "formula", "range", "observed"]

Action = Literal["increase", "decrease", "keep"]
BillKind = Literal["hosts", "nodes", "disk", "license"]
NO_FIT = "no-fit"  # the code of a forecast's event after which a role has no fleet
UNSCHEDULABLE = "unschedulable"


@dataclass_transform(field_specifiers=(field,))
class Result:
    """The base of every result.

    Each subclass is a dataclass. They share these methods, since generating them for each would slow every run.
    """

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, repr=False)(cls)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class Notice(Result):
    """A warning or a note. The code is stable; the message isn't."""

    code: str
    message: str
    role: str | None = None  # null for one about the whole service


class PolicyUsed(Result):
    """The policy that a service was planned under, with its defaults filled in."""

    max_utilization: float
    zones: int
    survive: str
    min_nodes: int
    optimize: str
    ha: str = "active-active"
    reconnect_within: float | None = None  # seconds
    confidence: float | None = None  # null for a service that has no range


class Required(Result):
    """The bare demand over the whole fleet, before headroom, spares and overhead."""

    vcpu: float | None
    memory_mib: int | None
    disk_gb: float | None


class Constraint(Result):
    """How one rule stands. `busy_nodes` is the load in whole nodes; a rule with no such figure has a `detail`."""

    busy_nodes: float | None
    utilization: float | None
    utilization_after_failure: float | None
    detail: str | None
    label: str


class Estimate(Result):
    """Something that the profile expects of the fleet, and doesn't size on."""

    value: float
    unit: str


class Reconnect(Result):
    """The clients that the failure loses, and the least time in which they can all reconnect; null if none is enough.

    It is that of the worst `scenario`.
    """

    clients: float
    seconds: float | None
    scenario: str | None


class Autoscaling(Result):
    """An autoscaler's settings. `average_nodes` is what it runs on average, and what its cost is for."""

    min_nodes: int
    max_nodes: int
    target_utilization: float
    average_nodes: float


class AutoscaleReplay(Result):
    """The last observed CPU load, scaled to the planned peak, and the nodes that the autoscaler would have run."""

    step_seconds: float
    load_vcpu: list[float]
    nodes: list[int]


class FleetSize(Result):
    """A fleet's size and cost.

    `vcpu` and `memory_mib` are for each node, `monthly_cost` for all of them. `memory_mib` is null where memory is
    neither sized nor proposed.
    """

    nodes: int
    vcpu: float
    memory_mib: float | None
    machine: str | None
    scale_out: str | None
    scale_out_label: str | None
    monthly_cost: float | None
    autoscale: Autoscaling | None = field(default=None, kw_only=True)  # with it, `nodes` is the maximum

    @property
    def average_nodes(self) -> float:
        return self.autoscale.average_nodes if self.autoscale else self.nodes


class Cause(Result):
    """A range, and its `share` of the spread in the load that a fleet meets."""

    path: str
    range: str
    share: float


class Step(Result):
    """A step of the calculation. A figure has its grade, its source and the profile that gave it."""

    scenario: str | None
    kind: StepKind
    name: str
    lines: list[str]
    grade: str | None = None
    source: str | None = None
    profile: str | None = None
    moment: str | None = None


class Reason(Result):
    """A part of an explanation, for people to read."""

    kind: Literal["fleet", "binding", "rules", "scenarios", "figures"]
    heading: str
    lines: list[str]
    rows: list[list[str]] | None = None  # the same lines as a table, where they make one


class Failure(Result):
    """One way in which a fleet or a pool fails.

    `shortfall` is how far off the fleet is, in `unit`, and `severity` is the need divided by what the fleet has. The
    severity is null for a warning, and where the fleet has none of what it needs.
    """

    constraint: str
    message: str
    scenario: str | None
    shortfall: float | None
    unit: str | None
    severity: float | None = None
    also_in: list[str] = field(default_factory=list)  # the further scenarios in which it fails just so
    site: str | None = None  # where each site has its own address


class Current(FleetSize):
    """Today's fleet. `ok` and `failures` are as `check` gives them, and `monthly_change` is what the action costs."""

    ok: bool
    action: Action
    monthly_change: float | None
    failures: list[Failure]
    disk_gb: float | None = None


class RolePlan(FleetSize):
    """One role's planned fleet.

    `required`, `constraints`, `survivors` and `estimates` are those of the scenario that sets the size.
    """

    nodes_per_zone: int | None
    disk_gb: int | None
    survivors: int
    survive: str
    bound_by: str
    bound_by_scenario: str | None
    required: Required
    constraints: dict[str, Constraint]
    scenarios: dict[str, dict[str, Constraint]] | None
    settings: dict[str, str]
    estimates: dict[str, Estimate]
    alternatives: list[FleetSize]
    working: list[Step] | None
    ha: str | None = None  # null for a quorum, and for a role that is always one node
    reconnect: Reconnect | None = None
    # These are null for a service that has no range. With one, the figures above are of the sample at the confidence.
    chance: float | None = None
    by_confidence: dict[str, FleetSize | None] | None = None  # null where nothing fits
    spread: list[Cause] | None = None
    bound_by_moment: str | None = None  # of an observed service; each constraint is at its own busiest peak
    explanation: list[Reason] | None = None  # the short form of `working`
    node_name: str = "node"
    max_utilization: float | None = None  # in the scenario that sets the size
    current: Current | None = None  # null with no proposal, or one that can't be read
    autoscale_replay: AutoscaleReplay | None = None
    pool: str | None = None
    what_fails: str = "node"  # what the failure takes one of: a node, by the role's own word, or a host
    counted_in: str | None = None  # the role on whose nodes it runs too, so that totals leave it out
    runs_as: RunsAs | None = None  # null where neither a pool nor a proposal shows it


class Noticed(Result):
    """A service's warnings and notes. `accept` has the warning codes that don't fail a check."""

    warnings: list[Notice]
    notes: list[Notice]
    accept: list[str]

    @property
    def unaccepted(self) -> list[Notice]:
        return [warning for warning in self.warnings if warning.code not in self.accept]


class InputUsed(Result):
    """An input, as a result used it.

    `value` is as it was sized, and `today` is before growth and scale. `written` is its formula or its range. `amount`
    is the value as a number, in bytes and seconds, if it is one.
    """

    value: str
    amount: float | None
    today: str
    origin: Origin
    written: str | None
    label: str
    is_demand: bool


class Load(Result):
    """The inputs that were given, and those that differ in each scenario. `left_out` are main demands that weren't."""

    inputs: dict[str, InputUsed]
    scenarios: dict[str, dict[str, InputUsed]]
    left_out: list[str]
    assumed: list[str] = field(default_factory=list)  # inputs that weren't given, for which a plan assumes an amount
    is_for_each_site: bool = False  # each value is then what a site carries with another one lost


class Peak(Result):
    """An observed input's highest value, as text, and when that was."""

    value: str
    at: str


class ObservedSummary(Result):
    """What was observed of a service. Times are ISO 8601, with no zone where the export had none."""

    source: str
    start: str
    end: str
    step_seconds: float
    peaks: dict[str, Peak]
    yearly_trend: float | None  # null with under 28 days
    cpu_factors: dict[str, float]  # by role: the CPU that follows the load, over what the profile says
    cpu_fixed_vcpu: dict[str, float]  # by role: the CPU that doesn't
    memory_mib_per_day: dict[str, float]  # by input: the trend of the memory that one node uses
    percentile: float | None = None  # of the CPU, where it stands in for the peak
    busiest_share: float | None = None  # of an uneven load: the busiest replica's CPU over that of all


class ManagementPlan(Result):
    """A set of management nodes, in one site. They are no role, and take room only on a `pool`.

    With no `source`, their size is assumed. Services of one product share a set, which is `counted_in` one of them.
    """

    node_name: str
    nodes: int
    vcpu: float
    memory_mib: float
    disk_gb: float | None
    source: str | None
    counted_in: str | None
    pool: str | None


class ServicePlan(Noticed):
    """One service's fleets, for the load of `month`: today's times `growth_factor`."""

    profile: str
    profile_title: str
    profile_years: str
    profile_origin: dict[str, str]
    profile_error: dict[str, float] | None
    policy: PolicyUsed
    month: int
    growth_factor: float
    roles: dict[str, RolePlan]
    start: str | None = None  # the calendar month that is month 0, as 2027-01
    observed: ObservedSummary | None = None
    growth_is_observed: bool = False  # `growth_factor` is then at the confidence, and not at the median
    load: Load | None = None
    management: list[ManagementPlan] = field(default_factory=list)


class Totals(Result):
    """The sum of the roles' nodes, in all the sites.

    `monthly_cost` has the pools' hosts too, and is null unless all that runs has a price. It leaves out disks that have
    no price, whose lines in the bill have a null cost.
    """

    nodes: int
    vcpu: float
    memory_mib: float
    monthly_cost: float | None
    hosts: int = field(default=0, kw_only=True)


class CurrentTotals(Totals):
    """The sum of the roles that have a `current`."""

    monthly_change: float | None


class HostAmounts(Result):
    """Amounts of room on hosts.

    `pods` counts nodes of any kind. As a host's room, it is null where there is no limit.
    """

    vcpu: float
    memory_mib: float
    pods: int | None


class Requested(HostAmounts):
    """What one service requests of a pool.

    With no `service`, it is what the workloads that no service covers request, or those `on_each_host`.
    """

    service: str | None
    on_each_host: bool


class PoolSize(Result):
    """A pool's hosts and their cost.

    `vcpu` and `memory_mib` are for each host. `monthly_cost` is for them all, with the pool's licence.
    """

    hosts: int
    machine: str | None
    vcpu: float
    memory_mib: float
    monthly_cost: float | None


class PoolUse(PoolSize):
    """A pool's hosts, and how full they are.

    `usable` is of one host, before its DaemonSets. `capacity` is of them all, with any overcommit.
    """

    usable: HostAmounts
    capacity: HostAmounts
    requested: HostAmounts
    requested_by: list[Requested]


class CurrentPool(PoolUse):
    """Today's pool. `ok` and `failures` are as `check` gives them, and `monthly_change` is what the action costs."""

    ok: bool
    failures: list[Failure]
    action: Action
    monthly_change: float | None
    running_hosts: int | None = None  # where more run than the minimum that `hosts` is; the cost is for these


class PoolPlan(PoolUse, Noticed):
    """One pool's planned hosts.

    `bound_by` is what fewer hosts would run into: cpu, memory, pods or another resource, or failure, apart, zones, pin,
    blocked or empty.
    """

    platform: str
    hosts_per_zone: int | None
    zones: int
    spare_hosts: int
    overcommit: float
    bound_by: str
    alternatives: list[PoolSize]
    current: CurrentPool | None
    explanation: list[Reason] | None


class BillLine(Result):
    """One line of the bill.

    `item` is a pool, a service or a role, and `quantity` is in `unit`. The cost is null where it has no price.
    """

    item: str
    kind: BillKind
    quantity: float
    monthly_cost: float | None
    unit: str
    yearly_cost: float | None = None  # it is rounded once, so it may not be twelve rounded months


class ListPrices(Result):
    """Where bundled prices are from. `month` is written as 2027-01."""

    currency: str
    region: str
    month: str


class Patch(Result):
    """A strategic-merge patch. `merge_keys` has the key of each list in a custom resource, which has no schema."""

    document: dict[str, Any]
    merge_keys: dict[str, str]


class Plan(Result):
    """What `plan` gives. `scenario` is set where one was looked at alone.

    Where there are `sites`, a role's and a pool's figures are for each, and the totals and the bill are for all.
    """

    format_version: int
    name: str
    scenario: str | None
    services: dict[str, ServicePlan]
    totals: Totals
    current_totals: CurrentTotals | None = None
    patches: list[Patch] | None = None  # where they are asked for
    helm_values: dict[str, Any] | None = None  # likewise
    pools: dict[str, PoolPlan] = field(default_factory=dict)
    bill: list[BillLine] = field(default_factory=list)  # it adds up to `totals.monthly_cost`
    currency: str | None = None
    list_prices: list[ListPrices] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)

    @property
    def noticed(self) -> list[tuple[str, Noticed]]:
        return _named(self.services, self.pools)


class JudgedFleet(FleetSize):
    """A fleet as it was judged.

    Each of these is null where the proposal doesn't give it. `zones` is their number, or the nodes in each.
    """

    disk_gb: float | None
    zones: int | dict[str, int] | None = None
    ha: str | None = None
    busiest_host: str | None = None  # where its Pods show one that runs several


class Location(Result):
    """Where something is written, and the resource that it names, if it names one."""

    file: str
    line: int | None
    column: int | None
    address: str | None


class Verdict(Result):
    """Whether one role's proposal passes.

    `max_scale` is the most that demand can be multiplied by; null if no demand limits it.
    """

    ok: bool
    proposed: JudgedFleet | None
    failures: list[Failure]
    max_scale: float | None
    bound_by_scenario: str | None
    smallest_change: JudgedFleet | None
    location: Location
    reconnect: Reconnect | None = None
    assumed: list[Notice] = field(default_factory=list)  # what it couldn't verify: zones, hosts, disk, memory or link
    chance: float | None = None  # null for a service that has no range
    spread: list[Cause] | None = None
    # As in a plan, for the scenario with the least room. A share after the failure is null where no node is left.
    constraints: dict[str, Constraint] = field(default_factory=dict)
    survive: str | None = None
    node_name: str = "node"
    planned: FleetSize | None = None  # what `plan` chooses, where the smallest change has over twice its nodes
    explanation: list[Reason] | None = None
    other_change: JudgedFleet | None = None  # the same nodes as the smallest change, with another minimum and target
    single_point_of_failure: bool = False  # its count can't survive the failure, and no plan changes it
    known: bool = False  # it fails as it did in the baseline, and no worse
    ignores_autoscaler: bool = False  # it has one, which `policy.autoscale` would have judged
    worse: str | None = None  # how it is worse than in the baseline, where it failed too
    pool: str | None = None
    what_fails: str = "node"
    failures_with_nothing_down: list[Failure] | None = None  # null for a role that passes

    @property
    def fails_the_run(self) -> bool:
        return not (self.ok or self.known)


class ServiceCheck(Noticed):
    """One service's verdicts, for the load of `month`."""

    ok: bool
    profile: str
    month: int
    roles: dict[str, Verdict]
    location: Location
    confidence: float | None = None
    outdated: str | None = None  # how its history is older than `max_age`, which fails it
    load: Load | None = None
    observed: ObservedSummary | None = None
    start: str | None = None


class PoolCheck(PoolUse, Noticed):
    """Whether today's hosts have room. What one's failure takes from a role is in that role's verdict."""

    ok: bool
    failures: list[Failure]
    smallest_change: PoolSize | None
    location: Location
    known: bool = False
    worse: str | None = None
    failures_with_nothing_down: list[Failure] | None = None  # null for a pool that passes
    spare_hosts: int = 1  # the hosts that may be down
    zone_may_be_down: bool = False
    assumed: list[Notice] = field(default_factory=list)  # what its pods ask for that sizer can't verify
    running_hosts: int | None = None  # where more run than the minimum that `hosts` is; the cost is for these

    @property
    def fails_the_run(self) -> bool:
        return not (self.ok or self.known)


class WorkloadCheck(Result):
    """One workload's services."""

    path: str
    name: str
    ok: bool
    services: dict[str, ServiceCheck]
    pools: dict[str, PoolCheck] = field(default_factory=dict)  # those that are proposed
    sites: list[str] = field(default_factory=list)  # each verdict is for every one of them

    @property
    def noticed(self) -> list[tuple[str, Noticed]]:
        return _named(self.services, self.pools)


class Check(Result):
    """What `check` gives. It is `ok` when every role passes or is known, and `strict` refuses no warning."""

    format_version: int
    ok: bool
    strict: bool
    scenario: str | None
    workloads: list[WorkloadCheck]
    assume_nothing: bool = False  # a service fails if any of its verdicts has something assumed
    uncovered: list[str] = field(default_factory=list)  # the workloads in the manifests that no service covers


class Changed(Result):
    """A value of the workload, as text. It is null where it isn't set."""

    before: str | None
    after: str | None


class RoleDiff(Result):
    """One role's fleet in both plans. It is null in a plan that lacks the role."""

    before: FleetSize | None
    after: FleetSize | None
    changed: bool
    shape_changed: bool
    scale_out_changed: bool
    ha_changed: bool = False
    reconnect_before: Reconnect | None = None
    reconnect_after: Reconnect | None = None
    on_resize: str | None = None  # what a change of node size does, where the profile says
    chance_before: float | None = None
    chance_after: float | None = None
    disk_gb_before: int | None = None
    disk_gb_after: int | None = None
    node_name: str = "node"
    runs_as: RunsAs | None = None


class ServiceDiff(Noticed):
    """One service in both plans. The warnings and notes are those of the new plan."""

    inputs: dict[str, Changed]
    roles: dict[str, RoleDiff]


class PoolDiff(Result):
    """One pool in both plans. It is null in a plan that lacks the pool."""

    before: PoolSize | None
    after: PoolSize | None
    changed: bool
    inputs: dict[str, Changed]


class Diff(Result):
    """The difference between two workloads' plans.

    `increase` has the growth of total `vcpu` and `memory_mib` as shares; `exceeded`, those past a limit.
    """

    format_version: int
    ok: bool
    old: str
    new: str
    services: dict[str, ServiceDiff]
    before: Totals
    after: Totals
    increase: dict[str, float]
    max_increase: float | None
    max_decrease: float | None
    exceeded: list[str]
    pools: dict[str, PoolDiff] = field(default_factory=dict)
    currency: str | None = None
    sites_before: list[str] = field(default_factory=list)  # the roles and pools are for each, and the totals for all
    sites_after: list[str] = field(default_factory=list)


class FleetStep(FleetSize):
    """A planned fleet, from its `month` on.

    `capacity` is the load that the fleet can carry, as a multiple of today's; null if none limits it.
    """

    month: int
    capacity: float | None
    reconnect: Reconnect | None = None  # under the load of `month`
    chance: float | None = None  # likewise
    disk_gb: int | None = None  # for as long as this fleet lasts, where it stores data


class Upgrade(JudgedFleet):
    """A fleet to have by `month`. `added_nodes` is null unless it keeps the nodes before it."""

    _: KW_ONLY
    month: int
    capacity: float | None
    reconnect: Reconnect | None
    chance: float | None
    added_nodes: int | None


class Event(Result):
    """A limit that is reached, or a warning that first applies, in that month."""

    month: int
    code: str
    message: str


class MainLoad(Result):
    """The input that makes up most of a role's load, with its amount today."""

    label: str
    today: float
    unit: str


class RoleForecast(Result):
    """A role's planned fleets, and the month in which the proposed one first fails."""

    steps: list[FleetStep]
    limits: list[Event]
    proposed: FleetSize | None
    proposed_capacity: float | None
    runs_out_month: int | None
    runs_out_on: str | None
    runs_out_message: str | None
    # With ranges: each month's load in a light sample, and in the one at the confidence.
    band: list[tuple[float, float]] | None = None
    # With a proposal: that fleet and each one after it, and the month from which none passes.
    upgrades: list[Upgrade] | None = None
    upgrades_end_month: int | None = None
    likely_runs_out_month: int | None = None  # at 50% confidence
    node_name: str = "node"
    main_load: MainLoad | None = None


class ServiceForecast(Result):
    """One service through the months. `demand` has each month's load, as a multiple of today's."""

    months: int
    demand: list[float]
    roles: dict[str, RoleForecast]
    history: list[tuple[float, float]] | None = (
        None  # the same of observed peaks, after their months, which are below 0
    )


class MonthTotals(Totals):
    """All the fleets together, from `month` on."""

    month: int


class Budget(Result):
    """The planned fleets' costs from month 1 to the last, when planned at 50% and at the policy's confidence."""

    likely: float
    at_confidence: float
    years: list[float] = field(default_factory=list)  # they add up to `at_confidence`
    cash_years: list[float] = field(default_factory=list)  # each year's orders, and all that is paid as it is used
    running: list[BillLine] = field(default_factory=list)  # what is paid as it is used, at the start


class Order(Result):
    """A purchase for all the sites, which is paid whole in that `month`. `quantity` is in `unit`."""

    month: int
    item: str
    quantity: float
    amount: float
    kind: BillKind
    unit: str

    def year(self, years: int) -> int:
        """Return the year that pays for it, counted from 0. The last of a forecast's years has its closing month."""
        return min(self.month // 12, years - 1)


class PoolForecast(Result):
    """One pool through the years. Hosts are bought a year ahead, so each year has those that its last month needs."""

    machine: str | None
    hosts_by_year: list[int]


class Forecast(Result):
    """A workload's fleets through the months.

    `final` is each role's last fleet, with the warnings and notes. `totals` ends where a role stops fitting.
    """

    format_version: int
    name: str
    services: dict[str, ServiceForecast]
    totals: list[MonthTotals]
    final: Plan
    upgrade_totals: list[MonthTotals] | None = None  # by each role's `upgrades`, where any has them
    budget: Budget | None = None  # null if any role has no price, or stops fitting
    pools: dict[str, PoolForecast] = field(default_factory=dict)
    orders: list[Order] = field(default_factory=list)


class ServiceObserved(Noticed):
    """What was observed of one service.

    `before` is from the file that this replaced. Each input's outline is its peak in equal parts of the window.
    """

    seen: ObservedSummary
    before: ObservedSummary | None
    outlines: dict[str, list[float]]


class Observed(Result):
    """What `observe` gives. `path` is the file that it wrote."""

    format_version: int
    path: str
    services: dict[str, ServiceObserved]


class Outcome(NamedTuple):
    """One example. It passes when it has no faults."""

    name: str
    place: Place
    faults: list[str]


def _named(services: Mapping[str, Noticed], pools: Mapping[str, Noticed]) -> list[tuple[str, Noticed]]:
    return [*services.items(), *((f"pool {name}", pool) for name, pool in pools.items())]


def totals(fleets: Iterable[FleetSize], pools: Iterable[PoolSize] = (), sites: int = 1) -> Totals:
    """Add up one site's fleets and pools, for so many sites."""
    sizes, pools = list(fleets), list(pools)
    costs = [*(size.monthly_cost for size in sizes), *(pool.monthly_cost for pool in pools)]
    return Totals(
        nodes=sites * sum(size.nodes for size in sizes),
        vcpu=round(sites * sum(size.nodes * size.vcpu for size in sizes), 3),
        memory_mib=round(sites * sum(size.nodes * (size.memory_mib or 0) for size in sizes), 3),
        monthly_cost=round(sites * sum(filter(None, costs)), 2) if costs and None not in costs else None,
        hosts=sites * sum(pool.hosts for pool in pools),
    )
