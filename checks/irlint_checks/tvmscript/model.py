"""What the names under `tvm` mean."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from irlint_checks.core.coverage import Grade
from irlint_checks.core.rule import Refusal
from irlint_checks.core.toolchains import Release
from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Unknown, Value
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.tvmscript import builds, computes, names, passes, runtime, topi
from irlint_checks.tvmscript.decorators import Decorators
from irlint_checks.tvmscript.grading import grade_of_prim_func, grade_of_relax, grades_of_methods
from irlint_checks.tvmscript.nn import frontend as nn
from irlint_checks.tvmscript.nn.modules import is_instance
from irlint_checks.tvmscript.primfunc import declarations, device, frames, intrinsics
from irlint_checks.tvmscript.primfunc.buffers import Load, TirBuffer
from irlint_checks.tvmscript.primfunc.builder import current_builder
from irlint_checks.tvmscript.primfunc.expressions import Operation
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_checks.tvmscript.primfunc.variables import Let
from irlint_checks.tvmscript.programs import IRModule, Program, RelaxModule
from irlint_checks.tvmscript.refusals import INDEX_COUNT
from irlint_checks.tvmscript.relax import builder as relax_builder
from irlint_checks.tvmscript.relax import elementwise
from irlint_checks.tvmscript.relax.dialect import RelaxParser
from irlint_checks.tvmscript.relax.dispatch import apply_operator, call_operator
from irlint_checks.tvmscript.relax.results import Result
from irlint_checks.tvmscript.relax.types import Bindings
from irlint_checks.tvmscript.schedule.schedule import Schedule
from irlint_checks.tvmscript.targets import TargetValue, make_target
from irlint_checks.tvmscript.usage import Deprecated, UsedLibrary, uses_fork

_STATEMENTS = {**frames.HANDLERS, **declarations.HANDLERS, **device.HANDLERS}
_DEPRECATED = ("T.var", "T.buffer_decl", "T.Ptr")
_METHOD = re.compile(r"\.(?:BlockBuilder|Module|PagedKVCache|Schedule)\.[a-z]\w*$")
"""The table has the methods of these without their `self`."""
_PASS = re.compile(r"tvm\.(?:relax|tirx?|s_tir)\.transform\.([A-Z]\w+)")
_JUMPS = (
    "T.ret", "T.Return", "T.thread_return", "T.Break", "T.break_loop", "T.Continue",
    "T.continue_loop", "T.Assert", "T.assume",
)  # fmt: skip


class Model(UsedLibrary):
    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._decorators = Decorators()
        self._allowed: frozenset[int] | None = None
        self._schedules: list[Schedule] = []
        self._handlers: Mapping[str, Callable[[Call], Value]] = {
            **self._decorators.handlers(),
            **runtime.HANDLERS,
            **passes.HANDLERS,
            **builds.HANDLERS,
            **dict.fromkeys(("T.target", "tvm.target.Target"), make_target),
            "T.buffer_decl": partial(declarations.described, "Buffer"),
            "tvm.IRModule": _module,
            "tvm.IRModule.from_expr": _module_of_one,
            "Schedule": self._schedule,
            **dict.fromkeys(_JUMPS, _jump),
            "T.evaluate": _evaluate,
            "T.BufferLoad": _load,
            "T.buffer_store": _store,
            "T.tvm_storage_sync": _sync,
        }

    def resolve(self, name: str, site: Site) -> Value | None:
        self.usage.note_name(name, site)
        match names.canonical(name):
            case "T.Buffer":
                return declarations.BufferType()
            case "T.let":
                return Let()
            case form if form in _DEPRECATED:
                self.evaluator.emit(Deprecated(trail=self.evaluator.trail, site=site, form=form))
        return None

    def call(self, name: str, call: Call) -> Value:
        known = names.canonical(name)
        if "." in name:
            given = call.without_first() if call.args and _METHOD.search(name) else call
            self.usage.note_call(names.members(name)[-1], given)
        if reason := _wrong_subject(known, call.args):
            self.usage.note_objection(names.members(name)[-1], call, reason)
        if handler := self._handlers.get(known):
            return handler(call)
        if made := nn.call_front_end(name, call):
            return made
        if known in computes.HANDLERS and self.evaluator.dialect is None:
            return computes.HANDLERS[known](call)
        if known.startswith("tvm.topi."):
            return topi.call_topi(known.removeprefix("tvm.topi."), call) or call.escape()
        if known.startswith("tvm.relax.") and self.evaluator.dialect is None:
            return relax_builder.call_relax(known.removeprefix("tvm.relax."), call) or call.escape()
        space, _, rest = known.partition(".")
        if space == "R":
            return call_operator(rest, call)
        if known == "I.meta_var" or space == "T":
            builder = current_builder(call.site)
            if builder and rest in _STATEMENTS:
                return _STATEMENTS[rest](builder, call)
            if builder and rest.startswith("tile."):
                return device.tile_operation(rest.removeprefix("tile."), builder, call)
            if builder and rest.startswith(("cuda.", "ptx.")):
                return device.intrinsic(rest, builder, call)
            if handler := intrinsics.handler_for(rest):
                return handler(call)
        return call.escape()

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        if any(isinstance(each, computes.Stage) for each in operands):
            name = elementwise.ARITHMETIC.get(op, "")
            return topi.call_topi(name, Call(site, operands)) or UNKNOWN
        if function := relax_builder.building(site):
            function.check_uses(operands, site)
        elif not isinstance(self.evaluator.dialect, RelaxParser):
            return UNKNOWN
        return apply_operator(op, operands, site)

    def explore(self, instance: Value, site: Site) -> None:
        nn.explore(instance, site)

    def inherited(self, base: str, instance: Value, name: str, site: Site) -> Value | None:
        return nn.inherited(base, instance, name, site)

    def is_instance(self, instance: Value, name: str) -> bool | None:
        return is_instance(instance, name)

    def parameter(
        self, name: str, annotation: Value, indirect: Mapping[str, Value] | None, site: Site
    ) -> Value | None:
        if isinstance(annotation, External) and names.canonical(annotation.name) == "Schedule":
            return Schedule(None, self.usage, site)
        return None

    def finish(self) -> None:
        programs = [*self._decorators.programs, *(p for s in self._schedules for p in s.results())]
        for program in programs:
            if not program.is_taken:
                self.evaluator.emit(program.kernel(program.trail, None, is_built=False))
        for fact in self.evaluator.facts:
            if isinstance(fact, Operation):
                fact.with_relax = self.usage.imports_relax
        if any(uses_fork(module.source) for module in self.evaluator.modules.values()):
            self._withdraw()
        else:
            self._allowed, facts = self.usage.settle()
            for settled in facts:
                self.evaluator.emit(settled)

    def _withdraw(self) -> None:
        """No release's rules are known to hold for a fork."""
        facts = self.evaluator.facts
        facts[:] = [fact for fact in facts if not _is_ours(fact)]

    def grades(self, facts: Sequence[object]) -> Iterable[Grade]:
        yield from (grade_of_prim_func(each) for each in facts if isinstance(each, PrimFunc))
        yield from (grade_of_relax(each) for each in facts if isinstance(each, Bindings))
        yield from grades_of_methods(each for each in facts if isinstance(each, Result))

    def allows(self, release: Release) -> bool:
        number = names.number(release)
        return self._allowed is None or bool({number, number - release.is_dev} & self._allowed)

    def _schedule(self, call: Call) -> Value:
        module = IRModule.holding(call.require(0, "mod"))
        made = call.get(0, "mod")
        outline = copy.copy(made) if isinstance(made, RelaxModule) else None
        self._schedules.append(Schedule(module, self.usage, call.site, outline))
        call.escape()
        return self._schedules[-1]


