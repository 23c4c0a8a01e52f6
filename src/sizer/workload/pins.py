"""What a workload fixes of a role's fleet."""

from sizer.model.failure import failure_of
from sizer.model.fleet import Pin
from sizer.model.machine import Machines
from sizer.model.policy import Policy
from sizer.model.role import Role
from sizer.proposals.reader import Context
from sizer.reading.nodes import Node
from sizer.workload.spec import PinSpec


def read_pin(node: Node, role: Role, *, policy: Policy, machines: Machines | None, context: Context) -> Pin:
    catalogues, problems = context
    if not (spec := problems.validate(PinSpec, node, role.name)):
        return Pin()
    if spec.nodes and (fault := failure_of(role, policy).pin_fault(role.name, spec.nodes)):
        problems.add(node.at("nodes").place, f"nodes: {fault}")
    machine = catalogues.read_machine(node, machines, problems, vcpu=spec.vcpu, memory=spec.memory)
    return Pin(nodes=spec.nodes, vcpu=spec.vcpu, memory=spec.memory, machine=machine)
