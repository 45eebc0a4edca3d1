"""A notebook's cells mean what they mean to IPython."""

import json

import pytest

from irlint_grammars.edits import TextEdit
from irlint_grammars.python.notebook import Notebook
from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source, Span
from support.evaluation import UNKNOWN as U
from support.evaluation import seen


def notebook(*cells, **rest):
    cells = [{"source": cell} if isinstance(cell, str) else cell for cell in cells]
    content = {"cells": [{"cell_type": "code", **cell} for cell in cells], **rest}
    return Notebook(Source.from_text("k.ipynb", json.dumps(content)))


CELLS = {
    "%time n = 2": [2],
    "%time --no-raise-error n = 2": [2],
    "n = %time 2 + 1": [3],
    "n, m = %time (2, 3)": [2],
    "%time n = \\\n  2": [2],
    "if True:\n    %time n = 2": [2],
    "if False:\n    %time n = 2": [1],
    "time n = 2": [2],
    "%prun -l 10 -s cumulative -q n = 2": [2],
    "%lprun -f see see(3)": [3, 1],
    "%timeit -n1 -r 1 n = 2; see(n)": [2, 1],
    "%timeit -qo -n 3 see(3)": [3, 1],
    "n = %timeit -o see(3)": [3, U],
    "%timeit -v n pass": [U],
    "%%time\nn = 2": [2],
    "\n\n%%time\nn = 2": [2],
    "%%prun -s time\nn = 2": [2],
    "%%timeit -n 1 m = 3\nn = m\nsee(n)": [3, 1],
    "%%capture --no-stderr\n%%time\nn = 2": [2],
    "%%capture n\nsee(3)": [3, U],
    "%%writefile other.py\nn = 2": [1],
    "%%file other.py\nn = 2": [1],
    "%%python\nn = 2": [1],
    "%%timeline\nn = (": [1],
    "%%bash --out n\necho 'it": [U],
    "n = !ls (": [U],
    "n = %env HOME": [U],
    "%env n=2": [1],
    "%sc -l n=ls": [U],
    "%store n": [1],
    "%store -r n": [U],
    "%store -r": [U],
    "%store -r m": [1],
    "%xdel n": [U],
    "%reset -f": [U],
    "%run -i ../other.py": [U],
    "!pip install a \\\n    b 'c\nn = 2": [2],
    "for i in [1]:\n    !echo {i}": [1],
    "pip install -q tilelang": [1],
    "cd ..": [1],
    "n?\n??n\nn.*real*?\n%time?\n%%time?": [1],
    "%%time?": [1],
    "/print n\n,print n\n;print n": [1],
    "n = (5\n%n\n!= 3)": [True],
    "n = 7 \\\n%four": [3],
    "n = len('''\n%time\n!''')": [8],
    "n = 2  # why?": [2],
    "    n = 2\n    n += 1": [3],
    ">>> if n:\n...     n = 2": [2],
    "In [1]: if n:\n   ...:     n = 2": [2],
    "await other()": [1],
}


@pytest.mark.parametrize(("cell", "expected"), CELLS.items(), ids=map(repr, CELLS))
def test_what_a_cell_runs(cell, expected):
    code = notebook("n, four = 1, 4", cell, "see(n)").code
    assert parse(code).flaws == ()
    assert seen(code.text) == expected


@pytest.mark.parametrize("cell", ["n = (", "n += ", "import a as", "%time n = (", "see(n"])
def test_broken_python_is_not_taken_for_a_magic(cell):
    assert len(parse(notebook(cell).code).flaws) == 1


def test_a_script_that_is_run_gives_its_names(tmp_path):
    (tmp_path / "sizes.py").write_text("block = 64\n")
    assert seen(notebook("%run sizes.py", "see(block)").code.text, tmp_path) == [64]


def test_cells_that_are_not_python_or_are_meant_to_fail():
    failing = {"source": "n = (", "metadata": {"tags": ["raises-exception"]}}
    assert notebook(failing).code.text == ""
    assert notebook("int n;", metadata={"kernelspec": {"language": "C++17"}}).code.text == ""


def test_a_fix_adds_no_line_inside_a_magic():
    cells = notebook("a = 1\n%time b = 2")
    line = cells.code.lines.index("b = 2") + 1
    assert cells.can_take(TextEdit("k.ipynb", Span(line, 4, line, 5), "3"))
    assert not cells.can_take(TextEdit("k.ipynb", Span(line, 0, line, 0), "c = 3\n"))
    assert cells.can_take(TextEdit("k.ipynb", Span(1, 0, 1, 0), "c = 3\n"))
