"""Whether a service's `reconnect_within` can be judged."""

from collections.abc import Iterable

from sizer.model.profile import Profile
from sizer.model.workload import Conditions
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.results.plan import Remark


def check_deadlines(
    profile: Profile, conditions: Iterable[Conditions], inputs: Node, problems: Problems
) -> Remark | None:
    """Over all a service's scenarios. Clients that lack an input are a fault. With no clients, it says so."""
    kinds = [clients for role in profile.roles.values() for clients in role.clients if clients.returns_as]
    with_deadline = [one for one in conditions if one.policy.reconnect_within]
    for one in with_deadline:
        for clients in kinds:
            name = clients.counted_by.name
            if one.inputs.get(name) and (lacking := clients.lacking(one.inputs)):
                message = f"{' and '.join(lacking)} is required with {name} and reconnect_within, to cost them; add it"
                problems.add(inputs.at(name).key_place, message)
    counted_by = [clients.counted_by.name for role in profile.roles.values() for clients in role.clients]
    if not with_deadline or any(one.inputs.get(name) for one in with_deadline for name in counted_by):
        return None
    names = " or ".join(dict.fromkeys(clients.counted_by.name for clients in kinds))
    cause = f"it has no {names}; give them, or" if kinds else f"the profile {profile.name} has no clients to cost;"
    return Remark(
        "no-effect", f"reconnect_within does nothing here, since {cause} set it to `none` in this service's policy"
    )
