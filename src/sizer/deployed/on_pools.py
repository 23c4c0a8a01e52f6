"""What runs on each pool today: which services, and which other workloads in the files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sizer.codes import PARTIAL_CLUSTER
from sizer.deployed.hosts import HostsReader
from sizer.deployed.kubernetes import placement, read
from sizer.deployed.kubernetes.cluster import Cluster
from sizer.deployed.kubernetes.objects import Host, Owner, ResourceRequirements, Scheduling
from sizer.deployed.kubernetes.pods import Pods, controllers
from sizer.deployed.kubernetes.running import RunningPod, size_of
from sizer.deployed.mappings.attributes import UnknownValue, known
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.inventory import Instance, Inventory
from sizer.deployed.resources import cluster_in
from sizer.deployed.source import Source
from sizer.errors import BadValue, Diagnostics
from sizer.model.fleet import Resources
from sizer.model.pool import Constraints, DeployedPool, NodeGroup, Overhead, Pool
from sizer.model.workload import Service, Workload
from sizer.reading.catalogues import Catalogues

Objects = Mapping[tuple[str, str], Sequence[Group]]  # by service and role


class OnPools(NamedTuple):
    """Each pool as it is today, the pool that each service is on, and each role's overhead there."""

    pools: dict[str, DeployedPool]
    pool_of: dict[str, str | None]
    overheads: dict[tuple[str, str], Overhead]


def read_pools(
    workload: Workload, sources: Sequence[Source], objects: Objects, counted: Collection[Hashable]
) -> OnPools:
    """Read each pool's hosts and all that runs on them. `counted` are the resources that some role counts."""
    catalogues, cluster = Catalogues(workload.library), cluster_in(sources)
    diagnostics = {name: Diagnostics() for name in workload.pools}
    today = {
        name: HostsReader(pool, sources, catalogues, diagnostics[name]).read() for name, pool in workload.pools.items()
    }
    nodes = {name: hosts.nodes for name, hosts in today.items() if hosts.nodes}
    finder = _PoolFinder(workload.pools, nodes, cluster.running.hosts if cluster else {})
    others = _OtherWorkloads(workload.pools, finder, diagnostics)
    if cluster:
        others.add_pods(cluster, [group for groups in objects.values() for group in groups])
        others.add_vms(cluster.inventory, counted)
    pools = {
        name: DeployedPool(
            hosts=hosts.fleet,
            place=hosts.place,
            others=others.by_pool[name],
            warnings=diagnostics[name].warnings,
            notes=diagnostics[name].notes,
            fault=hosts.fault,
        )
        for name, hosts in today.items()
    }
    pool_of = {name: finder.of_service(service, objects) for name, service in workload.services.items()}
    overheads = {key: _overhead(groups[0]) for key, groups in objects.items() if pool_of[key[0]]}
    return OnPools(pools, pool_of, overheads)


def _overhead(group: Group) -> Overhead:
    """Return what a role's pod requests beside its main container. Real Pods show what was injected into them."""
    if not (isinstance(group, Pods) and group.shows_containers):
        return Overhead(constraints=_constraints(group))
    main, pod = group.main, group.shown_pod
    others = pod._replace(containers=[container for container in pod.containers if container.name != main.name])
    sidecars = others._replace(containers=others.running, resources=ResourceRequirements())
    in_real_pods = (running.beside.get(main.name, Resources()) for running in group.running)
    return Overhead(
        beside=Resources.largest([size_of(sidecars), *in_real_pods]),
        least=size_of(others),
        constraints=_constraints(group),
        on_each_host=bool(group.kind.no_count),
    )


def _constraints(group: Group) -> Constraints:
    return Constraints(apart=(group.address,) if group.needs_hosts_apart else ())


def _running(group: Group) -> Sequence[RunningPod]:
    return group.running if isinstance(group, Pods) else ()


class _PoolFinder:
    """Tells which pool a pod is on. `nodes` has the Nodes of each pool that names some, and `hosts` has them all."""

    def __init__(
        self, pools: Mapping[str, Pool], nodes: Mapping[str, Sequence[Host]], hosts: Mapping[str, Host]
    ) -> None:
        self.of_pods = [name for name, pool in pools.items() if pool.platform.runs_pods]
        self.nodes, self.hosts = nodes, hosts
        self.by_host = {node.name: name for name, own in reversed(list(nodes.items())) for node in own}
        self.for_other_hosts = next((name for name in self.of_pods if name not in nodes), None)

    def admits(self, pool: str, scheduling: Scheduling) -> bool:
        """Whether such a pod may run on one of the pool's Nodes. It may, where those aren't known."""
        return pool not in self.nodes or any(placement.may_run_on(scheduling, node.labels) for node in self.nodes[pool])

    def first_that_admits(self, scheduling: Scheduling | None = None) -> str | None:
        """Return the pool for pods that run on no known Node."""
        return next((name for name in self.of_pods if scheduling is None or self.admits(name, scheduling)), None)

    def of_pod(self, pod: RunningPod, otherwise: str | None) -> str | None:
        """Return the pool of a pod's Node. A Node that no labels match is in none, unless some pool names no Nodes."""
        if not (host := self.hosts.get(pod.host or "")):
            return otherwise
        if host.is_control_plane and not host.takes_pods:
            return None
        return self.by_host.get(host.name) or self.for_other_hosts

    def of_service(self, service: Service, objects: Objects) -> str | None:
        """Return the pool that the service names, or else the one that has most of its Pods."""
        if not service.pool or service.names_its_pool:
            return service.pool
        groups = (group for role in service.profile.roles for group in objects.get((service.name, role), ()))
        pools = Counter(self.of_pod(pod, service.pool) for group in groups for pod in _running(group) if pod.host)
        return max(pools, key=pools.__getitem__, default=service.pool)


