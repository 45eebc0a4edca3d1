"""For the back ends that compile a model for one size of each input."""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.onnx.graph import Model


def unsized_input(model: Model, setup: Setup, needs: str) -> Iterator[Fault]:
    """Most models have a dynamic batch, which is worth a line only to those who use the tool."""
    for value in model.main.inputs if setup.selection.requested else ():
        if value.shape is not None and value.type.sizes is None:
            yield Fault(value.location, f"`{value.name}` is {value.type}, so {needs}")
            return
