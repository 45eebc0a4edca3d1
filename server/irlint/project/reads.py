"""What a check has asked about other files. Its result holds while the answers stay the same."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from irlint.project.bounds import Bounds
from irlint.project.modules import Modules
from irlint_checks.core.analysis import Contact
from irlint_checks.core.checkpoint import Checkpoint
from irlint_checks.core.seed import Recorded
from irlint_grammars.source import Source

Read = Sequence[Any]
"""The answer, the kind of question, and its arguments."""


class Recorder:
    """A workspace that notes each question, also one that finds nothing."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._answers: dict[tuple[object, ...], object] = {}

    def read(self, path: str) -> Source | None:
        source = self._modules.read(path)
        self._answers.setdefault(("file", path), source and source.digest)
        return source

    def find_module(self, importer: str, name: str, level: int) -> str | None:
        path = self._modules.find_module(importer, name, level)
        self._answers["module", importer, name, level] = path
        return path

    def contact(self, path: str, *, indirect: bool = False) -> Contact:
        contact = self._modules.contact(path, indirect=indirect)
        self._answers["contact", path, indirect] = _plain(contact)
        return contact

    def importers(self, path: str) -> list[str]:
        paths = self._answers["importers", path] = self._modules.importers(path)
        return paths

    def data_file(self, reader: str, path: str) -> str | None:
        found = self._answers["data", reader, path] = self._modules.data_file(reader, path)
        return found

    def python_file(self, reader: str, path: str) -> str | None:
        found = self._answers["python", reader, path] = self._modules.python_file(reader, path)
        return found

    def checkpoint(self, reader: str, name: str, revision: str) -> Checkpoint:
        found = self._modules.checkpoint(reader, name, revision)
        self._answers["checkpoint", reader, name, revision] = _digest(found)
        return found

    def recorded(self, path: str) -> Sequence[Recorded]:
        found = self._modules.recorded(path)
        self._answers["recorded", path] = _digest(found)
        return found

    def reads(self, bounds: Bounds | None) -> list[Read]:
        refusals = bounds.refusals.items() if bounds else ()
        return [
            *([answer, *question] for question, answer in self._answers.items()),
            *([reason, "refusal", path] for path, reason in refusals),
        ]


def still_hold(reads: Sequence[Read], path: str, modules: Modules) -> bool:
    def answer(kind: str, *arguments: Any) -> object:
        match kind:
            case "module":
                return modules.find_module(*arguments)
            case "file":
                return modules.digest(*arguments)
            case "contact":
                return _plain(modules.contact(arguments[0], indirect=arguments[1]))
            case "data":
                return modules.data_file(*arguments)
            case "python":
                return modules.python_file(*arguments)
            case "checkpoint":
                return _digest(modules.checkpoint(*arguments))
            case "recorded":
                return _digest(modules.recorded(*arguments))
            case "importers":
                return modules.importers(*arguments)
        return Bounds(Path(path), modules.settings).refusal(*arguments)

    return all(answer(*question) == then for then, *question in reads)


def read_paths(reads: Sequence[Read]) -> list[str]:
    return [read[2] for read in reads if read[1] == "file"]


def _digest(answer: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(answer).encode()).hexdigest()[:32] if answer else ""


def _plain(contact: Contact) -> list[object]:
    return [contact.uses_dsl, *sorted(contact.replaces)]
