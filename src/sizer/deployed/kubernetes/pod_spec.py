"""What a pod's spec asks of its host, and the one list of the fields that sizer knows there."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from sizer.deployed.kubernetes import admission, read
from sizer.deployed.kubernetes.objects import HOST_LABEL, ZONE_LABELS, PodTemplate, PodTerm, Selector, Toleration
from sizer.deployed.mappings.attributes import Field, UnknownValue, known
from sizer.model.pool import MinDomains
from sizer.quantity import parse
from sizer.quantity.units import Number

Bearing = Literal["counted", "blocks", "harmless"]

# How each field of a PodSpec bears on where the pod can run. One that isn't here blocks scale-down.
FIELDS: dict[str, Bearing] = {
    **dict.fromkeys(("containers", "initContainers", "resources", "overhead", "volumes", "hostNetwork"), "counted"),
    **dict.fromkeys(("nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"), "counted"),
    "schedulerName": "blocks",  # unless it is the default
    "resourceClaims": "blocks",
    **dict.fromkeys(("priority", "priorityClassName", "preemptionPolicy", "schedulingGates"), "harmless"),
    **dict.fromkeys(("runtimeClassName", "os"), "harmless"),  # what these add to a Pod is in its other fields
    **dict.fromkeys(("restartPolicy", "activeDeadlineSeconds", "terminationGracePeriodSeconds"), "harmless"),
    **dict.fromkeys(("serviceAccount", "serviceAccountName", "automountServiceAccountToken"), "harmless"),
    **dict.fromkeys(("securityContext", "hostIPC", "hostPID", "hostUsers", "shareProcessNamespace"), "harmless"),
    **dict.fromkeys(("hostname", "hostnameOverride", "subdomain", "setHostnameAsFQDN", "hostAliases"), "harmless"),
    **dict.fromkeys(("dnsConfig", "dnsPolicy", "enableServiceLinks", "imagePullSecrets"), "harmless"),
    **dict.fromkeys(("readinessGates", "ephemeralContainers"), "harmless"),
}
_BEARINGS = {name.lower(): bearing for name, bearing in FIELDS.items()}  # Terraform has `host_ipc` for `hostIPC`

# The kinds of volume that any host can mount. One that is neither here nor read below blocks scale-down.
_VOLUMES_FOR_ANY_HOST = frozenset((
    "name", "emptydir", "configmap", "secret", "projected", "downwardapi", "image", "gitrepo", "csi", "nfs", "cephfs",
    "glusterfs", "azurefile",
))  # fmt: skip
_DEFAULT_SCHEDULER = "default-scheduler"


def is_harmless(field: str) -> bool:
    return _BEARINGS.get(field.lower()) == "harmless"


def is_for_any_host(volume: Mapping[str, object]) -> bool:
    return all(key.lower() in _VOLUMES_FOR_ANY_HOST for key in volume)


class HostFilter(NamedTuple):
    """What rules some hosts out for a pod. Of each affinity's terms, any one will do.

    `resources` are those beside CPU and memory that it requests.
    """

    node_name: str | None = None
    tolerations: frozenset[Toleration] = frozenset()
    node_selector: Selector = Selector(())
    node_affinities: tuple[tuple[Selector, ...], ...] = ()
    volume_affinities: tuple[tuple[Selector, ...], ...] = ()
    resources: frozenset[str] = frozenset()

    @property
    def labels(self) -> set[str]:
        """The labels that its own selectors look at."""
        selectors = [self.node_selector, *(term for terms in self.node_affinities for term in terms)]
        return {requirement.key for selector in selectors for requirement in selector.requirements}


class PodNeeds(NamedTuple):
    """What a pod asks of its host, beside CPU and memory.

    `claims` are names, and `own_volumes` counts the volumes that are made for the pod wherever it runs. `unknowns` name
    what sizer can't take into account.
    """

    filter: HostFilter = HostFilter()
    other: tuple[tuple[str, Number], ...] = ()
    ports: frozenset[str] = frozenset()
    affinity: frozenset[PodTerm] = frozenset()
    anti_affinity: frozenset[PodTerm] = frozenset()
    min_domains: MinDomains | None = None
    is_spread_over_zones: bool = False
    claims: frozenset[str] = frozenset()
    own_volumes: int = 0
    unknowns: tuple[str, ...] = ()

    def with_those_of(self, pod: "PodNeeds") -> "PodNeeds":
        """Return a template's needs together with those of one of its Pods, to which webhooks may have added."""
        ours, theirs = self.filter, pod.filter
        requirements = dict.fromkeys((*ours.node_selector.requirements, *theirs.node_selector.requirements))
        own = dict(self.other)
        other = own | {name: max(amount, own.get(name, 0)) for name, amount in pod.other}
        return PodNeeds(
            filter=ours._replace(
                tolerations=ours.tolerations | theirs.tolerations,
                node_selector=Selector(tuple(requirements)),
                node_affinities=tuple(dict.fromkeys((*ours.node_affinities, *theirs.node_affinities))),
                resources=ours.resources | theirs.resources,
            ),
            other=tuple(sorted(other.items())),
            ports=self.ports | pod.ports,
            affinity=self.affinity | pod.affinity,
            anti_affinity=self.anti_affinity | pod.anti_affinity,
            min_domains=self.min_domains or pod.min_domains,
            is_spread_over_zones=self.is_spread_over_zones or pod.is_spread_over_zones,
            claims=self.claims | pod.claims,
            own_volumes=max(self.own_volumes, pod.own_volumes),
            unknowns=tuple(dict.fromkeys((*self.unknowns, *pod.unknowns))),
        )


