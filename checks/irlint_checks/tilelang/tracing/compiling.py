"""`tilelang.compile` and `@tilelang.jit`."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from irlint_checks.core.hardware import Target, find_target
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_str
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tilelang.ir.kernel import Kernel, Outputs
from irlint_checks.tilelang.tracing.functions import PrimFunc, eager_func, is_eager
from irlint_checks.tilelang.tracing.instances import Wrapper
from irlint_checks.tilelang.tracing.requirements import conditions_at
from irlint_checks.tilelang.tracing.returns import check_factory

if TYPE_CHECKING:
    from irlint_checks.tilelang.model import Model

_FAMILIES = {
    "cuda": "cuda", "cutedsl": "cuda", "hip": "rocm", "rocm": "rocm", "c": "cpu", "llvm": "cpu",
    "metal": "metal", "webgpu": "webgpu", "auto": None,
}  # fmt: skip
_ARCHITECTURE = re.compile(r"sm_\d+|gfx\w+")


@dataclass(frozen=True)
class Settings:
    """What a function is compiled with."""

    target: Target | None = None
    family: str | None = None
    options: Mapping[str, Value] | None = field(default_factory=dict)
    outputs: tuple[Value, Site] | None = None
    eager: bool = False

    @classmethod
    def of(cls, call: Call, outputs_at: int | None = None) -> Settings:
        target, family = _target(call.get(None, "target"))
        indices = call.get(outputs_at, "out_idx")
        outputs = (indices, call.site_of(outputs_at, "out_idx")) if indices else None
        return cls(target, family, _options(call.get(None, "pass_configs")), outputs)

    def applied_to(self, function: PrimFunc, site: Site | None) -> list[Kernel]:
        """`site` is the call that compiles it, if one is in sight."""
        own = [_options(each) for each in function.recording.options]
        options = None if self.options is None else dict(self.options)
        for each in own:
            options = None if each is None or options is None else {**each, **options}
        now = site.evaluator.trail if site else function.trail
        calls = (*now.calls, site) if site else function.trail.calls
        return [
            replace(
                kernel,
                trail=now._replace(
                    reach=max(kernel.trail.reach, now.reach),
                    calls=(*calls, *kernel.trail.calls),
                    guessed=kernel.trail.guessed or now.guessed,
                    steps=kernel.trail.steps,
                ),
                target=self.target,
                family=self.family or kernel.family,
                conditions=tuple(conditions_at(site) if site else function.conditions),
                options=options,
                twins=function.recording.twins,
                derived={},
            )
            for kernel in function.recording.kernels
        ]


class Jit(Wrapper):
    def __init__(self, model: Model, function: Function, settings: Settings) -> None:
        self.model = model
        self.function = function
        self.settings = replace(settings, eager=True) if is_eager(function) else settings

    def build(self, call: Call) -> Value:
        if self.settings.eager:
            return eager_func(self.model, self.function, call)
        result = self.function.call(call)
        check_factory(self.function, result)
        return result

    def call(self, call: Call) -> Value:
        return compile_function(self.model, self.build(call), self.settings, call.site)

    def attribute(self, name: str, site: Site) -> Value:
        if name in ("compile", "get_kernel_source"):
            return self
        return Native(self.build) if name == "get_tir" else UNKNOWN


def compile_function(model: Model, function: Value, settings: Settings, site: Site) -> Value:
    if not isinstance(function, PrimFunc):
        function.escape(site)
        return UNKNOWN
    function.handled = True
    model.emit(function, settings.applied_to(function, site))
    note_outputs(function, settings)
    return UNKNOWN


def jit(model: Model, call: Call) -> Value:
    """`@jit` and `@jit(...)`."""

    def decorate(settings: Settings, inner: Call) -> Value:
        function = inner.require(0, "func")
        if isinstance(function, Function) and not isinstance(function.node, ast.Lambda):
            return Jit(model, function, settings)
        return compile_function(model, function, settings, inner.site)

    decorator = partial(decorate, Settings.of(call))
    return decorator(call) if call.args or "func" in call.keywords else Native(decorator)


def note_outputs(function: PrimFunc, settings: Settings) -> None:
    count = function.recording.parameters
    if settings.outputs and (count is not None or (settings.eager and function.recording.kernels)):
        given, site = settings.outputs
        site.evaluator.emit(
            Outputs(
                site=site,
                given=given,
                function=function.function.site,
                parameters=count,
                trail=site.evaluator.trail,
            )
        )


def _target(value: Value | None) -> tuple[Target | None, str | None]:
    words = value.keywords().values() if isinstance(value, Dict) else filter(None, (value,))
    text = " ".join(as_str(word) or "" for word in words)
    found = _ARCHITECTURE.search(text)
    target = find_target(found[0]) if found else None
    kinds = [_FAMILIES[word] for word in text.split() if word in _FAMILIES]
    return target, kinds[0] if kinds else "other" if text.strip() else None


def _options(value: Value | None) -> dict[str, Value] | None:
    if value is None or value.is_none():
        return {}
    pairs = value.pairs() if isinstance(value, Dict) else None
    if pairs is None:
        return None
    names = (as_str(key) or getattr(key, "name", "").rpartition(".")[2] for key, _ in pairs)
    keys = (name.upper().replace(".", "_") for name in names)
    return dict(zip(keys, (each for _, each in pairs), strict=True))
