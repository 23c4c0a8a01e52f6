"""The inputs that a resource's own settings fix: its environment, its attributes and its bandwidth licence."""

from collections.abc import Iterator, Sequence
from itertools import product

from sizer.codes import CAPACITY_AT_RISK
from sizer.deployed.mappings.attributes import Field, UnknownValue, known
from sizer.deployed.mappings.group import Group
from sizer.errors import BadValue, Diagnostics
from sizer.formula.scope import Value
from sizer.model.fleet import Fleet
from sizer.model.proposal import ResourceReference
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.quantity import display, parse
from sizer.quantity.units import MBPS, Number


def deployed_inputs(
    service: Service,
    role: Role,
    reference: ResourceReference,
    groups: Sequence[Group],
    fleet: Fleet,
    diagnostics: Diagnostics,
) -> dict[str, Value]:
    return dict(
        [
            *_from_env(service, groups, diagnostics),
            *_from_attributes(role, reference, groups),
            *_licensed_links(service, groups, fleet, diagnostics),
        ]
    )


def _from_env(service: Service, groups: Sequence[Group], diagnostics: Diagnostics) -> Iterator[tuple[str, Value]]:
    """Yield the inputs that environment variables fix. Of unlike instances, the least counts."""
    for input in service.profile.inputs.values():
        amounts = []
        for group, name in product(groups, input.env):
            try:
                variable = Field(group.instance.resource, ("env", name), group.env(name))
                amount = variable.get(input.read_env)
                amounts.append(known(amount))
            except UnknownValue as doubt:
                diagnostics.warn(CAPACITY_AT_RISK, f"{doubt}, and may set {input.name} too low")
        if least := min(filter(None, amounts), default=None):
            yield input.name, least


def _from_attributes(role: Role, reference: ResourceReference, groups: Sequence[Group]) -> Iterator[tuple[str, Value]]:
    """Yield the inputs that a resource's settings fix.

    Each setting is read from the attribute of its name, unless the workload gives a path.
    """
    for setting in role.settings:
        if not setting.input:
            continue
        own_path = reference.settings.get(setting.name)
        path = own_path or (setting.name if setting.name.isidentifier() else f'["{setting.name}"]')
        values = []
        for group in groups:
            attributes = group.instance.attributes
            try:
                values.append(
                    next(iter((attributes.needed if own_path else attributes.first)([path], setting.read_back)), None)
                )
            except UnknownValue as doubt:
                raise BadValue(f"{group.address}: {doubt}", "set it from values that are known when planning") from None
        if any(value != values[0] for value in values):
            raise BadValue(f"the instances of {reference.address} differ in {setting.name}", "name one")
        if values[0] is not None:
            yield setting.input.name, values[0]


def _licensed_links(
    service: Service, groups: Sequence[Group], fleet: Fleet, diagnostics: Diagnostics
) -> Iterator[tuple[str, Value]]:
    """The NIC speed, where the resource caps it below what would be judged otherwise."""
    caps = [
        cap * MBPS
        for group in groups
        for cap in group.instance.attributes.limits(group.kind.most_link_mbps, parse.number)
    ]
    if not caps:
        return
    if not (links := [input for input in service.profile.inputs.values() if input.is_link_speed]):
        cap = display.amount(min(caps), parse.KINDS["bandwidth"].dimension)
        diagnostics.warn(
            CAPACITY_AT_RISK, f"its bandwidth is capped at {cap}, and this profile has no NIC speed to judge"
        )
    for link in links:
        usual = service.base.inputs.get(link.name) or fleet.link or link.default
        if not isinstance(usual, Number) or min(caps) < usual:
            yield link.name, min(caps)
