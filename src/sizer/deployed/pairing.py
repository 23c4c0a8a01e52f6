"""Pairing each service with what is proposed for it. Whatever would let a gate pass by accident is refused."""

import copy
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import product
from typing import NamedTuple

from sizer.codes import AS_DEPLOYED, NOT_IN_PLAN, PROPOSAL_UNREAD, SHARED_RESOURCE
from sizer.deployed import open_file
from sizer.deployed.source import Reader, Sources
from sizer.engine.problem import SizingProblem
from sizer.errors import BadValue, Diagnostic, Place, Problem, unknown
from sizer.model.proposal import Proposal, ResourceReference, ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import Service, Workload
from sizer.reading.catalogues import Catalogues, Context
from sizer.reading.validation import Problems


class Paired(NamedTuple):
    """A workload, and the proposal for each of its services that is to be judged."""

    workload: Workload
    proposals: dict[str, ServiceProposal]


class _Counter(NamedTuple):
    """A role that counts some resource."""

    workload: Workload
    service: str
    role: str


class Proposals:
    """The workloads' own `proposed:` blocks, and the files given to `--against`.

    A file of sizes has no `KEY`, and replaces the workload's own blocks.
    """

    def __init__(self, workloads: Sequence[Workload], against: Sequence[str], only: Collection[str] = ()) -> None:
        self.workloads, self.only, self.problems = workloads, only, Problems()
        known = dict.fromkeys(name for workload in workloads for name in workload.services)
        for name in only:
            if name not in known:
                self.problems.add(Place("--only"), unknown("service", name, known))
        self.readers = readers = [open_file(path, known, self.problems) for path in dict.fromkeys(against)]
        for reader in readers:
            reader.prepare(Sources(readers, workloads[0].library))
        self.names = " or ".join(reader.name for reader in readers)
        self.keys = [reader.KEY for reader in readers if reader.KEY]
        # Over every service, judged or not, so that narrowing a check hides nothing.
        self.counters: dict[Hashable, list[_Counter]] = defaultdict(list)
        services = [(workload, service) for workload in workloads for service in workload.services.values()]
        for (workload, service), reader in product(services, [reader for reader in readers if reader.KEY]):
            for role in service.proposed:
                for resource in reader.counted(service, role):
                    self.counters[resource].append(_Counter(workload, service.name, role))

    def with_readers(self, readers: Sequence[Reader], only: Collection[str]) -> "Proposals":
        """The same for some of its services, with other versions of its files."""
        other = copy.copy(self)
        other.readers, other.only, other.problems = list(readers), only, Problems()
        return other

    def required(self) -> list[Paired]:
        """For a gate: each workload must have some proposal, and every one must be read."""
        paired = []
        for workload in filter(self._services, self.workloads):
            faults_before = len(self.problems)
            proposals, faults = self._read(workload)
            for fault in faults:
                self.problems.add(*fault)
            if len(self.problems) == faults_before and not any(proposed.roles for proposed in proposals.values()):
                advice = "add `proposed:` to a service, or pass --against"
                advice = f"no role of it is in {self.names}" if self.readers else advice
                self.problems.add(Place(workload.path), "nothing is proposed, so there is nothing to check", advice)
            paired.append(Paired(workload, proposals))
        self.problems.raise_any()
        return paired

    def readable(self, workload: Workload) -> dict[str, ServiceProposal]:
        """A resource that can't be read gets a note. Only a fault of a file itself is an error."""
        proposals, faults = self._read(workload)
        for fault in faults:
            if any(fault.place.file == reader.name for reader in self.readers):
                self.problems.add(*fault)
        self.problems.raise_any()
        return proposals

    def uncovered(self) -> list[str]:
        return [address for reader in self.readers for address in reader.uncovered(self.counters.keys())]

    def _services(self, workload: Workload) -> list[Service]:
        return [service for service in workload.services.values() if not self.only or service.name in self.only]

    def _read(self, workload: Workload) -> tuple[dict[str, ServiceProposal], list[Problem]]:
        """Each fault is a note on its service too."""
        services, catalogues = self._services(workload), Catalogues(workload.library)
        of_all = self._unused_files(workload, services)
        of_files = [warning for reader in self.readers for warning in reader.warnings]
        proposals, faults = {}, of_all.copy()
        for service in services:
            for reader in self.readers:
                reader.check_roles(service, self.problems)
            context = Context(catalogues, Problems())
            roles = service.profile.roles.values() if service.proposed or self.readers else ()
            parts = [_under_policy(self._role(workload, service, role, context), service, role) for role in roles]
            unread = [Diagnostic(PROPOSAL_UNREAD, fault.message) for fault in (*of_all, *context.problems)]
            proposals[service.name] = ServiceProposal(
                roles={name: proposal for part in parts for name, proposal in part.roles.items()},
                warnings=[*of_files, *(warning for part in parts for warning in part.warnings)],
                notes=[*unread, *(note for part in parts for note in part.notes)],
            )
            faults += context.problems
        return proposals, faults

    def _unused_files(self, workload: Workload, services: list[Service]) -> list[Problem]:
        entries = (entry for service in services for entry in service.proposed.values())
        pools = [pool.proposed for pool in workload.pools.values() if pool.proposed]
        has_hosts = any(
            "kubernetes" in self.keys or (pool.resource and pool.resource.key in self.keys) for pool in pools
        )
        has_addresses = self.keys and len(self.keys) == len(self.readers)
        if has_hosts or not (has_addresses and all(isinstance(entry, Proposal) for entry in entries)):
            return []
        advice = f"write `proposed: {{ROLE: {{{self.keys[0]}: ADDRESS}}}}`"
        return [Problem(Place(workload.path), f"nothing proposed refers to {self.names}", advice)]

    def _role(self, workload: Workload, service: Service, role: Role, context: Context) -> ServiceProposal:
        entry = service.proposed.get(role.name)
        holders = [reader for reader in self.readers if reader.counted(service, role.name)]
        if len(holders) > 1:
            where = " and ".join(reader.name for reader in holders)
            message = f"{service.name}.{role.name} is in both {where}"
            context.problems.add(entry.place if entry else service.place, message, "pass only one of them")
        elif holders:
            read = holders[0].read(service, role, context)
            shared = self._shared(_Counter(workload, service.name, role.name), holders[0].counted(service, role.name))
            return read._replace(warnings=[*read.warnings, *(warning._replace(role=role.name) for warning in shared)])
        elif entry is None or (self.readers and not self.keys):
            pass
        elif isinstance(entry, Proposal):
            message = f"{role.name} is judged as the workload proposes it, not from {self.names}"
            return ServiceProposal({role.name: entry}, notes=[Diagnostic(NOT_IN_PLAN, message)] if self.keys else [])
        else:
            context.problems.add(entry.place, self._why_absent(role.name, entry))
        return ServiceProposal({})

    def _why_absent(self, role: str, reference: ResourceReference) -> BadValue:
        faults = [reader.why_absent(reference.address) for reader in self.readers if reference.key == reader.KEY]
        if not faults:
            return reference.not_given(role)
        return BadValue(". ".join(fault.cause for fault in faults), max((fault.advice for fault in faults), key=len))

    def _shared(self, this: _Counter, resources: Sequence[Hashable]) -> list[Diagnostic]:
        """Of two roles that are both judged, the later one says it."""
        for resource in resources:
            counters = self.counters.get(resource, [])
            earlier = counters[: counters.index(this)] if this in counters else []
            unjudged = [counter for counter in counters if self.only and counter.service not in self.only]
            if others := earlier or unjudged:
                other = f"{others[-1].service}.{others[-1].role}"
                address = getattr(this.workload.services[this.service].proposed[this.role], "address", "it")
                message = f"{other} counts {address} too, and each is judged as if it had all of it"
                return [Diagnostic(SHARED_RESOURCE, message)]
        return []


def _under_policy(read: ServiceProposal, service: Service, role: Role) -> ServiceProposal:
    """An autoscaler that the policy doesn't judge as one counts as its minimum."""
    proposal = read.roles.get(role.name)
    problem = proposal and SizingProblem.of(service, role)._replace(proposal=proposal)
    if not (proposal and problem and proposal.fleet.autoscaler) or problem.autoscales:
        return read
    has_policy = bool(service.base.policy.autoscale)
    cause = "it can't be autoscaled on CPU" if has_policy else "there is no `policy.autoscale`"
    note = Diagnostic(AS_DEPLOYED, f"only the autoscaler's minimum counts, since {cause}", role=role.name)
    fixed = proposal._replace(fleet=proposal.fleet.at_minimum.fixed, ignores_autoscaler=not has_policy)
    return read._replace(roles={role.name: fixed}, notes=[*read.notes, note])
