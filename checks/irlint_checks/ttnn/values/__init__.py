"""The objects of a ttnn program: devices, tensors and their configurations."""
