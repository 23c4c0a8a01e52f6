"""What a service asks `sizer observe` for, and the file that stores the answer beside the workload."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from sizer import limits
from sizer.codes import PARTIAL_HISTORY, STALE_HISTORY
from sizer.engine.rules.load import cpu_rule
from sizer.errors import BadValue, Diagnostic, bad_input, quoted, unknown
from sizer.model.growth import Trend
from sizer.model.profile import Profile
from sizer.model.workload import Cost, CpuHistory, History, Kill, ObservedPeak, PeakCpu, PerNodeTrend
from sizer.quantity import display, parse, times
from sizer.quantity.units import DURATION, Number, divide
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import (
    Flag,
    FormatVersion,
    Label,
    OptionalText,
    Problems,
    Scalar,
    Spec,
    Text,
    Texts,
    text_of,
    whole,
)
from sizer.reading.yaml_text import read_document
from sizer.workload.spec import ObserveSpec

CPU = "cpu"
_DIGEST_LENGTH = 12


class Request(NamedTuple):
    """What a service's `observe` block asks for.

    `typed` are the inputs that the workload gives itself. `named` has the entry of each query or column. A series is
    named by its input, or as `cpu.ROLE`.
    """

    service: str
    profile: Profile
    spec: ObserveSpec
    node: Node
    typed: list[str]
    named: dict[str, Node]

    @property
    def digest(self) -> str:
        """A digest of what the block means, so that comments and the order of keys don't count.

        What it `covers` changes how a history is used, and not what is observed.
        """
        return digest_of({key: value for key, value in self.spec if value and key != "covers"})


def digest_of_csv(path: Path) -> str:
    """Return a digest of a file's lines, so that a checkout which changes their ends changes nothing."""
    text = files.read_text(str(path), limits.CSV_BYTES)
    return hashlib.sha256("\n".join(text.splitlines()).encode()).hexdigest()[:_DIGEST_LENGTH]


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(_as_text(value), sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]


def _as_text(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _as_text(inner) for key, inner in value.items()}
    return [_as_text(inner) for inner in value] if isinstance(value, list | tuple) else str(value)


def cpu_series(role: str) -> str:
    return f"{CPU}.{role}"


def cpu_roles(profile: Profile) -> list[str]:
    return [name for name, role in profile.roles.items() if cpu_rule(role)]


def read_requests(
    root: Node, written: Node, profile_of: Callable[[str], Profile | None], problems: Problems
) -> dict[str, Request]:
    """Read each service's `observe` block. `written` is the document before any `--set`."""
    requests = {}
    for name, service in root.at("services").entries():
        if not service.has("observe"):
            continue
        node, profile = service.at("observe"), profile_of(name)
        if not isinstance(service.at("profile").value, str):
            problems.add(service.key_place, "'profile' is missing", "add it")
        if (spec := problems.validate(ObserveSpec, node, "observe")) and profile:
            typed = sorted(key for key, _ in written.at("services", name, "inputs").entries())
            named = dict(_named_series(node.at("columns" if spec.csv else "queries"), profile, problems))
            known = [*(key for key, input in profile.inputs.items() if input.can_be_observed), CPU]
            for key, entry in node.at("units").entries():
                if key not in known:
                    problems.add(entry.key_place, unknown(f"input of {profile.name}", key, known))
            requests[name] = Request(name, profile, spec=spec, node=node, typed=typed, named=named)
    return requests


def _named_series(block: Node, profile: Profile, problems: Problems) -> Iterator[tuple[str, Node]]:
    observable = [name for name, input in profile.inputs.items() if input.can_be_observed]
    for name, entry in block.entries():
        if name in observable and isinstance(entry.value, dict):
            problems.add(entry.key_place, f"{name}: write one query or pattern here", f"only {CPU} is by role")
        elif name in observable:
            yield name, entry
        elif name in profile.inputs:
            problems.add(
                entry.key_place, f"{name} is no amount of load that a series can give", "type it under `inputs`"
            )
        elif name == CPU:
            yield from _cpu_by_role(entry, profile, problems)
        else:
            problems.add(entry.key_place, unknown(f"input of {profile.name}", name, [*observable, CPU]))


