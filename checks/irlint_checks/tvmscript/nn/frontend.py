"""What the names under `relax.frontend.nn` mean."""

from __future__ import annotations

import ast
from functools import partial

from irlint_checks.core.wording import nearest_name
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Value
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.tvmscript.nn import modules
from irlint_checks.tvmscript.nn.caches import METHODS, Cache, is_cache
from irlint_checks.tvmscript.nn.export import ObjectSpec, TensorSpec, export
from irlint_checks.tvmscript.nn.layers import LAYERS
from irlint_checks.tvmscript.nn.operators import call_operator
from irlint_checks.tvmscript.nn.tensors import (
    NnTensor,
    Parameter,
    is_exporting,
    short_name,
    with_sizes,
)
from irlint_checks.tvmscript.primfunc.expressions import dtype_argument
from irlint_checks.tvmscript.refusals import INVALID_SPEC, UNDEFINED_NAME
from irlint_checks.tvmscript.relax.results import noted
from irlint_checks.tvmscript.relax.types import Tensor
from irlint_checks.tvmscript.usage import method


def call_front_end(name: str, call: Call) -> Value | None:
    """None for a name outside the front end."""
    short = short_name(name)
    return noted(call.site, _call(short, call) or call.escape()) if short else None


def inherited(base: str, instance: Value, name: str, site: Site) -> Value | None:
    short = short_name(base)
    if is_cache(short) and name in METHODS:
        return Cache().attribute(name, site)
    if short != "Module" and short not in LAYERS:
        return None
    if found := modules.method(instance, LAYERS.get(short), name):
        return found
    match name:
        case "__init__":
            return Native(lambda call: NONE)
        case "__call__":
            forward = instance.attribute("forward", site)
            return Native(lambda call: noted(call.site, forward.call(call)))
        case "export_tvm" | "jit":
            return method(
                "tvm.relax.frontend.nn.Module", name, site, partial(_export, instance, name)
            )
    is_read = isinstance(site.node, ast.Attribute) and site.node.attr == name
    if is_read and is_exporting(site) and modules.lacks(instance, name):
        assert isinstance(instance, Instance)
        nearest = nearest_name(name, modules.own_names(instance))
        hint = f"; did you mean `{nearest}`?" if nearest else ""
        UNDEFINED_NAME.note(site, f"`{instance.kind.node.name}` has no `{name}`{hint}")
    return None


def explore(instance: Value, site: Site) -> None:
    """A module's default spec says how it is meant to be exported."""
    if not isinstance(instance, Instance) or "Module" not in modules.outside_bases(instance):
        return
    if "get_default_spec" in modules.own_names(instance):
        spec = instance.attribute("get_default_spec", site).call(Call(site))
        export(instance, spec, site, is_real=False)


def _call(short: str, call: Call) -> Value | None:
    site = call.site
    match short:
        case "Parameter":
            return Parameter(call.require(0, "shape").items(), call.get(1, "dtype") or NONE, site)
        case "Tensor.placeholder":
            shape = with_sizes(call.require(0, "shape").items(), {}, site)
            return NnTensor(Tensor(shape, dtype_argument(call, 1, "dtype")))
        case "Tensor.from_scalar":
            return NnTensor(Tensor((), dtype_argument(call, 1, "dtype")))
        case "spec.Tensor":
            dtype_argument(call, 1, "dtype")
            return TensorSpec(call.require(0, "shape").items(), call.require(1, "dtype"))
        case "spec.Object":
            return ObjectSpec(call.require(0, "object_type"))
        case "spec.ModuleSpec.from_raw":
            if isinstance(call.get(1, "module"), Dict):
                INVALID_SPEC.note(site, "`from_raw` takes the spec, and then the module")
                return UNKNOWN
            return call.require(0, "spec")
        case "ModuleList":
            return modules.ModuleList(call.require(0, "modules"))
        case "set_default_dtype":
            state = site.library("tvm").state
            site.evaluator.flow.state.write(state, "default dtype", call.require(0, "dtype"))
            return NONE
    if kind := LAYERS.get(short):
        return modules.construct(modules.Layer(kind), kind, call)
    return call_operator(short, call)


def _export(module: Value, name: str, call: Call) -> Value:
    exported = export(module, call.require(0, "spec"), call.site, is_real=True)
    is_pair = name == "export_tvm" and call.get(2, "allow_extern") is None
    return Tuple((exported, List(None))) if is_pair else UNKNOWN
