"""A model file in any form: its content, where each part is written, and how to change it.

A part is named by its path in the `ModelProto`, such as `graph.node[3].attribute[0].g.node[1]`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from irlint_grammars.edits import Edit
from irlint_grammars.source import Source, Span

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto, ValueInfoProto


class UnreadableError(ValueError):
    """The file holds no model. The text names the cause."""

    def __init__(self, cause: str, span: Span | None = None) -> None:
        super().__init__(cause)
        self.span = span


class Replace(NamedTuple):
    """Puts one or more nodes in the place of a node."""

    path: str
    parts: Sequence[NodeProto]


class InsertAfter(NamedTuple):
    """Declares further values after one in a list."""

    path: str
    parts: Sequence[ValueInfoProto]


class SetNumber(NamedTuple):
    path: str
    number: int


class Move(NamedTuple):
    """Puts the node that is at `origin` in the place of the one at `path`."""

    path: str
    origin: str


Change = Replace | InsertAfter | SetNumber | Move


@dataclass
class Document(ABC):
    source: Source
    model: ModelProto
    skipped: Mapping[str, int | None] = field(default_factory=dict)
    """The tensors whose data was not read, each with its size in bytes if that says its length."""

    @abstractmethod
    def span(self, path: str) -> Span | None:
        """Where a part is written, or else the nearest part around it."""

    @abstractmethod
    def edits(self, changes: Sequence[Change]) -> tuple[Edit, ...]:
        """Edits that leave every other byte as it is, or none if the changes cannot be placed."""


def nearest_span(spans: Mapping[str, Span], path: str) -> Span | None:
    while path and path not in spans:
        path = path.rpartition(".")[0]
    return spans.get(path)
