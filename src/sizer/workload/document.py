"""A workload's file as a document, and setting a value in it by its path, as `--set` and scenarios do."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sizer import limits
from sizer.errors import BadValue, InputError, Place, bad_input, quoted, unknown
from sizer.model.policy import Policy
from sizer.model.profile import Profile
from sizer.profile.library import Library
from sizer.reading import files
from sizer.reading.nodes import Map, Node, Spot
from sizer.reading.validation import Problems, read_format_version
from sizer.reading.yaml_text import read_document
from sizer.workload.spec import ServiceSpec, WorkloadSpec

KeyPath = tuple[str, ...]

_STEP = re.compile(r'"([^"]+)"|([^.]+)')
_NAMES_A_PROFILE = re.compile(r'^[^#\n]*?\bprofile"?:', re.MULTILINE)


def read_path(text: str) -> KeyPath:
    """The keys of a dotted path. One that holds a dot is written in quotes."""
    steps: list[str] = []
    rest = text.strip()
    while found := _STEP.match(rest):
        steps.append(found[1] or found[2])
        rest = rest[found.end() :]
        if len(steps) > limits.NESTING:
            raise BadValue(f"the path is deeper than the limit of {limits.NESTING} levels")
        if not rest:
            return tuple(steps)
        if not rest.startswith("."):
            break
        rest = rest[1:]
        if steps[-1] == "prices" and "machines" in steps[-3:-1] and rest and '"' not in rest:
            return (*steps, rest)  # a machine's name has dots of its own
    raise BadValue(f"{quoted(text)} is no path", "write it as services.edge.inputs.tps")


def with_value(root: Node, path: KeyPath, new: Node) -> Node:
    """A copy of the document. The original is untouched, since an alias may share any part of it."""
    services = root.at("services").value
    if path[0] == "services" and path[2:] and isinstance(services, dict) and path[1] not in services:
        raise unknown("service", path[1], services)
    if path[0] == "let" and path[1:] and not root.at("let").has(path[1]):
        raise unknown("let", path[1], [name for name, _ in root.at("let").entries()])
    top = here = Map(root.value)
    for step in path[:-1]:
        if here.get(step) is not None and not isinstance(here[step], Map):
            raise BadValue(f"{step} has no keys", "set it whole")
        here[step] = Map(here.get(step))
        here.spots.setdefault(step, new.spot)
        here = here[step]
    here[path[-1]], here.spots[path[-1]] = new
    return Node(top, root.spot)


def with_whole_growth(root: Node, before: Node, paths: Iterable[KeyPath]) -> Node:
    """Where `paths` gave a part of a growth to a service that had none `before`, it inherits the rest."""
    for path in paths:
        if len(path) == 4 and path[0] == "services" and path[2] == "growth" and not before.at(*path[:3]).value:
            for key, inherited in root.at("growth").entries():
                if not root.at(*path[:3]).has(key):
                    root = with_value(root, (*path[:3], key), inherited)
    return root


def _require_whole_path(path: KeyPath, root: Node, value: str) -> None:
    """For a path that doesn't start at the top of the workload, suggest the one that was meant."""
    services, first = dict(root.at("services").entries()), path[0]
    if first in WorkloadSpec.model_fields or not services:
        return
    if first in services:
        is_input = not set(path[1:2]) & ServiceSpec.model_fields.keys()
        whole = ("services", first, *(["inputs"] if is_input else []), *path[1:])
    elif first in Policy._fields or root.at("let").has(first):
        whole = ("let" if root.at("let").has(first) else "policy", *path)
    elif len(path) == 1:
        owner = max(services, key=lambda name: services[name].at("inputs").has(first))
        whole = ("services", owner, "inputs", first)
    else:
        return
    raise BadValue("a path starts at the top of the workload", f"write --set {'.'.join(whole)}={value}")


def read_typed_value(key: str, text: str, where: str, problems: Problems) -> Node:
    """Return a value from the command line. A plain one is taken as typed, and only a list or a mapping is YAML."""
    if re.search("[\ud800-\udfff]", key + text):
        raise BadValue("this isn't UTF-8 text")
    if text.lstrip().startswith(("{", "[", "'", '"')):
        return Node(read_document(text, where, problems, lines=False).value, Spot(where))
    return Node(text.strip() or None, Spot(where))


def apply_overrides(root: Node, overrides: Mapping[str, str], problems: Problems) -> tuple[Node, list[KeyPath]]:
    """The document with each `--set` in it, and the paths that were set."""
    before, paths = root, []
    for path, text in overrides.items():
        where = f"--set {path}"
        try:
            value = read_typed_value(path, text, where, problems)
            keys = read_path(path)
            _require_whole_path(keys, root, text)
            root = with_value(root, keys, value)
            paths.append(keys)
        except BadValue as error:
            problems.add(Place(where), error)
        except InputError as error:
            problems.extend(error.problems)
    return with_whole_growth(root, before, paths), paths


class WorkloadDocument(NamedTuple):
    """A workload's YAML. `written` is as the file has it. `root` has the paths that are `overridden` too."""

    path: str
    folder: Path  # which its own paths start from
    root: Node
    written: Node
    overridden: Sequence[KeyPath] = ()

    def profile_of(self, service: str, library: Library, problems: Problems) -> Profile | None:
        """Return a service's profile, or None where it names none or once its faults are reported."""
        node = self.root.at("services", service, "profile")
        if isinstance(node.value, str):
            with problems.gathering():
                return library.load(node.value.strip(), self.folder, node.place)
        return None


def read_workload_document(path: str, overrides: Mapping[str, str], problems: Problems) -> WorkloadDocument:
    name = files.display_name(path)
    text = files.read_text(path, limits.YAML_BYTES)
    files.allow_quoting(name, text)
    # The parser would find this too, but only after a second of work.
    if text.count("profile") > limits.ENTRIES and len(_NAMES_A_PROFILE.findall(text)) > limits.ENTRIES:
        raise bad_input(name, f"there are more than the limit of {limits.ENTRIES:,} services", "split the file")
    root = read_document(text, name, problems)
    if root.has("complete") and name.endswith(".observed.yaml"):
        raise bad_input(name, "this is an observed file", "name the workload beside it")
    if not isinstance(root.value, dict):
        found = "the file is empty" if root.value is None else "this is no workload"
        raise bad_input(root.place, found, "it needs `services:`, and `sizer init PROFILE` prints one to start from")
    return with_overrides(path, root, overrides, problems)


def with_overrides(path: str, root: Node, overrides: Mapping[str, str], problems: Problems) -> WorkloadDocument:
    """Return the document of the workload at `path`, with each `--set` in it."""
    changed, overridden = apply_overrides(root, overrides, problems)
    _require_known_format(changed)
    return WorkloadDocument(path, Path(path).parent, root=changed, written=root, overridden=overridden)


def _require_known_format(root: Node) -> None:
    """Raise an error for a format that this version doesn't know.

    This fault is reported alone, since the rest may be right in that format.
    """
    if root.has("format_version"):
        problems = Problems()
        problems.read(read_format_version, root.at("format_version"), "format_version")
        problems.raise_any()
