"""A check as JUnit XML: a suite for each workload, a test for each role."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sizer.formats import phrases
from sizer.formats.format import Format
from sizer.quantity.display import printable
from sizer.results.check import Check, Location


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
