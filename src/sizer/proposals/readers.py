"""The table of readers. The first that knows a file or an entry takes it, and the last takes all the rest."""

from collections.abc import Collection

from sizer.proposals.reader import ProposalFile, Reader
from sizer.proposals.sizes import SizesReader
from sizer.proposals.terraform.reader import TerraformReader
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems

READERS: tuple[type[Reader], ...] = (TerraformReader, SizesReader)


def reader_of_entry(node: Node) -> type[Reader]:
    return next((reader for reader in READERS if any(map(node.has, reader.KEYS))), READERS[-1])


def open_file(path: str, services: Collection[str], problems: Problems) -> Reader:
    file = ProposalFile(path)
    return next(opened for reader in READERS if (opened := reader.open(file, services, problems)))
