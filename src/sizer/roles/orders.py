"""The orders of a forecast: when each purchase is paid for, and how much that is."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sizer.model.pool import Pool
from sizer.quantity import display
from sizer.quantity.units import Number
from sizer.results import BillKind, Order
from sizer.roles.bill import Charge, money

# All the sites' charges for one role, or for the pools, from each month in which they change.
Needs = Mapping[int, Sequence[Charge]]


class _Article(NamedTuple):
    """Something to buy, of which any one unit can stand in for another."""

    item: str
    kind: BillKind
    unit: str
    each: Number
    months: int


class _Lot(NamedTuple):
    """Units that are paid for, until the month in which they must be replaced."""

    quantity: Number
    until: float


def orders_for(needs: Iterable[Needs], pools: Mapping[str, Pool], months: int) -> list[Order]:
    """Return the orders of a forecast of so many months, the earliest first."""
    orders: list[Order] = []
    for by_month in needs:
        for article, needed in _quantities(by_month).items():
            orders += _orders_of(article, needed, _owned(article, pools), months)
    return sorted(orders, key=lambda order: order.month)


def _quantities(by_month: Needs) -> dict[_Article, dict[int, Number]]:
    """Return how many of each article are needed from each of these months on."""
    found: dict[_Article, dict[int, Number]] = defaultdict(lambda: dict.fromkeys(by_month, 0))
    for month, charges in by_month.items():
        for charge in charges:
            for unit, quantity, each, months in charge.purchases:
                found[_Article(charge.item, charge.kind, unit, each, math.floor(months))][month] += quantity
    return found


def _owned(article: _Article, pools: Mapping[str, Pool]) -> list[_Lot]:
    """Return the hosts that are paid for already. They stand in for no other machine than the one that is proposed."""
    pool = pools[article.item] if article.kind == "hosts" else None
    if not (pool and pool.owned):
        return []
    if pool.proposed and pool.proposed.machine and pool.proposed.machine.name != article.unit:
        return []
    return [_Lot(pool.owned.hosts * pool.site_count, math.inf if pool.owned.until is None else pool.owned.until)]


def _orders_of(article: _Article, needed: Mapping[int, Number], lots: list[_Lot], months: int) -> Iterator[Order]:
    """Order what is lacking in each month. What runs out just as the forecast ends isn't ordered again."""
    wanted: Number = 0
    for month in range(months + 1):
        wanted = needed.get(month, wanted)
        if month < months or not month:
            lots = [lot for lot in lots if lot.until > month]
        if (lacking := wanted - sum(lot.quantity for lot in lots)) > 0:
            lots.append(_Lot(lacking, month + article.months))
            quantity, amount = display.json_number(lacking), money(lacking * article.each)
            yield Order(month, article.item, quantity, amount, article.kind, article.unit)
