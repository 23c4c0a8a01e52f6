"""Proposals from a Terraform plan."""

import json
import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any, Self

from sizer.codes import PARTIAL_PLAN
from sizer.deployed.addresses import read_terraform_address
from sizer.deployed.kubernetes.from_terraform import as_object, kind_of
from sizer.deployed.mappings.attributes import Resource
from sizer.deployed.mappings.types import ResourceTypes
from sizer.deployed.resources import ResourceReader
from sizer.deployed.source import ProposalFile
from sizer.deployed.terraform.plan import TerraformPlan
from sizer.errors import BadValue, Diagnostic, Place, bad_input, unknown
from sizer.reading.validation import Problems

_ADDRESSES_COMPARED = 500
_SHOW = "pass the output of `terraform show -json PLANFILE`"
_EVENTS = "this is the event stream of `plan -json`"
_TERRAFORM_JSON = re.compile(r'"(terraform_version|planned_values|resource_changes)"\s*:')
_TERRAFORM_TEXT = re.compile(r"^(Terraform|OpenTofu) (will|used) ", re.MULTILINE)
_WRAPPER = re.compile(r"^(\[command\]|::(debug|set-output)\b)", re.MULTILINE)
_HCL = re.compile(r'\s*(#.*\n\s*)*+(\w+ *= |(resource|variable|module) "|terraform \{)')


class TerraformReader(ResourceReader):
    KEY = "terraform"

    def __init__(self, name: str, plan: TerraformPlan) -> None:
        self.name = name
        self.plan = plan
        self.objects: dict[Resource, Resource] = {}
        self.by_kind: dict[str, list[Resource]] = {}
        if plan.data.get("complete") is False:
            self.warnings = [Diagnostic(PARTIAL_PLAN, "the plan is partial, as with -target; it may lack changes")]

    @classmethod
    def open(cls, file: ProposalFile, services: Collection[str], problems: Problems) -> Self | None:
        plan = read_plan(file)
        return cls(file.name, plan) if plan else None

    def load(self, types: ResourceTypes) -> None:
        """A Kubernetes object is found by its kind too. A mapping may say that a type of its own makes one."""
        for type in self.plan.types:
            mapping = types.resources.get(type)
            own_kind = mapping.defaults.get("kind", "Deployment") if mapping and mapping.pod_template else None
            if own_kind or type.startswith("kubernetes_"):
                for resource in self.plan.of_type(type):
                    if kind := kind_of(resource) or own_kind:
                        self.objects[resource] = as_object(resource, kind)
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


def read_plan(file: ProposalFile) -> TerraformPlan | None:
    """None if the file has nothing to do with Terraform."""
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