def _cpu_by_role(node: Node, profile: Profile, problems: Problems) -> Iterator[tuple[str, Node]]:
    roles = cpu_roles(profile)
    if not roles:
        problems.add(node.key_place, f"the profile {profile.name} has no `{CPU}` rule to correct", "delete this")
    elif isinstance(node.value, dict):
        for role, entry in node.entries():
            if role in roles:
                yield cpu_series(role), entry
            else:
                problems.add(entry.key_place, unknown(f"role with a `{CPU}` rule", role, roles))
    elif len(roles) == 1:
        yield cpu_series(roles[0]), node
    else:
        problems.add(node.key_place, f"{CPU}: write {{ROLE: ...}}, with roles from: {', '.join(roles)}")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise BadValue(f"{quoted(text)} is not a number") from None


def _float(least: float, most: float) -> Scalar:
    def read(text: str) -> float:
        if not (math.isfinite(value := _number(text)) and least <= value <= most):
            raise BadValue(f"{text} is out of range")
        return value

    return Scalar(read)


def _time(text: str) -> str:
    time = times.read_time(text)
    return times.iso(times.seconds_of(time), is_utc=time.tzinfo is not None)


_Time = Annotated[str, Scalar(_time)]
_Vcpu = Annotated[Number, Scalar(parse.vcpu)]


class MadeFromSpec(Spec):
    profile: Text
    observe: Text
    typed: Texts = []
    values: OptionalText = None
    csv: OptionalText = None


class MomentSpec(Spec):
    at: _Time
    inputs: Annotated[dict[Text, Text], Field(min_length=1)]


class TrendSpec(Spec):
    rule: Text
    slope: Annotated[float, _float(-limits.TREND_SLOPE, limits.TREND_SLOPE)]
    level: Annotated[float, _float(1e-9, 1)]
    scatter: Annotated[float, _float(0, 10)]
    years: Annotated[float, _float(0.01, 1000)]
    yearly_peaks: Annotated[tuple[Annotated[float, _float(0, limits.GROWTH_FACTOR)], ...], Field(max_length=12)] = ()


class CostSpec(Spec):
    inputs: dict[Text, Text]
    busy_vcpu: _Vcpu
    profile_vcpu: _Vcpu
    fixed_vcpu: _Vcpu = 0


class PerNodeSpec(Spec):
    at: _Time
    per_day: Annotated[Number, Scalar(parse.number)]


class PeakCpuSpec(Spec):
    vcpu: _Vcpu
    inputs: dict[Text, Text] = {}


def _shares(text: str) -> list[float]:
    """Read a list of shares. They are one scalar, since so many would be slow to read as a list."""
    shares = [*map(_number, text.split())]
    if not (shares and all(0 <= share <= 1 for share in shares)):
        raise BadValue("these aren't shares")
    return shares


class CpuHistorySpec(Spec):
    ramps: dict[Annotated[int, whole(1)], Annotated[Number, Scalar(parse.share)]] = {}
    quantiles: Annotated[list[float], Scalar(_shares)]
    recent: Annotated[list[float], Scalar(_shares)]
    recent_seconds: Annotated[int, whole(1)]


class ObservedNoticeSpec(Spec):
    code: Label
    message: Text


class KillSpec(Spec):
    limit: Annotated[Number, Scalar(parse.size)]  # zero where it isn't known


class HistorySpec(Spec):
    made_from: MadeFromSpec
    source: Text
    start: _Time
    end: _Time
    step: Annotated[Number, Scalar(times.read_span)]
    moments: Annotated[list[MomentSpec], Field(min_length=1, max_length=limits.KEPT_PEAKS)]
    outline: list[Annotated[float, _float(0, 1)]] = []
    trend: TrendSpec | None = None
    per_node: dict[Text, PerNodeSpec] = {}
    cpu_load: dict[Text, CpuHistorySpec] = {}
    cpu: dict[Text, CostSpec] = {}
    peak_cpu: dict[Text, PeakCpuSpec] = {}
    busiest_share: Annotated[Number | None, Scalar(parse.share)] = None
    kill: KillSpec | None = None
    percentile: Annotated[Number | None, Scalar(parse.share)] = None
    lost_inputs: Texts = []
    warnings: list[ObservedNoticeSpec] = []
    notes: list[ObservedNoticeSpec] = []


