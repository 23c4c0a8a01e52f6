"""A forecast in words: the decision for each role, and its months one by one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sizer.formats import phrases
from sizer.quantity import display, times
from sizer.results import NO_FIT, FleetSize, FleetStep, Forecast, MonthTotals, RoleForecast, Upgrade

Step = FleetStep | Upgrade

_RUNS_OUT = "runs-out"


def steps_shown(role: RoleForecast) -> tuple[Sequence[Step], int | None]:
    """From the proposal where there is one, and otherwise the plan's; and the month from which no fleet holds."""
    if role.upgrades:
        return role.upgrades, role.upgrades_end_month
    return role.steps, next((event.month for event in role.limits if event.code == NO_FIT), None)


def when(start: str | None, month: int) -> str:
    if not month:
        return "now"
    return times.month_name(times.month_after(start, month)) if start else f"month {month}"


def workloads_start(result: Forecast) -> str | None:
    return max(filter(None, (service.start for service in result.final.services.values())), default=None)


class Moment(NamedTuple):
    """A line of a role's forecast. `step` is the new fleet, where there is one."""

    month: int
    event: str
    text: str
    step: Step | None = None

    @property
    def is_failure(self) -> bool:
        return self.event in (_RUNS_OUT, NO_FIT)

    @property
    def aside(self) -> str:
        """The new fleet's chance, and how soon its clients come back."""
        if self.step is None:
            return ""
        odds = phrases.chance(self.step.chance)
        return "; ".join(filter(None, (odds and f"chance {odds}", phrases.reconnect(self.step.reconnect))))


def planned_timeline(role: RoleForecast) -> list[Moment]:
    """The fleets of a plan that starts afresh."""
    moments = [Moment(step.month, "fleet", phrases.fleet(step), step=step) for step in role.steps]
    moments += [Moment(event.month, event.code, event.message) for event in role.limits]
    if role.runs_out_month is not None:
        proposed = f"the proposed {phrases.fleet(role.proposed, with_mode=False)}" if role.proposed else "the proposal"
        text = f"{proposed} fails on {role.runs_out_on}: {role.runs_out_message}"
        moments.append(Moment(role.runs_out_month, _RUNS_OUT, text))
    return sorted(moments, key=lambda moment: moment.month)


def timeline(role: RoleForecast) -> list[Moment]:
    """With a proposal, the steps start from that fleet."""
    if not role.upgrades:
        return planned_timeline(role)
    today = role.upgrades[0]
    moments = [Moment(0, "fleet", phrases.judged(today), step=today)]
    if role.runs_out_month is not None:
        moments.append(
            Moment(role.runs_out_month, _RUNS_OUT, f"it fails on {role.runs_out_on}: {role.runs_out_message}")
        )
    for before, after in pairwise(role.upgrades):
        moments.append(Moment(after.month, "fleet", _change(before, after, in_full=True), step=after))
    lasts_longer = role.upgrades_end_month is None
    passed_over = ("scale-out", NO_FIT) if lasts_longer else ("scale-out",)
    moments += [
        Moment(event.month, event.code, event.message) for event in role.limits if event.code not in passed_over
    ]
    return sorted(moments, key=lambda moment: moment.month)


def _change(before: Step, after: Step, *, in_full: bool = False) -> str:
    added = after.added_nodes if isinstance(after, Upgrade) else after.nodes - before.nodes
    fleet = phrases.judged(after) if isinstance(after, Upgrade) else phrases.fleet(after, with_mode=False)
    needs_mode = after.scale_out != before.scale_out and after.nodes > 1
    mode = f", with {after.scale_out_label} scale-out" if needs_mode and after.scale_out else ""
    if not after.nodes:
        return "remove it, since no demand needs it"
    if added is None or added <= 0 or phrases.shape(after) != phrases.shape(before):
        return f"change to {fleet}{mode}"
    is_laid_out_anew = getattr(before, "zones", None) != getattr(after, "zones", None)
    total = fleet if in_full or is_laid_out_anew else f"{after.nodes:,}"
    return f"add {display.counted(added, 'node')}, to make {total}{mode}"


class Decision(NamedTuple):
    """What one role needs. `stops` is the month in which `today`, the proposed or the first planned fleet, fails."""

    service: str
    role: str
    today: str
    verdict: str
    stops: int | None
    action: str
    is_proposed: bool


