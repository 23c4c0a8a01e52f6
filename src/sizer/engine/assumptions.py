"""What a verdict takes on trust, since the proposal says nothing of it either way."""

from collections.abc import Iterator

from sizer.engine.duty import Duty
from sizer.engine.solving import least_disk
from sizer.model.proposal import Proposal
from sizer.quantity.units import GB
from sizer.results.plan import Remark


def assumptions(duty: Duty, proposal: Proposal) -> Iterator[Remark]:
    fleet = proposal.fleet
    loses_zone = any(requirements.failure.loses_zone for requirements in duty.on(fleet))
    if loses_zone and fleet.nodes and (proposal.placement is None or proposal.zones_are_trusted):
        placement = duty.layout.placement
        spread = "spread as shown, and otherwise evenly," if placement.counts else "spread evenly"
        yield Remark(
            "zones", f"the nodes are taken to be {spread} over {placement.zones} zones; state `zones` to say so"
        )
    if fleet.disk is None and (disk := least_disk(duty, fleet)):
        yield Remark(
            "disk", f"each node is taken to have the {disk // GB:,} GB of disk that it needs; state `disk` to say so"
        )
    machines = duty.machines_of(fleet)
    if not (machines and all(machine.link for machine in machines)):
        for link in duty.links_left_to_machine():
            speed = link.show(duty.link_of(fleet) or link.default)
            yield Remark("link", f"each node's link is taken to carry {speed}; give the input `{link.name}` to say so")
