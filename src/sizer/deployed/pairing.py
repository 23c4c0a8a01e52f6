"""Pairing each role with what is proposed for it. Whatever would let a gate pass by accident is refused."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from sizer.codes import AS_DEPLOYED, NOT_IN_PLAN, PROPOSAL_UNREAD, SHARED_RESOURCE
from sizer.deployed.sizes import SizesFile
from sizer.deployed.source import RoleReading, Source
from sizer.engine.problem import SizingProblem
from sizer.errors import BadValue, Diagnostic, Place, Problem
from sizer.model.proposal import Proposal, ResourceReference, ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import Service, Workload
from sizer.reading.catalogues import Catalogues, Context
from sizer.reading.validation import Problems


class Claim(NamedTuple):
    """A role that counts some resource as part of its fleet."""

    workload: Workload
    service: str
    role: str
    site: str | None = None  # where each site has its own address

    @classmethod
    def of(cls, workload: Workload, service: Service, role: str) -> "Claim":
        return cls(workload, service.name, role, getattr(service.proposed.get(role), "site", None))


Claims = Mapping[Hashable, Sequence[Claim]]


def claims_on(sources: Sequence[Source], workloads: Sequence[Workload]) -> Claims:
    """Return the roles that count each resource. It covers every service, so that narrowing a check hides nothing."""
    claims: dict[Hashable, dict[Claim, None]] = defaultdict(dict)
    with_addresses = [source for source in sources if source.key]
    for workload in workloads:
        services = [
            service.at_site(site) for service, site in product(workload.services.values(), workload.sites_to_read)
        ]
        for service, source in product(services, with_addresses):
            for role in service.proposed:
                for resource in source.counted(service, role):
                    claims[resource][Claim.of(workload, service, role)] = None
    return {resource: list(own) for resource, own in claims.items()}


class ServiceReading(NamedTuple):
    """What was read for one service, and for each of its roles."""

    proposal: ServiceProposal
    roles: Mapping[str, RoleReading]


class Pairing:
    """Reads a workload's services from its own `proposed:` blocks and from the sources.

    A file of sizes replaces the workload's own blocks. With `only`, no other service is judged.
    """

    def __init__(self, workload: Workload, sources: Sequence[Source], claims: Claims, only: Collection[str]) -> None:
        self.workload, self.sources, self.claims, self.only = workload, sources, claims, only
        self.file_names = " or ".join(source.name for source in sources)
        self.keys = [source.key for source in sources if source.key]

    def read(self, services: Sequence[Service], problems: Problems, *, is_gate: bool) -> dict[str, ServiceReading]:
        """Read these services. A fault in a file goes to `problems`, and any other becomes a note on its service.

        For a gate, every fault goes to `problems`, and so does a workload in which nothing is proposed.
        """
        faults_before, catalogues = len(problems), Catalogues(self.workload.library)
        for source in self.sources:
            if isinstance(source, SizesFile):
                for service in services:
                    source.check_roles(service, problems)
        unused = list(self._unused_files(services))
        faults, readings = unused.copy(), {}
        for service in services:
            context = Context(catalogues, Problems())
            readings[service.name] = self._service(service, context, unused)
            faults += context.problems
        file_names = {source.name for source in self.sources}
        for fault in faults:
            if is_gate or fault.place.file in file_names:
                problems.add(*fault)
        has_a_fleet = any(reading.proposal.roles for reading in readings.values())
        if is_gate and len(problems) == faults_before and not has_a_fleet:
            problems.add(*self._nothing_proposed())
        return readings

    def _nothing_proposed(self) -> Problem:
        advice = "add `proposed:` to a service, or pass --against"
        if self.sources:
            advice = f"no role of it is in {self.file_names}"
        return Problem(Place(self.workload.path), "nothing is proposed, so there is nothing to check", advice)

    def _unused_files(self, services: Sequence[Service]) -> Iterator[Problem]:
        """The fault of plans or manifests to which no role and no pool refers."""
        if not self.keys or len(self.keys) < len(self.sources):
            return
        for pool in (pool.proposed for pool in self.workload.pools.values() if pool.proposed):
            if "kubernetes" in self.keys or (pool.resource and pool.resource.key in self.keys):
                return
        if all(isinstance(entry, Proposal) for service in services for entry in service.proposed.values()):
            advice = f"write `proposed: {{ROLE: {{{self.keys[0]}: ADDRESS}}}}`"
            yield Problem(Place(self.workload.path), f"nothing proposed refers to {self.file_names}", advice)

    def _service(self, service: Service, context: Context, workloads_faults: Sequence[Problem]) -> ServiceReading:
        roles = service.profile.roles.values() if service.proposed or self.sources else ()
        readings = {role.name: _under_policy(self._role(service, role, context), service, role) for role in roles}
        warnings = [warning for source in self.sources for warning in source.warnings]
        notes = [Diagnostic(PROPOSAL_UNREAD, fault.message) for fault in (*workloads_faults, *context.problems)]
        for reading in readings.values():
            warnings += reading.warnings
            notes += reading.notes
        fleets = {name: reading.proposal for name, reading in readings.items() if reading.proposal}
        return ServiceReading(ServiceProposal(fleets, warnings, notes), readings)

    def _role(self, service: Service, role: Role, context: Context) -> RoleReading:
        entry = service.proposed.get(role.name)
        holders = [source for source in self.sources if source.counted(service, role.name)]
        if len(holders) > 1:
            where = " and ".join(source.name for source in holders)
            message = f"{service.name}.{role.name} is in both {where}"
            context.problems.add(entry.place if entry else service.place, message, "pass only one of them")
            return RoleReading()
        if holders:
            return self._from_source(holders[0], service, role, context)
        is_replaced_by_sizes = self.sources and not self.keys
        if entry is None or is_replaced_by_sizes:
            return RoleReading()
        if isinstance(entry, ResourceReference):
            context.problems.add(entry.place, self._why_absent(entry))
            return RoleReading()
        message = f"{role.name} is judged as the workload proposes it, not from {self.file_names}"
        return RoleReading(entry, notes=[Diagnostic(NOT_IN_PLAN, message)] if self.keys else [])

    def _from_source(self, source: Source, service: Service, role: Role, context: Context) -> RoleReading:
        reading = source.read(service, role, context)
        warnings = list(reading.warnings)
        resources = source.counted(service, role.name)
        together = _roles_of_one_store(source, service, role)
        if reading.proposal and together[1:]:
            others = [name for name in together if name != role.name]
            counted_in = None if together[0] == role.name else together[0]
            reading = reading._replace(proposal=reading.proposal._replace(also_serves=others, counted_in=counted_in))
        if rival := self._rival(Claim.of(self.workload, service, role.name), resources, together):
            address = getattr(service.proposed[role.name], "address", "it")
            where = f" in {rival.site}" if rival.site else ""
            message = (
                f"{rival.service}.{rival.role}{where} counts {address} too, and each is judged as if it had all of it"
            )
            warnings.append(Diagnostic(SHARED_RESOURCE, message))
        return reading._replace(
            warnings=[warning._replace(role=role.name) for warning in warnings],
            notes=[note._replace(role=role.name) for note in reading.notes],
        )

    def _rival(self, this: Claim, resources: Sequence[Hashable], together: Collection[str]) -> Claim | None:
        """Return another role that counts one of these resources. Of two that are judged, only the later has one."""
        partners = [this._replace(role=role) for role in together if role != this.role]
        for resource in resources:
            claims = [claim for claim in self.claims.get(resource, []) if claim not in partners]
            earlier = claims[: claims.index(this)] if this in claims else []
            unjudged = [claim for claim in claims if self.only and claim.service not in self.only]
            if rivals := earlier or unjudged:
                return rivals[-1]
        return None

    def _why_absent(self, reference: ResourceReference) -> BadValue:
        faults = [source.why_absent(reference.addresses[0]) for source in self.sources if source.key == reference.key]
        if not faults:
            return reference.not_given()
        return BadValue(". ".join(fault.cause for fault in faults), max((fault.advice for fault in faults), key=len))


def _roles_of_one_store(source: Source, service: Service, role: Role) -> list[str]:
    """Return the roles of a store that have just the same resources as this one, itself included."""
    if not (source.key and role.is_a_store):
        return []
    own, roles = source.counted(service, role.name), service.profile.roles
    return [name for name, other in roles.items() if other.is_a_store and source.counted(service, name) == own]


def _under_policy(reading: RoleReading, service: Service, role: Role) -> RoleReading:
    """Return the reading with its autoscaler counted as its minimum, unless the policy judges it as an autoscaler."""
    proposal = reading.proposal
    if not (proposal and proposal.fleet.autoscaler):
        return reading
    if SizingProblem.of(service, role)._replace(proposal=proposal).autoscales:
        return reading
    has_policy = bool(service.base.policy.autoscale)
    cause = "it can't be autoscaled on CPU" if has_policy else "there is no `policy.autoscale`"
    note = Diagnostic(AS_DEPLOYED, f"only the autoscaler's minimum counts, since {cause}", role=role.name)
    fixed = proposal._replace(fleet=proposal.fleet.at_minimum.fixed, ignores_autoscaler=not has_policy)
    return reading._replace(proposal=fixed, notes=[*reading.notes, note])
