"""A plan as strategic-merge patches for kustomize, or as values for Helm."""

import json
import re

import yaml

from sizer.formats import phrases, pools
from sizer.quantity.display import printable
from sizer.results import Patch, Plan

_ADD, _REMOVE = "before you apply this", "after you apply this"


class _Dumper(yaml.CSafeDumper):
    """Go's YAML readers take more words for numbers and flags than PyYAML does, so those are quoted too."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("(?i)(y|n|yes|no|on|off|true|false)$"), None)
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"(?i)[-+]?([0-9._]+(e[-+]?[0-9]+)?|0[box][0-9a-f_]+)$"), None
)


def patches(result: Plan) -> str:
    documents = "---\n".join(map(_document, result.patches or ()))
    return _head(result, "List this file under `patches` in a kustomization.", is_empty=not documents) + documents


def helm_values(result: Plan) -> str:
    head = _head(result, "Give this file to Helm with -f, after your other values.", is_empty=not result.helm_values)
    return head + yaml.dump(result.helm_values or {}, Dumper=_Dumper, sort_keys=False)


def _head(result: Plan, use: str, *, is_empty: bool) -> str:
    """Whoever reviews the file sees each change in a line."""
    lines = [f"Written by `sizer plan`. {use}", *(["It changes nothing."] if is_empty else [])]
    for name, service in result.services.items():
        for key, role in service.roles.items():
            if (today := role.current) and today.action != "keep":
                title = phrases.role_title(name, key, service.roles)
                action = phrases.opposite_changes(role) or today.action
                lines.append(f"{title}: {action}, from {phrases.fleet(today)} to {phrases.fleet(role)}")
        lines += [f"Warning: {name}: {warning.message}" for warning in service.warnings]
    lines += _host_changes(result)
    for name, pool in result.pools.items():
        lines += [f"Warning: pool {name}: {warning.message}" for warning in pool.warnings]
    return "".join(f"# {printable(line)}\n" for line in lines)


def _host_changes(result: Plan) -> list[str]:
    """Say how each pool changes, and when. Hosts are added before the pods change, and removed afterwards."""
    lines, steps = [], set()
    for name, pool in result.pools.items():
        if not pool.current or pool.current.action == "keep":
            continue
        if pools.machine(pool) != pools.machine(pool.current):
            own = [_ADD, _REMOVE]
        else:
            own = [_ADD if pool.current.action == "increase" else _REMOVE]
        when = f", {own[0]}" if len(own) == 1 else ""
        lines.append(f"Pool {name}: change {pools.hosts(pool.current)} to {pools.hosts(pool)} yourself{when}")
        steps.update(own)
    if len(steps) > 1:
        lines.append("The safe order is to add the new hosts, apply this, and then remove the old hosts.")
    return lines


def _document(patch: Patch) -> str:
    """kustomize replaces a custom resource's whole list, unless a comment gives it the list's schema."""
    text = yaml.dump(patch.document, Dumper=_Dumper, sort_keys=False)
    for name, key in patch.merge_keys.items():
        schema = {"type": "array", "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": key}
        text = re.sub(rf"(?m)^ *{re.escape(name)}:$", rf"\g<0> # {json.dumps(schema)}", text)
    return text
