"""What the names under `tilelang`, `tvm.tl` and `bitblas` mean."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from irlint_checks.core.coverage import Figures, Grade
from irlint_checks.core.facts import Fact, Fork, Note, Reach
from irlint_checks.core.hardware import Target
from irlint_checks.core.releases import Narrowing
from irlint_checks.core.selection import Selection
from irlint_checks.core.toolchains import Release
from irlint_checks.evaluator.library import Library, Native, first_argument
from irlint_checks.evaluator.pure import pure
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, PROBE, UNKNOWN, Const, Value
from irlint_checks.evaluator.values.choices import on_each_branch
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.python.faults import RefusedStep
from irlint_checks.tilelang import api
from irlint_checks.tilelang.figures import figures_of
from irlint_checks.tilelang.hints import notes_of
from irlint_checks.tilelang.ir import buffers, scalars
from irlint_checks.tilelang.ir.dtypes import ALIASES, Type, dtype_of, is_name
from irlint_checks.tilelang.ir.kernel import ApiName, Kernel
from irlint_checks.tilelang.passes.unresolved import grade_of, notices
from irlint_checks.tilelang.tracing import (
    allocation,
    eager,
    launch,
    loops,
    own_layouts,
    tiles,
    warp_groups,
)
from irlint_checks.tilelang.tracing.autotuning import Tuner, autotune, sweep_own_lists
from irlint_checks.tilelang.tracing.bitblas import SCHEDULER, Scheduler
from irlint_checks.tilelang.tracing.compiling import Settings, compile_function, jit
from irlint_checks.tilelang.tracing.forks import fork_of_call, fork_of_name
from irlint_checks.tilelang.tracing.functions import Macro, PrimFunc, Recording, prim_func
from irlint_checks.tilelang.tracing.instances import Surroundings
from irlint_checks.tilelang.tracing.misuses import ApiCall, Misuse
from irlint_checks.tilelang.tracing.requirements import (
    REQUIRED,
    conditions_at,
    requirement,
    requirements_of,
)
from irlint_checks.tilelang.tracing.returns import expect_prim_func
from irlint_checks.tilelang.tracing.trace import trace_of

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator

_IN_LANGUAGE = re.compile(r"(?:tilelang(?:\.(cuda|rocm|cpu|metal))?|tvm\.tl)\.language\.([\w.]+)")
_BUNDLED = re.compile(r"^bitblas\.(?=tvm\.tl|tilelang)")
_FIRST = frozenset(api.RELEASES.labels[:1])


class Model(Library):
    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._recordings: dict[Hashable, Recording] = {}
        self._functions: list[PrimFunc] = []
        self._kernels: dict[object, Kernel] = {}
        self._names: dict[tuple[ast.AST, Reach], ApiName] = {}
        self._swept: dict[Site, Reach] = {}
        self._forked: set[Value] = set()
        """The modules that are written for a fork."""
        self._releases = Narrowing(api.RELEASES.every, api.RELEASES.newest)

    def resolve(self, name: str, site: Site) -> Value | None:
        self._note_fork(fork_of_name(name), site)
        if api.is_dated(name):
            self._note_name(name, site)
        if name.startswith("tvm.tl") and not self.evaluator.flow.guards:
            self._releases.use(_FIRST, Reach.SURE)
        make = _value_named(name)
        return make(site) if make else None

    def call(self, name: str, call: Call) -> Value:
        if call.keywords:
            self._note_fork(fork_of_call(call), call.site)
        if call.complete and name.startswith("tilelang."):
            self._note_call(name, call)
        short, family = _short_name(name)
        if short in scalars.CALLS:
            buffers.expect_numbers(call.args, f"T.{short}", call.site)
        if short in _LANGUAGE:
            return _LANGUAGE[short](call)
        if short in ("Kernel", "ClusterKernel"):
            return launch.Launch(call, family)
        if short in ("prim_func", "macro"):
            return self._decorate(short, call)
        if name.endswith(SCHEDULER):
            self._releases.use(_FIRST, Reach.SURE)
            return Scheduler(call)
        return self._call_outside_language(
            _BUNDLED.sub("", name).replace("tvm.tl", "tilelang"), call
        )

    def circumstances(self) -> Mapping[str, Value]:
        required = requirements_of(self)
        return {REQUIRED: Tuple(required)} if required else {}

    @property
    def _certainty(self) -> Hashable:
        flow = self.evaluator.flow
        return flow.reach, flow.assumed, flow.premises

    def traced_before(self, surroundings: Surroundings) -> Recording | None:
        self.evaluator.dsl_uses += 1
        recording = self._recordings.get((surroundings.key, self._certainty))
        if recording:
            pairs = zip(recording.constants, surroundings.constants, strict=True)
            recording.twins += [
                (a, b) for a, b in pairs if a is not b and (a.site != b.site or not a.site)
            ]
        return recording

    def keep(self, surroundings: Surroundings, recording: Recording) -> Recording:
        recording.constants = surroundings.constants
        if not self.evaluator.importing:
            self._recordings[surroundings.key, self._certainty] = recording
        return recording

    def first_sweep(self, site: Site) -> bool:
        """Whether an autotuner's list is in the file being checked, and is still to be tried."""
        evaluator = self.evaluator
        elsewhere = site.module is not evaluator.main
        if (
            elsewhere
            or evaluator.importing
            or self._swept.get(site, Reach.GUARDED) <= evaluator.flow.reach
        ):
            return False
        self._swept[site] = evaluator.flow.reach
        return True

    def note(self, function: PrimFunc) -> PrimFunc:
        function.conditions = conditions_at(function.function.site)
        if not self.evaluator.importing:
            self._functions.append(function)
        return function

    def emit(self, function: PrimFunc, kernels: Sequence[Kernel]) -> None:
        """Each kernel once for each way in which it is compiled."""
        for index, kernel in enumerate(kernels):
            options = kernel.options and tuple((k, v.truth()) for k, v in kernel.options.items())
            how = kernel.target, kernel.family, kernel.conditions, kernel.on_trial, repr(options)
            key = function.recording, index, kernel.trail._replace(calls=(), origin=None), how
            if key in self._kernels:
                self.evaluator.instances.append(self._kernels[key])
            elif not self.evaluator.importing:
                self._kernels[key] = kernel
                self.evaluator.emit(kernel)

    def explore(self, instance: Value, site: Site) -> None:
        if isinstance(instance, Instance):
            sweep_own_lists(self, instance, site)

    def finish(self) -> None:
        self.flush()
        old = (fact for fact in self._names.values() if _is_gone(fact))
        if first := next(old, None):
            first.first_old = True
        for notice in () if self.fork else notices(self._kernels.values()):
            self.evaluator.emit(notice)
        if self._forked:
            facts = self.evaluator.facts
            facts[:] = [fact for fact in facts if not self._is_for_fork(fact)]

    def _is_for_fork(self, fact: object) -> bool:
        kinds = Kernel, Misuse, ApiName, RefusedStep
        return isinstance(fact, kinds) and fact.site.module in self._forked

    def notes(self, fact: Fact, targets: Sequence[Target]) -> Iterable[Note]:
        return notes_of(fact, targets) if isinstance(fact, Kernel) else ()

    def figures(self, fact: Fact, selection: Selection) -> Figures:
        return figures_of(fact, selection) if isinstance(fact, Kernel) else Figures()

    def grades(self, facts: Sequence[object]) -> Iterable[Grade]:
        return [grade_of(fact) for fact in facts if isinstance(fact, Kernel)]

    def flush(self) -> None:
        """A factory may trace several variants, and hand on only the one that suits its values."""
        taken = [each.function for each in self._functions if each.handled or each.escaped]
        scopes, nodes = {each.scope for each in taken}, {each.node for each in taken}
        for function in (each for each in self._functions if not each.handled):
            own = function.function
            is_dropped = not function.escaped and own.scope is not own.site.module.scope
            if is_dropped and own.scope in scopes:
                if own.node in nodes:
                    continue
                reach = max(function.trail.reach, Reach.MAYBE)
                function.trail = function.trail._replace(reach=reach)
            settings = Settings(options=None) if function.escaped else Settings()
            self.emit(function, settings.applied_to(function, None))
        self._functions.clear()

    def allows(self, release: Release) -> bool:
        return release.known in self._releases.allowed

    def _decorate(self, kind: str, call: Call) -> Value:
        function = call.get(0, "func")
        if function is None:
            return Native(partial(self._decorate, kind))
        if not isinstance(function, Function) or isinstance(function.node, ast.Lambda):
            return UNKNOWN
        return prim_func(self, function) if kind == "prim_func" else Macro(self, function)

    def _call_outside_language(self, name: str, call: Call) -> Value:
        match name.removeprefix("tilelang.").removeprefix("autotuner.").removeprefix("math."):
            case "jit" | "jit.jit" | "lazy_jit":
                return jit(self, call)
            case "autotune":
                return autotune(call)
            case "compile" | "jit.compile" | "JITKernel" | "cached":
                settings = Settings.of(call, outputs_at=1)
                expect_prim_func(call.require(0, "func"), call.site_of(0, "func"))
                return compile_function(self, call.require(0, "func"), settings, call.site)
            case "lower" | "engine.lower" | "engine.lower.lower":
                # Its options come from the pass context.
                settings = Settings.of(Call(call.site, (), {"target": call.require(1, "target")}))
                settings = Settings(settings.target, settings.family, None)
                return compile_function(self, call.require(0), settings, call.site)
            case "AutoTuner" | "AutoTuner.from_kernel":
                return Tuner(self, call)
            case "cdiv":
                return scalars.CALLS["ceildiv"](call)
            case "next_power_of_2":
                return pure(lambda number: 1 << (int(number) - 1).bit_length()).call(call)
            case "tvm.target.Target" | "transform.simplify_prim_func":
                return first_argument(call)
        if name.startswith(("tilelang.tvm.", "tilelang.transform.")):
            for argument in (*call.args, *call.keywords.values()):
                if isinstance(argument, PrimFunc):
                    argument.handled = True
        if not name.startswith("tilelang.layout."):
            return call.escape()
        helper = own_layouts.HELPERS.get(name.rpartition(".")[2])
        return helper(call) if helper else UNKNOWN

    def _note_fork(self, fork: str | None, site: Site) -> None:
        if fork and not self.evaluator.flow.guards:
            self._forked.add(site.module)
            if site.module is self.evaluator.main and not self.fork:
                self.fork = Fork(location=site.location, name=fork)

    def _note_name(self, name: str, site: Site) -> None:
        """A bare name is only a guess at what a `*` import has bound."""
        key = site.node, self.evaluator.flow.reach
        if key in self._names or isinstance(site.node, ast.Name) or self.evaluator.importing:
            return
        self._names[key] = ApiName(site=site, name=name, trail=self.evaluator.trail)
        self.evaluator.emit(self._names[key])
        self._releases.use(api.TABLE.having(name) or api.RELEASES.every, key[1])

    def _note_call(self, name: str, call: Call) -> None:
        count, keywords = len(call.args), tuple(call.keywords)
        if refusing := api.TABLE.objections(name, count, keywords):
            trail = self.evaluator.trail
            self.evaluator.emit(
                ApiCall(site=call.site, name=name, positional=count, keywords=keywords, trail=trail)
            )
            having = api.TABLE.having(name) or api.RELEASES.every
            self._releases.use(having.difference(refusing), trail.reach)


