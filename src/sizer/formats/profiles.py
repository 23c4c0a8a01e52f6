"""Profiles for a person at a terminal: the list, and one product's reference."""

from collections.abc import Iterable

from sizer.formats.page import Look, Page
from sizer.model.figures import Evidence, Figure, Row, Tiers
from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.model.role import Role
from sizer.quantity import display
from sizer.results.examples import Outcome


def listing(profiles: dict[str, Profile], look: Look) -> str:
    page = Page(look)
    width = max(map(len, profiles))
    for name, each in profiles.items():
        origin = "" if each.origin == "bundled" else f", {each.origin}"
        page.text(f"{each.title} ({each.years}{origin})", lead=f"{name:{width}}  ", lead_style="bold")
    return str(page)


def reference(profile: Profile, look: Look) -> str:
    page = Page(look)
    page.text(profile.title, lead=f"{profile.name}   ", lead_style="bold")
    page.text(profile.doc)
    facts = {
        "figures from": profile.years,
        "extends": ", ".join(profile.extends),
        "runs on": ", ".join(profile.architectures) or "any architecture",
        "file": profile.origin,
    }
    if error := profile.accuracy:
        median, worst = display.percent(error.median_error), display.percent(error.worst_error)
        facts["error"] = f"median {median}, worst {worst} ({error.method})"
    _pairs(page, ((key, text) for key, text in facts.items() if text), 2)
    _title(page, "Inputs (demand grows; a scenario may change demand and traffic)")
    for each in profile.inputs.values():
        _input(page, each)
    _title(page, "Figures")
    for figure in profile.figures.values():
        page.text(figure.doc, indent=2, lead=f"{figure.name}  ", lead_style="cyan")
        _tiers(page, figure) if isinstance(figure, Tiers) else _rows(page, figure)
    if profile.lets:
        _title(page, "Formulas")
        _pairs(page, ((name, each.text) for name, each in profile.lets.items()), 2)
    for role in profile.roles.values():
        _role(page, role)
    _title(page, "Sources")
    for source in profile.sources:
        page.text(", ".join(str(each) for each in (source.title, source.publisher, source.year) if each), indent=2)
        _pairs(
            page, ((key, text) for key, text in (("tested on", source.tested_on), ("see", source.reference)) if text), 4
        )
    return str(page)


def outcomes(results: dict[str, list[Outcome]], look: Look) -> str:
    page = Page(look)
    for name, found in results.items():
        if not found:
            page.text(f"{name}: it has no examples, so nothing was tested", lead="FAIL  ", lead_style="red")
        for each in found:
            mark, style = ("FAIL  ", "red") if each.faults else ("ok    ", "green")
            page.text(f"{name}: {each.name}", lead=mark, lead_style=style)
            for fault in each.faults:
                page.text(f"{each.place}: {fault}", indent=8)
    return str(page)


def _title(page: Page, text: str) -> None:
    page.gap()
    page.text(text, "bold")


def _pairs(page: Page, pairs: Iterable[tuple[str, str]], indent: int) -> None:
    for key, text in pairs:
        page.text(text, indent=indent, lead=f"{key}: ")


def _input(page: Page, each: Input) -> None:
    facts = [each.nature, f"a {each.kind} for each name" if each.keys and each.kind != "mix" else each.kind]
    if each.default is not None:
        facts.append(f"default {each.show(each.default)}{' (assumed)' if each.default_is_assumed else ''}")
    elif not each.is_demand:
        facts.append(f"required with {each.required_with}" if each.required_with else "required")
    if each.range:
        facts.append(" to ".join(map(each.show, each.range)))
    page.text(", ".join(facts), indent=2, lead=f"{each.name}  ", lead_style="cyan")
    for text in filter(None, (each.doc, each.choices and f"names: {', '.join(each.choices)}")):
        page.text(str(text), indent=6)


def _evidence(page: Page, evidence: Evidence, basis: str = "") -> None:
    cited = f"{evidence.grade}{f': {evidence.citation}' if evidence.source else ''} (profile {evidence.profile})"
    page.text("; ".join(filter(None, (basis, cited, evidence.note))), "dim", indent=6)


def _rows(page: Page, figure: Figure) -> None:
    rows = list(figure.rows.items())
    for index, (name, row) in enumerate(rows):
        page.text(f"{name}{': ' if name else ''}{_cells(figure, row)}", indent=6)
        following = rows[index + 1][1] if rows[index + 1 :] else None
        if not following or (following.evidence, following.per) != (row.evidence, row.per):
            _evidence(page, row.evidence, row.basis)


def _cells(figure: Figure, row: Row) -> str:
    if row.same_as or row.formula:
        return row.formula.text if row.formula and not row.same_as else f"as {row.same_as}, with a warning"
    cells = [figure.show(each, 9) for each in row.cells]
    if not (columns := row.columns):
        return cells[0]
    return f"{', '.join(cells)} at {columns.by.text} {', '.join(map(columns.heading, columns.at))}"


def _tiers(page: Page, tiers: Tiers) -> None:
    for line in tiers.lines:
        page.text(line, indent=6)
    _evidence(page, tiers.evidence)


def _role(page: Page, role: Role) -> None:
    _title(
        page,
        f"Role {role.name}{' (one node)' if role.singleton else ''}{f', when {role.when.text}' if role.when else ''}",
    )
    shapes = [f"{each.vcpu} vCPU with {display.memory(each.memory)}" for each in role.shapes.fixed]
    fallback = role.shapes.fallback_vcpu
    facts = {
        "about": role.doc,
        "shapes": ", ".join(shapes) or f"{', '.join(map(str, role.shapes.vcpu))} vCPU",
        "if none fits": f"{', '.join(map(str, fallback))} vCPU" if fallback else "",
        "scale-out": ", ".join(f"{each.name} up to {each.up_to.text}" for each in role.modes),
        **{each.name: each.formula.text for each in role.limits},
    }
    for rule in role.rules:
        parts = [f"tier {rule.tiers.name}"] if rule.tiers else []
        parts += [f"{key} = {each.text}" for key, each in rule.formulas.items()]
        parts += [f"when {rule.when.text}"] if rule.when else []
        if machine := rule.measured_on:
            parts.append(f"measured on {machine.vcpu} vCPU with {display.memory(machine.memory)}")
        facts[f"rule {rule.name}"] = "; ".join(parts)
    facts["warnings"] = ", ".join(dict.fromkeys(each.code for each in role.warnings))
    facts["settings"] = ", ".join(each.name for each in role.settings)
    facts["estimates"] = ", ".join(each.name for each in role.estimates)
    _pairs(page, ((key, text) for key, text in facts.items() if text), 2)
