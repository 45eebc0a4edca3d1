"""Makes an environment for each real toolchain that the tests hold the rules against.

    python scripts/toolchains.py              those that CI uses
    python scripts/toolchains.py --all        the heavier ones too
    python scripts/toolchains.py tvm-0.26     some by name

Each is a folder `<toolchain>-<version>` under IRLINT_TOOLCHAINS, or else under `.toolchains`.
One that is there already is left alone.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(os.environ.get("IRLINT_TOOLCHAINS") or Path(__file__).parents[1] / ".toolchains")
UNFINISHED = "unfinished"


class Recipe(NamedTuple):
    steps: tuple[str, ...]
    """The arguments of each `pip install`."""
    conda: str | None = None
    """What micromamba must provide, for a toolchain that has no wheel for this Python."""


# torch goes first and by itself, so that a CPU build of it can stand; TileLang needs no more.
_TORCH = "torch==2.13.0"
# A newer apache-tvm-ffi than these either fails to import or crashes when TVM serialises IR.
USUAL = {
    "tvm-0.27": Recipe(
        ("apache-tvm==0.27.0.post1 apache-tvm-ffi==0.1.14.post1 onnx==1.24.0 pytest",)
    ),
    "tilelang-0.1.16": Recipe((_TORCH, "tilelang==0.1.16 apache-tvm-ffi==0.1.12 pytest")),
    "onnxruntime-1.32": Recipe(("onnxruntime==1.32.0 onnx==1.24.0",)),
}
HEAVIER = {
    "tvm-0.26": Recipe(("apache-tvm==0.26.0 apache-tvm-ffi==0.1.13.post3 pytest",)),
    "tvm-0.25": Recipe(("apache-tvm==0.25.0.post1 apache-tvm-ffi==0.1.12 pytest",)),
    "tilelang-0.1.10": Recipe((_TORCH, "tilelang==0.1.10 apache-tvm-ffi==0.1.11 pytest")),
    "ttnn-0.81.1": Recipe(("ttnn==0.81.1 pytest",), "python=3.10 pip pytorch-cpu=2.10"),
    # Its own pin of torch would bring a CUDA build.
    "rknn-2.5.0": Recipe(
        (
            f"{_TORCH} tqdm packaging",
            "--no-deps rknn-toolkit2==2.5.0 numpy==1.26.4 onnx==1.18.0 protobuf==4.25.4"
            " onnxruntime==1.22.0 psutil ruamel.yaml scipy<1.14 opencv-python-headless<4.11"
            " fast-histogram setuptools<81",
        )
    ),
    "tpu-mlir-1.30.2": Recipe(
        (
            "--no-deps tpu-mlir==1.30.2",
            "numpy==1.24.3 scipy==1.11.1 protobuf==3.20.3 onnx==1.14.1 onnxruntime==1.16.3"
            " onnxsim==0.4.17 onnxruntime_extensions==0.14.0 opencv-python-headless==4.10.0.84"
            " pandas tqdm Pillow plotly graphviz psutil filelock setuptools<81",
        ),
        "python=3.10 pip",
    ),
}
RECIPES = USUAL | HEAVIER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RECIPES):
        parser.error(f"there is no recipe for {', '.join(sorted(unknown))}")
    for name in arguments.names or (RECIPES if arguments.all else USUAL):
        prefix = FOLDER.absolute() / name
        if (prefix / "bin/python").exists() and not (prefix / UNFINISHED).exists():
            print(f"{name} is there already")
        else:
            print(f"making {prefix}", flush=True)
            make(prefix, RECIPES[name])


def make(prefix: Path, recipe: Recipe) -> None:
    if (prefix / UNFINISHED).exists():
        shutil.rmtree(prefix)
    if not recipe.conda:
        subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
    elif shutil.which("micromamba"):
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", prefix]
        subprocess.run([*create, *recipe.conda.split()], check=True)
    else:
        sys.exit(f"{prefix.name} needs another Python, which `micromamba` would provide")
    (prefix / UNFINISHED).touch()
    for step in recipe.steps:
        # Python compiles the few modules that are used as it first imports them.
        flags = ["--quiet", "--no-compile", "--disable-pip-version-check"]
        pip = [prefix / "bin/python", "-m", "pip", "install", *flags]
        subprocess.run([*pip, *step.split()], check=True)
    for package in prefix.glob("lib/python*/site-packages/tpu_mlir"):
        mend_tpu_mlir(package)
    (prefix / UNFINISHED).unlink()


def mend_tpu_mlir(package: Path) -> None:
    """The wheel carries Ubuntu 22.04's C library, with which nothing starts on other systems."""
    for name in ("libc.so.6", "libm.so.6", "libpthread.so.0"):
        (package / "lib/third_party" / name).unlink(missing_ok=True)
    for program in (package / "bin").iterdir():
        program.chmod(0o755)


if __name__ == "__main__":
    main()
