"""What only TileLang and nvcc know of a kernel: warnings, layouts, vector widths and registers."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_WARNING = re.compile(r"^\[\d\d:\d\d:\d\d\] .*?Warning: (.*?)(?=^\[\d\d:\d\d:|\Z)", re.M | re.S)
_USAGE = {
    "registers": r"Used (\d+) registers",
    "spilled": r"(\d+) bytes spill stores",
    "stack": r"(\d+) bytes stack frame",
    "static_shared": r"(\d+) bytes smem",
}
_VECTORIZED = 2


class Figures:
    def __init__(self) -> None:
        self.found: dict[str, Any] = {"layouts": {}, "vectors": {}, "warnings": []}
        self._tvm = sys.modules["tilelang"].tvm

    def instrument(self) -> Any:
        """For the pass context. A release whose IR it cannot read gives no such figures."""

        def after(_: Any, module: Any, info: Any) -> None:
            read = {"tl.LayoutInference": self._layouts, "tl.LegalizeVectorizedLoop": self._vectors}
            with suppress(AttributeError, TypeError, ValueError):
                for function in module.functions.values() if str(info.name) in read else ():
                    read[str(info.name)](function)

        return self._tvm.instrument.pass_instrument(type("Reader", (), {"run_after_pass": after}))()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """The passes write their warnings to standard error, from C++."""
        real = os.dup(2)
        with tempfile.TemporaryFile() as log:
            os.dup2(log.fileno(), 2)
            try:
                yield
            finally:
                os.dup2(real, 2)
                os.close(real)
                log.seek(0)
                said = log.read()
                os.write(2, said)
                self.found["warnings"] = _WARNING.findall(said.decode(errors="replace"))[:20]

    @contextmanager
    def asking_ptxas(self) -> Iterator[None]:
        """TileLang keeps nvcc's output to itself."""
        real, found = subprocess.Popen.communicate, self.found

        def communicate(process: Any, *arguments: Any, **keywords: Any) -> Any:
            streams = real(process, *arguments, **keywords)
            text = repr(streams)
            for name, pattern in _USAGE.items():
                if numbers := re.findall(pattern, text):
                    found[name] = max(map(int, numbers))
            return streams

        flags = os.environ.get("NVCC_APPEND_FLAGS", "")
        os.environ["NVCC_APPEND_FLAGS"] = f"{flags} --resource-usage"
        subprocess.Popen.communicate = communicate  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            subprocess.Popen.communicate = real  # type: ignore[method-assign]
            os.environ["NVCC_APPEND_FLAGS"] = flags

    def _visit(self, root: Any, *kinds: str) -> list[Any]:
        nodes: list[Any] = []
        tir = getattr(self._tvm, "tirx", None) or self._tvm.tir
        tir.stmt_functor.post_order_visit(root, nodes.append)
        return [node for node in nodes if type(node).__name__ in kinds]

    def _layouts(self, function: Any) -> None:
        blocks = self._visit(function.body, "SBlock", "Block")
        for buffer, layout in blocks[-1].annotations["layout_map"].items() if blocks else ():
            if type(layout).__name__.endswith("Fragment"):
                self.found["layouts"][str(buffer.name)] = {
                    "shape": list(map(int, layout.get_output_shape())),
                    "copies": int(layout.replicate_size),
                    "thread": re.sub(r"\b_(?=\w)", "", str(layout.forward_thread))[:400],
                }

    def _vectors(self, function: Any) -> None:
        """For each of its parameters, how many elements one access moves."""
        parameters = {str(buffer.name) for buffer in function.buffer_map.values()}
        widths = dict.fromkeys(self._visit(function.body, "BufferLoad", "BufferStore"), 1)
        for loop in self._visit(function.body, "For"):
            if int(loop.kind) == _VECTORIZED:
                inside = self._visit(loop.body, "BufferLoad", "BufferStore")
                widths.update(dict.fromkeys(inside, int(loop.extent)))
        for access, width in widths.items():
            if (name := str(access.buffer.name)) in parameters:
                self.found["vectors"][name] = sorted({width, *self.found["vectors"].get(name, ())})
