"""irlint agrees with the toolchains' verdicts under `tests/reference`."""

import pytest
from recall import outcomes

from support.paths import REFERENCE

FOLDERS = [path.parent for path in sorted(REFERENCE.glob("*/*/expected.jsonl"))]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: "/".join(folder.parts[-2:]))
def test_verdicts(folder):
    """The gaps may still be missed, but get no false error."""
    barred = (
        ["false error"]
        if folder.name in ("gaps", "libraries")
        else ["false error", "missed", "needless warning"]
    )
    results = list(outcomes(folder))
    assert results
    assert [(row["file"], result) for row, result in results if result in barred] == []
