"""The same functions, built by whichever TVM runs this, from 0.19 on."""

import re

import tvm
from tvm import te, topi

MINOR = int(tvm.__version__.split(".")[1])
tir = tvm.tirx if MINOR >= 24 else tvm.tir


def matmul(rows=64):
    a, b = te.placeholder((rows, 64), name="A"), te.placeholder((64, 64), name="B")
    k = te.reduce_axis((0, 64), "k")
    return [a, b, te.compute((rows, 64), lambda i, j: te.sum(a[i, k] * b[k, j], k), name="C")]


def dynamic():
    return matmul(te.var("n", "int64"))


def softmax():
    a = te.placeholder((16, 64), name="A")
    return [a, topi.nn.softmax(a)]


def convolution():
    data, weight = te.placeholder((1, 4, 8, 8), name="A"), te.placeholder((8, 4, 3, 3), name="W")
    return [data, weight, topi.nn.relu(topi.nn.conv2d_nchw(data, weight, 1, 1, 1))]


def unpacking():
    packed = te.placeholder((8, 4), "uint32", name="A")

    def nibble(i, j):
        shifted = packed[i, j // 8] >> (j % 8 * 4).astype("uint32")
        return (~shifted & tir.const(15, "uint32")).astype("float32")

    return [packed, te.compute((8, 32), nibble, name="C")]


def layout_free():
    a, b, _ = matmul()
    k = te.reduce_axis((0, 64), "k")
    attrs = {"layout_free_placeholders": [b], "hint": 3, "sizes": [1, 2], "label": "x"}
    return [a, b, te.compute((64, 64), lambda i, j: te.sum(a[i, k] * b[j, k], k), "C", attrs=attrs)]


TENSOR_EXPRESSIONS = (matmul, dynamic, softmax, convolution, unpacking, layout_free)

# Written for TVM 0.27. Each is the body of a block `C` that runs over `vi`, from `A` to `C`.
BODIES = {
    "binding": "x: T.let[T.float32] = A[vi] * A[vi]\ny: T.let[T.float32] = x + x\nC[vi] = y",
    "branch": "if vi < 9 and not vi == 3:\n  C[vi] = T.ceil(A[vi])\nelse:\n  C[vi] = T.log2(A[vi])",
    "while": "C[vi] = A[vi]\nwhile C[vi] < T.float32(4):\n  C[vi] = C[vi] + T.float32(1)",
    "assertion": 'assert vi < 99, "too far"\nC[vi] = A[vi]',
    "allocation": 'S = T.alloc_buffer((2,), "float32", scope="local")\nS[0] = A[vi]\nC[vi] = S[0]',
    "view": 'V = T.decl_buffer((32,), "int32", data=A.data)\nC[vi] = T.Cast("float32", V[vi])',
    "match": (
        'M = T.match_buffer(A[vi : vi + 1], (1,), "float32", offset_factor=1)\nC[vi] = M[0] + M[0]'
    ),
    "pointer": 'T.call_extern("int32", "f", A.data, C.access_ptr("w"), T.address_of(A[vi]))',
    "lanes": "C[vi] = T.Shuffle([A[T.Ramp(0, 1, 4)] * T.Broadcast(T.float32(2), 4)], [1])",
    "masked": 'T.masked_store(C, T.masked_load("float32x4", A, LANES, MASK), LANES, MASK)',
    "constants": (
        'C[vi] = T.Select(T.Cast("uint64", vi) < T.max_value("uint64"), '
        'T.max(A[vi], T.float32("-inf")), T.min_value("float32"))'
    ),
    "attribute": 'with T.attr(0, "pragma_note", 1):\n  C[vi] = A[vi]',
    "annotations": (
        'T.sblock_attr({"rule": "None", "depth": 2, "on": True, "sizes": [1, 2], "share": 0.5})\n'
        'for j in T.serial(2, annotations={"pragma_unroll_explicit": 1}):\n  C[vi] = A[vi]'
    ),
    "threads": 'for t in T.thread_binding(1, thread="threadIdx.x"):\n  C[vi] = A[vi]',
    "intrinsic": ('C[vi] = T.call_llvm_pure_intrin("float32", "llvm.fabs", ARGUMENT_COUNT A[vi])'),
}
FRAME = """
@T.prim_func(s_tir=True)
def main(A: T.Buffer((32,), "float32"), C: T.Buffer((32,), "float32")):
  T.func_attr({"tirx.noalias": True})
  for i in range(32):
    with T.sblock("C"):
      vi = T.axis.spatial(32, i)
      T.reads(A[0:32])
      T.writes(C[0:32])
"""
WHOLE = {
    "scalars": """
@T.prim_func(s_tir=True)
def main(a: T.handle, scale: T.float32, m: T.int64, unused: T.handle, c: T.handle):
  T.func_attr({"op_pattern": 8, "tirx.noalias": True, "tirx.is_scheduled": 0})
  n = T.int64()
  A = T.match_buffer(a, (n, m), "float32")
  C = T.match_buffer(c, (n, m), "float32")
  B = T.sblock_alloc_buffer((n, m), "float32")
  for i, j in T.grid(n, m):
    with T.sblock("B"):
      vi, vj = T.axis.remap("SS", [i, j])
      B[vi, vj] = A[vi, vj] * scale
  for i, j in T.grid(n, m):
    with T.sblock("C"):
      vi, vj = T.axis.remap("SS", [i, j])
      T.where(j < 100)
      C[vi, vj] = B[vi, vj]
""",
    "strides": """
@T.prim_func(s_tir=True)
def main(a: T.handle, c: T.handle):
  s = T.int32()
  A = T.match_buffer(a, (32,), "float32", strides=(s,), offset_factor=4)
  C = T.match_buffer(c, (32,), "float32", align=128)
  for i in range(32):
    with T.sblock("C"):
      vi = T.axis.spatial(32, i)
      C[vi] = A[vi]
""",
}
# What each release from 0.27 back to 0.19 spells in another way.
SPELLINGS = [
    (
        27,
        r"T.masked_store.*",
        "C.vstore([LANES], A.vload([LANES], predicate=MASK), predicate=MASK)",
    ),
    (25, r"\(s_tir=True\)", ""),
    (25, r"T\.let\[(.*?)\]", r"\1"),
    (24, r"T\.alloc_buffer", "T.decl_buffer"),
    (24, r"sblock_alloc", "alloc"),
    (24, r"sblock", "block"),
    (24, r"tirx\.", "tir."),
    (22, r"ARGUMENT_COUNT", "T.uint32(1),"),
    (99, r"LANES", "T.Ramp(0, 1, 4)"),
    (99, r"MASK", "T.Broadcast(T.bool(True), 4)"),
    (99, r"ARGUMENT_COUNT", ""),
]


def scripts():
    for name, body in BODIES.items():
        yield name, FRAME + "".join(f"      {line}\n" for line in body.splitlines())
    yield from WHOLE.items()


def modules():
    """Each function's name, and how to build its module."""
    for build in TENSOR_EXPRESSIONS:
        yield build.__name__, lambda build=build: _module(te.create_prim_func(build()))
    for name, text in scripts():
        for since, pattern, earlier in SPELLINGS:
            text = re.sub(pattern, earlier, text) if since > MINOR else text
        yield name, lambda text=text: _module(tvm.script.from_source(text))


def _module(function):
    return tvm.IRModule({"main": function})
