# irlint: toolchain ttnn=0.56.0
"""Gives each item of a batch its own class token, on the two chips of an N300."""

import torch

import ttnn

BATCH = 4

mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
token = ttnn.from_torch(
    torch.zeros(1, 32, 64),
    dtype=ttnn.bfloat16,
    layout=ttnn.TILE_LAYOUT,
    device=mesh,
    mesh_mapper=ttnn.ReplicateTensorToMesh(mesh),
)
tokens = ttnn.repeat(token, (BATCH, 1, 1))
ttnn.close_mesh_device(mesh)
