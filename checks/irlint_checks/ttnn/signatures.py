"""Holds a call against the signatures of each release."""

from __future__ import annotations

from typing import NamedTuple

from irlint_checks.core.wording import counted, listing, nearest_name
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import Const, Value, as_int
from irlint_checks.evaluator.values.containers import Slice, Tuple
from irlint_checks.tensors.torch.tensor import Tensor as TorchTensor
from irlint_checks.tensors.torch.tensor import TorchDType
from irlint_checks.ttnn import api
from irlint_checks.ttnn.api import Overload, Parameter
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


def mismatches(name: str, call: Call) -> dict[Mismatch, str]:
    """What is wrong with a call, each with a 1 for the measured releases on which that is so."""
    results = []
    for overload in api.overloads(name):
        found = _misfit(overload, call) or _wrong_type(overload, call)
        if found is None and "0" not in overload.marks:
            return {}
        results.append((overload.marks, found))
    if all(found is None for _, found in results):
        return {}
    best: list[Mismatch | None] = []
    for index in range(len(api.RELEASES.labels)):
        tried = [found for marks, found in results if marks[index] == "1"]
        failed = [found for found in tried if found]
        fails = failed and len(failed) == len(tried)
        best.append(max(failed, key=_progress) if fails else None)
    last = {found.of_type: found for found in best if found}
    return {
        found: "".join(str(int(bool(each and each.of_type == found.of_type))) for each in best)
        for found in last.values()
    }


def _progress(found: Mismatch) -> tuple[bool, int, bool]:
    """The overload that gets furthest with the arguments is the one that was meant."""
    position = found.argument if isinstance(found.argument, int) else 99
    return found.of_type, position, found.text.startswith("takes a `ttnn.Tensor`")


def _misfit(overload: Overload, call: Call) -> Mismatch | None:
    names = [parameter.name for parameter in overload.positional]
    if len(call.args) > len(names):
        count = counted(len(names) - (names[:1] == ["self"]), "positional argument")
        return Mismatch(f"takes {count}, and any others only by name", len(names))
    given = names[: len(call.args)]
    for keyword in call.keywords:
        if keyword in given:
            return Mismatch(f"gets `{keyword}` twice", keyword)
        if keyword not in overload.by_name and keyword not in _QUEUES:
            nearest = nearest_name(keyword, overload.by_name.keys() - call.keywords.keys(), 0.8)
            hint = f" (did you mean `{nearest}`?)" if nearest else ""
            return Mismatch(f"has no parameter `{keyword}`{hint}", keyword, surplus=True)
    missing = [
        f"`{name}`"
        for name, parameter in overload.by_name.items()
        if not (parameter.optional or name in given or name in call.keywords)
    ]
    return Mismatch(f"needs {listing(missing)}") if missing and call.complete else None


def _wrong_type(overload: Overload, call: Call) -> Mismatch | None:
    pairs: list[tuple[int | str, Parameter, Value]] = [
        *((index, overload.positional[index], value) for index, value in enumerate(call.args)),
        *((k, overload.by_name[k], v) for k, v in call.keywords.items() if k in overload.by_name),
    ]
    for argument, parameter, value in pairs:
        refused = [_refused(kind, value) for kind in parameter.kinds]
        if parameter.name.endswith("activations") and _holds_text(value):
            text = f"takes `ttnn.UnaryOpType`s for `{parameter.name}`, not strings"
            return Mismatch(text, argument, of_type=True)
        if all(refused):
            kinds = [kind for kind in parameter.kinds if kind != "None"]
            named = "" if parameter.name.startswith("arg") else f" for `{parameter.name}`"
            given = max(filter(None, refused), key=len)
            text = f"takes {listing(map(_words, kinds), 'or')}{named}, not {given}"
            return Mismatch(text, argument, of_type=True)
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
