"""Each observed service's history, and its profile corrected by the CPU that was observed."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from sizer import limits
from sizer.engine.rules import busy_vcpu
from sizer.engine.rules.load import cpu_rule
from sizer.errors import InputError, ProblemList, bad_input
from sizer.formula.parser import Formula, Let
from sizer.formula.scope import Definition, Level, Value
from sizer.model.figures import Evidence, Figure, Row, Source
from sizer.model.profile import Profile
from sizer.model.workload import Conditions, History, PeakCpu, Service
from sizer.profile.building import FACTS
from sizer.quantity import display
from sizer.quantity.units import PLAIN, Number, divide
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.workload.observed_file import (
    MadeFromSpec,
    ObservedFile,
    Request,
    cpu_roles,
    digest_of,
    digest_of_csv,
    observed_path,
)

_EVERY_DIGIT = 15


class ObservedText(str):
    """An observed input's peak, which stands in the document as if it were typed. So formulas can name it."""


class Histories:
    """The observed histories of a workload's services.

    `text` stands in for the observed file. Any fault is an InputError that gives the command to run.
    """

    def __init__(self, requests: Mapping[str, Request], workload: str, text: str | None = None, sites: int = 1) -> None:
        self.requests = requests
        self.workload, self.sites = workload, sites
        self.of: dict[str, History] = {}
        self._digests: dict[Path, str] = {}
        if not requests:
            return
        require_a_file(requests, workload)
        self.path = observed_path(workload)
        self.name = files.display_name(self.path)
        with self.advising():
            if text is None and not os.path.exists(self.path):  # noqa: PTH110 (Path.exists raises on an overlong name)
                first = next(iter(requests.values()))
                raise bad_input(first.node.key_place, f"{first.service} is not observed yet: there is no {self.name}")
            self.file = ObservedFile(text or files.read_text(self.path, limits.YAML_BYTES), self.name)
            problems = ProblemList()
            for name, request in requests.items():
                with problems.gathering():
                    self._require_fresh(request)
                    self.of[name] = self._for_all_sites(self.file.history(name, request.profile), request)
            problems.raise_any()

    def _multiple(self, request: Request, input: str) -> int:
        """Return what an observed input is multiplied by, to be that of all the sites."""
        return self.sites if request.spec.covers == "one" and request.profile.inputs[input].is_demand else 1

    def _for_all_sites(self, history: History, request: Request) -> History:
        if self.sites == 1:
            return history
        if request.spec.covers == "all":  # the busiest replica has a larger share of its own site's load
            return history._replace(busiest_share=history.busiest_share and min(1, history.busiest_share * self.sites))

        def multiplied(inputs: Mapping[str, Number]) -> dict[str, Number]:
            return {name: amount * self._multiple(request, name) for name, amount in inputs.items()}

        return history._replace(
            peaks=[peak._replace(inputs=multiplied(peak.inputs)) for peak in history.peaks],
            peak_cpu={
                role: PeakCpu(vcpu * self.sites, multiplied(inputs))
                for role, (vcpu, inputs) in history.peak_cpu.items()
            },
        )

    @contextmanager
    def advising(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            advice = f"run `sizer observe {shlex.quote(files.display_name(self.workload))}`"
            raise InputError(problem._replace(advice=advice) for problem in error.problems) from None

    def stale(self, request: Request, cause: str) -> InputError:
        return bad_input(request.node.key_place, f"{self.name} is out of date for {request.service}, since {cause}")

    def made_from(self, service: str) -> MadeFromSpec:
        return self.file.services[service].made_from

    def _require_fresh(self, request: Request) -> None:
        if request.service not in self.file.services:
            raise self.stale(request, "it doesn't have that service")
        before = self.made_from(request.service)
        if before.profile != request.profile.name:
            raise self.stale(request, f"it was made for the profile {before.profile}")
        if before.observe != request.digest:
            raise self.stale(request, "its `observe` block has changed")
        if before.csv and request.spec.csv:
            path = files.beside(Path(self.workload).parent, request.spec.csv)
            if path not in self._digests:
                self._digests[path] = digest_of_csv(path) if os.path.isfile(path) else before.csv  # noqa: PTH113
            if self._digests[path] != before.csv:
                raise self.stale(request, f"{path.name} has changed")
        if changed := sorted(set(before.typed) ^ set(request.typed)):
            raise self.stale(request, f"the list of its `inputs` has changed ({', '.join(changed)})")

    def with_peaks(self, root: Node) -> Node:
        """The document, with the peak of each observed input that it doesn't give."""
        if not self.of:
            return root
        services = root.at("services")
        entries = [(name, self._with_peaks(name, node)) for name, node in services.entries()]
        return root.holding([*root.entries(), ("services", services.holding(entries))])

    def _with_peaks(self, name: str, service: Node) -> Node:
        inputs = service.at("inputs")
        if name not in self.of or not isinstance(inputs.value or {}, dict):
            return service
        history, peaks = self.of[name], []
        for input, moment in history.highest.items():
            text = self.file.services[name].moments[history.peaks.index(moment)].inputs[input]
            if self._multiple(self.requests[name], input) > 1:
                text = self.requests[name].profile.inputs[input].show(moment.inputs[input], _EVERY_DIGIT)
            peaks.append((input, Node(ObservedText(text), service.at("observe").spot)))
        return service.holding([*service.entries(), ("inputs", inputs.holding([*peaks, *inputs.entries()]))])


def require_a_file(requests: Mapping[str, Request], workload: str) -> None:
    if workload == files.STDIN:
        cause = "a workload on stdin can't use `observe`, since the observed file is found beside it"
        raise bad_input(next(iter(requests.values())).node.key_place, cause, "pass the workload's path")


def typed_values(request: Request, inputs: Mapping[str, Value]) -> dict[str, Value]:
    return {name: inputs[name] for name in request.typed if name in inputs}


def with_observed_costs(service: Service, histories: Histories, as_written: Conditions) -> Service:
    """Return the service with its figures corrected by the CPU that was observed.

    `as_written` is the service before any `--set`. Each factor is worked out anew, since figures may be edited.
    """
    history, request = histories.of[service.name], histories.requests[service.name]
    if (
        history.costs
        and digest_of(typed_values(request, as_written.inputs)) != histories.made_from(service.name).values
    ):
        with histories.advising():
            raise histories.stale(request, "an input that its CPU was fitted with has changed")

    def factor(name: str, used: Number, observed: Mapping[str, Number]) -> Number:
        """The vCPU that were used, over what the profile says of that load."""
        role = service.profile.roles.get(name)
        expected = busy_vcpu(role, request.spec.vcpu, as_written.inputs_at(service.name, observed)) if role else 0
        if expected <= 0:
            with histories.advising():
                raise histories.stale(request, f"its profile no longer gives {name} any CPU")
        return divide(used, expected)

    costs = {
        name: cost._replace(factor=Fraction(display.typed(float(factor(name, cost.busy_vcpu, cost.inputs)), 4)))
        for name, cost in history.costs.items()
    }
    profile = service.profile
    for name in [name for name in cpu_roles(profile) if name in costs or name in history.peak_cpu]:
        measured = {"observed_cpu_factor": costs[name].factor} if name in costs else {}
        if name in costs and costs[name].fixed_vcpu:
            measured["observed_fixed_vcpu"] = costs[name].fixed_vcpu
        if peak := history.peak_cpu.get(name):
            measured["observed_peak_vcpu"] = peak.vcpu
            if peak.inputs:
                measured["observed_peak_factor"] = factor(name, peak.vcpu, peak.inputs)
        vcpu = request.spec.vcpu or min(profile.roles[name].measured_vcpus)
        profile = corrected(profile, name, measured, vcpu, seen_in=f"CPU in {history.source}, to {history.end[:10]}")
    return service._replace(profile=profile, history=history._replace(costs=costs))


def corrected(profile: Profile, role_name: str, measured: Mapping[str, Number], vcpu: Number, seen_in: str) -> Profile:
    """Return the profile with one role's CPU corrected.

    Each of `measured` becomes a figure, so the calculation shows it with its grade. `vcpu` is today's node's.
    `observed_cpu_factor` multiplies the rule's load, and `observed_fixed_vcpu` is added. `observed_peak_vcpu` is the
    least that the load then counts as; with an `observed_peak_factor`, a lighter load counts as less, in proportion.
    """
    role = profile.roles[role_name]
    rule = cpu_rule(role)
    assert rule is not None
    load = rule.formulas["load"]
    source = Source(title=seen_in, publisher=None, year=None, tested_on=None, reference=None)
    evidence = Evidence(profile=profile.name, grade="measured", source=source, section="", note=None)
    names: dict[str, Definition] = {"profile_load": Let("profile_load", load), **{fact.name: fact for fact in FACTS}}
    for name, value in measured.items():
        rows = {"": Row("item", evidence, cells=(value,))}
        names[name] = Figure(name, PLAIN, rows, by=None, is_share=False, doc="", place=load.place)

    measured_vcpu = rule.measured_on.vcpu if rule.measured_on else vcpu
    node = "node.vcpu" if rule.level == Level.NODE else float(measured_vcpu)
    text = "profile_load * observed_cpu_factor" if "observed_cpu_factor" in measured else "profile_load"
    if "observed_fixed_vcpu" in measured:
        text += f" + observed_fixed_vcpu / {node}"
    if "observed_peak_vcpu" in measured:
        least = f"observed_peak_vcpu / {node}"
        if "observed_peak_factor" in measured:
            least = f"min(profile_load * observed_peak_factor, {least})"
        text = f"max({text}, {least})"
    when = rule.when
    if measured.keys() & {"observed_fixed_vcpu", "observed_peak_vcpu"}:  # these count even with no load
        when = when or Formula("true", load.place, names.__getitem__)
    scaled = rule._replace(when=when, formulas={**rule.formulas, "load": Formula(text, load.place, names.__getitem__)})
    role = role._replace(rules=tuple(scaled if other is rule else other for other in role.rules))
    return profile._replace(roles={**profile.roles, role_name: role})
