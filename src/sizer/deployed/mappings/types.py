"""What each type of resource means: data, in `terraform/` and `kubernetes/` beside profiles.

docs/reference/resource-types.md is the format's manual.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple, Self, get_args

from sizer import limits
from sizer.deployed.entry_spec import Ha
from sizer.deployed.mappings.attributes import Attributes, Resource, UnknownValue, read_attribute_path
from sizer.errors import unknown
from sizer.model.workload import DataFolders
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import (
    Flag,
    FormatVersion,
    Listed,
    OptionalText,
    Problems,
    Scalar,
    Spec,
    Text,
    Texts,
    one_of,
)
from sizer.reading.yaml_text import read_document


def _path(text: str) -> str:
    read_attribute_path(text)
    return text.strip()


Path = Annotated[str, Scalar(_path)]
OptionalPath = Annotated[str | None, Scalar(_path)]
Paths = Annotated[list[Path], Listed]
Condition = dict[Path, Texts]
PodNames = Literal["hashed", "ordinal", "random"]  # NAME-HASH-xxxxx, NAME-0 and NAME-xxxxx


class Risk(Spec):
    """Something that lowers capacity, by no amount that the file shows."""

    when: Condition
    warn: Text


class Stall(Spec):
    """Something that keeps an autoscaler from scaling up. With `each`, any one of those blocks may show it."""

    each: OptionalPath = None
    when: Condition
    because: Text


class CpuTarget(Spec):
    """One way to write an autoscaler's CPU target. It is for the whole pod, unless it names a `container`."""

    each: OptionalPath = None
    when: Condition = {}
    percent: OptionalPath = None
    share: OptionalPath = None
    vcpu: OptionalPath = None
    container: OptionalPath = None


class RolloutSpec(Spec):
    """How many pods a new version may take down at once."""

    recreate: Condition = {}
    max_unavailable: Path
    max_surge: Path


class TemplateFrom(Spec):
    """Another object whose `template` this one takes, and whose pods it replaces."""

    kind: Path
    name: Path
    template: Path


class Amounts(Spec):
    """The paths of a container's requests and limits, or of what is set for all containers."""

    vcpu: Paths = []
    memory_bytes: Paths = []
    vcpu_limit: Paths = []
    memory_limit: Paths = []


class QuotaPaths(Amounts):
    pods: Paths = []


class _Hardware(Spec):
    """What a resource, or a template that it links to, may say of its nodes."""

    cores: OptionalPath = None
    threads_per_core: OptionalPath = None
    disks_gb: Paths = []
    risks: list[Risk] = []
    defaults: dict[Path, Text] = {}


class Link(_Hardware):
    """Another resource that holds the machine type. `keys` and `versions` map our attributes to its."""

    block: OptionalPath = None
    resource: Text
    keys: dict[Path, Paths]
    machine: Path
    versions: dict[Path, Path] = {}
    named_versions: dict[Text, Path] = {}


class Options(Spec):
    """A list of the kinds of node that a group may run. Paths are within one item."""

    each: Path
    machine: OptionalPath = None
    links: list[Link] = []
    only_if: Condition = {}


class ZoneSource(Spec):
    """One way to find a resource's zones. `through` leads to another resource, which then has the `names`."""

    names: OptionalPath = None
    when: Condition = {}
    in_each: OptionalPath = None
    excluded: OptionalPath = None
    through: OptionalPath = None
    resource: OptionalText = None
    keys: Paths = []
    one_each: Flag = False
    at_most: Flag = False


class MaxPods(Spec):
    """The `path` of a host's limit on pods. `through` leads to another resource, which then has that path."""

    path: Path
    through: OptionalPath = None
    resource: OptionalText = None
    keys: Paths = []


class SettingsBlock(Spec):
    """The `path` of a mapping of a product's settings, or of the one setting that has this `name`.

    `through` leads to another resource, which then has that path.
    """

    path: Path
    name: OptionalText = None
    when: Condition = {}
    unless: Condition = {}
    through: OptionalPath = None
    resource: OptionalText = None
    keys: Paths = []


class _Shape(_Hardware, Amounts):
    """The keys that a variant may replace."""

    nodes: Paths = []
    ceiling: Paths = []
    desired: Paths = []
    per_zone: Flag = False
    memory_mib: Paths = []
    reserved_vcpu: Paths = []
    disk_gb: Paths = []
    disk_bytes: Paths = []
    disks_bytes: Paths = []
    machine: Paths = []
    most_vcpu: Paths = []
    most_memory_mib: Paths = []
    most_link_mbps: Paths = []
    zones: list[ZoneSource] = []
    ha: Ha = None


class Variant(_Shape):
    when: Condition
    because: OptionalText = None


