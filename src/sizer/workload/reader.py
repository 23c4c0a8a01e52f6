"""A workload file to a Workload, with all of its faults reported at once."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import product
from pathlib import Path

from sizer import limits
from sizer.codes import ACCEPTABLE, NO_EFFECT
from sizer.deployed.entries import read_entry, role_entries
from sizer.errors import Diagnostic, Diagnostics, unknown
from sizer.formula.parser import dependencies
from sizer.formula.scope import Scope
from sizer.model.failure import failure_model_of
from sizer.model.fleet import NO_PIN, Machines, Pin
from sizer.model.growth import Trend
from sizer.model.management import ManagementNodes
from sizer.model.policy import Policy
from sizer.model.pool import Pool
from sizer.model.profile import Profile
from sizer.model.proposal import Proposal, ResourceReference
from sizer.model.role import Role
from sizer.model.terms import Clamped, Range, with_sources
from sizer.model.workload import BASE, Conditions, Scenario, Service, Workload
from sizer.profile.library import Library
from sizer.progress import Track, untracked
from sizer.quantity import display
from sizer.reading import files
from sizer.reading.catalogues import Catalogues, Context
from sizer.reading.files import FilePath
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.workload.conditions import ConditionsReader
from sizer.workload.document import WorkloadDocument, read_workload_document
from sizer.workload.histories import Histories, with_observed_costs
from sizer.workload.machines import MachinesReader
from sizer.workload.observed_file import read_requests
from sizer.workload.pools import read_pools
from sizer.workload.prices import Currencies, PricesSpec, read_licenses
from sizer.workload.scenarios import hidden_changes, read_scenarios
from sizer.workload.sites import read_sites
from sizer.workload.spec import NO_POOL, PinSpec, ServiceSpec, WorkloadSpec

_SERVICE_KEYS = frozenset(ServiceSpec.model_fields)


def load_workload(
    path: FilePath,
    *,
    overrides: Mapping[str, str] | None = None,
    profile_dirs: Iterable[FilePath] | Library = (),
    track: Track = untracked,
) -> Workload:
    """Read a workload file, or stdin for `-`. `overrides` maps paths to values, as `--set` does.

    Raises InputError with every fault in the file.
    """
    problems, library = Problems(), profile_dirs if isinstance(profile_dirs, Library) else Library(profile_dirs)
    settings = {key: str(value) for key, value in (overrides or {}).items()}
    document = read_workload_document(os.fspath(path), settings, problems)
    return WorkloadReader(document, library=library, problems=problems).read(track)


class WorkloadReader:
    """Reads a workload's document. With `profile`, every service has that one, whatever it names.

    `observed_text` stands in for its observed file.
    """

    def __init__(
        self,
        document: WorkloadDocument,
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
        self.spec = problems.validate(WorkloadSpec, self._without_misplaced(document.root, None))
        self.sites = read_sites(document.root, problems)
        self.context = Context(Catalogues(library), problems, self.sites)
        self.histories = self._histories(observed_text)
        self.root = self.histories.with_peaks(document.root)
        self.conditions = ConditionsReader(self.root, problems, self._profile_of, self.histories.of)
        self.scenarios = read_scenarios(self.conditions)
        self.currencies = Currencies(problems)
        prices_node = self.root.at("prices")
        self.prices = problems.validate(PricesSpec, prices_node, "prices") or PricesSpec()
        self.currencies.add(self.prices.currency, prices_node.at("currency").place)
        self.node_prices = self.prices.of_nodes(prices_node, self.currencies)
        disk_price = self.prices.disk_gb
        self.disk_price = self.currencies.noted(disk_price, prices_node.at("disk_gb")) if disk_price else None
        self.machines = MachinesReader(self.root.at("machines"), document.folder, self.context, self.currencies)
        self.pool_names = [name for name, _ in self.root.at("pools").entries()]

    def _pools(self) -> dict[str, Pool]:
        if self.root.at("pools").value is None:
            return {}
        policy = self.conditions.policy or Policy()
        pools = read_pools(self.root.at("pools"), policy, self.machines, self.context, self.currencies, self._start)
        return {name: pool._replace(site_count=len(self.sites) or 1) for name, pool in pools.items()}

    def _pool_of(self, service: Node) -> str | None:
        named = service.at("pool")
        name = named.value.strip() if isinstance(named.value, str) else next(iter(self.pool_names), NO_POOL)
        if name == NO_POOL:
            return None
        if name not in self.pool_names:
            self.problems.add(named.place, unknown("pool", name, [*self.pool_names, NO_POOL]))
        pinned = [pin.at("machine") for _, pin in service.at("pin").entries()]
        for node in (service.at("machines"), *pinned):
            if node.value not in (None, "none"):
                cause = f"a service on the pool {name} runs on its hosts, and has no machines of its own"
                self.problems.add(node.key_place, cause, "delete this, or give the service `pool: none`")
        return name

    def _histories(self, text: str | None) -> Histories:
        """A fault here ends the reading: with no history, its service would only seem to have no load."""
        document, faults_before = self.document, len(self.problems)
        requests = read_requests(document.root, document.written, self._profile_of, self.problems)
        for request in requests.values() if self.sites else ():
            if request.spec.covers is None:
                cause = f"the workload has sites, so `observe` must say whose load it sees for {request.service}"
                self.problems.add(request.node.key_place, cause, "add `covers: one`, or `covers: all`")
        if len(self.problems) == faults_before:
            with self.problems.gathering():
                return Histories(requests, document.path, text, sites=len(self.sites) or 1)
        self.problems.raise_any()
        raise AssertionError("a fault was reported")

    @cached_property
    def _as_written(self) -> ConditionsReader:
        """The conditions before any `--set`, which may be what mends a fault. So their faults aren't reported."""
        root = self.histories.with_peaks(self.document.written)
        return ConditionsReader(root, Problems(), self._profile_of, self.histories.of)

    def read(self, track: Track = untracked) -> Workload:
        listed = self.root.at("services")
        entries = self.problems.mapping(listed, "services")
        if self.root.has("services") and not listed.value:
            self.problems.add(listed.place, "services: there are none", "add one")
        services = {name: service for name, node in track(entries, "reading") if (service := self._service(name, node))}
        pools, unused = self._pools(), self._unused_lets()
        self.problems.raise_any()
        if unused:  # said once, under the same service whatever their order
            services[min(services)].diagnostics.note("unused-let", f"no input follows from the let {', '.join(unused)}")
        shown_path = files.display_name(self.document.path)
        default_name = "stdin" if self.document.path == files.STDIN else Path(shown_path).stem
        return Workload(
            name=self.spec.name if self.spec and self.spec.name else default_name,
            path=shown_path,
            services=_sharing_management(services),
            library=self.library,
            scenarios=(BASE, *(reader.name for reader in self.scenarios)),
            pools=pools,
            currency=self.prices.currency or self.currencies.code,
            sites=self.sites,
            price_lists=self.machines.price_lists,
        )

    @cached_property
    def _start(self) -> str | None:
        ends = [history.end[:7] for history in self.histories.of.values()]
        return max(ends, default=self.spec.start if self.spec else None)

    def _unused_lets(self) -> list[str]:
        """Return the lets that no input follows from. Once the services are read, every let that they name is built."""
        readers = [self.conditions, *(scenario.reader for scenario in self.scenarios)]
        unused = sorted(set(self.conditions.terms.lets).difference(*(reader.terms.built for reader in readers)))
        for reader in readers:
            reader.check_lets()
        return unused

    def _service(self, name: str, node: Node) -> Service | None:
        problems = self.problems
        if "." in name or not name.strip():
            message = "a service's name can't be empty or hold a dot"
            problems.add(node.key_place, message, f"write {name.replace('.', '-')!r}")
        profile = self._profile_of(name)
        tidied = self._without_misplaced(node, profile)
        spec = problems.validate(ServiceSpec, tidied, name)
        base = self.conditions.of(name, profile)
        if profile is None:
            return None
        demands = [key for key, input in profile.inputs.items() if input.is_demand]
        if base and tidied is node and not any(map(base.inputs.get, demands)):
            message = f"{name} has no demand above zero"
            problems.add(node.at("inputs").key_place, message, f"give one of: {', '.join(demands)}")
        pool = self._pool_of(node)
        machines = {} if pool else self.machines.by_role(node.at("machines"), profile)
        policy = base.policy if base else Policy()
        pins = {
            role.name: read_pin(entry, role, policy=policy, machines=machines.get(role.name), context=self.context)
            for role, entry in role_entries(node.at("pin"), "pin", profile, problems)
        }
        proposed = self._proposed(node.at("proposed"), profile, machines)
        self._check_codes(spec.accept if spec else [], node.at("accept"), profile)
        if spec is None or base is None:
            return None
        others = [scenario for reader in self.scenarios if (scenario := reader.of(name, profile, base))]
        scenarios, history = [Scenario(BASE if self.scenarios else None, 1, base), *others], self.histories.of.get(name)
        check_copies(profile, [each.conditions for each in scenarios], node.at("inputs"), problems)
        service = Service(
            name=name,
            profile=profile,
            base=base,
            scenarios=scenarios,
            month=12 * base.growth.years,
            start=history.end[:7] if history else self._start,
            pins=pins,
            proposed=proposed,
            machines=machines,
            accept=tuple(spec.accept),
            place=node.key_place,
            diagnostics=self._diagnostics(name, node, profile, [each.conditions for each in scenarios]),
            ranges=self._ranges(name, node, [*(other.conditions for other in others), base]),
            history=history,
            prices=self.node_prices,
            stateless=spec.stateless,
            disk_price=self.disk_price,
            pool=pool,
            sites=self.sites,
            names_its_pool=spec.pool is not None,
        )
        if profile.management and not spec.management:
            with problems.gathering():
                service = service._replace(management=dict.fromkeys(_management_of(service), name))
        if node.has("license"):
            with problems.gathering():
                licenses = read_licenses(node.at("license"), service, self.currencies, problems)
                service = service._replace(licenses=licenses)
        if service.history and (service.history.costs or service.history.peak_cpu):
            as_written = self._as_written.of(name, profile) or base
            with problems.gathering():
                return with_observed_costs(service, self.histories, as_written)
        return service

    def _without_misplaced(self, node: Node, profile: Profile | None) -> Node:
        """Report each input or policy key that stands outside its block, and give the node without them."""
        if not (strays := [key for key, _ in node.entries() if key not in _SERVICE_KEYS]):
            return node
        inputs = {**profile.aliases, **{name: name for name in profile.inputs}} if profile else {}
        homes = {key: ("policy", key) for key in Policy._fields} | {key: ("inputs", inputs[key]) for key in inputs}
        if not (misplaced := [key for key in strays if key in homes]):
            return node
        for key in misplaced:
            (block, name), entry = homes[key], node.at(key)
            advice = f"write {block}: {{{name}: {entry.value if isinstance(entry.value, str) else '...'}}}"
            self.problems.add(entry.key_place, f"`{key}` belongs under `{block}:`", advice)
        return node.holding((key, entry) for key, entry in node.entries() if key not in misplaced)

    def _ranges(self, name: str, node: Node, every: list[Conditions]) -> dict[str, Range | Trend]:
        ranges = {path: uncertain for conditions in every for path, uncertain in conditions.ranges.items()}
        if len(ranges) > limits.RANGES:
            message = f"{name} depends on {len(ranges)} ranges, over the limit of {limits.RANGES}"
            self.problems.add(node.key_place, message, "fix the narrowest")
        return dict(sorted(ranges.items()))

    def _diagnostics(self, name: str, node: Node, profile: Profile, every: list[Conditions]) -> Diagnostics:
        """Return a service's first warnings and notes. `every` has the conditions in each scenario, the base first."""
        found, base, at_medians = Diagnostics(), every[0], self.conditions.at_medians
        found.add(hidden_changes("--set", self.document.overridden, self.conditions, service=name, conditions=base))
        blocks = [(parent, key) for parent in (self.root, node) for key in ("policy", "growth")]
        for parent, key in [*blocks, *((reader.node, "policy") for reader in self.scenarios)]:
            if parent.has(key) and parent.at(key).value is None:
                place = parent.at(key).key_place
                found.note("empty-block", f"`{key}:` at {place} is empty, so it is read as if it weren't there")
        for term in with_sources(base.terms.values()):
            if isinstance(term, Clamped) and term.is_capped(at_medians):
                found.note("capped", f"{term.name} is capped at {term.show(at_medians.get(term), 6)}")
        if idle := check_deadlines(profile, every, node.at("inputs"), self.problems):
            # A deadline for the whole workload is bound to reach some services that have no clients.
            roots = [self.root, *(scenario.reader.root for scenario in self.scenarios)]
            is_own = any(root.at("services", name, "policy").has("reconnect_within") for root in roots)
            (found.warn if is_own else found.note)(idle.code, idle.message)
        if (history := self.histories.of.get(name)) and self.spec and self.spec.start not in (None, history.end[:7]):
            found.note("start", f"month 0 is {history.end[:7]}, where the history ends, and not `start`")
        return found

    def _profile_of(self, service: str) -> Profile | None:
        return self.fixed_profile or self.document.profile_of(service, self.library, self.problems)

    def _proposed(
        self, node: Node, profile: Profile, machines: dict[str, Machines]
    ) -> dict[str, Proposal | ResourceReference]:
        proposed = {}
        for role, entry in role_entries(node, "proposed", profile, self.problems):
            if proposal := read_entry(entry, role, machines.get(role.name), self.context):
                proposed[role.name] = proposal
        return proposed

    def _check_codes(self, accepted: list[str], node: Node, profile: Profile) -> None:
        codes = [*ACCEPTABLE, *(warning.code for role in profile.roles.values() for warning in role.warnings)]
        for index, code in enumerate(accepted):
            if code not in codes:
                self.problems.add(node.at(index).place, unknown("warning code", code, codes))


