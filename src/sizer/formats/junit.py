"""A check as JUnit XML: a suite for each workload, a test for each role."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sizer.formats import phrases
from sizer.quantity.display import printable
from sizer.results.check import Check, Location


def check(result: Check) -> str:
    root = Element("testsuites", name="sizer")
    for workload in result.workloads:
        suite = SubElement(root, "testsuite", name=printable(workload.path))
        for name, service in workload.services.items():
            warnings = [phrases.remark(each) for each in service.warnings]
            for role, verdict in service.roles.items():
                said = [f"{phrases.judged(verdict.proposed)}: {phrases.holds(verdict)}", *warnings]
                _case(suite, f"{name}.{role}", verdict.location, phrases.why_it_fails(verdict), said)
            if result.strict:
                _case(suite, f"{name}: no warnings", service.location, [*map(phrases.remark, service.unaccepted)], [])
    for each in (root, *root):
        each.set("tests", str(len(each.findall(".//testcase"))))
        each.set("failures", str(len(each.findall(".//failure"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(suite: Element, name: str, location: Location, faults: list[str], said: list[str]) -> None:
    # GitLab drops a repeated name, so each carries its workload's path.
    workload = suite.attrib["name"]
    case = SubElement(suite, "testcase", classname=workload, name=f"{printable(name)} ({workload})")
    case.set("file", printable(location.file))
    if faults:
        SubElement(case, "failure", message=printable(faults[0])).text = "\n".join(map(printable, faults))
    if said:
        SubElement(case, "system-out").text = "\n".join(map(printable, said))
