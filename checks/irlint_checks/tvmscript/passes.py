"""Passes and pipelines, as far as their names and needs can be checked without running them."""

from __future__ import annotations

import copy
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.core.finding import Severity
from irlint_checks.core.wording import listing, nearest_name
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Unknown, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript import names
from irlint_checks.tvmscript.programs import IRModule, Program, RelaxModule
from irlint_checks.tvmscript.refusals import UNUSABLE_PASS
from irlint_checks.tvmscript.relax.calls import Callee
from irlint_checks.tvmscript.targets import TargetValue, has_no_target
from irlint_grammars.python.imports import imports_in
from irlint_grammars.python.index import index_of_file

_LEGALISE, _FUSE, _SCHEDULE = "legalise", "fuse", "schedule"
_STEPS = {"AnnotateTIROpPattern": (), "FoldConstant": (), "FuseOps": (_FUSE,), "FuseTIR": (_FUSE,)}
_RULE = re.compile(r"tvm\.s_tir\.dlight\.[cg]pu\.([A-Z]\w+)")
_REGISTER_NOTHING = {"tvm", "tvm_ffi", "numpy", "torch", *sys.stdlib_module_names}


class Passes(Unknown):
    """One pass or several, which keep a module's Relax functions."""

    __slots__ = ("steps",)

    def __init__(self, *steps: str) -> None:
        super().__init__()
        self.steps = steps

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN

    def call(self, call: Call) -> Value:
        given = call.require(0, "mod")
        if isinstance(given, (Tuple, List, Program, TargetValue)):
            UNUSABLE_PASS.note(call.site, "a pass takes an `IRModule`, and this is none")
        if not (module := _summary(given)):
            return call.escape()
        for step in self.steps:
            if step == _SCHEDULE and module.has_kernels and has_no_target(call.site):
                UNUSABLE_PASS.note(call.site, "dlight needs a target: call it under `with target:`")
            module.has_kernels |= step == _LEGALISE and module.computes
            module.has_kernels &= step != _SCHEDULE
            module.computes &= step != _LEGALISE
            module.has_others |= step == _LEGALISE
            module.has_fused |= step == _FUSE
        if isinstance(given, IRModule):
            given.escape(call.site)
        elif isinstance(given, RelaxModule) and _SCHEDULE in self.steps:
            given.has_kernels = False  # dlight changes the module that it is given
        return module


class Fallback(Unknown):
    """The rule of dlight that takes every function."""

    __slots__ = ()


def check_pipeline(kind: str, given: Value | None, site: Site) -> None:
    """`kind` is `relax` or `tir`. A package that the file imports may register more."""
    known, source = names.names_in(f"pipelines.{kind}", names.NEWEST), site.module.source
    if not given or (name := as_str(given)) is None or name in known:
        return
    index = index_of_file(source)
    registers = any(index.mentions(f"register_{each}") for each in ("pipeline", "tir_pipeline"))
    is_alone = all(each.root in _REGISTER_NOTHING for each in imports_in(source))
    if not registers and (is_alone or nearest_name(name, known)):
        message = f"no pipeline is named `{name}`, only {listing(f'`{each}`' for each in known)}"
        UNUSABLE_PASS.note(site, message, given, since="0.25", maybe=not is_alone)


def _summary(module: Value) -> RelaxModule | None:
    if isinstance(module, RelaxModule):
        return copy.copy(module)
    if not isinstance(module, IRModule):
        return None
    functions = module.functions.values()
    return RelaxModule(
        module.functions if module.complete and module.knows_names else None,
        has_others=False,
        computes=any(isinstance(each, Callee) and each.computes for each in functions),
        has_kernels=any(isinstance(each, Program) and _is_bare(each) for each in functions),
    )


def _is_bare(program: Program) -> bool:
    keys = program.function.attributes
    is_set = any(key == "target" or key.endswith("is_scheduled") for key in keys)
    return not (is_set or program.function.hidden or program.is_taken)


def _pipeline(call: Call) -> Value:
    name = call.get(0, "name")
    check_pipeline("relax", name, call.site_of(0, "name"))
    return Passes(_LEGALISE, _FUSE) if name is None or as_str(name) == "zero" else call.escape()


def _plain(steps: Sequence[str], call: Call) -> Value:
    return Passes(*steps)


def _sequence(call: Call) -> Value:
    listed = call.require(0, "passes").items()
    known = [each for each in listed or () if isinstance(each, Passes)]
    if listed is None or len(known) < len(listed):
        return call.escape()
    return Passes(*(step for each in known for step in each.steps))


def _default_schedule(call: Call) -> Value:
    if problem := _wrong_rules(call.args):
        UNUSABLE_PASS.note(call.site, f"`ApplyDefaultSchedule` takes {problem}")
    elif early := [i for i, rule in enumerate(call.args[:-1]) if isinstance(rule, Fallback)]:
        message = "`Fallback` takes every function, so the rules after it are never tried"
        UNUSABLE_PASS.note(call.site_of(early[0]), message, severity=Severity.WARNING)
    return Passes(_SCHEDULE)


def _wrong_rules(rules: Sequence[Value]) -> str | None:
    for rule in rules:
        if isinstance(rule, (Tuple, List)):
            return "each rule as an argument of its own, not a list"
        if isinstance(rule, External) and (found := _RULE.fullmatch(rule.name)):
            return f"rules, not their classes: write `{found[1]}()`"
    return None


HANDLERS: dict[str, Callable[[Call], Value]] = {
    "tvm.relax.get_pipeline": _pipeline,
    "tvm.relax.transform.LegalizeOps": lambda call: (
        call.escape() if call.args or call.keywords else Passes(_LEGALISE)
    ),
    **{f"tvm.relax.transform.{name}": partial(_plain, steps) for name, steps in _STEPS.items()},
    **dict.fromkeys(("tvm.transform.Sequential", "tvm.ir.transform.Sequential"), _sequence),
    "tvm.s_tir.dlight.ApplyDefaultSchedule": _default_schedule,
    "tvm.s_tir.dlight.gpu.Fallback": lambda call: Fallback(),
}
