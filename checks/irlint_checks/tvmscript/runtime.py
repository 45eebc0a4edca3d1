"""A built module, and the arrays that its functions are called with."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Self

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Unknown, Value, as_int, as_str
from irlint_checks.tensors.dtypes import parse_dtype
from irlint_checks.tensors.numpy import Array
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.programs import IRModule, Program, RelaxModule, check_function_name
from irlint_checks.tvmscript.refusals import TARGET_STRING, TENSOR_DTYPE, TENSOR_SHAPE
from irlint_checks.tvmscript.relax.calls import Callee
from irlint_checks.tvmscript.relax.types import Tensor, contradiction, extents_in
from irlint_checks.tvmscript.targets import TargetValue

"""Any other may be passed as the integers that store it."""


class Compiled(Unknown):
    __slots__ = ("_function", "_parameters")

    def __init__(self, function: str, parameters: list[tuple[str, Value]]) -> None:
        super().__init__()
        self._function = function
        self._parameters = parameters

    @classmethod
    def of_program(cls, program: Program) -> Self:
        parameters: list[tuple[str, Value]] = [
            (each.label, Tensor(each.shape if program.keeps_layout else None, each.dtype))
            if isinstance(each, TirBuffer)
            else ("", UNKNOWN)
            for each in program.function.parameters
        ]
        return cls(program.function.name, parameters)

    @classmethod
    def of_callee(cls, callee: Callee) -> Self:
        return cls(callee.name, [(f"`{name}`", kind) for name, kind in callee.parameters.items()])

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN

    def call(self, call: Call) -> Value:
        if not call.complete or call.keywords:
            return call.escape()
        if len(call.args) != len(self._parameters):
            takes = counted(len(self._parameters), "argument")
            message = f"`{self._function}` takes {takes}, and gets {len(call.args)}"
            TENSOR_SHAPE.note(call.site, message)
            return call.escape()
        sizes: dict[Value, Value] = {}
        for position, (label, wanted) in enumerate(self._parameters):
            if isinstance(wanted, Tensor) and isinstance(array := call.args[position], Array):
                self._check(label, wanted, array, sizes, call.site_of(position))
        return call.escape()

    def _check(
        self, label: str, stated: Tensor, array: Array, sizes: dict[Value, Value], site: Site
    ) -> None:
        """`sizes` gathers the values that the arguments give to the symbolic sizes."""
        given = Tensor(array.shape, parse_dtype(array.dtype))
        if stated.shape and given.shape and len(stated.shape) == len(given.shape):
            for ours, theirs in zip(stated.shape, given.shape, strict=True):
                if isinstance(ours, Var) and as_int(theirs) is not None:
                    sizes.setdefault(ours, theirs)
        wanted = Tensor(
            stated.shape and [sizes.get(each, each) for each in stated.shape],
            stated.dtype
            if stated.dtype and stated.dtype.is_plain and stated.dtype.bits > 4
            else None,
        )
        if what := contradiction(wanted, given):
            refusal = TENSOR_DTYPE if what == "dtype" else TENSOR_SHAPE
            message = f"`{self._function}` takes {wanted} for {label}, and gets {given}"
            refusal.note(site, message, *extents_in(wanted), *extents_in(given))


class Built(Unknown):
    """What a build returns, or a virtual machine that runs it."""

    __slots__ = ("_entry", "_functions")

    def __init__(self, functions: Mapping[str, Value], entry: Value = UNKNOWN) -> None:
        super().__init__()
        self._functions = functions
        self._entry = entry
        """The only function, under whatever name it is asked for."""

    def attribute(self, name: str, site: Site) -> Value:
        if name == "mod":
            return self
        if name == "jit":
            return Native(lambda call: self)
        if name in ("time_evaluator", "get_function"):
            return Native(lambda call: self.item(call.require(0, "func_name", "name"), call.site))
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        return self._functions.get(as_str(index) or "", self._entry)

    def call(self, call: Call) -> Value:
        return self._entry.call(call)


class BuiltRelax(Unknown):
    """Its functions are reached through a virtual machine."""

    __slots__ = ("machine",)

    def __init__(self, functions: Mapping[str, Value]) -> None:
        super().__init__()
        self.machine = _Machine(functions)

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN


class _Machine(Built):
    """Its `time_evaluator` may take its arguments from `set_input` or `save_function`."""

    __slots__ = ()

    def item(self, index: Value, site: Site) -> Value:
        check_function_name(index, self._functions, site)
        return super().item(index, site)

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN


def built(module: IRModule) -> Value:
    functions = module.functions
    if callees := {name: f for name, f in functions.items() if isinstance(f, Callee)}:
        return BuiltRelax({name: Compiled.of_callee(f) for name, f in callees.items()})
    programs = {n: f for n, f in functions.items() if isinstance(f, Program)}
    if len(functions) == len(programs) == 1:
        return Built({}, Compiled.of_program(*programs.values()))
    return Built({n: Compiled.of_program(f) for n, f in programs.items() if f.symbol == n})


def _need_device(call: Call, position: int, name: str) -> None:
    given = call.get(position, name)
    others = (IRModule, RelaxModule, Built, BuiltRelax, Array, TargetValue)
    if isinstance(given, others) or as_str(given) is not None:
        TARGET_STRING.note(call.site_of(position, name), "a device is needed here, as `tvm.cpu()`")


def _machine(call: Call) -> Value:
    _need_device(call, 1, "device")
    executable = call.get(0, "rt_mod")
    return executable.machine if isinstance(executable, BuiltRelax) else call.escape()


def _tensor(call: Call) -> Value:
    _need_device(call, 1, "device")
    array = call.get(0, "arr")
    return Array(array.shape, array.dtype) if isinstance(array, Array) else call.escape()


def _empty(call: Call) -> Value:
    shape, dtype = call.require(0, "shape").items(), call.get(1, "dtype")
    if shape is None or not call.complete:
        return call.escape()
    return Array(tuple(shape), as_str(dtype) if dtype else "float32")


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(("tvm.runtime.tensor", "tvm.nd.array"), _tensor),
    **dict.fromkeys(("tvm.runtime.empty", "tvm.nd.empty"), _empty),
    **dict.fromkeys(("tvm.relax.VirtualMachine", "tvm.runtime.vm.VirtualMachine"), _machine),
}
