"""A Terraform resource or a Kubernetes object, and its attributes by paths such as `spec[0].ports[*].name`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sizer.errors import BadValue, OutOfRange, Place, quoted

LONGEST = 2000
QUOTED = r'"((?:[^"\\]|\\.)*)"'
_STEP = re.compile(
    r"(?:^|(?<=.)\.)(?:(?P<number>[0-9]{1,9})\b(?!-)|(?P<name>[\w-]+))"
    rf"|\[(?:(?P<index>[0-9]{{1,9}})|(?P<quoted>{QUOTED})|(?P<key>[\w-]+)=(?P<value>{QUOTED})|\*)\]"
)
T = TypeVar("T")

_BLOCK = "{...}"  # the text of a value that is a list or a mapping


class Each(NamedTuple):
    """Every item of a list; with a `key`, those in which it has that `value`."""

    key: str | None = None
    value: str | None = None


EVERY = Each()
ExactPath = tuple[str | int, ...]
AttributePath = tuple[str | int | Each, ...]


@lru_cache(maxsize=1024)
def read_attribute_path(text: str) -> AttributePath:
    text = text.strip()
    steps: list[str | int | Each] = []
    position = 0
    while len(text) <= LONGEST and (found := _STEP.match(text, position)):
        if index := found["number"] or found["index"]:
            steps.append(int(index))
        elif found["name"] or found["quoted"]:
            steps.append(found["name"] or found["quoted"][1:-1])
        else:
            steps.append(Each(found["key"], found["value"][1:-1]) if found["key"] else EVERY)
        position = found.end()
    if not steps or position < len(text):
        raise BadValue(f"{quoted(text)} is no attribute path", "write it as input.vcpu or spec[0].replicas")
    return tuple(steps)


def show_path(path: Sequence[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def dig(value: object, path: Sequence[str | int]) -> object:
    """The value at `path`, or None."""
    for step in path:
        if isinstance(value, list):
            value = value[step] if isinstance(step, int) and step < len(value) else None
        else:
            value = value.get(str(step)) if isinstance(value, dict) else None
    return value


class Knowledge(Enum):
    """Whether the file has an attribute's value."""

    KNOWN = auto()  # or known to be unset
    COMPUTED = auto()  # unset, and left to the provider
    UNKNOWN = auto()  # set, but not known until apply
    UNTOLD = auto()  # one of those two, and the plan doesn't say which


class Referenced(NamedTuple):
    """The resources that an unknown attribute is made from. Unless `is_exact`, it may use only some, or others too."""

    resources: Sequence["Resource"] = ()
    is_exact: bool = False


class UnknownValue(Exception):
    """The file can't show something. What the workload states may fill it in; otherwise it is a fault.

    Where it `may_be_unset`, a plan doesn't tell whether it is set at all. `path` is where it stands.
    """

    def __init__(
        self, reason: str, *, can_be_set: bool = False, may_be_unset: bool = False, path: ExactPath = ()
    ) -> None:
        super().__init__(reason)
        self.reason, self.can_be_set, self.may_be_unset, self.path = reason, can_be_set, may_be_unset, path


class NoRequest(UnknownValue):
    """A container is known to request none of something."""


