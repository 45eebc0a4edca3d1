"""The results of onnxruntime's own operators, and what they require of their operands' sizes."""

from __future__ import annotations

from collections.abc import Callable

from irlint_checks.onnx.graph import Dim, Node, Shape

_LIKE_THE_FIRST = (
    "Gelu FastGelu BiasGelu QuickGelu SkipLayerNormalization SkipSimplifiedLayerNormalization "
    "RotaryEmbedding GroupNorm BiasAdd BiasSoftmax QuantizeLinear DequantizeLinear QLinearSigmoid "
    "QLinearLeakyRelu QLinearSoftmax LayerNormalization SimplifiedLayerNormalization"
)
_PRODUCTS = ("FusedMatMul", "DynamicQuantizeMatMul", "MatMulIntegerToFloat")
_HEADS = ("Attention", "QAttention", "MultiHeadAttention", "GroupQueryAttention")


def shapes_of(node: Node) -> dict[int, Shape | None]:
    """By the position of each result whose shape is known."""
    name, first = node.op.rpartition(".")[2], node.input_type(0).shape
    if name in _LIKE_THE_FIRST.split():
        return {0: first, 3: first} if name.startswith("Skip") else {0: first}
    if name == "EmbedLayerNormalization":
        return {0: first and (*first, _last(node, 2)), 1: first and first[:1]}
    if first and name == "MultiHeadAttention":
        return {0: (*first[:2], _attended(node))}
    if first and name in _PRODUCTS:
        is_turned = any(node.integer(each, 0) for each in ("transA", "transBatchA", "transBatchB"))
        width = None if is_turned else _product(node)
        return {0: (*first[:-1], width)} if width else {}
    return {0: (*first[:-1], _WIDTHS[name](node))} if first and name in _WIDTHS else {}


def conflict(node: Node) -> str | None:
    name = node.op.rpartition(".")[2]
    if name in _HEADS and (heads := node.integer("num_heads", 0)) > 0:
        shared = node.integer("kv_num_heads", 1)
        if shared > 0 and heads % shared:
            return f"{heads} query heads cannot share {shared} heads of keys and values"
        if isinstance(width := _query_width(node), int) and width % heads:
            return f"a width of {width} cannot be shared among {heads} heads"
    if name == "MatMulNBits":
        return _packed(node)
    if name == "MultiHeadAttention" and _attended(node) is not None:
        return _unequal(_last(node, 0), _last(node, 1), "its keys have")
    weights = node.input_type(1).shape or ()
    if name in ("Attention", "QAttention") and len(weights) == 2:
        return _unequal(_last(node, 0), weights[0], "its weights take")
    if name.startswith("Skip") and name.endswith("Normalization"):
        return _unequal(_last(node, 0), _last(node, 2), "its scale has")
    return _unequal(_last(node, 0), _last(node, 1), "its bias has") if name == "BiasGelu" else None


def _last(node: Node, index: int) -> Dim:
    return (node.input_type(index).shape or (None,))[-1]


def _unequal(width: Dim, other: Dim, what: str) -> str | None:
    differ = isinstance(width, int) and isinstance(other, int) and width != other
    return f"its input has a width of {width}, but {what} {other}" if differ else None


def _third(node: Node, part: int) -> Dim:
    """Of weights that hold those of queries, keys and values side by side."""
    sizes, whole = node.integers("qkv_hidden_sizes"), _last(node, 1)
    if sizes:
        return sizes[part] if len(sizes) == 3 else None
    return whole // 3 if isinstance(whole, int) else None


def _query_width(node: Node) -> Dim:
    if node.op.endswith((".Attention", ".QAttention")):
        return _third(node, 0)
    is_apart = len(node.input_type(0).shape or ()) == 3 and node.input(1)
    return _last(node, 0) if is_apart else None


def _attended(node: Node) -> Dim:
    ranks = {len(node.input_type(index).shape or ()) for index in range(3)}
    return _last(node, 2) if ranks == {3} else None


def _product(node: Node) -> Dim:
    is_plain = len(node.input_type(1).shape or ()) == 2 and not node.integer("transB", 0)
    return _last(node, 1) if is_plain else None


def _packed(node: Node) -> str | None:
    block = node.integer("block_size", 16)
    if block < 16 or block & (block - 1):
        return f"`block_size` must be a power of 2 from 16 on, not {block}"
    return _unequal(_last(node, 0), node.attributes.get("K"), "`K` is")


_WIDTHS: dict[str, Callable[[Node], Dim]] = {
    **dict.fromkeys(("Attention", "QAttention"), lambda node: _third(node, 2)),
    "GroupQueryAttention": _query_width,
    "MatMulNBits": lambda node: node.integer("N", 0) or None,
}
