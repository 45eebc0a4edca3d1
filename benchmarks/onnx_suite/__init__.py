"""Edits of ONNX's own operator tests, and what the real onnxruntime makes of them."""
