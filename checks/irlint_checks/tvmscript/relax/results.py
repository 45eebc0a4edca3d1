"""What the calls of the `nn` front end and of a BlockBuilder give, for hints and for coverage."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from irlint_checks.core.facts import Fact, Note, NoteKind
from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Unknown, Value
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.python.targets import assigned
from irlint_checks.tvmscript.relax.types import Tensor


@dataclass(kw_only=True, eq=False)
class Result(Fact):
    site: Site
    value: Value
    within: Function | None

    @classmethod
    def of(cls, site: Site, value: Value, within: Function | None) -> Result:
        return cls(trail=site.evaluator.trail, site=site, value=value, within=within)

    @property
    def computes(self) -> bool:
        is_operation = isinstance(self.site.node, (ast.Call, ast.BinOp))
        return is_operation and any(_tensors(self.value))

    @property
    def sizes(self) -> list[Value] | None:
        """Those of its tensors. None unless all are known."""
        shapes = [each.shape for each in _tensors(self.value)]
        sizes = [size for shape in shapes for size in shape or ()]
        unknown = any(isinstance(each, Unknown) for each in (self.value, *sizes))
        return None if unknown or None in shapes else sizes

    def notes(self, targets: Sequence[Target]) -> Iterable[Note]:
        for value, site in assigned(self.site, self.value):
            if (tensor := _tensor(value)) and tensor.shape is not None:
                yield Note(NoteKind.HOVER, site.location, f"{site.text}: {tensor}")
                yield Note(NoteKind.HINT, site.location, f": {tensor}")


def noted(site: Site, value: Value) -> Value:
    """Hands the result of a call on."""
    site.evaluator.emit(Result.of(site, value, site.evaluator.frame.function))
    return value


def _tensor(value: Value) -> Tensor | None:
    kind = getattr(value, "kind", value)
    return kind if isinstance(kind, Tensor) else None


def _tensors(value: Value) -> Iterator[Tensor]:
    for each in value.values if isinstance(value, Tuple) else (value,):
        if isinstance(each, Unknown) and each is not value:
            yield Tensor()
        elif tensor := _tensor(each):
            yield tensor
