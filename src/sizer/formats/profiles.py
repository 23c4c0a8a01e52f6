"""Profiles for a person at a terminal: the list, one product's reference, and how their examples fared."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from sizer.formats.blocks import Block, Gap, Heading, Items, Table, Text
from sizer.formula.parser import dependencies
from sizer.model.figures import Evidence, Figure, Row, Source, Tiers
from sizer.model.inputs import Input
from sizer.model.management import Management
from sizer.model.profile import Profile
from sizer.model.role import Clients, NodeSize, PlannedMemory, Role, Rule
from sizer.quantity import display
from sizer.quantity.units import Number
from sizer.results import Outcome


def listing(profiles: dict[str, Profile]) -> Iterator[Block]:
    def origin(profile: Profile) -> str:
        return "" if profile.origin == "bundled" else f", {profile.origin}"

    yield Table(
        (), [(name, f"{profile.title} ({profile.years}{origin(profile)})") for name, profile in profiles.items()]
    )


def reference(profile: Profile) -> Iterator[Block]:
    facts = {
        "Figures from": profile.years,
        "Extends": ", ".join(profile.extends),
        "Runs on": ", ".join(profile.architectures) or "any architecture",
        "File": profile.origin,
    }
    if error := profile.accuracy:
        median, worst = display.percent(error.median_error), display.percent(error.worst_error)
        facts["Error"] = f"median {median}, worst {worst} ({error.method})"
    yield from (Heading(profile.name, profile.title), Text(profile.doc), Table((), _rows(facts)))
    inputs = {name: _input(input) for name, input in profile.inputs.items()}
    yield from _section("Inputs (demand grows; a scenario may change demand and traffic)", inputs)
    yield from (Gap(), Heading("Figures"))
    yield Table((), [row for figure in profile.figures.values() for row in _figure(figure)])
    yield from _section("Formulas", {name: formula.text for name, formula in profile.lets.items()})
    for role in profile.roles.values():
        yield from _role(role)
    yield from _section("Management nodes", {own.node_name: _management(own) for own in profile.management})
    if metrics := profile.metrics:
        queries = {name: query.text for name, query in metrics.queries.items()} | {"note": metrics.note}
        yield from _section(f"Queries for `sizer observe`, {metrics.evidence}", queries)
    yield from (Gap(), Heading("Sources"), Items([*map(_source, profile.sources)]))


def outcomes(results: dict[str, list[Outcome]]) -> Iterator[Block]:
    for name, examples in results.items():
        if not examples:
            yield Text(f"FAIL  {name}: it has no examples, so nothing was tested", "bad")
        for outcome in examples:
            title = f"{name}: {outcome.name}"
            yield Text(f"FAIL  {title}", "bad") if outcome.faults else Text(f"ok    {title}")
            yield Items([f"{outcome.place}: {fault}" for fault in outcome.faults])


def _rows(facts: Mapping[str, str | None]) -> list[tuple[str, str]]:
    return [(key, text) for key, text in facts.items() if text]


def _section(title: str, facts: Mapping[str, str | None]) -> list[Block]:
    return [Gap(), Heading(title), Table((), _rows(facts))] if facts else []


def _management(management: Management) -> str:
    nodes = management.nodes_for({}, has_sites=False) if _is_fixed(management) else None
    size = (
        f"{nodes.nodes} × {display.digits(nodes.vcpu)} vCPU, {display.memory(nodes.memory)}"
        if nodes
        else "by its inputs"
    )
    return f"{size}; {management.source or 'assumed'}"


def _is_fixed(management: Management) -> bool:
    used = dependencies([management.nodes, management.vcpu, management.memory, management.disk])
    return not any(isinstance(definition, Input) for definition in used)


def _source(source: Source) -> str:
    cited = ", ".join(str(part) for part in (source.title, source.publisher, source.year) if part)
    tested = source.tested_on and f"tested on {source.tested_on}"
    return "; ".join(filter(None, (cited, tested, source.reference and f"see {source.reference}")))


def _input(input: Input) -> str:
    facts = [input.nature, f"a {input.kind} for each name" if input.keys and input.kind != "mix" else input.kind]
    if input.default is not None:
        facts.append(f"default {input.show(input.default)}{' (assumed)' if input.default_is_assumed else ''}")
    if input.is_required:
        facts.append(f"required with {input.required_with}" if input.required_with else "required")
    if input.range:
        facts.append(" to ".join(map(input.show, input.range)))
    names = f"Names: {', '.join(input.choices)}" if input.choices else ""
    return ". ".join(filter(None, (", ".join(facts), input.description, names)))


def _figure(figure: Figure | Tiers) -> list[tuple[str, str]]:
    lines = [figure.doc] if figure.doc else []
    if isinstance(figure, Tiers):
        lines += [*figure.lines, _evidence(figure.evidence, "")]
    else:
        rows = figure.rows
        for (evidence, basis), names in groupby(rows, key=lambda name: (rows[name].evidence, rows[name].basis)):
            lines += [f"{name}{': ' if name else ''}{_cells(figure, rows[name])}" for name in names]
            lines.append(_evidence(evidence, basis))
    return [("" if index else figure.name, line) for index, line in enumerate(lines)]


def _evidence(evidence: Evidence, basis: str) -> str:
    cited = f"{evidence.grade}{f': {evidence.citation}' if evidence.source else ''} (profile {evidence.profile})"
    return "; ".join(filter(None, (basis, cited, evidence.note)))


def _cells(figure: Figure, row: Row) -> str:
    if row.same_as:
        return f"as {row.same_as}, with a warning"
    if row.formula:
        return row.formula.text
    cells = ", ".join(figure.show(cell, 9) for cell in row.cells)
    if columns := row.columns:
        return f"{cells} at {columns.by.text} {', '.join(map(columns.heading, columns.at))}"
    return cells


def _role(role: Role) -> list[Block]:
    one_node = " (one node)" if role.singleton else ""
    facts = {
        "about": role.doc,
        "quorum": "over half of its nodes must be left" if role.quorum else "",
        "copies": f"{role.copies.number.text}, of which {role.copies.needed.text} must be left" if role.copies else "",
        "ha": role.ha,
        "node sizes": ", ".join(map(_node, role.shapes.fixed)) or _sizes(role.shapes.vcpu),
        "if none fits": _sizes(role.shapes.fallback_vcpu),
        "scale-out": ", ".join(f"{mode.name} up to {mode.up_to.text}" for mode in role.modes),
        **{limit.name: limit.formula.text for limit in role.limits},
        **{f"rule {rule.name}": _rule(rule) for rule in role.rules},
        **{f"clients {clients.counted_by.name}": _clients(clients) for clients in role.clients},
        "standby max_nodes": role.standby.max_nodes.text if role.standby.max_nodes else "",
        "memory in a plan": _planned_memory(role.planned_memory) if role.planned_memory else "",
        "warnings": ", ".join(dict.fromkeys(warning.code for warning in role.warnings)),
        "settings": ", ".join(setting.name for setting in role.settings),
        "estimates": ", ".join(estimate.name for estimate in role.estimates),
    }
    return _section(f"Role {role.name}{one_node}{f', when {role.when.text}' if role.when else ''}", facts)


def _planned_memory(planned: PlannedMemory) -> str:
    without = f", without {' or '.join(planned.without)}" if planned.without else ""
    return planned.formula.text + (f", when {planned.when.text}" if planned.when else "") + without


def _clients(clients: Clients) -> str:
    if not clients.returns_as:
        return "no figure gives the load when they reconnect"
    without = "".join(f", without {share.name}" for share in clients.without)
    return f"each reconnects as one more of {' and '.join(rate.name for rate in clients.returns_as)}{without}"


def _node(node: NodeSize) -> str:
    return f"{display.digits(node.vcpu)} vCPU with {display.memory(node.memory)}"


def _sizes(vcpus: tuple[Number, ...]) -> str:
    return f"{', '.join(map(display.digits, vcpus))} vCPU" if vcpus else ""


def _rule(rule: Rule) -> str:
    parts = [f"tier {rule.tiers.name}"] if rule.tiers else []
    parts += [f"{key} = {formula.text}" for key, formula in rule.formulas.items()]
    if rule.when:
        parts.append(f"when {rule.when.text}")
    if rule.measured_on:
        parts.append(f"measured on {_node(rule.measured_on)}")
    return "; ".join(parts)
