"""A record of the findings that a project already has, so that it fails only on new ones."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from irlint.engine import Engine
from irlint.output import Read
from irlint.output.fingerprints import fingerprints
from irlint.project.bounds import Bounds
from irlint.project.files import absolute, file_source
from irlint.writing import Change, write
from irlint_checks import back_ends
from irlint_checks.catalog import ABOUT_UNREAD_CODE
from irlint_checks.core.finding import Finding, Level, Location, Notice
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
        self._source = file_source(self._path)
        if self._path.exists():
            self._counts = _parse(self._source.data, path)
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

    def update(
        self, engine: Engine, checked: Collection[str], findings: Sequence[Finding]
    ) -> list[Notice]:
        """An entry goes only if its file is gone, or its rule ran there and no longer finds it."""
        if reason := Bounds(self._path).refusal(str(self._path)):
            raise UsageError(f"{self._path}: the baseline was not written, as it {reason}")
        paths = {self._relative(path): path for path in checked}
        judged = cache(lambda file: _judged(engine, paths[file]))
        counts = Counter(self._entries(findings, engine.files.read))
        for entry, count in self._counts.items():
            if count > counts[entry]:
                if entry.file in paths:
                    stays = not judged(entry.file)(entry.rule)
                else:
                    stays = (self._path.parent / entry.file).exists()
                counts[entry] = count if stays else counts[entry]
        added, dropped = (counts - self._counts).total(), (self._counts - counts).total()
        self._counts = +counts
        rows = (json.dumps({**e._asdict(), "count": n}) for e, n in sorted(self._counts.items()))
        text = f'{{"format": {FORMAT}, "findings": [\n' + ",\n".join(rows) + "\n]}\n"
        message = f"updated: {added:,} added, {dropped:,} dropped"
        return [
            Notice(Level.NOTICE, message + file.remarks, Location(str(file.path)))
            for file in write([Change(self._path, [text.encode()], self._source)])
        ]

    def _entries(self, findings: Iterable[Finding], read: Read) -> Iterable[_Entry]:
        for finding, digest in fingerprints(findings, read):
            file = self._relative(finding.location.path)
            yield _Entry(file, finding.rule, str(finding.severity), digest)

    def _relative(self, path: str) -> str:
        try:
            return Path(os.path.relpath(path, self._path.parent)).as_posix()
        except ValueError:  # on another drive of Windows
            return Path(path).as_posix()


def _judged(engine: Engine, path: str) -> Callable[[str], bool]:
    """Tells for a rule whether its silence on a file means that it has nothing to find there."""
    source = engine.files.read(path)
    if source is None or source.is_lfs_pointer:
        return lambda rule: False
    checked = engine.check(source)
    unread = any(finding.rule in ABOUT_UNREAD_CODE for finding in checked.findings)
    if unread or any(notice.level > Level.DETAIL for notice in checked.notices):
        return lambda rule: False
    enabled = engine.settings.options(Path(path)).enabled
    unasked = back_ends.unasked(checked.report.selections) if checked.report else ()
    return lambda rule: enabled(rule) and rule.partition("/")[0] not in unasked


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