@lru_cache(maxsize=2048)
def _short_name(name: str) -> tuple[str | None, str | None]:
    """`copy` for `tilelang.language.copy`, and the family of targets that the module is for."""
    match = _IN_LANGUAGE.fullmatch(_BUNDLED.sub("", name))
    return (match[2].removeprefix("dtypes."), match[1]) if match else (None, None)


@lru_cache(maxsize=2048)
def _value_named(name: str) -> Callable[[Site], Value] | None:
    """What makes the value of a name that is more than something to call."""
    short = _short_name(name)[0]
    if short in ("Tensor", "Buffer", "StridedTensor"):
        return lambda site: buffers.TensorType(strided=short == "StridedTensor")
    if short and is_name(short):
        return partial(Type, ALIASES.get(short, short))
    owner, _, member = name.rpartition(".")
    if owner.endswith("GemmWarpPolicy") and member in tiles.POLICIES:
        return partial(Const, member)
    if owner == "tilelang.testing" and member.startswith("requires_"):
        return lambda site: requirement(member.removeprefix("requires_"))
    return (lambda site: PROBE) if name == "tilelang.__version__" else None


def _is_gone(fact: ApiName) -> bool:
    releases = api.TABLE.having(fact.name)
    return bool(releases and api.RELEASES.newest not in releases and fact.trail.reach is Reach.SURE)


def _dtype(call: Call) -> Value:
    given = call.require(0)
    if each := on_each_branch(lambda row: _dtype(Call(call.site, row)), (given,)):
        return each
    if not (dtype := dtype_of(given)):
        return UNKNOWN
    result = Type(dtype.name, given.site if isinstance(given, Const) else None)
    result.guessed = is_guessed(given)
    return result


def _annotate_pass_configs(call: Call) -> Value:
    if trace := trace_of(call.site):
        trace.options.append(call.require(0, "configs"))
    return NONE


_LANGUAGE: dict[str | None, Callable[[Call], Value]] = {
    **{
        name: call
        for module in (scalars, allocation, tiles, loops, launch, own_layouts, warp_groups)
        for name, call in module.CALLS.items()
    },
    "const": eager.const,
    "dynamic": eager.dynamic,
    "symbolic": eager.dynamic,
    "empty": eager.empty,
    "dtype": _dtype,
    "dtype.__call__": lambda call: scalars.cast(call.without_first(), call.args[0]),
    "meta_var": first_argument,
    "annotate_pass_configs": _annotate_pass_configs,
}
