"""What runs on each pool today: its hosts, its services, and everything else in the files that takes room."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sizer.codes import AS_DEPLOYED, PARTIAL_CLUSTER, PROPOSAL_UNREAD
from sizer.deployed import hosts as pools
from sizer.deployed.kubernetes import placement, read
from sizer.deployed.kubernetes.cluster import Cluster
from sizer.deployed.kubernetes.objects import Host, ResourceRequirements, Scheduling
from sizer.deployed.kubernetes.pods import Pods, controllers
from sizer.deployed.kubernetes.running import RunningPod, Size, size_of
from sizer.deployed.mappings.attributes import UnknownValue, known
from sizer.deployed.mappings.group import Group
from sizer.deployed.mappings.inventory import Instance
from sizer.deployed.pairing import Proposals
from sizer.deployed.resources import ResourceReader
from sizer.deployed.sizes import SizesReader
from sizer.errors import BadValue, Diagnostics, Place, ProblemList, bad_input
from sizer.model.pool import HostFleet, NodeGroup, Overhead, Pool, ProposedPool
from sizer.model.proposal import ResourceReference, ServiceProposal
from sizer.model.workload import Hosting, Service, Workload
from sizer.reading.catalogues import Catalogues

_SYSTEM = "kube-system"


class Estate:
    """It covers every service of the workload, whichever are asked about.

    `faults` keep a pool's `today` from being read. `others` are the guests that no role covers, by pool.
    """

    def __init__(self, workload: Workload, sources: Proposals, proposals: Mapping[str, ServiceProposal]) -> None:
        if sources.only:
            proposals = sources.with_readers(sources.readers, only=()).readable(workload)
        self.workload, self.sources, self.proposals = workload, sources, proposals
        self.readers = [reader for reader in sources.readers if isinstance(reader, ResourceReader)]
        self.cluster = self.readers[0].cluster if self.readers else None
        self.diagnostics = {name: Diagnostics() for name in workload.pools}
        self.faults = ProblemList()
        self.today: dict[str, HostFleet] = {}
        self.places: dict[str, Place] = {}
        self.nodes: dict[str, list[Host]] = {}
        for pool in workload.pools.values():
            self._read_today(pool)
        self._pool_of_host = {node.name: name for name, nodes in reversed(self.nodes.items()) for node in nodes}
        self.groups = {
            (service, role): groups
            for reader in self.readers
            for (service, role), groups in reader.groups_read.items()
            if service in proposals and role in proposals[service].roles
        }
        self.others: dict[str, list[NodeGroup]] = {name: [] for name in workload.pools}
        if self.cluster:
            self._add_pods(self.cluster)
            self._add_vms(self.cluster)

    def _read_today(self, pool: Pool) -> None:
        of_sizes = [reader for reader in self.sources.readers if isinstance(reader, SizesReader)]
        catalogues = Catalogues(self.workload.library)
        given = (pools.in_output(pool, reader.pools.at(pool.name), catalogues) for reader in of_sizes)
        if not (proposed := next(filter(None, given), pool.proposed)):
            return
        try:
            self.today[pool.name], self.places[pool.name] = self._hosts(pool, proposed, catalogues), proposed.place
        except (BadValue, UnknownValue) as fault:
            cause = fault if isinstance(fault, BadValue) else BadValue(fault.reason)
            self.faults.add(proposed.place, cause.about(f"the pool {pool.name}"))
            self.diagnostics[pool.name].note(PROPOSAL_UNREAD, str(cause))

    def _hosts(self, pool: Pool, proposed: ProposedPool, catalogues: Catalogues) -> HostFleet:
        diagnostics = self.diagnostics[pool.name]
        if isinstance(reference := proposed.resource, ResourceReference):
            plans = [reader for reader in self.readers if reference.key == reader.KEY]
            if not (reader := next((plan for plan in plans if plan.matching(reference.address)), None)):
                absent = reference.not_given("it")
                raise plans[0].why_absent(reference.address) if plans else absent
            diagnostics.add(reader.warnings)
            return pools.of_resource(pool, reference, reader, catalogues, diagnostics)
        if proposed.labels is None:
            return pools.as_stated(pool, proposed)
        if not (self.cluster and (every := self.cluster.running.hosts.values())):
            raise BadValue(
                "it is proposed as Nodes, and the files have none",
                "pass --against with `kubectl get nodes,pods -A -o yaml`",
            )
        if not (nodes := [node for node in every if proposed.labels.items() <= node.labels.items()]):
            key = next(iter(proposed.labels))
            values = sorted({node.labels[key] for node in every if key in node.labels})
            advice = f"{key} is one of: {', '.join(values[:20])}" if values else f"none has the label {key}"
            raise bad_input(proposed.place, f"the labels of the pool {pool.name} match no Node", advice)
        self.nodes[pool.name] = nodes
        self._doubt_pods(pool, nodes, self.cluster.running.pods)
        return pools.of_nodes(pool, nodes, catalogues, self.cluster.addons, diagnostics)

    def _doubt_pods(self, pool: Pool, nodes: Sequence[Host], pods: Sequence[RunningPod]) -> None:
        names, diagnostics = {node.name for node in nodes}, self.diagnostics[pool.name]
        namespaces = {pod.owner.namespace for pod in pods}
        advice = "pass `kubectl get pods -A -o yaml` too"
        if not any(pod.host in names for pod in pods):
            diagnostics.warn(
                PARTIAL_CLUSTER, f"the files have its Nodes but none of their Pods, which may need the room; {advice}"
            )
        elif len(namespaces) == 1 and (only := namespaces.pop()) not in (None, _SYSTEM):
            message = f"the files have the Pods of {only} alone, and other namespaces may need the room; {advice}"
            diagnostics.warn(PARTIAL_CLUSTER, message) if pool.platform.has_system_pods else diagnostics.note(
                AS_DEPLOYED, message
            )

    def _default_pool(self, scheduling: Scheduling | None = None) -> str | None:
        """For pods that run on no known Node: the first pool of pods whose Nodes they may be given."""
        names = (name for name, pool in self.workload.pools.items() if pool.platform.runs_pods)
        return next((name for name in names if self._admits(name, scheduling)), None)

    def _admits(self, pool: str, scheduling: Scheduling | None) -> bool:
        nodes = self.nodes.get(pool)
        return not (nodes and scheduling) or any(placement.may_run_on(scheduling, node.labels) for node in nodes)

    def _pool_of(self, pod: RunningPod, otherwise: str | None) -> str | None:
        """A Node that no labels match is in no pool, unless some pool names none."""
        assert self.cluster is not None
        if not (host := self.cluster.running.hosts.get(pod.host or "")):
            return otherwise
        if host.is_control_plane and not host.takes_pods:
            return None
        unnamed = (
            name for name, pool in self.workload.pools.items() if pool.platform.runs_pods and name not in self.nodes
        )
        return self._pool_of_host.get(host.name) or next(unnamed, None)

    def hosted(self, service: Service) -> Service:
        """The service on its pool, with today's hosts."""
        pool = service.pool
        pods = [
            pod
            for role in service.profile.roles
            for group in self.groups.get((service.name, role), ())
            for pod in _running(group)
        ]
        if pool and not service.names_its_pool and (placed := [pod for pod in pods if pod.host]):
            [(pool, _)] = Counter(self._pool_of(pod, pool) for pod in placed).most_common(1)
        hosts = self.today[pool].hosts if pool in self.today else None
        return service._replace(pool=pool, hosting=Hosting(hosts, hosts)).running(self.proposals[service.name])

    def overhead(self, service: str, role: str) -> Overhead:
        """Real Pods show the sidecars that were injected, and their runtime's overhead."""
        group = next(iter(self.groups.get((service, role), ())), None)
        if not isinstance(group, Pods) or not group.template.containers:
            return Overhead(apart=bool(group and group.needs_hosts_apart))
        main, pod = group.main, group.shown_pod
        others = pod._replace(
            containers=[container for container in pod.containers if container.name != main.name],
            resources=ResourceRequirements(),
        )
        beside = [size_of(others._replace(containers=others.running))]
        beside += [running_pod.beside.get(main.name, (0, 0)) for running_pod in group.running]
        least = size_of(others._replace(resources=pod.resources))
        return Overhead(_largest(beside), least, group.needs_hosts_apart, on_each_host=bool(group.kind.no_count))

    def _add_pods(self, cluster: Cluster) -> None:
        covered = [group for groups in self.groups.values() for group in groups]
        origins = {covered_group.instance.resource.origin for covered_group in covered}
        claimed = {pod for covered_group in covered for pod in _running(covered_group)}
        every = controllers(cluster)
        workloads = {
            (controller.instance.resource.kind, read.whole_name(controller.instance.resource)[1])
            for controller in every
        }
        for group in every:
            resource = group.instance.resource
            if resource.origin not in origins and read.owner(resource, None)[1:] not in workloads:
                self._add_controller(group, claimed)
        loose: dict[tuple[object, ...], list[RunningPod]] = defaultdict(list)
        for pod in cluster.running.pods:
            if pod not in claimed:
                loose[pod.owner].append(pod)
        for pods in loose.values():
            owner = pods[0].owner
            name = "/".join(filter(None, (owner.namespace, owner.name)))
            self._add_running(
                NodeGroup(name, 0, 0, 0, on_each_host=owner.kind == "DaemonSet"), pods, self._default_pool()
            )

    def _add_controller(self, group: Pods, claimed: set[RunningPod]) -> None:
        """It takes the room of its Pods, and of any that it has yet to start."""
        scheduling, pods = group.template.scheduling, [pod for pod in group.running if pod not in claimed]
        claimed.update(pods)
        placed = Counter(self._pool_of(pod, None) for pod in pods if pod.host)
        home = next((name for name, _ in placed.most_common() if name), None) or self._default_pool(scheduling)
        try:
            count = 0 if group.kind.no_count else Group.count(group, None, 1, Diagnostics(), at_ceiling=False).nodes
            known(group.template.containers)
            guests = NodeGroup(
                group.address, known(count) - len(pods), *size_of(group.shown_pod), apart=group.needs_hosts_apart
            )
        except (BadValue, UnknownValue) as fault:
            guests = NodeGroup(group.address, 0, 0, 0)
            if home and not pods:
                self.diagnostics[home].warn(
                    PARTIAL_CLUSTER, f"the room that {group.address} takes isn't known: {fault}"
                )
        if not group.kind.no_count:
            self._add_running(guests, pods, home)
            return
        vcpu, memory = _largest([(guests.vcpu, guests.memory), *(pod.size for pod in pods)])
        for name, pool in self.workload.pools.items():
            if pool.platform.runs_pods and (name in placed or self._admits(name, scheduling)):
                self.others[name].append(NodeGroup(group.address, 0, vcpu, memory, on_each_host=True))

    def _add_running(self, unstarted: NodeGroup, pods: Iterable[RunningPod], home: str | None) -> None:
        sizes: dict[str | None, Counter[Size]] = defaultdict(Counter)
        for pod in pods:
            sizes[self._pool_of(pod, home)][pod.size] += 1
        if unstarted.nodes > 0:
            sizes[home][unstarted.vcpu, unstarted.memory] += unstarted.nodes
        for name in sizes.keys() & self.others.keys():
            assert name is not None
            counts = {_largest(sizes[name]): 0} if unstarted.on_each_host else sizes[name]
            share = self.workload.pools[name].policy.max_utilization
            self.others[name] += [
                unstarted._replace(nodes=nodes, vcpu=vcpu, memory=memory, load=nodes * vcpu * share)
                for (vcpu, memory), nodes in counts.items()
            ]

    def _add_vms(self, cluster: Cluster) -> None:
        """Those of a type that runs on hosts take room on the first pool of VMs."""
        if not (
            pool := next(
                (candidate for candidate in self.workload.pools.values() if not candidate.platform.runs_pods), None
            )
        ):
            return
        inventory = cluster.inventory
        for type, kind in inventory.types.resources.items():
            if kind.host:
                for resource in inventory.of_type(type):
                    if resource not in self.sources.counters:
                        self._add_vm(pool, Group(Instance(resource, kind, inventory, Diagnostics())))

    def _add_vm(self, pool: Pool, group: Group) -> None:
        try:
            vcpu, memory = group.size("vcpu"), group.size("memory")
        except (BadValue, UnknownValue) as fault:
            self.diagnostics[pool.name].warn(
                PARTIAL_CLUSTER, f"the room that {group.address} takes isn't known: {fault}"
            )
        else:
            self.others[pool.name].append(NodeGroup(group.address, 1, vcpu, memory, vcpu * pool.policy.max_utilization))


def _largest(sizes: Collection[Size]) -> Size:
    return max(vcpu for vcpu, _ in sizes), max(memory for _, memory in sizes)


def _running(group: Group) -> Sequence[RunningPod]:
    return group.running if isinstance(group, Pods) else ()
