"""Reading a role's entry under `proposed:`. It gives a proposal, or a reference to one in another file."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from sizer.deployed.addresses import read_object_address, read_terraform_address
from sizer.deployed.entry_spec import AutoscalerSpec, BesideSpec, ObjectSpec, ResourceSpec, SizeSpec
from sizer.deployed.mappings.attributes import read_attribute_path
from sizer.errors import BadValue, unknown
from sizer.formula.scope import Value
from sizer.model.failure import Placement
from sizer.model.fleet import Autoscaler, Fleet, Machines
from sizer.model.policy import HighAvailability
from sizer.model.profile import Profile
from sizer.model.proposal import AllowedChanges, AutoscaledRange, Proposal, ResourceReference, Stated
from sizer.model.role import Role
from sizer.quantity.units import GB
from sizer.reading.catalogues import Context
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems

_KEYS_OF_A_ROLE = frozenset((
    "nodes", "vcpu", "memory", "memory_mib", "disk", "disk_gb", "machine", "settings", "zones", "ha", "autoscale",
    "terraform", "kubernetes", "attributes", "container", "count", "helm",
))  # fmt: skip


def _plain(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"[\w ./%-]+", value) else "..."


def role_entries(node: Node, label: str, profile: Profile, problems: Problems) -> Iterator[tuple[Role, Node]]:
    """The entries of a mapping whose keys are roles. A role's own keys, written without it, are one fault."""
    entries = problems.mapping(node, label)
    if strays := [(name, entry) for name, entry in entries if name not in profile.roles and name in _KEYS_OF_A_ROLE]:
        written = ", ".join(f"{name}: {_plain(entry.value)}" for name, entry in strays)
        role, *others = profile.roles
        advice = f"write {label}: {{{role}: {{{written}}}}}" + (f", or name {' or '.join(others)}" if others else "")
        problems.add(strays[0][1].key_place, f"`{strays[0][0]}` belongs under a role's name", advice)
    for name, entry in entries:
        if name in profile.roles:
            yield profile.roles[name], entry
        elif name not in _KEYS_OF_A_ROLE:
            problems.add(entry.key_place, unknown(f"role of {profile.name}", name, profile.roles))


def read_entry(
    node: Node, role: Role, machines: Machines | None, context: Context
) -> Proposal | ResourceReference | None:
    """Read a role's entry, in whichever form it has. Return None once its faults are reported."""
    if node.has("kubernetes"):
        return _read_kubernetes_entry(node, role.name, machines, context)
    if node.has("terraform") or node.has("attributes"):
        settings = [setting.name for setting in role.settings if setting.input]
        return read_terraform_entry(node, role.name, settings, machines, context)
    return read_size_entry(node, role, machines, context)


def read_size_entry(node: Node, role: Role, machines: Machines | None, context: Context) -> Proposal | None:
    """Read an entry that states its fleet."""
    catalogues, problems = context.catalogues, context.problems
    if not (spec := problems.validate(SizeSpec, node, role.name)):
        return None
    memory = spec.memory or spec.memory_mib
    lacking = [key for key, value in (("vcpu", spec.vcpu), ("memory", memory or role.memory_input)) if not value]
    if lacking and not spec.machine:
        cause = f"{role.name}: the proposal lacks {' and '.join(lacking)}"
        problems.add(node.place, cause, "give nodes, vcpu and memory, or a machine")
        return None
    machine = catalogues.read_machine(node, machines, problems, vcpu=spec.vcpu, memory=memory)
    autoscaler = _autoscaler(spec.autoscale, spec.nodes, spec.zones, node, problems)
    if fault := placement_fault(spec.zones, spec.nodes):
        problems.add(node.at("zones").place, fault)
    fleet = Fleet(
        nodes=spec.nodes,
        vcpu=machine.vcpu if machine else spec.vcpu or 0,
        memory=machine.memory if machine else memory or 0,
        machine=machine,
        disk=spec.disk if spec.disk_gb is None else spec.disk_gb * GB,
        autoscaler=autoscaler,
    )
    return Proposal(
        fleet=fleet,
        deployed=_deployed(node.at("settings"), role, problems),
        place=node.key_place,
        placement=spec.zones,
        ha=_ha(spec, node, role, problems),
        allowed=AllowedChanges(autoscaled=autoscaler and AutoscaledRange(autoscaler.min_nodes, spec.nodes)),
    )


def _read_kubernetes_entry(
    node: Node, label: str, machines: Machines | None, context: Context
) -> ResourceReference | None:
    if not (spec := context.problems.validate(ObjectSpec, node, label)):
        return None
    context.problems.read(read_object_address, node.at("kubernetes"), "kubernetes")
    return ResourceReference(
        key="kubernetes",
        addresses=(spec.kubernetes,),
        place=node.at("kubernetes").place,
        at_ceiling=spec.count == "ceiling",
        container=spec.container,
        stated=_stated(spec, node, machines, context),
        helm={part: path for part, path in spec.helm or () if path},
    )


