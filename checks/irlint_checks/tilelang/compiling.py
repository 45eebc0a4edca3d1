"""`tilelang.compile`, `@tilelang.jit` and the autotuner."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Reach
from irlint_checks.core.hardware import Target, find_target
from irlint_checks.evaluator.dicts import Dict
from irlint_checks.evaluator.functions import Function
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_str
from irlint_checks.tilelang.facts import Kernel, Outputs, Trial, Tuning
from irlint_checks.tilelang.functions import PrimFunc, eager_func, is_eager
from irlint_checks.tilelang.instances import Wrapper
from irlint_checks.tilelang.requirements import conditions_at
from irlint_checks.tilelang.results import check_factory

if TYPE_CHECKING:
    from irlint_checks.tilelang.model import Model

MAX_TRIALS = 512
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
                    reach=max(kernel.trail.reach, now.reach), calls=(*calls, *kernel.trail.calls)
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


class Autotuned(Wrapper):
    """`@tilelang.autotune(configs=...)` over a `@tilelang.jit` function."""

    def __init__(self, jit: Jit, configs: Value, site: Site) -> None:
        self.function = jit.function
        self._jit, self._configs, self._site = jit, configs, site

    def attribute(self, name: str, site: Site) -> Value:
        return self if name == "compile" else UNKNOWN

    def call(self, call: Call) -> Value:
        jit, configs = self._jit, self._configs
        if isinstance(configs, Function):
            configs = configs.call(call) if configs.parameters else configs.call(Call(call.site))
        listed = _listed(configs)
        visible = call.site.node is not self.function.node
        if not listed:
            # The list may set any parameter that has a default.
            given = len(call.args) + len(call.keywords) >= len(self.function.parameters)
            keywords = {n: v for n, v in call.keywords.items() if n not in self.function.defaults}
            hidden = replace(
                call, keywords=call.keywords if visible else keywords, more_keywords=True
            )
            return jit.call(call if given and visible else hidden)
        positional = [parameter.arg for parameter in self.function.parameters][: len(call.args)]
        if visible and (not call.complete or listed[0].keys() & {*call.keywords, *positional}):
            return jit.call(call)  # with a tuned parameter given, nothing is tuned
        return tune(jit.model, jit.build, call, listed, jit.settings, self._site)


class Tuner(Value):
    """`AutoTuner.from_kernel(...)`"""

    def __init__(self, model: Model, call: Call) -> None:
        self._model, self._call = model, call
        self._settings = Settings()

    def attribute(self, name: str, site: Site) -> Value:
        if name == "set_compile_args":
            return Native(self._set)
        if name == "set_profile_args":
            return Native(lambda call: self)
        return Native(self._run) if name == "run" else UNKNOWN

    def _set(self, call: Call) -> Value:
        self._settings = Settings.of(call, 0)
        return self

    def _run(self, call: Call) -> Value:
        kernel, configs = self._call.require(0, "kernel", "fn"), self._call.require(1, "configs")
        if listed := _listed(configs):
            site = self._call.site_of(1, "configs")
            tune(self._model, kernel.call, Call(call.site), listed, self._settings, site)
        elif isinstance(kernel, Function):
            result = kernel.call(Call(call.site, more_keywords=True))
            compile_function(self._model, result, self._settings, call.site)
        return UNKNOWN


def compile_function(model: Model, function: Value, settings: Settings, site: Site) -> Value:
    if not isinstance(function, PrimFunc):
        function.escape(site)
        return UNKNOWN
    function.handled = True
    model.emit(function, settings.applied_to(function, site))
    _note_outputs(function, settings)
    return UNKNOWN


def tune(
    model: Model,
    build: Callable[[Call], Value],
    call: Call,
    configs: Sequence[Mapping[str, Value]],
    settings: Settings,
    site: Site,
) -> Value:
    evaluator = site.evaluator
    trials: list[Trial] = []

    def attempt(config: Mapping[str, Value]) -> None:
        values = {name: value for name, value in config.items() if name != "pass_configs"}
        function = build(replace(call, keywords={**call.keywords, **values}))
        if isinstance(function, PrimFunc):
            function.handled = True
            own = replace(settings, options=None) if "pass_configs" in config else settings
            trials.append(Trial(values=values, kernels=own.applied_to(function, call.site)))
            if len(trials) == 1:
                model.emit(function, [replace(k, on_trial=True) for k in trials[0].kernels])
                _note_outputs(function, settings)

    # A list is judged with the file that holds it, and for one set of the other arguments.
    first_time = model.first_sweep(site)
    for config in configs[: MAX_TRIALS if first_time else 1]:
        with evaluator.flow.isolated():
            evaluator.flow.survives(partial(attempt, config), Reach.SURE)
    if trials and first_time:
        trail = evaluator.trail._replace(calls=(*evaluator.trail.calls, call.site))
        evaluator.emit(
            Tuning(
                site=site,
                trials=trials,
                total=len(configs),
                cut_short=len(configs) > MAX_TRIALS,
                trail=trail,
                target=settings.target,
            )
        )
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


def autotune(model: Model, call: Call) -> Value:
    def decorate(inner: Call) -> Value:
        function = inner.require(0)
        configs, site = call.require(None, "configs"), call.site_of(None, "configs")
        return Autotuned(function, configs, site) if isinstance(function, Jit) else UNKNOWN

    return Native(decorate)


def _note_outputs(function: PrimFunc, settings: Settings) -> None:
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


def _listed(configs: Value) -> list[dict[str, Value]]:
    items = configs.items() or ()
    known = [each.keywords() for each in items if isinstance(each, Dict) and each.pairs()]
    return known if len(known) == len(items) else []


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
