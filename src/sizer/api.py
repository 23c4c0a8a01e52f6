"""The functions that the command line itself uses. Each imports its own part of the engine."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from sizer import limits
from sizer.engine.cases import View
from sizer.errors import bad_input, unknown
from sizer.profile.library import Library
from sizer.quantity import parse
from sizer.workload import loading
from sizer.workload.model import Workload

if TYPE_CHECKING:
    from sizer.results.check import Check
    from sizer.results.diff import Diff
    from sizer.results.forecast import Forecast
    from sizer.results.plan import Plan

FilePath = str | os.PathLike[str]


def load_workload(
    path: FilePath, *, overrides: Mapping[str, str] | None = None, profile_dirs: Iterable[FilePath] = ()
) -> Workload:
    """Read a workload file (`-` is stdin). `overrides` maps paths to values, as `--set` does.

    Raises InputError with every fault in the file.
    """
    settings = {key: str(value) for key, value in (overrides or {}).items()}
    folders = [profile_dirs] if isinstance(profile_dirs, str | os.PathLike) else profile_dirs
    return loading.load_workload(os.fspath(path), settings, Library(folders))


def plan(workload: Workload, *, at: int | None = None, scenario: str | None = None, explain: bool = False) -> "Plan":
    """The fleet for month `at`, by default the end of the growth period. Raises NoFitError if there is none."""
    from sizer.engine import planning

    return planning.plan(workload, _view([workload], at, scenario), explain)


def check(
    workloads: Workload | Sequence[Workload],
    *,
    against: FilePath | None = None,
    only: Collection[str] = (),
    at: int | None = None,
    scenario: str | None = None,
    strict: bool = False,
) -> "Check":
    """Judge the workloads' `proposed:` blocks, or the file `against`. With `strict`, a warning fails too."""
    from sizer.engine import checking
    from sizer.proposals.offers import gather

    listed = [workloads] if isinstance(workloads, Workload) else list(workloads)
    if not listed:
        raise bad_input("check", "there is no workload to check")
    view = _view(listed, at, scenario)
    offers = gather(listed, None if against is None else os.fspath(against), [only] if isinstance(only, str) else only)
    return checking.check(offers, view, strict)


def forecast(
    workload: Workload,
    *,
    months: int | None = None,
    scenario: str | None = None,
    against: FilePath | None = None,
    explain: bool = False,
) -> "Forecast":
    """The fleet month by month, by default through each service's growth period."""
    from sizer.engine import forecasting
    from sizer.proposals.offers import gather

    view = _view([workload], months, scenario)
    path = None if against is None else os.fspath(against)
    [(_, offers)] = gather([workload], path, required=path is not None)
    return forecasting.forecast(workload, view, offers, explain)


def diff(old: Workload, new: Workload, *, max_increase: str | None = None) -> "Diff":
    """What changes between two plans. It isn't `ok` if total vCPU or memory grows by more than a share, as `25%`."""
    from sizer.engine import comparing

    try:
        limit = None if max_increase is None else parse.increase(str(max_increase))
    except ValueError as error:
        raise bad_input("--max-increase", str(error)) from None
    return comparing.diff(old, new, limit)


def _view(workloads: Sequence[Workload], month: int | None, scenario: str | None) -> View:
    if month is not None and not 0 <= month <= 12 * limits.YEARS:
        raise bad_input("--at", f"the month must be from 0 to the limit of {12 * limits.YEARS} ({limits.YEARS} years)")
    for workload in workloads:
        names = [each.name for each in next(iter(workload.services.values())).scenarios]
        if scenario is not None and scenario not in names:
            raise bad_input(workload.path, unknown("scenario", scenario, names))
    return View(month, scenario)
