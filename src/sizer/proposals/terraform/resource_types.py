"""Which attribute of which resource type holds what: data, in `terraform/resources.yaml` beside profiles."""

from typing import Annotated

from sizer import limits
from sizer.model.workload import DataFolders
from sizer.proposals.terraform.addresses import read_attribute_path
from sizer.reading import files
from sizer.reading.validation import FormatVersion, Listed, Problems, Scalar, Spec, Text
from sizer.reading.yaml_text import read_document


def _path(text: str) -> str:
    read_attribute_path(text)
    return text.strip()


Path = Annotated[str, Scalar(_path)]
Paths = Annotated[list[Path], Listed]


class Link(Spec):
    """Another resource that holds the machine type. `keys` and `versions` map our attributes to its."""

    block: Annotated[str | None, Scalar(_path)] = None
    resource: Text
    keys: dict[Path, Path]
    machine: Path
    versions: dict[Path, Path] = {}


class ResourceType(Spec):
    """Of several paths, the first that is set counts; of `ceiling`'s, the least."""

    nodes: Paths = []
    ceiling: Paths = []
    containers: Annotated[str | None, Scalar(_path)] = None
    vcpu: Paths = []
    memory_mib: Paths = []
    memory_bytes: Paths = []
    disk_gb: Paths = []
    machine: Paths = []
    links: list[Link] = []
    defaults: dict[Path, Text] = {}
    only_if: dict[Path, Annotated[list[Text], Listed]] = {}


class _File(Spec):
    format_version: FormatVersion = 1
    resources: dict[Text, ResourceType]


def read_resource_types(folders: DataFolders) -> dict[str, ResourceType]:
    problems = Problems()
    types: dict[str, ResourceType] = {}
    for path in map(str, folders.data_files("terraform/resources.y*ml")):
        node = read_document(files.read_text(path, limits.PROFILE_BYTES), path, problems)
        if spec := problems.validate(_File, node):
            types = spec.resources | types
    problems.raise_any()
    return types
