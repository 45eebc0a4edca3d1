"""The public API. Import it from `irlint`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from irlint.engine import Engine
from irlint.output.json import entry
from irlint.project.discovery import discover
from irlint.project.files import absolute
from irlint.project.schedule import Schedule
from irlint.project.settings import Overrides
from irlint_checks.core import finding as internal
from irlint_checks.core.wording import UsageError
from irlint_grammars.source import Source


class IrlintError(Exception):
    """A bad argument or setting, an unreadable path, or a failure inside irlint."""


@dataclass(frozen=True, kw_only=True)
class Related:
    """Another place that explains a finding, such as where a value was written."""

    file: str
    line: int | None
    column: int | None
    message: str


@dataclass(frozen=True, kw_only=True)
class Fix:
    """A remedy that `irlint check --fix` can apply. It is safe if results stay the same."""

    title: str
    safe: bool


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The same as an entry of the JSON output. Lines and columns count from 1."""

    file: str
    line: int | None
    column: int | None
    end_line: int | None
    end_column: int | None
    node: str | None
    node_path: str | None
    rule: str
    severity: Literal["error", "warning", "info"]
    message: str
    related: tuple[Related, ...]
    fixes: tuple[Fix, ...]


def check_path(
    path: str | os.PathLike[str],
    *,
    toolchains: Mapping[str, str | Sequence[str]] | None = None,
    targets: Sequence[str] = (),
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    isolated: bool = False,
) -> list[Finding]:
    """Checks a file, or the files in a folder. The keywords are the flags of `irlint check`."""
    engine = _engine(toolchains, targets, select, ignore, isolated)
    paths = []
    for found in discover([path], engine.settings):
        if isinstance(found, internal.Notice):
            raise _error(found)
        paths.append(str(found))
    return _check(engine, paths)


def check_text(
    text: str | bytes,
    filename: str | os.PathLike[str],
    *,
    toolchains: Mapping[str, str | Sequence[str]] | None = None,
    targets: Sequence[str] = (),
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    isolated: bool = False,
) -> list[Finding]:
    """Checks content as if it stood in `filename`, which need not exist."""
    path = str(absolute(filename))
    source = (
        Source.from_text(path, text) if isinstance(text, str) else Source.from_bytes(path, text)
    )
    engine = _engine(toolchains, targets, select, ignore, isolated)
    return _check(engine.with_unsaved({path: source}), [path])


def _engine(
    toolchains: Mapping[str, str | Sequence[str]] | None,
    targets: Sequence[str],
    select: Sequence[str],
    ignore: Sequence[str],
    isolated: bool,
) -> Engine:
    pairs = [f"{name}={one}" for name, some in (toolchains or {}).items() for one in _each(some)]
    try:
        overrides = Overrides.parse(
            "the arguments",
            toolchains=pairs,
            targets=_each(targets),
            select=_each(select),
            ignore=_each(ignore),
            isolated=isolated,
        )
    except UsageError as error:
        raise IrlintError(str(error)) from None
    return Engine(overrides)


def _each(values: str | Iterable[str]) -> Iterable[str]:
    return (values,) if isinstance(values, str) else values


def _check(engine: Engine, paths: Sequence[str]) -> list[Finding]:
    results = Schedule(engine.modules()).results(paths, fixes_of=sys.maxsize)
    for notice in (notice for result in results for notice in result.notices):
        if notice.level is internal.Level.FAILURE:
            raise _error(notice)
    return [_public(finding) for result in results for finding in result.findings]


def _error(notice: internal.Notice) -> IrlintError:
    return IrlintError(": ".join(filter(None, (notice.location.path, notice.message))))


def _public(finding: internal.Finding) -> Finding:
    fields = entry(finding, str)
    fields["related"] = tuple(Related(**related) for related in fields["related"])
    fields["fixes"] = tuple(Fix(**fix) for fix in fields["fixes"])
    return Finding(**fields)
