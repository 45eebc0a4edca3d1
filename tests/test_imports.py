"""The scanner of imports, held against Python's parser."""

import ast
import sysconfig
from pathlib import Path

import pytest

from irlint_grammars.python.imports import Import, imports_in
from irlint_grammars.source import Source


def parsed(text):
    for node in ast.walk(ast.parse(text)):
        for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            if isinstance(node, ast.Import):
                yield Import(alias.name, alias=alias.asname or "")
            else:
                yield Import(node.module or "", node.level, alias.name, alias.asname or "")


def scanned(text):
    return set(imports_in(Source.from_text("k.py", text)))


@pytest.mark.parametrize(
    "text",
    [
        "import a.b as c, d  # import e",
        "if x: import a; from b import *",
        "from . import a\nfrom ..b.c import (d as e,  # f, (g)\n  h,\n)\nfrom.import(i)",
        "from a \\\r\n import b, \\\r\n c as \\\n d\r\nimport e",
        '"""\nimport a\n"""\nx = "import b"; y = \'\\\'from c import d\'\nimport e',
        "def f():\n    yield from g\n    raise E from e\n    import_thing(reimport )\n    import é",
    ],
)
def test_forms(text):
    assert scanned(text) == set(parsed(text))


def test_the_standard_library():
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-f]*.py")):
        text = path.read_text()
        by_name = {each for each in scanned(text) if f"{each.module}')" in text.replace('"', "'")}
        assert scanned(text) - by_name == set(parsed(text)) - by_name, path


def test_imports_that_are_not_statements():
    text = '# from tvm.script import tir as T\npytest.importorskip("ttnn")\nimport_module("a.b")'
    assert scanned(text) == {Import("tvm.script", 0, "tir", "T"), Import("ttnn"), Import("a.b")}
