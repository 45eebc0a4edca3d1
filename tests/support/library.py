"""A miniature kernel library whose sizes are out of irlint's sight until it is recorded."""

KERNELS = """import functools
import tilelang
import tilelang.language as T


@functools.lru_cache
def for_problem(size, dtype):
    @tilelang.jit
    def for_tiling(block, threads):
        @T.prim_func
        def main(A: T.Tensor((size, size), dtype)):
            with T.Kernel(1, threads=threads):
                tile = T.alloc_shared((block, block), dtype)
                total = T.alloc_fragment((block, block), "float32")
                T.clear(total)
                T.copy(A[0, 0], tile)
                T.gemm(tile, tile, total)

        return main

    return for_tiling


class Square:
    def __init__(self, size, dtype, note=""):
        self.size = size
        self.kernel = for_problem(size, str(dtype).split(".")[-1])

    @property
    def default_config(self):
        return {"block": min(64, self.size), "threads": 128}

    def forward(self, x):
        return self.kernel(**self.default_config)(x)
"""
TESTS = """import base64
import torch
import kernels

SIZE = int(base64.b64decode("MTI4"))


def test_square():
    x = torch.randn(SIZE, SIZE, dtype=torch.float16, device="cuda")
    getattr(kernels, "erauqS"[::-1])(SIZE, x.dtype).forward(x)
"""
FILES = {"pyproject.toml": "", "kernels.py": KERNELS, "tests/test_square.py": TESTS}
PARTITION = "tilelang/gemm-warp-partition"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
