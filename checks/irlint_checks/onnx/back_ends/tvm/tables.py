"""What it did with the probes."""

from irlint_checks.onnx.back_ends.probed import Forms, Names

FORMS = Forms(__package__)
WRONG = Forms(__package__, "results.tsv")
CONVERTERS = Names(__package__)
