"""What Kubernetes workloads use, from cAdvisor's metrics. Each metric is asked for once for a whole namespace."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sizer.codes import CAPPED_USAGE
from sizer.deployed.mappings.types import ResourceTypes
from sizer.errors import Diagnostics, InputError, bad_input, unknown
from sizer.history.client import Server
from sizer.history.prometheus import STEPS_AT_ONCE, Fetcher, Window, any_of, selector
from sizer.history.replicas import STARTUP_SECONDS
from sizer.history.series import Replicas, Series, not_ignored
from sizer.model.workload import Kill
from sizer.progress import Track
from sizer.quantity import times
from sizer.reading.cells import Floats
from sizer.workload.observed_file import Request, cpu_roles, cpu_series

_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"
_LONGEST_PREFIX, _LONGEST_HASH = 58, 10
# What follows each kind of prefix in a pod's name. The first that matches wins, since `a-db-xxxxx` may be two.
_SUFFIXES = {
    "random": f"{_RANDOM}{{5}}",
    "ordinal": "[0-9]+",
    "hashed": f"{_RANDOM}{{1,{_LONGEST_HASH}}}-{_RANDOM}{{5}}",
    "cut": f"{_RANDOM}{{5,{_LONGEST_HASH + 5}}}",  # a hashed name that is too long loses the end of its hash
}
_CPU, _MEMORY = "container_cpu_usage_seconds_total", "container_memory_working_set_bytes"
_THROTTLED, _PERIODS = "container_cpu_cfs_throttled_periods_total", "container_cpu_cfs_periods_total"
_KILLS = "kube_pod_container_status_last_terminated_reason"
_LIMIT = "container_spec_memory_limit_bytes"
_SPIKES, _BUSIEST, _RUNNING = "start-up spikes", "the busiest pod", "the running pods"
_CLUSTER = "cluster"
_OF_A_CRON_JOB = f".*-2[6-9][0-9]{{6}}-{_RANDOM}{{5}}"  # the minutes since 1970, which may look like a hash
_MOST_THROTTLED = 0.25
_AT_THE_PEAK = 0.95  # of it; capped usage has a plateau, and no single peak
_POINTS_AT_ONCE = 250_000  # for each container of a pod, so that a reply stays well within its limit
_SHORT_LIVED = 0.25  # of the pods


class _Owner(NamedTuple):
    """A workload, as its pods' names show it."""

    pod_names: str
    prefix: str

    @property
    def label(self) -> str:
        return "/".join(self.prefix if form == self.pod_names else "" for form in list(_SUFFIXES)[:-1])


def _address(request: Request) -> list[str]:
    """Return the namespace, kind and name of the workload to observe."""
    return str(request.spec.kubernetes).split("/")


def _owner(request: Request, types: ResourceTypes) -> _Owner:
    _, kind, name = _address(request)
    kinds = {key.lower(): mapping.pod_names for key, mapping in types.resources.items() if mapping.pod_names}
    if not (pod_names := kinds.get(kind.lower())):
        known = [key for key in types.resources if key.lower() in kinds]
        raise bad_input(request.node.at("kubernetes").place, unknown("kind", kind, known))
    return _Owner(pod_names, f"{name}-" if pod_names == "ordinal" else f"{name}-"[:_LONGEST_PREFIX])


def _pod_pattern(owners: Iterable[_Owner]) -> str:
    """Return a pattern for pods' names. It has a group for each of the suffixes, which captures the prefix."""
    prefixes: dict[str, set[str]] = defaultdict(set)
    for pod_names, prefix in owners:
        prefixes[pod_names].add(prefix)
        if pod_names == "hashed" and len(prefix) + _LONGEST_HASH >= _LONGEST_PREFIX:
            prefixes["cut"].add(prefix)
    # No pod's name has a slash.
    return "|".join(f"({any_of(sorted(prefixes[form])) or '/'}){suffix}" for form, suffix in _SUFFIXES.items())


