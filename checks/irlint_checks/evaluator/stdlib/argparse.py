"""`argparse`: a script is evaluated as if it were run with no arguments."""

from __future__ import annotations

from irlint_checks.evaluator.library import Library, Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Unknown, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple

_FLAG_DEFAULTS = {"store_true": False, "store_false": True}


class Argparse(Library):
    gives_facts = False

    def call(self, name: str, call: Call) -> Value:
        if name == "argparse.Namespace" and call.complete:
            return Namespace(call.keywords)
        return _Parser() if name == "argparse.ArgumentParser" else UNKNOWN


class _Parser(Value):
    def __init__(self) -> None:
        self._defaults = Namespace({})

    def attribute(self, name: str, site: Site) -> Value:
        match name:
            case "add_argument":
                return Native(self._add)
            case "set_defaults":
                return Native(self._set_defaults)
            case "add_argument_group" | "add_mutually_exclusive_group":
                return Native(lambda call: self)
            case "parse_args":
                return Native(self._parse)
            case "parse_known_args":
                return Native(lambda call: Tuple((self._parse(call), List(None))))
        return UNKNOWN

    def escape(self, site: Site) -> None:
        self._defaults.escape(site)

    def _add(self, call: Call) -> Value:
        flags = [as_str(value) or "" for value in call.args] or [""]
        flag = next((flag for flag in flags if flag.startswith("--")), flags[0])
        name = as_str(call.get(None, "dest")) or flag.lstrip("-").replace("-", "_")
        if name not in self._defaults.attributes:
            self._defaults.set_attribute(name, _default(call, name, flag), call.site)
        return UNKNOWN

    def _set_defaults(self, call: Call) -> Value:
        if not call.complete:
            self.escape(call.site)
        for name, value in call.keywords.items():
            self._defaults.set_attribute(name, value, call.site)
        return NONE

    def _parse(self, call: Call) -> Value:
        given = call.get(0, "args") or NONE
        plain = (given.is_none() or given.items() == ()) and call.get(1, "namespace") is None
        return Namespace(self._defaults.attributes) if plain else UNKNOWN


def _default(call: Call, name: str, flag: str) -> Value:
    default, required = call.get(None, "default"), call.get(None, "required")
    if (required and required.truth() is not False) or (not flag.startswith("-") and not default):
        return Unknown(name)
    if default is None:
        action = as_str(call.get(None, "action"))
        return Const(_FLAG_DEFAULTS[action]) if action in _FLAG_DEFAULTS else Unknown(name)
    convert = call.get(None, "type")
    if convert and as_str(default) is not None:
        return convert.call(Call(call.site, (default,)))
    return default
