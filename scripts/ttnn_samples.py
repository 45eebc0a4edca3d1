"""Valid calls of ttnn's operations, which `ttnn_operands.py` spoils one operand at a time."""

from typing import NamedTuple


class T(NamedTuple):
    """Stands for a tensor."""

    shape: tuple
    dtype: str = "BFLOAT16"
    layout: str = "TILE"
    place: str = "device"
    """Or `host`, or `sharded` for one tile row on each of 8 cores."""


def rows(shape, dtype="BFLOAT16"):
    return T(shape, dtype, "ROW_MAJOR")


def call(*args, **keywords):
    return {**dict(enumerate(args)), **keywords}


UNARY = (
    "abs ceil clone cos elu erf exp exp2 expm1 floor gelu hardsigmoid hardswish hardtanh identity "
    "isfinite isinf isnan log log1p log2 log_sigmoid logical_not mish neg reciprocal relu relu6 "
    "round rsqrt sigmoid sign silu sin softplus sqrt square swish tan tanh tril triu "
    "atan cosh eqz gez gtz lez log10 ltz nez selu sinh softsign trunc"
)
WITH_SCALARS = {"leaky_relu": (0.1,), "clamp": (0.0, 1.0), "clip": (0.0, 1.0), "pow": (2,)}
BINARY = (
    "add add_ bitwise_and bitwise_or div divide eq ge gt le logical_and logical_or lt maximum "
    "minimum mul mul_ multiply multiply_ ne rsub squared_difference sub sub_ subtract subtract_"
)

BIG, SMALL = T((1, 2, 32, 64)), T((5, 40))
BOTH = (BIG, SMALL)
HEADS, CACHE = T((1, 4, 64, 64)), T((8, 2, 128, 64))
POSITIONS, PAGES = rows((8,), "INT32"), rows((8, 1), "INT32")
NEW_KEYS = T((1, 8, 32, 64), place="sharded")
MASK, CHANNELS = T((1, 1, 1, 64)), T((1, 2, 1, 1))
FLOATS = ("BFLOAT16", "BFLOAT8_B", "FLOAT32")
POOL = {
    "batch_size": 1, "input_h": 8, "input_w": 8, "channels": 32,
    "kernel_size": [2, 2], "stride": [2, 2], "padding": [0, 0],
}  # fmt: skip


def _binary(name):
    left, right = (
        each._replace(dtype="INT32" if "bitwise" in name else "BFLOAT16") for each in BOTH
    )
    return [call(left, left), call(right, right), call(left, 2)]


def _reductions(tensor):
    return [call(tensor, dim=-1), call(tensor, dim=0), call(SMALL, dim=1), call(tensor)]


