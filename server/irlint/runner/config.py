"""Reads the user's own `runners.toml`. Nothing in a repository can define a runner."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from irlint.project.files import read_toml, strings_at
from irlint_checks.core.hardware import parse_target
from irlint_checks.core.toolchains import parse_toolchain
from irlint_checks.core.wording import UsageError, listing, unknown_name

LOCAL = "local"
TLS_KEYS = ("tls-ca", "tls-cert", "tls-key")
_COMMON_KEYS = ("default", "toolchains", "environment", "device", "jobs", "timeout", "ttnn-cluster")
_OWN_KEYS = {"ssh": ("ssh", "ssh-options", "python"), "dask": ("dask", *TLS_KEYS)}
# ssh hands the name to a shell if the user's settings have a `ProxyCommand` or `Match exec`.
_HOST = re.compile(r"(ssh://)?[\w\[][\w.@:%\[\]-]*", re.ASCII)


@dataclass(frozen=True)
class Runner:
    name: str = LOCAL
    default: bool = False
    toolchains: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The interpreters of each toolchain, as paths on the runner."""
    environment: Mapping[str, str] = field(default_factory=dict)
    device: str | None = None
    """The target of its accelerator, if that is not to be detected."""
    jobs: int | None = None
    timeout: float = 600
    ttnn_clusters: Mapping[str, Path] = field(default_factory=dict)
    ssh: str | None = None
    ssh_options: tuple[str, ...] = ()
    python: str = "python3"
    dask: str | None = None
    tls: tuple[Path, ...] = ()
    """The files of `TLS_KEYS`."""
    patience: float = 60
    """After this many seconds of silence, each side takes the other for gone."""

    @property
    def is_local(self) -> bool:
        return not (self.ssh or self.dask)


def config_path() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or "")
    # A relative path would be inside whatever repository is open.
    return (folder if folder.is_absolute() else Path.home() / ".config") / "irlint/runners.toml"


def load_runners() -> dict[str, Runner]:
    """By name. There is always one called `local`."""
    path = config_path()
    runners = {LOCAL: Runner()}
    try:
        for name, table in (read_toml(path) if path.exists() else {}).items():
            runners[name] = _parse(name, table, path.parent)
        if len(defaults := [f"`{r.name}`" for r in runners.values() if r.default]) > 1:
            raise UsageError(f"{listing(defaults)} cannot each be the default")
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return runners


def choose_runner(name: str | None) -> Runner:
    runners = load_runners()
    if name is None:
        return next((runner for runner in runners.values() if runner.default), runners[LOCAL])
    if name not in runners:
        where = f" (runners are defined in {config_path()})"
        raise UsageError(unknown_name("runner", name, runners) + where)
    return runners[name]


def _parse(name: str, table: Any, folder: Path) -> Runner:
    if not isinstance(table, dict):
        raise UsageError(f"`{name}` must stand under a runner's name, such as `[local]`")
    try:
        if name == LOCAL and table.keys() & _OWN_KEYS:
            raise UsageError("it is always this machine; give a remote one another name")
        _check_keys(table)
        return _runner(name, table, folder)
    except UsageError as error:
        raise UsageError(f"runner `{name}`: {error}") from None


def _check_keys(table: Mapping[str, Any]) -> None:
    if "ssh" in table and "dask" in table:
        raise UsageError("it cannot have both `ssh` and `dask`")
    owners = {key: kind for kind, keys in _OWN_KEYS.items() for key in keys}
    for key in table:
        if key not in _COMMON_KEYS and key not in owners:
            raise UsageError(unknown_name("setting", key, (*_COMMON_KEYS, *owners)))
        if key in owners and owners[key] not in table:
            raise UsageError(f"`{key}` applies only together with `{owners[key]}`")


def _runner(name: str, table: Mapping[str, Any], folder: Path) -> Runner:
    ssh, dask = _value(table, "ssh", str), _value(table, "dask", str)
    if ssh is not None and not _HOST.fullmatch(ssh):
        raise UsageError(f"`{ssh}` is not a host; write it as in `user@host`")
    if dask is not None and not (dask.startswith("tls://") and all(k in table for k in TLS_KEYS)):
        needs = listing(f"`{key}`" for key in TLS_KEYS)
        raise UsageError(f"Dask is reached only by mutual TLS: give a `tls://` address, {needs}")
    toolchains, variables, clusters = (
        _value(table, key, dict) or {} for key in ("toolchains", "environment", "ttnn-cluster")
    )
    device = _value(table, "device", str)
    return Runner(
        name=name,
        default=bool(_value(table, "default", bool)),
        toolchains={parse_toolchain(key).name: strings_at(toolchains, key) for key in toolchains},
        environment={key: _value(variables, key, str) for key in variables},
        device=device if device in (None, "cpu") else parse_target(device).name,
        jobs=_value(table, "jobs", int),
        timeout=_value(table, "timeout", float) or Runner.timeout,
        ttnn_clusters={parse_target(key).name: _path(clusters, key, folder) for key in clusters},
        ssh=ssh,
        ssh_options=strings_at(table, "ssh-options"),
        python=_value(table, "python", str) or Runner.python,
        dask=dask,
        tls=tuple(_path(table, key, folder) for key in TLS_KEYS if dask),
    )


def _value(table: Mapping[str, Any], key: str, kind: type) -> Any:
    value = table.get(key)
    fits = type(value) is kind or (kind is float and type(value) is int)
    if value is None or (fits and (kind not in (int, float) or value > 0)):
        return value
    wanted = {str: "a quoted string", bool: "true or false", dict: "a table"}
    number = "a whole number above 0" if kind is int else "a number above 0"
    raise UsageError(f"`{key}` must be {wanted.get(kind, number)}")


def _path(table: Mapping[str, Any], key: str, folder: Path) -> Path:
    return folder / Path(_value(table, key, str)).expanduser()
