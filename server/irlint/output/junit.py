"""JUnit XML: a suite for each file and a failed test for each finding."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from irlint.output import Read
from irlint.output.text import printable, repository_path, repository_place
from irlint_checks.core.finding import Finding


def write(findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    root = Element("testsuites", name="irlint")
    for path, of_file in groupby(findings, lambda finding: finding.location.path):
        name = _text(repository_path(path))
        suite = SubElement(root, "testsuite", name=name)
        for finding in of_file:
            _add_case(suite, finding, name)
    if len(root) == 0:
        # Some readers take a report with no test for a failure.
        suite = SubElement(root, "testsuite", name="irlint")
        SubElement(suite, "testcase", name="no findings", classname="irlint")
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.set("failures", str(len(element.findall(".//failure"))))
    indent(root)
    print(tostring(root, encoding="us-ascii", xml_declaration=True).decode(), file=out)


def _add_case(suite: Element, finding: Finding, file: str) -> None:
    where = repository_place(finding.location)
    case = SubElement(suite, "testcase", name=_text(f"{finding.rule} {where}"), classname=file)
    failure = SubElement(
        case, "failure", type=str(finding.severity), message=_text(finding.message)
    )
    lines = [f"{where}: {finding.message}"]
    lines += [
        f"{repository_place(related.location)}: {related.message}" for related in finding.related
    ]
    failure.text = "\n".join(map(_text, lines))


def _text(text: str) -> str:
    """XML has no way to write control characters, nor these two."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
