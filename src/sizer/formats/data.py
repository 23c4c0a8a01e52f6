"""Results as data: JSON for programs, and CSV for spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from pydantic_core import to_json

from sizer.quantity import times
from sizer.quantity.display import printable
from sizer.results import FleetSize, Forecast, Notice, Plan, Reconnect

# Escaped, so that no terminal or code page can misread them, and no CI runner obey `##[`.
# Emoji stay, since YAML readers refuse surrogates.
_ESCAPED = re.compile(r"[^\x00-\x7e\U00010000-\U0010ffff]")
_SIZE = ("nodes", "vcpu", "memory_mib", "machine", "scale_out", "monthly_cost")
_PLAN = (*_SIZE, "nodes_per_zone", "disk_gb", "bound_by", "bound_by_scenario")
_CURRENT = ("nodes", "vcpu", "memory_mib", "machine", "monthly_cost", "ok", "action", "monthly_change")
_AUTOSCALE = ("min_nodes", "target_utilization", "average_nodes")
_RECONNECT = ("reconnect_clients", "reconnect_seconds")
_Row = dict[str, object]


def dumps(value: object) -> str:
    text = to_json(value, indent=2).decode().replace("##[", "##\\u005b")
    if text.isascii() and "\x7f" not in text:  # the search would take as long as the writing
        return text + "\n"
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def rows(result: Plan | Forecast) -> str:
    return _plan(result) if isinstance(result, Plan) else _forecast(result)


def _plan(result: Plan) -> str:
    """Return a plan as CSV. A pool's row has no service, and its cost is in no role's."""
    found: list[_Row] = []
    for name, service in result.services.items():
        for key, role in service.roles.items():
            found.append(
                {"service": name, "role": key, "profile": service.profile, "warnings": _codes(service.warnings, key)}
                | _fields(role, (*_PLAN, "ha", "chance", "pool"))
                | _fields(role.current, _CURRENT, "current_")
                | _scaling(role, role.reconnect)
            )
    for name, pool in result.pools.items():
        found.append(
            {"pool": name, "warnings": _codes(pool.warnings, None)}
            | _fields(pool, (*_PLAN, "hosts"))
            | _fields(pool.current, (*_CURRENT, "hosts"), "current_")
        )
    headings = ["service", "role", "profile", *_PLAN, "warnings", "ha", *_RECONNECT, "chance"]
    headings += [*(f"current_{field}" for field in _CURRENT), *_AUTOSCALE, "pool", "hosts", "current_hosts"]
    return _written(headings, found, result)


def _forecast(result: Forecast) -> str:
    """Return a forecast as CSV.

    The rows are the planned fleets and the events among them, then each year's hosts, and then the budget.
    """
    found: list[_Row] = []
    for name, service in result.services.items():
        start = result.final.services[name].start
        for key, role in service.roles.items():
            events = [(fleet_step.month, "fleet", None, fleet_step) for fleet_step in role.steps]
            others = [(limit.month, limit.code, limit.message, None) for limit in role.limits]
            if role.runs_out_month is not None:
                others.append((role.runs_out_month, "runs-out", f"{role.runs_out_on}: {role.runs_out_message}", None))
            for month, event, message, step in sorted([*events, *others], key=lambda row: row[0]):
                found.append(
                    {"service": name, "role": key, "month": month, "event": event, "message": message}
                    | {"calendar_month": start and times.month_after(start, month)}
                    | _fields(step, (*_SIZE, "chance"))
                    | _scaling(step, step.reconnect if step else None)
                )
    months = max(service.months for service in result.services.values())
    for name, pool in result.pools.items():
        found += [
            {"month": min(12 * year, months), "event": "hosts", "pool": name, "hosts": hosts, "machine": pool.machine}
            for year, hosts in enumerate(pool.hosts_by_year, 1)
        ]
    if budget := result.budget:
        totals = (("likely", budget.likely), ("at_confidence", budget.at_confidence))
        found += [{"month": months, "event": f"budget-{key}", "budget": cost} for key, cost in totals]
        found += [
            {"month": min(12 * year, months), "event": "year", "year_cost": cost}
            for year, cost in enumerate(budget.years, 1)
        ]
    headings = ["service", "role", "month", "event", *_SIZE, "message", *_RECONNECT, "chance", "calendar_month"]
    headings += [*_AUTOSCALE, "budget", "year_cost", "pool", "hosts"]
    return _written(headings, found, result.final)


def _fields(holder: object, names: Iterable[str], prefix: str = "") -> _Row:
    return {prefix + name: getattr(holder, name, None) for name in names}


def _codes(warnings: Iterable[Notice], role: str | None) -> str:
    return " ".join(dict.fromkeys(warning.code for warning in warnings if warning.role in (None, role)))


def _scaling(size: FleetSize | None, found: Reconnect | None) -> _Row:
    reconnect = (found.clients, "never" if found.seconds is None else found.seconds) if found else (None, None)
    return _fields(size and size.autoscale, _AUTOSCALE) | dict(zip(_RECONNECT, reconnect, strict=True))


def _written(headings: Sequence[str], rows: Iterable[_Row], plan: Plan) -> str:
    """Return the rows as CSV. With sites, a column counts them, since each fleet is for one."""
    out, sites = io.StringIO(), {"sites": len(plan.sites)} if plan.sites else {}
    writer = csv.DictWriter(out, [*headings, "currency", *sites], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        cells = (row | {"currency": plan.currency, **sites}).items()
        writer.writerow({key: _text(cell) if isinstance(cell, str) else cell for key, cell in cells})
    return out.getvalue()


def _text(cell: str) -> str:
    """Return a cell as text that nothing runs.

    A spreadsheet would run a cell that starts like a formula, and a CI runner one that starts like a command.
    """
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "::")) else text
