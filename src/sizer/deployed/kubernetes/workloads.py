"""Every workload in a cluster's files, with what each of its pods needs: controllers, Jobs, and Pods of neither."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from sizer.deployed.kubernetes import admission, read
from sizer.deployed.kubernetes.cluster import Cluster
from sizer.deployed.kubernetes.objects import Owner
from sizer.deployed.kubernetes.pod_spec import PodNeeds, needs_of
from sizer.deployed.kubernetes.pods import Pods, controllers
from sizer.deployed.kubernetes.running import PodShape, RunningPod, faults_of, size_of
from sizer.deployed.mappings.attributes import Resource, UnknownValue, known
from sizer.errors import BadValue
from sizer.model.fleet import Resources
from sizer.model.proposal import Rollout
from sizer.quantity import parse

MISSING_VOLUME = "a claim whose volume isn't in the files"
_MOST_ORDINALS = 1000  # of a StatefulSet, whose claims are looked up
RoleName = tuple[str, str]


class Replica(NamedTuple):
    """One pod of a workload. Its `needs` have its volumes' affinities, and it attaches so many `volumes`."""

    size: Resources
    needs: PodNeeds
    volumes: int = 0
    host: str | None = None
    is_unschedulable: bool = False


class ClusterWorkload(NamedTuple):
    """A controller, a Job, or the Pods of an owner that isn't in the files.

    `replicas` are its Pods, and any that its claims already bind. It has yet to start so many more like its `template`,
    unless it has a `fault`. `role` is the one that covers it, if any does.
    """

    owner: Owner
    labels: Mapping[str, str] | None
    replicas: Sequence[Replica]
    template: Replica
    unstarted: int = 0
    is_daemon: bool = False
    rollout: Rollout | None = None
    role: RoleName | None = None
    fault: str | None = None
    has_template: bool = True  # or else its first Pod stands in for one

    @property
    def address(self) -> str:
        return "/".join(filter(None, self.owner))


def cluster_workloads(cluster: Cluster, covered: Mapping[RoleName, Sequence[Pods]]) -> list[ClusterWorkload]:
    """Return every workload, with those that roles cover first. Each Pod is in only one."""
    reader = _Reader(cluster)
    by_service: dict[tuple[str, Resource], tuple[Pods, RoleName]] = {}
    for role, groups in covered.items():
        for group in groups:  # one object may serve several roles of a service
            by_service.setdefault((role[0], group.instance.resource.origin), (group, role))
    found = [reader.of_controller(group, role) for group, role in by_service.values()]
    origins = {origin for _, origin in by_service}
    found += [reader.of_controller(group, None) for group in _uncovered_controllers(cluster, origins)]
    return [*found, *reader.of_jobs(), *reader.of_other_pods()]


def _uncovered_controllers(cluster: Cluster, covered: set[Resource]) -> Iterator[Pods]:
    """Yield the controllers that no role covers, but for any that another owns, as an operator's object may."""
    every = controllers(cluster, must_be_read=True)
    names = {(group.instance.resource.kind, read.whole_name(group.instance.resource)[1]) for group in every}
    for group in every:
        owner = read.owner(group.instance.resource, None)
        if group.instance.resource.origin not in covered and (owner.kind, owner.name) not in names:
            yield group


def _identity(resource: Resource) -> Owner:
    namespace, name = read.whole_name(resource)
    return Owner(namespace, resource.kind, name)


