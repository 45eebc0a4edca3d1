"""ttnn: devices, meshes and tensors as the evaluator follows them, and the rules that read them."""