def _management_of(service: Service) -> Iterator[ManagementNodes]:
    """Yield each set of management nodes that a service needs."""
    has_standby = False
    for role, scenario in product(service.profile.roles.values(), service.scenarios):
        model = failure_model_of(role, scenario.conditions.policy)
        nodes = max(model.nodes_leaving(1), model.min_nodes, service.pins.get(role.name, NO_PIN).nodes or 0)
        has_standby |= model.ha == "active-standby" and nodes > 1
    for management in service.profile.management:
        nodes_in_a_site = management.nodes_for(service.base.inputs, has_sites=bool(service.sites))
        if nodes_in_a_site.nodes > 0 and (has_standby or not management.for_standby):
            yield nodes_in_a_site


def _sharing_management(services: Mapping[str, Service]) -> dict[str, Service]:
    """Return the services with each set of management nodes counted for only one: the first on a pool, if any is."""
    holders: dict[ManagementNodes, str] = {}
    for service in sorted(services.values(), key=lambda service: not service.pool):
        holders = {**service.management, **holders}
    return {
        name: service._replace(management={nodes: holders[nodes] for nodes in service.management})
        for name, service in services.items()
    }


def read_pin(node: Node, role: Role, *, policy: Policy, machines: Machines | None, context: Context) -> Pin:
    catalogues, problems = context.catalogues, context.problems
    if not (spec := problems.validate(PinSpec, node, role.name)):
        return Pin()
    if spec.nodes and (fault := failure_model_of(role, policy).pin_fault(role.name, spec.nodes)):
        problems.add(node.at("nodes").place, fault.about("nodes"))
    has_whole_sizes = not role.shapes.any_vcpu and all(isinstance(vcpu, int) for vcpu in role.measured_vcpus)
    if has_whole_sizes and not isinstance(spec.vcpu, int | None):
        problems.add(
            node.at("vcpu").place, f"vcpu: {node.at('vcpu').value} is fractional", "pin a whole number of vCPU"
        )
    machine = catalogues.read_machine(node, machines, problems, vcpu=spec.vcpu, memory=spec.memory)
    return Pin(nodes=spec.nodes, vcpu=spec.vcpu, memory=spec.memory, machine=machine)


