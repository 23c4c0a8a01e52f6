"""A plan as the result of Terraform's `external` data source: one object of strings."""

import json

from sizer.formats.json import dumps
from sizer.formats.tfvars import sizing
from sizer.results.plan import Plan


def plan(result: Plan) -> str:
    value = sizing(result)
    strings = {}
    for service, roles in value.items():
        for role, fields in roles.items():
            flat = fields | {f"settings.{name}": text for name, text in fields["settings"].items()}
            for field, each in flat.items():
                text = "" if each is None else each if isinstance(each, str) else json.dumps(each)
                strings[f"{service}.{role}.{field}"] = text
    warnings = [f"{name}: {w.code}: {w.message}" for name, each in result.services.items() for w in each.warnings]
    return dumps(strings | {"json": json.dumps(value), "warnings": "\n".join(warnings)})
