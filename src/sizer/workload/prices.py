"""A workload's prices and licences: their format, and how they are read."""

from typing import Annotated, Self

from pydantic import ConfigDict, model_validator

from sizer.engine.case import cases_of
from sizer.engine.problem import SizingProblem
from sizer.errors import BadValue, Place, unknown
from sizer.model.fleet import License, Prices
from sizer.model.workload import Service
from sizer.quantity.prices import FREE, Price, currency_codes, read_price
from sizer.reading.nodes import Node
from sizer.reading.validation import OptionalText, Problems, Scalar, Spec

PRICE = Scalar(read_price)
_NO_LICENSE = License()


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

    def noted(self, price: Price, node: Node) -> Price:
        """Return the price, once its currency is noted."""
        self.add(price.currency, node.place)
        return price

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
        vcpu = currencies.noted(self.vcpu, node.at("vcpu"))
        return Prices(vcpu, currencies.noted(self.memory_gib, node.at("memory_gib")))


class LicenseSpec(Spec):
    vcpu: Annotated[Price, PRICE] = FREE
    node: Annotated[Price, PRICE] = FREE
    fixed: Annotated[Price, PRICE] = FREE

    def built(self, node: Node, currencies: Currencies, otherwise: License = _NO_LICENSE) -> License:
        """Return the licence, with another's `vcpu` and `node` where it has none, and with that one's `fixed` too."""
        written = {key: currencies.noted(price, node.at(key)) for key, price in self if key in self.model_fields_set}
        fixed = (*otherwise.fixed, *([self.fixed] if self.fixed.monthly else []))
        return License(written.get("vcpu", otherwise.vcpu), written.get("node", otherwise.node), fixed)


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
    common = spec.built(shared, currencies)
    needed = (name for name, role in roles.items() if len(roles) == 1 or cases_of(SizingProblem.of(service, role)))
    first = next(needed, None) if common.fixed else None
    licenses = {}
    for name in roles:
        if own := problems.validate(LicenseSpec, node.at(name), name):
            licenses[name] = own.built(
                node.at(name), currencies, common if name == first else common._replace(fixed=())
            )
    return {name: license for name, license in licenses.items() if any(license.monthly.values())}
