"""Management nodes: those that run a product's other nodes, such as its controllers, and carry none of its load."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from sizer.formula.parser import Formula
from sizer.formula.scope import Scope, Value
from sizer.quantity import display
from sizer.quantity.prices import Price
from sizer.quantity.units import Number


class ManagementNodes(NamedTuple):
    """One set of management nodes, in one site. With no `source`, its size is assumed."""

    node_name: str
    nodes: int
    vcpu: Number
    memory: Number
    disk: Number
    source: str | None

    def title(self, service: str) -> str:
        return f"{service}'s {display.plural(self.node_name)}"


class ManagementDisks(NamedTuple):
    """The disks of one set of management nodes, with their `size` in all and the price of a GB."""

    title: str
    size: Number
    price: Price | None


class Management(NamedTuple):
    """A set of management nodes, as a profile describes it. One that is `for_standby` is needed only with a standby."""

    node_name: str
    nodes: Formula
    nodes_in_each_site: Formula | None
    vcpu: Formula
    memory: Formula
    disk: Formula | None
    for_standby: bool
    source: str | None

    def nodes_for(self, inputs: Mapping[str, Value], *, has_sites: bool) -> ManagementNodes:
        scope = Scope(inputs)
        count = self.nodes_in_each_site if has_sites and self.nodes_in_each_site else self.nodes
        return ManagementNodes(
            node_name=self.node_name,
            nodes=math.ceil(count.number(scope)),
            vcpu=self.vcpu.number(scope),
            memory=self.memory.number(scope),
            disk=self.disk.number(scope) if self.disk else 0,
            source=self.source,
        )
