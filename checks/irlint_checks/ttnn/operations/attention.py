"""Attention, splitting and joining heads, and the caches of keys and values."""

from __future__ import annotations

from dataclasses import replace

from irlint_checks.evaluator.containers import Tuple
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.ttnn.constants import TILE_SIZE
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.memory import Memory
from irlint_checks.ttnn.operations.registry import handles
from irlint_checks.ttnn.operations.results import result, unknown_result
from irlint_checks.ttnn.shapes import ONE, Shape, derived, quotient, volume

PREFILL = "transformer.scaled_dot_product_attention"
DECODE = "transformer.scaled_dot_product_attention_decode"
SPLIT = "transformer.split_query_key_value_and_split_heads"
CREATE_HEADS = "experimental.nlp_create_qkv_heads"
CREATE_HEADS_DECODE = "experimental.nlp_create_qkv_heads_decode"
UPDATE_CACHE = "experimental.paged_update_cache"
ROTARY = "experimental.rotary_embedding"

_BY_HEADS = Memory("L1", "HEIGHT")


@handles(Attention, PREFILL, DECODE)
def _attention(op: Attention) -> Value:
    query = op.tensor("input_tensor_q")
    shape = query.shape if op.flag("output_concat_heads") is False else None
    return replace(result(op, shape, first=query), memory=None)


def head_counts(op: Attention) -> tuple[Value, Value, Value]:
    """The heads of queries, those of keys and of values, and how many the input holds in all."""
    heads = op.get("num_heads") or UNKNOWN
    shared = op.get("num_kv_heads") or heads
    counts = as_ints((heads, shared))
    apart = op.get("input_kv") or op.get("kv_input_tensor") or op.flag("kv_tied") is not False
    total = counts[0] + 2 * counts[1] if counts and not apart else None
    return heads, shared, derived(total, heads, shared)


@handles(Attention, SPLIT, CREATE_HEADS, CREATE_HEADS_DECODE)
def _split_heads(op: Attention) -> Value:
    shape, (heads, shared, total) = op.tensor().shape, head_counts(op)
    shapes: list[Shape | None] = [None] * 3
    if shape and len(shape) == (3 if op.name == SPLIT else 4) and as_int(heads) and as_int(shared):
        size = quotient(shape[-1], total)
        size = UNKNOWN if (as_int(size) or 0) % TILE_SIZE else size
        if op.name == CREATE_HEADS_DECODE:
            batch = UNKNOWN if op.get("slice_size") else shape[2]
            shapes = [(ONE, batch, count, size) for count in (heads, shared, shared)]
        else:
            shapes = [(shape[0], count, shape[-2], size) for count in (heads, shared, shared)]
            turned = op.flag("transpose_key" if op.name == SPLIT else "transpose_k_heads", True)
            if turned is not False:
                shapes[1] = (shape[0], shared, size, shape[-2]) if turned else None
    memory = _BY_HEADS if op.name == CREATE_HEADS_DECODE else None
    return Tuple(replace(result(op, each), memory=memory) for each in shapes)


@handles(Attention, "transformer.concatenate_heads", "experimental.nlp_concat_heads")
def _join_heads(op: Attention) -> Value:
    shape = op.tensor().shape
    if not shape or len(shape) != 4:
        return result(op, None)
    batch, heads, length, size = shape
    width = UNKNOWN if (as_int(size) or 1) % TILE_SIZE else volume((heads, size))
    between = (Const(1),) if op.name.startswith("experimental") else ()
    return result(op, (batch, *between, length, width))


@handles(Attention, ROTARY)
def _rotary(op: Attention) -> Value:
    """The result has the input's padded shape."""
    shape = op.tensor().shape
    if not shape or len(shape) != 4 or op.get("token_index"):
        return result(op, None)
    aligned = not (as_int(shape[2]) or 1) % TILE_SIZE
    return result(op, (*shape[:2], shape[2] if aligned else UNKNOWN, shape[3]))


@handles(Attention, UPDATE_CACHE, "fill_cache")
def _fill(op: Attention) -> Value:
    return unknown_result(op)
