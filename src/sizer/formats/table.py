"""Results for a person at a terminal."""

from itertools import groupby

from sizer.formats import forecast_phrases, phrases
from sizer.formats.forecast_phrases import when
from sizer.formats.format import Format
from sizer.formats.phrases import load_lines
from sizer.formats.screen import (
    HEADING,
    Screen,
    draw_heading,
    draw_labelled,
    draw_notes,
    draw_service_heading,
    draw_utilization,
    draw_warnings,
)
from sizer.progress import Track
from sizer.quantity import times
from sizer.results import Check, Diff, Forecast, Plan, Reason, RoleDiff, RoleForecast, RolePlan, Step, Verdict

MOST_LINES = 40  # so that a role, with its load and its notes, stays within 60
_WILLINGNESS = {"fleet": 0.5, "binding": 1, "rules": 0.7, "scenarios": 3, "figures": 0.5}  # to be cut


class TableFormat(Format):
    def plan(self, result: Plan) -> str:
        screen = Screen(self.stream)
        usual_policy, is_priced = draw_heading(screen, result), phrases.is_priced(result)
        notes = phrases.Notes(result.services.items())
        for name, service in self.track(result.services.items(), "drawing"):
            draw_service_heading(screen, name, service, usual_policy)
            has_several = len(service.roles) > 1
            for role_name, role in service.roles.items():
                if has_several:
                    screen.say(role_name, "cyan", indent=2)
                _role(screen, role, indent=4 if has_several else 2, is_priced=is_priced)
            draw_warnings(screen, service)
            draw_notes(screen, notes.own(service))
        screen.gap()
        screen.label("total", phrases.totals(result.totals), styles=HEADING, gap=3)
        if result.totals.monthly_cost is None and is_priced:
            screen.say("there is no total cost, since some roles have no price", "dim", indent=8)
        draw_notes(screen, notes.shared)
        for name, role_name, role in phrases.planned_roles(result) if self.is_verbose else []:
            draw_working(screen, f"{name}.{role_name}", role.working or [])
        return str(screen)

    def check(self, result: Check) -> str:
        screen = Screen(self.stream)
        screen.say(phrases.check_summary(result), "bold green" if result.ok else "bold red")
        checked = phrases.checked_services(result)
        notes = phrases.Notes((name, service) for _, name, service in checked)
        for workload, name, service in self.track(checked, "drawing"):
            screen.gap()
            month = f", at month {service.month}" if service.month else ""
            screen.label(name, workload.path + month, styles=("bold", "dim"), gap=3)
            draw_labelled(screen, load_lines(service))
            for role, verdict in service.roles.items():
                _verdict(screen, role, verdict)
            if service.outdated:
                screen.label("FAIL", service.outdated, styles=("bold red", ""), indent=2, gap=2)
            draw_warnings(screen, service)
            draw_notes(screen, notes.own(service))
        if notes.shared:
            screen.gap()
            draw_notes(screen, notes.shared, indent=0)
        return str(screen)

    def forecast(self, result: Forecast) -> str:
        return forecast_table(result, Screen(self.stream), self.track)

    def diff(self, result: Diff) -> str:
        screen = Screen(self.stream)
        screen.say(f"{result.old} → {result.new}", "bold")
        for line in phrases.disruptions(result):
            screen.label("!!", line, styles=("bold red", "bold red"))
        for name, service in self.track(result.services.items(), "drawing"):
            screen.gap()
            screen.say(name, "bold")
            for key, change in service.inputs.items():
                screen.label(f"{key}:", f"{change.before or 'unset'} → {change.after or 'unset'}", indent=2)
            for role_name, role in service.roles.items():
                screen.say(role_name, "cyan", indent=2)
                _role_diff(screen, role)
            draw_warnings(screen, service)
        screen.gap()
        screen.say("total", "bold")
        _before_and_after(screen, phrases.totals(result.before), phrases.totals(result.after))
        screen.say(phrases.increase(result), "" if result.ok else "bold red", indent=4)
        return str(screen)


