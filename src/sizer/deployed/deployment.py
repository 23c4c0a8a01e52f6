"""What is deployed, as one value. The code that plans and checks reads nothing else of the files."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sizer.deployed.pairing import Claims, Pairing, ServiceReading, claims_on
from sizer.deployed.source import Source
from sizer.errors import Place, unknown
from sizer.model.pool import DeployedPool, Overhead
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import Hosting, Service, Workload
from sizer.reading.validation import Problems

if TYPE_CHECKING:
    from sizer.deployed.mappings.group import Group

RoleName = tuple[str, str]  # a service's name, and its role's


class Deployment(NamedTuple):
    """What a workload runs today, or is proposed to run.

    A pool depends on all that runs on it, so a workload with pools has `proposals` for services not `asked_about` too.
    """

    workload: Workload
    asked_about: Sequence[str]
    proposals: Mapping[str, ServiceProposal]  # each service's fleets
    objects: "Mapping[RoleName, Sequence[Group]]"  # the resources that make up each role's fleet
    sources: Sequence[Source]  # the files, which a patch is made for
    claims: Claims
    pools: Mapping[str, DeployedPool] = {}
    pool_of: Mapping[str, str | None] = {}  # each service's pool
    overheads: Mapping[RoleName, Overhead] = {}

    def running(self, service: Service) -> Service:
        """Return the service with today's fleets, on its pool and today's hosts."""
        if pool := self.pool_of.get(service.name):
            fleet = self.pools[pool].hosts
            hosts = fleet.hosts if fleet else None
            service = service._replace(hosting=Hosting(hosts, today=hosts))
        return service._replace(pool=pool).running(self.proposals[service.name])

    def overhead(self, service: str, role: str) -> Overhead:
        return self.overheads.get((service, role), Overhead())

    @property
    def manifests(self) -> list[Source]:
        return [source for source in self.sources if source.key == "kubernetes"]

    def read_from(self, sources: Sequence[Source], names: Collection[str]) -> "Deployment":
        """Return these services, and any pools, as other sources have them."""
        services = [service for name, service in self.workload.services.items() if name in names]
        claims = claims_on(sources, [self.workload])
        return _deployment(self.workload, sources, claims, _read_services(self.workload, sources, claims, services))

    @property
    def uncovered(self) -> list[str]:
        """The addresses of the files' workloads that no role of any workload counts."""
        return [address for source in self.sources for address in source.uncovered(self.claims.keys())]


def read_deployments(
    workloads: Sequence[Workload], against: Sequence[str], only: Collection[str] = (), *, is_gate: bool = False
) -> list[Deployment]:
    """Read what is deployed for `only` some services, or for all. A workload that has none of them is left out.

    A role that can't be read gets a note. For a gate it is an InputError, as a fault in a file always is.
    """
    problems = Problems()
    known = dict.fromkeys(name for workload in workloads for name in workload.services)
    for name in only:
        if name not in known:
            problems.add(Place("--only"), unknown("service", name, known))
    sources: Sequence[Source] = []
    if against:
        from sizer.deployed.opening import open_sources  # the resource mappings are slow to import

        sources = open_sources(against, known, workloads[0].library, problems)
    claims = claims_on(sources, workloads)
    readings = {}
    for workload in workloads:
        if asked := [service for name, service in workload.services.items() if name in only or not only]:
            readings[workload] = Pairing(workload, sources, claims, only).read(asked, problems, is_gate=is_gate)
    problems.raise_any()
    return [_deployment(workload, sources, claims, asked) for workload, asked in readings.items()]


def _deployment(
    workload: Workload, sources: Sequence[Source], claims: Claims, asked: Mapping[str, ServiceReading]
) -> Deployment:
    readings = dict(asked)
    if workload.pools and (others := [service for name, service in workload.services.items() if name not in asked]):
        readings |= _read_services(workload, sources, claims, others)
    deployment = Deployment(
        workload=workload,
        asked_about=list(asked),
        proposals={name: reading.proposal for name, reading in readings.items()},
        objects={
            (name, role): reading.objects
            for name, service in readings.items()
            for role, reading in service.roles.items()
            if reading.objects
        },
        sources=sources,
        claims=claims,
    )
    if not workload.pools:
        return deployment
    from sizer.deployed.on_pools import read_pools  # it too needs the resource mappings

    pools, pool_of, overheads = read_pools(workload, sources, deployment.objects, claims.keys())
    return deployment._replace(pools=pools, pool_of=pool_of, overheads=overheads)


def _read_services(
    workload: Workload,
    sources: Sequence[Source],
    claims: Claims,
    services: Sequence[Service],
) -> dict[str, ServiceReading]:
    """Read these services alone. A role that can't be read gets a note."""
    problems = Problems()
    readings = Pairing(workload, sources, claims, ()).read(services, problems, is_gate=False)
    problems.raise_any()
    return readings
