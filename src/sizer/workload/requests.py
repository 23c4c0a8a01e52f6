"""A service's `observe` block, checked against its profile: which series it asks for."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from sizer import limits
from sizer.engine.rules.load import cpu_rule
from sizer.errors import unknown
from sizer.model.profile import Profile
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems
from sizer.workload.observe_spec import ObserveSpec

CPU = "cpu"
_DIGEST_LENGTH = 12


class Request(NamedTuple):
    """`typed` are the inputs that the workload gives itself. `named` has the entry of each query or column.

    A series is named by its input, or as `cpu.ROLE`.
    """

    service: str
    profile: Profile
    spec: ObserveSpec
    node: Node
    typed: list[str]
    named: dict[str, Node]

    @property
    def digest(self) -> str:
        """Of what the block means, so that comments and the order of keys don't count."""
        return digest_of({key: value for key, value in self.spec if value})


def digest_of_csv(path: Path) -> str:
    """Of its lines, so that a checkout which changes their ends changes nothing."""
    text = files.read_text(str(path), limits.CSV_BYTES)
    return hashlib.sha256("\n".join(text.splitlines()).encode()).hexdigest()[:_DIGEST_LENGTH]


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(_as_text(value), sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]


def _as_text(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _as_text(inner) for key, inner in value.items()}
    return [_as_text(inner) for inner in value] if isinstance(value, list | tuple) else str(value)


def cpu_series(role: str) -> str:
    return f"{CPU}.{role}"


def cpu_roles(profile: Profile) -> list[str]:
    return [name for name, role in profile.roles.items() if cpu_rule(role)]


def read_requests(
    root: Node, written: Node, profile_of: Callable[[str], Profile | None], problems: Problems
) -> dict[str, Request]:
    """`written` is the document before any `--set`."""
    requests = {}
    for name, service in root.at("services").entries():
        if not service.has("observe"):
            continue
        node, profile = service.at("observe"), profile_of(name)
        if not isinstance(service.at("profile").value, str):
            problems.add(service.key_place, "'profile' is missing; add it")
        if (spec := problems.validate(ObserveSpec, node, "observe")) and profile:
            typed = sorted(key for key, _ in written.at("services", name, "inputs").entries())
            named = dict(_named_series(node.at("columns" if spec.csv else "queries"), profile, problems))
            known = [*(key for key, input in profile.inputs.items() if input.can_be_observed), CPU]
            for key, entry in node.at("units").entries():
                if key not in known:
                    problems.add(entry.key_place, unknown(f"input of {profile.name}", key, known))
            requests[name] = Request(name, profile, spec=spec, node=node, typed=typed, named=named)
    return requests


def _named_series(block: Node, profile: Profile, problems: Problems) -> Iterator[tuple[str, Node]]:
    observable = [name for name, input in profile.inputs.items() if input.can_be_observed]
    for name, entry in block.entries():
        if name in observable and isinstance(entry.value, dict):
            problems.add(entry.key_place, f"{name}: write one query or pattern here; only {CPU} is by role")
        elif name in observable:
            yield name, entry
        elif name in profile.inputs:
            problems.add(entry.key_place, f"{name} is no amount of load that a series can give; type it under `inputs`")
        elif name == CPU:
            yield from _cpu_by_role(entry, profile, problems)
        else:
            problems.add(entry.key_place, unknown(f"input of {profile.name}", name, [*observable, CPU]))


def _cpu_by_role(node: Node, profile: Profile, problems: Problems) -> Iterator[tuple[str, Node]]:
    roles = cpu_roles(profile)
    if not roles:
        problems.add(node.key_place, f"the profile {profile.name} has no `{CPU}` rule to correct; delete this")
    elif isinstance(node.value, dict):
        for role, entry in node.entries():
            if role in roles:
                yield cpu_series(role), entry
            else:
                problems.add(entry.key_place, unknown(f"role with a `{CPU}` rule", role, roles))
    elif len(roles) == 1:
        yield cpu_series(roles[0]), node
    else:
        problems.add(node.key_place, f"{CPU}: write {{ROLE: ...}}, with roles from: {', '.join(roles)}")
