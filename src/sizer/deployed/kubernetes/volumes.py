"""Where a cluster's claims bind their pods, and how many volumes each Node can attach."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sizer.deployed.kubernetes import read
from sizer.deployed.kubernetes.objects import ZONE_LABELS, Requirement, Selector
from sizer.deployed.kubernetes.running import faults_of
from sizer.deployed.mappings.attributes import Resource, known
from sizer.deployed.mappings.inventory import Inventory
from sizer.quantity import parse

_SHARED = ("ReadWriteMany", "ReadOnlyMany")
_NEVER_ATTACHED = ("local", "hostPath", "nfs")


class Volume(NamedTuple):
    """The volume behind a claim. Its pod's Node must meet a term of each of the `affinities`."""

    affinities: tuple[tuple[Selector, ...], ...] = ()
    is_attached: bool = True  # whether it counts toward a Node's limit
    driver: str | None = None


class Volumes:
    """A cluster's PersistentVolumes, their claims and its CSINodes."""

    def __init__(self, inventory: Inventory) -> None:
        self._by_claim: dict[str, dict[str | None, Volume | None]] = {}
        self._limits: dict[str, dict[str, int | None]] = {}  # by Node and driver
        by_name = {}
        for resource in inventory.of_type("PersistentVolume"):
            with faults_of(resource):
                by_name[read.whole_name(resource)[1]] = volume = _volume(resource)
                claim = resource.field(()).at("spec", "claimRef")
                self._bind(claim.at("namespace").text, claim.at("name").text or "", volume)
        for resource in inventory.of_type("PersistentVolumeClaim"):
            with faults_of(resource):
                namespace, name = read.whole_name(resource)
                if bound_to := resource.field(()).at("spec", "volumeName").text:
                    self._bind(namespace, name, by_name.get(bound_to))
                elif resource.field(()).at("status", "phase").text == "Pending":  # it is made where its pod starts
                    self._bind(namespace, name, Volume())
        for resource in inventory.of_type("CSINode"):
            with faults_of(resource):
                self._limits[read.whole_name(resource)[1]] = dict(_limits(resource))
        self._drivers = {volume.driver for volume in by_name.values()}
        limits = [limit for of_node in self._limits.values() for limit in of_node.items()]
        self._unlimited = {driver for driver, _ in limits} - {driver for driver, count in limits if count is not None}

    def _bind(self, namespace: str | None, claim: str, volume: Volume | None) -> None:
        self._by_claim.setdefault(claim, {})[namespace] = volume

    def of_claim(self, namespace: str | None, claim: str) -> Volume | None:
        """Return a claim's volume, or None if it isn't in the files. A namespace that is left out matches any one."""
        by_namespace = self._by_claim.get(claim, {})
        if namespace is None and len(by_namespace) == 1:
            [volume] = by_namespace.values()
        else:
            volume = by_namespace.get(namespace, by_namespace.get(None))
        return volume._replace(is_attached=False) if volume and volume.driver in self._unlimited else volume

    def limit_on(self, node: str) -> int | None:
        """Return the most volumes that a Node's CSINode allows, for the drivers in use, or None if it gives none."""
        counts = {driver: count for driver, count in self._limits.get(node, {}).items() if count is not None}
        in_use: Collection[int] = [count for driver, count in counts.items() if driver in self._drivers]
        return min(in_use or counts.values(), default=None)


def _volume(resource: Resource) -> Volume:
    spec = resource.field(()).at("spec")
    required = spec.at("nodeAffinity", "required")
    affinities = []
    if required.value is not None:
        terms = tuple(read.node_term(term) for term in required.at("nodeSelectorTerms").items())
        if not any(term.requirements for term in terms):
            raise required.fault("has no terms", "pass PersistentVolumes as `kubectl get` prints them")
        affinities.append(terms)
    labels = read.own_labels(resource)
    if not affinities and (zones := next((labels[key] for key in ZONE_LABELS if key in labels), None)):
        # An older volume has its zones in a label, which the scheduler compares with either of a Node's.
        names = frozenset(zones.split("__"))
        affinities.append(tuple(Selector((Requirement(key, "In", names),)) for key in ZONE_LABELS))
    is_shared = any(mode.text in _SHARED for mode in spec.at("accessModes").items())
    is_attached = not (is_shared or any(spec.at(kind).value for kind in _NEVER_ATTACHED))
    return Volume(tuple(affinities), is_attached, spec.at("csi", "driver").text)


def _limits(csi_node: Resource) -> Iterator[tuple[str, int | None]]:
    for driver in csi_node.field(()).at("spec", "drivers").items():
        yield driver.at("name").text or "", known(driver.at("allocatable", "count").get(parse.count))
