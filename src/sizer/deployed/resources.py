"""What the readers of Terraform plans and of manifests share: each role is found by its address."""

from collections.abc import Hashable, Sequence
from functools import partial

from sizer.deployed.kubernetes import mapped
from sizer.deployed.kubernetes.cluster import BUILT_IN, Cluster
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.mappings.attributes import Resource, UnknownValue
from sizer.deployed.mappings.fleet import FleetReader
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.inventory import Instance, Inventory
from sizer.deployed.mappings.types import ResourceType, ResourceTypes, ZoneSource, read_resource_types
from sizer.deployed.source import Reader, Sources
from sizer.errors import BadValue, Diagnostics
from sizer.model.proposal import ResourceReference, ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import DataFolders, Service
from sizer.reading.catalogues import Context


class ResourceReader(Reader):
    """`cluster` has the resources of all the files, since an autoscaler needn't be in its target's."""

    cluster: Cluster
    groups_read: dict[tuple[str, str], list[Group]]  # by service and role

    def load(self, types: ResourceTypes) -> None:
        """Get ready for questions, now that the types are known."""
        raise NotImplementedError

    def of_type(self, type: str) -> Sequence[Resource]:
        raise NotImplementedError

    def at_address(self, address: str) -> Sequence[Resource]:
        raise NotImplementedError

    def matching(self, address: str) -> Sequence[Resource]:
        """An object whose pods another has taken over is found as that one."""
        return [*map(self.cluster.inventory.stand_in, self.at_address(address))]

    @classmethod
    def prepare(cls, sources: Sources) -> None:
        readers = [reader for reader in sources.readers if isinstance(reader, ResourceReader)]
        if not any(hasattr(reader, "cluster") for reader in readers):
            types = read_resource_types(sources.folders, BUILT_IN)
            for reader in readers:
                reader.load(types)
            connect(readers, types, sources.folders)

    def counted(self, service: Service, role: str) -> Sequence[Hashable]:
        entry = service.proposed.get(role)
        return self.matching(entry.address) if isinstance(entry, ResourceReference) and entry.key == self.KEY else ()

    def groups(self, reference: ResourceReference, diagnostics: Diagnostics) -> list[Group]:
        inventory, resources = self.cluster.inventory, self.matching(reference.address)
        kind = _with_own_paths(inventory.kind_of(resources[0]), resources[0].type, reference)
        instances = [Instance(resource, kind, inventory, diagnostics) for resource in resources]
        if mapped.runs_pods(kind):
            return [Pods(instance, self.cluster, reference.container) for instance in instances]
        return [*map(Group, instances)]

    def read(self, service: Service, role: Role, context: Context) -> ServiceProposal:
        reference, diagnostics = service.proposed[role.name], Diagnostics()
        assert isinstance(reference, ResourceReference)
        find = partial(context.catalogues.find, machines=service.machines.get(role.name))
        try:
            groups = self.groups_read[service.name, role.name] = self.groups(reference, diagnostics)
            proposal = FleetReader(service, role, reference, groups, diagnostics).proposal(find)
        except BadValue as error:
            context.problems.add(reference.place, error)
            return ServiceProposal({})
        except UnknownValue as doubt:
            context.problems.add(
                reference.place, f"{reference.address}: {doubt}", "set it from values that are known when planning"
            )
            return ServiceProposal({})
        return ServiceProposal(
            {role.name: proposal},
            warnings=[warning._replace(role=role.name) for warning in diagnostics.warnings],
            notes=[note._replace(role=role.name) for note in diagnostics.notes],
        )


def connect(readers: Sequence[ResourceReader], types: ResourceTypes, folders: DataFolders) -> None:
    inventory = Inventory(types, lambda type: [found for reader in readers for found in reader.of_type(type)])
    cluster = Cluster(inventory, folders)
    for reader in readers:
        reader.cluster, reader.groups_read = cluster, {}


def _with_own_paths(known: ResourceType | None, type: str, reference: ResourceReference) -> ResourceType:
    """The type, with the paths that the workload gives in place of its."""
    if known and known.refuse:
        raise BadValue(f"{reference.address}: {known.refuse}")
    own: dict[str, object] = {key: [path] for key, path in reference.attributes.items()}
    if own.pop("zone", None):
        own["zones"] = [ZoneSource.model_construct(names=reference.attributes["zone"])]
    if "machine" in own:
        own = {"vcpu": [], "memory_mib": [], "memory_bytes": [], "containers": None} | own
    elif "vcpu" in own or "memory_mib" in own:
        own |= {"containers": None, "memory_bytes": [], "machine": []}
    if own.keys() & {"machine", "vcpu", "memory_mib"}:
        own |= {"sidecars": None, "whole_pod": None, "env": [], "vcpu_limit": [], "memory_limit": []}
        own |= {"links": [], "options": None, "default_machine": None}
    if "nodes" in own:
        own |= {"ceiling": [], "only_if": {}, "per_zone": False, "no_count": None}
    kind = (known or ResourceType()).model_copy(update=own)
    has_paths = kind.vcpu and (kind.memory_mib or kind.memory_bytes)
    if has_paths or kind.pod_template or kind.machine or kind.links or kind.options:
        return kind
    if not reference.stated.has_size:
        advice = "give `attributes: {vcpu: PATH, memory_mib: PATH}` or `attributes: {machine: PATH}`"
        raise BadValue(
            f"sizer doesn't know where {type} keeps its size", f"{advice}, or state `machine` beside the address"
        )
    return kind.model_copy(update={"vcpu": []})
