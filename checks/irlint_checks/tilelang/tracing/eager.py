"""Eager kernels. TileLang runs one twice: to see where its `T.const` names stand, then in full."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Role, Unknown, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tensors.torch.tensor import Tensor
from irlint_checks.tilelang.ir.buffers import Annotation, Buffer, Shape, shape_of
from irlint_checks.tilelang.ir.dtypes import Type, dtype_of
from irlint_checks.tilelang.ir.scalars import PARAMETER, TENSOR_METHODS, Expr, expect_dtype
from irlint_checks.tilelang.tracing.misuses import UNBOUND_CONST, OutputShape, PythonOnDevice
from irlint_checks.tilelang.tracing.trace import Trace, report, trace_of
from irlint_checks.tir.expressions import type_of
from irlint_checks.tir.indices import bare


class ReachedLaunch(Exception):
    """The first run stops at `T.Kernel`."""


class Undeclared(Unknown):
    """A tensor argument above the line that declares it, where it is a bare pointer."""

    __slots__ = ()

    def attribute(self, name: str, site: Site) -> Value:
        if name in ("shape", "device") or name in TENSOR_METHODS - {"astype"}:
            report(PythonOnDevice(site, name="undeclared", operands=(Const(name),)))
        return UNKNOWN


class Constants:
    def __init__(self, trace: Trace, values: Mapping[str, Value] | None) -> None:
        """`values` is None for the first run."""
        self._trace = trace
        self._values = values
        self._symbols: dict[Value, str] = {}
        self._places: dict[str, tuple[Buffer, int | None]] = {}
        """For each name, the first tensor that has it as an extent, or else as a stride."""
        self._hidden = False
        self.outputs: list[Buffer] = []
        """Those that `T.empty` has certainly made."""

    def at_launch(self) -> None:
        if self._values is None:
            raise ReachedLaunch

    def overlook(self) -> None:
        """A tensor is declared in a way that is not followed, and may bind any of the names."""
        self._hidden = True

    def constant(self, name: str, site: Site) -> Value:
        if self._values is not None:
            value = self._trace.instance[name] = self._values.get(name) or Unknown(name)
            return value
        symbol = Expr("var", site, dtype=INT32, meaning=PARAMETER)
        self._symbols[symbol] = name
        return symbol

    def declare(self, name: str, annotation: Value, site: Site) -> Value | None:
        """What a parameter is in the kernel. None if it stays a Python value."""
        if isinstance(annotation, Type):
            scalar = Expr("var", site, dtype=dtype_of(annotation), meaning=PARAMETER)
            self._trace.parameters.append(scalar)
            return scalar
        if not isinstance(annotation, Annotation):
            self.overlook()
            return UNKNOWN
        return self.add(annotation.declare(name, site), annotation.strides)

    def add(self, buffer: Buffer, strides: Sequence[Value] | None = ()) -> Buffer:
        self._trace.parameters.append(buffer)
        parts = [*enumerate(buffer.shape or ()), *((None, stride) for stride in strides or ())]
        self._hidden |= buffer.shape is None or strides is None or self._trace.maybe
        for axis, part in parts:
            self._hidden |= isinstance(part, Unknown) and not part.name
            if name := self._symbols.get(bare(part)):
                self._places.setdefault(name, (buffer, axis))
        return buffer

    def resolve(self, given: Mapping[str, Value], call: Call | None) -> dict[str, Value]:
        """The constants' values. `call` is None if the real one is out of sight."""
        values = {}
        for symbol, name in self._symbols.items():
            assert isinstance(symbol, Expr)
            buffer, axis = self._places.get(name, (None, None))
            tensor = given.get(buffer.name or "") if buffer else None
            if name in given:
                values[name] = given[name].named(name, Role.ARGUMENT)
            elif buffer and isinstance(tensor, Tensor) and axis is not None:
                values[name] = _extent(tensor, buffer, axis).named(name, Role.VARIABLE)
            if self._hidden:
                continue
            if not buffer:
                message = f"`{name}` is not by itself an extent or a stride of any tensor"
                UNBOUND_CONST.note(symbol.site, message)
            elif call and call.complete and name not in given and tensor is None:
                passed = f"neither `{name}=` nor a tensor `{buffer.name}`"
                UNBOUND_CONST.note(symbol.site, f"`{name}` gets no value: the call passes {passed}")
        return {name: value for name, value in values.items() if not isinstance(value, Unknown)}


def _extent(tensor: Tensor, buffer: Buffer, axis: int) -> Value:
    packed = buffer.dtype is not None and buffer.dtype.bits < 8
    if packed or tensor.shape is None or len(tensor.shape) != len(buffer.shape or ()):
        return UNKNOWN
    return tensor.shape[axis]


def _each_name(call: Call) -> list[str] | None:
    text = as_str(call.get(0, "name"))
    return re.split(r"\s*,\s*" if "," in text else r"\s+", text) if text else None


def const(call: Call) -> Value:
    trace, names = trace_of(call.site), _each_name(call)
    if not (trace and trace.constants and names):
        return UNKNOWN
    values = [trace.constants.constant(name, call.site) for name in names]
    return Tuple(values) if len(values) > 1 else values[0]


def dynamic(call: Call) -> Value:
    given = call.get(1, "dtype")
    dtype = expect_dtype(given, call.site) if given else INT32
    values = [
        Expr("var", call.site, dtype=dtype, meaning=PARAMETER) for _ in _each_name(call) or ()
    ]
    return Tuple(values) if len(values) > 1 else values[0] if values else UNKNOWN


def empty(call: Call) -> Value:
    trace = trace_of(call.site)
    if not (trace and trace.constants and call.args and call.complete):
        return UNKNOWN
    spread = not isinstance(call.args[0], (Tuple, List))
    if isinstance(call.args[0], Shape) or (
        spread and type_of(call.args[0]) and as_str(call.args[-1])
    ):
        report(OutputShape(call.site_of(0)))
        trace.constants.overlook()
        return UNKNOWN
    shape = Tuple(call.args) if spread else call.args[0]
    dtype = call.get(None if spread else 1, "dtype") or Type("float32")
    expect_dtype(dtype, call.site)
    unsure = spread and isinstance(call.args[0], Unknown)
    extents = None if unsure else shape_of(shape, call.site)
    buffer = Buffer(call.site, extents, dtype, "global")
    buffer.is_output = True
    if not trace.maybe:
        trace.constants.outputs.append(buffer)
    return trace.constants.add(buffer)
