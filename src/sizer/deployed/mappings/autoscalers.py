"""What a resource's autoscalers do together: whether they can scale up, and the CPU target that counts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sizer.deployed.mappings.attributes import known
from sizer.deployed.mappings.changers import Changer, DeployedAutoscaler, Target
from sizer.quantity import display
from sizer.quantity.units import Number, divide

# How a target would write 100% of a node's CPU: zero if it can't be computed, and None if it watches something else.
FullScale = Callable[[Target], Number | None]


class EffectiveTarget(NamedTuple):
    """A changer's target, in which `full` stands for 100% of the main container's request."""

    changer: Changer
    written: Target
    full: Number

    @property
    def share(self) -> Number:
        return divide(self.written.value, self.full)


class Scaling(NamedTuple):
    """How a resource scales on CPU.

    `stalled` says why it can't scale up. Otherwise `target` is the one of `targets` that asks for the most nodes.
    """

    stalled: str | None = None
    target: EffectiveTarget | None = None
    targets: Sequence[EffectiveTarget] = ()

    @property
    def autoscaler(self) -> DeployedAutoscaler | None:
        """The one whose target counts, if it works as Kubernetes' does."""
        return self.target.changer if self.target and isinstance(self.target.changer, DeployedAutoscaler) else None

    def why_no_ceiling(self, max_utilization: Number) -> str | None:
        """Why `count: ceiling` doesn't apply, if it doesn't."""
        if not self.target or self.target.share <= max_utilization:
            return self.stalled
        share, allowed = display.percent(self.target.share, 3), display.percent(max_utilization)
        address = self.target.changer.resource.address
        return f"{address} scales up only past {share} CPU utilization, and {allowed} is allowed"

    @property
    def dilution(self) -> str | None:
        """Say so where the target that counts isn't the one that is written."""
        if not (target := self.target) or target.written.unit == "amount" or target.full in (1, 100):
            return None
        real, factor = display.percent(target.share, 3), display.digits(divide(target.full, 100), 3)
        cause = f"{target.changer.resource.address} counts the sidecars' requests too, so its real target is {real}"
        return f"{cause}; to write a target there, multiply it by {factor}"


def scaling_of(changers: Sequence[Changer], full_scale: FullScale) -> Scaling:
    """Return how these changers scale their resource. Raise an UnknownValue where the file doesn't tell."""
    for changer in changers:
        if stalled := known(changer.stalled):
            return Scaling(f"{changer.resource.address} {stalled}")
    groups = [
        [EffectiveTarget(changer, target, full) for target in group if (full := full_scale(target)) is not None]
        for changer in changers
        for group in changer.cpu_targets
    ]
    usable = [group for group in groups if group and all(target.full for target in group)]
    if not usable:
        address = next((target.changer.resource.address for group in groups for target in group), None)
        return Scaling(address and f"{address} can't scale, since a container has no CPU request")
    highest = [max(group, key=lambda target: target.share) for group in usable]
    return Scaling(
        None, min(highest, key=lambda target: target.share), [target for group in usable for target in group]
    )
