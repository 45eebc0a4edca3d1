"""What tracing a kernel leaves: nested blocks, and the operations in them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_int, as_ints

if TYPE_CHECKING:
    from irlint_checks.tilelang.ir.buffers import Buffer, Region
    from irlint_checks.tilelang.ir.scalars import Expr


@dataclass(eq=False)
class Block:
    """A function, a launch, a loop or one side of a condition, as the device sees it."""

    site: Site
    parent: Block | None = None
    threads: Value = UNKNOWN
    """How many take part in its operations."""
    lanes: range | None = None
    """Which they are, if a condition has narrowed them."""
    entering: frozenset[int] | None = None
    """The threads that really come here, if a condition picks some. The compiler may miss that."""
    nest: Loop | None = None
    """The outermost `T.Parallel` loop that it is in."""
    conditional: bool = False
    """Some iterations or threads may skip it."""
    dead: bool = False
    maybe: bool = False
    """It stands behind a Python condition whose value is unknown."""
    statements: int = 0
    closed: bool = False
    statement: Site | None = None
    """The Python statement that opens it."""

    def outwards(self) -> Iterator[Block]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent


@dataclass(eq=False)
class Branch(Block):
    condition: Value = UNKNOWN


@dataclass(eq=False)
class Loop(Block):
    kind: str = "serial"
    """TileLang's name for it in lower case, `while`, or `unknown` if it may be Python's."""
    extents: Sequence[Value] = ()
    variables: Sequence[Expr] = ()
    options: Mapping[str, Value] = field(default_factory=dict)
    """Further arguments, such as `num_stages`."""
    is_left_early: bool = False
    """It has a `break` or a `continue`."""

    @property
    def sizes(self) -> tuple[int, ...] | None:
        return as_ints(self.extents)

    @property
    def stages(self) -> int | None:
        return as_int(self.options["num_stages"]) if "num_stages" in self.options else 0


@dataclass(eq=False)
class Operation(Value):
    site: Site
    block: Block = field(init=False)
    threads: Value = field(default=UNKNOWN, init=False)
    """How many take part."""
    maybe: bool = field(default=False, init=False)
    """It stands behind a Python condition whose value is unknown."""

    @property
    def reads(self) -> Sequence[Buffer]:
        return ()

    @property
    def writes(self) -> Sequence[Buffer]:
        return ()

    @property
    def buffers(self) -> Sequence[Buffer]:
        return (*self.reads, *self.writes)


@dataclass(eq=False)
class Access(Operation):
    """The load of one element, or with a `value` its store."""

    buffer: Buffer
    indices: Sequence[Value]
    value: Value | None = None
    live: bool = False
    """The compiler removes a load whose value nothing uses."""
    guarded: bool = False
    """It is an operand of a conditional expression."""

    @property
    def reads(self) -> Sequence[Buffer]:
        return () if self.value else (self.buffer,)

    @property
    def writes(self) -> Sequence[Buffer]:
        return (self.buffer,) if self.value else ()


@dataclass(eq=False)
class TileOperation(Operation):
    """One that all the threads carry out together."""


@dataclass(eq=False)
class Transfer(TileOperation):
    source: Region
    destination: Region

    @property
    def reads(self) -> Sequence[Buffer]:
        return (self.source.buffer,)

    @property
    def writes(self) -> Sequence[Buffer]:
        return (self.destination.buffer,)


@dataclass(eq=False)
class Copy(Transfer):
    options: Mapping[str, Value]


@dataclass(eq=False)
class AsyncCopy(Transfer):
    """`T.async_copy`, which must become `cp.async`."""


@dataclass(eq=False)
class BulkCopy(Transfer):
    """`T.tma_copy`, which must go through the tensor memory accelerator."""

    barrier: Value | None


@dataclass(eq=False)
class Atomic(Transfer):
    """`T.atomic_add` and its like, on a whole tile."""


@dataclass(eq=False)
class Im2Col(Transfer):
    """Loads a tile of image patches from global memory."""


@dataclass(eq=False)
class Reduce(Transfer):
    kind: str
    """`sum`, `max` and so on."""
    dim: Value
    clear: Value


@dataclass(eq=False)
class Scan(Transfer):
    """`T.cumsum` or `T.cummax`."""

    dim: Value


@dataclass(eq=False)
class Fill(TileOperation):
    region: Region

    @property
    def writes(self) -> Sequence[Buffer]:
        return (self.region.buffer,)


@dataclass(eq=False)
class Gemm(TileOperation):
    a: Region
    b: Region
    c: Region
    transpose_a: Value
    transpose_b: Value
    policy: Value
    clear: Value
    needs_wgmma: bool = False
    annotated: bool = False
    """It has `annotations`, which may change what its shapes mean."""

    @property
    def reads(self) -> Sequence[Buffer]:
        return self.a.buffer, self.b.buffer, self.c.buffer

    @property
    def writes(self) -> Sequence[Buffer]:
        return (self.c.buffer,)

    @property
    def m(self) -> Value:
        return self.c.extent(-2)

    @property
    def n(self) -> Value:
        return self.c.extent(-1)

    @property
    def k(self) -> Value:
        transposed = self.transpose_a.truth()
        return UNKNOWN if transposed is None else self.a.extent(-2 if transposed else -1)


@dataclass(eq=False)
class Signal(Operation):
    """Each thread arrives at a barrier, or waits for it."""

    barrier: Region
    parity: Value | None
    """None for an arrival."""

    @property
    def reads(self) -> Sequence[Buffer]:
        return (self.barrier.buffer,)


@dataclass(eq=False)
class RegisterLimit(Operation):
    """`T.set_max_nreg`"""

    count: Value


@dataclass(eq=False)
class ReducerStep(Operation):
    step: str
    """`init`, `update` or `finalize`."""
    reducer: Buffer
    result: Buffer | None = None

    @property
    def writes(self) -> Sequence[Buffer]:
        return (self.reducer, self.result) if self.result else (self.reducer,)


@dataclass(eq=False)
class View(Operation):
    """`T.view` or `T.reshape`. It touches no data."""

    source: Buffer
    result: Buffer


@dataclass(eq=False)
class Use(Operation):
    """Something that is not modelled is given a buffer, and may do anything with it."""

    buffer: Buffer

    @property
    def reads(self) -> Sequence[Buffer]:
        return (self.buffer,)

    @property
    def writes(self) -> Sequence[Buffer]:
        return (self.buffer,)
