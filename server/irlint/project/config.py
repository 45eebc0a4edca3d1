"""Reads `irlint.toml`, or `[tool.irlint]` in `pyproject.toml`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from irlint.project.files import read_toml, strings_at
from irlint_checks.catalog import check_selector
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.selection import Request
from irlint_checks.core.wording import UsageError, unknown_name

CONFIG_NAMES = ("irlint.toml", "pyproject.toml")
_OWN_NAME = r"(?i)ir[-_]?lint"
_KEYS = (
    "toolchain", "target", "select", "ignore", "per-file-ignores", "exclude", "python", "src",
    "input-shape",
)  # fmt: skip


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    request: Request = field(default_factory=Request)
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    python: Path | None = None
    src: tuple[Path, ...] = ()
    input_shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    def notices(self) -> Iterator[Notice]:
        """A folder of `src` may be one that a build makes, so its lack is no error."""
        for folder in self.src:
            if not folder.is_dir():
                message = f"the `src` setting names {folder}, which is not a folder"
                yield Notice(Level.NOTICE, message, Location(str(self.path)))


def load_config(folder: Path) -> Config | None:
    """The settings that stand in this very folder."""
    for path in (folder / name for name in CONFIG_NAMES):
        try:
            if (table := _table_in(path)) is not None:
                return _parse(path, table)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
    if (hidden := folder / f".{CONFIG_NAMES[0]}").is_file():
        raise UsageError(f"{hidden}: this file is not read; rename it to `{CONFIG_NAMES[0]}`")
    return None


def _table_in(path: Path) -> Any:
    if not path.is_file():
        return None
    if path.name != "pyproject.toml":
        table = read_toml(path)
        return _table(table, "tool").get("irlint", table)
    # Another tool's broken file is no reason to stop.
    if not re.search(_OWN_NAME.encode(), path.read_bytes()):
        return None
    table = read_toml(path)
    tools = _table(table, "tool")
    for prefix, keys in (("tool.", tools), ("tools.", _table(table, "tools")), ("", table)):
        for key in keys:
            if re.fullmatch(_OWN_NAME, key) and prefix + key != "tool.irlint":
                raise UsageError(f"`[{prefix}{key}]` is not read; write `[tool.irlint]`")
    return tools.get("irlint")


def _parse(path: Path, table: Any) -> Config:
    if not isinstance(table, dict):
        raise UsageError("`tool.irlint` must be a table")
    for key in table:
        if key not in _KEYS:
            raise UsageError(unknown_name("setting", key, _KEYS))
    toolchains = _table(table, "toolchain")
    pairs = [f"{name}={text}" for name in toolchains for text in strings_at(toolchains, name)]
    per_file = _table(table, "per-file-ignores")
    python = strings_at(table, "python")
    return Config(
        path=path,
        request=Request.parse(str(path), pairs, strings_at(table, "target")),
        select=_selectors(table, "select"),
        ignore=_selectors(table, "ignore"),
        per_file_ignores={_pattern(text): _selectors(per_file, text) for text in per_file},
        exclude=tuple(map(_pattern, strings_at(table, "exclude"))),
        python=path.parent / Path(python[0]).expanduser() if python else None,
        src=tuple(path.parent / folder for folder in strings_at(table, "src")),
        input_shapes={
            name: _shape(name, sizes) for name, sizes in _table(table, "input-shape").items()
        },
    )


def _table(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = table.get(key, {})
    if not isinstance(value, dict):
        raise UsageError(f"`{key}` must be a table, as in `{key} = {{ name = ... }}`")
    return value


def _pattern(text: str) -> str:
    """People write `./build` for git's `/build`."""
    return text[1:] if text.startswith("./") else text


def _selectors(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    return tuple(map(check_selector, strings_at(table, key)))


def _shape(name: str, sizes: object) -> tuple[int, ...]:
    if isinstance(sizes, list) and all(type(size) is int and size >= 0 for size in sizes):
        return tuple(sizes)
    raise UsageError(f"the shape of `{name}` must be a list of sizes, as in `[1, 3, 224, 224]`")
