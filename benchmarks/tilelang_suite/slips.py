"""Small edits to a library's file, such as its maintainer might make by mistake."""

import ast
import re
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
            yield from (slip for inner in ast.walk(node) for slip in _in_kernel(inner))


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
            elif name == "gemm" and len(args) > 2:
                yield Slip("operand", args[0], (ast.unparse(args[1]), ast.unparse(args[2])))
            elif name == "copy" and len(args) == 2:
                yield Slip("operand", node, (f"T.copy({ast.unparse(args[0])})",))
            for each in keywords:
                value = getattr(each.value, "value", None)
                if each.arg in ("dim", "transpose_A", "transpose_B") and value in (0, 1):
                    yield Slip("axis", each.value, (type(value)(not value),))
        case ast.Subscript(ast.Name(), ast.Tuple([*first, _]) as indices) if first:
            yield Slip("index", indices, (", ".join(map(ast.unparse, first)),))


def _shape(node):
    sizes = [ast.unparse(each) for each in getattr(node, "elts", ())]
    if sizes:
        halved = [*sizes[:-1], f"({sizes[-1]}) // 2"]
        shapes = (each for each in (sizes[::-1], halved, sizes[:-1]) if each and each != sizes)
        yield Slip("shape", node, tuple(f"({', '.join(each)},)" for each in shapes))
