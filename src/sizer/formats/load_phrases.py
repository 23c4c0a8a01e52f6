"""The load that a service was sized for, in words."""

from collections.abc import Collection, Iterator

from sizer.formats import phrases
from sizer.quantity import times
from sizer.results.check import ServiceCheck
from sizer.results.plan import InputUsed, Load, Seen, ServicePlan


def load_lines(service: ServicePlan | ServiceCheck) -> list[tuple[str, str]]:
    """Each is a label and its text. Of the scenarios, only those that bind some role are shown."""
    if service.load is None:
        return []
    binding = {role.bound_by_scenario for role in service.roles.values()}
    return list(_lines(service.load, service.observed, binding))


def _lines(load: Load, seen: Seen | None, binding: Collection[str | None]) -> Iterator[tuple[str, str]]:
    if typed := [_sized(name, used) for name, used in load.inputs.items() if used.origin == "typed"]:
        yield "typed", "; ".join(typed)
    for name, used in load.inputs.items():
        if used.origin == "observed" and seen:
            grown = "its peak" if used.value == used.today else f"grown from its peak of {used.today}"
            yield "observed", f"{name} {used.value}, {grown} on {times.shown(seen.peaks[name].at)}"
        elif used.origin != "typed":
            yield used.origin, f"{_sized(name, used)}, from {(used.written or '').removeprefix('=')}"
    if seen:
        yield "history", phrases.span_seen(seen)
    for scenario, inputs in load.scenarios.items():
        if scenario in binding:
            yield "scenario", f"in {scenario}, {'; '.join(f'{name} {used.value}' for name, used in inputs.items())}"
    if load.left_out:
        yield "left out", f"{', '.join(load.left_out)}, which count{'s' if len(load.left_out) == 1 else ''} as zero"


def _sized(name: str, used: InputUsed) -> str:
    return f"{name} {used.value}" + ("" if used.value == used.today else f" ({used.today} today)")
