"""The inputs that a resource gives: by its product's settings, its own attributes and its bandwidth licence."""

from collections.abc import Iterable, Iterator, Sequence

from sizer.codes import CAPACITY_AT_RISK
from sizer.deployed.mappings.attributes import UnknownValue
from sizer.deployed.mappings.group import Group
from sizer.errors import BadValue, Diagnostics
from sizer.formula.scope import Value
from sizer.model.fleet import Fleet
from sizer.model.inputs import Input
from sizer.model.proposal import ResourceReference
from sizer.model.role import Role
from sizer.model.settings import ShownSetting, UnseenSetting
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
            *_from_attributes(role, reference, groups),
            *_licensed_links(service, groups, fleet, diagnostics),
        ]
    )


def product_settings(
    service: Service, inputs: Iterable[Input], groups: Sequence[Group], diagnostics: Diagnostics
) -> tuple[dict[str, ShownSetting], dict[str, UnseenSetting]]:
    """Return the settings that give these inputs, by input: those that are shown, and those that aren't known."""
    shown, unseen = {}, {}
    for input in inputs:
        found, *others = (_setting_for(input, group, service) for group in groups)
        if any(_value_of(other) != _value_of(found) for other in others):
            raise BadValue(f"the instances of {groups[0].address} differ in {input.set_by[0].name}", "name one")
        if isinstance(found, ShownSetting):
            shown[input.name] = found
        elif found:
            unseen[input.name] = found
            if input.is_always_shown:
                diagnostics.warn(CAPACITY_AT_RISK, f"{found.name} {found.reason}, and may set {input.name} too low")
    return shown, unseen


def _value_of(setting: ShownSetting | UnseenSetting | None) -> Value | None:
    return setting.value if isinstance(setting, ShownSetting) else None


def _setting_for(input: Input, group: Group, service: Service) -> ShownSetting | UnseenSetting | None:
    """Return what one object shows of an input, or None if the workload's or the profile's value stands."""
    if (configuration := group.configuration) is None:
        return None
    for setting in input.set_by:
        text = configuration.value_of(setting)
        if isinstance(text, UnknownValue):
            return UnseenSetting(setting.name, f"can't be read, since {text}")
        if text is None or (input.is_always_shown and text.isalpha()):  # a word such as `auto` leaves it to the product
            continue
        try:
            value = input.read_setting(setting, text, configuration.memory_limit)
        except BadValue:
            return UnseenSetting(setting.name, "has a value that sizer can't read")
        return ShownSetting(value, setting.name, group.address)
    name = input.set_by[0].name
    if not (group.kind.settings or input.is_always_shown):
        return UnseenSetting(name, f"isn't shown in {group.address}", may_be_unset=True)
    if input.unset is None or input.name in service.base.inputs:
        return None
    return ShownSetting(input.unset, name, group.address, is_default=True)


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
