"""The reader of Terraform plans."""

from collections.abc import Collection
from functools import partial
from typing import Self

from sizer.errors import Place
from sizer.model.machine import Machines
from sizer.model.proposal import Proposal, ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import Service, Workload
from sizer.proposals.reader import Context, ProposalFile, Reader
from sizer.proposals.terraform.plan import TerraformPlan
from sizer.proposals.terraform.recognising import read_plan
from sizer.proposals.terraform.reference import Resource, ResourceSpec, read_reference
from sizer.proposals.terraform.resource_types import ResourceType, read_resource_types
from sizer.proposals.terraform.resources import read_resource
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.results.plan import Remark


class TerraformReader(Reader):
    """`counted_by` has the role that last counted each instance, over all the workloads."""

    SPEC = ResourceSpec
    KEYS = ("terraform", "attributes")

    def __init__(self, plan: TerraformPlan) -> None:
        self.plan = plan
        self.counted_by: dict[str, str] = {}

    @classmethod
    def read_entry(cls, node: Node, role: Role, machines: Machines | None, context: Context) -> Resource | None:
        return read_reference(node, role, context.problems)

    @classmethod
    def open(cls, file: ProposalFile, services: Collection[str], problems: Problems) -> Self | None:
        plan = read_plan(file)
        return cls(plan) if plan else None

    def propose(self, workload: Workload, services: list[Service], context: Context) -> dict[str, ServiceProposal]:
        if not any(isinstance(entry, Resource) for service in services for entry in service.proposed.values()):
            message = f"nothing proposed refers to {self.plan.file}; write `proposed: {{ROLE: {{terraform: ADDRESS}}}}`"
            context.problems.add(Place(workload.path), message)
        types = read_resource_types(workload.library)
        return {service.name: self._service(service, types, context) for service in services}

    def _service(self, service: Service, types: dict[str, ResourceType], context: Context) -> ServiceProposal:
        roles, warnings, notes = {}, [], []
        if self.plan.data.get("complete") is False:
            warnings.append(Remark("partial-plan", "the plan is partial, as with -target; it may lack changes"))
        for role, entry in service.proposed.items():
            if isinstance(entry, Proposal):
                roles[role] = entry
                notes.append(Remark("not-in-plan", f"{role} is judged as the workload proposes it, not from the plan"))
            if not isinstance(entry, Resource):
                continue
            find = partial(context.catalogues.find, machines=service.machines.get(role))
            try:
                roles[role], addresses = read_resource(entry, service.profile.roles[role], self.plan, types, find)
            except ValueError as error:
                context.problems.add(entry.place, str(error))
                continue
            except (AttributeError, KeyError, TypeError):
                context.problems.add(Place(self.plan.file), f"{entry.address} isn't as Terraform writes a resource")
                continue
            if other := next(filter(None, map(self.counted_by.get, addresses)), None):
                message = f"{role} and {other} both count {entry.address}, and each is judged as if it had all of it"
                warnings.append(Remark("shared-resource", message))
            self.counted_by |= dict.fromkeys(addresses, f"{service.name}.{role}")
        return ServiceProposal(roles, warnings, notes)
