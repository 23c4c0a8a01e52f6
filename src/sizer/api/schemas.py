"""JSON Schemas of the files that sizer reads and writes, from the models that read and write them."""

from typing import Any

from pydantic import TypeAdapter

from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.profile.library import Library
from sizer.profile.spec import ProfileSpec
from sizer.results import Check, Diff, Forecast, Plan
from sizer.workload.spec import WorkloadSpec

Schema = dict[str, Any]

MODELS = {
    "workload": WorkloadSpec,
    "profile": ProfileSpec,
    "plan": Plan,
    "check": Check,
    "diff": Diff,
    "forecast": Forecast,
}
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_QUANTITY = {"type": ["string", "number"]}
_FORMULA = {"type": "string", "pattern": "^="}


def schema_of(kind: str, library: Library) -> Schema:
    schema: Schema = _DIALECT | TypeAdapter(MODELS[kind]).json_schema()
    if kind == "workload":
        _add_profiles(schema["$defs"]["ServiceSpec"], {name: library.load(name) for name in library.names})
    return schema


def _add_profiles(service: Schema, profiles: dict[str, Profile]) -> None:
    """Narrow a service to the inputs and roles of the profile that it names."""
    service["properties"]["profile"] = {"anyOf": [{"enum": list(profiles)}, {"type": "string", "pattern": r"\.ya?ml$"}]}
    service["allOf"] = [
        {"if": {"properties": {"profile": {"const": name}}, "required": ["profile"]}, "then": _service_of(profile)}
        for name, profile in profiles.items()
    ]


def _service_of(profile: Profile) -> Schema:
    by_role = {"propertyNames": {"enum": list(profile.roles)}}
    inputs = _object({name: _input(input) for name, input in profile.inputs.items()})
    return {"properties": {"inputs": inputs, "pin": by_role, "proposed": by_role}}


def _object(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _input(input: Input) -> Schema:
    names = {"enum": list(input.spellings)}
    keyed = _object(dict.fromkeys(input.spellings, _QUANTITY))
    forms: dict[str, Schema] = {"flag": {"type": "boolean"}, "choice": names, "mix": {"anyOf": [names, keyed]}}
    default = "" if input.default is None else f"; default {input.show(input.default)}"
    description = f"{input.description} ({input.kind}{default})".strip()
    form = forms.get(input.kind, keyed if input.keys else _QUANTITY)
    if input.kind in ("flag", "choice"):
        form = {"anyOf": [form, _FORMULA]}
    return form | {"description": description}
