"""A plan as the result of Terraform's `external` data source: one object of strings."""

import json

from sizer.formats.format import Format
from sizer.formats.json import dumps
from sizer.formats.tfvars import sizing
from sizer.results.plan import Plan


class ExternalFormat(Format):
    def plan(self, result: Plan) -> str:
        whole = sizing(result)
        strings: dict[str, str] = {}
        for service, roles in whole.items():
            for role, fields in roles.items():
                flat = fields | {f"settings.{name}": text for name, text in fields["settings"].items()}
                strings |= {f"{service}.{role}.{field}": _string(value) for field, value in flat.items()}
        warnings = [
            f"{name}: {warning.code}: {warning.message}"
            for name, service in result.services.items()
            for warning in service.warnings
        ]
        return dumps(strings | {"json": json.dumps(whole), "warnings": "\n".join(warnings)})


def _string(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)
