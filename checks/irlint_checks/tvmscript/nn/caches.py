"""The paged cache of keys and values that TVM gives language models."""

from __future__ import annotations

from functools import partial

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tvmscript.nn.tensors import NnTensor, with_sizes
from irlint_checks.tvmscript.refusals import TENSOR_SHAPE
from irlint_checks.tvmscript.relax.results import noted
from irlint_checks.tvmscript.relax.types import Tensor, written
from irlint_checks.tvmscript.signatures import bound


class Cache(Value):
    def attribute(self, name: str, site: Site) -> Value:
        return Native(partial(_apply, name))


def is_cache(name: str) -> bool:
    return name.startswith("llm.") and name.endswith("PagedKVCache")


def _apply(name: str, call: Call) -> Value:
    site = call.site
    if name == "get_query_positions" and (given := bound("total_length", call)):
        return noted(site, NnTensor(Tensor(with_sizes([given["total_length"]], {}, site), INT32)))
    if name == "attention_with_fused_qkv":
        return noted(
            site, _attention(call.require(1, "qkv"), call.require(2, "num_qo_heads"), site)
        )
    return noted(site, UNKNOWN)


def _attention(fused: Value, heads: Value, site: Site) -> Value:
    if not isinstance(fused, NnTensor) or (shape := fused.kind.shape) is None:
        return UNKNOWN
    if len(shape) != 4:
        needs = "the cache takes (batch, length, heads, head size)"
        TENSOR_SHAPE.note(site, f"{needs}, and gets {written(shape)}", *shape)
        return UNKNOWN
    return NnTensor(Tensor(with_sizes([*shape[:2], heads, shape[3]], {}, site), fused.kind.dtype))
