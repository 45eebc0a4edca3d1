"""The grammar's generated parser, its queries, and the build where there is no C compiler."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from tree_sitter import Parser, Query, QueryCursor

from irlint_grammars.onnx.text_spans import LANGUAGE
from support.paths import EXAMPLES, ROOT

GRAMMAR = ROOT / "grammars/tree-sitter-onnx-text"


def test_corpus():
    for case in (
        (GRAMMAR / "test/corpus/models.txt").read_text().split("==================\n\n")[1:]
    ):
        text, _, tree = case.partition("\n---\n")
        root = Parser(LANGUAGE).parse(text.encode()).root_node
        assert root.has_error == (not tree.strip().startswith("(model")), text


def test_highlights():
    query = Query(LANGUAGE, (GRAMMAR / "queries/highlights.scm").read_text())
    root = Parser(LANGUAGE).parse((EXAMPLES / "tpu_cosine.onnxtxt").read_bytes()).root_node
    found = {
        name: {n.text for n in nodes} for name, nodes in QueryCursor(query).captures(root).items()
    }
    assert found["function.call"] == {b"Mul", b"Div", b"Cos"}
    assert found["keyword"] == {b"ir_version", b"opset_import"}


@pytest.mark.skipif(not shutil.which("tree-sitter"), reason="tree-sitter's CLI is not on PATH")
def test_the_parser_is_generated_from_the_grammar(tmp_path):
    copy = shutil.copytree(GRAMMAR, tmp_path / "grammar")
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    for command in (("generate", "--js-runtime", "native"), ("test",)):
        subprocess.run(["tree-sitter", *command], cwd=copy, env=environment, check=True)
    assert (copy / "src/grammar.json").read_text() == (GRAMMAR / "src/grammar.json").read_text()


@pytest.mark.skipif(not os.environ.get("IRLINT_TEST_INSTALLS"), reason="set IRLINT_TEST_INSTALLS")
def test_a_wheel_built_with_no_c_compiler(tmp_path):
    source = tmp_path / "source"
    for name in ("checks", "grammars", "server"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    for name in ("LICENSE", "README.md", "hatch_build.py", "pyproject.toml"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, source]
    subprocess.run(build, env={**os.environ, "CC": str(tmp_path / "absent")}, check=True)
    [wheel] = tmp_path.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    check = [
        sys.executable,
        "-m",
        "irlint",
        "check",
        "--output-format=concise",
        "tpu_cosine.onnxtxt",
    ]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(check, cwd=EXAMPLES, env=environment, capture_output=True, text=True)
    assert done.stdout.startswith("tpu_cosine.onnxtxt: node wave: error[tpu-mlir/missing-lowering]")
