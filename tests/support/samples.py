"""Inputs for the tests of the server and the editors."""

import json

OLD_TILELANG = 'target = "sm_80"\ntoolchain = { tilelang = "0.1.10" }\n'

FACTORY = """\
import tilelang
import tilelang.language as T


def flip_rows(rows, cols, threads):
    @T.prim_func
    def main(
        X: T.Tensor((rows * 8, cols), "float16"),
        Y: T.Tensor((rows * 8, cols), "float16"),
    ):
        with T.Kernel(8, threads=threads) as bx:
            tile = T.alloc_shared((rows, cols), "float16")
            for i, j in T.Parallel(rows, cols):
                tile[i, j] = X[bx * rows + i, j]
            for i, j in T.Parallel(rows, cols):
                Y[bx * rows + i, j] = tile[rows - 1 - i, j]

    return main
"""
KERNEL = FACTORY + "\n\nkernel = tilelang.compile(flip_rows(16, 128, threads=96))\n"
"""On TileLang 0.1.10, its 16 x 128 elements do not divide among the threads."""

GEMM = """\
import tilelang
import tilelang.language as T


def matmul(size, block_K, stages=2):
    @T.prim_func
    def main(
        A: T.Tensor((size, size), "float16"),
        B: T.Tensor((size, size), "float16"),
        C: T.Tensor((size, size), "float16"),
    ):
        with T.Kernel(T.ceildiv(size, 128), T.ceildiv(size, 128), threads=128) as (bx, by):
            a = T.alloc_shared((128, block_K), "float16")
            b = T.alloc_shared((block_K, 128), "float16")
            c = T.alloc_fragment((128, 128), "float32")
            T.clear(c)
            for k in T.Pipelined(T.ceildiv(size, block_K), num_stages=stages):
                T.copy(A[by * 128, k * block_K], a)
                T.copy(B[k * block_K, bx * 128], b)
                T.gemm(a, b, c)
            for i, j in T.Parallel(128, 128):
                C[by * 128 + i, bx * 128 + j] = c[i, j]

    return main


kernel = tilelang.compile(matmul(1024, 32))
"""
"""Valid, with 32 KiB of shared memory."""

MODEL = """\
<ir_version: 8, opset_import: ["" : 13]>
wave (float[2,64] x) => (float[2,64] y)
<float[64] weights = {WEIGHTS}>
{
   [scale] scaled = Mul (x, weights)
   [turn] turned = Cos (scaled)
   [clip] y = Relu (turned)
}
""".replace("WEIGHTS", ", ".join(["0.4375"] * 64))
"""TPU-MLIR cannot lower its `Cos` for cv181x."""
UNSORTED = """\
<ir_version: 8, opset_import: ["" : 13]>
late (float[2,64] x) => (float[2,64] y)
{
   [clip] y = Relu (raised)
   [raise] raised = Exp (x)
}
"""
"""Its nodes are out of order, which has a safe fix."""


def binary_model(text=MODEL):
    import onnx.parser

    return onnx.parser.parse_model(text).SerializeToString()


def record(split_attributes=(1,)):
    """A line of a tuning database. Since TVM 0.17, `Split` has two attributes."""
    trace = [
        ["GetBlock", [], ["scaled", "main"], ["b0"]],
        ["GetLoops", ["b0"], [], ["l1", "l2", "l3", "l4"]],
        ["Split", ["l4", "None", 32], list(split_attributes), ["l5", "l6"]],
    ]
    target = {"keys": ["cpu"], "kind": "llvm", "num-cores": 2, "tag": ""}
    tensors = [["TENSOR", "float32", [1, 4, 64, 64]]] * 2
    return json.dumps([0, [[trace, []], [2.5e-05], target, tensors]], separators=(",", ":")) + "\n"
