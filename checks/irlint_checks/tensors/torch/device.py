"""What `torch.cuda` says of the GPU, answered from the target."""

from __future__ import annotations

from irlint_checks.core.hardware import usual_product
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import ABOUT_THE_DEVICE, Const, Value
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.evaluator.values.provenance import as_guess

QUERIES = ("get_device_capability", "get_device_properties", "get_device_name")


def answer(query: str, call: Call) -> Value:
    """What differs among the products of one architecture is a guess, unless a run recorded it."""
    evaluator = call.site.evaluator
    target = evaluator.device
    if target is None or target.capability is None:
        return ABOUT_THE_DEVICE
    major, minor = map(Const, divmod(target.capability, 10))
    if query == "get_device_capability":
        return Tuple((major, minor))
    properties: dict[str, Value] = {k: Const(v) for k, v in evaluator.flow.premises.device}
    if not properties:
        properties = {k: as_guess(Const(v)) for k, v in usual_product(target).items()}
        properties["name"] = ABOUT_THE_DEVICE
    if query == "get_device_name":
        return properties.get("name", ABOUT_THE_DEVICE)
    properties |= {"major": major, "minor": minor, "warp_size": Const(target.warp_size)}
    if target.shared_bytes:
        properties["shared_memory_per_block_optin"] = Const(target.shared_bytes)
    return Namespace(properties)
