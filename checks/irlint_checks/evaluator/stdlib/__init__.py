"""Models of the parts of Python's own library, and of pytest, that carry values to kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irlint_checks.evaluator.stdlib import files
from irlint_checks.evaluator.stdlib.argparse import Argparse
from irlint_checks.evaluator.stdlib.pytest import Pytest
from irlint_checks.evaluator.stdlib.utilities import ROOTS, Utilities

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import MakeLibrary

STANDARD_LIBRARIES: dict[str, MakeLibrary] = {
    "argparse": Argparse,
    "pytest": Pytest,
    **dict.fromkeys(ROOTS, Utilities),
    **dict.fromkeys(files.ROOTS, files.Files),
}
