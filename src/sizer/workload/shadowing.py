"""Changes that a service's own `growth` or `policy` hides, and the paths that reach it instead."""

from collections.abc import Collection, Iterable, Iterator

from sizer.model.workload import Conditions
from sizer.reading.nodes import Node
from sizer.results.plan import Remark
from sizer.workload.conditions import ConditionsReader
from sizer.workload.overrides import KeyPath


def hidden_changes(
    who: str, paths: Collection[KeyPath], reader: ConditionsReader, *, service: str, conditions: Conditions
) -> Iterator[Remark]:
    """`paths` are all that `who` sets, and `reader` has the document that this gives."""
    for section, key in dict.fromkeys(_top_level_keys(paths, reader.root)):
        own_path = ("services", service, section, key)
        is_set_for_it_too = any(path == own_path[: len(path)] for path in paths)
        wanted = reader.growth if section == "growth" else reader.policy
        has = conditions.growth if section == "growth" else conditions.policy
        field = "as_written" if key == "rate" else key
        if wanted and not is_set_for_it_too and getattr(wanted, field, None) != getattr(has, field, None):
            cause = f"{who} sets {section}.{key}, which does nothing to {service}, since it has its own"
            yield Remark("no-effect", f"{cause}; set {'.'.join(own_path)} too")


def _top_level_keys(paths: Iterable[KeyPath], root: Node) -> Iterator[tuple[str, str]]:
    for section, *rest in paths:
        if section in ("growth", "policy"):
            yield from ((section, key) for key in rest[:1] or [key for key, _ in root.at(section).entries()])
