"""What a fleet costs, exactly, and the lines of a bill, which are rounded to a cent."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from sizer.engine.cost import disk_gb
from sizer.engine.judge import Judge
from sizer.model.fleet import Fleet, License, Prices
from sizer.quantity import display
from sizer.quantity.prices import Price
from sizer.quantity.units import GB, GIB, Number, divide, exact
from sizer.results import BillKind, BillLine


class Purchase(NamedTuple):
    """So many `unit` that are each paid for whole, at the price `each`, and then last so many `months`."""

    unit: str
    quantity: Number
    each: Number
    months: Number


def purchases_in(parts: Iterable[tuple[str, Number, Price | None]]) -> list[Purchase]:
    """Return those of some units, with their quantities and their prices, that are purchases."""
    return [
        Purchase(unit, quantity, price.monthly * months, months)
        for unit, quantity, price in parts
        if price and price.monthly and (months := price.purchase_months)
    ]


class Charge(NamedTuple):
    """So many `unit` of one item, and their exact `cost` for a month, which is None where they have no price.

    The cost includes a month's share of its `purchases`.
    """

    item: str
    kind: BillKind
    quantity: Number
    unit: str
    cost: Number | None
    purchases: Sequence[Purchase] = ()

    @property
    def running(self) -> "Charge":
        """The part of it that is paid by the month or the year."""
        spread = sum(divide(purchase.quantity * purchase.each, purchase.months) for purchase in self.purchases)
        return self._replace(cost=self.cost and self.cost - spread, purchases=())

    def times(self, sites: int) -> "Charge":
        """Return one site's charge as that of so many."""
        purchases = [purchase._replace(quantity=exact(purchase.quantity * sites)) for purchase in self.purchases]
        return Charge(
            self.item, self.kind, exact(self.quantity * sites), self.unit, self.cost and self.cost * sites, purchases
        )

    @property
    def line(self) -> BillLine:
        monthly, yearly = (None, None) if self.cost is None else (money(self.cost), money(12 * self.cost))
        return BillLine(self.item, self.kind, display.json_number(self.quantity), monthly, self.unit, yearly)


def as_written(count: float) -> Number:
    """Return an average count as the exact number that a result shows."""
    return count if isinstance(count, int) else Fraction(str(count))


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
    parts = [("vCPU", vcpu, license.vcpu), (node_name, nodes, license.node)]
    parts += [("fixed fee", Fraction(1, sites), price) for price in license.fixed]
    return [_charge(item, "license", *part) for part in parts if part[2].monthly]


def disk_charge(item: str, size: Number, price: Price | None) -> Charge:
    return _charge(item, "disk", "GB", divide(size, GB), price)


def _charge(item: str, kind: BillKind, unit: str, quantity: Number, price: Price | None) -> Charge:
    cost = None if price is None else quantity * price.monthly
    return Charge(item, kind, quantity, unit, cost, purchases_in([(unit, quantity, price)]))


def _node_purchases(fleet: Fleet, nodes: Number, prices: Prices | None) -> list[Purchase]:
    if fleet.machine:
        return purchases_in([(fleet.machine.name, nodes, fleet.machine.quote)])
    if prices is None:
        return []
    memory = ("GiB", nodes * divide(fleet.memory, GIB), prices.memory_gib)
    return purchases_in([("vCPU", nodes * fleet.vcpu, prices.vcpu), memory])


def role_charges(judge: Judge, fleet: Fleet, average_nodes: float, *, for_total: bool = False) -> list[Charge]:
    """A fleet's charges in one site. A pool's hosts pay for its nodes, and a licence covers an autoscaler's maximum.

    Those that are only `for_total` leave out a disk with no price, whose size can take a search to find.
    """
    service, role = judge.service, judge.role
    item, running = service.role_title(role), as_written(average_nodes)
    node_name = service.node_name(role)
    charges = []
    if not service.pool:
        price = fleet.node_price(service.prices)
        cost = None if price is None else running * price
        charges.append(Charge(item, "nodes", running, node_name, cost, _node_purchases(fleet, running, service.prices)))
    has_disk_line = service.disk_price is not None or not for_total
    if has_disk_line and (gigabytes := running * exact(disk_gb(judge, fleet))):
        charges.append(disk_charge(item, gigabytes * GB, service.disk_price))
    if license := service.licenses.get(role.name):
        charges += license_charges(item, license, fleet.nodes, fleet.total_vcpu, node_name, service.site_count)
    return charges
