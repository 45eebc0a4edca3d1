"""A `Schedule`: it follows the primitives that it knows, and forgets the functions at any other."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from irlint_checks.core.finding import Related
from irlint_checks.core.wording import counted, listing, nearest_name
from irlint_checks.evaluator.containers import List, Tuple
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int, as_ints, as_str
from irlint_checks.tvmscript.edits import changed_to
from irlint_checks.tvmscript.faults import (
    IndexCount,
    LoopStructure,
    MissingBlock,
    Refused,
    StaleLoop,
)
from irlint_checks.tvmscript.names import Member
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.nodes import Block, Loop, Node
from irlint_checks.tvmscript.programs import IRModule, Program
from irlint_checks.tvmscript.schedule import loops, moves, stages
from irlint_checks.tvmscript.schedule.handles import Handle, Loops, LoopStatement, path_of
from irlint_checks.tvmscript.schedule.layouts import transform_layout
from irlint_checks.tvmscript.schedule.nest import (
    Nest,
    Unmodelled,
    child_blocks,
    copied,
    loops_of,
    reads_of,
    writes_of,
)
from irlint_checks.tvmscript.schedule.rfactor import rfactor
from irlint_checks.tvmscript.usage import Usage

_N = TypeVar("_N", Loop, Block)
_QUERIES = frozenset(
    "show get get_sref seed fork_seed copy "  # noqa: SIM905
    "get_output_blocks sample_categorical storage_align can_decompose_padding".split()
)


class Schedule(Value):
    def __init__(self, module: IRModule | None, usage: Usage, site: Site) -> None:
        self._usage = usage
        self._path = path_of(site)
        self._trail = site.evaluator.trail
        self._functions: dict[str, Value] | None = None
        """None once they are unknown."""
        self._nests: dict[str, Nest] = {}
        self._current: str | None = None
        self._has_chosen = False
        self._is_taken = False
        self._copies: list[Schedule] = []
        self._consumed: dict[Handle, Site] = {}
        """The loops with no node that have been split or fused."""
        self._knows_names = bool(module and module.knows_names)
        if module and module.complete:
            self._functions = dict(module.functions)
            self._current = _entry(module)

    def results(self) -> Iterator[Program]:
        """The functions as the schedule leaves them, unless something has taken them since."""
        for name, function in (self._functions or {}).items():
            if isinstance(function, Program) and not self._is_taken:
                result = copied(self._nests[name].program if name in self._nests else function)
                result.trail = self._trail
                yield result
        for twin in self._copies:
            yield from twin.results()

    def attribute(self, name: str, site: Site) -> Value:
        self._usage.note_method(Member("Schedule", name), site)
        if name == "mod" and self._functions is not None:
            return _Snapshot(self, self._functions, self._nests)
        if name in ("mod", "trace", "state", "func_working_on"):
            return UNKNOWN
        return Native(partial(self._apply, name))

    def escape(self, site: Site) -> None:
        self._functions, self._nests = None, {}

    def hand_over(self) -> None:
        self._is_taken = True

    def _apply(self, name: str, call: Call) -> Value:
        self._usage.note_call(Member("Schedule", name), call)
        changes = name not in _QUERIES and not name.startswith(("get_", "sample_"))
        self._is_taken &= not changes
        try:
            self._check_handles(call)
            if name in _PRIMITIVES and call.complete:
                return _PRIMITIVES[name](self, call)
            if name not in _QUERIES:
                raise Unmodelled
        except Refused as refused:
            call.site.evaluator.emit(refused.refusal)
            self.escape(call.site)
        except Unmodelled:
            if changes:
                self.escape(call.site)
        finally:
            if changes and path_of(call.site) != self._path:
                self.escape(call.site)
        return UNKNOWN

    def _check_handles(self, call: Call) -> None:
        given = [(value, call.site_of(position)) for position, value in enumerate(call.args)]
        given += [(value, call.site_of(None, name)) for name, value in call.keywords.items()]
        for handle, site in given:
            if isinstance(handle, Handle) and (ended := self._end_of(handle)):
                what = f"`{site.text}`" if site.text.isidentifier() else f"this {handle.kind}"
                related = [Related(ended.location, "this replaced it")]
                raise StaleLoop.error(site, f"{what} is no longer in the schedule", related=related)

    def _end_of(self, handle: Handle) -> Site | None:
        if handle.node and handle.nest and handle.nest in self._nests.values():
            return handle.nest.gone.get(handle.node)
        return self._consumed.get(handle)

    def _nest(self, name: str | None, site: Site) -> Nest:
        if self._functions is None or name is None:
            raise Unmodelled
        if name not in self._functions and not self._knows_names:
            raise Unmodelled
        if name not in self._functions:
            names = listing(f"`{each}`" for each in self._functions)
            raise MissingBlock.error(site, f"the module has no function `{name}`, only {names}")
        function = self._functions[name]
        if not isinstance(function, Program) or function.function.hidden:
            raise Unmodelled
        if name not in self._nests:
            self._nests[name] = Nest(function)
        return self._nests[name]

    def _node(self, kind: type[_N], call: Call, position: int, name: str) -> tuple[Nest, _N]:
        value, site = call.require(position, name), call.site_of(position, name)
        if kind is Block and as_str(value) is not None:
            value = self._find(value, self._nest(self._current, site), site)
        wanted = kind.__name__.lower()
        if isinstance(value, Tuple | List) or (isinstance(value, Handle) and value.kind != wanted):
            given = value.kind if isinstance(value, Handle) else "list"
            raise LoopStructure.error(site, f"a {wanted} is needed here, and this is a {given}")
        nest, node = (value.nest, value.node) if isinstance(value, Handle) else (None, None)
        if nest and nest in self._nests.values() and isinstance(node, kind):
            return nest, node
        raise Unmodelled

    def _all_loops(self, call: Call) -> tuple[Nest, list[Loop]]:
        found = [self._node(Loop, call, position, "") for position in range(len(call.args))]
        if len({nest for nest, _ in found}) != 1:
            raise Unmodelled
        return found[0][0], [loop for _, loop in found]

    def _find(self, name: Value, nest: Nest, site: Site) -> Handle:
        text, blocks = as_str(name), nest.blocks
        found = [block for block in blocks if block.name == text]
        if text is None or not (found or all(block.name is not None for block in blocks)):
            raise Unmodelled
        if len(found) > 1:
            raise MissingBlock.error(site, f"{len(found)} blocks are named `{text}`")
        if found or (text == "root" and blocks):
            return Handle("block", site, nest, found[0] if found else nest.root)
        known = [block.name for block in blocks if block.name]
        others = f"only {listing(f'`{each}`' for each in known[:8])}" if known else "and no other"
        nearest = nearest_name(text, known, cutoff=0.6) or (known[0] if len(known) == 1 else None)
        message = f"`{nest.program.function.name}` has no block `{text}`, {others}"
        raise MissingBlock.error(
            site, message, name, fixes=lambda: changed_to(name, nearest) if nearest else ()
        )

    def _get_block(self, call: Call) -> Value:
        given = call.get(1, "func_name")
        function = self._current if given is None or given.is_none() else as_str(given)
        if (given is None or given.is_none()) and self._needs_a_function():
            message = "the module has several PrimFuncs and no `main`: call `work_on` first"
            raise MissingBlock.error(call.site, message)
        nest = self._nest(function, call.site_of(1, "func_name"))
        return self._find(call.require(0, "name"), nest, call.site_of(0, "name"))

    def _needs_a_function(self) -> bool:
        functions = list((self._functions or {}).values())
        programs = [each for each in functions if isinstance(each, Program)]
        is_plain = UNKNOWN not in functions and not any(
            _is_entry(each) or each.function.hidden for each in programs
        )
        return len(programs) > 1 and is_plain and not (self._current or self._has_chosen)

    def _copy(self, call: Call) -> Value:
        """The handles so far go on working in the copy, but have no nodes there."""
        module = None if self._functions is None else _Snapshot(self, self._functions, self._nests)
        twin = Schedule(module, self._usage, call.site)
        twin._current, twin._has_chosen, twin._knows_names = self._current, True, self._knows_names
        self._copies.append(twin)
        self.hand_over()
        return twin

    def _get(self, call: Call) -> Value:
        node = getattr(call.get(0), "node", None)
        is_current = getattr(call.get(0), "nest", None) in self._nests.values()
        return LoopStatement(node.extent) if isinstance(node, Loop) and is_current else UNKNOWN

    def _add_unit_loop(self, call: Call) -> Value:
        is_loop = getattr(call.get(0, "block_or_loop"), "kind", None) == "loop"
        nest, node = (
            self._node(Loop, call, 0, "block_or_loop")
            if is_loop
            else self._node(Block, call, 0, "block_or_loop")
        )
        return Handle("loop", call.site, nest, loops.add_unit_loop(node, call.site))

    def _work_on(self, call: Call) -> Value:
        self._has_chosen = True
        self._current = as_str(call.get(0, "func_name"))
        self._nest(self._current, call.site)
        return NONE

    def _get_loops(self, call: Call) -> Value:
        nest, block = self._node(Block, call, 0, "block")
        if block in nest.vague:
            raise Unmodelled
        return _handles(nest, loops_of(block), call.site)

    def _children(self, call: Call) -> Value:
        handle = call.require(0, "block_or_loop")
        if not (isinstance(handle, Handle) and handle.node and handle.nest in self._nests.values()):
            raise Unmodelled
        found = child_blocks(handle.node)
        if handle.nest and handle.node is handle.nest.root and found and not found[0].axes:
            raise Unmodelled  # that one may be the root itself
        return Loops((Handle("block", call.site, handle.nest, each) for each in found), "block")

    def _align(self, call: Call) -> Value:
        nest, block = self._node(Block, call, 0, "block")
        index, site = _argument(call, 1, "buffer_index")
        buffer = stages.buffer_at(nest, block, index, site, written=True)
        if buffer.shape:
            axis, site = _argument(call, 2, "axis")
            if not -len(buffer.shape) <= (as_int(axis) or 0) < len(buffer.shape):
                has = f"{buffer.label} has {counted(len(buffer.shape), 'dimension')}"
                raise IndexCount.error(site, f"{has}, so there is no axis {as_int(axis)}", axis)
        return NONE

    def _blockize(self, call: Call, name: str) -> Value:
        handle = call.require(0, name)
        if not (isinstance(handle, Handle) and handle.kind == "loop"):
            raise Unmodelled
        nest, loop = self._node(Loop, call, 0, name)
        outer = stages.blockize(nest, loop, call.site)
        if name == "target":
            return Handle("block", call.site, nest, outer)
        outer.add(Block(call.site, None))  # an intrinsic may bring blocks of any name
        return NONE

    def _neighbours(self, call: Call, producers: bool) -> Value:
        nest, block = self._node(Block, call, 0, "block")
        blocks, read, written = nest.stages(), _read(block), _written(block)
        if block not in blocks or any(len(nest.writers(each)) > 1 for each in read | written):
            raise Unmodelled
        position = blocks.index(block)
        if producers:
            found = [other for other in blocks[:position] if _written(other) & read]
        else:
            found = [other for other in blocks[position + 1 :] if _read(other) & written]
        if len(found) == 1:
            return List([Handle("block", call.site, nest, found[0])])
        return List(Handle("block", call.site) for _ in found)  # TVM's order is its own

    def _split(self, call: Call) -> Value:
        factors = loops.factors_of(call)
        try:
            nest, loop = self._node(Loop, call, 0, "loop")
            if factors is None or _is_set(call, 3, "disable_predication"):
                raise Unmodelled
            return _handles(nest, loops.split(nest, loop, factors, call), call.site)
        except Unmodelled:
            self._consume([call.require(0, "loop")], call.site)
            return UNKNOWN if factors is None else Loops(Handle("loop", call.site) for _ in factors)

    def _fuse(self, call: Call) -> Value:
        try:
            nest, given = self._all_loops(call)
            return Handle("loop", call.site, nest, loops.fuse(nest, given, call.site))
        except Unmodelled:
            self._consume(call.args, call.site)
            return Handle("loop", call.site)

    def _consume(self, handles: Sequence[Value], site: Site) -> None:
        """Even in an unknown function, a loop that is split or fused is gone."""
        self.escape(site)
        for handle in handles:
            if isinstance(handle, Handle) and handle.path == path_of(site):
                self._consumed[handle] = site

    def _reorder(self, call: Call) -> Value:
        loops.reorder(*self._all_loops(call), call.site)
        return NONE

    def _mark(self, call: Call, primitive: str) -> Value:
        thread = call.require(1, "thread_axis") if primitive == "bind" else None
        loops.mark(*self._node(Loop, call, 0, "loop"), primitive, thread, call.site)
        return NONE

    def _annotate(self, call: Call, annotated: bool) -> Value:
        handle = call.require(0, "block_or_loop")
        if isinstance(handle, Handle) and isinstance(handle.node, Loop):
            handle.node.annotated = annotated
        return NONE

    def _sample_tile(self, call: Call) -> Value:
        count = as_int(call.get(1, "n"))
        handle, decision = call.require(0, "loop"), call.require(3, "decision").items()
        loop, numbers = getattr(handle, "node", None), as_ints(decision)
        fits = isinstance(loop, Loop) and numbers and math.prod(numbers) == as_int(loop.extent)
        if decision and fits and len(decision) == count:
            return List(decision)
        return List([UNKNOWN] * count) if count and count < 64 else UNKNOWN

    def _inline(self, call: Call, inline: Callable[[Nest, Block, Site], None]) -> Value:
        inline(*self._node(Block, call, 0, "block"), call.site)
        return NONE

    def _move(self, call: Call, move: Callable[[Nest, Block, Loop, bool, Site], None]) -> Value:
        (nest, block), (_, loop) = (
            self._node(Block, call, 0, "block"),
            self._node(Loop, call, 1, "loop"),
        )
        keep_units = (call.get(2, "preserve_unit_loops") or Const(False)).truth()
        if keep_units is None or block not in nest.stages():
            raise Unmodelled
        move(nest, block, loop, keep_units, call.site)
        return NONE

    def _cache(self, call: Call, written: bool) -> Value:
        nest, block = self._node(Block, call, 0, "block")
        name = "write_buffer_index" if written else "read_buffer_index"
        buffer = stages.buffer_at(nest, block, *_argument(call, 1, name), written=written)
        if _is_set(call, 3, "consumer_blocks"):
            raise Unmodelled
        make = stages.cache_write if written else stages.cache_read
        stage = make(nest, block, buffer, call.require(2, "storage_scope"), call.site)
        return Handle("block", call.site, nest, stage)

    def _set_scope(self, call: Call) -> Value:
        nest, block = self._node(Block, call, 0, "block")
        buffer = stages.buffer_at(nest, block, *_argument(call, 1, "buffer_index"), written=True)
        stages.set_scope(nest, buffer, call.require(2, "storage_scope"), call.site)
        return NONE

    def _transform_layout(self, call: Call) -> Value:
        nest, block = self._node(Block, call, 0, "block")
        given, site = _argument(call, 1, "buffer")
        match given.items() if isinstance(given, Tuple) else as_str(given):
            case [side, index] if as_str(side) in ("read", "write"):
                written = as_str(side) == "write"
            case str(name):
                index, written = given, any(each.name == name for each in _written(block))
            case _:
                raise Unmodelled
        transform_layout(nest, stages.buffer_at(nest, block, index, site, written=written), call)
        return NONE

    def _rfactor(self, call: Call) -> Value:
        nest, loop = self._node(Loop, call, 0, "loop")
        return Handle("block", call.site, nest, rfactor(nest, loop, call))

    def _decompose(self, call: Call) -> Value:
        (nest, block), (_, loop) = (
            self._node(Block, call, 0, "block"),
            self._node(Loop, call, 1, "loop"),
        )
        return Handle(
            "block", call.site, nest, stages.decompose_reduction(nest, block, loop, call.site)
        )


class _Snapshot(IRModule):
    """`sch.mod`. Whoever takes it has the schedule's result."""

    def __init__(
        self, schedule: Schedule, functions: dict[str, Value], nests: dict[str, Nest]
    ) -> None:
        super().__init__({**functions, **{name: copied(n.program) for name, n in nests.items()}})
        self._schedule = schedule
        self.knows_names = schedule._knows_names

    def item(self, index: Value, site: Site) -> Value:
        self._schedule.hand_over()
        return super().item(index, site)

    def escape(self, site: Site) -> None:
        self._schedule.hand_over()


