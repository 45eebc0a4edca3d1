"""Finds a file's kernels, TVMScript functions and ttnn calls by their syntax, and grades them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import NamedTuple
from weakref import WeakKeyDictionary

from irlint_checks.catalog import IMPORTS
from irlint_checks.core.coverage import CHECKED, PARTIAL, UNCHECKED, Grade, Unit
from irlint_checks.python.needs import needed_names
from irlint_grammars.python.imports import meaning_of, meanings_in
from irlint_grammars.python.index import dotted_name
from irlint_grammars.python.tree import first_line, parse
from irlint_grammars.source import Source

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_TRACED = ("prim_func", "macro", "inline", "function", "ir_module")
"""Decorators under which Python itself does not run a definition's code."""


class Written(NamedTuple):
    node: ast.expr | ast.stmt
    name: str
    kind: str
    around: tuple[Definition, ...]
    """Outermost first."""
    statement: ast.stmt | None = None
    """The `with` of a kernel, or a TVMScript function."""

    @property
    def holder(self) -> str:
        """The dotted name of the innermost function that Python runs to make it; empty if none."""
        outer = list(self.around)
        traced = [index for index, each in enumerate(outer) if is_traced(each)]
        del outer[min(traced, default=len(outer)) :]
        while outer and isinstance(outer[-1], ast.ClassDef):
            outer.pop()
        return ".".join(each.name for each in outer)


_written: WeakKeyDictionary[Source, list[Written]] = WeakKeyDictionary()


def written_units(source: Source) -> list[Written]:
    if source not in _written:
        meanings = meanings_in(source)
        _written[source] = list(_in_block(parse(source).body, (), meanings))
        if any(IMPORTS.get(name.partition(".")[0]) == "ttnn" for name in meanings.values()):
            _written[source] += _tensor_calls(parse(source).body, meanings)
    return _written[source]


def graded(source: Source, grades: Iterable[Grade]) -> list[Unit]:
    own = by_node(grades)
    return sorted(unit_of(source, each, own.get(each.node, ())) for each in written_units(source))


def by_node(grades: Iterable[Grade]) -> dict[ast.AST, list[Grade]]:
    found: dict[ast.AST, list[Grade]] = {}
    for grade in grades:
        found.setdefault(grade.node, []).append(grade)
    return found


def unit_of(source: Source, written: Written, grades: Sequence[Grade]) -> Unit:
    node, name, kind, around, _ = written
    best = min(grades, key=lambda each: (not each.has_sizes, len(each.missing)), default=None)
    status = UNCHECKED if best is None else PARTIAL if best.missing else CHECKED
    missing, has_sizes = tuple(best.missing if best else ()), bool(best and best.has_sizes)
    function = around[0].name if around else ""
    to_state = _to_state(source, written, missing) if missing else ()
    return Unit(node.lineno, name, kind, status, missing, function, has_sizes, to_state)


def _to_state(source: Source, unit: Written, missing: Sequence[str]) -> tuple[str, ...]:
    """First the parameters. What is missing after that comes from code that is not followed."""
    if not unit.around:
        return ()
    first = first_line(unit.around[0])
    is_stated = "irlint: values" in source.lines[max(first - 2, 0)]
    parameters = [] if is_stated else needed_names(unit.node, unit.around, unit.kind)
    own = (name.removeprefix("self.") for name in missing)
    return tuple(parameters or filter(str.isidentifier, own))


def is_traced(definition: Definition) -> bool:
    return any(_decorator(each).rpartition(".")[2] in _TRACED for each in definition.decorator_list)


def _in_block(
    block: Sequence[ast.AST], around: tuple[Definition, ...], meanings: Mapping[str, str]
) -> Iterator[Written]:
    for node in block:
        if isinstance(node, ast.With):
            for call in (item.context_expr for item in node.items):
                if isinstance(call, ast.Call) and _is_launch(dotted_name(call.func), meanings):
                    name = around[-1].name if around else "Kernel"
                    yield Written(call, name, "tilelang", around, node)
        elif isinstance(node, ast.FunctionDef) and _is_tvm_function(node, around, meanings):
            yield Written(node, node.name, "tvmscript", around, node)
        inner = (*around, node) if isinstance(node, Definition) else around
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _in_block(getattr(node, field, ()), inner, meanings)


def _is_launch(written: str, meanings: Mapping[str, str]) -> bool:
    """A project may pass `T` on from a module of its own."""
    name = meaning_of(written, meanings) or written
    return "." in name and name.rpartition(".")[2] in ("Kernel", "ClusterKernel")


def _is_tvm_function(
    node: ast.FunctionDef, around: Sequence[Definition], meanings: Mapping[str, str]
) -> bool:
    for name in (meaning_of(_decorator(each), meanings) for each in node.decorator_list):
        if name.endswith((".prim_func", ".function", "tirx.jit")) and name.startswith("tvm."):
            return not name.startswith("tvm.tl.")
    owner = around[-1] if around else None
    takes_tensors = node.name[0] != "_" and node.name not in ("to", "get_default_spec")
    bases = owner.bases if isinstance(owner, ast.ClassDef) and takes_tensors else ()
    names = (meaning_of(dotted_name(base), meanings) for base in bases)
    return any(
        name.startswith("tvm.relax.frontend.nn") and name.endswith(".Module") for name in names
    )


def _tensor_calls(block: Sequence[ast.AST], meanings: Mapping[str, str]) -> Iterator[Written]:
    takes_tensors = import_module("irlint_checks.ttnn.api").takes_tensors
    pending: list[tuple[ast.AST, tuple[Definition, ...]]] = [(node, ()) for node in block]
    while pending:
        node, around = pending.pop()
        if isinstance(node, ast.Call):
            root, _, name = meaning_of(dotted_name(node.func), meanings).partition(".")
            if root == "ttnn" and takes_tensors(name):
                yield Written(node, name, "ttnn", around)
        inner = (*around, node) if isinstance(node, Definition) else around
        pending += ((child, inner) for child in ast.iter_child_nodes(node))


def _decorator(node: ast.expr) -> str:
    return dotted_name(node.func if isinstance(node, ast.Call) else node)
