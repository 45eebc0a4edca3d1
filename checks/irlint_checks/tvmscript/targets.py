"""Targets that are written in the code."""

from __future__ import annotations

import re
from dataclasses import dataclass

from irlint_checks.core.facts import Fact
from irlint_checks.core.hardware import TARGETS, Target, find_target
from irlint_checks.core.toolchains import TOOLCHAINS
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import Value, as_str
from irlint_checks.evaluator.values.dicts import Dict

_OPTION = re.compile(r"--?([\w-]+)(?:=([^\s'\"]+))?")
TARGET = "tvm.target.Target"
_LISTS = ("mattr", "keys", "libs", "cl-opt")


@dataclass(kw_only=True, eq=False)
class TargetString(Fact):
    """A target in the form of a command line, such as `llvm -mcpu=skylake`.

    Or a dict where none is taken.
    """

    value: Value
    call: Call
    takes_dict: bool


class TargetValue(Value):
    def __init__(self, target: Target | None) -> None:
        self.target = target

    def truth(self) -> bool:
        return True


def make_target(call: Call, position: int = 0, *, takes_dict: bool = True) -> TargetValue:
    """The target that a call is given."""
    value, evaluator = call.require(position, "target", "target_config"), call.site.evaluator
    for each in (value, call.require(None, "host")):
        if has_options(as_str(each) or "") or (isinstance(each, Dict) and not takes_dict):
            evaluator.emit(
                TargetString(trail=evaluator.trail, value=each, call=call, takes_dict=takes_dict)
            )
    return TargetValue(target_of(value))


def target_of(value: Value) -> Target | None:
    if isinstance(value, TargetValue):
        return value.target
    if isinstance(value, Dict):
        options: dict[str, object] = {k: as_str(v) for k, v in value.keywords().items()}
    else:
        options = as_dict(as_str(value) or "") or {}
    kind = str(options.get("kind"))
    if kind.startswith("nvidia/"):
        return find_target(kind) or TARGETS["cuda"]
    target = TARGETS.get(kind)
    if target and target.is_family:
        return find_target(str(options.get("arch") or options.get("mcpu"))) or target
    return target if target and TOOLCHAINS["tvm"].supports(target) else None


def has_options(text: str) -> bool:
    return bool(re.match(r"\s*\w+\s+-", text))


def as_dict(text: str) -> dict[str, object] | None:
    """None for a string that is more than a kind with plain options."""
    kind, *words = text.split() or [""]
    options: dict[str, object] = {"kind": kind}
    for word in words:
        if not (option := _OPTION.fullmatch(word)):
            return None
        key, value = option[1], option[2]
        if value is None or key in _LISTS:
            options[key] = True if value is None else value.split(",")
        else:
            options[key] = int(value) if re.fullmatch(r"\d{1,18}", value) else value
    return options


def dict_source(text: str, *, as_target: bool = False) -> str | None:
    """A target string, written as the dict that means the same."""
    options = as_dict(text)
    source = options and repr(options).replace("'", '"')
    return (f"{TARGET}({source})" if as_target else source) if source else None
