"""TileLang's targets in their many forms, and which kernel it is working on."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..attempt import Attempt
from .cuda import symbol_of


def target_named(name: str) -> Any:
    make = sys.modules["tilelang"].tvm.target.Target
    if name.startswith("gfx"):
        return make({"kind": "hip", "mcpu": name})
    if name.startswith("sm_"):
        # Warp specialisation needs the `a` variant, which is also what TileLang detects.
        return make({"kind": "cuda", "arch": name + "a" * (int(name[3:]) >= 90)})
    return make("c" if name == "llvm" else name)  # the wheels have no LLVM


def kind_of(target: Any) -> str:
    """Of a target in any of the forms that TileLang takes."""
    words = words_of(target or "auto")
    kind = words[words.index("kind") + 1] if "kind" in words else words[0]
    return "cuda" if kind == "cutedsl" else kind


def words_of(target: Any) -> list[str]:
    return str(target).translate(str.maketrans("{}\"':,=", "       ")).split()


def enter_kernel(attempt: Attempt, func: Any) -> None:
    attempt.enter("compile", symbol_of(func))
    attempt.tell(inside=place_of(attempt, func))


def place_of(attempt: Attempt, func: Any) -> tuple[str, int] | None:
    with suppress(AttributeError, ValueError):  # old releases keep no positions
        return str(Path(func.span.source_name.name).relative_to(attempt.files)), func.span.line
    return None
