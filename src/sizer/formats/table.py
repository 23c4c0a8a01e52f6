"""Results for a person at a terminal."""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING

from rich.bar import Bar
from rich.table import Column, Table

from sizer.formats import phrases
from sizer.formats.format import Format
from sizer.formats.screen import Screen
from sizer.formats.table_parts import draw_notes, draw_warnings
from sizer.results.plan import Plan, RolePlan, ServicePlan, Step

if TYPE_CHECKING:  # so that `plan` doesn't load the other commands' results
    from sizer.results.check import Check, Verdict
    from sizer.results.diff import Diff, RoleDiff
    from sizer.results.forecast import Forecast, RoleForecast

_NEARLY_FULL = 0.85
_HEADING = ("bold", "")


class TableFormat(Format):
    def plan(self, result: Plan) -> str:
        screen = Screen(self.stream)
        usual_policy, is_priced = _heading(screen, result), phrases.is_priced(result)
        for name, service in self.track(result.services.items(), "drawing"):
            _service_heading(screen, name, service, usual_policy)
            has_several = len(service.roles) > 1
            for role_name, role in service.roles.items():
                if has_several:
                    screen.say(role_name, "cyan", indent=2)
                _role(screen, role, indent=4 if has_several else 2, is_priced=is_priced)
            draw_warnings(screen, service)
            draw_notes(screen, phrases.notes(service))
        screen.gap()
        screen.label("total", phrases.totals(result.totals), styles=_HEADING, gap=3)
        if result.totals.monthly_cost is None and is_priced:
            screen.say("there is no total cost, since some roles have no price", "dim", indent=8)
        for name, role_name, role in phrases.planned_roles(result):
            _working(screen, f"{name}.{role_name}", role.working or [])
        return str(screen)

    def check(self, result: Check) -> str:
        screen = Screen(self.stream)
        screen.say(phrases.check_summary(result), "bold green" if result.ok else "bold red")
        for workload, name, service in self.track(phrases.checked_services(result), "drawing"):
            screen.gap()
            month = f", at month {service.month}" if service.month else ""
            screen.label(name, workload.path + month, styles=("bold", "dim"), gap=3)
            for role, verdict in service.roles.items():
                _verdict(screen, role, verdict)
            if service.outdated:
                screen.label("FAIL", service.outdated, styles=("bold red", ""), indent=2, gap=2)
            draw_warnings(screen, service)
            draw_notes(screen, phrases.notes(service))
        return str(screen)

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

    def forecast(self, result: Forecast) -> str:
        screen = Screen(self.stream)
        usual_policy = _heading(screen, result.final)
        for name, service in self.track(result.services.items(), "drawing"):
            final = result.final.services[name]
            _service_heading(screen, name, final, usual_policy)
            for role_name, role in service.roles.items():
                screen.say(role_name, "cyan", indent=2)
                _timeline(screen, role, service.months)
                if role_name in final.roles and (first := phrases.measure_first(final.roles[role_name].spread)):
                    screen.label("measure first:", first, indent=4)
            draw_warnings(screen, final)
            no_growth = [] if service.months else ["there is no growth period; set `growth` in the workload"]
            draw_notes(screen, [*no_growth, *phrases.notes(final)])
        screen.gap()
        screen.say("total" if result.totals else "no total, since a role has no fleet", "bold")
        first_and_last = result.totals if len(result.totals) < 3 else [result.totals[0], result.totals[-1]]
        rows = ((screen.text(_month(total.month)), screen.text(phrases.totals(total))) for total in first_and_last)
        screen.columns(rows, indent=4, gap=3)
        return str(screen)


def _heading(screen: Screen, result: Plan) -> str:
    """Gives the policy that most services have, which is said here and not again."""
    [(usual_policy, _)] = Counter(map(phrases.policy, result.services.values())).most_common(1)
    scenario = f"; {result.scenario} alone" if result.scenario else ""
    screen.label(result.name, usual_policy + scenario, styles=_HEADING, gap=3)
    return usual_policy


def _service_heading(screen: Screen, name: str, service: ServicePlan, usual_policy: str) -> None:
    screen.gap()
    screen.label(name, phrases.product(service), styles=_HEADING, gap=3)
    if (policy := phrases.policy(service)) != usual_policy:
        screen.say(policy, indent=2)


