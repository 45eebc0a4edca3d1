"""Checkpoints of decoders, with no weights but zeros."""

import json
import math

_COMMON = {
    "hidden_act": "silu", "attention_bias": False, "max_position_embeddings": 4096,
    "rms_norm_eps": 1e-5, "rope_theta": 500000.0, "rope_scaling": None,
    "num_key_value_heads": 8, "use_sliding_window": False,
}  # fmt: skip
DECODERS = {
    "Llama": {
        "hidden_size": 2048, "intermediate_size": 8192, "num_attention_heads": 32, "head_dim": 64,
        "num_hidden_layers": 16, "vocab_size": 128256, "tie_word_embeddings": True,
    },
    "Qwen3": {
        "hidden_size": 1024, "intermediate_size": 3072, "num_attention_heads": 16, "head_dim": 128,
        "num_hidden_layers": 28, "vocab_size": 151936, "tie_word_embeddings": True,
    },
    "Mistral": {
        "hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "head_dim": 128,
        "num_hidden_layers": 32, "vocab_size": 32768, "tie_word_embeddings": False,
    },
}  # fmt: skip
"""The sizes of Llama 3.2 1B, Qwen3 0.6B and Mistral 7B."""


def write_weights(path, shapes, *, zeros=False):
    """The header alone, unless `zeros` is set."""
    header, end = {"__metadata__": {"format": "pt"}}, 0
    for name, shape in shapes.items():
        start, end = end, end + 2 * math.prod(shape)
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.truncate(file.tell() + end * zeros)


def write_decoder(folder, family, *, zeros=False, **changes):
    config = {"architectures": [f"{family}ForCausalLM"], "model_type": family.lower()}
    config |= _COMMON | DECODERS[family] | changes
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    write_weights(folder / "model.safetensors", decoder_shapes(config), zeros=zeros)


def decoder_shapes(config):
    hidden, inner, size = config["hidden_size"], config["intermediate_size"], config["head_dim"]
    queries, keys = config["num_attention_heads"] * size, config["num_key_value_heads"] * size
    layer = {
        "input_layernorm": [hidden],
        "post_attention_layernorm": [hidden],
        "self_attn.q_proj": [queries, hidden],
        "self_attn.k_proj": [keys, hidden],
        "self_attn.v_proj": [keys, hidden],
        "self_attn.o_proj": [hidden, queries],
        "mlp.gate_proj": [inner, hidden],
        "mlp.up_proj": [inner, hidden],
        "mlp.down_proj": [hidden, inner],
    }
    if config["model_type"] == "qwen3":
        layer |= {"self_attn.q_norm": [size], "self_attn.k_norm": [size]}
    shapes = {"model.embed_tokens": [config["vocab_size"], hidden], "model.norm": [hidden]}
    for index in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = shapes["model.embed_tokens"]
    return {f"{name}.weight": shape for name, shape in shapes.items()}
