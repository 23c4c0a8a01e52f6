"""How a workload names a role's Terraform resource."""

from typing import Annotated, Literal, NamedTuple

from sizer.errors import Place, unknown
from sizer.model.role import Role
from sizer.proposals.terraform.addresses import read_address, read_attribute_path
from sizer.reading.nodes import Node
from sizer.reading.validation import OptionalText, Problems, Spec, Text, one_of


class AttributesSpec(Spec):
    nodes: OptionalText = None
    vcpu: OptionalText = None
    memory_mib: OptionalText = None
    disk_gb: OptionalText = None
    machine: OptionalText = None
    settings: dict[Text, Text] = {}


class ResourceSpec(Spec):
    terraform: Text
    count: Annotated[Literal["running", "ceiling"], one_of("running", "ceiling")] = "running"
    attributes: AttributesSpec | None = None


class Resource(NamedTuple):
    """A proposal that a Terraform plan will fill in. `attributes` and `settings` are the user's own paths."""

    address: str
    at_ceiling: bool
    attributes: dict[str, str]
    settings: dict[str, str]
    place: Place

    @property
    def how_to_supply(self) -> str:
        return "is proposed as a Terraform resource; pass --against with the output of `terraform show -json`"


def read_reference(node: Node, role: Role, problems: Problems) -> Resource | None:
    if not (spec := problems.validate(ResourceSpec, node, role.name)):
        return None
    problems.read(read_address, node.at("terraform"), "terraform")
    attributes = spec.attributes.model_dump(exclude_unset=True, exclude={"settings"}) if spec.attributes else {}
    for key in attributes:
        problems.read(read_attribute_path, node.at("attributes", key), key)
    bound = [setting.name for setting in role.settings if setting.input]
    for key, entry in node.at("attributes", "settings").entries():
        problems.read(read_attribute_path, entry, key)
        if key not in bound:
            problems.add(entry.key_place, unknown("setting that changes capacity", key, bound))
    return Resource(
        address=spec.terraform,
        at_ceiling=spec.count == "ceiling",
        attributes=attributes,
        settings=spec.attributes.settings if spec.attributes else {},
        place=node.at("terraform").place,
    )
