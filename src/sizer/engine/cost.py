"""What a choice by cost compares."""

from sizer.engine.judge import Judge
from sizer.model.fleet import Fleet, weight
from sizer.quantity.units import GB, Number, divide


def disk_gb(judge: Judge, fleet: Fleet) -> Number:
    """Return each node's disk, or else the one that it needs. A role with no disk rule is charged for none."""
    needed = judge.disk_needed(fleet) if fleet.nodes else None
    return 0 if needed is None else divide(needed if fleet.disk is None else fleet.disk, GB)


def comparable_cost(judge: Judge, fleet: Fleet) -> Number | None:
    """Return a fleet's cost for a month, with its disks and licence. On a pool, it pays for the room that it takes."""
    service, license = judge.service, judge.service.licenses.get(judge.role.name)
    each = service.hosting.rate * weight(fleet.vcpu, fleet.memory) if service.pool else fleet.node_price(service.prices)
    if each is None:
        return None
    each += service.disk_price.monthly * disk_gb(judge, fleet) if service.disk_price else 0
    return fleet.nodes * each + (license.cost(fleet.nodes, fleet.total_vcpu) if license else 0)
