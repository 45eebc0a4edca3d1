"""How far irlint's knowledge of each back end goes."""

from __future__ import annotations

from irlint_checks.core.hardware import Target, is_common
from irlint_checks.core.toolchains import Release, Toolchain, version
from irlint_checks.onnx.back_ends.rknn import tables as rknn
from irlint_checks.onnx.back_ends.tpu_mlir import tables as tpu_mlir
from irlint_checks.onnx.back_ends.tvm import tables as tvm
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.signature import signature_of

_PROBED = {"rknn": rknn.FORMS, "tvm": tvm.FORMS}


def is_known(toolchain: Toolchain, release: Release) -> bool:
    return not release.stands_in and release.version >= version(toolchain.known[0])


def is_measured(toolchain: Toolchain, release: Release, chip: Target) -> bool:
    if toolchain.name != "tpu-mlir":
        return is_common(chip)
    return all(tpu_mlir.is_measured(known, chip) for known in tpu_mlir.RELEASES.around(release))


def unjudged(toolchain: Toolchain, node: Node) -> str | None:
    """Why no rule could speak for a node."""
    if node.function:
        return None if node.body else f"the call of `{node.op}` was not followed"
    if (
        toolchain.name in _PROBED
        and node.computed
        and not _PROBED[toolchain.name].was_probed(node.op)
    ):
        return f"`{node.op}` was not tried on it"
    # ONNX's checker lets the operators of other domains pass.
    is_defined = signature_of(node) if toolchain.name == "onnxruntime" else node.schema
    if not is_defined and (toolchain.back_end or not node.domain):
        return f"irlint's `onnx` does not define `{node.op}` here"
    return None
