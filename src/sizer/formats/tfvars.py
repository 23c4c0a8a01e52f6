"""A plan as Terraform's `sizing` variable, in JSON."""

from typing import Any

from sizer.formats.format import Format
from sizer.formats.json import dumps
from sizer.results.plan import Plan

FIELDS = ("nodes", "nodes_per_zone", "vcpu", "memory_mib", "disk_gb", "scale_out", "machine", "settings")


def sizing(result: Plan) -> dict[str, dict[str, dict[str, Any]]]:
    """Every role has every field, so that one Terraform type covers them all."""
    return {
        name: {
            role_name: {field: getattr(role, field) for field in FIELDS} for role_name, role in service.roles.items()
        }
        for name, service in result.services.items()
    }


class TfvarsFormat(Format):
    def plan(self, result: Plan) -> str:
        return dumps({"sizing": sizing(result)})
