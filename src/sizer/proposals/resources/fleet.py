"""A role's whole proposal, from the instances that its address covers. A fault is a ValueError."""

from collections.abc import Callable, Sequence

from sizer.errors import Place
from sizer.formula.scope import Value
from sizer.model.failure import Placement
from sizer.model.fleet import Fleet
from sizer.model.machine import Machine
from sizer.model.policy import HighAvailability
from sizer.model.proposal import Proposal
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.proposals.layout import placement_fault
from sizer.proposals.resources.attributes import Unshown
from sizer.proposals.resources.counting import Count, count_nodes
from sizer.proposals.resources.instance import AT_RISK, Findings, Instance
from sizer.proposals.resources.inventory import Inventory
from sizer.proposals.resources.reference import ResourceReference
from sizer.proposals.resources.resource import Resource
from sizer.proposals.resources.sizing import SizeReader, smallest
from sizer.proposals.resources.types import ResourceType
from sizer.proposals.resources.zones import Zones, place_fleet, zones_of
from sizer.quantity import display, parse
from sizer.quantity.units import MBPS, Number


class FleetReader:
    """Reads one role. What it has to say is left in `findings`."""

    def __init__(self, service: Service, role: Role, reference: ResourceReference, inventory: Inventory) -> None:
        self.service = service
        self.role = role
        self.reference = reference
        self.stated = reference.stated
        self.inventory = inventory
        self.findings = Findings()

    def read(self, resources: Sequence[Resource], find: Callable[[str], Machine]) -> Proposal:
        kind = self._kind(resources[0].type)
        instances = [Instance(resource, kind, self.inventory, self.findings) for resource in resources]
        zones = [zones_of(instance) for instance in instances]
        counts = [self._count(instance, in_zones) for instance, in_zones in zip(instances, zones, strict=True)]
        each = self._nodes_of_each(instances, counts)
        running = [instance for instance, nodes in zip(instances, each, strict=True) if nodes] or instances
        needs_disk = any("disk" in rule.formulas or "min_disk" in rule.formulas for rule in self.role.rules)
        nodes = [
            node
            for instance in running
            for node in SizeReader(instance, self.reference).nodes(find, needs_disk=needs_disk)
        ]
        fleet = smallest(nodes)._replace(nodes=sum(each))
        placement, is_trusted = self._placement(fleet.nodes, list(zip(each, zones, strict=True)))
        self._note_what_is_set_aside(fleet)
        return Proposal(
            fleet=fleet,
            deployed=self._settings(running) | self._licensed_link(running, fleet),
            place=_first_place(counts) or self.reference.place,
            address=self.reference.address,
            placement=placement,
            ha=self._ha(running),
            zones_are_trusted=is_trusted,
        )

    def _kind(self, type: str) -> ResourceType:
        """The type, with the user's own paths in place of its."""
        known = self.inventory.types.resources.get(type)
        if known and known.refuse:
            raise ValueError(f"{self.reference.address}: {known.refuse}")
        own: dict[str, object] = {key: [path] for key, path in self.reference.attributes.items()}
        if "machine" in own:
            own = {"vcpu": [], "memory_mib": [], "memory_bytes": [], "containers": None} | own
        elif "vcpu" in own or "memory_mib" in own:
            own |= {"containers": None, "memory_bytes": [], "machine": []}
        if own.keys() & {"machine", "vcpu", "memory_mib"}:
            own |= {"links": [], "options": None, "default_machine": None}
        if "nodes" in own:
            own |= {"ceiling": [], "only_if": {}, "per_zone": False}
        kind = (known or ResourceType()).model_copy(update=own)
        has_size = kind.machine or kind.links or kind.options or (kind.vcpu and (kind.memory_mib or kind.memory_bytes))
        if not has_size and not self.stated.has_size:
            advice = "give `attributes: {vcpu: PATH, memory_mib: PATH}` or `attributes: {machine: PATH}`"
            raise ValueError(
                f"sizer doesn't know where {type} keeps its size; {advice}, or state `machine` beside the address"
            )
        return kind if has_size else kind.model_copy(update={"vcpu": []})

    def _count(self, instance: Instance, zones: Zones | None) -> Count:
        is_known = instance.resource.type in self.inventory.types.resources or instance.kind.nodes
        if not is_known and self.stated.nodes is not None:
            return Count(Unshown("sizer doesn't know its type"))
        how_many = len(zones.zones) if zones else self.stated.zones.zones if self.stated.zones else None
        return count_nodes(instance, how_many, at_ceiling=self.reference.at_ceiling)

    def _nodes_of_each(self, instances: list[Instance], counts: list[Count]) -> list[int]:
        """A stated count is for the whole fleet. Those that show none share what the others leave of it."""
        each = [count.nodes if isinstance(count.nodes, int) else 0 for count in counts]
        unshown = [index for index, count in enumerate(counts) if isinstance(count.nodes, Unshown)]
        if unshown and self.stated.nodes is None:
            address, doubt = instances[unshown[0]].resource.address, counts[unshown[0]].nodes
            raise ValueError(f"{address}: {doubt}; set it, or state `nodes` beside the address")
        left = max(0, (self.stated.nodes or 0) - sum(each))
        for position, index in enumerate(unshown):
            share, most = left // len(unshown) + (position < left % len(unshown)), counts[index].most
            each[index] = share if most is None else min(share, most)
        return each

    def _placement(self, nodes: int, groups: list[tuple[int, Zones | None]]) -> tuple[Placement | None, bool]:
        """Where the nodes are, and whether that is partly taken on trust."""
        stated = self.stated.zones
        shown, is_certain = place_fleet(groups, stated.zones if stated else self.service.base.policy.zones)
        if stated is None:
            return shown, not is_certain
        fits = placement_fault(stated, nodes) is None
        if not is_certain and (shown is None or (fits and stated.largest_zone(nodes) >= shown.largest_zone(nodes))):
            if not fits and nodes:
                raise ValueError(placement_fault(stated, nodes))
            return stated if fits else None, False
        if shown and not (fits and stated.largest_zone(nodes) == shown.largest_zone(nodes)):
            self.findings.note("the stated zones are set aside, since the file shows otherwise", code="stated-unused")
        return shown, not is_certain

    def _note_what_is_set_aside(self, fleet: Fleet) -> None:
        stated = self.stated
        used = {
            "nodes": stated.nodes in (None, fleet.nodes),
            "machine": stated.machine is None
            or (stated.machine.vcpu, stated.machine.memory) == (fleet.vcpu, fleet.memory),
            "vcpu": stated.vcpu in (None, fleet.vcpu),
            "memory": stated.memory in (None, fleet.memory),
            "disk": fleet.disk is None or stated.disk in (None, fleet.disk),
        }
        for key, is_used in used.items():
            if not is_used:
                self.findings.note(
                    f"the stated {key} is set aside, since the file shows otherwise", code="stated-unused"
                )

    def _ha(self, instances: list[Instance]) -> HighAvailability | None:
        shown = {instance.kind.ha for instance in instances}
        if "active-standby" in shown:
            return "active-standby"
        if "active-active" in shown:
            return "active-active" if self.service.base.policy.ha != "active-active" else None
        return self.stated.ha

    def _settings(self, instances: list[Instance]) -> dict[str, Value]:
        """The inputs that the resource's own settings fix. Each is read from the attribute of its name."""
        deployed: dict[str, Value] = {}
        for setting in self.role.settings:
            if not setting.input:
                continue
            own_path = self.reference.settings.get(setting.name)
            path = own_path or (setting.name if setting.name.isidentifier() else f'["{setting.name}"]')
            values = []
            for instance in instances:
                read = instance.attributes.needed if own_path else instance.attributes.first
                try:
                    values.append(next(iter(read([path], setting.read_back)), None))
                except Unshown as doubt:
                    raise ValueError(
                        f"{instance.resource.address}: {doubt}; set it from values that are known when planning"
                    ) from None
            if any(value != values[0] for value in values):
                raise ValueError(f"the instances of {self.reference.address} differ in {setting.name}; name one")
            if values[0] is not None:
                deployed[setting.input.name] = values[0]
        return deployed

    def _licensed_link(self, instances: list[Instance], fleet: Fleet) -> dict[str, Value]:
        """The link speed, where the resource caps it below what would be judged otherwise."""
        caps = [cap * MBPS for one in instances for cap in one.attributes.least(one.kind.most_link_mbps, parse.number)]
        links = [input for input in self.service.profile.inputs.values() if input.is_link_speed]
        if caps and not links:
            cap = display.amount(min(caps), parse.KINDS["bandwidth"].dimension)
            self.findings.warn(
                AT_RISK, f"its bandwidth is capped at {cap}, and this profile has no link speed to judge"
            )
        capped: dict[str, Value] = {}
        for link in links if caps else ():
            usual = self.service.base.inputs.get(link.name) or fleet.link or link.default
            if not isinstance(usual, Number) or min(caps) < usual:
                capped[link.name] = min(caps)
        return capped


def _first_place(counts: list[Count]) -> Place | None:
    return next((count.place for count in counts if count.place), None)
