"""Turns a model in any form into facts."""

from __future__ import annotations

from pathlib import PurePath

from irlint_checks.catalog import MODEL_DOMAINS
from irlint_checks.core.analysis import Analysis, Context
from irlint_checks.core.directives import MARKER
from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.onnx.graph import Model, Unreadable
from irlint_checks.onnx.origins import Origins
from irlint_grammars.comments import comments
from irlint_grammars.onnx.document import Document, UnreadableError
from irlint_grammars.onnx.forms import OWN_SUFFIXES, Form, form_of, read_model
from irlint_grammars.source import Source

_OLDEST_IR_VERSION = b"\x08\x03"


def analyze(source: Source, context: Context) -> Analysis | None:
    form = form_of(source)
    named_so = PurePath(source.path).suffix.lower() in OWN_SUFFIXES
    if form is Form.BINARY and not named_so and source.head < _OLDEST_IR_VERSION:
        return None  # a TensorFlow SavedModel starts as a model of IR version 1 would
    try:
        facts = _facts(read_model(source), context)
    except UnreadableError as error:
        if form is Form.BINARY and not named_so and source.head[2:3] != b"\x12":
            return None  # with no producer's name either, it is some other protobuf
        facts = [Unreadable(location=Location(source.path, error.span), cause=str(error))]
    marked = list(comments(source, MARKER)) if form in (Form.TEXT, Form.TEXTPROTO) else []
    model = next((each for each in facts if isinstance(each, Model)), None)
    embed = Origins(model, context.workspace).added_to if model else None
    return Analysis(MODEL_DOMAINS, lambda: facts, marked, embed=embed)


def _facts(document: Document, context: Context) -> list[Fact | Notice]:
    from irlint_checks.onnx.graph.infer import infer
    from irlint_checks.onnx.graph.link import Linker

    linker = Linker(document, context.workspace.read)
    model = linker.link()
    here = Location(document.source.path)
    notices = [Notice(Level.FAILURE, text, here) for text in infer(model, context.input_shapes)]
    if linker.gave_up:
        message = "its functions call each other too often or too deeply; some were not checked"
        notices.append(Notice(Level.NOTICE, message, here))
    inputs = {value.name: value for value in model.main.inputs if not value.tensor}
    dynamic = {name: value for name, value in inputs.items() if value.type.sizes is None}
    if dynamic and context.input_shapes and not inputs.keys() & context.input_shapes.keys():
        message = f"no input shape applies: its inputs are {', '.join(inputs)}"
        notices.append(Notice(Level.NOTICE, message, here))
    for name, value in dynamic.items():
        if value.type.element:
            message = f"`{name}` is {value.type}; `--input-shape` lets more be checked"
            notices.append(Notice(Level.DETAIL, message, here))
    return [*notices, model, *model.graphs, *model.tensors, *model.nodes]
