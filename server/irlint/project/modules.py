"""The project's Python modules at one moment. It is the workspace that a check is given."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from weakref import WeakKeyDictionary

from irlint.project.cache import Cache
from irlint.project.checkpoints import find_checkpoint
from irlint.project.discovery import python_files
from irlint.project.files import Files, absolute
from irlint.project.recording import Recording
from irlint.project.roots import is_project_root, project_folders, project_root
from irlint.project.settings import Settings
from irlint_checks.core.analysis import Contact
from irlint_checks.core.checkpoint import Checkpoint
from irlint_checks.core.seed import Recorded
from irlint_checks.python.outline import Outline, imported_paths, joined, outline_of
from irlint_grammars.python.decoding import as_meant
from irlint_grammars.python.imports import Import
from irlint_grammars.python.notebook import is_notebook, quoted_code
from irlint_grammars.source import Source

MAX_HOPS = 3
"""How many of the project's own modules may lie between a file and a DSL."""
_DATA = (".json", ".toml", ".yaml", ".yml")

_outlines: WeakKeyDictionary[Source, Outline] = WeakKeyDictionary()


class Modules:
    """Remembers each answer: make a new one when files may have changed."""

    def __init__(self, files: Files, settings: Settings, store: Cache) -> None:
        self.files = files
        self.settings = settings
        self.cache = store
        self.seen: set[str] = set()
        """The paths that were looked at, whether they exist or not."""
        self.digest = cache(self._digest)
        self.outline = cache(self._outline)
        self.root = cache(project_root)
        self.recording = cache(lambda root: Recording(root, self.read))
        self._checkpoint = cache(find_checkpoint)
        self._exists = cache(self._is_file)
        self._candidates = cache(self._module_files)
        self._roots = cache(self._import_roots)
        self._imported = cache(self._imported_paths)
        self._contact = cache(self._contact_within)
        self._mentions = cache(self._importers_by_name)

    def read(self, path: str) -> Source | None:
        self.seen.add(path)
        return self.files.read(path)

    def find_module(self, importer: str, name: str, level: int) -> str | None:
        for path in self._candidates(importer.rpartition(os.sep)[0], name, level):
            if path != importer:
                return path
        return None

    def contact(self, path: str, *, indirect: bool = False) -> Contact:
        return self._contact(path, MAX_HOPS - indirect)

    def importers(self, path: str) -> list[str]:
        """Those whose imports name the module or its package, wherever they would find it."""
        module = Path(path)
        names = [module.stem]
        if self._exists(str(module.parent / "__init__.py")):
            names.append(module.parent.name)
        mentions = self._mentions(self.root(module.parent))
        return sorted({importer for name in names for importer in mentions.get(name, ())})

    def data_file(self, reader: str, path: str) -> str | None:
        return self._own_file(reader, path, _DATA)

    def python_file(self, reader: str, path: str) -> str | None:
        is_plain = all(part.isprintable() and part.strip(".") for part in path.split("/"))
        return self._own_file(reader, path, (".py",)) if is_plain else None

    def _own_file(self, reader: str, path: str, suffixes: Collection[str]) -> str | None:
        """A relative path starts beside the reader or at the project's root."""
        folder = Path(reader).parent
        root = self.root(folder)
        for found in (absolute(start / path) for start in (folder, root)):
            if found.suffix in suffixes and self._exists(str(found)):
                real = found.resolve()
                inside = real.is_relative_to(root.resolve()) and real.relative_to(root.resolve())
                return str(found) if inside and not any(p[0] == "." for p in inside.parts) else None
        return None

    def checkpoint(self, reader: str, name: str, revision: str) -> Checkpoint:
        folder = Path(reader).parent
        return self._checkpoint((folder, self.root(folder)), name, revision)

    def recorded(self, path: str) -> Sequence[Recorded]:
        return self.recording(self.root(Path(path).parent)).calls_into(path)

    def _is_file(self, path: str) -> bool:
        self.seen.add(path)
        return self.files.has(path)

    def _digest(self, path: str) -> str | None:
        with suppress(OSError):
            return source.digest if (source := self.read(path)) else None
        return None

    def _outline(self, path: str) -> Outline:
        source = self.read(path)
        if source is None or self.digest(path) is None:
            return Outline()
        if source not in _outlines:
            key = "outline", source.digest, is_notebook(path)
            if stored := self.cache.get(*key):
                imports, uses_dsl, replaces = stored
                outline = Outline(
                    tuple(map(Import._make, imports)), Contact(uses_dsl, frozenset(replaces))
                )
            else:
                outline = outline_of(_code_in(source))
                uses_dsl, replaces = outline.contact
                self.cache.put((outline.imports, uses_dsl, sorted(replaces)), *key)
            _outlines[source] = outline
        return _outlines[source]

    def _imported_paths(self, path: str) -> list[str]:
        return list(dict.fromkeys(imported_paths(path, self.outline(path).imports, self)))

    def _contact_within(self, path: str, hops: int) -> Contact:
        further = [self._contact(each, hops - 1) for each in (self._imported(path) if hops else ())]
        return joined([self.outline(path).contact, *further])

    def _module_files(self, folder: str, name: str, level: int) -> list[str]:
        """The first two that an import may mean, since a file does not import itself."""
        if level:
            roots = [str(each) for each in Path(folder + os.sep, "-").parents[level - 1 : level]]
        else:
            roots = self._roots(folder)
        tail = "".join(os.sep + part for part in name.split(".") if part)
        endings = (f"{os.sep}__init__.py", ".py")[: 2 if name else 1]
        paths = (root.rstrip(os.sep) + tail + ending for root in roots for ending in endings)
        return list(islice(filter(self._exists, paths), 2))

    def _import_roots(self, name: str) -> list[str]:
        """Where an absolute import may start: beside the file, its package, or its project."""
        package = folder = Path(name + os.sep)
        while self._exists(str(package / "__init__.py")) and package != package.parent:
            package = package.parent
        roots = [folder, package, *self.settings.config(folder).src]
        for above in filter(is_project_root, project_folders(folder)):
            roots += (above, above / "src")
        return list(dict.fromkeys(map(str, roots)))

    def _importers_by_name(self, root: Path) -> dict[str, list[str]]:
        mentions: dict[str, list[str]] = {}
        for path in python_files(root, self.files.unsaved, settings=None):
            for name in set(_names_in(self.outline(path))):
                mentions.setdefault(name, []).append(path)
        return mentions


def _code_in(source: Source) -> Source:
    legible, _ = as_meant(source)
    return quoted_code(legible) if is_notebook(source.path) else legible


def _names_in(outline: Outline) -> Iterator[str]:
    for each in outline.imports:
        yield from (*each.module.split("."), each.member)
