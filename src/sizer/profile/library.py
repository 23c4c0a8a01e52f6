"""Finding profiles, and the data that sits beside them, in the user's folders and among the bundled ones."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from sizer import limits
from sizer.errors import InputError, Place, bad_input, quoted, unknown
from sizer.profile.building import build_profile
from sizer.profile.figure_builder import Layer
from sizer.profile.model import Profile
from sizer.profile.spec import ProfileSpec
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.reading.yaml_text import read_document

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the profiles inside the package; a checkout keeps them at its top.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1] / "profiles"
_SUFFIXES = (".yaml", ".yml")
_COMMAND_LINE = Place("sizer")


def is_path(reference: str, suffixes: tuple[str, ...] = _SUFFIXES) -> bool:
    return reference.lower().endswith(suffixes) or "/" in reference or "\\" in reference


def beside(folder: Path, reference: str) -> Path:
    """A path written in a file, on whichever system, relative to that file."""
    return folder / reference.replace("\\", "/")


def _read(path: Path, problems: Problems) -> tuple[Node, bytes]:
    data = files.read_bytes(str(path), limits.PROFILE_BYTES)
    return read_document(files.decode(data, str(path)), str(path), problems), data


def _is_profile(node: Node) -> bool:
    return any(key in ("roles", "extends", "figures", "inputs") for key, _ in node.entries())


class Library:
    def __init__(self, folders: Iterable[str | os.PathLike[str]] = ()) -> None:
        from_environment = filter(None, os.environ.get("SIZER_PROFILES", "").split(os.pathsep))
        self.folders = [Path(folder) for folder in (*folders, *from_environment)] + [BUNDLED]
        for folder in self.folders:
            if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
                raise bad_input(str(folder), "no such folder of profiles; check --profiles and SIZER_PROFILES")
        self._found: dict[tuple[str, Path], Path] = {}
        self._loaded: dict[Path, Profile | InputError] = {}

    def data_files(self, pattern: str) -> list[Path]:
        """The user's come before the bundled ones."""
        return [path for folder in self.folders for path in sorted(folder.glob(pattern)) if path.is_file()]

    @cached_property
    def names(self) -> list[str]:
        """A folder may hold workloads too. A file that can't be read is listed, so that its fault is seen."""
        found = set()
        for path in self.data_files("*.y*ml"):
            with suppress(InputError):
                if path.suffix not in _SUFFIXES or not _is_profile(_read(path, Problems())[0]):
                    continue
            found.add(path.stem)
        return sorted(found)

    def load(self, reference: str, folder: Path = Path(), asked_at: Place = _COMMAND_LINE) -> Profile:
        if (path := self._found.get((reference, folder))) is None:
            path = self._found[reference, folder] = self._find(reference, folder, asked_at)
        if path not in self._loaded:
            try:
                origin = "bundled" if path.parent == BUNDLED else reference if is_path(reference) else str(path)
                self._loaded[path] = build_profile(self._layers(path, []), files.display_name(origin))
            except InputError as error:
                self._loaded[path] = error
        if isinstance(loaded := self._loaded[path], InputError):
            raise InputError(loaded.problems)
        return loaded

    def _find(self, reference: str, folder: Path, asked_at: Place, asker: Path | None = None) -> Path:
        if is_path(reference):
            path = beside(folder, reference)
            if not reference.lower().endswith(_SUFFIXES):
                raise bad_input(asked_at, f"{quoted(reference)} is no profile; name a .yaml file")
            if not os.path.isfile(path):  # noqa: PTH113
                raise bad_input(asked_at, f"there is no profile file at {path}")
            return path
        found = [
            path
            for each in self.folders
            for path in sorted(each.iterdir())
            if path.stem.lower() == reference.lower() and path.suffix in _SUFFIXES and path.is_file()
        ]
        if not found:
            raise bad_input(asked_at, unknown("profile", reference, self.names))
        # A profile may extend the one whose name it takes over.
        own = [index for index, path in enumerate(found) if asker and path.samefile(asker)]
        return found[min(own[-1] + 1, len(found) - 1) if own else 0]

    def _layers(self, path: Path, above: list[Path]) -> list[Layer]:
        problems = Problems()
        node, data = _read(path, problems)
        if not _is_profile(node):
            raise bad_input(str(path), "this is no profile: it has neither `roles` nor `extends`")
        spec = problems.validate(ProfileSpec, node)
        problems.raise_any()
        assert spec is not None
        layer = Layer(spec, node, data)
        if spec.extends is None:
            return [layer]
        place, chain = node.at("extends").place, [*above, path]
        parent = self._find(spec.extends, path.parent, place, path)
        if any(parent.samefile(each) for each in chain):
            raise bad_input(place, f"extends makes a cycle: {' -> '.join(each.stem for each in [*chain, parent])}")
        if len(chain) > limits.EXTENDS_DEPTH:
            raise bad_input(place, f"the chain of extends is over the limit of {limits.EXTENDS_DEPTH}")
        return [*self._layers(parent, chain), layer]
