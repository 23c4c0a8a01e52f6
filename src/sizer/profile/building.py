"""A chain of profile files to one checked Profile."""

import hashlib
from contextlib import suppress
from fractions import Fraction
from functools import partial
from string import digits

from sizer.errors import BadValue, unknown
from sizer.formula.parser import Formula, Let
from sizer.formula.scope import CONDITION, Fact, Level, Words
from sizer.model.figures import Figure, Tiers
from sizer.model.inputs import Input
from sizer.model.management import Management
from sizer.model.profile import Accuracy, Profile
from sizer.model.settings import Setting
from sizer.profile.figures import FigureBuilder
from sizer.profile.name_table import NameTable, Reported, read_value
from sizer.profile.roles import RoleBuilder, memory_formula
from sizer.profile.spec import InputSpec, ProfileFile, SettingSpec
from sizer.quantity import parse
from sizer.quantity.units import PLAIN, SIZE, Dimension, Number
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, text_of

FACTS = (
    Fact("node.vcpu", PLAIN, Level.NODE),
    Fact("node.memory", SIZE, Level.MEMORY),
    Fact("node.machine", Words(("",)), Level.FLEET),  # its type's name, or empty
    Fact("node.disk", SIZE, Level.FLEET),
    Fact("fleet.nodes", PLAIN, Level.FLEET),
    Fact("fleet.survivors", PLAIN, Level.FLEET),
    Fact("fleet.max_utilization", PLAIN, Level.FLEET),
    Fact("fleet.standby", CONDITION, Level.FLEET),
)


def build_profile(chain: list[ProfileFile], origin: str) -> Profile:
    """Build a profile from its files.

    `chain` starts with the profile that extends no other, and ends with the one that was asked for.
    """
    problems = Problems()
    _check_chain(chain, problems)
    base, top = chain[0], chain[-1]
    names = NameTable(FACTS, problems)
    figures = {name: FigureBuilder(name, chain, names, problems) for name in base.spec.figures}
    for name, spec in base.spec.inputs.items():
        node = base.node.at("inputs", name)
        names.declare(name, node, partial(_input, name, spec, node, figures=figures, problems=problems))
    for name, builder in figures.items():
        names.declare(name, builder.node, builder.figure)
    for name, text in base.spec.let.items():
        node = base.node.at("let", name)
        names.declare(name, node, partial(_let, name, text, node, names))

    # Tiers share the names, but no formula can use them. A faulty table stays None.
    tiers: dict[str, Tiers | None] = {name: None for name, builder in figures.items() if builder.base.tiers}
    for name in names.declared:
        with suppress(Reported):
            if name in tiers:
                tiers[name] = figures[name].tiers()
            else:
                names.resolve(name)
    roles = {}
    for name, role in base.spec.roles.items():
        with suppress(Reported):
            roles[name] = RoleBuilder(names, tiers).role(name, role, base.node.at("roles", name))
    management = []
    for index in range(len(base.spec.management)):
        with suppress(Reported):
            management.append(_management(base, index, names))
    for file in chain:
        _check_queries(file, names, problems)
    problems.raise_any()

    built = {name: tiers.get(name) or names.resolve(name) for name in names.declared}
    newest_first = [file.spec for file in reversed(chain)]
    return Profile(
        name=top.spec.name,
        title=next((spec.title for spec in newest_first if spec.title), top.spec.name),
        doc=top.spec.doc or base.spec.doc,
        origin=origin,
        sha256=hashlib.sha256(b"".join(file.data for file in chain)).hexdigest(),
        extends=tuple(spec.name for spec in newest_first[1:]),
        architectures=tuple(next((spec.architectures for spec in newest_first if spec.architectures), ())),
        accuracy=Accuracy(**dict(top.spec.accuracy)) if top.spec.accuracy else None,
        sources=tuple(source.built() for file in chain for source in file.spec.sources.values()),
        inputs={name: input for name, input in built.items() if isinstance(input, Input)},
        figures={name: figure for name, figure in built.items() if isinstance(figure, Figure | Tiers)},
        lets={name: let.formula for name, let in built.items() if isinstance(let, Let)},
        roles=roles,
        management=tuple(management),
        examples=top.node.at("examples"),
        metrics=next((spec.metrics.built() for spec in newest_first if spec.metrics), None),
    )


def _check_chain(chain: list[ProfileFile], problems: Problems) -> None:
    base, *extensions = chain
    if not base.spec.roles:
        problems.add(base.node.at("roles").place, "a profile needs `roles`, or `extends` to inherit them")
    demands = [name for name, spec in base.spec.inputs.items() if spec.demand]
    if not demands:
        problems.add(base.node.at("inputs").place, "a profile needs a demand among its `inputs`")
    for name, spec in base.spec.inputs.items():
        if spec.required_with and spec.required_with not in demands:
            place = base.node.at("inputs", name, "required_with").place
            problems.add(place, unknown("demand", spec.required_with, demands))
        if spec.nodes_of and spec.nodes_of not in base.spec.roles:
            place = base.node.at("inputs", name, "nodes_of").place
            problems.add(place, unknown("role", spec.nodes_of, base.spec.roles))
    for file in extensions:
        for key in ("inputs", "let", "roles", "management"):
            if getattr(file.spec, key):
                message = "`extends` replaces figures only"
                problems.add(file.node.at(key).key_place, message, f"to change {key}, copy the profile")
        for name in file.spec.figures:
            if name not in base.spec.figures:
                problems.add(file.node.at("figures", name).key_place, unknown("figure", name, base.spec.figures))


