"""One instruction of a trace, and what became of it from release to release."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from irlint_checks.core.toolchains import Release
from irlint_checks.tuning.lines import code
from irlint_checks.tuning.tables import Signature, instructions, signatures
from irlint_grammars.json_lines import Key, dumps

Keys = tuple[Key, ...]
"""The way from a line's value to an item in it."""

INSTRUCTIONS: Keys = (1, 0, 0)
DECISIONS: Keys = (1, 0, 1)
NAME, INPUTS, ATTRIBUTES, OUTPUTS = range(4)

RENAMED = {"GetBlock": "GetSBlock", "GetSBlock": "GetBlock"}

# For each argument that an instruction gained, the value that keeps what it did before.
_AS_BEFORE: dict[str, dict[str, object]] = {
    "Split": {"preserve_unit_iters": 1, "disable_predication": 0},
    "Fuse": {"preserve_unit_iters": 1},
    "CacheRead": {"consumer_blocks": []},
    "CacheWrite": {"consumer_blocks": []},
    "ComputeAt": {"index": -1},
    "ReverseComputeAt": {"index": -1},
    "Blockize": {"preserve_unit_iters": 0},
    "Tensorize": {"preserve_unit_iters": 0},
    "TransformLayout": {"pad_value": None, "assume_injective_transform": 0},
}
_WITH_MAPS = (
    "TransformLayout", "TransformBlockLayout", "ReindexCacheRead", "ReindexCacheWrite",
    "AnnotateBufferAccess",
)  # fmt: skip
# These pick their attributes by position, so that more do no harm.
_SURPLUS_PASSES = ("TransformLayout", "TransformBlockLayout")


class Form(NamedTuple):
    """An instruction's name and its counts of inputs and attributes."""

    name: str
    inputs: int
    attributes: int

    def exists(self, release: Release) -> bool:
        return self.name in instructions(release.known)

    def misfit(self, release: Release) -> Signature | None:
        """The signature that a release has for this name, if the counts do not fit it."""
        return _misfit(self, release.known)

    def takes_inputs(self, signature: Signature) -> bool:
        if signature.variadic:
            return self.inputs >= len(signature.inputs) - 1
        return self.inputs == len(signature.inputs)

    def takes_attributes(self, signature: Signature) -> bool:
        if self.name in _SURPLUS_PASSES:
            return self.attributes >= len(signature.attributes)
        return self.attributes == len(signature.attributes)

    @property
    def signature(self) -> Signature | None:
        """The newest one that it fits, in any release."""
        return _signature(self)

    @property
    def oldest(self) -> str | None:
        """The first release that writes this form."""
        signature = self.signature
        if signature is None:
            return None
        counts = len(signature.inputs), len(signature.attributes)
        alike = (s for s in signatures()[self.name] if (len(s.inputs), len(s.attributes)) == counts)
        return next(alike).releases[0]


@dataclass(slots=True, eq=False)
class Step:
    number: int
    name: str
    inputs: list[Any]
    attributes: list[Any]
    outputs: list[str]
    decision: Any = None
    decided_at: Keys | None = None
    form: Form = field(init=False)

    def __post_init__(self) -> None:
        self.form = Form(self.name, len(self.inputs), len(self.attributes))

    @property
    def defaults(self) -> dict[str, object]:
        return _AS_BEFORE.get(self.name, {})

    def keys(self, *inner: Key) -> Keys:
        return (*INSTRUCTIONS, self.number, *inner)

    def index_maps(self) -> Iterator[tuple[Keys, str]]:
        for part, values in ((INPUTS, self.inputs), (ATTRIBUTES, self.attributes)):
            for position, value in enumerate(values if self.name in _WITH_MAPS else ()):
                if is_graph(value):
                    yield self.keys(part, position), value

    def arguments(self) -> dict[str, Any] | None:
        """The values by name, apart from variadic inputs. None if no release takes this form."""
        signature = self.form.signature
        if self.form == ("TransformLayout", 2, 3):  # written for a month before TVM 0.12
            signature = signatures()[self.name][-1]
        if signature is None:
            return None
        inputs = signature.inputs[:-1] if signature.variadic else signature.inputs
        pairs = (
            *zip(inputs, self.inputs, strict=False),
            *zip(signature.attributes, self.attributes, strict=False),
        )
        return {parameter.name: value for parameter, value in pairs}

    def converted(self, signature: Signature) -> tuple[list[Any], list[Any]] | None:
        """The inputs and attributes that do the same under another signature, if there are any."""
        if (given := self.arguments()) is None:
            return None
        defaults = self.defaults
        values = defaults | given
        count = len(signature.inputs) - signature.variadic
        names = [parameter.name for parameter in (*signature.inputs[:count], *signature.attributes)]
        lost = (name for name in given if name not in names)
        if any(name not in values for name in names):
            return None
        if any(name not in defaults or given[name] != defaults[name] for name in lost):
            return None
        ordered = [values[name] for name in names]
        return self.inputs if signature.variadic else ordered[:count], ordered[count:]

    def describe(self) -> str:
        """The instruction as a call, with the names of its arguments."""
        signature = self.form.signature
        shown = [_shown(value) for value in (*self.inputs, *self.attributes)]
        if signature:
            for position, parameter in enumerate(signature.attributes, len(self.inputs)):
                shown[position] = f"{parameter.name}={shown[position]}"
        if self.decision is not None:
            shown.append(f"decision={dumps(self.decision)}")
        results = f"{', '.join(self.outputs)} = " * bool(self.outputs)
        return f"Instruction {self.number}: {results}{self.name}({', '.join(shown)})"

    def __str__(self) -> str:
        return code(self.name)


def is_graph(value: object) -> bool:
    """Whether an argument is an index map, which is serialised like a workload."""
    return isinstance(value, str) and value.startswith("{") and value.rstrip().endswith("}")


def _shown(value: object) -> str:
    if is_graph(value):
        return "<index map>"
    if isinstance(value, list):
        return f"[{', '.join(f'{v:.3g}' if type(v) is float else _shown(v) for v in value)}]"
    return value if isinstance(value, str) else dumps(value)


@lru_cache(maxsize=8192)
def _misfit(form: Form, release: str) -> Signature | None:
    signature = instructions(release).get(form.name)
    fits = not signature or (form.takes_inputs(signature) and form.takes_attributes(signature))
    return None if fits else signature


@lru_cache(maxsize=1024)
def _signature(form: Form) -> Signature | None:
    fitting = (
        signature
        for signature in reversed(signatures().get(form.name, ()))
        if form.takes_inputs(signature) and form.takes_attributes(signature)
    )
    return next(fitting, None)
