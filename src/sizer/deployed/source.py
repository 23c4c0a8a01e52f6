"""What every reader of proposals does, and the keys that they share."""

import json
from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from sizer import limits
from sizer.errors import BadValue, Diagnostic, bad_input
from sizer.model.proposal import ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import DataFolders, Service
from sizer.reading import files
from sizer.reading.catalogues import Context
from sizer.reading.validation import Problems


class ProposalFile:
    """A file given to `--against`, before anyone knows its kind."""

    def __init__(self, path: str) -> None:
        self.name = files.display_name(path)
        data = files.read_bytes(path, limits.TERRAFORM_PLAN_BYTES)
        self.is_archive = data.startswith(b"PK\x03\x04")
        self.text = "" if self.is_archive else files.decode(data, self.name)

    @cached_property
    def json(self) -> dict[str, Any] | json.JSONDecodeError | None:
        """None if it doesn't start as a JSON object. Numbers stay text, as in YAML, and are read exactly later."""
        if not self.text.lstrip().startswith("{"):
            return None
        try:
            return dict(json.loads(self.text, parse_int=str, parse_float=str, parse_constant=str))
        except RecursionError:
            raise bad_input(self.name, "the JSON is nested too deeply") from None
        except json.JSONDecodeError as error:
            return error


class Sources(NamedTuple):
    """All the files that are open, and the folders that hold data about them."""

    readers: Sequence["Reader"]
    folders: DataFolders


class Reader:
    """One kind of source. An instance has one file open, whose `name` it has; `warnings` are about that whole file."""

    KEY: ClassVar[str] = ""  # the key there that holds an address in such a file; empty if it has no addresses
    name: str
    warnings: Sequence[Diagnostic] = ()

    @classmethod
    def open(cls, file: ProposalFile, services: Collection[str], problems: Problems) -> Self | None:
        """None if the file is of another kind. A near miss is an InputError that says what to pass."""
        raise NotImplementedError

    @classmethod
    def prepare(cls, sources: Sources) -> None:
        """Called once every file is open, before any is asked about a role."""

    def check_roles(self, service: Service, problems: Problems) -> None:
        """Report any role that the file gives this service, and its profile lacks."""

    def counted(self, service: Service, role: str) -> Sequence[Hashable]:
        """The things in the file that make up the role's fleet; none if the file doesn't have the role."""
        raise NotImplementedError

    def read(self, service: Service, role: Role, context: Context) -> ServiceProposal:
        """A role that the file has. It is left out once its faults are reported."""
        raise NotImplementedError

    def uncovered(self, counted: Collection[Hashable]) -> list[str]:
        """The workloads in the file that aren't among those which some role counts."""
        return []

    def why_absent(self, address: str) -> BadValue:
        raise NotImplementedError
