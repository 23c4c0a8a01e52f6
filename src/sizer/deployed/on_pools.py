"""What runs on each pool today: which services, and which other workloads in the files."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sizer.codes import PARTIAL_CLUSTER, SINGLE_POINT_OF_FAILURE
from sizer.deployed.constraints import PoolConstraints, Tenant
from sizer.deployed.hosts import HostsReader, TodaysHosts, as_todays_hosts_show
from sizer.deployed.kubernetes import placement
from sizer.deployed.kubernetes.affinities import Affinities
from sizer.deployed.kubernetes.cluster import Cluster
from sizer.deployed.kubernetes.objects import Host, ResourceRequirements
from sizer.deployed.kubernetes.pod_spec import HostFilter
from sizer.deployed.kubernetes.pods import Pods
from sizer.deployed.kubernetes.running import size_of
from sizer.deployed.kubernetes.workloads import ClusterWorkload, Replica, RoleName, cluster_workloads
from sizer.deployed.mappings.attributes import UnknownValue
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.inventory import Instance, Inventory
from sizer.deployed.resources import cluster_in
from sizer.deployed.source import Source
from sizer.errors import BadValue, Diagnostics
from sizer.model.fleet import Resources
from sizer.model.management import ManagementDisks, ManagementNodes
from sizer.model.pool import AllowedHosts, Constraints, DeployedPool, NodeGroup, Overhead, Pool
from sizer.model.workload import Service, Workload
from sizer.quantity import display

Objects = Mapping[RoleName, Sequence[Group]]


class OnPools(NamedTuple):
    """Each pool as it is today, the pool that each service is on, and each role's overhead there."""

    pools: dict[str, DeployedPool]
    pool_of: dict[str, str | None]
    overheads: dict[RoleName, Overhead]


def read_pools(
    workload: Workload, sources: Sequence[Source], objects: Objects, counted: Collection[Hashable], site: str | None
) -> OnPools:
    """Read each pool's hosts and all that runs on them. `counted` are the resources that some role counts."""
    cluster = cluster_in(sources)
    diagnostics = {name: Diagnostics() for name in workload.pools}
    today = {
        name: HostsReader(pool, workload, sources, diagnostics[name], site).read()
        for name, pool in workload.pools.items()
    }
    finder = _PoolFinder(workload.pools, today, cluster.running.hosts if cluster else {})
    covered = {role: [group for group in groups if isinstance(group, Pods)] for role, groups in objects.items()}
    workloads = cluster_workloads(cluster, covered) if cluster else []
    pool_of = finder.of_services(workload.services.values(), workloads)
    overheads = {role: _overhead(groups[0]) for role, groups in objects.items() if pool_of[role[0]]}
    tenants, affinities = finder.tenants(workloads, pool_of), Affinities(workloads)
    pool_of_vms = next((name for name, pool in workload.pools.items() if not pool.platform.runs_pods), None)
    pools = {}
    for name, pool in workload.pools.items():
        fleet, others, allowed = today[name].fleet, list[NodeGroup](), AllowedHosts()
        if cluster and pool.platform.runs_pods:
            constraints = PoolConstraints(pool, today[name].kinds, tenants[name], cluster, affinities)
            others += _uncovered(constraints, diagnostics[name])
            overheads |= _with_constraints(overheads, constraints)
            fleet, allowed = fleet and constraints.laid_out(fleet), constraints.allowed_hosts()
            _warn_of_single_points(constraints, diagnostics[name])
        elif cluster and name == pool_of_vms:
            others += _other_vms(pool, cluster.inventory, counted, diagnostics[name])
        if pool.platform.runs_pods and fleet and _is_from_terraform_alone(pool, today[name], cluster):
            allowed = allowed._replace(are_pods_unseen=True)
        on_it = [service for service in workload.services.values() if pool_of[service.name] == name]
        management = [] if today[name].nodes else _management(on_it)  # a cluster's own Pods are counted already
        others += [_room_for(service, nodes, pool) for service, nodes in management]
        pools[name] = DeployedPool(
            management_disks=[
                ManagementDisks(nodes.title(service.name), nodes.nodes * nodes.disk, service.disk_price)
                for service, nodes in management
                if nodes.disk
            ],
            pool=as_todays_hosts_show(pool, today[name]),
            hosts=fleet,
            running=fleet and fleet.with_more(today[name].above_minimum, (), 1),
            place=today[name].place,
            others=others,
            allowed=allowed,
            warnings=diagnostics[name].warnings,
            notes=diagnostics[name].notes,
            fault=today[name].fault,
        )
    return OnPools(pools, pool_of, overheads)


