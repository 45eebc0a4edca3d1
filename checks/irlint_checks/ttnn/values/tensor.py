"""A ttnn tensor: where it is, and what each chip holds. Never its data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import PROBE, UNKNOWN, Const, Value
from irlint_checks.tensors.shapes import Shape, Sizes, sizes_of
from irlint_checks.ttnn.values.buffers import Buffer
from irlint_checks.ttnn.values.constants import TILE, Member
from irlint_checks.ttnn.values.devices import Device, member
from irlint_checks.ttnn.values.memory import Memory
from irlint_checks.ttnn.values.shapes import Extents, call_ttnn, in_tiles, join_shapes
from irlint_checks.ttnn.values.spread import Spread
from irlint_checks.ttnn.values.unpacking import unpacked

HOST = "host"
DEVICE = "device"

_OPERATORS = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "@": "matmul",
    "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge",
}  # fmt: skip
MISSING_OPERATORS = {("-", 1): "Tensor.__neg__", ("**", 2): "Tensor.__pow__"}


class Trait(NamedTuple):
    """A tensor's place, layout or dtype, and the call that decided it."""

    name: str | None = None
    call: Call | None = None
    settable: bool = False
    """That call creates the tensor, and takes this trait as an argument."""

    def join(self, other: Trait) -> Trait:
        return self if self == other else Trait(self.name if self.name == other.name else None)


@dataclass(frozen=True, eq=False)
class Tensor(Value):
    """Each field may be unknown. Only the state of its buffer changes."""

    shape: Shape | None = None
    """On each chip."""
    dtype: Trait = field(default_factory=Trait)
    layout: Trait = field(default_factory=Trait)
    place: Trait = field(default_factory=Trait)
    device: Device | None = None
    spread: Spread = field(default_factory=Spread)
    memory: Memory | None = None
    guessed: bool = False
    """Something that it was made from is a guess."""
    buffer: Buffer = field(default_factory=lambda: Buffer(shared=True))

    @cached_property
    def sizes(self) -> Sizes | None:
        return sizes_of(self.shape)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    def described(self, describe: Callable[[Value], object]) -> object:
        """Only for one that is not sharded, on a device of one chip."""
        traits = {"dtype": self.dtype.name, "layout": self.layout.name}
        device = self.device.described(describe) if self.device else None
        plain = self.memory and self.memory.buffer and not self.memory.strategy
        if self.is_vague() or self.guessed or None in traits.values() or not (device and plain):
            return None
        assert isinstance(device, dict) and self.memory and self.shape is not None
        memory = {"name": f"ttnn.{self.memory.buffer}_MEMORY_CONFIG"}
        shape = list(map(describe, self.shape))
        return {**device, **traits, "shape": shape, "on_device": True, "memory": memory}

    def is_vague(self) -> bool:
        return self.sizes is None or None in self.sizes

    def attribute(self, name: str, site: Site) -> Value:
        match name:
            case "shape":
                return Extents("Shape", self.shape)
            case "padded_shape" if self.layout.name == TILE and (self.rank or 0) > 1:
                return Extents("Shape", in_tiles(self.shape or ()))
            case "dtype":
                return self._constant("DataType", self.dtype)
            case "layout":
                return self._constant("Layout", self.layout)
            case "get_dtype" | "get_layout":
                return Native(lambda call: self.attribute(name.removeprefix("get_"), site))
            case "device":
                return Native(lambda call: self.device or PROBE)
            case "memory_config":
                return Native(lambda call: self.memory or UNKNOWN)
            case "is_allocated" | "is_sharded" | "storage_type":
                return Native(lambda call: PROBE)
        if self.place.name is None and name != "deallocate":
            self.escape(site)
            return UNKNOWN  # an annotation may stand for a wrapper with attributes of its own
        return member(self, f"Tensor.{name}", site)

    def item(self, index: Value, site: Site) -> Value:
        return call_ttnn("Tensor.__getitem__", Call(site, (self, index)))

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        if self.place.name and operands[0] is self and (op, len(operands)) in MISSING_OPERATORS:
            return call_ttnn(MISSING_OPERATORS[op, len(operands)], Call(site, operands))
        if op not in _OPERATORS or len(operands) != 2 or any(each.is_none() for each in operands):
            return None
        left, right = operands
        if left is self:
            return call_ttnn(_OPERATORS[op], Call(site, operands))
        if isinstance(left, Const) and op in "+*":
            return call_ttnn(_OPERATORS[op], Call(site, (right, left)))
        if isinstance(left, Const) and op == "-":
            return call_ttnn("Tensor.__rsub__", Call(site, (right, left)))
        return None

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        if not self.sizes or self.sizes[0] is None:
            return None
        unpacked(site, count, self.sizes[0], None, self.guessed)
        fits = count == self.sizes[0] and len(self.sizes) > 1
        return [self.item(Const(index), site) for index in range(count)] if fits else None

    def is_a(self, name: str) -> bool | None:
        return {"ttnn.Tensor": True, "torch.Tensor": False}.get(name) if self.place.name else None

    def escape(self, site: Site) -> None:
        self.buffer.share(site)

    def lend(self, site: Site) -> None:
        self.buffer.share(site)

    def join(self, other: Value) -> Value:
        if not isinstance(other, Tensor):
            return super().join(other)
        return Tensor(
            join_shapes(self.shape, other.shape),
            self.dtype.join(other.dtype),
            self.layout.join(other.layout),
            self.place.join(other.place),
            self.device if self.device is other.device else None,
            self.spread.join(other.spread),
            self.memory if self.memory is other.memory else None,
            self.guessed or other.guessed,
            self.buffer.join(other.buffer),
        )

    def _constant(self, kind: str, trait: Trait) -> Value:
        if trait.name is None:
            return PROBE
        constant = Const(Member(kind, trait.name))
        constant.guessed = self.guessed
        return constant
