"""A workload file to a Workload, with all of its faults reported at once."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sizer import limits
from sizer.catalogues.finder import Catalogues
from sizer.errors import bad_input, unknown
from sizer.model.machine import Machines
from sizer.model.policy import Policy
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal, Reference
from sizer.model.terms import Fitted, Range, with_sources
from sizer.model.workload import BASE, Conditions, ReadingRemarks, Scenario, Service, Workload
from sizer.profile.library import Library
from sizer.profile.values import role_entries
from sizer.progress import Track, untracked
from sizer.proposals.reader import Context
from sizer.proposals.readers import reader_of_entry
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, read_format_version
from sizer.reading.yaml_text import read_document
from sizer.results.plan import WARNING_CODES, Remark
from sizer.workload.conditions import ConditionsReader
from sizer.workload.deadlines import check_deadlines
from sizer.workload.machines import MachinesReader
from sizer.workload.overrides import KeyPath, apply_overrides
from sizer.workload.pins import read_pin
from sizer.workload.scenarios import read_scenarios
from sizer.workload.shadowing import hidden_changes
from sizer.workload.spec import ServiceSpec, WorkloadSpec

_NAMES_A_PROFILE = re.compile(r'^[^#\n]*?\bprofile"?:', re.MULTILINE)


def load_workload(path: str, overrides: Mapping[str, str], library: Library, track: Track = untracked) -> Workload:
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
    root, overridden = apply_overrides(root, overrides, problems)
    _require_known_format(root)
    return WorkloadReader(root, path, library=library, problems=problems, overridden=overridden).read(track)


def _require_known_format(root: Node) -> None:
    """This fault is reported alone, since the rest may be right in a format that this version doesn't know."""
    if root.has("format_version"):
        problems = Problems()
        problems.read(read_format_version, root.at("format_version"), "format_version")
        problems.raise_any()


