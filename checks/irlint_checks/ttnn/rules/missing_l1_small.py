"""A convolution, pooling or bilinear `upsample` runs on a device with no small L1 memory.

## What it finds
The device was opened with no `l1_small_size`, which defaults to 0, and a sliding window needs it. A
convolution that is a plain matrix product, an average over the whole input, and a call that keeps
its config tensors in DRAM need none. irlint does not tell whether a size above 0 is enough.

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
from irlint_checks.ttnn.operators.layers import output_size, slides
from irlint_checks.ttnn.values.devices import Device


@rule("ttnn/missing-l1-small", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if not (isinstance(op, Window) or op.name == "upsample"):
        return
    device = op.devices[0][0] if op.devices else op.tensor("input_tensor").device
    if device and as_int(device.l1_small) == 0 and _slides(op):
        yield Fault(
            op.site.location,
            f"{op.title} needs small L1 memory, but the device has an `l1_small_size` of 0",
            related=[device.related],
            guessed=is_guessed(
                device.l1_small, *filter(None, map(op.get, ("kernel_size", "stride")))
            ),
            fixes=partial(_fixes, device),
        )


def _slides(op: Operation) -> bool:
    if not isinstance(op, Window):
        return as_str(op.get("mode")) == "bilinear"
    if "pool" in op.name:
        whole = op.name == "avg_pool2d" and (None in (size := output_size(op)) or size == (1, 1))
        return op.flag("config_tensor_in_dram") is False and not whole
    in_dram = op.options["config_tensors_in_dram"]
    return slides(op) and not (in_dram and in_dram.truth() is not False)


def _fixes(device: Device) -> Iterator[Fix]:
    if device.opening and (edit := with_keyword(device.opening, "l1_small_size", "16384")):
        yield Fix("Open it with `l1_small_size=16384`", False, (edit,))
