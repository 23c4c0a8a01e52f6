"""A role's whole proposal, from the groups of nodes that its address covers. A fault is a BadValue."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from sizer.codes import AS_DEPLOYED, CAPACITY_AT_RISK, STATED_UNUSED
from sizer.deployed.entries import placement_fault
from sizer.deployed.mappings.attributes import UnknownValue
from sizer.deployed.mappings.counting import REPLACED, Count
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.settings import deployed_inputs, product_settings
from sizer.deployed.mappings.sizing import SizeReader
from sizer.deployed.mappings.zones import Placed, Zones, place_fleet
from sizer.engine.problem import SizingProblem
from sizer.errors import BadValue, Diagnostics
from sizer.model.failure import Placement
from sizer.model.fleet import TOLERANCE, Autoscaler, Fleet, Machine, Resources, smallest
from sizer.model.policy import HighAvailability, Survive
from sizer.model.proposal import AllowedChanges, AutoscaledRange, Proposal, ResourceReference, Rollout
from sizer.model.role import Role
from sizer.model.workload import Service


class _Counted(NamedTuple):
    """The count of each group. With an `autoscaler`, it is the maximum."""

    counts: Sequence[Count]
    autoscaler: Autoscaler | None = None


class FleetReader(NamedTuple):
    """Reads one role. What it has to say is left in `diagnostics`."""

    service: Service
    role: Role
    reference: ResourceReference
    groups: Sequence[Group]
    diagnostics: Diagnostics

    def proposal(self, find: Callable[[str], Machine]) -> Proposal:
        groups, stated = self.groups, self.reference.stated
        self._require_zones()
        counts, autoscaler = self._counted()
        each = self._nodes_of_each(counts)
        running = [group for group, nodes in zip(groups, each, strict=True) if nodes] or groups
        nodes = self._nodes(running, find)
        written, usable = (smallest(side) for side in zip(*nodes, strict=True))
        fleet = usable._replace(nodes=sum(each), autoscaler=autoscaler)
        rollout = self._rollout(each)
        placed = self._placement(fleet.nodes, [(nodes, group.zones) for nodes, group in zip(each, groups, strict=True)])
        on_hosts = groups[0].on_hosts() if len(groups) == 1 and not autoscaler else ()
        if sum(host.nodes for host in on_hosts) != fleet.nodes:  # as during a rollout, or where the count is to change
            on_hosts = ()
        elif on_hosts and all(host.zone for host in on_hosts):
            by_zone = sum((Counter({str(host.zone): host.nodes}) for host in on_hosts), Counter[str]())
            placed = Placed(Placement.of(dict(sorted(by_zone.items()))), is_certain=True)
        self._note_what_is_set_aside(fleet)
        self._warn_of_shared_host(running)
        self._warn_if_unfit(running)
        allowed = self._allowed_changes(fleet)._replace(least_disk=max(node.disk or 0 for node, _ in nodes))
        deployed = deployed_inputs(self.service, self.role, self.reference, running, fleet, self.diagnostics)
        inputs = (input for input in self.role.inputs_with_settings if input.name not in deployed)
        settings, unseen = product_settings(self.service, inputs, running, self.diagnostics)
        return Proposal(
            fleet=fleet,
            deployed=deployed,
            settings=settings,
            unseen=unseen,
            written_size=None if written == usable else Resources(written.vcpu, written.memory),
            configured_memory=groups[0].configured_memory,
            place=next((count.place for count in counts if count.place), self.reference.place),
            address=self.reference.address,
            placement=placed.placement,
            ha=self._ha(running),
            zones_are_stated=not placed.is_certain,
            rollout=rollout,
            allowed=allowed,
            may_share_hosts=any(group.may_share_hosts for group in running) and not on_hosts,
            on_hosts=on_hosts,
            container_limits=groups[0].container_limits(),
            ignores_autoscaler=not self.service.base.policy.autoscale
            and bool(stated.autoscaler or (groups[0].autoscalers and not allowed.lacks_cpu_target)),
        )

    def _require_zones(self) -> None:
        if not (path := self.reference.attributes.get("zone")) or self.reference.stated.zones:
            return
        for group in self.groups:
            try:
                group.instance.attributes.needed([path], str)
            except UnknownValue as doubt:
                raise BadValue(f"{group.address}: {doubt}", "state `zones` beside the address") from None

    def _counted(self) -> _Counted:
        group, stated = self.groups[0], self.reference.stated.autoscaler
        can_scale = SizingProblem.of(self.service, self.role).autoscales and self._ha(self.groups) != "active-standby"
        if not (can_scale and (stated or group.autoscalers)):
            return _Counted([self._fixed_count(member) for member in self.groups])
        if len(self.groups) > 1:
            raise BadValue(f"{self.reference.address} has {len(self.groups)} instances, which scale apart", "name one")
        scaling = group.scaling
        if self.reference.at_ceiling and not (scaling.target or stated):
            return _Counted([self._fixed_count(group)])
        if scaling.stalled or not (scaling.autoscaler or stated):
            return _Counted([self._sure_count(group, scaling.stalled or "its autoscaler has no CPU target")])
        least, most = self._range(group)
        minimums = [minimum for minimum in (least.nodes, stated and stated.min_nodes) if isinstance(minimum, int)]
        if not minimums or not isinstance(most.nodes, int) or most.nodes <= min(minimums):
            return _Counted([self._count(group, self.diagnostics, at_ceiling=False)])
        if dilution := scaling.dilution:
            self.diagnostics.note(AS_DEPLOYED, dilution)
        self._warn_of_scaling(group)
        target, shown = (
            max(scaling.target.share if scaling.target else 0, stated.target if stated else 0),
            scaling.autoscaler,
        )
        rules = (shown.tolerance, shown.scale_up) if shown else (TOLERANCE, None)
        return _Counted([most], Autoscaler(min(minimums), target, *rules))

    def _range(self, group: Group) -> tuple[Count, Count]:
        """The fewest and the most nodes. Both count, so no note says that one of them does."""
        aside, stated = Diagnostics(), self.reference.stated.nodes
        least, most = (self._count(group, aside, at_ceiling=end) for end in (False, True))
        self.diagnostics.add(aside.warnings, [note for note in aside.notes if note.cause != REPLACED])
        if (group.kind.ceiling or any(changer.replaces_count for changer in group.changers)) and isinstance(
            most.nodes, int
        ):
            return least, most
        if stated is None:
            raise BadValue(f"{group.address} shows no maximum", "state it as `nodes` beside the address")
        self.diagnostics.note(AS_DEPLOYED, "the file shows no maximum, so the stated `nodes` is taken for it")
        return least, most._replace(nodes=stated if most.most is None else min(stated, most.most))

    def _fixed_count(self, group: Group) -> Count:
        if not self.reference.at_ceiling:
            return self._count(group, self.diagnostics, at_ceiling=False)
        allowed = min(scenario.conditions.policy.max_utilization for scenario in self.service.scenarios)
        if cause := group.scaling.why_no_ceiling(allowed):
            return self._sure_count(group, cause)
        self._warn_of_scaling(group)
        return self._count(group, self.diagnostics, at_ceiling=True)

    def _warn_of_scaling(self, group: Group) -> None:
        if risk := group.scaling_risk:
            self.diagnostics.warn(CAPACITY_AT_RISK, risk)

    def _sure_count(self, group: Group, cause: str) -> Count:
        self.diagnostics.note(AS_DEPLOYED, f"{cause}; only the nodes that are sure to run count")
        return self._count(group, self.diagnostics, at_ceiling=False)

    def _count(self, group: Group, diagnostics: Diagnostics, *, at_ceiling: bool) -> Count:
        instance, stated = group.instance, self.reference.stated.zones
        is_mapped = instance.inventory.kind_of(instance.resource) or group.kind.nodes
        if not is_mapped and (why := self._why_not_one(group)):
            return Count(UnknownValue(why))
        zones = stated.zones if stated else None
        if group.zones:
            zones = len(group.zones.zones)
        loses_zone = any(scenario.conditions.policy.survive.loses_zone for scenario in self.service.scenarios)
        if loses_zone and not group.zones and group.excludes_zones:
            diagnostics.warn(
                CAPACITY_AT_RISK, "its node affinity rules some zones out; list the others with the operator In"
            )
        return group.count(zones, self.service.base.policy.zones, diagnostics, at_ceiling=at_ceiling)

    def _why_not_one(self, group: Group) -> str | None:
        """Say why a resource of an unknown type may be more than one node.

        A group has a size too, so that proves nothing.
        """
        own_paths = self.reference.attributes
        if self.reference.stated.nodes is not None or not own_paths.keys() & {"machine", "vcpu", "memory_mib"}:
            type = group.instance.resource.type
            return f"sizer doesn't know how many nodes a {type} runs, unless `attributes` has `nodes`"
        stray = group.stray_count(own_paths.values())
        return stray and f"{stray} may count its nodes, and `attributes` has no `nodes`"

    def _nodes_of_each(self, counts: Sequence[Count]) -> list[int]:
        """Return each instance's count of nodes.

        A stated count is for the whole fleet. Those that show none share what the others leave of it.
        """
        stated = self.reference.stated.nodes
        each = [count.nodes if isinstance(count.nodes, int) else 0 for count in counts]
        doubts = {index: count.nodes for index, count in enumerate(counts) if isinstance(count.nodes, UnknownValue)}
        left = max(0, (stated or 0) - sum(each))
        for position, (index, doubt) in enumerate(doubts.items()):
            if stated is None:
                advice = f"{'set it, or ' if doubt.can_be_set else ''}state `nodes` beside the address"
                raise BadValue(f"{self.groups[index].address}: {doubt}", advice)
            share, most = left // len(doubts) + (position < left % len(doubts)), counts[index].most
            each[index] = share if most is None else min(share, most)
        return each

    def _nodes(self, groups: Sequence[Group], find: Callable[[str], Machine]) -> list[tuple[Fleet, Fleet]]:
        """Return each kind of node as it is written, and as far as it can be used."""
        needs_disk = any(rule.kind == "disk" for rule in self.role.rules)
        used, by_usage = self.role.memory_input, self.role.is_sized_by_usage
        needs_memory = not used or any(used.name in scenario.conditions.inputs for scenario in self.service.scenarios)
        readers = (
            SizeReader(group, self.reference.stated, needs_memory=needs_memory, may_be_zero=by_usage)
            for group in groups
        )
        return [(node, reader.usable(node)) for reader in readers for node in reader.nodes(find, needs_disk=needs_disk)]

    def _rollout(self, each: Sequence[int]) -> Rollout | None:
        """Several instances of one resource may all roll out at once."""
        found = [(own, nodes) for group, nodes in zip(self.groups, each, strict=True) if (own := group.rollout())]
        if not found:
            return None
        if len(self.groups) == 1:
            return found[0][0]._replace(autoscaler=self._behind_ceiling(self.groups[0]))
        worst, _ = min(found, key=lambda pair: pair[0].nodes_left(pair[1]))
        return Rollout(worst.setting, pods=sum(nodes - rollout.nodes_left(nodes) for rollout, nodes in found))

    def _allowed_changes(self, fleet: Fleet) -> AllowedChanges:
        """Return what a plan may change. Of several instances, the first stands for all."""
        group, scaled = self.groups[0], None
        if fleet.autoscaler:
            scaled = AutoscaledRange(fleet.autoscaler.min_nodes, fleet.nodes)
        elif len(self.groups) == 1 and group.is_autoscaled:
            least, most = (self._count(group, Diagnostics(), at_ceiling=end).nodes for end in (False, True))
            least, most = (count if isinstance(count, int) else fleet.nodes for count in (least, most))
            scaled = AutoscaledRange(least, most, counts_ceiling=fleet.nodes > least)
        return group.allowed_changes()._replace(autoscaled=scaled)

    def _behind_ceiling(self, group: Group) -> Autoscaler | None:
        if not (self.reference.at_ceiling and (target := group.scaling.target)):
            return None
        least = self._count(group, Diagnostics(), at_ceiling=False).nodes
        return Autoscaler(least if isinstance(least, int) else 0, target.share)

    def _warn_of_shared_host(self, groups: Sequence[Group]) -> None:
        """Warn if several of the fleet's VMs are bound to one host, and the policy has a failure to survive."""
        hosts = Counter(group.host for group in groups if group.host)
        together = max(hosts.values(), default=0)
        has_failure = any(scenario.conditions.policy.survive is not Survive.NONE for scenario in self.service.scenarios)
        if has_failure and together > 1:
            whose = "all" if together == len(groups) else f"{together:,} of"
            self.diagnostics.warn(CAPACITY_AT_RISK, f"{whose} its VMs are bound to one host, and are lost with it")

    def _warn_if_unfit(self, groups: Sequence[Group]) -> None:
        """Warn of an object that doesn't serve this role, or that would lose the role's data with its pods."""
        has_disk = any(rule.kind == "disk" for rule in self.role.rules)
        for group in groups:
            own = group.instance.attributes
            served = [name for path in group.kind.serves for name in own.known(path)]
            if self.role.name not in served and self.service.profile.roles.keys() & served:
                message = (
                    f"{group.address} serves as {' and '.join(sorted(self.service.profile.roles.keys() & served))}"
                )
                self.diagnostics.warn(CAPACITY_AT_RISK, f"{message}, and not as {self.role.name}")
            with suppress(UnknownValue):
                if has_disk and any(map(own.meets, group.kind.ephemeral)):
                    message = f"{group.address} has ephemeral storage, so its data is lost with a pod"
                    self.diagnostics.warn(CAPACITY_AT_RISK, message)

    def _placement(self, nodes: int, groups: list[tuple[int, Zones | None]]) -> Placed:
        """Return where the nodes are, from what the file shows and the zones that the workload states."""
        stated = self.reference.stated.zones
        in_file = place_fleet(groups, stated.zones if stated else self.service.base.policy.zones)
        if stated is None:
            return in_file
        shown, fault = in_file.placement, placement_fault(stated, nodes)
        if shown is None:
            if in_file.is_certain:
                return in_file
            if fault and nodes:
                raise fault
            return Placed(None if fault else stated, is_certain=True)  # the stated zones fill the gap
        # A file may show only the best that is possible. The stated zones may be worse than that, but never better.
        stated_loss, shown_loss = stated.largest_zone(nodes), shown.largest_zone(nodes)
        if not fault and not in_file.is_certain and stated_loss >= shown_loss:
            return Placed(stated, is_certain=True)
        if fault or stated_loss != shown_loss:
            self.diagnostics.note(STATED_UNUSED, "the stated zones are set aside, since the file shows otherwise")
        return in_file

    def _note_what_is_set_aside(self, fleet: Fleet) -> None:
        stated = self.reference.stated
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
                self.diagnostics.note(STATED_UNUSED, f"the stated {key} is set aside, since the file shows otherwise")

    def _ha(self, groups: Sequence[Group]) -> HighAvailability | None:
        shown = {group.kind.ha for group in groups}
        if "active-standby" in shown:
            return "active-standby"
        if "active-active" in shown:
            return "active-active" if self.service.base.policy.ha != "active-active" else None
        return self.reference.stated.ha
