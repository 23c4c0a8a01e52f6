"""`diff`: what a change of workload does to the fleet."""

from collections.abc import Mapping
from dataclasses import fields
from fractions import Fraction

from sizer.api.plan import plan
from sizer.errors import BadValue, bad_input
from sizer.limits import FORMAT_VERSION
from sizer.model.fleet import Machines, Pin
from sizer.model.pool import Pool
from sizer.model.profile import Profile
from sizer.model.role import Role
from sizer.model.terms import Keyed, with_sources
from sizer.model.workload import Conditions, Service, Workload
from sizer.progress import Track, untracked
from sizer.quantity import display, parse, times
from sizer.quantity.units import Number
from sizer.results import (
    Changed,
    Diff,
    FleetSize,
    Plan,
    PoolDiff,
    PoolPlan,
    PoolSize,
    RoleDiff,
    RolePlan,
    ServiceDiff,
    ServicePlan,
)

_EVERY_DIGIT = 15
_PLAIN_POLICY = ("zones", "survive", "min_nodes", "optimize", "ha")


def diff(
    old: Workload,
    new: Workload,
    *,
    max_increase: str | None = None,
    max_decrease: str | None = None,
    track: Track = untracked,
) -> Diff:
    """Compare two plans. It isn't `ok` if total vCPU or memory moves by more than a given share, such as `25%`."""
    most_up, most_down = _limit("--max-increase", max_increase), _limit("--max-decrease", max_decrease)
    before, after = plan(old, track=track), plan(new, track=track)
    services = {
        name: _service_diff(
            before.services.get(name),
            after.services.get(name),
            changes=_changes(old, new, name),
            service=new.services.get(name),
        )
        for name in new.services | old.services
    }
    increase = {
        "vcpu": _increase(before.totals.vcpu, after.totals.vcpu),
        "memory_mib": _increase(before.totals.memory_mib, after.totals.memory_mib),
    }
    exceeded = [
        key
        for key, share in increase.items()
        if (most_up is not None and share > most_up) or (most_down is not None and -share > most_down)
    ]
    return Diff(
        format_version=FORMAT_VERSION,
        ok=not exceeded,
        old=old.path,
        new=new.path,
        services=services,
        before=before.totals,
        after=after.totals,
        increase={key: round(float(share), 4) for key, share in increase.items()},
        max_increase=None if most_up is None else float(most_up),
        max_decrease=None if most_down is None else float(most_down),
        exceeded=exceeded,
        pools={name: _pool_diff(old, new, before, after, name) for name in {**new.pools, **old.pools}},
        sites_before=before.sites,
        sites_after=after.sites,
        currency=new.currency if new.currency == old.currency else None,
    )


def _limit(option: str, text: str | None) -> Number | None:
    if text is not None and str(text).strip().startswith("-"):
        raise bad_input(option, "write the share with no sign, as 20%")
    try:
        return None if text is None else parse.increase(str(text))
    except BadValue as error:
        raise bad_input(option, error) from None


def _increase(before: float, after: float) -> Fraction:
    """Return the growth as a share. It is of the totals as they are printed, so that exactly 25% is within 25%."""
    if not before:  # as where memory wasn't sized
        return Fraction(bool(after))
    return Fraction(str(after)) / Fraction(str(before)) - 1


def _changes(old: Workload, new: Workload, service: str) -> dict[str, Changed]:
    if service not in old.services or service not in new.services:
        return {}
    return _changed(_statements(old.services[service]), _statements(new.services[service]))


def _pool_diff(old: Workload, new: Workload, before: Plan, after: Plan, name: str) -> PoolDiff:
    was, now = _size_of(before.pools.get(name)), _size_of(after.pools.get(name))
    inputs = _changed(_of_pool(old.pools[name]), _of_pool(new.pools[name])) if was and now else {}
    return PoolDiff(was, now, changed=was != now, inputs=inputs)


def _size_of(pool: PoolPlan | None) -> PoolSize | None:
    return PoolSize(*(getattr(pool, field.name) for field in fields(PoolSize))) if pool else None


