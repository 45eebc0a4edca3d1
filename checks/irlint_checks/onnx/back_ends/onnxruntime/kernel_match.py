"""Whether onnxruntime's CPU provider can run a node."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from irlint_checks.onnx.back_ends.onnxruntime.tables import Kernel, kernels
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.signature import paired, signature_of


class Need(NamedTuple):
    """The kernel that a node asks for."""

    op: str
    since: int
    types: tuple[tuple[str, str], ...]
    """What is bound to each type variable, and to each parameter by its name."""

    def met(self, release: str) -> bool:
        return _met(self, release)

    def blame(self, release: str) -> str:
        """The types that the nearest kernel lacks: `double`, `uint8 and int8`."""
        misses = [_misses(kernel, self) for kernel in _versions(self, release)]
        return " with ".join(dict.fromkeys(min(misses, key=len) if misses else ()))


def need(node: Node) -> Need:
    formals = signature_of(node)
    assert formals is not None
    types: dict[str, str] = {}
    for side, values in ((formals.inputs, node.inputs), (formals.outputs, node.outputs)):
        for _, formal, value in paired(side, values):
            if name := value.type.element or value.type.container_name:
                short = re.sub(r"\btensor\((\w+)\)", r"\1", name) if "(" in name else name
                types.setdefault(formal.variable, short)
                types.setdefault(formal.name, short)
    return Need(node.op, node.schema.since_version if node.schema else 1, tuple(types.items()))


@lru_cache(maxsize=8192)
def _met(need: Need, release: str) -> bool:
    """Where there is no float16 kernel, the provider casts to float and back."""
    widened = need._replace(
        types=tuple((k, "float" if t == "float16" else t) for k, t in need.types)
    )
    found = _versions(need, release)
    return any(not _misses(kernel, each) for kernel in found for each in (need, widened))


def _versions(need: Need, release: str) -> list[Kernel]:
    return [kernel for kernel in kernels(need.op, release) if kernel.covers(need.since)]


def _misses(kernel: Kernel, need: Need) -> list[str]:
    return [name for key, name in need.types if name not in kernel.types.get(key, (name,))]
