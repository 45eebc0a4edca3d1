"""Specs, and the export that runs a module's methods with the arguments that a spec describes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irlint_checks.core.wording import listing, nearest_name
from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.evaluator.values.classes import Class, Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Bound, Function
from irlint_checks.tvmscript.nn.caches import Cache, is_cache
from irlint_checks.tvmscript.nn.modules import lacks, own_names
from irlint_checks.tvmscript.nn.tensors import (
    EXPORTING,
    NnTensor,
    named_size,
    short_name,
    with_sizes,
)
from irlint_checks.tvmscript.primfunc.expressions import spelt_dtype
from irlint_checks.tvmscript.programs import RelaxModule
from irlint_checks.tvmscript.refusals import INVALID_SPEC
from irlint_checks.tvmscript.relax.results import Result
from irlint_checks.tvmscript.relax.types import Tensor

_MODES = ("plain", "packed", "none")


@dataclass(eq=False)
class TensorSpec(Value):
    sizes: Sequence[Value] | None
    dtype: Value


@dataclass(eq=False)
class ObjectSpec(Value):
    kind: Value


def export(module: Value, spec: Value, site: Site, *, is_real: bool) -> Value:
    """An export is not real if irlint makes it up, for a module that has a default spec."""
    if not isinstance(spec, Dict):
        return Call(site, (module, spec)).escape()
    evaluator, state = site.evaluator, site.library("tvm").state
    known = len(evaluator.facts)
    for name, arguments in spec.keywords().items():
        if isinstance(module, Instance) and lacks(module, name):
            nearest = nearest_name(name, own_names(module))
            hint = f"; did you mean `{nearest}`?" if nearest else ""
            message = f"the spec names `{name}`, which `{module.kind.node.name}` lacks{hint}"
            INVALID_SPEC.note(site, message, maybe=not is_real)
        elif isinstance(arguments, Dict) and arguments.entries.complete:
            with evaluator.flow.isolated():
                evaluator.flow.state.write(state, EXPORTING, Const(is_real))
                _run(module.attribute(name, site), arguments.keywords(), site)
    names = spec.keywords() if spec.entries.complete else None
    computes = any(isinstance(each, Result) and each.computes for each in evaluator.facts[known:])
    return RelaxModule(names, computes=computes)


def _run(method: Value, specs: Store, site: Site) -> None:
    """TVM passes those arguments that the spec names, by position."""
    if not (isinstance(method, Bound) and isinstance(function := method.callee, Function)):
        return
    options = specs.get("$")
    for key, mode in options.keywords().items() if isinstance(options, Dict) else ():
        if key in ("param_mode", "effect_mode") and as_str(mode) not in (None, *_MODES):
            message = f"`{key}` is plain, packed or none, not `{as_str(mode)}`"
            INVALID_SPEC.note(getattr(mode, "site", None) or site, message)
    wanted = [each.arg for each in function.parameters[1:]]
    given = [name for name in wanted if name in specs]
    if any(name not in function.defaults for name in wanted[len(given) :]):
        missing = listing(f"`{name}`" for name in wanted if name not in given)
        INVALID_SPEC.note(site, f"the spec of `{function.name}` does not describe {missing}")
        return
    sizes: Store = {}
    call = Call(site, [_argument(name, specs[name], sizes, site) for name in given])
    result = site.evaluator.call(method, call)
    if result.is_none():
        INVALID_SPEC.note(site, f"`{function.name}` returns nothing, so it cannot be exported")
    elif type(result) is Dict:
        INVALID_SPEC.note(site, f"`{function.name}` returns a dict, but only a tuple is exported")
    site.evaluator.emit(Result.of(function.site, result, function))


def _argument(name: str, spec: Value, sizes: Store, site: Site) -> Value:
    """Within one method, sizes of one name are the same size."""
    if isinstance(spec, TensorSpec):
        for size in spec.sizes or ():
            if size.is_none() or (as_int(size) or 0) < 0:
                message = f"`{name}` has a size that is not given: name a dynamic one by a string"
                INVALID_SPEC.note(getattr(size, "site", None) or site, message, size)
                return UNKNOWN
        shape = with_sizes(spec.sizes, sizes, site)
        return NnTensor(Tensor(shape, spelt_dtype(spec.dtype)))
    if isinstance(spec, ObjectSpec) and isinstance(spec.kind, Class):
        return Instance(spec.kind)
    if isinstance(spec, ObjectSpec) and isinstance(spec.kind, External):
        return Cache() if is_cache(short_name(spec.kind.name)) else UNKNOWN
    if isinstance(spec, (Tuple, List)) and (items := spec.items()) is not None:
        parts = [_argument(f"{name}_{i}", each, sizes, site) for i, each in enumerate(items)]
        return Tuple(parts) if isinstance(spec, Tuple) else List(parts)
    if isinstance(spec, External) and spec.name == "builtins.int":
        return sizes.setdefault(name, named_size(name, site))
    return UNKNOWN


portable("tvm.nn.spec.Tensor", TensorSpec, lambda spec: (spec.sizes, spec.dtype))
portable("tvm.nn.spec.Object", ObjectSpec, lambda spec: (spec.kind,))
