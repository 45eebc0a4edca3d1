"""Regenerates `checks/irlint_checks/tilelang/data/api.json` from installed TileLang releases.

usage: python scripts/tilelang_api.py PYTHON...

Give one interpreter for each known release. Up to 0.1.7, importing TileLang needs the CUDA runtime,
NVRTC and a `libcuda.so.1` on the library path; a stub will do for the last.
"""

import importlib
import importlib.metadata
import inspect
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

TABLE = Path(__file__).parent.parent / "checks/irlint_checks/tilelang/data/api.json"
MODULES = (
    *("", ".language", ".autotuner", ".intrinsics", ".layout", ".profiler"),
    *(".utils", ".utils.target"),
)
CLASSES = (".PassConfigKey", ".language.GemmWarpPolicy")
FUNCTIONS = ("jit", "compile", "autotune")


def main(pythons):
    from irlint_checks.core.toolchains import TOOLCHAINS

    toolchain = TOOLCHAINS["tilelang"]
    builds = {}
    for python in pythons:
        answer = subprocess.check_output([python, __file__, "--ask"], text=True)
        build = json.loads(answer.splitlines()[-1])
        builds[toolchain.release(build["release"]).known] = build
    names, signatures = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for release in toolchain.known:
        for owner, members in builds[release]["names"].items():
            for member in members:
                names[owner, member].append(release)
        for name, signature in builds[release]["signatures"].items():
            signatures[name][signature].append(release)
    grouped = defaultdict(lambda: defaultdict(list))
    for (owner, member), releases in sorted(names.items()):
        grouped[owner][runs(releases, toolchain.known)].append(member)
    table = {
        "source": "Written by scripts/tilelang_api.py. Keys such as 0.1.4-0.1.7 are releases.",
        "names": {o: {r: " ".join(m) for r, m in rows.items()} for o, rows in grouped.items()},
        "signatures": {
            name: {runs(releases, toolchain.known): text for text, releases in variants.items()}
            for name, variants in sorted(signatures.items())
        },
    }
    TABLE.write_text(json.dumps(table, indent=1) + "\n")


def runs(releases, known):
    found = []
    for release in releases:
        if found and known.index(release) == known.index(found[-1][1]) + 1:
            found[-1][1] = release
        else:
            found.append([release, release])
    return " ".join(f"{first}-{last}" for first, last in found)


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
    signatures = {name: spell(f) for name, f in functions.items() if "._" not in name}
    return {
        "release": importlib.metadata.version("tilelang").split("+")[0],
        "names": {o: [n for n in found if not n.startswith("_")] for o, found in names.items()},
        "signatures": {name: text for name, text in signatures.items() if text is not None},
    }


def spell(function):
    """As in `a b= * c= **`, with `*_` for further positional arguments. None if it is not plain."""
    if not inspect.isfunction(function):
        return None
    drops_dtype = "_op_wrapper" in function.__code__.co_qualname
    if hasattr(function, "__wrapped__") and not drops_dtype:
        return None
    words, keywords = [], ["dtype="] if drops_dtype else []
    star = "*"
    for each in inspect.signature(function).parameters.values():
        word = each.name + "=" * (each.default is not each.empty)
        if each.kind is each.VAR_POSITIONAL:
            star = "*_"
        elif each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD):
            keywords.append(word if each.kind is each.KEYWORD_ONLY else "**")
        else:
            words.append(word)
    return " ".join([*words, star, *keywords])


if __name__ == "__main__":
    if sys.argv[1:] == ["--ask"]:
        print("\n" + json.dumps(ask()))
    else:
        main(sys.argv[1:])
