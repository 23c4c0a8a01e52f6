"""Finding a catalogue, and a machine in one."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sizer.errors import BadValue, Place, bad_input, unknown
from sizer.model.fleet import Machine, Machines
from sizer.model.workload import DataFolders
from sizer.quantity import display
from sizer.quantity.units import Number
from sizer.reading.files import beside, is_path
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems

if TYPE_CHECKING:
    from sizer.reading.machines import MachineList

HOW_TO_SUPPLY = "list it in a CSV (name, vcpu, memory_mib) and name that file in `machines: {from: FILE.csv}`"


class UnknownMachine(BadValue):
    """No catalogue has a machine of that name."""

    def __init__(self, name: str, known: list[str]) -> None:
        fault = unknown("machine type", name, known, listed=0)
        super().__init__(fault.cause, f"{fault.advice} To supply it, {HOW_TO_SUPPLY}".strip())
        self.is_near_a_known_one = bool(get_close_matches(name.lower()[:100], known, n=1, cutoff=0.8))


class Catalogues:
    """Named catalogues are `machines/NAME.csv` in a folder of profiles. Each file is read once."""

    def __init__(self, folders: DataFolders) -> None:
        self.folders = folders
        self._read: dict[Path, MachineList] = {}

    @cached_property
    def _named(self) -> list[Path]:
        return self.folders.data_files("machines/*.csv")

    def open(self, reference: str, folder: Path, asked_at: Place) -> "MachineList":
        if is_path(reference, (".csv", ".tsv", ".txt")):
            path = beside(folder, reference)
            if not path.is_file():
                raise bad_input(asked_at, f"there is no machine list at {path}")
            return self._at(path)
        for path in self._named:
            if path.stem.lower() == reference.lower():
                return self._at(path)
        fault = unknown("catalogue", reference, [path.stem for path in self._named])
        raise bad_input(asked_at, fault, f"{fault.advice}, or the path of a .csv file")

    def find(self, name: str, machines: Machines | None) -> Machine:
        """Look in the role's own catalogue, then in the named ones. A fault is an UnknownMachine."""
        key = name.strip().lower()
        own = machines.catalogue if machines else {}
        if key in own:
            return own[key]
        for path in self._named:
            if key in self._at(path).machines:
                return self._at(path).machines[key]
        known = [*own, *(other for path in self._named for other in self._at(path).machines)]
        raise UnknownMachine(name, known)

    def read_machine(
        self, size: Node, machines: Machines | None, problems: Problems, *, vcpu: Number | None, memory: Number | None
    ) -> Machine | None:
        """The `machine` of a pin or a proposal, if it names one. Any size written beside it must agree."""
        node, machine = size.at("machine"), None
        if node.value is not None:
            with problems.gathering():
                machine = problems.read(lambda name: self.find(name, machines), node, "machine")
        if machine and (vcpu not in (None, machine.vcpu) or memory not in (None, machine.memory)):
            has = f"{display.digits(machine.vcpu)} vCPU and {display.memory(machine.memory)}"
            problems.add(node.place, f"{machine.name} has {has}", "delete the size that disagrees")
        return machine

    def _at(self, path: Path) -> "MachineList":
        from sizer.reading.machines import read_machine_list  # most workloads need no code for tables

        if path not in self._read:
            self._read[path] = read_machine_list(str(path))
        return self._read[path]


class Context(NamedTuple):
    """Where a reader looks up machines, and where it reports faults."""

    catalogues: Catalogues
    problems: Problems
    sites: Sequence[str] = ()  # the workload's, for an entry that names them
