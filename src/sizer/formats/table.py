"""Results for a person at a terminal."""

from sizer.formats import phrases
from sizer.formats.format import Format
from sizer.formats.load_phrases import load_lines
from sizer.formats.screen import Screen
from sizer.formats.table_explanation import draw_explanation, draw_working
from sizer.formats.table_forecast import forecast_table
from sizer.formats.table_parts import (
    HEADING,
    draw_heading,
    draw_labelled,
    draw_notes,
    draw_service_heading,
    draw_utilization,
    draw_warnings,
)
from sizer.results.check import Check, Verdict
from sizer.results.diff import Diff, RoleDiff
from sizer.results.forecast import Forecast
from sizer.results.plan import Plan, RolePlan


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