def read_terraform_entry(
    node: Node, label: str, settings: Collection[str], machines: Machines | None, context: Context
) -> ResourceReference | None:
    """Read the entry of a role or a pool that a plan has. `settings` are those of its own that change capacity."""
    problems = context.problems
    if not (spec := problems.validate(ResourceSpec, node, label)):
        return None
    written = node.at("terraform")
    by_site = _addresses_by_site(written, context) if isinstance(written.value, dict) else {}
    addresses = tuple(chain(*by_site.values())) if isinstance(written.value, dict) else _addresses(written, problems)
    attributes = spec.attributes.model_dump(exclude_unset=True, exclude={"settings"}) if spec.attributes else {}
    for key in attributes:
        problems.read(read_attribute_path, node.at("attributes", key), key)
    for key, entry in node.at("attributes", "settings").entries():
        problems.read(read_attribute_path, entry, key)
        if key not in settings:
            problems.add(entry.key_place, unknown("setting that changes capacity", key, settings))
    return ResourceReference(
        key="terraform",
        addresses=addresses,
        by_site=by_site,
        place=node.at("terraform").place,
        at_ceiling=spec.count == "ceiling",
        container=spec.container,
        stated=_stated(spec, node, machines, context),
        attributes=attributes,
        settings=spec.attributes.settings if spec.attributes else {},
    )


def _addresses(node: Node, problems: Problems) -> tuple[str, ...]:
    """Read one Terraform address, or a list of them."""
    entries = [node.at(index) for index in range(len(node.value))] if isinstance(node.value, list) else [node]
    if not entries:
        problems.add(node.place, "terraform: the list is empty", "name a resource, as in vsphere_virtual_machine.app")
    return tuple(entry.value for entry in entries if problems.read(read_terraform_address, entry, "terraform"))


def _addresses_by_site(node: Node, context: Context) -> dict[str, tuple[str, ...]]:
    problems, sites = context.problems, context.sites
    if not sites:
        problems.add(
            node.key_place, "terraform: it names sites, and the workload has none", "add `sites: [NAME, NAME]`"
        )
        return {}
    if strays := [(name, entry) for name, entry in node.entries() if name not in sites]:
        for name, entry in strays:
            problems.add(entry.key_place, unknown("site", name, sites))
    elif lacking := [site for site in sites if not node.has(site)]:
        problems.add(node.key_place, f"terraform: it has no address for {lacking[0]}", "give each site its own")
    return {site: _addresses(node.at(site), problems) for site in sites if node.has(site)}


def _stated(spec: BesideSpec, node: Node, machines: Machines | None, context: Context) -> Stated:
    catalogues, problems = context.catalogues, context.problems
    if spec.nodes is not None and (fault := placement_fault(spec.zones, spec.nodes)):
        problems.add(node.at("zones").place, fault)
    return Stated(
        nodes=spec.nodes,
        machine=catalogues.read_machine(node, machines, problems, vcpu=spec.vcpu, memory=spec.memory),
        vcpu=spec.vcpu,
        memory=spec.memory,
        disk=spec.disk,
        zones=spec.zones,
        ha=spec.ha,
        autoscaler=_autoscaler(spec.autoscale, spec.nodes, spec.zones, node, problems),
    )


def placement_fault(placement: Placement | None, nodes: int) -> BadValue | None:
    """The fault of zones whose counts don't add up to the fleet's, or None."""
    if placement and placement.counts and (placed := sum(placement.counts.values())) != nodes:
        return BadValue(f"zones: they have {placed:,} nodes, and the fleet has {nodes:,}", "make them agree")
    return None


def _autoscaler(
    spec: AutoscalerSpec | None, nodes: int | None, zones: Placement | None, node: Node, problems: Problems
) -> Autoscaler | None:
    """The entry's autoscaler, which must agree with the `nodes` and `zones` beside it."""
    if spec is None:
        return None
    if nodes is not None and spec.min_nodes > nodes:
        message = f"min_nodes: {spec.min_nodes:,} is above the maximum of {nodes:,}"
        problems.add(node.at("autoscale", "min_nodes").place, message, "lower it, or raise `nodes`")
    if spec.max_nodes not in (None, nodes):
        problems.add(node.at("autoscale", "max_nodes").place, "max_nodes: `nodes` is the maximum", "make them agree")
    if zones and zones.counts:
        problems.add(
            node.at("zones").place, "zones: an autoscaler changes the counts", "write how many zones there are"
        )
    return Autoscaler(spec.min_nodes, spec.target_utilization)


def _deployed(settings: Node, role: Role, problems: Problems) -> dict[str, Value]:
    """The inputs that a proposal's settings fix."""
    deployed = {}
    known = {setting.name: setting for setting in role.settings}
    for name, entry in settings.entries():
        if name in role.standby.settings:
            continue
        if name not in known:
            problems.add(entry.key_place, unknown("setting", name, [*known, *role.standby.settings]))
        elif (input := known[name].input) and (value := problems.read(known[name].read_back, entry, name)) is not None:
            deployed[input.name] = value
    return deployed


def _ha(spec: SizeSpec, node: Node, role: Role, problems: Problems) -> HighAvailability | None:
    """The proposal's own, or the one that its settings show."""
    ha = spec.ha
    for name in role.standby.settings.keys() & spec.settings.keys():
        shown = role.standby.read_back(name, spec.settings[name])
        if ha not in (None, shown):
            problems.add(node.at("settings", name).place, f"{name} makes this {shown}, not {ha}", "make them agree")
        ha = shown
    return ha
