"""The first sheet of a forecast's document, for whoever signs it: what to buy, each year's cost, and the main risks."""

from collections.abc import Iterator
from itertools import islice

from sizer.codes import ASSUMED_INPUT
from sizer.formats import phrases, pools, remarks
from sizer.formats.blocks import Block, Heading, Items, Table, Text, without_keys
from sizer.quantity import display, times
from sizer.results import NO_FIT, BillLine, Budget, Forecast, Order, Plan

_MOST_RISKS = 5
_MOST_RUNNING_COSTS = 6


def headline(result: Forecast, months: int) -> Text | None:
    """Say what the first order is and what the whole period costs, if anything is purchased."""
    if not result.orders:
        return None
    plan, first = result.final, [order for order in result.orders if order.month == result.orders[0].month]
    hosts = sum(order.quantity for order in first if order.kind == "hosts")
    others = sum(order.kind != "hosts" for order in first)
    parts = [display.counted(hosts, "host")] if hosts else []
    parts += [display.counted(others, "other item" if hosts else "item")] if others else []
    when = f"in {_month(plan, first[0].month)}" if first[0].month else "now"
    text = f"Buy {' and '.join(parts)} {when}, for {_amount(sum(order.amount for order in first), plan.currency)}."
    if result.budget and result.budget.cash_years:
        in_all = _amount(sum(result.budget.cash_years), plan.currency)
        text += f" The whole cost over {_period(months)} is {in_all}."
    return Text(text, "strong")


def orders(result: Forecast) -> Table:
    plan = result.final
    return Table.of(
        [
            {
                "When": display.capitalized(_month(plan, order.month)),
                "What to buy": _article(order, plan),
                _in_currency("Amount", plan): phrases.money(order.amount),
            }
            for order in result.orders
        ]
    )


def yearly_costs(result: Forecast) -> Iterator[Block]:
    if not (result.budget and result.budget.years):
        return
    budget, plan = result.budget, result.final
    yield Heading("The cost in each year", plan.currency or "")
    purchases = [0.0] * len(budget.years)
    for order in result.orders:
        purchases[order.year(len(purchases))] += order.amount
    columns = {"Cost": budget.years}
    if result.orders or budget.cash_years != budget.years:
        running = [cash - bought for cash, bought in zip(budget.cash_years, purchases, strict=True)]
        columns = {"Purchases": purchases, "Running costs": running, "Cash in all": budget.cash_years}
        columns["With purchases spread out"] = budget.years
    rows = [
        {"Year": f"{year + 1}, from {_month(plan, 12 * year)}"}
        | {heading: _amount(costs[year]) for heading, costs in columns.items()}
        for year in range(len(budget.years))
    ]
    yield Table.of([*rows, {"Year": "Total", **{heading: _amount(sum(costs)) for heading, costs in columns.items()}}])
    yield from _running_costs(budget, plan)


def _running_costs(budget: Budget, plan: Plan) -> Iterator[Block]:
    """Name what is paid by the month or the year, the dearest first."""
    lines = sorted(budget.running, key=lambda line: -(line.yearly_cost or 0))
    disks = [line for line in lines if line.kind == "disk"]
    parts = [f"{_running(line, plan)} ({_amount(line.yearly_cost or 0)})" for line in lines if line not in disks]
    if disks:
        gigabytes, cost = sum(line.quantity for line in disks), sum(line.yearly_cost or 0 for line in disks)
        parts.append(f"{gigabytes:,.0f} GB of disk ({_amount(cost)})")
    if parts:
        yield Text(f"A year's running costs at the start: {display.listed(parts, _MOST_RUNNING_COSTS)}.")


def _running(line: BillLine, plan: Plan) -> str:
    return _described(line.quantity, line.unit, line.kind, phrases.item_title(line.item, plan))


def _article(order: Order, plan: Plan) -> str:
    if order.kind != "hosts":
        return display.capitalized(
            _described(order.quantity, order.unit, order.kind, phrases.item_title(order.item, plan))
        )
    each = f", {display.digits(order.quantity / len(plan.sites))} in each site" if plan.sites else ""
    return (
        f"{display.counted(order.quantity, 'host')} of {pools.machine(plan.pools[order.item])} for {order.item}{each}"
    )


def _described(quantity: float, unit: str, kind: str, title: str) -> str:
    if unit == "fixed fee":
        return f"the fixed licence of {title.partition(':')[0]}"
    amount = phrases.quantity(quantity, unit)
    return f"licences for {amount} of {title}" if kind == "license" else f"{amount} for {title}"


def risks(result: Forecast) -> Iterator[Block]:
    if found := list(islice(dict.fromkeys(_risks(result)), _MOST_RISKS)):
        yield from (Heading("The main risks"), Items(found))


def _risks(result: Forecast) -> Iterator[str]:
    """Yield what could change the answer, the weightiest first."""
    plan = result.final
    for name, service in result.services.items():
        for role in service.roles.values():
            for event in (event for event in role.limits if event.code == NO_FIT):
                nodes = display.plural(role.node_name)
                yield f"From {_month(plan, event.month)}, no fleet of {nodes} is enough for {name}."
    warnings = ((name, remarks.message(holder, own)) for name, holder in plan.noticed for own in holder.unaccepted)
    yield from (f"{text}." for text in map(without_keys, phrases.once(warnings, everyone=0)) if text)
    yield from _growth(result)
    for name, planned in plan.services.items():
        assumed = (note for note in planned.notes if note.code == ASSUMED_INPUT)
        yield from (f"{name}: {note.message.partition(', since')[0]}." for note in assumed)
        for spread in filter(None, (role.spread for role in planned.roles.values())):
            yield f"The size of {name} rests most on an estimate of {spread[0].range}, which is worth measuring."
    if phrases.is_priced(plan) and any(line.monthly_cost is None for line in plan.bill):
        yield "Some items have no price, so the costs leave them out."
    if age := remarks.age_of_figures(plan.services.values()):
        yield f"The sizes rest on {age.strip('. ').lower()}, so test them on your own hardware."
    if phrases.is_priced(plan):
        yield "The costs leave out network, power, support and taxes, and take it that no price changes."


def _growth(result: Forecast) -> Iterator[str]:
    factors = {service.demand[-1] for service in result.services.values() if service.months}
    if factors and max(factors) > 1:
        most = "as much as " if len(factors) > 1 else ""
        grown = f"{most}{display.rough(max(factors))} times today's"
        yield f"The load is taken to grow to {grown}. Faster growth would bring costs forward."
    elif factors:
        yield "The load is taken not to grow. Any growth would bring further costs."


def _month(plan: Plan, month: int) -> str:
    if start := max(filter(None, (service.start for service in plan.services.values())), default=None):
        return times.month_name(times.month_after(start, month))
    return phrases.when(None, month)


def _period(months: int) -> str:
    return display.counted(months, "month") if months % 12 else display.counted(months // 12, "year")


def _amount(cost: float, currency: str | None = None) -> str:
    return f"{currency or ''} {round(cost):,}".lstrip()


def _in_currency(heading: str, plan: Plan) -> str:
    return f"{heading} ({plan.currency})" if plan.currency else heading
