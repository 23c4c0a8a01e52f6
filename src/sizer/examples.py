"""Running the examples that a profile carries."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from sizer.engine.cases import View
from sizer.engine.planning import plan
from sizer.errors import NoFitError, Place
from sizer.profile.library import Library
from sizer.profile.model import Profile
from sizer.quantity import parse
from sizer.reading.nodes import Map, Node
from sizer.reading.validation import Listed, OptionalText, Problems, Spec, Text, Unread
from sizer.results.plan import ServicePlan
from sizer.workload.loading import read_workload
from sizer.workload.overrides import with_value

_SERVICE = "example"
_ROUNDING = 0.005


class ExampleSpec(Spec):
    name: OptionalText = None
    inputs: Unread
    policy: Unread = None
    growth: Unread = None
    pin: Unread = None
    expect: Annotated[dict[Text, Annotated[dict[Text, Text], Field(min_length=1)]], Field(min_length=1)]
    warns: Annotated[list[Text], Listed] = []


class Outcome(NamedTuple):
    name: str
    place: Place
    faults: list[str]


def run_examples(profile: Profile, library: Library) -> list[Outcome]:
    problems = Problems()
    listed = profile.examples.value or []
    if not isinstance(listed, list):
        problems.add(profile.examples.place, "examples: write a list, each entry with `inputs` and `expect`")
        listed = []
    outcomes = []
    for index in range(len(listed)):
        node = profile.examples.at(index)
        if spec := problems.validate(ExampleSpec, node, "examples"):
            with problems.gathering():
                outcomes.append(
                    Outcome(spec.name or f"example {index + 1}", node.place, _faults(spec, node, profile, library))
                )
    problems.raise_any()
    return outcomes


def _faults(spec: ExampleSpec, node: Node, profile: Profile, library: Library) -> list[str]:
    root = with_value(Node(Map(), node.spot), ("services", _SERVICE, "profile"), Node(profile.name, node.spot))
    for key in ("inputs", "policy", "growth", "pin"):
        root = with_value(root, ("services", _SERVICE, key), node.at(key))
    try:
        service = plan(read_workload(root, node.place.file, library, Problems(), profile), View()).services[_SERVICE]
    except NoFitError as error:
        return list(error.lines)
    return list(_differences(spec, service))


def _differences(spec: ExampleSpec, service: ServicePlan) -> Iterator[str]:
    for role, expected in spec.expect.items():
        if role not in service.roles:
            yield f"the plan has no role {role}"
            continue
        fields = dict(_flattened(asdict(service.roles[role])))
        for path, wanted in expected.items():
            if path not in fields:
                yield f"{role} has no field {path}"
            elif not _agrees(fields[path], wanted):
                yield f"{role}.{path} is {fields[path]}, not {wanted}"
    codes = {warning.code for warning in service.warnings}
    yield from (f"there is no warning {code}" for code in spec.warns if code not in codes)
    if codes and not spec.warns and "warns" in spec.model_fields_set:
        yield f"it warns {', '.join(sorted(codes))}"


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _agrees(value: Any, wanted: str) -> bool:
    if isinstance(value, int | float):
        try:
            return abs(value - float(parse.quantity(wanted, dot_is_decimal=True)[0])) <= _ROUNDING
        except ValueError:
            return False
    return bool(value == wanted)