def _management(services: Sequence[Service]) -> list[tuple[Service, ManagementNodes]]:
    return [
        (service, nodes)
        for service in services
        for nodes, holder in service.management.items()
        if holder == service.name
    ]


def _room_for(service: Service, nodes: ManagementNodes, pool: Pool) -> NodeGroup:
    """Return the room that management nodes take, each on a host of its own."""
    name = nodes.title(service.name)
    load = nodes.nodes * nodes.vcpu * pool.policy.max_utilization
    apart = Constraints(apart=(name,))
    return NodeGroup(name, nodes.nodes, nodes.vcpu, nodes.memory, load, apart, service=service.name, survives_zone=True)


def _is_from_terraform_alone(pool: Pool, today: TodaysHosts, cluster: Cluster | None) -> bool:
    resource = pool.proposed.resource if pool.proposed else None
    return bool(resource and resource.place == today.place and cluster and not cluster.running.pods)


def _overhead(group: Group) -> Overhead:
    """Return what a role's pod requests beside its main container. Real Pods show what was injected into them."""
    constraints = Constraints(apart=(group.address,) if group.needs_hosts_apart else ())
    if not (isinstance(group, Pods) and group.shows_containers):
        return Overhead(constraints=constraints)
    main, pod = group.main, group.shown_pod
    others = pod._replace(containers=[container for container in pod.containers if container.name != main.name])
    sidecars = others._replace(containers=others.running, resources=ResourceRequirements())
    in_real_pods = (running.shape.beside.get(main.name, Resources()) for running in group.running)
    beside = Resources.largest([size_of(sidecars), *in_real_pods])
    return Overhead(beside, size_of(others), constraints, on_each_host=bool(group.kind.no_count))


def _with_constraints(overheads: Mapping[RoleName, Overhead], pool: PoolConstraints) -> dict[RoleName, Overhead]:
    """Return the overheads of a pool's roles, with their pods' constraints. Of several objects, the first counts."""
    found: dict[RoleName, Overhead] = {}
    for tenant in pool.tenants:
        role = tenant.workload.role
        if role and tenant.has_service and role not in found:
            *of_pods, of_template = pool.of(tenant)
            found[role] = overheads[role]._replace(
                constraints=of_template, of_pods=() if tenant.workload.is_daemon else of_pods
            )
    return found


def _uncovered(pool: PoolConstraints, diagnostics: Diagnostics) -> Iterator[NodeGroup]:
    """Yield the pods that no service of a pool covers: those that run, and any that are yet to start."""
    busy = pool.pool.policy.max_utilization
    for tenant in pool.tenants:
        workload = tenant.workload
        if tenant.has_service:
            continue
        if workload.fault and not workload.replicas:
            _warn_of_unknown_size(workload.address, workload.fault, diagnostics)
        *of_pods, of_template = pool.of(tenant)
        if workload.is_daemon:
            size = Resources.largest([replica.size for replica in tenant.every])
            yield NodeGroup(workload.address, 0, *size, constraints=of_template, on_each_host=True)
            continue
        counts = Counter((replica.size, own) for replica, own in zip(tenant.replicas, of_pods, strict=True))
        if tenant.may_start:
            counts[workload.template.size, of_template] += workload.unstarted
        for (size, constraints), nodes in counts.items():
            yield NodeGroup(workload.address, nodes, *size, load=nodes * size.vcpu * busy, constraints=constraints)


def _warn_of_single_points(pool: PoolConstraints, diagnostics: Diagnostics) -> None:
    if pool.pool.spare_hosts and (alone := pool.single_points()):
        message = f"these have only one host that they may use, and are down while it is: {display.listed(alone, 3)}"
        diagnostics.warn(SINGLE_POINT_OF_FAILURE, message)


def _other_vms(
    pool: Pool, inventory: Inventory, counted: Collection[Hashable], diagnostics: Diagnostics
) -> Iterator[NodeGroup]:
    """Yield the resources of each type that runs on hosts, but for those that a role counts."""
    for type, kind in inventory.types.resources.items():
        for resource in inventory.of_type(type) if kind.host else ():
            if resource in counted:
                continue
            vm = Group(Instance(resource, kind, inventory, Diagnostics()))
            try:
                vcpu, memory = vm.size("vcpu"), vm.size("memory")
            except (BadValue, UnknownValue) as fault:
                _warn_of_unknown_size(vm.address, str(fault), diagnostics)
            else:
                yield NodeGroup(vm.address, 1, vcpu, memory, load=vcpu * pool.policy.max_utilization)


