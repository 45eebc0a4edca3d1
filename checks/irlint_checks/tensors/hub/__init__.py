"""Saved models, as `transformers` and `safetensors` load them."""