class ResourceType(_Shape):
    """The mapping of one type of resource: the paths at which it has its count, its size and the rest.

    Of several paths, the first that is set counts; of `ceiling`'s and each `most_`'s, the least.
    """

    extends: OptionalText = None
    refuse: OptionalText = None
    no_count: OptionalText = None
    host: OptionalPath = None
    pod_template: OptionalPath = None
    scheduling: Paths = []
    containers: OptionalPath = None
    sidecars: OptionalPath = None
    default_container: OptionalPath = None
    pod_names: Annotated[PodNames | None, one_of(*get_args(PodNames))] = None
    pod_label: OptionalText = None
    pod_labels: dict[Text, Text] = {}
    whole_pod: OptionalPath = None
    env: Paths = []
    labels: OptionalPath = None
    one_in_each_zone: OptionalPath = None
    rollout: RolloutSpec | None = None
    template_from: TemplateFrom | None = None
    stalls: list[Stall] = []
    links: list[Link] = []
    options: Options | None = None
    default_machine: OptionalText = None
    sized_names: Texts = []
    only_if: Condition = {}
    variants: list[Variant] = []
    known_by: dict[Text, Paths] = {}
    resizes_only_new_nodes: Flag = False
    max_pods: list[MaxPods] = []
    settings: list[SettingsBlock] = []
    serves: Paths = []
    init_profile: OptionalText = None
    part_of: OptionalPath = None
    ephemeral: list[Condition] = []

    def with_keys_of(self, other: _Shape) -> Self:
        """Return this mapping, with each key that `other` gives in place of its own.

        Risks, variants and defaults add up.
        """
        changes = {key: getattr(other, key) for key in other.model_fields_set if key in ResourceType.model_fields}
        changes["defaults"] = self.defaults | other.defaults
        changes["risks"] = [*self.risks, *other.risks]
        changes["variants"] = [*self.variants, *changes.get("variants", [])]
        return self.model_copy(update=changes)


class ChangerType(Spec):
    """A resource that points at another, and changes what it runs. `points_with` maps the target's `known_by`."""

    resource: Texts
    points_with: dict[Text, Path]
    covers_all: Flag = False
    when: Condition = {}
    when_any: list[Condition] = []
    unless: Condition = {}
    nodes: Paths = []
    ceiling: Paths = []
    replaces_count: Flag = False
    off_at_zero: Flag = False
    must_be_alone: Flag = False
    stalls: list[Stall] = []
    cpu_targets: list[CpuTarget] = []
    tolerance: Paths = []
    container_defaults: Amounts | None = None
    container_maximums: Amounts | None = None
    quota: QuotaPaths | None = None
    adds_disk: Flag = False
    separates_hosts: Flag = False
    because: OptionalText = None
    warn: OptionalText = None
    defaults: dict[Path, Text] = {}


class _File(Spec):
    format_version: FormatVersion = 1
    resources: dict[Text, ResourceType] = {}
    changers: dict[Text, ChangerType] = {}
    ignore: list[Condition] = []
    has_pods: list[Condition] = []
    init_profile: OptionalText = None


class ResourceTypes(NamedTuple):
    """A resource that meets any condition of `ignore` is no part of what is deployed."""

    resources: dict[str, ResourceType]
    changers: dict[str, ChangerType]
    ignore: list[Condition]
    has_pods: list[Condition]  # any of which shows that an object of a kind with no mapping runs pods
    init_profile: str = ""  # what `sizer init --from` gives a service, unless its kind has its own

    def ignores(self, resource: Resource) -> bool:
        with suppress(UnknownValue):
            return any(map(Attributes(resource, {}).meets, self.ignore))
        return False


def read_resource_types(folders: DataFolders, built_in: Mapping[str, ChangerType] = {}) -> ResourceTypes:
    """Read the bundled mappings and the user's.

    The user's files are read last, so that an entry of theirs replaces the bundled one, or extends it.
    """
    problems = Problems()
    types = ResourceTypes({}, dict(built_in), [], [])
    paths = [*folders.data_files("terraform/resources.y*ml"), *folders.data_files("kubernetes/resources.y*ml")]
    for path in map(str, reversed(paths)):
        node = read_document(files.read_text(path, limits.PROFILE_BYTES), path, problems)
        if spec := problems.validate(_File, node):
            _add_resources(spec, node, types.resources, problems)
            types.changers.update(spec.changers)
            types.ignore.extend(spec.ignore)
            types.has_pods.extend(spec.has_pods)
            types = types._replace(init_profile=spec.init_profile or types.init_profile)
    problems.raise_any()
    return types


def _add_resources(spec: _File, node: Node, resources: dict[str, ResourceType], problems: Problems) -> None:
    for name, kind in spec.resources.items():
        if kind.extends is None:
            resources[name] = kind
        elif kind.extends in resources:
            resources[name] = resources[kind.extends].with_keys_of(kind)
        else:
            problems.add(node.at("resources", name, "extends").place, unknown("resource type", kind.extends, resources))
