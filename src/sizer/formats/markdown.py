"""Results as Markdown, for a pull request or a wiki."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sizer.formats import phrases
from sizer.quantity import display
from sizer.results.check import Check
from sizer.results.diff import Diff
from sizer.results.forecast import Forecast
from sizer.results.plan import FleetSize, Plan, Remarked, ServicePlan

# An underscore inside a word is no markup; a colon or a dot can be, in a link that makes itself.
_MARKUP = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def _text(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", display.printable(str(text))).translate(_ENTITIES)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Leaves out a column that is empty in every row."""
    cells = [[_text("" if cell is None else cell) for cell in row] for row in rows]
    used = [index for index in range(len(header)) if any(row[index] for row in cells)]
    lines = [header, ["---"] * len(header), *cells]
    return "\n".join("| " + " | ".join(line[index] for index in used) + " |" for line in lines) if cells else ""


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _item(subject: str, text: str) -> str:
    return f"- **{_text(subject.strip())}**: {_text(text)}"


def _section(title: str, items: Sequence[str]) -> str:
    return f"### {title}\n\n" + "\n".join(items) if items else ""


def _remarks(services: Iterable[tuple[str, Remarked]]) -> str:
    listed = list(services)
    warnings = [_item(name, phrases.remark(each)) for name, service in listed for each in service.warnings]
    notes = "\n".join(_item(name, each.message) for name, service in listed for each in service.notes)
    folded = notes and f"<details><summary>Assumptions and notes</summary>\n\n{notes}\n\n</details>"
    return "\n\n".join(filter(None, (_section("Warnings", warnings), folded)))


def _cost(size: FleetSize | None) -> str | None:
    return None if size is None or size.monthly_cost is None else phrases.money(size.monthly_cost)


def _policies(services: Mapping[str, ServicePlan]) -> str:
    return _section(
        "Policy", [_item(name, f"{phrases.product(s)}; {phrases.policy(s)}") for name, s in services.items()]
    )


def plan(result: Plan) -> str:
    roles = [
        (name, role_name, role) for name, each in result.services.items() for role_name, role in each.roles.items()
    ]
    rows = [
        [name, role_name, role.nodes, display.digits(role.vcpu), phrases.memory(role.memory_mib), role.machine,
         role.disk_gb and f"{role.disk_gb:,} GB", role.scale_out, phrases.bound_by(role),
         phrases.share(phrases.peak(role.constraints)), _cost(role)]
        for name, role_name, role in roles
    ]  # fmt: skip
    header = ["Service", "Role", "Nodes", "vCPU", "Memory", "Machine", "Disk", "Scale-out", "Sized by",
              "Busy after failure", "A month"]  # fmt: skip
    working = [
        _section(
            f"Working for {_text(f'{name}.{role_name}')}",
            [
                _item(
                    f"{step.kind} {step.name}{f' in {step.scenario}' if step.scenario else ''}",
                    "; ".join(filter(None, [*step.lines, phrases.evidence(step)])).replace("; = ", " = "),
                )
                for step in role.working or ()
            ],
        )
        for name, role_name, role in roles
    ]
    return _document(
        f"## Capacity plan: {_text(result.name)}",
        _table(header, rows),
        f"**Total:** {phrases.totals(result.totals)}",
        _policies(result.services),
        _remarks(result.services.items()),
        *working,
    )


def check(result: Check) -> str:
    services = [
        (f"{workload.path}: {name}" if result.workloads[1:] else name, service)
        for workload, name, service in phrases.checked_services(result)
    ]
    verdicts = [(name, role, verdict) for name, service in services for role, verdict in service.roles.items()]
    rows = [
        ["ok" if each.ok else "FAIL", name, role, phrases.judged(each.proposed), each.location.address,
         each.proposed and phrases.holds(each)]
        for name, role, each in verdicts
    ]  # fmt: skip
    reasons = [_item(f"{name}.{role}", line) for name, role, each in verdicts for line in phrases.why_it_fails(each)]
    return _document(
        f"## Capacity check: {phrases.check_summary(result)}",
        _table(["Verdict", "Service", "Role", "Proposed", "Resource", "Room"], rows),
        _section("What falls short", reasons),
        _remarks(services),
    )


def diff(result: Diff) -> str:
    roles = [
        (name, role_name, role) for name, each in result.services.items() for role_name, role in each.roles.items()
    ]
    loud = [line for name, role_name, role in roles for line in phrases.disruptions(f"{name}.{role_name}", role)]
    rows = [
        [name, role_name, phrases.fleet(role.before), phrases.fleet(role.after) if role.changed else "no change",
         _cost(role.before), _cost(role.after)]
        for name, role_name, role in roles
    ]  # fmt: skip
    inputs = [
        [name, key, each.before or "unset", each.after or "unset"]
        for name, service in result.services.items()
        for key, each in service.inputs.items()
    ]
    return _document(
        f"## Capacity change: {_text(result.old)} → {_text(result.new)}",
        "\n>\n".join(f"> **Warning: {_text(line)}**" for line in loud),
        _table(["Service", "Role", "Before", "After", "A month before", "A month after"], rows),
        f"**Total:** {phrases.totals(result.before)} → {phrases.totals(result.after)} ({phrases.increase(result)})",
        _table(["Service", "Input", "Before", "After"], inputs),
        _remarks(result.services.items()),
    )


def forecast(result: Forecast) -> str:
    rows = []
    for name, service in result.services.items():
        for role_name, role in service.roles.items():
            rows += [[name, role_name, str(each.month), each.text, _cost(each.step)] for each in phrases.timeline(role)]
            if text := phrases.outlasts(role, service.months):
                rows.append([name, role_name, str(service.months), text, None])
    return _document(
        f"## Capacity forecast: {_text(result.name)}",
        _table(["Service", "Role", "Month", "What happens", "A month"], rows),
        _table(["Month", "Total"], [[each.month, phrases.totals(each)] for each in result.totals]),
        _policies(result.final.services),
        _remarks(result.final.services.items()),
    )
