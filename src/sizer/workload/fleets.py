"""What a file says about a role's fleet: pins and proposals."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sizer.errors import unknown
from sizer.profile.model import Output, Profile, Role
from sizer.quantity import display
from sizer.quantity.units import GB, Number
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.workload.machines import MachineReader
from sizer.workload.model import Fleet, Machine, Machines, Pin, Policy, Proposal, Resource
from sizer.workload.spec import PinSpec, ResourceSpec, SizeSpec


def role_entries(node: Node, label: str, profile: Profile, problems: Problems) -> Iterator[tuple[Role, Node]]:
    for name, entry in problems.mapping(node, label):
        if name in profile.roles:
            yield profile.roles[name], entry
        else:
            problems.add(entry.key_place, unknown(f"role of {profile.name}", name, profile.roles))


def read_pin(node: Node, role: Role, policy: Policy | None, machines: Machines | None, reader: MachineReader) -> Pin:
    if not (spec := reader.problems.validate(PinSpec, node, role.name)):
        return Pin()
    place = node.at("nodes").place
    if spec.nodes and role.singleton and spec.nodes != 1:
        reader.problems.add(place, f"nodes: {role.name} is always one node; delete the pin")
    elif spec.nodes and policy and not role.singleton and spec.nodes % policy.zones:
        above = -(-spec.nodes // policy.zones) * policy.zones
        reader.problems.add(place, f"nodes: {spec.nodes} is no multiple of the {policy.zones} zones; write {above}")
    return Pin(spec.nodes, spec.vcpu, spec.memory, _machine(node, spec.vcpu, spec.memory, machines, reader))


def read_proposed(
    node: Node, role: Role, machines: Machines | None, reader: MachineReader
) -> Proposal | Resource | None:
    if not (isinstance(node.value, dict) and {"terraform", "attributes"} & node.value.keys()):
        return read_size(node, role, machines, reader)
    from sizer.proposals.addresses import read_address, read_attribute_path

    problems = reader.problems
    if not (spec := problems.validate(ResourceSpec, node, role.name)):
        return None
    problems.read(read_address, node.at("terraform"), "terraform")
    attributes = spec.attributes.model_dump(exclude_unset=True, exclude={"settings"}) if spec.attributes else {}
    settings = spec.attributes.settings if spec.attributes else {}
    for key in attributes:
        problems.read(read_attribute_path, node.at("attributes", key), key)
    bound = [setting.name for setting in role.settings if setting.input]
    for key, entry in node.at("attributes", "settings").entries():
        problems.read(read_attribute_path, entry, key)
        if key not in bound:
            problems.add(entry.key_place, unknown("setting that changes capacity", key, bound))
    return Resource(spec.terraform, spec.count == "ceiling", attributes, settings, node.at("terraform").place)


def read_size(node: Node, role: Role, machines: Machines | None, reader: MachineReader) -> Proposal | None:
    if not (spec := reader.problems.validate(SizeSpec, node, role.name)):
        return None
    memory = spec.memory or spec.memory_mib
    machine = _machine(node, spec.vcpu, memory, machines, reader)
    disk = spec.disk if spec.disk_gb is None else spec.disk_gb * GB
    deployed = {}
    settings = {setting.name: setting for setting in role.settings}
    for name, entry in node.at("settings").entries():
        if name not in settings:
            reader.problems.add(entry.key_place, unknown("setting", name, settings))
        elif (setting := settings[name]).input:
            deployed[setting.input.name] = reader.problems.read(partial(read_setting, setting), entry, name)
    if machine:
        return Proposal(Fleet(spec.nodes, machine.vcpu, machine.memory, machine, disk), deployed, node.key_place)
    return Proposal(Fleet(spec.nodes, spec.vcpu or 0, memory or 0, None, disk), deployed, node.key_place)


def read_setting(setting: Output, text: str) -> Any:
    """The input's value that a deployed setting stands for."""
    assert setting.input is not None
    return setting.input.read_one(text if text.endswith(setting.unit) else f"{text} {setting.unit}")


def _machine(
    node: Node, vcpu: Number | None, memory: Number | None, machines: Machines | None, reader: MachineReader
) -> Machine | None:
    if node.at("machine").value is None or not (machine := reader.named(node.at("machine"), machines)):
        return None
    if vcpu not in (None, machine.vcpu) or memory not in (None, machine.memory):
        size = f"{display.digits(machine.vcpu)} vCPU and {display.memory(machine.memory)}"
        reader.problems.add(node.at("machine").place, f"{machine.name} has {size}; delete the size that disagrees")
    return machine
