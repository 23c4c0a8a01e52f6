"""Fleets that someone means to run, for `check` and `forecast` to judge."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from sizer.errors import BadValue, Diagnostic, Place
from sizer.formula.scope import Value
from sizer.model.failure import OnHost, Placement
from sizer.model.fleet import Autoscaler, Compute, Fleet, Machine, Resources
from sizer.model.policy import HighAvailability, MayChange
from sizer.model.settings import ConfiguredMemory, ShownSetting, UnseenSetting
from sizer.quantity.units import GB, Number, divide_up


class Rollout(NamedTuple):
    """How a fleet's nodes are replaced.

    A new version takes down so many `pods`, or such a `share` of them if that is more, as `setting` says. `autoscaler`
    is that of a fleet which is counted at its ceiling, and so may run fewer nodes than that.
    """

    setting: str
    pods: int = 0
    share: Number = 0
    autoscaler: Autoscaler | None = None

    def nodes_left(self, nodes: int) -> int:
        return max(0, nodes - max(self.pods, math.floor(self.share * nodes)))


class LeastRequest(NamedTuple):
    """The least that a plan may request. It holds `unless` the policy's `may_change` has that value."""

    compute: Compute
    amount: Number
    reason: str
    unless: MayChange | None = None


class AutoscaledRange(NamedTuple):
    """An autoscaler's minimum and maximum. Unless it is judged as one, a fleet counts the first or else its ceiling."""

    least: int
    most: int
    counts_ceiling: bool = False


class AllowedChanges(NamedTuple):
    """What today's objects allow a plan to change.

    `why_count_stays` is None if its count may change. `fewest_in_budget` is the least count at which a disruption
    budget still lets a pod go. `memory_target` is its autoscaler's. One that `lacks_cpu_target` follows
    something else, such as a queue.
    """

    floors: Sequence[LeastRequest] = ()
    most_vcpu: Number | None = None
    whole_vcpu: bool = False
    why_count_stays: str | None = None
    fewest_in_budget: int = 0
    is_stateful: bool = False
    least_disk: Number = 0  # the largest of its nodes' disks, where they differ
    memory_target: Number | None = None
    autoscaled: AutoscaledRange | None = None
    can_autoscale: bool = True
    lacks_cpu_target: bool = False


class Proposal(NamedTuple):
    """One role's fleet. `deployed` has the inputs that its own settings fix, and `address` is its resource.

    Where it doesn't give its `placement` or its `ha`, the policy's are taken. `settings` and `unseen` are by input. A
    fleet must pass with those settings, and also with any value that the workload states for their inputs.
    """

    fleet: Fleet
    deployed: Mapping[str, Value]
    place: Place
    address: str | None = None
    placement: Placement | None = None
    ha: HighAvailability | None = None
    zones_are_stated: bool = False  # `placement` is only the best that its file leaves possible
    rollout: Rollout | None = None
    allowed: AllowedChanges = AllowedChanges()
    may_share_hosts: bool = False  # its nodes run on hosts, and nothing shows that each has its own
    on_hosts: Sequence[OnHost] = ()  # where its pods really run
    ignores_autoscaler: bool = False  # it has one, which `policy.autoscale` would have judged
    container_limits: Mapping[Compute, Number] = {}
    settings: Mapping[str, ShownSetting] = {}
    unseen: Mapping[str, UnseenSetting] = {}
    configured_memory: ConfiguredMemory | None = None
    also_serves: Sequence[str] = ()  # the service's other roles that run on the same nodes
    counted_in: str | None = None  # the first of those, in whose fleet the nodes are counted, if this one is later
    written_size: Resources | None = None  # of a node, where its settings keep some of that from carrying load

    @property
    def largest_disk(self) -> Number:
        """The largest disk that any of its nodes is known to have, rounded up to whole GB."""
        return divide_up(max(self.fleet.disk or 0, self.allowed.least_disk), GB) * GB

    @property
    def is_parked(self) -> bool:
        return not (self.fleet.nodes or self.allowed.autoscaled)


class Stated(NamedTuple):
    """What a workload states beside an address. It fills in what the file can't show, and never overrules the file."""

    nodes: int | None
    machine: Machine | None
    vcpu: Number | None
    memory: Number | None
    disk: Number | None
    zones: Placement | None
    ha: HighAvailability | None
    autoscaler: Autoscaler | None

    @property
    def has_size(self) -> bool:
        return bool(self.machine or (self.vcpu and self.memory))


# The key under `proposed:` that holds an address, which tells the kind of file that has it.
AddressKey = Literal["kubernetes", "terraform"]


class ResourceReference(NamedTuple):
    """A workload's reference to a fleet in another file. `attributes` and `settings` are the user's own paths.

    The nodes at its `addresses` add up. Where each site has its own, `by_site` has those, and `site` is the one that
    this reference is now for.
    """

    key: AddressKey
    addresses: tuple[str, ...]
    place: Place
    at_ceiling: bool
    container: str | None
    stated: Stated
    attributes: Mapping[str, str] = {}
    settings: Mapping[str, str] = {}
    helm: Mapping[str, tuple[str, ...]] = {}  # where a chart's values have its replicas, resources and autoscaling
    by_site: Mapping[str, tuple[str, ...]] = {}
    site: str | None = None

    @property
    def address(self) -> str:
        return " + ".join(self.addresses)

    def at_site(self, site: str | None) -> "ResourceReference":
        return self._replace(addresses=self.by_site[site], site=site) if site and self.by_site else self

    def not_given(self) -> BadValue:
        """Return the fault of a role or a pool for which no such file is given.

        It names neither, so that a report can give it once for all of them.
        """
        if self.key == "kubernetes":
            return BadValue("a fleet is proposed as a Kubernetes object", "pass --against with its rendered manifest")
        advice = "pass --against with the output of `terraform show -json`"
        return BadValue("a fleet is proposed as a Terraform resource", advice)


class ServiceProposal(NamedTuple):
    """What is proposed for one service, and what its reader has to say."""

    roles: Mapping[str, Proposal]
    warnings: Sequence[Diagnostic] = ()
    notes: Sequence[Diagnostic] = ()
