"""`diff`: what a change of workload does to the fleet."""

from dataclasses import fields
from fractions import Fraction

from sizer.errors import bad_input
from sizer.limits import FORMAT_VERSION
from sizer.model.role import Role
from sizer.model.workload import Service, Workload
from sizer.operations.plan import plan
from sizer.operations.statements import statements
from sizer.progress import Track, untracked
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.results.diff import Changed, Diff, RoleDiff, ServiceDiff
from sizer.results.plan import FleetSize, RolePlan, ServicePlan


def diff(
    old: Workload,
    new: Workload,
    *,
    max_increase: str | None = None,
    max_decrease: str | None = None,
    track: Track = untracked,
) -> Diff:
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
    )


def _limit(option: str, text: str | None) -> Number | None:
    if text is not None and text.strip().startswith("-"):
        raise bad_input(option, "write the share with no sign, as 20%")
    try:
        return None if text is None else parse.increase(text)
    except ValueError as error:
        raise bad_input(option, str(error)) from None


def _increase(before: float, after: float) -> Fraction:
    """From the totals as they are printed, so that exactly 25% is within 25%."""
    return Fraction(str(after)) / Fraction(str(before)) - 1


def _changes(old: Workload, new: Workload, service: str) -> dict[str, Changed]:
    if service not in old.services or service not in new.services:
        return {}
    before, after = statements(old, service), statements(new, service)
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
        ha_changed = old.ha != new.ha
    return RoleDiff(
        before=before,
        after=after,
        changed=before != after or ha_changed,
        shape_changed=shape_changed,
        scale_out_changed=scale_out_changed,
        ha_changed=ha_changed,
        reconnect_before=old.reconnect if old else None,
        reconnect_after=new.reconnect if new else None,
        on_resize=role.on_resize if role and shape_changed else None,
        chance_before=old.chance if old else None,
        chance_after=new.chance if new else None,
    )


def _size(role: RolePlan | None) -> FleetSize | None:
    return FleetSize(**{field.name: getattr(role, field.name) for field in fields(FleetSize)}) if role else None
