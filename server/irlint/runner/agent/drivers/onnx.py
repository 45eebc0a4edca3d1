"""ONNX's own checker, with shape inference."""

from __future__ import annotations

from importlib import import_module

from ..attempt import Attempt


def prepare(attempt: Attempt) -> None:
    import_module("onnx")


def validate(attempt: Attempt) -> str:
    import_module("onnx").checker.check_model(str(attempt.path), full_check=True)
    return "passed the full check"
