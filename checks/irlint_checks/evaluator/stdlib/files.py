"""Paths, environment variables, and the JSON, TOML and YAML files that the code loads."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any
from weakref import WeakKeyDictionary

from irlint_checks.evaluator.library import Library, Native
from irlint_checks.evaluator.limits import MAX_DATA_BYTES, MAX_DATA_VALUES
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Body, Const, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict, Entries
from irlint_grammars.source import Source

ROOTS = ("json", "os", "pathlib", "tomli", "tomllib", "yaml")
_LOADERS = {
    **dict.fromkeys(("json.load", "json.loads"), "json"),
    **dict.fromkeys(("tomllib.load", "tomllib.loads", "tomli.load", "tomli.loads"), "toml"),
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load"), "yaml"),
}
_parsed: WeakKeyDictionary[Source, dict[str, Any]] = WeakKeyDictionary()


class Path(Value):
    """A `pathlib` path or a string. It is no constant, so that no message or seed depends on it."""

    def __init__(self, path: PurePath) -> None:
        self.path = path

    def attribute(self, name: str, site: Site) -> Value:
        match name:
            case "parent":
                return Path(self.path.parent)
            case "parents":
                return Tuple(map(Path, self.path.parents))
            case "resolve" | "absolute":
                return Native(lambda call: self)
            case "joinpath":
                return Native(lambda call: _joined(call.with_first(self)))
            case "with_name":
                return Native(lambda call: _joined(call.with_first(Path(self.path.parent))))
            case "open" | "read_text" | "read_bytes":
                return Native(lambda call: _Content(self.path))
        return UNKNOWN

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        return _joined(Call(site, operands)) if op == "/" else None

    def text(self) -> Value:
        return self

    def truth(self) -> bool:
        return True


class _Content(Value):
    """An open file, or its text."""

    def __init__(self, path: PurePath) -> None:
        self.path = path

    def attribute(self, name: str, site: Site) -> Value:
        return Native(lambda call: self) if name in ("read", "decode") else UNKNOWN

    def within(self, site: Site, body: Body) -> None:
        body(self)


class Files(Library):
    gives_facts = False

    def call(self, name: str, call: Call) -> Value:
        given = call.require(0)
        if name in _LOADERS and isinstance(given, _Content) and "object_hook" not in call.keywords:
            return _loaded(given.path, _LOADERS[name], call.site)
        return _CALLS[name](call) if name in _CALLS and call.complete else UNKNOWN


def opened(call: Call) -> Value:
    path, mode = path_of(call.require(0, "file")), call.get(1, "mode") or Const("r")
    return _Content(path) if path and as_str(mode) in ("r", "rb", "rt") else UNKNOWN


def path_of(value: Value) -> PurePath | None:
    text = as_str(value)
    return value.path if isinstance(value, Path) else None if text is None else PurePath(text)


def _joined(call: Call) -> Value:
    parts = [part for value in call.args if (part := path_of(value))]
    return Path(PurePath(*parts)) if parts and len(parts) == len(call.args) else UNKNOWN


def _loaded(path: PurePath, form: str, site: Site) -> Value:
    workspace = site.evaluator.workspace
    found = workspace.data_file(site.module.source.path, os.fspath(path))
    source = workspace.read(found) if found else None
    if source is None or source.size > MAX_DATA_BYTES:
        return UNKNOWN
    known = _parsed.setdefault(source, {})
    if form not in known:
        known[form] = _parse(source.text, form)
    return from_data(known[form])


def from_data(data: object) -> Value:
    """For what a JSON, TOML or YAML file holds."""
    return _Converter().value(data)


def _parse(text: str, form: str) -> object:
    """`UNKNOWN` for a file that does not parse."""
    errors: tuple[type[Exception], ...] = (ValueError, RecursionError)
    read: Callable[[str], object] = json.loads
    if form == "toml":
        import tomllib

        read = tomllib.loads
    elif form == "yaml":
        import yaml

        read = partial(yaml.load, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        errors += (yaml.YAMLError,)
    try:
        return read(text)
    except errors:
        return UNKNOWN


class _Converter:
    """YAML's aliases can make a small file stand for endless data."""

    def __init__(self) -> None:
        self._left = MAX_DATA_VALUES

    def value(self, data: object, depth: int = 0) -> Value:
        self._left -= 1
        if self._left < 0 or depth > 16:
            return UNKNOWN
        if isinstance(data, dict):
            pairs = ((self.value(k), self.value(v, depth + 1)) for k, v in data.items())
            return Dict(Entries({}).updated(pairs))
        if isinstance(data, list):
            return List([self.value(each, depth + 1) for each in data])
        is_word = isinstance(data, str) and len(data) <= 32
        return Const(data) if is_word or data is None or isinstance(data, (int, float)) else UNKNOWN


def _environment_variable(call: Call) -> Value:
    """Only a recorded run tells that one is not set, and only for a name that is written out."""
    name, present = call.require(0, "key"), call.site.evaluator.flow.premises.environment
    if present is None or not (isinstance(name, Const) and name.site) or name.value in present:
        return UNKNOWN
    return call.get(1, "default") or NONE


_CALLS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(("os.getenv", "os.environ.get"), _environment_variable),
    **dict.fromkeys(("pathlib.Path", "pathlib.PurePath", "os.path.join"), _joined),
    **dict.fromkeys(("os.path.abspath", "os.path.realpath", "os.fspath"), _joined),
    "os.path.dirname": lambda call: _joined(call).attribute("parent", call.site),
}