def _role(screen: Screen, role: RolePlan, *, indent: int, is_priced: bool) -> None:
    screen.say(phrases.fleet(role), "bold green", indent=indent)
    if facts := phrases.fleet_facts(role, is_priced=is_priced):
        screen.say("; ".join(facts), indent=indent)
    screen.columns(
        ((screen.text(f"{label}:"), screen.text(text)) for label, text in phrases.odds(role).items()), indent=indent
    )
    _utilization(screen, role, indent)
    peaks = {name: phrases.peak(constraints) for name, constraints in (role.scenarios or {}).items()}
    if len(worst := [f"{name} {peak:.0%}" for name, peak in peaks.items() if peak]) > 1:
        screen.label("at worst:", ", ".join(worst), indent=indent)
    if role.reconnect:
        style = "yellow" if role.reconnect.seconds is None else ""
        screen.label("reconnect:", phrases.reconnect(role.reconnect), styles=("", style), indent=indent)
    if role.estimates:
        screen.label("expect:", phrases.estimates(role), indent=indent)
    if others := phrases.alternatives(role):
        screen.label("also fits:", ", ".join(others), styles=("dim", "dim"), indent=indent)


def _utilization(screen: Screen, role: RolePlan, indent: int) -> None:
    """A bar for each rule that has a share, and then a line for each other rule."""
    bars = Table(
        Column("", overflow="fold"),
        Column("normal", justify="right"),
        Column(phrases.LOST[role.survive], width=screen.width // 4),
        Column("", justify="right"),
        box=None,
        header_style="dim",
        pad_edge=False,
    )
    details = []
    for name, constraint in role.constraints.items():
        label = screen.text(f"{name} ◀" if name == role.bound_by else name)
        after = constraint.utilization_after_failure
        if constraint.detail or after is None:
            details.append((label, screen.text(constraint.detail or "")))
        else:
            bar = Bar(1, 0, after, color="yellow" if after > _NEARLY_FULL else "green")
            bars.add_row(
                label, screen.text(phrases.share(constraint.utilization)), bar, screen.text(phrases.share(after))
            )
    if bars.row_count:
        screen.draw(bars, indent)
    screen.columns(details, indent=indent, gap=2)


def _working(screen: Screen, title: str, steps: list[Step]) -> None:
    for scenario, in_scenario in groupby(steps, key=lambda step: step.scenario):
        screen.gap()
        screen.say(f"Working for {title}{f', in {scenario}' if scenario else ''}", "bold")
        for step in in_scenario:
            label = screen.text(f"{step.kind} {step.name}: ", "cyan")
            one_line = label + screen.text(step.lines[0])
            if len(step.lines) == 1 and one_line.cell_len + 2 <= screen.width:
                screen.draw(one_line, indent=2)
            else:
                screen.draw(label, indent=2)
                signs = ("=" if line.startswith("= ") else " " for line in step.lines)
                texts = (screen.text(line.removeprefix("= ")) for line in step.lines)
                screen.columns(zip(map(screen.text, signs), texts, strict=True), indent=4)
            if step.grade:
                screen.say(phrases.evidence(step), "dim", indent=6)


def _verdict(screen: Screen, role: str, verdict: Verdict) -> None:
    mark, style = ("ok  ", "bold green") if verdict.ok else ("FAIL", "bold red")
    screen.label(mark, f"{role}: {phrases.judged(verdict.proposed)}", styles=(style, ""), indent=2, gap=2)
    if verdict.location.address:
        screen.say(f"from {verdict.location.address}", "dim", indent=8)
    for line in [*(phrases.room(verdict) if verdict.proposed else []), *phrases.why_it_fails(verdict)]:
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


def _timeline(screen: Screen, role: RoleForecast, months: int) -> None:
    rows = []
    for moment in phrases.timeline(role):
        style = "bold red" if moment.is_failure else "" if moment.step else "yellow"
        text = "; ".join(filter(None, (phrases.with_cost(moment.text, moment.step), moment.aside)))
        rows.append((screen.text(_month(moment.month)), screen.text(text, style)))
    screen.columns(rows, indent=4, gap=3)
    if outlasts := phrases.outlasts(role, months):
        screen.say(outlasts, "green", indent=4)


def _month(month: int) -> str:
    return f"month {month}" if month else "now"
