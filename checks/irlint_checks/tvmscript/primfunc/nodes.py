"""The tree of a PrimFunc."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from irlint_checks.core.facts import Fact, Note, NoteKind
from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value, as_str
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr, Local, Var

if TYPE_CHECKING:
    from irlint_checks.tvmscript.primfunc.buffers import TirBuffer

ZERO = Const(0)
_N = TypeVar("_N", bound="Node")


class Guard(NamedTuple):
    condition: Value
    holds: bool


class Access(NamedTuple):
    """A load or a store. An index may be a `Slice`."""

    buffer: TirBuffer
    indices: Sequence[Value]
    site: Site
    is_write: bool = False
    guards: tuple[Guard, ...] = ()
    """Those within its own expression, as from `T.if_then_else`."""


@dataclass(eq=False)
class Node:
    site: Site
    body: list[Node] = field(default_factory=list, kw_only=True)
    parent: Node | None = field(default=None, kw_only=True)
    accesses: list[Access] = field(default_factory=list, kw_only=True)
    """Those of its own expressions, loads first."""
    uses: list[tuple[Var | Local, Site]] = field(default_factory=list, kw_only=True)
    """The variables in its own expressions, each with the expression around it."""
    is_folded: bool = field(default=False, kw_only=True)
    """Whether TVM's simplifier removes it, with all below it."""

    def add(self, child: _N, position: int | None = None) -> _N:
        child.parent = self
        self.body.insert(len(self.body) if position is None else position, child)
        return child

    def walk(self) -> Iterator[Node]:
        """Itself and all below it, in the order of the program."""
        pending: list[Node] = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.body)

    def below(self, kind: type[_N]) -> list[_N]:
        return [node for node in self.walk() if isinstance(node, kind)]

    def ancestors(self) -> Iterator[Node]:
        """Innermost first."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    def above(self, kind: type[_N]) -> list[_N]:
        return [node for node in self.ancestors() if isinstance(node, kind)]


@dataclass(eq=False)
class Statement(Node):
    is_sync: bool = False
    is_opaque: bool = False
    """It calls something that has no model."""
    stored: Value | None = None
    """The value as it is written, if it is a store."""
    chooses: bool = False
    """Whether it may hold an `if_then_else`, which can keep it from being vectorized."""


@dataclass(eq=False)
class Loop(Node):
    var: Var
    start: Value
    extent: Value
    """With a step, the distance from start to stop."""
    kind: str = "serial"
    """Or `parallel`, `vectorized`, `unroll`, `thread_binding`, `launch_thread`."""
    thread: Value | None = None
    step: Value | None = None
    annotated: bool = False

    @property
    def tag(self) -> str:
        return as_str(self.thread) or ""

    @property
    def is_launched(self) -> bool:
        """Whether a GPU's blocks or threads run it."""
        return self.tag.startswith(("blockIdx.", "threadIdx."))


@dataclass(eq=False)
class Branch(Node):
    """Code that runs only if a guard holds. The condition may be unknown."""

    guard: Guard


@dataclass(eq=False)
class Init(Node):
    pass


@dataclass(eq=False)
class Block(Node):
    name: str | None
    axes: list[Axis] = field(default_factory=list)
    reads: list[Access] | None = None
    """As stated. None leaves them to be inferred."""
    writes: list[Access] | None = None
    predicate: Value | None = None
    clauses: dict[str, Site] = field(default_factory=dict)

    @property
    def has_init(self) -> bool:
        return any(isinstance(node, Init) for node in self.body)

    @property
    def reduces(self) -> bool:
        return any(axis.kind == "reduce" for axis in self.axes)


class ScopeId(NamedTuple):
    """In a low-level kernel, the position of a thread, a warp or the like in a wider scope."""

    outer: str
    inner: str
    extent: int | None
    site: Site
    owner: Node
    entry: int
    """How many device entries come before it."""
    variables: list[Var]


@dataclass(kw_only=True, eq=False)
class PrimFunc(Fact):
    """A function as it is written."""

    name: str
    root: Node
    decorator: Site
    verified: bool
    s_tir: bool | None
    """Whether it has the flag. None if that is unknown."""
    module_s_tir: bool | None = False
    parameters: list[Value] = field(default_factory=list)
    """With the buffer in place of a handle that is matched to one."""
    buffers: list[TirBuffer] = field(default_factory=list)
    locals: list[Local] = field(default_factory=list)
    attributes: dict[str, Value] = field(default_factory=dict)
    entries: list[Site] = field(default_factory=list)
    """The calls of `T.device_entry`."""
    ids: list[ScopeId] = field(default_factory=list)
    tiles: list[Site] = field(default_factory=list)
    """The operations on tiles."""
    hidden: bool = False
    """Whether it may have statements that the tree lacks."""
    blurred: bool = False
    """Whether it may have loads and stores that the tree lacks."""
    jumps: bool = False
    """Whether it has a `break`, `continue`, `return` or assertion."""

    def first_low_level(self) -> Site | None:
        """An operation on tiles, or an id that is used."""
        used = {var for node in self.root.walk() for var, _ in node.uses}
        return next(
            iter([*(each.site for each in self.ids if used & {*each.variables}), *self.tiles]), None
        )

    def notes(self, targets: Sequence[Target]) -> Iterable[Note]:
        for buffer in self.buffers:
            if text := buffer.describe():
                for site in buffer.mentions:
                    yield Note(NoteKind.HOVER, site.location, f"{buffer.name}: {text}")
                if buffer.target and buffer.is_computed:
                    yield Note(NoteKind.HINT, buffer.target.location, f": {text}")
        for loop in self.root.below(Loop):
            yield from _range_note(loop.var, loop.var.name, loop.var.bounds)


def _range_note(var: Expr, name: str | None, bounds: tuple[int, int] | None) -> Iterator[Note]:
    if name and bounds:
        text = f"{name}: {var.dtype or 'integer'} from {bounds[0]} to {bounds[1]}"
        yield Note(NoteKind.HOVER, var.site.location, text)
