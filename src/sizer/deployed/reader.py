"""What every reader of proposals does, and the keys that they share."""

import json
import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple, Self, get_args

from pydantic import GetPydanticSchema, WithJsonSchema
from pydantic_core.core_schema import no_info_plain_validator_function

from sizer import limits
from sizer.errors import BadValue, Diagnostic, bad_input, unknown
from sizer.model.failure import Placement
from sizer.model.fleet import Autoscaler, Machines
from sizer.model.policy import HighAvailability
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal, Reference, ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import DataFolders, Service
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.reading import files
from sizer.reading.catalogues import Catalogues
from sizer.reading.nodes import Node
from sizer.reading.validation import OptionalText, Problems, Scalar, Spec, one_of, text_of, whole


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


class Sources(NamedTuple):
    """All the files that are open, and the folders that hold data about them."""

    readers: Sequence["Reader"]
    folders: DataFolders


class Reader:
    """One kind of source. An instance has one file open, whose `name` it has; `warnings` are about that whole file."""

    SPEC: ClassVar[type[Spec]]  # the form of a role's entry under `proposed:`
    KEY: ClassVar[str] = ""  # the key there that holds an address in such a file; empty if it has no addresses
    name: str
    warnings: Sequence[Diagnostic] = ()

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


_KEYS_OF_A_ROLE = frozenset((
    "nodes", "vcpu", "memory", "memory_mib", "disk", "disk_gb", "machine", "settings", "zones", "ha", "autoscale",
    "terraform", "kubernetes", "attributes", "container", "count", "helm",
))  # fmt: skip


def _plain(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"[\w ./%-]+", value) else "..."


def role_entries(node: Node, label: str, profile: Profile, problems: Problems) -> Iterator[tuple[Role, Node]]:
    """The entries of a mapping whose keys are roles. A role's own keys, written without it, are one fault."""
    entries = problems.mapping(node, label)
    if strays := [(name, entry) for name, entry in entries if name not in profile.roles and name in _KEYS_OF_A_ROLE]:
        written = ", ".join(f"{name}: {_plain(entry.value)}" for name, entry in strays)
        role, *others = profile.roles
        advice = f"write {label}: {{{role}: {{{written}}}}}" + (f", or name {' or '.join(others)}" if others else "")
        problems.add(strays[0][1].key_place, f"`{strays[0][0]}` belongs under a role's name", advice)
    for name, entry in entries:
        if name in profile.roles:
            yield profile.roles[name], entry
        elif name not in _KEYS_OF_A_ROLE:
            problems.add(entry.key_place, unknown(f"role of {profile.name}", name, profile.roles))


def _placement(value: Any) -> Placement:
    if isinstance(value, list) or value == {}:
        raise BadValue("write how many zones there are, or the nodes in each, as in {a: 2, b: 2}")
    if isinstance(value, dict):
        return Placement.of({zone: parse.count(text_of(nodes)) for zone, nodes in value.items()})
    return Placement(int(parse.positive(parse.count(text_of(value)))))


def placement_fault(placement: Placement | None, nodes: int) -> BadValue | None:
    if placement and placement.counts and (placed := sum(placement.counts.values())) != nodes:
        return BadValue(f"zones: they have {placed:,} nodes, and the fleet has {nodes:,}", "make them agree")
    return None


def _target(text: str) -> Number:
    if not 0 < (target := parse.share(text)) <= _HIGHEST_TARGET:
        raise BadValue(f"{text} is out of range", "write a share above 0%, such as 50%")
    return target


class AutoscalerSpec(Spec):
    """The last two keys are in sizer's own output."""

    min_nodes: Annotated[int, whole(0)]
    target_utilization: Annotated[Number, Scalar(_target)]
    max_nodes: Annotated[int | None, whole(0)] = None
    average_nodes: OptionalText = None


def read_autoscaler(
    spec: AutoscalerSpec | None, nodes: int | None, zones: Placement | None, node: Node, problems: Problems
) -> Autoscaler | None:
    """`nodes` and `zones` are those that stand beside it."""
    if spec is None:
        return None
    if nodes is not None and spec.min_nodes > nodes:
        message = f"min_nodes: {spec.min_nodes:,} is above the maximum of {nodes:,}"
        problems.add(node.at("autoscale", "min_nodes").place, message, "lower it, or raise `nodes`")
    if spec.max_nodes not in (None, nodes):
        problems.add(node.at("autoscale", "max_nodes").place, "max_nodes: `nodes` is the maximum", "make them agree")
    if zones and zones.counts:
        problems.add(
            node.at("zones").place, "zones: an autoscaler changes the counts", "write how many zones there are"
        )
    return Autoscaler(spec.min_nodes, spec.target_utilization)


_HIGHEST_TARGET = 10  # Kubernetes allows more than a pod's request
_COUNT = {"type": ["integer", "string"]}
Zones = Annotated[
    Placement | None,
    # PlainValidator would describe Placement too, and pydantic 2.7 loses that definition in a later JSON Schema.
    GetPydanticSchema(lambda *_: no_info_plain_validator_function(_placement)),
    WithJsonSchema({"anyOf": [_COUNT, {"type": "object", "additionalProperties": _COUNT}]}),
]
Ha = Annotated[HighAvailability | None, one_of(*get_args(HighAvailability))]
