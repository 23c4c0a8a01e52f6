"""What the readers of Terraform plans and of manifests share."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import ClassVar

from sizer.errors import Place
from sizer.model.proposal import ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.proposals.reader import Context, Reader, Sources
from sizer.proposals.resources.fleet import FleetReader
from sizer.proposals.resources.inventory import Inventory
from sizer.proposals.resources.reference import ResourceReference
from sizer.proposals.resources.resource import Resource
from sizer.proposals.resources.types import ResourceTypes, read_resource_types


class ResourceReader(Reader):
    """A file of resources, in which each role is found by its address."""

    WRITTEN_BY: ClassVar[str]
    inventory: Inventory

    def matching(self, address: str) -> Sequence[Resource]:
        raise NotImplementedError

    def of_type(self, type: str) -> Sequence[Resource]:
        raise NotImplementedError

    def load(self, types: ResourceTypes) -> None:
        """Get ready for questions, now that the types are known."""

    @classmethod
    def prepare(cls, sources: Sources) -> None:
        """One inventory serves all the files, since an autoscaler needn't be in its target's."""
        readers = [reader for reader in sources.readers if isinstance(reader, ResourceReader)]
        if any(hasattr(reader, "inventory") for reader in readers):
            return
        types = read_resource_types(sources.folders)
        inventory = Inventory(types, lambda type: [found for reader in readers for found in reader.of_type(type)])
        for reader in readers:
            reader.load(types)
            reader.inventory = inventory

    def counted(self, service: Service, role: str) -> Sequence[Hashable]:
        entry = service.proposed.get(role)
        return self.matching(entry.address) if isinstance(entry, ResourceReference) and entry.key == self.KEY else ()

    def read(self, service: Service, role: Role, context: Context) -> ServiceProposal:
        reference = service.proposed[role.name]
        assert isinstance(reference, ResourceReference)
        reader = FleetReader(service, role, reference, self.inventory)
        find = partial(context.catalogues.find, machines=service.machines.get(role.name))
        try:
            proposal = reader.read(self.matching(reference.address), find)
        except ValueError as error:
            context.problems.add(reference.place, str(error))
            return ServiceProposal({})
        except (AttributeError, KeyError, TypeError):
            context.problems.add(Place(self.name), f"{reference.address} isn't as {self.WRITTEN_BY} writes a resource")
            return ServiceProposal({})

        findings = reader.findings
        return ServiceProposal(
            {role.name: proposal},
            warnings=[(role.name, warning) for warning in findings.warnings],
            notes=[(role.name, note) for note in findings.notes],
        )