def _check_queries(file: ProfileFile, names: NameTable, problems: Problems) -> None:
    inputs = [name for name, input in names.built.items() if isinstance(input, Input) and input.can_be_observed]
    for name, entry in file.node.at("metrics", "queries").entries():
        if name not in inputs:
            problems.add(entry.key_place, unknown("input to observe", name, inputs))


def _management(file: ProfileFile, index: int, names: NameTable) -> Management:
    spec, node, sources = file.spec.management[index], file.node.at("management", index), file.spec.sources

    def formula(key: str, text: str, wanted: Dimension = PLAIN) -> Formula:
        return names.formula(text, node.at(key), key, wanted=wanted)

    with names.blaming(node, spec.node_name):
        if spec.source and spec.source not in sources:
            raise unknown("source", spec.source, sources)
        memory = memory_formula(spec.memory)
    return Management(
        node_name=spec.node_name,
        nodes=formula("nodes", spec.nodes),
        nodes_in_each_site=formula("nodes_in_each_site", spec.nodes_in_each_site) if spec.nodes_in_each_site else None,
        vcpu=formula("vcpu", spec.vcpu),
        memory=formula("memory", memory, SIZE),
        disk=formula("disk", spec.disk, SIZE) if spec.disk else None,
        for_standby=spec.for_standby,
        source=", ".join(filter(None, (sources[spec.source].title, spec.section))) if spec.source else None,
    )


def _let(name: str, text: str, node: Node, names: NameTable) -> Let:
    return Let(name, names.formula(text, node, name, sees=Level.FLEET))


def _input(name: str, spec: InputSpec, node: Node, *, figures: dict[str, FigureBuilder], problems: Problems) -> Input:
    nature, kind = spec.nature_and_kind
    input = Input(
        name=name,
        nature=nature,
        kind=kind,
        spellings=_spellings(spec, figures),
        label=spec.label or name.replace("_", " "),
        aliases=tuple(spec.aliases),
        doc=spec.doc,
        hint=spec.hint,
        required_with=spec.required_with,
        is_positive=spec.positive,
        is_stored=spec.stored,
        is_link_speed=spec.link_speed,
        default_is_assumed=spec.assumed,
        is_optional=spec.optional,
        set_by=(),
        is_always_shown=bool(spec.env),
        nodes_of=spec.nodes_of,
        place=node.place,
        typed_example=spec.example,
        typed_placeholder=spec.placeholder,
        typed_fallback=spec.default,
    )
    if spec.range:
        least, most = spec.range
        input.range = (input.read_amount(least), input.read_amount(most))
        if spec.default is None:
            input.typed_fallback = dict.fromkeys(input.keys[:1], least) or least
    if spec.default is not None:
        input.default = read_value(input, node.at("default"), problems)
    for key in ("example", "placeholder"):
        if getattr(spec, key) is not None:
            read_value(input, node.at(key), problems)
    if spec.unset is not None:
        input.unset = read_value(input, node.at("unset"), problems)
    input.set_by = _settings(input, spec)
    return input


def _settings(input: Input, spec: InputSpec) -> tuple[Setting, ...]:
    if spec.env_prefix:
        return (Setting(spec.env_prefix, tuple(spec.env)),) if spec.env else ()
    return (*map(Setting, spec.env), *(_setting(input, entry) for entry in spec.set_by))


def _setting(input: Input, spec: SettingSpec) -> Setting:
    for meant in spec.means.values():
        input.read(meant)
    unit: Number = 1
    is_share = spec.unit == "%" and input.type == SIZE
    if is_share:
        unit = Fraction(1, 100)
    elif spec.unit:
        if input.kind not in parse.KINDS:
            raise BadValue(f"a {input.kind} takes no unit")
        unit = parse.KINDS[input.kind].read(f"1 {spec.unit}" if spec.unit[0] not in digits else spec.unit)
    return Setting(spec.name, tuple(spec.env), unit, is_share, spec.decimal, spec.means)


def _spellings(spec: InputSpec, figures: dict[str, FigureBuilder]) -> dict[str, str]:
    if spec.of is None:
        return {}
    if isinstance(spec.of, list):
        return {text_of(name): name for name in spec.of}
    if text_of(spec.of) not in figures:
        raise unknown("figure", spec.of, figures)
    return figures[spec.of].spellings()
