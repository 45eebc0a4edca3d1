"""Tells the forms of a model apart, and names what a file is when it is none of them."""

import re
from enum import Enum
from pathlib import PurePath

from irlint_grammars.onnx.document import Document, UnreadableError
from irlint_grammars.source import Source


class Form(Enum):
    BINARY = "binary"
    TEXT = "ONNX text"
    TEXTPROTO = "textproto"
    JSON = "JSON"


OWN_SUFFIXES = {
    ".onnx": Form.BINARY,
    ".onnxtxt": Form.TEXT,
    ".onnxtext": Form.TEXT,
    ".onnxjson": Form.JSON,
}
_BY_CONTENT = {
    Form.BINARY: re.compile(rb"\x08"),
    Form.JSON: re.compile(rb'\s*\{\s*"'),
    Form.TEXTPROTO: re.compile(rb"(?:\s|#.*)*+ir_version\s*:"),
    Form.TEXT: re.compile(rb"(?:\s|#.*)*+(?:<\s*\w+\s*:|\w+\s*\()"),
}
_OTHER_CONTENT = {
    "a web page, so the download probably failed": re.compile(rb"(?i)\s*<(?:!doctype|html|\?xml)"),
    "a zip archive, such as a PyTorch checkpoint": re.compile(rb"PK\x03\x04"),
    "a Python pickle": re.compile(rb"\x80[\x02-\x05]"),
    "compressed with gzip": re.compile(rb"\x1f\x8b"),
    "in onnxruntime's own `.ort` format": re.compile(rb"(?s).{4}ORTM"),
    "a TensorFlow Lite model": re.compile(rb"(?s).{4}TFL3"),
    "UTF-16 text; save it as UTF-8": re.compile(rb"\xff\xfe|\xfe\xff"),
}


def form_of(source: Source) -> Form:
    """By ONNX's own suffixes, as `onnx.load` does it, and under any other name by content."""
    return OWN_SUFFIXES.get(PurePath(source.path).suffix.lower()) or _seen(source) or Form.TEXT


def read_model(source: Source) -> Document:
    """Raises `UnreadableError`. Imports `onnx` only for what may be a model."""
    form = form_of(source)
    if cause := _evident_cause(source, form):
        raise UnreadableError(cause)
    if form is Form.BINARY:
        from irlint_grammars.onnx.binary import read_binary as read
    elif form is Form.TEXT:
        from irlint_grammars.onnx.text import read_text as read
    elif form is Form.JSON:
        from irlint_grammars.onnx.structured import read_json as read
    else:
        from irlint_grammars.onnx.structured import read_textproto as read
    document = read(source)
    if not document.model.HasField("graph"):
        raise UnreadableError("the file holds no graph, so it is not an ONNX model")
    return document


def _seen(source: Source) -> Form | None:
    head = source.head.removeprefix(source.bom)
    return next((form for form, pattern in _BY_CONTENT.items() if pattern.match(head)), None)


def _evident_cause(source: Source, form: Form) -> str | None:
    if source.size == len(source.head) and not source.head.removeprefix(source.bom).strip():
        return "the file is empty"
    if source.is_lfs_pointer:
        return "the file is a Git LFS pointer, not the model; run `git lfs pull`"
    for what, pattern in _OTHER_CONTENT.items():
        if pattern.match(source.head):
            return f"the file is not an ONNX model: it is {what}"
    if (seen := _seen(source)) not in (form, None):
        suffix = PurePath(source.path).suffix
        return f"the file is {seen.value}, but `onnx.load` reads a `{suffix}` file as {form.value}"
    return None
