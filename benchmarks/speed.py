"""Measures `irlint check` as whole processes, side by side with what it is compared to.

python benchmarks/speed.py [--tilelang PYTHON] [--scaling] [PROJECT...]

PYTHON is the interpreter of a TileLang 0.1.16, and each PROJECT is the folder of a real project.
irlint's modules must have been compiled to bytecode, as pip does on installing.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from processes import IRLINT, measure, side_by_side

CHECK = (*IRLINT, "check", "--no-cache", "--toolchain=tilelang=0.1.16", "--target=sm_80")
KERNEL = re.compile(rb"T\.(Kernel\(|prim_func)")
EXAMPLES = Path(__file__).parents[1] / "examples"

GEMM = """
def matmul{n}(M, N, K, block_M, block_N, block_K):
    @T.prim_func
    def main(
        A: T.Tensor((M, K), "float16"),
        B: T.Tensor((K, N), "float16"),
        C: T.Tensor((M, N), "float16"),
    ):
        with T.Kernel(T.ceildiv(N, block_N), T.ceildiv(M, block_M), threads={threads}) as (bx, by):
            a = T.alloc_shared((block_M, block_K), "float16")
            b = T.alloc_shared((block_K, block_N), "float16")
            c = T.alloc_fragment((block_M, block_N), "float32")
            T.clear(c)
            for k in T.Pipelined(T.ceildiv(K, block_K), num_stages=3):
                T.copy(A[by * block_M, k * block_K], a)
                T.copy(B[k * block_K, bx * block_N], b)
                T.gemm(a, b, c)
            T.copy(c, C[by * block_M, bx * block_N])
    return main
program{n} = matmul{n}(1024, 1024, 1024, 128, 128, 32)
"""
LOWER = """
import runpy, sys, tilelang
target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
with target:
    tilelang.lower(runpy.run_path(sys.argv[1])["program0"], target=target)
"""
PRIM_FUNC = """
@T.prim_func(s_tir=True)
def double{n}(A: T.Buffer((128, 64), "float32"), B: T.Buffer((128, 64), "float32")):
    for i, j in T.grid(128, 64):
        with T.sblock("B"):
            vi, vj = T.axis.remap("SS", [i, j])
            B[vi, vj] = A[vi, vj] * T.float32(2)
"""
LAYER = """
def test_layer{n}(device):
    x = ttnn.from_torch(torch.ones(32, 64), device=device, layout=ttnn.TILE_LAYOUT)
    w = ttnn.from_torch(torch.ones(64, 64), device=device, layout=ttnn.TILE_LAYOUT)
    ttnn.to_torch(ttnn.relu(ttnn.matmul(x, w)))
"""


def python(imports, template, **fields):
    return lambda count: imports + "".join(template.format(n=n, **fields) for n in range(count))


def kernels(threads):
    return python("import tilelang.language as T\n", GEMM, threads=threads)


def graph(count):
    nodes = "".join(f"  v{n + 1} = Add(v{n}, v0)\n" for n in range(count))
    header = '<ir_version: 8, opset_import: ["" : 17]>'
    return f"{header}\ng (float[4,8] v0) => (float[4,8] v{count}) {{\n{nodes}}}\n"


def binary_graph(count):
    import onnx.parser

    return onnx.parser.parse_model(graph(count)).SerializeToString()


def records(count):
    return (EXAMPLES / "tuning_split/database_tuning_record.json").read_text() * (count // 2)


INPUTS = {
    "TileLang kernels": ("k.py", kernels(128), 100),
    "TileLang kernels, each with a fault and fixes": ("k.py", kernels(96), 10),
    "TVMScript functions": ("f.py", python("from tvm.script import tirx as T\n", PRIM_FUNC), 200),
    "ttnn tests": ("t.py", python("import torch, ttnn\n", LAYER), 200),
    "tuning records, each with a fault and a fix": ("database_tuning_record.json", records, 400),
    "ONNX nodes, as text": ("m.onnxtxt", graph, 1000),
    "ONNX nodes, binary": ("m.onnx", binary_graph, 1000),
}


def one_kernel(tilelang, folder):
    path = folder / "gemm.py"
    path.write_text(kernels(128)(1))
    ours, theirs = side_by_side([(*CHECK, path), (tilelang, "-c", LOWER, path)], runs=3)
    ratio = theirs.seconds / ours.seconds
    print(f"one kernel: {ours.seconds:.2f} s, TileLang {theirs.seconds:.2f} s, {ratio:.0f}x")


def project(original, folder):
    """On a copy, since a file is edited. The cache starts empty."""
    copy = shutil.copytree(original, folder / "copy", symlinks=True)
    os.environ["IRLINT_CACHE_DIR"] = str(folder / "cache")
    check, flakes = (*IRLINT, "check", copy), (sys.executable, "-m", "pyflakes", copy)
    theirs = [measure(flakes)]
    costs = {"cold": measure(check), "nothing changed": side_by_side([check], runs=3)[0]}
    files = sorted(copy.rglob("*.py"))
    with_kernels = [path for path in files if KERNEL.search(path.read_bytes())]
    edits = []
    for path in with_kernels[:: len(with_kernels) // 9 or 1]:
        path.write_bytes(path.read_bytes() + b"\nedited = True\n")
        edits.append(measure(check))
    if edits:
        costs["one kernel file edited"] = sorted(edits)[len(edits) // 2]
        costs["the same, at worst"] = max(edits)
    theirs += [measure(flakes), measure(flakes)]
    yardstick = sorted(theirs)[1].seconds
    print(f"{original.name}: {len(files)} files, pyflakes {yardstick:.1f} s")
    for work, (seconds, megabytes) in costs.items():
        print(f"  {work}: {seconds:.2f} s, {seconds / yardstick:.2f} times, {megabytes:.0f} MB")


def scaling(folder):
    for title, (name, make, count) in INPUTS.items():
        paths = [folder / str(size) / name for size in (count, 10 * count)]
        for path in paths:
            path.parent.mkdir(exist_ok=True)
            content = make(int(path.parent.name))
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        commands = [(*CHECK, "--toolchain=tvm=0.27", path) for path in paths]
        small, large = (cost.seconds for cost in side_by_side(commands, runs=1))
        print(f"{count} {title}: {small:.2f} s; 10 times: {large:.2f} s, {large / small:.1f} times")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tilelang", metavar="PYTHON")
    parser.add_argument("projects", nargs="*", type=Path, metavar="PROJECT")
    parser.add_argument("--scaling", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.tilelang:
            one_kernel(arguments.tilelang, Path(folder))
        for each in arguments.projects:
            project(each.resolve(), Path(tempfile.mkdtemp(dir=folder)))
        if arguments.scaling:
            scaling(Path(folder))


if __name__ == "__main__":
    main()
