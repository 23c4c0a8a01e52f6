"""Prices as they are quoted, such as `$1,200/yr` or `30k EUR per 3 years`, and their currencies."""

import re
from typing import NamedTuple

from sizer.errors import BadValue, quoted
from sizer.quantity import parse
from sizer.quantity.units import DURATION, MONTH, Number, divide, exact, read_unit

HOUR = 3600

_DOLLARS = frozenset(("USD", "AUD", "CAD", "HKD", "MXN", "NZD", "SGD", "TWD"))
_OTHER_CODES = (
    "AED", "BRL", "CHF", "CNY", "CZK", "DKK", "EUR", "GBP", "HUF", "IDR", "ILS", "INR", "JPY", "KRW", "NOK", "PLN",
    "RON", "SAR", "SEK", "THB", "TRY", "ZAR",
)  # fmt: skip
# The codes of ISO 4217 that each spelling may stand for.
_CURRENCIES: dict[str, frozenset[str]] = {
    **{code: frozenset([code]) for code in (*_DOLLARS, *_OTHER_CODES)},
    **dict.fromkeys(("$", "DOLLAR", "DOLLARS"), _DOLLARS),
    **dict.fromkeys(("€", "EURO", "EUROS"), frozenset(["EUR"])),
    **dict.fromkeys(("£", "POUND", "POUNDS"), frozenset(["GBP"])),
    "US$": frozenset(["USD"]),
    "¥": frozenset(("JPY", "CNY")),
    "₹": frozenset(["INR"]),
}
_SPELLINGS = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_CURRENCY = re.compile(rf"(?<![A-Z])(?:{_SPELLINGS})(?![A-Z])", re.IGNORECASE)
_BEFORE_PERIOD = re.compile(r"\s*/\s*|\s+(?:per|an?)\s+", re.IGNORECASE)
_PERIOD = re.compile(r"([1-9][0-9]{0,5})?\s*([A-Za-z]+)")


class Price(NamedTuple):
    """An amount for a month of 730 hours. `currency` and `period`, in seconds, are None unless they were written."""

    monthly: Number
    currency: str | None = None
    period: Number | None = None

    @property
    def purchase_months(self) -> Number | None:
        """The months that one payment covers, if that is over a year. Anything else is paid as it is used."""
        return exact(divide(self.period, MONTH)) if self.period and self.period > 12 * MONTH else None


FREE = Price(0)


def read_price(text: str) -> Price:
    """A price that may have a currency and a period. With no period, it is for a month."""
    currency, rest = split_currency(text)
    amount, period = split_period(rest)
    # Nobody pays thousands by the hour, so there a dot is decimal.
    if period == HOUR and parse.MAYBE_THOUSANDS.fullmatch(amount):
        amount += "0"
    return Price(for_a_month(parse.number(amount), period), currency, period)


def for_a_month(amount: Number, period: Number | None) -> Number:
    return amount if period is None else exact(divide(amount * MONTH, period))


def split_currency(text: str) -> tuple[str | None, str]:
    """The currency that the text names, if any, and the text without it."""
    spellings = currencies_in(text)
    if not spellings:
        return None, text.strip()
    if not frozenset.intersection(*map(currency_codes, spellings)):
        raise BadValue(f"{quoted(text)} has two currencies", "keep one")
    most_exact = min(spellings, key=lambda spelling: len(currency_codes(spelling)))
    return most_exact, without_currency(text)


def currencies_in(text: str) -> list[str]:
    return _CURRENCY.findall(text)


def without_currency(text: str) -> str:
    return _CURRENCY.sub("", text).strip()


def split_period(text: str) -> tuple[str, Number | None]:
    """A price's amount as text, and its period in seconds if it has one."""
    amount, *period = _BEFORE_PERIOD.split(text, maxsplit=1)
    return amount.strip(), read_period(period[0]) if period else None


def read_period(text: str) -> Number:
    """The seconds in a price's period, such as `hr` or `5 years`."""
    fault = BadValue(f"{quoted(text)} is no period of a price", "write /hour, /day, /month, /year or `per 5 years`")
    found = _PERIOD.fullmatch(text.strip())
    if not found:
        raise fault
    try:
        seconds, dimension = read_unit(found[2].lower())
    except BadValue:
        raise fault from None
    if dimension != DURATION or seconds < HOUR:
        raise fault
    return int(found[1] or 1) * seconds


def currency_codes(spelling: str) -> frozenset[str]:
    """The currencies that a code, a sign or a name may stand for. One that sizer doesn't know stands for itself."""
    return _CURRENCIES.get(spelling.upper(), frozenset([spelling.upper()]))
