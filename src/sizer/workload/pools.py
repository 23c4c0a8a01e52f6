"""A workload's `pools`: their format, and how they are read."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sizer.codes import ACCEPTABLE
from sizer.deployed.reader import Context, Zones, placement_fault
from sizer.deployed.terraform.file import TerraformReader
from sizer.errors import BadValue, unknown
from sizer.model.fleet import License, Machine, Machines
from sizer.model.policy import Policy, Survive
from sizer.model.pool import Platform, Pool, ProposedPool
from sizer.quantity import parse
from sizer.quantity.prices import Price
from sizer.quantity.units import Number
from sizer.reading.nodes import Node
from sizer.reading.validation import LATER, Memory, OptionalText, Scalar, Spec, Text, Texts, Unread, one_of, whole
from sizer.workload.machines import MachinesReader
from sizer.workload.platform import platform_files, read_platform
from sizer.workload.prices import PRICE, Currencies, LicenseSpec
from sizer.workload.spec import NO_POOL, MachinesSpec


def _overcommit(text: str) -> Number:
    if (ratio := parse.number(text.strip().removesuffix(":1"))) < 1:
        raise BadValue(f"{text} is under 1", "write the vCPU for each core, such as 2")
    return ratio


class HostSizeSpec(Spec):
    vcpu: Annotated[Number, Scalar(parse.vcpu)]
    memory: Memory
    price: Annotated[Price | None, PRICE] = None


class ReservedSpec(Spec):
    vcpu: Annotated[Number, Scalar(parse.KINDS["vcpu"].read)] = 0
    memory: Annotated[Number, Scalar(parse.KINDS["memory"].read)] = 0


class PoolPinSpec(Spec):
    hosts: Annotated[int | None, whole(1)] = None
    machine: OptionalText = None


class ProposedPoolSpec(Spec):
    hosts: Annotated[int | None, whole(0)] = None
    machine: OptionalText = None
    zones: Zones = None
    kubernetes: dict[Text, Text] | None = None
    terraform: OptionalText = None
    attributes: Unread = None
    count: Annotated[Literal["running", "ceiling"] | None, one_of("running", "ceiling")] = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = self.model_fields_set
        if "kubernetes" in given and (len(given) > 1 or self.kubernetes is None):
            raise BadValue(
                "the Nodes show all there is to know", "write only `kubernetes: {LABEL: VALUE}`, or {} for all"
            )
        if given & {"count", "attributes"} and not self.terraform:
            raise BadValue("`count` and `attributes` go with `terraform`", "name the resource")
        if not given & {"hosts", "kubernetes", "terraform"}:
            raise BadValue(
                "it has no `hosts`", "give those, a `terraform` address, or the Nodes' labels under `kubernetes`"
            )
        return self


class PoolSpec(Spec):
    platform: Text
    machines: Annotated[MachinesSpec | None, LATER] = None
    size: HostSizeSpec | None = None
    reserved: ReservedSpec = Field(default_factory=ReservedSpec)
    spare_hosts: Annotated[int | None, whole(0)] = None
    overcommit: Annotated[Number, Scalar(_overcommit)] = 1
    max_pods: Annotated[int | None, whole(1)] = None
    pin: PoolPinSpec = Field(default_factory=PoolPinSpec)
    license: LicenseSpec = Field(default_factory=LicenseSpec)
    accept: Texts = []
    proposed: ProposedPoolSpec | None = None

    @model_validator(mode="after")
    def _has_one_kind_of_host(self) -> Self:
        if self.size and (self.machines or self.pin.machine):
            raise BadValue("it has both a `size` and machines", "keep one")
        if not (self.size or self.machines or self.pin.machine or self.proposed):
            raise BadValue("nothing says what its hosts are", "give `machines`, or `size: {vcpu: 8, memory: 32 GiB}`")
        return self


def read_pools(
    node: Node, policy: Policy, machines: MachinesReader, context: Context, currencies: Currencies
) -> dict[str, Pool]:
    """One that is faulty is left out."""
    pools = {}
    for name, entry in context.problems.mapping(node, "pools"):
        if "." in name or name.strip() in ("", NO_POOL):
            context.problems.add(
                entry.key_place, f"a pool's name can't be empty or {NO_POOL!r}, or hold a dot", "rename it"
            )
        if (spec := context.problems.validate(PoolSpec, entry, name)) and (platform := _platform(entry, context)):
            allowed = machines.of_pool(entry.at("machines"))
            pools[name] = _pool(name, entry, spec, platform, policy, allowed, context, currencies)
    return pools


def _platform(entry: Node, context: Context) -> Platform | None:
    known, node = platform_files(context.catalogues.folders), entry.at("platform")
    if not (path := known.get(node.value.strip().lower())):
        context.problems.add(node.place, unknown("platform", node.value, sorted(known)))
        return None
    with context.problems.gathering():
        return read_platform(path)
    return None


def _pool(
    name: str,
    node: Node,
    spec: PoolSpec,
    platform: Platform,
    policy: Policy,
    machines: Machines | None,
    context: Context,
    currencies: Currencies,
) -> Pool:
    catalogues, problems = context
    if (hosts := spec.pin.hosts) and hosts % policy.zones:
        advice = f"write {hosts + -hosts % policy.zones}"
        problems.add(
            node.at("pin", "hosts").place, f"hosts: {hosts} is no multiple of the {policy.zones} zones", advice
        )
    for index, code in enumerate(spec.accept):
        if code not in ACCEPTABLE:
            problems.add(node.at("accept", index).place, unknown("warning code", code, ACCEPTABLE))
    size = None
    if spec.size:
        price = spec.size.price and currencies.monthly(spec.size.price, node.at("size", "price"))
        size = Machine("", spec.size.vcpu, spec.size.memory, price=price)
    return Pool(
        name=name,
        place=node.key_place,
        platform=platform,
        policy=policy,
        machines=machines,
        size=size,
        price_has_period=bool(spec.size and spec.size.price and spec.size.price.period),
        reserved=(spec.reserved.vcpu, spec.reserved.memory),
        spare_hosts=int(policy.survive is not Survive.NONE) if spec.spare_hosts is None else spec.spare_hosts,
        overcommit=spec.overcommit,
        max_pods=spec.max_pods,
        pinned_hosts=spec.pin.hosts,
        pinned_machine=catalogues.read_machine(node.at("pin"), machines, problems, vcpu=None, memory=None),
        license=License(**spec.license.amounts(node.at("license"), currencies)),
        accept=tuple(spec.accept),
        proposed=_proposed(spec.proposed, node.at("proposed"), machines, context) if spec.proposed else None,
    )


def _proposed(spec: ProposedPoolSpec, node: Node, machines: Machines | None, context: Context) -> ProposedPool:
    if spec.terraform:
        as_a_role = node.holding(("nodes" if key == "hosts" else key, entry) for key, entry in node.entries())
        resource = TerraformReader.read_reference(as_a_role, "proposed", (), machines, context)
        return ProposedPool(node.at("terraform").place, resource=resource)
    if spec.hosts is not None and (fault := placement_fault(spec.zones, spec.hosts)):
        context.problems.add(node.at("zones").place, fault)
    machine = context.catalogues.read_machine(node, machines, context.problems, vcpu=None, memory=None)
    return ProposedPool(node.key_place, spec.hosts, machine, spec.zones, spec.kubernetes)
