"""A check as a CI system's own report: GitHub Actions annotations, or JUnit XML."""

import os
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sizer.codes import FAILING_WARNINGS
from sizer.formats import phrases, remarks
from sizer.formats.check import busiest, headline, named_pools, named_services, proposed, room, uncovered, why_it_fails
from sizer.quantity.display import printable
from sizer.results import Check, Location, PoolCheck, ServiceCheck, Verdict


def github(result: Check) -> str:
    """Return a check as GitHub's annotations.

    Each failing role's annotation comes before any other, since a step shows only ten.
    """
    failures, others, log = [], [], []

    def judged(kind: str, title: str, verdict: Verdict | PoolCheck) -> None:
        if verdict.known:
            log.append(printable(f"{kind} {title}: known failure: {why_it_fails(verdict)[0]}"))
        elif not verdict.ok:
            message = "\n".join([f"{title}: {proposed(verdict)}", *why_it_fails(verdict)])
            failures.append(_annotation("error", verdict.location, title=f"{title} fails", message=message))
        if verdict.assumed:
            level, message = "error" if result.assume_nothing else "notice", "\n".join(_unverified(verdict))
            others.append(_annotation(level, verdict.location, title=f"{title}: not verified", message=message))

    def warned(name: str, holder: ServiceCheck | PoolCheck) -> None:
        for warning in holder.unaccepted:
            if warning.code not in FAILING_WARNINGS:  # those are among the failures
                level, title = "error" if result.strict else "warning", f"{name}: {warning.code}"
                others.append(_annotation(level, holder.location, title=title, message=warning.message))

    for name, pool in named_pools(result):
        judged("hosts of", name, pool)
        warned(name, pool)
    for name, service in named_services(result):
        for role, verdict in service.roles.items():
            title = f"{name}.{role}"
            # These are plain lines. Their first word keeps a name from starting a command.
            log += [printable(f"role {title}: {line}") for line in room(verdict)]
            judged("role", title, verdict)
        if service.outdated:
            title = f"{name}: old history"
            others.append(_annotation("error", service.location, title=title, message=service.outdated))
        warned(name, service)
    others.sort(key=lambda line: not line.startswith("::error"))
    return "\n".join([*failures, *others, *log, *map(printable, [*uncovered(result), headline(result)])]) + "\n"


def _unverified(verdict: Verdict | PoolCheck) -> list[str]:
    return [f"Not verified: {remarks.warning(notice)}" for notice in verdict.assumed]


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


def junit(result: Check) -> str:
    root = Element("testsuites", name="sizer")
    for workload in result.workloads:
        suite = SubElement(root, "testsuite", name=printable(workload.path))
        for name, service in workload.services.items():
            warnings, location = [*map(remarks.warning, service.warnings)], service.location
            for role, verdict in service.roles.items():
                details = [phrases.judged(verdict.proposed), busiest(verdict), *room(verdict), *_unverified(verdict)]
                lines = [*filter(None, details), *warnings]
                _case(suite, f"{name}.{role}", verdict.location, why_it_fails(verdict), lines, is_known=verdict.known)
            if service.outdated:
                _case(suite, f"{name}: recent history", location, [service.outdated])
            if result.assume_nothing:
                assumed = [f"{role}: {line}" for role, judged in service.roles.items() for line in _unverified(judged)]
                _case(suite, f"{name}: nothing assumed", location, assumed)
            if result.strict:
                _case(suite, f"{name}: no warnings", location, [*map(remarks.warning, service.unaccepted)])
        for name, pool in workload.pools.items():
            lines = [proposed(pool), *_unverified(pool), *map(remarks.warning, pool.warnings)]
            _case(suite, f"pool {name}", pool.location, why_it_fails(pool), lines, is_known=pool.known)
            if result.assume_nothing:
                _case(suite, f"pool {name}: nothing assumed", pool.location, _unverified(pool))
            if result.strict:
                _case(suite, f"pool {name}: no warnings", pool.location, [*map(remarks.warning, pool.unaccepted)])
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.set("failures", str(len(element.findall(".//failure"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(
    suite: Element,
    name: str,
    location: Location,
    faults: list[str],
    details: Sequence[str] = (),
    *,
    is_known: bool = False,
) -> None:
    # GitLab drops a repeated name, so each carries its workload's path.
    workload = suite.attrib["name"]
    case = SubElement(suite, "testcase", classname=workload, name=f"{printable(name)} ({workload})")
    case.set("file", printable(location.file))
    if is_known:
        SubElement(case, "skipped", message=printable(f"Known failure: {faults[0]}"))
    elif faults:
        SubElement(case, "failure", message=printable(faults[0])).text = "\n".join(map(printable, faults))
    if details:
        SubElement(case, "system-out").text = "\n".join(map(printable, details))