def _wrong_subject(name: str, arguments: Sequence[Value]) -> str | None:
    first = arguments[0] if arguments else None
    if isinstance(first, Schedule) and name in builds.HANDLERS:
        return "takes a module, not a schedule: pass its `mod`"
    takes_module = name == "Schedule" or name in builds.HANDLERS
    if takes_module and isinstance(first, (TargetValue, Const, computes.Stage, Tuple)):
        return "takes a module or a PrimFunc first"
    if name == "tvm.IRModule" and isinstance(first, Dict):
        stages = (each for each in first.keywords().values() if isinstance(each, computes.Stage))
        return "takes functions: use `te.create_prim_func`" if any(stages) else None
    if isinstance(first, IRModule) and (found := _PASS.fullmatch(name)):
        return f"makes a pass, and takes no module: write `{found[1]}()(mod)`"
    return None


def _module(call: Call) -> Value:
    functions = call.require(0, "functions")
    if isinstance(functions, Dict) and functions.entries.complete:
        known = functions.keywords()
        if len(known) == len(functions.entries.pairs):
            return IRModule(known)
    return call.escape()


def _module_of_one(call: Call) -> Value:
    """Its function is named after an attribute, which may have been set since."""
    if len(call.args) != 1 or call.keywords or not isinstance(call.args[0], Program):
        return call.escape()
    module = IRModule({call.args[0].symbol or "main": call.args[0]})
    module.knows_names = False
    return module


def _evaluate(call: Call) -> Value:
    if builder := current_builder(call.site):
        builder.evaluate(call.args, call.site).is_opaque = isinstance(call.get(0), Unknown)
    return NONE


def _load(call: Call) -> Value:
    """Code for buffers of any rank spells its subscripts as calls."""
    buffer = call.get(0, "buffer")
    if isinstance(call.get(1, "indices"), TirBuffer):
        INDEX_COUNT.note(call.site, "`T.BufferLoad` takes the buffer, and then the indices")
    if not isinstance(buffer, TirBuffer):
        return call.escape()
    indices = call.require(1, "indices").items()
    return Load(buffer, indices or (UNKNOWN,) * len(buffer.shape or "?"), call.site)


def _store(call: Call) -> Value:
    buffer, builder = call.get(0, "buffer"), current_builder(call.site)
    if not (builder and isinstance(buffer, TirBuffer)):
        return call.escape()
    builder.store(buffer, call.require(2, "indices").items(), call.require(1, "value"), call.site)
    return NONE


def _jump(call: Call) -> Value:
    if builder := current_builder(call.site):
        builder.function.jumps = True
    return call.escape()


def _sync(call: Call) -> Value:
    if builder := current_builder(call.site):
        builder.evaluate((), call.site).is_sync = True
    return NONE


def _is_ours(fact: object) -> bool:
    if isinstance(fact, Refusal):
        return fact.rule.startswith("tvmscript/")
    return type(fact).__module__.startswith(__package__ or "")
