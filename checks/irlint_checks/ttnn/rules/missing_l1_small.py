"""A convolution, pooling or bilinear `upsample` runs on a device with too little small L1.

## What it finds
The device was opened with no `l1_small_size`, which defaults to 0, and a sliding window needs it. A
convolution that is a plain matrix product, an average over the whole input, and a call that keeps
its config tensors in DRAM need none. One call takes at least 160 bytes; irlint does not add up
what the calls of a whole network take.

## What the toolchain says
```text
RuntimeError: Out of Memory: Not enough space to allocate 1024 B L1_SMALL buffer across 64 banks
```

## Example
```python
device = ttnn.open_device(device_id=0)
ttnn.max_pool2d(ttnn.ones([1, 1, 1024, 32], device=device), 1, 32, 32, 32, **window)
```

## Fix
Open the device with `l1_small_size=16384`, or put that in the test's `device_params`. The fix is
unsafe: the memory is taken from the rest of L1.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int, as_str
from irlint_checks.evaluator.values.provenance import is_guessed
from irlint_checks.ttnn.edits import with_keyword
from irlint_checks.ttnn.facts import Operation, Window
from irlint_checks.ttnn.operators.layers import output_size, pair, slides
from irlint_checks.ttnn.support import refusing, severity_of
from irlint_checks.ttnn.values.devices import Device

_TOO_LITTLE = 128
"""The largest size that the table of forms was measured with."""


@rule("ttnn/missing-l1-small", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if not (isinstance(op, Window) or op.name == "upsample"):
        return
    device = op.devices[0][0] if op.devices else op.tensor("input_tensor").device
    given = as_int(device.l1_small) if device else None
    if not device or given is None or given > _TOO_LITTLE or not (form := _form(op)):
        return
    tried = _TOO_LITTLE if given else 0
    if severity := severity_of(refusing(f"{form} {tried} bytes of small L1"), setup):
        needed = "more small L1 memory" if given else "small L1 memory"
        yield Fault(
            op.site.location,
            f"{op.title} needs {needed}, but the device has an `l1_small_size` of {given}",
            severity=severity,
            related=[device.related],
            guessed=is_guessed(
                device.l1_small, *filter(None, map(op.get, ("kernel_size", "stride")))
            ),
            fixes=partial(_fixes, device),
        )


def _form(op: Operation) -> str | None:
    """How the table of forms begins its row, for a call that may need the small L1."""
    if not isinstance(op, Window):
        return "pooling with" if as_str(op.get("mode")) == "bilinear" else None
    if "pool" in op.name:
        whole = op.name == "avg_pool2d" and (None in (size := output_size(op)) or size == (1, 1))
        return "pooling with" if op.flag("config_tensor_in_dram") is False and not whole else None
    in_dram, kernel = op.options["config_tensors_in_dram"], pair(op, "kernel_size")
    if (in_dram and in_dram.truth() is not False) or not (kernel and pair(op, "stride", 1)):
        return None
    folded = "no kernel" if kernel == (1, 1) else "a kernel as large as its stride"
    return f"{op.name} with {'a sliding kernel' if slides(op) else folded} and"


def _fixes(device: Device) -> Iterator[Fix]:
    if device.opening and (edit := with_keyword(device.opening, "l1_small_size", "16384")):
        yield Fix("Open it with `l1_small_size=16384`", False, (edit,))
