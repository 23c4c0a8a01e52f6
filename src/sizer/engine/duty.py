"""A role's duty: every case that its one fleet must hold."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple, cast

from sizer.engine.batches import Batches
from sizer.engine.cases import Cases, Situation
from sizer.engine.requirements import Requirements, RoleCase
from sizer.engine.rules import KINDS
from sizer.engine.sampling import EVERY_DRAW, Batch, draw_of, likeliest_first
from sizer.errors import bad_input
from sizer.formula.scope import Level
from sizer.model.fleet import Fleet, Shape
from sizer.model.growth import step_at
from sizer.model.inputs import Input
from sizer.model.machine import Machine
from sizer.model.policy import Survive
from sizer.model.proposal import Proposal
from sizer.model.role import Mode, Role
from sizer.model.terms import Draw
from sizer.model.workload import Service
from sizer.quantity.draws import Draws
from sizer.quantity.units import Number


class Outlook(NamedTuple):
    """One role of one service in one month. With a `proposal`, its cases are as that is deployed."""

    cases: Cases
    service: Service
    role: Role
    month: int
    proposal: Proposal | None = None
    draw: Draw | None = None  # the one draw to look at, where the service has ranges
    is_rollout: bool = False

    @property
    def only_grows(self) -> bool:
        """Whether a later month is sure to need no less. In some draws of a range of growth, the load falls."""
        growths = (scenario.conditions[self.service.name].growth for scenario in self.cases.scenarios)
        return self.role.only_grows and not any(growth.range for growth in growths)

    def at(self, month: int) -> "Outlook":
        return self._replace(month=month)

    def as_deployed(self, proposal: Proposal) -> "Outlook":
        return self._replace(proposal=proposal)

    def in_draw(self, number: int) -> "Outlook":
        return self._replace(draw=draw_of(self.service, number))

    def at_step(self, step: int) -> "Outlook":
        """For a service whose trend is all that is uncertain: in one of that trend's futures."""
        return self._replace(draw=dict.fromkeys(self.service.ranges, step))

    def at_medians(self) -> "Outlook":
        return self._replace(draw={})

    def duty(self, times: Number = 1) -> "Duty | None":
        """With demand multiplied by `times`. None when no case has demand for the role, in any draw."""
        role_cases = self._role_cases(times)
        if self.draw is not None or not self.service.needs_draws:
            return Duty(self, role_cases) if role_cases else None
        batches = self.batches(EVERY_DRAW, times)
        if not role_cases and (with_demand := batches.with_demand()):
            role_cases = self.in_draw(likeliest_first(self.service, with_demand)[0])._role_cases(times)
        return Duty(self, role_cases, batches, times) if role_cases else None

    def batches(self, draws: Batch, times: Number | Mapping[int, float]) -> Batches:
        """`times` may differ from draw to draw."""

        def role_case(situation: Situation, batch: Batch) -> RoleCase | None:
            each = cast(Number, Draws(times[number] for number in batch)) if isinstance(times, Mapping) else times
            return self._role_case(situation, each, draw_of(self.service, batch))

        return Batches(self.cases.situations(self.service), draws, role_case)

    def _role_cases(self, times: Number) -> list[RoleCase]:
        situations = self.cases.situations(self.service)
        return [found for situation in situations if (found := self._role_case(situation, times, self.draw))]

    def _role_case(self, situation: Situation, times: Number, draw: Draw | None) -> RoleCase | None:
        case = self.cases.of(self.service, situation, self.month, times=times, draw=draw)
        case = case.as_deployed(self.proposal) if self.proposal else case
        if self.is_rollout and case.policy.survive is Survive.NONE:
            return None
        return RoleCase.if_needed(self.role, case.in_rollout() if self.is_rollout else case)


class Duty:
    """What each case asks of the role's fleet, for any kind of node.

    With ranges, `batches` has every draw, and a fleet must hold in enough of them. `role_cases` are then those of
    the likeliest draw that needs the role.
    """

    def __init__(
        self, outlook: Outlook, role_cases: list[RoleCase], batches: Batches | None = None, times: Number = 1
    ) -> None:
        self.times = times
        self.batches = batches
        self.confidence = outlook.service.base.policy.confidence
        self.outlook = outlook
        self.service = outlook.service
        self.role = outlook.role
        self.role_cases = role_cases
        # No scenario changes the zones, `ha` or what is optimized, so the first speaks for all.
        self.first = role_cases[0]
        self.layout = self.first.on_any_node.failure
        self.optimize = self.first.case.policy.optimize
        self._requirements: dict[tuple[Number, Number | None], list[Requirements]] = {}

    @property
    def is_uncertain(self) -> bool:
        """A trend says nothing new of month 0."""
        return bool(self.batches or (self.service.ranges and self.outlook.month))

    def with_confidence(self, confidence: Number) -> "Duty":
        if self.batches is None:
            return self.outlook.at_step(step_at(confidence)).duty() or self
        other = Duty(self.outlook, self.role_cases, self.batches, self.times)
        other.confidence = confidence
        return other

    @property
    def likeliest(self) -> "Duty":
        return Duty(self.outlook, self.role_cases)

    def on(self, node: Shape | Fleet) -> list[Requirements]:
        """The requirements of each case, on nodes of this vCPU and link speed."""
        key = (node.vcpu, self.link_of(node))
        if key not in self._requirements:
            self._requirements[key] = [role_case.on(*key) for role_case in self.role_cases]
        return self._requirements[key]

    def machines_of(self, node: Shape | Fleet) -> Sequence[Machine]:
        """The machines that a node may be. A proposal in vCPU and memory may be any allowed one of that size."""
        if node.machine:
            return node.machine.parts or [node.machine]
        machines = self.service.machines.get(self.role.name) if self.outlook.proposal else None
        if machines is None:
            return []
        sized = (one for one in machines.allowed if (one.vcpu, one.memory) == (node.vcpu, node.memory))
        return [machine for machine in sized if machine.runs(self.service.profile.architectures)]

    def link_of(self, node: Shape | Fleet) -> Number | None:
        """The slowest of its machines' links. None stands for the profile's default, as an unknown link does."""
        if not (machines := self.machines_of(node)):
            return None
        slowest = min((machine.link for machine in machines if machine.link), default=None)
        if slowest is None or all(machine.link for machine in machines):
            return slowest
        defaults = [input.default for input in self.service.profile.inputs.values() if input.is_link_speed]
        return slowest if all(isinstance(default, Number) and slowest < default for default in defaults) else None

    def mode(self, nodes: int) -> Mode | None:
        """How a fleet of this many nodes scales out, in a way that every case allows."""
        active = self.layout.active(nodes)
        allowed = [[mode for mode, most_nodes in case.modes if active <= most_nodes] for case in self.role_cases]
        return next((mode for mode in allowed[0] if all(mode in modes for modes in allowed)), None)

    def is_measured(self, vcpu: Number) -> bool:
        """Whether the figures cover a node of this size. They cover any size where capacity doesn't depend on it."""
        measured = self.role.measured_vcpus
        if min(measured) <= vcpu <= max(measured):
            return True
        rules = [rule for role_case in self.role_cases for rule in role_case.rules]
        for requirements in self.on(Shape(min(measured))):
            if (reconnects := requirements.reconnects) and reconnects.deadline and reconnects.clients:
                rules += reconnects.rules
        return not any(rule.level == Level.NODE and KINDS[rule.kind].RATES_THE_NODE for rule in rules)

    def links_left_to_machine(self) -> list[Input]:
        """The link speeds that some rule takes, and the workload doesn't give."""
        links = [input for input in self.service.profile.inputs.values() if input.is_link_speed]
        scopes = [requirements.scope for requirements in self.on(Shape(min(self.role.measured_vcpus)))] if links else []
        return [
            link
            for link in links
            if any((link, None) in scope.known[link.level] and link.name not in scope.inputs for scope in scopes)
        ]


def duties(cases: Cases, service: Service, *, or_earlier: bool = False) -> list[Duty]:
    """The duty of each role that the service's demand reaches. `or_earlier` looks back for one that it did reach."""
    found: list[Duty] = []
    for role in service.profile.roles.values():
        outlook = Outlook(cases, service, role, cases.month_of(service))
        months = range(outlook.month, -1, -1) if or_earlier and not outlook.only_grows else [outlook.month]
        found += islice(filter(None, (outlook.at(month).duty() for month in months)), 1)
    if not found and cases.scenario is None:
        raise bad_input(service.place, f"no demand of {service.name} sizes any node; give another of its inputs")
    return found
