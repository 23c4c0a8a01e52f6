"""Documents to pydantic models, with every fault gathered at its own line."""

import keyword
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, core_schema

from sizer import limits
from sizer.errors import BadValue, Place, ProblemList, quoted, unknown
from sizer.limits import FORMAT_VERSION
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.reading.nodes import Node

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)
M = TypeVar("M", bound=BaseModel)
RESERVED = frozenset(("node", "fleet", "true", "false", *keyword.kwlist))


class Spec(BaseModel):
    """A part of a file, as its author wrote it."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Scalar:
    """Marks a field that `read` makes from one scalar's text. An empty value is a fault, never a default."""

    def __init__(self, read: Callable[[str], object], schema: dict[str, Any] | None = None) -> None:
        self.read = read
        self.schema = schema or {"type": ["string", "number"]}

    def __get_pydantic_core_schema__(self, source: object, handler: object) -> Any:
        return core_schema.no_info_plain_validator_function(lambda value: self.read(text_of(value)))

    def __get_pydantic_json_schema__(self, core: object, handler: object) -> dict[str, Any]:
        return dict(self.schema)


class Shorthand:
    """Marks a field that may also be written in a shorter form, which `expand` turns into the full one."""

    def __init__(self, expand: Callable[[Any], object], schema: dict[str, Any]) -> None:
        self.expand = expand
        self.schema = schema

    def __get_pydantic_core_schema__(self, source: object, handler: Callable[[object], Any]) -> Any:
        return core_schema.no_info_before_validator_function(self.expand, handler(source))

    def __get_pydantic_json_schema__(self, core: object, handler: Callable[[object], Any]) -> dict[str, Any]:
        return {"anyOf": [handler(core), self.schema]}


def short_for(key: str, schema: dict[str, Any]) -> Shorthand:
    """A mapping that may be written as the value of its one `key`."""
    return Shorthand(lambda value: value if isinstance(value, dict) else {key: value}, schema)


class Later:
    """Marks a field that is validated by itself, from its own node. Here its type only gives the JSON Schema."""

    def __get_pydantic_core_schema__(self, source: object, handler: object) -> Any:
        return core_schema.any_schema(metadata={"sizer_type": source})

    def __get_pydantic_json_schema__(self, core: Any, handler: Callable[[object], Any]) -> Any:
        return handler(TypeAdapter(core["metadata"]["sizer_type"]).core_schema)


def text_of(value: object) -> str:
    if value is None:
        raise BadValue("it has no value", "write one or delete the key")
    if not isinstance(value, str):
        raise BadValue("write one value here, not a list or a mapping")
    return value


def choose(text: str, choices: Sequence[Choice]) -> Choice:
    wanted = text.strip().lower()
    for choice in choices:
        if choice.lower() == wanted:
            return choice
    raise unknown("value", text, map(str, choices))


def one_of(*choices: str) -> Scalar:
    return Scalar(lambda text: choose(text, choices), {"enum": [str(choice) for choice in choices]})


def whole(least: int, most: int | None = None) -> Scalar:
    def read(text: str) -> int:
        value = parse.count(text)
        if value < least:
            raise BadValue(f"{value} is too few", f"write {least} or more")
        if most is not None and value > most:
            raise BadValue(f"{value:,} is over the limit of {most:,}")
        return value

    return Scalar(read, {"type": ["integer", "string"], "minimum": least})


def read_format_version(text: str) -> int:
    version = parse.count(text)
    if version != FORMAT_VERSION:
        advice = "upgrade sizer" if version > FORMAT_VERSION else f"write {FORMAT_VERSION}"
        raise BadValue(f"this sizer reads format {FORMAT_VERSION}, not {version}", advice)
    return version


def _as_list(value: object) -> object:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


LATER = Later()
TEXT = Scalar(str.strip, {"type": ["string", "number", "boolean"]})
FLAG = Scalar(parse.flag, {"type": "boolean"})
MEMORY = Scalar(parse.memory, {"type": "string"})
Text = Annotated[str, TEXT]
OptionalText = Annotated[str | None, TEXT]
Flag = Annotated[bool, FLAG]
Memory = Annotated[Number, MEMORY]
FormatVersion = Annotated[int, Scalar(read_format_version, {"const": FORMAT_VERSION})]
Listed = Shorthand(_as_list, TEXT.schema)
Texts = Annotated[list[Text], Listed]
# A value whose form depends on the profile. It is read later, from its node.
Unread: TypeAlias = Any


class Problems(ProblemList):
    """Reads parts of a document. A faulty part gives None, and its faults are gathered here."""

    def read(self, read: Callable[[str], T], node: Node, label: str) -> T | None:
        try:
            return read(text_of(node.value))
        except BadValue as error:
            self.add(node.place, error.about(label))
            return None

    def validate(self, model: type[M], node: Node, label: str = "") -> M | None:
        try:
            return model.model_validate({} if node.value is None else node.value)
        except ValidationError as error:
            for details in error.errors(include_url=False):
                self.add(*_fault(model, node, label, details))
            return None

    def mapping(self, node: Node, label: str) -> list[tuple[str, Node]]:
        if node.value is not None and not isinstance(node.value, dict):
            self.add(node.place, f"{label}: {_SHAPES['dict_type']}")
        return node.entries()


_SHAPES = {
    "dict_type": "write `key: value` entries here, with a space after each colon",
    "too_long": f"it has more than the limit of {limits.PROFILE_PARTS} entries",
    "list_type": "write a list here, such as [a, b]",
}
_SHAPES["model_type"] = _SHAPES["dict_type"]


def _fault(model: type[BaseModel], node: Node, label: str, error: ErrorDetails) -> tuple[Place, BadValue]:
    path = [step for step in error["loc"] if step != "[key]"]
    found = node.at(*path)
    label = next((step for step in reversed(path) if isinstance(step, str)), label)
    if error["type"] == "extra_forbidden":
        return found.key_place, unknown("key", label, _keys(model, path[:-1]))
    if error["type"] == "missing":
        return found.key_place, BadValue(f"{label!r} is missing", "add it")
    fault = error.get("ctx", {}).get("error")
    if error["type"] == "too_short":
        fault = BadValue("it is empty", "add an entry")
    elif fault is None:
        fault = BadValue(_SHAPES.get(error["type"], error["msg"]))
    elif not isinstance(fault, BadValue):
        raise fault  # pydantic takes any ValueError for the input's
    return found.key_place if "[key]" in error["loc"] else found.place, fault.about(label)


def _keys(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    """The keys of the model that `path` leads to."""
    steps = list(path)
    while steps:
        annotation = model.model_fields[str(steps.pop(0))].annotation
        while not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
            origin = getattr(annotation, "__origin__", None)
            if origin in (dict, list):
                steps.pop(0)
            annotation = get_args(annotation)[1 if origin is dict else 0]
        model = annotation
    return [field.alias or name for name, field in model.model_fields.items()]


def read_name(text: str) -> str:
    """A name that a formula can use."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text):
        raise BadValue(f"{quoted(text)} can't be a name", "use letters, digits and _, a letter first")
    if text in RESERVED:
        raise BadValue(f"{quoted(text)} is a reserved word", "choose another name")
    return text


def read_label(text: str) -> str:
    """A name that is only shown, and so may hold hyphens."""
    if not re.fullmatch(r"[^\W_][\w-]*", text):
        raise BadValue(f"{quoted(text)} can't be a name", "use letters, digits, - and _")
    return text


Name = Annotated[str, Scalar(read_name, {"type": "string"})]
Label = Annotated[str, Scalar(read_label, {"type": "string"})]
