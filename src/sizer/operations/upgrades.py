"""From the fleet that runs today: what to add, and by when."""

from collections.abc import Iterator
from typing import NamedTuple

from sizer.engine.bisection import first_true_near
from sizer.engine.duty import Duty, Outlook
from sizer.engine.margin import capacity
from sizer.engine.ranking import deciding_duty
from sizer.engine.reconnects import reconnect_time
from sizer.engine.remarks import Remarks, fleet_warnings
from sizer.engine.search import search
from sizer.engine.solving import least_disk, solve
from sizer.engine.verdict import shortfalls
from sizer.errors import InputError
from sizer.model.failure import Placement
from sizer.model.fleet import Fleet
from sizer.model.proposal import Proposal
from sizer.operations import uncertainty
from sizer.operations.sizes import judged_fleet
from sizer.results.forecast import Upgrade


class UpgradePath(NamedTuple):
    """The proposal and each fleet after it. `ends` is the month from which none holds."""

    steps: list[Upgrade]
    ends: int | None
    last: Proposal


def upgrade_path(outlook: Outlook, proposal: Proposal, fails_in: int | None, final: Fleet | None) -> UpgradePath:
    """Through the outlook's month. `final` is the planned fleet, whose shape is taken where more nodes won't do."""
    steps = [_step(outlook.at(0), proposal, before=None)]
    while fails_in is not None:
        then = outlook.at(fails_in)
        holding = (option for option in _options(then, proposal, final, outlook.month) if _holds(then, option))
        if (larger := next(holding, None)) is None:
            break
        steps.append(_step(then, larger, before=proposal))
        proposal, fails_in = larger, _next_failure(outlook, larger, after=fails_in)
    return UpgradePath(steps, ends=fails_in, last=proposal)


def carried_on(path: UpgradePath, further: Outlook, own_end: int, final: Fleet | None) -> UpgradePath:
    """Past the service's own growth period, for the totals."""
    if path.ends is not None or further.month == own_end:
        return path
    try:
        later = upgrade_path(further, path.last, _next_failure(further, path.last, after=own_end), final)
    except InputError:  # the load is past sizer's limits by then, which a note says
        return path._replace(ends=own_end + 1)
    return later._replace(steps=[*path.steps, *later.steps[1:]])


def warn_of_last_fleet(path: UpgradePath, outlook: Outlook, remarks: Remarks) -> None:
    """A fleet that the forecast advises has its own doubts, which the planned one may not share."""
    fleet = path.last.fleet
    if len(path.steps) > 1 and (duty := _duty(outlook.at(path.steps[-1].month), path.last)):
        deciding = deciding_duty(duty, fleet)
        for case in deciding.on(fleet):
            for caveat in fleet_warnings(deciding, case, fleet, case.fleet_scope(fleet)):
                remarks.warn(outlook.role.name, caveat.code, f"with the nodes added, {caveat.message}", caveat.about)


def _duty(outlook: Outlook, proposal: Proposal) -> Duty | None:
    return outlook.as_deployed(proposal).duty()


def _holds(outlook: Outlook, proposal: Proposal) -> bool:
    duty = _duty(outlook, proposal)
    return not (duty and shortfalls(duty, proposal.fleet))


def _next_failure(outlook: Outlook, proposal: Proposal, after: int) -> int | None:
    if after == outlook.month or not outlook.only_grows:
        return next(
            (month for month in range(after + 1, outlook.month + 1) if not _holds(outlook.at(month), proposal)), None
        )
    later = first_true_near(lambda months: not _holds(outlook.at(after + months), proposal), 1, outlook.month - after)
    return later and after + later


def _options(outlook: Outlook, proposal: Proposal, final: Fleet | None, end: int) -> Iterator[Proposal]:
    """More of the same nodes, spread evenly; then the planned ones, laid out as the policy says."""
    old, zones = proposal.fleet, outlook.service.base.policy.zones
    placement = proposal.placement and Placement(max(zones, proposal.placement.zones))
    spread = proposal._replace(placement=placement, zones_are_trusted=False)
    if duty := _duty(outlook, spread):
        more = old._replace(nodes=max(old.nodes, solve(duty, old.shape).nodes))
        # A disk is grown once, for the whole period.
        if old.disk is not None and (least_disk(duty, more) or 0) > old.disk:
            more = more._replace(disk=least_disk(_duty(outlook.at(end), spread) or duty, more))
        yield spread._replace(fleet=more)
    if as_planned := outlook.duty():
        pin = outlook.service.pin(outlook.role.name)
        if final:
            yield Proposal(solve(as_planned, final.shape, pin.nodes), {}, proposal.place)
        if fleet := search(as_planned, pin).best:
            yield Proposal(fleet, {}, proposal.place)


def _step(outlook: Outlook, proposal: Proposal, before: Proposal | None) -> Upgrade:
    fleet, duty = proposal.fleet, _duty(outlook, proposal)
    at_medians = outlook.as_deployed(proposal).at_medians()
    keeps_its_nodes = before is not None and (before.fleet.shape, before.ha) == (fleet.shape, proposal.ha)
    return Upgrade(
        **vars(judged_fleet(duty, proposal)),
        month=outlook.month,
        capacity=capacity(at_medians, fleet, at_medians.duty()),
        reconnect=reconnect_time(deciding_duty(duty, fleet), fleet) if duty else None,
        chance=uncertainty.chance(duty, fleet) if duty else None,
        added_nodes=fleet.nodes - before.fleet.nodes if before and keeps_its_nodes else None,
    )
