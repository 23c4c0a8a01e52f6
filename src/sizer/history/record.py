"""What is kept of one service's history, as the observed file has it."""

import math
from decimal import ROUND_CEILING
from typing import Any

import numpy as np
import yaml

from sizer.errors import bad_input
from sizer.history.peaks import peak_moments, warn_of_lone_peaks
from sizer.history.series import Findings, Series
from sizer.limits import FORMAT_VERSION
from sizer.model.inputs import Input
from sizer.model.trend import Trend
from sizer.quantity import display
from sizer.quantity.units import MBPS
from sizer.reading.yaml_writing import TextDumper
from sizer.workload.requests import Request

Data = dict[str, Any]

_HEAD = "# Written by `sizer observe`. Commit it with its workload, and don't edit it.\n"
_UNITS = {
    "rate": ("/s", 1),
    "bandwidth": (" Mb/s", MBPS),
    "size": (" B", 1),
    "duration": (" s", 1),
    "share": ("%", 0.01),
}
_NOISE_DIGITS, _DIGITS = 9, 6


def _typed(input: Input, value: float) -> str:
    """Rounded up, once the noise of floats is gone."""
    unit, size = _UNITS.get(input.kind, ("", 1))
    clean = round(float(f"{value / size:.{_NOISE_DIGITS}g}"), 12)
    return (str(math.ceil(clean)) if input.kind == "count" else display.typed(clean, _DIGITS, ROUND_CEILING)) + unit


class Record:
    """Starts with the peaks. The trend and the costs take the whole workload, and are added once that is read."""

    def __init__(self, request: Request, series: Series, findings: Findings) -> None:
        self.request = request
        self.series = series
        self.findings = findings
        self.trend: Trend | None = Trend(rule="none", slope=0, level=1, scatter=0, years=1)
        self.outline: list[float] = []
        self.costs: dict[str, Data] = {}
        self.peak_cpu: dict[str, Data] = {}
        self.lost_inputs: list[str] = []
        self.typed_digest: str | None = None
        self.csv_digest: str | None = None

        inputs = request.profile.inputs
        demands = {name: values for name, values in series.loads.items() if inputs[name].is_demand}
        if not any(values.any() for values in demands.values()):
            message = f"{request.service} has no demand above zero in {series.source}; check the labels or the columns"
            raise bad_input(request.node.key_place, message)
        self._require_in_range()
        warn_of_lone_peaks(series, request.profile, findings)
        self.moments = {
            group.row: self.inputs_at(group.row, dict(zip(demands, group.highest, strict=True)))
            for group in peak_moments(np.column_stack(list(demands.values())), findings)
        }

    def _require_in_range(self) -> None:
        for name, values in self.series.loads.items():
            input = self.request.profile.inputs[name]
            for row in (int(values.argmin()), int(values.argmax())):
                try:
                    input.read_amount(_typed(input, values[row]))
                except ValueError as error:
                    place = self.request.named.get(name, self.request.node).key_place
                    raise bad_input(place, f"{name}, at {self.series.time(row)}: {error}") from None

    def inputs_at(self, row: int, instead: dict[str, float] | None = None) -> dict[str, str]:
        amounts = {name: values[row] for name, values in self.series.loads.items()} | (instead or {})
        return {
            name: _typed(input, amounts[name]) for name, input in self.request.profile.inputs.items() if name in amounts
        }

    def data(self) -> Data:
        request, series, trend = self.request, self.series, self.trend
        made_from = {
            "profile": request.profile.name,
            "observe": request.digest,
            "typed": request.typed,
            "values": self.typed_digest,
            "csv": self.csv_digest,
        }
        data = {
            "made_from": {key: value for key, value in made_from.items() if value},
            "source": series.source,
            "start": series.time(0),
            "end": series.time(-1),
            "step": f"{series.step:.0f}s",
            "moments": [{"at": series.time(row), "inputs": inputs} for row, inputs in sorted(self.moments.items())],
            "outline": [f"{share:g}" for share in self.outline],
            "trend": trend and _trend(trend),
            "cpu": self.costs,
            "peak_cpu": self.peak_cpu,
            "lost_inputs": self.lost_inputs,
            "warnings": [vars(warning) for warning in self.findings.warnings],
            "notes": [vars(note) for note in self.findings.notes],
        }
        return {key: value for key, value in data.items() if value}


def _trend(trend: Trend) -> Data:
    data: Data = {key: str(getattr(trend, key)) for key in ("rule", "slope", "level", "scatter", "years")}
    return data | ({"yearly_peaks": [f"{peak:g}" for peak in trend.yearly_peaks]} if trend.yearly_peaks else {})


def observed_text(records: dict[str, Record]) -> str:
    services = {name: record.data() for name, record in records.items()}
    document = {"format_version": str(FORMAT_VERSION), "services": services, "complete": "true"}
    return _HEAD + yaml.dump(
        document, Dumper=TextDumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )
