"""A workload file to a Workload, with all of its faults reported at once."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from sizer import limits
from sizer.catalogues.finder import Catalogues
from sizer.errors import unknown
from sizer.model.machine import Machines
from sizer.model.policy import Policy
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal, Reference
from sizer.model.terms import Fitted, Range, with_sources
from sizer.model.trend import Trend
from sizer.model.workload import BASE, Conditions, ReadingRemarks, Scenario, Service, Workload
from sizer.profile.library import Library
from sizer.profile.values import role_entries
from sizer.progress import Track, untracked
from sizer.proposals.reader import Context
from sizer.proposals.readers import reader_of_entry
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.results.plan import WARNING_CODES, Remark
from sizer.workload.conditions import ConditionsReader
from sizer.workload.corrections import with_observed_costs
from sizer.workload.deadlines import check_deadlines
from sizer.workload.document import Document, read_workload_document
from sizer.workload.histories import Histories
from sizer.workload.machines import MachinesReader
from sizer.workload.pins import read_pin
from sizer.workload.requests import read_requests
from sizer.workload.scenarios import read_scenarios
from sizer.workload.shadowing import hidden_changes
from sizer.workload.spec import ServiceSpec, WorkloadSpec


def load_workload(path: str, overrides: Mapping[str, str], library: Library, track: Track = untracked) -> Workload:
    problems = Problems()
    document = read_workload_document(path, overrides, problems)
    return WorkloadReader(document, library=library, problems=problems).read(track)


class WorkloadReader:
    """Reads a workload's document. With `profile`, every service has that one, whatever it names.

    `observed_text` stands in for its observed file.
    """

    def __init__(
        self,
        document: Document,
        *,
        library: Library,
        problems: Problems,
        profile: Profile | None = None,
        observed_text: str | None = None,
    ) -> None:
        self.document = document
        self.library = library
        self.problems = problems
        self.fixed_profile = profile
        self.context = Context(Catalogues(library), problems)
        self.spec = problems.validate(WorkloadSpec, document.root)
        self.histories = self._histories(observed_text)
        self.root = self.histories.with_peaks(document.root)
        self.conditions = ConditionsReader(self.root, problems, self._profile_of, self.histories.of)
        self.scenarios = read_scenarios(self.conditions)
        self.machines = MachinesReader(self.root.at("machines"), document.folder, self.context)

    def _histories(self, text: str | None) -> Histories:
        """A fault here ends the reading: with no history, its service would only seem to have no load."""
        document, faults_before = self.document, len(self.problems)
        requests = read_requests(document.root, document.written, self._profile_of, self.problems)
        if len(self.problems) == faults_before:
            with self.problems.gathering():
                return Histories(requests, document.path, text)
        self.problems.raise_any()
        raise AssertionError("a fault was reported")

    @cached_property
    def _as_written(self) -> ConditionsReader:
        """Before any `--set`, which may be what mends a fault. So its faults aren't reported."""
        root = self.histories.with_peaks(self.document.written)
        return ConditionsReader(root, Problems(), self._profile_of, self.histories.of)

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
        shown_path = files.display_name(self.document.path)
        default_name = "stdin" if self.document.path == files.STDIN else Path(shown_path).stem
        return Workload(
            name=self.spec.name if self.spec and self.spec.name else default_name,
            path=shown_path,
            services=services,
            library=self.library,
            scenarios=(base, *(reader.scenario for reader in self.scenarios)),
            start=self._start(),
        )

    def _start(self) -> str | None:
        ends = [history.end[:7] for history in self.histories.of.values()]
        return max(ends, default=self.spec.start if self.spec else None)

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
        service = Service(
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
            history=self.histories.of.get(name),
            policies=[base.policy, *(one.conditions[name].policy for one in self.scenarios if name in one.conditions)],
        )
        if service.history and (service.history.costs or service.history.peak_cpu):
            as_written = self._as_written.of(name, profile) or base
            with problems.gathering():
                return with_observed_costs(service, self.histories, as_written)
        return service

    def _ranges(self, name: str, node: Node, base: Conditions) -> dict[str, Range | Trend]:
        every = [*(reader.conditions[name] for reader in self.scenarios if name in reader.conditions), base]
        ranges = {path: one for conditions in every for path, one in conditions.ranges.items()}
        if len(ranges) > limits.RANGES:
            message = f"{name} depends on {len(ranges)} ranges, over the limit of {limits.RANGES}; fix the narrowest"
            self.problems.add(node.key_place, message)
        return dict(sorted(ranges.items()))

    def _remarks(self, name: str, node: Node, profile: Profile, base: Conditions) -> ReadingRemarks:
        warnings = list(
            hidden_changes("--set", self.document.overridden, self.conditions, service=name, conditions=base)
        )
        in_scenarios = [reader.conditions[name] for reader in self.scenarios if name in reader.conditions]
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
        if idle_deadline := check_deadlines(profile, [base, *in_scenarios], node.at("inputs"), self.problems):
            # A deadline for the whole workload is bound to reach some services that have no clients.
            roots = [self.root, *(scenario.reader.root for scenario in self.scenarios)]
            is_own = any(root.at("services", name, "policy").has("reconnect_within") for root in roots)
            (warnings if is_own else notes).append(idle_deadline)
        if (history := self.histories.of.get(name)) and self.spec and self.spec.start not in (None, history.end[:7]):
            notes.append(Remark("start", f"month 0 is {history.end[:7]}, where the history ends, and not `start`"))
        by_scenario = {reader.scenario.name: reader.hidden_from(name) for reader in self.scenarios}
        return ReadingRemarks({None: warnings} | by_scenario, notes)

    def _profile_of(self, service: str) -> Profile | None:
        return self.fixed_profile or self.document.profile_of(service, self.library, self.problems)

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
