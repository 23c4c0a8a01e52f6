"""The workloads in some manifests, for `sizer init --from`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sizer.deployed.kubernetes.cluster import BUILT_IN, Cluster
from sizer.deployed.kubernetes.manifests import Manifest, ManifestFile, Manifests, has_manifests
from sizer.deployed.kubernetes.objects import HOST_LABEL, ZONE_LABELS, Container, Host, Taint
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.mappings.attributes import Attributes
from sizer.deployed.mappings.inventory import Instance
from sizer.deployed.mappings.types import ResourceType, ResourceTypes, read_resource_types
from sizer.deployed.resources import cluster_of
from sizer.deployed.source import ProposalFile
from sizer.errors import BadValue, Diagnostics, Place, bad_input
from sizer.model.pool import Platform
from sizer.model.profile import Profile
from sizer.profile.library import Library
from sizer.quantity.units import Number

_JOBS = ("CronJob", "Job")
_NEVER_READ = ("Secret", "ConfigMap", "CustomResourceDefinition")  # they have no pods, and may be secret or large


class Discovered(NamedTuple):
    """A workload that can become a service. `containers` has the one that does the work first."""

    service: str
    address: str
    has_namespace: bool
    containers: list[str]
    is_autoscaled: bool
    lacks_cpu_target: bool
    is_single: bool


class DiscoveredStore(NamedTuple):
    """The objects of an operator that make up one service. `addresses` has one for each role that is served."""

    service: str
    profile: Profile
    addresses: dict[str, str]


class DiscoveredPool(NamedTuple):
    """A group of Nodes that can become a pool. `catalogue` is the platform's own list of machines, if it has one."""

    name: str
    platform: str
    labels: dict[str, str]
    catalogue: str | None


class Discovery(NamedTuple):
    """What a file of manifests has for a new workload.

    `found` are the objects that have containers and a count of replicas, `stores` those whose kinds have profiles of
    their own, and `left_out` all else that has pods.
    """

    profile: Profile
    found: list[Discovered]
    stores: list[DiscoveredStore]
    left_out: list[str]
    pools: list[DiscoveredPool]
    zones: int


def discover(path: str, library: Library, platforms: Sequence[Platform]) -> Discovery:
    """Find the workloads and the pools in a file of manifests."""
    text = ProposalFile(path)
    if not has_manifests(text):
        advice = "pass the output of `kubectl get deploy,sts,hpa -o yaml`"
        raise bad_input(text.name, "there are no manifests here", advice)
    types = read_resource_types(library, BUILT_IN)
    file = ManifestFile.read(text, types)
    cluster = cluster_of([file], types, library)
    workloads = file.workloads(cluster.inventory)
    kinds = {name: kind for name, kind in types.resources.items() if _is_sized_by_replicas(kind)}
    own = [workload for workload in workloads if not _owner(workload)]  # an operator would undo a patch to the rest
    objects = {_address(workload): workload for workload in own if workload.type in kinds}
    of_stores = [
        workload for workload in own if workload.type not in kinds and types.resources[workload.type].init_profile
    ]
    if not (objects or of_stores):
        looked_for = (name for name, kind in types.resources.items() if name in kinds or kind.init_profile)
        raise bad_input(file.name, "there is nothing to size here", f"sizer looks for {', '.join(looked_for)}")
    names = _service_names(objects)
    stores = _stores(of_stores, types, library, taken=set(names.values()))
    found = [
        _discovered(names[address], manifest, kinds[manifest.type], cluster, file.name)
        for address, manifest in objects.items()
    ]
    covered = {*objects, *(address for store in stores for address in store.addresses.values())}
    left_out = [workload for workload in workloads if _address(workload) not in covered]
    left_out += [job for kind in _JOBS for job in file.of_type(kind)]
    left_out = [workload for workload in left_out if _owners_address(workload, default="default") not in covered]
    hosts = [host for host in cluster.running.hosts.values() if not host.is_closed]
    return Discovery(
        profile=library.load(types.init_profile),
        found=sorted(found),
        stores=stores,
        left_out=list(dict.fromkeys([*map(_owners_address, left_out), *_others_with_pods(text, file)])),
        pools=_pools(hosts, platforms),
        zones=len({host.zone for host in hosts}) or 1,
    )


def _owner(manifest: Manifest) -> str | None:
    """Return the kind and the name of the object that made this one, if any did."""
    owners = manifest.field(("metadata",)).at("ownerReferences").items()
    return next((f"{owner.at('kind').text}/{owner.at('name').text}" for owner in owners), None)


def _owners_address(manifest: Manifest, default: str | None = None) -> str:
    return "/".join(filter(None, (manifest.namespace or default, _owner(manifest) or manifest.address)))


def _others_with_pods(text: ProposalFile, file: ManifestFile) -> list[str]:
    """Return the addresses of the objects that seem to run pods, though their kinds have no mapping."""
    known = {*file.by_kind, *file.types.resources, *_NEVER_READ}
    if not (kinds := {kind for kind in file.kinds if kind not in known and not kind.endswith("List")}):
        return []
    others = (
        manifest for manifest in Manifests(text, kinds).objects if manifest.type in kinds and not _owner(manifest)
    )
    return [other.whole_address for other in others if any(map(Attributes(other, {}).meets, file.types.has_pods))]