def needs_of(template: PodTemplate, *, is_whole_spec: bool = True, is_running: bool = False) -> PodNeeds:
    """Read what a template or a Pod needs. A Pod that `is_running` has a `nodeName` that binds nothing.

    An operator's object has only some of a spec's fields, among others of its own.
    """
    scheduling, specs = template.scheduling, template.specs
    unknowns = [doubt.reason for doubt in scheduling.doubts[:1]]
    try:
        needs = _of_whole_spec(specs[0]) if is_whole_spec and specs else PodNeeds()
        needs = _with_spread(needs, [item for spec in specs for item in _items(spec, "topologySpreadConstraints")])
        tolerations = {_toleration(item) for spec in specs for item in _items(spec, "tolerations")}
    except UnknownValue as doubt:
        needs, tolerations = PodNeeds(unknowns=(doubt.reason,)), set()
    resources = frozenset(name for name, _ in needs.other)
    # An admission plugin lets a pod onto the hosts that are tainted for a resource which it requests.
    tolerations |= {Toleration(name, None, "NoSchedule") for name in resources if "/" in name}
    names = (spec.at("nodeName").text for spec in specs)
    return needs._replace(
        filter=HostFilter(
            node_name=None if is_running else next(filter(None, names), None),
            tolerations=frozenset(tolerations),
            node_selector=scheduling.node_selector,
            node_affinities=(tuple(scheduling.node_terms),) if scheduling.node_terms else (),
            resources=resources,
        ),
        affinity=frozenset(scheduling.affinity),
        anti_affinity=frozenset(scheduling.anti_affinity),
        unknowns=(*unknowns, *needs.unknowns),
    )


def _items(block: Field, key: str) -> list[Field]:
    """Return the items of a list that may be unset. Raise an UnknownValue for one that isn't known until apply."""
    items = block.at(key).optional.items()
    for item in items:
        known(item.value)
    return items


def _is_set(field: Field) -> bool:
    return field.optional.value not in (None, "", [], {})


def _toleration(item: Field) -> Toleration:
    operator = read.one_of(item.at("operator"), ("Equal", "Exists"), default="Equal")
    value = None if operator == "Exists" else item.at("value").text or ""
    return Toleration(item.at("key").text or "", value, read.effect(item.at("effect"), default=""))


