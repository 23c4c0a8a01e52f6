"""The reader of Kubernetes manifests."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

from sizer.errors import quoted, unknown
from sizer.model.machine import Machines
from sizer.model.proposal import ServiceProposal
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.proposals.kubernetes.manifests import Manifest, Manifests
from sizer.proposals.reader import Context, ProposalFile
from sizer.proposals.resources.attributes import Attributes
from sizer.proposals.resources.paths import dig
from sizer.proposals.resources.reader import ResourceReader
from sizer.proposals.resources.reference import BesideSpec, ResourceReference, read_stated
from sizer.proposals.resources.types import ResourceTypes, TemplateFrom
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, Text
from sizer.results.plan import Remark

_API_VERSION = re.compile(r"""^(- |\{ *)?["']?apiVersion["']? *:\s*\S""", re.MULTILINE)
_ADDRESS = re.compile(r"(?:([^/\s]+)/)?([^/\s]+)/([^/\s]+)")


class _Address(NamedTuple):
    namespace: str | None
    kind: str
    name: str


def _read_address(text: str) -> _Address:
    if not (found := _ADDRESS.fullmatch(text.strip())):
        raise ValueError(f"{quoted(text)} is no object's address; write it as KIND/NAME or NAMESPACE/KIND/NAME")
    return _Address(namespace=found[1], kind=found[2], name=found[3])


class ObjectSpec(BesideSpec):
    kubernetes: Text


class KubernetesReader(ResourceReader):
    KEY = "kubernetes"
    SPEC = ObjectSpec
    WRITTEN_BY = "Kubernetes"

    def __init__(self, file: ProposalFile) -> None:
        self.name = file.name
        self.text = file.text
        self.kinds: set[str] = set()
        self.by_kind: dict[str, list[Manifest]] = defaultdict(list)
        self.by_name: dict[tuple[str, str], list[Manifest]] = defaultdict(list)

    @classmethod
    def read_entry(
        cls, node: Node, role: Role, machines: Machines | None, context: Context
    ) -> ResourceReference | None:
        if not (spec := context.problems.validate(ObjectSpec, node, role.name)):
            return None
        context.problems.read(_read_address, node.at("kubernetes"), "kubernetes")
        return ResourceReference(
            key=cls.KEY,
            address=spec.kubernetes,
            how_to_supply="is proposed as a Kubernetes object; pass --against with its rendered manifest",
            place=node.at("kubernetes").place,
            at_ceiling=spec.count == "ceiling",
            container=spec.container,
            stated=read_stated(spec, node, machines, context),
        )

    @classmethod
    def open(cls, file: ProposalFile, services: Collection[str], problems: Problems) -> Self | None:
        if isinstance(file.json, dict):
            return cls(file) if {"apiVersion", "kind"} <= file.json.keys() else None
        return cls(file) if _API_VERSION.search(file.text) else None

    def load(self, types: ResourceTypes) -> None:
        changers = (type for changer in types.changers.values() for type in changer.resource)
        manifests = Manifests(self.text, self.name, {*types.resources, *changers})
        self.kinds = manifests.kinds
        for manifest in manifests.objects:
            if not any(Attributes(manifest, {}).meets(condition) for condition in types.ignore):
                self.by_kind[manifest.type].append(manifest)
                self.by_name[manifest.type.lower(), manifest.name].append(manifest)
        for type, kind in types.resources.items():
            for manifest in self.of_type(type) if kind.template_from else ():
                self._take_over(manifest, kind.template_from)

    def _take_over(self, manifest: Manifest, source: TemplateFrom | None) -> None:
        """It gets the template of the object that it refers to, and stands for that object from then on."""
        assert source is not None
        own = Attributes(manifest, {})
        for kind, name in zip(own.known(source.kind), own.known(source.name), strict=False):
            named = self.by_name[kind.lower(), name]
            for other in [
                one
                for one in named
                if one.type == kind
                and {one.namespace, manifest.namespace} <= {None, one.namespace or manifest.namespace}
            ]:
                [(*parent, key)] = own.paths(source.template)
                if isinstance(block := dig(manifest.values, parent), dict):
                    block[key] = dig(other.values, (*parent, key))
                named[named.index(other)] = manifest
                self.by_kind[kind].remove(other)

    def matching(self, address: str) -> Sequence[Manifest]:
        namespace, kind, name = _read_address(address)
        found = self.by_name.get((kind.lower(), name), [])
        if namespace is None:
            return found
        return [one for one in found if one.namespace == namespace] or [one for one in found if one.namespace is None]

    def of_type(self, type: str) -> Sequence[Manifest]:
        return self.by_kind.get(type, [])

    def read(self, service: Service, role: Role, context: Context) -> ServiceProposal:
        reference = service.proposed[role.name]
        assert isinstance(reference, ResourceReference)
        if len(found := self.matching(reference.address)) == 1:
            proposed = super().read(service, role, context)
            if found[0].type.lower() == _read_address(reference.address).kind.lower():
                return proposed
            note = Remark("as-deployed", f"{found[0].address} replaces the pods of {reference.address}, and is judged")
            return proposed._replace(notes=[(role.name, note), *proposed.notes])
        lines = ", ".join(str(one.node.at("kind").key_place.line) for one in found)
        namespaces = {one.namespace for one in found}
        advice = (
            f"write NAMESPACE/{found[0].address}"
            if len(namespaces) == len(found) and None not in namespaces
            else "render it once"
        )
        context.problems.add(reference.place, f"{self.name} has {reference.address} on lines {lines}; {advice}")
        return ServiceProposal({})

    def why_absent(self, address: str) -> str:
        kind = _read_address(address).kind
        known = {known.lower() for known in self.inventory.types.resources}
        if kind.lower() in {seen.lower() for seen in self.kinds} - known:
            advice = "add it to kubernetes/resources.yaml in a folder of profiles"
            return f"sizer doesn't know the kind {quoted(kind)}; {advice}"
        objects = [one for type, listed in self.by_kind.items() if type.lower() in known for one in listed]
        has_namespace = address.count("/") == 2
        addresses = [
            f"{one.namespace}/{one.address}" if has_namespace and one.namespace else one.address for one in objects
        ]
        return f"{unknown('object', address, addresses[:500], listed=10)} It matches nothing in {self.name}"