class _Reader:
    """Reads workloads in turn, and gives each the Pods that no earlier one has taken."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._taken: set[RunningPod] = set()

    def _take(self, pods: Sequence[RunningPod]) -> list[RunningPod]:
        own = [pod for pod in pods if pod not in self._taken]
        self._taken.update(own)
        return sorted(own, key=lambda pod: (len(pod.name), pod.name))  # by ordinal, where they have one

    def _replica(self, size: Resources, needs: PodNeeds, namespace: str | None) -> Replica:
        """Return a pod with what its claims bind it to."""
        volumes = [self.cluster.volumes.of_claim(namespace, claim) for claim in sorted(needs.claims)]
        affinities = dict.fromkeys(terms for volume in volumes if volume for terms in volume.affinities)
        if affinities:
            needs = needs._replace(filter=needs.filter._replace(volume_affinities=tuple(affinities)))
        if None in volumes:
            needs = needs._replace(unknowns=(*needs.unknowns, MISSING_VOLUME))
        return Replica(size, needs, needs.own_volumes + sum(volume is None or volume.is_attached for volume in volumes))

    def _running(self, pods: Sequence[RunningPod], template: PodNeeds) -> list[Replica]:
        by_shape: dict[PodShape, Replica] = {}
        for pod in pods:
            if pod.shape not in by_shape:
                needs = template.with_those_of(pod.shape.needs)
                by_shape[pod.shape] = self._replica(pod.size, needs, pod.owner.namespace)
        return [by_shape[pod.shape]._replace(host=pod.host, is_unschedulable=pod.is_unschedulable) for pod in pods]

    def of_controller(self, group: Pods, role: RoleName | None) -> ClusterWorkload:
        resource, kind, pods = group.instance.resource, group.kind, self._take(group.running)
        owner, is_daemon = _identity(resource), bool(kind.no_count)
        with faults_of(resource):
            needs = needs_of(group.template, is_whole_spec=bool(kind.pod_template and not kind.scheduling))
            claim_templates = _claim_templates(resource)
        count, size, fault = 0, Resources(), None
        try:
            count = 0 if is_daemon else known(group.uncapped_count)
            known(group.template.containers)
            size = size_of(group.shown_pod)
        except (BadValue, UnknownValue) as error:
            count, fault = 0, str(error)
        replicas = self._running(pods, needs)
        if pods and not is_daemon:  # webhooks will add the same to its next pods
            needs = needs.with_those_of(pods[0].shape.needs)._replace(claims=needs.claims)
        names = {pod.name for pod in pods}
        for ordinal in range(min(count, _MOST_ORDINALS)) if claim_templates else ():
            claims = {f"{template}-{owner.name}-{ordinal}" for template in claim_templates}
            is_bound = all(self.cluster.volumes.of_claim(owner.namespace, claim) for claim in claims)
            if is_bound and f"{owner.name}-{ordinal}" not in names:
                replicas.append(self._replica(size, needs._replace(claims=needs.claims | claims), owner.namespace))
        has_disk = not kind.pod_template and (kind.disk_bytes or kind.disks_bytes)
        if claim_templates or has_disk:
            unknowns = needs.unknowns if replicas else (*needs.unknowns, MISSING_VOLUME)
            needs = needs._replace(own_volumes=needs.own_volumes + max(1, len(claim_templates)), unknowns=unknowns)
        return ClusterWorkload(
            owner=owner,
            labels={**pods[0].labels, **(group.template.labels or {})} if pods else group.template.labels,
            replicas=replicas,
            template=self._replica(size, needs, owner.namespace),
            unstarted=max(0, count - len(replicas)),
            is_daemon=is_daemon,
            rollout=_rollout(group),
            role=role,
            fault=fault,
        )

    def of_jobs(self) -> Iterator[ClusterWorkload]:
        """Yield one run of each CronJob, and each other Job that hasn't finished."""
        inventory = self.cluster.inventory
        by_job: dict[str, list[RunningPod]] = defaultdict(list)
        by_cron_job: dict[str, list[RunningPod]] = defaultdict(list)
        for pod in self.cluster.running.pods:
            if pod.owner.kind == "Job":
                by_job[pod.owner.name].append(pod)
                by_cron_job[re.sub(r"-[0-9]+$", "", pod.owner.name)].append(pod)
        cron_jobs = set()
        for resource in inventory.of_type("CronJob"):
            with faults_of(resource):
                cron_jobs.add(_identity(resource))
                yield self._of_job(resource, ("spec", "jobTemplate", "spec"), by_cron_job)
        for resource in inventory.of_type("Job"):
            with faults_of(resource):
                if not (_has_finished(resource) or read.owner(resource, None) in cron_jobs):
                    yield self._of_job(resource, ("spec",), by_job)

    def _of_job(
        self, resource: Resource, path: tuple[str, ...], by_name: Mapping[str, Sequence[RunningPod]]
    ) -> ClusterWorkload:
        owner, spec = _identity(resource), resource.field(path)
        pods = self._take(
            [pod for pod in by_name.get(owner.name, ()) if owner.namespace in (None, pod.owner.namespace)]
        )
        template = read.pod_template(spec.at("template"))
        needs, count, size, fault = needs_of(template), 0, Resources(), None
        try:
            size = size_of(admission.admitted(known(template.containers), template.resources, []))
            at_once, in_all = (known(spec.at(key).optional.get(parse.count)) for key in ("parallelism", "completions"))
            count = 1 if at_once is None else at_once
            count = min(count, in_all or count)
        except UnknownValue as doubt:
            fault = str(doubt)
        replica, replicas = self._replica(size, needs, owner.namespace), self._running(pods, needs)
        return ClusterWorkload(owner, template.labels, replicas, replica, max(0, count - len(pods)), fault=fault)

    def of_other_pods(self) -> Iterator[ClusterWorkload]:
        by_owner: dict[Owner, list[RunningPod]] = defaultdict(list)
        for pod in self._take(self.cluster.running.pods):
            by_owner[pod.owner].append(pod)
        for owner, pods in by_owner.items():
            kind = {"": "Pod", "ReplicaSet": "Deployment"}.get(owner.kind, owner.kind)
            replicas = self._running(pods, PodNeeds())
            template = replicas[0]._replace(host=None, is_unschedulable=False)
            named, is_daemon = owner._replace(kind=kind), kind == "DaemonSet"
            yield ClusterWorkload(named, pods[0].labels, replicas, template, is_daemon=is_daemon, has_template=False)


def _claim_templates(resource: Resource) -> list[str]:
    templates = resource.field(("spec", "volumeClaimTemplates")).optional.items()
    return [template.at("metadata", "name").text or "" for template in templates]


def _rollout(group: Pods) -> Rollout | None:
    with suppress(BadValue):
        return group.rollout()
    return None


def _has_finished(job: Resource) -> bool:
    conditions = job.field(("status",)).at("conditions").optional.items()
    ended = (condition for condition in conditions if condition.at("type").text in ("Complete", "Failed"))
    return any(read.is_true(condition.at("status")) for condition in ended)