class _OtherWorkloads:
    """Gathers the pods and VMs that no role covers, by pool. It warns of any whose size isn't known."""

    def __init__(self, pools: Mapping[str, Pool], finder: _PoolFinder, diagnostics: Mapping[str, Diagnostics]) -> None:
        self.pools, self.finder, self.diagnostics = pools, finder, diagnostics
        self.by_pool: dict[str, list[NodeGroup]] = {name: [] for name in pools}

    def add_pods(self, cluster: Cluster, covered: Sequence[Group]) -> None:
        """Add each controller that isn't covered, and then the Pods that belong to none in the files."""
        taken = {pod for group in covered for pod in _running(group)}
        for controller in _uncovered_controllers(cluster, covered):
            own = [pod for pod in controller.running if pod not in taken]
            taken.update(own)
            self._add_controller(controller, own)
        by_owner: dict[Owner, list[RunningPod]] = defaultdict(list)
        for pod in cluster.running.pods:
            if pod not in taken:
                by_owner[pod.owner].append(pod)
        for owner, pods in by_owner.items():
            name = "/".join(filter(None, (owner.namespace, owner.name)))
            template = NodeGroup(name, nodes=0, vcpu=0, memory=0, on_each_host=owner.kind == "DaemonSet")
            self._add_running(template, pods, self.finder.first_that_admits())

    def _add_controller(self, controller: Pods, pods: Sequence[RunningPod]) -> None:
        """Add the room of a controller's Pods, and of any that it has yet to start."""
        scheduling = controller.template.scheduling
        placed = Counter(self.finder.of_pod(pod, None) for pod in pods if pod.host)
        usual_pool = next((name for name, _ in placed.most_common() if name), None)
        home = usual_pool or self.finder.first_that_admits(scheduling)
        try:
            unstarted = _unstarted(controller, started=len(pods))
        except (BadValue, UnknownValue) as fault:
            unstarted = NodeGroup(controller.address, nodes=0, vcpu=0, memory=0)
            if home and not pods:
                self._warn_of_unknown_size(home, controller, fault)
        if not controller.kind.no_count:
            self._add_running(unstarted, pods, home)
            return
        vcpu, memory = Resources.largest([unstarted.size, *(pod.size for pod in pods)])
        for name in self.finder.of_pods:
            if name in placed or self.finder.admits(name, scheduling):
                self.by_pool[name].append(NodeGroup(controller.address, 0, vcpu, memory, on_each_host=True))

    def _add_running(self, unstarted: NodeGroup, pods: Iterable[RunningPod], home: str | None) -> None:
        """Add one workload's Pods to their pools, and those that it has yet to start to its `home`."""
        sizes: dict[str | None, Counter[Resources]] = defaultdict(Counter)
        for pod in pods:
            sizes[self.finder.of_pod(pod, home)][pod.size] += 1
        if unstarted.nodes > 0:
            sizes[home][unstarted.size] += unstarted.nodes
        for name, on_pool in sizes.items():
            if name is None:
                continue
            counts = {Resources.largest(on_pool): 0} if unstarted.on_each_host else on_pool
            busy = self.pools[name].policy.max_utilization
            self.by_pool[name] += [
                unstarted._replace(nodes=nodes, vcpu=vcpu, memory=memory, load=nodes * vcpu * busy)
                for (vcpu, memory), nodes in counts.items()
            ]

    def add_vms(self, inventory: Inventory, counted: Collection[Hashable]) -> None:
        """Add the resources of each type that runs on hosts to the first pool of VMs."""
        pool = next((pool for pool in self.pools.values() if not pool.platform.runs_pods), None)
        if pool is None:
            return
        for type, kind in inventory.types.resources.items():
            for resource in inventory.of_type(type) if kind.host else ():
                if resource not in counted:
                    self._add_vm(pool, Group(Instance(resource, kind, inventory, Diagnostics())))

    def _add_vm(self, pool: Pool, vm: Group) -> None:
        try:
            vcpu, memory = vm.size("vcpu"), vm.size("memory")
        except (BadValue, UnknownValue) as fault:
            self._warn_of_unknown_size(pool.name, vm, fault)
        else:
            load = vcpu * pool.policy.max_utilization
            self.by_pool[pool.name].append(NodeGroup(vm.address, 1, vcpu, memory, load))

    def _warn_of_unknown_size(self, pool: str, group: Group, fault: Exception) -> None:
        self.diagnostics[pool].warn(PARTIAL_CLUSTER, f"the room that {group.address} takes isn't known: {fault}")


def _uncovered_controllers(cluster: Cluster, covered: Sequence[Group]) -> list[Pods]:
    """Return the controllers that no role covers, but for any that another owns, as a Deployment does a ReplicaSet."""
    origins = {group.instance.resource.origin for group in covered}
    every = controllers(cluster)
    resources = [controller.instance.resource for controller in every]
    names = {(resource.kind, read.whole_name(resource)[1]) for resource in resources}
    found = []
    for controller, resource in zip(every, resources, strict=True):
        if resource.origin not in origins:
            owner = read.owner(resource, None)
            if (owner.kind, owner.name) not in names:
                found.append(controller)
    return found


def _unstarted(controller: Pods, started: int) -> NodeGroup:
    """Return the pods that a controller has yet to start. Raise an UnknownValue if their count or size isn't shown."""
    wanted = 0 if controller.kind.no_count else controller.uncapped_count
    known(controller.template.containers)
    nodes = known(wanted) - started
    return NodeGroup(controller.address, nodes, *size_of(controller.shown_pod), constraints=_constraints(controller))
