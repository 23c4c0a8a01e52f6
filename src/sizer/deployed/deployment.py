"""What is deployed, as one value. The code that plans and checks reads nothing else of the files."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sizer.deployed.pairing import Claims, Pairing, ServiceReading, claims_on
from sizer.deployed.sites import least_of_sites
from sizer.deployed.source import Source
from sizer.errors import Place, unknown
from sizer.model.pool import DeployedPool, Overhead
from sizer.model.proposal import ServiceProposal
from sizer.model.workload import Hosting, Service, Workload
from sizer.quantity.units import Number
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
    site: str | None = None  # whose addresses were read, where each site has its own
    by_site: "Mapping[str, Deployment]" = {}  # the same of every site; this one then has the least of their fleets

    def running(self, service: Service) -> Service:
        """Return the service with today's fleets, on its pool and today's hosts."""
        if pool := self.pool_of.get(service.name):
            fleet = self.pools[pool].hosts
            hosts = fleet.hosts if fleet else None
            service = service._replace(
                hosting=Hosting(hosts, today=hosts), pool_runs=self.pools[pool].pool.platform.runs_as
            )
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
        readings = _read_services(self.workload, sources, claims, services, self.site)
        return _deployment(self.workload, sources, claims, readings, self.site)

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
    readings: dict[Workload, dict[str | None, dict[str, ServiceReading]]] = defaultdict(dict)
    for workload in workloads:
        for site in workload.sites_to_read:
            if asked := [
                service.at_site(site) for name, service in workload.services.items() if name in only or not only
            ]:
                readings[workload][site] = Pairing(workload, sources, claims, only).read(
                    asked, problems, is_gate=is_gate
                )
    problems.raise_any()
    return [
        _least_of([_deployment(workload, sources, claims, asked, site) for site, asked in by_site.items()])
        for workload, by_site in readings.items()
    ]


def _least_of(sites: Sequence[Deployment]) -> Deployment:
    """Return one deployment that stands for those of all the sites, since a plan gives them all the same fleets."""
    first = sites[0]
    if first.site is None:
        return first

    def room(pool: DeployedPool) -> Number:
        return pool.hosts.weight if pool.hosts else -1

    return first._replace(
        proposals={name: least_of_sites([site.proposals[name] for site in sites]) for name in first.proposals},
        pools={name: min((site.pools[name] for site in sites), key=room) for name in first.pools},
        by_site={str(site.site): site for site in sites},
    )


def _deployment(
    workload: Workload, sources: Sequence[Source], claims: Claims, asked: Mapping[str, ServiceReading], site: str | None
) -> Deployment:
    readings = dict(asked)
    if workload.pools and (others := [service for name, service in workload.services.items() if name not in asked]):
        readings |= _read_services(workload, sources, claims, others, site)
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
        site=site,
    )
    if not workload.pools:
        return deployment
    from sizer.deployed.on_pools import read_pools  # it too needs the resource mappings

    pools, pool_of, overheads = read_pools(workload, sources, deployment.objects, claims.keys(), site)
    return deployment._replace(pools=pools, pool_of=pool_of, overheads=overheads)


def _read_services(
    workload: Workload,
    sources: Sequence[Source],
    claims: Claims,
    services: Sequence[Service],
    site: str | None,
) -> dict[str, ServiceReading]:
    """Read these services alone. A role that can't be read gets a note."""
    problems = Problems()
    readings = Pairing(workload, sources, claims, ()).read(
        [service.at_site(site) for service in services], problems, is_gate=False
    )
    problems.raise_any()
    return readings
