"""Reading a workload's `sites`."""

from sizer import limits
from sizer.quantity import parse
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems

_ADVICE = "write `sites: [frankfurt, dublin]` or `sites: 2`, or delete the key for one site"


def read_sites(root: Node, problems: Problems) -> tuple[str, ...]:
    """Return the names of a workload's sites. There are none for a workload of one, or once a fault is reported."""
    if not root.has("sites"):
        return ()
    node = root.at("sites")
    if isinstance(node.value, list):
        names = _names(node, problems)
        count = None if names is None else len(names)
    elif isinstance(node.value, str) and node.value.strip()[:1].isdigit():
        names, count = None, problems.read(parse.count, node, "sites")
    else:
        problems.add(node.place, "sites: this is neither a list of names nor a count", _ADVICE)
        return ()
    if count is None:
        return ()
    if not 2 <= count <= limits.SITES:
        problems.add(node.place, f"sites: there must be from 2 to {limits.SITES}, and there are {count:,}", _ADVICE)
        return ()
    return tuple(names or (f"site-{number}" for number in range(1, count + 1)))


def _names(node: Node, problems: Problems) -> list[str] | None:
    names: dict[str, str] = {}
    for index in range(len(node.value)):
        entry = node.at(index)
        if not (isinstance(entry.value, str) and (name := entry.value.strip())):
            problems.add(entry.place, "sites: this is no name", _ADVICE)
            return None
        if name.casefold() in names:
            problems.add(entry.place, f"sites: {name!r} is given twice", "give each site a name of its own")
            return None
        names[name.casefold()] = name
    return list(names.values())
