"""Edits that several fixes make."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Proposals
from irlint_checks.evaluator.site import Site
from irlint_checks.python.sharing.origins import is_written_as
from irlint_checks.tilelang.ir.buffers import Buffer

_ATOMS = ast.Name | ast.Constant | ast.Call | ast.Subscript | ast.Attribute


def replacement(title: str, site: Site, text: str, *, safe: bool = False) -> Proposals:
    return lambda: [Fix(title, safe, (site.replaced_by(text),))]


def spread(call: Site) -> Iterator[Fix]:
    """Hands over the items of a call's one argument, which another caller may not have."""
    if isinstance(call.node, ast.Call) and len(call.node.args) == 1:
        argument = call.at(call.node.args[0])
        safe = is_written_as(argument, ast.Tuple, ast.List)
        yield Fix("Spread it with `*`", safe, (argument.replaced_by(f"*{argument.text}"),))


def operand(site: Site) -> str:
    """An expression's text, in brackets unless it binds tightly."""
    return site.text if isinstance(site.node, _ATOMS) else f"({site.text})"


def module_name(call: Site) -> str | None:
    """`T` for `T.gemm(...)`."""
    function = getattr(call.node, "func", None)
    return call.at(function.value).text if isinstance(function, ast.Attribute) else None


def as_fragment(buffer: Buffer) -> Iterator[Fix]:
    return _reallocated(buffer, "alloc_fragment")


def as_shared(buffer: Buffer) -> Iterator[Fix]:
    return _reallocated(buffer, "alloc_shared")


def set_first(buffer: Buffer, start: str = "0") -> Iterator[Fix]:
    """Fills a buffer after its allocation with `0`, `1`, `+infinity` or `-infinity`."""
    site, prefix = buffer.site, module_name(buffer.site)
    line = site.module.source.lines[site.span.line - 1]
    if not prefix or line.strip() != f"{buffer.name} = {site.text}":
        return
    title, text = f"Clear {buffer.label} first", f"{prefix}.clear({buffer.name})"
    if start != "0":
        value = start.strip("+").replace("infinity", f"{prefix}.infinity({buffer.name}.dtype)")
        title = f"Fill {buffer.label} with {start} first"
        text = f"{prefix}.fill({buffer.name}, {value})"
    indent = line[: len(line) - len(line.lstrip())]
    yield Fix(title, False, (site.replaced_by(f"{site.text}\n{indent}{text}"),))


def _reallocated(buffer: Buffer, function: str) -> Iterator[Fix]:
    node, prefix = buffer.site.node, module_name(buffer.site)
    if isinstance(node, ast.Call) and prefix and buffer.base is buffer:
        edit = buffer.site.at(node.func).replaced_by(f"{prefix}.{function}")
        yield Fix(f"Allocate {buffer.label} with `{prefix}.{function}`", False, (edit,))
