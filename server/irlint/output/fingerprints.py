"""Names for findings that stay the same while the lines around them move."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import groupby

from irlint.output import Read
from irlint.output.text import repository_path
from irlint_checks.core.finding import Finding


def fingerprints(findings: Iterable[Finding], read: Read) -> Iterator[tuple[Finding, str]]:
    """A digest of each finding's node name, or else of its line without white space.

    Baselines store these, so the digest must never change.
    """
    for path, group in groupby(findings, lambda finding: finding.location.path):
        of_file = list(group)
        wanted = {finding.location.span.line for finding in of_file if finding.location.span}
        source = read(path) if wanted else None
        digests = {
            number: _digest("".join(source.decode(raw).split()))
            for number, raw in (enumerate(source.stream_lines(), 1) if source else ())
            if source and number in wanted
        }
        for finding in of_file:
            _, span, node, node_path = finding.location
            by_line = digests.get(span.line) if span and not node else None
            yield finding, by_line or _digest(node or node_path or "")


def unique_fingerprints(findings: Iterable[Finding], read: Read) -> Iterator[tuple[Finding, str]]:
    """The same, made distinct within a report by file, rule and order."""
    seen: Counter[str] = Counter()
    for finding, digest in fingerprints(findings, read):
        key = f"{repository_path(finding.location.path)}\n{finding.rule}\n{digest}"
        seen[key] += 1
        yield finding, _digest(f"{key}\n{seen[key]}")


def _digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
