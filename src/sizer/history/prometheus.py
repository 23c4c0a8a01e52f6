"""A service's history from Prometheus: the window, the queries and their replies."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from sizer import limits
from sizer.codes import PARTIAL_HISTORY
from sizer.errors import BadValue, Diagnostics, InputError, bad_input
from sizer.history.client import Answer, Failed, Refused, Server, TooMuch, TooSlow
from sizer.history.series import Series, span, without_typed
from sizer.model.profile import Query
from sizer.progress import Track
from sizer.quantity import times
from sizer.quantity.samples import Rows
from sizer.reading.cells import Floats
from sizer.workload.observed_file import Request

T = TypeVar("T")

DEFAULT_LENGTH, DEFAULT_STEP = "90d", "5m"
_BLANK = re.compile(r"\$(labels|step)\b")
_RANGE = re.compile(rf"\[\s*({times.SHORT_SPAN.pattern})\s*[\]:]")
_MEANS_MORE_IN_A_PATTERN = re.compile(r"[\\.+*?()|\[\]{}^$]")
_PLAIN_LABEL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)"""
# A function of a range of samples, as in `rate(x{job="a"}[5m])`. A string is matched too, to be passed over.
RANGE_FUNCTION = re.compile(
    rf"{_STRING}|\b(?P<function>\w+)\(\s*(?P<selector>[\w:]*\s*(?:\{{(?:{_STRING}|[^{{}}\"'`])*\}})?)\s*"
    rf"\[\s*(?P<range>{times.SHORT_SPAN.pattern})\s*\]"
)
STEPS_AT_ONCE = 11_000  # the most that Prometheus takes
_NODES = "nodes.reporting"
_FEWEST_STEPS = 16  # that are worth halving
_MOST_TIMEOUTS = 4  # in a row, since each takes a minute or so
_ANY_RANGE_WILL_DO = ("rate", "irate", "deriv", "max_over_time", "avg_over_time", "min_over_time", "last_over_time")
_GROWS_WITH_ITS_RANGE = ("increase", "delta")
_WIDE_ENOUGH = 600  # seconds; a series that is scraped less often than every five minutes goes stale
_MOST_QUOTED = 400  # characters of a query
_TOO_FEW = "some series have under two samples in {} s, and would drop out"
_PROBES = 200
_SOMETIMES = 0.05
_LAG_STEPS = 3  # a server's newest values may be so far behind


