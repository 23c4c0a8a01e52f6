"""Pairing each service with what is proposed for it. Whatever would let a gate pass by accident is refused."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sizer.engine.checking import Offered
from sizer.errors import Place, unknown
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.results.plan import Remark
from sizer.workload.fleets import read_size, role_entries
from sizer.workload.machines import MachineReader
from sizer.workload.model import Proposal, Resource, Service, Workload

if TYPE_CHECKING:
    from sizer.proposals.terraform_plan import TerraformPlan

Offers = dict[str, Offered]
_NEEDS_PLAN = "is proposed as a Terraform resource; pass --against with the output of `terraform show -json`"


def gather(
    workloads: Sequence[Workload], against: str | None, only: Collection[str] = (), *, required: bool = True
) -> list[tuple[Workload, Offers]]:
    problems = Problems()
    known = [name for workload in workloads for name in workload.services]
    for name in only:
        if name not in known:
            problems.add(Place("--only"), unknown("service", name, known))
    document = None
    if against is not None:
        from sizer.proposals.documents import read_against

        document = read_against(against, known)
    for name, entry in document.entries() if isinstance(document, Node) else ():
        if name not in known:
            problems.add(entry.key_place, unknown("service", name, known))
    gathered = []
    counted_by: dict[str, str] = {}
    for workload in workloads:
        services = [each for each in workload.services.values() if not only or each.name in only]
        reader = MachineReader(workload.library, Path(), problems)
        before = len(problems)
        if document is None:
            offers = {each.name: _written(each, problems if required else None) for each in services}
        elif isinstance(document, Node):
            offers = {each.name: _listed(each, document.at(each.name), reader) for each in services}
        else:
            offers = _planned(workload, services, document, reader, counted_by)
        if offers and required and len(problems) == before and not any(each.roles for each in offers.values()):
            advice = f"{against} has no role of it" if against else "add `proposed:` to a service, or pass --against"
            problems.add(Place(workload.path), f"nothing is proposed, so there is nothing to check; {advice}")
        if offers:
            gathered.append((workload, offers))
    problems.raise_any()
    return gathered


def _written(service: Service, problems: Problems | None) -> Offered:
    for role, each in service.proposed.items():
        if isinstance(each, Resource):
            if problems is None:
                return Offered({}, notes=[Remark("proposal-unread", f"{role} {_NEEDS_PLAN}")])
            problems.add(each.place, f"{role} {_NEEDS_PLAN}")
    return Offered({role: each for role, each in service.proposed.items() if isinstance(each, Proposal)})


def _listed(service: Service, node: Node, reader: MachineReader) -> Offered:
    entries = role_entries(node, service.name, service.profile, reader.problems)
    sizes = {role.name: read_size(entry, role, service.machines.get(role.name), reader) for role, entry in entries}
    return Offered({role: each for role, each in sizes.items() if each})


def _planned(
    workload: Workload,
    services: list[Service],
    plan: "TerraformPlan",
    reader: MachineReader,
    counted_by: dict[str, str],
) -> Offers:
    from sizer.proposals.resource_types import read_resource_types
    from sizer.proposals.resources import read_resource

    if services and not any(isinstance(each, Resource) for s in services for each in s.proposed.values()):
        message = f"nothing proposed refers to {plan.file}; write `proposed: {{ROLE: {{terraform: ADDRESS}}}}`"
        reader.problems.add(Place(workload.path), message)
    types = read_resource_types(workload.library)
    offers = {}
    for service in services:
        roles, warnings, notes = {}, [], []
        if plan.data.get("complete") is False:
            warnings.append(Remark("partial-plan", "the plan is partial, as with -target; it may lack changes"))
        for role, each in service.proposed.items():
            if isinstance(each, Proposal):
                roles[role] = each
                notes.append(Remark("not-in-plan", f"{role} is judged as the workload proposes it, not from the plan"))
                continue
            machines = service.machines.get(role)
            find = partial(reader.catalogues.find, own=machines.catalogue if machines else None)
            try:
                roles[role], addresses = read_resource(each, service.profile.roles[role], plan, types, find)
            except ValueError as error:
                reader.problems.add(each.place, str(error))
                continue
            except (AttributeError, KeyError, TypeError):
                reader.problems.add(Place(plan.file), f"{each.address} isn't as Terraform writes a resource")
                continue
            if other := next((counted_by[address] for address in addresses if address in counted_by), None):
                message = f"{role} and {other} both count {each.address}, and each is judged as if it had all of it"
                warnings.append(Remark("shared-resource", message))
            counted_by |= dict.fromkeys(addresses, f"{service.name}.{role}")
        offers[service.name] = Offered(roles, warnings, notes)
    return offers
