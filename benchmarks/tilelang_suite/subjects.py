"""Real kernels, each cut down to a script that compiles one instance of it."""

import ast
import json
from pathlib import Path
from typing import NamedTuple

from irlint.project.roots import RECORDING
from tilelang_suite.variants import standalone


class Subject(NamedTuple):
    name: str
    text: str
    folders: tuple[Path, ...]
    """Where its imports are found."""


def example(path, compiler):
    """With the first call that the example makes. None if it gets to none without a GPU."""
    if "function" not in (call := compiler.first_call(path)):
        return None
    arguments = ", ".join(f"{name}={value}" for name, value in call["arguments"].items())
    text = standalone(path.read_text(), call["function"], [arguments])
    return Subject(path.stem, text, (path.parent,))


def recorded(root):
    """For each kernel of a project, the shortest recorded call of its factory."""
    found = {}
    for row in map(json.loads, (root / RECORDING).read_text().splitlines()):
        steps = row.get("steps", [{}])
        name = steps[0].get("call", ["", "."])[1]
        if "guessed" in row or "." in name or row["file"] != row["for"][0]:
            continue
        imports = []
        try:
            calls = [_arguments(step.get("with", {}), row["file"], imports) for step in steps]
        except LookupError:
            continue
        if row["for"][1].partition(".")[0] == name:
            found.setdefault((row["file"], name), (calls, imports))
    folders = root / "src", root
    for (file, name), (calls, imports) in sorted(found.items()):
        text = _with_absolute_imports((root / file).read_text(), _module(file))
        yield Subject(name.strip("_"), standalone(text, name, calls, imports), folders)


def _arguments(values, file, imports):
    return ", ".join(f"{name}={_source(value, file, imports)}" for name, value in values.items())


def _source(value, file, imports):
    match value:
        case list():
            return f"[{', '.join(_source(each, file, imports) for each in value)}]"
        case {"tuple": items}:
            return f"({''.join(_source(each, file, imports) + ', ' for each in items)})"
        case {"tuned": inner}:
            return _source(inner, file, imports)
        case {"name": name}:
            return name.replace("tilelang.language.", "T.")
        case {"library": "torch", "shape": shape, "dtype": dtype}:
            return f"torch.empty({tuple(shape)}, dtype=torch.{dtype}, device='meta')"
        case {"object": [home, name], "attributes": attributes}:
            imports.append(f"from {_module(home or file)} import {name}")
            return f"{name}({_arguments(attributes, file, imports)})"
        case dict():
            raise LookupError(value)
    return repr(value)


def _module(file):
    return file.removeprefix("src/").removesuffix(".py").replace("/", ".")


def _with_absolute_imports(text, module):
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            parts = [*module.split(".")[: -node.level], *filter(None, [node.module])]
            node.module, node.level = ".".join(parts), 0
    return ast.unparse(tree)
