"""A platform's file, `platforms/NAME.yaml` in a folder of profiles, to a Platform."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from sizer import limits
from sizer.errors import unknown
from sizer.formula.parser import Formula, Let
from sizer.formula.scope import CONDITION, Fact, Level
from sizer.model.figures import Source
from sizer.model.pool import Platform, Reservation
from sizer.model.workload import DataFolders
from sizer.profile.name_table import NameTable, Reported
from sizer.profile.spec import SourceSpec
from sizer.quantity.units import PLAIN, SIZE, Dimension
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import (
    Flag,
    FormatVersion,
    Label,
    Name,
    OptionalText,
    Problems,
    Spec,
    Text,
    Texts,
    one_of,
    whole,
)
from sizer.reading.yaml_text import read_document

_FACTS = (
    *(Fact(f"host.{name}", PLAIN, Level.CASE) for name in ("vcpu", "listed_pods", "max_pods")),
    *(Fact(f"host.{name}", CONDITION, Level.CASE) for name in ("is_arm", "is_burstable")),
    Fact("host.memory", SIZE, Level.CASE),
)


class ReservationSpec(Spec):
    vcpu: OptionalText = None
    memory: OptionalText = None
    source: OptionalText = None


class MaxPodsSpec(Spec):
    value: Text
    source: OptionalText = None


class LicensedCoresSpec(Spec):
    for_each_socket: Annotated[int, whole(1)]
    source: OptionalText = None


class PlatformSpec(Spec):
    format_version: FormatVersion = 1
    title: Text
    runs: Annotated[str, one_of("pods", "VMs")]
    machines: OptionalText = None
    pool_labels: Texts = []
    has_system_pods: Flag = False
    licensed_cores: LicensedCoresSpec | None = None
    sources: dict[Label, SourceSpec] = {}
    let: dict[Name, Text] = {}
    max_pods: MaxPodsSpec | None = None
    reserved: dict[Text, ReservationSpec] = {}


def platform_files(folders: DataFolders) -> dict[str, Path]:
    """Return each platform's file, by its name. The user's replace the bundled ones."""
    return {path.stem.lower(): path for path in reversed(folders.data_files("platforms/*.y*ml"))}


def read_platform(path: Path) -> Platform:
    problems, text = Problems(), files.read_text(str(path), limits.PROFILE_BYTES)
    files.allow_quoting(str(path), text)
    root = read_document(text, str(path), problems)
    spec = problems.validate(PlatformSpec, root)
    problems.raise_any()
    assert spec is not None
    names = NameTable(_FACTS, problems)
    for name, node in root.at("let").entries():
        names.declare(
            name, node, partial(lambda name, node: Let(name, names.formula(node.value, node, name)), name, node)
        )

    def formula(node: Node, label: str, wanted: Dimension) -> Formula | None:
        with suppress(Reported):
            return None if node.value is None else names.formula(node.value, node, label, wanted=wanted)
        return None

    def source(node: Node) -> Source | None:
        if node.value is not None and node.value not in spec.sources:
            problems.add(node.place, unknown("source", node.value, spec.sources))
        return spec.sources[node.value].built() if node.value in spec.sources else None

    reserved = [
        Reservation(
            name,
            formula(entry.at("vcpu"), "vcpu", PLAIN),
            formula(entry.at("memory"), "memory", SIZE),
            source(entry.at("source")),
        )
        for name, entry in root.at("reserved").entries()
    ]
    max_pods = formula(root.at("max_pods", "value"), "max_pods", PLAIN)
    source(root.at("max_pods", "source"))
    source(root.at("licensed_cores", "source"))
    problems.raise_any()
    return Platform(
        name=path.stem.lower(),
        title=spec.title,
        runs_pods=spec.runs == "pods",
        machines=spec.machines,
        pool_labels=spec.pool_labels,
        has_system_pods=spec.has_system_pods,
        max_pods=max_pods,
        reserved=reserved,
        least_licensed_cores=spec.licensed_cores.for_each_socket if spec.licensed_cores else 0,
    )