def _stores(
    manifests: Sequence[Manifest], types: ResourceTypes, library: Library, taken: set[str]
) -> list[DiscoveredStore]:
    """Return a service for each store. Of several objects that serve one role, it has the first."""
    stores: dict[tuple[str | None, str, str], DiscoveredStore] = {}
    for manifest in manifests:
        kind, own = types.resources[manifest.type], Attributes(manifest, {})
        name = (kind.part_of and own.field(kind.part_of).text) or manifest.name
        if (key := (manifest.namespace, manifest.type, name)) not in stores:
            profile, service = library.load(str(kind.init_profile)), name.replace(".", "-")
            service = f"{service}-{profile.name}-{len(stores) + 1}" if service in taken else service
            taken.add(service)
            stores[key] = DiscoveredStore(service, profile, {})
        store, served = stores[key], [role for path in kind.serves for role in own.known(path)]
        for role in store.profile.roles:
            if role in served or not served:
                store.addresses.setdefault(role, _address(manifest))
    return list(stores.values())


class _PoolLabel(NamedTuple):
    """The label by which a platform names a Node's pool, and its value."""

    platform: str
    catalogue: str | None
    key: str
    value: str


def _pool_label(host: Host, platforms: Sequence[Platform]) -> _PoolLabel | None:
    for platform in platforms:
        for key in platform.pool_labels:
            if key in host.labels:
                return _PoolLabel(platform.name, platform.machines, key, host.labels[key])
    return None


def _pools(hosts: list[Host], platforms: Sequence[Platform]) -> list[DiscoveredPool]:
    """Return a pool for each group of Nodes that a platform's label names, the largest first, or else one for all.

    Tainted Nodes get a pool of their own, where a label tells them apart.
    """
    groups: dict[_PoolLabel | None, list[Host]] = {}
    for host in hosts:
        groups.setdefault(_pool_label(host, platforms), []).append(host)
    if len(groups) > 1:
        groups.pop(None, None)
    pools: dict[str, DiscoveredPool] = {}

    def add(name: str, like: DiscoveredPool) -> None:
        name = name.replace(".", "-")
        if name in (*pools, "none", ""):
            name = f"{name}-{len(pools) + 1}"
        pools[name] = like._replace(name=name)

    for label, own in sorted(groups.items(), key=lambda group: -len(group[1])):
        whole = DiscoveredPool("main", "kubernetes", {}, None)
        if label:
            whole = DiscoveredPool(label.value, label.platform, {label.key: label.value}, label.catalogue)
        add(whole.name, whole)
        for taint, labels in _tainted(own):
            add(taint.value or taint.key.rpartition("/")[2], whole._replace(labels=whole.labels | labels))
    return list(pools.values())


def _tainted(hosts: Sequence[Host]) -> Iterator[tuple[Taint, dict[str, str]]]:
    """Yield each sort of Node with more taints than the rest, by a taint of theirs and a label that only they have."""
    by_taints: dict[tuple[Taint, ...], list[Host]] = {}
    for host in hosts:
        by_taints.setdefault(host.taints, []).append(host)
    usual = min(by_taints, key=lambda taints: (len(taints), -len(by_taints[taints])))
    for taints, own in by_taints.items():
        if not (extra := [taint for taint in taints if taint not in usual]):
            continue
        of_others = {label for host in hosts if host.taints != taints for label in host.labels.items()}
        shared = set.intersection(*(set(host.labels.items()) for host in own)) - of_others
        telling = [label for label in shared if label[0] not in (HOST_LABEL, *ZONE_LABELS) and label[1] != own[0].name]
        if telling:  # a label that is named as the taint is the likeliest to be on the next such Node too
            key, value = min(telling, key=lambda label: (label[0] != extra[0].key, "/" in label[0], label))
            yield extra[0], {key: value}


def _is_sized_by_replicas(kind: ResourceType) -> bool:
    is_terraforms = "kind" in kind.defaults
    return bool(kind.pod_names and (kind.pod_template or kind.containers) and kind.nodes) and not is_terraforms


def _address(manifest: Manifest) -> str:
    return f"{manifest.namespace or 'default'}/{manifest.address}"


def _service_names(objects: dict[str, Manifest]) -> dict[str, str]:
    """Name a service after each object. Where two clash, their namespaces are added, and then their kinds."""
    names = {address: manifest.name.replace(".", "-") for address, manifest in objects.items()}
    for part in (0, 1):
        counts = Counter(names.values())
        names = {
            key: f"{key.split('/')[part].lower()}-{name}" if counts[name] > 1 else name for key, name in names.items()
        }
    counts = Counter(names.values())
    return {
        key: f"{name}-{number}" if counts[name] > 1 else name for number, (key, name) in enumerate(names.items(), 1)
    }


def _discovered(service: str, manifest: Manifest, kind: ResourceType, cluster: Cluster, file: str) -> Discovered:
    inventory, place = cluster.inventory, manifest.place(()) or Place(file)
    try:
        pods = Pods(Instance(inventory.stand_in(manifest), kind, inventory, Diagnostics()), cluster, None)
    except BadValue as error:
        raise bad_input(place, error) from None
    running = [container for container in pods.pod.running if container.kind != "injected"]
    if not (manifest.name and running and all(container.name for container in running)):
        raise bad_input(place, f"this {manifest.type} lacks a name, or named containers", "pass whole manifests")

    def likelihood(container: Container) -> tuple[bool, bool, bool, Number]:
        can_work = container.kind == "regular" and container.name not in cluster.addons.proxies
        vcpu = container.resources.requests.get("vcpu")
        named = container.name == pods.template.default_container, container.name == manifest.name
        return *named, can_work, vcpu if isinstance(vcpu, Number) else 0

    names = [container.name for container in sorted(running, key=likelihood, reverse=True)]
    return Discovered(
        service=service,
        address=_address(manifest),
        has_namespace=manifest.namespace is not None,
        containers=names,
        is_autoscaled=bool(pods.autoscalers),
        lacks_cpu_target=Pods(pods.instance, cluster, names[0]).lacks_cpu_target,
        is_single=not pods.autoscalers and pods.instance.attributes.limits(kind.nodes, str) == ["1"],
    )
