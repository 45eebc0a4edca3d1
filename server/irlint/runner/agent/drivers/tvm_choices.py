"""The target and the pipeline for a module that its own file does not build."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from ..messages import Task
from . import tvm as shared
from .cuda import USUAL_GPU

_DEVICE_ENTRY = "tirx.device_entry"
_TIRX_STATEMENTS = ("ScopeIdDefStmt", "ExecScopeStmt", "TilePrimitiveCall")


def choose(task: Task, functions: Iterable[Any]) -> tuple[Any, str | None]:
    """The pipeline is None for TVM's default, which cannot lower a TIRx kernel."""
    functions = list(functions)
    statements = [statement for func in functions for statement in _statements(func)]
    is_tirx = any(map(_is_tirx, statements))
    name = task.target or "llvm"
    if not task.target and (is_tirx or any(map(_binds_threads, statements))):
        name = USUAL_GPU if task.device == "cpu" else task.device
    if is_tirx and name.startswith("sm_") and name[3:].isdigit() and int(name[3:]) >= 90:
        name += "a"  # TIRx has instructions that only this variant of a chip takes
    written = (func.attrs["target"] for func in functions if "target" in (func.attrs or ()))
    return next(written, None) or shared.make_target(name), "tirx" if is_tirx else None


def _statements(func: Any) -> list[Any]:
    tir = shared.tir()
    found: list[Any] = []
    if not isinstance(func, tir.PrimFunc):
        return found
    if hasattr(tir, "stmt_functor"):
        tir.stmt_functor.post_order_visit(func.body, found.append)
    else:
        import_module("tvm_ffi").structural_walk(func.body, (tir.Stmt, found.append))
    return found


def _is_tirx(statement: Any) -> bool:
    is_entry = getattr(statement, "attr_key", None) == _DEVICE_ENTRY
    return is_entry or type(statement).__name__ in _TIRX_STATEMENTS


def _binds_threads(statement: Any) -> bool:
    """Virtual threads do not count: they are unrolled, on a CPU too."""
    if getattr(statement, "attr_key", None) == "thread_extent":
        return True
    axis = getattr(statement, "thread_binding", None)
    return axis is not None and not str(axis.thread_tag).startswith("vthread")