def _series_names(request: Request) -> dict[str, str]:
    """The series that each metric gives this service: its inputs of those kinds, or else the CPU of its role."""
    inputs = [input for input in request.profile.inputs.values() if input.can_be_observed]
    cpu = [input.name for input in inputs if input.kind == "vcpu"] or [*map(cpu_series, cpu_roles(request.profile))]
    if len(cpu) != 1:
        cause = (
            f"the profile {request.profile.name} has {'several kinds of' if cpu else 'no'} CPU for these pods to give"
        )
        raise bad_input(request.node.at("kubernetes").key_place, cause, "use `queries` instead")
    names = dict(zip((_CPU, _MEMORY), [*cpu, *(input.name for input in inputs if input.is_per_node)], strict=False))
    return {metric: name for metric, name in names.items() if name not in request.named}


class ObservedNamespace:
    """The services that observe workloads under the same `labels`, which name the namespace."""

    def __init__(self, requests: list[Request], types: ResourceTypes) -> None:
        labels, self.requests, self.types = _labels(requests[0]), requests, types
        self.labels = selector(labels)
        # kube-state-metrics has a `job` and an `instance` of its own.
        self.state_labels = selector({key: labels[key] for key in (_CLUSTER, "namespace") if key in labels})
        self.diagnostics = Diagnostics()
        self._found: dict[str, dict[tuple[str, ...], Floats]] | InputError | None = None
        self._addresses: dict[_Owner, set[str]] = defaultdict(set)
        for request in requests:
            with suppress(InputError):  # it is reported in that service's own turn
                *_, name = _address(request)
                self._addresses[_owner(request, types)].add(name)

    def _queries(self, step: int) -> dict[str, str]:
        pattern = json.dumps(_pod_pattern(self._addresses))

        def series(metric: str, labels: str = self.labels) -> str:
            return f'{metric}{{{labels},container!="",container!="POD",pod!~"{_OF_A_CRON_JOB}"}}'

        def each(function: str, selected: str) -> str:
            """Return a query with one series for each container.

            A container may appear twice, after a restart or by two scrape paths, and must count once.
            """
            return f"max by (pod, container) ({function}({selected}[{step}s]))"

        def owned(pods: str) -> str:
            return f'label_replace({pods}, "workload", "$1/$2/$3$4", "pod", {pattern})'

        def by_workload(total: str, pods: str) -> str:
            return f"{total} by (workload, container) ({owned(pods)})"

        cpu, earlier = each("rate", series(_CPU)), f"{series(_CPU)} offset {step + STARTUP_SECONDS}s"
        busiest_started = by_workload("max", f"{cpu} and on (pod, container) {earlier}")
        starting = owned(f"{cpu} unless on (pod, container) {earlier}")
        spikes = f"{starting} - on (workload, container) group_left () {busiest_started} > 0"
        throttled, periods = (by_workload("sum", each("rate", series(metric))) for metric in (_THROTTLED, _PERIODS))
        reasons = each("max_over_time", series(_KILLS, f'{self.state_labels},reason="OOMKilled"'))
        kills = f"({reasons} > 0 and on (pod, container) {series(_CPU)})"
        return {
            _CPU: by_workload("sum", cpu),
            _SPIKES: f"sum by (workload, container) ({spikes})",
            _BUSIEST: f"{busiest_started} or {by_workload('max', cpu)}",
            _RUNNING: by_workload("count", cpu),
            _MEMORY: by_workload("max", each("max_over_time", series(_MEMORY))),
            _THROTTLED: f"{throttled} / {periods} > {_MOST_THROTTLED}",
            _KILLS: by_workload("max", kills),
            _LIMIT: by_workload("max", f"{each('max_over_time', series(_LIMIT))} and on (pod, container) {kills}"),
        }

    def _fetch(self, server: Server, window: Window, track: Track) -> dict[str, dict[tuple[str, ...], Floats]]:
        steps = max(2, min(STEPS_AT_ONCE, _POINTS_AT_ONCE // len(self._addresses)))
        fetcher = Fetcher(server, window, self.requests[0], self.diagnostics, steps, exempt=_SHORT_LIVED)
        found: dict[str, dict[tuple[str, ...], Floats]] = {}
        seconds = window.step
        for metric in track(list(self._queries(seconds)), "the namespace's metric"):
            if metric == _CPU:  # all are scraped together, so one look tells how wide a range they need
                seconds = fetcher.range_needed(metric, f"{metric}{{{self.labels}}}", seconds)
            is_needed = metric != _LIMIT or found[_KILLS]
            query = self._queries(seconds)[metric]
            found[metric] = fetcher.by_labels(metric, query, ("workload", "container")) if is_needed else {}
        return found

    def usage(self, fetcher: Fetcher, track: Track) -> Series:
        """One service's series. It warns where they were capped."""
        request = fetcher.request
        owner, names = _owner(request, self.types), _series_names(request)
        if len(alike := self._addresses[owner]) > 1:
            cause = f"the pods of {' and '.join(sorted(alike))} have names that are cut to the same text"
            raise bad_input(request.node.at("kubernetes").place, cause, "use `queries` instead")
        if self._found is None:
            try:
                self._found = self._fetch(fetcher.server, fetcher.window, track)
            except InputError as error:
                self._found = error
        if isinstance(self._found, InputError):
            raise self._found
        key = (owner.label, _container(fetcher, [name for label, name in self._found[_CPU] if label == owner.label]))
        none = np.full(fetcher.window.steps, np.nan)
        found = {metric: by_key.get(key, none).copy() for metric, by_key in self._found.items()}
        fetcher.diagnostics.add(self.diagnostics.warnings, self.diagnostics.notes)
        found[_CPU] = np.maximum(found[_CPU] - np.nan_to_num(found[_SPIKES]), 0)
        return fetcher.window.series({name: found[metric] for metric, name in names.items()})._replace(
            replicas=Replicas(found[_BUSIEST], found[_RUNNING]) if _CPU in names else None,
            kill=_warn_if_capped(fetcher, found),
        )


def _container(fetcher: Fetcher, containers: list[str]) -> str:
    spec, node, window = fetcher.request.spec, fetcher.request.node, fetcher.window
    if not containers:
        period = " to ".join(times.shown(times.iso(end, is_utc=True)) for end in (window.start, window.end))
        advice = "check its namespace, kind and name, and that Prometheus scrapes cAdvisor"
        raise bad_input(node.at("kubernetes").place, f"{spec.kubernetes} has no pods in the metrics, {period}", advice)
    if spec.container and spec.container not in containers:
        raise bad_input(node.at("container").place, unknown("container", spec.container, sorted(containers)))
    if not spec.container and len(containers) > 1:
        cause = f"the pods of {spec.kubernetes} have several containers ({', '.join(sorted(containers))})"
        raise bad_input(node.at("kubernetes").place, cause, "add `container: NAME`, for the one that does the work")
    return spec.container or containers[0]


def _warn_if_capped(fetcher: Fetcher, found: Mapping[str, Floats]) -> Kill | None:
    seconds = fetcher.window.times
    kept = not_ignored(seconds, fetcher.request)
    cpu, throttled, kills = (np.nan_to_num(found[metric]) * kept for metric in (_CPU, _THROTTLED, _KILLS))
    advice = "raise the limit, and observe again"
    if share := throttled[cpu >= _AT_THE_PEAK * cpu.max()].max():
        message = (
            f"its pods were throttled in {share:.0%} of their CPU periods at the peak, so they need more than that"
        )
        fetcher.diagnostics.warn(CAPPED_USAGE, f"{message}; {advice}")
    if not kills.any():
        return None
    day = times.iso(seconds[kills.argmax()], is_utc=True)[:10]
    message = f"a pod was OOM-killed by {day}, so it needs more than was seen"
    fetcher.diagnostics.warn(CAPPED_USAGE, f"{message}; {advice}")
    return Kill(int((np.nan_to_num(found[_LIMIT]) * kept).max()) or None)


def _labels(request: Request) -> dict[str, Sequence[str]]:
    """Return the labels that select a workload's containers.

    `labels` narrow cAdvisor's metrics too. Of those that are there for other queries, only the cluster does.
    """
    has_queries = request.profile.metrics or any("$labels" in node.value for node in request.named.values())
    labels = {key: values for key, values in request.spec.labels.items() if key == _CLUSTER or not has_queries}
    return {**labels, "namespace": _address(request)[:1]}


def namespaces(requests: Iterable[Request], types: ResourceTypes) -> dict[str, ObservedNamespace]:
    """Return each service's namespace."""
    alike: dict[str, list[Request]] = defaultdict(list)
    for request in requests:
        alike[selector(_labels(request))].append(request)
    found = (ObservedNamespace(some, types) for some in alike.values())
    return {request.service: namespace for namespace in found for request in namespace.requests}
