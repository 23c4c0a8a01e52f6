"""`sizer init`: a commented workload that plans as it stands."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.quantity.display import printable

_HEAD = """\
# The amounts are examples: put in your own peak load, then run `sizer plan` on this file.
format_version: 1
policy:
  max_utilization: 70%   # how busy a node may be after the failure
  zones: 1
  survive: node          # none | node | zone | zone+node
# growth: {rate: 20%, years: 2}
services:"""
_SAMPLES = {
    "rate": "100/s",
    "bandwidth": "100 Mbps",
    "size": "10 kB",
    "duration": "1 s",
    "share": "50%",
    "flag": "false",
}


def starter(profiles: dict[str, Profile]) -> str:
    """`profiles` are keyed by how the workload should refer to them."""
    lines = [_HEAD]
    taken: set[str] = set()
    for reference, profile in profiles.items():
        name = next(each for each in (profile.name, f"{profile.name}-{len(taken) + 1}") if each not in taken)
        taken.add(name)
        lines += [f"  {name}:", f"    profile: {_yaml(reference)}   # {printable(profile.title)}", "    inputs:"]
        given = _examples(profile)
        lines += [line for each in profile.inputs.values() for line in _input(each, given.get(each.name))]
    return "\n".join(lines) + "\n"


def _examples(profile: Profile) -> dict[str, Any]:
    inputs = profile.inputs.values()
    given = {each.name: each.typed_example for each in inputs if each.typed_example is not None}
    if not any(each.is_demand and each.name in given for each in inputs):
        first = next(each for each in inputs if each.is_demand)
        example = profile.examples.at(0, "inputs").value
        given |= example if isinstance(example, dict) else {first.name: _sample(first)}
    required = [each for each in inputs if not each.is_demand and each.default is None]
    return {each.name: _sample(each) for each in required} | given


def _sample(each: Input) -> Any:
    if each.typed_fallback is not None:
        return each.typed_fallback
    if each.kind in ("mix", "choice"):
        return each.choices[0]
    sample = _SAMPLES.get(each.kind, "100")
    return {each.keys[0]: sample} if each.keys else sample


def _input(each: Input, given: Any) -> Iterator[str]:
    about = ". ".join(filter(None, (each.doc, f"Names: {', '.join(each.choices)}" if each.choices else "")))
    shown = _sample(each) if given is None else given
    entry = f"      {'' if given is not None else '# '}{each.name}: {_yaml(shown)}"
    if len(entry) + len(about) < 95:
        yield f"{entry}   # {printable(about)}" if about else entry
    else:
        yield from (f"      # {line}" for line in textwrap.wrap(printable(about), 90, break_on_hyphens=False))
        yield entry


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items()) + "}"
    return value if re.fullmatch(r"[\w./][\w ./%+-]*", str(value)) else json.dumps(value, ensure_ascii=False)
