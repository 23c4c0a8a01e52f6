"""The file that `sizer observe` writes beside a workload, and every other command reads."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from sizer import limits
from sizer.errors import bad_input
from sizer.model.history import Cost, History, Moment, PeakCpu
from sizer.model.profile import Profile
from sizer.model.trend import Trend
from sizer.quantity import display, parse, times
from sizer.quantity.units import DURATION, Number, divide
from sizer.reading.names import Label
from sizer.reading.nodes import Node
from sizer.reading.validation import Flag, FormatVersion, OptionalText, Problems, Scalar, Spec, Text, Texts
from sizer.reading.yaml_text import read_document
from sizer.results.plan import Remark


def _float(least: float, most: float) -> Scalar:
    def read(text: str) -> float:
        if not (math.isfinite(value := float(text)) and least <= value <= most):
            raise ValueError(f"{text} is out of range")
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
    yearly_peaks: Annotated[list[Annotated[float, _float(0, limits.GROWTH_FACTOR)]], Field(max_length=12)] = []


class CostSpec(Spec):
    inputs: dict[Text, Text]
    busy_vcpu: _Vcpu
    profile_vcpu: _Vcpu


class PeakCpuSpec(Spec):
    vcpu: _Vcpu
    inputs: dict[Text, Text] = {}


class RemarkSpec(Spec):
    code: Label
    message: Text


class HistorySpec(Spec):
    made_from: MadeFromSpec
    source: Text
    start: _Time
    end: _Time
    step: Annotated[Number, Scalar(times.read_span)]
    moments: Annotated[list[MomentSpec], Field(min_length=1, max_length=limits.KEPT_PEAKS)]
    outline: list[Annotated[float, _float(0, 1)]] = []
    trend: TrendSpec | None = None
    cpu: dict[Text, CostSpec] = {}
    peak_cpu: dict[Text, PeakCpuSpec] = {}
    lost_inputs: Texts = []
    warnings: list[RemarkSpec] = []
    notes: list[RemarkSpec] = []


class ObservedSpec(Spec):
    format_version: FormatVersion
    services: dict[str, HistorySpec]
    complete: Flag  # it comes last, so that a file which is cut short is known


def observed_path(workload: str) -> str:
    return str(Path(workload).with_name(f"{Path(workload).stem}.observed.yaml"))


class ObservedFile:
    """Any fault in it is an InputError."""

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
            Moment(moment.at, _read_inputs(entry.at("inputs"), profile))
            for moment, entry in zip(spec.moments, node.at("moments").items(), strict=True)
        ]
        if any(moment.inputs.keys() != moments[0].inputs.keys() for moment in moments):
            raise bad_input(node.at("moments").place, "the moments don't all have the same inputs")
        costs = {
            role: Cost(
                _read_inputs(node.at("cpu", role, "inputs"), profile),
                cost.busy_vcpu,
                factor=divide(cost.busy_vcpu, cost.profile_vcpu),
            )
            for role, cost in spec.cpu.items()
        }
        return History(
            source=spec.source,
            start=spec.start,
            end=spec.end,
            step=spec.step,
            moments=moments,
            outline=spec.outline,
            trend=Trend(**dict(spec.trend), path=f"services.{service}.growth.rate") if spec.trend else None,
            costs=costs,
            peak_cpu={
                role: PeakCpu(peak.vcpu, _read_inputs(node.at("peak_cpu", role, "inputs"), profile))
                for role, peak in spec.peak_cpu.items()
            },
            warnings=[*(Remark(**dict(warning)) for warning in spec.warnings), *_what_was_not_seen(spec)],
            notes=[Remark(**dict(note)) for note in spec.notes],
        )


def _what_was_not_seen(spec: HistorySpec) -> Iterator[Remark]:
    if (seconds := times.seconds_between(spec.start, spec.end) + spec.step) < times.DAY:
        length = display.amount(round(seconds), DURATION, 3)
        yield Remark("partial-history", f"the history is only {length} long, so it may lack the day's peak")
    for name in spec.lost_inputs:
        advice = "mend its query or column, or give it under `inputs`, as 0 if need be"
        yield Remark("partial-history", f"{name} had load in an earlier history, and has no data in this one; {advice}")


def _read_inputs(node: Node, profile: Profile) -> dict[str, Number]:
    amounts = {}
    for name, entry in node.entries():
        input = profile.inputs.get(name)
        if not (input and input.can_be_observed):
            raise bad_input(entry.key_place, f"the profile {profile.name} has no input {name} to observe")
        try:
            amounts[name] = input.read_amount(entry.value)
        except ValueError as error:
            raise bad_input(entry.place, f"{name}: {error}") from None
    return amounts