def _role(screen: Screen, role: RolePlan, *, indent: int, is_priced: bool) -> None:
    screen.say(phrases.fleet(role), "bold green", indent=indent)
    if facts := phrases.fleet_facts(role, is_priced=is_priced):
        screen.say("; ".join(facts), indent=indent)
    draw_labelled(screen, phrases.odds(role).items(), indent)
    if not role.explanation:
        draw_utilization(screen, role.constraints, survive=role.survive, binds=role.bound_by, indent=indent)
        peaks = {name: phrases.peak(constraints) for name, constraints in (role.scenarios or {}).items()}
        if len(worst := [f"{name} {peak:.0%}" for name, peak in peaks.items() if peak]) > 1:
            screen.label("at worst:", ", ".join(worst), indent=indent)
    if role.reconnect:
        style = "yellow" if role.reconnect.seconds is None else ""
        screen.label("reconnect:", phrases.reconnect(role.reconnect), styles=("", style), indent=indent)
    if role.estimates:
        screen.label("expect:", phrases.estimates(role), indent=indent)
    if role.explanation:
        draw_explanation(screen, role.explanation, indent)
    elif others := phrases.alternatives(role):
        screen.label("also fits:", ", ".join(others), styles=("dim", "dim"), indent=indent)


def _verdict(screen: Screen, role: str, verdict: Verdict) -> None:
    mark, style = ("ok  ", "bold green") if verdict.ok else ("FAIL", "bold red")
    screen.label(mark, f"{role}: {phrases.judged(verdict.proposed)}", styles=(style, ""), indent=2, gap=2)
    if verdict.location.address:
        screen.say(f"from {verdict.location.address}", "dim", indent=8)
    for line in phrases.room(verdict) if verdict.proposed else []:
        screen.say(line, indent=8)
    if verdict.survive:
        draw_utilization(screen, verdict.constraints, survive=verdict.survive, binds=None, indent=8)
    for line in phrases.why_it_fails(verdict):
        screen.say(line, indent=8)
    for assumption in verdict.assumed:
        screen.label("assumed:", phrases.remark(assumption), styles=("yellow", ""), indent=8)


def _role_diff(screen: Screen, role: RoleDiff) -> None:
    before, after = (phrases.with_cost(phrases.fleet(size), size) for size in (role.before, role.after))
    if role.changed:
        _before_and_after(screen, before, after)
    else:
        screen.label("same", before, indent=4, gap=4)
    if reconnect := phrases.reconnect_change(role):
        screen.label("reconnect:", reconnect, indent=4)
    if chance := phrases.chance_change(role):
        screen.label("chance:", chance, indent=4)


def _before_and_after(screen: Screen, before: str, after: str) -> None:
    rows = [(screen.text("before"), screen.text(before)), (screen.text("after"), screen.text(after, "bold"))]
    screen.columns(rows, indent=4, gap=2)


def forecast_table(result: Forecast, screen: Screen, track: Track) -> str:
    _decisions(screen, result)
    screen.gap()
    usual_policy = draw_heading(screen, result.final)
    notes = phrases.Notes(result.final.services.items())
    for name, service in track(result.services.items(), "drawing"):
        final = result.final.services[name]
        draw_service_heading(screen, name, final, usual_policy)
        for role_name, role in service.roles.items():
            screen.say(role_name, "cyan", indent=2)
            _timeline(screen, role, final.start, service.months)
            if role_name in final.roles and (first := phrases.measure_first(final.roles[role_name].spread)):
                screen.label("measure first:", first, indent=4)
        draw_warnings(screen, final)
        draw_notes(screen, notes.own(final))
    _totals(screen, result)
    draw_notes(screen, [*notes.shared, *forecast_phrases.calendar_hint(result)])
    return str(screen)


