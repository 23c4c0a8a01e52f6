"""What one instance of a resource runs. These are VMs; `kubernetes/pods.py` has what differs for pods."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from sizer.deployed.mappings.attributes import Attributes, ExactPath, UnknownValue, show_path
from sizer.deployed.mappings.autoscalers import FullScale, Scaling, scaling_of
from sizer.deployed.mappings.changers import Changer, DeployedAutoscaler, Target, first_stall, mapped_changer
from sizer.deployed.mappings.configuration import Block, Configuration
from sizer.deployed.mappings.counting import Count, changed_count, own_count
from sizer.deployed.mappings.inventory import Instance, share_a_namespace
from sizer.deployed.mappings.types import MaxPods, ResourceType, SettingsBlock
from sizer.deployed.mappings.zones import Zones, excludes_zones, zones_of
from sizer.errors import BadValue, Diagnostics
from sizer.model.failure import OnHost
from sizer.model.fleet import Compute
from sizer.model.proposal import AllowedChanges, Rollout
from sizer.model.settings import ConfiguredMemory
from sizer.quantity import parse
from sizer.quantity.units import Number

_COUNT = re.compile(r"count|replicas|instances|nodes|capacity|desired|^num|(min|max|target|cluster|pool)_?size$", re.I)
_PART_OF_A_NODE = re.compile(r"cpu|core|thread|socket|gpu|disk|nic|port|address|account|memory", re.IGNORECASE)


class Group:
    def __init__(self, instance: Instance) -> None:
        self.instance, self.kind, self.address = instance, instance.kind, instance.resource.address

    @cached_property
    def changers(self) -> Sequence[Changer]:
        return [mapped_changer(pointer) for pointer in self.instance.pointers]

    @property
    def autoscalers(self) -> list[DeployedAutoscaler]:
        return [changer for changer in self.changers if isinstance(changer, DeployedAutoscaler)]

    @property
    def is_autoscaled(self) -> bool:
        """An autoscaler that is off at zero leaves a parked resource alone."""
        is_parked = own_count(self.instance, 1, at_ceiling=False).nodes == 0
        return any(changer.replaces_count and not (changer.off_at_zero and is_parked) for changer in self.changers)

    @cached_property
    def zones(self) -> Zones | None:
        return zones_of(self.instance)

    @property
    def excludes_zones(self) -> bool:
        return excludes_zones(self.instance)

    @property
    def host(self) -> str | None:
        return self.instance.attributes.field(self.kind.host).text if self.kind.host else None

    @property
    def may_share_hosts(self) -> bool:
        """Whether two of its nodes may be on one host. A cloud's VMs have no host that anyone can see."""
        return bool(self.kind.host) and not (self.host or self.needs_hosts_apart)

    @property
    def needs_hosts_apart(self) -> bool:
        return any(pointer.type.separates_hosts and pointer.is_traced for pointer in self.instance.pointers)

    def on_hosts(self) -> Sequence[OnHost]:
        """Where its nodes really run, if the files show that."""
        return ()

    @property
    def has_own_size(self) -> bool:
        """Whether it gives its vCPU and memory outright, and not by a machine type."""
        return bool(self.kind.vcpu)

    def count(self, zones: int | None, policy_zones: int, diagnostics: Diagnostics, *, at_ceiling: bool) -> Count:
        """Return its count, as its changers leave it. `zones` is how many it is in, where that is known or stated."""
        own = own_count(self.instance, zones, at_ceiling=at_ceiling)
        return changed_count(own, self.changers, self.address, diagnostics, at_ceiling=at_ceiling)

    def size(self, compute: Compute) -> Number:
        """Return a node's vCPU or memory. Raise an UnknownValue where the file doesn't show it."""
        self.instance.require("size")
        paths, read = size_paths(self.kind, compute)
        if not (size := min(self.instance.attributes.needed(paths, read))):
            raise UnknownValue(f"{paths[0]} is zero, so nothing is promised")
        return size

    @cached_property
    def scaling(self) -> Scaling:
        return self.scaling_by(self._full_scale)

    def scaling_by(self, full_scale: FullScale) -> Scaling:
        try:
            if stalled := self._why_stalled():
                return Scaling(f"{self.address} {stalled}")
            return scaling_of(self.changers, full_scale)
        except UnknownValue as doubt:
            return Scaling(f"its autoscaler may not scale up, since {doubt}")

    def _why_stalled(self) -> str | None:
        return first_stall(self.kind.stalls, self.instance.attributes)

    def _full_scale(self, target: Target) -> Number | None:
        if target.unit == "amount":
            return self.size("vcpu")
        return 100 if target.unit == "percent" else 1

    @property
    def scaling_risk(self) -> str | None:
        """What may make its autoscaler's target higher than it seems."""
        return None

    def allowed_changes(self) -> AllowedChanges:
        return AllowedChanges()

    @cached_property
    def configured_memory(self) -> ConfiguredMemory | None:
        return None

    def container_limits(self) -> dict[Compute, Number]:
        """The most that one node may use, where a limit says so."""
        return {}

    def rollout(self) -> Rollout | None:
        return None

    def max_pods(self) -> int | None:
        """Return the most pods that each of its hosts runs, if the file shows that."""
        for source in self.kind.max_pods:
            for holder in self._holders_of(source):
                if isinstance(most := holder.field(source.path).get(parse.count), int) and most:
                    return most
        return None

    def _holders_of(self, source: MaxPods | SettingsBlock) -> list[Attributes]:
        """Return the resource that has a source's path: this one, or those in its namespace that it leads to."""
        own = self.instance.attributes
        if not (source.through and source.resource):
            return [own]
        link = own.field(source.through)
        others = own.resource.referenced(link.path, source.resource).resources
        if link.text:
            others = self.instance.inventory.named(source.resource, source.keys, link.text)
        holders = (Attributes(other, {}) for other in others)
        return [holder for holder in holders if share_a_namespace(own, holder)]

    @cached_property
    def configuration(self) -> Configuration | None:
        """What it tells its product, or None where sizer knows of no place for that."""
        return Configuration(list(self._blocks_of_settings())) if self.kind.settings else None

    def _blocks_of_settings(self) -> Iterator[Block]:
        own = self.instance.attributes
        for block in self.kind.settings:
            try:
                if own.meets(block.when) and not (block.unless and own.meets(block.unless)):
                    yield self._settings_in(block)
            except UnknownValue as doubt:
                yield doubt

    def _settings_in(self, block: SettingsBlock) -> Block:
        holders = self._holders_of(block)
        if len(holders) != 1:
            return UnknownValue(f"the files have {len(holders) or 'no'} {block.resource} for {self.address}")
        field = holders[0].field(block.path).optional
        if isinstance(field.value, UnknownValue) and not block.name:
            return field.value
        fields = {block.name: field} if block.name else field.entries()
        return {name: text for name, entry in fields.items() if (text := entry.get(str)) is not None}

    def stray_count(self, own_paths: Iterable[str]) -> str | None:
        """An attribute, apart from these, that may count the nodes of a resource whose type is unknown."""
        sizes = {exact for path in own_paths for exact in self.instance.attributes.paths(path)}
        return next((show_path(path) for path in _counts_in(self.instance.resource.values) if path not in sizes), None)


def size_paths(kind: ResourceType, compute: Compute) -> tuple[list[str], Callable[[str], Number]]:
    """Where a mapping says that a size is, and how it is read."""
    if compute == "vcpu":
        return kind.vcpu, read_vcpu
    return (kind.memory_mib, read_mebibytes) if kind.memory_mib else (kind.memory_bytes, parse.kubernetes)


def read_mebibytes(text: str) -> Number:
    return 0 if text == "0" else parse.mebibytes(text)


def read_vcpu(text: str) -> Number:
    try:
        return parse.kubernetes(text)
    except BadValue:
        return parse.vcpu(text)


def _counts_in(value: object, path: ExactPath = ()) -> Iterator[ExactPath]:
    """The attributes, at any depth, that are named as counts of nodes are, and aren't 1."""
    if not isinstance(value, dict | list):
        return
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in entries:
        if isinstance(inner, dict | list):
            yield from _counts_in(inner, (*path, key))
        elif _COUNT.search(str(key)) and not _PART_OF_A_NODE.search(str(key)) and str(inner).isdigit() and inner != "1":
            yield (*path, key)