def _with_spread(needs: PodNeeds, constraints: Sequence[Field]) -> PodNeeds:
    for constraint in constraints:
        action = read.one_of(constraint.at("whenUnsatisfiable"), ("DoNotSchedule", "ScheduleAnyway"), "DoNotSchedule")
        if action == "ScheduleAnyway" or read.selector(constraint.at("labelSelector").optional) is None:
            continue
        topology = constraint.at("topologyKey").text
        if topology in ZONE_LABELS:
            needs = needs._replace(is_spread_over_zones=True)
        elif topology != HOST_LABEL:
            needs = needs._replace(unknowns=(*needs.unknowns, f"topologySpreadConstraints by {topology}"))
        elif domains := known(constraint.at("minDomains").optional.get(parse.count)):
            skew = known(constraint.at("maxSkew").optional.get(parse.count)) or 1
            needs = needs._replace(min_domains=MinDomains(domains, skew))
    return needs


def _of_whole_spec(spec: Field) -> PodNeeds:
    containers = [*_items(spec, "containers"), *_items(spec, "initContainers")]
    volumes = _items(spec, "volumes")
    claims = (known(volume.at("persistentVolumeClaim", "claimName").optional.get(str)) for volume in volumes)
    return PodNeeds(
        other=tuple(sorted(_other_requests(spec).items())),
        ports=frozenset(_host_ports(containers, on_host_network=read.is_true(spec.at("hostNetwork")))),
        claims=frozenset(filter(None, claims)),
        own_volumes=sum(_is_set(volume.at("ephemeral")) for volume in volumes),
        unknowns=(*_unknown_fields(spec), *dict.fromkeys(_unknown_volumes(volumes, containers))),
    )


def _other_requests(spec: Field) -> dict[str, Number]:
    """Return the pod's requests beside CPU and memory. A limit with no request is the request."""
    requests = []
    for key in ("containers", "initContainers"):
        for container in _items(spec, key):
            own = container.at("resources").optional
            amounts = read.other_resources(own.at("limits")) | read.other_resources(own.at("requests"))
            kind = "sidecar" if container.at("restartPolicy").text == "Always" else "init"
            requests.append(("regular" if key == "containers" else kind, amounts))
    names = {name for _, amounts in requests for name, amount in amounts.items() if amount}
    return {
        name: admission.highest_total([(kind, amounts.get(name, 0)) for kind, amounts in requests]) for name in names
    }


def _host_ports(containers: Sequence[Field], *, on_host_network: bool) -> Iterator[str]:
    for port in (port for container in containers for port in _items(container, "ports")):
        number = known(port.at("containerPort" if on_host_network else "hostPort").optional.get(parse.count))
        if number:
            protocol = port.at("protocol").text or "TCP"
            yield f"hostPort {number}" if protocol == "TCP" else f"hostPort {number}/{protocol}"


def _unknown_fields(spec: Field) -> Iterator[str]:
    for name, field in spec.entries().items():
        is_default = name == "schedulerName" and field.text == _DEFAULT_SCHEDULER
        if _BEARINGS.get(name.lower(), "blocks") == "blocks" and _is_set(field) and not is_default:
            yield name if name in FIELDS else f"the unknown field {name}"


def _unknown_volumes(volumes: Sequence[Field], containers: Sequence[Field]) -> Iterator[str]:
    mounts = (mount for container in containers for mount in _items(container, "volumeMounts"))
    read_only: dict[str | None, bool] = {}
    for mount in mounts:
        name = mount.at("name").text
        read_only[name] = read_only.get(name, True) and read.is_true(mount.at("readOnly"))
    for volume in volumes:
        for kind, source in volume.entries().items():
            if kind.lower() in _VOLUMES_FOR_ANY_HOST or kind in ("persistentVolumeClaim", "ephemeral"):
                continue
            if kind == "hostPath" and _is_set(source) and not read_only.get(volume.at("name").text, False):
                yield "a writable hostPath"
            elif kind != "hostPath" and _is_set(source):
                yield f"a volume of the kind {kind}"
