"""A record of the findings that a project already has, so that it fails only on new ones."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from irlint.output import Read
from irlint.output.fingerprints import fingerprints
from irlint.project.files import absolute, replace_file
from irlint_checks.core.finding import Finding
from irlint_checks.core.wording import UsageError

FORMAT = 1


class _Entry(NamedTuple):
    file: str
    """Relative to the baseline, with forward slashes."""
    rule: str
    severity: str
    fingerprint: str


class Baseline:
    def __init__(self, path: str, *, may_be_missing: bool) -> None:
        self._path = absolute(path)
        self._counts: Counter[_Entry] = Counter()
        if self._path.exists():
            self._counts = _parse(self._path.read_bytes(), path)
        elif not may_be_missing:
            raise UsageError(f"{path}: there is no such baseline; `--update-baseline` makes it")

    def new(self, findings: Sequence[Finding], read: Read) -> list[Finding]:
        left = self._counts.copy()
        new = []
        for finding, entry in zip(findings, self._entries(findings, read), strict=True):
            left[entry] -= 1
            if left[entry] < 0:
                new.append(finding)
        return new

    def update(self, checked: Collection[str], findings: Sequence[Finding], read: Read) -> None:
        """Entries for files that were not checked this time stay, as long as the files do."""
        replaced = set(map(self._relative, checked))
        kept = {
            entry: count
            for entry, count in self._counts.items()
            if entry.file not in replaced and (self._path.parent / entry.file).exists()
        }
        self._counts = Counter(kept) + Counter(self._entries(findings, read))
        rows = (json.dumps({**e._asdict(), "count": n}) for e, n in sorted(self._counts.items()))
        text = f'{{"format": {FORMAT}, "findings": [\n' + ",\n".join(rows) + "\n]}\n"
        self._path.touch()
        replace_file(self._path, [text.encode()])

    def _entries(self, findings: Iterable[Finding], read: Read) -> Iterable[_Entry]:
        for finding, digest in fingerprints(findings, read):
            file = self._relative(finding.location.path)
            yield _Entry(file, finding.rule, str(finding.severity), digest)

    def _relative(self, path: str) -> str:
        return Path(os.path.relpath(path, self._path.parent)).as_posix()


def _parse(data: bytes, name: str) -> Counter[_Entry]:
    counts: Counter[_Entry] = Counter()
    try:
        document = json.loads(data)
        version = document["format"]
        for row in document["findings"] if version == FORMAT else ():
            counts[_Entry(*(str(row[key]) for key in _Entry._fields))] += int(row["count"])
    except json.JSONDecodeError as error:
        raise UsageError(f"{name}:{error.lineno}: the baseline is not JSON: {error.msg}") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise UsageError(f"{name}: this is not an irlint baseline") from None
    if version != FORMAT:
        raise UsageError(f"{name}: baseline format {version} needs a newer irlint")
    return counts
