"""Shapes and dtypes of torch tensors, which kernels and ttnn take their sizes from."""
