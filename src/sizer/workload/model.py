"""A workload, checked and ready for the engine."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from sizer.errors import Place
from sizer.profile.model import Profile
from sizer.quantity.units import Number

if TYPE_CHECKING:
    from sizer.profile.library import Library

BASE = "base"


class Policy(NamedTuple):
    max_utilization: Number = 1
    zones: int = 1
    survive: str = "node"
    min_nodes: int = 1
    optimize: str = "balanced"
    sets_headroom: bool = False


class Growth(NamedTuple):
    rate: Number = 0
    years: int = 0


class Scenario(NamedTuple):
    """A service's load today, in the base case or a named one. `inputs` has only those that were given."""

    name: str
    inputs: dict[str, Any]
    policy: Policy
    growth: Growth
    scale: Number = 1


class Machine(NamedTuple):
    name: str
    vcpu: Number
    memory: Number
    link: Number | None
    architecture: str
    price: Number | None

    def runs(self, profile: Profile) -> bool:
        """`architecture` may be empty, for unknown, or `a and b` for unlike nodes taken as one."""
        if not (self.architecture and profile.architectures):
            return True
        return all(each in profile.architectures for each in self.architecture.split(" and "))


Catalogue = dict[str, Machine]


class Machines(NamedTuple):
    catalogue: Catalogue
    allowed: tuple[Machine, ...]
    written: str


class Pin(NamedTuple):
    nodes: int | None = None
    vcpu: Number | None = None
    memory: Number | None = None
    machine: Machine | None = None


class Fleet(NamedTuple):
    nodes: int
    vcpu: Number
    memory: Number
    machine: Machine | None = None
    disk: Number | None = None

    @property
    def link(self) -> Number | None:
        return self.machine.link if self.machine else None

    @property
    def cost(self) -> Number | None:
        return None if not self.machine or self.machine.price is None else self.nodes * self.machine.price


class Proposal(NamedTuple):
    """`deployed` has the inputs that the proposal's own settings fix. `address` is its Terraform resource."""

    fleet: Fleet
    deployed: dict[str, Any]
    place: Place
    address: str | None = None


class Resource(NamedTuple):
    """A proposal that a Terraform plan will fill in."""

    address: str
    at_ceiling: bool
    attributes: dict[str, str]
    settings: dict[str, str]
    place: Place


class Service(NamedTuple):
    name: str
    profile: Profile
    scenarios: tuple[Scenario, ...]
    pins: dict[str, Pin]
    proposed: dict[str, Proposal | Resource]
    machines: dict[str, Machines]
    accept: tuple[str, ...]
    place: Place

    @property
    def base(self) -> Scenario:
        return self.scenarios[0]

    def pin(self, role: str) -> Pin:
        return self.pins.get(role, Pin())


@dataclass(frozen=True, repr=False, eq=False)
class Workload:
    """What `load_workload` gives. `name` and `path` are public; the rest is sizer's own."""

    name: str
    path: str
    services: dict[str, Service]
    library: "Library"

    def __repr__(self) -> str:
        return f"Workload(name={self.name!r}, path={self.path!r})"
