"""A Python operator or function is given a value that exists only on the device.

## What it finds
A kernel's body runs once, in Python, to build a program. An element of a buffer or a loop variable
is then an expression, not a number, so these fail on it: `**`, `pow`, `divmod`, `abs`, `min`,
`max`, `round`, `int`, `float`, `bool`, `any`, `all`, `sorted`, the functions of `math` and of
torch, the methods of torch tensors, and indexing a Python list or a torch tensor. On Python numbers
they are fine. Plain functions that a kernel calls are followed too.

An eager kernel's tensor argument has no `.shape` above the line that declares it: use `T.const`.

## What the toolchain says
```text
TypeError: unsupported operand type(s) for ** or pow(): 'BufferLoad' and 'int'
TypeError: must be real number, not BufferLoad
ValueError: Cannot use and / or / not operator to Expr, hint: use tvm.tirx.all / tvm.tirx.any
instead
```

## Example
```python
for i in T.Parallel(128):
    Y[i] = max(math.exp(X[i]), 1.0)
```

## Fix
Use TileLang's own function: `T.exp`, `T.max`, `T.pow`, `T.cast`. The fixes are safe where the two
compute the same.
"""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import as_int, as_str
from irlint_checks.python.faults import fault
from irlint_checks.python.sharing.origins import is_settled
from irlint_checks.tilelang.fixes.edits import operand
from irlint_checks.tilelang.tracing.misuses import PythonOnDevice
from irlint_checks.tir.expressions import type_of

_MATH = (
    "exp exp2 log log2 log10 log1p sqrt sin cos tan sinh cosh tanh asin acos atan atan2 erf floor "
    "ceil trunc pow fmod isnan isinf isfinite copysign"
)
_FUNCTIONS = {
    **{name: name for name in ("abs", "min", "max", "round", "pow")},
    **{f"math.{name}": name for name in _MATH.split()},
    "math.fabs": "abs",
}
_CASTS = {"int": "int32", "float": "float32"}
_CHANGE_TYPE = ("floor", "ceil", "trunc", "round")


@rule("tilelang/python-on-device-value", PythonOnDevice)
def check(misuse: PythonOnDevice, setup: Setup) -> Iterator[Fault]:
    name = misuse.name
    if name == "[]":
        message = "a Python list cannot be indexed by a value that exists only on the device"
    elif name == "tensor[]":
        message = "a torch tensor cannot be indexed on the device; declare it as a `T.Tensor`"
    elif name == "undeclared":
        message = (
            f"an argument has no `.{as_str(misuse.operands[0])}` before it is declared; "
            "take its sizes from `T.const`"
        )
    elif name.startswith("."):
        message = f"a value on the device has no `{name}`: it is not a torch tensor"
    else:
        message = f"`{name}` needs Python numbers, but this value exists only on the device"
    yield fault(misuse.site, message, fixes=partial(_fixes, misuse))


def _fixes(misuse: PythonOnDevice) -> Iterator[Fix]:
    site, node, name, prefix = misuse.site, misuse.site.node, misuse.name, misuse.prefix
    if name in ("**", "pow") and isinstance(node, (ast.BinOp, ast.Call)):
        parts = (node.left, node.right) if isinstance(node, ast.BinOp) else node.args
        yield from _powers(misuse, [site.at(part) for part in parts])
    if not isinstance(node, ast.Call) or node.keywords or len(node.args) != len(misuse.operands):
        return
    arguments = [site.at(each) for each in node.args]
    if name == "divmod" and len(arguments) == 2:
        left, right = map(operand, arguments)
        text = f"({left} // {right}, {left} % {right})"
        yield Fix("Use `//` and `%`", True, (site.replaced_by(text),))
    elif name in _CASTS and len(arguments) == 1:
        text = f'{prefix}.cast({arguments[0].text}, "{_CASTS[name]}")'
        yield Fix(f"Use `{prefix}.cast`", False, (site.replaced_by(text),))
    elif name in ("min", "max") and len(arguments) > 2:
        text = arguments[0].text
        for argument in arguments[1:]:
            text = f"{prefix}.{name}({text}, {argument.text})"
        yield Fix(f"Use `{prefix}.{name}`", True, (site.replaced_by(text),))
    elif name in _FUNCTIONS and name != "pow":
        own = f"{prefix}.{_FUNCTIONS[name]}"
        floats = all(dtype and dtype.is_float for dtype in map(type_of, misuse.operands))
        safe = _FUNCTIONS[name] not in _CHANGE_TYPE and (floats or "." not in name)
        yield Fix(f"Use `{own}`", safe, (site.at(node.func).replaced_by(own),))


def _powers(misuse: PythonOnDevice, parts: Sequence[Site]) -> Iterator[Fix]:
    if len(parts) != 2:
        return
    site, (base, exponent), prefix = misuse.site, misuse.operands, misuse.prefix
    dtypes = [type_of(each) for each in misuse.operands]
    if as_int(exponent) == 2:
        text = f"({operand(parts[0])} * {operand(parts[0])})"
        yield Fix("Multiply it by itself", is_settled(parts[1]), (site.replaced_by(text),))
    elif as_int(base) == 2 and dtypes[1] and dtypes[1].is_integer:
        yield Fix("Shift instead", False, (site.replaced_by(f"(1 << {operand(parts[1])})"),))
    elif any(dtype and dtype.is_float for dtype in dtypes):
        text = f"{prefix}.pow({parts[0].text}, {parts[1].text})"
        yield Fix(f"Use `{prefix}.pow`", False, (site.replaced_by(text),))
