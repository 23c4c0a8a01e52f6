"""Files that state their fleets' sizes: those that a user writes, and sizer's own output."""

from collections.abc import Collection, Hashable, Sequence

from sizer import limits
from sizer.deployed.entries import read_size_entry, role_entries
from sizer.deployed.source import ProposalFile, RoleReading, Source
from sizer.errors import BadValue, bad_input, unknown
from sizer.model.role import Role
from sizer.model.workload import Service
from sizer.reading.catalogues import Context
from sizer.reading.nodes import Node, Spot
from sizer.reading.validation import Problems
from sizer.reading.yaml_text import read_document

_OUTPUT_FIELDS = ("nodes", "vcpu", "memory_mib", "disk_gb", "machine", "settings", "ha", "autoscale")


class SizesFile(Source):
    """A document of SERVICE: {ROLE: size}. sizer's own output has `pools` too."""

    def __init__(self, file: ProposalFile, services: Collection[str], problems: Problems) -> None:
        self.name, root = file.name, _document(file)
        self.pools = root.holding(())
        if root.has("pools") and "pools" not in services:
            self.pools = root.at("pools")
            root = root.holding((key, entry) for key, entry in root.entries() if key != "pools")
        self.sizes = _sizes(root, services)
        for name, entry in self.sizes.entries():
            if name not in services:
                problems.add(entry.key_place, unknown("service", name, services))

    def check_roles(self, service: Service, problems: Problems) -> None:
        """Report any role that the file gives this service, and its profile lacks."""
        list(role_entries(self.sizes.at(service.name), service.name, service.profile, problems))

    def counted(self, service: Service, role: str) -> Sequence[Hashable]:
        return [(self.name, service.name, role)] if self.sizes.at(service.name).has(role) else []

    def read(self, service: Service, role: Role, context: Context) -> RoleReading:
        entry = self.sizes.at(service.name, role.name)
        return RoleReading(read_size_entry(entry, role, service.machines.get(role.name), context))

    def why_absent(self, address: str) -> BadValue:
        return BadValue(f"{self.name} is a file of sizes, and has no addresses")


def _document(file: ProposalFile) -> Node:
    if len(file.text) <= limits.YAML_BYTES:
        problems = Problems()
        root = read_document(file.text, file.name, problems)
        problems.raise_any()
        return root
    if isinstance(file.json, dict):
        return Node(file.json, Spot(file.name))
    raise bad_input(file.name, f"the file is over the limit of {limits.YAML_BYTES // limits.MIB} MiB for YAML")


def _sizes(root: Node, services: Collection[str]) -> Node:
    if not isinstance(root.value, dict) or not root.value:
        forms = "write SERVICE: {ROLE: {nodes, vcpu, memory}}, or pass a Terraform plan's JSON or manifests"
        raise bad_input(root.place, "nothing is proposed here", forms)

    def has_own(key: str) -> bool:
        """Whether the key is one of sizer's own, and no service's name."""
        return root.has(key) and key not in services

    if has_own("format_version"):
        if root.value["format_version"] != str(limits.FORMAT_VERSION):
            raise bad_input(root.at("format_version").place, f"this sizer reads format {limits.FORMAT_VERSION} only")
        root = root.holding((key, node) for key, node in root.entries() if key != "format_version")
    if root.has("services") and has_own("totals") and not root.has("final"):
        return _from_output(root.at("services"), "roles")
    if any(role.at("nodes").value for _, service in root.at("sizing").entries() for _, role in service.entries()):
        return _from_output(root.at("sizing"))
    if has_own("services") or has_own("workloads"):
        raise bad_input(root.place, "this is a workload or a report, not a proposal", "pass plan's JSON or tfvars")
    return root


def _from_output(services: Node, *to_roles: str) -> Node:
    """The sizes in a plan's JSON or tfvars, without the other fields."""

    def size(role: Node) -> Node:
        return role.holding(
            (key, node) for key, node in role.entries() if key in _OUTPUT_FIELDS and node.value is not None
        )

    def roles(service: Node) -> Node:
        return service.holding((name, size(role)) for name, role in service.at(*to_roles).entries())

    return services.holding((name, roles(service)) for name, service in services.entries())
