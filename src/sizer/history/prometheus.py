"""A service's history from Prometheus."""

from typing import NamedTuple

import numpy as np

from sizer import limits
from sizer.errors import InputError, bad_input
from sizer.history.client import Failed, Server
from sizer.history.coverage import span
from sizer.history.promql import filled_in, queries_of, uses_profiles_queries
from sizer.history.series import PARTIAL, Findings, Series
from sizer.history.window import Window
from sizer.progress import Track
from sizer.quantity import times
from sizer.reading.cells import Floats
from sizer.workload.requests import Request

_STEPS_AT_ONCE = 11_000  # the most that Prometheus takes
_NODES = "nodes.reporting"
_LAG_STEPS = 3  # a server's newest values may be so far behind


class _Fetcher(NamedTuple):
    server: Server
    window: Window
    request: Request
    findings: Findings

    def fault(self, name: str, cause: str, query: str) -> InputError:
        place = self.request.named.get(name, self.request.node).key_place
        return bad_input(place, f"{name}: {cause}. The query: {query}")

    def values(self, name: str, query: str) -> Floats:
        """On the window's own times. Several series are added up."""
        window = self.window
        total, most_series = np.full(window.steps, np.nan), 0
        for first in range(window.start, window.end + 1, _STEPS_AT_ONCE * window.step):
            last = min(window.end, first + (_STEPS_AT_ONCE - 1) * window.step)
            try:
                answer = self.server.query_range(query, start=first, end=last, step=window.step)
                for pairs in filter(None, answer.series):
                    self._add(total, np.array(pairs, dtype=np.float64), first, last)
            except Failed as error:
                raise self.fault(name, str(error), query) from None
            except (ValueError, TypeError, OverflowError):
                raise self.fault(name, "the reply has something other than times and numbers", query) from None
            most_series = max(most_series, len(answer.series))
            # Some releases list a hint about a metric's name among their warnings.
            for warning in [text for text in answer.warnings if not text.startswith("PromQL info")][:3]:
                self.findings.warn(PARTIAL, f"the server's answer may be partial, since it warns: {warning}")
        if most_series > 1:
            self.findings.note("summed", f"the query for {name} gives up to {most_series:,} series, which are added up")
        if (total < 0).any() or (total > limits.NUMBER_SIZE).any():
            raise self.fault(name, f"it gives a value that is negative or over {limits.NUMBER_SIZE:.0e}", query)
        return total

    def _add(self, total: Floats, pairs: Floats, first: int, last: int) -> None:
        seconds, values = pairs.T
        half_step = self.window.step / 2
        known = np.isfinite(values) & (seconds >= first - half_step) & (seconds < last + half_step)
        rows = np.floor((seconds[known] - self.window.start + half_step) / self.window.step).astype(int)
        total[rows] = np.nan_to_num(total[rows]) + values[known]


def fetch_history(request: Request, server: Server, window: Window, *, findings: Findings, track: Track) -> Series:
    queries, fetcher = queries_of(request, window.step, findings), _Fetcher(server, window, request, findings)
    values = {
        name: fetcher.values(name, query.text) for name, query in track(queries.items(), f"{request.service}: query")
    }
    seconds = window.start + window.step * np.arange(window.steps, dtype=np.float64)
    series = Series("Prometheus", seconds, step=window.step, is_utc=True, values=values)
    has_load = ~np.isnan(np.array(list(series.loads.values()))).all(axis=0)
    for name, query in queries.items():
        is_empty = np.isnan(values[name]).all()
        if is_empty and not (query.absent_is_zero and has_load.any()):
            cause = f"the query is empty from {times.shown(series.time(0))} to {times.shown(series.time(-1))}"
            typed = ", or type it under `inputs`" if name in request.profile.inputs else ""
            advice = f"check its labels, and that --step is at least twice the scrape interval{typed}"
            raise fetcher.fault(name, f"{cause}; {advice}", query.text)
        if query.absent_is_zero and (absent := np.isnan(values[name]) & has_load).any():
            values[name][absent] = 0
            when = "" if is_empty else f" for {span(absent.sum() * window.step)}"
            findings.note(
                "absent", f"{name} has no series{when}, and counts as zero: it is absent until its first event"
            )
    _remark_on_ends(series.only(has_load), window, findings)
    metrics = request.profile.metrics
    if metrics and metrics.nodes and uses_profiles_queries(request):
        nodes = fetcher.values(_NODES, filled_in(metrics.nodes, request, window.step))
        _remark_on_nodes(nodes[has_load & ~np.isnan(nodes)], window, findings)
    return series


def _remark_on_ends(series: Series, window: Window, findings: Findings) -> None:
    """A server says nothing when its retention is shorter than the window."""
    if series.times[0] - window.start > _LAG_STEPS * window.step:
        got, asked = span(series.times[-1] - series.times[0] + window.step), span(window.steps * window.step)
        message = f"there is history for only {got} of the {asked} asked for; the server's retention may be short"
        findings.note("short-history", message)
    if (early := window.end - series.times[-1]) > _LAG_STEPS * window.step:
        message = (
            f"the history ends {span(early)} early, at {times.shown(series.time(-1))}; check the labels and --until"
        )
        if early > times.DAY:
            findings.warn(PARTIAL, message)
        else:
            findings.note("short-history", message)


def _remark_on_nodes(nodes: Floats, window: Window, findings: Findings) -> None:
    """A node that isn't scraped lowers a sum, and leaves no gap."""
    if len(nodes) and (fewer := int(np.count_nonzero(nodes < (usual := np.ceil(np.median(nodes)))))):
        message = f"for {span(fewer * window.step)}, fewer than the usual {usual:,.0f} nodes reported"
        findings.note("fewer-nodes", f"{message}; if the others were running, their load is missing")