class Window(NamedTuple):
    """The times to ask for.

    In seconds since 1970, on whole steps, so that asking again gives the same values. Both ends are inside it.
    """

    start: int
    end: int
    step: int

    @property
    def steps(self) -> int:
        return (self.end - self.start) // self.step + 1

    @property
    def times(self) -> Floats:
        return self.start + self.step * np.arange(self.steps, dtype=np.float64)

    def series(self, values: dict[str, Floats]) -> Series:
        return Series("Prometheus", self.times, step=self.step, is_utc=True, values=values)

    @classmethod
    def given(cls, length: str | None, until: str | None, step: str | None) -> "Window":
        seconds = _option("--step", times.read_span, step or DEFAULT_STEP)
        if not isinstance(seconds, int):
            raise bad_input("--step", "write a whole number of seconds")
        steps = _option("--window", times.read_span, length or DEFAULT_LENGTH) // seconds
        if not 2 <= steps <= limits.HISTORY_STEPS:
            message = f"it has {steps:,} steps, and takes from 2 to the limit of {limits.HISTORY_STEPS:,}"
            raise bad_input("--window", message, "change it or --step")
        last = times.seconds_of(_option("--until", times.read_time, until)) if until else times.now()
        end = int(last // seconds * seconds)
        return cls(max(0, end - (steps - 1) * seconds), end, seconds)


def _option(name: str, read: Callable[[str], T], text: str) -> T:
    try:
        return read(text)
    except BadValue as error:
        raise bad_input(name, error) from None


def any_of(texts: Iterable[str]) -> str:
    """A pattern that matches each of these, and nothing else."""
    return "|".join(_MEANS_MORE_IN_A_PATTERN.sub(r"\\\g<0>", text) for text in texts)


def selector(labels: Mapping[str, Sequence[str]]) -> str:
    """Return PromQL's matchers for these labels. A JSON string is a PromQL string too."""
    matchers = []
    for name, values in labels.items():
        sign, text = ("=", values[0]) if len(values) == 1 else ("=~", any_of(values))
        label = name if _PLAIN_LABEL.fullmatch(name) else json.dumps(name, ensure_ascii=False)  # since Prometheus 3
        matchers.append(f"{label}{sign}{json.dumps(text, ensure_ascii=False)}")
    return ",".join(matchers)


def filled_in(query: str, request: Request, step: int) -> str:
    """Fill in a query's placeholders. It takes one pass, so that a label's own `$step` stays as it is."""
    values = {"labels": selector(request.spec.labels), "step": f"{step}s"}
    return _BLANK.sub(lambda blank: values[blank[1]], query)


def uses_profiles_queries(request: Request) -> bool:
    """Whether the profile's queries are run for this service.

    With queries of its own and no labels, the profile's would sum every such product on the server.
    """
    has_own_load = any(name in request.profile.inputs for name in request.named)
    return bool(request.profile.metrics and (request.spec.labels or not has_own_load))


def queries_of(request: Request, step: int, diagnostics: Diagnostics, given: Collection[str]) -> dict[str, Query]:
    metrics, own = request.profile.metrics, {name: Query(node.value.strip()) for name, node in request.named.items()}
    has_usage = any(input.kind == "vcpu" for input in request.profile.inputs.values())
    sources = "`kubernetes`, some `queries`" if has_usage else "some `queries`"
    if not metrics and not any(name in request.profile.inputs for name in (*own, *given)):
        message = f"the profile {request.profile.name} has no queries of its own"
        raise bad_input(request.node.key_place, message, f"give `observe` {sources}, or a `csv`")
    others = {
        name: query
        for name, query in (metrics.queries if metrics else {}).items()
        if name not in (*own, *request.typed, *given)
    }
    if metrics and others and uses_profiles_queries(request):
        remarks = [f"the profile's queries were {metrics.evidence}", metrics.note]
        if not request.spec.labels:
            remarks.append("with no `labels`, they add up every such series on the server")
        diagnostics.note("queries", "; ".join(filter(None, remarks)))
    elif others:
        diagnostics.note("queries", f"with no `labels`, the profile's queries for {', '.join(others)} aren't run")
        others = {}
    for name, query in own.items():
        _report_own(name, query, request, step, diagnostics)
    queries = {name: query for name, query in (others | own).items() if name not in request.typed}
    without_typed(dict.fromkeys([*others, *own, *given]), request, diagnostics)
    return {
        name: query._replace(
            text=filled_in(query.text, request, step), needs=query.needs and filled_in(query.needs, request, step)
        )
        for name, query in queries.items()
    }


def _report_own(name: str, query: Query, request: Request, step: int, diagnostics: Diagnostics) -> None:
    if not (input := request.profile.inputs.get(name)) or name in request.typed:
        return
    if input.kind == "bandwidth":
        diagnostics.note("units", f"the query for {name} is read as bytes a second")
    longest = max(
        map(times.read_span, (span for span in _RANGE.findall(query.text) if span.strip("0smhdwy"))), default=step
    )
    if longest < step and "$step" not in query.text:
        cause = f"the query for {name} looks at {longest} s in each step of {step} s, so it can miss a peak"
        diagnostics.warn(PARTIAL_HISTORY, f"{cause}; write [$step] in it, or pass a shorter --step")


class ServerError(InputError):
    """The server itself failed, so no other service would fare better."""


class Fetcher(NamedTuple):
    """Runs one service's queries.

    `exempt` is the share of series that may have too few samples, as pods do that come and go.
    """

    server: Server
    window: Window
    request: Request
    diagnostics: Diagnostics
    steps_at_once: int = STEPS_AT_ONCE
    exempt: float = 0

    def fault(self, name: str, query: str, cause: str, advice: str = "") -> InputError:
        place = self.request.named.get(name, self.request.node).key_place
        query = query if len(query) <= _MOST_QUOTED else f"{query[:_MOST_QUOTED]}..."
        return bad_input(place, f"{name}: {cause}. The query: {query}", advice)

    def _answers(self, query: str, first: int, last: int, timeouts: int = 0) -> Iterator[tuple[Answer, int, int]]:
        """A time that is too much for the server is halved. Each answer comes with its own first and last time."""
        step = self.window.step
        try:
            yield self.server.query_range(query, start=first, end=last, step=step), first, last
        except TooMuch as error:
            timeouts += isinstance(error, TooSlow)
            if (steps := (last - first) // step + 1) < _FEWEST_STEPS or timeouts > _MOST_TIMEOUTS:
                raise
            yield from self._answers(query, first, first + (steps // 2 - 1) * step, timeouts)
            yield from self._answers(query, first + steps // 2 * step, last, timeouts)

    def _every_answer(self, name: str, query: str) -> Iterator[tuple[Answer, int, int]]:
        window = self.window
        try:
            for first in range(window.start, window.end + 1, self.steps_at_once * window.step):
                yield from self._answers(query, first, min(window.end, first + (self.steps_at_once - 1) * window.step))
        except Failed as error:
            fault = self.fault(name, query, error.cause, error.advice)
            is_the_querys = isinstance(error, Refused) and not isinstance(error, TooSlow)
            raise fault if is_the_querys else ServerError(fault.problems) from None

    def whole_sum(self, name: str, query: str) -> Floats:
        """A range with under two samples drops its series from a sum, with no sign of it. Such a range is widened."""
        values = self.values(name, query)
        repaired = RANGE_FUNCTION.sub(partial(self._widened, name, query), query)
        return values if repaired == query else self.values(name, repaired)

    def _widened(self, name: str, query: str, call: re.Match[str]) -> str:
        if not call["selector"] or call["function"] not in (*_ANY_RANGE_WILL_DO, *_GROWS_WITH_ITS_RANGE):
            return call[0]
        asked = int(times.read_span(call["range"]))
        if (seconds := self.range_needed(name, call["selector"], asked)) == asked:
            return call[0]
        if call["function"] in _GROWS_WITH_ITS_RANGE:
            advice = f"give {call['function']}() a range of {seconds} s or more"
            raise self.fault(name, query, _TOO_FEW.format(asked), advice)
        return f"{call['function']}({call['selector']}[{seconds}s]"

    def range_needed(self, name: str, selector: str, asked: int) -> int:
        seconds = asked
        while seconds < _WIDE_ENOUGH and self._drops_series(name, selector, seconds):
            seconds *= 2
        if seconds != asked:
            self.diagnostics.note("wider-range", f"{name} is read over {seconds} s, since {_TOO_FEW.format(asked)}")
        return seconds

    def _drops_series(self, name: str, selector: str, seconds: int) -> bool:
        """Whether a query loses series that the server has, judged by some times all over the window.

        A series that has just started or ended says nothing of its scrapes.
        """
        window = self.window
        step = max(1, (window.end - window.start) // _PROBES) | 1  # odd, so as not to keep time with the scrapes
        probe = self._replace(window=Window(window.start, window.end - (window.end - window.start) % step, step))
        counts = f"count_over_time({selector}[{seconds}s]) and {selector} offset {seconds}s and {selector}"
        fewest = probe.values(name, f"quantile({self.exempt}, {counts})" if self.exempt else f"min({counts})")
        return bool(np.count_nonzero(fewest < 2) > _SOMETIMES * np.count_nonzero(~np.isnan(fewest)))

    def values(self, name: str, query: str) -> Floats:
        return self.by_labels(name, query, ()).get((), np.full(self.window.steps, np.nan))

    def by_labels(self, name: str, query: str, labels: Sequence[str]) -> dict[tuple[str, ...], Floats]:
        """Run a query, and return its values by these labels.

        They are on the window's own times. Series that agree in the labels are added up, unless each is one node's own.
        """
        found: dict[tuple[str, ...], Floats] = defaultdict(lambda: np.full(self.window.steps, np.nan))
        input, most_series = self.request.profile.inputs.get(name), 0
        combine, verb = (np.maximum, "taken at their highest") if input and input.is_per_node else (np.add, "added up")
        for answer, first, last in self._every_answer(name, query):
            for metric, pairs in answer.series:
                if pairs:
                    rows, values = self._rows(self._numbers(name, query, pairs), first, last)
                    total = found[tuple(str(metric.get(label, "")) for label in labels)]
                    total[rows] = combine(np.nan_to_num(total[rows]), values)
            most_series = max(most_series, len(answer.series))
            # Some releases list a hint about a metric's name among their warnings.
            for warning in [text for text in answer.warnings if not text.startswith("PromQL info")][:3]:
                self.diagnostics.warn(PARTIAL_HISTORY, f"the server's answer may be partial, since it warns: {warning}")
        if most_series > 1 and not labels:
            message = f"the query for {name} gives up to {most_series:,} series, which are {verb}"
            self.diagnostics.note("summed", message)
        if any((total < 0).any() or (total > limits.NUMBER_SIZE).any() for total in found.values()):
            raise self.fault(name, query, f"it gives a value that is negative or over {limits.NUMBER_SIZE:.0e}")
        return dict(found)

    def _numbers(self, name: str, query: str, pairs: list[object]) -> Floats:
        try:
            return np.array(pairs, dtype=np.float64).reshape(len(pairs), 2)
        except (ValueError, TypeError, OverflowError):  # these are NumPy's ways to refuse a value
            raise self.fault(name, query, "the reply has something other than times and numbers") from None

    def _rows(self, pairs: Floats, first: int, last: int) -> tuple[Rows, Floats]:
        seconds, values = pairs.T
        half_step = self.window.step / 2
        known = np.isfinite(values) & (seconds >= first - half_step) & (seconds < last + half_step)
        return np.floor((seconds[known] - self.window.start + half_step) / self.window.step).astype(int), values[known]


def fetch_history(fetcher: Fetcher, of_pods: Series, track: Track) -> Series:
    """Fetch a service's history. `of_pods` are the series that cAdvisor's metrics have already given."""
    request, window, diagnostics = fetcher.request, fetcher.window, fetcher.diagnostics
    queries = queries_of(request, window.step, diagnostics, given=of_pods.values)
    values = of_pods.values | {
        name: fetcher.whole_sum(name, query.text) for name, query in track(queries.items(), f"{request.service}: query")
    }
    values = {name: found for name, found in values.items() if name not in request.typed}
    series = of_pods._replace(values=values)
    has_load = ~np.isnan(np.array(list(series.loads.values()))).all(axis=0)
    empty = [name for name in queries if np.isnan(values[name]).all()]
    for name, query in queries.items():
        is_empty = name in empty
        if is_empty and not (query.absent_is_zero and has_load.any()):
            cause = f"the query is empty from {times.shown(series.time(0))} to {times.shown(series.time(-1))}"
            typed = ", or type it under `inputs`" if name in request.profile.inputs else ""
            advice = f"check its labels{typed}"
            raise fetcher.fault(name, query.text, cause, advice)
        if query.absent_is_zero and (absent := np.isnan(values[name]) & has_load).any():
            values[name][absent] = 0
            if query.needs and is_empty and np.isnan(fetcher.values(name, query.needs)).all():
                advice = "turn those metrics on, or give it under `inputs`, as 0 if need be"
                diagnostics.warn(PARTIAL_HISTORY, f"{name} is unknown, since {query.needs} is empty; {advice}")
                continue
            when = "" if is_empty else f" for {span(absent.sum() * window.step)}"
            diagnostics.note(
                "absent", f"{name} has no series{when}, and counts as zero: it is absent until its first event"
            )
    _report_ends(series.only(has_load), window, diagnostics)
    metrics = request.profile.metrics
    if metrics and metrics.nodes and uses_profiles_queries(request):
        nodes = fetcher.values(_NODES, filled_in(metrics.nodes, request, window.step))
        _report_nodes(nodes[has_load & ~np.isnan(nodes)], window, diagnostics)
    return series._replace(absent=empty)


def _report_ends(series: Series, window: Window, diagnostics: Diagnostics) -> None:
    """A server says nothing when its retention is shorter than the window."""
    if series.times[0] - window.start > _LAG_STEPS * window.step:
        got, asked = span(series.times[-1] - series.times[0] + window.step), span(window.steps * window.step)
        message = f"there is history for only {got} of the {asked} asked for; the server's retention may be short"
        diagnostics.note("short-history", message)
    if (early := window.end - series.times[-1]) > _LAG_STEPS * window.step:
        message = (
            f"the history ends {span(early)} early, at {times.shown(series.time(-1))}; check the labels and --until"
        )
        if early > times.DAY:
            diagnostics.warn(PARTIAL_HISTORY, message)
        else:
            diagnostics.note("short-history", message)


def _report_nodes(nodes: Floats, window: Window, diagnostics: Diagnostics) -> None:
    """A node that isn't scraped lowers a sum, and leaves no gap."""
    if len(nodes) and (fewer := int(np.count_nonzero(nodes < (usual := np.ceil(np.median(nodes)))))):
        message = f"for {span(fewer * window.step)}, fewer than the usual {usual:,.0f} nodes reported"
        diagnostics.note("fewer-nodes", f"{message}; if the others were running, their load is missing")
