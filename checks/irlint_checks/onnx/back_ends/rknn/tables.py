"""What it did with the probes."""

from irlint_checks.onnx.back_ends.probed import Forms

FORMS = Forms(__package__)
