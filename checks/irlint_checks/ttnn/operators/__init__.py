"""What each of ttnn's functions gives. A handler reads the call's fact, and may add to it."""

from irlint_checks.ttnn.facts import Elementwise, Operation
from irlint_checks.ttnn.operators import (  # noqa: F401 - they register their handlers
    arithmetic,
    attention,
    collectives,
    configs,
    conversions,
    creation,
    devices,
    layers,
    mappings,
    movement,
    preprocessing,
    products,
    reshaping,
)
from irlint_checks.ttnn.operators.registry import HANDLERS, Handler
from irlint_checks.ttnn.operators.results import unknown_result
from irlint_checks.ttnn.support import support


def handler_for(name: str) -> tuple[type[Operation], Handler]:
    if name in HANDLERS:
        return HANDLERS[name]
    if support(name).elementwise:
        return Elementwise, arithmetic.elementwise
    return Operation, unknown_result
