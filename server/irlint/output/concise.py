"""One line for each finding."""

from collections.abc import Iterable
from typing import TextIO

from irlint.output import Read
from irlint.output.text import BOLD, SEVERITY_COLOURS, Painter, place, printable
from irlint_checks.core.finding import Finding, exported_from


def write(findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    paint = Painter(out)
    for finding in findings:
        where = paint(printable(place(finding.location)), BOLD)
        label = paint(f"{finding.severity}[{finding.rule}]", SEVERITY_COLOURS[finding.severity])
        origin = f" (from {place(line)})" if (line := exported_from(finding)) else ""
        print(f"{where}: {label} {printable(finding.message + origin)}", file=out)
