"""Prices as they are quoted, in a workload and in a machine list."""

from fractions import Fraction

import pytest

from sizer.quantity.prices import read_price
from tests.helpers import NO_SPARE, load, refusal, role, write


@pytest.mark.parametrize(
    ("text", "monthly", "currency"),
    [
        ("140", 140, None), ("$1,200/yr", 100, "$"), ("€36k per 3 years", 1000, "€"), ("1 200 € a year", 100, "€"),
        ("0.192 USD/hr", Fraction("140.16"), "USD"), ("USD 1.536/hour", Fraction("1121.28"), "USD"),
        ("US$24/day", 730, "US$"), ("$5 CAD / mo", 5, "CAD"), ("60 per 6 months", 10, None),
    ],
)  # fmt: skip
def test_a_price_as_it_is_quoted(text, monthly, currency):
    assert read_price(text)[:2] == (monthly, currency)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("€1.120", "1120 .* 1.12 "), ("$5 EUR", "two currencies"), ("5/m", "no period"), ("5/s", "no period"),
     ("5 per GB", "no period"), ("-$5", "negative")],
)  # fmt: skip
def test_a_price_that_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_price(text)


EUROS = "prices: {currency: EUR}"
POOL = "pools: {p: {platform: vsphere, size: {vcpu: 8, memory: 32 GiB, price: %s}, license: {node: %s}}}"


@pytest.mark.parametrize(
    ("line", "top", "place"),
    [
        ("license: {fixed: $100}", EUROS, "w.yaml:6:"),
        ("license: {server: {node: 5 GBP}}", EUROS, "w.yaml:6:"),
        ("", "prices: {vcpu: €5, memory_gib: $1}", "w.yaml:7:"),
        ("", "prices: {currency: Euro, disk_gb: $1}", "w.yaml:7:"),
        ("", POOL % ("€5", "£5"), "w.yaml:7:"),
        ("machines: {from: aws, prices: {m5.large: $70}}", EUROS, "w.yaml:6:"),
        ("machines: {from: aws, prices: list}", "prices: {disk_gb: €1}", "w.yaml:6:"),
        ("machines: {from: m.csv}", EUROS, "m.csv:2:4:"),
    ],
)
def test_every_price_is_in_one_currency(line, top, place):
    write("m.csv", "name,vcpu,memory_gib,price\nsmall,2,4,$10\n")
    message = refusal(load, "generic", "cpu: 1", line, top=top)
    assert (message.startswith(place), "nothing is converted" in message) == (True, True)


@pytest.mark.parametrize(
    ("prices", "currency"),
    [("disk_gb: $1", None), ("disk_gb: €1", "EUR"), ("disk_gb: $1, currency: CAD", "CAD"),
     ("vcpu: $1, memory_gib: 1 usd", "USD"), ("disk_gb: €1, currency: euros", "euros")],
)  # fmt: skip
def test_the_currency_is_named_where_the_prices_leave_only_one(prices, currency):
    assert load("generic", "cpu: 1", top=f"prices: {{{prices}}}").currency == currency


def monthly_price(text):
    """Of the machine named small."""
    write("m.csv", text)
    return role("generic", "cpu: 1", NO_SPARE, "machines: {from: m.csv, allow: small}").monthly_cost


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Price per hour", "0.5"), ("Hourly price", "$0.50"), ("Monthly cost", "365"), ("price (hourly)", "0.5"),
        ("Price (USD/hr)", "0.5"), ("Cost per year in EUR", "4380"), ("price_usd", "365"), ("Annual cost", "4.38k"),
        ("price", "0.5 USD/hr"), ("Monthly price", "12/day"), ("cost", "€365"),
    ],
)  # fmt: skip
def test_a_machine_lists_price_with_its_period(heading, cell):
    assert monthly_price(f"name,vcpu,memory_gib,{heading}\nsmall,2,4,{cell}\n") == 365


@pytest.mark.parametrize(
    ("headings", "cells", "cause"),
    [
        ("# Cores,# vCPUs,price", "16,32,1", "the vCPU could be '# Cores' or '# vCPUs'"),
        ("# CPU,# Cores,price", "2,16,1", "the vCPU could be '# CPU' or '# Cores'"),
        ("Cores,vCPUs,price", "16,48,1", "the vCPU could be 'Cores' or 'vCPUs'"),
        ("vcpu,Monthly cost,Price per month", "2,1,2", "the price could be 'Monthly cost' or 'Price per month'"),
    ],
)
def test_two_columns_that_could_be_the_same_thing(headings, cells, cause):
    message = refusal(monthly_price, f"name,{headings},memory_gib\nsmall,{cells},4\n")
    assert (message.startswith("m.csv:1:"), cause in message) == (True, True)


def test_the_column_named_vcpu_settles_it():
    assert monthly_price("name,# Cores,vcpu,# vCPUs,memory_gib,price\nsmall,1,2,48,4,7\n") == 7


def two_machines(heading, small, large, delimiter=","):
    rows = [("name", "vcpu", "memory_gib", heading), ("large", "4", "7.5", large), ("small", "2", "4", small)]
    text = "\n".join(delimiter.join(row) for row in rows)
    return text if delimiter == "," else text.replace("7.5", "7,5")


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        (two_machines("price", "€1.120", "€560"), "1120 if the dot marks thousands, or 1.12 if"),
        (two_machines("price", "1.120", "2.240"), "2240 if the dot marks thousands, or 2.24 if"),
        (two_machines("price", "1,120", "560", ";"), "1120 if the comma marks thousands, or 1,12 if"),
        (two_machines("Hourly price", '"1,536"', "3"), "1536 if the comma marks thousands, or 1,5360 if"),
        ('name,vcpu,memory_gib\nsmall,"3,400",4\n', "3400 if the comma marks thousands, or 3,4 if"),
        ("name,vcpu,memory_gib\nsmall,2,512\nlarge,4,1.024\n", "1024 if the dot marks thousands, or 1.0240 if"),
    ],
)
def test_a_cell_that_can_be_read_in_two_ways_gives_both(text, readings):
    assert readings in refusal(monthly_price, text)


@pytest.mark.parametrize(
    ("text", "monthly"),
    [
        (two_machines("price", "1.120", "0.192"), 1.12),
        (two_machines("price", "1.536/hour", "3/hour"), 1121.28),
        (two_machines("Price per hour", "1.536", "3"), 1121.28),
        (two_machines("Price per hour", "1,536", "3", ";"), 1121.28),
        (two_machines("price", '"$1,120"', "$560"), 1120),
        (two_machines("price", "1.120 €", "560 €", ";"), 1120),
    ],
)
def test_a_heading_or_another_cell_settles_it(text, monthly):
    assert monthly_price(text) == monthly
