"""A chain of profile files to one checked Profile."""

import hashlib
from contextlib import suppress
from functools import partial

from sizer.errors import unknown
from sizer.formula.namespace import Namespace, Reported
from sizer.formula.parser import Let
from sizer.formula.scope import Level
from sizer.profile.figure_builder import FigureBuilder, Layer
from sizer.profile.figures import Figure, Tiers
from sizer.profile.inputs import Input
from sizer.profile.model import Profile
from sizer.profile.role_builder import RoleBuilder
from sizer.profile.spec import InputSpec
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, text_of


def build_profile(layers: list[Layer], origin: str) -> Profile:
    """`layers` starts with the profile that extends no other."""
    problems = Problems()
    _check_layers(layers, problems)
    base, top = layers[0], layers[-1]
    names = Namespace(problems)
    builders = {name: FigureBuilder(name, layers, names) for name in base.spec.figures}
    for name, spec in base.spec.inputs.items():
        node = base.node.at("inputs", name)
        names.declare(name, node, partial(_input, name, spec, node, builders, names))
    for name, builder in builders.items():
        names.declare(name, builder.node, builder.figure)
    for name, text in base.spec.let.items():
        node = base.node.at("let", name)
        names.declare(name, node, partial(_let, name, text, node, names))

    tiers: dict[str, Tiers | None] = {name: None for name in builders if builders[name].base.tiers}
    for name in names.builders:
        with suppress(Reported):
            if name in tiers:
                tiers[name] = builders[name].tiers()
            else:
                names.resolve(name)
    roles = {}
    for name, role in base.spec.roles.items():
        with suppress(Reported):
            roles[name] = RoleBuilder(names, tiers).role(name, role, base.node.at("roles", name))
    problems.raise_any()

    built = [(name, tiers.get(name) or names.built[name]) for name in names.builders]
    return Profile(
        name=top.spec.name,
        title=next((layer.spec.title for layer in reversed(layers) if layer.spec.title), top.spec.name),
        doc=top.spec.doc or base.spec.doc,
        origin=origin,
        sha256=hashlib.sha256(b"".join(layer.data for layer in layers)).hexdigest(),
        extends=tuple(layer.spec.name for layer in reversed(layers[:-1])),
        architectures=tuple(next((a for layer in reversed(layers) if (a := layer.spec.architectures)), ())),
        accuracy=top.spec.accuracy,
        sources=tuple(source for layer in layers for source in layer.spec.sources.values()),
        inputs={name: each for name, each in built if isinstance(each, Input)},
        figures={name: each for name, each in built if isinstance(each, Figure | Tiers)},
        lets={name: each.formula for name, each in built if isinstance(each, Let)},
        roles=roles,
        examples=top.node.at("examples"),
    )


def _check_layers(layers: list[Layer], problems: Problems) -> None:
    base = layers[0]
    if not base.spec.roles:
        problems.add(base.node.at("roles").place, "a profile needs `roles`, or `extends` to inherit them")
    demands = [name for name, spec in base.spec.inputs.items() if spec.demand]
    if not demands:
        problems.add(base.node.at("inputs").place, "a profile needs a demand among its `inputs`")
    for name, spec in base.spec.inputs.items():
        if spec.required_with and spec.required_with not in demands:
            place = base.node.at("inputs", name, "required_with").place
            problems.add(place, unknown("demand", spec.required_with, demands))
    for layer in layers[1:]:
        for key in ("inputs", "let", "roles"):
            if getattr(layer.spec, key):
                message = f"`extends` replaces figures only; to change {key}, copy the profile"
                problems.add(layer.node.at(key).key_place, message)
        for name in layer.spec.figures:
            if name not in base.spec.figures:
                problems.add(layer.node.at("figures", name).key_place, unknown("figure", name, base.spec.figures))


def _let(name: str, text: str, node: Node, names: Namespace) -> Let:
    return Let(name, names.formula(text, node, name, None, Level.FLEET))


def _input(name: str, spec: InputSpec, node: Node, figures: dict[str, FigureBuilder], names: Namespace) -> Input:
    spellings: dict[str, str] = {}
    if isinstance(spec.of, list):
        spellings = {text_of(each): each for each in spec.of}
    elif spec.of is not None:
        if text_of(spec.of) not in figures:
            raise ValueError(unknown("figure", spec.of, figures))
        spellings = figures[spec.of].spellings()
    built = Input(name, spec, spellings, node.place)
    built.range = [built.read_one(text) for text in spec.range]
    if spec.default is not None:
        built.default = built.read(node.at("default"), names.problems)
    if spec.example is not None:
        built.read(node.at("example"), names.problems)
    return built
