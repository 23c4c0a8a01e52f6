"""Results as rows for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence

from sizer.formats import forecast_phrases, phrases
from sizer.formats.format import Format
from sizer.quantity import times
from sizer.quantity.display import printable
from sizer.results import Forecast, Plan, Reconnect

_SIZE = ("nodes", "vcpu", "memory_mib", "machine", "scale_out", "monthly_cost")
_PLAN = (*_SIZE, "nodes_per_zone", "disk_gb", "bound_by", "bound_by_scenario")
_RECONNECT = ("reconnect_clients", "reconnect_seconds")


class CsvFormat(Format):
    def plan(self, result: Plan) -> str:
        rows = []
        for name, role_name, role in phrases.planned_roles(result):
            service = result.services[name]
            codes = " ".join(dict.fromkeys(warning.code for warning in service.warnings))
            rows.append(
                [
                    name,
                    role_name,
                    service.profile,
                    *(getattr(role, field) for field in _PLAN),
                    codes,
                    role.ha,
                    *_reconnect(role.reconnect),
                    role.chance,
                ]
            )
        return _written(["service", "role", "profile", *_PLAN, "warnings", "ha", *_RECONNECT, "chance"], rows)

    def forecast(self, result: Forecast) -> str:
        rows = []
        for name, service in result.services.items():
            start = result.final.services[name].start
            for role_name, role in service.roles.items():
                for moment in forecast_phrases.planned_timeline(role):
                    size = [getattr(moment.step, field, None) for field in _SIZE]
                    reconnect = _reconnect(moment.step.reconnect if moment.step else None)
                    chance = moment.step.chance if moment.step else None
                    message = None if moment.step else moment.text
                    month = start and times.month_after(start, moment.month)
                    rows.append(
                        [name, role_name, moment.month, moment.event, *size, message, *reconnect, chance, month]
                    )
        return _written(
            ["service", "role", "month", "event", *_SIZE, "message", *_RECONNECT, "chance", "calendar_month"], rows
        )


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
