"""A workload that is typed as arguments, as in `sizer plan PROFILE KEY=VALUE`.

The arguments become the document that a file would hold, so nothing below the CLI knows of them.
"""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from sizer.errors import BadValue, InputError, Place, Problem, bad_input, quoted, unknown
from sizer.formats.starter import example_inputs, one_line
from sizer.formula.parser import applies
from sizer.formula.scope import Scope
from sizer.model.workload import Workload
from sizer.profile.library import Library
from sizer.profile.spec import is_profile
from sizer.reading import files
from sizer.reading.nodes import Map, Node, Spot
from sizer.reading.validation import Problems
from sizer.workload.document import KeyPath, read_path, read_typed_value, with_overrides, with_value
from sizer.workload.reader import WorkloadReader
from sizer.workload.spec import PinSpec, PolicySpec

Command = Literal["plan", "check", "init"]

_EXAMPLE_FLEET = {"nodes": "3", "vcpu": "4", "memory": "16GiB"}


class Arguments:
    """A profile's name or path, and the `KEY=VALUE` arguments after it."""

    def __init__(self, command: Command, words: Sequence[str], library: Library) -> None:
        self.command = command
        self.reference, *self.pairs = words
        self.library = library
        if files.exists(self.reference) and self.reference not in library.names:
            _require_profile(self.reference)
        self.profile = library.load(self.reference)
        self.fleet_keys = [*PinSpec.model_fields, *(["disk"] if command == "check" else [])]

    def load(self, overrides: Mapping[str, str], *, needs_fleet: bool = False) -> Workload:
        """Return the workload. An error ends with a whole command to paste."""
        example = f"for example: {self._example()}"
        if not self.pairs:
            raise bad_input(self.reference, "this is a profile, so give its load after it", example)
        problems = Problems()
        try:
            document = with_overrides(self.profile.name, self.document(), overrides, problems)
            workload = WorkloadReader(document, library=self.library, problems=problems).read()
            self._require_named_roles(workload)
        except InputError as error:
            last = Problem(Place(self.reference), "each argument after a profile is KEY=VALUE", example)
            raise InputError([*error.problems, last]) from None
        if needs_fleet and not workload.services[self.profile.name].proposed:
            raise bad_input(self.reference, "there is no fleet to check", example)
        return workload

    def document(self) -> Node:
        """Return the document that the arguments stand for. Each value's place is its argument."""
        problems, spot = Problems(), Spot(self.reference)
        root = with_value(Node(Map(), spot), ("format_version",), Node("1", spot))
        root = with_value(root, ("services", self.profile.name), Node(Map(), spot))
        root = with_value(root, ("services", self.profile.name, "profile"), Node(self.reference, spot))
        for pair in self.pairs:
            try:
                with problems.gathering():
                    root = self._with_pair(root, pair, problems)
            except BadValue as error:
                problems.add(Place(pair), error)
        problems.raise_any()
        return root

    def _with_pair(self, root: Node, pair: str, problems: Problems) -> Node:
        key, _, text = pair.partition("=")
        if not key.strip() or not text.strip():
            raise BadValue("this isn't KEY=VALUE", "leave out the spaces, or put the whole argument in quotes")
        path = self._path(read_path(key))
        if root.at(*path).value is not None:
            raise BadValue(f"{key} is given twice", "keep one")
        return with_value(root, path, read_typed_value(key, text, pair, problems))

    def _path(self, keys: KeyPath) -> KeyPath:
        """Return where an argument's key stands in a workload."""
        first, inputs, roles = keys[0], self.profile.inputs, list(self.profile.roles)
        service = ("services", self.profile.name)
        fleet = (*service, "proposed" if self.command == "check" else "pin")
        if first == "inputs" and len(keys) > 1:
            return (*service, *keys)
        if first in roles and len(keys) > 1 and (keys[1] in self.fleet_keys or first not in inputs):
            return (*fleet, *keys)
        if first in inputs and first in self.fleet_keys and self.command == "check":
            choices = f"write inputs.{first} for what the service uses, or {roles[0]}.{first} for what a node has"
            raise BadValue(f"{first} is both an input and a node's size", choices)
        if first in inputs:
            return (*service, "inputs", *keys)
        if first in PolicySpec.model_fields:
            return ("policy", *keys)
        if first == "sites":
            return keys
        if first not in self.fleet_keys:
            known = [*inputs, *PolicySpec.model_fields, "sites", *self.fleet_keys, *(roles if keys[1:] else [])]
            raise unknown("key", first, known, listed=0, aliases=self.profile.aliases)
        # Whether the other roles apply depends on the inputs, so that is asked once those are read.
        return (*fleet, roles[0], *keys)

    def _require_named_roles(self, workload: Workload) -> None:
        """Raise an error for a count or a size that could be that of several roles."""
        scope = Scope(workload.services[self.profile.name].base.inputs)
        roles = [name for name, role in self.profile.roles.items() if applies(role.when, scope)]
        if roles == list(self.profile.roles)[:1]:
            return
        for pair in self.pairs:
            key = pair.partition("=")[0].strip()
            if key in self.fleet_keys and key not in self.profile.inputs:
                choices = " or ".join(f"{role}.{key}" for role in roles)
                raise bad_input(pair, f"{self.profile.name} has several roles", f"write {choices}")

    def _example(self) -> str:
        """Return a command with the profile's main inputs, and with a fleet if there is one to check."""
        is_check = self.command == "check"
        examples = example_inputs(self.profile)
        values = {
            f"inputs.{name}" if is_check and name in self.fleet_keys else name: examples[name]
            for name in self.profile.inputs
            if name in examples
        }
        roles = [name for name, role in self.profile.roles.items() if role.when is None]
        for role in roles if is_check else ():
            for key, value in _EXAMPLE_FLEET.items():
                needs_role = len(roles) > 1 or key in self.profile.inputs
                values[f"{role}.{key}" if needs_role else key] = value
        texts = {key: value if isinstance(value, str) else one_line(value) for key, value in values.items()}
        pairs = (f"{key}={shlex.quote(text)}" for key, text in texts.items())
        return f"sizer {self.command} {shlex.quote(self.reference)} {' '.join(pairs)}"


def has_values(words: Sequence[str]) -> bool:
    """Whether `KEY=VALUE` follows a command's first argument. A file's name may have an equals sign too."""
    return any("=" in word and not files.exists(word) for word in words[1:])


def names_a_profile(words: Sequence[str], library: Library) -> bool:
    """Whether a command's arguments start with a profile, and not a workload. A file of the same name wins."""
    if has_values(words):
        return True
    return words[0] != files.STDIN and not files.exists(words[0]) and words[0].lower() in library.names


def _require_profile(path: str) -> None:
    if not is_profile(Path(path)):
        advice = "to change a value in a workload, write --set services.NAME.inputs.KEY=VALUE"
        raise bad_input(path, f"KEY=VALUE goes after a profile, and {quoted(path)} isn't one", advice)
