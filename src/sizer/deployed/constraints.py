"""What the pods on one pool ask of its hosts, and what keeps sizer from telling that they would run on others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sizer.deployed.kubernetes.affinities import Affinities
from sizer.deployed.kubernetes.cluster import Cluster
from sizer.deployed.kubernetes.objects import ARCHITECTURE_LABELS, HOST_LABEL, NAME_FIELD, ZONE_LABELS, Host
from sizer.deployed.kubernetes.pod_spec import HostFilter, PodNeeds
from sizer.deployed.kubernetes.workloads import MISSING_VOLUME, ClusterWorkload, Replica
from sizer.deployed.mappings.attributes import matches
from sizer.deployed.pool_nodes import Names, PoolNodes
from sizer.model.pool import (
    ATTACHED_VOLUMES,
    AllowedHosts,
    Blocker,
    Constraints,
    HostClass,
    HostFleet,
    HostKey,
    HostSet,
    OtherResources,
    Pool,
    Room,
)

_EPHEMERAL = "ephemeral-storage"
_USUAL_VOLUMES = 16  # Kubernetes' own limit, for the provider that allows the fewest
_ARCHITECTURES = ("amd64", "arm64")


class Tenant(NamedTuple):
    """The part of a workload that is on one pool. Where it `may_start` pods there, they are like its template."""

    workload: ClusterWorkload
    replicas: Sequence[Replica]
    may_start: bool
    has_service: bool

    @property
    def every(self) -> list[Replica]:
        return [*self.replicas, self.workload.template] if self.may_start else list(self.replicas)


class PoolConstraints:
    """Works out each pod's constraints on one pool. `kinds` are its Nodes by machine, if the files have them."""

    def __init__(
        self,
        pool: Pool,
        kinds: Sequence[Sequence[Host]],
        tenants: Sequence[Tenant],
        cluster: Cluster,
        affinities: Affinities,
    ) -> None:
        self.pool, self.tenants, self.cluster, self.affinities = pool, tenants, cluster, affinities
        self.placed = [tenant for tenant in tenants if not tenant.workload.is_daemon]
        filters = {replica.needs.filter for tenant in self.placed for replica in tenant.every}
        labels = {label for own in filters for label in own.labels}
        self.nodes = PoolNodes(kinds, pool.policy.zones, labels) if kinds else None
        self._zones: dict[str, set[str | None]] = {}
        self._names: dict[str, dict[tuple[HostFilter, str | None], Names | None]] = {}
        for tenant in tenants:
            self._names.setdefault(tenant.workload.address, {}).update(self._hosts_of(tenant))
        sets = dict.fromkeys(names for own in self._names.values() for names in own.values() if names is not None)
        self._keys = self.nodes.keys(sets) if self.nodes else {}
        self._sets: dict[Names | None, HostSet | None] = {None: None}
        for names in sets:
            self._sets[names] = None if len(names) == len(self._keys) else frozenset(map(self._keys.__getitem__, names))

    def _is_movable(self, workload: ClusterWorkload) -> bool:
        namespace, kind, name = workload.owner
        return matches(f"{namespace or 'default'}/{kind}/{name}", (*self.pool.movable, *self.cluster.addons.movable))

    def _hosts_of(self, tenant: Tenant) -> dict[tuple[HostFilter, str | None], Names | None]:
        """Return the hosts that a tenant's pods may use, by their filter and their host. None stands for them all."""
        pods = dict.fromkeys(
            (replica.needs.filter, replica.host) for replica in (*tenant.replicas, tenant.workload.template)
        )
        nodes = self.nodes
        if nodes is None:
            return dict.fromkeys(pods)
        if tenant.workload.is_daemon:
            return dict.fromkeys(pods, self._daemons_hosts(tenant, nodes))
        is_movable = self._is_movable(tenant.workload)
        found: dict[tuple[HostFilter, str | None], Names | None] = {}
        for own, host in pods:
            names = nodes.allowed(nodes.relaxed(own) if is_movable and nodes.why_partial(own) else own)
            found[own, host] = names
            if names.isdisjoint(nodes.todays_names):  # it runs where it could no longer be placed, or nowhere
                found[own, host] = frozenset([host]) if host and host in nodes.todays_names else None
        return found

    def _daemons_hosts(self, tenant: Tenant, nodes: PoolNodes) -> Names:
        """Return the hosts where a DaemonSet has Pods, and any other that its template allows."""
        names = {replica.host for replica in tenant.replicas if replica.host and replica.host in nodes.todays_names}
        if 2 * len(names.intersection(node.name for node in nodes.usual)) > len(nodes.usual):
            names.update(host.name for host in nodes.new)
        return frozenset(names) | (nodes.allowed(tenant.workload.template.needs.filter) if tenant.may_start else set())

    def of(self, tenant: Tenant) -> list[Constraints]:
        """Return the constraints of each of a tenant's replicas, and last those of its template."""
        workload, known = tenant.workload, dict[tuple[PodNeeds, Names | None], Constraints]()
        found = []
        for replica in (*tenant.replicas, workload.template):
            key = replica.needs, self._names[workload.address][replica.needs.filter, replica.host]
            if key not in known:
                known[key] = self._constraints(workload, replica, key[1])
            found.append(known[key])
        return found

    def _constraints(self, workload: ClusterWorkload, replica: Replica, names: Names | None) -> Constraints:
        needs, may_use = replica.needs, self._sets[names]
        other = (*needs.other, (ATTACHED_VOLUMES, replica.volumes)) if replica.volumes else needs.other
        if workload.is_daemon:
            return Constraints(other, may_use)
        relations = self.affinities.of(workload, needs)
        apart = (*sorted(needs.ports), workload.address) if relations.apart_by_host else tuple(sorted(needs.ports))
        surges = needs.ports or needs.min_domains or relations.across_revisions
        has_own_host = bool(apart or needs.min_domains)
        is_confined = names is not None and may_use is not None
        return Constraints(
            other=other,
            may_use=may_use,
            apart=apart,
            min_domains=needs.min_domains,
            is_spread_over_zones=bool(self.nodes) and (needs.is_spread_over_zones or relations.apart_by_zone),
            may_wait=has_own_host or (is_confined and (self._is_alone(names) or self._has_peer(workload, names))),
            rollout=workload.rollout if surges else None,
        )

    def _is_alone(self, names: Names | None) -> bool:
        """Whether these are only one of today's hosts."""
        return bool(self.nodes and names and len(names & self.nodes.todays_names) == 1)

    def _has_peer(self, workload: ClusterWorkload, names: Names | None) -> bool:
        """Whether these hosts are in one zone, and the workload has a pod in another."""
        assert self.nodes is not None and names is not None
        zones = self.nodes.zones_of(names)
        return len(zones) == 1 and bool(self._zones_in_use(workload) - zones)

    def _zones_in_use(self, workload: ClusterWorkload) -> set[str | None]:
        assert self.nodes is not None
        if workload.address not in self._zones:
            hosts, zones = self.cluster.running.hosts, set()
            for replica in workload.replicas:
                if replica.host in hosts:
                    zones.add(hosts[replica.host].zone)
                elif len(bound_to := self.nodes.zones_of(self.nodes.allowed(replica.needs.filter))) == 1:
                    zones |= bound_to
            self._zones[workload.address] = zones
        return self._zones[workload.address]

    def single_points(self) -> list[str]:
        """Return the workloads with a pod that has only one host to run on, and no peer elsewhere."""
        found = []
        for tenant in self.placed:
            workload = tenant.workload
            sets = {self._names[workload.address][replica.needs.filter, replica.host] for replica in tenant.every}
            confined = (names for names in sets if self._sets[names] is not None)
            if any(self._is_alone(names) and not self._has_peer(workload, names) for names in confined):
                found.append(workload.address)
        return found

    def allowed_hosts(self) -> AllowedHosts:
        """Return what the pods allow a plan to do with the pool."""
        blockers = [*self._control_plane()]
        keeps_machine, architectures = [], set(_ARCHITECTURES)
        for tenant in self.placed:
            address = tenant.workload.address
            if self._is_movable(tenant.workload):
                continue
            for replica in {(replica.needs, replica.size.memory): replica for replica in tenant.every}.values():
                blockers += self._blockers(tenant, replica)
                keeps_machine += [Blocker(cause, address) for cause in self._why_machine_stays(replica.needs)]
                if self.nodes and not replica.needs.filter.labels.isdisjoint(ARCHITECTURE_LABELS):
                    own = replica.needs.filter
                    architectures &= {name for name in _ARCHITECTURES if self.nodes.runs_on_architecture(own, name)}
        return AllowedHosts(
            blockers=list(dict.fromkeys(blockers)),
            keeps_machine=list(dict.fromkeys(keeps_machine)),
            architectures=None if len(architectures) == len(_ARCHITECTURES) else tuple(sorted(architectures)),
            unschedulable=[*self._unschedulable()],
            new_hosts=[HostKey(host.zone) for host in self.nodes.new] if self.nodes else [],
            other=self._other_room(self.nodes.usual if self.nodes else [], on_new_machine=True),
        )

    def _control_plane(self) -> Iterator[Blocker]:
        for node in self.nodes.today if self.nodes else ():
            if mark := self.cluster.addons.control_plane_mark(node):
                advice = "give the pool a label that only its workers have"
                yield Blocker(f"a control-plane Node in the pool, with {mark}", node.name, advice, is_judged=True)

    def _blockers(self, tenant: Tenant, replica: Replica) -> Iterator[Blocker]:
        workload, needs = tenant.workload, replica.needs
        for cause in (*needs.unknowns, *self.affinities.of(workload, needs).unknowns):
            if cause == MISSING_VOLUME:
                yield Blocker(cause, workload.address, "save `pv,pvc` too")
            else:
                yield Blocker(cause, workload.address)
        if (needs.claims or needs.own_volumes) and not (replica.size.memory or tenant.has_service):
            advice = "give it a request or a service"
            yield Blocker("a pod with a volume claim and no memory request", workload.address, advice)
        if self.nodes is None:
            for cause in self._needs_nodes(needs):
                yield Blocker(f"{cause}, with no Nodes to judge it by", workload.address, "give the pool its Nodes")
        elif condition := self.nodes.why_partial(needs.filter):
            is_judged = self._names[workload.address][needs.filter, replica.host] is not None
            effect = "rules out some of a zone's hosts" if is_judged else "no host of the pool meets"
            yield Blocker(f"{condition}, which {effect}", workload.address, is_judged=is_judged)

    def _needs_nodes(self, needs: PodNeeds) -> Iterator[str]:
        """Yield the conditions that like hosts may not all meet. A selector for the whole pool isn't one."""
        own = needs.filter
        yield from (f"a request for {name}" for name in sorted(own.resources))
        if own.node_name:
            yield "nodeName"
        if own.volume_affinities:
            yield "a volume's nodeAffinity"
        for label in sorted(own.labels):
            if label in (*ZONE_LABELS, HOST_LABEL, NAME_FIELD) or self.cluster.addons.follows_machine(label):
                yield f"a selector on {label}"

    def _why_machine_stays(self, needs: PodNeeds) -> Iterator[str]:
        yield from (f"a request for {name}" for name in sorted(needs.filter.resources - {_EPHEMERAL}))
        for label in sorted(needs.filter.labels):
            if self.cluster.addons.follows_machine(label):
                yield f"a selector on {label}"

    def _unschedulable(self) -> Iterator[str]:
        for workload, replicas, _, has_service in self.placed:
            own = workload.template.needs.filter
            if any(replica.is_unschedulable for replica in replicas):
                yield f"the scheduler has found no host for a Pod of {workload.address}"
            elif self.nodes and has_service and not replicas and self._names[workload.address][own, None] is None:
                yield f"no host of the pool may run {workload.address}, because of {self.nodes.why_partial(own)}"

    @cached_property
    def _requested(self) -> list[str]:
        """The other resources that some pod requests, and some Node has."""
        names = {name for tenant in self.tenants for replica in tenant.every for name in replica.needs.filter.resources}
        nodes = self.nodes.today if self.nodes else []
        return sorted(name for name in names if any(node.other.get(name) for node in nodes))

    @cached_property
    def _usual_volumes(self) -> int | None:
        """The volumes that a host with no CSINode takes, or None if no pod has any."""
        if not any(replica.volumes for tenant in self.tenants for replica in tenant.every):
            return None
        on_host: Counter[str] = Counter()
        for replica in (replica for tenant in self.tenants for replica in tenant.replicas):
            if replica.host:
                on_host[replica.host] += replica.volumes
        return max([_USUAL_VOLUMES, *on_host.values()])

    def _other_room(self, nodes: Sequence[Host], *, on_new_machine: bool = False) -> OtherResources:
        """Return the least that these Nodes have of each other resource. Another machine may take fewer volumes."""
        room = [(name, min(node.other.get(name, 0) for node in nodes)) for name in self._requested]
        if usual := self._usual_volumes:
            stated = (self.cluster.volumes.limit_on(node.name) for node in nodes)
            limit = min((usual if limit is None else limit for limit in stated), default=usual)
            room.append((ATTACHED_VOLUMES, min(limit, usual) if on_new_machine else limit))
        return tuple(room)

    def laid_out(self, fleet: HostFleet) -> HostFleet:
        """Return today's hosts with their other resources, and by class."""
        if self.nodes is None:
            other = self._other_room([])
            return fleet._replace(
                groups=[group._replace(usable=group.usable._replace(other=other)) for group in fleet.groups]
            )
        groups, layout = [], []
        for number, (group, nodes) in enumerate(zip(fleet.groups, self.nodes.kinds, strict=True)):
            groups.append(group._replace(usable=self._room(group.usable, nodes if number else self.nodes.usual)))
            by_key: dict[HostKey, list[Host]] = {}
            for node in nodes:
                by_key.setdefault(self._keys[node.name], []).append(node)
            layout += [HostClass(key, self._room(group.usable, own), len(own)) for key, own in by_key.items()]
        return fleet._replace(groups=groups, layout=layout)

    def _room(self, usable: Room, nodes: Sequence[Host]) -> Room:
        return usable._replace(other=self._other_room(nodes))
