"""Writes the table of TVM's names and signatures by release.

    python scripts/tvmscript_api.py 0.27=ENV/bin/python 0.23=CHECKOUT/python

A release with a wheel is imported in its own interpreter. An older one is read from the `python`
folder of its source. Releases that are not named keep their rows.
"""

import ast
import importlib
import inspect
import json
import pkgutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from api_table import default_text, update, words_of

SCRIPT_SPACES = {
    "T": ("tvm.script.parser.tirx", "tvm.script.tirx", "tvm.script.parser.tir", "tvm.script.tir"),
    "T.axis": ("tvm.script.tirx.axis", "tvm.script.tir.axis"),
    "I": ("tvm.script.parser.ir", "tvm.script.ir"),
    "R": ("tvm.script.parser.relax", "tvm.script.relax"),
    "R.nn": ("tvm.script.relax.nn",),
    "R.image": ("tvm.script.relax.image",),
    "Schedule": ("tvm.s_tir.Schedule", "tvm.tir.Schedule"),
}
PACKAGES = (
    "", ".contrib", ".ir", ".relax", ".relax.transform", ".runtime", ".s_tir", ".s_tir.analysis",
    ".s_tir.schedule", ".s_tir.transform", ".script", ".script.ir_builder", ".script.parser",
    ".support", ".target", ".te", ".tir", ".tir.analysis", ".tir.schedule", ".tir.transform",
    ".tirx", ".tirx.analysis", ".tirx.transform",
)  # fmt: skip
SPACES = {**SCRIPT_SPACES, **{f"tvm{name}": (f"tvm{name}",) for name in PACKAGES}}
LIBRARIES = (
    "relax.frontend.nn", "relax.frontend.nn.op", "relax.frontend.nn.spec", "relax.op",
    "relax.op.image", "relax.op.nn", "s_tir.dlight", "s_tir.dlight.cpu", "s_tir.dlight.gpu", "topi",
    "topi.image", "topi.nn", "relax.BlockBuilder", "relax.frontend.nn.Module",
    "relax.frontend.nn.llm.kv_cache.PagedKVCache",
)  # fmt: skip
"""Those whose names and signatures are all kept. Their source does not show all their names."""
INSTALLED_SPACES = {
    **{f"tvm.{name}": (f"tvm.{name}",) for name in LIBRARIES},
    "T.cuda": ("tvm.script.tirx.cuda",),
    "T.tile": ("tvm.tirx.script.tile",),
}
PIPELINES = {"relax": "tvm.relax.pipeline", "tir": "tvm.tirx.compilation_pipeline"}
SIGNED = ("tvm.build", "tvm.compile", "tvm.relax.build")
"""The functions outside the script's own spaces whose signatures are kept."""
LAZY_NAMES = ["tirx", "relax", "ir", "ir_module", "from_source", "parse"]


def main(arguments):
    described = {}
    for release, _, place in (argument.partition("=") for argument in arguments):
        if Path(place).is_dir():
            described[release] = from_source(Path(place))
        else:
            command = [place, __file__, "--installed"]
            described[release] = json.loads(subprocess.check_output(command))
    update("tvmscript", described)


def from_installed():
    row = {}
    for space, paths in (SPACES | INSTALLED_SPACES).items():
        for owner in filter(None, map(imported, paths)):
            names = {*dir(owner), *(name for name in LAZY_NAMES if hasattr(owner, name))}
            names |= {each.name for each in pkgutil.iter_modules(getattr(owner, "__path__", []))}
            for name in (name for name in names if not name.startswith("__")):
                signature = installed_signature(space, getattr(owner, name, None))
                row[f"{space}.{name}"] = signature if is_signed(space, name) else []
    row |= {f"targets.{kind}": [] for kind in imported("tvm.target").Target.list_kinds()}
    for kind, module in PIPELINES.items():
        row |= {f"pipelines.{kind}.{name}": [] for name in imported(module).PIPELINE_MAP}
    return row


def is_signed(space, name):
    return space in SCRIPT_SPACES | INSTALLED_SPACES or f"{space}.{name}" in SIGNED


