"""Compares irlint with ttnn's mock mesh on configurations on both sides of the limit of L1.

    python benchmarks/ttnn_memory.py [--count 200] [--seed 0] [--release 0.81.1]

The programs keep tensors in L1, and run a product, attention or a convolution with blocks of random
sizes. It needs what `ttnn_differential.py` needs. The exit status is 1 if there is a false error or
if under 90% of the overflows are predicted.
"""

import random
import sys

from ttnn_differential import compare, parse_options

HEAD = """\
import torch
import ttnn

device = ttnn.open_device(device_id=0, l1_small_size={small})
def put(shape, dtype, memory=ttnn.DRAM_MEMORY_CONFIG, layout=ttnn.TILE_LAYOUT):
    return ttnn.empty(shape, dtype, layout, device, memory)
"""
GRID = "compute_with_storage_grid_size=(8, 8)"
DTYPES = ("ttnn.bfloat16", "ttnn.bfloat16", "ttnn.bfloat8_b")


def resident(chance, name):
    """A tensor in L1, which may be gone again."""
    dtype, tiles = chance.choice(DTYPES), chance.randint(20, 330)
    if chance.random() < 0.5:
        memory, shape = "ttnn.L1_MEMORY_CONFIG", [chance.choice((2048, 2000)), 32 * tiles]
    else:
        shape, grid = [32, 256 * tiles], "ttnn.CoreGrid(y=1, x=8)"
        memory = f"ttnn.create_sharded_memory_config({shape}, {grid}, ttnn.ShardStrategy.WIDTH)"
    yield f"{name} = put({shape}, {dtype}, {memory})"
    yield chance.choice(("", "", "", "", f"ttnn.deallocate({name})", f"{name} = None"))


def tensors(chance):
    yield from resident(chance, "third")
    yield from resident(chance, "fourth")
    shape = [2048, 32 * chance.randint(5, 90)]
    yield f"kept = [put({shape}, ttnn.bfloat16, ttnn.L1_MEMORY_CONFIG) for _ in range(3)]"
    yield "y = ttnn.add(kept[0], kept[1])"


def product(chance):
    height, width = chance.randint(4, 20), chance.randint(4, 20)
    step, wide = chance.choice((1, 2, 4, 8, 16)), chance.choice((None, True, False))
    if wide is None:
        kind, rows, columns = "MultiCast", 8 * height, 8 * width
        more = "transpose_mcast=False"
    else:
        kind, rows, columns = "MultiCast1D", height * (1 if wide else 8), width * (8 if wide else 1)
        more = f"fuse_batch=True, mcast_in0={wide}"
    yield (
        f"config = ttnn.MatmulMultiCoreReuse{kind}ProgramConfig({GRID}, "
        f"in0_block_w={step}, out_subblock_h=1, out_subblock_w=1, per_core_M={height}, "
        f"per_core_N={width}, fused_activation=None, {more})"
    )
    sums = f"fp32_dest_acc_en={chance.random() < 0.4}, packer_l1_acc={chance.random() < 0.5}"
    kernel = f"ttnn.WormholeComputeKernelConfig(math_fidelity=ttnn.MathFidelity.LoFi, {sums})"
    inner = 32 * step * chance.choice((1, 2, 4))
    yield f"x = put([1, 1, {32 * rows}, {inner}], {chance.choice(DTYPES)})"
    yield f"w = put([{inner}, {32 * columns}], {chance.choice(DTYPES)})"
    memory = chance.choice(("DRAM", "DRAM", "L1"))
    options = f"compute_kernel_config={chance.choice(('None', kernel))}"
    options += f", memory_config=ttnn.{memory}_MEMORY_CONFIG"
    yield f"y = ttnn.linear(x, w, program_config=config, {options})"


def attention(chance):
    rows, keys = (chance.choice((64, 128, 256, 512, 1024)) for _ in range(2))
    size, dtype = chance.choice((64, 128, 256)), chance.choice(DTYPES)
    yield f"config = ttnn.SDPAProgramConfig({GRID}, q_chunk_size={rows}, k_chunk_size={keys})"
    yield f"k, v = (put([2, 2, 2048, {size}], {dtype}) for _ in range(2))"
    function = "ttnn.transformer.scaled_dot_product_attention"
    if chance.random() < 0.7:
        yield f"q = put([2, 4, 2048, {size}], {dtype})"
        yield f"y = {function}(q, k, v, is_causal={chance.random() < 0.7}, program_config=config)"
    else:
        yield f"q = put([1, 2, 8, {size}], ttnn.bfloat16)"
        yield f"y = {function}_decode(q, k, v, cur_pos=[5, 5], program_config=config)"


def convolution(chance):
    inputs, outputs = (chance.choice((64, 128, 256, 384, 512, 640)) for _ in range(2))
    side, dtype = chance.choice((7, 14, 28)), chance.choice(DTYPES)
    yield f"x = put([1, 1, {side * side}, {inputs}], ttnn.bfloat16, layout=ttnn.ROW_MAJOR_LAYOUT)"
    yield f"w = ttnn.from_torch(torch.zeros({outputs}, {inputs}, 3, 3), ttnn.bfloat16)"
    layout = "ttnn.TensorMemoryLayout.HEIGHT_SHARDED"
    yield f"config = ttnn.Conv2dConfig(shard_layout={layout}, weights_dtype={dtype})"
    yield (
        f"y = ttnn.conv2d(input_tensor=x, weight_tensor=w, device=device, in_channels={inputs}, "
        f"out_channels={outputs}, batch_size=1, input_height={side}, input_width={side}, "
        "kernel_size=(3, 3), padding=(1, 1), conv_config=config)"
    )


def program(seed):
    chance = random.Random(seed)
    lines = [HEAD.format(small=chance.choice((16384, 32768)))]
    for name in ("first", "second")[: chance.randint(0, 2)]:
        lines += resident(chance, name)
    lines += chance.choice((tensors, product, product, attention, attention, convolution))(chance)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.exit(compare(program, parse_options(__doc__, count=200)))
