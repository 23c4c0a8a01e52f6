"""The result of `diff`."""

from dataclasses import dataclass

from sizer.results.plan import FleetSize, Reconnect, Remarked, Totals


@dataclass(frozen=True)
class Changed:
    """A value of the workload, as text. It is null where it isn't set."""

    before: str | None
    after: str | None


@dataclass(frozen=True)
class RoleDiff:
    """One role's fleet in both plans. It is null in a plan that lacks the role."""

    before: FleetSize | None
    after: FleetSize | None
    changed: bool
    shape_changed: bool
    scale_out_changed: bool
    ha_changed: bool = False
    reconnect_before: Reconnect | None = None
    reconnect_after: Reconnect | None = None
    on_resize: str | None = None  # what a change of shape does, where the profile says
    chance_before: float | None = None
    chance_after: float | None = None


@dataclass(frozen=True)
class ServiceDiff(Remarked):
    """The remarks are those of the new plan."""

    inputs: dict[str, Changed]
    roles: dict[str, RoleDiff]


@dataclass(frozen=True)
class Diff:
    """`increase` has the growth of total `vcpu` and `memory_mib` as shares; `exceeded`, those past a limit."""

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
