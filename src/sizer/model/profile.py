"""A profile, checked and ready for the engine."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Literal, NamedTuple

from sizer.formula.parser import Formula
from sizer.model.figures import Figure, Source, Tiers
from sizer.model.inputs import Input
from sizer.model.management import Management
from sizer.model.role import Role
from sizer.quantity import display
from sizer.quantity.units import Number

MetricsGrade = Literal["tried", "read"]
_WORST_MEDIAN_ERROR = Fraction(15, 100)
_MOST_WILD_ROWS = Fraction(1, 5)


class Query(NamedTuple):
    """PromQL, with `$labels` and `$step` to fill in. With `absent_is_zero`, no series means no event yet.

    That is so only where the query that it `needs`, if any, shows that such events are counted at all.
    """

    text: str
    absent_is_zero: bool = False
    needs: str | None = None


class Metrics(NamedTuple):
    """A profile's Prometheus queries.

    `queries` are by input, and `nodes` counts the nodes that report. `source` is where they were checked.
    """

    grade: MetricsGrade
    source: str
    queries: Mapping[str, Query]
    nodes: str | None
    note: str | None

    @property
    def evidence(self) -> str:
        if self.grade == "tried":
            return f"tried on {self.source}"
        return f"only read in {self.source}, and never tried on the real product"


class Accuracy(NamedTuple):
    """How far off a calibrated profile's predictions were, and how many rows were left out as outliers, as shares."""

    median_error: Number
    worst_error: Number
    method: str
    wild_rows: Number = 0

    @property
    def fault(self) -> str | None:
        """Why the fit is too poor to trust, if it is."""
        if self.median_error > _WORST_MEDIAN_ERROR:
            return f"its median error is {display.percent(self.median_error, 3)}"
        if self.wild_rows > _MOST_WILD_ROWS:
            return f"{display.percent(self.wild_rows, 3)} of its rows were left out as outliers"
        return None


class Profile(NamedTuple):
    """One product. `origin` is `bundled` or its file, and `sha256` covers the profiles that it extends too."""

    name: str
    title: str
    doc: str
    origin: str
    sha256: str
    extends: tuple[str, ...]
    architectures: tuple[str, ...]
    accuracy: Accuracy | None
    sources: tuple[Source, ...]
    inputs: dict[str, Input]
    figures: dict[str, Figure | Tiers]
    lets: dict[str, Formula]
    roles: dict[str, Role]
    management: tuple[Management, ...]
    examples: object  # as they are written, since only `profiles test` reads them
    metrics: Metrics | None

    @property
    def main_demands(self) -> list[Input]:
        """The demands for which the profile has an example, if it has any."""
        demands = [input for input in self.inputs.values() if input.is_demand]
        return [input for input in demands if input.typed_example is not None] or demands

    @property
    def counted_roles(self) -> dict[str, str]:
        """The role whose nodes each input counts, for those that count any."""
        return {name: input.nodes_of for name, input in self.inputs.items() if input.nodes_of}

    @property
    def aliases(self) -> dict[str, str]:
        return {alias.lower(): name for name, input in self.inputs.items() for alias in input.aliases}

    @property
    def years(self) -> str:
        """When the figures were measured."""
        years = sorted({source.year for source in self.sources if source.year})
        if not years:
            return "undated"
        return str(years[0]) if len(years) == 1 else f"{years[0]} to {years[-1]}"
