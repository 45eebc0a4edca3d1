"""The invariants of docs/architecture.md."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from support.paths import EXAMPLES, ROOT

COMPILERS = ("tvm", "tilelang", "ttnn", "torch", "onnxruntime", "bitblas")
DSLS = ("irlint_checks.tilelang", "irlint_checks.tvmscript", "irlint_checks.ttnn")
DOMAINS = (*DSLS, "irlint_checks.tuning", "irlint_checks.onnx", "irlint_checks.tir")
LSP = ("pygls", "lsprotocol")
IO = ("subprocess", "socket", "shutil", "tempfile")

# Folder, the folder inside it that is exempt, and what it may not import.
BARRED = [
    ("grammars/irlint_grammars", None, ("irlint", "irlint_checks", *LSP, *COMPILERS, *IO)),
    ("checks/irlint_checks", None, ("irlint", *LSP, *COMPILERS, *IO)),
    ("checks/irlint_checks/core", None, (*DOMAINS, "irlint_checks.evaluator")),
    ("checks/irlint_checks/evaluator", None, (*DOMAINS, "irlint_checks.python")),
    ("checks/irlint_checks/python", None, DOMAINS),
    ("checks/irlint_checks/api", None, (*DOMAINS, "irlint_checks.evaluator")),
    ("checks/irlint_checks/tensors", None, DOMAINS),
    ("checks/irlint_checks/tir", None, DSLS),
    *((f"checks/{own.replace('.', '/')}", None, set(DSLS) - {own}) for own in DSLS),
    ("server/irlint", "lsp", LSP),
    ("server/irlint", "runner", COMPILERS),
]


def nodes(folder, exempt=None):
    for path in (ROOT / folder).rglob("*.py"):
        if exempt not in path.relative_to(ROOT / folder).parts:
            for node in ast.walk(ast.parse(path.read_bytes())):
                yield path.relative_to(ROOT).as_posix(), node


def imported(node):
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


@pytest.mark.parametrize(("folder", "exempt", "barred"), BARRED)
def test_imports_go_one_way(folder, exempt, barred):
    prefixes = tuple(f"{name}." for name in barred)
    found = [(path, name) for path, node in nodes(folder, exempt) for name in imported(node)]
    assert found
    assert [(path, name) for path, name in found if f"{name}.".startswith(prefixes)] == []


@pytest.mark.parametrize("folder", ["checks/irlint_checks", "grammars/irlint_grammars"])
def test_analysis_runs_no_code_and_opens_no_file(folder):
    barred = {"eval", "exec", "compile", "__import__", "open", "print"}
    calls = ((path, node.func) for path, node in nodes(folder) if isinstance(node, ast.Call))
    assert [(path, f.id) for path, f in calls if isinstance(f, ast.Name) and f.id in barred] == []


def modules_after_checking(path):
    code = "import sys; from irlint.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "check", "--isolated", path]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1].split()


def test_checking_a_kernel_imports_neither_the_server_nor_onnx():
    modules = modules_after_checking(EXAMPLES / "tilelang_threads.py")
    assert "irlint_checks.tilelang.model" in modules
    assert not {"pygls", "lsprotocol", "onnx", "numpy", "irlint_checks.ttnn.model"} & set(modules)


def test_unrelated_files_are_not_even_parsed(tmp_path):
    (tmp_path / "script.py").write_text("import os\nprint('tvm')\n")
    (tmp_path / "package.json").write_text('{"name": "tvm"}')
    modules = modules_after_checking(tmp_path)
    assert not [name for name in modules if "evaluator" in name or "tuning" in name]


def run_time_imports(tree):
    """Those in functions too, but not those that only a type checker makes."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield from imported(node)
        if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            pending += ast.iter_child_nodes(node)


def test_no_module_outside_the_evaluator_imports_itself_by_way_of_others():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts[1:]).removesuffix(".__init__"): path
        for folder in ("checks/irlint_checks", "grammars/irlint_grammars", "server/irlint")
        for path in (ROOT / folder).rglob("*.py")
        if "evaluator" not in path.relative_to(ROOT).parts
    }
    graph = {
        module: {
            name if name in paths else name.rpartition(".")[0]
            for name in run_time_imports(ast.parse(path.read_bytes()))
        }
        - {module}
        for module, path in paths.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) >= len(paths)


def test_models_do_not_probe_the_dialect():
    calls = ((p, node) for p, node in nodes("checks/irlint_checks") if isinstance(node, ast.Call))
    probes = ((p, call.args[0]) for p, call in calls if ast.unparse(call.func) == "getattr")
    assert [path for path, owner in probes if ast.unparse(owner).endswith("dialect")] == []
