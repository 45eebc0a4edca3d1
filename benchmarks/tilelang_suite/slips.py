"""Small edits to a kernel's file, such as its maintainer might make by mistake."""

import ast
import re
from itertools import pairwise
from types import SimpleNamespace
from typing import NamedTuple

from tilelang_suite.variants import CHOICES, DTYPE, THREADS

OTHER_SCOPE = {"alloc_shared": "alloc_fragment", "alloc_fragment": "alloc_shared"}
DTYPES = ('"float16"', '"float32"', '"int8"', '"bfloat16"')
CONFIGURATION = "configuration"


class Slip(NamedTuple):
    kind: str
    node: ast.expr
    choices: tuple

    def applied(self, text, choice):
        node, lines = self.node, text.encode().splitlines(keepends=True)
        start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
        end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
        return (text.encode()[:start] + str(choice).encode() + text.encode()[end:]).decode()


def slips_in(text):
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                yield from _setting(str(getattr(key, "value", "")), value)
        elif isinstance(node, ast.With) and "Kernel(" in ast.unparse(node.items[0]):
            buffers = _buffers(node)
            for inner in ast.walk(node):
                yield from _in_kernel(inner)
                yield from _of_statements(getattr(inner, "body", None))
                yield from _of_buffers(inner, buffers)


def _setting(name, value):
    patterns = (p for p in CHOICES if p is not DTYPE and p.fullmatch(name))
    pattern = THREADS if "threads" in name else next(patterns, None)
    if pattern and re.fullmatch(r"\d+", ast.unparse(value)):
        yield Slip(CONFIGURATION, value, tuple(c for c in CHOICES[pattern] if c != value.value))


def _in_kernel(node):
    match node:
        case ast.Call(ast.Attribute(ast.Name("T"), name) as callee, args, keywords):
            if name in OTHER_SCOPE:
                yield Slip("scope", callee, (f"T.{OTHER_SCOPE[name]}",))
                yield from (Slip("dtype", each, DTYPES) for each in args[1:2])
                yield from _shape(args[0]) if args else ()
            elif name == "Parallel":
                yield from (Slip("loop", each, (f"({ast.unparse(each)}) * 2",)) for each in args)
            elif name == "alloc_local":
                yield from (Slip("dtype", each, DTYPES) for each in args[1:2])
            elif name.endswith("gemm") and len(args) > 2:
                yield Slip("operand", args[0], (ast.unparse(args[1]), ast.unparse(args[2])))
            elif name == "copy" and len(args) == 2:
                yield Slip("operand", node, (f"T.copy({ast.unparse(args[0])})",))
            for each in keywords:
                value = getattr(each.value, "value", None)
                if each.arg in ("dim", "transpose_A", "transpose_B") and value in (0, 1):
                    yield Slip("axis", each.value, (type(value)(not value),))
        case ast.Subscript(ast.Name(), ast.Tuple([*first, _]) as indices) if first:
            parts = [ast.unparse(each) for each in indices.elts]
            swapped = [*parts[:-2], parts[-1], parts[-2]]
            choices = (each for each in (parts[:-1], swapped) if each != parts)
            yield Slip("index", indices, tuple(map(", ".join, choices)))
        case ast.For(ast.Tuple([ast.Name(one), ast.Name(other)]), _, body):
            for inner in (each for statement in body for each in ast.walk(statement)):
                if isinstance(inner, ast.Name) and inner.id in (one, other):
                    yield Slip("index", inner, (other if inner.id == one else one,))


def _buffers(kernel):
    """The names that the kernel allocates, each with its function."""
    found = {}
    for node in ast.walk(kernel):
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(_, function))):
                if function.startswith("alloc_") and function != "alloc_var":
                    found[name] = function
    return found


def _of_buffers(node, buffers):
    """A barrier is mistaken for another barrier, and a tile for any other tile."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in buffers:
        is_barrier = "barrier" in buffers[node.id]
        others = [n for n, kind in buffers.items() if ("barrier" in kind) == is_barrier]
        if len(others) > 1:
            yield Slip("buffer", node, tuple(name for name in others if name != node.id))


def _of_statements(body):
    """Statements that bind a name stay, since any Python linter finds an undefined one."""
    if not isinstance(body, list):
        return
    yield from (Slip("drop", each, ("pass",)) for each in body if _binds_nothing(each))
    for one, other in pairwise(body):
        if _binds_nothing(one) and _binds_nothing(other):
            indent = "\n" + " " * one.col_offset
            both = SimpleNamespace(
                lineno=one.lineno,
                col_offset=one.col_offset,
                end_lineno=other.end_lineno,
                end_col_offset=other.end_col_offset,
            )
            parts = (ast.unparse(each).replace("\n", indent) for each in (other, one))
            yield Slip("order", both, (indent.join(parts),))


def _binds_nothing(statement):
    match statement:
        case ast.Assign([ast.Subscript()]) | ast.AugAssign(ast.Subscript()) | ast.Expr(ast.Call()):
            return True
        case ast.For():
            return statement.end_lineno - statement.lineno < 4
    return False


def _shape(node):
    sizes = [ast.unparse(each) for each in getattr(node, "elts", ())]
    if sizes:
        halved = [*sizes[:-1], f"({sizes[-1]}) // 2"]
        shapes = (each for each in (sizes[::-1], halved, sizes[:-1]) if each and each != sizes)
        yield Slip("shape", node, tuple(f"({', '.join(each)},)" for each in shapes))
