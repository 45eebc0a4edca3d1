"""Names that ttnn has removed, and what took their place.

Source: the upstream changes that removed them. Those that no wheel on PyPI has went before 0.59.
"""

from typing import NamedTuple


class Successor(NamedTuple):
    advice: str
    name: str | None = None
    """A name that takes the same arguments."""


def _renamed(name: str) -> Successor:
    return Successor(f"use `{name}`", name)


RETIRED = {
    "aggregate_as_tensor": Successor("use `from_host_shards` or `combine_device_tensors`"),
    "get_device_tensor": Successor("use `get_device_tensors(tensor)[index]`"),
    "ListMeshToTensor": Successor("read back each of `get_device_tensors(tensor)`"),
    "line_all_gather": Successor("use `all_gather` with `cluster_axis`"),
    "enable_program_cache": Successor("call the device's `enable_program_cache()`"),
    "disable_and_clear_program_cache": Successor("call the device's method of that name"),
    "MeshType": Successor("leave it out"),
    "synchronize_devices": _renamed("synchronize_device"),
    "MeshOffset": _renamed("MeshCoordinate"),
    "DeviceMesh": _renamed("MeshDevice"),
    "open_device_mesh": _renamed("open_mesh_device"),
    "close_device_mesh": _renamed("close_mesh_device"),
    "initialize_fabric_config": _renamed("set_fabric_config"),
    "FabricConfig.FABRIC_2D_DYNAMIC": _renamed("FABRIC_2D"),
    "MeshDevice.enable_async": Successor("delete the call"),
    "MeshDevice.get_devices": Successor("use the mesh itself, or `get_device_ids()`"),
    "MeshDevice.get_device": Successor("use the mesh itself, or `create_submesh`"),
}
