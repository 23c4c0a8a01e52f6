"""The wording and the blocks that several reports share."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sizer.codes import SINGLE_POINT_OF_FAILURE, SINGLETON
from sizer.formats.blocks import Bar, Block, Cell, Gap, Heading, Items, Table, Text
from sizer.model.policy import Survive
from sizer.model.workload import BASE
from sizer.quantity import display, times
from sizer.quantity.units import MIB
from sizer.results import (
    Cause,
    Constraint,
    Failure,
    FleetSize,
    InputUsed,
    JudgedFleet,
    ManagementPlan,
    Notice,
    Plan,
    PoolSize,
    Reason,
    Reconnect,
    RoleDiff,
    RoleForecast,
    RolePlan,
    ServiceCheck,
    ServicePlan,
    Totals,
)

_HA = {"active-active": "active/active", "active-standby": "active/standby"}
_REDUNDANCY = {"none": "no spare", "node": "N+1", "zone": "a zone outage", "zone+node": "a zone outage plus one node"}
_OF_HOSTS = {"node": "one host down", "zone+node": "a zone outage plus one host"}
_DECIMAL = re.compile(r"(?<![\w-])[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_WORTH_NAMING = 0.05
_MANY_MIB = 10_000
_MOST_LINES = 8  # in one part of an explanation

HasNodeName = RolePlan | RoleDiff | RoleForecast


def sentence(text: str) -> str:
    """A first word that may be a name, such as `min_nodes`, keeps its case."""
    return (display.capitalized(text) if re.match("[a-z]+[ ,]", text) else text) + ("" if text.endswith(".") else ".")


def share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def money(cost: float | None, currency: str | None = None) -> str:
    return "" if cost is None else f"{currency or ''} {cost:,.2f}".lstrip()


def is_priced(result: Plan) -> bool:
    return any(line.monthly_cost is not None for line in result.bill)


def about_prices(result: Plan) -> Iterator[Block]:
    """Say where the prices are from, and what lacks one."""
    if lists := [f"{price.region} of {times.month_name(price.month)}" for price in result.list_prices]:
        yield Text(f"Costs are in {result.currency}, at on-demand list prices for {' and '.join(lists)}.")
    if not is_priced(result):
        return
    unpriced = [line for line in result.bill if line.monthly_cost is None]
    if machines := [line.item for line in unpriced if line.kind != "disk"]:
        yield Text(
            f"There is no total cost, since there is no price for the machines of {display.listed(machines, 4)}."
        )
    elif unpriced:
        gigabytes = display.digits(round(sum(line.quantity for line in unpriced)))
        items = display.listed([line.item for line in unpriced], 4)
        yield Text(f"Costs leave out {gigabytes} GB of disk for {items}, since disks have no price.")


def memory(mib: float | None) -> str:
    """Show a node's memory. A large amount is in GiB, and is rounded up."""
    if mib is None:
        return ""
    if mib < _MANY_MIB:
        return display.memory(mib * MIB)
    return f"{display.digits(math.ceil(100 * mib / 1024) / 100)} GiB"


def chance(value: float | None) -> str:
    return "" if value is None else display.chance(value)


def resources(size: FleetSize | PoolSize | ManagementPlan) -> str:
    """Describe the vCPU and memory of one node or host."""
    vcpu = f"{display.digits(size.vcpu)} vCPU" if size.vcpu else "no CPU request"
    return ", ".join(filter(None, (vcpu, memory(size.memory_mib))))


def node_size(size: FleetSize) -> str:
    return f"{size.machine} ({resources(size)})" if size.machine else resources(size)


def change(before: str, after: str) -> str:
    return after if before == after else f"{before or 'none'} → {after or 'none'}"


def gigabytes(amount: float | None) -> str:
    return f"{display.digits(amount, 3)} GB" if amount else ""


def count(size: FleetSize) -> str:
    least = size.autoscale.min_nodes if size.autoscale else size.nodes
    return f"{least:,}–{size.nodes:,}" if least < size.nodes else f"{size.nodes:,}"


def target(size: FleetSize) -> str:
    return display.percent(round(size.autoscale.target_utilization, 6), 3) if size.autoscale else ""


def nodes(size: FleetSize, noun: str) -> str:
    return (
        f"{count(size)} {display.plural(noun)} at {target(size)}"
        if size.autoscale
        else display.counted(size.nodes, noun)
    )


