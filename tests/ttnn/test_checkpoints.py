"""Shapes from saved models, through the command line."""

import json
import shutil

import pytest
from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from support.checkpoints import decoder_shapes, write_decoder, write_weights

DECODER = """\
import torch
import ttnn


class Decoder:
    def __init__(self, reference, device):
        self.config, self.weights, self.device = reference.config, reference.state_dict(), device
        self.table = self.upload(self.weights["model.embed_tokens.weight"], ttnn.ROW_MAJOR_LAYOUT)
        self.layers = [self.layer(index) for index in range(self.config.num_hidden_layers)]
        self.head = self.upload(self.weights["lm_head.weight"].T)

    def upload(self, weight, layout=ttnn.TILE_LAYOUT):
        return ttnn.from_torch(weight, ttnn.bfloat16, layout=layout, device=self.device)

    def layer(self, index):
        def weight(name):
            return self.weights[f"model.layers.{index}.{name}.weight"]

        fused = torch.cat([weight(f"self_attn.{name}_proj") for name in "qkv"])
        names = ("self_attn.o_proj", "mlp.up_proj", "mlp.down_proj")
        return self.upload(fused.T), *(self.upload(weight(name).T) for name in names)

    def __call__(self, tokens):
        tokens = ttnn.from_torch(tokens, ttnn.uint32, device=self.device)
        x = ttnn.unsqueeze_to_4D(ttnn.embedding(tokens, self.table, layout=ttnn.TILE_LAYOUT))
        for fused, out, up, down in self.layers:
            q, k, v = ttnn.experimental.nlp_create_qkv_heads(
                ttnn.linear(ttnn.rms_norm(x), fused),
                num_heads=self.config.num_attention_heads,
                num_kv_heads=getattr(self.config, "num_key_value_heads", 1),
                transpose_k_heads=False,
            )
            mixed = ttnn.transformer.scaled_dot_product_attention(q, k, v)
            x = x + ttnn.linear(ttnn.experimental.nlp_concat_heads(mixed), out)
            x = x + ttnn.linear(ttnn.silu(ttnn.linear(ttnn.rms_norm(x), up)), down)
        return ttnn.linear(x, self.head)
"""
DRIVER = """\
import torch
import ttnn
from decoder import Decoder
from transformers import AutoModelForCausalLM

reference = AutoModelForCausalLM.from_pretrained({name!r})
Decoder(reference, ttnn.open_device(device_id=0))(torch.randint(0, 100, (1, 64)))
"""
REAL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "decoder.py").write_text(DECODER)
    (tmp_path / "run.py").write_text(DRIVER.format(name="saved"))
    write_decoder(tmp_path / "saved", "Llama", num_hidden_layers=2)
    return tmp_path


def is_fully_checked(irlint):
    return irlint("coverage", "decoder.py", "--fail-under", "100").status == 0


def said(irlint, *paths):
    return irlint("check", "--output-format", "concise", *paths).out


def test_a_real_model_in_the_hub_cache(project, irlint, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    cache = project / ".hub"
    try:
        snapshot_download(
            REAL, allow_patterns=["config.json", "model.safetensors"], cache_dir=cache
        )
    except LocalEntryNotFoundError:
        pytest.skip("the Hugging Face hub cannot be reached")
    monkeypatch.setenv("HF_HUB_CACHE", str(cache))
    (project / "run.py").write_text(DRIVER.format(name=REAL))
    assert is_fully_checked(irlint)
    assert "error" not in said(irlint)
    (project / "decoder.py").write_text(DECODER.replace("x), up)), down)", "x), down)), up)"))
    assert "[1, 1, 64, 576] by [1536, 576]" in said(irlint, "decoder.py")
    shutil.rmtree(cache)


def test_headers_alone_and_a_changed_checkpoint(project, irlint):
    assert is_fully_checked(irlint)
    assert "error" not in said(irlint)
    config = json.loads((project / "saved/config.json").read_text())
    shapes = decoder_shapes(config)
    del shapes["model.layers.1.mlp.up_proj.weight"]
    write_weights(project / "saved/model.safetensors", shapes)
    assert "there is no weight `model.layers.1.mlp.up_proj.weight`" in said(irlint, "decoder.py")


def test_shards(project, irlint):
    folder = project / "saved"
    shapes = list(decoder_shapes(json.loads((folder / "config.json").read_text())).items())
    (folder / "model.safetensors").unlink()
    shards = {"a.safetensors": dict(shapes[::2]), "b.safetensors": dict(shapes[1::2])}
    for name, part in shards.items():
        write_weights(folder / name, part)
    places = {key: name for name, part in shards.items() for key in part}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    assert is_fully_checked(irlint)
    (folder / "b.safetensors").unlink()
    assert "`b.safetensors` is missing" in irlint("coverage").err


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("config.json", None, "it is not on this machine"),
        ("config.json", b"[1", "`config.json` is damaged"),
        ("model.safetensors", None, "it has no `model.safetensors`"),
        (
            "model.safetensors",
            b"version of a pointer to large files",
            "`model.safetensors` is damaged",
        ),
    ],
)
def test_a_bad_checkpoint_leaves_the_values_unknown(project, irlint, name, content, problem):
    (project / "saved" / name).unlink()
    if content:
        (project / "saved" / name).write_bytes(content)
    assert f"the shapes in `saved` are unknown: {problem}" in irlint("coverage").err
    assert irlint("check").status == 0


def test_a_file_of_weights_and_a_tree_of_modules(project, irlint):
    (project / "other.py").write_text(
        "import torch, ttnn\n"
        "from safetensors.torch import load_file\n"
        "from transformers import AutoModel\n"
        "load_file('saved/model.safetensors')['lm_head.weight']\n"
        "model = AutoModel.from_pretrained('saved').eval()\n"
        "model.state_dict()['pooler.dense.weight']\n"
        "ttnn.reshape(ttnn.from_torch(model.layers[1].mlp.up_proj.weight), (3, 3))\n"
        "model.resize_token_embeddings(9)\n"
        "ttnn.reshape(ttnn.from_torch(model.embed_tokens.weight), (9, 2048))\n"
    )
    first, second = said(irlint, "other.py").splitlines()[:2]
    assert ":4:" in first and "there is no weight `lm_head.weight`" in first
    assert ":7:" in second and "[8192, 2048]" in second
    assert ":9:" not in said(irlint, "other.py")
