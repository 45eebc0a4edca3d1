"""What a driver needs to know about a Python file, read from its syntax."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from irlint.runner.agent.drivers.script import has_main, has_tests
from irlint.runner.bundle import Bundle, package_of, parse
from irlint_checks.core.hardware import TARGETS
from irlint_checks.python.units import written_units
from irlint_grammars.python.index import dotted_name
from irlint_grammars.source import Source

_DOMAINS = {"tilelang": "tilelang", "bitblas": "tilelang", "ttnn": "ttnn", "tvm": "tvmscript"}
"""By import, in order: a file that has TileLang gets its `tvm` from TileLang too."""
_DUMPED = ("I.ir_module", "T.prim_func", "R.function")
"""What printed IR starts with, where even its commented imports were left out."""


def domain_by_imports(roots: Collection[str]) -> str | None:
    return next((domain for name, domain in _DOMAINS.items() if name in roots), None)


def domain_of(bundle: Bundle) -> str | None:
    found = domain_by_imports(bundle.imports)
    statements = tree.body if not found and (tree := parse(bundle.main)) else ()
    decorators = (each for node in statements for each in getattr(node, "decorator_list", ()))
    is_dump = any(dotted_name(getattr(each, "func", each)) in _DUMPED for each in decorators)
    return "tvmscript" if is_dump else found


def script_options(bundle: Bundle) -> dict[str, Any]:
    tree = parse(bundle.main)
    return {
        "import_roots": [bundle.name(root) for root in bundle.import_roots],
        "package": package_of(Path(bundle.main.path)),
        "valid_syntax": tree is not None,
        "has_program": tree is None or has_program(tree),
        "factories": list(_factories(tree)) if tree else [],
        "limits": {name: (t.max_threads, t.shared_bytes) for name, t in TARGETS.items()},
    }


def is_plain_module(source: Source) -> bool:
    """Whether it is part of a package, with no kernel, test or program of its own to validate."""
    path = Path(source.path)
    tree = parse(source) if path.suffix == ".py" and package_of(path) else None
    return bool(tree and not (has_main(tree) or has_tests(tree) or written_units(source)))


def has_program(tree: ast.Module) -> bool:
    """Whether running or testing the file would call anything."""
    for node in tree.body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            if node.name.lower().startswith("test"):
                return True
        elif any(isinstance(inner, ast.Call) for inner in ast.walk(node)):
            return True
    return False


def _factories(tree: ast.Module) -> Iterator[str]:
    """Each function that makes a kernel and can be called with no arguments."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and _makes_kernel(node):
            required = len(node.args.posonlyargs + node.args.args) - len(node.args.defaults)
            if not (required or None in node.args.kw_defaults):
                yield node.name


def _makes_kernel(function: ast.FunctionDef) -> bool:
    if any("macro" in ast.unparse(decorator) for decorator in function.decorator_list):
        return False
    return any(
        getattr(node, "attr", getattr(node, "id", None)) in ("Kernel", "prim_func")
        for node in ast.walk(function)
    )
