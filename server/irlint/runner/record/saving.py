"""Joins new entries with those of the tests that were not run, and writes the file."""

from __future__ import annotations

import ast
import json
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from irlint.project.files import file_source
from irlint.project.modules import Modules
from irlint.project.recording import FORMAT, Row, Rows
from irlint.project.recording.digests import code_digest, short, text_digest
from irlint.project.roots import RECORDING
from irlint.runner.data_files import files_at
from irlint.writing import Change, Written, write
from irlint_checks.core.wording import UsageError
from irlint_checks.evaluator.limits import MAX_DATA_BYTES
from irlint_checks.evaluator.seeds.recorded import definitions_in
from irlint_checks.python.outline import imported_paths
from irlint_checks.python.units import written_units
from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source


class RecordingFile:
    def __init__(self, root: Path, modules: Modules) -> None:
        self._root, self._modules = root, modules
        self._source = file_source(root / RECORDING)
        exists = Path(self._source.path).exists()
        self._old = Rows(self._source if exists else Source.from_text(RECORDING, ""))
        if self._old.format > FORMAT:
            raise UsageError(f"{self._source.path}: format {self._old.format} needs a newer irlint")
        self._sources = dict(self._old.sources)
        self._key = cache(self._key_of)
        self._constants = cache(self._modules_of_constants)

    def save(
        self, entries: Sequence[Row], ran: Collection[tuple[str, str]], devices: dict[str, Row]
    ) -> list[Written]:
        """`ran` are the tests and scripts, with targets, whose earlier entries are replaced."""
        old = (row for rows in self._old.entries.values() for _, row in rows)
        kept = [r for r in old if (r["from"], r.get("target", "")) not in ran and self._applies(r)]
        rows = [*kept, *map(self._finished, entries)]
        used = {key for row in rows for key in row["after"].split()} & self._sources.keys()
        targets = {row.get("target") for row in rows}
        known = {k: v for k, v in (self._old.devices | devices).items() if k in targets}
        groups = (
            [{"format": FORMAT}],
            [{"device": name, "properties": properties} for name, properties in known.items()],
            rows,
            [self._sources[key] for key in used],
        )
        lines = (line for group in groups for line in sorted(set(map(_line, group))))
        return write([Change(Path(self._source.path), ["".join(lines).encode()], self._source)])

    def _applies(self, row: Row) -> bool:
        """Whether the function that it is for, and the test that it came from, are still there."""
        holder = self._read(row["for"][0])
        names = {unit.holder for unit in written_units(holder)} if holder else ()
        file, _, test = row["from"].partition("::")
        origin = self._read(file) if file else holder
        is_there = origin and (
            not test or any(definitions_in(parse(origin).body, test.split("::")[0]))
        )
        return bool(row["for"][1] in names and is_there and self._read(row["file"]))

    def _finished(self, row: Row) -> Row:
        return {**{key: row[key] for key in row if key != "data"}, "after": self._after(row)}

    def _after(self, row: Row) -> str:
        """A file with kernels is edited often, so there only the functions that ran count.

        In a file of tests, the other tests do not.
        """
        origin, _, test = row["from"].partition("::")
        functions: dict[str, set[str]] = {}
        for file, name in row["after"]:
            functions.setdefault(file, set()).add(name)
        keys = {self._key(other, None) for file in functions for other in self._constants(file)}
        for file, names in functions.items():
            source = self._read(file)
            by_function = file == row["file"] or (source and written_units(source))
            own_test = test.split("::")[0] if file == origin and not by_function else ""
            keys.add(self._key(file, tuple(sorted(names)) if by_function else None, own_test))
            data = (self._root / each for each in row["data"].get(file, ()))
            keys.update(self._key(self._name(path), None) for path in data if self._is_shared(path))
        return " ".join(sorted(filter(None, keys)))

    def _is_shared(self, path: Path) -> bool:
        """Whether everyone who checks the project has this data file, and can afford to read it."""
        return files_at(path, self._root, ()) == [path] and path.stat().st_size <= MAX_DATA_BYTES

    def _name(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    def _key_of(self, file: str, functions: tuple[str, ...] | None, test: str = "") -> str | None:
        if not (source := self._read(file)):
            return None
        code = code_digest(source, functions, test)
        key = short(json.dumps([file, functions, code, *[test] * bool(test)]))[:6]
        row: Row = {"file": file, "id": key, "text": text_digest(source), "code": code}
        optional = {"functions": functions, "test": test}
        self._sources[key] = row | {name: value for name, value in optional.items() if value}
        return key

    def _modules_of_constants(self, file: str) -> list[str]:
        """Those that it imports and that have no function to run, such as a table of sizes."""
        path = str(self._root / file)
        found = imported_paths(path, self._modules.outline(path).imports, self._modules)
        own = (Path(each) for each in found if Path(each).is_relative_to(self._root))
        names = (each.relative_to(self._root).as_posix() for each in own)
        return [name for name in names if (source := self._read(name)) and _is_constants(source)]

    def _read(self, file: str) -> Source | None:
        return self._modules.read(str(self._root / file))


def _is_constants(source: Source) -> bool:
    body = parse(source).body
    assigned = (node.targets[0] for node in body if isinstance(node, ast.Assign))
    has_data = any(getattr(target, "id", "") != "__all__" for target in assigned)
    has_data |= any(isinstance(node, (ast.AnnAssign, ast.ClassDef)) for node in body)
    return has_data and not any(_functions(body))


def _functions(body: Sequence[ast.stmt]) -> Iterator[ast.AST]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node.body)
        elif isinstance(node, ast.FunctionDef):
            yield node


def _line(row: Row) -> str:
    return json.dumps(row, separators=(",", ":")) + "\n"
