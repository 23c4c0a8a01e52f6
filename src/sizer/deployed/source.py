"""A file given to `--against`, and what each kind of such file tells about a role."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from sizer import limits
from sizer.errors import BadValue, Diagnostic, bad_input
from sizer.model.proposal import AddressKey, Proposal
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.reading import files
from sizer.reading.catalogues import Context

if TYPE_CHECKING:
    from sizer.deployed.mappings.group import Group


class ProposalFile:
    """The text of a file given to `--against`, before its kind is known."""

    def __init__(self, path: str) -> None:
        self.name = files.display_name(path)
        data = files.read_bytes(path, limits.TERRAFORM_PLAN_BYTES)
        self.is_archive = data.startswith(b"PK\x03\x04")
        self.text = "" if self.is_archive else files.decode(data, self.name)

    @cached_property
    def json(self) -> dict[str, Any] | json.JSONDecodeError | None:
        """The file as a JSON object, or None if it doesn't start as one. Numbers stay text, to be read exactly."""
        if not self.text.lstrip().startswith("{"):
            return None
        try:
            return dict(json.loads(self.text, parse_int=str, parse_float=str, parse_constant=str))
        except RecursionError:
            raise bad_input(self.name, "the JSON is nested too deeply") from None
        except json.JSONDecodeError as error:
            return error


class RoleReading(NamedTuple):
    """What was read for one role. `objects` are the resources that make up its fleet, where it has an address."""

    proposal: Proposal | None = None
    objects: "Sequence[Group]" = ()
    warnings: Sequence[Diagnostic] = ()
    notes: Sequence[Diagnostic] = ()


class Source(ABC):
    """An open file that may have some roles' fleets. `warnings` are about the whole file.

    `key` is the key under `proposed:` that holds an address in it. A file of sizes has none.
    """

    name: str
    key: AddressKey | None = None
    warnings: Sequence[Diagnostic] = ()

    @abstractmethod
    def counted(self, service: Service, role: str) -> Sequence[Hashable]:
        """Return the things in the file that make up the role's fleet. There are none if it doesn't have the role."""

    @abstractmethod
    def read(self, service: Service, role: Role, context: Context) -> RoleReading:
        """Read a role that the file has. The result has no proposal once the role's faults are reported."""

    @abstractmethod
    def why_absent(self, address: str) -> BadValue:
        """Return the fault of an address that matches nothing in the file."""

    def uncovered(self, counted: Collection[Hashable]) -> list[str]:
        """Return the addresses of the file's workloads that aren't among those counted."""
        return []
