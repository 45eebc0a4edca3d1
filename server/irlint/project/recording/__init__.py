"""Reads `irlint-values.jsonl`. docs/recording.md describes its format."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from weakref import WeakKeyDictionary

from irlint.project.recording.digests import code_digest, text_digest
from irlint.project.roots import RECORDING
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.seed import Recorded
from irlint_checks.core.wording import counted, listing
from irlint_grammars.source import Source, Span

FORMAT = 1
Row = dict[str, Any]
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


class Rows:
    """The lines of the file that can be used, by their kind."""

    def __init__(self, source: Source) -> None:
        self.format = FORMAT
        self.sources: dict[str, Row] = {}
        self.devices: dict[str, Row] = {}
        self.entries: dict[str, list[tuple[int, Row]]] = {}
        """By their files, each with the number of its line."""
        self.bad: list[int] = []
        for number, line in enumerate(source.lines, 1):
            try:
                if line.strip():
                    self._take(number, json.loads(line))
            except _MALFORMED:
                self.bad.append(number)

    def _take(self, number: int, row: Row) -> None:
        if "format" in row:
            self.format = max(self.format, int(row["format"]))
        elif "device" in row:
            self.devices[row["device"]] = dict(row["properties"])
        elif "id" in row:
            _expect_text(_inside(row["file"]), row["text"], row["code"], *row.get("functions", ()))
            self.sources[row["id"]] = row
        else:
            _expect_text(
                row["for"][0], row["for"][1], row["from"], row.get("target", ""), row["after"]
            )
            self.entries.setdefault(_inside(row["file"]), []).append((number, row))


_rows: WeakKeyDictionary[Source, Rows] = WeakKeyDictionary()


def rows_of(source: Source) -> Rows:
    if source not in _rows:
        _rows[source] = Rows(source)
    return _rows[source]


class Recording:
    """A project's recording, as it fits the project's files at one moment."""

    def __init__(self, root: Path, read: Callable[[str], Source | None]) -> None:
        self.path = str(root / RECORDING)
        self._root, self._read = root, read
        source = read(self.path)
        self._rows = rows_of(source) if source else None
        self._fresh: dict[str, bool] = {}

    def calls_into(self, path: str) -> list[Recorded]:
        rows = self._rows
        if not rows or rows.format > FORMAT or not Path(path).is_relative_to(self._root):
            return []
        return [
            Recorded(
                json.dumps({**row, "device": rows.devices.get(row.get("target", ""), {})}),
                str(self._root),
                Location(self.path, Span(number, 0, number, 0)),
                stale=not all(map(self._is_fresh, row["after"].split())),
            )
            for number, row in rows.entries.get(Path(path).relative_to(self._root).as_posix(), ())
        ]

    def notices(self) -> Iterator[Notice]:
        if not (rows := self._rows):
            return
        if rows.format > FORMAT:
            yield self._notice(None, f"not used: format {rows.format} needs a newer irlint")
            return
        if rows.bad:
            what = f"{counted(len(rows.bad), 'line')} cannot be read, such as a merge's markers"
            yield self._notice(rows.bad[0], f"{what}; the others count. `irlint record` mends it")
        for file, entries in rows.entries.items():
            if self._read(str(self._root / file)) is None:
                yield self._notice(entries[0][0], f"`{file}` is gone; run `irlint record` again")

    def shortfalls(self) -> Iterator[str]:
        """Why some of its calls are only guesses."""
        groups = self._rows.entries.values() if self._rows else ()
        entries = [row for group in groups for _, row in group]
        if changed := self.changed_files():
            names = listing([*changed[:3], *[f"{len(changed) - 3:,} more"] * (len(changed) > 3)])
            yield f"The recording is older than {names}; run `irlint record` again."
        certain = {tuple(row["for"]) for row in entries if "guessed" not in row}
        if guessed := {tuple(row["for"]) for row in entries} - certain:
            yield (
                f"{counted(len(guessed), 'function')} got only values that follow from a kernel's "
                "results; `irlint record --run` on a device makes them certain."
            )

    def changed_files(self) -> list[str]:
        sources = self._rows.sources if self._rows else {}
        return sorted({row["file"] for key, row in sources.items() if not self._is_fresh(key)})

    def _notice(self, line: int | None, message: str) -> Notice:
        span = Span(line, 0, line, 0) if line else None
        return Notice(Level.NOTICE, message, Location(self.path, span))

    def _is_fresh(self, key: str) -> bool:
        if key not in self._fresh:
            row = self._rows.sources.get(key) if self._rows else None
            source = self._read(str(self._root / row["file"])) if row else None
            self._fresh[key] = bool(row and source and _is_unchanged(row, source))
        return self._fresh[key]


def _is_unchanged(row: Row, source: Source) -> bool:
    same_text = text_digest(source) == row["text"]
    return bool(
        same_text or code_digest(source, row.get("functions"), row.get("test", "")) == row["code"]
    )


def _inside(file: str) -> str:
    path = PurePosixPath(file)
    if path.is_absolute() or ".." in path.parts or "\0" in file:
        raise ValueError(file)
    return file


def _expect_text(*fields: object) -> None:
    if not all(isinstance(each, str) for each in fields):
        raise TypeError(fields)
