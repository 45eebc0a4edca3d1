"""The front end's own layers: what their constructors keep, and what they do with an input."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.tvmscript.nn.operators import Arguments, operator
from irlint_checks.tvmscript.nn.tensors import Parameter
from irlint_checks.tvmscript.relax.types import combined
from irlint_checks.tvmscript.signatures import bound

Held = Callable[[str], Value]
"""Gives a layer's attribute."""
_WINDOW = (
    "in_channels out_channels kernel_size stride=1 padding=0 dilation=1 groups=1 bias=True "
    "dtype=None"
)


class Kind(NamedTuple):
    signature: str
    parameters: Callable[[Arguments, Site], Arguments]
    forward: Callable[[Held, Value, Site], Value]

    def attributes(self, call: Call) -> Arguments | None:
        if (given := bound(self.signature, call)) is None:
            return None
        kept = {name: value for name, value in given.items() if name != "dtype"}
        return {**kept, **self.parameters(given, call.site)}


def _vector(wanted: Value, size: Value, dtype: Value, site: Site) -> Value:
    truth = wanted.truth()
    return UNKNOWN if truth is None else Parameter((size,), dtype, site) if truth else NONE


def _with_bias(result: Value, held: Held, site: Site) -> Value:
    return result if held("bias").is_none() else operator("add", site, result, held("bias"))


def _linear(given: Arguments, site: Site) -> Arguments:
    outputs, dtype = given["out_features"], given["dtype"]
    own = dtype if given["out_dtype"].is_none() else given["out_dtype"]
    return {
        "weight": Parameter((outputs, given["in_features"]), dtype, site),
        "bias": _vector(given["bias"], outputs, own, site),
    }


def _multiply(held: Held, x: Value, site: Site) -> Value:
    weight = operator("permute_dims", site, held("weight"))
    return _with_bias(operator("matmul", site, x, weight, held("out_dtype")), held, site)


def _norm(size: str, weighted: str | None, biased: str, given: Arguments, site: Site) -> Arguments:
    wanted = {"weight": given[weighted] if weighted else Const(True), "bias": given[biased]}
    return {name: _vector(each, given[size], given["dtype"], site) for name, each in wanted.items()}


def _rms_norm(held: Held, x: Value, site: Site) -> Value:
    return _with_bias(operator("rms_norm", site, x, held("weight"), held("axes")), held, site)


def _embedding(given: Arguments, site: Site) -> Arguments:
    return {"weight": Parameter((given["num"], given["dim"]), given["dtype"], site)}


def _look_up(held: Held, x: Value, site: Site) -> Value:
    return operator("take", site, held("weight"), x, Const(0))


def _filters(rank: int, given: Arguments, site: Site) -> Arguments:
    size, outputs = given["kernel_size"], given["out_channels"]
    window = [size] * rank if as_int(size) else size.items()
    shape = window and [outputs, combined("//", given["in_channels"], given["groups"]), *window]
    return {
        "weight": Parameter(shape, given["dtype"], site),
        "bias": _vector(given["bias"], outputs, given["dtype"], site),
    }


def _through(name: str, attributes: str, held: Held, x: Value, site: Site) -> Value:
    return operator(name, site, x, *map(held, attributes.split()))


def _activation(name: str) -> Kind:
    return Kind("", lambda given, site: {}, partial(_through, name, ""))


_SLIDING = "weight bias stride padding dilation groups"
LAYERS = {
    "Linear": Kind(
        "in_features out_features bias=True dtype=None out_dtype=None", _linear, _multiply
    ),
    "RMSNorm": Kind(
        "hidden_size axes epsilon=1e-5 bias=True dtype=None",
        partial(_norm, "hidden_size", None, "bias"),
        _rms_norm,
    ),
    "LayerNorm": Kind(
        "normalized_shape eps=1e-5 elementwise_affine=True dtype=None",
        partial(_norm, "normalized_shape", "elementwise_affine", "elementwise_affine"),
        partial(_through, "layer_norm", "normalized_shape weight bias"),
    ),
    "GroupNorm": Kind(
        "num_groups num_channels eps=1e-5 affine=True dtype=None",
        partial(_norm, "num_channels", "affine", "affine"),
        partial(_through, "group_norm", "num_groups weight bias"),
    ),
    "Embedding": Kind("num dim dtype=None", _embedding, _look_up),
    "Conv1D": Kind(_WINDOW, partial(_filters, 1), partial(_through, "conv1d", _SLIDING)),
    "Conv2D": Kind(
        f"{_WINDOW} data_layout='NCHW'",
        partial(_filters, 2),
        partial(_through, "conv2d", f"{_SLIDING} data_layout"),
    ),
    "Identity": Kind("", lambda given, site: {}, lambda held, x, site: x),
    **{name: _activation(name.lower()) for name in ("GELU", "ReLU", "SiLU")},
}
