"""An operand is in a kind of memory that the operation does not take.

## What it finds
- Prefill attention needs interleaved operands, and a mask in DRAM.
- Decode attention needs queries in DRAM or height-sharded, the cache in DRAM, and with several key
  heads an interleaved result.
- `rotary_embedding_llama` needs height-sharded operands in decode mode, else an interleaved input.
- `rotary_embedding` takes no width-sharded input. `reshape` gives one from height-sharded heads
  that fit one row of tiles, as with a single key head on each chip.
- `nlp_create_qkv_heads_decode` takes no height- or block-sharded input.
- `nlp_concat_heads_decode` and `reshard` need a sharded input.
- `paged_update_cache` takes no width-sharded input, and no positions that are interleaved in L1.
- `layer_norm` and `rms_norm` take no height sharding. A sharded input needs a sharded residual and
  result.
- `matmul` and `linear` need an interleaved first operand if there is an `activation`.
- `concat` needs all operands sharded if the first is.
- `interleaved_to_sharded` needs an interleaved input, and `embedding` an interleaved table.

## What the toolchain says
```text
RuntimeError: Q tensor buffer type must be DRAM when not sharded but got BufferType::L1
RuntimeError: Input tensor must be sharded
```

## Example
```python
out = ttnn.transformer.scaled_dot_product_attention_decode(q, keys, values, cur_pos_tensor=pos)
ttnn.experimental.nlp_concat_heads_decode(out, num_heads=8)
```

## Fix
Move the operand with `to_memory_config`. Where DRAM will do, that is offered, and is unsafe.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Value, as_str
from irlint_checks.python.edits import wrapped
from irlint_checks.ttnn.edits import spelling
from irlint_checks.ttnn.explain import fault, named
from irlint_checks.ttnn.facts import Operand, Operation
from irlint_checks.ttnn.operators import attention
from irlint_checks.ttnn.values.memory import ANY, Memory
from irlint_checks.ttnn.values.tensor import DEVICE

_INTERLEAVED = ("DRAM", "L1", "INTERLEAVED")
_SHARDED = ("HEIGHT", "WIDTH", "BLOCK", ANY)
_WORDS = {
    "DRAM": "interleaved in DRAM", "L1": "interleaved in L1", "INTERLEAVED": "interleaved",
    "HEIGHT": "height-sharded", "WIDTH": "width-sharded", "BLOCK": "block-sharded", ANY: "sharded",
}  # fmt: skip

Need = tuple[tuple[str, ...], str]
"""The states that are refused, and what is wanted."""

_UNSHARDED: Need = (_SHARDED, "interleaved")
_ON_CORES: Need = (_INTERLEAVED, "sharded")
_BY_HEIGHT: Need = ((*_INTERLEAVED, "WIDTH", "BLOCK"), "height-sharded")
_IN_DRAM: Need = (("L1",), "in DRAM")
_DECODE: dict[str, Need] = {
    "input_tensor_q": (("L1", "WIDTH", "BLOCK"), "in DRAM or height-sharded"),
    "input_tensor_k": _IN_DRAM,
    "input_tensor_v": _IN_DRAM,
}
_NEEDS: dict[str, dict[str, Need]] = {
    attention.PREFILL: {
        **{f"input_tensor_{name}": _UNSHARDED for name in "qkv"},
        "attn_mask": _IN_DRAM,
    },
    attention.DECODE: _DECODE,
    attention.PAGED_DECODE: _DECODE,
    attention.CREATE_HEADS_DECODE: {
        "input_tensor": (("HEIGHT", "BLOCK"), "interleaved or width-sharded")
    },
    attention.JOIN_HEADS_DECODE: {"input_tensor": _ON_CORES},
    attention.UPDATE_CACHE: {
        "input_tensor": (("WIDTH",), "height-sharded"),
        "update_idxs_tensor": _IN_DRAM,
    },
    attention.ROTARY: {"input_tensor": (("WIDTH",), "interleaved or height-sharded")},
    "embedding": {"weight": _UNSHARDED},
    "interleaved_to_sharded": {"input_tensor": _UNSHARDED},
    "reshard": {"input_tensor": _ON_CORES},
}


@rule("ttnn/operand-memory", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    needs = _NEEDS.get(op.name) or _needs(op)
    for operand in op.operands if needs else ():
        refused, wanted = needs.get(operand.parameter, ((), ""))
        if (
            operand.tensor.place.name == DEVICE
            and (state := _state(operand.tensor.memory)) in refused
        ):
            message = f"{op.title} needs {named(operand)} {wanted}, but it is {_WORDS[state]}"
            yield fault(op, message, at=operand.site, fixes=partial(_moved, operand, refused))
            return
    if problem := _result(op, _state(op.get("memory_config"))):
        yield fault(op, f"{op.title} {problem}", at=op.where("memory_config"))


def _needs(op: Operation) -> dict[str, Need]:
    """Those that depend on the other arguments."""
    match op.name:
        case attention.ROTARY_LLAMA if (decodes := op.flag("is_decode_mode")) is not None:
            names = ("input_tensor", "cos_cache", "sin_cache", "trans_mat")
            return dict.fromkeys(names, _BY_HEIGHT) if decodes else {"input_tensor": _UNSHARDED}
        case "layer_norm" | "rms_norm" if _state(op.tensor("input_tensor").memory) in _SHARDED:
            return {
                "input_tensor": (("HEIGHT",), "interleaved, or width- or block-sharded"),
                "residual_input_tensor": _ON_CORES,
            }
        case "matmul" | "linear" if as_str(op.get("activation")):
            return {"input_tensor_a": (_SHARDED, "interleaved for an `activation`")}
        case "concat" if op.operands and _state(op.operands[0].tensor.memory) in _SHARDED:
            return {"tensors": (_INTERLEAVED, "sharded like the first")}
    return {}


def _result(op: Operation, state: str) -> str | None:
    if op.name in ("layer_norm", "rms_norm") and state in _INTERLEAVED:
        sharded = _state(op.tensor("input_tensor").memory) in _SHARDED
        return "of a sharded input needs a sharded result" if sharded else None
    if op.name in (attention.DECODE, attention.PAGED_DECODE) and state in _SHARDED:
        keys = op.tensor("input_tensor_k").sizes or ()
        grouped = len(keys) == 4 and (keys[1] or 0) > 1
        return f"cannot shard its result with {keys[1]} key heads" if grouped else None
    return None


def _state(memory: Value | None) -> str:
    return memory.strategy or memory.buffer or "INTERLEAVED" if isinstance(memory, Memory) else ""


def _moved(operand: Operand, refused: tuple[str, ...]) -> Iterator[Fix]:
    if "DRAM" not in refused:
        (move, imports), (dram, _) = (
            spelling(operand.site, name) for name in ("to_memory_config", "DRAM_MEMORY_CONFIG")
        )
        yield Fix(
            "Move it to DRAM", False, (*imports, *wrapped(operand.site, f"{move}(", f", {dram})"))
        )
