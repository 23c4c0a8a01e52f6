"""A workload's `machines` blocks: which machines each role may use, at what price."""

from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sizer.errors import unknown
from sizer.profile.library import Library
from sizer.profile.model import Profile
from sizer.reading.nodes import Map, Node
from sizer.reading.validation import Problems
from sizer.workload.model import Catalogue, Machine, Machines
from sizer.workload.spec import MachinesSpec

if TYPE_CHECKING:
    from sizer.catalogues import Catalogues

_OWN_KEYS = ("from", "allow", "prices")
Block = tuple[MachinesSpec, Node]


class MachineReader:
    def __init__(self, library: Library, folder: Path, problems: Problems) -> None:
        self.library = library
        self.folder = folder
        self.problems = problems
        self._offers: dict[str, Machines | None] = {}

    @cached_property
    def catalogues(self) -> "Catalogues":
        from sizer.catalogues import Catalogues

        return Catalogues(self.library)

    def named(self, node: Node, machines: Machines | None) -> Machine | None:
        own = machines.catalogue if machines else None
        with self.problems.gathering():
            return self.problems.read(lambda name: self.catalogues.find(name, own), node, "machine")
        return None

    def inherit(self, above: list[Block], node: Node) -> list[Block]:
        """A block adds to those above it, unless it names another catalogue or is `none`."""
        if node.value is None:
            return above
        if node.value == "none" or not (spec := self.problems.validate(MachinesSpec, node, "machines")):
            return []
        source = above[0][0].source if above else None
        if spec.source is None and source is None:
            self.problems.add(node.place, "machines: 'from' is missing; name a catalogue or a .csv file")
            return []
        return [*above, (spec, node)] if spec.source in (None, source) else [(spec, node)]

    def by_role(self, above: list[Block], node: Node, profile: Profile) -> dict[str, Machines]:
        if not above and node.value is None:
            return {}
        shared = node
        if isinstance(node.value, Map):
            own = Map(node.value)
            for key, entry in node.entries():
                if key not in _OWN_KEYS:
                    del own[key]
                    if key not in profile.roles:
                        self.problems.add(entry.key_place, unknown("key or role", key, [*_OWN_KEYS, *profile.roles]))
            shared = Node(own or None, node.spot)
        blocks = self.inherit(above, shared)
        offers = {role: self.offer(self.inherit(blocks, node.at(role))) for role in profile.roles}
        return {role: offer for role, offer in offers.items() if offer}

    def offer(self, blocks: list[Block]) -> Machines | None:
        if not blocks:
            return None
        if (key := repr([spec for spec, _ in blocks])) not in self._offers:
            self._offers[key] = None
            with self.problems.gathering():
                self._offers[key] = self._offer(blocks)
        return self._offers[key]

    def _offer(self, blocks: list[Block]) -> Machines:
        source = blocks[0][0].source or ""
        catalogue = dict(self.catalogues.open(source, self.folder, blocks[0][1].at("from").place))
        allowed, patterns = set(catalogue), ["*"]
        for spec, node in blocks:
            for name, price in spec.prices.items():
                if machine := catalogue.get(name.lower()):
                    catalogue[name.lower()] = machine._replace(price=price)
                else:
                    self.problems.add(node.at("prices", name).key_place, unknown("machine", name, catalogue))
            if "allow" in spec.model_fields_set:
                allowed, patterns = self._matching(spec.allow, node.at("allow"), catalogue), spec.allow
        machines = tuple(catalogue[name] for name in sorted(allowed))
        return Machines(catalogue, machines, f"{source}: {', '.join(patterns)}")

    def _matching(self, patterns: list[str], node: Node, catalogue: Catalogue) -> set[str]:
        if not patterns:
            self.problems.add(node.place, "allow: the list is empty; name a machine, or delete the key")
        allowed: set[str] = set()
        for index, pattern in enumerate(map(str.lower, patterns)):
            names = [name for name in catalogue if name == pattern or fnmatchcase(name, pattern)]
            if not names:
                self.problems.add(node.at(index).place, f"allow: {unknown('machine', pattern, catalogue)}")
            allowed.update(names)
        return allowed
