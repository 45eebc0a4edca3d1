"""Writes values down without their data. docs/recording.md describes the forms."""

from __future__ import annotations

import dataclasses
import enum
import math
import numbers
import os
import re
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

UNKNOWN: dict[str, Any] = {}
MAX_NUMBERS = 8
"""A longer list of numbers is data, such as a prompt's tokens."""
_MAX_ITEMS = 64
_MAX_VALUES = 600
_MAX_DEPTH = 5
_WORD = re.compile(r"[\w.+-]{0,32}")
_DTYPE = re.compile(r"(b?float|u?int)\d+(_e\dm\d[a-z]*)?(x\d+)?|bool")
_SETTINGS = ("Config", "Configuration", "Namespace", "Args")


class Describer:
    """For one call. It stops when that has grown large."""

    def __init__(
        self,
        literals: Collection[str],
        place_of: Callable[[Any], list[str] | None],
        made: Callable[[Any], dict[str, Any] | None] = lambda _: None,
    ) -> None:
        """`place_of` knows the project's definitions, and `made` how its objects came about."""
        self._literals, self._place_of, self._made = literals, place_of, made
        self._left = _MAX_VALUES

    def __call__(self, value: Any, depth: int = 0) -> Any:
        self._left -= 1
        if value is None or type(value) in (bool, int):
            return value if value is None or _is_size(value) else UNKNOWN
        if self._left < 0 or depth > _MAX_DEPTH:
            return UNKNOWN
        with suppress(Exception):  # any object may raise when it is looked at
            return _of_library(value) or self._plain(value, depth + 1)
        return UNKNOWN

    def attributes(self, thing: Any, depth: int = 0) -> dict[str, Any]:
        held = dict(getattr(thing, "__dict__", {}))
        if dataclasses.is_dataclass(thing):
            held.update(
                {each.name: getattr(thing, each.name, self) for each in dataclasses.fields(thing)}
            )
        if "_parameters" in held:  # a module of torch's
            inner = (held[name] for name in ("_parameters", "_buffers", "_modules"))
            held = {k: v for table in (held, *inner) for k, v in table.items() if k[:1] != "_"}
        return {name: self(value, depth) for name, value in held.items() if name.isidentifier()}

    def _plain(self, value: Any, depth: int) -> Any:
        if isinstance(value, enum.Enum):
            place = self._place_of(type(value))
            return {"definition": [place[0], f"{place[1]}.{value.name}"]} if place else UNKNOWN
        if isinstance(value, numbers.Integral):
            return self(int(value))
        if isinstance(value, numbers.Real):
            return float(value) if math.isfinite(value) else UNKNOWN
        if isinstance(value, str):
            return str(value) if self._is_word(value) else UNKNOWN
        if hasattr(value, "_fields") and isinstance(value, tuple):
            return self._object(value, {k: self(v, depth) for k, v in value._asdict().items()})  # type: ignore[attr-defined]
        if isinstance(value, (list, tuple)):
            numeric = all(isinstance(each, numbers.Number) for each in value)
            if len(value) > (MAX_NUMBERS if numeric else _MAX_ITEMS):
                return UNKNOWN
            items = [self(each, depth) for each in value]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, Mapping):
            plain = len(value) <= _MAX_ITEMS and all(map(self._is_key, value))
            return {"dict": {k: self(v, depth) for k, v in value.items()}} if plain else UNKNOWN
        if place := self._place_of(value):
            return {"definition": place}
        return self._made(value) or self._by_attributes(value, depth)

    def _by_attributes(self, value: Any, depth: int) -> Any:
        kind = type(value)
        holds_sizes = kind.__name__.endswith(_SETTINGS) or "_parameters" in getattr(
            value, "__dict__", ()
        )
        if self._place_of(kind) or holds_sizes or dataclasses.is_dataclass(value):
            return self._object(value, self.attributes(value, depth))
        return UNKNOWN

    def _object(self, value: Any, attributes: dict[str, Any]) -> Any:
        return {"object": self._place_of(type(value)), "attributes": attributes}

    def _is_word(self, text: str) -> bool:
        """Text from outside the code may be a path, a token or a prompt."""
        return bool(_WORD.fullmatch(text) and (text in self._literals or _DTYPE.fullmatch(text)))

    def _is_key(self, key: object) -> bool:
        return isinstance(key, str) and self._is_word(key)


def _is_size(number: int) -> bool:
    """A long number may be a key or a PIN, above all if an environment variable holds it."""
    is_usual = abs(number) < 10_000 or number % 1024 == 0
    return abs(number) < 1 << 40 and (is_usual or str(number) not in os.environ.values())


def _of_library(value: Any) -> dict[str, Any] | None:
    kind = type(value)
    torch, ttnn, numpy = (sys.modules.get(name) for name in ("torch", "ttnn", "numpy"))
    if torch and isinstance(value, torch.Tensor):
        with torch._C.DisableTorchFunction():
            return _tensor("torch", value.shape, value.dtype)
    if torch and isinstance(value, torch.dtype):
        return {"name": str(value)}
    if torch and isinstance(value, torch.device):
        return {"library": "torch", "device": value.type}
    if numpy and isinstance(value, numpy.ndarray):
        return _tensor("numpy", value.shape, value.dtype)
    if kind.__name__ in ("dtype", "DataType") and kind.__module__.startswith(("tvm", "tilelang")):
        known = "tilelang" in sys.modules and _DTYPE.fullmatch(str(value))
        return {"name": f"tilelang.language.{value}"} if known else None
    return _of_ttnn(ttnn, value) if ttnn and kind.__module__.startswith("ttnn") else None


def _tensor(library: str, shape: Any, dtype: Any) -> dict[str, Any]:
    name = str(dtype).rpartition(".")[2]
    return {"library": library, "shape": list(map(int, shape)), "dtype": name}


def _of_ttnn(ttnn: Any, value: Any) -> dict[str, Any] | None:
    kind = type(value).__name__
    if kind == "MeshDevice":
        return {"library": "ttnn", "mesh": list(value.shape)}
    if kind == "Shape":
        return {"tuple": list(value)}
    if kind == "MemoryConfig":
        return (
            None if value.is_sharded() else {"name": f"ttnn.{value.buffer_type.name}_MEMORY_CONFIG"}
        )
    if kind != "Tensor":
        return (
            {"name": f"ttnn.{kind}.{value.name}"} if hasattr(type(value), "__members__") else None
        )
    described = {**_tensor("ttnn", value.shape, value.dtype), "layout": value.layout.name}
    with suppress(RuntimeError):  # it may have been freed
        described["on_device"] = value.storage_type() == ttnn.StorageType.DEVICE
        if described["on_device"]:
            described["mesh"] = list(value.device().shape)
            described["memory"] = _of_ttnn(ttnn, value.memory_config()) or UNKNOWN
    return described
