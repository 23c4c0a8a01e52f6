"""One profile file, read and validated but not yet built."""

from pathlib import Path
from typing import NamedTuple

from sizer import limits
from sizer.errors import bad_input
from sizer.profile.spec import ProfileSpec
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.reading.yaml_text import read_document


class ProfileFile(NamedTuple):
    """A link in a chain of `extends`."""

    spec: ProfileSpec
    node: Node
    data: bytes


def read_profile_file(path: Path) -> ProfileFile:
    problems = Problems()
    node, data = _read(path, problems)
    if not _has_profile_keys(node):
        raise bad_input(str(path), "this is no profile: it has neither `roles` nor `extends`")
    spec = problems.validate(ProfileSpec, node)
    problems.raise_any()
    assert spec is not None
    return ProfileFile(spec, node, data)


def is_profile(path: Path) -> bool:
    node, _ = _read(path, Problems())
    return _has_profile_keys(node)


def _read(path: Path, problems: Problems) -> tuple[Node, bytes]:
    data = files.read_bytes(str(path), limits.PROFILE_BYTES)
    return read_document(files.decode(data, str(path)), str(path), problems), data


def _has_profile_keys(node: Node) -> bool:
    return any(map(node.has, ("roles", "extends", "figures", "inputs")))
