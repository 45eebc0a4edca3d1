"""The shapes that irlint works out for torch, against those that torch 2.10 gives."""

import pytest

from support.evaluation import seen

SHAPES = {
    "torch.cat([x, x], -1)": (2, 3, 8),
    "torch.stack((x, x), 1)": (2, 2, 3, 4),
    "x.flatten(1)": (2, 12),
    "x[:, :1].expand(5, -1, 3, -1)": (5, 2, 3, 4),
    "x.repeat(2, 1, 3)": (4, 3, 12),
    "x.repeat_interleave(2, dim=1)": (2, 6, 4),
    "x.chunk(3, -1)[-1]": (2, 3, 2),
    "x.split([1, 2], 1)[1]": (2, 2, 4),
    "x.sum(1, keepdim=True)": (2, 1, 4),
    "x @ torch.eye(4, 7)": (2, 3, 7),
    "torch.nn.functional.pad(x, (0, 28, 1, 1))": (2, 5, 32),
    "torch.arange(2, 11, 3)": (3,),
    "torch.tensor([[1, 2, 3]])": (1, 3),
    "torch.nn.Linear(4, 8).weight.data.T": (4, 8),
    "torch.nn.Conv2d(4, 8, 3, groups=2).weight": (8, 2, 3, 3),
    "torch.nn.Embedding(10, 4).eval().weight": (10, 4),
    "torch.nn.LayerNorm(4).bias": (4,),
    "torch.nn.BatchNorm2d(4).running_var": (4,),
    "torch.nn.Linear(4, 8).state_dict()['weight']": (8, 4),
    "torch.nn.ModuleList([torch.nn.Linear(4, 8)])[0].bias": (8,),
    "torch.rand(torch.nn.Conv2d(4, 8, 3, stride=2).stride)": (2, 2),
    "torch.outer(torch.arange(5), torch.randperm(3))": (5, 3),
}


@pytest.mark.parametrize(("expression", "shape"), SHAPES.items())
def test_shape(expression, shape):
    assert seen(f"import torch\nx = torch.rand(2, 3, 4)\nsee(({expression}).shape)") == [shape]


def test_a_weight_that_is_replaced():
    text = "import torch\nw = torch.nn.Linear(4, 8).weight\nw.data = load()\nsee(w.shape)"
    assert seen(text) == ["?"]


def test_the_state_of_nested_modules():
    text = """\
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(4, 8 * n) for n in (1, 2))
state = Net().state_dict()
see(state["layers.1.weight"].shape); see(state["other"].shape)"""
    assert seen(text) == [(16, 4), "?"]
