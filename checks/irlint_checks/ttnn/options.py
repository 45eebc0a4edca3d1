"""The objects that configure a convolution, a program or a compute kernel."""

from __future__ import annotations

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.ttnn.facts import Operation


class Options(Value):
    """The call that made it. Any change makes all its options unknown."""

    def __init__(self, made: Operation) -> None:
        self.made: Operation | None = made

    def truth(self) -> bool:
        return True

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self.escape(site)

    def escape(self, site: Site) -> None:
        self.made = None


def options_of(op: Operation, parameter: str) -> Operation | None:
    config = op.get(parameter)
    return config.made if isinstance(config, Options) else None


def option(op: Operation, parameter: str, name: str) -> Value | None:
    """None if the configuration leaves it at its default."""
    made = options_of(op, parameter)
    return made.get(name) if made else op.get(parameter) and UNKNOWN
