"""Telling a Terraform plan from Terraform's other output, which is passed by mistake."""

import json
import re
from typing import Any

from sizer.errors import Place, bad_input
from sizer.proposals.reader import ProposalFile
from sizer.proposals.terraform.plan import TerraformPlan

_SHOW = "pass the output of `terraform show -json PLANFILE`"
_EVENTS = f"this is the event stream of `plan -json`; {_SHOW}"
_TERRAFORM_JSON = re.compile(r'"(terraform_version|planned_values|resource_changes)"\s*:')
_TERRAFORM_TEXT = re.compile(r"^(Terraform|OpenTofu) (will|used) ", re.MULTILINE)
_WRAPPER = re.compile(r"^(\[command\]|::(debug|set-output)\b)", re.MULTILINE)
_HCL = re.compile(r'\s*(#.*\n\s*)*+(\w+ *= |(resource|variable|module) "|terraform \{)')


def read_plan(file: ProposalFile) -> TerraformPlan | None:
    """None if the file has nothing to do with Terraform."""
    name, text = file.name, file.text
    if file.is_archive:
        raise bad_input(name, f"this is a binary plan or another archive; {_SHOW}")
    if isinstance(file.json, dict):
        return _from_json(file.json, name)
    if _WRAPPER.search(text) and _TERRAFORM_JSON.search(text):
        advice = "set `terraform_wrapper: false` on setup-terraform, or delete them"
        raise bad_input(name, f"a wrapper's lines stand around the plan's JSON; {advice}")
    if (plans := text.count('"planned_values"')) > 1:
        raise bad_input(name, f"there are {plans} plans in this one file; save each by itself, and repeat --against")
    if isinstance(error := file.json, json.JSONDecodeError):
        if re.search(r'"@(level|message)"\s*:', text[:1000]):
            raise bad_input(name, _EVENTS)
        if _TERRAFORM_JSON.search(text):
            place = Place(name, error.lineno, error.colno)
            raise bad_input(place, f"the JSON is cut short or damaged ({error.msg}); {_SHOW}")
    if _TERRAFORM_JSON.search(text) or _TERRAFORM_TEXT.search(text):
        raise bad_input(name, f"this is Terraform's output, but not JSON alone; {_SHOW}")
    if _HCL.match(text[:2000]):
        raise bad_input(name, f"this is HCL; pass sizer's tfvars or plan JSON, or {_SHOW}")
    return None


def _from_json(data: dict[str, Any], name: str) -> TerraformPlan | None:
    if data.get("errored") is True:
        raise bad_input(name, "this plan errored, so it is incomplete; fix the error and plan again")
    if "@level" in data:
        raise bad_input(name, _EVENTS)
    if "planned_values" in data:
        if (major := str(data.get("format_version", "1")).partition(".")[0]) != "1":
            found = major if major.isdigit() and len(major) < 4 else "unknown"
            raise bad_input(name, f"this plan's format_version is {found}, and sizer reads only version 1")
        try:
            return TerraformPlan(data)
        except (AttributeError, KeyError, TypeError):
            raise bad_input(name, f"this isn't a plan as Terraform writes it; {_SHOW}") from None
    if "terraform_version" in data or list(data) == ["format_version"]:
        raise bad_input(name, f"this is Terraform state, not a plan; {_SHOW}")
    return None
