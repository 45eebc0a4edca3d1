"""Holds a call against the signatures of each release."""

from __future__ import annotations

import math
from typing import NamedTuple

from irlint_checks.api.signature import Parameter, Problem, Signature
from irlint_checks.core.releases import Labels
from irlint_checks.core.wording import listing, nearest_name
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import Const, Value, as_int
from irlint_checks.evaluator.values.containers import Slice, Tuple
from irlint_checks.tensors.torch.tensor import Tensor as TorchTensor
from irlint_checks.tensors.torch.tensor import TorchDType
from irlint_checks.ttnn import api
from irlint_checks.ttnn.values.constants import Member
from irlint_checks.ttnn.values.devices import Device, Origin
from irlint_checks.ttnn.values.memory import Memory
from irlint_checks.ttnn.values.spread import Mapping
from irlint_checks.ttnn.values.tensor import Tensor

_QUEUES = ("queue_id", "cq_id")
"""The wrapper around every operation takes these itself."""

# Many classes convert from other types unasked. These kinds of parameter are known not to.
_OBJECTS = frozenset(
    ("None", "Tensor", "MeshDevice", "MeshShape", "MemoryConfig", "TensorToMesh", "MeshToTensor")
)
_ENUMS = frozenset(("DataType", "Layout"))
_NUMBERS = frozenset(("int", "float"))
_LISTS = frozenset(("[int]", "[Tensor]", "[any]"))
_STRICT = _OBJECTS | _ENUMS | _NUMBERS | _LISTS | {"str", "torch"}
_CHOICES = frozenset(
    ("Arch", "BufferType", "FabricConfig", "MathFidelity", "TensorMemoryLayout", "Topology")
)
_REFUSED_BY = {
    "None": _NUMBERS | _LISTS | {"Tensor"},
    "int": _OBJECTS | _LISTS | {"str", "Shape"},
    "float": _STRICT - {"float", "torch"},
    "str": _STRICT - {"str"} | _CHOICES | {"UnaryWithParam"},
    "ShardStrategy": frozenset(("TensorMemoryLayout", "None")),
    "[any]": _OBJECTS | _ENUMS | _NUMBERS | {"str"},
    "torch": _OBJECTS | _ENUMS | {"str"},
    "Layout": _STRICT - _NUMBERS - {"Layout"},
    "DataType": _STRICT - _NUMBERS - {"DataType"},
    "Tensor": _STRICT - {"Tensor"} - _LISTS,
    **{kind: _STRICT - {kind} for kind in _OBJECTS - {"None", "Tensor", "MeshShape"}},
    "MeshDevice": _STRICT - {"MeshDevice"} | {"Arch"},
    **dict.fromkeys(("slice", "torch.dtype"), _STRICT),
}
_WORDS = {
    "None": "`None`", "int": "an integer", "float": "a float", "str": "a string",
    "slice": "a slice", "[int]": "a list of integers", "[Tensor]": "a list of tensors",
    "[any]": "a list or tuple", "torch": "a torch tensor", "torch.dtype": "a torch dtype",
    "TensorToMesh": "a mapper", "MeshToTensor": "a composer",
}  # fmt: skip


class Mismatch(NamedTuple):
    text: str
    """Follows the function's name."""
    argument: int | str | None = None
    of_type: bool = False
    surplus: bool = False
    wanted: tuple[str, ...] = ()
    """The kinds that the parameter takes."""


def mismatches(name: str, call: Call) -> dict[Mismatch, Labels]:
    """What is wrong with a call, each with the measured releases on which that is so."""
    results = []
    for signature, releases in api.TABLE.overloads(name):
        found = _misfit(signature, call) or _wrong_type(signature, call)
        if found is None and releases == api.RELEASES.every:
            return {}
        results.append((releases, found))
    if all(found is None for _, found in results):
        return {}
    best: dict[str, Mismatch] = {}
    for label in api.RELEASES.labels:
        tried = [found for releases, found in results if label in releases]
        if tried and None not in tried:
            best[label] = max(filter(None, tried), key=_progress)
    last = {found.of_type: found for found in best.values()}
    return {
        found: frozenset(label for label, each in best.items() if each.of_type == found.of_type)
        for found in last.values()
    }


