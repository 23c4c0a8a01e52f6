"""Results as Markdown, for a pull request or a wiki."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sizer.formats import forecast_phrases, phrases
from sizer.formats.format import Format
from sizer.formats.phrases import load_lines
from sizer.quantity import display
from sizer.results import (
    Check,
    Diff,
    FleetSize,
    Forecast,
    Noticed,
    Plan,
    RoleDiff,
    RolePlan,
    ServiceCheck,
    ServicePlan,
    Step,
    Verdict,
)

Row = dict[str, object]  # by heading

# An underscore inside a word is no markup; a colon or a dot can be, in a link that makes itself.
_MARKUP = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class MarkdownFormat(Format):
    def plan(self, result: Plan) -> str:
        roles = phrases.planned_roles(result)
        explained = [
            _explanation(f"{name}.{role_name}", role, is_verbose=self.is_verbose) for name, role_name, role in roles
        ]
        return _document(
            f"## Capacity plan: {_text(result.name)}",
            _load(result.services.items()),
            _table({"Service": name, "Role": role_name} | _planned(role) for name, role_name, role in roles),
            f"**Total:** {phrases.totals(result.totals)}",
            _odds(result),
            _policies(result.services),
            _remarks(result.services.items()),
            *explained,
        )

    def check(self, result: Check) -> str:
        has_several = len(result.workloads) > 1
        services = [
            (f"{workload.path}: {name}" if has_several else name, service)
            for workload, name, service in phrases.checked_services(result)
        ]
        verdicts = [(name, role, verdict) for name, service in services for role, verdict in service.roles.items()]
        assumed = [
            _item(f"{name}.{role}", phrases.remark(one)) for name, role, verdict in verdicts for one in verdict.assumed
        ]
        reasons = [
            _item(f"{name}.{role}", line) for name, role, verdict in verdicts for line in phrases.why_it_fails(verdict)
        ]
        reasons += [_item(name, service.outdated) for name, service in services if service.outdated]
        return _document(
            f"## Capacity check: {phrases.check_summary(result)}",
            _table(_judged(name, role, verdict) for name, role, verdict in verdicts),
            _section("What falls short", reasons),
            _load(services),
            _section("Taken on trust", assumed),
            _remarks(services),
        )

    def diff(self, result: Diff) -> str:
        roles: list[Row] = []
        inputs: list[Row] = []
        for name, service in result.services.items():
            roles += [{"Service": name, "Role": key} | _compared(role) for key, role in service.roles.items()]
            inputs += [
                {"Service": name, "Input": key, "Before": change.before or "unset", "After": change.after or "unset"}
                for key, change in service.inputs.items()
            ]
        return _document(
            f"## Capacity change: {_text(result.old)} → {_text(result.new)}",
            "\n>\n".join(f"> **Warning: {_text(line)}**" for line in phrases.disruptions(result)),
            _table(roles),
            f"**Total:** {phrases.totals(result.before)} → {phrases.totals(result.after)} ({phrases.increase(result)})",
            _table(inputs),
            _remarks(result.services.items()),
        )

    def forecast(self, result: Forecast) -> str:
        rows: list[Row] = [
            {"Service": name, "Role": role_name} | _moment(moment, result.final.services[name].start)
            for name, service in result.services.items()
            for role_name, role in service.roles.items()
            for moment in forecast_phrases.timeline(role)
        ]
        decisions, start = forecast_phrases.decisions(result), forecast_phrases.workloads_start(result)
        headline, totals = forecast_phrases.headline(result, decisions), forecast_phrases.totals_shown(result)
        return _document(
            f"## Capacity forecast: {_text(result.name)}",
            headline and f"**{_text(headline)}**",
            _table(map(_decision, decisions)),
            _load(result.final.services.items()),
            _table(rows),
            _table(
                {"Month": forecast_phrases.when(start, total.month), "Total": phrases.totals(total)} for total in totals
            ),
            _odds(result.final),
            _policies(result.final.services),
            _remarks(result.final.services.items()),
        )


def _planned(role: RolePlan) -> Row:
    return {
        "Nodes": role.nodes,
        "vCPU": display.digits(role.vcpu),
        "Memory": phrases.memory(role.memory_mib),
        "Machine": role.machine,
        "Disk": role.disk_gb and f"{role.disk_gb:,} GB",
        "Scale-out": role.scale_out,
        "Sized by": phrases.bound_by(role),
        "Busy after failure": phrases.share(phrases.peak(role.constraints)),
        "Chance": phrases.chance(role.chance),
        "HA": role.ha if role.ha == "active-standby" else None,
        "Reconnect": phrases.reconnect(role.reconnect),
        "A month": _cost(role),
    }


def _judged(service: str, role: str, verdict: Verdict) -> Row:
    return {
        "Verdict": "ok" if verdict.ok else "FAIL",
        "Service": service,
        "Role": role,
        "Proposed": phrases.judged(verdict.proposed),
        "Resource": verdict.location.address,
        "Room": phrases.holds(verdict) if verdict.proposed else None,
        "Busiest": phrases.busiest(verdict.constraints),
        "Chance": phrases.chance(verdict.chance),
        "Measure first": phrases.measure_first(verdict.spread),
        "Reconnect": phrases.reconnect(verdict.reconnect),
    }


def _compared(role: RoleDiff) -> Row:
    return {
        "Before": phrases.fleet(role.before),
        "After": phrases.fleet(role.after) if role.changed else "no change",
        "Chance": phrases.chance_change(role),
        "Reconnect": phrases.reconnect_change(role),
        "A month before": _cost(role.before),
        "A month after": _cost(role.after),
    }


def _decision(decision: forecast_phrases.Decision) -> Row:
    return {
        "Service": decision.service,
        "Role": decision.role,
        "Runs today": decision.today if decision.is_proposed else None,
        "Planned for today": None if decision.is_proposed else decision.today,
        "Verdict": decision.verdict,
        "What to do": decision.action,
    }


def _moment(moment: forecast_phrases.Moment, start: str | None) -> Row:
    return {
        "Month": forecast_phrases.when(start, moment.month),
        "What happens": moment.text,
        "Chance": phrases.chance(moment.step.chance if moment.step else None),
        "Reconnect": phrases.reconnect(moment.step.reconnect if moment.step else None),
        "A month": _cost(moment.step),
    }


def _load(services: Iterable[tuple[str, ServicePlan | ServiceCheck]]) -> str:
    rows: list[Row] = [
        {"Service": name, "From": label, "Load, as sized": text}
        for name, service in services
        for label, text in load_lines(service)
    ]
    return _table(rows)


def _explanation(title: str, role: RolePlan, *, is_verbose: bool) -> str:
    lines = []
    for reason in role.explanation or ():
        joined = "\n".join(map(_text, reason.lines)).replace("\n= ", " = ")
        lines += [f"- **{_text(reason.heading)}**", *(f"  - {line}" for line in joined.splitlines())]
    steps = [_step(step) for step in role.working or () if is_verbose]
    return "\n\n".join(filter(None, (_section(_text(title), lines), _section(f"Working for {_text(title)}", steps))))


def _step(step: Step) -> str:
    subject = f"{step.kind} {step.name}{f' in {step.scenario}' if step.scenario else ''}"
    return _item(subject, "; ".join(filter(None, [*step.lines, phrases.evidence(step)])).replace("; = ", " = "))


def _cost(size: FleetSize | None) -> str | None:
    return None if size is None or size.monthly_cost is None else phrases.money(size.monthly_cost)


def _odds(result: Plan) -> str:
    items = [
        _item(f"{name}.{role_name}", f"{label}: {text}")
        for name, role_name, role in phrases.planned_roles(result)
        for label, text in phrases.odds(role).items()
    ]
    return _section("How sure", items)


def _policies(services: Mapping[str, ServicePlan]) -> str:
    items = [
        _item(name, f"{phrases.product(service)}; {phrases.policy(service)}") for name, service in services.items()
    ]
    return _section("Policy", items)


def _remarks(services: Iterable[tuple[str, Noticed]]) -> str:
    listed = list(services)
    warnings = [_item(name, phrases.remark(warning)) for name, service in listed for warning in service.warnings]
    said = phrases.Notes(listed)
    own = (_item(name, note) for name, service in listed for note in said.own(service))
    notes = "\n".join([*(f"- {_text(note)}" for note in said.shared), *own])
    folded = notes and f"<details><summary>Assumptions and notes</summary>\n\n{notes}\n\n</details>"
    return "\n\n".join(filter(None, (_section("Warnings", warnings), folded)))


def _text(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", display.printable(str(text))).translate(_ENTITIES)


def _table(rows: Iterable[Row]) -> str:
    """Leaves out a column that is empty in every row."""
    cells = [{heading: _text("" if cell is None else cell) for heading, cell in row.items()} for row in rows]
    if not cells:
        return ""
    headings = [heading for heading in cells[0] if any(row[heading] for row in cells)]
    lines = [headings, ["---"] * len(headings), *([row[heading] for heading in headings] for row in cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _item(subject: str, text: str) -> str:
    return f"- **{_text(subject.strip())}**: {_text(text)}"


def _section(title: str, items: Sequence[str]) -> str:
    return f"### {title}\n\n" + "\n".join(items) if items else ""


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
