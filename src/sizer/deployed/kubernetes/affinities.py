"""What a workload's required affinities to other pods mean for its hosts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sizer.deployed.kubernetes.objects import HOST_LABEL, ZONE_LABELS, PodTerm
from sizer.deployed.kubernetes.pod_spec import PodNeeds
from sizer.deployed.kubernetes.workloads import ClusterWorkload


class Relations(NamedTuple):
    """Whether a workload's pods must be apart by host or by zone, and the affinities that sizer can't work out.

    Pods that are apart `across_revisions` keep a new version's off their hosts too.
    """

    apart_by_host: bool = False
    apart_by_zone: bool = False
    across_revisions: bool = False
    unknowns: tuple[str, ...] = ()


class Affinities:
    """Finds the workloads that a term selects. They are indexed by label, since a cluster may have thousands."""

    def __init__(self, workloads: Sequence[ClusterWorkload]) -> None:
        self.workloads = workloads
        self._by_label: dict[tuple[str, str], list[ClusterWorkload]] = defaultdict(list)
        for workload in workloads:
            for label in (workload.labels or {}).items():
                self._by_label[label].append(workload)

    def of(self, workload: ClusterWorkload, needs: PodNeeds) -> Relations:
        unknowns = []
        for term in needs.affinity:  # a DaemonSet is on every host, so an affinity to one binds nothing
            if not any(other.is_daemon for other in self._selected(term, workload)):
                unknowns.append("a required podAffinity")
        own = []
        for term in needs.anti_affinity:
            if any(other is not workload for other in self._selected(term, workload)):
                unknowns.append("a required podAntiAffinity to another workload")
            if term.selector and (workload.labels is None or term.selector.selects(workload.labels)):
                own.append(term)
        topologies = {term.topology for term in own}
        unknowns += [f"a required podAntiAffinity by {key}" for key in sorted(topologies - {HOST_LABEL, *ZONE_LABELS})]
        return Relations(
            apart_by_host=not topologies.isdisjoint((HOST_LABEL, *ZONE_LABELS)),
            apart_by_zone=not topologies.isdisjoint(ZONE_LABELS),
            across_revisions=any(term.topology == HOST_LABEL and not term.is_per_revision for term in own),
            unknowns=tuple(dict.fromkeys(unknowns)),
        )

    def _selected(self, term: PodTerm, seeker: ClusterWorkload) -> Iterator[ClusterWorkload]:
        if term.selector is None:
            return
        candidates = self.workloads
        for key, operator, values in term.selector.requirements:
            if operator == "In" and values:
                with_label = [workload for value in values for workload in self._by_label.get((key, value), ())]
                candidates = min(candidates, with_label, key=len)
        for other in candidates:
            namespaces = {other.owner.namespace, seeker.owner.namespace} - {None}
            has_pods = other.replicas or other.unstarted or other.is_daemon
            if (
                has_pods
                and (term.names_namespaces or len(namespaces) < 2)
                and term.selector.selects(other.labels or {})
            ):
                yield other