ELEMENTWISE = {
    **{name: [call(each) for each in BOTH] for name in UNARY.split()},
    **{name: [call(each, *more) for each in BOTH] for name, more in WITH_SCALARS.items()},
    **{name: _binary(name) for name in BINARY.split()},
    "where": [call(BIG, BIG, BIG), call(SMALL, SMALL, SMALL), call(BIG, 1.0, 0.0)],
    **{
        name: [call(each, each, each) for each in BOTH]
        for name in ("addcdiv", "addcmul", "lerp", "mac")
    },
}
OTHERS = {
    "matmul": [call(BIG, T((64, 32))), call(SMALL, T((40, 7))), call(HEADS, HEADS)],
    "linear": [call(BIG, T((64, 32)), bias=T((1, 32))), call(SMALL, T((40, 7)), bias=T((7,)))],
    "embedding": [
        call(rows((2, 32), "UINT32"), rows((100, 64))),
        call(rows((1, 5), "UINT32"), T((64, 32))),
    ],
    **{
        name: _reductions(T((2, 2, 32, 64))) for name in ("sum", "mean", "max", "min", "var", "std")
    },
    "argmax": [call(rows((1, 1, 32, 64)), dim=-1), call(rows((5, 40)), dim=1), call(rows((5, 8)))],
    "topk": [call(T((1, 1, 32, 64)), 32), call(T((5, 128)), 4)],
    "cumsum": [call(BIG, 1), call(SMALL, -1)],
    "softmax": [call(BIG, -1), call(SMALL, -1), call(BIG, 1)],
    **{
        name: [call(BIG), call(BIG, weight=T((64,)), bias=T((64,))), call(SMALL, weight=T((40,)))]
        for name in ("layer_norm", "rms_norm")
    },
    "permute": [call(BIG, (0, 2, 1, 3)), call(SMALL, (1, 0)), call(BIG, (1, 0, 2, 3))],
    "transpose": [call(BIG, 1, 2), call(SMALL, 0, 1), call(BIG, 0, 1)],
    "concat": [call([BIG, BIG], 1), call([SMALL, SMALL], 0), call([BIG, BIG], -1)],
    "repeat": [call(BIG, [2, 1, 1, 1]), call(SMALL, [1, 2]), call(BIG, [1, 1, 2, 1])],
    "repeat_interleave": [call(BIG, 2, 1), call(SMALL, 2, 0), call(BIG, 2, 3)],
    "expand": [call(BIG, [2, 2, 32, 64]), call(T((1, 40)), [5, 40])],
    "reshape": [call(BIG, (64, 64)), call(SMALL, (10, 20)), call(BIG, (128, 32))],
    "view": [call(BIG, (64, 64)), call(SMALL, (1, 5, 40))],
    "slice": [call(BIG, (0, 0, 0, 0), (1, 1, 32, 32)), call(SMALL, (1, 3), (4, 30))],
    "pad": [call(BIG, [(0, 0), (0, 0), (0, 32), (0, 0)], 0), call(SMALL, [(0, 2), (0, 2)], 0)],
    "split": [call(BIG, 32, 3), call(SMALL, 10, 1)],
    "chunk": [call(BIG, 2, 3), call(SMALL, 4, 1)],
    "tilize": [call(rows((1, 2, 32, 64))), call(rows((64, 32)))],
    "untilize": [call(BIG), call(SMALL)],
    "max_pool2d": [call(rows((1, 1, 64, 32)), dilation=[1, 1], **POOL)],
    "avg_pool2d": [call(rows((1, 1, 64, 32)), **POOL)],
    "global_avg_pool2d": [call(T((2, 8, 8, 32))), call(T((1, 1, 64, 64)))],
    "upsample": [call(rows((1, 32, 32, 32)), 2)],
    "fill_cache": [call(CACHE, T((1, 2, 64, 64)), 0)],
    "transformer.scaled_dot_product_attention": [
        call(HEADS, HEADS, HEADS),
        call(HEADS, HEADS, HEADS, attn_mask=T((1, 1, 64, 64)), is_causal=False),
    ],
    "transformer.scaled_dot_product_attention_decode": [
        call(T((1, 8, 4, 64)), CACHE, CACHE, cur_pos_tensor=POSITIONS)
    ],
    "transformer.split_query_key_value_and_split_heads": [call(T((2, 64, 384)), num_heads=2)],
    "transformer.concatenate_heads": [call(HEADS)],
    "experimental.nlp_create_qkv_heads": [call(T((2, 1, 64, 384)), num_heads=4, num_kv_heads=1)],
    "experimental.nlp_create_qkv_heads_decode": [
        call(T((1, 1, 8, 384)), num_heads=4, num_kv_heads=1)
    ],
    "experimental.nlp_concat_heads": [call(HEADS)],
    "experimental.rotary_embedding": [call(HEADS, T((1, 1, 64, 64)), T((1, 1, 64, 64)))],
    "experimental.rotary_embedding_llama": [
        call(HEADS, T((1, 1, 64, 64)), T((1, 1, 64, 64)), T((1, 1, 32, 32)))
    ],
    "experimental.nlp_concat_heads_decode": [call(NEW_KEYS, num_heads=32)],
    "experimental.paged_update_cache": [
        call(CACHE, NEW_KEYS, update_idxs_tensor=POSITIONS),
        call(CACHE, NEW_KEYS, update_idxs_tensor=POSITIONS, page_table=PAGES),
    ],
    "experimental.paged_fill_cache": [
        call(CACHE._replace(dtype=dtype), T((1, 2, 64, 64), dtype), PAGES)
        for dtype in (*FLOATS, "INT32", "UINT32")
    ],
    "transformer.paged_scaled_dot_product_attention_decode": [
        call(T((1, 8, 4, 64)), cache, cache, PAGES, cur_pos_tensor=POSITIONS)
        for cache in (CACHE, T((8, 1, 128, 64)))
    ],
    "kv_cache.fill_cache_for_user_": [call(CACHE, T((1, 2, 64, 64)), 0)],
    **{
        name: [call(CACHE, T((1, 2, 32, 64)), 0)]
        for name in ("update_cache", "kv_cache.update_cache_for_token_")
    },
    **{
        name: [call(HEADS, head_size=64, attention_mask=MASK)]
        for name in ("transformer.attention_softmax", "transformer.attention_softmax_")
    },
    "scale_mask_softmax_in_place": [call(HEADS, 0.5, MASK)],
    "softmax_in_place": [call(BIG), call(SMALL)],
    **{f"{kind}_norm_pre_all_gather": [call(T((1, 1, 32, 64)))] for kind in ("layer", "rms")},
    "rms_norm_post_all_gather": [call(T((1, 1, 32, 64)), T((1, 1, 32, 64)))],
    "layer_norm_post_all_gather": [call(T((1, 1, 32, 64)), T((1, 1, 32, 64)))],
    "batch_norm": [
        call(BIG, running_mean=CHANNELS, running_var=CHANNELS, weight=CHANNELS, bias=CHANNELS)
    ],
    "gather": [
        call(BIG, -1, T((1, 2, 32, 32), "UINT32")),
        call(rows((5, 40)), 1, rows((5, 8), "UINT32")),
    ],
    "scatter": [
        call(T((32, 64), *form), -1, T((32, 8), "UINT32", form[1]), T((32, 8), *form))
        for form in (("BFLOAT16", "TILE"), ("BFLOAT8_B", "TILE"), ("FLOAT32", "ROW_MAJOR"))
    ],
    "sort": [call(BIG), call(SMALL)],
    "roll": [call(BIG, 2, 3), call(SMALL, 1, 0)],
    **{name: [call(T((1, 1, 32, 128)), -1)] for name in ("geglu", "glu", "reglu", "swiglu")},
}

# Refused in these samples, but fine with other shapes or options.
CONDITIONAL = {
    *(
        (name, key, "ROW_MAJOR")
        for name in ("layer_norm", "rms_norm")
        for key in ("weight", "bias")
    ),
    ("transformer.scaled_dot_product_attention_decode", 0, "BFLOAT8_B"),
    ("transformer.paged_scaled_dot_product_attention_decode", 0, "ROW_MAJOR"),
    ("transformer.attention_softmax", "attention_mask", "ROW_MAJOR"),
    ("transformer.attention_softmax_", "attention_mask", "ROW_MAJOR"),
    ("scale_mask_softmax_in_place", 2, "ROW_MAJOR"),
    *(
        (f"{kind}_norm_{stage}_all_gather", key, "FLOAT32")
        for kind in ("layer", "rms")
        for stage in ("pre", "post")
        for key in (0, 1)
    ),
}
