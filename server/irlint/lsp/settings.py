"""The settings that an editor sends."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcInvalidRequest

from irlint.project.files import strings_at
from irlint.project.settings import Overrides
from irlint_checks.core.wording import UsageError, unknown_name

SECTION = "irlint"
ORIGIN = "the editor's settings"
_SWITCHES = ("inlayHints", "codeLens", "checkWorkspace", "trusted")
"""Those that are on by default."""
_KEYS = ("toolchain", "target", "python", "runner", "validateOnSave", *_SWITCHES)
_FOR_THE_PLUGIN = ("path", "trace")


@dataclass(frozen=True)
class EditorSettings:
    overrides: Overrides = field(default_factory=Overrides)
    runner: str | None = None
    """The name of one of the user's own runners."""
    inlay_hints: bool = True
    code_lens: bool = True
    workspace: bool = True
    trusted: bool = True
    """Whether a command may run the workspace's code."""
    validate_on_save: bool = False

    @classmethod
    def parse(cls, table: Any, root: str | None) -> EditorSettings:
        table = table or {}  # Lua sends an empty table as a list
        # Helix sends one table both as its first options and as its settings.
        if isinstance(table, dict) and SECTION in table:
            table = table[SECTION] or {}
        if not isinstance(table, dict):
            raise UsageError(f"`{SECTION}` must be an object")
        for key in table:
            if key not in (*_KEYS, *_FOR_THE_PLUGIN):
                raise UsageError(unknown_name("setting", key, _KEYS))
        given = {key: value for key, value in table.items() if value}
        python = _text(table, "python")
        overrides = Overrides.parse(
            ORIGIN,
            toolchains=strings_at(given, "toolchain"),
            targets=strings_at(given, "target"),
            python=Path(root or "") / Path(python).expanduser() if python else None,
        )
        runner = _text(table, "runner")
        hints, lenses, workspace, trusted = (_switch(table, key) is not False for key in _SWITCHES)
        on_save = trusted and bool(_switch(table, "validateOnSave"))
        return cls(overrides, runner, hints, lenses, workspace, trusted, on_save)

    def require_trust(self) -> None:
        if not self.trusted:
            raise JsonRpcInvalidRequest("this runs code, so it needs a trusted workspace")


def _text(table: dict[str, Any], key: str) -> str | None:
    value = table.get(key)
    if not isinstance(value, str | None):
        raise UsageError(f"`{key}` must be a string")
    return value or None


def _switch(table: dict[str, Any], key: str) -> bool | None:
    value = table.get(key)
    if not isinstance(value, bool | None):
        raise UsageError(f"`{key}` must be true or false")
    return value