def _decisions(screen: Screen, result: Forecast) -> None:
    decisions = forecast_phrases.decisions(result)
    headline = forecast_phrases.headline(result, decisions)
    is_urgent = any(decision.is_proposed and decision.stops is not None for decision in decisions)
    screen.say(headline or "Nothing is proposed, so these start from today's plan", "bold red" if is_urgent else "bold")
    rows = []
    for decision in decisions:
        planned = "the planned " if headline and not decision.is_proposed else ""
        state = decision.verdict if decision.today == "none" else f"{planned}{decision.today} {decision.verdict}"
        rows.append((screen.text(f"{decision.service}.{decision.role}", "cyan"), screen.text(state)))
        if decision.stops is not None:
            rows.append((screen.text(""), screen.text(decision.action, "bold")))
    screen.columns(rows, indent=2, gap=2)


def _timeline(screen: Screen, role: RoleForecast, start: str | None, months: int) -> None:
    rows = []
    for moment in forecast_phrases.timeline(role):
        style = "bold red" if moment.is_failure else "" if moment.step else "yellow"
        text = "; ".join(filter(None, (phrases.with_cost(moment.text, moment.step), moment.aside)))
        rows.append((screen.text(when(start, moment.month)), screen.text(text, style)))
    screen.columns(rows, indent=4, gap=3)
    if afresh := forecast_phrases.afresh(role, start, months):
        screen.say(afresh, "dim", indent=4)


def _totals(screen: Screen, result: Forecast) -> None:
    totals, start = forecast_phrases.totals_shown(result), forecast_phrases.workloads_start(result)
    screen.gap()
    screen.say("total" if totals else "no total, since a role has no fleet", "bold")
    first_and_last = totals if len(totals) < 3 else [totals[0], totals[-1]]
    rows = ((screen.text(when(start, total.month)), screen.text(phrases.totals(total))) for total in first_and_last)
    screen.columns(rows, indent=4, gap=3)


def draw_explanation(screen: Screen, reasons: list[Reason], indent: int) -> None:
    """What is too long is cut where it matters least: first among the scenarios, and last in the figures."""
    heights = [[screen.height(line.removeprefix("= "), indent + 2) for line in reason.lines] for reason in reasons]
    kept = [len(reason.lines) for reason in reasons]

    def height(index: int) -> int:
        return sum(heights[index][: kept[index]]) + (kept[index] < len(heights[index]))

    def gives_way(index: int) -> float:
        return height(index) * _WILLINGNESS[reasons[index].kind]

    headings = sum(screen.height(reason.heading, indent) for reason in reasons)
    while headings + sum(map(height, range(len(reasons)))) > MOST_LINES and any(kept):
        kept[max((index for index, count in enumerate(kept) if count), key=gives_way)] -= 1
    for reason, count in zip(reasons, kept, strict=True):
        screen.say(reason.heading, "bold", indent=indent)
        more = [f"and {len(reason.lines) - count:,} more; --verbose has them"] if count < len(reason.lines) else []
        _draw_lines(screen, [*reason.lines[:count], *more], indent)


def _draw_lines(screen: Screen, lines: list[str], indent: int) -> None:
    """Each has a sign in the margin, so that it is plain where a long one ends."""
    signs = ("=" if line.startswith("= ") else "-" for line in lines)
    texts = (screen.text(line.removeprefix("= ")) for line in lines)
    screen.columns(zip(map(screen.text, signs), texts, strict=True), indent=indent)


def draw_working(screen: Screen, title: str, steps: list[Step]) -> None:
    for (scenario, moment), in_case in groupby(steps, key=lambda step: (step.scenario, step.moment)):
        screen.gap()
        where = (f", in {scenario}" if scenario else "") + (f", at {times.shown(moment)}" if moment else "")
        screen.say(f"Working for {title}{where}", "bold")
        for step in in_case:
            label = screen.text(f"{step.kind} {step.name}: ", "cyan")
            one_line = label + screen.text(step.lines[0])
            if len(step.lines) == 1 and one_line.cell_len + 2 <= screen.width:
                screen.draw(one_line, indent=2)
            else:
                screen.draw(label, indent=2)
                _draw_lines(screen, step.lines, indent=4)
            if step.grade:
                screen.say(phrases.evidence(step), "dim", indent=6)
