"""A workload file to a Workload, with all of its faults reported at once."""

import re
from collections.abc import Mapping
from pathlib import Path

from sizer import limits
from sizer.errors import bad_input, unknown
from sizer.profile.library import Library
from sizer.profile.model import Profile
from sizer.progress import tracked
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, read_format_version
from sizer.reading.yaml_text import read_document
from sizer.workload.fleets import read_pin, read_proposed, role_entries
from sizer.workload.loads import Setting, read_scenarios
from sizer.workload.machines import MachineReader
from sizer.workload.model import Service, Workload
from sizer.workload.overrides import apply_overrides
from sizer.workload.spec import ServiceSpec, WorkloadSpec

_NAMES_A_PROFILE = re.compile(r'^[^#\n]*?\bprofile"?:', re.MULTILINE)
WARNING_CODES = (
    "extrapolated",
    "substituted-figure",
    "benchmark-exceeded",
    "untested-size",
    "unpriced-machines",
    "unknown-bandwidth",
    "shared-resource",
    "partial-plan",
)


def load_workload(path: str, overrides: Mapping[str, str], library: Library) -> Workload:
    name = files.display_name(path)
    problems = Problems()
    text = files.read_text(path, limits.YAML_BYTES)
    # The parser would find this too, but only after a second of work.
    if text.count("profile") > limits.ENTRIES and len(_NAMES_A_PROFILE.findall(text)) > limits.ENTRIES:
        raise bad_input(name, f"there are more than the limit of {limits.ENTRIES:,} services; split the file")
    root = read_document(text, name, problems)
    if not isinstance(root.value, dict):
        found = "the file is empty" if root.value is None else "this is no workload"
        raise bad_input(root.place, f"{found}; it needs `services:`, and `sizer init PROFILE` prints one to start from")
    return read_workload(apply_overrides(root, overrides, problems), path, library, problems)


def read_workload(
    root: Node, path: str, library: Library, problems: Problems, profile: Profile | None = None
) -> Workload:
    """With `profile`, every service has that one, whatever it names."""
    _require_known_format(root)
    spec = problems.validate(WorkloadSpec, root)
    reader = _ServiceReader(root, library, Path(path).parent, problems, profile)
    entries = problems.mapping(root.at("services"), "services")
    if "services" in root.value and not root.value["services"]:
        problems.add(root.at("services").place, "services: there are none; add one")
    services = {name: reader.service(name, node) for name, node in tracked(entries, "reading")}
    problems.raise_any()
    shown = files.display_name(path)
    name = spec.name if spec and spec.name else "stdin" if path == files.STDIN else Path(shown).stem
    return Workload(name, shown, {name: each for name, each in services.items() if each}, library)


def _require_known_format(root: Node) -> None:
    """This fault is reported alone, since the rest may be right in a format that this version doesn't know."""
    if root.has("format_version"):
        problems = Problems()
        problems.read(read_format_version, root.at("format_version"), "format_version")
        problems.raise_any()


class _ServiceReader:
    def __init__(self, root: Node, library: Library, folder: Path, problems: Problems, profile: Profile | None) -> None:
        self.library = library
        self.folder = folder
        self.problems = problems
        self.fixed_profile = profile
        self.setting = Setting.read(root, problems)
        self.what_ifs = read_scenarios(root, problems)
        self.machines = MachineReader(library, folder, problems)
        self.blocks = self.machines.inherit([], root.at("machines"))
        self.machines.offer(self.blocks)

    def profile(self, node: Node) -> Profile | None:
        if self.fixed_profile or not isinstance(node.value, str):
            return self.fixed_profile
        with self.problems.gathering():
            return self.library.load(node.value.strip(), self.folder, node.place)
        return None

    def service(self, name: str, node: Node) -> Service | None:
        problems = self.problems
        if "." in name or not name.strip():
            problems.add(
                node.key_place, f"a service's name can't be empty or hold a dot; write {name.replace('.', '-')!r}"
            )
        spec = problems.validate(ServiceSpec, node, name)
        profile = self.profile(node.at("profile"))
        base = self.setting.load(name, profile, problems)
        if profile is None:
            return None
        if base and not any(value and profile.inputs[key].is_demand for key, value in base.inputs.items()):
            demands = ", ".join(key for key, each in profile.inputs.items() if each.is_demand)
            problems.add(node.at("inputs").key_place, f"{name} has no demand above zero; give one of: {demands}")
        machines = self.machines.by_role(self.blocks, node.at("machines"), profile)
        pins = {
            role.name: read_pin(entry, role, base.policy if base else None, machines.get(role.name), self.machines)
            for role, entry in role_entries(node.at("pin"), "pin", profile, problems)
        }
        proposed = {
            role.name: proposal
            for role, entry in role_entries(node.at("proposed"), "proposed", profile, problems)
            if (proposal := read_proposed(entry, role, machines.get(role.name), self.machines))
        }
        self.check_codes(spec.accept if spec else [], node, profile)
        if spec is None or base is None:
            return None
        scenarios = (base, *filter(None, (each.apply(name, profile, base, problems) for each in self.what_ifs)))
        return Service(name, profile, scenarios, pins, proposed, machines, tuple(spec.accept), node.key_place)

    def check_codes(self, accepted: list[str], node: Node, profile: Profile) -> None:
        for index, code in enumerate(accepted):
            codes = [*WARNING_CODES, *(each.code for role in profile.roles.values() for each in role.warnings)]
            if code not in codes:
                self.problems.add(node.at("accept", index).place, unknown("warning code", code, codes))
