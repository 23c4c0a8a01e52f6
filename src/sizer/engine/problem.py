"""The question that the engine answers."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypedDict

from sizer.engine.rules.load import cpu_rule
from sizer.errors import bad_input
from sizer.model.fleet import NO_PIN, Fleet, Machine, Machines, Pin, Shape
from sizer.model.policy import Survive
from sizer.model.proposal import Proposal
from sizer.model.role import Role
from sizer.model.settings import ShownSetting
from sizer.model.terms import Sample
from sizer.model.workload import CpuHistory, ObservedPeak, Scenario, Service
from sizer.quantity.units import Amount, Number, divide_up


class PolicyOverrides(TypedDict, total=False):
    """The keys of a policy that a problem may replace."""

    survive: Survive
    min_nodes: int
    max_utilization: Number
    reconnect_within: None


NOTHING_DOWN: PolicyOverrides = {"survive": Survive.NONE}


class Situation(NamedTuple):
    """One scenario at one peak, with some of the product's settings in place of the workload's inputs."""

    scenario: Scenario
    peak: ObservedPeak | None
    settings: Mapping[str, ShownSetting]


class SizingProblem(NamedTuple):
    """One role of one service in one month. Its fleet must pass in every scenario and at every observed peak."""

    service: Service
    role: Role
    month: int
    confidence: Number
    proposal: Proposal | None = None  # whose zones, `ha` and settings stand in for the workload's
    load_factor: Amount = 1  # which multiplies all the demand
    sample: Sample | None = None  # the one sample to judge, in place of every sample
    overrides: PolicyOverrides = {}  # which replace parts of every scenario's policy
    replanned: frozenset[str] = frozenset()  # the inputs whose settings are planned anew, whatever they are today
    planned_nodes: Mapping[str, Callable[[int], int]] = {}  # in a month, of the roles whose nodes an input counts

    @classmethod
    def of(cls, service: Service, role: Role) -> "SizingProblem":
        return cls(service, role, service.month, service.base.policy.confidence)

    def overriding(self, overrides: PolicyOverrides) -> "SizingProblem":
        return self._replace(overrides=self.overrides | overrides)

    @property
    def node_name(self) -> str:
        return self.service.node_name(self.role)

    @property
    def is_exempt(self) -> bool:
        """Whether the role is sized with nothing down, whatever failure the policy names."""
        return "survive" in self.overrides

    @property
    def as_deployed(self) -> "SizingProblem":
        """The problem in which `check` would judge a fleet of the role, beside the other roles' planned ones.

        It is still exempt if this one is.
        """
        problem = SizingProblem.of(self.service, self.role)._replace(planned_nodes=self.planned_nodes)
        return problem.overriding(NOTHING_DOWN if self.is_exempt else {})

    @property
    def counts_of_nodes(self) -> dict[str, int]:
        """The inputs that count a role's nodes. Each is the larger of today's count and the planned one."""
        today = {role: proposal.fleet.nodes for role, proposal in self.service.today.items()}
        counted = self.service.profile.counted_roles.items()
        planned = {role: in_month(self.month) for role, in_month in self.planned_nodes.items()}
        return {name: max(today.get(role, 0), planned.get(role, 0)) for name, role in counted}

    @property
    def running(self) -> Proposal | None:
        """Today's fleet, with all that its objects say."""
        return self.service.today.get(self.role.name)

    @property
    def busiest_share(self) -> Number | None:
        return self.service.history.busiest_share if self.service.history else None

    @property
    def pin(self) -> Pin:
        return self.service.pins.get(self.role.name, NO_PIN)

    @property
    def machines(self) -> Machines | None:
        return self.service.machines.get(self.role.name)

    @property
    def today(self) -> Fleet | None:
        return self.running.fleet if self.running else None

    @property
    def largest_on_a_host(self) -> tuple[Number, Number] | None:
        return self.service.hosting.largest.get(self.role.name)

    @property
    def max_planned_vcpu(self) -> Number | None:
        """The most vCPU that a plan gives a node, if there is a limit.

        Where nothing shows that a larger node would be used, a plan stays within today's size.
        """
        safe = self.role.shapes.safe_vcpu
        return max(safe, self.today.vcpu) if safe and self.today else None

    @property
    def autoscales(self) -> bool:
        """Whether the policy has an autoscaler judged as one, and the role can have one."""
        return bool(self.service.base.policy.autoscale and cpu_rule(self.role)) and self._shares_its_load

    @property
    def _shares_its_load(self) -> bool:
        """Whether any of its nodes can do any part of its work."""
        role = self.role
        ha = role.ha or (self.proposal and self.proposal.ha) or self.service.base.policy.ha
        return ha == "active-active" and not (role.singleton or role.has_members)

    @property
    def site_share(self) -> Number:
        """The share of the load that each site carries once another is lost."""
        sites = self.service.site_count
        return Fraction(1, sites - 1) if sites > 2 and self._shares_its_load else 1

    @property
    def cpu_history(self) -> CpuHistory | None:
        return self.service.history.cpu_loads.get(self.role.name) if self.service.history else None

    @property
    def ramp(self) -> Number:
        """How far the load can rise while a node starts, as a share of its peak. A site is lost all at once."""
        sites = len(self.service.sites)
        return (
            max(self._own_ramp, Fraction(1, sites)) if sites and self.service.base.policy.autoscale else self._own_ramp
        )

    @property
    def _own_ramp(self) -> Number:
        service, history, autoscale = self.service, self.service.history, self.service.base.policy.autoscale
        if autoscale is None:
            return 0
        if autoscale.ramp is not None:
            return autoscale.ramp
        if not history:
            cause, advice = f"{service.name} has no `observe`", "add that"
        elif not self.cpu_history:
            cause, advice = f"the history has no CPU load for {self.role.name}", "run `sizer observe` again"
        elif (ramp := self.cpu_history.ramps.get(divide_up(autoscale.startup, history.step))) is not None:
            return ramp
        elif self.cpu_history.ramps:
            cause, advice = "it was observed for another `startup`", "run `sizer observe` again"
        else:
            cause, advice = "the history's step is too long to show one", "observe it in steps of a few minutes"
        raise bad_input(service.place, f"the ramp can't be observed, since {cause}", f"{advice}, or write `ramp: 10%`")

    @property
    def only_grows(self) -> bool:
        """Whether a later month is sure to need no less. In some samples of a range of growth, the load falls."""
        return self.role.only_grows and not any(scenario.conditions.growth.range for scenario in self.service.scenarios)

    @property
    def configured_as(self) -> Proposal | None:
        """The proposal whose settings and limits the fleet has."""
        return self.proposal or self.running

    @property
    def fixed_memory_limit(self) -> Number | None:
        """The memory limit, if a heap is a share of it. No patch raises it, unless a pod was killed at it."""
        proposal, history = self.configured_as, self.service.history
        if not (proposal and proposal.configured_memory and proposal.configured_memory.is_share):
            return None
        return None if history and history.kill else proposal.container_limits.get("memory")

    @property
    def settings(self) -> Mapping[str, ShownSetting]:
        """The product's settings, by input, that the fleet runs with."""
        shown = self.configured_as.settings if self.configured_as else {}
        return {name: setting for name, setting in shown.items() if name not in self.replanned}

    def situations(self) -> list[Situation]:
        """Return each scenario at each of its peaks, with the product's settings.

        Where the workload states another value than a setting has, each is a situation of its own.
        """
        found, shown = [], self.settings
        unobserved: Sequence[ObservedPeak | None] = [None]
        for scenario in self.service.scenarios:
            stated, variants = scenario.conditions, [shown]
            agreeing = {
                name: setting
                for name, setting in shown.items()
                if name not in stated.terms and stated.inputs.get(name, setting.value) == setting.value
            }
            if len(agreeing) < len(shown):
                variants.append(agreeing)
            found += [Situation(scenario, peak, each) for peak in stated.peaks or unobserved for each in variants]
        return found

    def machines_of(self, node: Shape | Fleet) -> Sequence[Machine]:
        """The machines that a node may be. A proposal in vCPU and memory may be any allowed one of that size."""
        if node.machine:
            return node.machine.parts or [node.machine]
        if not (self.proposal and self.machines):
            return []
        sized = (
            machine for machine in self.machines.allowed if (machine.vcpu, machine.memory) == (node.vcpu, node.memory)
        )
        return [machine for machine in sized if machine.runs(self.service.profile.architectures)]

    def link_of(self, node: Shape | Fleet) -> Number | None:
        """The speed of its slowest machine's NIC. None stands for the profile's default, as an unknown speed does."""
        if not (machines := self.machines_of(node)):
            return None
        slowest = min((machine.link for machine in machines if machine.link), default=None)
        if slowest is None or all(machine.link for machine in machines):
            return slowest
        defaults = [input.default for input in self.service.profile.inputs.values() if input.is_link_speed]
        return slowest if all(isinstance(default, Number) and slowest < default for default in defaults) else None
