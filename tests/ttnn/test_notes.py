"""What hover and inlay hints show, and where findings point for their cause."""

import pytest

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.facts import NoteKind

MLP = """\
import torch
import ttnn

class Layer:
    def __init__(self, mesh, dim):
        mapper = ttnn.ShardTensorToMesh(mesh, dim)
        options = dict(layout=ttnn.TILE_LAYOUT, device=mesh, mesh_mapper=mapper)
        self.weight = ttnn.from_torch(torch.rand(256, 256), ttnn.bfloat8_b, **options)

    def __call__(self, x):
        y = x @ self.weight
        ttnn.deallocate(x)
        return y

ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 8))
x = ttnn.ones([1, 32, 256], layout=ttnn.TILE_LAYOUT, device=mesh)
"""


@pytest.fixture
def check(tmp_path):
    def run(text):
        (path := tmp_path / "model.py").write_text(text)
        overrides = Overrides.parse("the test", toolchains=["ttnn=0.81.1"], isolated=True)
        return Engine(overrides).check(file_source(path))

    return run


def notes(checked, kind, line):
    found = (note for note in checked.report.notes() if note.kind is kind)
    return [note.text for note in found if note.location.span.line == line]


def test_hints_follow_a_tensor_through_a_parallel_block(check):
    checked = check(
        MLP
        + "partial = ttnn.relu(Layer(mesh, -2)(Layer(mesh, -1)(x)))\n"
        + "part = ttnn.reduce_scatter(partial, dim=2)\n"
        + "whole = ttnn.all_gather(part, dim=2)\n"
    )
    assert checked.findings == []
    assert notes(checked, NoteKind.HINT, 11) == [
        ": [1, 32, 32] bfloat16 tiled, dim 2 over 8 chips",
        ": [1, 32, 256] bfloat16 tiled, partial sums on 8 chips",
    ]
    assert notes(checked, NoteKind.HINT, 19) == [": [1, 32, 32] bfloat16 tiled, dim 2 over 8 chips"]
    assert notes(checked, NoteKind.HINT, 20) == [
        ": [1, 32, 256] bfloat16 tiled, replicated on 8 chips"
    ]


def test_hover_gives_both_shapes(check):
    assert set(notes(check(MLP + "Layer(mesh, 1)(x)\n"), NoteKind.HOVER, 8)) == {
        "shape on each chip: [256, 32]\n"
        "whole shape: [256, 256]\n"
        "sharding: dim 1 over 8 chips\n"
        "format: bfloat8_b tiled\n"
        "place: mesh of 8 chips, interleaved in DRAM"
    }


def test_nothing_is_shown_of_an_unknown_tensor(check):
    checked = check("import ttnn\ndef f(x):\n    y = ttnn.relu(x)\n")
    assert notes(checked, NoteKind.HINT, 3) == []


def causes(checked):
    (finding,) = checked.findings
    return [(each.location.span.line, each.message) for each in finding.related]


def test_a_shape_fault_points_to_the_shard_dim(check):
    found = causes(check(MLP + "Layer(mesh, 0)(x)\n"))
    assert (6, "split here: dim 0 over 8 chips") in found
    assert (18, "`dim` is 0 here") in found


def test_a_dead_tensor_points_to_the_callee_that_freed_it(check):
    found = causes(check(MLP + "Layer(mesh, 1)(x)\nttnn.relu(x)\n"))
    assert found == [(12, "the memory is freed here"), (18, "by way of this call")]
