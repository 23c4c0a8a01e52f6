"""`sizer init`: a commented workload that plans as it stands."""

import json
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import yaml

from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.quantity.display import printable
from sizer.reading.nodes import Node
from sizer.reading.yaml_text import TextDumper

if TYPE_CHECKING:
    from sizer.deployed.kubernetes.discovery import DiscoveredStore, Discovery

_HEAD = """\
# The amounts are examples. Put in your own peak load, for the whole service and not for one node.
# Then run `sizer plan` on this file.
format_version: 1
policy:
  max_utilization: 70%   # the most that a node may use after the failure
  zones: 1
  survive: node          # none | node | zone | zone+node
  ha: active-active      # or active-standby, where one node carries the whole load
# growth: {rate: 20%, years: 2}
services:"""
_OBSERVED_HEAD = """\
# Run `sizer observe` on this file, and then `sizer plan` with --against and the same manifests.
format_version: 1
policy:
  max_utilization: 70%   # the most that a pod may use after the failure
  zones: ZONES
  survive: node          # none | node | zone | zone+node
  # optimize: cost       # with prices, this weighs each pod's memory too
# prices: {vcpu: 25, memory_gib: 3}   # your own, for a month
# Pods are quick to resize, so they are sized for today's load. To look ahead:
# growth: {rate: 20%, years: 1}"""
_SAMPLES = {
    "rate": "100/s",
    "bandwidth": "100 Mbps",
    "size": "1 GiB",
    "duration": "1 s",
    "memory": "512 MiB",
    "vcpu": "1",
    "share": "50%",
    "flag": "false",
}
_LINE = 95


def starter(profiles: dict[str, Profile]) -> str:
    """Return a workload to start from. `profiles` are keyed by how it should refer to them."""
    lines = [_HEAD]
    taken: set[str] = set()
    for reference, profile in profiles.items():
        name = f"{profile.name}-{len(taken) + 1}" if profile.name in taken else profile.name
        taken.add(name)
        lines += [f"  {name}:", f"    profile: {one_line(reference)}   # {printable(profile.title)}"]
        examples = example_inputs(profile)
        kinds = (clients for role in profile.roles.values() for clients in role.clients if clients.returns_as)
        if any(clients.counted_by.name in examples for clients in kinds):
            lines.append("    policy: {reconnect_within: 30 s}   # for a lost node's clients to reconnect")
        lines.append("    inputs:")
        lines += [line for input in profile.inputs.values() for line in _input(input, examples.get(input.name))]
    return "\n".join(lines) + "\n"


def from_document(root: Node) -> str:
    """Return a workload's document as the text of a file."""
    plain = json.loads(json.dumps(root.value))  # the dumper knows only plain dicts and lists
    return yaml.dump(plain, Dumper=TextDumper, sort_keys=False, allow_unicode=True)


def from_manifests(discovery: "Discovery") -> str:
    """Return a workload for the objects in some manifests."""
    profile = discovery.profile
    lines, role = [_OBSERVED_HEAD.replace("ZONES", str(discovery.zones))], next(iter(profile.roles))
    lines += ["pools:"] if discovery.pools else []
    for pool in discovery.pools:
        lines += [f"  {one_line(pool.name)}:", f"    platform: {one_line(pool.platform)}"]
        lines.append(f"    proposed: {one_line({'kubernetes': pool.labels})}")
        if pool.catalogue:
            machines = one_line({"from": pool.catalogue, "prices": "list"})
            lines.append(f"    # machines: {machines}   # to price it, and to look at other machines than today's")
    lines.append("services:")
    for found in discovery.found:
        main, *others = found.containers
        pods = {"kubernetes": found.address, "container": main}
        remarks = [] if found.has_namespace else ["the manifest has no namespace, so check this one"]
        remarks += [f"other containers: {', '.join(others)}"] if others else []
        lines += [f"  {one_line(found.service)}:", f"    profile: {one_line(profile.name)}"]
        lines += (
            ["    policy: {autoscale: {ramp: observed}}"] if found.is_autoscaled and not found.lacks_cpu_target else []
        )
        lines += ["    policy: {survive: none}   # it has one replica, so it is down when that is"] * found.is_single
        lines.append(f"    observe: {one_line(pods)}" + (f"   # {printable('; '.join(remarks))}" if remarks else ""))
        counted = pods | {"count": "ceiling"} if found.lacks_cpu_target else pods
        lines.append(f"    proposed: {one_line({role: counted})}")
    for store in discovery.stores:
        lines += _store(store)
    if discovery.left_out:
        lines.append(
            f"# Left out, since sizer can't choose their counts or sizes: {printable(', '.join(discovery.left_out))}"
        )
    return "\n".join(lines) + "\n"


def _store(store: "DiscoveredStore") -> Iterator[str]:
    """Yield a store's service. Its inputs are blank, since a plan for an example's load could shrink a real store."""
    yield from (f"  {one_line(store.service)}:", f"    profile: {one_line(store.profile.name)}")
    yield "    inputs:   # fill in its load, and delete what you don't know"
    for input in store.profile.main_demands:
        example = None if input.typed_example is None else f"such as {one_line(input.typed_example)}"
        yield f"      {input.name}:   # {printable(', '.join(filter(None, (input.doc, example))))}"
    yield "    proposed:"
    yield from (
        f"      {one_line(role)}: {one_line({'kubernetes': address})}" for role, address in store.addresses.items()
    )


def example_inputs(profile: Profile) -> dict[str, object]:
    """The inputs to fill in: those that have examples, some demand, and all that are required."""
    inputs = profile.inputs.values()
    examples = {input.name: input.typed_example for input in inputs if input.typed_example is not None}
    demands = [input for input in inputs if input.is_demand]
    if not any(demand.name in examples for demand in demands):
        tested = cast(Node, profile.examples).at(0, "inputs").value
        examples |= tested if isinstance(tested, dict) else {demands[0].name: _sample(demands[0])}
    return {input.name: _sample(input) for input in inputs if input.is_required} | examples


def _sample(input: Input) -> object:
    if input.typed_placeholder is not None:
        return input.typed_placeholder
    if input.typed_fallback is not None:
        return input.typed_fallback
    if input.kind in ("mix", "choice"):
        return input.choices[0]
    is_a_message = input.kind == "size" and input.nature == "traffic"  # and not a heap or stored data
    sample = "10 kB" if is_a_message else _SAMPLES.get(input.kind, "100")
    return {input.keys[0]: sample} if input.keys else sample


def _input(input: Input, example: object) -> Iterator[str]:
    """Yield an input's lines. One with no example is commented out."""
    names = f"Names: {', '.join(input.choices)}" if input.choices else ""
    about = printable(". ".join(filter(None, (input.doc, names))))
    entry = f"# {input.name}: {one_line(_sample(input))}" if example is None else f"{input.name}: {one_line(example)}"
    indent = " " * 6
    if len(indent + entry + about) < _LINE:
        yield f"{indent}{entry}   # {about}" if about else indent + entry
    else:
        yield from (f"{indent}# {line}" for line in textwrap.wrap(about, _LINE - 5, break_on_hyphens=False))
        yield indent + entry


def one_line(value: object) -> str:
    """Return a value as YAML on one line. It is dumped as a list's item, since a lone scalar would be a document."""
    plain = dict(value) if isinstance(value, dict) else value
    listed = yaml.dump(
        [plain], Dumper=TextDumper, default_flow_style=True, sort_keys=False, allow_unicode=True, width=sys.maxsize
    )
    return listed.strip().removeprefix("[").removesuffix("]")
