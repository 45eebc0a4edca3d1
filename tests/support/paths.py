"""Where things are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
REFERENCE = ROOT / "tests/reference"
RECORDED = ROOT / "tests/project/recorded"
"""Recordings in each released format, of the project in `library.py`."""
PUBLISHED = Path(os.environ.get("IRLINT_PUBLISHED", ROOT.parent / "shared"))
"""Other people's files, which cannot be in the repository: see docs/contributing.md."""

needs_published = pytest.mark.skipif(not PUBLISHED.is_dir(), reason="IRLINT_PUBLISHED is unset")
