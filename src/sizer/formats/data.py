"""Results as data: JSON for programs, and CSV for spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from pydantic_core import to_json

from sizer.quantity import times
from sizer.quantity.display import printable
from sizer.results import FleetSize, Forecast, Plan, Reconnect

# Escaped, so that no terminal or code page can misread them, and no CI runner obey `##[`.
# Emoji stay, since YAML readers refuse surrogates.
_ESCAPED = re.compile(r"[^\x00-\x7e\U00010000-\U0010ffff]")
_SIZE = ("nodes", "vcpu", "memory_mib", "machine", "scale_out", "monthly_cost")
_PLAN = (*_SIZE, "nodes_per_zone", "disk_gb", "bound_by", "bound_by_scenario")
_CURRENT = ("nodes", "vcpu", "memory_mib", "machine", "monthly_cost", "ok", "action", "monthly_change")
_AUTOSCALE = ("min_nodes", "target_utilization", "average_nodes")
_RECONNECT = ("reconnect_clients", "reconnect_seconds")


def dumps(value: object) -> str:
    text = to_json(value, indent=2).decode().replace("##[", "##\\u005b")
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def rows(result: Plan | Forecast) -> str:
    return _plan(result) if isinstance(result, Plan) else _forecast(result)


def _plan(result: Plan) -> str:
    found = []
    for name, service in result.services.items():
        codes = " ".join(dict.fromkeys(warning.code for warning in service.warnings))
        for key, role in service.roles.items():
            size = [getattr(role, field) for field in _PLAN]
            more = [codes, role.ha, *_reconnect(role.reconnect), role.chance]
            today = [getattr(role.current, field, None) for field in _CURRENT]
            found.append([name, key, service.profile, *size, *more, *today, *_autoscale(role)])
    headings = ["service", "role", "profile", *_PLAN, "warnings", "ha", *_RECONNECT, "chance"]
    return _written([*headings, *(f"current_{field}" for field in _CURRENT), *_AUTOSCALE], found)


def _forecast(result: Forecast) -> str:
    """The rows are the planned fleets, and the events among them."""
    found = []
    for name, service in result.services.items():
        start = result.final.services[name].start
        for key, role in service.roles.items():
            events = [(one.month, "fleet", None, one) for one in role.steps]
            others = [(one.month, one.code, one.message, None) for one in role.limits]
            if role.runs_out_month is not None:
                others.append((role.runs_out_month, "runs-out", f"{role.runs_out_on}: {role.runs_out_message}", None))
            for month, event, message, step in sorted([*events, *others], key=lambda row: row[0]):
                size = [getattr(step, field, None) for field in _SIZE]
                more = [*_reconnect(step.reconnect if step else None), step and step.chance]
                date = start and times.month_after(start, month)
                found.append([name, key, month, event, *size, message, *more, date, *_autoscale(step)])
    headings = ["service", "role", "month", "event", *_SIZE, "message", *_RECONNECT, "chance", "calendar_month"]
    headings += _AUTOSCALE
    if not result.budget:
        return _written(headings, found)
    months = max(service.months for service in result.services.values())
    budgets = [{"month": months, "event": f"budget-{key}", "budget": cost} for key, cost in vars(result.budget).items()]
    totals = [[row.get(heading) for heading in (*headings, "budget")] for row in budgets]
    return _written([*headings, "budget"], [*([*row, None] for row in found), *totals])


def _autoscale(size: FleetSize | None) -> list[object]:
    return [getattr(size and size.autoscale, field, None) for field in _AUTOSCALE]


def _reconnect(found: Reconnect | None) -> list[object]:
    if found is None:
        return [None, None]
    return [found.clients, "never" if found.seconds is None else found.seconds]


def _written(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return out.getvalue()


def _text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, and a CI runner one that starts like a command."""
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "::")) else text
