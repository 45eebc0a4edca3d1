"""`torch.library.custom_op` and `torch.autograd.Function`, on the way from a call to a kernel."""

from __future__ import annotations

from irlint_checks.evaluator.library import Native, first_argument
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import UNKNOWN, Value, as_str
from irlint_checks.evaluator.values.classes import Class
from irlint_checks.evaluator.values.functions import Function

AUTOGRAD = "torch.autograd.Function"


class CustomOp(Value):
    def __init__(self, function: Value) -> None:
        self._function = function

    def call(self, call: Call) -> Value:
        return self._function.call(call)

    def attribute(self, name: str, site: Site) -> Value:
        return Native(_registered) if name.startswith("register_") else UNKNOWN

    def truth(self) -> bool:
        return True


def custom_op(registry: dict[str, Value], call: Call) -> Value:
    def define(inner: Call) -> Value:
        operator = CustomOp(inner.require(0))
        registry[(as_str(call.get(0, "name")) or "").replace("::", ".")] = operator
        return operator

    return define(call.without_first()) if len(call.args) > 1 else Native(define)


def applied(kind: Class, call: Call) -> Value:
    """`Function.apply`. Its `forward` takes a context first, unless `setup_context` does."""
    separate = any(
        "setup_context" in each.members for each in kind.order if isinstance(each, Class)
    )
    forward = kind.attribute("forward", call.site)
    return forward.call(call if separate else call.with_first(_Context({})))


class _Context(Namespace):
    def attribute(self, name: str, site: Site) -> Value:
        return self.attributes.get(name) or Native(lambda call: UNKNOWN)


def _registered(call: Call) -> Value:
    """A decorator that leaves its function as it is."""
    function = call.require(0)
    return first_argument(call) if isinstance(function, Function) else Native(first_argument)
