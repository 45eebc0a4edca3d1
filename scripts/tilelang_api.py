"""Regenerates `checks/irlint_checks/tilelang/data/api.json` from installed TileLang releases.

usage: python scripts/tilelang_api.py PYTHON...

Give one interpreter for each release; the others keep their rows. Up to 0.1.7, importing TileLang
needs the CUDA runtime, NVRTC and a `libcuda.so.1` on the library path; a stub will do for the last.
"""

import importlib
import importlib.metadata
import inspect
import json
import subprocess
import sys
from pathlib import Path

from api_table import update, words_of

MODULES = (
    *("", ".language", ".autotuner", ".intrinsics", ".layout", ".profiler"),
    *(".utils", ".utils.target"),
)
CLASSES = (".PassConfigKey", ".language.GemmWarpPolicy")
FUNCTIONS = ("jit", "compile", "autotune")


def main(pythons):
    from irlint_checks.core.toolchains import TOOLCHAINS

    described = {}
    for python in pythons:
        answer = subprocess.check_output([python, __file__, "--ask"], text=True)
        release, api = json.loads(answer.splitlines()[-1])
        described[TOOLCHAINS["tilelang"].release(release).known] = api
    update("tilelang", described)


def ask():
    import tilelang.language

    names = {}
    for suffix in MODULES:
        try:
            module = importlib.import_module(f"tilelang{suffix}")
        except ModuleNotFoundError:
            continue
        files = (
            path for folder in getattr(module, "__path__", ()) for path in Path(folder).iterdir()
        )
        inside = {path.stem for path in files if path.is_dir() or path.suffix == ".py"}
        names[module.__name__] = {*dir(module), *inside}
    for suffix in CLASSES:
        owner = tilelang
        for part in suffix.split(".")[1:]:
            owner = getattr(owner, part, None)
        if owner:
            names[f"tilelang{suffix}"] = {*dir(owner), *vars(owner)}
    functions = {f"tilelang.language.{n}": f for n, f in vars(tilelang.language).items()}
    functions |= {f"tilelang.{name}": getattr(tilelang, name, None) for name in FUNCTIONS}
    public = (f"{owner}.{n}" for owner, found in names.items() for n in found if n[0] != "_")
    api = {name: overloads(functions.get(name)) for name in public}
    return importlib.metadata.version("tilelang").split("+")[0], api


def overloads(function):
    """None for anything but a plain function."""
    if not inspect.isfunction(function):
        return []
    drops_dtype = "_op_wrapper" in function.__code__.co_qualname
    if hasattr(function, "__wrapped__") and not drops_dtype:
        return []
    words = words_of(inspect.signature(function))
    if drops_dtype and not any(word.partition("=")[0] == "dtype" for word in words):
        more = words[-1:] == ["**kwargs"]
        starred = any(word in ("*", "*args") for word in words)
        words[len(words) - more : len(words) - more] = ["dtype="] if starred else ["*", "dtype="]
    return [words]


if __name__ == "__main__":
    if sys.argv[1:] == ["--ask"]:
        print("\n" + json.dumps(ask()))
    else:
        main(sys.argv[1:])
