"""What a reader of proposals does. `readers.py` has the table of them."""

import json
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from sizer import limits
from sizer.catalogues.finder import Catalogues
from sizer.errors import bad_input
from sizer.model.machine import Machines
from sizer.model.proposal import Proposal, Reference, ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import Service, Workload
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, Spec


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


class Context(NamedTuple):
    """Where a reader looks up machines, and where it reports faults."""

    catalogues: Catalogues
    problems: Problems


class Reader:
    """One kind of source. An instance has one file open."""

    # The form of a role's entry under `proposed:`, and the keys that mark an entry as this reader's.
    SPEC: ClassVar[type[Spec]]
    KEYS: ClassVar[Sequence[str]] = ()

    @classmethod
    def read_entry(
        cls, node: Node, role: Role, machines: Machines | None, context: Context
    ) -> Proposal | Reference | None:
        """A role's entry under `proposed:`, or None once its faults are reported."""
        raise NotImplementedError

    @classmethod
    def open(cls, file: ProposalFile, services: Collection[str], problems: Problems) -> Self | None:
        """None if the file is of another kind. A near miss is an InputError that says what to pass."""
        raise NotImplementedError

    def propose(self, workload: Workload, services: list[Service], context: Context) -> dict[str, ServiceProposal]:
        """What the file proposes for each of these services of the workload."""
        raise NotImplementedError
