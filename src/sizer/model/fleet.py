"""Machine types, node sizes and fleets."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from sizer.errors import Diagnostic
from sizer.quantity.prices import FREE, Price
from sizer.quantity.units import GIB, Number, divide, divide_up

Compute = Literal["vcpu", "memory"]
RunsAs = Literal["pod", "VM"]


class Resources(NamedTuple):
    """An amount of CPU, in vCPU, and of memory, in bytes."""

    vcpu: Number = 0
    memory: Number = 0

    @classmethod
    def largest(cls, sizes: "Collection[Resources]") -> "Resources":
        """The most vCPU and the most memory among these, which may be those of different ones."""
        return cls(max(size.vcpu for size in sizes), max(size.memory for size in sizes))


class Machine(NamedTuple):
    """A machine type.

    `link` is its sustained bandwidth, and `price` is for a month. `architectures` is empty where it isn't known. A
    niche machine is of a previous generation, or has an accelerator. `parts` are unlike machines taken as this one.
    """

    name: str
    vcpu: Number
    memory: Number
    link: Number | None = None
    architectures: tuple[str, ...] = ()
    price: Number | None = None
    is_burstable: bool = False
    is_niche: bool = False
    parts: tuple["Machine", ...] = ()
    max_pods: int | None = None  # that its network allows
    sockets: int = 1
    price_period: Number | None = None  # the seconds that its price was quoted for

    @property
    def quote(self) -> Price | None:
        return None if self.price is None else Price(self.price, period=self.price_period)

    @classmethod
    def least_of(cls, unlike: Collection["Machine"]) -> "Machine":
        """Return a machine that is no more than any of these, in any respect."""
        machines = sorted(unlike, key=lambda machine: (machine.vcpu, machine.memory, machine.name))
        smallest, memory = machines[0], min(machine.memory for machine in machines)
        if len(machines) == 1:
            return smallest
        links = [machine.link for machine in machines if machine.link]
        return cls(
            name=smallest.name if smallest.memory == memory else " / ".join(machine.name for machine in machines),
            vcpu=smallest.vcpu,
            memory=memory,
            link=min(links) if len(links) == len(machines) else None,
            architectures=tuple(sorted({name for machine in machines for name in machine.architectures})),
            parts=tuple(machines),
        )

    def runs(self, supported: Sequence[str]) -> bool:
        """Whether it runs a product that supports these architectures. A product that names none runs on any."""
        return not supported or all(architecture in supported for architecture in self.architectures)


def usual_architectures(today: Machine | None) -> tuple[str, ...]:
    """Return the architectures that a plan keeps to where it can, since a service's images may run on no other."""
    return today.architectures if today and today.architectures else ("amd64",)


Catalogue = dict[str, Machine]  # by name, in lower case


class PriceList(NamedTuple):
    """Where list prices are from. `month` is written as 2027-01."""

    currency: str
    region: str
    month: str


class Machines(NamedTuple):
    """A role's catalogue, and the machines in it that a plan may choose. `written` is how the workload says so."""

    catalogue: Catalogue
    allowed: tuple[Machine, ...]
    written: str
    notes: tuple[Diagnostic, ...] = ()  # about the list that they come from
    price_list: PriceList | None = None

    @property
    def has_prices(self) -> bool:
        return any(machine.price is not None for machine in self.allowed)


class Shape(NamedTuple):
    """A kind of node. With no `memory`, it gets what its share of the load needs."""

    vcpu: Number
    memory: Number | None = None
    machine: Machine | None = None


class Prices(NamedTuple):
    """The prices of a node that has no machine type."""

    vcpu: Price
    memory_gib: Price


class License(NamedTuple):
    """A licence's prices: for each vCPU, for each node or host, and those that are paid once."""

    vcpu: Price = FREE
    node: Price = FREE
    fixed: tuple[Price, ...] = ()

    @property
    def monthly(self) -> dict[str, Number]:
        fixed = sum(price.monthly for price in self.fixed)
        return {"vcpu": self.vcpu.monthly, "node": self.node.monthly, "fixed": fixed}

    def cost(self, nodes: int, total_vcpu: Number) -> Number:
        return self.vcpu.monthly * total_vcpu + self.node.monthly * nodes + sum(price.monthly for price in self.fixed)


