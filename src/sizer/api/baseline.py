"""`check --baseline`: which failures an earlier check already had, and whether they are worse."""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from sizer import limits
from sizer.codes import FAILING_WARNINGS
from sizer.errors import Place, bad_input
from sizer.model.workload import Workload
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.results import Check, Failure, PoolCheck, ServiceCheck, Verdict, WorkloadCheck

Judged = TypeVar("Judged", Verdict, PoolCheck)
_Situation = tuple[str | None, str | None]  # a scenario and a site
_SEVERITY, _SHORTFALL = attrgetter("severity"), attrgetter("shortfall")


class Baseline:
    """An earlier check's results, whose failures are known.

    With no `path`, nothing is known. `workloads` is how many are checked now.
    """

    def __init__(self, path: FilePath | None, workloads: int) -> None:
        self.checked = _read(os.fspath(path)).workloads if path else []
        self.is_alone = workloads == len(self.checked) == 1

    def of(self, workload: Workload) -> WorkloadCheck | None:
        """Return the workload's earlier check.

        It may be from another checkout, so the path that ends most alike is taken.
        """
        alike = [checked for checked in self.checked if checked.name == workload.name or self.is_alone]
        return max(alike, key=lambda candidate: _steps_in_common(candidate.path, workload.path), default=None)

    def service(self, workload: Workload, name: str) -> ServiceCheck | None:
        found = self.of(workload)
        return found.services.get(name) if found else None

    def pool(self, workload: Workload, name: str) -> PoolCheck | None:
        found = self.of(workload)
        return found.pools.get(name) if found else None


def _steps_in_common(path: str, other: str) -> int:
    pairs = zip(reversed(Path(path).parts), reversed(Path(other).parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _read(path: str) -> Check:
    name, advice = files.display_name(path), "make it with `sizer check --format json`"
    try:
        result = TypeAdapter(Check).validate_json(files.read_text(path, limits.TERRAFORM_PLAN_BYTES))
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        line = re.search(r"line ([0-9]+)", first["msg"]) if first["type"] == "json_invalid" else None
        raise bad_input(Place(name, int(line[1]) if line else 1), "the baseline isn't a check's JSON", advice) from None
    if result.format_version != limits.FORMAT_VERSION:
        raise bad_input(Place(name, 1), f"this sizer reads format {limits.FORMAT_VERSION} only", advice)
    return result


def compared(now: Judged, before: Judged | None) -> Judged:
    """A role's or a pool's verdict, with whether its failures are known from the baseline or else why it is worse."""
    if now.ok or before is None or before.ok:
        return now
    cause = next(_ways_it_is_worse(now, before), None)
    return replace(now, known=cause is None, worse=cause)


def first_worse(now: Sequence[Failure], before: Sequence[Failure]) -> Failure | None:
    """Return a failure of one role or pool that is new, or more severe than it was."""
    worse = _worse(now, before, _SEVERITY, _scenarios_with_no_node_left(before))
    return next((failure for failure, _ in worse), None)


def _ways_it_is_worse(now: Judged, before: Judged) -> Iterator[str]:
    if before.failures_with_nothing_down is None:  # it is from release 3.0, which gave no severities
        worse = _worse(_as_release_3_0_saw(now.failures, before.failures), before.failures, _SHORTFALL)
        yield from (_describe(failure, is_new) for failure, is_new in worse)
        return
    hopeless = _scenarios_with_nothing_left(before)
    worse = _worse(now.failures, before.failures, _SEVERITY, hopeless)
    yield from (_describe(failure, is_new) for failure, is_new in worse)
    if hopeless:
        worse = _worse(now.failures_with_nothing_down or (), before.failures_with_nothing_down, _SEVERITY)
        yield from (f"with nothing down, {failure.message}" for failure, _ in worse)


def _describe(failure: Failure, is_new: bool) -> str:
    return f"it now fails on {failure.constraint}" if is_new else f"it falls further short on {failure.constraint}"


def _worse(
    now: Iterable[Failure],
    before: Sequence[Failure],
    measure: Callable[[Failure], float | None],
    hopeless: Container[_Situation] = (),
) -> Iterator[tuple[Failure, bool]]:
    """Each failure that is new or whose measure has grown, and whether it is new.

    In the `hopeless` scenarios the baseline had nothing left, so no lack of capacity is worse than that.
    """
    known = {key: measure(failure) for failure in before for key in _keys(failure)}
    had_no_cpu = any(failure.constraint == "requests" for failure in before)
    for failure in now:
        if had_no_cpu and _is_about_cpu(failure):
            continue
        for key in _keys(failure):
            if (key.scenario, key.site) in hopeless and failure.constraint not in FAILING_WARNINGS:
                continue
            if key not in known or _has_grown(known[key], measure(failure)):
                yield failure, key not in known


def _has_grown(before: float | None, now: float | None) -> bool:
    """Whether a severity is higher than it was.

    None stands for a need of which the fleet has nothing, which is the most that it can lack.
    """
    return before is not None and (now is None or now > before)


class _Key(NamedTuple):
    """What makes a failure the same one in another check."""

    constraint: str
    detail: str | None
    scenario: str | None
    site: str | None


def _keys(failure: Failure) -> list[_Key]:
    if failure.constraint in FAILING_WARNINGS:
        # One code stands for many causes, so its words count, though not its numbers.
        detail: str | None = re.sub("[0-9][0-9,.]*", "", failure.message)
    else:
        # A count of nodes or hosts is given only where some count would do.
        detail = None if failure.unit in ("nodes", "hosts") else failure.unit
    scenarios = (failure.scenario, *failure.also_in)
    return [_Key(failure.constraint, detail, scenario, failure.site) for scenario in scenarios]


def _scenarios_with_nothing_left(verdict: Judged) -> set[_Situation]:
    """Return the scenarios in which no node of a role survives, or no host of a pool is left beside its spares."""
    if not isinstance(verdict, PoolCheck):
        return _scenarios_with_no_node_left(verdict.failures)
    total = [one for one in verdict.failures if one.constraint in ("cpu", "memory") and one.severity is None]
    return {(key.scenario, key.site) for failure in total for key in _keys(failure)}


def _scenarios_with_no_node_left(failures: Iterable[Failure]) -> set[_Situation]:
    return {
        (key.scenario, key.site) for failure in failures if failure.constraint == "survive" for key in _keys(failure)
    }


def _is_about_cpu(failure: Failure) -> bool:
    """Whether it can be judged only once the container has a CPU request."""
    return failure.constraint != "survive" and failure.unit in ("survivors", "vcpu", "target_utilization")


def _as_release_3_0_saw(now: Sequence[Failure], before: Sequence[Failure]) -> list[Failure]:
    """Today's failures, without those that such a baseline couldn't have listed."""
    limits = ("cpu_limit", "memory_limit")
    if any(failure.constraint in ("requests", "size") for failure in before):  # either one hid all lack of capacity
        return [failure for failure in now if failure.constraint in (*FAILING_WARNINGS, *limits)]
    return [failure for failure in now if failure.constraint not in limits]
