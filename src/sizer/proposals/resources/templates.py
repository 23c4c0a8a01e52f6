"""The templates that a resource links to, at the version that it will run."""

from sizer.proposals.resources.attributes import Attributes, Unshown, as_text
from sizer.proposals.resources.instance import Instance
from sizer.proposals.resources.paths import dig
from sizer.proposals.resources.resource import Knowledge, Resource
from sizer.proposals.resources.types import Link

Template = tuple[Link, Attributes]


def templates(instance: Instance, owner: Attributes, links: list[Link]) -> list[Template]:
    """Those of the first link that leads anywhere. `owner` is the resource, or the part of it that has the links."""
    lost = None
    for link in links:
        for block in _blocks(owner, link):
            if found := _linked(instance, block, link):
                return [(link, Attributes(_at_version(instance, block, link, one), link.defaults)) for one in found]
            if found is not None:
                lost = lost or link
    if lost:
        raise Unshown(f"its {lost.resource} can't be found in the plan")
    return []


def likely_templates(instance: Instance, links: list[Link]) -> list[Template]:
    """Where a link can't be followed: the one template, if its module has just one."""
    for link in links:
        if len(packaged := instance.resource.neighbours(link.resource)) == 1:
            return [(link, Attributes(packaged[0], link.defaults))]
    return []


def _blocks(owner: Attributes, link: Link) -> list[Attributes]:
    within = owner.paths(link.block) if link.block else [owner.within]
    return [Attributes(owner.resource, link.defaults, path) for path in within]


def _linked(instance: Instance, block: Attributes, link: Link) -> list[Resource] | None:
    """None if the link isn't set. A value that is known must match: a reference inside a longer text is no link."""
    resource, is_set = block.resource, False
    for ours, theirs in link.keys.items():
        for path in block.paths(ours):
            found: list[Resource] = []
            if resource.knowledge(path) in (Knowledge.UNKNOWN, Knowledge.UNTOLD):
                is_set, found = True, list(resource.referenced(path, link.resource).resources)
            elif name := as_text(dig(resource.values, path)):
                is_set, found = True, instance.inventory.named(link.resource, theirs, name)
            if found:
                return found
    return [] if is_set else None


def _at_version(instance: Instance, block: Attributes, link: Link, template: Resource) -> Resource:
    """The template as planned, or as it is now if the resource stays on that version."""
    planned, before = Attributes(template, {}), template.before()
    for ours, latest_path in link.versions.items():
        used = next(iter(block.known(ours)), "")
        if used in link.named_versions:
            used = next(iter(planned.known(link.named_versions[used])), "")
        latest = planned.known(latest_path)
        is_new = not (latest or before or planned.known("id"))
        if not used.isdigit() or latest == [used] or is_new:
            continue
        if before and Attributes(before, {}).known(latest_path) == [used]:
            instance.findings.note(f"it stays on version {used} of {template.address}, and is judged as that is")
            return before
        raise Unshown(f"it stays on an older version of {template.address}, which the plan doesn't show")
    has_nodes_already = instance.resource.before() is not None
    if before and has_nodes_already and Attributes(before, {}).known(link.machine) != planned.known(link.machine):
        message = f"{template.address} changes its machine type; nodes that exist keep theirs until they are replaced"
        instance.findings.note(message, code="existing-nodes")
    return template
