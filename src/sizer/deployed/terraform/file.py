"""A Terraform plan given to `--against`."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sizer.codes import PARTIAL_PLAN
from sizer.deployed.addresses import read_terraform_address
from sizer.deployed.kubernetes.from_terraform import as_object, kind_of
from sizer.deployed.mappings.attributes import Resource
from sizer.deployed.mappings.types import ResourceTypes
from sizer.deployed.resources import ResourceFile
from sizer.deployed.source import ProposalFile
from sizer.deployed.terraform.plan import TerraformPlan
from sizer.errors import BadValue, Diagnostic, Place, bad_input, unknown

_ADDRESSES_COMPARED = 500
_SHOW = "pass the output of `terraform show -json PLANFILE`"
_EVENTS = "this is the event stream of `plan -json`"
_TERRAFORM_JSON = re.compile(r'"(terraform_version|planned_values|resource_changes)"\s*:')
_TERRAFORM_TEXT = re.compile(r"^(Terraform|OpenTofu) (will|used) ", re.MULTILINE)
_WRAPPER = re.compile(r"^(\[command\]|::(debug|set-output)\b)", re.MULTILINE)
_HCL = re.compile(r'\s*(#.*\n\s*)*+(\w+ *= |(resource|variable|module) "|terraform \{)')


class TerraformFile(ResourceFile):
    """A plan's resources. Those that are Kubernetes objects are found by their kind too."""

    key = "terraform"

    def __init__(self, name: str, plan: TerraformPlan, types: ResourceTypes) -> None:
        self.name, self.plan = name, plan
        if plan.data.get("complete") is False:
            self.warnings = [Diagnostic(PARTIAL_PLAN, "the plan is partial, as with -target; it may lack changes")]
        self.objects = dict(_kubernetes_objects(plan, types))
        self.by_kind: dict[str, list[Resource]] = {}
        for found in self.objects.values():
            if not types.ignores(found):
                self.by_kind.setdefault(found.kind, []).append(found)

    def at_address(self, address: str) -> Sequence[Resource]:
        return [
            self.objects.get(resource, resource) for resource in self.plan.matching(read_terraform_address(address))
        ]

    def of_type(self, type: str) -> Sequence[Resource]:
        return self.by_kind.get(type) or [self.objects.get(resource, resource) for resource in self.plan.of_type(type)]

    def why_absent(self, address: str) -> BadValue:
        alike = [*islice(self.plan.addresses(read_terraform_address(address)[-2].name), _ADDRESSES_COMPARED)]
        fault = unknown("address", address, alike or islice(self.plan.addresses(), _ADDRESSES_COMPARED), listed=0)
        advice = fault.advice or "check the address, and note that a deleted resource isn't in a plan"
        return BadValue(f"{fault.cause}: it matches nothing in {self.name}", advice)


def _kubernetes_objects(plan: TerraformPlan, types: ResourceTypes) -> Iterator[tuple[Resource, Resource]]:
    """Each resource that makes a Kubernetes object, and that object. A mapping may say that its type makes one."""
    for type in plan.types:
        mapping = types.resources.get(type)
        own_kind = mapping.defaults.get("kind", "Deployment") if mapping and mapping.pod_template else None
        if own_kind or type.startswith("kubernetes_"):
            for resource in plan.of_type(type):
                if kind := kind_of(resource) or own_kind:
                    yield resource, as_object(resource, kind)


def read_plan(file: ProposalFile) -> TerraformPlan | None:
    """Return the file's plan, or None if it has nothing to do with Terraform. A near miss is an InputError."""
    name, text = file.name, file.text
    if file.is_archive:
        raise bad_input(name, "this is a binary plan or another archive", _SHOW)
    if isinstance(file.json, dict):
        return _from_json(file.json, name)
    if _WRAPPER.search(text) and _TERRAFORM_JSON.search(text):
        advice = "set `terraform_wrapper: false` on setup-terraform, or delete them"
        raise bad_input(name, "a wrapper's lines stand around the plan's JSON", advice)
    if (plans := text.count('"planned_values"')) > 1:
        raise bad_input(name, f"there are {plans} plans in this one file", "save each by itself, and repeat --against")
    if isinstance(error := file.json, json.JSONDecodeError):
        if re.search(r'"@(level|message)"\s*:', text[:1000]):
            raise bad_input(name, _EVENTS, _SHOW)
        if _TERRAFORM_JSON.search(text):
            place = Place(name, error.lineno, error.colno)
            raise bad_input(place, f"the JSON is cut short or damaged ({error.msg})", _SHOW)
    if _TERRAFORM_JSON.search(text) or _TERRAFORM_TEXT.search(text):
        raise bad_input(name, "this is Terraform's output, but not JSON alone", _SHOW)
    if _HCL.match(text[:2000]):
        raise bad_input(name, "this is HCL", f"pass sizer's tfvars or plan JSON, or {_SHOW}")
    return None


def _from_json(data: dict[str, Any], name: str) -> TerraformPlan | None:
    if data.get("errored") is True:
        raise bad_input(name, "this plan errored, so it is incomplete", "fix the error and plan again")
    if "@level" in data:
        raise bad_input(name, _EVENTS, _SHOW)
    if "planned_values" in data:
        if (major := str(data.get("format_version", "1")).partition(".")[0]) != "1":
            found = major if major.isdigit() and len(major) < 4 else "unknown"
            raise bad_input(name, f"this plan's format_version is {found}, and sizer reads only version 1")
        try:
            return TerraformPlan(data)
        except BadValue as error:
            raise bad_input(name, error, _SHOW) from None
    if "terraform_version" in data or list(data) == ["format_version"]:
        raise bad_input(name, "this is Terraform state, not a plan", _SHOW)
    return None