def _of_pool(pool: Pool) -> dict[str, str]:
    stated = {
        "platform": pool.platform.name,
        "machines": pool.machines and pool.machines.written,
        "size": pool.size and f"{display.digits(pool.size.vcpu)} vCPU, {display.memory(pool.size.memory)}",
        "size.sockets": pool.size and pool.size.sockets,
        "size.price": pool.size and pool.size.price and display.digits(pool.size.price, _EVERY_DIGIT),
        "reserved": f"{display.digits(pool.reserved[0])} vCPU, {display.memory(pool.reserved[1])}",
        "spare_hosts": str(pool.spare_hosts),
        "overcommit": display.digits(pool.overcommit),
        "max_pods": pool.max_pods,
        "movable": ", ".join(pool.movable) or None,
        "pin.hosts": pool.pinned_hosts,
        "pin.machine": pool.pinned_machine and pool.pinned_machine.name,
    }
    prices = _amounts("license", pool.license.monthly) | (_prices(pool.machines) if pool.machines else {})
    return {key: str(value) for key, value in stated.items() if value} | prices


def _amounts(block: str, amounts: Mapping[str, Number]) -> dict[str, str]:
    return {f"{block}.{key}": display.digits(amount, _EVERY_DIGIT) for key, amount in amounts.items() if amount}


def _prices(machines: Machines) -> dict[str, str]:
    """List prices are too many to name, and `written` says that they are used."""
    priced = () if machines.price_list else machines.catalogue.values()
    return _amounts("prices", {machine.name: machine.price for machine in priced if machine.price is not None})


def _changed(before: dict[str, str], after: dict[str, str]) -> dict[str, Changed]:
    return {
        key: Changed(before.get(key), after.get(key)) for key in after | before if before.get(key) != after.get(key)
    }


def _service_diff(
    before: ServicePlan | None, after: ServicePlan | None, *, changes: dict[str, Changed], service: Service | None
) -> ServiceDiff:
    old_roles, new_roles = before.roles if before else {}, after.roles if after else {}
    roles = service.profile.roles if service else {}
    return ServiceDiff(
        warnings=after.warnings if after else [],
        notes=after.notes if after else [],
        accept=after.accept if after else [],
        inputs=changes,
        roles={
            name: _role_diff(old_roles.get(name), new_roles.get(name), roles.get(name))
            for name in new_roles | old_roles
        },
    )


def _role_diff(old: RolePlan | None, new: RolePlan | None, role: Role | None) -> RoleDiff:
    before, after = _size(old), _size(new)
    shape_changed = scale_out_changed = ha_changed = False
    if old and new:
        shape_changed = (old.vcpu, old.memory_mib, old.machine) != (new.vcpu, new.memory_mib, new.machine)
        scale_out_changed = old.scale_out != new.scale_out
        ha_changed = None not in (old.ha, new.ha) and old.ha != new.ha  # a singleton has no `ha`
    old_disk, new_disk = (side.disk_gb if side and side.required.disk_gb else None for side in (old, new))
    latest = new or old
    assert latest is not None
    return RoleDiff(
        before=before,
        after=after,
        changed=before != after or ha_changed or old_disk != new_disk,
        disk_gb_before=old_disk,
        disk_gb_after=new_disk,
        shape_changed=shape_changed,
        scale_out_changed=scale_out_changed,
        ha_changed=ha_changed,
        reconnect_before=old.reconnect if old else None,
        reconnect_after=new.reconnect if new else None,
        on_resize=role.on_resize if role and shape_changed else None,
        chance_before=old.chance if old else None,
        chance_after=new.chance if new else None,
        node_name=latest.node_name,
        runs_as=latest.runs_as,
    )


def _size(role: RolePlan | None) -> FleetSize | None:
    return FleetSize(**{field.name: getattr(role, field.name) for field in fields(FleetSize)}) if role else None


