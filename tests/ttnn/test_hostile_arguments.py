"""No argument, however wrong, crashes the model, a rule, a fix or a note."""

import random

import pytest

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level
from irlint_checks.ttnn.api import overloads
from irlint_checks.ttnn.operators.registry import HANDLERS

HEAD = """\
import torch, ttnn
mesh = ttnn.open_mesh_device(ttnn.MeshShape(2, 4))
def put(*shape, **more):
    return ttnn.from_torch(torch.rand(shape), layout=ttnn.TILE_LAYOUT, device=mesh, **more)
"""
TENSORS = [
    "put()", "put(0, 3)", "put(8)", "put(2, 4, 32, 64)", "put(unknown, 32)", "put(1, 2, 3, 4, 5)",
    "put(8, 32, 96, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))", "ttnn.ones([2, 3])", "unknown",
    "put(2, 4, mesh_mapper=ttnn.ShardTensor2dMesh(mesh, (2, 4), (0, 1)))",
]  # fmt: skip
NUMBERS = ["0", "1", "2", "-1", "-9", "32", "10**30", "unknown"]
LISTS = [
    "[]",
    "[0, 0]",
    "(1, -1)",
    "(2, 2)",
    "[-1, -1, 0]",
    "(3, 1, 0, 2)",
    "[unknown, 1]",
    "[(0, 1)]",
]
OTHERS = [
    "None", "'text'", "1.5", "mesh", "ttnn.bfloat8_b", "ttnn.ROW_MAJOR_LAYOUT", "torch.rand(3)",
    "ttnn.MeshShape(0, 2)", "ttnn.MeshShape([])", "ttnn.CoreGrid(x=0, y=1)", "[put(2), put(2, 2)]",
    "ttnn.ConcatMeshToTensor(mesh, 1)", "ttnn.ConcatMesh2dToTensor(mesh, (0, 9), (0, -1))",
    "ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG", "ttnn.ShardStrategy.BLOCK", "torch.rand(())",
]  # fmt: skip
LIKELY = {"Tensor": TENSORS, "int": NUMBERS, "[int]": LISTS, "MeshDevice": ["mesh"]}


def call(name, choose):
    def value(parameter):
        likely = next((LIKELY[kind] for kind in parameter.kinds if kind in LIKELY), None)
        return choose.choice(
            likely if likely and choose.random() < 0.85 else NUMBERS + LISTS + OTHERS
        )

    owner, _, member = name.rpartition(".")
    if member == "__getitem__":
        indices = ["0", "-1", ":", "...", "5:2", "::0", "None", ":99", "unknown"]
        return f"{choose.choice(TENSORS)}[{', '.join(choose.choices(indices, k=2))}]"
    receiver = {"Tensor": choose.choice(TENSORS), "MeshDevice": "mesh"}.get(owner)
    known = overloads(name)
    parameters = [p for p in known[0].parameters.values() if p.name != "self"] if known else []
    words, in_order = [], True
    for parameter in parameters:
        given = not parameter.optional or choose.random() < 0.25
        in_order &= given and parameter in known[0].positional
        if given:
            words.append(value(parameter) if in_order else f"{parameter.name}={value(parameter)}")
    words = words if known else choose.choices(NUMBERS + LISTS, k=choose.randrange(3))
    words += ["**unknown"] * (choose.random() < 0.1)
    return f"{f'{receiver}.{member}' if receiver else f'ttnn.{name}'}({', '.join(words)})"


@pytest.mark.parametrize("seed", range(2))
def test_no_crash(seed, tmp_path):
    choose = random.Random(seed)
    engine = Engine(Overrides.parse("the test", toolchains=["ttnn=0.81.1"], isolated=True))
    for index, name in enumerate([*sorted(HANDLERS), "add", "where", "relu"]):
        lines = [f"x = {call(name, choose)}\nttnn.to_torch(x)\n" for _ in range(4)]
        (path := tmp_path / f"case_{index}.py").write_text(HEAD + "".join(lines))
        checked = engine.check(file_source(path))
        failures = [notice.message for notice in checked.notices if notice.level is Level.FAILURE]
        assert not failures, lines
        list(checked.report.notes())
        for finding in checked.findings:
            list(finding.proposals() if finding.proposals else ())
