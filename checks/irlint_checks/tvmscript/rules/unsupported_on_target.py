"""Something that the target's code generator cannot express.

## What it finds
- A thread binding, when the target is a CPU.
- A vectorized loop wider than the target's vectors: on CUDA, more than 8 lanes of 16 or 32 bits,
  or an odd number (3 lanes of 32 bits exist); on Metal and WebGPU, more than 4.
- float64 on Metal and WebGPU; int64 and `blockIdx.z` on WebGPU.

The rule needs a target, in the code or in the settings.

## What the toolchain says
```text
not implemented
Cannot convert type float32x16 to CUDA type
```

## Example
```python
for t in T.thread_binding(64, thread="threadIdx.x"):
    ...
tvm.compile(clear, target="llvm")
```

## Fix
Build for the target that the function was scheduled for, or split the vectorized loop.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import DType
from irlint_checks.tvmscript.primfunc.nodes import Block, Loop, Statement
from irlint_checks.tvmscript.primfunc.ranges import Resolver, variables
from irlint_checks.tvmscript.programs import Kernel

_MISSING_DTYPES = {"metal": ("float64",), "webgpu": ("float64", "int64", "uint64")}


@rule("tvmscript/unsupported-on-target", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    if not (setup.selection.targets and kernel.launches):
        return
    family, first = setup.target.family, kernel.launches[0]
    if family == "cpu":
        severity = None if kernel.is_built or kernel.function.target else Severity.WARNING
        yield fault(
            first.site, f"`{first.tag}` needs a GPU, so it cannot be built", severity=severity
        )
        return
    accesses = [a for launch in kernel.launches for node in launch.walk() for a in node.accesses]
    for buffer in dict.fromkeys(access.buffer for access in accesses):
        if buffer.origin == "parameter" and str(buffer.dtype) in _MISSING_DTYPES.get(family, ()):
            yield fault(buffer.site, f"{buffer.label} is {buffer.dtype}, which does not exist")
    for loop in kernel.loops:
        if family == "webgpu" and loop.tag == "blockIdx.z":
            yield fault(loop.site, "`blockIdx.z` is reserved")
        lanes = as_int(loop.extent) if loop.kind == "vectorized" else None
        if (
            lanes
            and (dtype := _vector_dtype(loop, kernel.resolve))
            and not _exists(family, dtype, lanes)
        ):
            yield fault(loop.site, f"there is no vector of {lanes} {dtype} values", [loop.extent])


def _vector_dtype(loop: Loop, resolve: Resolver) -> DType | None:
    """That of a store which certainly becomes a vector store."""
    nodes = list(loop.walk())[1:]
    if not all(
        (isinstance(n, Statement) and not n.chooses) or (isinstance(n, Block) and not n.predicate)
        for n in nodes
    ):
        return None
    accesses = [access for node in nodes for access in node.accesses]
    is_copy = len(accesses) == 2 and accesses[0].buffer.origin == "parameter"
    for access in (access for access in accesses if access.is_write and access.indices):
        form = resolve.linear(access.indices[-1])
        if form and form.factors.get(loop.var) == 1 and access.buffer.origin == "parameter":
            return access.buffer.dtype
        if is_copy and loop.var in variables(map(resolve, access.indices)):
            return access.buffer.dtype
    return None


def _exists(family: str, dtype: DType, lanes: int) -> bool:
    if family in ("metal", "webgpu"):
        return lanes <= 4
    if family == "cuda" and dtype.name == "float16":
        return lanes in (1, 2, 4, 6, 8)
    if family != "cuda" or dtype.name not in ("float32", "int32", "uint32"):
        return True
    return lanes <= 4 or lanes in (6, 8)