class Resource:
    """A Terraform resource or a Kubernetes object, with its values.

    By default every value is known, and nothing came before. `kind` is that of a Kubernetes object.
    """

    def __init__(self, type: str, address: str, values: object) -> None:
        self.type = self.kind = type
        self.address = address
        self.values = values
        self.key: str | int | None = None  # its index, among the instances of one resource
        self.origin = self  # what other resources' references lead to

    def knowledge(self, path: ExactPath) -> Knowledge:
        return Knowledge.KNOWN

    def field(self, path: ExactPath) -> "Field":
        if (knowledge := self.knowledge(path)) in (Knowledge.UNKNOWN, Knowledge.UNTOLD):
            reason, may_be_unset = f"{show_path(path)} is unknown until apply", knowledge is Knowledge.UNTOLD
            return Field(self, path, UnknownValue(reason, can_be_set=True, may_be_unset=may_be_unset, path=path))
        return Field(self, path, dig(self.values, path))

    def length(self, path: ExactPath) -> int:
        """Return the length of a list, counting items that aren't known."""
        items = dig(self.values, path)
        return len(items) if isinstance(items, list) else 0

    def referenced(self, path: ExactPath, type: str) -> Referenced:
        return Referenced()

    def before(self) -> "Resource | None":
        """Return the resource as it is now, where the file changes it in place."""
        return None

    def neighbours(self, type: str) -> Sequence["Resource"]:
        """The resources of a type that are packaged with this one."""
        return ()

    def is_sensitive(self, path: ExactPath) -> bool:
        return False

    def place(self, path: ExactPath) -> Place | None:
        """Where an attribute is written, in a file that people edit."""
        return None

    @property
    def fault_place(self) -> Place:
        """Where a fault in the resource is reported."""
        return Place("--against")

    def expand(self, path: AttributePath) -> list[ExactPath]:
        """Return each exact path that `path` stands for. A list that isn't known stands as one item."""
        paths: list[ExactPath] = [()]
        for step in path:
            if isinstance(step, Each):
                paths = [item for start in paths for item in self._items(start, step)]
            else:
                paths = [(*start, step) for start in paths]
        return paths

    def _items(self, path: ExactPath, each: Each) -> list[ExactPath]:
        if self.knowledge(path) is not Knowledge.KNOWN:
            return [(*path, 0)]
        # A second filter applies to the item that the first one chose.
        is_one_item = each.key is not None and isinstance(self.field(path).value, dict)
        items = [path] if is_one_item else [(*path, index) for index in range(self.length(path))]
        return [item for item in items if each.key is None or self.field((*item, each.key)).value == each.value]


class Overlay(Resource):
    """Stands for a resource, but some of its paths lead into `other`."""

    def __init__(self, own: Resource, other: Resource, is_in_other: Callable[[ExactPath], bool]) -> None:
        super().__init__(own.type, own.address, own.values)
        self.kind, self.key, self.origin = own.kind, own.key, own.origin
        self.own, self.other, self.is_in_other = own, other, is_in_other

    def _holder(self, path: ExactPath) -> Resource:
        return self.other if self.is_in_other(path) else self.own

    def knowledge(self, path: ExactPath) -> Knowledge:
        return self._holder(path).knowledge(path)

    def field(self, path: ExactPath) -> "Field":
        return self._holder(path).field(path)

    def length(self, path: ExactPath) -> int:
        return self._holder(path).length(path)

    def referenced(self, path: ExactPath, type: str) -> Referenced:
        return self._holder(path).referenced(path, type)

    def is_sensitive(self, path: ExactPath) -> bool:
        return self._holder(path).is_sensitive(path)

    def place(self, path: ExactPath) -> Place | None:
        return self._holder(path).place(path)

    @property
    def fault_place(self) -> Place:
        return self.own.fault_place


class Field(NamedTuple):
    """A value in a resource: text, a block, None where it is unset, or an UnknownValue. No fault quotes it."""

    resource: Resource
    path: ExactPath
    value: object

    def get(self, read: Callable[[str], T]) -> T | UnknownValue | None:
        if isinstance(self.value, UnknownValue):
            return self.value
        if (text := as_text(self.value)) is None:
            return None
        try:
            return read(text)
        except OutOfRange as error:
            raise self.fault("is out of range", error.advice) from None
        except BadValue:
            raise self.fault("isn't a valid size", "check the value and the path") from None

    @property
    def optional(self) -> "Field":
        """The same field, taken as unset where a plan doesn't tell whether it is."""
        return self._replace(value=None) if isinstance(self.value, UnknownValue) and self.value.may_be_unset else self

    @property
    def text(self) -> str | None:
        """The field's text, or None where it is unset or unknown."""
        return None if isinstance(self.value, UnknownValue) else as_text(self.value)

    @property
    def place(self) -> Place | None:
        return self.resource.place(self.path)

    def at(self, *keys: str) -> "Field":
        """Whatever is inside an unknown block is unknown too."""
        value = self.value
        for depth, key in enumerate(keys):
            if isinstance(value, dict):
                value = value.get(key)
            elif not value:
                value = None
            elif not isinstance(value, UnknownValue):
                raise self.at(*keys[:depth]).fault("isn't a mapping", "write `key: value` entries under it")
        return Field(self.resource, (*self.path, *keys), value)

    def items(self) -> list["Field"]:
        """A list that isn't known stands as one item."""
        listed = [self.value] if isinstance(self.value, UnknownValue) else self.value or []
        if not isinstance(listed, list):
            raise self.fault("isn't a list", "start each of its entries with a hyphen")
        return [Field(self.resource, (*self.path, index), item) for index, item in enumerate(listed)]

    def entries(self) -> dict[str, "Field"]:
        """Return a mapping's fields by their keys. There are none in a mapping that isn't known."""
        self.at("")  # it must be a mapping
        return {key: self.at(key) for key in self.value} if isinstance(self.value, dict) else {}

    def fault(self, cause: str, advice: str) -> BadValue:
        return BadValue(f"the value of {show_path(self.path)} {cause}", advice).about(self.subject)

    @property
    def subject(self) -> str:
        """The field's resource and line, to head a fault."""
        place = self.place
        return f"{self.resource.address} ({place.file}:{place.line})" if place else self.resource.address


