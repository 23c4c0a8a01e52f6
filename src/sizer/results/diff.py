"""The result of `diff`."""

from dataclasses import dataclass

from sizer.results.plan import FleetSize, Remarked, Totals


@dataclass(frozen=True)
class Changed:
    before: str | None
    after: str | None


@dataclass(frozen=True)
class RoleDiff:
    before: FleetSize | None
    after: FleetSize | None
    changed: bool
    shape_changed: bool
    scale_out_changed: bool


@dataclass(frozen=True)
class ServiceDiff(Remarked):
    """The remarks are those of the new plan."""

    inputs: dict[str, Changed]
    roles: dict[str, RoleDiff]


@dataclass(frozen=True)
class Diff:
    """`increase` has the growth of total `vcpu` and `memory_mib` as shares; `exceeded`, those over the limit."""

    format_version: int
    ok: bool
    old: str
    new: str
    services: dict[str, ServiceDiff]
    before: Totals
    after: Totals
    increase: dict[str, float]
    max_increase: float | None
    exceeded: list[str]
