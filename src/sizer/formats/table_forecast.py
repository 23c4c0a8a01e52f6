"""A forecast for a person at a terminal. It leads with the decision."""

from sizer.formats import forecast_phrases, phrases
from sizer.formats.forecast_phrases import when
from sizer.formats.screen import Screen
from sizer.formats.table_parts import draw_heading, draw_notes, draw_service_heading, draw_warnings
from sizer.progress import Track
from sizer.results.forecast import Forecast, RoleForecast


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
