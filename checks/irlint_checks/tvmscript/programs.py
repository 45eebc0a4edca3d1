"""PrimFuncs and modules as the Python around them handles them, up to their build."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from irlint_checks.core.facts import Fact, Trail
from irlint_checks.core.hardware import Target
from irlint_checks.core.wording import counted, listing
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Unknown, Value, as_str
from irlint_checks.tvmscript.edits import changed_to
from irlint_checks.tvmscript.primfunc.expressions import Expr
from irlint_checks.tvmscript.primfunc.folding import without_folded
from irlint_checks.tvmscript.primfunc.nodes import Loop, Node, PrimFunc
from irlint_checks.tvmscript.primfunc.ranges import Resolver
from irlint_checks.tvmscript.refusals import TENSOR_SHAPE, UNDEFINED_NAME

_ONLY_PRINT = ("show", "script")


@dataclass(kw_only=True, eq=False)
class Kernel(Fact):
    """A PrimFunc as the compiler will get it: after its schedule, and through no other pass."""

    function: PrimFunc
    root: Node
    replaced: Mapping[Expr, Value]
    is_built: bool
    """Whether the file itself builds it."""
    has_pipeline: bool
    """Whether it goes through Relax's passes, which may schedule it."""

    @cached_property
    def resolve(self) -> Resolver:
        return Resolver(self.replaced)

    @cached_property
    def loops(self) -> list[Loop]:
        return self.root.below(Loop)

    @cached_property
    def launches(self) -> list[Loop]:
        """The outermost loops of GPU blocks or threads. Each is one kernel launch."""
        launched = [loop for loop in self.loops if loop.is_launched]
        return [loop for loop in launched if not any(o.is_launched for o in loop.above(Loop))]


@dataclass(eq=False)
class Program(Value):
    """A PrimFunc, with whatever a schedule has made of it."""

    function: PrimFunc
    root: Node
    trail: Trail
    replaced: dict[Expr, Value] = field(default_factory=dict)
    has_pipeline: bool = False
    symbol: str | None = None
    """Its `global_symbol`, if it has one and that is known."""
    keeps_layout: bool = True
    """Whether its parameters still have the shapes that they were declared with."""
    is_taken: bool = False
    """Something has built it or may transform it, so as it stands it is not the end result."""

    def kernel(self, trail: Trail, target: Target | None, *, is_built: bool) -> Kernel:
        return Kernel(
            trail=trail,
            target=self.function.target or target,
            function=self.function,
            root=without_folded(self.root),
            replaced=self.replaced,
            is_built=is_built,
            has_pipeline=self.has_pipeline,
        )

    def attribute(self, name: str, site: Site) -> Value:
        if name == "with_attr":
            return Native(self._with_attribute)
        if name not in _ONLY_PRINT:
            self.escape(site)
        return UNKNOWN

    def call(self, call: Call) -> Value:
        """Relax may call it directly, but then allocates no output."""
        count = len(self.function.parameters)
        in_relax = hasattr(call.site.evaluator.dialect, "note_impure")
        if in_relax and call.complete and not call.keywords and len(call.args) != count:
            takes = f"`{self.function.name}` takes {counted(count, 'argument')}"
            hint = ": `R.call_tir` allocates the outputs" if len(call.args) < count else ""
            TENSOR_SHAPE.note(call.site, f"{takes}, and gets {len(call.args)}{hint}")
        return call.escape()

    def _with_attribute(self, call: Call) -> Value:
        if as_str(call.get(0)) == "global_symbol":
            self.symbol = None  # this value now stands for the function under either name
            return self
        if as_str(call.get(0)) in ("tir.noalias", "tirx.noalias"):
            return self
        return call.with_first(self).escape()

    def escape(self, site: Site) -> None:
        self.is_taken = True


class IRModule(Value):
    def __init__(self, functions: Mapping[str, Value], *, complete: bool = True) -> None:
        self.functions = dict(functions)
        self.complete = complete
        self.knows_names = True

    @classmethod
    def holding(cls, value: Value) -> IRModule | None:
        """What `Schedule` and `tvm.compile` make of their argument."""
        if isinstance(value, Program):
            return cls({"main": value})
        return value if isinstance(value, IRModule) else None

    def programs(self) -> Iterator[Program]:
        return (each for each in self.functions.values() if isinstance(each, Program))

    def attribute(self, name: str, site: Site) -> Value:
        if name.startswith(("update", "replace")):
            self.set_item(UNKNOWN, UNKNOWN, site)
        elif name not in _ONLY_PRINT:
            self.escape(site)
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        found = self.functions.get(as_str(index) or "")
        if found is None:
            check_function_name(index, self.functions if self.knows_names else None, site)
            self.escape(site)
        return found or UNKNOWN

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        Call(site, (self, value)).escape()
        self.functions, self.complete = {}, False

    def escape(self, site: Site) -> None:
        for function in self.functions.values():
            function.escape(site)


class RelaxModule(Unknown):
    """A module that an export, a builder or a pass has made, of which only some names are known."""

    def __init__(
        self,
        names: Iterable[str] | None,
        *,
        computes: bool = False,
        has_kernels: bool = False,
        has_others: bool = True,
    ) -> None:
        super().__init__()
        self.names = None if names is None else list(names)
        self.computes = computes
        """It certainly has an operator that legalising turns into a PrimFunc."""
        self.has_kernels = has_kernels
        """It certainly has a PrimFunc with neither a schedule nor a target."""
        self.has_others = has_others
        """It may have PrimFuncs that TVM has named after their operators."""
        self.has_fused = False

    def check_name(self, asked: Value, site: Site) -> None:
        name = as_str(asked) or ""
        may_be_made = self.has_fused if name.startswith("fused_") else self.has_others
        check_function_name(asked, self.names, site, is_complete=not may_be_made)

    def attribute(self, name: str, site: Site) -> Value:
        if name not in _ONLY_PRINT:
            self.escape(site)
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        self.check_name(index, site)
        return UNKNOWN

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        Call(site, (self, value)).escape()

    def escape(self, site: Site) -> None:
        self.names, self.computes, self.has_kernels = None, False, False


def check_function_name(
    asked: Value, names: Collection[str] | None, site: Site, *, is_complete: bool = False
) -> None:
    """No pass makes up a function called `main`, and TVM's own functions are not so named."""
    if names and (name := as_str(asked)) and name not in names and (is_complete or name == "main"):
        others = listing(f"`{each}`" for each in list(names)[:8])
        only = next(iter(names)) if len(names) == 1 else None
        UNDEFINED_NAME.note(
            site,
            f"the module has no function `{name}`, only {others}",
            asked,
            fixes=lambda: changed_to(asked, only) if only else (),
        )
