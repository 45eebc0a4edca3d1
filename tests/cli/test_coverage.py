"""`irlint coverage`, and the share that `check` gives."""

import re

import pytest

KERNEL = """import tilelang.language as T


def for_problem(rows, dtype):
    def for_tiling(threads=128):
        @T.prim_func
        def main(X: T.Tensor((rows, 64), dtype)):
            with T.Kernel(1, threads=threads):
                tile = T.alloc_shared((rows, 64), dtype)
                T.copy(X, tile)

        return main

    return for_tiling
"""
JSON = ("coverage", "--output-format=json")


@pytest.mark.parametrize(
    ("call", "status", "missing"),
    [
        ("for_problem(16, 'float16')(128)", "checked", []),
        ("for_problem(16, 'float16')()", "checked", []),
        ("for_problem(16, 'float16')", "partial", ["threads"]),
        ("def run(dtype):\n    for_problem(16, dtype)(128)", "partial", ["dtype"]),
        ("", "partial", ["threads", "rows", "dtype"]),
    ],
)
def test_a_kernel_is_checked_only_with_every_value(irlint, tmp_path, call, status, missing):
    (tmp_path / "k.py").write_text(KERNEL + call)
    [unit] = irlint(*JSON).json
    assert (unit["file"], unit["line"], unit["name"]) == ("k.py", 8, "main")
    assert (unit["kind"], unit["status"], unit["missing"]) == ("tilelang", status, missing)


def test_a_kernel_that_is_never_reached_still_counts(irlint, tmp_path):
    (tmp_path / "k.py").write_text(KERNEL.replace("    def for_t", "    return\n    def for_t"))
    assert [unit["status"] for unit in irlint(*JSON).json] == ["unchecked"]


@pytest.mark.parametrize("call", ["", "def run(n):\n    for_problem(n, 'float16')(128)"])
def test_the_comment_that_it_suggests_works(irlint, tmp_path, call):
    (tmp_path / "k.py").write_text(KERNEL + call)
    comment, name = re.search("put `(.*)` above `(.*)`", irlint("coverage").out).groups()
    for key, value in {"threads": 128, "rows": 16, "dtype": "float16"}.items():
        comment = comment.replace(f"{key}=...", f"{key}={value!r}")
    stated = KERNEL.replace(f"def {name}", f"{comment}\ndef {name}")
    (tmp_path / "k.py").write_text(stated + call)
    assert irlint("coverage").out == "1 of 1 kernel fully checked.\n"


def test_fail_under(irlint, tmp_path):
    (tmp_path / "a.py").write_text(KERNEL)
    (tmp_path / "b.py").write_text(KERNEL + "for_problem(16, 'float16')(128)")
    assert [irlint("coverage", f"--fail-under={n}").status for n in (50, 51)] == [0, 1]


def test_check_gives_the_share_and_the_next_step(irlint, tmp_path):
    (tmp_path / "k.py").write_text(KERNEL)
    (tmp_path / "tests").mkdir()
    (tmp_path / "pyproject.toml").touch()
    assert irlint("check").out == (
        "Checked 1 file: no findings. 0 of 1 kernel fully checked; run `irlint record tests`.\n"
    )


def test_tvmscript_functions_and_ttnn_calls_are_units(irlint, tmp_path):
    (tmp_path / "a.py").write_text(
        "from tvm.script import tirx as T\n"
        "def make(n):\n    @T.prim_func\n"
        "    def f(A: T.Buffer((n,), 'float32')):\n        A[0] = 1.0\n"
    )
    (tmp_path / "b.py").write_text(
        "import torch, ttnn\n"
        "def layer(x):\n    return ttnn.relu(x)\n"
        "device = ttnn.open_device(device_id=0)\n"
        "ttnn.gelu(ttnn.from_torch(torch.zeros(32, 32), layout=ttnn.TILE_LAYOUT, device=device))\n"
    )
    units = {each["name"]: (each["kind"], each["status"]) for each in irlint(*JSON).json}
    assert units["f"] == ("tvmscript", "partial")
    assert units["relu"] == ("ttnn", "partial")
    assert units["gelu"] == ("ttnn", "checked")
