"""The queries that a profile carries for its product's own metrics."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

MetricsGrade = Literal["tried", "read"]


class Query(NamedTuple):
    """PromQL, with `$labels` and `$step` to fill in. With `absent_is_zero`, no series means no event yet.

    That is so only where the query that it `needs`, if any, shows that such events are counted at all.
    """

    text: str
    absent_is_zero: bool = False
    needs: str | None = None


class Metrics(NamedTuple):
    """`queries` are by input, and `nodes` counts the nodes that report. `source` is where they were checked."""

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
