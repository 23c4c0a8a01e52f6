"""A service's queries, with its labels filled in as text."""

import json
import re
from collections.abc import Mapping, Sequence

from sizer.errors import bad_input
from sizer.history.series import PARTIAL, Findings, without_typed
from sizer.model.metrics import Query
from sizer.quantity import times
from sizer.workload.requests import Request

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


def selector(labels: Mapping[str, Sequence[str]]) -> str:
    """A JSON string is a PromQL string too."""
    matchers = []
    for name, values in labels.items():
        any_of = "|".join(_MEANS_MORE_IN_A_PATTERN.sub(r"\\\g<0>", value) for value in values)
        sign, text = ("=", values[0]) if len(values) == 1 else ("=~", any_of)
        label = name if _PLAIN_LABEL.fullmatch(name) else json.dumps(name, ensure_ascii=False)  # since Prometheus 3
        matchers.append(f"{label}{sign}{json.dumps(text, ensure_ascii=False)}")
    return ",".join(matchers)


def filled_in(query: str, request: Request, step: int) -> str:
    """In one pass, so that a label's own `$step` stays as it is."""
    values = {"labels": selector(request.spec.labels), "step": f"{step}s"}
    return _BLANK.sub(lambda blank: values[blank[1]], query)


def uses_profiles_queries(request: Request) -> bool:
    """With queries of its own and no labels, the profile's would sum every such product on the server."""
    has_own_load = any(name in request.profile.inputs for name in request.named)
    return bool(request.profile.metrics and (request.spec.labels or not has_own_load))


def queries_of(request: Request, step: int, findings: Findings) -> dict[str, Query]:
    metrics, own = request.profile.metrics, {name: Query(node.value.strip()) for name, node in request.named.items()}
    if not metrics and not any(name in request.profile.inputs for name in own):
        message = (
            f"the profile {request.profile.name} has no queries of its own; give `observe` some `queries`, or a `csv`"
        )
        raise bad_input(request.node.key_place, message)
    others = {
        name: query
        for name, query in (metrics.queries if metrics else {}).items()
        if name not in (*own, *request.typed)
    }
    if metrics and others and uses_profiles_queries(request):
        said = [f"the profile's queries were {metrics.evidence}", metrics.note]
        if not request.spec.labels:
            said.append("with no `labels`, they add up every such series on the server")
        findings.note("queries", "; ".join(filter(None, said)))
    elif others:
        findings.note("queries", f"with no `labels`, the profile's queries for {', '.join(others)} aren't run")
        others = {}
    for name, query in own.items():
        _remark_on_own(name, query, request, step, findings)
    queries = without_typed(others | own, request, findings)
    return {
        name: query._replace(
            text=filled_in(query.text, request, step), needs=query.needs and filled_in(query.needs, request, step)
        )
        for name, query in queries.items()
    }


def _remark_on_own(name: str, query: Query, request: Request, step: int, findings: Findings) -> None:
    if not (input := request.profile.inputs.get(name)) or name in request.typed:
        return
    if input.kind == "bandwidth":
        findings.note("units", f"the query for {name} is read as bytes a second")
    longest = max(
        map(times.read_span, (span for span in _RANGE.findall(query.text) if span.strip("0smhdwy"))), default=step
    )
    if longest < step and "$step" not in query.text:
        cause = f"the query for {name} looks at {longest} s in each step of {step} s, so it can miss a peak"
        findings.warn(PARTIAL, f"{cause}; write [$step] in it, or pass a shorter --step")
