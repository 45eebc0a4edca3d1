"""What the project's source says of a call in progress: what it passes, and whether it may fail."""

from __future__ import annotations

import ast

_EXPECTING = ("raises", "suppress", "assertRaises", "assertRaisesRegex")
_UNRELATED = (
    "ImportError ModuleNotFoundError KeyboardInterrupt SystemExit StopIteration OSError IOError "
    "EOFError FileNotFoundError PermissionError TimeoutError KeyError OutOfMemoryError"
)
"""Exceptions that no compiler's refusal is raised as."""


class Surroundings:
    """For one file."""

    def __init__(self, tree: ast.Module) -> None:
        self.guarded: set[int] = set()
        """The lines whose failure is expected or caught."""
        self._calls: dict[int, list[ast.Call]] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                for line in range(node.lineno, (node.end_lineno or 0) + 1):
                    self._calls.setdefault(line, []).append(node)
            elif isinstance(node, (ast.With, ast.Try)) and _is_guard(node):
                self.guarded.update(range(node.body[0].lineno, (node.body[-1].end_lineno or 0) + 1))

    def passes(self, line: int, callee: str, parameter: str, position: int) -> bool | None:
        """Whether the call at a line gives an argument. None if the source does not tell."""
        calls = self._calls.get(line, ())
        own = [each for each in calls if _callee(each.func) == callee]
        if any(keyword.arg == parameter for each in own or calls for keyword in each.keywords):
            return True
        if len(own) != 1:
            return None
        spreads = any(isinstance(each, ast.Starred) for each in own[0].args)
        if spreads or any(keyword.arg is None for keyword in own[0].keywords):
            return None
        return position < len(own[0].args)


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        calls = (each.context_expr for each in node.items)
        return any(_last_name(getattr(each, "func", None)) in _EXPECTING for each in calls)
    handlers = node.handlers if isinstance(node, ast.Try) else ()
    swallowing = (each for each in handlers if not isinstance(each.body[-1], ast.Raise))
    kinds = (kind for each in swallowing for kind in getattr(each.type, "elts", [each.type]))
    return any(_last_name(kind) not in _UNRELATED.split() for kind in kinds)


def _callee(node: ast.expr) -> str:
    """`kernel.compile(...)` takes the kernel's own arguments."""
    if isinstance(node, ast.Attribute) and node.attr == "compile":
        return _last_name(node.value)
    return _last_name(node)


def _last_name(node: ast.AST | None) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))
