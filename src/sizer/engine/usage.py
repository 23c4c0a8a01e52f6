"""How a fleet meets its requirements: what is busiest, and what set its size."""

from sizer.engine.reasons import describe_tier
from sizer.engine.requirements import NEVER, DiskNeed, Load, Requirements, RoleDemand, TierRow
from sizer.engine.search import most_memory
from sizer.engine.survivors import nodes_leaving
from sizer.quantity import display
from sizer.quantity.units import GB, MIB, SIZE, Number, divide, divide_up
from sizer.results.plan import Constraint, FleetSize, Required
from sizer.workload.model import Fleet, Pin

CPU_RULE = "cpu"
# What settles a tie between rules: the survivors asked for before rounding, then the size of node. A floor has none.
Pressure = tuple[Number, ...]


def fleet_size(demand: RoleDemand | None, fleet: Fleet) -> FleetSize:
    mode = demand.mode(fleet.nodes) if demand else None
    cost = fleet.cost
    return FleetSize(
        fleet.nodes,
        display.json_number(fleet.vcpu),
        display.json_number(divide(fleet.memory, MIB)),
        fleet.machine.name if fleet.machine else None,
        mode.name if mode else None,
        mode.label if mode else None,
        None if cost is None else round(float(cost), 2),
    )


def constraints(needs: Requirements, fleet: Fleet, disks: list[DiskNeed]) -> dict[str, Constraint]:
    """Shares are floats from here on: they are shown, and decide nothing."""
    counts = (fleet.nodes, needs.demand.survivors(fleet.nodes))
    found = {}
    for load in needs.loads:
        busy, idle = float(load.busy), float(load.idle)
        normal, after = (round(idle + busy / nodes, 3) for nodes in counts)
        found[load.rule.name] = Constraint(round(busy, 3), normal, after, None)
    for memory in needs.memories:
        if memory.shared:
            busy = float(memory.shared) / float(memory.usable) / float(fleet.memory - memory.each_node)
            normal, after = (round(busy / nodes, 3) for nodes in counts)
            found[memory.rule.name] = Constraint(round(busy, 3), normal, after, None)
    for tier in needs.tiers:
        detail = f"{describe_tier(tier)}: {tier.row._replace(nodes=tier.nodes)}"
        found[tier.rule.name] = Constraint(None, None, None, detail)
    for disk in disks:
        if disk.stored and fleet.disk:
            used = round(float(divide(disk.stored, fleet.disk)), 3)
            found[disk.rule.name] = Constraint(None, used, used, f"{display.amount(disk.stored, SIZE)} stored")
    return {rule.name: found[rule.name] for rule in needs.demand.rules if rule.name in found}


def required(needs: Requirements, fleet: Fleet, disks: list[DiskNeed]) -> Required:
    rules = needs.demand.role.rules
    vcpu = 0.0 if any(rule.name == CPU_RULE and rule.kind == "load" for rule in rules) else None
    for rule, busy, _ in needs.loads:
        if rule.name == CPU_RULE:
            vcpu = round(float(busy * (rule.measured_on.vcpu if rule.measured_on else fleet.vcpu)), 2)
    shared = [divide_up(each.shared, MIB) for each in needs.memories if "shared" in each.rule.formulas]
    stored = [round(float(divide(each.stored, GB)), 3) for each in disks if "disk" in each.rule.formulas]
    return Required(vcpu, max(shared, default=None), max(stored, default=None))


def binding(demand: RoleDemand, fleet: Fleet, pin: Pin, memory_is_free: bool) -> tuple[str, Requirements]:
    """What asks for the most nodes, and in which case."""
    cases = demand.on(fleet.vcpu, fleet.link)
    memory = most_memory(demand) if memory_is_free else fleet.memory
    asks: list[tuple[int, Pressure, str, Requirements]] = []
    for needs in cases:
        policy = needs.demand.policy
        for rule, field, limit, is_most, reason in needs.bounds:
            if field in ("nodes", "survivors") and not is_most:
                nodes = int(limit) if field == "nodes" else nodes_leaving(int(limit), policy)
                asks.append((nodes, _pressure(reason, policy.max_utilization), rule, needs))
        for each in needs.memories:
            if each.spread and (left := each.least_survivors(memory) if memory else 1) < NEVER:
                pressure = (divide(each.spread, memory - each.each_node) if memory else 0,)
                asks.append((nodes_leaving(left, policy), pressure, each.rule.name, needs))
        if demand.role.singleton:
            asks += [(1, (0, d.stored), d.rule.name, needs) for d in needs.disks(fleet.memory) if d.stored]
    nodes, _, rule, needs = max(asks, key=lambda ask: ask[:2])
    if pin.nodes and pin.nodes - demand.policy.zones >= nodes:
        return "pin", needs
    return "zones" if demand.policy.zones > nodes else rule, needs


def _pressure(reason: Load | TierRow | str, most_busy: Number) -> Pressure:
    if isinstance(reason, Load):
        return (divide(reason.busy, reason.room(most_busy)),)
    if isinstance(reason, TierRow):
        return (reason.nodes - reason.tiers.spare_nodes, reason.row.vcpu, reason.row.memory)
    return ()
