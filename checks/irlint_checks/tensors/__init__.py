"""Dtypes and shapes, and the libraries that the DSLs take their tensors from."""
