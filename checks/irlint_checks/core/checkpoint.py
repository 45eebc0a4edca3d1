"""What is read of a saved model: its configuration, and the headers of its weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Checkpoint(NamedTuple):
    config: Mapping[str, Any] | None = None
    tensors: Mapping[str, tuple[str, Sequence[int]]] | None = None
    """The dtype, as safetensors spells it, and the shape."""
    problem: str = ""
    """Why a part that should be there is not."""
