"""What a fleet costs, exactly, and the lines of a bill, which are rounded to a cent."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from sizer.engine.cost import disk_gb
from sizer.engine.judge import Judge
from sizer.model.fleet import Fleet, License
from sizer.quantity import display
from sizer.quantity.units import GB, Number, divide, exact
from sizer.results import BillKind, BillLine


class Charge(NamedTuple):
    """So many `unit` of one item, and their exact `cost` for a month, which is None where they have no price."""

    item: str
    kind: BillKind
    quantity: Number
    unit: str
    cost: Number | None

    def times(self, sites: int) -> "Charge":
        """Return one site's charge as that of so many."""
        return self._replace(quantity=exact(self.quantity * sites), cost=self.cost and self.cost * sites)

    @property
    def line(self) -> BillLine:
        monthly, yearly = (None, None) if self.cost is None else (money(self.cost), money(12 * self.cost))
        return BillLine(self.item, self.kind, display.json_number(self.quantity), monthly, self.unit, yearly)


def money(amount: Number) -> float:
    return round(float(amount), 2)


def exact_total(charges: Iterable[Charge]) -> Number | None:
    """The cost for a month. It leaves out a disk with no price, and is None if any nodes or hosts have none."""
    costs = [charge.cost for charge in charges if charge.cost is not None or charge.kind != "disk"]
    return None if None in costs else sum(filter(None, costs))


def total(charges: Iterable[Charge]) -> float | None:
    """The same as a sum of the bill's rounded lines."""
    charges = list(charges)
    if exact_total(charges) is None:
        return None
    return round(sum(money(charge.cost) for charge in charges if charge.cost), 2)


def license_charges(item: str, license: License, nodes: int, vcpu: Number, node_name: str, sites: int) -> list[Charge]:
    """Return one site's charges for a licence. The fixed part is paid once, so each site has its share of that."""
    parts = (
        (license.vcpu, vcpu, "vCPU"),
        (license.node, nodes, node_name),
        (license.fixed, Fraction(1, sites), "fixed fee"),
    )
    return [Charge(item, "license", quantity, unit, quantity * price) for price, quantity, unit in parts if price]


def disk_charge(item: str, size: Number, price: Number | None) -> Charge:
    gigabytes = divide(size, GB)
    return Charge(item, "disk", gigabytes, "GB", None if price is None else gigabytes * price)


def role_charges(judge: Judge, fleet: Fleet, average_nodes: float) -> list[Charge]:
    """A fleet's charges in one site. A pool's hosts pay for its nodes, and a licence covers an autoscaler's maximum."""
    service, role = judge.service, judge.role
    item, running = service.role_title(role), Fraction(str(average_nodes))
    charges = []
    if not service.pool:
        price = fleet.node_price(service.prices)
        charges.append(Charge(item, "nodes", running, role.node_name, None if price is None else running * price))
    if gigabytes := running * disk_gb(judge, fleet):
        charges.append(disk_charge(item, gigabytes * GB, service.disk_price))
    if license := service.licenses.get(role.name):
        charges += license_charges(item, license, fleet.nodes, fleet.total_vcpu, role.node_name, service.site_count)
    return charges
