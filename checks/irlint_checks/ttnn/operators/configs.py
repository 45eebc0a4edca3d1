"""Memory configurations, grids of cores, and the configurations of operations."""

from __future__ import annotations

from irlint_checks.evaluator.values import UNKNOWN, Value, as_ints
from irlint_checks.evaluator.values.containers import Set
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.tensors.shapes import ONE, Shape, derived, quotient, volume
from irlint_checks.ttnn.facts import Operation, ShardedConfig
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.values.constants import member_name
from irlint_checks.ttnn.values.memory import DRAM, L1, Cores, Memory, Shard, ShardSpec
from irlint_checks.ttnn.values.options import Options
from irlint_checks.ttnn.values.shapes import shape_of

_STRATEGIES = ("HEIGHT", "WIDTH", "BLOCK")
MULTICAST_2D = "MatmulMultiCoreReuseMultiCastProgramConfig"
MULTICAST_1D = "MatmulMultiCoreReuseMultiCast1DProgramConfig"
BATCHED = "MatmulMultiCoreReuseProgramConfig"
IN_BANKS = "MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig"
SHARDED_NORM = "LayerNormShardedMultiCoreProgramConfig"
CHUNKED = "SDPAProgramConfig"


@handles(Operation, "Conv2dConfig", MULTICAST_2D, MULTICAST_1D, BATCHED, SHARDED_NORM, CHUNKED)
@handles(Operation, "WormholeComputeKernelConfig", "BlackholeComputeKernelConfig")
@handles(Operation, "init_device_compute_kernel_config", IN_BANKS)
def _options(op: Operation) -> Value:
    return Options(op)


def grid_of(value: Value | None) -> tuple[int, ...] | None:
    """The columns and rows. For a device's own grid, as many as it may have."""
    if isinstance(value, Cores) and value.most:
        return value.most
    sides = as_ints((value.x, value.y) if isinstance(value, Cores) else shape_of(value))
    return sides if sides and len(sides) == 2 else None


@handles(Operation, "num_cores_to_corerangeset")
def _first_cores(op: Operation) -> Value:
    return Cores("CoreRangeSet", UNKNOWN, UNKNOWN, op.call.require(0, "target_num_cores"))


@handles(Operation, "CoreGrid", "CoreCoord")
def _cores(op: Operation) -> Value:
    if op.name == "CoreCoord" and len(op.call.args) == 1:
        return UNKNOWN
    return Cores(op.name, op.call.require(0, "x"), op.call.require(1, "y"))


@handles(Operation, "CoreRange")
def _core_range(op: Operation) -> Value:
    first, last = op.call.get(0, "start"), op.call.get(1, "end")
    if not (isinstance(first, Cores) and isinstance(last, Cores)):
        return UNKNOWN
    return Cores(op.name, _span(first.x, last.x), _span(first.y, last.y))


@handles(Operation, "CoreRangeSet")
def _core_range_set(op: Operation) -> Value:
    given = op.call.require(0)
    ranges = (given.content if isinstance(given, Set) else given).items() or ()
    only = ranges[0] if len(ranges) == 1 else None
    return Cores(op.name, only.x, only.y) if isinstance(only, Cores) else UNKNOWN


@handles(Operation, "ShardSpec")
def _shard_spec(op: Operation) -> Value:
    cores, shape = op.call.get(0, "grid"), shape_of(op.call.get(1, "shard_shape"))
    if shape is None or len(shape) != 2 or len(op.arguments) != 3:
        return UNKNOWN
    by_columns = _by_columns(op.call.get(2, "shard_orientation"))
    return ShardSpec(Shard(shape, cores if isinstance(cores, Cores) else None, by_columns, op.site))


@handles(Operation, "MemoryConfig")
def _memory_config(op: Operation) -> Value:
    given, spec = op.get("memory_layout"), op.get("shard_spec")
    layout = member_name(given, "TensorMemoryLayout") if given else "INTERLEAVED"
    buffer = member_name(op.get("buffer_type"), "BufferType") if op.get("buffer_type") else "DRAM"
    if layout == "INTERLEAVED" and not (spec or op.get("nd_shard_spec")):
        return {"DRAM": DRAM, "L1": L1}.get(buffer or "", UNKNOWN)
    strategy = (layout or "").removesuffix("_SHARDED")
    if strategy not in _STRATEGIES:
        return UNKNOWN
    shard = spec.shard if isinstance(spec, ShardSpec) else None
    cores = (shard.cores.count,) if shard and shard.cores else ()
    guessed = op.guessed or bool(shard and is_guessed(*shard.shape, *cores))
    return Memory(buffer, strategy, shard, specless=spec is None, guessed=guessed)


def division(op: ShardedConfig) -> tuple[Shape, Shape] | None:
    """A tensor's height and width, and the number of cores that each is divided among."""
    shape, cores = shape_of(op.get("shape")), op.get("core_grid")
    strategy, by_columns = _strategy(op), _by_columns(op.get("orientation"))
    if op.flag("use_height_and_width_as_shard_shape") is not False or len(shape or ()) < 2:
        return None
    if not (shape and isinstance(cores, Cores) and cores.kind == "CoreGrid" and strategy):
        return None
    count = volume((cores.x, cores.y))
    block = {None: (UNKNOWN, UNKNOWN), False: (cores.y, cores.x), True: (cores.x, cores.y)}
    parts = {"HEIGHT": (count, ONE), "WIDTH": (ONE, count), "BLOCK": block[by_columns]}
    return (volume(shape[:-1]), shape[-1]), parts[strategy]


@handles(ShardedConfig, "create_sharded_memory_config")
def _sharded_config(op: ShardedConfig) -> Value:
    strategy, by_columns = _strategy(op), _by_columns(op.get("orientation"))
    given, cores = shape_of(op.get("shape")) or (), op.get("core_grid")
    shape = None
    if divided := division(op):
        shape = tuple(map(quotient, *divided))
    elif op.flag("use_height_and_width_as_shard_shape") and len(given) > 1:
        shape = {None: None, False: given[-2:], True: given[:-3:-1]}[by_columns]
    if strategy is None:
        return UNKNOWN
    shard = shape and Shard(shape, cores if isinstance(cores, Cores) else None, by_columns, op.site)
    return Memory("L1", strategy, shard or None, guessed=op.guessed)


def _strategy(op: ShardedConfig) -> str | None:
    name = member_name(op.get("strategy"), "ShardStrategy")
    return name if name in _STRATEGIES else None


def _by_columns(orientation: Value | None) -> bool | None:
    name = member_name(orientation, "ShardOrientation") if orientation else "ROW_MAJOR"
    return None if name is None else name == "COL_MAJOR"


def _span(first: Value, last: Value) -> Value:
    bounds = as_ints((first, last))
    return derived(bounds[1] - bounds[0] + 1 if bounds else None, last)
