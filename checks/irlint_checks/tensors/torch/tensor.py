"""A torch tensor: its shape and dtype, never its data."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints, as_str
from irlint_checks.evaluator.values.containers import Slice, Tuple, tuple_of
from irlint_checks.tensors import dtypes, shapes
from irlint_checks.tensors.shapes import axis_of, broadcast, sizes_of

Shape = Sequence[Value]

TENSOR = "torch.Tensor"
_BROADCASTING = ("+", "-", "*", "/", "==", "!=", "<", "<=", ">", ">=")


class TorchDType(Value):
    """Named as torch's own canonical attribute: `float16`, `float8_e4m3fn`."""

    is_data = True

    def __init__(self, name: str) -> None:
        self.name = name

    def attribute(self, name: str, site: Site) -> Value:
        dtype = dtypes.parse_dtype(self.name)
        if dtype and name == "itemsize":
            return Const(-(-dtype.bits * dtype.lanes // 8))
        return Const(dtype.is_float) if dtype and name == "is_floating_point" else UNKNOWN

    def text(self) -> Value:
        return Const(f"torch.{self.name}")

    def described(self, describe: Callable[[Value], object]) -> object:
        return {"name": f"torch.{self.name}"}

    def is_a(self, name: str) -> bool | None:
        return True if name == "torch.dtype" else False if name.startswith("builtins.") else None

    def key(self) -> Hashable:
        return TorchDType, self.name

    def truth(self) -> bool:
        return True

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        if op in ("==", "!=") and all(isinstance(each, TorchDType) for each in operands):
            return Const((operands[0].key() == operands[1].key()) == (op == "=="))
        return None

    def join(self, other: Value) -> Value:
        return self if other.key() == self.key() else super().join(other)


class Tensor(Value):
    def __init__(self, shape: Shape | None, dtype: Value) -> None:
        self._store: Store = {"shape": tuple_of(shape)}
        self.dtype = dtype

    @property
    def shape(self) -> Shape | None:
        return self._store["shape"].items()

    def described(self, describe: Callable[[Value], object]) -> object:
        if as_ints(self.shape) is None or not isinstance(self.dtype, TorchDType):
            return None
        shape = list(map(describe, self.shape or ()))
        return {"library": "torch", "shape": shape, "dtype": self.dtype.name}

    def reshaped(self, shape: Shape | None) -> Tensor:
        return Tensor(shape, self.dtype)

    def attribute(self, name: str, site: Site) -> Value:
        match name:
            case "shape":
                return self._store["shape"]
            case "dtype":
                return self.dtype
            case "ndim":
                return UNKNOWN if self.shape is None else Const(len(self.shape))
            case "T":
                return self.reshaped(None if self.shape is None else self.shape[::-1])
            case "data":
                return self
        if method := site.library("torch").inherited(TENSOR, self, name, site):
            return method
        if name in _RESHAPE_IN_PLACE:
            site.evaluator.flow.state.write(self._store, "shape", UNKNOWN)
        elif name.endswith("_") and not name.startswith("_"):
            return Native(lambda call: self)
        return UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        if name == "data":
            shape = value.shape if isinstance(value, Tensor) else None
            site.evaluator.flow.state.write(self._store, "shape", tuple_of(shape))

    def item(self, index: Value, site: Site) -> Value:
        indices = index.values if isinstance(index, Tuple) else (index,)
        return self.reshaped(None if self.shape is None else _indexed(self.shape, indices))

    def is_vague(self) -> bool:
        return self._store["shape"].is_vague()

    def knowing(self, name: str, value: Value) -> Value | None:
        return Tensor(self.shape, value) if name == "dtype" else None

    def is_a(self, name: str) -> bool | None:
        return True if name == TENSOR else None

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        """Only its data changes."""

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        if op == "@" and operands[0] is self:
            return matmul(self, operands[1])
        if op in _BROADCASTING and len(operands) == 2 and operands[0] is self:
            check_broadcast(self, operands[1], site)
        compares = op in ("<", "<=", ">", ">=")
        if not (compares or op in ("+", "-", "*", "/", "**", "//", "%")) or not all(
            isinstance(operand, (Tensor, Const)) for operand in operands
        ):
            return None
        tensors = [operand for operand in operands if isinstance(operand, Tensor)]
        if compares:
            return Tensor(reduce(broadcast, (t.shape for t in tensors)), TorchDType("bool"))
        floating = isinstance(self.dtype, TorchDType) and "float" in self.dtype.name
        same = floating and all(tensor.dtype.key() == self.dtype.key() for tensor in tensors)
        return Tensor(
            reduce(broadcast, (t.shape for t in tensors)), self.dtype if same else UNKNOWN
        )

    def join(self, other: Value) -> Value:
        if not isinstance(other, Tensor):
            return super().join(other)
        shape = self._store["shape"].join(other._store["shape"]).items()
        return Tensor(shape, self.dtype.join(other.dtype))


def matmul(left: Tensor, right: Value) -> Value:
    ours, theirs = left.shape or (), (right.shape if isinstance(right, Tensor) else None) or ()
    return left.reshaped(shapes.matmul(ours, theirs)) if ours and theirs else UNKNOWN


def sizes(call: Call, *names: str) -> Shape | None:
    """A shape that is given as `f(2, 3)`, `f((2, 3))` or by keyword."""
    if call.more_args:
        return None
    values = call.args or [call.require(None, *names)]
    if len(values) > 1 or as_int(values[0]) is not None:
        return values
    return values[0].items()


def check_broadcast(left: Value, right: Value, site: Site) -> None:
    ours, theirs = ((isinstance(each, Tensor) and each.shape) or () for each in (left, right))
    if shapes.clash(sizes_of(ours) or (), sizes_of(theirs) or ()):
        problem = f"torch cannot broadcast {_shown(ours)} with {_shown(theirs)}"
        site.evaluator.misfit(site, problem, *ours, *theirs)


def check_same_shape(left: Value, right: Value, site: Site) -> None:
    if isinstance(left, Tensor) and isinstance(right, Tensor) and left.shape and right.shape:
        ours, theirs = as_ints(left.shape), as_ints(right.shape)
        if ours and theirs and ours != theirs:
            problem = f"torch compares {_shown(left.shape)} with {_shown(right.shape)}"
            site.evaluator.misfit(site, problem, *left.shape, *right.shape)


def _shown(shape: Shape) -> str:
    return shapes.shown(sizes_of(shape))


def _indexed(shape: Shape, indices: Sequence[Value]) -> Shape | None:
    used = sum(isinstance(index, Slice) or as_int(index) is not None for index in indices)
    if used > len(shape):
        return None
    rest, result = list(shape), list[Value]()
    for index in indices:
        if isinstance(index, Slice):
            extent, known = rest.pop(0), index.known()
            length = as_int(extent)
            if known == slice(None) or known is None or length is None:
                result.append(extent if known == slice(None) else UNKNOWN)
            else:
                bounds = (extent, index.start, index.stop)
                result.append(Const.computed(len(range(length)[known]), bounds))
        elif as_int(index) is not None:
            rest.pop(0)
        elif index.is_none():
            result.append(Const(1))
        elif isinstance(index, Const) and index.value is Ellipsis:
            skipped = len(shape) - used
            result, rest, used = result + rest[:skipped], rest[skipped:], len(shape)
        else:
            return None
    return result + rest


def count_of(shape: Shape | None, site: Site) -> Value:
    if shape is None:
        return UNKNOWN
    return reduce(lambda a, b: operate("*", (a, b), site), shape or [Const(1)])


def _to(tensor: Tensor, call: Call) -> Value:
    given = [*call.args, *filter(None, [call.get(None, "dtype")])]
    named = [value for value in given if as_str(value) is None and not value.is_none()]
    if not named and call.complete:
        return tensor
    return Tensor(tensor.shape, next((d for d in named if isinstance(d, TorchDType)), UNKNOWN))


def _size(tensor: Tensor, call: Call) -> Value:
    shape, axis = tuple_of(tensor.shape), call.get(0, "dim")
    return shape.item(axis, call.site) if axis else shape


def _reshape(tensor: Tensor, call: Call) -> Value:
    shape = sizes(call, "shape", "size")
    if shape is None:
        return Tensor(None, UNKNOWN)  # `view` also takes a dtype
    site = call.site
    if shapes.fills(tensor.shape, shape) is False:
        problem = f"torch cannot reshape {_shown(tensor.shape or ())} to {_shown(shape)}"
        site.evaluator.misfit(site, problem, count_of(tensor.shape, site))

    def rest(whole: Shape, part: Shape) -> Value:
        return operate("//", (count_of(whole, site), count_of(part, site)), site)

    return tensor.reshaped(shapes.reshaped(tensor.shape, shape, rest))


def _permute(tensor: Tensor, call: Call) -> Value:
    shape, order = tensor.shape or (), sizes(call, "dims") or ()
    return tensor.reshaped(shapes.permuted(shape, [axis_of(v, len(shape)) for v in order]) or None)


def _transpose(tensor: Tensor, call: Call) -> Value:
    shape = tensor.shape or ()
    first, second = (
        axis_of(call.get(0, "dim0"), len(shape)),
        axis_of(call.get(1, "dim1"), len(shape)),
    )
    if first is None or second is None:
        return tensor.reshaped(None)
    return tensor.reshaped(shapes.permuted(shape, shapes.swapped(len(shape), first, second)))


def _unsqueeze(tensor: Tensor, call: Call) -> Value:
    shape = tensor.shape
    axis = None if shape is None else axis_of(call.get(0, "dim"), len(shape) + 1)
    if shape is None or axis is None:
        return tensor.reshaped(None)
    return tensor.reshaped(shapes.inserted(shape, axis))


def _squeeze(tensor: Tensor, call: Call) -> Value:
    shape, given = tensor.shape, call.get(0, "dim")
    axis = axis_of(given, len(shape or ()))
    if shape is None or as_ints(shape) is None or (given and axis is None):
        return tensor.reshaped(None)
    kept = [e for i, e in enumerate(shape) if as_int(e) != 1 or (given and i != axis)]
    return tensor.reshaped(kept)


def _masked(tensor: Tensor, call: Call) -> Value:
    mask = call.require(0, "mask")
    return tensor.reshaped(
        broadcast(tensor.shape, mask.shape if isinstance(mask, Tensor) else None)
    )


def _new(tensor: Tensor, call: Call) -> Value:
    given = call.get(None, "dtype")
    return Tensor(sizes(call, "size"), given if given and not given.is_none() else tensor.dtype)


def _cast(name: str, tensor: Tensor, call: Call) -> Value:
    return Tensor(tensor.shape, TorchDType(name))


ALIASES = {**dtypes.ALIASES, "bfloat16": "bfloat16", "bool": "bool"}
_UNCHANGED = ("cuda", "cpu", "contiguous", "clone", "detach", "abs", "neg", "relu", "triu", "tril")
_SAME_SHAPE = (
    "exp", "log", "sqrt", "rsqrt", "sin", "cos", "tanh", "sigmoid", "softmax", "clamp",
    "cumsum", "flip", "roll", "type_as",
)  # fmt: skip
_RESHAPE_IN_PLACE = ("resize_", "resize_as_", "squeeze_", "unsqueeze_", "transpose_", "t_", "set_")

METHODS: dict[str, Callable[[Tensor, Call], Value]] = {
    **dict.fromkeys(_UNCHANGED, lambda tensor, call: tensor.reshaped(tensor.shape)),
    **dict.fromkeys(_SAME_SHAPE, lambda tensor, call: Tensor(tensor.shape, UNKNOWN)),
    **{method: partial(_cast, name) for method, name in ALIASES.items()},
    "masked_fill": _masked,
    "to": _to,
    "size": _size,
    "element_size": lambda tensor, call: tensor.dtype.attribute("itemsize", call.site),
    "is_floating_point": lambda tensor, call: tensor.dtype.attribute(
        "is_floating_point", call.site
    ),
    **dict.fromkeys(("new_empty", "new_zeros", "new_ones"), _new),
    "dim": lambda tensor, call: tensor.attribute("ndim", call.site),
    "numel": lambda tensor, call: count_of(tensor.shape, call.site),
    "reshape": _reshape,
    "view": _reshape,
    "permute": _permute,
    "transpose": _transpose,
    "t": lambda tensor, call: tensor.attribute("T", call.site),
    "unsqueeze": _unsqueeze,
    "squeeze": _squeeze,
}

portable("torch.dtype", TorchDType, lambda dtype: (dtype.name,))
portable("torch.Tensor", Tensor, lambda tensor: (tensor.shape, tensor.dtype))
