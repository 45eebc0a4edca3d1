"""A model's configuration, from its `config.json`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from irlint_checks.evaluator.stdlib.files import from_data
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import NONE, UNKNOWN, Value
from irlint_checks.tensors.shapes import quotient

_OTHER_NAMES = {
    "n_embd": "hidden_size", "n_head": "num_attention_heads", "n_layer": "num_hidden_layers",
    "n_positions": "max_position_embeddings",
}  # fmt: skip
_EVEN_HEADS = ("llama", "mistral", "mixtral", "phi3", "qwen2")
"""The types of model whose heads divide the hidden size, unless the file says otherwise."""
_CONVERTED = ("dtype", "torch_dtype", "id2label")
"""Loading turns these into other objects than the file has."""


def config_of(data: Mapping[str, Any], overrides: Mapping[str, Value]) -> Namespace:
    """What the file leaves out has its class's default, and is unknown."""
    values = {name: _value(name, each) for name, each in data.items() if name not in _CONVERTED}
    values |= {name: value for name, value in overrides.items() if name in values}
    if data.get("model_type") == "gpt2":
        values |= {other: values[name] for name, other in _OTHER_NAMES.items() if name in values}
    if data.get("model_type") in _EVEN_HEADS and values.get("head_dim", NONE).is_none():
        sizes = (values.get(name, UNKNOWN) for name in ("hidden_size", "num_attention_heads"))
        values["head_dim"] = overrides.get("head_dim") or quotient(*sizes)
    return Namespace(values)


def _value(name: str, data: object) -> Value:
    is_part = name.endswith("_config") and isinstance(data, dict) and "model_type" in data
    return config_of(data, {}) if is_part and isinstance(data, dict) else from_data(data)
