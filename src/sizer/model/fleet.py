"""A role's nodes."""

from typing import NamedTuple

from sizer.model.machine import Machine
from sizer.quantity.units import Number


class Shape(NamedTuple):
    """A kind of node. With no `memory`, it gets what its share of the load needs."""

    vcpu: Number
    memory: Number | None = None
    machine: Machine | None = None


class Fleet(NamedTuple):
    """So many nodes of one shape. `vcpu`, `memory` and `disk` are for each; a disk of None isn't judged."""

    nodes: int
    vcpu: Number
    memory: Number
    machine: Machine | None = None
    disk: Number | None = None

    @property
    def shape(self) -> Shape:
        return Shape(self.vcpu, self.memory, self.machine)

    @property
    def link(self) -> Number | None:
        return self.machine.link if self.machine else None

    @property
    def total_vcpu(self) -> Number:
        return self.nodes * self.vcpu

    @property
    def cost(self) -> Number | None:
        return None if not self.machine or self.machine.price is None else self.nodes * self.machine.price


class Pin(NamedTuple):
    """What a workload fixes of a role's fleet. A plan searches for the rest."""

    nodes: int | None = None
    vcpu: Number | None = None
    memory: Number | None = None
    machine: Machine | None = None

    def allows(self, machine: Machine) -> bool:
        return self.vcpu in (None, machine.vcpu) and self.memory in (None, machine.memory)
