"""Where a controller's pods may run, and what that puts at risk."""

from collections.abc import Iterator, Mapping, Sequence

from sizer.deployed.kubernetes.addons import Addons
from sizer.deployed.kubernetes.objects import (
    HOST_LABEL,
    NAME_FIELD,
    ZONE_LABELS,
    Host,
    PodTemplate,
    Scheduling,
    Selector,
)
from sizer.deployed.kubernetes.pod_spec import HostFilter
from sizer.deployed.mappings.zones import Zone, Zones
from sizer.errors import BadValue

_ONE_HOST = "all its pods are bound to one host, and are lost with it"


def zones(scheduling: Scheduling) -> Zones | None:
    """Return the zones that a pod is confined to, if any.

    A spread constraint doesn't count, since it can't prove that the cluster has any zones.
    """
    for label in ZONE_LABELS:
        if names := _allowed(scheduling.node_selector, label):
            return Zones(frozenset(map(Zone, names)))
    for label in ZONE_LABELS:
        # Any one of the terms may be taken, so each must name its zones.
        terms = [_allowed(term, label) for term in scheduling.node_terms]
        if terms and None not in terms:
            if not (names := {name for term in terms for name in term or ()}):
                raise BadValue("no zone meets its node affinity, so no pod would start")
            return Zones(frozenset(map(Zone, names)), is_even=False)
    return None


def _allowed(selector: Selector, label: str) -> set[str] | None:
    """Return the values of a label that a selector allows, or None if it lists none, or some that aren't known."""
    requirements = selector.on(label)
    listed = [requirement.values for requirement in requirements if requirement.operator == "In"]
    if not any(listed) or any(requirement.values is None for requirement in requirements):
        return None
    return {
        value
        for values in listed
        for value in values or ()
        if all(requirement.allows(value) for requirement in requirements)
    }


def excludes_zones(scheduling: Scheduling) -> bool:
    requirements = (requirement for term in scheduling.node_terms for requirement in term.requirements)
    return any(
        requirement.key in ZONE_LABELS and requirement.operator == "NotIn" and requirement.values
        for requirement in requirements
    )


def risks(scheduling: Scheduling, addons: Addons) -> Iterator[str]:
    selector, terms = scheduling.node_selector, scheduling.node_terms
    topologies = {term.topology for term in scheduling.affinity}
    yield from (f"{doubt}, and it may be that {_ONE_HOST}" for doubt in scheduling.doubts[:1])
    if scheduling.has_node_name or selector.on(HOST_LABEL):
        yield _ONE_HOST
    by_host = (requirement for term in terms for key in (HOST_LABEL, NAME_FIELD) for requirement in term.on(key))
    if any(requirement.operator == "In" for requirement in by_host):
        yield "a required node affinity may put all its pods on one host"
    if HOST_LABEL in topologies:
        yield "a required pod affinity may put all its pods on one host"
    if topologies.intersection(ZONE_LABELS):
        yield "a required pod affinity may keep all its pods in one zone"
    if addons.is_only_spot(selector) or (terms and all(map(addons.is_only_spot, terms))):
        yield "its pods may run only on spot hosts, which can be taken away at any time"


def refusals(pod: HostFilter, host: Host) -> Iterator[str]:
    """Yield each condition that keeps a pod off a Node, by Kubernetes' name for it. With none, the pod may use it."""
    labels = {**host.labels, NAME_FIELD: host.name}
    if pod.node_name not in (None, host.name):
        yield "nodeName"
    for taint in host.taints:
        if not any(toleration.tolerates(taint) for toleration in pod.tolerations):
            yield f"the taint {taint.key}"
    if not pod.node_selector.selects(labels):
        yield "nodeSelector"
    if not all(_meets(labels, terms) for terms in pod.node_affinities):
        yield "nodeAffinity"
    if not all(_meets(labels, terms) for terms in pod.volume_affinities):
        yield "the nodeAffinity of a local volume" if _names_hosts(pod.volume_affinities) else "a volume's nodeAffinity"
    for resource in sorted(pod.resources):
        # Every real Node has ephemeral storage, whether or not its file says how much.
        if not host.other.get(resource, resource == "ephemeral-storage"):
            yield f"a request for {resource}"


def may_run_on(pod: HostFilter, host: Host) -> bool:
    return next(refusals(pod, host), None) is None


def _meets(labels: Mapping[str, str], terms: Sequence[Selector]) -> bool:
    """An empty term matches no Node."""
    return any(term.requirements and term.selects(labels) for term in terms)


def _names_hosts(affinities: Sequence[Sequence[Selector]]) -> bool:
    return any(term.on(HOST_LABEL) or term.on(NAME_FIELD) for terms in affinities for term in terms)


def may_avoid_itself(template: PodTemplate, *topologies: str) -> bool:
    """Whether a required anti-affinity keeps two of these pods out of one such place. Labels not shown may match."""
    selectors = (term.selector for term in template.scheduling.anti_affinity if term.topology in topologies)
    return any(
        selector is not None and (template.labels is None or selector.selects(template.labels))
        for selector in selectors
    )
