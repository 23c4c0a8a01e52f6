"""The workloads in some manifests, for `sizer init --from`."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from sizer.deployed.kubernetes.manifests import KubernetesReader, Manifest
from sizer.deployed.kubernetes.objects import Container, Host
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.mappings.inventory import Instance
from sizer.deployed.mappings.types import ResourceType
from sizer.deployed.source import ProposalFile, Sources
from sizer.errors import BadValue, Diagnostics, Place, bad_input
from sizer.model.pool import Platform
from sizer.model.workload import DataFolders
from sizer.quantity.units import Number
from sizer.reading.validation import Problems

_JOBS = ("CronJob", "Job")


class Discovered(NamedTuple):
    """`containers` has the one that does the work first."""

    service: str
    address: str
    has_namespace: bool
    containers: list[str]
    is_autoscaled: bool
    is_single: bool


class DiscoveredPool(NamedTuple):
    """`catalogue` is the platform's own list of machines, where it has one."""

    name: str
    platform: str
    labels: dict[str, str]
    catalogue: str | None


class Discovery(NamedTuple):
    """`found` are the objects that have containers and a count of replicas, and `left_out` the other workloads."""

    profile: str
    found: list[Discovered]
    left_out: list[str]
    pools: list[DiscoveredPool]
    zones: int


def discover(path: str, folders: DataFolders, platforms: Sequence[Platform]) -> Discovery:
    file = ProposalFile(path)
    if not KubernetesReader.open(file, (), Problems()):
        advice = "pass the output of `kubectl get deploy,sts,hpa -o yaml`"
        raise bad_input(file.name, "there are no manifests here", advice)
    reader = KubernetesReader(file, other_kinds=_JOBS)
    reader.prepare(Sources([reader], folders))
    types, workloads = reader.cluster.inventory.types, reader.workloads()
    kinds = {name: kind for name, kind in types.resources.items() if _is_sized_by_replicas(kind)}
    if not (objects := {_address(workload): workload for workload in workloads if workload.type in kinds}):
        advice = f"the kinds that sizer looks for are {', '.join(kinds)}"
        raise bad_input(file.name, "there is nothing to size here", advice)
    names = _service_names(objects)
    found = [
        _discovered(names[address], manifest, kinds[manifest.type], reader) for address, manifest in objects.items()
    ]
    others = [*(workload for workload in workloads if workload.type not in kinds), *chain(*map(reader.of_type, _JOBS))]
    hosts = [host for host in reader.cluster.running.hosts.values() if not host.is_control_plane]
    zones = len({host.zone for host in hosts}) or 1
    return Discovery(
        types.init_profile, sorted(found), [other.whole_address for other in others], _pools(hosts, platforms), zones
    )


def _pools(hosts: list[Host], platforms: Sequence[Platform]) -> list[DiscoveredPool]:
    """One for each group of Nodes that a platform's label names, the largest first; or else one for all."""
    labels = [(platform, label) for platform in platforms for label in platform.pool_labels]
    groups = Counter(
        next(
            (
                (owner.name, owner.machines, label, host.labels[label])
                for owner, label in labels
                if label in host.labels
            ),
            None,
        )
        for host in hosts
    )
    pools: dict[str, DiscoveredPool] = {}
    for platform, catalogue, label, value in filter(None, (group for group, _ in groups.most_common())):
        name = value.replace(".", "-")
        name = f"{name}-{len(pools) + 1}" if name in (*pools, "none", "") else name
        pools[name] = DiscoveredPool(name, platform, {label: value}, catalogue)
    return list(pools.values()) or [DiscoveredPool("main", "kubernetes", {}, None)] * bool(hosts)


def _is_sized_by_replicas(kind: ResourceType) -> bool:
    is_terraforms = "kind" in kind.defaults
    return bool(kind.pod_names and (kind.pod_template or kind.containers) and kind.nodes) and not is_terraforms


def _address(manifest: Manifest) -> str:
    return f"{manifest.namespace or 'default'}/{manifest.address}"


def _service_names(objects: dict[str, Manifest]) -> dict[str, str]:
    """Each is named after its object. Where two clash, their namespaces are added, and then their kinds."""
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


def _discovered(service: str, manifest: Manifest, kind: ResourceType, reader: KubernetesReader) -> Discovered:
    inventory, place = reader.cluster.inventory, manifest.place(()) or Place(reader.name)
    try:
        pods = Pods(Instance(inventory.stand_in(manifest), kind, inventory, Diagnostics()), reader.cluster, None)
    except BadValue as error:
        raise bad_input(place, error) from None
    running = [container for container in pods.pod.running if container.kind != "injected"]
    if not (manifest.name and running and all(container.name for container in running)):
        raise bad_input(place, f"this {manifest.type} lacks a name, or named containers", "pass whole manifests")

    def likelihood(container: Container) -> tuple[bool, bool, bool, Number]:
        can_work = container.kind == "regular" and container.name not in reader.cluster.addons.proxies
        vcpu = container.resources.requests.get("vcpu")
        named = container.name == pods.template.default_container, container.name == manifest.name
        return *named, can_work, vcpu if isinstance(vcpu, Number) else 0

    return Discovered(
        service=service,
        address=_address(manifest),
        has_namespace=manifest.namespace is not None,
        containers=[container.name for container in sorted(running, key=likelihood, reverse=True)],
        is_autoscaled=bool(pods.autoscalers),
        is_single=not pods.autoscalers and pods.instance.attributes.limits(kind.nodes, str) == ["1"],
    )
