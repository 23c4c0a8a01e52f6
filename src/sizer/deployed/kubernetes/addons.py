"""What platforms and add-ons do to pods, which is data: the labels of spot hosts, injected sidecars and heaps."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

from sizer import limits
from sizer.deployed.kubernetes import read
from sizer.deployed.kubernetes.objects import (
    COMPUTES,
    INSTANCE_TYPE_LABELS,
    Container,
    Host,
    ResourceRequirements,
    Selector,
)
from sizer.deployed.mappings.attributes import Field, UnknownValue, matches
from sizer.model.fleet import Compute
from sizer.model.settings import Setting
from sizer.model.workload import DataFolders
from sizer.quantity import parse
from sizer.quantity.units import Number
from sizer.reading import files
from sizer.reading.validation import FormatVersion, Problems, Scalar, Spec, Text, Texts
from sizer.reading.yaml_text import read_document


def _heap_unit(text: str) -> Setting:
    """Read what a bare number stands for: an amount of memory, or a share of the limit."""
    is_share = text.endswith("%")
    return Setting("", unit=parse.share(text) if is_share else parse.memory(text), is_share=is_share)


class _RequestSpec(Spec):
    default: Annotated[Number, Scalar(parse.kubernetes)]
    annotation: Text


class SidecarSpec(Spec):
    """A sidecar that an add-on injects.

    It is injected where any of `when` matches a label or an annotation, and none of `unless` does.
    """

    when: dict[Text, Texts]
    unless: dict[Text, Texts] = {}
    vcpu: _RequestSpec | None = None
    memory: _RequestSpec | None = None


class Addons(Spec):
    """What is known of a cluster's add-ons.

    `spot_labels` has the values of each label that mean a host isn't a spot one.
    """

    format_version: FormatVersion = 1
    spot_labels: dict[Text, Texts] = {}
    sidecars: dict[Text, SidecarSpec] = {}
    heaps: dict[Text, Annotated[Setting, Scalar(_heap_unit)]] = {}
    option_variables: dict[Text, Text] = {}
    other_proxies: dict[Text, Text] = {}
    control_plane_labels: dict[Text, Text] = {}
    movable: dict[Text, Text] = {}
    machine_labels: dict[Text, Text] = {}

    @property
    def proxies(self) -> set[str]:
        """The names of containers that only carry another's traffic."""
        return {*self.sidecars, *self.other_proxies}

    @cached_property
    def heap_settings(self) -> list[Setting]:
        return [unit._replace(name=name) for name, unit in self.heaps.items()]

    def injected(self, markers: Mapping[str, Field], declared: Sequence[Container]) -> Iterator[Container]:
        """Yield the sidecars that would be injected into a pod.

        `markers` are the labels and annotations of a pod and of its namespace. The limits are never known.
        """

        def has_any(wanted: dict[str, list[str]]) -> bool:
            return any(key in markers and matches(markers[key].text or "", wanted[key]) for key in wanted)

        for name, spec in self.sidecars.items():
            if (
                has_any(spec.when)
                and not has_any(spec.unless)
                and all(container.name != name for container in declared)
            ):
                doubts = dict.fromkeys(COMPUTES, UnknownValue(f"the injected {name} has no known size"))
                requests: dict[Compute, Number | UnknownValue] = dict(doubts)
                for compute, request in zip(COMPUTES, (spec.vcpu, spec.memory), strict=True):
                    if request:
                        own = markers.get(request.annotation)
                        requests[compute] = (own and read.quantity(own, compute)) or request.default
                yield Container(name, "injected", ResourceRequirements(requests, doubts))

    def control_plane_mark(self, node: Host) -> str | None:
        """Return the label or the taint that shows a Node to be part of the control plane, if it has one."""
        keys = (*node.labels, *(taint.key for taint in node.taints))
        return next((key for key in keys if key in self.control_plane_labels), None)

    def follows_machine(self, label: str) -> bool:
        """Whether a Node's label would change with its machine."""
        return label in INSTANCE_TYPE_LABELS or matches(label, self.machine_labels)

    def is_spot(self, labels: Mapping[str, str]) -> bool:
        return any(key in labels and not matches(labels[key], others) for key, others in self.spot_labels.items())

    def is_only_spot(self, selector: Selector) -> bool:
        """An empty value stands for a host that lacks the label."""
        return any(
            not any(all(requirement.allows(value or None) for requirement in selector.on(key)) for value in others)
            for key, others in self.spot_labels.items()
            if selector.on(key)
        )


def read_addons(folders: DataFolders) -> Addons:
    """The user's entries replace the bundled ones of their names."""
    problems = Problems()
    merged: dict[str, Any] = {key: {} for key in Addons.model_fields if key != "format_version"}
    for path in map(str, reversed(folders.data_files("kubernetes/addons.y*ml"))):
        if spec := problems.validate(
            Addons, read_document(files.read_text(path, limits.PROFILE_BYTES), path, problems)
        ):
            merged = {key: entries | getattr(spec, key) for key, entries in merged.items()}
    problems.raise_any()
    return Addons.model_construct(**merged)
