"""The result of `check`."""

from dataclasses import dataclass, field

from sizer.results.plan import Cause, Constraint, FleetSize, Load, Reconnect, Remark, Remarked, Seen


@dataclass(frozen=True)
class Failure:
    """`shortfall` is how far off the fleet is, in `unit`."""

    constraint: str
    message: str
    scenario: str | None
    shortfall: float | None
    unit: str | None


@dataclass(frozen=True)
class JudgedFleet(FleetSize):
    """Each of these is null where the proposal doesn't give it. `zones` is their number, or the nodes in each."""

    disk_gb: float | None
    zones: int | dict[str, int] | None = None
    ha: str | None = None


@dataclass(frozen=True)
class Location:
    """Where something is written, and the resource that it names, if it names one."""

    file: str
    line: int | None
    column: int | None
    address: str | None


@dataclass(frozen=True)
class Verdict:
    """`max_scale` is the most that demand can be multiplied by; null if no demand limits it."""

    ok: bool
    proposed: JudgedFleet | None
    failures: list[Failure]
    max_scale: float | None
    bound_by_scenario: str | None
    smallest_change: JudgedFleet | None
    location: Location
    reconnect: Reconnect | None = None
    assumed: list[Remark] = field(default_factory=list)  # what it takes on trust: zones, disk or link
    chance: float | None = None  # null for a service that has no range
    spread: list[Cause] | None = None
    # As in a plan, for the scenario that binds. A share after the failure is null where no node is left.
    constraints: dict[str, Constraint] = field(default_factory=dict)
    survive: str | None = None


@dataclass(frozen=True)
class ServiceCheck(Remarked):
    """One service's verdicts, for the load of `month`."""

    ok: bool
    profile: str
    month: int
    roles: dict[str, Verdict]
    location: Location
    confidence: float | None = None
    outdated: str | None = None  # how its history is older than `max_age`, which fails it
    load: Load | None = None
    observed: Seen | None = None


@dataclass(frozen=True)
class WorkloadCheck:
    """One workload's services."""

    path: str
    name: str
    ok: bool
    services: dict[str, ServiceCheck]


@dataclass(frozen=True)
class Check:
    """What `check` gives. It is `ok` when every role holds and, if `strict`, no warning is left unaccepted."""

    format_version: int
    ok: bool
    strict: bool
    scenario: str | None
    workloads: list[WorkloadCheck]
    assume_nothing: bool = False  # a service fails if any of its verdicts has something assumed
