"""How long a fleet's clients take to come back after the failure, and which of them aren't counted."""

from collections.abc import Iterator

from sizer.engine.duty import Duty
from sizer.engine.requirements import Requirements
from sizer.engine.rules.reconnect import Storm
from sizer.model.fleet import Fleet
from sizer.model.role import Role
from sizer.quantity import display
from sizer.results.plan import Reconnect


def reconnect_time(duty: Duty, fleet: Fleet) -> Reconnect | None:
    """In the worst scenario. None with no clients, no failure, or no figure to cost them."""
    storms = [
        (storm, requirements.case.name)
        for requirements in duty.on(fleet)
        if requirements.reconnects and (storm := requirements.reconnects.storm(fleet.nodes))
    ]
    if not storms:
        return None
    storm, scenario = max(storms, key=lambda found: _badness(found[0]))
    return Reconnect(
        clients=display.json_number(storm.lost),
        seconds=None if storm.least_seconds is None else float(storm.least_seconds),
        scenario=scenario,
    )


def _badness(storm: Storm) -> tuple[bool, float, float]:
    return storm.least_seconds is None, float(storm.least_seconds or 0), float(storm.lost)


def clients_left_out(role: Role, requirements: Requirements, fleet: Fleet) -> Iterator[str]:
    """Why the time leaves out some clients that the failure loses."""
    inputs = requirements.case.inputs
    given = [clients for clients in role.clients if inputs.get(clients.counted_by.name)]
    if not given or not requirements.failure.share_lost(fleet.nodes):
        return
    if no_figure := [clients.counted_by.name for clients in given if not clients.returns_as]:
        yield f"reconnects leave out {' and '.join(no_figure)}, since no figure gives their cost"
    for clients in given:
        if lacking := clients.lacking(inputs):
            yield f"reconnects leave out {clients.counted_by.name}; give {' and '.join(lacking)} to cost them"