def _warn_of_unknown_size(address: str, fault: str, diagnostics: Diagnostics) -> None:
    diagnostics.warn(PARTIAL_CLUSTER, f"the room that {address} takes isn't known: {fault}")


class _PoolFinder:
    """Tells which pool each pod is on. `hosts` are all the cluster's Nodes."""

    def __init__(self, pools: Mapping[str, Pool], today: Mapping[str, TodaysHosts], hosts: Mapping[str, Host]) -> None:
        self.of_pods = [name for name, pool in pools.items() if pool.platform.runs_pods]
        self.nodes = {name: own.nodes for name, own in today.items() if own.nodes}
        self.hosts = hosts
        self.by_host = {node.name: name for name, nodes in self.nodes.items() for node in nodes}
        self.for_other_hosts = next((name for name in self.of_pods if name not in self.nodes), None)

    def _admits(self, pool: str, pod: HostFilter) -> bool:
        """Whether such a pod may run on one of the pool's Nodes. It may, where those aren't known."""
        return pool not in self.nodes or any(placement.may_run_on(pod, node) for node in self.nodes[pool])

    def _first_for(self, pod: HostFilter) -> str | None:
        return next((name for name in self.of_pods if self._admits(name, pod)), None)

    def _of_replica(self, replica: Replica, home: str | None) -> str | None:
        """Return the pool of a pod's Node. A Node that no labels match is in none, unless some pool names no Nodes."""
        if host := self.hosts.get(replica.host or ""):
            return None if host.is_closed else self.by_host.get(host.name) or self.for_other_hosts
        if home or not replica.is_unschedulable:
            return home
        is_for_other_nodes = any(placement.may_run_on(replica.needs.filter, host) for host in self.hosts.values())
        return None if is_for_other_nodes else next(iter(self.of_pods), None)

    def _pools_in_use(self, workloads: Sequence[ClusterWorkload], otherwise: str | None) -> Counter[str | None]:
        replicas = (replica for workload in workloads for replica in workload.replicas if replica.host)
        return Counter(self._of_replica(replica, otherwise) for replica in replicas)

    def of_services(self, services: Collection[Service], workloads: Sequence[ClusterWorkload]) -> dict[str, str | None]:
        """Return each service's pool: the one it names, the one with most of its Pods, or the first it may use."""
        own: dict[str, list[ClusterWorkload]] = {}
        for workload in workloads:
            if workload.role:
                own.setdefault(workload.role[0], []).append(workload)
        pools = {}
        for service in services:
            pools[service.name] = service.pool
            if service.pool and not service.names_its_pool and service.name in own:
                in_use = self._pools_in_use(own[service.name], service.pool)
                first = self._first_for(own[service.name][0].template.needs.filter) or service.pool
                pools[service.name] = max(in_use, key=in_use.__getitem__, default=first)
        return pools

    def tenants(
        self, workloads: Sequence[ClusterWorkload], pool_of: Mapping[str, str | None]
    ) -> dict[str, list[Tenant]]:
        """Return the part of each workload that is on each pool of pods."""
        tenants: dict[str, list[Tenant]] = {name: [] for name in self.of_pods}
        for workload in workloads:
            services_pool = pool_of[workload.role[0]] if workload.role else None
            in_use = [name for name, _ in self._pools_in_use([workload], None).most_common() if name]
            home = services_pool or next(iter(in_use), None) or self._first_for(workload.template.needs.filter)
            pools = [self._of_replica(replica, home) for replica in workload.replicas]
            for name in self.of_pods:
                there = [replica for replica, pool in zip(workload.replicas, pools, strict=True) if pool == name]
                if name == services_pool:
                    tenants[name].append(Tenant(workload, workload.replicas, may_start=True, has_service=True))
                elif (may_start := self._may_start(workload, name, home)) or there:
                    tenants[name].append(Tenant(workload, there, may_start, has_service=False))
        return tenants

    def _may_start(self, workload: ClusterWorkload, pool: str, home: str | None) -> bool:
        """Whether a workload that has no service on a pool has more pods to start there."""
        if workload.is_daemon:
            return workload.has_template and self._admits(pool, workload.template.needs.filter)
        return (
            pool == home
            and not workload.role
            and bool(workload.unstarted or (workload.fault and not workload.replicas))
        )