def _progress(found: Mismatch) -> tuple[bool, float, bool]:
    """The overload that gets furthest with the arguments is the one that was meant."""
    position = found.argument if isinstance(found.argument, int) else math.inf
    return found.of_type, position, found.wanted[:1] == ("Tensor",)


def _misfit(signature: Signature, call: Call) -> Mismatch | None:
    known = signature.parameters
    keywords = {k: v for k, v in call.keywords.items() if k in known or k not in _QUEUES}
    objections = signature.bind(call.args, keywords, more_keywords=not call.complete).objections
    for problem, text, _ in objections:
        if problem is Problem.TOO_MANY:
            return Mismatch(f"{text}; others go by name", len(signature.positional))
    for problem, text, keyword in objections:
        surplus = problem is Problem.UNKNOWN_KEYWORD
        nearest = surplus and nearest_name(keyword or "", known.keys() - keywords.keys(), 0.8)
        return Mismatch(
            f"{text} (did you mean `{nearest}`?)" if nearest else text, keyword, False, surplus
        )
    return None


def _wrong_type(signature: Signature, call: Call) -> Mismatch | None:
    known = signature.parameters
    pairs: list[tuple[int | str, Parameter, Value]] = [
        *((i, known[signature.positional[i]], value) for i, value in enumerate(call.args)),
        *((name, known[name], value) for name, value in call.keywords.items() if name in known),
    ]
    for argument, parameter, value in pairs:
        refused = [_refused(kind, value) for kind in parameter.kinds]
        if parameter.name.endswith("activations") and _holds_text(value):
            text = f"takes `ttnn.UnaryOpType`s for `{parameter.name}`, not strings"
            return Mismatch(text, argument, of_type=True)
        if all(refused):
            kinds = tuple(kind for kind in parameter.kinds if kind != "None")
            named = "" if parameter.name.startswith("arg") else f" for `{parameter.name}`"
            given = max(filter(None, refused), key=len)
            text = f"takes {listing(map(_words, kinds), 'or')}{named}, not {given}"
            return Mismatch(text, argument, of_type=True, wanted=kinds)
    return None


def _holds_text(value: Value) -> bool:
    return isinstance(value, Tuple) and "str" in map(_kind, value.values)


def _refused(kind: str, value: Value) -> str | None:
    """What the value is, if a parameter of this kind is known not to take it."""
    own = _kind(value)
    if own and kind in _REFUSED_BY[own]:
        return _words(own)
    if isinstance(value, TorchTensor) and kind in _NUMBERS:
        # One with a single element converts.
        return _words("torch") if any((as_int(n) or 0) > 1 for n in value.shape or ()) else None
    if isinstance(value, Tuple) and kind in ("[int]", "[Tensor]", "Shape"):
        element = "Tensor" if kind == "[Tensor]" else "int"
        wrong = next(filter(None, (_refused(element, item) for item in value.values)), None)
        return wrong and f"a sequence that holds {wrong}"
    return None


def _kind(value: Value) -> str | None:
    if isinstance(value, Const):
        plain = value.value
        kind = plain.kind if isinstance(plain, Member) else type(plain).__name__
        if plain is None:
            # In a variable it is mostly a placeholder, which code out of sight replaces.
            return "None" if value.site and not value.name else None
        return kind if kind in _REFUSED_BY else None
    if isinstance(value, Mapping):
        return value.kind
    if isinstance(value, Tensor):
        return "Tensor" if value.place.name else None
    if isinstance(value, Device):
        return "MeshDevice" if value.origin is Origin.OPENED else None
    return next((kind for cls, kind in _BY_CLASS.items() if isinstance(value, cls)), None)


def _words(kind: str) -> str:
    return _WORDS.get(kind, f"a `ttnn.{kind}`")


_BY_CLASS: dict[type[Value], str] = {
    Tuple: "[any]",
    Slice: "slice",
    TorchTensor: "torch",
    TorchDType: "torch.dtype",
    Memory: "MemoryConfig",
}