class WorkloadReader:
    """Reads a workload's document. With `profile`, every service has that one, whatever it names.

    `overridden` are the paths that `--set` changed in it.
    """

    def __init__(
        self,
        root: Node,
        path: str,
        *,
        library: Library,
        problems: Problems,
        profile: Profile | None = None,
        overridden: Sequence[KeyPath] = (),
    ) -> None:
        self.root = root
        self.path = path
        self.folder = Path(path).parent
        self.library = library
        self.problems = problems
        self.fixed_profile = profile
        self.overridden = overridden
        self.context = Context(Catalogues(library), problems)
        self.spec = problems.validate(WorkloadSpec, root)
        self.conditions = ConditionsReader(root, problems, self._profile_of)
        self.scenarios = read_scenarios(self.conditions)
        self.machines = MachinesReader(root.at("machines"), self.folder, self.context)

    def read(self, track: Track = untracked) -> Workload:
        listed = self.root.at("services")
        entries = self.problems.mapping(listed, "services")
        if self.root.has("services") and not listed.value:
            self.problems.add(listed.place, "services: there are none; add one")
        services = {name: service for name, node in track(entries, "reading") if (service := self._service(name, node))}
        unused = self._unused_lets()
        self.problems.raise_any()
        if unused:  # said once, under the same service whatever their order
            first = services[min(services)]
            services[first.name] = first._replace(remarks=first.remarks._replace(notes=[*first.remarks.notes, unused]))
        base = Scenario(BASE, 1, {name: service.base for name, service in services.items()})
        shown_path = files.display_name(self.path)
        default_name = "stdin" if self.path == files.STDIN else Path(shown_path).stem
        return Workload(
            name=self.spec.name if self.spec and self.spec.name else default_name,
            path=shown_path,
            services=services,
            library=self.library,
            scenarios=(base, *(reader.scenario for reader in self.scenarios)),
        )

    def _unused_lets(self) -> Remark | None:
        """Once the services are read, every let that they name is built."""
        readers = [self.conditions, *(scenario.reader for scenario in self.scenarios)]
        unused = sorted(set(self.conditions.terms.lets).difference(*(reader.terms.built for reader in readers)))
        for reader in readers:
            reader.check_lets()
        return Remark("unused-let", f"no input follows from the let {', '.join(unused)}") if unused else None

    def _service(self, name: str, node: Node) -> Service | None:
        problems = self.problems
        if "." in name or not name.strip():
            message = f"a service's name can't be empty or hold a dot; write {name.replace('.', '-')!r}"
            problems.add(node.key_place, message)
        spec = problems.validate(ServiceSpec, node, name)
        profile = self._profile_of(name)
        base = self.conditions.of(name, profile)
        if profile is None:
            return None
        demands = [key for key, input in profile.inputs.items() if input.is_demand]
        if base and not any(map(base.inputs.get, demands)):
            message = f"{name} has no demand above zero; give one of: {', '.join(demands)}"
            problems.add(node.at("inputs").key_place, message)
        machines = self.machines.by_role(node.at("machines"), profile)
        policy = base.policy if base else Policy()
        pins = {
            role.name: read_pin(entry, role, policy=policy, machines=machines.get(role.name), context=self.context)
            for role, entry in role_entries(node.at("pin"), "pin", profile, problems)
        }
        proposed = self._proposed(node.at("proposed"), profile, machines)
        self._check_codes(spec.accept if spec else [], node.at("accept"), profile)
        if spec is None or base is None:
            return None
        for scenario in self.scenarios:
            scenario.add(name, profile, base)
        return Service(
            name=name,
            profile=profile,
            base=base,
            pins=pins,
            proposed=proposed,
            machines=machines,
            accept=tuple(spec.accept),
            place=node.key_place,
            remarks=self._remarks(name, node, profile, base),
            ranges=self._ranges(name, node, base),
        )

    def _ranges(self, name: str, node: Node, base: Conditions) -> dict[str, Range]:
        every = [*(reader.conditions[name] for reader in self.scenarios if name in reader.conditions), base]
        ranges = {path: one for conditions in every for path, one in conditions.ranges.items()}
        if len(ranges) > limits.RANGES:
            message = f"{name} depends on {len(ranges)} ranges, over the limit of {limits.RANGES}; fix the narrowest"
            self.problems.add(node.key_place, message)
        return dict(sorted(ranges.items()))

    def _remarks(self, name: str, node: Node, profile: Profile, base: Conditions) -> ReadingRemarks:
        warnings = list(hidden_changes("--set", self.overridden, self.conditions, service=name, conditions=base))
        in_scenarios = [reader.conditions[name] for reader in self.scenarios if name in reader.conditions]
        if idle_deadline := check_deadlines(profile, [base, *in_scenarios], node.at("inputs"), self.problems):
            warnings.append(idle_deadline)
        blocks = [(parent, key) for parent in (self.root, node) for key in ("policy", "growth")]
        blocks += [(reader.node, "policy") for reader in self.scenarios]
        notes = [
            Remark(
                "empty-block", f"`{key}:` at {parent.at(key).key_place} is empty, so it is read as if it weren't there"
            )
            for parent, key in blocks
            if parent.has(key) and parent.at(key).value is None
        ]
        notes += [
            Remark("capped", f"{term.name} is capped at {term.show(self.conditions.at_medians.get(term), 6)}")
            for term in with_sources(base.terms.values())
            if isinstance(term, Fitted) and term.is_capped(self.conditions.at_medians)
        ]
        by_scenario = {reader.scenario.name: reader.hidden_from(name) for reader in self.scenarios}
        return ReadingRemarks({None: warnings} | by_scenario, notes)

    def _profile_of(self, service: str) -> Profile | None:
        node = self.root.at("services", service, "profile")
        if self.fixed_profile or not isinstance(node.value, str):
            return self.fixed_profile
        with self.problems.gathering():
            return self.library.load(node.value.strip(), self.folder, node.place)
        return None

    def _proposed(self, node: Node, profile: Profile, machines: dict[str, Machines]) -> dict[str, Proposal | Reference]:
        proposed = {}
        for role, entry in role_entries(node, "proposed", profile, self.problems):
            if proposal := reader_of_entry(entry).read_entry(entry, role, machines.get(role.name), self.context):
                proposed[role.name] = proposal
        return proposed

    def _check_codes(self, accepted: list[str], node: Node, profile: Profile) -> None:
        codes = [*WARNING_CODES, *(warning.code for role in profile.roles.values() for warning in role.warnings)]
        for index, code in enumerate(accepted):
            if code not in codes:
                self.problems.add(node.at(index).place, unknown("warning code", code, codes))
