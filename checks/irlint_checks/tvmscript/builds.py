"""`tvm.compile` and its kin."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import partial

from irlint_checks.core.finding import Related
from irlint_checks.core.hardware import TARGETS
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_str
from irlint_checks.python.edits import with_argument
from irlint_checks.tvmscript import runtime
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.passes import check_pipeline
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_checks.tvmscript.programs import IRModule, RelaxModule
from irlint_checks.tvmscript.refusals import UNUSABLE_PASS
from irlint_checks.tvmscript.relax.calls import Callee
from irlint_checks.tvmscript.targets import has_no_target, make_target
from irlint_grammars.edits import TextEdit

_TIR_KEYWORDS = {
    "tvm.compile": "tir_pipeline",
    "tvm.relax.build": "tir_pipeline",
    "tvm.build": "pipeline",
    "tvm.tir.build": "pipeline",
    "tvm.tirx.build": "pipeline",
}


def _build(name: str, call: Call) -> Value:
    given, keyword, evaluator = call.require(0, "mod"), _TIR_KEYWORDS[name], call.site.evaluator
    for kind, each in (("tir", keyword), ("relax", "relax_pipeline")):
        check_pipeline(kind, call.get(None, each), call.site_of(None, each))
    pipeline = as_str(call.get(None, keyword) or Const("default")) if len(call.args) < 3 else None
    own_passes = pipeline not in ("default", "tirx") or "relax_pipeline" in call.keywords
    module = IRModule.holding(given)
    has_relax = module and any(isinstance(each, Callee) for each in module.functions.values())
    is_relax = name == "tvm.relax.build" or (name == "tvm.compile" and bool(has_relax))
    target = make_target(call, 1, takes_dict=own_passes or not is_relax).target
    if call.get(1, "target") is None and has_no_target(call.site):
        target = TARGETS["llvm"]
    for program in module.programs() if module and not own_passes else ():
        evaluator.emit(program.kernel(evaluator.trail, target, is_built=True))
        if pipeline == "default":
            _need_no_lowering(program.function, keyword, call)
    is_plain = call.complete and not own_passes and "params" not in call.keywords
    if isinstance(given, RelaxModule) and is_plain:
        return runtime.BuiltRelax(dict.fromkeys(given.names or (), UNKNOWN))
    call.escape()
    return runtime.built(module) if module and is_plain else UNKNOWN


def _need_no_lowering(function: PrimFunc, keyword: str, call: Call) -> None:
    """Only the pipeline `tirx` turns ids and tiles into code."""
    if (first := function.first_low_level()) is None:
        return

    def edits() -> Iterator[TextEdit]:
        if isinstance(node := call.site.node, ast.Call) and keyword not in call.keywords:
            yield with_argument(call.site.module.source, node, f'{keyword}="tirx"')

    UNUSABLE_PASS.note(
        call.site,
        f'`{function.name}` is a low-level kernel, which needs `{keyword}="tirx"`',
        related=[Related(first.location, "the default pipeline cannot lower this")],
        fixes=offer("Use the pipeline `tirx`", edits),
    )


HANDLERS: dict[str, Callable[[Call], Value]] = {
    name: partial(_build, name) for name in _TIR_KEYWORDS
}
