"""The machines that a resource may run, less any CPU that it turns off."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sizer.catalogues.finder import HOW_TO_SUPPLY, UnknownMachine
from sizer.model.machine import Machine
from sizer.proposals.resources.attributes import Attributes, Unshown
from sizer.proposals.resources.counting import require_only
from sizer.proposals.resources.instance import Instance
from sizer.proposals.resources.resource import Knowledge
from sizer.proposals.resources.templates import Template, likely_templates, templates
from sizer.proposals.resources.types import Options
from sizer.quantity import display, parse
from sizer.quantity.units import MIB, Number, divide, exact

# A name is quoted only if it looks like a machine type or is near a known one, in case a path leads to a secret.
_LOOKS_LIKE_A_MACHINE = re.compile(r"[a-z][a-z0-9-]{0,11}\.[a-z0-9-]{1,14}")
_NUMBER = "(?P<{}>[0-9]{{1,9}})"


class UnlistedMachine(Unshown):
    """The file names a machine that no catalogue has. Its size may be stated, but not another machine."""


class Machines(NamedTuple):
    """Those that are shown, and why others that it may run are not."""

    shown: list[Machine]
    unshown: Unshown | None
    templates: list[Template]


class MachineReader:
    """Reads one instance's machines. `find` looks a name up in the catalogues."""

    def __init__(self, instance: Instance, find: Callable[[str], Machine]) -> None:
        self.instance = instance
        self.kind = instance.kind
        self.find = find
        self.templates: list[Template] = []

    def read(self) -> Machines:
        shown: list[Machine] = []
        try:
            self.instance.require("size")
            for machine in self._all():
                shown.append(machine)  # one by one, so that those before a doubt are kept
        except Unshown as doubt:
            if not self.templates:
                self.templates = likely_templates(self.instance, self.kind.links)
                with suppress(Unshown):
                    shown += self._of_templates(self.templates)
            return Machines(shown, doubt, self.templates)
        return Machines(shown, None, self.templates)

    def _all(self) -> Iterator[Machine]:
        own = self.instance.attributes
        items = self._options(self.kind.options) if self.kind.options else []
        chosen = [self._of_option(item, self.kind.options) for item in items if self.kind.options]
        yield from (machine for machines in chosen for machine in machines)
        named = self._named(own, self.kind.machine)
        yield from named
        if named or (chosen and all(chosen)):
            with suppress(Unshown):  # the template may still turn CPU off
                self.templates += templates(self.instance, own, self.kind.links)
            return
        linked = templates(self.instance, own, self.kind.links)
        self.templates += linked
        if machines := self._of_templates(linked):
            yield from machines
        elif self.kind.default_machine:
            self.instance.findings.note(f"it names no machine, and so runs {self.kind.default_machine}")
            yield self.find(self.kind.default_machine)
        elif self.kind.machine and not self.kind.nodes:
            own.needed(self.kind.machine[:1], str)
        else:
            raise Unshown("its machine type is not set")

    def _options(self, options: Options) -> list[Attributes]:
        own = self.instance.attributes
        for path in own.paths(options.each):
            # A dynamic block whose items aren't known looks like one that is left to the provider.
            is_listed = own.resource.knowledge(path[:-2]) is Knowledge.KNOWN
            if is_listed and own.resource.knowledge(path) is not Knowledge.KNOWN:
                raise Unshown(f"{options.each} is unknown until apply")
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
            if names := attributes.values(path):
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
            min(filter(None, attributes.least([path] if path else [], parse.count)), default=None)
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
            instance.findings.note(
                f"{paths}: only {display.digits(left)} of {machine.name}'s {display.digits(machine.vcpu)} vCPU are on"
            )
        if not (cores and threads):
            instance.findings.note(
                f"{machine.name} is taken to have {display.counted(all_threads, 'thread')} a core", code="assumed"
            )
    return vcpu
