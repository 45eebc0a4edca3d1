"""What a schedule knows of its functions, and the loops and blocks that arguments stand for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from irlint_checks.core.finding import Related
from irlint_checks.core.wording import listing, nearest_name
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript.edits import changed_to
from irlint_checks.tvmscript.primfunc.nodes import Block, Loop
from irlint_checks.tvmscript.programs import IRModule, Program
from irlint_checks.tvmscript.refusals import LOOP_STRUCTURE, MISSING_BLOCK, STALE_LOOP
from irlint_checks.tvmscript.schedule.handles import Handle, path_of
from irlint_checks.tvmscript.schedule.nest import Nest, Unmodelled

_N = TypeVar("_N", Loop, Block)


class State:
    def __init__(self, module: IRModule | None) -> None:
        self.functions: dict[str, Value] | None = None
        """None once they are unknown."""
        self.nests: dict[str, Nest] = {}
        self.current: str | None = None
        self.has_chosen = False
        self.consumed: dict[Handle, Site] = {}
        """The loops with no node that have been split or fused."""
        self.knows_names = bool(module and module.knows_names)
        if module and module.complete:
            self.functions = dict(module.functions)
            self.current = _entry(module)

    def forget(self) -> None:
        self.functions, self.nests = None, {}

    def consume(self, handles: Sequence[Value], site: Site) -> None:
        """Even in an unknown function, a loop that is split or fused is gone."""
        self.forget()
        for handle in handles:
            if isinstance(handle, Handle) and handle.path == path_of(site):
                self.consumed[handle] = site

    def check_handles(self, call: Call) -> None:
        given = [(value, call.site_of(position)) for position, value in enumerate(call.args)]
        given += [(value, call.site_of(None, name)) for name, value in call.keywords.items()]
        for handle, site in given:
            if isinstance(handle, Handle) and (ended := self._end_of(handle)):
                what = f"`{site.text}`" if site.text.isidentifier() else f"this {handle.kind}"
                related = [Related(ended.location, "this replaced it")]
                raise STALE_LOOP.error(
                    site, f"{what} is no longer in the schedule", related=related
                )

    def _end_of(self, handle: Handle) -> Site | None:
        if handle.node and handle.nest and handle.nest in self.nests.values():
            return handle.nest.gone.get(handle.node)
        return self.consumed.get(handle)

    def nest(self, name: str | None, site: Site) -> Nest:
        if self.functions is None or name is None:
            raise Unmodelled
        if name not in self.functions and not self.knows_names:
            raise Unmodelled
        if name not in self.functions:
            names = listing(f"`{each}`" for each in self.functions)
            raise MISSING_BLOCK.error(site, f"the module has no function `{name}`, only {names}")
        function = self.functions[name]
        if not isinstance(function, Program) or function.function.hidden:
            raise Unmodelled
        if name not in self.nests:
            self.nests[name] = Nest(function)
        return self.nests[name]

    def node(self, kind: type[_N], call: Call, position: int, name: str) -> tuple[Nest, _N]:
        value, site = call.require(position, name), call.site_of(position, name)
        if kind is Block and as_str(value) is not None:
            value = self.find(value, self.working_on(site), site)
        wanted = kind.__name__.lower()
        if isinstance(value, (Tuple, List)) or (isinstance(value, Handle) and value.kind != wanted):
            given = value.kind if isinstance(value, Handle) else "list"
            raise LOOP_STRUCTURE.error(site, f"a {wanted} is needed here, and this is a {given}")
        if isinstance(value, Const) and not value.is_none():
            raise LOOP_STRUCTURE.error(
                site, f"a {wanted} is needed here, and this is {value.value!r}"
            )
        nest, node = (value.nest, value.node) if isinstance(value, Handle) else (None, None)
        if nest and nest in self.nests.values() and isinstance(node, kind):
            return nest, node
        raise Unmodelled

    def all_loops(self, call: Call) -> tuple[Nest, list[Loop]]:
        found = [self.node(Loop, call, position, "") for position in range(len(call.args))]
        if len({nest for nest, _ in found}) != 1:
            raise Unmodelled
        return found[0][0], [loop for _, loop in found]

    def find(self, name: Value, nest: Nest, site: Site) -> Handle:
        text, blocks = as_str(name), nest.blocks
        found = [block for block in blocks if block.name == text]
        if text is None or not (found or all(block.name is not None for block in blocks)):
            raise Unmodelled
        if len(found) > 1:
            raise MISSING_BLOCK.error(site, f"{len(found)} blocks are named `{text}`")
        if found or (text == "root" and blocks):
            return Handle("block", site, nest, found[0] if found else nest.root)
        known = [block.name for block in blocks if block.name]
        others = f"only {listing(f'`{each}`' for each in known[:8])}" if known else "and no other"
        nearest = nearest_name(text, known, cutoff=0.6) or (known[0] if len(known) == 1 else None)
        message = f"`{nest.program.function.name}` has no block `{text}`, {others}"
        raise MISSING_BLOCK.error(
            site, message, name, fixes=lambda: changed_to(name, nearest) if nearest else ()
        )

    def working_on(self, site: Site) -> Nest:
        """Only `main` is chosen unasked, even in a module with one PrimFunc."""
        if self._needs_a_function():
            names = listing(f"`{name}`" for name in self._programs())
            message = f"no PrimFunc is named `main`, only {names}: call `work_on` first"
            raise MISSING_BLOCK.error(site, message, since="0.14")
        return self.nest(self.current, site)

    def _programs(self) -> dict[str, Program]:
        return {name: f for name, f in (self.functions or {}).items() if isinstance(f, Program)}

    def _needs_a_function(self) -> bool:
        if self.current or self.has_chosen or UNKNOWN in (self.functions or {}).values():
            return False
        programs = self._programs().values()
        return bool(programs) and not any(_is_entry(p) or p.function.hidden for p in programs)


def argument(call: Call, position: int, name: str) -> tuple[Value, Site]:
    return call.require(position, name), call.site_of(position, name)


def _is_entry(program: Program) -> bool:
    return any("is_entry_func" in key for key in program.function.attributes)


def _entry(module: IRModule) -> str | None:
    """The function that a new schedule works on."""
    programs = {name: f for name, f in module.functions.items() if isinstance(f, Program)}
    if any(map(_is_entry, programs.values())):
        return None
    return "main" if "main" in programs else None