def disk(gigabytes: float | None) -> str:
    return "" if gigabytes is None else f"{display.digits(gigabytes, 3)} GB disk"


def fleet(size: FleetSize | None, disk_gb: float | None = None) -> str:
    parts = (f"{count(size)} × {node_size(size)}", target(size), disk(disk_gb)) if size else ("none",)
    return ", ".join(filter(None, parts))


def short_fleet(size: FleetSize) -> str:
    text = f"{count(size)} × {size.machine or f'{display.digits(size.vcpu)} vCPU'}"
    return f"{text}, {target(size)}" if size.autoscale else text


def layout(size: JudgedFleet) -> list[str]:
    """Describe a fleet's disk, `ha` and zones, each of which may be empty."""
    return [disk(size.disk_gb), _HA.get(size.ha or "", ""), _zones(size.zones) if size.zones else ""]


def _zones(zones: int | Mapping[str, int]) -> str:
    if isinstance(zones, int):
        return "in one zone" if zones == 1 else f"spread evenly over {zones} zones"
    if len(zones) > 1 and len(set(zones.values())) == 1:
        return _zones(len(zones))
    return f"in zones {', '.join(f'{zone}: {nodes:,}' for zone, nodes in zones.items())}"


def judged(size: JudgedFleet | None) -> str:
    return ", ".join(filter(None, [fleet(size), *(layout(size) if size else [])]))


def noun_of_all(roles: Iterable[RolePlan | RoleDiff]) -> str:
    """Return the word for one of all these roles' nodes. Where some are pods, it is never `node`."""
    roles = list(roles)
    names, kinds = {role.node_name for role in roles}, {role.runs_as for role in roles}
    if len(names) == 1:
        return names.pop()
    if kinds == {"pod"}:
        return "pod"
    if kinds == {"VM"}:
        return "VM"
    return "pods and machine" if "pod" in kinds else "node"  # such a mix has several, so it is always made plural


def totals(total: Totals, currency: str | None, noun: str, *, is_autoscaled: bool = False) -> str:
    parts = [display.counted(total.nodes, noun), f"{display.digits(total.vcpu)} vCPU"]
    if total.memory_mib:
        parts.append(display.total_memory(total.memory_mib * MIB))
    if total.hosts:
        parts.append(f"on {display.counted(total.hosts, 'host')}")
    if total.monthly_cost is not None:
        parts.append(f"{money(total.monthly_cost, currency)} a month{' on average' if is_autoscaled else ''}")
    return ("up to " if is_autoscaled else "") + ", ".join(parts)


def quantity(amount: float, unit: str) -> str:
    return f"{display.digits(amount)} {unit}" if unit in ("GB", "GiB", "vCPU") else display.counted(amount, unit)


def role_title(service: str, key: str, roles: Mapping[str, HasNodeName]) -> str:
    """Return a role's title, which is its service's name if it is the only role."""
    return full_title(service, key, roles) if len(roles) > 1 else service


def full_title(service: str, key: str, roles: Mapping[str, HasNodeName]) -> str:
    """Return a role's title in its users' words, as in `sso: Identity Servers`, unless another role has the same."""
    node_name = roles[key].node_name
    if sum(role.node_name == node_name for role in roles.values()) > 1:
        return f"{service}.{key}"
    return f"{service}: {display.plural(node_name)}"


def item_title(item: str, result: Plan) -> str:
    """Return the title of an item of the bill, which is a pool, a service or one role of a service."""
    name, _, key = item.partition(".")
    roles = result.services[name].roles if name in result.services else {}
    return role_title(name, key, roles) if key in roles else item


def titled_roles(result: Plan) -> list[tuple[str, RolePlan]]:
    return [
        (role_title(name, key, service.roles), role)
        for name, service in result.services.items()
        for key, role in service.roles.items()
    ]


def when(start: str | None, month: int) -> str:
    if not month:
        return "now"
    return times.month_name(times.month_after(start, month)) if start else f"month {month}"


def day(time: str) -> str:
    return f"{int(time[8:10])} {times.month_name(time)}"


def reconnect(found: Reconnect) -> str:
    clients = f"{display.rough(math.ceil(found.clients))} client{'s' if found.clients > 1 else ''}"
    lead = f"After a failure{f' in {found.scenario}' if found.scenario not in (None, BASE) else ''}"
    if found.seconds is None:
        return f"{lead}, there is no capacity for {clients} to reconnect."
    return f"{lead}, it takes about {display.digits(found.seconds, 15)} s for {clients} to reconnect."


