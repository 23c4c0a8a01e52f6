"""How a workload names a role's resource, and what it states beside the address."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

from sizer.deployed.reader import AutoscalerSpec, Context, Ha, Zones, placement_fault, read_autoscaler
from sizer.errors import BadValue, Place
from sizer.model.failure import Placement
from sizer.model.fleet import Autoscaler, Machine, Machines
from sizer.model.policy import HighAvailability
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.reading.nodes import Node
from sizer.reading.validation import MEMORY, OptionalText, Scalar, Spec, one_of, whole


class BesideSpec(Spec):
    """The keys that may stand beside an address."""

    count: Annotated[Literal["running", "ceiling"], one_of("running", "ceiling")] = "running"
    container: OptionalText = None
    nodes: Annotated[int | None, whole(0)] = None
    machine: OptionalText = None
    vcpu: Annotated[Number | None, Scalar(parse.vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    disk: Annotated[Number | None, Scalar(parse.size, {"type": "string"})] = None
    zones: Zones = None
    ha: Ha = None
    autoscale: AutoscalerSpec | None = None


class Stated(NamedTuple):
    """Each fills in what the file can't show, and never overrules what it does."""

    nodes: int | None
    machine: Machine | None
    vcpu: Number | None
    memory: Number | None
    disk: Number | None
    zones: Placement | None
    ha: HighAvailability | None
    autoscaler: Autoscaler | None

    @property
    def has_size(self) -> bool:
        return bool(self.machine or (self.vcpu and self.memory))


class ResourceReference(NamedTuple):
    """A proposal that a file will fill in. `attributes` and `settings` are the user's own paths."""

    key: str
    address: str
    not_given: BadValue
    place: Place
    at_ceiling: bool
    container: str | None
    stated: Stated
    attributes: Mapping[str, str] = {}
    settings: Mapping[str, str] = {}
    helm: Mapping[str, tuple[str, ...]] = {}  # where a chart's values have its replicas, resources and autoscaling


def read_stated(spec: BesideSpec, node: Node, machines: Machines | None, context: Context) -> Stated:
    catalogues, problems = context
    if spec.nodes is not None and (fault := placement_fault(spec.zones, spec.nodes)):
        problems.add(node.at("zones").place, fault)
    return Stated(
        nodes=spec.nodes,
        machine=catalogues.read_machine(node, machines, problems, vcpu=spec.vcpu, memory=spec.memory),
        vcpu=spec.vcpu,
        memory=spec.memory,
        disk=spec.disk,
        zones=spec.zones,
        ha=spec.ha,
        autoscaler=read_autoscaler(spec.autoscale, spec.nodes, spec.zones, node, problems),
    )
