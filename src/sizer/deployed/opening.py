"""Telling what kind each file given to `--against` is, and opening it as that."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial

from sizer.deployed.kubernetes.cluster import BUILT_IN
from sizer.deployed.kubernetes.manifests import ManifestFile, has_manifests
from sizer.deployed.kubernetes.patches import Edit
from sizer.deployed.mappings.attributes import Resource
from sizer.deployed.mappings.types import ResourceTypes, read_resource_types
from sizer.deployed.resources import ResourceFile, ResourceSource, cluster_in, cluster_of
from sizer.deployed.sizes import SizesFile
from sizer.deployed.source import ProposalFile, Source
from sizer.deployed.terraform.file import TerraformFile, read_plan
from sizer.model.workload import DataFolders
from sizer.reading.validation import Problems


def open_sources(
    paths: Sequence[str], services: Collection[str], folders: DataFolders, problems: Problems
) -> list[Source]:
    """Open each file. One that is neither manifests nor a plan must give the sizes of some of these services."""
    types = cache(partial(read_resource_types, folders, BUILT_IN))  # a file of sizes needs none
    files: list[ResourceFile | Source] = []
    for path in dict.fromkeys(paths):
        file = ProposalFile(path)
        if has_manifests(file):
            files.append(ManifestFile.read(file, types()))
        elif plan := read_plan(file):
            files.append(TerraformFile(file.name, plan, types()))
        else:
            files.append(SizesFile(file, services, problems))
    if all(isinstance(file, Source) for file in files):
        return [file for file in files if isinstance(file, Source)]
    return _joined(files, types(), folders)


def after_edits(sources: Sequence[Source], edits: Mapping[Resource, Sequence[Edit]]) -> list[Source]:
    """Return the same sources, with these edits made in their manifests. At least one must have manifests."""
    files: list[ResourceFile | Source] = []
    for source in sources:
        file = source.file if isinstance(source, ResourceSource) else source
        files.append(file.edited(edits) if isinstance(file, ManifestFile) else file)
    cluster = cluster_in(sources)
    assert cluster is not None
    return _joined(files, cluster.inventory.types, cluster.folders)


def _joined(files: Sequence[ResourceFile | Source], types: ResourceTypes, folders: DataFolders) -> list[Source]:
    cluster = cluster_of([file for file in files if isinstance(file, ResourceFile)], types, folders)
    return [ResourceSource(file, cluster) if isinstance(file, ResourceFile) else file for file in files]
