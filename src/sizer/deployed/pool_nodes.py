"""A pool's Nodes and the hosts that a plan would add to them, and which of these each pod may use."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from sizer.deployed.kubernetes import placement
from sizer.deployed.kubernetes.objects import ARCHITECTURE_LABELS, HOST_LABEL, NAME_FIELD, Host, Selector, Toleration
from sizer.deployed.kubernetes.pod_spec import HostFilter
from sizer.model.pool import HostKey

Names = frozenset[str]
_ANYWHERE = HostFilter(tolerations=frozenset([Toleration("", None, "")]))


class PoolNodes:
    """`kinds` are the Nodes that take pods, by machine, with the usual machine first.

    A `new` host, of which each zone has one here, is like the usual Node in all that the pods' `labels` can tell.
    """

    def __init__(self, kinds: Sequence[Sequence[Host]], zones: int, labels: Collection[str]) -> None:
        self.kinds = kinds
        self.today = [node for kind in kinds for node in kind]
        self.usual = _usual(kinds[0], sorted(set(labels) - {HOST_LABEL, NAME_FIELD}))
        names = sorted({node.zone for node in self.today}, key=lambda zone: zone or "")
        if None not in names:
            names += [f"new-{number}" for number in range(1, zones - len(names) + 1)]
        self.new = [self._new_host(zone) for zone in names]
        self._allowed: dict[HostFilter, Names] = {}

    def _new_host(self, zone: str | None) -> Host:
        """A storage driver has its own label for the zone, so a Node of that zone is copied where there is one."""
        model = next((node for node in self.usual if node.zone == zone), self.usual[0])
        labels = {key: zone or "" if value == model.zone else value for key, value in model.labels.items()}
        return model._replace(name=f"a new host in {zone}", labels=labels | {HOST_LABEL: ""}, zone=zone)

    @cached_property
    def todays_names(self) -> Names:
        return frozenset(node.name for node in self.today)

    @cached_property
    def _by_zone(self) -> Mapping[str | None, Sequence[Host]]:
        zones: dict[str | None, list[Host]] = {}
        for node in (*self.today, *self.new):
            zones.setdefault(node.zone, []).append(node)
        return zones

    def allowed(self, pod: HostFilter) -> Names:
        """Return the names of the Nodes and the new hosts that a pod may use."""
        if pod not in self._allowed:
            hosts = (*self.today, *self.new)
            self._allowed[pod] = frozenset(host.name for host in hosts if placement.may_run_on(pod, host))
        return self._allowed[pod]

    def zones_of(self, names: Names) -> set[str | None]:
        return {zone for zone, hosts in self._by_zone.items() if any(host.name in names for host in hosts)}

    def why_partial(self, pod: HostFilter) -> str | None:
        """Return the condition that leaves a pod only some of a zone's hosts, or none of today's, if one does."""
        names = self.allowed(pod)
        if names.isdisjoint(self.todays_names):
            return next(placement.refusals(pod, self.usual[0]))
        for hosts in self._by_zone.values():
            refused = [host for host in hosts if host.name not in names]
            if refused and len(refused) < len(hosts):
                return next(placement.refusals(pod, refused[0]))
        return None

    def relaxed(self, pod: HostFilter) -> HostFilter:
        """Return a pod's conditions without any that would leave it only some of a zone's hosts."""

        def is_kept(**condition: object) -> bool:
            return self.why_partial(_ANYWHERE._replace(**condition)) is None  # type: ignore[arg-type]

        kept = _ANYWHERE._replace(
            node_selector=pod.node_selector if is_kept(node_selector=pod.node_selector) else Selector(()),
            node_affinities=tuple(terms for terms in pod.node_affinities if is_kept(node_affinities=(terms,))),
            volume_affinities=tuple(terms for terms in pod.volume_affinities if is_kept(volume_affinities=(terms,))),
        )
        return _ANYWHERE if self.why_partial(kept) else kept

    def runs_on_architecture(self, pod: HostFilter, architecture: str) -> bool:
        labels = dict.fromkeys(ARCHITECTURE_LABELS, architecture)
        return any(placement.may_run_on(pod, host._replace(labels={**host.labels, **labels})) for host in self.new)

    def keys(self, sets: Iterable[Names]) -> dict[str, HostKey]:
        """Return each host's key, by its name. Nodes of one kind and zone share one if they are in the same sets."""
        member_of: dict[str, list[int]] = {name: [] for name in self.todays_names}
        for number, names in enumerate(sets):
            for name in names & self.todays_names:
                member_of[name].append(number)
        first: dict[object, str] = {}
        keys = {host.name: HostKey(host.zone) for host in self.new}
        for kind, nodes in enumerate(self.kinds):
            for node in nodes:
                like = first.setdefault((kind, node.zone, *member_of[node.name]), node.name)
                keys[node.name] = HostKey(node.zone, like)
        return keys


def _usual(nodes: Sequence[Host], labels: Sequence[str]) -> list[Host]:
    """Return the most common sort of Node, among those with the fewest taints."""

    def sort_of(node: Host) -> object:
        values = (node.labels.get(key) for key in labels)
        resources = frozenset(name for name, amount in node.other.items() if amount)
        return node.taints, resources, *(value == node.zone or value for value in values)

    fewest = min(len(node.taints) for node in nodes)
    plain = [node for node in nodes if len(node.taints) == fewest]
    [(usual, _)] = Counter(map(sort_of, plain)).most_common(1)
    return [node for node in plain if sort_of(node) == usual]