class ObservedSpec(Spec):
    format_version: FormatVersion
    services: dict[str, HistorySpec]
    complete: Flag  # it comes last, so that a file which is cut short is known


def observed_path(workload: str) -> str:
    return str(Path(workload).with_name(f"{Path(workload).stem}.observed.yaml"))


class ObservedFile:
    """The file that `observe` wrote. Any fault in it is an InputError."""

    def __init__(self, text: str, name: str) -> None:
        problems = Problems()
        self.root = read_document(text, name, problems)
        if str(self.root.at("complete").value).lower() != "true":
            raise bad_input(name, "the file is cut short")
        spec = problems.validate(ObservedSpec, self.root)
        problems.raise_any()
        assert spec is not None
        self.services = spec.services

    def history(self, service: str, profile: Profile) -> History:
        spec, node = self.services[service], self.root.at("services", service)
        moments = [
            ObservedPeak(moment.at, _read_inputs(entry.at("inputs"), profile))
            for moment, entry in zip(spec.moments, node.at("moments").items(), strict=True)
        ]
        if any(moment.inputs.keys() != moments[0].inputs.keys() for moment in moments):
            raise bad_input(node.at("moments").place, "the peaks don't all have the same inputs")
        costs = {
            role: Cost(
                _read_inputs(node.at("cpu", role, "inputs"), profile),
                cost.busy_vcpu,
                factor=divide(cost.busy_vcpu, cost.profile_vcpu),
                fixed_vcpu=cost.fixed_vcpu,
            )
            for role, cost in spec.cpu.items()
        }
        return History(
            source=spec.source,
            start=spec.start,
            end=spec.end,
            step=spec.step,
            peaks=moments,
            outline=spec.outline,
            trend=Trend(**dict(spec.trend), path=f"services.{service}.growth.rate") if spec.trend else None,
            per_node={name: PerNodeTrend(trend.at, trend.per_day) for name, trend in spec.per_node.items()},
            cpu_loads={role: CpuHistory(**dict(history)) for role, history in spec.cpu_load.items()},
            costs=costs,
            peak_cpu={
                role: PeakCpu(peak.vcpu, _read_inputs(node.at("peak_cpu", role, "inputs"), profile))
                for role, peak in spec.peak_cpu.items()
            },
            warnings=[*(Diagnostic(**dict(warning)) for warning in spec.warnings), *_what_was_not_seen(spec)],
            notes=[Diagnostic(**dict(note)) for note in spec.notes],
            busiest_share=spec.busiest_share,
            kill=Kill(spec.kill.limit or None) if spec.kill else None,
            percentile=spec.percentile,
        )


def _what_was_not_seen(spec: HistorySpec) -> Iterator[Diagnostic]:
    if (seconds := times.seconds_between(spec.start, spec.end) + spec.step) < times.DAY:
        length = display.amount(round(seconds), DURATION, 3)
        yield Diagnostic(PARTIAL_HISTORY, f"the history is only {length} long, so it may lack the day's peak")
    age = times.now() - times.seconds_of(times.read_time(spec.end))
    if age > times.YEAR:
        yield Diagnostic(STALE_HISTORY, f"the history ended on {spec.end[:10]}, over a year ago; observe a newer one")
    elif age < -times.DAY:
        yield Diagnostic(STALE_HISTORY, f"the history ends in the future, on {spec.end[:10]}; check its dates")
    for name in spec.lost_inputs:
        advice = "fix its query or column, or give it under `inputs`, as 0 if need be"
        yield Diagnostic(
            PARTIAL_HISTORY, f"{name} had load in an earlier history, and has no data in this one; {advice}"
        )


def _read_inputs(node: Node, profile: Profile) -> dict[str, Number]:
    amounts = {}
    for name, entry in node.entries():
        input = profile.inputs.get(name)
        if not (input and input.can_be_observed):
            raise bad_input(entry.key_place, f"the profile {profile.name} has no input {name} to observe")
        try:
            amounts[name] = input.read_amount(text_of(entry.value))
        except BadValue as error:
            raise bad_input(entry.place, error.about(name)) from None
    return amounts
