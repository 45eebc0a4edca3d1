"""Small inputs with a known fault, for tests of everything but the rules."""

THREADS_RULE = "tilelang/thread-divisibility"

FACTORY = """\
import tilelang.language as T


def stage(threads):
    @T.prim_func
    def main(X: T.Tensor((16, 128), "float16"), Y: T.Tensor((16, 128), "float16")):
        with T.Kernel(1, threads=threads):
            tile = T.alloc_shared((16, 128), "float16")
            for i, j in T.Parallel(16, 128):
                tile[i, j] = X[i, j]

    return main
"""
LOOP = FACTORY + "\n\nprogram = stage(96)\n"
"""Fails on line 9 up to TileLang 0.1.10, and is fine from 0.1.11."""

OLD = "--toolchain=tilelang=0.1.10"
