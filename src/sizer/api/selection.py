"""The steps that `plan`, `check` and `forecast` share: select services, read what they run, and take each in turn."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from sizer.deployed.deployment import Deployment, RoleName, read_deployments
from sizer.errors import ErrorCollector
from sizer.model.workload import Service, Workload
from sizer.progress import Track
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.roles.summaries import blaming

T = TypeVar("T")


class Selection(NamedTuple):
    """One workload's services for a month and a scenario, each with what it runs today.

    `services` has those that were asked about, and any that share a workload with pools. It `is_whole` unless a
    scenario was chosen.
    """

    deployment: Deployment
    services: Mapping[str, Service]
    is_whole: bool

    @property
    def asked_about(self) -> dict[str, Service]:
        return {name: self.services[name] for name in self.deployment.asked_about}

    @property
    def by_site(self) -> "dict[str | None, Selection]":
        """The selection as each site runs it. It is itself alone, of no site, unless each has its own addresses."""
        sites = self.deployment.by_site.items()
        return {
            site: Selection(own, {name: own.running(service) for name, service in self.services.items()}, self.is_whole)
            for site, own in sites
        } or {None: self}

    def keeping(self, reasons: Mapping[RoleName, str]) -> "Selection":
        """Return the selection with these roles to be kept as they are, each for its reason."""
        services = dict(self.services)
        for (name, role), reason in reasons.items():
            services[name] = services[name]._replace(kept={**services[name].kept, role: reason})
        return self._replace(services=services)

    def for_each_service(self, work: Callable[[Service], T], track: Track, label: str) -> dict[str, T]:
        """Do the work for each service that was asked about. Raise the errors of them all together."""
        results, errors = {}, ErrorCollector()
        for name, service in track(self.asked_about.items(), label):
            with errors.gathering(), blaming(service):
                results[name] = work(service)
        errors.raise_any()
        return results


def select(
    workloads: Sequence[Workload],
    *,
    against: FilePath | Iterable[FilePath] | None,
    only: Collection[str],
    month: int | None,
    scenario: str | None,
    is_gate: bool = False,
) -> list[Selection]:
    """Return a selection for each workload that has a service to ask about. For a gate, every proposal must be read."""
    services = {workload: workload.select(month, scenario) for workload in workloads}
    names = [only] if isinstance(only, str) else only
    selections = []
    for deployment in read_deployments(workloads, files.paths(against), names, is_gate=is_gate):
        own = services[deployment.workload]
        running = {name: deployment.running(service) for name, service in own.items() if name in deployment.proposals}
        selections.append(Selection(deployment, running, is_whole=scenario is None))
    return selections
