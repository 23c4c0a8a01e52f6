"""What Markdown and HTML add to a plan, for whoever signs it: the load, the zones and disks, and the bill."""

from collections.abc import Iterator

from sizer.formats import phrases
from sizer.formats.blocks import Bar, Block, Cell, Heading, Section, Table, Text
from sizer.model.policy import Survive
from sizer.quantity import display
from sizer.results import Plan, RolePlan, ServicePlan

_KINDS = {"hosts": "Hosts", "nodes": "Machines", "disk": "Disks", "license": "Licence"}


def sections(result: Plan, month: str = "") -> Iterator[Block]:
    """Yield the sections of a plan's document.

    `month` names the one that the plan is for, where the report covers several.
    """
    roles = phrases.titled_roles(result)
    yield Heading("Load")
    yield Table.of(
        [
            {"Service": name, "Figures": _figures(service), "Sized for": load}
            for name, service in result.services.items()
            for _, load in phrases.load_rows(service)
        ]
    )
    if used := [row for title, role in roles if (row := _busiest(title, role))]:
        yield from (Heading("Capacity used", month), Table.of(used))
    placed = [
        _placed(phrases.role_title(name, key, service.roles), role, service.policy.zones)
        for name, service in result.services.items()
        for key, role in service.roles.items()
    ]
    placed += [
        dict.fromkeys(placed[0] if placed else ())
        | {"Service or pool": name, "In all": display.counted(pool.hosts, "host")}
        | {"By zone": _by_zone(pool.hosts, pool.zones) if pool.hosts_per_zone else "in today's zones"}
        for name, pool in result.pools.items()
    ]
    yield from (
        Heading("Zones and disks", month),
        Table.of(placed).headed(phrases.first_heading(result.sites, "Service or pool")),
    )
    if phrases.is_priced(result):
        yield from (Heading(f"Bill{phrases.every_site(result.sites)}", month), *_bill(result))
    else:
        yield Section("limits", [Text("There is no bill, since nothing has a price.")])


def _figures(service: ServicePlan) -> str:
    return (
        f"{service.profile_title}, {service.profile_years}"
        if service.profile_years[:1].isdigit()
        else service.profile_title
    )


def _busiest(title: str, role: RolePlan) -> dict[str, Cell | None] | None:
    rules = [rule for rule in role.constraints.values() if rule.utilization is not None]
    rule = max(rules, key=lambda constraint: constraint.utilization or 0, default=role.constraints.get(role.bound_by))
    if not rule:
        return None
    after: Cell = "none left" if rule.utilization_after_failure is None else Bar(rule.utilization_after_failure)
    return {
        "Service": title,
        "Busiest": display.capitalized(rule.label),
        "Normal": phrases.share(rule.utilization),
        "Failure": Survive(role.survive).outage(role.what_fails),
        "After the failure": after if rules else "within the vendor's limits",
    }


def _by_zone(nodes: int, zones: int) -> str:
    each, more = divmod(nodes, zones)
    if zones == 1:
        return "one zone"
    return " + ".join(str(each + (zone < more)) for zone in range(zones)) if more else f"{each:,} in each of {zones}"


def _placed(title: str, role: RolePlan, zones: int) -> dict[str, Cell | None]:
    stays_put = role.current and role.ha == "active-active" and role.nodes_per_zone is None  # and may be uneven
    return {
        "Service or pool": title,
        "In all": display.counted(role.nodes, role.node_name) + (" at most" if role.autoscale else ""),
        "Each": phrases.node_size(role),
        "By zone": "in today's zones" if stays_put and zones > 1 else _by_zone(role.nodes, zones),
        "Runs on": role.pool,
        "Disk each": f"{role.disk_gb:,} GB" if role.disk_gb else None,
        "Disk in all": f"{role.disk_gb * role.nodes:,} GB" if role.disk_gb else None,
    }


def _bill(result: Plan) -> Iterator[Block]:
    unit = f" ({result.currency})" if result.currency else ""

    def costs(monthly: float | None, yearly: float | None) -> dict[str, Cell | None]:
        in_a_year = None if monthly is None or yearly is None else f"{yearly:,.0f}"
        return {f"A month{unit}": phrases.money(monthly) or "no price", f"A year{unit}": in_a_year}

    rows = [
        {
            "Item": phrases.item_title(line.item, result),
            "For": _KINDS[line.kind],
            "Quantity": phrases.quantity(line.quantity, line.unit),
        }
        | costs(line.monthly_cost, line.yearly_cost)
        for line in result.bill
    ]
    total = costs(result.totals.monthly_cost, sum(line.yearly_cost or 0 for line in result.bill))
    yield Table.of([*rows, {"Item": "Total", "For": None, "Quantity": None, **total}])
    yield Text("The bill has only the lines above. It leaves out network traffic, support and taxes.", "quiet")
