"""A plan as strategic-merge patches, for kustomize."""

import json
import re

import yaml

from sizer.quantity.display import printable
from sizer.results import Patch, Plan


def patches(result: Plan) -> str:
    head = ["Written by `sizer plan`. List this file under `patches` in a kustomization."]
    head += [f"Warning: {name}: {one.message}" for name, service in result.services.items() for one in service.warnings]
    return "".join(f"# {printable(line)}\n" for line in head) + "---\n".join(map(_document, result.patches or ()))


def _document(patch: Patch) -> str:
    """kustomize replaces a custom resource's whole list, unless a comment gives it the list's schema."""
    text = yaml.safe_dump(patch.document, sort_keys=False)
    for name, key in patch.merge_keys.items():
        schema = {"type": "array", "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": key}
        text = re.sub(rf"(?m)^ *{re.escape(name)}:$", rf"\g<0> # {json.dumps(schema)}", text)
    return text
