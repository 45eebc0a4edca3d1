"""Watches a script's calls of ttnn, to tell a run from one that never got to the device."""

from __future__ import annotations

from contextlib import suppress
from functools import wraps
from typing import Any

_OPERATIONS = ("FastOperation", "Operation")
"""The classes that every tensor operation is an instance of."""
_OPENERS = ("open_device", "open_mesh_device", "CreateDevice", "CreateDevices", "manage_device")


class Usage:
    def __init__(self, ttnn: Any) -> None:
        self.calls = 0
        """Of operations, and of the functions that open a device."""
        self.on_device = False
        """An operation took or gave a tensor on a device."""
        self._ttnn = ttnn
        decorators = getattr(ttnn, "decorators", None)
        classes = [getattr(decorators, name) for name in _OPERATIONS if hasattr(decorators, name)]
        self.watched = bool(classes)
        for operation in classes:
            operation.__call__ = self._counting(operation.__call__)
        for name in filter(vars(ttnn).__contains__, _OPENERS):
            setattr(ttnn, name, self._counting(getattr(ttnn, name)))

    def _counting(self, function: Any) -> Any:
        @wraps(function)
        def counting(*arguments: Any, **keywords: Any) -> Any:
            self.calls += 1
            result = function(*arguments, **keywords)
            self.on_device = self.on_device or self._is_on_device([result, arguments])
            return result

        return counting

    def _is_on_device(self, value: Any) -> bool:
        if isinstance(value, (list, tuple)):
            return any(map(self._is_on_device, value))
        if isinstance(value, self._ttnn.Tensor):
            with suppress(RuntimeError):  # it may have been freed
                return bool(value.storage_type() == self._ttnn.StorageType.DEVICE)
        return False
