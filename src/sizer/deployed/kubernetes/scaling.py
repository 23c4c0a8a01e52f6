"""How Kubernetes scales and replaces pods: what a target is a share of, and how many pods a rollout takes down."""

from sizer.deployed.kubernetes.admission import Pod
from sizer.deployed.kubernetes.objects import Container
from sizer.deployed.mappings.attributes import Attributes, UnknownValue, known
from sizer.deployed.mappings.changers import Target
from sizer.deployed.mappings.types import RolloutSpec
from sizer.model.fleet import Compute
from sizer.model.proposal import Rollout
from sizer.quantity import parse
from sizer.quantity.units import Number, divide


def full_scale(target: Target, compute: Compute, pod: Pod, main: Container, size: Number) -> Number | None:
    """How the target would write a main container that uses all of its `size`; zero if the autoscaler can't tell.

    An idle sidecar's request counts toward the pod's, so the main container gets busier than the target says.
    """
    if target.container and main.name and target.container != main.name:
        return None  # another container's load says nothing of this one's
    if target.unit == "amount":
        return size
    scale = 100 if target.unit == "percent" else 1
    if target.container:
        return scale if main.resources.requests.get(compute) else 0
    if whole := pod.resources.requests.get(compute):
        return scale * divide(size, known(whole))
    requests = [
        container.resources.requests.get(compute) for container in pod.running if not has_no_known_size(container)
    ]
    return scale * divide(size, sum(known(request) or 0 for request in requests)) if all(requests) else 0


def has_no_known_size(container: Container) -> bool:
    return container.kind == "injected" and isinstance(container.resources.requests["vcpu"], UnknownValue)


def rollout(spec: RolloutSpec, own: Attributes) -> Rollout | None:
    """Return what a new version takes down. Raise an UnknownValue where the file doesn't tell."""
    if spec.recreate and own.meets(spec.recreate):
        return Rollout("the strategy Recreate", share=1)
    if not (unavailable := own.limits([spec.max_unavailable], _pods)):
        return None
    [(pods, share), *_] = unavailable
    can_surge = any(pods or share for pods, share in own.limits([spec.max_surge], _pods))
    written = own.values(spec.max_unavailable, read=str, optional=True)[0]
    return Rollout(f"maxUnavailable {written}", pods=max(pods, int(not can_surge)), share=share)


def _pods(text: str) -> tuple[int, Number]:
    """A number of pods, or a share of them."""
    return (0, parse.share(text)) if text.endswith("%") else (parse.count(text), 0)
