"""The machine types that a resource may run, directly or through a template."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sizer.codes import AS_DEPLOYED, EXISTING_NODES
from sizer.deployed.mappings.attributes import Attributes, Knowledge, Resource, UnknownValue
from sizer.deployed.mappings.counting import require_only
from sizer.deployed.mappings.inventory import Instance
from sizer.deployed.mappings.types import Link, Options
from sizer.model.fleet import Machine
from sizer.quantity import display, parse
from sizer.quantity.units import MIB, Number, divide, exact
from sizer.reading.catalogues import HOW_TO_SUPPLY, UnknownMachine

Template = tuple[Link, Attributes]
# A name is quoted only if it looks like a machine type or is near a known one, in case a path leads to a secret.
_LOOKS_LIKE_A_MACHINE = re.compile(r"[a-z][a-z0-9-]{0,11}\.[a-z0-9-]{1,14}")
_NUMBER = "(?P<{}>[0-9]{{1,9}})"


def templates(instance: Instance, owner: Attributes, links: list[Link]) -> list[Template]:
    """Return the templates that the first link which leads anywhere gives.

    Those of the first link that leads anywhere. `owner` is the resource, or the part of it that has the links.
    """
    lost = None
    for link in links:
        for block in _blocks(owner, link):
            if found := _linked(instance, block, link):
                return [
                    (link, Attributes(_at_version(instance, block, link, resource), link.defaults))
                    for resource in found
                ]
            if found is not None:
                lost = lost or link
    if lost:
        raise UnknownValue(f"its {lost.resource} can't be found in the plan")
    return []


def likely_templates(instance: Instance, links: list[Link]) -> list[Template]:
    """Return the template that is likely meant where a link can't be followed, which is its module's only one."""
    for link in links:
        if len(packaged := instance.resource.neighbours(link.resource)) == 1:
            return [(link, Attributes(packaged[0], link.defaults))]
    return []


def _blocks(owner: Attributes, link: Link) -> list[Attributes]:
    within = owner.paths(link.block) if link.block else [owner.within]
    return [Attributes(owner.resource, link.defaults, path) for path in within]


def _linked(instance: Instance, block: Attributes, link: Link) -> list[Resource] | None:
    """Return the resources that a link leads to.

    None if the link isn't set. A value that is known must match: a reference inside a longer text is no link.
    """
    resource, is_set = block.resource, False
    for ours, theirs in link.keys.items():
        for path in block.paths(ours):
            found: list[Resource] = []
            if resource.knowledge(path) in (Knowledge.UNKNOWN, Knowledge.UNTOLD):
                is_set, found = True, list(resource.referenced(path, link.resource).resources)
            elif name := resource.field(path).text:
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
            instance.diagnostics.note(
                AS_DEPLOYED, f"it stays on version {used} of {template.address}, and is judged as that is"
            )
            return before
        raise UnknownValue(f"it stays on an older version of {template.address}, which the plan doesn't show")
    has_nodes_already = instance.resource.before() is not None
    if before and has_nodes_already and Attributes(before, {}).known(link.machine) != planned.known(link.machine):
        message = f"{template.address} changes its machine type; nodes that exist keep theirs until they are replaced"
        instance.diagnostics.note(EXISTING_NODES, message)
    return template


class UnlistedMachine(UnknownValue):
    """The file names a machine that no catalogue has. Its size may be stated, but not another machine."""


class PossibleMachines(NamedTuple):
    """The machines that a resource is shown to run, and why others that it may run are not shown."""

    shown: list[Machine]
    unknown_at: UnknownValue | None
    templates: list[Template]


class MachineReader:
    """Reads one instance's machines. `find` looks a name up in the catalogues."""

    def __init__(self, instance: Instance, find: Callable[[str], Machine]) -> None:
        self.instance = instance
        self.kind = instance.kind
        self.find = find
        self.templates: list[Template] = []

    def read(self) -> PossibleMachines:
        shown: list[Machine] = []
        try:
            self.instance.require("size")
            for machine in self._all():
                shown.append(machine)  # one by one, so that those before a doubt are kept
        except UnknownValue as doubt:
            if not self.templates:
                self.templates = likely_templates(self.instance, self.kind.links)
                with suppress(UnknownValue):
                    shown += self._of_templates(self.templates)
            return PossibleMachines(shown, doubt, self.templates)
        return PossibleMachines(shown, None, self.templates)

    def _all(self) -> Iterator[Machine]:
        own = self.instance.attributes
        items = self._options(self.kind.options) if self.kind.options else []
        chosen = [self._of_option(item, self.kind.options) for item in items if self.kind.options]
        yield from (machine for machines in chosen for machine in machines)
        named = self._named(own, self.kind.machine)
        yield from named
        if named or (chosen and all(chosen)):
            with suppress(UnknownValue):  # the template may still turn CPU off
                self.templates += templates(self.instance, own, self.kind.links)
            return
        linked = templates(self.instance, own, self.kind.links)
        self.templates += linked
        if machines := self._of_templates(linked):
            yield from machines
        elif self.kind.default_machine:
            self.instance.diagnostics.note(AS_DEPLOYED, f"it names no machine, and so runs {self.kind.default_machine}")
            yield self.find(self.kind.default_machine)
        elif self.kind.machine and not self.kind.nodes:
            own.needed(self.kind.machine[:1], str)
        else:
            raise UnknownValue("its machine type is not set", can_be_set=True)

    def _options(self, options: Options) -> list[Attributes]:
        own = self.instance.attributes
        for path in own.paths(options.each):
            # A dynamic block whose items aren't known looks like one that is left to the provider.
            is_listed = own.resource.knowledge(path[:-2]) is Knowledge.KNOWN
            if is_listed and own.resource.knowledge(path) is not Knowledge.KNOWN:
                raise UnknownValue(f"{options.each} is unknown until apply")
        return own.parts(options.each)

    def _of_option(self, item: Attributes, options: Options) -> list[Machine]:
        require_only(item, options.only_if)
        linked = templates(self.instance, item, options.links)
        self.templates += linked
        return self._named(item, [options.machine] if options.machine else []) or self._of_templates(linked)

    def _of_templates(self, linked: list[Template]) -> list[Machine]:
        return [machine for link, template in linked for machine in self._named(template, [link.machine])]

    def _named(self, attributes: Attributes, paths: list[str]) -> list[Machine]:
        for path in paths:
            if names := attributes.values(path, read=str):
                return [self._machine(name, attributes, path) for name in names]
        return []

    def _machine(self, text: str, attributes: Attributes, path: str) -> Machine:
        name = text.rpartition("/")[2] or text  # it may come as a URL
        for form in self.kind.sized_names:
            pattern = re.escape(form).replace(r"\*", "[a-z0-9-]*")
            for field in ("vcpu", "memory_mib"):
                pattern = pattern.replace(re.escape(f"{{{field}}}"), _NUMBER.format(field))
            if (sized := re.fullmatch(pattern, name[:100])) and int(sized["vcpu"]) and int(sized["memory_mib"]):
                return Machine(name, int(sized["vcpu"]), int(sized["memory_mib"]) * MIB)
        try:
            return self.find(name)
        except UnknownMachine as error:
            is_secret = any(map(attributes.resource.is_sensitive, attributes.paths(path)))
            if not is_secret and (_LOOKS_LIKE_A_MACHINE.fullmatch(name) or error.is_near_a_known_one):
                raise UnlistedMachine(str(error)) from None
            raise UnlistedMachine(
                f"no catalogue has the machine type in {attributes.label(path)}; {HOW_TO_SUPPLY}"
            ) from None


def usable_vcpu(instance: Instance, machine: Machine, linked: list[Template]) -> Number:
    """A machine's vCPU, less the cores and threads that the resource or its template turns off."""
    vcpu = machine.vcpu
    all_threads = 1 if machine.architectures == ("arm64",) else 2
    for keys, attributes in [(instance.kind, instance.attributes), *linked]:
        cores, threads = (
            min(filter(None, attributes.limits([path], parse.count)), default=None)
            for path in (keys.cores, keys.threads_per_core)
        )
        if cores is None and threads is None:
            continue
        left = exact((cores or max(1, divide(machine.vcpu, all_threads))) * (threads or all_threads))
        if left < vcpu:
            vcpu = left
            paths = " and ".join(
                path for path, value in ((keys.cores, cores), (keys.threads_per_core, threads)) if path and value
            )
            instance.diagnostics.note(
                AS_DEPLOYED,
                f"{paths}: only {display.digits(left)} of {machine.name}'s {display.digits(machine.vcpu)} vCPU are on",
            )
        if not (cores and threads):
            instance.diagnostics.note(
                "assumed", f"{machine.name} is taken to have {display.counted(all_threads, 'thread')} a core"
            )
    return vcpu
