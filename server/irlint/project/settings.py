"""Puts flags, configuration, the environment and pins together, for each file."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from irlint.project.config import Config, load_config
from irlint.project.environments import Environments, find_environments, installed
from irlint.project.patterns import matches
from irlint.project.pins import pinned
from irlint.project.roots import project_folders
from irlint_checks.catalog import ABOUT_UNREAD_CODE, check_selector
from irlint_checks.core.directives import selects
from irlint_checks.core.finding import Notice
from irlint_checks.core.selection import Request
from irlint_checks.core.wording import UsageError
from irlint_checks.report import Options


@dataclass(frozen=True)
class Overrides:
    """What the command line, the editor or a caller of the API asks for."""

    request: Request = field(default_factory=Request)
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    input_shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    isolated: bool = False
    python: Path | None = None
    """The environment to use when the configuration names none."""
    cache: bool = True

    @classmethod
    def parse(
        cls,
        origin: str,
        *,
        toolchains: Iterable[str] = (),
        targets: Iterable[str] = (),
        select: Iterable[str] = (),
        ignore: Iterable[str] = (),
        input_shapes: Iterable[str] = (),
        isolated: bool = False,
        python: Path | None = None,
        cache: bool = True,
    ) -> Overrides:
        return cls(
            Request.parse(origin, toolchains, targets),
            tuple(map(check_selector, _split(select))),
            tuple(map(check_selector, _split(ignore))),
            dict(map(_input_shape, input_shapes)),
            isolated,
            python,
            cache,
        )


class Settings:
    """Remembers what it has read: make a new one when the files may have changed."""

    def __init__(self, overrides: Overrides) -> None:
        self.overrides = overrides
        self.config = cache(self._config)
        self._requests = cache(self._project_requests)
        self._installed = cache(installed)
        self.pinned = cache(pinned)
        self._folder_fingerprint = cache(self._describe_folder)

    def options(self, path: Path) -> Options:
        select, ignore = self._rules(path)
        return Options(
            self.overrides.request,
            lambda: self._requests(path.parent),
            lambda rule: (not select or selects(select, rule)) and not selects(ignore, rule),
        )

    def notices(self, folder: Path) -> list[Notice]:
        """About what was passed over in the settings and pins for a folder."""
        folders = () if self.overrides.isolated else project_folders(folder)
        of_pins = (notice for up in folders for notice in self.pinned(up).notices)
        return [*self.config(folder).notices(), *of_pins]

    def fingerprint(self, path: Path) -> object:
        """Plain data that differs whenever the settings of a Python file do."""
        return self._rules(path), self._folder_fingerprint(path.parent)

    def _describe_folder(self, folder: Path) -> str:
        parts = self.overrides.request, self._requests(folder), self.notices(folder)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def _rules(self, path: Path) -> tuple[Sequence[str], Sequence[str]]:
        """What is selected, if not everything, and what is ignored."""
        config, flags = self.config(path.parent), self.overrides
        chosen = flags.select or config.select
        # A rule that a flag selects is wanted, whatever the configuration ignores.
        ignore = [*flags.ignore, *(name for name in config.ignore if name not in flags.select)]
        for pattern, names in config.per_file_ignores.items():
            if config.path and matches((pattern,), config.path.parent, path):
                ignore += names
        return (*chosen, *ABOUT_UNREAD_CODE) if chosen else (), ignore

    def input_shapes(self, path: Path) -> Mapping[str, tuple[int, ...]]:
        return {**self.config(path.parent).input_shapes, **self.overrides.input_shapes}

    def environment(self, folder: Path) -> Path | None:
        """The prefix of the Python environment that a folder's files run in."""
        own, incidental = self.environments(folder)
        equipped = (prefix for prefix in incidental if self._installed(prefix).toolchains)
        return own or next(equipped, None)

    def environments(self, folder: Path) -> Environments:
        if self.overrides.isolated:
            return Environments()
        return find_environments(self.config(folder).python or self.overrides.python, folder)

    def excludes(self, path: Path, *, is_folder: bool = False) -> bool:
        config = self.config(path.parent)
        return bool(config.path and matches(config.exclude, config.path.parent, path, is_folder))

    def _config(self, folder: Path) -> Config:
        """The nearest configuration."""
        if self.overrides.isolated:
            return Config()
        found = load_config(folder)
        return found or (Config() if folder == folder.parent else self.config(folder.parent))

    def _project_requests(self, folder: Path) -> Sequence[Request]:
        if self.overrides.isolated:
            return ()
        own, incidental = self.environments(folder)
        return (
            self.config(folder).request,
            self._installed(own) if own else Request(),
            *(request for up in project_folders(folder) for request in self.pinned(up).requests),
            *map(self._installed, incidental),
        )


def _split(values: Iterable[str]) -> list[str]:
    return [name for value in values for name in value.replace(",", " ").split()]


def _input_shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    parts = sizes.replace("x", ",").split(",") if sizes else []
    if not name or not all(part.strip().isdecimal() for part in parts):
        raise UsageError(f"`{text}` is not an input shape; write it as in `image=1,3,224,224`")
    return name, tuple(map(int, parts))
