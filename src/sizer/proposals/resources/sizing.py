"""The nodes that a resource runs: their vCPU, memory and disk."""

from collections.abc import Callable

from sizer.errors import unknown
from sizer.model.fleet import Fleet
from sizer.model.machine import Machine
from sizer.proposals.resources.attributes import Attributes, Unshown
from sizer.proposals.resources.instance import Instance
from sizer.proposals.resources.machines import MachineReader, UnlistedMachine, usable_vcpu
from sizer.proposals.resources.reference import ResourceReference
from sizer.proposals.resources.templates import Template
from sizer.quantity import display, parse
from sizer.quantity.units import GB, MIB, Number, exact

_STATE_A_SIZE = "state `machine`, or `vcpu` and `memory`, beside the address"


class SizeReader:
    """Reads one instance's nodes, and fills in what the file can't show from what the workload states."""

    def __init__(self, instance: Instance, reference: ResourceReference) -> None:
        self.instance = instance
        self.kind = instance.kind
        self.attributes = instance.attributes
        self.findings = instance.findings
        self.container = reference.container
        self.stated = reference.stated
        self.templates: list[Template] = []

    def nodes(self, find: Callable[[str], Machine], *, needs_disk: bool) -> list[Fleet]:
        """One of each kind of node that it may run."""
        nodes = [self._given_size()] if self.kind.vcpu else self._machines(find)
        disk = self._disk() if needs_disk else self._disk_if_shown()
        self._warn_of_resizing()
        return [self._capped(node)._replace(disk=disk) for node in nodes]

    def _fault(self, doubt: Unshown, advice: str) -> ValueError:
        return ValueError(f"{self.instance.resource.address}: {doubt}; {advice}")

    def _machines(self, find: Callable[[str], Machine]) -> list[Fleet]:
        machines, doubt, self.templates = MachineReader(self.instance, find).read()
        for link, template in self.templates:
            self.instance.warn_of(link.risks, template)
        nodes = []
        if isinstance(doubt, UnlistedMachine) and (self.stated.machine or not self.stated.has_size):
            raise self._fault(doubt, "or state `vcpu` and `memory` beside the address")
        if doubt and self.stated.machine:
            machines = [*machines, self.stated.machine]
        elif doubt and self.stated.vcpu and self.stated.memory:
            nodes.append(Fleet(1, self.stated.vcpu, self.stated.memory))
        elif doubt:
            raise self._fault(doubt, _STATE_A_SIZE)
        for machine in machines:
            try:
                vcpu = usable_vcpu(self.instance, machine, self.templates)
            except Unshown as unknown_cores:
                vcpu = self._stated_cap(unknown_cores, machine.vcpu)
            nodes.append(Fleet(1, vcpu, machine.memory, machine))
        return nodes

    def _stated_cap(self, doubt: Unshown, vcpu: Number) -> Number:
        if not self.stated.vcpu:
            raise self._fault(doubt, "state `vcpu` beside the address")
        return min(vcpu, self.stated.vcpu)

    def _given_size(self) -> Fleet:
        """Of a resource that gives its vCPU and memory outright."""
        kind, machine = self.kind, self.stated.machine
        memory_paths, read_memory = (
            (kind.memory_mib, parse.mebibytes) if kind.memory_mib else (kind.memory_bytes, parse.kubernetes)
        )
        vcpu = self._total(kind.vcpu, parse.vcpu, self.stated.vcpu or (machine.vcpu if machine else None))
        memory = self._total(memory_paths, read_memory, self.stated.memory or (machine.memory if machine else None))
        return Fleet(1, vcpu, memory)

    def _total(self, paths: list[str], read: Callable[[str], Number], stated: Number | None) -> Number:
        """Summed over the containers, where there are any. One that asks for nothing is sure of nothing."""
        try:
            self.instance.require("size")
            parts = self._containers() if self.kind.containers else [self.attributes]
            amounts = [min(found) for part in parts if (found := part.first(paths, _or_zero(read)))]
            if read is parse.kubernetes:
                self._refuse_thousandths_of_bytes(amounts)
            if not any(amounts):
                (parts[0] if parts else self.attributes).needed(paths, str)
                raise Unshown(f"{paths[0]} is zero, so nothing is promised")
        except Unshown as doubt:
            if stated is None:
                raise self._fault(doubt, f"set it, or {_STATE_A_SIZE}") from None
            return stated
        return exact(sum(amounts))

    def _refuse_thousandths_of_bytes(self, amounts: list[Number]) -> None:
        for amount in amounts:
            if 0 < amount < MIB // 8:
                meant = display.digits(amount * 1000 if amount < 256 else amount, 12).replace(",", "")
                cause = (
                    f"its memory is {display.digits(amount)} bytes, since m means thousandths and a bare number bytes"
                )
                raise ValueError(f"{self.instance.resource.address}: {cause}; write it with Mi, as in {meant}Mi")

    def _containers(self) -> list[Attributes]:
        containers = self.attributes.parts(f"{self.kind.containers}[*]")
        names = [next(iter(container.known("name")), "") for container in containers]
        if self.container is None:
            if len(containers) > 1:
                message = f"its containers ({', '.join(names)}) are summed, as if each did this role's work"
                self.findings.warn("containers-summed", f"{message}; name the one that does, as `container`")
            return containers
        if self.container not in names:
            raise ValueError(f"{self.instance.resource.address}: {unknown('container', self.container, names)}")
        return [containers[names.index(self.container)]]

    def _capped(self, node: Fleet) -> Fleet:
        for path in self.kind.most_vcpu:
            try:
                most = min(filter(None, self.attributes.least([path], parse.number)), default=node.vcpu)
            except Unshown as doubt:
                most = self._stated_cap(doubt, node.vcpu)
            if most < node.vcpu:
                self.findings.note(
                    f"{path}: only {display.digits(most)} of {display.digits(node.vcpu)} vCPU carry load"
                )
                node = node._replace(vcpu=most)
        for path in self.kind.most_memory_mib:
            try:
                most = min(filter(None, self.attributes.least([path], parse.number)), default=0) * MIB or node.memory
            except Unshown as doubt:
                if not self.stated.memory:
                    raise self._fault(doubt, "state `memory` beside the address") from None
                most = self.stated.memory
            if most < node.memory:
                self.findings.note(f"{path}: only {display.memory(most)} of {display.memory(node.memory)} can be used")
                node = node._replace(memory=most)
        return node

    def _disk(self) -> Number | None:
        try:
            shown = self._shown_disk()
        except Unshown as doubt:
            if self.stated.disk is None:
                raise self._fault(doubt, "state `disk` beside the address") from None
            shown = None
        return self.stated.disk if shown is None else shown

    def _disk_if_shown(self) -> Number | None:
        try:
            return self._shown_disk()
        except Unshown:
            return None

    def _shown_disk(self) -> Number | None:
        """Disks add up, but only where the first is shown and no other resource attaches more."""
        if single := self.attributes.first(self.kind.disk_gb, parse.number):
            return min(single) * GB
        if any(change.changer.adds_disk for change in self.instance.changes):
            return None
        totals = [
            sum(attributes.least(keys.disks_gb, parse.number)) * GB
            for keys, attributes in [(self.kind, self.attributes), *self.templates]
            if attributes.least(keys.disks_gb[:1], parse.number)
        ]
        return min(totals, default=None)

    def _warn_of_resizing(self) -> None:
        if not self.kind.resizes_only_new_nodes or not (before := self.instance.resource.before()):
            return
        was = Attributes(before, self.kind.defaults)
        changed = [path for path in self.kind.machine if was.known(path) != self.attributes.known(path)]
        for path in (*self.kind.vcpu, *self.kind.memory_mib):
            old, new = (side.read(path, side.known(path), parse.number) for side in (was, self.attributes))
            if old and new and old < new:
                changed.append(f"{path} from {display.digits(old[0])} to {display.digits(new[0])}")
        if changed:
            message = f"the plan changes {' and '.join(changed)}, but nodes that exist keep their old size"
            self.findings.warn("existing-nodes", f"{message}; replace them after applying it")


def _or_zero(read: Callable[[str], Number]) -> Callable[[str], Number]:
    return lambda text: 0 if text == "0" else read(text)


def smallest(nodes: list[Fleet]) -> Fleet:
    """Unlike nodes count as the smallest, in each respect."""
    disks = [node.disk for node in nodes]
    machines = {node.machine for node in nodes if node.machine}
    return Fleet(
        nodes=1,
        vcpu=min(node.vcpu for node in nodes),
        memory=min(node.memory for node in nodes),
        machine=Machine.least_of(machines) if machines else None,
        disk=min((disk for disk in disks if disk is not None), default=None),
    )
