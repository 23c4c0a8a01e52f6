"""Profiles for a person at a terminal: the list, one product's reference, and how their examples fared."""

from collections.abc import Mapping
from itertools import groupby
from typing import TextIO

from sizer.formats.screen import Screen
from sizer.model.figures import Evidence, Figure, Row, Tiers
from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.model.role import Clients, NodeSize, Role, Rule
from sizer.quantity import display
from sizer.results import Outcome


def listing(profiles: dict[str, Profile], stream: TextIO | None) -> str:
    screen = Screen(stream)
    rows = []
    for name, profile in profiles.items():
        origin = "" if profile.origin == "bundled" else f", {profile.origin}"
        rows.append((screen.text(name, "bold"), screen.text(f"{profile.title} ({profile.years}{origin})")))
    screen.columns(rows, gap=2)
    return str(screen)


def reference(profile: Profile, stream: TextIO | None) -> str:
    screen = Screen(stream)
    screen.label(profile.name, profile.title, styles=("bold", ""), gap=3)
    screen.say(profile.doc)
    facts = {
        "figures from": profile.years,
        "extends": ", ".join(profile.extends),
        "runs on": ", ".join(profile.architectures) or "any architecture",
        "file": profile.origin,
    }
    if error := profile.accuracy:
        median, worst = display.percent(error.median_error), display.percent(error.worst_error)
        facts["error"] = f"median {median}, worst {worst} ({error.method})"
    _facts(screen, facts)
    _title(screen, "Inputs (demand grows; a scenario may change demand and traffic)")
    for input in profile.inputs.values():
        _input(screen, input)
    _title(screen, "Figures")
    for figure in profile.figures.values():
        _figure(screen, figure)
    if profile.lets:
        _title(screen, "Formulas")
        _facts(screen, {name: formula.text for name, formula in profile.lets.items()})
    for role in profile.roles.values():
        _role(screen, role)
    if metrics := profile.metrics:
        _title(screen, f"Queries for `sizer observe`, {metrics.evidence}")
        _facts(screen, {name: query.text for name, query in metrics.queries.items()} | {"note": metrics.note})
    _title(screen, "Sources")
    for source in profile.sources:
        screen.say(", ".join(str(part) for part in (source.title, source.publisher, source.year) if part), indent=2)
        _facts(screen, {"tested on": source.tested_on, "see": source.reference}, indent=4)
    return str(screen)


def outcomes(results: dict[str, list[Outcome]], stream: TextIO | None) -> str:
    screen = Screen(stream)
    for name, examples in results.items():
        if not examples:
            screen.label("FAIL", f"{name}: it has no examples, so nothing was tested", styles=("red", ""), gap=2)
        for outcome in examples:
            mark, style = ("FAIL", "red") if outcome.faults else ("ok  ", "green")
            screen.label(mark, f"{name}: {outcome.name}", styles=(style, ""), gap=2)
            for fault in outcome.faults:
                screen.say(f"{outcome.place}: {fault}", indent=8)
    return str(screen)


def _title(screen: Screen, text: str) -> None:
    screen.gap()
    screen.say(text, "bold")


def _facts(screen: Screen, facts: Mapping[str, str | None], indent: int = 2) -> None:
    """Those that are empty are left out."""
    screen.columns(((screen.text(f"{key}:"), screen.text(text)) for key, text in facts.items() if text), indent=indent)


def _input(screen: Screen, input: Input) -> None:
    facts = [input.nature, f"a {input.kind} for each name" if input.keys and input.kind != "mix" else input.kind]
    if input.default is not None:
        facts.append(f"default {input.show(input.default)}{' (assumed)' if input.default_is_assumed else ''}")
    if input.is_required:
        facts.append(f"required with {input.required_with}" if input.required_with else "required")
    if input.range:
        facts.append(" to ".join(map(input.show, input.range)))
    screen.label(input.name, ", ".join(facts), styles=("cyan", ""), indent=2, gap=2)
    if input.description:
        screen.say(input.description, indent=6)
    if input.choices:
        screen.say(f"names: {', '.join(input.choices)}", indent=6)


def _figure(screen: Screen, figure: Figure | Tiers) -> None:
    screen.label(figure.name, figure.doc, styles=("cyan", ""), indent=2, gap=2)
    if isinstance(figure, Tiers):
        for line in figure.lines:
            screen.say(line, indent=6)
        _evidence(screen, figure.evidence, "")
        return
    rows = figure.rows
    for (evidence, basis), names in groupby(rows, key=lambda name: (rows[name].evidence, rows[name].basis)):
        for name in names:
            screen.say(f"{name}{': ' if name else ''}{_cells(figure, rows[name])}", indent=6)
        _evidence(screen, evidence, basis)


def _evidence(screen: Screen, evidence: Evidence, basis: str) -> None:
    cited = f"{evidence.grade}{f': {evidence.citation}' if evidence.source else ''} (profile {evidence.profile})"
    screen.say("; ".join(filter(None, (basis, cited, evidence.note))), "dim", indent=6)


def _cells(figure: Figure, row: Row) -> str:
    if row.same_as:
        return f"as {row.same_as}, with a warning"
    if row.formula:
        return row.formula.text
    cells = ", ".join(figure.show(cell, 9) for cell in row.cells)
    if columns := row.columns:
        return f"{cells} at {columns.by.text} {', '.join(map(columns.heading, columns.at))}"
    return cells


def _role(screen: Screen, role: Role) -> None:
    one_node = " (one node)" if role.singleton else ""
    _title(screen, f"Role {role.name}{one_node}{f', when {role.when.text}' if role.when else ''}")
    facts = {
        "about": role.doc,
        "shapes": ", ".join(map(_node, role.shapes.fixed)) or _sizes(role.shapes.vcpu),
        "if none fits": _sizes(role.shapes.fallback_vcpu),
        "scale-out": ", ".join(f"{mode.name} up to {mode.up_to.text}" for mode in role.modes),
        **{limit.name: limit.formula.text for limit in role.limits},
        **{f"rule {rule.name}": _rule(rule) for rule in role.rules},
        **{f"clients {clients.counted_by.name}": _clients(clients) for clients in role.clients},
        "most nodes under active/standby": role.standby.max_nodes.text if role.standby.max_nodes else "",
        "memory in a plan": role.planned_memory.text if role.planned_memory else "",
        "warnings": ", ".join(dict.fromkeys(warning.code for warning in role.warnings)),
        "settings": ", ".join(setting.name for setting in role.settings),
        "estimates": ", ".join(estimate.name for estimate in role.estimates),
    }
    _facts(screen, facts)


def _clients(clients: Clients) -> str:
    if not clients.returns_as:
        return "no figure gives the cost of their return"
    without = "".join(f", without {share.name}" for share in clients.without)
    return f"each returns as one more of {' and '.join(rate.name for rate in clients.returns_as)}{without}"


def _node(node: NodeSize) -> str:
    return f"{node.vcpu} vCPU with {display.memory(node.memory)}"


def _sizes(vcpus: tuple[int, ...]) -> str:
    return f"{', '.join(map(str, vcpus))} vCPU" if vcpus else ""


def _rule(rule: Rule) -> str:
    parts = [f"tier {rule.tiers.name}"] if rule.tiers else []
    parts += [f"{key} = {formula.text}" for key, formula in rule.formulas.items()]
    if rule.when:
        parts.append(f"when {rule.when.text}")
    if rule.measured_on:
        parts.append(f"measured on {_node(rule.measured_on)}")
    return "; ".join(parts)
