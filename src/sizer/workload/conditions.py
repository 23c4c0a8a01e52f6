"""A service's inputs, policy and growth, from a workload's document."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

from sizer import limits
from sizer.errors import unknown
from sizer.formula.scope import Value
from sizer.model.growth import LEAST_DAYS, Growth
from sizer.model.policy import Autoscale, Policy
from sizer.model.profile import Profile
from sizer.model.terms import Range, Term, scope_of, with_sources
from sizer.model.workload import Conditions, History, ObservedPeak
from sizer.profile.name_table import read_value
from sizer.quantity import display
from sizer.quantity.ranges import Interval, rank_at
from sizer.quantity.units import PLAIN, Number
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.workload.histories import ObservedText
from sizer.workload.spec import GrowthSpec, PolicySpec
from sizer.workload.terms import TermReader, is_derived

_UNOBSERVED = ObservedPeak("", {})


class _Inputs(NamedTuple):
    """The value of each input that is given, and the terms of those that are formulas or ranges."""

    values: dict[str, Value]
    terms: dict[str, Term]


class ConditionsReader:
    """Reads one document: the workload as it is written, or as a scenario's `set` leaves it.

    `policy` and `growth` are what its services inherit. Whatever is faulty is None, and so is all that inherits it.
    """

    def __init__(
        self,
        root: Node,
        problems: Problems,
        profile_of: Callable[[str], Profile | None],
        histories: Mapping[str, History],
    ) -> None:
        self.histories = histories
        self.root = root
        self.problems = problems
        self.profile_of = profile_of
        self.policy = read_policy(root.at("policy"), Policy(), problems)
        self.growth = _read_growth(root.at("growth"), "growth", Growth(), problems)
        self.terms = TermReader(root, problems, profile_of=profile_of, growth_of=self._growth_of)
        self.at_medians = scope_of({})

    def of(self, service: str, profile: Profile | None) -> Conditions | None:
        node = self.root.at("services", service)
        policy = read_policy(node.at("policy"), self.policy, self.problems)
        growth = self._growth_of(service)
        if policy:
            own = node.at("policy", "survive")
            check_zones(policy, own if own.value else self.root.at("policy", "survive"), self.problems)
        read = self._inputs(service, node.at("inputs"), profile) if profile else None
        if not (read and policy and growth):
            return None
        if growth.trend:
            growth = growth._replace(rank=rank_at(policy.confidence))
        return Conditions(read.values, policy, growth, read.terms, peaks=self._peaks(service, read.terms))

    def _peaks(self, service: str, terms: Mapping[str, Term]) -> list[ObservedPeak]:
        """More demand is never less load, but a higher share may be. So a share is followed at each of its peaks."""
        named: dict[str, list[str]] = {}
        for term in with_sources(terms.values()):
            other, _, name = term.name.partition(".")
            named.setdefault(other, []).append(name)
        peaks = self._observed_peaks(service)
        for other, names in sorted(named.items(), key=lambda entry: entry[0] != service):
            theirs, profile = self._observed_peaks(other), other in self.histories and self.profile_of(other)
            names = [name for name in names if theirs and name in theirs[0].inputs]
            if not profile or all(profile.inputs[name].is_demand or profile.inputs[name].is_per_node for name in names):
                continue
            pairs = zip(peaks, theirs, strict=False) if other == service else product(peaks or [_UNOBSERVED], theirs)
            peaks = [
                ObservedPeak(own.at or peak.at, own.inputs, {**own.followed, **_named(peak, other, names)})
                for own, peak in pairs
            ]
            if len(peaks) > limits.KEPT_PEAKS:
                cause = f"{service} follows more than the limit of {limits.KEPT_PEAKS:,} combinations of observed peaks"
                self.problems.add(self.root.at("services", service).key_place, cause, "type some of those inputs")
                return []
        return peaks

    def _observed_peaks(self, service: str) -> list[ObservedPeak]:
        """Return a service's observed peaks, without any input that `--set` or a scenario has replaced."""
        if service not in self.histories:
            return []
        inputs = self.root.at("services", service, "inputs")
        observed = [name for name, entry in inputs.entries() if isinstance(entry.value, ObservedText)]
        peaks = self.histories[service].peaks if observed else []
        return [ObservedPeak(peak.at, {name: peak.inputs[name] for name in observed}) for peak in peaks]

    def _growth_of(self, service: str) -> Growth | None:
        node = self.root.at("services", service, "growth")
        growth = _read_growth(node, f"services.{service}.growth", self.growth, self.problems)
        if not (growth and growth.is_observed):
            return growth
        history = self.histories.get(service)
        if history and history.trend:
            return growth._replace(trend=history.trend)
        if history:
            cause = (
                f"needs {LEAST_DAYS} days of load, and {service} has only {history.start[:10]} to {history.end[:10]}"
            )
            advice = "observe a longer window, or give it a `growth` with a rate of its own"
        else:
            cause, advice = (
                f"needs history, and {service} has no `observe`",
                "give it a `growth` with a rate of its own",
            )
        rate = (node if node.value else self.root.at("growth")).at("rate")
        self.problems.add(rate.place, f"rate: observed {cause}", advice)
        return None

    def _inputs(self, service: str, node: Node, profile: Profile) -> _Inputs | None:
        problems, read = self.problems, _Inputs({}, {})
        faults_before, entries = len(problems), problems.mapping(node, "inputs")
        for name, entry in entries:
            if not (input := profile.inputs.get(name)):
                problems.add(
                    entry.key_place, unknown(f"input of {profile.name}", name, profile.inputs, aliases=profile.aliases)
                )
            elif not is_derived(input, entry.value):
                if (value := read_value(input, entry, problems)) is not None:
                    read.values[name] = value
                else:
                    self.terms.lacks_equals_sign(entry)
            elif term := self.terms.term(f"{service}.{name}"):
                with problems.gathering():
                    read.values[name] = self.at_medians.get(term)
                    read.terms[name] = term
        _check_required(node, profile, read.values, problems)
        return read if len(problems) == faults_before and len(read.values) == len(entries) else None

    def check_lets(self) -> None:
        """Report the faults of every let, since those that no input names may have some too."""
        for name in self.terms.lets:
            if term := self.terms.term(name):
                with self.problems.gathering():
                    self.at_medians.get(term)


