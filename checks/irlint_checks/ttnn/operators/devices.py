"""Opening, dividing and closing devices."""

from __future__ import annotations

from collections.abc import Callable

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import NONE, PROBE, UNKNOWN, Body, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import List
from irlint_checks.tensors.shapes import ONE, Shape, quotient, volume
from irlint_checks.ttnn.facts import FabricChange, MeshChange, Operation
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.values.constants import member_name
from irlint_checks.ttnn.values.devices import Device, Origin
from irlint_checks.ttnn.values.process import process_of
from irlint_checks.ttnn.values.shapes import Extents, shape_of

_MAX_SUBMESHES = 256


class Managed(Value):
    """A context manager."""

    def __init__(self, enter: Callable[[], Value], leave: Callable[[], object]) -> None:
        self._enter = enter
        self._leave = leave

    def within(self, site: Site, body: Body) -> None:
        value = self._enter()
        try:
            body(value)
        finally:
            self._leave()


@handles(Operation, "Shape", "MeshShape")
def _extents(op: Operation) -> Value:
    args = op.call.args
    if not op.call.complete or op.call.keywords:
        return Extents(op.name, None)
    return Extents(op.name, shape_of(args[0]) if len(args) == 1 else args)


@handles(Operation, "open_device", "CreateDevice")
def _open_device(op: Operation) -> Value:
    return _open(op, (ONE, ONE), op.get("l1_small_size"))


@handles(Operation, "open_mesh_device")
def _open_mesh(op: Operation) -> Value:
    shape = op.call.get(0, "mesh_shape")
    return _open(op, mesh_shape(shape), op.call.get(1, "l1_small_size"))


@handles(Operation, "manage_device", "create_mesh_device")
def _managed(op: Operation) -> Value:
    device = _open_device(op) if op.name == "manage_device" else _open_mesh(op)
    assert isinstance(device, Device)
    return Managed(lambda: device, lambda: device.close(op.site))


@handles(Operation, "MeshDevice")
def _stated(op: Operation) -> Value:
    """`ttnn.MeshDevice(2, 4)` is no real call, but states a mesh in an `irlint: values` comment."""
    sizes = as_ints(op.call.args)
    if not (sizes and op.site.module.in_comment(op.site.node)):
        return UNKNOWN
    device = Device(op.site, Origin.DECLARED, tuple(op.call.args))
    return process_of(op.site).stated.setdefault((op.site.span.line, sizes), device)


@handles(Operation, "close_device", "close_mesh_device", "CloseDevice")
def _close(op: Operation) -> Value:
    for device, _, _ in op.devices:
        device.close(op.site)
    if not op.devices:  # it may be any of them
        for device in process_of(op.site).open_devices():
            device.escape(op.site)
    return NONE


@handles(FabricChange, "set_fabric_config", "initialize_fabric_config")
def _set_fabric(op: FabricChange) -> Value:
    process, config = process_of(op.site), op.call.require(0, "config")
    name, before = member_name(config, "FabricConfig"), process.state["fabric"]
    known = before.is_none() or member_name(before, "FabricConfig")
    if known and name not in (None, "DISABLED", member_name(before, "FabricConfig")):
        op.still_open = next(iter(process.open_devices()), None)
    process.set("fabric", NONE if name == "DISABLED" else config, op.site)
    for device in process.open_devices():
        device.forget_fabric(op.site)
    return NONE


@handles(MeshChange, "MeshDevice.reshape")
def _reshape(op: MeshChange) -> Value:
    mesh, shape = _receiver(op), mesh_shape(op.call.get(1, "new_shape"))
    mesh.reshape(shape if as_int(volume(shape)) == as_int(mesh.chips) else None, op.site)
    return NONE


@handles(MeshChange, "MeshDevice.create_submesh")
def _submesh(op: MeshChange) -> Value:
    return _part(op, _receiver(op))


@handles(MeshChange, "MeshDevice.create_submeshes")
def _submeshes(op: MeshChange) -> Value:
    mesh, shape = _receiver(op), mesh_shape(op.call.get(1, "submesh_shape"))
    count = as_int(quotient(mesh.chips, volume(shape)))
    if count is None or count > _MAX_SUBMESHES:
        return UNKNOWN
    return List(_part(op, mesh) for _ in range(count))


@handles(Operation, "get_num_devices", "GetNumAvailableDevices", "get_arch_name", "is_sharded")
@handles(Operation, "get_device_ids", "is_tensor_storage_on_device", "has_storage_type_of")
def _question(op: Operation) -> Value:
    """Code that asks these adapts to the answer."""
    return PROBE


def mesh_shape(value: Value | None) -> Shape | None:
    return value.values if isinstance(value, Extents) else None


def _open(op: Operation, shape: Shape | None, l1_small: Value | None) -> Device:
    if op.site.module.in_comment(op.site.node):
        return Device(op.site, Origin.DECLARED, shape, l1_small=l1_small or UNKNOWN)
    process = process_of(op.site)
    if op.name in ("open_device", "manage_device") and process.open_devices():
        return Device(op.site, Origin.DECLARED, shape)  # it may be one that is open already
    device = Device(
        op.site,
        Origin.OPENED,
        shape,
        l1_small=l1_small or Const(0),
        fabric=process.state["fabric"],
        opening=None if op.name == "manage_device" else op.call,
    )
    return process.opened(device)


def _receiver(op: MeshChange) -> Device:
    given = op.call.require(0)
    mesh = given if isinstance(given, Device) else Device(op.site, Origin.DECLARED, None)
    op.mesh = mesh.shape
    return mesh


def _part(op: MeshChange, mesh: Device) -> Device:
    shape = mesh_shape(op.call.get(1, "submesh_shape"))
    return Device(op.site, Origin.OPENED, shape, l1_small=mesh.l1_small, fabric=mesh.fabric)
