"""The names that a comment must state for a unit, found by following its sizes back."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from irlint_grammars.python.index import dotted_name, index_of

_SIZED = ("alloc_", "match_buffer", "decl_buffer", "Buffer")
_SETTINGS = ("threads", "num_stages", "dtype")


def needed_names(unit: ast.AST, around: Sequence[ast.AST], kind: str) -> list[str]:
    """Parameters of the definitions around it, and names that `T.const` makes."""
    nodes = list(ast.walk(around[0])) if around else []
    inner = unit if kind != "tilelang" else around[-1] if around else unit
    wanted = {name for each in _sizes(inner, kind) for name in index_of(each).words}
    assignments = [each for each in nodes if isinstance(each, ast.Assign)]
    sources = [(set().union(*map(_names, a.targets)), a.value) for a in assignments]
    count = 0
    while len(wanted) > count:
        count = len(wanted)
        wanted.update(*(index_of(value).words for names, value in sources if names & wanted))
    functions = [
        each for each in nodes if each in around or getattr(each, "name", "") == "__init__"
    ]
    given = [
        parameter.arg
        for each in functions
        if isinstance(each, ast.FunctionDef)
        for parameter in (*each.args.posonlyargs, *each.args.args, *each.args.kwonlyargs)
        if "Tensor" not in index_of(parameter).words or kind == "ttnn"
    ]
    for names, value in sources:
        if isinstance(value, ast.Call) and dotted_name(value.func).endswith(".const"):
            given += sorted(names)
    return [name for name in dict.fromkeys(given) if name in wanted and name != "self"]


def _sizes(root: ast.AST, kind: str) -> Iterator[ast.AST]:
    """The expressions whose values the rules need. Of a kernel's tensors, only the dtypes."""
    if kind == "ttnn":
        yield root
    for node in ast.walk(root):
        match node:
            case ast.keyword(name, value) if name in _SETTINGS:
                yield value
            case ast.Call(callee, arguments) | ast.Subscript(callee, ast.Tuple(arguments)):
                name = dotted_name(callee).rpartition(".")[2]
                if name.startswith(_SIZED) or name.endswith("Tensor"):
                    yield from arguments[name.endswith("Tensor") and kind == "tilelang" :]


def _names(target: ast.expr) -> set[str]:
    """`self.size` counts as `size`."""
    parts = getattr(target, "elts", [target])
    return {dotted_name(each).rpartition(".")[2] for each in parts} - {""}
