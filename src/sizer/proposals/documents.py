"""The file given to `--against`: telling what kind it is, and refusing the kinds passed by mistake."""

import json
import re
from collections.abc import Collection
from typing import Any

from sizer import limits
from sizer.errors import Place, bad_input
from sizer.limits import FORMAT_VERSION
from sizer.proposals.terraform_plan import TerraformPlan
from sizer.reading import files
from sizer.reading.nodes import Map, Node, Spot
from sizer.reading.validation import Problems
from sizer.reading.yaml_text import read_document

_SHOW = "pass the output of `terraform show -json PLANFILE`"
_SIZE_FIELDS = ("nodes", "vcpu", "memory_mib", "disk_gb", "machine", "settings")
_TERRAFORM_JSON = re.compile(r'"(terraform_version|planned_values|resource_changes)"\s*:')


def read_against(path: str, services: Collection[str]) -> TerraformPlan | Node:
    """A Terraform plan, or a document of SERVICE: {ROLE: size}."""
    name = files.display_name(path)
    text = _text(path, name)
    data = None
    if text.lstrip().startswith("{"):
        try:
            # Numbers stay text, as they do in YAML, and are read exactly later.
            data = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        except RecursionError:
            raise bad_input(name, "the JSON is nested too deeply") from None
        except json.JSONDecodeError as error:
            if re.search(r'"@(level|message)"\s*:', text[:1000]):
                raise bad_input(name, f"this is the event stream of `plan -json`; {_SHOW}") from None
            if _TERRAFORM_JSON.search(text):
                place = Place(name, error.lineno, error.colno)
                raise bad_input(place, f"the JSON is cut short or damaged ({error.msg}); {_SHOW}") from None
    if isinstance(data, dict) and (plan := _terraform_plan(data, name)):
        return plan
    if data is None and (_TERRAFORM_JSON.search(text) or re.search(r"^(Terraform|OpenTofu) (will|used) ", text, re.M)):
        raise bad_input(name, f"this is Terraform's output, but not JSON alone; {_SHOW}")
    if re.match(r'\s*(#.*\n\s*)*+(\w+ *= |(resource|variable|module) "|terraform \{)', text[:2000]):
        raise bad_input(name, f"this is HCL; pass sizer's tfvars or plan JSON, or {_SHOW}")
    if len(text) <= limits.YAML_BYTES:
        problems = Problems()
        node = read_document(text, name, problems)
        problems.raise_any()
    elif isinstance(data, dict):
        node = Node(data, Spot(name))
    else:
        raise bad_input(name, f"the file is over the limit of {limits.YAML_BYTES // limits.MIB} MiB for YAML")
    return _sizes(node, services)


def _text(path: str, name: str) -> str:
    data = files.read_bytes(path, limits.TERRAFORM_PLAN_BYTES)
    if data.startswith(b"PK\x03\x04"):
        raise bad_input(name, f"this is a binary plan or another archive; {_SHOW}")
    return files.decode(data, name)


def _terraform_plan(data: dict[str, Any], name: str) -> TerraformPlan | None:
    if data.get("errored") is True:
        raise bad_input(name, "this plan errored, so it is incomplete; fix the error and plan again")
    if "@level" in data:
        raise bad_input(name, f"this is the event stream of `plan -json`; {_SHOW}")
    if "planned_values" in data:
        try:
            return TerraformPlan(data, name)
        except (AttributeError, KeyError, TypeError):
            raise bad_input(name, f"this isn't a plan as Terraform writes it; {_SHOW}") from None
    if "terraform_version" in data or list(data) == ["format_version"]:
        raise bad_input(name, f"this is Terraform state, not a plan; {_SHOW}")
    return None


def _sizes(root: Node, services: Collection[str]) -> Node:
    if not isinstance(root.value, dict) or not root.value:
        raise bad_input(
            root.place, f"nothing is proposed here; write SERVICE: {{ROLE: {{nodes, vcpu, memory}}}}, or {_SHOW}"
        )
    keys = root.value.keys()
    if "format_version" in keys and "format_version" not in services:
        if root.value["format_version"] != str(FORMAT_VERSION):
            raise bad_input(root.at("format_version").place, f"this sizer reads format {FORMAT_VERSION} only")
        root = _mapping(root, [(key, node) for key, node in root.entries() if key != "format_version"])
    if {"services", "totals"} <= keys and "final" not in keys and "totals" not in services:
        return _own_output(root.at("services"), "roles")
    is_tfvars = any(role.at("nodes").value for _, each in root.at("sizing").entries() for _, role in each.entries())
    if is_tfvars:
        return _own_output(root.at("sizing"))
    if {"services", "workloads"} & (keys - set(services)):
        raise bad_input(root.place, "this is a workload or a report, not a proposal; pass plan's JSON or tfvars")
    return root


def _own_output(services: Node, *to_roles: str) -> Node:
    def size(role: Node) -> Node:
        return _mapping(
            role, [(key, node) for key, node in role.entries() if key in _SIZE_FIELDS and node.value is not None]
        )

    def roles(service: Node) -> Node:
        return _mapping(service, [(name, size(role)) for name, role in service.at(*to_roles).entries()])

    return _mapping(services, [(name, roles(service)) for name, service in services.entries()])


def _mapping(at: Node, entries: list[tuple[str, Node]]) -> Node:
    built = Map()
    for key, node in entries:
        built[key], built.spots[key] = node
    return Node(built, at.spot)