def failure(found: Failure) -> str:
    return sentence(where(found) + found.message)


def where(found: Failure) -> str:
    """Return the words that name a failure's site and scenario, if it has any."""
    names = (found.site, None if found.scenario == BASE else found.scenario)
    return "".join(f"in {name}, " for name in names if name)


def measure_first(spread: list[Cause] | None) -> str:
    if not spread:
        return ""
    first, *others = spread
    then = [f"{cause.path} {share(cause.share)}" for cause in others[:2] if cause.share >= _WORTH_NAMING]
    return ", then ".join([f"{first.path} ({first.range}) causes {share(first.share)} of the variance", *then])


def policy(service: ServicePlan) -> str:
    used, is_pooled = service.policy, any(role.pool for role in service.roles.values())
    failure = (_REDUNDANCY | _OF_HOSTS if is_pooled else _REDUNDANCY)[used.survive]
    parts = [
        f"{display.percent(round(used.max_utilization, 6))} utilization",
        failure + (f" in {used.zones} zones" if used.zones > 1 and used.survive == "node" else ""),
        _HA[used.ha] if used.ha == "active-standby" else "",
        f"reconnects within {display.digits(used.reconnect_within)} s" if used.reconnect_within else "",
        f"{display.percent(round(used.confidence, 6))} confidence" if used.confidence else "",
    ]
    if service.growth_factor != 1:
        median = " at the median" if used.confidence and not service.growth_is_observed else ""
        factor = f"{display.rough(service.growth_factor)} × today's{median}"
        parts.append(f"and the load in {when(service.start, service.month)} ({factor})")
    return ", ".join(filter(None, parts))


def policies(result: Plan, lead: str) -> Iterator[Block]:
    """Describe the policy that most services have, after `lead`, and then list any others."""
    by_policy = grouped((name, policy(service)) for name, service in result.services.items())
    usual, *others = sorted(by_policy, key=lambda text: -len(by_policy[text]))
    alone = f", in {result.scenario} alone" if result.scenario else ""
    exceptions = [f"{display.listed(by_policy[text], 3)}: {text}" for text in others]
    exempt = [name for name, service in result.services.items() if SINGLE_POINT_OF_FAILURE in codes(service.warnings)]
    exempt += [
        role_title(name, note.role, service.roles)
        for name, service in result.services.items()
        for note in service.notes
        if note.code == SINGLETON and note.role in service.roles and service.policy.survive != "none"
    ]
    if exempt:
        exceptions.append(f"{display.listed(exempt, 3)}: no spare")
    yield Text(f"{lead} Sized for {usual}{alone}{', except:' if exceptions else '.'}".strip())
    yield Items(exceptions)
    yield from site_loss(result.sites)


def codes(notices: Iterable[Notice]) -> list[str]:
    return [notice.code for notice in notices]


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The names that have each text."""
    found: dict[str, dict[str, None]] = {}
    for name, text in pairs:
        found.setdefault(text, {})[name] = None
    return {text: list(names) for text, names in found.items()}


def once(pairs: Iterable[tuple[str, str]], everyone: int) -> list[str]:
    """Give each text once, with the names that have it unless `everyone` does."""
    return [
        text if len(names) == everyone else f"{display.listed(names, 4)}: {text}"
        for text, names in grouped(pairs).items()
    ]


def load_rows(service: ServicePlan | ServiceCheck) -> Iterator[tuple[str, str]]:
    """The load in each scenario that sets a role's size."""
    if not (load := service.load):
        return
    seen = service.observed
    is_sampled = any(role.spread is not None for role in service.roles.values())
    is_grown = service.month and any(used.value != used.today for used in load.inputs.values())
    for scenario in dict.fromkeys(role.bound_by_scenario for role in service.roles.values()):
        inputs = load.inputs | load.scenarios.get(scenario or "", {})
        parts = [
            f"in the scenario {scenario}" if scenario not in (None, BASE) else "",
            f"in {when(service.start, service.month)}" if is_grown else "",
            f"from the {'percentile' if seen.percentile else 'peak'} up to {day(seen.end)}" if seen else "",
            "in each site" if load.is_for_each_site else "",
            "in the sample at the confidence" if is_sampled else "",
        ]
        shown = ", ".join(_input(used) for used in sorted(inputs.values(), key=lambda used: not used.is_demand))
        aside = ", ".join(filter(None, parts))
        yield "Load", f"{shown} ({aside})" if aside else shown


