"""A plan as Terraform's `sizing` and `pools` variables: in JSON, in HCL, or for an `external` data source."""

import json
import re
from typing import Any

from sizer.formats.data import dumps
from sizer.results import Plan, RolePlan

FIELDS = ("nodes", "nodes_per_zone", "vcpu", "memory_mib", "disk_gb", "scale_out", "machine", "settings")
POOL_FIELDS = ("hosts", "machine", "vcpu", "memory_mib")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_BARE_KEY = re.compile(r"(?!(?:for|null|true|false)\Z)[A-Za-z_][A-Za-z0-9_]*")


def sizing(result: Plan) -> dict[str, dict[str, dict[str, Any]]]:
    """Every role has every field but `autoscale`, so that one Terraform type covers them all."""

    def fields(role: RolePlan) -> dict[str, Any]:
        autoscale = {"autoscale": vars(role.autoscale)} if role.autoscale else {}
        return {field: getattr(role, field) for field in FIELDS} | autoscale

    return {
        name: {key: fields(role) for key, role in service.roles.items()} for name, service in result.services.items()
    }


def pools(result: Plan) -> dict[str, dict[str, Any]]:
    return {name: {field: getattr(pool, field) for field in POOL_FIELDS} for name, pool in result.pools.items()}


def _variables(result: Plan) -> dict[str, object]:
    """Terraform warns of a variable that it doesn't know, so `pools` is there only if the workload has some."""
    return {"sizing": sizing(result), **({"pools": pools(result)} if result.pools else {})}


def tfvars(result: Plan) -> str:
    return dumps(_variables(result))


def hcl(result: Plan) -> str:
    return "".join(f"{name} = {_value(value, '')}\n" for name, value in _variables(result).items())


def _value(value: object, indent: str) -> str:
    if isinstance(value, dict) and value:
        lines = [
            f"{indent}  {key if _BARE_KEY.fullmatch(key) else _string(key)} = {_value(inner, indent + '  ')}"
            for key, inner in value.items()
        ]
        return "\n".join(["{", *lines, indent + "}"])
    if value is None:
        return "null"
    return _string(value) if isinstance(value, str) else str(value)


def _string(text: str) -> str:
    escaped = "".join(_ESCAPES.get(char) or (char if char.isprintable() else _code(char)) for char in text)
    return '"' + re.sub(r"[$%]+\{", _no_template, escaped).replace("##[", "##" + _code("[")) + '"'


def _no_template(opening: re.Match[str]) -> str:
    """Escape the opening of an HCL template.

    `${` is escaped as `$${`. HCL's scanner misreads a longer run of $ or %, so that is spelt by number.
    """
    text = opening[0]
    return text[0] + text if len(text) == 2 else "".join(map(_code, text))


def _code(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"


def external(result: Plan) -> str:
    whole = sizing(result)
    strings: dict[str, str] = {}
    for service, roles in whole.items():
        for role, fields in roles.items():
            inner = ((key, *entry) for key in ("settings", "autoscale") for entry in fields.get(key, {}).items())
            flat = fields | {f"{key}.{name}": value for key, name, value in inner}
            strings |= {f"{service}.{role}.{field}": _flat(value) for field, value in flat.items()}
    if hosts := pools(result):
        strings |= {f"pools.{name}.{key}": _flat(value) for name, pool in hosts.items() for key, value in pool.items()}
        strings["pools"] = json.dumps(hosts)
    if result.sites:
        strings["sites"] = json.dumps(result.sites)
    warnings = [
        f"{name}: {warning.code}: {warning.message}" for name, holder in result.noticed for warning in holder.warnings
    ]
    return dumps(strings | {"json": json.dumps(whole), "warnings": "\n".join(warnings)})


def _flat(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)
