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
    "torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU())(x)": (2, 3, 8),
    "torch.nn.Embedding(10, 4)(torch.randperm(5))": (5, 4),
    "torch.nn.ConvTranspose2d(4, 8, 2).weight": (4, 8, 2, 2),
    "torch.nn.functional.gelu(torch.nn.init.normal_(x))": (2, 3, 4),
    "torch.where(x[0] > x[:, :1], 0.0, 1.0)": (2, 3, 4),
    "x[0].masked_fill(x < 0, 1)": (2, 3, 4),
    "torch.einsum('bij,k->kbi', x, torch.linspace(0, 1, 7))": (7, 2, 3),
    "torch.nn.Conv1d(3, 8, 2, stride=2, padding=1)(x)": (2, 8, 3),
    "torch.nn.Conv2d(2, 8, 3, padding=1, dilation=2)(x)": (8, 1, 2),
    "torch.nn.MaxPool2d(2)(x)": (2, 1, 2),
    "torch.nn.Flatten()(torch.nn.AdaptiveAvgPool2d(1)(x))": (2, 1),
    "torch.nn.GroupNorm(1, 3)(x)": (2, 3, 4),
    "torch.multinomial(x[0], 1)": (3, 1),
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


NET = """\
import torch
from torch import nn
class Net(nn.Module):
    def __init__(self, extra=None):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(1, 2, 3, bias=False), nn.ReLU())
        self.heads = nn.ModuleDict({"a": nn.Linear(2, 2)})
        self.gate = nn.Parameter(torch.ones(2))
        self.register_buffer("mask", torch.ones(3))
        self.plain = torch.ones(4)
        self.extra = extra
"""


@pytest.mark.parametrize(
    ("expression", "value"),
    {
        "list(Net().state_dict())": [
            "gate",
            "mask",
            "body.0.weight",
            "heads.a.weight",
            "heads.a.bias",
        ],
        "[n for n, _ in Net().named_parameters()][:2]": ["gate", "body.0.weight"],
        "[n for n, _ in Net().named_children()]": ["body", "heads"],
        "[isinstance(m, nn.Conv2d) for m in Net().body]": [True, False],
        "len(Net(nn.GRU(2, 2)).state_dict())": "?",
        "len(list(Net(nn.GRU(2, 2)).parameters()))": "?",
    }.items(),
)
def test_what_a_module_holds(expression, value):
    assert seen(f"{NET}see({expression})") == [value]
