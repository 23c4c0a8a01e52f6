"""A workload's prices and licences: their format, and how they are read."""

from typing import Annotated, Self

from pydantic import ConfigDict, model_validator

from sizer.engine.case import cases_of
from sizer.engine.problem import SizingProblem
from sizer.errors import BadValue, Place, unknown
from sizer.model.fleet import License, Prices
from sizer.model.workload import Service
from sizer.quantity.prices import FREE, Price, currency_codes, read_price
from sizer.quantity.units import Number
from sizer.reading.nodes import Node
from sizer.reading.validation import OptionalText, Problems, Scalar, Spec

PRICE = Scalar(read_price)


class Currencies:
    """The currencies that a workload's prices are written in. Nothing is converted, so they must all agree."""

    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self._first_seen: dict[str, Place] = {}

    def add(self, currency: str | None, place: Place) -> None:
        """Note a currency, and report it if it disagrees with an earlier one."""
        if currency is None:
            return
        for earlier, earlier_place in self._first_seen.items():
            if currency_codes(currency).isdisjoint(currency_codes(earlier)):
                cause = f"the currency is {currency} here, and {earlier} at {earlier_place}"
                self.problems.add(place, cause, f"nothing is converted, so give every price in {earlier} or {currency}")
                return
        self._first_seen.setdefault(currency, place)

    def monthly(self, price: Price, node: Node) -> Number:
        """The price's amount for a month, once its currency is noted."""
        self.add(price.currency, node.place)
        return price.monthly

    @property
    def code(self) -> str | None:
        """The code of the prices' currency, if they leave only one possible."""
        meanings = [currency_codes(currency) for currency in self._first_seen]
        codes = frozenset.intersection(*meanings) if meanings else frozenset()
        return next(iter(codes)) if len(codes) == 1 else None


class PricesSpec(Spec):
    vcpu: Annotated[Price | None, PRICE] = None
    memory_gib: Annotated[Price | None, PRICE] = None
    disk_gb: Annotated[Price | None, PRICE] = None
    currency: OptionalText = None

    @model_validator(mode="after")
    def _prices_a_whole_node(self) -> Self:
        if (self.vcpu is None) != (self.memory_gib is None):
            raise BadValue(f"{'vcpu' if self.vcpu is None else 'memory_gib'!r} is missing", "add it, as 0 if need be")
        return self

    def of_nodes(self, node: Node, currencies: Currencies) -> Prices | None:
        if self.vcpu is None or self.memory_gib is None:
            return None
        vcpu = currencies.monthly(self.vcpu, node.at("vcpu"))
        return Prices(vcpu, currencies.monthly(self.memory_gib, node.at("memory_gib")))


class LicenseSpec(Spec):
    vcpu: Annotated[Price, PRICE] = FREE
    node: Annotated[Price, PRICE] = FREE
    fixed: Annotated[Price, PRICE] = FREE

    def amounts(self, node: Node, currencies: Currencies) -> dict[str, Number]:
        """The monthly amount of each key that is written."""
        return {key: currencies.monthly(price, node.at(key)) for key, price in self if key in self.model_fields_set}


class ServiceLicenseSpec(LicenseSpec):
    """A service's block, whose further keys are roles."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, LicenseSpec]


def read_licenses(node: Node, service: Service, currencies: Currencies, problems: Problems) -> dict[str, License]:
    """Read each role's licence.

    A role's own `vcpu` and `node` replace the service's, whose fixed part goes with its first role.
    """
    roles, entries = service.profile.roles, problems.mapping(node, "license")
    for key, entry in entries:
        if key not in LicenseSpec.model_fields and key not in roles:
            problems.add(entry.key_place, unknown("key or role", key, [*LicenseSpec.model_fields, *roles]))
    shared = node.holding(entry for entry in entries if entry[0] in LicenseSpec.model_fields)
    if not (entries and (spec := problems.validate(LicenseSpec, shared, "license"))):
        return {}
    common = spec.amounts(shared, currencies)
    fixed = common.pop("fixed", 0)
    needed = (name for name, role in roles.items() if len(roles) == 1 or cases_of(SizingProblem.of(service, role)))
    first = next(needed, None) if fixed else None
    licenses = {}
    for name in roles:
        if own := problems.validate(LicenseSpec, node.at(name), name):
            license = License(**common | own.amounts(node.at(name), currencies))
            licenses[name] = license._replace(fixed=license.fixed + fixed) if name == first else license
    return {name: license for name, license in licenses.items() if any(license)}
