"""Prints random schedule scripts with what the installed TVM makes of them, as JSON lines.

It runs in TVM's own interpreter: `python random_schedules.py SEED COUNT`. Each script ends at the
first primitive that TVM refuses.
"""

import json
import random
import sys

import tvm

FUNCTION = """\
@T.prim_func(s_tir=True)
def layer(x: T.Buffer((24, 18)), w: T.Buffer((3, 16)), b: T.Buffer((16,)), y: T.Buffer((24, 16))):
    scaled = T.sblock_alloc_buffer((24, 18))
    conv = T.sblock_alloc_buffer((24, 16))
    biased = T.sblock_alloc_buffer((24, 16))
    for i, j in T.grid(24, 18):
        with T.sblock("scale"):
            vi, vj = T.axis.remap("SS", [i, j])
            scaled[vi, vj] = x[vi, vj] * 2.0
    for i, j, k in T.grid(24, 16, 3):
        with T.sblock("conv"):
            vi, vj, vk = T.axis.remap("SSR", [i, j, k])
            with T.init():
                conv[vi, vj] = 0.0
            conv[vi, vj] += scaled[vi, vj + vk] * w[vk, vj]
    for i, j in T.grid(24, 16):
        with T.sblock("bias"):
            vi, vj = T.axis.remap("SS", [i, j])
            biased[vi, vj] = conv[vi, vj] + b[vj]
    for i, j in T.grid(24, 16):
        with T.sblock("relu"):
            vi, vj = T.axis.remap("SS", [i, j])
            y[vi, vj] = T.max(biased[vi, vj], 0.0)
"""
HEADER = f"import tvm\nfrom tvm.script import tirx as T\n{FUNCTION}sch = tvm.s_tir.Schedule(layer)"


def block_names(sch):
    return [sch.get(block).name_hint for block in sch.get_child_blocks(sch.get_sblock("root"))]


def step(rng, sch):
    names = block_names(sch)
    name, other = rng.choice(names), rng.choice(names)
    count = len(sch.get_loops(name)) if names.count(name) == 1 else 0
    first = rng.randrange(max(count, 1))
    loop, inner, some = (
        f'sch.get_loops("{name}")[{index}]'
        for index in (first, min(first + 1, count - 1), rng.randrange(max(count, 1)))
    )
    factors = rng.choice([[None, 2], [None, 4], [2, None], [None, 2, 2], [None, 5], [4, 4], [2, 4]])
    scope = rng.choice(["local", "shared", "global"])
    tag = rng.choice(["blockIdx.x", "threadIdx.x", "threadIdx.y", "vthread.x"])
    reduction, axis = rng.choice(["conv", name]), rng.randrange(-1, 4)
    layout = rng.choice(["lambda i, j: (j, i)", "lambda i, j: (j // 4, i, j % 4)", "lambda i: [i]"])
    return rng.choice(
        [
            *[f"sch.split({loop}, {factors})"] * 4,
            *[f"sch.fuse({loop}, {inner})", f"sch.reorder({some}, {loop})"] * 2,
            *[f'sch.{move}("{other}", {loop})' for move in ("compute_at", "reverse_compute_at")]
            * 3,
            *[f"sch.{mark}({loop})" for mark in ("parallel", "vectorize", "unroll")],
            *[f'sch.{inline}("{name}")' for inline in ("compute_inline", "reverse_compute_inline")],
            f'sch.bind({loop}, "{tag}")',
            f'sch.cache_read("{name}", {rng.randrange(3)}, "{scope}")',
            f'sch.cache_write("{name}", 0, "{scope}")',
            f'sch.set_scope("{name}", 0, "{scope}")',
            f'sch.decompose_reduction("{name}", {loop})',
            *[f'sch.rfactor(sch.get_loops("{reduction}")[-{rng.randint(1, 2)}], {axis})'] * 2,
            f'sch.transform_layout("{name}", ("{rng.choice(["read", "write"])}", 0), {layout})',
            f"sch.blockize({loop})",
            f'sch.compute_at(sch.get_producers("{name}")[0], {loop})',
            f'sch.reverse_compute_at(sch.get_consumers("{name}")[0], {loop})',
        ]
    )


def script(rng, function):
    """Most refused steps are taken back, so that scripts get long."""
    sch, steps = tvm.s_tir.Schedule(function), []
    for _ in range(rng.randrange(4, 30)):
        line, trial = step(rng, sch), sch.copy()
        try:
            exec(line, {"sch": trial})
        except Exception as error:
            if rng.random() < 0.1 and not isinstance(error, IndexError):
                return {"text": "\n".join([HEADER, *steps, line, ""]), "refused": True}
        else:
            sch, steps = trial, [*steps, line]
    names, extents = block_names(sch), {}
    for name in (name for name in names if names.count(name) == 1):
        loops = [sch.get(loop).extent for loop in sch.get_loops(name)]
        if loops:
            steps.append(f'[{", ".join("_" * len(loops))}] = sch.get_loops("{name}")')
            line = HEADER.count("\n") + 1 + len(steps)
            extents[line] = [getattr(extent, "value", None) for extent in loops]
    return {"text": "\n".join([HEADER, *steps, ""]), "refused": False, "extents": extents}


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:])
    parsed = tvm.script.from_source(FUNCTION)
    for number in range(seed, seed + count):
        print(json.dumps(script(random.Random(number), parsed)))
