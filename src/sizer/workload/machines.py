"""A workload's `machines` blocks: which machines each role may use, at what price."""

from collections.abc import Hashable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from sizer.errors import Diagnostic, unknown
from sizer.model.fleet import Catalogue, Machines, PriceList
from sizer.model.profile import Profile
from sizer.reading.catalogues import Context
from sizer.reading.nodes import Node
from sizer.reading.price_lists import read_price_list
from sizer.workload.prices import Currencies
from sizer.workload.spec import MachinesSpec

_OWN_KEYS = ("from", "allow", "prices")


class _Block(NamedTuple):
    spec: MachinesSpec
    node: Node


class MachinesReader:
    """A role's machines come from a chain of blocks: the workload's, its service's and its own."""

    def __init__(self, top: Node, folder: Path, context: Context, currencies: Currencies) -> None:
        self.folder = folder
        self.currencies = currencies
        self.catalogues, self.problems = context.catalogues, context.problems
        self._by_blocks: dict[Hashable, Machines | None] = {}
        self.top = self._extended([], top)
        self._machines(self.top)  # its faults are reported even if no role uses it

    def by_role(self, node: Node, profile: Profile) -> dict[str, Machines]:
        """Return each role's machines. `node` is a service's block, which may hold a block for each role."""
        entries = node.entries()
        for key, entry in entries:
            if key not in _OWN_KEYS and key not in profile.roles:
                self.problems.add(entry.key_place, unknown("key or role", key, [*_OWN_KEYS, *profile.roles]))
        chain = self.top
        if shared := [(key, entry) for key, entry in entries if key in _OWN_KEYS]:
            chain = self._extended(chain, node.holding(shared))
        elif not isinstance(node.value, dict):
            chain = self._extended(chain, node)
        found = {role: self._machines(self._extended(chain, node.at(role))) for role in profile.roles}
        return {role: machines for role, machines in found.items() if machines}

    def of_pool(self, node: Node) -> Machines | None:
        """A pool's block stands alone, since the workload's is for nodes."""
        return self._machines(self._extended([], node))

    @property
    def price_lists(self) -> list[PriceList]:
        return sorted(
            {machines.price_list for machines in self._by_blocks.values() if machines and machines.price_list}
        )

    def _extended(self, chain: list[_Block], node: Node) -> list[_Block]:
        """A block adds to those above it, unless it names another catalogue or is `none`."""
        if node.value is None:
            return chain
        if node.value == "none" or not (spec := self.problems.validate(MachinesSpec, node, "machines")):
            return []
        inherited = chain[0].spec.source if chain else None
        if spec.source is None and inherited is None:
            self.problems.add(node.place, "machines: 'from' is missing", "name a catalogue or a .csv file")
            return []
        return [*chain, _Block(spec, node)] if spec.source in (None, inherited) else [_Block(spec, node)]

    def _machines(self, chain: list[_Block]) -> Machines | None:
        """Chains that say the same share one result, since a catalogue is large."""
        if not chain:
            return None
        key = tuple(_key_of(block.spec) for block in chain)
        if key not in self._by_blocks:
            self._by_blocks[key] = None
            with self.problems.gathering():
                self._by_blocks[key] = self._read(chain)
        return self._by_blocks[key]

    def _read(self, chain: list[_Block]) -> Machines:
        source = chain[0].spec.source or ""
        listed = self.catalogues.open(source, self.folder, chain[0].node.at("from").place)
        catalogue = dict(listed.machines)
        for currency, place in listed.currencies.items():
            self.currencies.add(currency, place)
        allowed, patterns, price_list = set(catalogue), ["*"], None
        for spec, node in chain:
            if spec.prices is None:
                price_list, prices = read_price_list(source, self.catalogues.folders, node.at("prices").place)
                self.currencies.add(price_list.currency, node.at("prices").place)
                catalogue = {
                    name: machine._replace(price=prices.get(name), price_period=None)
                    for name, machine in catalogue.items()
                }
            for name, price in (spec.prices or {}).items():
                if machine := catalogue.get(name.lower()):
                    self.currencies.noted(price, node.at("prices", name))
                    catalogue[name.lower()] = machine._replace(price=price.monthly, price_period=price.period)
                else:
                    self.problems.add(node.at("prices", name).key_place, unknown("machine", name, catalogue))
            if "allow" in spec.model_fields_set:
                allowed, patterns = self._matching(spec.allow, node.at("allow"), catalogue), spec.allow
        machines = tuple(catalogue[name] for name in sorted(allowed))
        unused = Diagnostic("unused-columns", f"these columns of {source} aren't used: {', '.join(listed.unused)}")
        return Machines(
            catalogue,
            machines,
            f"{source}: {', '.join(patterns)}",
            notes=(unused,) if listed.unused else (),
            price_list=price_list,
        )

    def _matching(self, patterns: list[str], node: Node, catalogue: Catalogue) -> set[str]:
        if not patterns:
            self.problems.add(node.place, "allow: the list is empty", "name a machine, or delete the key")
        allowed: set[str] = set()
        for index, pattern in enumerate(map(str.lower, patterns)):
            names = [name for name in catalogue if name == pattern or fnmatchcase(name, pattern)]
            if not names:
                self.problems.add(node.at(index).place, unknown("machine", pattern, catalogue).about("allow"))
            allowed.update(names)
        return allowed


def _key_of(spec: MachinesSpec) -> Hashable:
    """Return all that a block says, as a key. One that leaves a field out differs from one that gives its default."""
    prices = None if spec.prices is None else tuple(spec.prices.items())
    return spec.source, tuple(spec.allow), prices, frozenset(spec.model_fields_set)
