"""Reading a workload's `pools`."""

from sizer.codes import ACCEPTABLE
from sizer.deployed.entries import placement_fault, read_terraform_entry
from sizer.errors import unknown
from sizer.model.fleet import Machine, Machines, Resources
from sizer.model.policy import Policy, Survive
from sizer.model.pool import Owned, Platform, Pool, ProposedPool
from sizer.quantity import times
from sizer.reading.catalogues import Context
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.workload.machines import MachinesReader
from sizer.workload.platform import platform_files, read_platform
from sizer.workload.prices import Currencies
from sizer.workload.spec import NO_POOL, PoolSpec, ProposedPoolSpec


def read_pools(
    node: Node, policy: Policy, machines: MachinesReader, context: Context, currencies: Currencies, start: str | None
) -> dict[str, Pool]:
    """Read each pool. One that is faulty is left out. `start` is the calendar month that is month 0."""
    pools = {}
    for name, entry in context.problems.mapping(node, "pools"):
        if "." in name or name.strip() in ("", NO_POOL):
            context.problems.add(
                entry.key_place, f"a pool's name can't be empty or {NO_POOL!r}, or hold a dot", "rename it"
            )
        if (spec := context.problems.validate(PoolSpec, entry, name)) and (platform := _platform(entry, context)):
            allowed = machines.of_pool(entry.at("machines"))
            pool = _pool(name, entry, spec, platform, policy, allowed, context, currencies)
            pools[name] = pool._replace(owned=_owned(spec, entry.at("owned"), pool, start, context.problems))
    return pools


def _platform(entry: Node, context: Context) -> Platform | None:
    known, node = platform_files(context.catalogues.folders), entry.at("platform")
    if not (path := known.get(node.value.strip().lower())):
        context.problems.add(node.place, unknown("platform", node.value, sorted(known)))
        return None
    with context.problems.gathering():
        return read_platform(path)
    return None


def _pool(
    name: str,
    node: Node,
    spec: PoolSpec,
    platform: Platform,
    policy: Policy,
    machines: Machines | None,
    context: Context,
    currencies: Currencies,
) -> Pool:
    catalogues, problems = context.catalogues, context.problems
    if (hosts := spec.pin.hosts) and hosts % policy.zones:
        advice = f"write {hosts + -hosts % policy.zones}"
        problems.add(
            node.at("pin", "hosts").place, f"hosts: {hosts} is no multiple of the {policy.zones} zones", advice
        )
    for index, code in enumerate(spec.accept):
        if code not in ACCEPTABLE:
            problems.add(node.at("accept", index).place, unknown("warning code", code, ACCEPTABLE))
    size = None
    if spec.size:
        size = Machine("", spec.size.vcpu, spec.size.memory, sockets=spec.size.sockets)
        if price := spec.size.price:
            currencies.noted(price, node.at("size", "price"))
            size = size._replace(price=price.monthly, price_period=price.period)
    return Pool(
        name=name,
        place=node.key_place,
        platform=platform,
        policy=policy,
        machines=machines,
        size=size,
        reserved=Resources(spec.reserved.vcpu, spec.reserved.memory),
        spare_hosts=int(policy.survive is not Survive.NONE) if spec.spare_hosts is None else spec.spare_hosts,
        overcommit=spec.overcommit,
        max_pods=spec.max_pods,
        pinned_hosts=spec.pin.hosts,
        pinned_machine=catalogues.read_machine(node.at("pin"), machines, problems, vcpu=None, memory=None),
        license=spec.license.built(node.at("license"), currencies),
        accept=tuple(spec.accept),
        movable=tuple(spec.movable),
        proposed=_proposed(spec.proposed, node.at("proposed"), machines, context) if spec.proposed else None,
    )


def _owned(spec: PoolSpec, node: Node, pool: Pool, start: str | None, problems: Problems) -> Owned | None:
    if spec.owned is None:
        return None
    machines = [pool.size] if pool.size else pool.machines.allowed if pool.machines else ()
    if not any(machine.quote and machine.quote.purchase_months for machine in machines):
        cause = "owned: it changes only what is ordered, and this pool's hosts have no price for a purchase"
        problems.add(node.key_place, cause, "write their price as in `price: 28k per 5 years`")
    if spec.owned.until is None:
        return Owned(spec.owned.hosts, None)
    if start is None:
        problems.add(
            node.at("until").place, "until: the workload doesn't say which month is now", "add `start: YYYY-MM`"
        )
        return None
    return Owned(spec.owned.hosts, times.months_between(start, spec.owned.until))


def _proposed(spec: ProposedPoolSpec, node: Node, machines: Machines | None, context: Context) -> ProposedPool:
    if spec.terraform:
        as_a_role = node.holding(("nodes" if key == "hosts" else key, entry) for key, entry in node.entries())
        resource = read_terraform_entry(as_a_role, "proposed", (), machines, context)
        return ProposedPool(node.at("terraform").place, resource=resource)
    if spec.hosts is not None and (fault := placement_fault(spec.zones, spec.hosts)):
        context.problems.add(node.at("zones").place, fault)
    machine = context.catalogues.read_machine(node, machines, context.problems, vcpu=None, memory=None)
    return ProposedPool(node.key_place, spec.hosts, machine, spec.zones, spec.kubernetes)
