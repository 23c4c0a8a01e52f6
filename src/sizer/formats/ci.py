"""A check as a CI system's own report: GitHub Actions annotations, or JUnit XML."""

import os
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sizer.formats import phrases
from sizer.formats.format import Format
from sizer.quantity.display import printable
from sizer.results import FAILING_WARNINGS, Check, Location


class GithubFormat(Format):
    def check(self, result: Check) -> str:
        """One annotation for each failing role, before any other, since a step shows only ten."""
        lines = []
        for _, name, service in phrases.checked_services(result):
            for role, verdict in service.roles.items():
                if verdict.reconnect:
                    # A plain line, for the log. Its first word keeps a name from starting a command.
                    lines.append(printable(f"reconnect: {name}.{role}: {phrases.reconnect(verdict.reconnect)}"))
                if verdict.chance is not None:
                    lines.append(printable(f"chance: {name}.{role}: {phrases.chance(verdict.chance)} that it holds"))
                if not verdict.ok:
                    lead = f"{name}.{role}: {phrases.judged(verdict.proposed)}"
                    lead += "" if verdict.chance is None else f", with a chance of {phrases.chance(verdict.chance)}"
                    message = "\n".join([lead, *phrases.why_it_fails(verdict)])
                    lines.append(
                        _annotation("error", verdict.location, title=f"{name}.{role} doesn't hold", message=message)
                    )
                if verdict.assumed:
                    level, message = "error" if result.assume_nothing else "notice", "\n".join(phrases.assumed(verdict))
                    lines.append(
                        _annotation(level, verdict.location, title=f"{name}.{role}: taken on trust", message=message)
                    )
            if service.outdated:
                lines.append(
                    _annotation("error", service.location, title=f"{name}: old history", message=service.outdated)
                )
            for warning in service.unaccepted:
                if warning.code in FAILING_WARNINGS:
                    continue  # it is among its role's failures
                level = "error" if result.strict else "warning"
                lines.append(
                    _annotation(level, service.location, title=f"{name}: {warning.code}", message=warning.message)
                )
        lines.sort(key=lambda line: (not line.startswith("::error"), "doesn't hold::" not in line))
        return "\n".join([*lines, phrases.check_summary(result)]) + "\n"


def _annotation(level: str, location: Location, *, title: str, message: str) -> str:
    properties = {"file": _from_workspace(location.file), "line": location.line, "col": location.column, "title": title}
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value is not None
    )
    return f"::{level} {listed}::{_escaped(message)}"


def _from_workspace(file: str) -> str:
    """A runner reads an annotation's path from the top of its workspace, wherever the step runs."""
    workspace, path = os.environ.get("GITHUB_WORKSPACE"), Path(file)
    if not workspace or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return file
    path, top = path.resolve(), Path(workspace).resolve()
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


class JunitFormat(Format):
    def check(self, result: Check) -> str:
        root = Element("testsuites", name="sizer")
        for workload in result.workloads:
            suite = SubElement(root, "testsuite", name=printable(workload.path))
            for name, service in workload.services.items():
                warnings = [phrases.remark(warning) for warning in service.warnings]
                for role, verdict in service.roles.items():
                    said = [
                        f"{phrases.judged(verdict.proposed)}: {'; '.join(phrases.room(verdict))}",
                        *filter(None, [phrases.busiest(verdict.constraints)]),
                        *phrases.assumed(verdict),
                        *warnings,
                    ]
                    _case(suite, f"{name}.{role}", verdict.location, faults=phrases.why_it_fails(verdict), said=said)
                if service.outdated:
                    _case(suite, f"{name}: recent history", service.location, faults=[service.outdated], said=[])
                if result.assume_nothing:
                    assumed = [
                        f"{role}: {line}"
                        for role, verdict in service.roles.items()
                        for line in phrases.assumed(verdict)
                    ]
                    _case(suite, f"{name}: nothing assumed", service.location, faults=assumed, said=[])
                if result.strict:
                    _case(
                        suite,
                        f"{name}: no warnings",
                        service.location,
                        faults=[*map(phrases.remark, service.unaccepted)],
                        said=[],
                    )
        for element in (root, *root):
            element.set("tests", str(len(element.findall(".//testcase"))))
            element.set("failures", str(len(element.findall(".//failure"))))
        indent(root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(suite: Element, name: str, location: Location, *, faults: list[str], said: list[str]) -> None:
    # GitLab drops a repeated name, so each carries its workload's path.
    workload = suite.attrib["name"]
    case = SubElement(suite, "testcase", classname=workload, name=f"{printable(name)} ({workload})")
    case.set("file", printable(location.file))
    if faults:
        SubElement(case, "failure", message=printable(faults[0])).text = "\n".join(map(printable, faults))
    if said:
        SubElement(case, "system-out").text = "\n".join(map(printable, said))
