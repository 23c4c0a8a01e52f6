"""A resource's attributes as text, read by the paths that its type gives."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeVar

from sizer.proposals.resources.paths import ExactPath, dig, read_attribute_path, show_path
from sizer.proposals.resources.resource import Knowledge, Resource

T = TypeVar("T")

_BLOCK = "{...}"  # the text of a value that is a list or a mapping


class Unshown(Exception):
    """The file can't show something. What the workload states may fill it in; otherwise it is a fault."""


class Attributes(NamedTuple):
    """The part of a resource at `within`. `defaults` has what an unset attribute stands for, by its path."""

    resource: Resource
    defaults: Mapping[str, str]
    within: ExactPath = ()

    def paths(self, path: str) -> list[ExactPath]:
        return self.resource.expand((*self.within, *read_attribute_path(path)))

    def parts(self, path: str) -> list["Attributes"]:
        """Each block at `path` that is there."""
        found = [exact for exact in self.paths(path) if self._text(exact, optional=False) is not None]
        return [self._replace(within=exact) for exact in found]

    def label(self, path: str) -> str:
        return f"{show_path(self.within)}.{path}" if self.within else path

    def written(self, path: str, *, optional: bool = False) -> list[str]:
        """The values that are set. A path of digits is that number itself.

        An `optional` attribute is taken as unset where the plan doesn't tell whether it is.
        """
        if path.isdigit():
            return [path]
        texts = (self._text(exact, optional=optional) for exact in self.paths(path))
        return [text for text in texts if text is not None]

    def _text(self, path: ExactPath, *, optional: bool) -> str | None:
        knowledge = self.resource.knowledge(path)
        if knowledge is Knowledge.UNKNOWN or (knowledge is Knowledge.UNTOLD and not optional):
            raise Unshown(f"{show_path(path)} is unknown until apply")
        return as_text(dig(self.resource.values, path))

    def values(self, path: str, *, optional: bool = False) -> list[str]:
        """The same, with the default where none is set."""
        return self.written(path, optional=optional) or ([self.defaults[path]] if path in self.defaults else [])

    def known(self, path: str) -> list[str]:
        """The same, with no values where they are unknown."""
        try:
            return self.values(path)
        except Unshown:
            return []

    def first(self, paths: Iterable[str], read: Callable[[str], T], *, optional: bool = False) -> list[T]:
        """The values of the first path that has any."""
        for path in paths:
            if texts := self.values(path, optional=optional):
                return self.read(path, texts, read)
        return []

    def needed(self, paths: Sequence[str], read: Callable[[str], T]) -> list[T]:
        if found := self.first(paths, read):
            return found
        exact = (exact for path in paths for exact in self.paths(path))
        is_computed = any(self.resource.knowledge(path) is Knowledge.COMPUTED for path in exact)
        state = "unset, and so unknown until apply" if is_computed else "not set"
        raise Unshown(f"{' or '.join(map(self.label, paths))} is {state}")

    def least(self, paths: Iterable[str], read: Callable[[str], T]) -> list[T]:
        """The values of all these optional paths. A negative one stands for no limit, and is left out."""
        found = []
        for path in paths:
            texts = [text for text in self.values(path, optional=True) if not text.startswith("-")]
            found += self.read(path, texts, read)
        return found

    def read(self, path: str, texts: Iterable[str], read: Callable[[str], T]) -> list[T]:
        try:
            return [read(text) for text in texts]
        except ValueError:
            message = f"the value of {self.label(path)} isn't a valid size; check the value and the path"
            raise ValueError(f"{self.resource.address}: {message}") from None

    def meets(self, condition: Mapping[str, Sequence[str]]) -> bool:
        """Whether each path has a value that matches one of its patterns. With no patterns, it must be unset."""
        for path, patterns in condition.items():
            texts = self.values(path, optional=True)
            if not (any(matches(text, patterns) for text in texts) if patterns else not texts):
                return False
        return True


def matches(text: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(text.lower(), pattern.lower()) for pattern in patterns)


def as_text(value: object) -> str | None:
    """None for a value that is unset or empty."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return value or None
    return None if value is None or value == [] else _BLOCK
