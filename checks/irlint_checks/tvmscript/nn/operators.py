"""The functions of `nn.op`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.evaluator.values.classes import Class, Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript.computes import computed
from irlint_checks.tvmscript.nn.caches import Cache
from irlint_checks.tvmscript.nn.tensors import NnTensor, applied, unwrapped, wrapped
from irlint_checks.tvmscript.primfunc.expressions import Expr
from irlint_checks.tvmscript.refusals import NOT_A_TENSOR
from irlint_checks.tvmscript.relax.calls import CallTir, result_of
from irlint_checks.tvmscript.relax.types import Tensor
from irlint_checks.tvmscript.signatures import bound

Arguments = Mapping[str, Value]
_REDUCTION = "x axis=None keepdims=False"
_WINDOW = "x weight bias=None stride=1 padding=0 dilation=1 groups=1"
_TENSORS = ("x", "a", "b", "x1", "x2", "ary", "data", "indices", "query", "key", "condition")
_NUMBERS = ("shape", "axis", "axes", "dim", "dtype", "indices_or_sections", "chunks", "repeats")
_RENAMED = {
    "permute": ("permute_dims", "x axes"),
    "unsqueeze": ("expand_dims", "x dim"),
    "chunk": ("split", "x chunks dim=0"),
    "empty": ("zeros", "shape dtype='float32'"),
    "scaled_dot_product_attention": (
        "nn.attention",
        "query key value attn_mask=None is_causal=False scale=None",
    ),
    **{name: (f"nn.{name}", "x") for name in ("relu", "relu6", "silu")},
    "gelu": ("nn.gelu", "x approximate=None"),
    "softplus": ("nn.softplus", "x beta=1 threshold=20"),
    "softmax": ("nn.softmax", "x axis=-1"),
    "rms_norm": ("nn.rms_norm", "x weight axes epsilon=0"),
    "pad": ("nn.pad", "x pad mode=None value=0"),
}
"""The operator of Relax behind each, which takes the same arguments in the same order."""
_SAME_NAME = {
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "equal", "not_equal"), "a b"),
    **dict.fromkeys(("less", "less_equal", "greater", "greater_equal"), "a b"),
    **dict.fromkeys(("maximum", "minimum"), "x1 x2"),
    **dict.fromkeys(("exp", "log", "floor", "negative", "sigmoid", "sqrt", "square", "tanh"), "x"),
    **dict.fromkeys(("sum", "max", "min"), _REDUCTION),
    **dict.fromkeys(("reshape", "broadcast_to"), "x shape"),
    **dict.fromkeys(("zeros", "ones"), "shape dtype='float32'"),
    "matmul": "a b out_dtype=None",
    "astype": "x dtype",
    "permute_dims": "x axes=None",
    "squeeze": "x axis=-1",
    "concat": "x dim",
    "split": "ary indices_or_sections axis=0",
    "take": "x indices axis=None",
    "repeat": "x repeats axis=None",
    "triu": "x diagonal=0",
    "cumsum": "data axis=None dtype=None exclusive=None",
    "sort": "x axis=-1 descending=False",
    "argsort": "data axis=-1 descending=False dtype='int32'",
    "topk": "data k=1 axis=-1 ret_type='both' largest=True dtype='int32'",
}


def call_operator(name: str, call: Call) -> Value | None:
    """None for one that has no model."""
    if name not in _OPERATORS:
        return None
    signature, infer = _OPERATORS[name]
    given = bound(signature, call)
    if given is None:
        return call.escape()
    for parameter, value in given.items():
        if problem := _wrong_kind(name, parameter, value):
            NOT_A_TENSOR.note(call.site, f"`{parameter}` of `op.{name}` {problem}")
            return UNKNOWN
    return infer(given, call.site)


def _wrong_kind(name: str, parameter: str, value: Value) -> str | None:
    if name == "concat" and parameter == "x":
        return "must be a list of tensors" if isinstance(value, (NnTensor, Const)) else None
    if parameter in _NUMBERS and isinstance(value, NnTensor):
        return "cannot be a tensor"
    is_other = isinstance(value, (Const, Tuple, List, Expr, Namespace, Cache))
    is_other |= isinstance(value, Instance) and not _may_be_tensor(value)
    return "must be an `nn.Tensor`" if parameter in _TENSORS and is_other else None


def _may_be_tensor(instance: Instance) -> bool:
    bases = (base for base in instance.kind.order if not isinstance(base, Class))
    others = ("Module", "PagedKVCache")
    return any(not (isinstance(base, External) and base.name.endswith(others)) for base in bases)


def operator(name: str, site: Site, *arguments: Value) -> Value:
    return call_operator(name, Call(site, arguments)) or UNKNOWN


def _handed_on(name: str, given: Arguments, site: Site) -> Value:
    return applied(name, site, *given.values())


def _convolution(rank: int, given: Arguments, site: Site) -> Value:
    layout = given.get("data_layout", Const("NCW"))
    options = (given[name] for name in ("x", "weight", "stride", "padding", "dilation", "groups"))
    result = applied(f"nn.conv{rank}d", site, *options, data_layout=layout)
    if given["bias"].is_none() or not (letters := as_str(layout)):
        return result
    spread = Tuple(Const(-1 if letter == "C" else 1) for letter in letters)
    return applied("add", site, result, applied("reshape", site, given["bias"], spread))


def _layer_norm(given: Arguments, site: Site) -> Value:
    stated = given["normalized_shape"]
    if (shape := (stated,) if as_int(stated) else stated.items()) is None:
        return UNKNOWN
    weights = (
        Tensor(shape) if given[name].is_none() else given[name] for name in ("weight", "bias")
    )
    axes = Tuple(map(Const, range(-len(shape), 0)))
    return applied("nn.layer_norm", site, given["x"], *weights, axes)


def _group_norm(given: Arguments, site: Site) -> Value:
    names = ("x", "weight", "bias", "num_groups", "channel_axis", "axes")
    return applied("nn.group_norm", site, *(given[name] for name in names))


def _where(given: Arguments, site: Site) -> Value:
    condition = applied("astype", site, given["condition"], Const("bool"))
    return applied("where", site, condition, given["x1"], given["x2"])


def _full(given: Arguments, site: Site) -> Value:
    return applied("zeros", site, given["shape"], given["dtype"])


def _unchanged(given: Arguments, site: Site) -> Value:
    return wrapped(unwrapped(given["x"], site))


def _listed(value: Value, site: Site) -> list[Value] | None:
    """One tensor or several."""
    items = (value,) if isinstance(value, NnTensor) else value.items()
    return None if items is None else [unwrapped(each, site) for each in items]


def _extern(given: Arguments, site: Site) -> Value:
    return wrapped(result_of(_listed(given["out"], site)))


def _kernel(given: Arguments, site: Site) -> Value:
    """Where scalars go among the tensors differs between releases."""
    inputs = _listed(given["args"], site)
    fact = CallTir(
        trail=site.evaluator.trail,
        call=Call(site),
        callee=given["func"],
        inputs=inputs if all(isinstance(each, Tensor) for each in inputs or ()) else None,
        outputs=_listed(given["out"], site),
        verified=True,
    )
    site.evaluator.emit(fact)
    given["func"].escape(site)
    return _extern(given, site)


def _kernel_in_place(given: Arguments, site: Site) -> Value:
    given["func"].escape(site)
    return _extern(given, site)


def _expression(given: Arguments, site: Site) -> Value:
    arguments = _listed(given["args"], site) if isinstance(given["args"], (Tuple, List)) else None
    call = Call(site, arguments or (), more_args=arguments is None)
    return wrapped(computed(given["tensor_expr_func"], call))


_OPERATORS: dict[str, tuple[str, Callable[[Arguments, Site], Value]]] = {
    **{name: (signature, partial(_handed_on, name)) for name, signature in _SAME_NAME.items()},
    **{name: (signature, partial(_handed_on, op)) for name, (op, signature) in _RENAMED.items()},
    "conv1d": (_WINDOW, partial(_convolution, 1)),
    "conv2d": (f"{_WINDOW} data_layout='NCHW'", partial(_convolution, 2)),
    "conv3d": (f"{_WINDOW} data_layout='NCDHW'", partial(_convolution, 3)),
    "layer_norm": ("x normalized_shape weight=None bias=None eps=0", _layer_norm),
    "group_norm": ("x num_groups weight bias eps=0 channel_axis=1 axes=None", _group_norm),
    "where": ("condition x1 x2", _where),
    "full": ("shape fill_value dtype='float32'", _full),
    "ccl_allreduce": ("x op_type=None in_group=True", _unchanged),
    "ccl_broadcast_from_worker0": ("x", _unchanged),
    "extern": ("name args out", _extern),
    "tensor_ir_op": ("func name_hint args out", _kernel),
    "tensor_ir_inplace_op": ("func name_hint args inplace_indices out", _kernel_in_place),
    "tensor_expr_op": ("tensor_expr_func name_hint args attrs=None", _expression),
}
