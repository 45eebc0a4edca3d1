"""An ONNX model on its way to a runner, and the node that a back end's message is about."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from irlint.runner.bundle import Bundle
from irlint.runner.conversion import MADE_UP_NAME, nodes_of
from irlint_checks.core.analysis import Workspace
from irlint_checks.core.finding import Location
from irlint_grammars.onnx.document import Document, UnreadableError
from irlint_grammars.onnx.forms import Form, form_of, read_model
from irlint_grammars.source import Source

Convert = Callable[[bytes, str], bytes]

_NODE_NAMES = re.compile(
    r"(?i)node name: ?([^)]*)\)|node with name '([^']*)'|Node \((.*?)\)[ .]|Name:'([^']*)'"
    r"|Name: (\S+) OpType|In Node, \(\"([^\"]*)\"|Node:(\S+)|node '([^']*)'|name: (\S+) OpType"
)
_OPERATORS = re.compile(
    r'"top\.(\w+)"|Op not support:\{\'(\w+)|Unknown operator: (\w+)|op_type:(\w+)'
    r"|frontend ONNX: (\w+)|registered for op: (\w+)|The (\w+)\(.*dynamic graph"
    r"|implementation for (\w+)\(|No Op registered for (\w+)|:(\w+)\(-?\d+\) is not a registered"
)
_VALUES = re.compile(
    r"""loc\("([^"]+)_\w+"\)|['"(`]([^'"()`\s]+?)(?:_nchwc)?['")`]|FreeCast_(\S+)"""
    r"|operand (\S+) not found"
)


class Model:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._document: Document | None = None
        with suppress(UnreadableError):  # the back end has its own say on that
            self._document = read_model(source)
        self._nodes = list(nodes_of(self._document.model)) if self._document else []

    def bundle(self, workspace: Workspace, convert: Convert) -> Bundle:
        """The binary form, with its side files. Raises `ParseError`."""
        source, form = self.source, form_of(self.source)
        path = source.path if source.path.endswith(".onnx") else f"{source.path}.onnx"
        if form is Form.BINARY:
            bundle = Bundle(Source(path, source.open))
        else:
            bundle = Bundle(Source.from_bytes(path, convert(source.data, form.name)))
        folder = Path(path).parent
        for name in set(_side_files(self._document.model)) if self._document else ():
            side = Path(os.path.normpath(folder / name))
            if side.is_relative_to(folder) and (data := workspace.read(str(side))):
                bundle.files[data.path] = data
        return bundle

    def options(self) -> dict[str, Any]:
        inputs = {}
        if self._document:
            graph = self._document.model.graph
            constants = {tensor.name for tensor in graph.initializer}
            inputs = {
                value.name: [dim.dim_value or None for dim in value.type.tensor_type.shape.dim]
                for value in graph.input
                if value.name not in constants
            }
        drawn = ("Random", "Bernoulli", "Multinomial", "Dropout")
        random = any(node.op_type.startswith(drawn) for _, node in self._nodes)
        loops = any(node.op_type == "Loop" for _, node in self._nodes)
        return {"inputs": inputs, "random": random, "loops": loops}

    def locate(self, text: str) -> Location:
        """The node that a message names, or else the first with an operator or value it names."""
        for index in self._suspects(text):
            assert self._document
            path, node = self._nodes[index]
            span = self._document.span(f"{path}.op_type")
            return Location(self.source.path, span, node.name or None, path)
        return Location(self.source.path)

    def _suspects(self, text: str) -> Iterator[int]:
        nodes = [node for _, node in self._nodes]
        # Of nested nodes, the innermost is named last.
        for name in reversed(_captured(_NODE_NAMES, text)):
            if (made_up := MADE_UP_NAME.fullmatch(name)) and int(made_up[1]) < len(nodes):
                yield int(made_up[1])
            yield from (index for index, node in enumerate(nodes) if node.name == name)
            # An optimiser names a fused node after one of its parts.
            own = re.sub(r"^fused |_token_\d+$|_(nchwc|quant)$", "", name)
            yield from (i for i, node in enumerate(nodes) if own in (node.name, *node.output))
        operators, values = _captured(_OPERATORS, text), _captured(_VALUES, text)
        kinds = [index for index, node in enumerate(nodes) if node.op_type in operators]
        for value in values:
            yield from (index for index in kinds if value in nodes[index].output)
        yield from kinds
        for value in values:
            yield from (index for index, node in enumerate(nodes) if value in node.output)
            yield from (index for index, node in enumerate(nodes) if value in node.input)
        yield from _only_one_with(nodes, set(re.findall(r"\w+_\w+", text)))


def _only_one_with(nodes: Sequence[Any], words: set[str]) -> Iterator[int]:
    """The first node with an attribute of such a name, if only one operator has any."""
    having = [i for i, node in enumerate(nodes) if words & {each.name for each in node.attribute}]
    if len({nodes[index].op_type for index in having}) == 1:
        yield having[0]


def _captured(pattern: re.Pattern[str], text: str) -> list[str]:
    return [group for match in pattern.finditer(text) for group in match.groups() if group]


def _side_files(message: Any) -> Iterator[str]:
    for declared, value in message.ListFields():
        if declared.name == "external_data":
            yield from (entry.value for entry in value if entry.key == "location")
        elif declared.message_type and declared.message_type.name != "ValueInfoProto":
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _side_files(inner)
