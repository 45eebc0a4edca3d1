"""Relax's matrix products."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence

from irlint_checks.core.finding import Severity
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_int, as_ints, as_str
from irlint_checks.python.edits import without_keyword
from irlint_checks.tensors.dtypes import DType
from irlint_checks.tensors.shapes import contracted, matmul
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.parsing import parser_at
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import dtype_argument
from irlint_checks.tvmscript.refusals import TENSOR_DTYPE, TENSOR_SHAPE
from irlint_checks.tvmscript.relax.arguments import (
    arithmetic_dtype,
    common_dtype,
    need_rank,
    tensor,
)
from irlint_checks.tvmscript.relax.elementwise import broadcast
from irlint_checks.tvmscript.relax.types import Shape, Tensor, differ, written
from irlint_grammars.edits import TextEdit


def _matmul(call: Call) -> Value:
    operands = tensor(call, 0, "x1"), tensor(call, 1, "x2")
    dtype = result_dtype("matmul", call, 2, operands)
    return Tensor(_product(operands[0].shape, operands[1].shape, call.site), dtype)


def _linear(call: Call) -> Value:
    value, weight = tensor(call, 0, "data"), tensor(call, 1, "weight")
    dtype = result_dtype("linear", call, 3, (value, weight))
    shape = _product(value.shape, weight.shape and weight.shape[::-1], call.site, transposed=True)
    if (bias := call.get(2, "bias")) is None or bias.is_none():
        return Tensor(shape, dtype)
    terms = Tensor(shape, dtype), tensor(call, 2, "bias")
    return Tensor(
        broadcast(shape, terms[1].shape, call.site), arithmetic_dtype("linear", terms, call.site)
    )


def _product(
    left: Shape | None, right: Shape | None, site: Site, transposed: bool = False
) -> Shape | None:
    if left is None or right is None:
        return None
    if not left or not right:
        raise TENSOR_SHAPE.error(site, "a matrix product cannot take a scalar")
    width, inner = contracted(left, right)
    if differ(width, inner):
        second = f"the transpose of {written(right[::-1])}" if transposed else written(right)
        pair = f"{written(left)} by {second}"
        message = f"cannot multiply {pair}: {shown(width)} is not {shown(inner)}"
        raise TENSOR_SHAPE.error(site, message, width, inner)
    return matmul(left, right, lambda ours, theirs: broadcast(ours, theirs, site))


def _einsum(call: Call) -> Value:
    listed, text = call.require(0, "operands"), as_str(call.get(1, "subscripts")) or ""
    tensors = [each if isinstance(each, Tensor) else Tensor() for each in listed.items() or ()]
    dtype = common_dtype("einsum", tensors, call.site)
    inputs, arrow, output = text.replace(" ", "").partition("->")
    if not arrow or "." in text or len(words := inputs.split(",")) != len(tensors):
        return Tensor(None, dtype)
    extents: dict[str, Value] = {}
    for word, each in zip(words, tensors, strict=True):
        if each.shape is None or len(word) < len(each.shape):
            return Tensor(None, dtype)
        shape = need_rank("einsum", each, len(word), call.site)
        for letter, extent in zip(word, shape, strict=True):
            known = extents.setdefault(letter, extent)
            if as_int(known) == 1:
                extents[letter] = extent
            elif (pair := as_ints((known, extent))) and pair[1] not in (1, pair[0]):
                message = f"`{letter}` stands for both {pair[0]} and {pair[1]}"
                raise TENSOR_SHAPE.error(call.site, message, known, extent)
    return Tensor([extents.get(letter, UNKNOWN) for letter in output], dtype)


def result_dtype(
    name: str, call: Call, position: int | None, operands: Sequence[Tensor]
) -> DType | None:
    """`out_dtype` if it is given, and then the operands may differ."""
    given = call.get(position, "out_dtype")
    if as_str(given) in ("", "void"):
        _note_void(call)
    if given is None or given.is_none() or as_str(given) in ("", "void"):
        return arithmetic_dtype(name, operands, call.site)
    return dtype_argument(call, position, "out_dtype")


def _note_void(call: Call) -> None:
    """Older releases print `out_dtype="void"` for the dtype of the operands."""
    site, parser = call.site, parser_at(call.site)
    is_annotated = parser.annotated is site.node
    is_refused = is_annotated and parser.verified

    def edits() -> Iterator[TextEdit]:
        if isinstance(node := site.node, ast.Call):
            source, keywords = site.module.source, node.keywords
            yield from (without_keyword(source, node, k) for k in keywords if k.arg == "out_dtype")

    TENSOR_DTYPE.note(
        call.site_of(None, "out_dtype"),
        "this gives a tensor of dtype void, not of its operands' dtype,",
        since="0.26",
        severity=None if is_refused else Severity.WARNING,
        fixes=offer("Remove `out_dtype=`", edits, suits=call.site_of(None, "out_dtype")),
    )


HANDLERS: dict[str, Callable[[Call], Value]] = {
    "matmul": _matmul,
    "linear": _linear,
    "einsum": _einsum,
}
