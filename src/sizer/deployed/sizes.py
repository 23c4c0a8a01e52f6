"""Proposals that state their sizes: in a workload, in a file of their own, or as sizer's own output."""

from collections.abc import Collection, Hashable, Sequence
from typing import Annotated, Self

from pydantic import model_validator

from sizer import limits
from sizer.deployed.reader import (
    AutoscalerSpec,
    Context,
    Ha,
    ProposalFile,
    Reader,
    Zones,
    placement_fault,
    read_autoscaler,
    role_entries,
)
from sizer.errors import BadValue, bad_input, unknown
from sizer.formula.scope import Value
from sizer.model.fleet import Fleet, Machines
from sizer.model.policy import HighAvailability
from sizer.model.proposal import AllowedChanges, AutoscaledRange, Proposal, ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.quantity import parse
from sizer.quantity.units import GB, Number
from sizer.reading.nodes import Node, Spot
from sizer.reading.validation import MEMORY, OptionalText, Problems, Scalar, Spec, Text, whole
from sizer.reading.yaml_text import read_document

_OUTPUT_FIELDS = ("nodes", "vcpu", "memory_mib", "disk_gb", "machine", "settings", "ha", "autoscale")


class SizeSpec(Spec):
    """A proposed fleet. The forms in MiB and GB are those of sizer's own output."""

    nodes: Annotated[int, whole(0)]
    vcpu: Annotated[Number | None, Scalar(parse.vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    memory_mib: Annotated[Number | None, Scalar(parse.mebibytes)] = None
    disk: Annotated[Number | None, Scalar(parse.size, {"type": "string"})] = None
    disk_gb: Annotated[Number | None, Scalar(parse.number)] = None
    machine: OptionalText = None
    settings: dict[Text, Text] = {}
    zones: Zones = None
    ha: Ha = None
    autoscale: AutoscalerSpec | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        for first, second in (("memory", "memory_mib"), ("disk", "disk_gb")):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise BadValue(f"give {first} or {second}, not both")
        return self


class SizesReader(Reader):
    """`sizes` is a document of SERVICE: {ROLE: size}. sizer's own output has `pools` too."""

    SPEC = SizeSpec

    def __init__(self, name: str, sizes: Node, pools: Node) -> None:
        self.name, self.sizes, self.pools = name, sizes, pools

    @classmethod
    def read_entry(cls, node: Node, role: Role, machines: Machines | None, context: Context) -> Proposal | None:
        if not (spec := context.problems.validate(SizeSpec, node, role.name)):
            return None
        memory = spec.memory or spec.memory_mib
        lacking = [key for key, value in (("vcpu", spec.vcpu), ("memory", memory or role.memory_input)) if not value]
        if lacking and not spec.machine:
            cause = f"{role.name}: the proposal lacks {' and '.join(lacking)}"
            context.problems.add(node.place, cause, "give nodes, vcpu and memory, or a machine")
            return None
        machine = context.catalogues.read_machine(node, machines, context.problems, vcpu=spec.vcpu, memory=memory)
        fleet = Fleet(
            nodes=spec.nodes,
            vcpu=machine.vcpu if machine else spec.vcpu or 0,
            memory=machine.memory if machine else memory or 0,
            machine=machine,
            disk=spec.disk if spec.disk_gb is None else spec.disk_gb * GB,
            autoscaler=read_autoscaler(spec.autoscale, spec.nodes, spec.zones, node, context.problems),
        )
        scaler = fleet.autoscaler
        if fault := placement_fault(spec.zones, spec.nodes):
            context.problems.add(node.at("zones").place, fault)
        return Proposal(
            fleet=fleet,
            deployed=_deployed(node.at("settings"), role, context.problems),
            place=node.key_place,
            placement=spec.zones,
            ha=_ha(spec, node, role, context.problems),
            allowed=AllowedChanges(autoscaled=scaler and AutoscaledRange(scaler.min_nodes, fleet.nodes)),
        )

    @classmethod
    def open(cls, file: ProposalFile, services: Collection[str], problems: Problems) -> Self:
        root = _document(file)
        pools = root.holding(())
        if root.has("pools") and "pools" not in services:
            pools, root = root.at("pools"), root.holding(entry for entry in root.entries() if entry[0] != "pools")
        sizes = _sizes(root, services)
        for name, entry in sizes.entries():
            if name not in services:
                problems.add(entry.key_place, unknown("service", name, services))
        return cls(file.name, sizes, pools)

    def check_roles(self, service: Service, problems: Problems) -> None:
        list(role_entries(self.sizes.at(service.name), service.name, service.profile, problems))

    def counted(self, service: Service, role: str) -> Sequence[Hashable]:
        return [(self.name, service.name, role)] if self.sizes.at(service.name).has(role) else []

    def read(self, service: Service, role: Role, context: Context) -> ServiceProposal:
        proposal = self.read_entry(
            self.sizes.at(service.name, role.name), role, service.machines.get(role.name), context
        )
        return ServiceProposal({role.name: proposal} if proposal else {})


def _deployed(settings: Node, role: Role, problems: Problems) -> dict[str, Value]:
    """The inputs that a proposal's settings fix."""
    deployed = {}
    known = {setting.name: setting for setting in role.settings}
    for name, entry in settings.entries():
        if name in role.standby.settings:
            continue
        if name not in known:
            problems.add(entry.key_place, unknown("setting", name, [*known, *role.standby.settings]))
        elif (input := known[name].input) and (value := problems.read(known[name].read_back, entry, name)) is not None:
            deployed[input.name] = value
    return deployed


def _ha(spec: SizeSpec, node: Node, role: Role, problems: Problems) -> HighAvailability | None:
    """The proposal's own, or the one that its settings show."""
    ha = spec.ha
    for name in role.standby.settings.keys() & spec.settings.keys():
        shown = role.standby.read_back(name, spec.settings[name])
        if ha not in (None, shown):
            problems.add(node.at("settings", name).place, f"{name} makes this {shown}, not {ha}", "make them agree")
        ha = shown
    return ha


def _document(file: ProposalFile) -> Node:
    if len(file.text) <= limits.YAML_BYTES:
        problems = Problems()
        root = read_document(file.text, file.name, problems)
        problems.raise_any()
        return root
    if isinstance(file.json, dict):
        return Node(file.json, Spot(file.name))
    raise bad_input(file.name, f"the file is over the limit of {limits.YAML_BYTES // limits.MIB} MiB for YAML")


def _sizes(root: Node, services: Collection[str]) -> Node:
    if not isinstance(root.value, dict) or not root.value:
        forms = "write SERVICE: {ROLE: {nodes, vcpu, memory}}, or pass a Terraform plan's JSON or manifests"
        raise bad_input(root.place, "nothing is proposed here", forms)

    def has_own(key: str) -> bool:
        """Whether the key is one of sizer's own, and no service's name."""
        return root.has(key) and key not in services

    if has_own("format_version"):
        if root.value["format_version"] != str(limits.FORMAT_VERSION):
            raise bad_input(root.at("format_version").place, f"this sizer reads format {limits.FORMAT_VERSION} only")
        root = root.holding((key, node) for key, node in root.entries() if key != "format_version")
    if root.has("services") and has_own("totals") and not root.has("final"):
        return _from_output(root.at("services"), "roles")
    if any(role.at("nodes").value for _, service in root.at("sizing").entries() for _, role in service.entries()):
        return _from_output(root.at("sizing"))
    if has_own("services") or has_own("workloads"):
        raise bad_input(root.place, "this is a workload or a report, not a proposal", "pass plan's JSON or tfvars")
    return root


def _from_output(services: Node, *to_roles: str) -> Node:
    """The sizes in a plan's JSON or tfvars, without the other fields."""

    def size(role: Node) -> Node:
        return role.holding(
            (key, node) for key, node in role.entries() if key in _OUTPUT_FIELDS and node.value is not None
        )

    def roles(service: Node) -> Node:
        return service.holding((name, size(role)) for name, role in service.at(*to_roles).entries())

    return services.holding((name, roles(service)) for name, service in services.entries())
