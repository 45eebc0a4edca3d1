"""Attention, splitting and joining heads, and the caches of keys and values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from irlint_checks.core.finding import Severity
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.tensors.shapes import (
    ONE,
    Shape,
    Sizes,
    derived,
    differ,
    quotient,
    resized,
    volume,
)
from irlint_checks.ttnn.explain import per_chip, refuse, sized
from irlint_checks.ttnn.facts import Attention
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import (
    in_place,
    joint_spread,
    memory_of,
    result,
    unknown_result,
)
from irlint_checks.ttnn.values.constants import TILE_SIZE, padded
from irlint_checks.ttnn.values.memory import DRAM, Memory
from irlint_checks.ttnn.values.shapes import in_tiles
from irlint_checks.ttnn.values.unpacking import Results

PREFILL = "transformer.scaled_dot_product_attention"
DECODE = "transformer.scaled_dot_product_attention_decode"
PAGED_DECODE = "transformer.paged_scaled_dot_product_attention_decode"
SPLIT = "transformer.split_query_key_value_and_split_heads"
CREATE_HEADS = "experimental.nlp_create_qkv_heads"
CREATE_HEADS_DECODE = "experimental.nlp_create_qkv_heads_decode"
UPDATE_CACHE = "experimental.paged_update_cache"
FILL_PAGES = "experimental.paged_fill_cache"
FILLS = ("fill_cache", "kv_cache.fill_cache_for_user_")
UPDATES = ("update_cache", "kv_cache.update_cache_for_token_")
JOIN_HEADS_DECODE = "experimental.nlp_concat_heads_decode"
ROTARY = "experimental.rotary_embedding"
ROTARY_LLAMA = "experimental.rotary_embedding_llama"
MASKED_SOFTMAX = (
    "transformer.attention_softmax",
    "transformer.attention_softmax_",
    "scale_mask_softmax_in_place",
)

_HEAD_SPLIT = "ttnn/head-split"
_SMALL_BATCH = "with a batch of at most 32"
_BY_HEADS, _BY_WIDTH = Memory("L1", "HEIGHT"), Memory("L1", "WIDTH")


@handles(Attention, PREFILL, DECODE, PAGED_DECODE)
def _attention(op: Attention) -> Value:
    query = op.tensor("input_tensor_q")
    shape = query.shape if op.flag("output_concat_heads") is False else None
    if shape and len(shape) == 4 and op.name != PREFILL:
        # The batch is the page table's, or the shared cache's.
        rows = (op.tensor("page_table_tensor").sizes or [None])[0]
        kept = rows == as_int(shape[1]) if op.name == PAGED_DECODE else not op.get("share_cache")
        shape = shape if kept else resized(shape, 1, UNKNOWN)
    return replace(result(op, shape, first=query), memory=memory_of(op, DRAM))


@handles(Attention, *MASKED_SOFTMAX, "softmax_in_place")
def _softmax(op: Attention) -> Value:
    return in_place(op) if op.name.endswith(("_", "in_place")) else result(op, op.tensor().shape)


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
    if (sizes := op.tensor().sizes) and _has_form(op, sizes):
        _check_width(op, sizes[-1])
    if shape and len(shape) == (3 if op.name == SPLIT else 4) and as_int(heads) and as_int(shared):
        apart = op.tensor("input_kv", "kv_input_tensor").shape
        size = quotient(shape[-1], heads if apart else total)
        size = UNKNOWN if (as_int(size) or 0) % TILE_SIZE else size
        if op.name == CREATE_HEADS_DECODE:
            batch = UNKNOWN if op.get("slice_size") else shape[2]
            shapes = [(ONE, batch, count, size) for count in (heads, shared, shared)]
        else:
            shapes = [(shape[0], count, shape[-2], size) for count in (heads, shared, shared)]
            turned = op.flag("transpose_key" if op.name == SPLIT else "transpose_k_heads", True)
            if turned is not False:
                shapes[1] = (shape[0], shared, size, shape[-2]) if turned else None
    parts = [result(op, each) for each in shapes]
    if op.name == CREATE_HEADS_DECODE:
        parts = [replace(part, memory=_BY_HEADS) for part in parts]
    return Results(op.title, parts)


def _has_form(op: Attention, sizes: Sizes) -> bool:
    if op.name == SPLIT:
        return _needs(op, "[batch, length, width]", len(sizes) != 3)
    if op.name == CREATE_HEADS:
        return _needs(op, "[batch, 1, length, width]", _misfits(sizes, ones=(1,)))
    return _needs(op, f"[1, 1, batch, width] {_SMALL_BATCH}", _misfits(sizes, (0, 1), batch=2))


def _misfits(sizes: Sizes, ones: Sequence[int] = (), batch: int | None = None) -> bool:
    """Whether a shape lacks 4 dims, of which some must be 1, and one a batch of one tile."""
    if len(sizes) != 4:
        return len(sizes) < 4
    too_large = batch is not None and (sizes[batch] or 0) > TILE_SIZE
    return too_large or any(differ(sizes[dim], 1) for dim in ones)


def _needs(op: Attention, form: str, misfits: bool) -> bool:
    if misfits:
        refuse(_HEAD_SPLIT, op, f"{op.title} needs {form}, not {sized(op.tensor())}")
    return not misfits


def _check_width(op: Attention, width: int | None) -> None:
    heads, shared, total = head_counts(op)
    count = as_int(total)
    if width and count and as_int(heads) and as_int(shared) and width % (count * TILE_SIZE):
        # These go on with padded heads, or with a remainder left over.
        passes = (op.name == CREATE_HEADS and not padded(width) % count) or (
            op.name == SPLIT and (op.get("num_kv_heads") or not padded(width) // count % TILE_SIZE)
        )
        message = (
            f"a width of {width}{per_chip(op.tensor())} does not give "
            f"{as_int(heads)} + 2 x {as_int(shared)} heads a multiple of 32 each"
        )
        refuse(
            _HEAD_SPLIT, op, message, heads, shared, severity=Severity.WARNING if passes else None
        )


@handles(Attention, "transformer.concatenate_heads", "experimental.nlp_concat_heads")
def _join_heads(op: Attention) -> Value:
    shape, sizes = op.tensor().shape, op.tensor().sizes
    fits = sizes and _needs(op, "[batch, heads, length, size]", _misfits(sizes))
    if sizes and fits and op.name.startswith("transformer") and (sizes[-1] or 0) % TILE_SIZE:
        refuse(_HEAD_SPLIT, op, f"the head size of {sized(op.tensor())} is not a multiple of 32")
    if not shape or len(shape) != 4:
        return result(op, None)
    batch, heads, length, size = shape
    width = UNKNOWN if (as_int(size) or 1) % TILE_SIZE else volume((heads, size))
    between = (Const(1),) if op.name.startswith("experimental") else ()
    return result(op, (batch, *between, length, width))


@handles(Attention, JOIN_HEADS_DECODE)
def _join_decoded_heads(op: Attention) -> Value:
    """The batch is padded to a tile."""
    tensor, joined = op.tensor(), None
    shape, sizes, shard = tensor.shape, tensor.sizes, tensor.memory and tensor.memory.shard
    form = f"[1, batch, heads, size] {_SMALL_BATCH}"
    fits = sizes and _needs(op, form, _misfits(sizes, ones=(0,), batch=1))
    if sizes and fits and shard and shard.cores:
        cores = as_int(shard.cores.count)
        if differ(cores, sizes[1]):
            message = f"{op.title} needs a core for each of {sizes[1]} items, but has {cores} cores"
            refuse(_HEAD_SPLIT, op, message, shard.cores.count)
    if shape and len(shape) == 4 and as_int(shape[1]) in range(1, TILE_SIZE + 1):
        width = volume((op.get("num_heads") or UNKNOWN, shape[3]))
        joined = (shape[0], ONE, Const(TILE_SIZE), width)
    return replace(result(op, joined), memory=_BY_WIDTH)


@handles(Attention, ROTARY_LLAMA)
def _rotary_llama(op: Attention) -> Value:
    tensor = op.tensor()
    made = result(op, tensor.shape, spread=joint_spread(op))
    return made if op.get("memory_config") else replace(made, memory=tensor.memory)


@handles(Attention, ROTARY)
def _rotary(op: Attention) -> Value:
    """The result has the input's padded shape."""
    shape = op.tensor().shape
    if not shape or len(shape) != 4:
        return result(op, None)
    made = result(op, in_tiles(shape))
    memory = op.tensor().memory
    by_heads = memory and memory.strategy == "HEIGHT" and not op.get("memory_config")
    return replace(made, memory=_BY_HEADS) if by_heads else made


@handles(Attention, UPDATE_CACHE, FILL_PAGES, *FILLS, *UPDATES)
def _fill(op: Attention) -> Value:
    return unknown_result(op)
