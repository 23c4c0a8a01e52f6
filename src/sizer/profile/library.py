"""Finding profiles, and the data that sits beside them, in the user's folders and among the bundled ones."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from sizer import limits
from sizer.errors import InputError, Place, bad_input, quoted, unknown
from sizer.model.profile import Profile
from sizer.profile.building import build_profile
from sizer.profile.spec import ProfileFile, is_profile, read_profile_file
from sizer.reading import files

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the profiles inside the package; a checkout keeps them at its top.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1] / "profiles"
_SUFFIXES = (".yaml", ".yml")
_COMMAND_LINE = Place("sizer")


class Library:
    """The user's folders of profiles, and then the bundled one. Each profile is read once."""

    def __init__(self, folders: Iterable[str | os.PathLike[str]] = ()) -> None:
        from_environment = filter(None, os.environ.get("SIZER_PROFILES", "").split(os.pathsep))
        self.folders = [Path(folder) for folder in (*folders, *from_environment)] + [BUNDLED]
        for folder in self.folders:
            if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
                raise bad_input(str(folder), "no such folder of profiles", "check --profiles and SIZER_PROFILES")
        self._found: dict[tuple[str, Path], Path] = {}
        self._loaded: dict[Path, Profile | InputError] = {}

    def data_files(self, pattern: str) -> list[Path]:
        """The user's come before the bundled ones."""
        return [path for folder in self.folders for path in sorted(folder.glob(pattern)) if path.is_file()]

    @cached_property
    def names(self) -> list[str]:
        """The names of all the profiles.

        A folder may hold workloads too. A file that can't be read is listed, so that its fault is seen.
        """
        found = set()
        for path in self.data_files("*.y*ml"):
            with suppress(InputError):
                if path.suffix not in _SUFFIXES or not is_profile(path):
                    continue
            found.add(path.stem)
        return sorted(found)

    def load(self, reference: str, folder: Path = Path(), asked_at: Place = _COMMAND_LINE) -> Profile:
        if (path := self._found.get((reference, folder))) is None:
            path = self._found[reference, folder] = self._find(reference, folder, asked_at)
        if path not in self._loaded:
            try:
                as_named = reference if files.is_path(reference, _SUFFIXES) else str(path)
                origin = "bundled" if path.parent == BUNDLED else as_named
                self._loaded[path] = build_profile(self._chain(path, []), files.display_name(origin))
            except InputError as error:
                self._loaded[path] = error
        if isinstance(loaded := self._loaded[path], InputError):
            raise InputError(loaded.problems)
        return loaded

    def _find(self, reference: str, folder: Path, asked_at: Place, asker: Path | None = None) -> Path:
        if files.is_path(reference, _SUFFIXES):
            path = files.beside(folder, reference)
            if not reference.lower().endswith(_SUFFIXES):
                raise bad_input(asked_at, f"{quoted(reference)} is no profile", "name a .yaml file")
            if not os.path.isfile(path):  # noqa: PTH113
                raise bad_input(asked_at, f"there is no profile file at {path}")
            return path
        found = [
            path
            for searched in self.folders
            for path in sorted(searched.iterdir())
            if path.stem.lower() == reference.lower() and path.suffix in _SUFFIXES and path.is_file()
        ]
        if not found:
            raise bad_input(asked_at, unknown("profile", reference, self.names))
        # A profile may extend the one whose name it takes over.
        own = [index for index, path in enumerate(found) if asker and path.samefile(asker)]
        return found[min(own[-1] + 1, len(found) - 1) if own else 0]

    def _chain(self, path: Path, above: list[Path]) -> list[ProfileFile]:
        """The file at `path`, after those that it extends. `above` has the files that led to it."""
        file = read_profile_file(path)
        if file.spec.extends is None:
            return [file]
        place, chain = file.node.at("extends").place, [*above, path]
        parent = self._find(file.spec.extends, path.parent, place, asker=path)
        if any(parent.samefile(link) for link in chain):
            raise bad_input(place, f"extends makes a cycle: {' -> '.join(link.stem for link in [*chain, parent])}")
        if len(chain) > limits.EXTENDS_DEPTH:
            raise bad_input(place, f"the chain of extends is over the limit of {limits.EXTENDS_DEPTH}")
        return [*self._chain(parent, chain), file]
