"""The public functions. Each imports its own operation, so that a command loads only what it runs."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from sizer.model.workload import Workload
from sizer.profile.library import Library
from sizer.workload import loading

if TYPE_CHECKING:
    from sizer.results.check import Check
    from sizer.results.diff import Diff
    from sizer.results.forecast import Forecast
    from sizer.results.observed import Observed
    from sizer.results.plan import Plan

FilePath = str | os.PathLike[str]


def load_workload(
    path: FilePath, *, overrides: Mapping[str, str] | None = None, profile_dirs: Iterable[FilePath] = ()
) -> Workload:
    """Read a workload file (`-` is stdin). `overrides` maps paths to values, as `--set` does.

    Raises InputError with every fault in the file.
    """
    settings = {key: str(value) for key, value in (overrides or {}).items()}
    return loading.load_workload(os.fspath(path), settings, Library(_paths(profile_dirs)))


def plan(workload: Workload, *, at: int | None = None, scenario: str | None = None, explain: bool = False) -> "Plan":
    """The fleet for month `at`, by default the end of the growth period. Raises NoFitError if there is none."""
    from sizer.operations.plan import plan

    return plan(workload, at=at, scenario=scenario, explain=explain)


def check(
    workloads: Workload | Sequence[Workload],
    *,
    against: FilePath | Iterable[FilePath] | None = None,
    only: Collection[str] = (),
    at: int | None = None,
    scenario: str | None = None,
    strict: bool = False,
    assume_nothing: bool = False,
    max_age: str | None = None,
) -> "Check":
    """Judge the workloads' `proposed:` blocks, or the file or files `against`.

    With `strict`, a warning fails too; with `assume_nothing`, so does anything that a verdict takes on trust.
    With `max_age`, such as `30d`, so does an observed history that ended longer ago.
    """
    from sizer.operations.check import check

    return check(
        [workloads] if isinstance(workloads, Workload) else list(workloads),
        against=[] if against is None else _paths(against),
        only=[only] if isinstance(only, str) else only,
        at=at,
        scenario=scenario,
        strict=strict,
        assume_nothing=assume_nothing,
        max_age=max_age,
    )


def forecast(
    workload: Workload,
    *,
    months: int | None = None,
    scenario: str | None = None,
    against: FilePath | Iterable[FilePath] | None = None,
    explain: bool = False,
) -> "Forecast":
    """The fleet month by month, by default through each service's growth period."""
    from sizer.operations.forecast import forecast

    paths = [] if against is None else _paths(against)
    return forecast(workload, months=months, scenario=scenario, against=paths, explain=explain)


def diff(old: Workload, new: Workload, *, max_increase: str | None = None, max_decrease: str | None = None) -> "Diff":
    """What changes between two plans. It isn't `ok` if total vCPU or memory moves by more than a share, as `25%`."""
    from sizer.operations.diff import diff

    up, down = (None if share is None else str(share) for share in (max_increase, max_decrease))
    return diff(old, new, max_increase=up, max_decrease=down)


def observe(
    workload: FilePath | Workload,
    *,
    prometheus: str | None = None,
    window: str | None = None,
    until: str | None = None,
    step: str | None = None,
    profile_dirs: Iterable[FilePath] = (),
) -> "Observed":
    """Read the history that a workload file asks for, and write the observed file beside it.

    The options are those of `sizer observe`. Any failure raises InputError, and leaves the old file as it was.
    """
    from sizer.operations.observe import observe

    library = Library(_paths(profile_dirs))
    path = workload.path if isinstance(workload, Workload) else os.fspath(workload)
    return observe(path, library, prometheus=prometheus, window=window, until=until, step=step)


def _paths(given: FilePath | Iterable[FilePath]) -> list[str]:
    return [os.fspath(given)] if isinstance(given, str | os.PathLike) else [os.fspath(path) for path in given]
