"""What a ttnn program does: each call as it was at that moment, and each name that it uses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from irlint_checks.core.facts import Fact
from irlint_checks.core.releases import Labels
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_int
from irlint_checks.tensors.shapes import Shape, Sizes
from irlint_checks.ttnn.signatures import Mismatch, mismatches
from irlint_checks.ttnn.values.buffers import Freed
from irlint_checks.ttnn.values.devices import Device, Event
from irlint_checks.ttnn.values.tensor import Tensor


class Argument(NamedTuple):
    value: Value
    site: Site


class Operand(NamedTuple):
    """A tensor among a call's arguments."""

    parameter: str
    tensor: Tensor
    site: Site
    freed: Freed | None
    closed: Event | None


class Held(NamedTuple):
    """A tensor that is certain to be in memory."""

    tensor: Tensor
    name: str
    """The variable or attribute that holds it."""
    site: Site
    is_local: bool = False
    """It is a variable of the running function."""


class Axis(NamedTuple):
    """An argument that names a dim, and how many there are to choose from."""

    value: Value
    site: Site
    choices: int
    sizes: Sizes


class Cut(NamedTuple):
    """A dim that a mapper divides among chips."""

    size: int
    chips: int
    dim: int
    values: tuple[Value, ...]
    line: bool
    """The mapper takes the chips as one line, and may leave some of them out."""


@dataclass(kw_only=True, eq=False)
class Operation(Fact):
    """A call of a function or method of ttnn's. Subclasses are the families that rules tell."""

    name: str
    """Without `ttnn.`: `matmul`, `experimental.nlp_concat_heads`, `Tensor.to`."""
    call: Call
    arguments: Mapping[str, Argument]
    """By the parameters' names in the newest release."""
    operands: Sequence[Operand]
    devices: Sequence[tuple[Device, Site, Event | None]]
    """Those among its arguments, and where each was closed."""
    guessed: bool
    axes: list[Axis] = field(default_factory=list)
    result: Value = UNKNOWN
    allocated: Sequence[Tensor] = ()
    """The results that have memory of their own."""
    held: Sequence[Held] | None = None
    """What else is in memory on the device. None where there is too little to look for it."""

    @property
    def site(self) -> Site:
        return self.call.site

    @property
    def made(self) -> Tensor:
        """Its result. Where that is no tensor, one of which nothing is known."""
        return self.result if isinstance(self.result, Tensor) else Tensor()

    @cached_property
    def mismatches(self) -> Mapping[Mismatch, Labels]:
        return mismatches(self.name, self.call)

    @property
    def title(self) -> str:
        return f"`{self.name.rpartition('.')[2].replace('__getitem__', '[]')}`"

    def get(self, *names: str) -> Value | None:
        """An argument. None means that it was left out or is Python's None."""
        for name in names:
            if name in self.arguments:
                value = self.arguments[name].value
                return None if value.is_none() else value
        return None if self.call.complete else UNKNOWN

    def number(self, *names: str) -> int | None:
        return as_int(self.get(*names))

    def flag(self, name: str, default: bool = False) -> bool | None:
        value = self.get(name)
        return default if value is None else value.truth()

    def where(self, *names: str) -> Site:
        """Where an argument is written; the whole call if it is not."""
        return next((self.arguments[n].site for n in names if n in self.arguments), self.site)

    def tensor(self, *names: str) -> Tensor:
        """An argument, by default the first. Nothing is known of one that is not a tensor."""
        value = self.get(*(names or list(self.arguments)[:1]))
        return value if isinstance(value, Tensor) else Tensor()

    def axis(
        self, value: Value | None, name: str, sizes: Sizes | None, more: int = 0
    ) -> int | None:
        """The dim that an argument names, from 0. It is recorded for the check of its range."""
        dim = as_int(value)
        if value is None or dim is None or sizes is None:
            return None
        count = len(sizes) + more
        self.axes.append(Axis(value, self.where(name), count, sizes))
        return dim % count if -count <= dim < count else None


@dataclass(kw_only=True, eq=False)
class Creation(Operation):
    """A tensor is made, perhaps from one of torch's."""

    whole: Shape | None = None
    """Its shape before any mapper."""
    mapper: Value | None = None
    cuts: list[Cut] = field(default_factory=list)


@dataclass(kw_only=True, eq=False)
class MeshUse(Operation):
    """A call that depends on the shape of a mesh, which can change."""

    mesh: Shape | None = None


class NewMapping(MeshUse):
    """A mapper or a composer is made."""


class MeshChange(MeshUse):
    """A mesh is reshaped or divided."""


@dataclass(kw_only=True, eq=False)
class Collective(MeshUse):
    chips: Value = UNKNOWN
    """How many take part."""
    fabric: Value = UNKNOWN


@dataclass(kw_only=True, eq=False)
class FabricChange(Operation):
    still_open: Device | None = None


class Reading(Fact):
    """Reading a tensor back, or using what was read."""


@dataclass(kw_only=True, eq=False)
class Readback(Operation, Reading):
    composer: Value | None = None
    mesh_name: str | None = None
    """How the code can refer to the tensor's mesh at this point."""


@dataclass(kw_only=True, eq=False)
class Misfit(Reading):
    """Code on the host fails on the shape of a tensor that was read from several chips."""

    site: Site
    problem: str
    source: Readback
    values: Sequence[Value]


class Elementwise(Operation):
    pass


class Matmul(Operation):
    pass


class Reshape(Operation):
    pass


class Repeat(Operation):
    """`repeat` or `expand`."""


class Concat(Operation):
    """`concat` or `stack`."""


@dataclass(kw_only=True, eq=False)
class Slicing(Operation):
    bounds: Sequence[tuple[Value, Value]] | None = None
    """The start and the end in each dim."""


class Norm(Operation):
    """A norm over the last dim, or `batch_norm`."""


@dataclass(kw_only=True, eq=False)
class Window(Operation):
    """A convolution or a pooling."""

    options: Mapping[str, Value | None] = field(default_factory=dict)
    """From a convolution's configuration."""


class Attention(Operation):
    """Attention, and the operations that split heads or fill caches for it."""


class ShardedConfig(Operation):
    """`create_sharded_memory_config`."""


@dataclass(kw_only=True, eq=False)
class NameUse(Fact):
    """A name under `ttnn` that not every release has."""

    name: str
    site: Site


@dataclass(kw_only=True, eq=False)
class OldName(Fact):
    """The first name that a file depends on and that the newest release lacks."""

    name: str
    site: Site
