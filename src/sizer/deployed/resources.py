"""What Terraform plans and manifests share: a role is found by its address, and read through its type's mapping."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial

from sizer.codes import AS_DEPLOYED
from sizer.deployed.kubernetes import mapped
from sizer.deployed.kubernetes.cluster import Cluster
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.mappings.attributes import Resource, UnknownValue
from sizer.deployed.mappings.fleet import FleetReader
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.inventory import Instance, Inventory
from sizer.deployed.mappings.types import ResourceType, ResourceTypes, ZoneSource
from sizer.deployed.source import RoleReading, Source
from sizer.errors import BadValue, Diagnostic, Diagnostics
from sizer.model.proposal import AddressKey, ResourceReference
from sizer.model.role import Role
from sizer.model.workload import DataFolders, Service
from sizer.reading.catalogues import Context


class ResourceFile(ABC):
    """The resources of one Terraform plan or one file of manifests. `warnings` are about the whole file."""

    key: AddressKey
    name: str
    warnings: Sequence[Diagnostic] = ()

    @abstractmethod
    def of_type(self, type: str) -> Sequence[Resource]:
        """Return the resources of a Terraform type or a Kubernetes kind."""

    @abstractmethod
    def at_address(self, address: str) -> Sequence[Resource]:
        """Return the resources that an address covers."""

    @abstractmethod
    def why_absent(self, address: str) -> BadValue:
        """Return the fault of an address that covers nothing."""

    def why_ambiguous(self, address: str) -> BadValue | None:
        """Return the fault of an address that covers several resources, where it should name one."""
        return None

    def uncovered(self, counted: Collection[Resource], inventory: Inventory) -> list[str]:
        """Return the addresses of the objects that run pods, and aren't among those counted."""
        return []


def cluster_of(files: Sequence[ResourceFile], types: ResourceTypes, folders: DataFolders) -> Cluster:
    """Join the resources of all the files, since an autoscaler needn't be in the same file as its target."""
    inventory = Inventory(types, lambda type: [resource for file in files for resource in file.of_type(type)])
    return Cluster(inventory, folders)


class ResourceSource(Source):
    """Reads the roles that have an address in one file. `cluster` has the resources of all the files."""

    def __init__(self, file: ResourceFile, cluster: Cluster) -> None:
        self.file, self.cluster = file, cluster
        self.name, self.key, self.warnings = file.name, file.key, file.warnings

    def matching(self, reference: ResourceReference) -> Sequence[Resource]:
        """Return the resources at its addresses. An object whose pods another has taken over is found as that one."""
        found = dict.fromkeys(resource for address in reference.addresses for resource in self.file.at_address(address))
        return [self.cluster.inventory.stand_in(resource) for resource in found]

    def counted(self, service: Service, role: str) -> Sequence[Hashable]:
        entry = service.proposed.get(role)
        return self.matching(entry) if isinstance(entry, ResourceReference) and entry.key == self.key else ()

    def groups(self, reference: ResourceReference, diagnostics: Diagnostics) -> list[Group]:
        """Return a group of nodes for each resource at the reference's address."""
        if absent := [address for address in reference.addresses if not self.file.at_address(address)]:
            raise self.why_absent(absent[0])
        inventory, resources = self.cluster.inventory, self.matching(reference)
        examples = {resource.type: resource for resource in resources}
        kinds = {type: _type_for(reference, type, inventory.kind_of(example)) for type, example in examples.items()}
        instances = [Instance(resource, kinds[resource.type], inventory, diagnostics) for resource in resources]
        return [
            Pods(instance, self.cluster, reference.container) if mapped.runs_pods(instance.kind) else Group(instance)
            for instance in instances
        ]

    def read(self, service: Service, role: Role, context: Context) -> RoleReading:
        reference = service.proposed[role.name]
        assert isinstance(reference, ResourceReference)
        if fault := self.file.why_ambiguous(reference.addresses[0]):
            context.problems.add(reference.place, fault)
            return RoleReading()
        takeovers = [Diagnostic(AS_DEPLOYED, text) for text in self._takeovers(reference.addresses[0])]
        diagnostics = Diagnostics()
        find_machine = partial(context.catalogues.find, machines=service.machines.get(role.name))
        try:
            groups = self.groups(reference, diagnostics)
            proposal = FleetReader(service, role, reference, groups, diagnostics).proposal(find_machine)
        except BadValue as error:
            context.problems.add(reference.place, error)
        except UnknownValue as doubt:
            advice = "set it from values that are known when planning"
            context.problems.add(reference.place, f"{reference.address}: {doubt}", advice)
        else:
            return RoleReading(proposal, groups, diagnostics.warnings, [*takeovers, *diagnostics.notes])
        return RoleReading(notes=takeovers)

    def _takeovers(self, address: str) -> Iterator[str]:
        for named in self.file.at_address(address):
            judged = self.cluster.inventory.stand_in(named)
            if judged.origin is not named.origin:
                yield f"{judged.address} replaces the pods of {address}, and is judged"

    def why_absent(self, address: str) -> BadValue:
        return self.file.why_absent(address)

    def uncovered(self, counted: Collection[Hashable]) -> list[str]:
        resources = [resource for resource in counted if isinstance(resource, Resource)]
        return self.file.uncovered(resources, self.cluster.inventory)


def cluster_in(sources: Sequence[Source]) -> Cluster | None:
    """Return the cluster that these sources share, or None if all are files of sizes."""
    return next((source.cluster for source in sources if isinstance(source, ResourceSource)), None)


def _type_for(reference: ResourceReference, name: str, mapping: ResourceType | None) -> ResourceType:
    """Return the mapping of a resource's type, with any paths that the workload gives in place of its own."""
    if mapping and mapping.refuse:
        raise BadValue(f"{reference.address}: {mapping.refuse}")
    kind = (mapping or ResourceType()).model_copy(update=_replaced_keys(reference.attributes))
    has_size_paths = kind.vcpu and (kind.memory_mib or kind.memory_bytes)
    if has_size_paths or kind.pod_template or kind.machine or kind.links or kind.options:
        return kind
    if not reference.stated.has_size:
        advice = "give `attributes: {vcpu: PATH, memory_mib: PATH}` or `attributes: {machine: PATH}`"
        cause = f"sizer doesn't know where {name} keeps its size"
        raise BadValue(cause, f"{advice}, or state `machine` beside the address")
    return kind.model_copy(update={"vcpu": []})


def _replaced_keys(attributes: Mapping[str, str]) -> dict[str, object]:
    """Return the keys of a mapping that a workload's `attributes` replace.

    A path for the size or the count also clears the mapping's other ways to find that.
    """
    keys: dict[str, object] = {key: [path] for key, path in attributes.items() if key != "zone"}
    if "zone" in attributes:
        keys["zones"] = [ZoneSource.model_construct(names=attributes["zone"])]
    if "machine" in attributes:
        keys = {"vcpu": [], "memory_mib": []} | keys
    elif attributes.keys() & {"vcpu", "memory_mib"}:
        keys["machine"] = []
    if attributes.keys() & {"machine", "vcpu", "memory_mib"}:
        keys |= {"memory_bytes": [], "containers": None, "sidecars": None, "whole_pod": None, "env": []}
        keys |= {"vcpu_limit": [], "memory_limit": [], "links": [], "options": None, "default_machine": None}
    if "nodes" in attributes:
        keys |= {"ceiling": [], "desired": [], "only_if": {}, "per_zone": False, "no_count": None}
    return keys
