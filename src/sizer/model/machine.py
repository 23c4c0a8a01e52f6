"""Machine types, and those that a role may use."""

from collections.abc import Sequence
from typing import NamedTuple

from sizer.quantity.units import Number


class Machine(NamedTuple):
    """`link` is its sustained bandwidth, and `price` is for a month.

    `architectures` is empty where it isn't known, and has several for unlike nodes taken as one.
    """

    name: str
    vcpu: Number
    memory: Number
    link: Number | None = None
    architectures: tuple[str, ...] = ()
    price: Number | None = None

    def runs(self, supported: Sequence[str]) -> bool:
        """Whether it runs a product that supports these architectures. A product that names none runs on any."""
        return not supported or all(architecture in supported for architecture in self.architectures)


Catalogue = dict[str, Machine]  # by name, in lower case


class Machines(NamedTuple):
    """A role's catalogue, and the machines in it that a plan may choose. `written` is how the workload says so."""

    catalogue: Catalogue
    allowed: tuple[Machine, ...]
    written: str

    @property
    def has_prices(self) -> bool:
        return any(machine.price is not None for machine in self.allowed)
