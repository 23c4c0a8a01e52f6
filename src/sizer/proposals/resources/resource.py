"""One instance of a Terraform resource, or one Kubernetes object."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from sizer.errors import Place
from sizer.proposals.resources.paths import AttributePath, Each, ExactPath, dig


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


class Resource:
    """By default every value is known, and nothing came before."""

    def __init__(self, type: str, address: str, values: object) -> None:
        self.type = type
        self.address = address
        self.values = values
        self.key: str | int | None = None  # its index, among the instances of one resource

    def knowledge(self, path: ExactPath) -> Knowledge:
        return Knowledge.KNOWN

    def length(self, path: ExactPath) -> int:
        """Of a list, counting items that aren't known."""
        items = dig(self.values, path)
        return len(items) if isinstance(items, list) else 0

    def referenced(self, path: ExactPath, type: str) -> Referenced:
        return Referenced()

    def before(self) -> "Resource | None":
        """As it is now, where the file changes it in place."""
        return None

    def neighbours(self, type: str) -> Sequence["Resource"]:
        """The resources of a type that are packaged with this one."""
        return ()

    def is_sensitive(self, path: ExactPath) -> bool:
        return False

    def place(self, path: ExactPath) -> Place | None:
        """Where an attribute is written, in a file that people edit."""
        return None

    def expand(self, path: AttributePath) -> list[ExactPath]:
        """Each path that `path` stands for. A list that isn't known stands as one item."""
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
        is_one_item = each.key is not None and isinstance(dig(self.values, path), dict)
        items = [path] if is_one_item else [(*path, index) for index in range(self.length(path))]
        return [item for item in items if each.key is None or dig(self.values, (*item, each.key)) == each.value]
