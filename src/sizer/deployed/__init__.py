"""Proposed fleets, with a reader for each kind of source. A reader's module is imported only when it is needed."""

import pkgutil
from collections.abc import Collection
from typing import NamedTuple

from sizer.deployed.source import ProposalFile, Reader
from sizer.reading.validation import Problems


class _Row(NamedTuple):
    """`keys` mark an entry under `proposed:` as this reader's."""

    where: str
    keys: tuple[str, ...] = ()

    @property
    def reader(self) -> type[Reader]:
        reader: type[Reader] = pkgutil.resolve_name(self.where)
        return reader


# The first that knows a file or an entry takes it, and the last takes all the rest.
READERS = (
    _Row("sizer.deployed.kubernetes.manifests:KubernetesReader", ("kubernetes",)),
    _Row("sizer.deployed.terraform.file:TerraformReader", ("terraform", "attributes")),
    _Row("sizer.deployed.sizes:SizesReader"),
)


def open_file(path: str, services: Collection[str], problems: Problems) -> Reader:
    file = ProposalFile(path)
    return next(opened for row in READERS if (opened := row.reader.open(file, services, problems)))
