"""The result of `plan`."""

from dataclasses import dataclass
from typing import Literal

StepKind = Literal["input", "figure", "formula", "rule", "fleet", "output"]
Origin = Literal["typed", "formula", "range", "observed"]

NO_FIT = "no-fit"  # the code of a forecast's event after which a role has no fleet
# The fleet may be smaller, or the load larger, than was counted. Unless it is accepted, each of these fails a check.
FAILING_WARNINGS = (
    "capacity-at-risk",
    "existing-nodes",
    "partial-plan",
    "shared-resource",
    "burstable",
    "partial-history",
    "poor-fit",
    "unmeasured-cost",
    "no-effect",
    "period-ended",
    "capped-usage",
)
# The codes that `accept` takes; a profile may add more.
WARNING_CODES = (
    *FAILING_WARNINGS,
    "extrapolated",
    "substituted-figure",
    "benchmark-exceeded",
    "untested-size",
    "unpriced-machines",
    "unknown-bandwidth",
    "lone-peak",
    "unexplained-cpu",
    "containers-summed",  # never raised, but a stored workload may accept it
)


@dataclass(frozen=True)
class Remark:
    """A warning or a note. The code is stable; the message isn't."""

    code: str
    message: str


@dataclass(frozen=True)
class PolicyUsed:
    """The policy that a service was planned under, with its defaults filled in."""

    max_utilization: float
    zones: int
    survive: str
    min_nodes: int
    optimize: str
    ha: str = "active-active"
    reconnect_within: float | None = None  # seconds
    confidence: float | None = None  # null for a service that has no range


@dataclass(frozen=True)
class Required:
    """The bare demand over the whole fleet, before headroom, spares and overhead."""

    vcpu: float | None
    memory_mib: int | None
    disk_gb: float | None


@dataclass(frozen=True)
class Constraint:
    """How one rule stands. `busy_nodes` is the load in whole nodes; a rule with no such figure has a `detail`."""

    busy_nodes: float | None
    utilization: float | None
    utilization_after_failure: float | None
    detail: str | None


@dataclass(frozen=True)
class Estimate:
    """Something that the profile expects of the fleet, and doesn't size on."""

    value: float
    unit: str


@dataclass(frozen=True)
class Reconnect:
    """The clients that the failure loses, and the least time in which they can all come back; null if none is enough.

    It is that of the worst `scenario`.
    """

    clients: float
    seconds: float | None
    scenario: str | None


@dataclass(frozen=True)
class FleetSize:
    """`vcpu` and `memory_mib` are for each node, `monthly_cost` for all of them."""

    nodes: int
    vcpu: float
    memory_mib: float
    machine: str | None
    scale_out: str | None
    scale_out_label: str | None
    monthly_cost: float | None


@dataclass(frozen=True)
class Cause:
    """A range, and its `share` of the spread in the load that a fleet meets."""

    path: str
    range: str
    share: float


@dataclass(frozen=True)
class Step:
    """A line of working. A figure has its grade, its source and the profile that gave it."""

    scenario: str | None
    kind: StepKind
    name: str
    lines: list[str]
    grade: str | None = None
    source: str | None = None
    profile: str | None = None
    moment: str | None = None


@dataclass(frozen=True)
class Reason:
    """A part of an explanation, for people to read."""

    kind: Literal["fleet", "binding", "rules", "scenarios", "figures"]
    heading: str
    lines: list[str]


@dataclass(frozen=True)
class RolePlan(FleetSize):
    """`required`, `constraints`, `survivors` and `estimates` are those of the scenario that binds."""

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
    ha: str | None = None  # null for a role that is always one node
    reconnect: Reconnect | None = None
    # These are null for a service that has no range. With one, the figures above are of the draw at the confidence.
    chance: float | None = None
    by_confidence: dict[str, FleetSize | None] | None = None  # null where nothing fits
    spread: list[Cause] | None = None
    bound_by_moment: str | None = None  # of an observed service; each constraint is at its own busiest moment
    explanation: list[Reason] | None = None  # the short form of `working`


@dataclass(frozen=True)
class Remarked:
    """A service's remarks. `accept` has the warning codes that don't fail a check."""

    warnings: list[Remark]
    notes: list[Remark]
    accept: list[str]

    @property
    def unaccepted(self) -> list[Remark]:
        return [warning for warning in self.warnings if warning.code not in self.accept]


@dataclass(frozen=True)
class InputUsed:
    """`value` is as it was sized, and `today` is before growth and scale. `written` is its formula or its range.

    `amount` is the value as a number, in bytes and seconds, if it is one.
    """

    value: str
    amount: float | None
    today: str
    origin: Origin
    written: str | None


@dataclass(frozen=True)
class Load:
    """The inputs that were given, and those that differ in each scenario. `left_out` are main demands that weren't."""

    inputs: dict[str, InputUsed]
    scenarios: dict[str, dict[str, InputUsed]]
    left_out: list[str]


@dataclass(frozen=True)
class Peak:
    """An observed input's highest value, as text, and when that was."""

    value: str
    at: str


@dataclass(frozen=True)
class Seen:
    """What was observed of a service. Times are ISO 8601, with no zone where the export had none."""

    source: str
    start: str
    end: str
    step_seconds: float
    peaks: dict[str, Peak]
    yearly_trend: float | None  # null with under 28 days
    cpu_factors: dict[str, float]  # by role: the CPU that was spent, over what the profile says


@dataclass(frozen=True)
class ServicePlan(Remarked):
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
    observed: Seen | None = None
    growth_is_observed: bool = False  # `growth_factor` is then at the confidence, and not at the median
    load: Load | None = None


@dataclass(frozen=True)
class Totals:
    """`monthly_cost` is null unless every role has a price."""

    nodes: int
    vcpu: float
    memory_mib: float
    monthly_cost: float | None


@dataclass(frozen=True)
class Plan:
    """What `plan` gives. `scenario` is set where one was looked at alone."""

    format_version: int
    name: str
    scenario: str | None
    services: dict[str, ServicePlan]
    totals: Totals
