"""Turns a model's text into the binary form that back ends read, with ONNX's own parser.

Run as a program, it converts standard input: the parser is C++, and may crash.
"""

from __future__ import annotations

import re
import subprocess
import sys
import warnings
from collections.abc import Iterator
from typing import Any

MADE_UP_NAME = re.compile(r"irlint_node_(\d+)")
_FORMATS = {"TEXT": "onnxtxt", "TEXTPROTO": "textproto", "JSON": "json"}


class ParseError(Exception):
    pass


def to_binary(text: bytes, form: str) -> bytes:
    """Nodes without a name get one, so that a back end can say which it means."""
    import onnx

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = onnx.load_model_from_string(text, format=_FORMATS[form])
    except Exception as error:
        reason = error.args[0] if error.args else ""
        shown = reason.decode(errors="replace") if isinstance(reason, bytes) else str(error)
        raise ParseError(shown) from None
    for index, (_, node) in enumerate(nodes_of(model)):
        node.name = node.name or f"irlint_node_{index}"
    return model.SerializeToString()


def to_binary_apart(text: bytes, form: str) -> bytes:
    command = [sys.executable, "-P", "-m", __name__, form]
    done = subprocess.run(command, input=text, capture_output=True, check=False)
    if done.returncode:
        raise ParseError(done.stderr.decode(errors="replace") or "the parser crashed")
    return done.stdout


def nodes_of(model: Any) -> Iterator[tuple[str, Any]]:
    """Every node, with its `node_path`."""
    yield from _nodes_in(model.graph, "graph")
    for index, function in enumerate(model.functions):
        yield from _nodes_in(function, f"functions[{index}]")


def _nodes_in(graph: Any, path: str) -> Iterator[tuple[str, Any]]:
    for index, node in enumerate(graph.node):
        yield f"{path}.node[{index}]", node
        for number, attribute in enumerate(node.attribute):
            if attribute.HasField("g"):
                yield from _nodes_in(attribute.g, f"{path}.node[{index}].attribute[{number}].g")


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(to_binary(sys.stdin.buffer.read(), sys.argv[1]))
    except ParseError as error:
        sys.exit(str(error))