def imported(path):
    try:
        return importlib.import_module(path)
    except ImportError:
        parent, _, name = path.rpartition(".")
        return getattr(imported(parent), name, None) if parent else None


def installed_signature(space, value):
    if inspect.isclass(value) and space in INSTALLED_SPACES and inspect.isfunction(value.__init__):
        value = value.__init__
    if not callable(value) or inspect.isclass(value):
        return []
    try:
        # The wrappers of `T` take keywords that the functions inside them do not.
        signature = inspect.signature(value, follow_wrapped=space != "T")
    except (TypeError, ValueError):
        return []
    return as_overloads(words_of(signature))


def as_overloads(words):
    return [] if words == ["*args", "**kwargs"] else [[word for word in words if word != "self"]]


def from_source(root):
    row = {}
    for space, paths in SPACES.items():
        for members in filter(None, (members_of(root, path) for path in paths)):
            for name in (name for name in members if not name.startswith("__")):
                definition = followed(root, members[name]) if is_signed(space, name) else None
                row[f"{space}.{name}"] = source_signature(definition)
    return row


def file_of(root, module):
    base = root.joinpath(*module.split("."))
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.exists()), None)


def members_of(root, path):
    """Each name of a module or class, as its definition or as the dotted name that it imports."""
    target = followed(root, path)
    if isinstance(target, ast.ClassDef):
        return bindings(root, "", target.body)
    if not isinstance(target, str):
        return None
    file = file_of(root, target)
    inside = pkgutil.iter_modules([str(file.parent)] if file.name == "__init__.py" else [])
    return {each.name: f"{target}.{each.name}" for each in inside} | module_names(root, target)


def followed(root, member):
    """A definition, the dotted name of a module, or None."""
    while isinstance(member, str) and not file_of(root, member):
        parent, _, name = member.rpartition(".")
        found = (members_of(root, parent) or {}).get(name) if parent else None
        member = None if found == member else found
    return member


@cache
def module_names(root, module):
    file = file_of(root, module)
    if file is None:
        return {}
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    return bindings(root, package, ast.parse(file.read_text()).body)


def bindings(root, package, block):
    names = {}
    for node in block:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names[node.name] = node
        elif isinstance(node, ast.Import):
            names |= {each.asname or each.name.partition(".")[0]: None for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= import_bindings(root, package, node)
        elif isinstance(node, (ast.If, ast.Try)):
            names |= bindings(root, package, node.body) | bindings(root, package, node.orelse)
        elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            for target in getattr(node, "targets", None) or [node.target]:
                if isinstance(target, ast.Name):
                    names[target.id] = node
    return names


def import_bindings(root, package, node):
    parts = package.split(".")
    base = parts[: len(parts) - node.level + 1] if node.level else []
    module = ".".join([*base, *filter(None, [node.module])])
    if node.names[0].name != "*":
        return {each.asname or each.name: f"{module}.{each.name}" for each in node.names}
    available = module_names(root, module)
    listed = available.get("__all__")
    if isinstance(listed, ast.Assign) and isinstance(listed.value, ast.List):
        available = [each.value for each in listed.value.elts]
    return {name: f"{module}.{name}" for name in available if not name.startswith("_")}


def source_signature(node):
    if not isinstance(node, ast.FunctionDef):
        return []
    if {ast.unparse(each) for each in node.decorator_list} - {"type_checked", "staticmethod"}:
        return []
    arguments = node.args

    def word(parameter, default):
        return parameter.arg + (f"={default_text(ast.unparse(default))}" if default else "")

    required = [None] * (len(arguments.args) - len(arguments.defaults))
    words = list(map(word, arguments.args, [*required, *arguments.defaults]))
    words += ["*args"] if arguments.vararg else ["*"] if arguments.kwonlyargs else []
    words += map(word, arguments.kwonlyargs, arguments.kw_defaults)
    return as_overloads(words + ["**kwargs"] * bool(arguments.kwarg))


if __name__ == "__main__":
    if sys.argv[1:] == ["--installed"]:
        print(json.dumps(from_installed()))
    else:
        main(sys.argv[1:])
