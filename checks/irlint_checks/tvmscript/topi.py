"""TOPI's common operators, as the stages that they make: their names, loops and reads."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_ints, as_str
from irlint_checks.python.faults import Refused
from irlint_checks.tensors.dtypes import FLOAT32, parse_dtype
from irlint_checks.tvmscript.computes import Element, Stage
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import Axis
from irlint_checks.tvmscript.refusals import TENSOR_SHAPE
from irlint_checks.tvmscript.relax import elementwise
from irlint_checks.tvmscript.relax.arguments import axes_of
from irlint_checks.tvmscript.relax.types import Shape, combined, differ, written
from irlint_checks.tvmscript.signatures import bound

Arguments = Mapping[str, Value]
Read = tuple[Stage, Sequence[int | None]]
"""A stage, with the position of the axis that indexes each dimension. None is any other index."""
_UNARY = ("exp", "sigmoid", "tanh", "negative", "abs", "nn.relu")
_BINARY = ("add", "subtract", "multiply", "divide", "maximum", "minimum")
_ONE = Const(1)


def call_topi(name: str, call: Call) -> Value | None:
    """`name` is without its `tvm.topi.`. None for an operator that has no model."""
    if name not in _OPERATORS or (given := bound(_OPERATORS[name][0], call)) is None:
        return None
    try:
        return _OPERATORS[name][1](given, call.site)
    except Refused as refused:
        call.site.evaluator.emit(refused.refusal)
        return UNKNOWN


def _stage(site: Site, name: str | None, shape: Shape, reduced: Shape, *reads: Read) -> Stage:
    """Its axes are those of its shape, and then those that it reduces."""
    stage = Stage(site, shape, name)
    stage.axes = [Axis(site, "spatial", extent, UNKNOWN) for extent in shape]
    stage.axes += [Axis(site, "reduce", extent, UNKNOWN) for extent in reduced]
    stage.loads = [
        Element(source, [UNKNOWN if at is None else stage.axes[at] for at in positions], site)
        for source, positions in reads
    ]
    dtypes = {source.dtype for source, _ in reads}
    stage.dtype = dtypes.pop() if len(dtypes) == 1 else None
    return stage


def _whole(source: Stage) -> Read:
    return source, range(len(source.shape))


def _unary(given: Arguments, site: Site) -> Value:
    if not isinstance(x := given["x"], Stage):
        return UNKNOWN
    stage = _stage(site, "compute", x.shape, (), _whole(x))
    if "dtype" in given:
        stage.dtype = parse_dtype(as_str(given["dtype"]))
    return stage


def _on_floats(given: Arguments, site: Site) -> Value:
    """A signed integer is cast first, in a stage of its own."""
    if not isinstance(x := given["x"], Stage) or x.dtype is None:
        return UNKNOWN
    if x.dtype.kind == "int":
        x = _unary({"x": x, "dtype": Const("float32")}, site)
    return _unary({"x": x}, site)


def _binary(name: str, given: Arguments, site: Site) -> Value:
    stages = [each for each in given.values() if isinstance(each, Stage)]
    if not stages or not all(isinstance(each, (Stage, Const)) for each in given.values()):
        return UNKNOWN
    left, right = stages[0].shape, stages[-1].shape
    if as_ints(left) is None or as_ints(right) is None:
        shape = left if list(left) == list(right) else None
    else:
        shape = elementwise.broadcast(left, right, site)
    if not shape:
        return UNKNOWN

    def read(source: Stage) -> Read:
        ends = enumerate(source.shape, len(shape) - len(source.shape))
        return source, [None if differ(extent, shape[at]) else at for at, extent in ends]

    stage = _stage(site, f"T_{name}", shape, (), *map(read, stages))
    stage.dtype = stage.dtype if len(stages) == 2 or stage.dtype == FLOAT32 else None
    return stage


def _reduced(name: str | None, source: Stage, axes: Sequence[int], keep: bool, site: Site) -> Stage:
    rank = len(source.shape)
    kept = [at for at in range(rank) if keep or at not in axes]
    shape = [_ONE if at in axes else source.shape[at] for at in kept]
    positions = [len(kept) + axes.index(at) if at in axes else kept.index(at) for at in range(rank)]
    return _stage(site, name, shape, [source.shape[at] for at in axes], (source, positions))


def _reduction(given: Arguments, site: Site) -> Value:
    if not isinstance(data := given["data"], Stage) or not (rank := len(data.shape)):
        return UNKNOWN
    axes = range(rank) if given["axis"].is_none() else axes_of(given["axis"], rank, site)
    if not axes or (keep := given["keepdims"].truth()) is None:
        return UNKNOWN
    return _reduced(data.buffer.name and f"{data.buffer.name}_red", data, sorted(axes), keep, site)


def _softmax(given: Arguments, site: Site) -> Value:
    x = given["x"]
    if not isinstance(x, Stage) or not (axes := axes_of(given["axis"], len(x.shape), site)):
        return UNKNOWN
    others = [at for at in range(len(x.shape)) if at not in axes]
    peak = _reduced("T_softmax_maxelem", x, axes, False, site)
    raised = _stage(site, "T_softmax_exp", x.shape, (), _whole(x), (peak, others))
    total = _reduced("T_softmax_expsum", raised, axes, False, site)
    return _stage(site, "T_softmax_norm", x.shape, (), _whole(raised), (total, others))


def _transpose(given: Arguments, site: Site) -> Value:
    if not isinstance(a := given["a"], Stage):
        return UNKNOWN
    rank = len(a.shape)
    axes = range(rank)[::-1] if given["axes"].is_none() else axes_of(given["axes"], rank, site)
    if not axes:
        return UNKNOWN
    if len(axes) != rank:
        raise TENSOR_SHAPE.error(site, f"{list(axes)} cannot permute {written(a.shape)}")
    read = (a, [axes.index(at) for at in range(rank)])
    return _stage(site, "T_transpose", [a.shape[at] for at in axes], (), read)


def _reshape(given: Arguments, site: Site) -> Value:
    if not isinstance(a := given["a"], Stage) or (shape := given["newshape"].items()) is None:
        return UNKNOWN
    return _stage(site, "T_reshape", shape, (), (a, [None] * len(a.shape)))


def _product(
    stem: str, rank: int, flips: Sequence[bool | None], given: Arguments, site: Site
) -> Value:
    """Of two matrices, or with rank 3 of two batches of them."""
    a, b, *_ = given.values()
    if not (isinstance(a, Stage) and isinstance(b, Stage)) or None in flips:
        return UNKNOWN
    ranks = {len(a.shape), len(b.shape)}
    if min(ranks) < rank or (rank == 3 and max(ranks) > 3):
        pair = f"{written(a.shape)} and {written(b.shape)}"
        raise TENSOR_SHAPE.error(site, f"this product needs {rank} dimensions, and gets {pair}")
    if ranks != {rank}:
        return UNKNOWN
    steps, batch = [-1 if flip else 1 for flip in flips], list(range(rank - 2))
    (rows, width), (inner, columns) = a.shape[-2:][:: steps[0]], b.shape[-2:][:: steps[1]]
    if as_ints((width, inner)) and differ(width, inner):
        pair = f"{written(a.shape)} by {written(b.shape)}"
        message = f"cannot multiply {pair}: {shown(width)} is not {shown(inner)}"
        raise TENSOR_SHAPE.error(site, message, width, inner)
    if batch and a.shape[0] is not b.shape[0] and not as_ints((a.shape[0], b.shape[0])):
        return UNKNOWN
    outer = elementwise.broadcast(a.shape[:-2], b.shape[:-2], site) or ()
    i, j, k = range(rank - 2, rank + 1)
    reads = (a, [*batch, *(i, k)[:: steps[0]]]), (b, [*batch, *(k, j)[:: steps[1]]])
    name = f"{stem}_{''.join('T' if flip else 'N' for flip in flips)}"
    stage = _stage(site, name, [*outer, rows, columns], [width], *reads)
    own = given["out_dtype"]
    stage.dtype = a.dtype if own.is_none() else parse_dtype(as_str(own))
    if (bias := given.get("bias")) is None or bias.is_none():
        return stage
    return _binary("add", {"lhs": stage, "rhs": _unary({"x": bias}, site)}, site)


def _flippable(stem: str, rank: int, given: Arguments, site: Site) -> Value:
    flips = [given[f"transpose_{side}"].truth() for side in "ab"]
    return _product(stem, rank, flips, given, site)


def _convolution(layout: str, given: Arguments, site: Site) -> Value:
    """For one stride, padding and dilation along both axes."""
    data, kernel, *options = list(given.values())[:5]
    numbers = as_ints(options)
    if not (isinstance(data, Stage) and isinstance(kernel, Stage) and numbers and numbers[0]):
        return UNKNOWN
    if {len(data.shape), len(kernel.shape)} != {4}:
        pair = f"{written(data.shape)} and {written(kernel.shape)}"
        raise TENSOR_SHAPE.error(site, f"a convolution needs 4 dimensions, and gets {pair}")
    stride, padding, dilation = numbers
    sizes = dict(zip(layout, data.shape, strict=True))
    filters = dict(zip("oihw" if layout == "nchw" else "hwio", kernel.shape, strict=True))
    padded = sizes | {at: combined("+", sizes[at], Const(2 * padding)) for at in "hw"}
    result = padded | {"c": filters["o"]}
    for at in "hw":
        if not (extents := as_ints((padded[at], filters[at]))):
            return UNKNOWN
        result[at] = Const((extents[0] - dilation * (extents[1] - 1) - 1) // stride + 1)
    anywhere = [None] * 4
    border = _stage(site, "pad_temp", list(padded.values()), (), (data, anywhere))
    window = [filters["h"], filters["w"]]
    reduced = [sizes["c"], *window] if layout == "nchw" else [*window, sizes["c"]]
    reads = (border, anywhere), (kernel, anywhere)
    stage = _stage(site, f"conv2d_{layout}", list(result.values()), reduced, *reads)
    stage.dtype = None
    return stage


_FLIPS = "transpose_a=False transpose_b="
_OPERATORS: dict[str, tuple[str, Callable[[Arguments, Site], Value]]] = {
    **dict.fromkeys(_UNARY, ("x", _unary)),
    **dict.fromkeys(("log", "sqrt", "rsqrt"), ("x", _on_floats)),
    **{name: ("lhs rhs", partial(_binary, name)) for name in _BINARY},
    **dict.fromkeys(("sum", "max", "min", "prod"), ("data axis=None keepdims=False", _reduction)),
    "cast": ("x dtype", _unary),
    "nn.leaky_relu": ("x alpha", _unary),
    "nn.softmax": ("x axis=-1", _softmax),
    "transpose": ("a axes=None", _transpose),
    "reshape": ("a newshape", _reshape),
    "nn.matmul": (
        f"tensor_a tensor_b bias=None out_dtype=None {_FLIPS}False",
        partial(_flippable, "T_matmul", 2),
    ),
    "nn.batch_matmul": (
        f"tensor_a tensor_b oshape=None out_dtype=None {_FLIPS}True",
        partial(_flippable, "T_batch_matmul", 3),
    ),
    "nn.dense": (
        "data weight bias=None out_dtype=None",
        partial(_product, "T_matmul", 2, (False, True)),
    ),
    "nn.conv2d": ("input filter strides padding dilation", partial(_convolution, "nchw")),
    **{
        f"nn.conv2d_{layout}": (
            "Input Filter stride padding dilation out_dtype=None",
            partial(_convolution, layout),
        )
        for layout in ("nchw", "nhwc")
    },
}
