"""`unittest.mock.patch` and pytest's `monkeypatch`, under which nothing is reported."""

from __future__ import annotations

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.library import External, Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Body, Value, as_str
from irlint_checks.evaluator.values.functions import Function

_HARMLESS = ("os", "sys", "builtins", "time")


class Patch(Value):
    def within(self, site: Site, body: Body) -> None:
        with site.evaluator.flow.under(Reach.GUARDED):
            body(UNKNOWN)

    def attribute(self, name: str, site: Site) -> Value:
        return Native(_for_the_rest) if name == "start" else UNKNOWN

    def call(self, call: Call) -> Value:
        function = call.require(0)
        if not isinstance(function, Function):
            return function

        def patched(inner: Call) -> Value:
            with inner.site.evaluator.flow.under(Reach.GUARDED):
                return function.call(inner)

        return Native(patched)


class MonkeyPatch(Value):
    def attribute(self, name: str, site: Site) -> Value:
        if name in ("setattr", "setitem", "delattr", "delitem"):
            return Native(lambda call: _for_the_rest(call) if _matters(call) else UNKNOWN)
        return Native(lambda call: self) if name == "context" else UNKNOWN

    def within(self, site: Site, body: Body) -> None:
        body(self)


def patch(call: Call) -> Value:
    return Patch() if _matters(call) else UNKNOWN


def _matters(call: Call) -> bool:
    target = call.require(0, "target")
    name = target.name if isinstance(target, External) else as_str(target) or ""
    return name.partition(".")[0] not in _HARMLESS


def _for_the_rest(call: Call) -> Value:
    flow = call.site.evaluator.flow
    flow.premises = flow.premises._replace(patched=True)
    return UNKNOWN
