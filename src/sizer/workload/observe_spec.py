"""The format of a service's `observe` block. It never names a server: a pull request can edit a workload."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from sizer.errors import quoted
from sizer.quantity import parse
from sizer.quantity.times import Period, read_period
from sizer.quantity.units import Number
from sizer.reading.columns import Column
from sizer.reading.validation import TEXT, Listed, Scalar, Spec, Text, short_for

_STRING = {"type": "string"}


def _unit(text: str) -> str:
    given = Column.headed(f"({text})")
    if given.unknown or given.name or not (given.unit or given.scale != 1):
        raise ValueError(f"{quoted(text)} is no known unit; write one such as /s, /5min, MB/s or thousands/day")
    return text.strip()


def _csv_path(text: str) -> str:
    """An error shows a file's headings, so a workload mustn't be able to name just any file."""
    if not text.strip().lower().endswith((".csv", ".tsv")):
        raise ValueError(f"{quoted(text)} is no export; name a .csv or .tsv file")
    return text.strip()


_OneOrMore = Annotated[list[Annotated[str, Scalar(str, TEXT.schema)]], Field(min_length=1), Listed]


class ObserveSpec(Spec):
    labels: dict[Text, _OneOrMore] = {}
    queries: dict[Text, Annotated[dict[Text, Text], short_for("", _STRING)]] = {}
    csv: Annotated[str | None, Scalar(_csv_path, _STRING)] = None
    columns: dict[Text, Annotated[dict[Text, _OneOrMore], short_for("", {"type": ["string", "array"]})]] = {}
    units: dict[Text, Annotated[str, Scalar(_unit, _STRING)]] = {}
    ignore: Annotated[list[Annotated[Period, Scalar(read_period, _STRING)]], Listed] = []
    vcpu: Annotated[Number | None, Scalar(parse.vcpu)] = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.csv and (self.labels or self.queries):
            raise ValueError("it has both `csv` and `labels` or `queries`; keep one source")
        if (self.columns or self.units) and not self.csv:
            raise ValueError(f"`{'columns' if self.columns else 'units'}` goes with `csv`; name the file")
        return self
