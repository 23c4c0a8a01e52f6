"""The fleet that a Terraform resource deploys. A fault is a ValueError that names paths, never values."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from sizer.catalogues.finder import HOW_TO_SUPPLY
from sizer.errors import unknown
from sizer.model.fleet import Fleet
from sizer.model.machine import Machine
from sizer.model.proposal import Proposal
from sizer.model.role import Role
from sizer.proposals.terraform.addresses import read_address, read_attribute_path
from sizer.proposals.terraform.plan import Instance, TerraformPlan
from sizer.proposals.terraform.reference import Resource
from sizer.proposals.terraform.resource_types import Link, ResourceType
from sizer.quantity import parse
from sizer.quantity.units import GB, Number, exact

T = TypeVar("T")

# Only a value that looks like a machine type is quoted, in case a path leads to a secret.
_LOOKS_LIKE_A_MACHINE = re.compile(r"[a-z][a-z0-9-]{0,11}\.[a-z0-9-]{1,14}")
_GIVE_PATHS = "give `attributes: {vcpu: PATH, memory_mib: PATH}`, or `attributes: {machine: PATH}`"


def read_resource(
    resource: Resource, role: Role, plan: TerraformPlan, types: dict[str, ResourceType], find: Callable[[str], Machine]
) -> tuple[Proposal, list[str]]:
    """The proposal, and the addresses of the instances that it counts."""
    pattern = read_address(resource.address)
    if not (instances := plan.matching(pattern)):
        alike = [other.address for other in plan.of_type(pattern[-2].name)[:500]] or islice(plan.addresses(), 500)
        message = unknown("address", resource.address, alike, listed=0)
        raise ValueError(f"{message} It matches nothing in {plan.file}; a deleted resource isn't in a plan")
    kind = _with_own_paths(types.get(pattern[-2].name, ResourceType()), resource)
    if not (kind.machine or kind.links or (kind.vcpu and (kind.memory_mib or kind.memory_bytes))):
        raise ValueError(f"sizer doesn't know where {pattern[-2].name} keeps its size; {_GIVE_PATHS}")
    readers = [_InstanceReader(plan, instance, kind, find) for instance in instances]
    nodes = [reader.nodes(resource.at_ceiling) for reader in readers]
    running = [reader for reader, count in zip(readers, nodes, strict=True) if count] or readers
    deployed = [reader.deployed(role, resource.settings) for reader in running]
    if any(settings != deployed[0] for settings in deployed):
        raise ValueError(f"the instances of {resource.address} differ in a setting that changes capacity; name one")
    fleet = _smallest([size for reader in running for size in reader.sizes()])._replace(nodes=sum(nodes))
    shown = {
        role.standby.read_back(name, str(text))
        for reader in running
        for name in role.standby.settings
        for text in reader.values(name)
    }
    ha = "active-standby" if "active-standby" in shown else next(iter(shown), None)
    return Proposal(fleet, deployed[0], resource.place, resource.address, ha=ha), [
        instance.address for instance in instances
    ]


def _with_own_paths(kind: ResourceType, resource: Resource) -> ResourceType:
    own: dict[str, Any] = {key: [path] for key, path in resource.attributes.items()}
    if "machine" in own:
        own = {"vcpu": [], "memory_mib": [], "memory_bytes": [], "links": [], "containers": None} | own
    elif "vcpu" in own or "memory_mib" in own:
        own |= {"containers": None, "memory_bytes": [], "machine": [], "links": []}
    if "nodes" in own:
        own |= {"ceiling": [], "only_if": {}}
    return kind.model_copy(update=own)


def _smallest(sizes: list[Fleet]) -> Fleet:
    """Unlike nodes count as the smallest, in each respect."""
    if len(set(sizes)) == 1:
        return sizes[0]
    vcpu, memory = min(size.vcpu for size in sizes), min(size.memory for size in sizes)
    disk = min((size.disk for size in sizes if size.disk is not None), default=None)
    machines = {size.machine for size in sizes if size.machine}
    return Fleet(nodes=1, vcpu=vcpu, memory=memory, machine=_as_one(machines) if machines else None, disk=disk)


def _as_one(unlike: set[Machine]) -> Machine:
    machines = sorted(unlike, key=lambda machine: (machine.vcpu, machine.memory, machine.name))
    smallest, memory = machines[0], min(machine.memory for machine in machines)
    return Machine(
        name=smallest.name if smallest.memory == memory else " / ".join(machine.name for machine in machines),
        vcpu=smallest.vcpu,
        memory=memory,
        link=min((machine.link for machine in machines if machine.link), default=None),
        architectures=tuple(sorted({name for machine in machines for name in machine.architectures})),
        price=smallest.price if len(machines) == 1 else None,
    )


class _InstanceReader:
    """Reads one instance by its type's paths. `left_to_provider` says that an unset one will be computed."""

    def __init__(
        self, plan: TerraformPlan, instance: Instance, kind: ResourceType, find: Callable[[str], Machine]
    ) -> None:
        self.plan = plan
        self.instance = instance
        self.kind = kind
        self.find_machine = find
        self.left_to_provider = False

    def fault(self, message: str) -> ValueError:
        return ValueError(f"{self.instance.address}: {message}")

    def values(self, path: str, *, defaults: bool = True) -> list[Any]:
        found = self.plan.find(self.instance, read_attribute_path(path))
        if found.unknown or (found.computed and defaults and path in self.kind.defaults):
            raise self.fault(f"{path} is unknown until apply; set it from values that are known when planning")
        self.left_to_provider |= found.computed
        return found.values or ([self.kind.defaults[path]] if defaults and path in self.kind.defaults else [])

    def first(self, paths: list[str], read: Callable[[str], T], within: str = "", *, defaults: bool = True) -> list[T]:
        for path in paths:
            if values := self.values(within + path, defaults=defaults):
                try:
                    return [read(value if isinstance(value, str) else "?") for value in values]
                except ValueError:
                    raise self.fault(f"the value of {within + path} isn't a valid size; check the path") from None
        return []

    def needed(self, values: list[T], paths: list[str]) -> list[T]:
        if not values:
            state = "unset, and so unknown until apply" if self.left_to_provider else "not set"
            raise self.fault(f"{' or '.join(paths) or 'its machine type'} is {state}; set it, or {_GIVE_PATHS}")
        return values

    def nodes(self, at_ceiling: bool) -> int:
        for path, allowed in self.kind.only_if.items():
            if any(value not in allowed for value in self.values(path)):
                raise self.fault(f"{path} is set, so the plan doesn't tell how many nodes of what size will run")
        ceiling = self.kind.ceiling
        if at_ceiling and ceiling:
            return min(self.needed(self.first([path], parse.count), [path])[0] for path in ceiling)
        if not self.kind.nodes:
            return 1
        running = sum(self.needed(self.first(self.kind.nodes, parse.count), self.kind.nodes))
        known = [path for path in ceiling if not self.plan.find(self.instance, read_attribute_path(path)).unknown]
        return min([running, *(most for path in known for most in self.first([path], parse.count, defaults=False))])

    def sizes(self) -> list[Fleet]:
        kind = self.kind
        disk = min((gigabytes * GB for gigabytes in self.first(kind.disk_gb, parse.number)), default=None)
        if not kind.vcpu:
            return [Fleet(1, machine.vcpu, machine.memory, machine=machine, disk=disk) for machine in self.machines()]
        vcpu = self.total(kind.vcpu, parse.vcpu)
        memory = self.total(
            kind.memory_mib or kind.memory_bytes, parse.mebibytes if kind.memory_mib else parse.kubernetes
        )
        return [Fleet(1, vcpu, memory, disk=disk)]

    def total(self, paths: list[str], read: Callable[[str], Number]) -> Number:
        """Summed over the containers, where there are any. One that asks for nothing is sure of nothing."""
        parts = [""]
        if self.kind.containers:
            parts = [f"{self.kind.containers}[{i}]." for i in range(len(self.values(f"{self.kind.containers}[*]")))]
        amounts = [min(found) for part in parts if (found := self.first(paths, read, part))]
        return exact(sum(self.needed([amount for amount in amounts if amount], paths)))

    def machines(self) -> list[Machine]:
        for path in self.kind.machine:
            if names := self.values(path):
                return [self.machine(name, path) for name in names]
        for link in self.kind.links:
            if linked := self.linked(link):
                kind = ResourceType.model_construct(machine=[link.machine])
                readers = (_InstanceReader(self.plan, other, kind, self.find_machine) for other in linked)
                return [machine for reader in readers for machine in reader.machines()]
        return self.needed([], self.kind.machine[:1] if not self.kind.nodes else [])

    def machine(self, name: Any, path: str) -> Machine:
        try:
            return self.find_machine(name if isinstance(name, str) else "?")
        except ValueError as error:
            secret = self.plan.is_sensitive(self.instance, read_attribute_path(path))
            if isinstance(name, str) and _LOOKS_LIKE_A_MACHINE.fullmatch(name) and not secret:
                raise self.fault(str(error)) from None
            raise self.fault(f"no catalogue has the machine type in {path}; {HOW_TO_SUPPLY}") from None

    def linked(self, link: Link) -> list[Instance]:
        within = f"{link.block}." if link.block else ""
        linked: list[Instance] = []
        is_set = False
        for ours, theirs in link.keys.items():
            path = read_attribute_path(within + ours)
            found = self.plan.find(self.instance, path)
            is_set |= bool(found.values or found.unknown)
            if found.values:
                others = self.plan.of_type(link.resource)
                linked = linked or [
                    other
                    for other in others
                    if self.plan.find(other, read_attribute_path(theirs)).values == found.values
                ]
            if found.values or found.unknown:
                linked = linked or self.plan.referenced(self.instance, path, link.resource)
        if is_set and not linked:
            raise self.fault(f"its {link.resource} can't be found in the plan; {_GIVE_PATHS}")
        for ours, theirs in link.versions.items():
            used = self.plan.find(self.instance, read_attribute_path(within + ours)).values
            for other in linked if used and str(used[0]).isdigit() else ():
                planned = self.plan.find(other, read_attribute_path(theirs))
                if planned.values != used and (planned.values or other.entry["values"].get("id")):
                    raise self.fault(f"it stays on an older version of {other.address}, which the plan doesn't show")
        return linked

    def deployed(self, role: Role, own_paths: dict[str, str]) -> dict[str, Any]:
        deployed = {}
        for setting in role.settings:
            if setting.input:
                path = own_paths.get(
                    setting.name, setting.name if setting.name.isidentifier() else f'["{setting.name}"]'
                )
                values = self.first([path], setting.read_back)
                if values or setting.name in own_paths:
                    deployed[setting.input.name] = self.needed(values, [path])[0]
        return deployed
