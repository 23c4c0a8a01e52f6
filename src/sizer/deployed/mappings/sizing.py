"""The nodes that a resource runs: their vCPU, memory and disk."""

from collections.abc import Callable

from sizer.codes import AS_DEPLOYED, EXISTING_NODES
from sizer.deployed.mappings.attributes import Attributes, NoRequest, UnknownValue
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.machines import MachineReader, Template, UnlistedMachine, usable_vcpu
from sizer.errors import BadValue
from sizer.model.fleet import Compute, Fleet, Machine
from sizer.model.proposal import Stated
from sizer.quantity import display, parse
from sizer.quantity.units import GB, MIB, Number

_STATE_A_SIZE = "state `machine`, or `vcpu` and `memory`, beside the address"


class SizeReader:
    """Reads one instance's nodes, and fills in what the file can't show from what the workload states."""

    def __init__(self, group: Group, stated: Stated, *, needs_memory: bool, may_be_zero: bool) -> None:
        self.needs_memory, self.may_be_zero = needs_memory, may_be_zero
        self.group, self.stated = group, stated
        self.instance = instance = group.instance
        self.kind = instance.kind
        self.attributes = instance.attributes
        self.diagnostics = instance.diagnostics
        self.templates: list[Template] = []

    def nodes(self, find: Callable[[str], Machine], *, needs_disk: bool) -> list[Fleet]:
        """Return one of each kind of node that the resource may run, at the size that is written."""
        nodes = [self._given_size()] if self.group.has_own_size else self._machines(find)
        disk = self._disk() if needs_disk else self._disk_if_shown()
        self._warn_of_resizing()
        return [node._replace(disk=disk) for node in nodes]

    def _fault(self, doubt: UnknownValue, advice: str) -> BadValue:
        return BadValue(f"{self.instance.resource.address}: {doubt}", advice)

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
            except UnknownValue as unknown_cores:
                vcpu = self._stated_cap(unknown_cores, machine.vcpu)
            nodes.append(Fleet(1, vcpu, machine.memory, machine))
        return nodes

    def _stated_cap(self, doubt: UnknownValue, vcpu: Number) -> Number:
        if not self.stated.vcpu:
            raise self._fault(doubt, "state `vcpu` beside the address")
        return min(vcpu, self.stated.vcpu)

    def _given_size(self) -> Fleet:
        """Return a node of a resource that gives its vCPU and memory outright."""
        machine = self.stated.machine
        vcpu = self._size("vcpu", self.stated.vcpu or (machine.vcpu if machine else None))
        return Fleet(1, vcpu, self._size("memory", self.stated.memory or (machine.memory if machine else None)))

    def _size(self, compute: Compute, stated: Number | None) -> Number:
        try:
            return self.group.size(compute)
        except UnknownValue as doubt:
            is_zero = self.may_be_zero and isinstance(doubt, NoRequest)
            if stated is None and (compute == "vcpu" or self.needs_memory) and not is_zero:
                raise self._fault(doubt, f"set it, or {_STATE_A_SIZE}") from None
            return stated or 0

    def usable(self, node: Fleet) -> Fleet:
        """Return the part of a node that the resource's settings let it use."""
        try:
            reserved = sum(self.attributes.limits(self.kind.reserved_vcpu, parse.number))
        except UnknownValue as doubt:
            reserved = node.vcpu - self._stated_cap(doubt, node.vcpu)
        if reserved and reserved >= node.vcpu:
            raise self._fault(UnknownValue("its settings leave no vCPU to carry load"), "give its nodes more")
        node = node._replace(vcpu=node.vcpu - reserved)
        for path in self.kind.most_vcpu:
            try:
                most = min(filter(None, self.attributes.limits([path], parse.number)), default=node.vcpu)
            except UnknownValue as doubt:
                most = self._stated_cap(doubt, node.vcpu)
            if most < node.vcpu:
                self.diagnostics.note(
                    AS_DEPLOYED, f"{path}: only {display.digits(most)} of {display.digits(node.vcpu)} vCPU carry load"
                )
                node = node._replace(vcpu=most)
        for path in self.kind.most_memory_mib:
            try:
                most = min(filter(None, self.attributes.limits([path], parse.number)), default=0) * MIB or node.memory
            except UnknownValue as doubt:
                if not self.stated.memory:
                    raise self._fault(doubt, "state `memory` beside the address") from None
                most = self.stated.memory
            if most < node.memory:
                self.diagnostics.note(
                    AS_DEPLOYED, f"{path}: only {display.memory(most)} of {display.memory(node.memory)} can be used"
                )
                node = node._replace(memory=most)
        return node

    def _disk(self) -> Number | None:
        try:
            shown = self._shown_disk()
        except UnknownValue as doubt:
            if self.stated.disk is None:
                raise self._fault(doubt, "state `disk` beside the address") from None
            shown = None
        return self.stated.disk if shown is None else shown

    def _disk_if_shown(self) -> Number | None:
        try:
            return self._shown_disk()
        except UnknownValue:
            return None

    def _shown_disk(self) -> Number | None:
        """Disks add up, but only where the first is shown and no other resource attaches more."""
        if single := self.attributes.first(self.kind.disk_gb, parse.number):
            return min(single) * GB
        if claims := self.attributes.first(self.kind.disk_bytes, parse.kubernetes):
            return max(claims)  # data has one volume, and the others are for logs and the like
        if volumes := self.attributes.limits(self.kind.disks_bytes, parse.kubernetes):
            return sum(volumes)
        if any(pointer.type.adds_disk for pointer in self.instance.pointers):
            return None
        totals = [
            sum(attributes.limits(keys.disks_gb, parse.number)) * GB
            for keys, attributes in [(self.kind, self.attributes), *self.templates]
            if attributes.limits(keys.disks_gb[:1], parse.number)
        ]
        return min(totals, default=None)

    def _warn_of_resizing(self) -> None:
        if not self.kind.resizes_only_new_nodes or not (before := self.instance.resource.before()):
            return
        was = Attributes(before, self.kind.defaults)
        changed = [path for path in self.kind.machine if was.known(path) != self.attributes.known(path)]
        for path in (*self.kind.vcpu, *self.kind.memory_mib):
            old, new = (
                side.values(path, read=parse.number) if side.known(path) else [] for side in (was, self.attributes)
            )
            if old and new and old < new:
                changed.append(f"{path} from {display.digits(old[0])} to {display.digits(new[0])}")
        if changed:
            message = f"the plan changes {' and '.join(changed)}, but nodes that exist keep their old size"
            self.diagnostics.warn(EXISTING_NODES, f"{message}; replace them after applying it")
