"""Running the examples that a profile carries."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field

from sizer.api.plan import plan
from sizer.errors import BadValue, NoFitError
from sizer.model.profile import Profile
from sizer.profile.library import Library
from sizer.quantity import parse
from sizer.reading.nodes import Map, Node
from sizer.reading.validation import Listed, OptionalText, Problems, Spec, Text, Unread
from sizer.results import Outcome, ServicePlan
from sizer.workload.document import WorkloadDocument, with_value
from sizer.workload.reader import WorkloadReader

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


def run_examples(profile: Profile, library: Library) -> list[Outcome]:
    problems, examples = Problems(), cast(Node, profile.examples)
    if not isinstance(examples.value or [], list):
        problems.add(examples.place, "examples: write a list, each entry with `inputs` and `expect`")
    outcomes = []
    for number, node in enumerate(examples.items(), 1):
        if spec := problems.validate(ExampleSpec, node, "examples"):
            with problems.gathering():
                faults = _faults(spec, node, profile, library)
                outcomes.append(Outcome(spec.name or f"example {number}", node.place, faults))
    problems.raise_any()
    return outcomes


def _faults(spec: ExampleSpec, node: Node, profile: Profile, library: Library) -> list[str]:
    root = with_value(Node(Map(), node.spot), ("services", _SERVICE, "profile"), Node(profile.name, node.spot))
    # An example quotes its vendor's arithmetic, which has no headroom.
    root = with_value(root, ("policy", "max_utilization"), Node("100%", node.spot))
    for key in ("inputs", "policy", "growth", "pin"):
        if node.has(key):
            root = with_value(root, ("services", _SERVICE, key), node.at(key))
    document = WorkloadDocument(node.place.file, Path(node.place.file).parent, root=root, written=root)
    workload = WorkloadReader(document, library=library, problems=Problems(), profile=profile).read()
    try:
        service = plan(workload).services[_SERVICE]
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


def _flattened(fields: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _agrees(value: object, wanted: str) -> bool:
    if isinstance(value, int | float):
        try:
            return abs(value - float(parse.quantity(wanted, dot_is_decimal=True).value)) <= _ROUNDING
        except BadValue:
            return False
    return bool(value == wanted)
