"""`@tilelang.autotune` and `AutoTuner`: a kernel is tried with each entry of a list."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Tuned, Value, as_int
from irlint_checks.evaluator.values.classes import Descriptor, Instance
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tilelang.ir.kernel import Kernel, Trial, Tuning
from irlint_checks.tilelang.tracing.compiling import Jit, Settings, compile_function, note_outputs
from irlint_checks.tilelang.tracing.functions import PrimFunc
from irlint_checks.tilelang.tracing.instances import Wrapper
from irlint_checks.tilelang.tracing.launch_variants import handed_on, relaunched, uses_of

if TYPE_CHECKING:
    from irlint_checks.tilelang.model import Model

MAX_TRIALS = 512

Config = Mapping[str, Value]


def autotune(call: Call) -> Value:
    def decorate(inner: Call) -> Value:
        function = inner.require(0)
        configs, site = call.require(None, "configs"), call.site_of(None, "configs")
        return Autotuned(function, configs, site) if isinstance(function, Jit) else UNKNOWN

    return Native(decorate)


class Autotuned(Wrapper):
    """`@tilelang.autotune(configs=...)` over a `@tilelang.jit` function."""

    def __init__(self, jit: Jit, configs: Value, site: Site) -> None:
        self.function = jit.function
        self._jit, self._configs, self._site = jit, configs, site

    def attribute(self, name: str, site: Site) -> Value:
        return self if name == "compile" else UNKNOWN

    def call(self, call: Call) -> Value:
        jit, configs, call = self._jit, self._configs, self._as_written(call)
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
        _Trials(jit.model, jit.function, jit.build, call, jit.settings).run(listed, self._site)
        return UNKNOWN

    def _as_written(self, call: Call) -> Call:
        """A recorded call has every argument, also those that the tuner added."""
        names = [parameter.arg for parameter in self.function.parameters]
        given = dict(zip(names, call.args, strict=False)) | call.keywords
        own = {name: value for name, value in given.items() if not isinstance(value, Tuned)}
        return call if len(own) == len(given) else replace(call, args=(), keywords=own)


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
            trials = _Trials(self._model, kernel, kernel.call, Call(call.site), self._settings)
            trials.run(listed, self._call.site_of(1, "configs"))
        elif isinstance(kernel, Function):
            result = kernel.call(Call(call.site, more_keywords=True))
            compile_function(self._model, result, self._settings, call.site)
        return UNKNOWN


def sweep_own_lists(model: Model, instance: Instance, site: Site) -> None:
    """An object that holds a factory, and lists of its arguments, is made for tuning it."""
    factories = [each for each in instance.attributes.values() if isinstance(each, Jit)]
    for name, member in instance.kind.members.items() if len(factories) == 1 else ():
        getter = member.function if isinstance(member, Descriptor) else None
        if isinstance(getter, Function):
            jit, configs = factories[0], _listed(instance.attribute(name, site))
            names = {parameter.arg for parameter in jit.function.parameters}
            required = names - jit.function.defaults.keys()
            if configs and all(required <= config.keys() <= names for config in configs):
                trials = _Trials(model, jit.function, jit.build, Call(getter.site), jit.settings)
                trials.run(configs, getter.site)


class _Trials:
    """One call of a factory, made again with each configuration's keywords."""

    def __init__(
        self,
        model: Model,
        factory: Value,
        build: Callable[[Call], Value],
        call: Call,
        settings: Settings,
    ) -> None:
        self._model, self._factory, self._build = model, factory, build
        self._call, self._settings = call, settings
        self._trials: list[Trial] = []

    def run(self, configs: Sequence[Config], site: Site) -> None:
        """`site` is the list. It is judged with its own file, and for one call."""
        if not self._model.first_sweep(site):
            self._trace(configs[0])
            return
        self._try_all(configs[:MAX_TRIALS])
        if self._trials:
            trail = site.evaluator.trail
            site.evaluator.emit(
                Tuning(
                    site=site,
                    trials=self._trials,
                    total=len(configs),
                    cut_short=len(configs) > MAX_TRIALS,
                    trail=trail._replace(calls=(*trail.calls, self._call.site)),
                    target=self._settings.target,
                )
            )

    def _try_all(self, configs: Sequence[Config]) -> None:
        whole = [n for n in configs[0] if all(as_int(c.get(n)) is not None for c in configs)]
        uses = uses_of(self._factory, whole) if isinstance(self._factory, Function) else {}
        free: set[str] = set()
        """The names that the first trial only handed on."""
        traced: dict[Hashable, Sequence[Kernel]] = {}
        for config in configs:
            if like := traced.get(_key(config, free)):
                values = {node: config[name] for name in free for node in uses[name]}
                self._add(config, [relaunched(kernel, values) for kernel in like])
            elif kernels := self._trace(config):
                found = handed_on(uses, kernels)
                free = free if traced else found
                if free <= found:
                    traced[_key(config, free)] = kernels

    def _trace(self, config: Config) -> Sequence[Kernel]:
        kernels: list[Kernel] = []

        def attempt() -> None:
            call, settings = self._call, self._settings
            function = self._build(replace(call, keywords={**call.keywords, **_arguments(config)}))
            if isinstance(function, PrimFunc):
                function.handled = True
                own = replace(settings, options=None) if "pass_configs" in config else settings
                kernels.extend(own.applied_to(function, call.site))
                if not self._trials:
                    self._model.emit(function, [replace(k, on_trial=True) for k in kernels])
                    note_outputs(function, settings)
                self._add(config, kernels)

        flow = self._call.site.evaluator.flow
        with flow.isolated():
            flow.survives(attempt, Reach.SURE)
        return kernels

    def _add(self, config: Config, kernels: Sequence[Kernel]) -> None:
        self._trials.append(Trial(values=_arguments(config), kernels=kernels))


def _listed(configs: Value) -> list[dict[str, Value]]:
    items = configs.items() or ()
    known = [each.keywords() for each in items if isinstance(each, Dict) and each.pairs()]
    return known if len(known) == len(items) else []


def _arguments(config: Config) -> dict[str, Value]:
    return {name: value for name, value in config.items() if name != "pass_configs"}


def _key(config: Config, free: set[str]) -> Hashable:
    """Equal for configurations that differ only in the free names."""
    return tuple(
        (name, (repr(value.value), value.guessed) if isinstance(value, Const) else value)
        for name, value in config.items()
        if name not in free
    )
