"""The reader of Terraform plans."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Self

from sizer.errors import unknown
from sizer.model.machine import Machines
from sizer.model.role import Role
from sizer.proposals.reader import Context, ProposalFile
from sizer.proposals.resources.paths import read_attribute_path
from sizer.proposals.resources.reader import ResourceReader
from sizer.proposals.resources.reference import BesideSpec, ResourceReference, read_stated
from sizer.proposals.resources.resource import Resource
from sizer.proposals.terraform.addresses import read_address
from sizer.proposals.terraform.plan import TerraformPlan
from sizer.proposals.terraform.recognising import read_plan
from sizer.reading.nodes import Node
from sizer.reading.validation import OptionalText, Problems, Spec, Text
from sizer.results.plan import Remark

_ADDRESSES_COMPARED = 500
_HOW_TO_SUPPLY = "is proposed as a Terraform resource; pass --against with the output of `terraform show -json`"


class AttributesSpec(Spec):
    nodes: OptionalText = None
    vcpu: OptionalText = None
    memory_mib: OptionalText = None
    disk_gb: OptionalText = None
    machine: OptionalText = None
    zone: OptionalText = None
    settings: dict[Text, Text] = {}


class ResourceSpec(BesideSpec):
    terraform: Text
    attributes: AttributesSpec | None = None


class TerraformReader(ResourceReader):
    KEY = "terraform"
    SPEC = ResourceSpec
    WRITTEN_BY = "Terraform"

    def __init__(self, name: str, plan: TerraformPlan) -> None:
        self.name = name
        self.plan = plan
        if plan.data.get("complete") is False:
            self.warnings = [Remark("partial-plan", "the plan is partial, as with -target; it may lack changes")]

    @classmethod
    def read_entry(
        cls, node: Node, role: Role, machines: Machines | None, context: Context
    ) -> ResourceReference | None:
        problems = context.problems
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
        return ResourceReference(
            key=cls.KEY,
            address=spec.terraform,
            how_to_supply=_HOW_TO_SUPPLY,
            place=node.at("terraform").place,
            at_ceiling=spec.count == "ceiling",
            container=spec.container,
            stated=read_stated(spec, node, machines, context),
            attributes=attributes,
            settings=spec.attributes.settings if spec.attributes else {},
        )

    @classmethod
    def open(cls, file: ProposalFile, services: Collection[str], problems: Problems) -> Self | None:
        plan = read_plan(file)
        return cls(file.name, plan) if plan else None

    def matching(self, address: str) -> Sequence[Resource]:
        return self.plan.matching(read_address(address))

    def of_type(self, type: str) -> Sequence[Resource]:
        return self.plan.of_type(type)

    def why_absent(self, address: str) -> str:
        alike = [*islice(self.plan.addresses(read_address(address)[-2].name), _ADDRESSES_COMPARED)]
        message = unknown("address", address, alike or islice(self.plan.addresses(), _ADDRESSES_COMPARED), listed=0)
        return f"{message} It matches nothing in {self.name}; a deleted resource isn't in a plan"
