"""JSON Schemas of the files that sizer reads and writes, made from the models that read and write them."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import models_json_schema

from sizer.profile.inputs import Input
from sizer.profile.library import Library
from sizer.profile.model import Profile
from sizer.profile.spec import ProfileSpec
from sizer.results.plan import Plan
from sizer.workload import spec

Schema = dict[str, Any]
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_QUANTITY = {"type": ["string", "number"]}


def plan_schema() -> Schema:
    return _DIALECT | TypeAdapter(Plan).json_schema()


def profile_schema() -> Schema:
    return _DIALECT | ProfileSpec.model_json_schema()


def workload_schema(library: Library) -> Schema:
    """Each profile that `library` has brings its own inputs and roles."""
    parts = (spec.ServiceSpec, spec.PolicySpec, spec.GrowthSpec, spec.PinSpec, spec.SizeSpec, spec.ResourceSpec,
             spec.MachinesSpec, spec.ScenarioSpec)  # fmt: skip
    definitions = models_json_schema([(each, "validation") for each in parts])[1]["$defs"]
    profiles = {name: library.load(name) for name in library.names}
    machines = {"anyOf": [_ref("Machines"), {"const": "none"}]}
    shared = {"policy": _ref("Policy"), "growth": _ref("Growth")}
    service = definitions["ServiceSpec"]
    service["properties"] |= shared | {
        "profile": {"anyOf": [{"enum": list(profiles)}, {"type": "string", "pattern": r"\.ya?ml$"}]},
        "machines": {"anyOf": [definitions["MachinesSpec"] | {"additionalProperties": machines}, {"const": "none"}]},
    }
    service["allOf"] = [
        {"if": {"properties": {"profile": {"const": name}}, "required": ["profile"]}, "then": _service_of(profile)}
        for name, profile in profiles.items()
    ]
    definitions["ScenarioSpec"]["properties"] |= {"policy": _ref("Policy"), "set": {"type": "object"}}
    top = spec.WorkloadSpec.model_json_schema()
    top["properties"] |= shared | {
        "machines": machines,
        "scenarios": {"type": "object", "additionalProperties": _ref("Scenario")},
        "services": {
            "type": "object",
            "additionalProperties": _ref("Service"),
            "propertyNames": {"pattern": r"^[^.]+$"},
        },
    }
    return _DIALECT | top | {"title": "sizer workload", "$defs": definitions}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}Spec"}


def _object(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _service_of(profile: Profile) -> Schema:
    return {
        "properties": {
            "inputs": _object({name: _input(each) for name, each in profile.inputs.items()}),
            "pin": _object(dict.fromkeys(profile.roles, _ref("Pin"))),
            "proposed": _object({role: {"anyOf": [_ref("Size"), _ref("Resource")]} for role in profile.roles}),
        }
    }


def _input(each: Input) -> Schema:
    names = {"enum": list(each.names)}
    keyed = _object(dict.fromkeys(each.names, _QUANTITY))
    forms: dict[str, Schema] = {"flag": {"type": "boolean"}, "choice": names, "mix": {"anyOf": [names, keyed]}}
    default = "" if each.default is None else f"; default {each.show(each.default)}"
    description = f"{each.spec.doc} ({each.kind}{default})".strip()
    return forms.get(each.kind, keyed if each.keys else _QUANTITY) | {"description": description}