def decisions(result: Forecast) -> list[Decision]:
    """The most urgent first."""
    found = [
        _decision(name, role_name, role, months=service.months, start=result.final.services[name].start)
        for name, service in result.services.items()
        for role_name, role in service.roles.items()
    ]
    return sorted(found, key=lambda decision: (decision.stops is None, decision.stops))


def _decision(service: str, name: str, role: RoleForecast, *, months: int, start: str | None) -> Decision:
    steps, ends = steps_shown(role)
    changes = [(after, _change(before, after) + _extra_cost(before, after)) for before, after in pairwise(steps)]
    is_missing = not role.upgrades and role.runs_out_month is not None  # other roles are proposed, and it isn't
    if steps and (is_missing or steps[0].month):
        changes.insert(0, (steps[0], f"add {phrases.with_cost(phrases.fleet(steps[0]), steps[0])}"))
        today, verdict = "none", f"is needed from {when(start, steps[0].month)}" if steps[0].month else "is missing"
    elif not steps:
        today, verdict = "none", "is too much for any fleet"
    else:
        today = phrases.fleet(steps[0], with_mode=False)
        verdict = _verdict(changes[0][0].month if changes else ends, months, start)
    return Decision(
        service=service,
        role=name,
        today=today,
        verdict=verdict,
        stops=changes[0][0].month if changes else ends,
        action="; ".join(_actions(changes, ends, start)) or "nothing to add",
        is_proposed=bool(role.upgrades) or is_missing,
    )


def _actions(changes: list[tuple[Step, str]], ends: int | None, start: str | None) -> Iterator[str]:
    """The next change, where the later ones lead, and when no fleet is enough."""
    for step, text in changes[:1]:
        yield f"{_by(start, step.month)}, {text}"
    for step, _ in changes[1:][-1:]:
        yield f"{_by(start, step.month)}, reach {phrases.with_cost(phrases.fleet(step, with_mode=False), step)}"
    if ends is not None:
        yield f"from {when(start, ends)}, nothing fits" if ends else "nothing fits"


def _verdict(stops: int | None, months: int, start: str | None) -> str:
    if stops is None:
        return f"holds through {when(start, months)}" if months else "holds today's load"
    return f"holds today, and runs out in {when(start, stops)}" if stops else "doesn't hold today"


def _by(start: str | None, month: int) -> str:
    return f"by {when(start, month)}" if month else "now"


def _extra_cost(before: FleetSize, after: FleetSize) -> str:
    if before.monthly_cost is None or after.monthly_cost is None:
        return ""
    return f" ({after.monthly_cost - before.monthly_cost:+,.2f} a month)"


def headline(result: Forecast, found: list[Decision]) -> str:
    """One sentence, on what runs today. Empty where nothing is proposed."""
    proposed = [decision for decision in found if decision.is_proposed]
    if not proposed:
        return ""
    first = proposed[0]
    if first.stops is None:
        return (
            f"Today's fleet {first.verdict}" if len({one.verdict for one in proposed}) == 1 else "Today's fleet holds"
        )
    names = display.listed([f"{one.service}.{one.role}" for one in proposed if one.stops == first.stops], 3)
    if not first.stops:
        return f"Today's fleet doesn't hold: {names}"
    return f"Today's fleet runs out in {when(result.final.services[first.service].start, first.stops)}: {names}"


def totals_shown(result: Forecast) -> list[MonthTotals]:
    """Those of the steps that are shown."""
    return result.totals if result.upgrade_totals is None else result.upgrade_totals


def afresh(role: RoleForecast, start: str | None, months: int) -> str:
    """The plan's own last fleet, where that isn't where the upgrades end."""
    if not (role.upgrades and role.steps):
        return ""
    planned, reached = role.steps[-1], role.upgrades[-1]
    if phrases.fleet(planned) == phrases.fleet(reached):
        return ""
    return f"a new fleet for {when(start, months)} would be {phrases.with_cost(phrases.fleet(planned), planned)}"


def calendar_hint(result: Forecast) -> list[str]:
    if not any(service.months for service in result.services.values()):
        return ["there is no growth period; set `growth` in the workload"]
    return [] if workloads_start(result) else ["for calendar months, give the workload this month as `start: YYYY-MM`"]
