"""A profile, checked and ready for the engine."""

from typing import NamedTuple

from sizer.formula.parser import Formula
from sizer.model.figures import Figure, Source, Tiers
from sizer.model.inputs import Input
from sizer.model.role import Role
from sizer.quantity.units import Number
from sizer.reading.nodes import Node


class Accuracy(NamedTuple):
    """How far off a calibrated profile's predictions were, as shares."""

    median_error: Number
    worst_error: Number
    method: str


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
    examples: Node

    @property
    def years(self) -> str:
        """When the figures were measured."""
        years = sorted({source.year for source in self.sources if source.year})
        if not years:
            return "undated"
        return str(years[0]) if len(years) == 1 else f"{years[0]} to {years[-1]}"