def weight(vcpu: Number, memory: Number) -> Number:
    """What stands in for a price where there is none."""
    return vcpu + divide(memory, _AS_DEAR_AS_A_VCPU)


_AS_DEAR_AS_A_VCPU = 8 * GIB
TOLERANCE = Fraction(1, 10)  # Kubernetes' default
_MOST_PERIODS = 1000  # counting no more only errs on the safe side


class ScalingPolicy(NamedTuple):
    """A rule by which an autoscaler may add so many nodes, or such a percentage of them, in each period."""

    value: int
    is_percent: bool
    seconds: int

    def added(self, nodes: int, within: Number) -> int:
        """The first period starts at once."""
        periods = divide_up(within, self.seconds)
        if not self.is_percent:
            return periods * self.value
        grown = nodes
        for _ in range(min(periods, _MOST_PERIODS)):
            grown = divide_up(grown * (100 + self.value), 100)
        return grown - nodes


class ScaleUp(NamedTuple):
    """An autoscaler waits for its `window`, and then follows the policy that adds the most, or else the least."""

    window: int
    policies: tuple[ScalingPolicy, ...]
    takes_least: bool

    def added(self, nodes: int, within: Number) -> int:
        """The nodes that it can add to these in so many seconds."""
        if within <= self.window:
            return 0
        return (min if self.takes_least else max)(policy.added(nodes, within - self.window) for policy in self.policies)


class Autoscaler(NamedTuple):
    """A fleet's autoscaler. It keeps CPU utilization near its `target`, and may rest above that by its `tolerance`."""

    min_nodes: int
    target: Number
    tolerance: Number = TOLERANCE
    scale_up: ScaleUp | None = None


class Fleet(NamedTuple):
    """So many nodes of one size. `vcpu`, `memory` and `disk` are for each.

    A disk of None isn't judged, and a memory of zero is neither sized nor given. With an `autoscaler`, `nodes` is
    its maximum.
    """

    nodes: int
    vcpu: Number
    memory: Number
    machine: Machine | None = None
    disk: Number | None = None
    autoscaler: Autoscaler | None = None

    @property
    def fixed(self) -> "Fleet":
        """The same fleet with no autoscaler, at its maximum."""
        return self._replace(autoscaler=None) if self.autoscaler else self

    @property
    def at_minimum(self) -> "Fleet":
        return self._replace(nodes=self.autoscaler.min_nodes) if self.autoscaler else self

    @property
    def shape(self) -> Shape:
        return Shape(self.vcpu, self.memory, self.machine)

    @property
    def link(self) -> Number | None:
        return self.machine.link if self.machine else None

    @property
    def total_vcpu(self) -> Number:
        return self.nodes * self.vcpu

    def node_price(self, prices: Prices | None) -> Number | None:
        if self.machine:
            return self.machine.price
        return (
            self.vcpu * prices.vcpu.monthly + divide(self.memory, GIB) * prices.memory_gib.monthly if prices else None
        )


def smallest(nodes: Sequence[Fleet]) -> Fleet:
    """Unlike nodes count as the smallest, in each respect."""
    disks = [node.disk for node in nodes]
    machines = {node.machine for node in nodes if node.machine}
    return Fleet(
        nodes=1,
        vcpu=min(node.vcpu for node in nodes),
        memory=min(node.memory for node in nodes),
        machine=Machine.least_of(machines) if machines else None,
        disk=min((disk for disk in disks if disk is not None), default=None),
    )


class Pin(NamedTuple):
    """What a workload fixes of a role's fleet. A plan searches for the rest."""

    nodes: int | None = None
    vcpu: Number | None = None
    memory: Number | None = None
    machine: Machine | None = None

    def allows(self, machine: Machine) -> bool:
        return self.vcpu in (None, machine.vcpu) and self.memory in (None, machine.memory)


NO_PIN = Pin()