def rounded(text: str) -> str:
    """Give each number in an estimated amount three significant digits."""
    return _DECIMAL.sub(lambda number: display.rough(float(number[0].replace(",", ""))), text)


def _input(used: InputUsed) -> str:
    value = used.value if used.origin == "typed" and used.value == used.today else rounded(used.value)
    if not used.is_demand or used.amount is None:
        return f"{used.label} {value}"
    if re.fullmatch(r"[0-9,.]+/s", value):
        return f"{value.removesuffix('/s')} {used.label}/s"
    return f"{value} of {used.label}" if " " in value else f"{value} {used.label}"


def utilization(constraints: Mapping[str, Constraint], survive: str, what_fails: str) -> Table:
    """Return a table of how busy each rule is.

    Each rule that has a share of some capacity, the busiest first. Those that are nearly idle are left out.
    """
    rules = [rule for rule in constraints.values() if rule.utilization is not None]
    rules.sort(key=lambda rule: -(rule.utilization or 0))
    rows: list[dict[str, Cell | None]] = []
    for rule in rules[:1] + [rule for rule in rules[1:] if (rule.utilization or 0) >= _WORTH_NAMING]:
        after: Cell = "none left" if rule.utilization_after_failure is None else Bar(rule.utilization_after_failure)
        normal = None if survive == "none" else share(rule.utilization)
        outage = display.capitalized(Survive(survive).outage(what_fails))
        rows.append({"Capacity used": display.capitalized(rule.label), "Normal": normal, outage: after})
    return Table.of(rows)


def explanation(reasons: Iterable[Reason] | None, title: str) -> Iterator[Block]:
    for reason in reasons or ():
        yield from (Gap(), Heading(reason.heading, title))
        title = ""
        if reason.rows:
            headings = ("Step", "Arithmetic", "Result", "Source or count")
            yield Table.of([dict(zip(headings, row, strict=True)) for row in reason.rows])
        else:
            more = len(reason.lines) - _MOST_LINES
            yield Items([*reason.lines[:_MOST_LINES], *([f"and {more:,} more: see --verbose"] if more > 0 else [])])


def opposite_changes(role: RolePlan) -> str | None:
    """Say so where an increase of CPU goes with a decrease of memory, or the other way round."""
    if not ((today := role.current) and today.action == "increase"):
        return None
    cpu = role.average_nodes * role.vcpu - today.average_nodes * today.vcpu
    memory = (role.memory_mib or 0) - (today.memory_mib or 0)
    if cpu > 0 > memory:
        return "increase CPU, decrease memory"
    return "increase memory, decrease CPU" if memory > 0 > cpu and role.vcpu < today.vcpu else None


def every_site(sites: Sequence[str]) -> str:
    """Return the words that follow a total, as in `Total for both sites`. One site needs none."""
    if not sites:
        return ""
    return " for both sites" if len(sites) == 2 else f" for all {len(sites)} sites"


def first_heading(sites: Sequence[str], usual: str = "Service") -> str:
    """Return the heading of the names in a table whose figures are for one site."""
    return f"In each of {len(sites)} sites" if sites else usual


def site_loss(sites: Sequence[str]) -> Iterator[Block]:
    if len(sites) == 2:
        yield Text(f"Either site, {sites[0]} or {sites[1]}, can carry the whole load.")
    elif sites:
        yield Text(f"Any {len(sites) - 1} of the sites {display.listed(sites)} can carry the whole load.")


def management_sets(result: Plan) -> Iterator[tuple[str, ManagementPlan]]:
    """Yield each set of management nodes once, with the service that it is counted for."""
    for name, service in result.services.items():
        yield from ((name, own) for own in service.management if own.counted_in not in result.services)


def management(result: Plan) -> Iterator[Block]:
    """List the management nodes, and say whether the plan has room for them."""
    each = " in each site" if result.sites else ""
    for name, own in management_sets(result):
        size = ", ".join(filter(None, (resources(own), disk(own.disk_gb))))
        ending = f"on the hosts of {own.pool}" if own.pool else "which the totals leave out"
        yield Text(f"{name} also needs {display.counted(own.nodes, own.node_name)} of {size}{each}, {ending}.")