def _named(peak: ObservedPeak, service: str, names: list[str]) -> dict[str, Number]:
    return {f"{service}.{name}": peak.inputs[name] for name in names}


def read_policy(node: Node, inherited: Policy | None, problems: Problems) -> Policy | None:
    """The keys that are written replace the inherited ones."""
    if node.value is None:
        return inherited
    spec = problems.validate(PolicySpec, node, "policy")
    if spec is None or inherited is None:
        return None
    written = {key: getattr(spec, key) for key in spec.model_fields_set}
    if spec.autoscale:
        written["autoscale"] = Autoscale(spec.autoscale.ramp, spec.autoscale.startup)
    return inherited._replace(**written)


def check_zones(policy: Policy, survive: Node, problems: Problems) -> None:
    if policy.survive.loses_zone and policy.zones < 2:
        problems.add(survive.place, f"survive: {policy.survive} leaves nothing of one zone", "set zones to 2 or more")


def _read_growth(node: Node, path: str, inherited: Growth | None, problems: Problems) -> Growth | None:
    if node.value is None:
        return inherited
    if isinstance(node.value, str):
        problems.add(node.place, "growth needs a rate and years", f"write growth: {{rate: {node.value}, years: 2}}")
        return None
    if (spec := problems.validate(GrowthSpec, node, "growth")) is None:
        return None
    if spec.rate is None:
        return Growth(years=spec.years, is_observed=True)
    if not isinstance(spec.rate, Interval):
        return Growth(spec.rate, spec.years)
    rate = Range(f"{path}.rate", PLAIN, spec.rate, f"{path}.rate", display.percent)
    return Growth(rate.sampled({}), spec.years, rate)


def _check_required(node: Node, profile: Profile, values: dict[str, Value], problems: Problems) -> None:
    for name, input in profile.inputs.items():
        demand = input.required_with
        if input.is_required and not node.has(name) and (demand is None or values.get(demand)):
            why = f" with {demand}" if demand else ""
            choices = f", one of: {', '.join(input.choices)}" if input.choices else ""
            problems.add(node.at(demand or name).key_place, f"{name} is required{why}", f"add it{choices}")
