"""Orders and cash. Two gateways of 4 vCPU carry 500 sessions, on two hosts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sizer
from tests.helpers import load, refusal, write

HOSTS = "pools: {esx: {platform: vsphere, size: {vcpu: 32, memory: 512 GiB, price: 24k per 5 years}%s}}"


def forecast(top, *lines, years=3, rate="0%", sessions=500):
    top += f"\nstart: 2027-01\ngrowth: {{rate: {rate}, years: {years}}}"
    return sizer.forecast(load("secure-gateway", f"sessions: {sessions}", *lines, top=top))


def orders(result):
    return [(order.month, order.quantity, order.amount) for order in result.orders]


@pytest.mark.parametrize(("years", "months"), [(0, [0]), (5, [0]), (6, [0, 60]), (11, [0, 60, 120])])
def test_a_purchase_is_paid_again_only_if_the_forecast_goes_on(years, months):
    assert orders(forecast(HOSTS % "", years=years)) == [(month, 2, 48000) for month in months]


@pytest.mark.parametrize(
    ("owned", "expected", "cash"),
    [
        ("{hosts: 2}", [], [0, 0, 0]),
        ("{hosts: 5}", [], [0, 0, 0]),
        ("{hosts: 1}", [(0, 2, 48000)], [48000, 0, 0]),
        ("{hosts: 5, until: 2028-06}", [(17, 4, 96000)], [0, 96000, 0]),
        ("{hosts: 2, until: 2026-06}", [(0, 4, 96000)], [96000, 0, 0]),
    ],
)
def test_owned_hosts_are_ordered_only_when_they_end(owned, expected, cash):
    result = forecast("sites: 2\n" + HOSTS % f", owned: {owned}")
    assert (orders(result), result.budget.cash_years, result.budget.years) == (expected, cash, [19200] * 3)


def test_proposed_hosts_are_not_known_to_be_paid_for():
    assert orders(forecast(HOSTS % ", proposed: {hosts: 2}")) == [(0, 2, 48000)]


def test_a_host_is_ordered_at_the_start_of_the_year_that_needs_it():
    """A host holds seven gateways of 1,000 sessions, and a host is spare. The load doubles each year."""
    result = forecast(HOSTS % "", "pin: {gateway: {vcpu: 4}}", years=3, rate="100%", sessions=1000)
    hosts = result.pools["esx"].hosts_by_year
    added = [(12 * year, now - before) for year, (before, now) in enumerate(zip([0, *hosts], hosts, strict=False))]
    assert [(order.month, order.quantity) for order in result.orders] == [pair for pair in added if pair[1]]
    assert len(result.orders) > 1


def test_a_licence_is_ordered_in_the_month_of_its_node():
    """Doubling each year, 500 sessions pass a gateway's 1,000 in month 13, and just reach 2,000 in month 24."""
    result = forecast("prices: {vcpu: 0, memory_gib: 0}", "license: {node: 900 per 3 years}", years=2, rate="100%")
    assert (orders(result), result.budget.cash_years) == ([(0, 2, 1800), (13, 1, 900)], [1800, 900])


def test_a_machine_lists_price_may_be_a_purchase():
    write("m.csv", "name,vcpu,memory,price\nbox,4,8 GiB,6000 per 5 years\n")
    [order] = forecast("machines: {from: m.csv}").orders
    assert (order.unit, order.quantity, order.amount) == ("box", 2, 12000)


PRICES = st.sampled_from(["{} per 2 years", "{} per 3 years", "{} per 72 months", "{}/year", "{}"])


@given(st.lists(st.tuples(PRICES, st.integers(1, 30_000)), min_size=5, max_size=5), st.integers(1, 4), st.booleans())
@settings(max_examples=30)
def test_over_whole_periods_the_cash_adds_up_to_the_budget(quotes, sites, is_pooled):
    host, core, node, fixed, disk = (form.format(amount) for form, amount in quotes)
    top = f"sites: {sites}\n" if sites > 1 else ""
    top += f"prices: {{vcpu: {host}, memory_gib: {core}, disk_gb: {disk}}}\ngrowth: {{rate: 0%, years: 6}}\n"
    if is_pooled:
        top += (HOSTS % f", license: {{vcpu: {core}}}").replace("24k per 5 years", host)
    result = sizer.forecast(load("avi", "tps: 9k, cipher: ec", f"license: {{node: {node}, fixed: {fixed}}}", top=top))
    assert sum(result.budget.cash_years) == pytest.approx(sum(result.budget.years), abs=0.1)
    running = 6 * sum(line.yearly_cost for line in result.budget.running)
    assert sum(order.amount for order in result.orders) == pytest.approx(sum(result.budget.years) - running, abs=0.5)


@pytest.mark.parametrize(
    ("price", "owned", "fault"),
    [
        ("24k per 5 years", "{hosts: 2, until: 2029-01}", "add `start: YYYY-MM`"),
        ("400", "{hosts: 2}", "no price for a purchase"),
    ],
)
def test_owned_hosts_that_would_change_nothing_are_refused(price, owned, fault):
    pool = (HOSTS % f", owned: {owned}").replace("24k per 5 years", price)
    assert fault in refusal(load, "secure-gateway", "sessions: 1", top=pool)
