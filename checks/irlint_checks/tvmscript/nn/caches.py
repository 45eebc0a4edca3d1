"""The paged cache of keys and values that TVM gives language models."""

from __future__ import annotations

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tvmscript.nn.tensors import NnTensor, with_sizes
from irlint_checks.tvmscript.refusals import NOT_A_TENSOR, TENSOR_SHAPE
from irlint_checks.tvmscript.relax.results import noted
from irlint_checks.tvmscript.relax.types import Tensor, written
from irlint_checks.tvmscript.usage import method

_CLASS = "tvm.relax.frontend.nn.llm.kv_cache.PagedKVCache"


class Cache(Value):
    def attribute(self, name: str, site: Site) -> Value:
        if name not in METHODS:
            return UNKNOWN
        return method(_CLASS, name, site, lambda call: noted(call.site, METHODS[name](call)))


def is_cache(name: str) -> bool:
    return name.startswith("llm.") and name.endswith("PagedKVCache")


def _positions(call: Call) -> Value:
    return NnTensor(Tensor(with_sizes([call.require(0, "total_length")], {}, call.site), INT32))


def _attention(call: Call) -> Value:
    fused, heads, site = call.require(1, "qkv"), call.require(2, "num_qo_heads"), call.site
    if isinstance(call.get(0, "layer_id"), NnTensor) or isinstance(heads, NnTensor):
        NOT_A_TENSOR.note(site, "the cache takes the layer, the tensor and the number of heads")
    if not isinstance(fused, NnTensor) or (shape := fused.kind.shape) is None:
        return UNKNOWN
    if len(shape) != 4:
        needs = "the cache takes (batch, length, heads, head size)"
        TENSOR_SHAPE.note(site, f"{needs}, and gets {written(shape)}", *shape)
        return UNKNOWN
    return NnTensor(Tensor(with_sizes([*shape[:2], heads, shape[3]], {}, site), fused.kind.dtype))


METHODS = {"get_query_positions": _positions, "attention_with_fused_qkv": _attention}
