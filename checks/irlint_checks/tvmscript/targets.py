"""Targets that are written in the code."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from irlint_checks.core.facts import Fact
from irlint_checks.core.hardware import TARGETS, Target, find_target
from irlint_checks.core.toolchains import TOOLCHAINS
from irlint_checks.core.wording import nearest_name
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Value, as_str
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.tvmscript import names
from irlint_checks.tvmscript.programs import IRModule, Program, RelaxModule
from irlint_checks.tvmscript.refusals import TARGET_STRING
from irlint_grammars.python.index import index_of_file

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
    if problem := _problem(value):
        site = call.site_of(position, "target", "target_config")
        TARGET_STRING.note(site, problem, value, since="0.25")
    return TargetValue(target_of(value))


def _problem(value: Value) -> str | None:
    if isinstance(value, (IRModule, Program, RelaxModule)):
        return "a target is needed here, and this is a program"
    options = value.keywords() if isinstance(value, Dict) else {"kind": value}
    kind, arch = as_str(options.get("kind")) or "", as_str(options.get("arch"))
    if kind.isidentifier() and not (kinds := names.TABLE.members("targets")).get(kind):
        nearest = nearest_name(kind, kinds)
        return f"`{kind}`{f' (did you mean `{nearest}`?)' if nearest else ''} is no kind of target"
    if kind == "cuda" and arch is not None and not arch.startswith("sm_"):
        return f'the `arch` of a CUDA target is like "sm_80", not "{arch}",'
    return None


def has_no_target(site: Site) -> bool:
    """Whether the file's top level gets here through no `with`, which may enter a target."""
    module = site.module
    if module is not site.evaluator.main or index_of_file(module.source).mentions("__enter__"):
        return False
    statements = (node for top in module.tree.body for node in ast.walk(top))
    inside = {node for each in statements if isinstance(each, ast.With) for node in ast.walk(each)}
    return all(
        isinstance(call, Site)
        and call.module is module
        and isinstance(call.node, ast.Call)
        and call.node not in inside
        for call in (*site.evaluator.trail.calls, site)
    )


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
