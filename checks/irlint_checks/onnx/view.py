"""A binary model as text that an editor can show."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from irlint_checks.core.finding import Location
from irlint_grammars.onnx.document import nearest_span
from irlint_grammars.onnx.forms import read_model
from irlint_grammars.source import Source, Span


class View(NamedTuple):
    text: str
    """In ONNX's text syntax, with `{...}` for the weights."""
    spans: Mapping[str, Span]

    def span(self, location: Location) -> Span | None:
        """Where a finding, a related place or a note of the model stands in the text."""
        return nearest_span(self.spans, location.node_path or "")


def render(source: Source) -> View:
    """Raises `ValueError`, with the cause as its text, for a file that holds no model."""
    model = read_model(source).model
    from irlint_grammars.onnx.printer import model_text

    return View(*model_text(model))
