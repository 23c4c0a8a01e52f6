"""The format of a role's entry under `proposed:`, as its author writes it. It is a size, or else an address."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import GetPydanticSchema, WithJsonSchema, model_validator
from pydantic_core.core_schema import no_info_plain_validator_function

from sizer import limits
from sizer.errors import BadValue, quoted
from sizer.model.failure import Placement
from sizer.model.policy import HighAvailability
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.reading.validation import MEMORY, OptionalText, Scalar, Shorthand, Spec, Text, one_of, text_of, whole

_HIGHEST_TARGET = 10  # Kubernetes allows more than a pod's request


def _placement(value: Any) -> Placement:
    if isinstance(value, list) or value == {}:
        raise BadValue("write how many zones there are, or the nodes in each, as in {a: 2, b: 2}")
    if isinstance(value, dict):
        return Placement.of({zone: parse.count(text_of(nodes)) for zone, nodes in value.items()})
    return Placement(int(parse.positive(parse.count(text_of(value)))))


_COUNT = {"type": ["integer", "string"]}
Zones = Annotated[
    Placement | None,
    # PlainValidator would describe Placement too, and pydantic 2.7 loses that definition in a later JSON Schema.
    GetPydanticSchema(lambda *_: no_info_plain_validator_function(_placement)),
    WithJsonSchema({"anyOf": [_COUNT, {"type": "object", "additionalProperties": _COUNT}]}),
]
Ha = Annotated[HighAvailability | None, one_of(*get_args(HighAvailability))]


def _target(text: str) -> Number:
    if not 0 < (target := parse.share(text)) <= _HIGHEST_TARGET:
        raise BadValue(f"{text} is out of range", "write a share above 0%, such as 50%")
    return target


class AutoscalerSpec(Spec):
    """A proposed autoscaler. `max_nodes` and `average_nodes` are in sizer's own output."""

    min_nodes: Annotated[int, whole(0)]
    target_utilization: Annotated[Number, Scalar(_target)]
    max_nodes: Annotated[int | None, whole(0)] = None
    average_nodes: OptionalText = None


class SizeSpec(Spec):
    """A proposed fleet. The forms in MiB and GB are those of sizer's own output."""

    nodes: Annotated[int, whole(0)]
    vcpu: Annotated[Number | None, Scalar(parse.vcpu)] = None
    memory: Annotated[Number | None, MEMORY] = None
    memory_mib: Annotated[Number | None, Scalar(parse.mebibytes)] = None
    disk: Annotated[Number | None, Scalar(parse.size, {"type": "string"})] = None
    disk_gb: Annotated[Number | None, Scalar(parse.number)] = None
    machine: OptionalText = None
    settings: dict[Text, Text] = {}
    zones: Zones = None
    ha: Ha = None
    autoscale: AutoscalerSpec | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        for first, second in (("memory", "memory_mib"), ("disk", "disk_gb")):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise BadValue(f"give {first} or {second}, not both")
        return self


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


_ONE_OR_MORE = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
# An address, a list of them, or one of those for each site. It is read from its node, so that each has its line.
Addresses = Annotated[
    Any, WithJsonSchema({"anyOf": [_ONE_OR_MORE, {"type": "object", "additionalProperties": _ONE_OR_MORE}]})
]


class AttributesSpec(Spec):
    nodes: OptionalText = None
    vcpu: OptionalText = None
    memory_mib: OptionalText = None
    disk_gb: OptionalText = None
    machine: OptionalText = None
    zone: OptionalText = None
    settings: dict[Text, Text] = {}


class ResourceSpec(BesideSpec):
    """A fleet that a Terraform plan has."""

    terraform: Addresses
    attributes: AttributesSpec | None = None


def _values_path(text: str) -> tuple[str, ...]:
    keys = () if text.strip() == "." else tuple(text.strip().removeprefix(".Values").removeprefix(".").split("."))
    if not all(keys) or len(keys) > limits.NESTING or any("[" in key for key in keys):
        raise BadValue(f"{quoted(text)} is no path of keys", "write it as shop.login, or . for the top")
    return keys


def _key_path(text: str) -> tuple[str, ...]:
    if not (keys := _values_path(text)):
        raise BadValue("this is the top of the values", "name the key itself, as in login.replicaCount")
    return keys


def _as_helm_create(value: object) -> object:
    if not isinstance(value, str):
        return value
    keys = {"replicas": "replicaCount", "resources": "resources", "autoscaling": "autoscaling"}
    return {part: ".".join((*_values_path(value), key)) for part, key in keys.items()}


_KeyPath = Annotated[tuple[str, ...], Scalar(_key_path, {"type": "string"})]


class HelmSpec(Spec):
    replicas: _KeyPath = ()
    resources: _KeyPath = ()
    autoscaling: _KeyPath = ()


class ObjectSpec(BesideSpec):
    """A fleet that some manifests have."""

    kubernetes: Text
    helm: Annotated[HelmSpec | None, Shorthand(_as_helm_create, {"type": "string"})] = None


EntrySpec = ObjectSpec | ResourceSpec | SizeSpec
