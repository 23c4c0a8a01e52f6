"""A workload's file as a document, with each `--set` in it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sizer import limits
from sizer.errors import bad_input
from sizer.model.profile import Profile
from sizer.profile.library import Library
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, read_format_version
from sizer.reading.yaml_text import read_document
from sizer.workload.overrides import KeyPath, apply_overrides

_NAMES_A_PROFILE = re.compile(r'^[^#\n]*?\bprofile"?:', re.MULTILINE)


class Document(NamedTuple):
    """`written` is as the file has it. `root` has the paths that are `overridden` too."""

    path: str
    folder: Path  # which its own paths start from
    root: Node
    written: Node
    overridden: Sequence[KeyPath] = ()

    def profile_of(self, service: str, library: Library, problems: Problems) -> Profile | None:
        """None where it names none, or once its faults are reported."""
        node = self.root.at("services", service, "profile")
        if isinstance(node.value, str):
            with problems.gathering():
                return library.load(node.value.strip(), self.folder, node.place)
        return None


def read_workload_document(path: str, overrides: Mapping[str, str], problems: Problems) -> Document:
    name = files.display_name(path)
    text = files.read_text(path, limits.YAML_BYTES)
    # The parser would find this too, but only after a second of work.
    if text.count("profile") > limits.ENTRIES and len(_NAMES_A_PROFILE.findall(text)) > limits.ENTRIES:
        raise bad_input(name, f"there are more than the limit of {limits.ENTRIES:,} services; split the file")
    root = read_document(text, name, problems)
    if root.has("complete") and name.endswith(".observed.yaml"):
        raise bad_input(name, "this is an observed file; name the workload beside it")
    if not isinstance(root.value, dict):
        found = "the file is empty" if root.value is None else "this is no workload"
        raise bad_input(root.place, f"{found}; it needs `services:`, and `sizer init PROFILE` prints one to start from")
    changed, overridden = apply_overrides(root, overrides, problems)
    _require_known_format(changed)
    return Document(path, Path(path).parent, root=changed, written=root, overridden=overridden)


def _require_known_format(root: Node) -> None:
    """This fault is reported alone, since the rest may be right in a format that this version doesn't know."""
    if root.has("format_version"):
        problems = Problems()
        problems.read(read_format_version, root.at("format_version"), "format_version")
        problems.raise_any()