def _statements(service: Service) -> dict[str, str]:
    """All that the service's plan depends on, as text. Spelling a unit another way changes none of it."""
    profile = service.profile
    base = _conditions(profile, service.base)
    stated = {"profile": f"{profile.name} ({profile.sha256[:8]})", **base}
    for scenario in service.scenarios[1:]:
        own = _conditions(profile, scenario.conditions) | {"scale": display.digits(scenario.scale, _EVERY_DIGIT)}
        own |= {"surge": display.digits(scenario.surge, _EVERY_DIGIT)} if scenario.surge != 1 else {}
        own |= {name: "0" for name in base.keys() & profile.inputs.keys() if name not in own}
        stated |= {f"scenarios.{scenario.name}.{key}": text for key, text in own.items() if text != base.get(key)}
    if history := service.history:
        stated["observed until"] = times.shown(history.end)
        stated |= {f"cpu factor of {role}": display.digits(cost.factor) for role, cost in history.costs.items()}
        fixed = ((role, cost.fixed_vcpu) for role, cost in history.costs.items() if cost.fixed_vcpu)
        stated |= {f"fixed vCPU of {role}": display.digits(vcpu) for role, vcpu in fixed}
        stated |= {
            f"{name} a day": display.memory(trend.per_day) for name, trend in history.per_node.items() if trend.per_day
        }
    if service.stateless is not None:
        stated["stateless"] = str(service.stateless).lower()
    stated |= (
        {"management": ", ".join(display.counted(own.nodes, own.node_name) for own in service.management)}
        if service.management
        else {}
    )
    stated |= {"sites": ", ".join(service.sites)} if service.sites else {}
    stated |= {"pool": service.pool} if service.pool else {}
    prices = {"disk_gb": service.disk_price, **(service.prices._asdict() if service.prices else {})}
    stated |= _amounts("prices", {key: price.monthly for key, price in prices.items() if price})
    for role, license in service.licenses.items():
        stated |= _amounts(f"license.{role}", license.monthly)
    for role, pin in service.pins.items():
        stated |= {f"pin.{role}.{key}": text for key, text in _pin(pin).items() if text}
    for role, machines in service.machines.items():
        stated |= {f"machines.{role}": machines.written, **_prices(machines)}
    return stated


def _conditions(profile: Profile, conditions: Conditions) -> dict[str, str]:
    stated = _sources(conditions)
    for name, input in profile.inputs.items():
        value = conditions.inputs.get(name, input.default)
        if (term := conditions.terms.get(name)) and term.ranges:
            stated[name] = term.written
        elif value or (value is not None and not input.is_demand):
            stated[name] = input.show(value, _EVERY_DIGIT)
    policy, growth = conditions.policy, conditions.growth
    stated["policy.max_utilization"] = display.percent(policy.max_utilization, 12)
    stated |= {f"policy.{key}": str(getattr(policy, key)) for key in _PLAIN_POLICY}
    stated["policy.may_change"] = ", ".join(sorted(policy.may_change)) or "none"
    deadline = policy.reconnect_within
    stated["policy.reconnect_within"] = f"{display.digits(deadline, _EVERY_DIGIT)} s" if deadline else "none"
    if autoscale := policy.autoscale:
        ramp = "observed" if autoscale.ramp is None else display.percent(autoscale.ramp, 12)
        stated["policy.autoscale"] = f"ramp {ramp}, startup {display.digits(autoscale.startup)} s"
    if trend := growth.trend:
        factor = display.digits(growth.factor(12 * growth.years), 4)
        stated["growth"] = (
            f"observed ({trend.yearly_rate:+,.0%} a year), {factor} × in {display.counted(growth.years, 'year')}"
        )
    elif growth.rate:
        rate = growth.range.written if growth.range else display.percent(growth.rate, 12)
        stated["growth"] = f"{rate} for {display.counted(growth.years, 'year')}"
    if conditions.ranges:
        stated["policy.confidence"] = display.percent(policy.confidence, 12)
    return stated


def _sources(conditions: Conditions) -> dict[str, str]:
    """The lets, and the other services' inputs, that these inputs follow from."""
    own = conditions.terms.values()
    parts = [part for term in own if isinstance(term, Keyed) for part in term.named]
    sources = (term for term in with_sources(own) if term not in own and term not in parts)
    return {term.name if "." in term.name else f"let.{term.name}": term.written for term in sources}


def _pin(pin: Pin) -> dict[str, str | None]:
    return {
        "nodes": str(pin.nodes) if pin.nodes else None,
        "vcpu": display.digits(pin.vcpu) if pin.vcpu else None,
        "memory": display.memory(pin.memory) if pin.memory else None,
        "machine": pin.machine.name if pin.machine else None,
    }
