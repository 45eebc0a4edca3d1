"""Says why a standard operator is not in a model's opset."""

from functools import cache

from onnx import defs

from irlint_checks.core.wording import nearest_name
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.protos import NEWEST_OPSETS, text


def why_absent(node: Node) -> str | None:
    """None if it is there, or if its domain or opset is one that `onnx` does not define."""
    opset, name = node.opset, text(node.proto.op_type)
    if node.function or opset is None or opset > NEWEST_OPSETS.get(node.domain, -1):
        return None
    if node.schema:
        withdrawn = f"`{node.op}` is withdrawn from opset {node.schema.since_version} on"
        return f"{withdrawn}, and the model imports {opset}" if node.schema.deprecated else None
    known = _first_opsets(node.domain)
    if name in known:
        return f"`{node.op}` needs opset {known[name]}, but the model imports {opset}"
    by_lower_case = {other.lower(): other for other in known}
    nearest = by_lower_case.get(nearest_name(name.lower(), by_lower_case, cutoff=0.8) or "")
    return f"`{node.op}` is not an ONNX operator" + (f" (`{nearest}` is)" if nearest else "")


@cache
def _first_opsets(domain: str) -> dict[str, int]:
    schemas = sorted(defs.get_all_schemas_with_history(), key=lambda s: -s.since_version)
    return {schema.name: schema.since_version for schema in schemas if schema.domain == domain}
