"""The objects that configure a convolution, a program or a compute kernel."""

from __future__ import annotations

from dataclasses import replace

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.ttnn.api import overloads
from irlint_checks.ttnn.facts import Argument, Operation
from irlint_checks.ttnn.values.shapes import call_ttnn

_BLOCKS = {"per_core_M": "out_block_h", "per_core_N": "out_block_w"}


class Options(Value):
    """As the call that would make it in its present state."""

    def __init__(self, made: Operation | None) -> None:
        self._store: Store = {"": _State(made)}

    @property
    def made(self) -> Operation | None:
        state = self._store[""]
        return state.made if isinstance(state, _State) else None

    def truth(self) -> bool:
        return True

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        made = self.made
        if made is None:
            return
        if made.name == "Conv2dConfig" and any(name in o.parameters for o in overloads(made.name)):
            # Its attributes are its constructor's parameters, and take the same values.
            call_ttnn(made.name, Call(site, (), {name: value}, more_keywords=True))
        arguments = {**made.arguments, name: Argument(value, site)}
        block = _BLOCKS.get(name)
        if block and not made.get(block) and block in overloads(made.name)[0].parameters:
            # It took its default when the configuration was made, and keeps that.
            arguments[block] = made.arguments.get(name) or Argument(UNKNOWN, site)
        made = replace(made, arguments=arguments, guessed=made.guessed or is_guessed(value))
        site.evaluator.flow.state.write(self._store, "", _State(made))

    def escape(self, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, "", UNKNOWN)


class _State(Value):
    def __init__(self, made: Operation | None) -> None:
        self.made = made


def options_of(op: Operation, parameter: str) -> Operation | None:
    config = op.get(parameter)
    return config.made if isinstance(config, Options) else None


def option(op: Operation, parameter: str, name: str) -> Value | None:
    """None if the configuration leaves it at its default."""
    made = options_of(op, parameter)
    return made.get(name) if made else op.get(parameter) and UNKNOWN