def _is_entry(program: Program) -> bool:
    return any("is_entry_func" in key for key in program.function.attributes)


def _entry(module: IRModule) -> str | None:
    """The function that a new schedule works on."""
    programs = {name: f for name, f in module.functions.items() if isinstance(f, Program)}
    if any(map(_is_entry, programs.values())):
        return None
    if "main" in programs:
        return "main"
    return (
        next(iter(programs))
        if len(programs) == 1 and UNKNOWN not in module.functions.values()
        else None
    )


def _read(block: Block) -> set[TirBuffer]:
    return {access.buffer for access in reads_of(block)}


def _written(block: Block) -> set[TirBuffer]:
    return {access.buffer for access in writes_of(block)}


def _is_set(call: Call, position: int, name: str) -> bool:
    return (call.get(position, name) or NONE).truth() is not False


def _argument(call: Call, position: int, name: str) -> tuple[Value, Site]:
    return call.require(position, name), call.site_of(position, name)


def _handles(nest: Nest, found: Sequence[Node], site: Site) -> Value:
    return Loops(Handle("loop", site, nest, loop) for loop in found)


_PRIMITIVES: dict[str, Callable[[Schedule, Call], Value]] = {
    **dict.fromkeys(("get_block", "get_sblock"), Schedule._get_block),
    **{
        name: partial(Schedule._mark, primitive=name)
        for name in ("parallel", "vectorize", "unroll", "bind")
    },
    "work_on": Schedule._work_on,
    "get_loops": Schedule._get_loops,
    "get_producers": partial(Schedule._neighbours, producers=True),
    "get_consumers": partial(Schedule._neighbours, producers=False),
    "transform_layout": Schedule._transform_layout,
    "rfactor": Schedule._rfactor,
    "get_child_blocks": Schedule._children,
    "storage_align": Schedule._align,
    "blockize": partial(Schedule._blockize, name="target"),
    "tensorize": partial(Schedule._blockize, name="block_or_loop"),
    "copy": Schedule._copy,
    "get": Schedule._get,
    "add_unit_loop": Schedule._add_unit_loop,
    "split": Schedule._split,
    "fuse": Schedule._fuse,
    "reorder": Schedule._reorder,
    "annotate": partial(Schedule._annotate, annotated=True),
    "unannotate": partial(Schedule._annotate, annotated=False),
    "sample_perfect_tile": Schedule._sample_tile,
    "compute_inline": partial(Schedule._inline, inline=moves.compute_inline),
    "reverse_compute_inline": partial(Schedule._inline, inline=moves.reverse_compute_inline),
    "compute_at": partial(Schedule._move, move=moves.compute_at),
    "reverse_compute_at": partial(Schedule._move, move=moves.reverse_compute_at),
    "cache_read": partial(Schedule._cache, written=False),
    "cache_write": partial(Schedule._cache, written=True),
    "set_scope": Schedule._set_scope,
    "decompose_reduction": Schedule._decompose,
}