def check_copies(profile: Profile, conditions: Iterable[Conditions], inputs: Node, problems: Problems) -> None:
    """Report a store that has fewer copies than it needs, and so takes no writes even with nothing down."""
    for copies, condition in product(filter(None, (role.copies for role in profile.roles.values())), conditions):
        number, needed = (formula.number(Scope(condition.inputs)) for formula in copies)
        if number < needed:
            given = (inputs.at(input.name) for input in dependencies(copies) if inputs.has(input.name))
            amounts = [display.digits(amount) for amount in (number, needed)]
            cause = f"{copies.number.text} is {amounts[0]}, which is under {copies.needed.text}, at {amounts[1]}"
            problems.add(next(given, inputs).key_place, cause, "raise the first, or lower the second")
            return


def check_deadlines(
    profile: Profile, conditions: Iterable[Conditions], inputs: Node, problems: Problems
) -> Diagnostic | None:
    """Check the deadlines for reconnects in all a service's scenarios.

    Clients that lack an input are a fault. With no clients, it returns a warning.
    """
    kinds = [clients for role in profile.roles.values() for clients in role.clients if clients.returns_as]
    with_deadline = [condition for condition in conditions if condition.policy.reconnect_within]
    for condition in with_deadline:
        for clients in kinds:
            name = clients.counted_by.name
            if condition.inputs.get(name) and (lacking := clients.lacking(condition.inputs)):
                message = f"{' and '.join(lacking)} is required with {name} and reconnect_within"
                problems.add(inputs.at(name).key_place, message, "add it")
    counted_by = [clients.counted_by.name for role in profile.roles.values() for clients in role.clients]
    if not with_deadline or any(condition.inputs.get(name) for condition in with_deadline for name in counted_by):
        return None
    names = " or ".join(dict.fromkeys(clients.counted_by.name for clients in kinds))
    cause = f"it has no {names}; give them, or" if kinds else f"the profile {profile.name} has no clients;"
    return Diagnostic(
        NO_EFFECT, f"reconnect_within does nothing here, since {cause} set it to `none` in this service's policy"
    )
