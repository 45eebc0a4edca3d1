"""An `R.call_tir` that does not fit its PrimFunc.

## What it finds
The inputs and then the outputs must match the PrimFunc's parameters in number, rank, dtype and
constant extents, and must give each of its symbolic sizes one value. A `T.Buffer` with no dtype is
float32. The verifier checks this from 0.18; older releases build it, and it fails when it runs. The
callee cannot be a string or a Relax function. With `R.call_tir_inplace`, an output that is written
over an input must have its type, and takes no parameter of its own. An input may be symbolic where
the PrimFunc has a constant, but an output may not. `nn.tensor_ir_op` is held to the same.

## What the toolchain says
```text
Program is not well-formed. If this is deliberate, consider setting check_well_formed in the top-
level decorator to False
```

## Example
```python
y = R.call_tir(cls.scale, (x,), R.Tensor((4, 8), "float16"))  # `scale` writes float32
```

## Fix
Correct the argument, the output's annotation or the PrimFunc. For a packed function, use
`R.call_dps_packed`.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted, listing
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import INT64
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer, shown
from irlint_checks.tvmscript.primfunc.expressions import Expr, Var, dtype_of
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_checks.tvmscript.programs import Program
from irlint_checks.tvmscript.relax.calls import Callee, CallTir
from irlint_checks.tvmscript.relax.types import Tensor, contradiction, differ, unrelated


@rule("tvmscript/call-tir", CallTir)
def check(use: CallTir, setup: Setup) -> Iterator[Fault]:
    if as_str(use.callee) is not None:
        message = (
            "`R.call_tir` takes a function of the module, not a string: use `R.call_dps_packed`"
        )
        yield fault(use.call.site_of(0, "gvar"), message)
    elif isinstance(use.callee, Callee) and use.verified and use.inputs is not None:
        if len(use.callee.parameters) == len(use.inputs) and use.outputs and not use.in_place:
            message = f"`{use.callee.name}` is a Relax function: call it directly"
            yield fault(use.call.site_of(0, "gvar"), message)
    elif use.verified and (problem := _in_place_problem(use)):
        yield fault(use.call.site, problem)
    elif isinstance(use.callee, Program) and use.verified:
        for site, message, values in _mismatches(use, use.callee.function):
            related = [Related(use.callee.root.site.location, "the PrimFunc")]
            severity = None if setup.since("0.18") else Severity.WARNING
            yield fault(site, message, values, related=related, severity=severity)


def _in_place_problem(use: CallTir) -> str | None:
    indices, inputs, outputs = use.in_place, use.inputs, use.outputs
    if indices is None or inputs is None or outputs is None:
        return None
    if len(indices) != len(outputs):
        listed = counted(len(indices), "in-place index", "in-place indices")
        return f"there are {counted(len(outputs), 'output')}, and {listed}"
    for index, output in zip(indices, outputs, strict=True):
        if not -1 <= index < len(inputs):
            return f"in-place index {index} is out of range for {counted(len(inputs), 'input')}"
        if index >= 0 and contradiction(output, inputs[index]):
            return f"an output of {output} cannot be written over an input of {inputs[index]}"
    return None


def _mismatches(use: CallTir, function: PrimFunc) -> Iterator[tuple[Site, str, Sequence[Value]]]:
    if use.inputs is None or use.outputs is None:
        return
    indices = use.in_place or [-1] * len(use.outputs)
    outputs = [output for index, output in zip(indices, use.outputs, strict=True) if index < 0]
    parameters, given = function.parameters, [*use.inputs, *outputs]
    if len(parameters) != len(given):
        passed = f"{counted(len(use.inputs), 'input')} and {counted(len(outputs), 'output')}"
        yield (
            use.call.site,
            f"`{function.name}` has {counted(len(parameters), 'parameter')}, and gets {passed}",
            (),
        )
        return
    if not all(isinstance(parameter, TirBuffer) for parameter in parameters):
        given = [*use.inputs]  # where a scalar stands among the outputs differs between releases
    sizes: dict[Value, Value] = {}
    all_known = all(isinstance(each, Tensor) and each.shape is not None for each in use.inputs)
    implied: dict[Value, Value] = {}
    for position, (buffer, tensor) in enumerate(zip(parameters, given, strict=False)):
        is_output = position >= len(use.inputs)
        if position == len(use.inputs):
            implied = {size: value for size, value in sizes.items() if dtype_of(size) == INT64}
        if not (isinstance(buffer, TirBuffer) and isinstance(tensor, Tensor)):
            continue
        if _clash(buffer, tensor, sizes) or (
            is_output and all_known and _unproven(buffer, tensor, implied)
        ):
            role = "the output" if is_output else f"input {position + 1}"
            wanted = f"{buffer.label} of `{function.name}` is {Tensor(buffer.shape, buffer.dtype)}"
            message = f"{role} is {tensor}, but {wanted}"
            taken = [
                f"{shown(e)} = {shown(sizes[e])}"
                for e in buffer.shape or ()
                if shown(sizes.get(e, e)) != shown(e)
            ]
            yield (
                use.call.site,
                message + (f" with {listing(taken)}" if taken else ""),
                (*(tensor.shape or ()), *(buffer.shape or ())),
            )


def _unproven(buffer: TirBuffer, output: Tensor, sizes: dict[Value, Value]) -> bool:
    """An output whose shape follows from the inputs must provably have that shape.

    TVM follows only int64 sizes.
    """
    implied = [each if as_int(each) else sizes.get(each, UNKNOWN) for each in buffer.shape or ()]
    is_known = all(isinstance(each, (Const, Expr)) for each in implied)
    return is_known and any(map(unrelated, implied, output.shape or ()))


def _clash(buffer: TirBuffer, tensor: Tensor, sizes: dict[Value, Value]) -> bool:
    """`sizes` gathers the values that the arguments give to the PrimFunc's symbolic sizes."""
    if buffer.dtype and tensor.dtype and buffer.dtype != tensor.dtype:
        return True
    if buffer.shape is None or tensor.shape is None:
        return False
    return len(buffer.shape) != len(tensor.shape) or any(
        differ(sizes.setdefault(ours, theirs) if isinstance(ours, Var) else ours, theirs)
        for ours, theirs in zip(buffer.shape, tensor.shape, strict=True)
    )