def known(value: T | UnknownValue) -> T:
    if isinstance(value, UnknownValue):
        raise value
    return value


class Attributes(NamedTuple):
    """The part of a resource at `within`, by a mapping's paths. `defaults` has what an unset one stands for."""

    resource: Resource
    defaults: Mapping[str, str]
    within: ExactPath = ()

    def paths(self, path: str) -> list[ExactPath]:
        return self.resource.expand((*self.within, *read_attribute_path(path)))

    def label(self, path: str) -> str:
        return f"{show_path(self.within)}.{path}" if self.within else path

    def field(self, path: str) -> Field:
        """Return the field that the path leads to, whether or not anything is set there."""
        return self.resource.field(next(iter(self.paths(path)), ()))

    def fields(self, *paths: str, optional: bool = False) -> list[Field]:
        """Return the fields that are set or unknown, or else each path's default. A path of digits is that number."""
        found: list[Field] = []
        for path in paths:
            if path.isdigit():
                found.append(Field(self.resource, (), path))
                continue
            there = [self.resource.field(exact) for exact in self.paths(path)]
            there = [field.optional for field in there] if optional else there
            given = [field for field in there if as_text(field.value) is not None]
            if not given and path in self.defaults:
                given = [self.field(path)._replace(value=self.defaults[path])]
            found += given
        return found

    def values(self, *paths: str, read: Callable[[str], T], optional: bool = False) -> list[T]:
        """Read the values at some paths. Raise an UnknownValue for one that isn't known."""
        values = (known(field.get(read)) for field in self.fields(*paths, optional=optional))
        return [value for value in values if value is not None]

    def known(self, path: str) -> list[str]:
        """Return the text of each value at the path that is known."""
        return [field.text for field in self.fields(path) if field.text]

    def first(self, paths: Iterable[str], read: Callable[[str], T]) -> list[T]:
        """The values of the first path that has any."""
        return next(filter(None, (self.values(path, read=read) for path in paths)), [])

    def needed(self, paths: Sequence[str], read: Callable[[str], T]) -> list[T]:
        if found := self.first(paths, read):
            return found
        exact = (exact for path in paths for exact in self.paths(path))
        is_computed = any(self.resource.knowledge(path) is Knowledge.COMPUTED for path in exact)
        state = "unset, and so unknown until apply" if is_computed else "not set"
        raise UnknownValue(f"{' or '.join(map(self.label, paths))} is {state}", can_be_set=True)

    def limits(self, paths: Iterable[str | None], read: Callable[[str], T]) -> list[T]:
        """The values of all these optional paths. A negative one stands for no limit, and is left out."""
        fields = (field for field in self.fields(*filter(None, paths), optional=True) if (field.text or "")[:1] != "-")
        return [value for field in fields if (value := known(field.get(read))) is not None]

    def parts(self, path: str) -> list["Attributes"]:
        """Return the attributes of each block at `path` that is there."""
        return [self._replace(within=field.path) for field in self.fields(path) if known(field.get(str))]

    def meets(self, condition: Mapping[str, Sequence[str]]) -> bool:
        """Whether each path has a value that matches one of its patterns. With no patterns, it must be unset."""
        for path, patterns in condition.items():
            texts = self.values(path, read=str, optional=True)
            if not (any(matches(text, patterns) for text in texts) if patterns else not texts):
                return False
        return True


def matches(text: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(text.lower(), pattern.lower()) for pattern in patterns)


def as_text(value: object) -> str | None:
    """Return a value as text, or None if it is unset or empty."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return value or None
    return None if value is None or value == [] else _BLOCK
